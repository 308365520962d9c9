#include "gtensor/io/picture.h"

enum
{
  EXIF_ORIENTATION_TAG = 0x112,
  EXIF_ENTRY_SIZE = 12,
  ICC_COLOUR_SPACE_OFFSET = 16,
};

static guint32
exif_number (const guint8 *exif, gsize offset, int size)
{
  guint32 number = 0;

  for (int i = 0; i < size; i++)
    number = number << 8 | exif[offset + (exif[0] == 'M' ? i : size - 1 - i)];
  return number;
}

int
gt_exif_orientation (const guint8 *exif, gsize size)
{
  gsize directory = size >= 8 ? exif_number (exif, 4, 4) : size;
  guint32 entries = directory + 2 <= size ? exif_number (exif, directory, 2) : 0;

  for (gsize entry = directory + 2; entries-- && entry + EXIF_ENTRY_SIZE <= size;
       entry += EXIF_ENTRY_SIZE)
    if (exif_number (exif, entry, 2) == EXIF_ORIENTATION_TAG)
      return (int) exif_number (exif, entry + 8, 2);
  return 1;
}

static GtView
flipped (const GtView *view, int axis)
{
  return gt_view_slice (view, axis, view->shape[axis] - 1, view->shape[axis], -1);
}

/* Orientations 5 to 8 are 1 to 4 with rows and columns swapped first. */
static GtView
upright (GtView view, int row_axis, int orientation)
{
  int turn = (orientation - 1) % 4;
  int axes[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

  if (orientation > 4)
    {
      axes[row_axis] = row_axis + 1;
      axes[row_axis + 1] = row_axis;
      view = gt_view_permute (&view, axes);
    }
  if (turn == 1 || turn == 2)
    view = flipped (&view, row_axis + 1);
  return turn >= 2 ? flipped (&view, row_axis) : view;
}

static GVariant *
picture_metadata (const GtPictureInfo *info)
{
  g_auto (GVariantDict) metadata = G_VARIANT_DICT_INIT (NULL);

  g_variant_dict_insert (&metadata, "rgb", "b", info->rgb);
  g_variant_dict_insert (&metadata, "alpha", "b", info->alpha);
  if (info->cmyk)
    g_variant_dict_insert (&metadata, "cmyk", "b", TRUE);
  if (info->icc_size > 0)
    g_variant_dict_insert_value (
        &metadata, "icc_profile",
        g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, info->icc_profile, info->icc_size, 1));
  return g_variant_dict_end (&metadata);
}

GtensorImage *
gt_picture_new_for_view (GtReader *reader, GtView view, int spatial_dims, const GtPictureInfo *info,
                         GError **error)
{
  gboolean turns = info->orientation > 1 && info->orientation <= 8;

  if (turns)
    view = upright (view, spatial_dims - 2, info->orientation);

  g_autoptr (GtensorTensor) turned = gt_tensor_new_for_view (&view);
  g_autoptr (GtensorTensor) tensor = turns && !gt_reader_header_only (reader)
                                         ? gtensor_tensor_copy (turned, error)
                                         : g_object_ref (turned);
  return tensor ? gt_image_new (tensor, spatial_dims, NULL, picture_metadata (info)) : NULL;
}

GtensorImage *
gt_picture_new (GtReader *reader, GtensorTensor *pixels, const GtPictureInfo *info, GError **error)
{
  const GtView *view = gt_tensor_layout (pixels);

  return gt_picture_new_for_view (reader, view->shape[2] == 1 ? gt_view_select (view, 2, 0) : *view,
                                  2, info, error);
}

GtensorTensor *
gt_picture_pixels (GtensorImage *image, const char *format, GtensorDtype widest, GError **error)
{
  GtensorTensor *tensor = gtensor_image_get_tensor (image);
  const GtView *layout = gt_tensor_layout (tensor);
  gint64 shape[] = { layout->shape[0], layout->shape[1], layout->rank > 2 ? layout->shape[2] : 1 };
  GtensorDtype dtype = layout->dtype;

  if (layout->rank > 3 || shape[2] > 4 || gt_view_size (layout) == 0)
    return gt_fail_null (error, VALUE,
                         "%s holds one picture of 1 to 4 channels, not shape %s: use .tif or .nii",
                         format, GT_VIEW_SHAPE_TEXT (layout));
  if (dtype != GTENSOR_DTYPE_BOOL && dtype != GTENSOR_DTYPE_UINT8 && dtype != widest)
    return gt_fail_null (error, VALUE, "%s cannot hold %s: convert it to %s, or use .tif or .nii",
                         format, gtensor_dtype_get_name (dtype),
                         widest == GTENSOR_DTYPE_UINT8 ? "uint8" : "uint8 or uint16");

  g_autoptr (GtensorTensor) pixels = gt_host_tensor_from (tensor, dtype, error);
  return pixels ? gtensor_tensor_reshape (pixels, shape, 3, error) : NULL;
}

GtensorTensor *
gt_picture_spread_bools (GtensorTensor *pixels, GError **error)
{
  if (gtensor_tensor_get_dtype (pixels) != GTENSOR_DTYPE_BOOL)
    return g_object_ref (pixels);

  GtensorTensor *bytes = gtensor_tensor_astype (pixels, GTENSOR_DTYPE_UINT8, error);
  guint8 *data = bytes ? gtensor_tensor_get_data (bytes) : NULL;
  for (gint64 i = 0, size = bytes ? gtensor_tensor_get_size (bytes) : 0; i < size; i++)
    data[i] = data[i] ? 255 : 0;
  return bytes;
}

GBytes *
gt_picture_icc_profile (GtensorImage *image, gint64 colours)
{
  const char *space = colours == 1 ? "GRAY" : colours == 3 ? "RGB " : "CMYK";
  g_autoptr (GVariant) profile = g_variant_lookup_value (gtensor_image_get_metadata (image),
                                                         "icc_profile", G_VARIANT_TYPE_BYTESTRING);

  if (!profile || g_variant_get_size (profile) < ICC_COLOUR_SPACE_OFFSET + 4
      || memcmp ((const char *) g_variant_get_data (profile) + ICC_COLOUR_SPACE_OFFSET, space, 4)
             != 0)
    return NULL;
  return g_variant_get_data_as_bytes (profile);
}

gboolean
gt_picture_is_cmyk (GtensorImage *image)
{
  return gt_image_flag (image, "cmyk") && gt_image_channels (image) == 4;
}

void
gt_picture_invert (GtensorTensor *pixels, int bits)
{
  const GtView view = *gt_tensor_layout (pixels);
  gint64 size = (gint64) gt_tensor_bytes (pixels);

  if (gt_dtype_size (view.dtype) == 2)
    for (gint64 i = 0; i < size / 2; i++)
      ((guint16 *) view.data)[i] ^= (1 << bits) - 1;
  else
    for (gint64 i = 0; i < size; i++)
      ((guint8 *) view.data)[i] ^= (1 << MIN (bits, 8)) - 1;
}

void
gt_picture_pack_bits (guint8 *out, const guint8 *row, gint64 width)
{
  memset (out, 0, gt_ceil_div (width, 8));
  for (gint64 i = 0; i < width; i++)
    out[i / 8] |= (row[i] != 0) << (7 - i % 8);
}

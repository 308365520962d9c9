/* Saves uncompressed strips, a page for each slice, with all channels as samples. */

#include "gtensor/gtensor-debug-private.h"
#include "gtensor/io/tiff-file.h"

enum
{
  STRIP_SIZE = 1 << 20,
  MAX_DIRECTORY_SIZE = 1 << 12, /* without the strips' places and a profile */
};

typedef struct
{
  GtensorImage *image;
  GtTiffLayout layout;
  gint64 pages;
  gint64 row_size; /* in the file */
  gint64 rows_per_strip;
  int colours;
} Plan;

static gboolean
plan_file (Plan *plan, GtensorImage *image, GError **error)
{
  const GtView *view = gt_tensor_layout (gtensor_image_get_tensor (image));
  int dims = gtensor_image_get_spatial_dims (image);
  gint64 height = view->shape[dims - 2], width = view->shape[dims - 1];
  gint64 pages = dims == 3 ? view->shape[0] : 1;
  gint64 samples = gt_view_size (view) ? gt_view_size (view) / (pages * height * width) : 0;
  gboolean rgb = dims == 2;

  if (samples == 0 || samples > G_MAXUINT16 || MAX (height, width) > G_MAXUINT32)
    return gt_fail (error, VALUE, "TIFF cannot hold shape %s", GT_VIEW_SHAPE_TEXT (view));

  g_variant_lookup (gtensor_image_get_metadata (image), "rgb", "b", &rgb);
  rgb &= (samples == 3 || samples == 4) && view->rank == dims + 1;
  gboolean cmyk = gt_picture_is_cmyk (image);
  int bits =
      view->dtype == GTENSOR_DTYPE_BOOL && samples == 1 ? 1 : 8 * gt_dtype_size (view->dtype);
  gint64 row_size = gt_ceil_div (width * samples * bits, 8);

  *plan = (Plan){
    .image = image,
    .layout = {
      height, width, samples, bits, gt_tiff_sample_format (view->dtype),
      .photometric = cmyk ? PHOTOMETRIC_SEPARATED : rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
    },
    .pages = pages,
    .row_size = row_size,
    .rows_per_strip = CLAMP (STRIP_SIZE / row_size, 1, height),
    .colours = cmyk ? 4 : rgb ? 3 : 1,
  };
  return TRUE;
}

static void
set_page_tags (TIFF *tiff, const Plan *plan)
{
  const GtTiffLayout *layout = &plan->layout;
  int extras = layout->samples - plan->colours;

  TIFFSetField (tiff, TIFFTAG_IMAGELENGTH, layout->height);
  TIFFSetField (tiff, TIFFTAG_IMAGEWIDTH, layout->width);
  TIFFSetField (tiff, TIFFTAG_SAMPLESPERPIXEL, layout->samples);
  TIFFSetField (tiff, TIFFTAG_BITSPERSAMPLE, layout->bits);
  TIFFSetField (tiff, TIFFTAG_SAMPLEFORMAT, layout->sample_format);
  TIFFSetField (tiff, TIFFTAG_PHOTOMETRIC, layout->photometric);
  TIFFSetField (tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField (tiff, TIFFTAG_ROWSPERSTRIP, (guint32) plan->rows_per_strip);

  if (extras > 0)
    {
      g_autofree guint16 *kinds = g_new0 (guint16, extras);

      if (gtensor_image_has_alpha (plan->image))
        kinds[extras - 1] = EXTRASAMPLE_UNASSALPHA;
      TIFFSetField (tiff, TIFFTAG_EXTRASAMPLES, extras, kinds);
    }
}

/* The shape restores axes of length 1 and several axes of channels. It does not go under tifffile's
 * own key, which would also promise that all pages follow each other without a gap. */
static void
set_file_tags (TIFF *tiff, const Plan *plan, GBytes *profile)
{
  const GtView *view = gt_tensor_layout (gtensor_image_get_tensor (plan->image));
  GtText shape = gt_describe_shape (view->shape, view->rank);
  g_autofree char *description = g_strdup_printf (
      GT_TIFF_SHAPE_KEY "%s}", g_strdelimit (g_strdelimit (shape.text, "(", '['), ")", ']'));

  TIFFSetField (tiff, TIFFTAG_IMAGEDESCRIPTION, description);
  if (profile)
    TIFFSetField (tiff, TIFFTAG_ICCPROFILE, (guint32) g_bytes_get_size (profile),
                  g_bytes_get_data (profile, NULL));
}

/* `packed` has room for a strip of bits, or is NULL if the samples are whole bytes. */
static gboolean
write_strips (TIFF *tiff, const Plan *plan, const guint8 *page, guint8 *packed)
{
  const GtTiffLayout *layout = &plan->layout;

  for (gint64 top = 0, strip = 0; top < layout->height; top += plan->rows_per_strip, strip++)
    {
      gint64 rows = MIN (plan->rows_per_strip, layout->height - top);

      for (gint64 row = 0; packed && row < rows; row++)
        gt_picture_pack_bits (packed + row * plan->row_size, page + (top + row) * layout->width,
                              layout->width);
      if (TIFFWriteRawStrip (tiff, strip, packed ? packed : (guint8 *) page + top * plan->row_size,
                             rows * plan->row_size)
          < 0)
        return FALSE;
    }
  return TRUE;
}

static gboolean
needs_big_tiff (const Plan *plan, GBytes *profile)
{
  gint64 strips = gt_ceil_div (plan->layout.height, plan->rows_per_strip);
  gint64 page_size = plan->layout.height * plan->row_size + 8 * (strips + plan->layout.samples)
                     + MAX_DIRECTORY_SIZE;

  return plan->pages * page_size + (profile ? g_bytes_get_size (profile) : 0) > G_MAXUINT32;
}

static gboolean
write_pages (const Plan *plan, GtensorTensor *pixels, GtWriter *writer, GError **error)
{
  g_autoptr (GBytes) profile = gt_picture_icc_profile (plan->image, plan->colours);
  g_autoptr (GtTiffFile) file =
      gt_tiff_file_open (writer->fd, needs_big_tiff (plan, profile) ? "w8" : "w", error);
  const guint8 *data = gtensor_tensor_get_data (pixels);

  if (!file)
    return FALSE;

  gboolean packs = plan->layout.bits == 1;
  g_autofree guint8 *packed =
      packs ? gt_try_new0 (guint8, plan->rows_per_strip * plan->row_size) : NULL;
  if (packs && !packed)
    return gt_fail (error, MEMORY, "out of memory for a strip");

  set_file_tags (file->tiff, plan, profile);
  for (gint64 page = 0; page < plan->pages; page++)
    {
      if (!gt_check_cancelled (error))
        return FALSE;
      set_page_tags (file->tiff, plan);
      if (!write_strips (file->tiff, plan, data + page * (gt_tensor_bytes (pixels) / plan->pages),
                         packed)
          || !TIFFWriteDirectory (file->tiff))
        return gt_tiff_file_fail (file, error);
    }
  return TRUE;
}

gboolean
gt_tiff_save (GtensorImage *image, GtWriter *writer, GError **error)
{
  GtensorTensor *tensor = gtensor_image_get_tensor (image);
  Plan plan;

  if (!plan_file (&plan, image, error))
    return FALSE;

  g_autoptr (GtensorTensor) given =
      gt_host_tensor_from (tensor, gtensor_tensor_get_dtype (tensor), error);
  if (!given)
    return FALSE;

  g_autoptr (GtensorTensor) pixels =
      plan.layout.bits == 1 ? g_object_ref (given) : gt_picture_spread_bools (given, error);
  return pixels && write_pages (&plan, pixels, writer, error);
}

/* Chooses a file's format: by its contents for loading, and by its name for saving. */

#include "gtensor/io/formats.h"

static GtensorImage *
load_npy_image (GtReader *reader, GError **error)
{
  g_autoptr (GtensorTensor) tensor = gt_npy_load (reader, error);

  return tensor ? gtensor_image_new (tensor, 0, NULL, NULL, error) : NULL;
}

static gboolean
save_npy_image (GtensorImage *image, GtWriter *writer, GError **error)
{
  return gt_npy_save (gtensor_image_get_tensor (image), writer, error);
}

static const struct
{
  const char *name;
  const char *suffixes[7];
  GtensorImage *(*load) (GtReader *reader, GError **error);
  gboolean (*save) (GtensorImage *image, GtWriter *writer, GError **error);
} formats[] = {
  [GTENSOR_FILE_FORMAT_NIFTI] = {
    .name = "NIfTI",
    .suffixes = { ".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz" },
#ifdef GT_HAVE_NIFTI
    .load = gt_nifti_load,
    .save = gt_nifti_save,
#endif
  },
  [GTENSOR_FILE_FORMAT_PNG] = {
    .name = "PNG",
    .suffixes = { ".png" },
#ifdef GT_HAVE_PNG
    .load = gt_png_load,
    .save = gt_png_save,
#endif
  },
  [GTENSOR_FILE_FORMAT_JPEG] = {
    .name = "JPEG",
    .suffixes = { ".jpg", ".jpeg" },
#ifdef GT_HAVE_JPEG
    .load = gt_jpeg_load,
    .save = gt_jpeg_save,
#endif
  },
  [GTENSOR_FILE_FORMAT_TIFF] = {
    .name = "TIFF",
    .suffixes = { ".tif", ".tiff" },
#ifdef GT_HAVE_TIFF
    .load = gt_tiff_load,
    .save = gt_tiff_save,
#endif
  },
  [GTENSOR_FILE_FORMAT_NPY] = {
    .name = "NumPy",
    .suffixes = { ".npy" },
    .load = load_npy_image,
    .save = save_npy_image,
  },
  [GTENSOR_FILE_FORMAT_PLY] = {
    .name = "PLY",
    .suffixes = { ".ply" },
  },
};

#define SIGNATURE(format, bytes)                                                                   \
  {                                                                                                \
    GTENSOR_FILE_FORMAT_##format, bytes, sizeof bytes - 1                                          \
  }

/* NIfTI starts with the size of its header, 348 or 540, in either byte order. */
static const struct
{
  GtensorFileFormat format;
  char bytes[8];
  int size;
} signatures[] = {
  SIGNATURE (NIFTI, "\x5c\x01\0\0"),
  SIGNATURE (NIFTI, "\0\0\x01\x5c"),
  SIGNATURE (NIFTI, "\x1c\x02\0\0"),
  SIGNATURE (NIFTI, "\0\0\x02\x1c"),
  SIGNATURE (PNG, "\x89PNG"),
  SIGNATURE (JPEG, "\xff\xd8\xff"),
  SIGNATURE (TIFF, "II*\0"),
  SIGNATURE (TIFF, "MM\0*"),
  SIGNATURE (TIFF, "II+\0"),
  SIGNATURE (TIFF, "MM\0+"),
  SIGNATURE (NPY, "\x93NUMPY"),
  SIGNATURE (PLY, "ply"),
  SIGNATURE (PLY, "PLY"),
  SIGNATURE (PLY, "\xef\xbb\xbfply"),
};

static GtensorFileFormat
detect (GtReader *reader, GError **error)
{
  char start[sizeof signatures->bytes];
  gssize size = gt_reader_read_some (reader, start, sizeof start, error);

  if (size < 0 || !gt_reader_seek (reader, 0, error))
    return GTENSOR_FILE_FORMAT_UNKNOWN;

  GtensorFileFormat format = GTENSOR_FILE_FORMAT_UNKNOWN;
  for (gsize i = 0; i < G_N_ELEMENTS (signatures); i++)
    if (size >= signatures[i].size && memcmp (start, signatures[i].bytes, signatures[i].size) == 0)
      format = signatures[i].format;

  if (size == 0)
    gt_fail (error, FORMAT, "the file is empty");
  else if (size > 1 && (memcmp (start, "\xff\xfe", 2) == 0 || memcmp (start, "\xfe\xff", 2) == 0))
    gt_fail (error, FORMAT, "it is UTF-16 text: save it as UTF-8");
  else if (!format)
    gt_fail (error, FORMAT, "it is not a NIfTI, PNG, JPEG, TIFF, NumPy .npy or PLY file");
  else if (reader->inflater && format != GTENSOR_FILE_FORMAT_NIFTI
           && format != GTENSOR_FILE_FORMAT_NPY)
    gt_fail (error, FORMAT, "it is %s inside gzip: decompress it first", formats[format].name);
  else
    return format;
  return GTENSOR_FILE_FORMAT_UNKNOWN;
}

GtReader *
gt_open_and_detect (const char *path, GtensorLoadFlags flags, GtensorFileFormat *format,
                    GError **error)
{
  g_autoptr (GtReader) reader = gt_reader_open (path, flags, error);

  if (reader && gt_path_is_pair_data (path))
    {
      gt_reader_free (reader);
      reader = gt_open_partner (path, flags, error);
    }
  *format = reader ? detect (reader, error) : GTENSOR_FILE_FORMAT_UNKNOWN;
  return *format ? g_steal_pointer (&reader) : NULL;
}

static gboolean
check_holds_images (GtensorFileFormat format, GError **error)
{
  if (format == GTENSOR_FILE_FORMAT_PLY)
    return gt_fail (error, FORMAT, "a PLY file holds a point cloud, not an image");
  return formats[format].load
         || gt_fail (error, FORMAT, "this gtensor was built without %s", formats[format].name);
}

/* Values loaded raw mean something else without their slope. */
static gboolean
check_keeps_scaling (GtensorImage *image, GtensorFileFormat format, GError **error)
{
  return format == GTENSOR_FILE_FORMAT_NIFTI
         || !g_variant_lookup (gtensor_image_get_metadata (image), "scl_slope", "d", NULL)
         || gt_fail (error, VALUE, "%s cannot hold the slope of raw values: save just the tensor",
                     formats[format].name);
}

/**
 * gtensor_file_format_detect:
 * @path: (type filename): a file
 * @error: return location for an error
 *
 * Finds the format of a file from its first bytes.
 *
 * Returns: the format; %GTENSOR_FILE_FORMAT_UNKNOWN comes with an error
 */
GtensorFileFormat
gtensor_file_format_detect (const char *path, GError **error)
{
  GtensorFileFormat format;

  g_return_val_if_fail (path != NULL, GTENSOR_FILE_FORMAT_UNKNOWN);

  g_autoptr (GtReader) reader = gt_open_and_detect (path, GTENSOR_LOAD_DEFAULT, &format, error);
  if (!reader)
    gt_blame_file (error, "load", path);
  return format;
}

/**
 * gtensor_file_format_for_name:
 * @path: (type filename): the name of a file, which need not exist
 * @error: return location for an error
 *
 * Finds the format that saving under a name would use, from its ending in either case.
 *
 * Returns: the format; %GTENSOR_FILE_FORMAT_UNKNOWN comes with an error
 */
GtensorFileFormat
gtensor_file_format_for_name (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, GTENSOR_FILE_FORMAT_UNKNOWN);

  for (gsize format = 0; format < G_N_ELEMENTS (formats); format++)
    for (const char *const *suffix = formats[format].suffixes; *suffix; suffix++)
      if (gt_path_has_suffix (path, *suffix))
        return format;

  gt_fail (error, VALUE,
           "the name must end in .nii, .nii.gz, .hdr, .png, .jpg, .tif, .npy or .ply");
  gt_blame_file (error, "save", path);
  return GTENSOR_FILE_FORMAT_UNKNOWN;
}

static GtensorImage *
load_image (GtReader *reader, GtensorFileFormat format, GError **error)
{
  return check_holds_images (format, error) ? formats[format].load (reader, error) : NULL;
}

/**
 * gtensor_image_load: (constructor)
 * @path: (type filename): a NIfTI, PNG, JPEG, TIFF or `.npy` file
 * @flags: how to load it
 * @error: return location for an error
 *
 * Loads an image onto the CPU.
 *
 * NIfTI has the axes (i, j, k, t) and keeps the file's order in memory. Pictures are (height,
 * width[, channels]), turned upright; a TIFF of several pages has those as its first axis.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_image_load (const char *path, GtensorLoadFlags flags, GError **error)
{
  GtensorFileFormat format;

  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GtReader) reader = gt_open_and_detect (path, flags, &format, error);
  GtensorImage *image = reader ? load_image (reader, format, error) : NULL;
  if (!image)
    gt_blame_file (error, "load", path);
  else if (gt_reader_header_only (reader))
    gtensor_tensor_release (gtensor_image_get_tensor (image));
  return image;
}

/**
 * gtensor_image_save:
 * @self: an image on any device
 * @path: (type filename): a name whose ending chooses the format
 * @error: return location for an error
 *
 * Saves the image. An old file is replaced only once the new one is whole, and a format that cannot
 * hold the dtype or the axes is refused. Only NIfTI keeps the geometry.
 *
 * Returns: whether the file was written
 */
gboolean
gtensor_image_save (GtensorImage *self, const char *path, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), FALSE);
  g_return_val_if_fail (path != NULL, FALSE);

  GtensorFileFormat format = gtensor_file_format_for_name (path, error);
  if (!format)
    return FALSE;

  if (!check_holds_images (format, error) || !check_keeps_scaling (self, format, error))
    return gt_blame_file (error, "save", path);

  g_autoptr (GtWriter) writer = gt_writer_open (path, error);
  return (writer && formats[format].save (self, writer, error) && gt_writer_commit (writer, error))
         || gt_blame_file (error, "save", path);
}

static GtensorTensor *
load_tensor (GtReader *reader, GtensorFileFormat format, GError **error)
{
  if (format == GTENSOR_FILE_FORMAT_NPY)
    return gt_npy_load (reader, error);

  g_autoptr (GtensorImage) image = load_image (reader, format, error);
  return image ? g_object_ref (gtensor_image_get_tensor (image)) : NULL;
}

/**
 * gtensor_tensor_load: (constructor)
 * @path: (type filename): a `.npy` file, or an image
 * @flags: how to load it
 * @error: return location for an error
 *
 * Loads an array, or the samples of an image, onto the CPU.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_load (const char *path, GtensorLoadFlags flags, GError **error)
{
  GtensorFileFormat format;

  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GtReader) reader = gt_open_and_detect (path, flags, &format, error);
  GtensorTensor *tensor = reader ? load_tensor (reader, format, error) : NULL;
  if (!tensor)
    gt_blame_file (error, "load", path);
  else if (gt_reader_header_only (reader))
    gtensor_tensor_release (tensor);
  return tensor;
}

/**
 * gtensor_tensor_save:
 * @self: a tensor on any device
 * @path: (type filename): a name that ends in `.npy`, or as an image's does
 * @error: return location for an error
 *
 * Saves the tensor as an array, or else as [method@Gtensor.Image.save] saves an image made of it.
 *
 * Returns: whether the file was written
 */
gboolean
gtensor_tensor_save (GtensorTensor *self, const char *path, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), FALSE);
  g_return_val_if_fail (path != NULL, FALSE);

  GtensorFileFormat format = gtensor_file_format_for_name (path, error);
  if (!format)
    return FALSE;

  if (format != GTENSOR_FILE_FORMAT_NPY)
    {
      g_autoptr (GtensorImage) image = gtensor_image_new (self, 0, NULL, NULL, error);
      return image ? gtensor_image_save (image, path, error) : gt_blame_file (error, "save", path);
    }

  g_autoptr (GtWriter) writer = gt_writer_open (path, error);
  return (writer && gt_npy_save (self, writer, error) && gt_writer_commit (writer, error))
         || gt_blame_file (error, "save", path);
}

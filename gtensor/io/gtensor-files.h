#pragma once

#include <gtensor/gtensor-image.h>

G_BEGIN_DECLS

/**
 * GtensorFileFormat:
 * @GTENSOR_FILE_FORMAT_UNKNOWN: none of the others
 * @GTENSOR_FILE_FORMAT_NIFTI: NIfTI-1 or -2: `.nii`, or `.hdr` with `.img`, each also with `.gz`
 * @GTENSOR_FILE_FORMAT_PNG: `.png`
 * @GTENSOR_FILE_FORMAT_JPEG: `.jpg` or `.jpeg`
 * @GTENSOR_FILE_FORMAT_TIFF: `.tif` or `.tiff`
 * @GTENSOR_FILE_FORMAT_NPY: a NumPy array, `.npy`
 * @GTENSOR_FILE_FORMAT_PLY: a point cloud, `.ply`
 *
 * The kinds of file that gtensor reads and writes.
 */
typedef enum
{
  GTENSOR_FILE_FORMAT_UNKNOWN,
  GTENSOR_FILE_FORMAT_NIFTI,
  GTENSOR_FILE_FORMAT_PNG,
  GTENSOR_FILE_FORMAT_JPEG,
  GTENSOR_FILE_FORMAT_TIFF,
  GTENSOR_FILE_FORMAT_NPY,
  GTENSOR_FILE_FORMAT_PLY,
} GtensorFileFormat;

/**
 * GtensorLoadFlags:
 * @GTENSOR_LOAD_DEFAULT: read the whole file
 * @GTENSOR_LOAD_RAW: keep a NIfTI file's stored values, and its slope and intercept as metadata
 * @GTENSOR_LOAD_MMAP: map the file, read-only, if it holds the elements as memory would
 * @GTENSOR_LOAD_HEADER_ONLY: read no elements: tensors have their shape and dtype, but are released
 *
 * How to load a file.
 */
typedef enum /*< flags >*/
{
  GTENSOR_LOAD_DEFAULT = 0,
  GTENSOR_LOAD_RAW = 1 << 0,
  GTENSOR_LOAD_MMAP = 1 << 1,
  GTENSOR_LOAD_HEADER_ONLY = 1 << 2,
} GtensorLoadFlags;

GtensorFileFormat gtensor_file_format_detect (const char *path, GError **error);
GtensorFileFormat gtensor_file_format_for_name (const char *path, GError **error);

GtensorImage *gtensor_image_load (const char *path, GtensorLoadFlags flags, GError **error);
gboolean gtensor_image_save (GtensorImage *self, const char *path, GError **error);

GtensorTensor *gtensor_tensor_load (const char *path, GtensorLoadFlags flags, GError **error);
gboolean gtensor_tensor_save (GtensorTensor *self, const char *path, GError **error);

G_END_DECLS

/* Loads all pages of a TIFF file, on all cores. */

#include "gtensor/io/tiff-file.h"
#include "gtensor/math/real.h"

#include <stdatomic.h>

/* "m" maps nothing, and "c" leaves long strips whole. */
#define READ_MODE "rmc"

enum
{
  TASK_SIZE = 256 << 10, /* bytes */
  USUAL_DIRECTORY_SIZE = 512,
  /* How much the usual codecs, and any, can shrink an image. */
  MAX_USUAL_RATIO = 1 << 12,
  MAX_RATIO = 1 << 17,
};

typedef struct
{
  GtReader *reader;
  const char *description;
  GtTiffLayout layout;
  GArray *directories; /* each page's offset */
  gint64 pages;
  double least_size; /* that a file of these pages must have */

  /* While all pixels so far follow each other uncompressed: where they start and end. */
  gboolean is_array;
  guint64 start, end;

  /* Decoding */
  GtTiffFile **files; /* one for each worker */
  char *data;
  gsize page_size;
  int parts; /* of each page */
  GError *_Atomic error;
} Stack;

static double
best_ratio (int compression, const GtTiffLayout *layout)
{
  switch (compression)
    {
    case COMPRESSION_NONE:
      return layout->rendered ? 24 : 1;
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_JPEG:
      return layout->rendered ? MAX_RATIO : MAX_USUAL_RATIO;
    default:
      return MAX_RATIO;
    }
}

static void
add_page (Stack *stack, TIFF *tiff)
{
  const GtTiffLayout *layout = &stack->layout;
  guint64 directory = TIFFCurrentDirOffset (tiff);
  guint16 compression = 0, fill_order = 0;

  TIFFGetFieldDefaulted (tiff, TIFFTAG_COMPRESSION, &compression);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_FILLORDER, &fill_order);
  g_array_append_val (stack->directories, directory);
  stack->least_size += gt_tiff_page_size (layout) / best_ratio (compression, layout);

  if (++stack->pages == 1)
    stack->start = stack->end = TIFFGetStrileOffset (tiff, 0);
  stack->is_array &= compression == COMPRESSION_NONE && fill_order == FILLORDER_MSB2LSB
                     && !TIFFIsTiled (tiff) && !layout->rendered
                     && layout->bits == 8 * gt_dtype_size (layout->dtype);
  for (guint32 strip = 0; stack->is_array && strip < TIFFNumberOfStrips (tiff); strip++)
    {
      stack->is_array = TIFFGetStrileOffset (tiff, strip) == stack->end
                        && TIFFGetStrileByteCount (tiff, strip) > 0;
      stack->end += TIFFGetStrileByteCount (tiff, strip);
    }
  stack->is_array &=
      (double) (stack->end - stack->start) == (double) stack->pages * gt_tiff_page_size (layout);
}

static gboolean
is_thumbnail_or_mask (TIFF *tiff)
{
  guint32 kind = 0;

  TIFFGetField (tiff, TIFFTAG_SUBFILETYPE, &kind);
  return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/* ImageJ and tifffile put all pixels after the first directory and the other directories after
 * those, or beyond 4 GB nowhere. Then these need not be read. */
static gboolean
take_described_pages (Stack *stack, guint64 next_directory)
{
  gint64 pages = gt_tiff_described_pages (stack->description, &stack->layout);
  double end = (double) stack->start + (double) pages * gt_tiff_page_size (&stack->layout);
  double rest = (double) stack->reader->file_size - end;

  if (stack->pages != 1 || !stack->is_array || pages == 1
      || (next_directory
          && ((double) next_directory < end || rest > (double) pages * USUAL_DIRECTORY_SIZE)))
    return FALSE;

  stack->pages = pages;
  return TRUE;
}

static gboolean
read_directories (Stack *stack, GtTiffFile *file, GError **error)
{
  for (gboolean last = FALSE; !last;)
    {
      GtTiffLayout layout;

      last = TIFFLastDirectory (file->tiff);
      if (!is_thumbnail_or_mask (file->tiff) || (last && stack->pages == 0))
        {
          if (!gt_tiff_get_layout (file, gt_tiff_describes_data (stack->description), &layout,
                                   error))
            return FALSE;
          if (stack->pages > 0 && !gt_tiff_layouts_match (&layout, &stack->layout))
            return gt_fail (error, FORMAT,
                            "page %" G_GINT64_FORMAT " differs from the first in size or type, so "
                            "the pages are not one volume",
                            stack->pages + 1);
          stack->layout = layout;
          add_page (stack, file->tiff);
        }

      g_clear_error (&file->error);
      if (!last && !TIFFReadDirectory (file->tiff))
        return gt_tiff_file_fail (file, error);
      /* libtiff takes a link that it cannot read for the end of the list. */
      if (file->error && TIFFLastDirectory (file->tiff))
        return gt_tiff_file_fail (file, error);
      if (take_described_pages (stack, last ? 0 : TIFFCurrentDirOffset (file->tiff)))
        break;
    }
  return TRUE;
}

static gboolean
decode_task (Stack *stack, gint64 task, int worker, GError **error)
{
  gint64 page = task / stack->parts;
  guint64 directory = g_array_index (stack->directories, guint64, page);
  GtTiffLayout layout;

  if (!stack->files[worker])
    stack->files[worker] = gt_tiff_file_open (stack->reader->fd, READ_MODE, error);
  GtTiffFile *file = stack->files[worker];
  if (!file)
    return FALSE;
  if (TIFFCurrentDirOffset (file->tiff) != directory
      && !TIFFSetSubDirectory (file->tiff, directory))
    return gt_tiff_file_fail (file, error);

  if (!gt_tiff_get_layout (file, gt_tiff_describes_data (stack->description), &layout, error))
    return FALSE;
  if (!gt_tiff_layouts_match (&layout, &stack->layout))
    return gt_fail (error, FORMAT, "the file changed while it was read");
  return gt_tiff_decode (file, &layout, stack->data + page * stack->page_size,
                         (int) (task % stack->parts), stack->parts, error);
}

static void
keep_first_error (Stack *stack, GError *error)
{
  if (!atomic_compare_exchange_strong (&stack->error, &(GError *){ NULL }, error))
    g_error_free (error);
}

static void
decode_tasks (const void *data, int64_t begin, int64_t end, int worker)
{
  Stack *stack = (Stack *) data;
  GError *error = NULL;

  for (gint64 task = begin; task < end && !stack->error; task++)
    if (!decode_task (stack, task, worker, &error))
      keep_first_error (stack, error);
}

static gboolean
decode_pages (Stack *stack, GtensorTensor *pixels, GError **error)
{
  int threads = gt_host_threads ();

  stack->data = gtensor_tensor_get_data (pixels);
  stack->page_size = gt_tensor_bytes (pixels) / stack->pages;
  stack->parts =
      (int) CLAMP (stack->page_size / TASK_SIZE, 1, (gsize) (1 + 8 * threads / stack->pages));
  stack->files = g_new0 (GtTiffFile *, threads);

  gint64 grain = gt_ceil_div (TASK_SIZE, (gint64) MAX (stack->page_size, 1));
  GError *cancelled = NULL;
  if (!gt_host_parallel_on (threads, stack->pages * stack->parts, grain, decode_tasks, stack,
                            &cancelled))
    keep_first_error (stack, cancelled);

  for (int worker = 0; worker < threads; worker++)
    g_clear_pointer (&stack->files[worker], gt_tiff_file_free);
  g_free (stack->files);
  if (stack->error)
    g_propagate_error (error, stack->error);
  return !stack->error;
}

/* As (pages, height, width, samples), or (pages, samples, height, width) if they are planar. */
static GtensorTensor *
read_pixels (Stack *stack, gboolean swapped, GError **error)
{
  const GtTiffLayout *layout = &stack->layout;
  GtReader *reader = stack->reader;
  gint64 chunky[] = { stack->pages, layout->height, layout->width, layout->samples };
  gint64 planar[] = { stack->pages, layout->samples, layout->height, layout->width };
  const gint64 *shape = layout->planar ? planar : chunky;

  if (!gt_reader_check_claim (reader, stack->least_size, error))
    return NULL;
  if (stack->is_array && stack->start < (guint64) reader->file_size)
    return gt_reader_seek (reader, (gint64) stack->start, error)
               ? gt_reader_array (reader, layout->dtype, 4, shape, swapped, error)
               : NULL;
  if (stack->is_array)
    return gt_fail_null (error, FORMAT, "the file is truncated");

  g_autoptr (GtensorTensor) pixels = gt_reader_new_tensor (reader, layout->dtype, 4, shape, error);
  return pixels && (gt_reader_header_only (reader) || decode_pages (stack, pixels, error))
             ? g_steal_pointer (&pixels)
             : NULL;
}

/* Of (pages, height, width, samples), whose pixels are evenly spaced within a page. */
static void
unpremultiply (const GtView *view)
{
  gint64 last = view->shape[3] - 1;
  double opaque = gt_dtype_is_float (view->dtype) ? 1 : gt_dtype_highest (view->dtype);
  gint64 pixel_stride = view->strides[3] == 1 ? view->shape[3] : 1;

  for (gint64 page = 0; page < view->shape[0]; page++)
    for (gint64 pixel = 0; pixel < view->shape[1] * view->shape[2]; pixel++)
      {
        gint64 first = page * view->strides[0] + pixel * pixel_stride;
        double alpha = gt_load_real (view->dtype, view->data, first + last * view->strides[3]);

        for (gint64 i = first; alpha > 0 && i < first + last * view->strides[3];
             i += view->strides[3])
          gt_store_rounded (view->dtype, view->data, i,
                            gt_load_real (view->dtype, view->data, i) * opaque / alpha);
      }
}

/* The kind of alpha in the last sample, if any. */
static int
get_alpha (TIFF *tiff, const GtTiffLayout *layout)
{
  guint16 count = 0;
  guint16 *kinds = NULL;

  TIFFGetField (tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 && layout->samples > 1 && !layout->rendered ? kinds[count - 1]
                                                               : EXTRASAMPLE_UNSPECIFIED;
}

static GtPictureInfo
get_info (TIFF *tiff, const GtTiffLayout *layout)
{
  GtPictureInfo info = {
    .rgb = layout->photometric == PHOTOMETRIC_RGB,
    .cmyk = layout->photometric == PHOTOMETRIC_SEPARATED,
    .alpha = get_alpha (tiff, layout) != EXTRASAMPLE_UNSPECIFIED,
  };
  guint16 orientation = ORIENTATION_TOPLEFT;
  guint32 icc_size = 0;

  TIFFGetField (tiff, TIFFTAG_ORIENTATION, &orientation);
  TIFFGetField (tiff, TIFFTAG_ICCPROFILE, &icc_size, &info.icc_profile);
  info.orientation = orientation;
  info.icc_size = icc_size;
  return info;
}

static GtensorImage *
make_image (Stack *stack, TIFF *tiff, GError **error)
{
  const GtTiffLayout *layout = &stack->layout;
  g_autoptr (GtensorTensor) pixels = read_pixels (stack, TIFFIsByteSwapped (tiff), error);
  if (!pixels)
    return NULL;

  GtView view = *gt_tensor_layout (pixels);
  if (layout->planar)
    view = gt_view_permute (&view, (int[]){ 0, 2, 3, 1 });

  if (!gt_reader_header_only (stack->reader))
    {
      if (layout->photometric == PHOTOMETRIC_MINISWHITE && layout->samples == 1
          && layout->sample_format == SAMPLEFORMAT_UINT
          && !gt_tiff_describes_data (stack->description))
        gt_picture_invert (pixels, layout->bits);
      if (get_alpha (tiff, layout) == EXTRASAMPLE_ASSOCALPHA)
        unpremultiply (&view);
    }

  GtPictureInfo info = get_info (tiff, layout);
  int spatial_dims = gt_tiff_arrange_axes (&view, stack->description, layout->planar);
  return gt_picture_new_for_view (stack->reader, view, spatial_dims, &info, error);
}

GtensorImage *
gt_tiff_load (GtReader *reader, GError **error)
{
  g_autoptr (GtTiffFile) file = gt_tiff_file_open (reader->fd, READ_MODE, error);
  const char *text = NULL;

  if (!file)
    return NULL;
  if (file->error && TIFFLastDirectory (file->tiff))
    return gt_tiff_file_fail (file, error), NULL;

  /* The pixels may need changing. */
  reader->flags &= ~GTENSOR_LOAD_MMAP;
  TIFFGetField (file->tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
  g_autofree char *description = g_strdup (text ? text : "");
  g_autoptr (GArray) directories = g_array_new (FALSE, FALSE, sizeof (guint64));
  Stack stack = { reader, description, .directories = directories, .is_array = TRUE };

  if (!read_directories (&stack, file, error))
    return NULL;
  if (!TIFFSetSubDirectory (file->tiff, g_array_index (directories, guint64, 0)))
    return gt_tiff_file_fail (file, error), NULL;
  return make_image (&stack, file->tiff, error);
}

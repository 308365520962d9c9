/* JPEG, through libjpeg-turbo. */

#include "gtensor/io/picture.h"

#include <setjmp.h>
#include <stdio.h>

/* These need stdio.h, and each other, in this order. */
#include <jpeglib.h>

#include <jerror.h>

#define EXIF_START "Exif\0"

enum
{
  QUALITY = 95,
  MAX_SCANS = 1000,
  /* Every block of 8x8 pixels takes at least a bit. */
  MAX_PIXELS_PER_BYTE = 8 * 8 * 8,
  ROWS_AT_ONCE = 16,
  EXIF_MARKER = JPEG_APP0 + 1,
  ICC_MARKER = JPEG_APP0 + 2,
};

/* libjpeg reports errors by longjmp, so whatever needs freeing lives here. */
typedef struct
{
  union
  {
    struct jpeg_common_struct common;
    struct jpeg_decompress_struct in;
    struct jpeg_compress_struct out;
  };
  struct jpeg_error_mgr handlers;
  struct jpeg_progress_mgr progress;
  struct jpeg_destination_mgr destination;
  jmp_buf failure;
  GError *error;

  GtReader *reader;
  GtWriter *writer;
  GBytes *input;
  GtensorTensor *pixels;
  GBytes *profile;
  GtPictureInfo info;
  JOCTET output[16 << 10];
} Codec;

static void
require (Codec *codec, gboolean condition)
{
  if (!condition)
    longjmp (codec->failure, 1);
}

static void
on_error (j_common_ptr common)
{
  Codec *codec = (Codec *) common;
  char message[JMSG_LENGTH_MAX];

  common->err->format_message (common, message);
  require (codec, common->err->msg_code == JWRN_JPEG_EOF
                      ? gt_fail (&codec->error, FORMAT, "the file is truncated")
                      : gt_fail (&codec->error, FORMAT, "the JPEG data is invalid: %s", message));
}

/* libjpeg only warns of damage, and makes up the pixels. These few warnings concern no pixels. */
static void
on_message (j_common_ptr common, int level)
{
  int code = common->err->msg_code;

  if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM && code != JWRN_BOGUS_ICC
      && code != JWRN_NOT_SEQUENTIAL && code != JWRN_EXTRANEOUS_DATA)
    on_error (common);
}

static void
on_progress (j_common_ptr common)
{
  Codec *codec = (Codec *) common;

  require (codec, gt_check_cancelled (&codec->error));
  require (codec, codec->in.input_scan_number <= MAX_SCANS
                      || gt_fail (&codec->error, FORMAT, "it has more than %d scans", MAX_SCANS));
}

static gboolean
run (Codec *codec, void (*steps) (Codec *), GError **error)
{
  codec->common.err = jpeg_std_error (&codec->handlers);
  codec->handlers.error_exit = on_error;
  codec->handlers.emit_message = on_message;
  if (setjmp (codec->failure) == 0)
    steps (codec);

  jpeg_destroy (&codec->common);
  if (codec->error)
    g_propagate_error (error, codec->error);
  return codec->error == NULL;
}

static void
codec_clear (Codec *codec)
{
  g_clear_pointer (&codec->input, g_bytes_unref);
  g_clear_pointer (&codec->profile, g_bytes_unref);
  g_clear_object (&codec->pixels);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Codec, codec_clear)

static void
read_markers (Codec *codec)
{
  JOCTET *profile;
  unsigned size;

  for (jpeg_saved_marker_ptr marker = codec->in.marker_list; marker; marker = marker->next)
    if (marker->marker == EXIF_MARKER && marker->data_length > sizeof EXIF_START
        && memcmp (marker->data, EXIF_START, sizeof EXIF_START) == 0 && !codec->info.orientation)
      codec->info.orientation = gt_exif_orientation (marker->data + sizeof EXIF_START,
                                                     marker->data_length - sizeof EXIF_START);

  if (jpeg_read_icc_profile (&codec->in, &profile, &size))
    {
      codec->profile = g_bytes_new_with_free_func (profile, size, free, profile);
      codec->info.icc_profile = profile;
      codec->info.icc_size = size;
    }
  codec->info.rgb = codec->in.out_color_space == JCS_RGB;
  codec->info.cmyk = codec->in.out_color_space == JCS_CMYK;
}

static void
point_at_rows (GtensorTensor *pixels, gint64 first, JSAMPROW *rows)
{
  const GtView *view = gt_tensor_layout (pixels);

  for (int i = 0; i < ROWS_AT_ONCE; i++)
    rows[i] = (JSAMPROW) view->data
              + MIN (first + i, view->shape[0] - 1) * view->shape[1] * view->shape[2];
}

static void
decode (Codec *codec)
{
  struct jpeg_decompress_struct *in = &codec->in;
  JSAMPROW rows[ROWS_AT_ONCE];

  jpeg_create_decompress (in);
  codec->progress.progress_monitor = on_progress;
  in->progress = &codec->progress;
  jpeg_mem_src (in, g_bytes_get_data (codec->input, NULL), g_bytes_get_size (codec->input));
  jpeg_save_markers (in, EXIF_MARKER, G_MAXUINT16);
  jpeg_save_markers (in, ICC_MARKER, G_MAXUINT16);
  jpeg_read_header (in, TRUE);
  jpeg_calc_output_dimensions (in);
  read_markers (codec);

  gint64 shape[] = { in->output_height, in->output_width, in->output_components };
  double least_size = (double) (shape[0] * shape[1]) / MAX_PIXELS_PER_BYTE;
  require (codec, gt_reader_seek (codec->reader, 0, &codec->error)
                      && gt_reader_check_claim (codec->reader, least_size, &codec->error));
  codec->pixels =
      gt_reader_new_tensor (codec->reader, GTENSOR_DTYPE_UINT8, 3, shape, &codec->error);
  if (!codec->pixels || gt_reader_header_only (codec->reader))
    return;

  jpeg_start_decompress (in);
  while (in->output_scanline < in->output_height)
    {
      point_at_rows (codec->pixels, in->output_scanline, rows);
      jpeg_read_scanlines (in, rows, ROWS_AT_ONCE);
    }

  /* Adobe's programs, and so everyone's, store the complement of each ink. */
  if (codec->info.cmyk)
    gt_picture_invert (codec->pixels, 8);
}

GtensorImage *
gt_jpeg_load (GtReader *reader, GError **error)
{
  g_auto (Codec) codec = { .reader = reader };

  codec.input = gt_reader_bytes (reader, reader->file_size, error);
  if (!codec.input || !run (&codec, decode, error))
    return NULL;
  return gt_picture_new (reader, codec.pixels, &codec.info, error);
}

static void
start_output (j_compress_ptr out)
{
  Codec *codec = (Codec *) out;

  codec->destination.next_output_byte = codec->output;
  codec->destination.free_in_buffer = sizeof codec->output;
}

static void
finish_output (j_compress_ptr out)
{
  Codec *codec = (Codec *) out;
  gsize size = sizeof codec->output - codec->destination.free_in_buffer;

  require (codec, gt_writer_write (codec->writer, codec->output, size, &codec->error));
}

static boolean
flush_output (j_compress_ptr out)
{
  out->dest->free_in_buffer = 0;
  finish_output (out);
  start_output (out);
  return TRUE;
}

static void
encode (Codec *codec)
{
  struct jpeg_compress_struct *out = &codec->out;
  const gint64 *shape = gt_tensor_layout (codec->pixels)->shape;
  JSAMPROW rows[ROWS_AT_ONCE];

  jpeg_create_compress (out);
  codec->destination.init_destination = start_output;
  codec->destination.empty_output_buffer = flush_output;
  codec->destination.term_destination = finish_output;
  out->dest = &codec->destination;

  out->image_height = shape[0];
  out->image_width = shape[1];
  out->input_components = (int) shape[2];
  out->in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : shape[2] == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults (out);
  jpeg_set_quality (out, QUALITY, TRUE);
  /* Colour at full resolution. */
  out->comp_info[0].h_samp_factor = out->comp_info[0].v_samp_factor = 1;

  jpeg_start_compress (out, TRUE);
  if (codec->profile)
    jpeg_write_icc_profile (out, g_bytes_get_data (codec->profile, NULL),
                            g_bytes_get_size (codec->profile));
  while (out->next_scanline < out->image_height)
    {
      point_at_rows (codec->pixels, out->next_scanline, rows);
      jpeg_write_scanlines (out, rows, MIN (ROWS_AT_ONCE, shape[0] - out->next_scanline));
    }
  jpeg_finish_compress (out);
}

static gboolean
check_fits (GtensorImage *image, const GtView *pixels, gboolean cmyk, GError **error)
{
  if (pixels->dtype == GTENSOR_DTYPE_BOOL || gtensor_image_has_labels (image))
    return gt_fail (error, VALUE, "JPEG would change the values of a mask or labels: use .png");
  if (pixels->shape[2] % 2 == 0 && !cmyk)
    return gt_fail (error, VALUE, "JPEG cannot hold alpha: use .png or .tif");
  return MAX (pixels->shape[0], pixels->shape[1]) <= JPEG_MAX_DIMENSION
         || gt_fail (error, VALUE, "JPEG holds at most %ld pixels a side: use .png or .tif",
                     JPEG_MAX_DIMENSION);
}

gboolean
gt_jpeg_save (GtensorImage *image, GtWriter *writer, GError **error)
{
  g_auto (Codec) codec = { .writer = writer };
  gboolean cmyk = gt_picture_is_cmyk (image);
  g_autoptr (GtensorTensor) pixels = gt_picture_pixels (image, "JPEG", GTENSOR_DTYPE_UINT8, error);

  if (!pixels || !check_fits (image, gt_tensor_layout (pixels), cmyk, error))
    return FALSE;

  codec.profile = gt_picture_icc_profile (image, gt_tensor_layout (pixels)->shape[2]);
  codec.pixels = cmyk ? gtensor_tensor_copy (pixels, error) : g_object_ref (pixels);
  if (codec.pixels && cmyk)
    gt_picture_invert (codec.pixels, 8);
  return codec.pixels && run (&codec, encode, error);
}

/* PNG, through libpng. When saving, only the header goes through it: the pixels are filtered and
 * compressed here, on all cores. */

#include "gtensor/io/deflate.h"
#include "gtensor/io/picture.h"

#include <isa-l/crc.h>
#include <png.h>

enum
{
  READ_SIZE = 1 << 16,
  FILTER_GRAIN = 1 << 16, /* bytes */
};

/* libpng reports errors by longjmp, so whatever needs freeing lives here. */
typedef struct
{
  png_structp png;
  png_infop info;
  GtensorTensor *pixels;
  GError *error;
} Codec;

static void
on_error (png_structp png, const char *message)
{
  Codec *codec = png_get_error_ptr (png);

  if (!codec->error)
    gt_fail (&codec->error, FORMAT, "the PNG data is invalid: %s", message);
  png_longjmp (png, 1);
}

static void
on_warning (png_structp png, const char *message)
{
}

static void
read_bytes (png_structp png, png_bytep data, size_t size)
{
  Codec *codec = png_get_error_ptr (png);
  GtReader *reader = png_get_io_ptr (png);

  if (!gt_check_cancelled (&codec->error) || !gt_reader_read (reader, data, size, &codec->error))
    png_longjmp (png, 1);

  /* libpng allocates and clears as much as some chunks claim. */
  if ((png_get_io_state (png) & PNG_IO_CHUNK_HDR)
      && !gt_reader_check_claim (reader, png_get_uint_32 (data), &codec->error))
    png_longjmp (png, 1);
}

static gboolean
has_palette (png_structp png, png_infop info)
{
  return png_get_color_type (png, info) == PNG_COLOR_TYPE_PALETTE;
}

/* Asks for whole bytes in the machine's order, except that single bits of grey stay packed. */
static GtensorDtype
choose_dtype (png_structp png, png_infop info)
{
  int depth = png_get_bit_depth (png, info);

  if (depth == 1 && png_get_color_type (png, info) == PNG_COLOR_TYPE_GRAY
      && !png_get_valid (png, info, PNG_INFO_tRNS))
    return GTENSOR_DTYPE_BOOL;

  if (has_palette (png, info))
    png_set_packing (png);
  else
    png_set_expand (png);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap (png);
  return depth == 16 ? GTENSOR_DTYPE_UINT16 : GTENSOR_DTYPE_UINT8;
}

static int
count_channels (png_structp png, png_infop info)
{
  if (has_palette (png, info))
    return png_get_valid (png, info, PNG_INFO_tRNS) ? 4 : 3;
  return png_get_channels (png, info);
}

/* Replaces the indices at the start of each row by colours, faster than png_set_expand(). */
static void
apply_palette (png_structp png, png_infop info, guint8 *data, const gint64 *shape)
{
  guint8 table[256][4];
  png_colorp colours = NULL;
  png_bytep alphas = NULL;
  int n_colours = 0, n_alphas = 0;

  png_get_PLTE (png, info, &colours, &n_colours);
  png_get_tRNS (png, info, &alphas, &n_alphas, NULL);
  for (int i = 0; i < 256; i++)
    {
      png_color colour = i < n_colours ? colours[i] : (png_color){ 0 };

      memcpy (table[i],
              (guint8[]){ colour.red, colour.green, colour.blue, i < n_alphas ? alphas[i] : 255 },
              4);
    }

  const gint64 width = shape[1], channels = shape[2];
  for (guint8 *row = data; row < data + shape[0] * width * channels; row += width * channels)
    for (gint64 x = width - 1; x >= 0; x--)
      if (channels == 3)
        memcpy (row + 3 * x, table[row[x]], 3);
      else
        memcpy (row + 4 * x, table[row[x]], 4);
}

/* In place, and so from the end. Several times as fast as png_set_packing(). */
static void
unpack_bits (guint8 *row, gint64 width)
{
  for (gint64 i = width - 1; i >= width / 8 * 8; i--)
    row[i] = row[i / 8] >> (7 - i % 8) & 1;
  for (gint64 i = width / 8 - 1; i >= 0; i--)
    {
      guint64 bytes = GUINT64_TO_LE ((row[i] * 0x8040201008040201U) >> 7 & 0x0101010101010101U);
      memcpy (row + 8 * i, &bytes, sizeof bytes);
    }
}

static void
decode (Codec *codec, GtReader *reader)
{
  png_structp png = codec->png;
  png_infop info = codec->info;

  png_set_read_fn (png, reader, read_bytes);
  png_set_user_limits (png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_compression_buffer_size (png, READ_SIZE);
#ifdef PNG_IGNORE_ADLER32
  /* Each chunk's CRC covers the same bytes. */
  png_set_option (png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
  png_read_info (png, info);

  gint64 height = png_get_image_height (png, info);
  double packed_size = (double) png_get_rowbytes (png, info) * (double) height;
  if (!gt_reader_check_claim (reader, packed_size / GT_MAX_DEFLATE_RATIO, &codec->error))
    return;

  GtensorDtype dtype = choose_dtype (png, info);
  int passes = png_set_interlace_handling (png);
  png_read_update_info (png, info);

  gint64 shape[] = { height, png_get_image_width (png, info), count_channels (png, info) };
  codec->pixels = gt_reader_new_tensor (reader, dtype, 3, shape, &codec->error);
  if (!codec->pixels || gt_reader_header_only (reader))
    return;

  guint8 *data = gtensor_tensor_get_data (codec->pixels);
  gint64 row_size = shape[1] * shape[2] * gt_dtype_size (dtype);
  for (int pass = 0; pass < passes; pass++)
    for (gint64 row = 0; row < height; row++)
      png_read_row (png, data + row * row_size, NULL);
  png_read_end (png, info);

  if (has_palette (png, info))
    apply_palette (png, info, data, shape);
  for (gint64 row = 0; dtype == GTENSOR_DTYPE_BOOL && row < height; row++)
    unpack_bits (data + row * row_size, row_size);
}

static GtensorImage *
make_image (Codec *codec, GtReader *reader, GError **error)
{
  gint64 channels = gt_tensor_layout (codec->pixels)->shape[2];
  GtPictureInfo picture = { .rgb = channels > 2, .alpha = channels % 2 == 0 };
  png_bytep bytes;
  png_uint_32 size;

  if (png_get_eXIf_1 (codec->png, codec->info, &size, &bytes))
    picture.orientation = gt_exif_orientation (bytes, size);
  if (png_get_iCCP (codec->png, codec->info, &(png_charp){ NULL }, &(int){ 0 }, &bytes, &size))
    {
      picture.icc_profile = bytes;
      picture.icc_size = size;
    }
  return gt_picture_new (reader, codec->pixels, &picture, error);
}

static gboolean
try_decode (Codec *codec, GtReader *reader)
{
  if (!codec->info)
    return gt_fail (&codec->error, MEMORY, "out of memory");
  if (setjmp (png_jmpbuf (codec->png)) == 0)
    decode (codec, reader);
  return codec->error == NULL;
}

GtensorImage *
gt_png_load (GtReader *reader, GError **error)
{
  Codec codec = { 0 };
  GtensorImage *image = NULL;

  codec.png = png_create_read_struct (PNG_LIBPNG_VER_STRING, &codec, on_error, on_warning);
  codec.info = png_create_info_struct (codec.png);
  if (try_decode (&codec, reader))
    image = make_image (&codec, reader, error);
  else
    g_propagate_error (error, codec.error);

  png_destroy_read_struct (&codec.png, &codec.info, NULL);
  g_clear_object (&codec.pixels);
  return image;
}

static void
write_bytes (png_structp png, png_bytep data, size_t size)
{
  Codec *codec = png_get_error_ptr (png);

  if (!gt_writer_write (png_get_io_ptr (png), data, size, &codec->error))
    png_longjmp (png, 1);
}

static void
encode_header (Codec *codec, GtWriter *writer, const GtView *pixels, GBytes *profile)
{
  gint64 channels = pixels->shape[2];
  int depth = pixels->dtype == GTENSOR_DTYPE_BOOL ? 1 : 8 * gt_dtype_size (pixels->dtype);

  png_set_write_fn (codec->png, writer, write_bytes, NULL);
  png_set_user_limits (codec->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_benign_errors (codec->png, TRUE);
  png_set_IHDR (codec->png, codec->info, MIN (pixels->shape[1], G_MAXUINT32),
                MIN (pixels->shape[0], G_MAXUINT32), depth,
                (channels > 2 ? PNG_COLOR_MASK_COLOR : 0)
                    | (channels % 2 ? 0 : PNG_COLOR_MASK_ALPHA),
                PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (profile)
    png_set_iCCP (codec->png, codec->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                  g_bytes_get_data (profile, NULL), g_bytes_get_size (profile));
  png_write_info (codec->png, codec->info);
}

static gboolean
try_encode_header (Codec *codec, GtWriter *writer, const GtView *pixels, GBytes *profile)
{
  if (!codec->info)
    return gt_fail (&codec->error, MEMORY, "out of memory");
  if (setjmp (png_jmpbuf (codec->png)) == 0)
    encode_header (codec, writer, pixels, profile);
  return codec->error == NULL;
}

static gboolean
write_header (GtWriter *writer, GtensorImage *image, const GtView *pixels, GError **error)
{
  g_autoptr (GBytes) profile = gt_picture_icc_profile (image, pixels->shape[2] > 2 ? 3 : 1);
  Codec codec = { 0 };

  codec.png = png_create_write_struct (PNG_LIBPNG_VER_STRING, &codec, on_error, on_warning);
  codec.info = png_create_info_struct (codec.png);
  gboolean written = try_encode_header (&codec, writer, pixels, profile);
  if (!written)
    g_propagate_error (error, codec.error);
  png_destroy_write_struct (&codec.png, &codec.info);
  return written;
}

static gboolean
write_chunk (GtWriter *writer, const char *type, gconstpointer data, gsize size, GError **error)
{
  guint32 start[2] = { GUINT32_TO_BE (size) };

  memcpy (&start[1], type, 4);
  guint32 crc = crc32_gzip_refl (crc32_gzip_refl (0, (const guint8 *) type, 4), data, size);
  return gt_writer_write (writer, start, sizeof start, error)
         && gt_writer_write (writer, data, size, error)
         && gt_writer_write (writer, &(guint32){ GUINT32_TO_BE (crc) }, 4, error);
}

static gboolean
write_data_chunk (GtWriter *writer, gconstpointer data, gsize size, GError **error)
{
  return write_chunk (writer, "IDAT", data, size, error);
}

typedef struct
{
  const GtView *pixels;
  guint8 *filtered;
  gint64 row_size; /* without the byte that names the filter */
} Filtering;

static inline guint8
paeth (gint16 left, gint16 above, gint16 corner)
{
  gint16 from_left = ABS (above - corner);
  gint16 from_above = ABS (left - corner);
  gint16 from_corner = ABS (left + above - 2 * corner);

  return from_left <= MIN (from_above, from_corner) ? left
         : from_above <= from_corner                ? above
                                                    : corner;
}

/* On the first row, Paeth's filter predicts from the left alone. */
static void
filter_row (guint8 *restrict out, const guint8 *row, const guint8 *above, gint64 size, gint64 step)
{
  for (gint64 i = 0; i < step; i++)
    out[i] = row[i] - (above ? above[i] : 0);
  for (gint64 i = step; i < size; i++)
    out[i] = row[i] - (above ? paeth (row[i - step], above[i], above[i - step]) : row[i - step]);
}

static void
filter_rows (const void *data, int64_t begin, int64_t end, int worker)
{
  const Filtering *filtering = data;
  const GtView *pixels = filtering->pixels;
  int element_size = gt_dtype_size (pixels->dtype);
  gint64 step = pixels->shape[2] * element_size;
  gint64 size = pixels->shape[1] * step;

  for (gint64 y = begin; y < end; y++)
    {
      const guint8 *row = (const guint8 *) pixels->data + y * size;
      guint8 *out = filtering->filtered + y * (filtering->row_size + 1);

      *out++ = pixels->dtype == GTENSOR_DTYPE_BOOL ? PNG_FILTER_VALUE_NONE : PNG_FILTER_VALUE_PAETH;
      if (pixels->dtype == GTENSOR_DTYPE_BOOL)
        gt_picture_pack_bits (out, row, size);
      else
        filter_row (out, row, y ? row - size : NULL, size, step);

      /* Filters work byte by byte, so the bytes can be put in order afterwards. */
      if (element_size == 2 && G_BYTE_ORDER == G_LITTLE_ENDIAN)
        gt_swap_bytes (out, size / 2, 2);
    }
}

static gboolean
write_pixels (GtWriter *writer, const GtView *pixels, GError **error)
{
  gint64 height = pixels->shape[0];
  gint64 row_size = pixels->dtype == GTENSOR_DTYPE_BOOL
                        ? gt_ceil_div (pixels->shape[1], 8)
                        : pixels->shape[1] * pixels->shape[2] * gt_dtype_size (pixels->dtype);
  g_autoptr (GtensorTensor) filtered =
      gt_host_tensor_new (GTENSOR_DTYPE_UINT8, 2, (gint64[]){ height, row_size + 1 }, error);
  if (!filtered)
    return FALSE;

  Filtering filtering = { pixels, gtensor_tensor_get_data (filtered), row_size };
  return gt_host_parallel (height, gt_ceil_div (FILTER_GRAIN, row_size), filter_rows, &filtering,
                           error)
         && gt_write_zlib (writer, write_data_chunk, filtering.filtered, gt_tensor_bytes (filtered),
                           error);
}

gboolean
gt_png_save (GtensorImage *image, GtWriter *writer, GError **error)
{
  if (gt_picture_is_cmyk (image))
    return gt_fail (error, VALUE, "PNG cannot hold CMYK colours: use .tif or .jpg");

  g_autoptr (GtensorTensor) given = gt_picture_pixels (image, "PNG", GTENSOR_DTYPE_UINT16, error);
  if (!given)
    return FALSE;

  /* Only grey can have one bit. */
  g_autoptr (GtensorTensor) pixels = gt_tensor_layout (given)->shape[2] == 1
                                         ? g_object_ref (given)
                                         : gt_picture_spread_bools (given, error);
  return pixels && write_header (writer, image, gt_tensor_layout (pixels), error)
         && write_pixels (writer, gt_tensor_layout (pixels), error)
         && write_chunk (writer, "IEND", "", 0, error);
}

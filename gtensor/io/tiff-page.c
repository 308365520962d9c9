/* The pixels of one TIFF page, which come in blocks: strips or tiles. */

#include "gtensor/gtensor-debug-private.h"
#include "gtensor/io/tiff-file.h"

/* A thin image may have tiles much larger than itself, but not without limit. */
#define MAX_EXCESS_TILE_SIZE (256 << 20)

int
gt_tiff_sample_format (GtensorDtype dtype)
{
  return gt_dtype_is_float (dtype)     ? SAMPLEFORMAT_IEEEFP
         : gt_dtype_lowest (dtype) < 0 ? SAMPLEFORMAT_INT
                                       : SAMPLEFORMAT_UINT;
}

double
gt_tiff_page_size (const GtTiffLayout *layout)
{
  return (double) layout->height * layout->width * layout->samples * layout->bits / 8;
}

gboolean
gt_tiff_layouts_match (const GtTiffLayout *a, const GtTiffLayout *b)
{
  return a->height == b->height && a->width == b->width && a->samples == b->samples
         && a->bits == b->bits && a->dtype == b->dtype && a->planar == b->planar
         && a->photometric == b->photometric;
}

static GtensorDtype
find_dtype (int sample_format, int bits)
{
  gboolean is_unsigned = sample_format == SAMPLEFORMAT_UINT || sample_format == SAMPLEFORMAT_VOID;

  if (is_unsigned && bits >= 1 && bits <= 16)
    return bits == 1 ? GTENSOR_DTYPE_BOOL : bits <= 8 ? GTENSOR_DTYPE_UINT8 : GTENSOR_DTYPE_UINT16;

  for (GtensorDtype dtype = GTENSOR_DTYPE_INT8; dtype <= GTENSOR_DTYPE_FLOAT64; dtype++)
    if (bits == 8 * gt_dtype_size (dtype)
        && gt_tiff_sample_format (dtype) == (is_unsigned ? SAMPLEFORMAT_UINT : sample_format))
      return dtype;
  return GTENSOR_DTYPE_AUTO;
}

static gboolean
needs_rendering (const GtTiffLayout *layout, gboolean as_stored)
{
  return (layout->photometric == PHOTOMETRIC_PALETTE && !as_stored && layout->bits <= 8)
         || layout->photometric == PHOTOMETRIC_YCBCR || layout->photometric == PHOTOMETRIC_CIELAB
         || layout->photometric == PHOTOMETRIC_LOGL || layout->photometric == PHOTOMETRIC_LOGLUV;
}

gboolean
gt_tiff_get_layout (GtTiffFile *file, gboolean as_stored, GtTiffLayout *layout, GError **error)
{
  TIFF *tiff = file->tiff;
  guint16 planar = 0, compression = 0;
  guint32 depth = 1;

  *layout = (GtTiffLayout){ .photometric = PHOTOMETRIC_MINISBLACK };
  TIFFGetField (tiff, TIFFTAG_IMAGELENGTH, &layout->height);
  TIFFGetField (tiff, TIFFTAG_IMAGEWIDTH, &layout->width);
  TIFFGetField (tiff, TIFFTAG_IMAGEDEPTH, &depth);
  TIFFGetField (tiff, TIFFTAG_PHOTOMETRIC, &layout->photometric);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_SAMPLESPERPIXEL, &layout->samples);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_BITSPERSAMPLE, &layout->bits);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_SAMPLEFORMAT, &layout->sample_format);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_PLANARCONFIG, &planar);
  TIFFGetFieldDefaulted (tiff, TIFFTAG_COMPRESSION, &compression);

  if (depth != 1)
    return gt_fail (error, FORMAT, "it has SGI's volume tiles, which are not supported");
  if (!TIFFIsCODECConfigured (compression))
    return gt_fail (error, FORMAT, "libtiff does not know its compression, number %d", compression);
  if (layout->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG
      && planar == PLANARCONFIG_CONTIG
      && TIFFSetField (tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
    layout->photometric = PHOTOMETRIC_RGB;

  if (needs_rendering (layout, as_stored))
    {
      *layout = (GtTiffLayout){
        layout->height, layout->width, 3, 8, SAMPLEFORMAT_UINT, PHOTOMETRIC_RGB, .rendered = TRUE,
      };
      planar = PLANARCONFIG_CONTIG;
    }

  layout->planar = planar == PLANARCONFIG_SEPARATE && layout->samples > 1;
  layout->dtype = find_dtype (layout->sample_format, layout->bits);
  return layout->dtype != GTENSOR_DTYPE_AUTO
         || gt_fail (error, FORMAT, "its %d-bit samples of format %d are not supported",
                     layout->bits, layout->sample_format);
}

static gboolean
render (GtTiffFile *file, const GtTiffLayout *layout, guint8 *page, GError **error)
{
  gsize count = (gsize) layout->height * layout->width;
  g_autofree guint32 *colours = gt_try_new0 (guint32, count);
  guint16 orientation = ORIENTATION_TOPLEFT;

  if (!colours)
    return gt_fail (error, MEMORY, "out of memory for a page");

  /* Asking for the file's own orientation leaves the turning to gt_picture_new. */
  TIFFGetField (file->tiff, TIFFTAG_ORIENTATION, &orientation);
  if (!TIFFReadRGBAImageOriented (file->tiff, layout->width, layout->height, colours, orientation,
                                  TRUE))
    return gt_tiff_file_fail (file, error);

  for (gsize i = 0; i < count; i++)
    for (int channel = 0; channel < 3; channel++)
      page[3 * i + channel] = colours[i] >> (8 * channel);
  return TRUE;
}

typedef struct
{
  const GtTiffLayout *layout;
  gboolean tiled;
  guint32 height, width;
  gint64 down, across;
  gint64 samples;  /* per pixel of a plane */
  gint64 row_size; /* as decoded */
  gboolean packed; /* samples are not whole elements */
} Blocks;

static Blocks
get_blocks (TIFF *tiff, const GtTiffLayout *layout)
{
  Blocks blocks = { layout, TIFFIsTiled (tiff), .width = layout->width };

  if (blocks.tiled)
    TIFFGetField (tiff, TIFFTAG_TILEWIDTH, &blocks.width);
  TIFFGetFieldDefaulted (tiff, blocks.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                         &blocks.height);
  blocks.height = CLAMP (blocks.height, 1, blocks.tiled ? G_MAXUINT32 : layout->height);
  blocks.width = MAX (blocks.width, 1);

  blocks.down = gt_ceil_div (layout->height, blocks.height);
  blocks.across = gt_ceil_div (layout->width, blocks.width);
  blocks.samples = layout->planar ? 1 : layout->samples;
  blocks.row_size = gt_ceil_div (blocks.width * blocks.samples * layout->bits, 8);
  blocks.packed = layout->bits != 8 * gt_dtype_size (layout->dtype);
  return blocks;
}

/* The first sample is in the highest bits. */
static void
unpack (char *target, const guint8 *packed, gint64 count, int bits)
{
  guint32 window = 0;
  int held = 0;

  for (gint64 i = 0; i < count; i++)
    {
      for (; held < bits; held += 8)
        window = window << 8 | *packed++;
      held -= bits;

      guint32 value = window >> held & ((1U << bits) - 1);
      if (bits > 8)
        ((guint16 *) target)[i] = value;
      else
        ((guint8 *) target)[i] = value;
    }
}

/* Without `scratch`, the block is whole rows of the page, and is decoded in place. */
static gboolean
decode_block (TIFF *tiff, const Blocks *blocks, gint64 index, char *page, guint8 *scratch)
{
  const GtTiffLayout *layout = blocks->layout;
  gint64 plane = index / (blocks->down * blocks->across);
  gint64 top = index / blocks->across % blocks->down * blocks->height;
  gint64 left = index % blocks->across * blocks->width;
  gint64 rows = MIN (blocks->height, layout->height - top);
  gint64 columns = MIN (blocks->width, layout->width - left);
  gint64 pixel_size = blocks->samples * gt_dtype_size (layout->dtype);
  char *target = page + ((plane * layout->height + top) * layout->width + left) * pixel_size;

  tmsize_t size = (blocks->tiled ? blocks->height : rows) * blocks->row_size;
  if ((blocks->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip) (
          tiff, index, scratch ? (char *) scratch : target, size)
      != size)
    return FALSE;

  for (gint64 row = 0; scratch && row < rows; row++, target += layout->width * pixel_size)
    if (blocks->packed)
      unpack (target, scratch + row * blocks->row_size, columns * blocks->samples, layout->bits);
    else
      memcpy (target, scratch + row * blocks->row_size, columns * pixel_size);
  return TRUE;
}

gboolean
gt_tiff_decode (GtTiffFile *file, const GtTiffLayout *layout, char *page, int part, int parts,
                GError **error)
{
  if (layout->rendered)
    return part > 0 || render (file, layout, (guint8 *) page, error);

  Blocks blocks = get_blocks (file->tiff, layout);
  gint64 count = blocks.down * blocks.across * (layout->planar ? layout->samples : 1);
  g_autofree guint8 *scratch = NULL;

  if ((double) blocks.height * (double) blocks.row_size
      > 4 * gt_tiff_page_size (layout) + MAX_EXCESS_TILE_SIZE)
    return gt_fail (error, FORMAT,
                    "the header is corrupt: its tiles are far larger than the image");
  if (blocks.tiled || blocks.packed)
    {
      scratch = g_try_malloc_n (blocks.height, blocks.row_size);
      if (!scratch)
        return gt_fail (error, MEMORY, "out of memory for a tile or strip");
    }

  g_clear_error (&file->error);
  for (gint64 index = count * part / parts; index < count * (part + 1) / parts; index++)
    if (!decode_block (file->tiff, &blocks, index, page, scratch) || file->error)
      return gt_tiff_file_fail (file, error);
  return TRUE;
}

/* What PNG, JPEG and TIFF have in common. */

#pragma once

#include "gtensor/io/formats.h"

/* What a picture's file says besides its pixels. The profile is borrowed. */
typedef struct
{
  gboolean rgb;
  gboolean alpha;
  gboolean cmyk;
  int orientation; /* EXIF's, from 1 to 8; anything else is upright */
  gconstpointer icc_profile;
  gsize icc_size;
} GtPictureInfo;

/* Makes an upright image of (height, width, channels) pixels; a single channel gets no axis. */
GtensorImage *gt_picture_new (GtReader *reader, GtensorTensor *pixels, const GtPictureInfo *info,
                              GError **error);

/* The same for the image's own axes, of which the last two spatial ones are height and width. */
GtensorImage *gt_picture_new_for_view (GtReader *reader, GtView view, int spatial_dims,
                                       const GtPictureInfo *info, GError **error);

/* The orientation in EXIF data that starts at its TIFF header, or 1. */
int gt_exif_orientation (const guint8 *exif, gsize size);

/* The pixels to save, as a row-major (height, width, channels) tensor on the CPU. Refuses other
 * shapes, and dtypes other than bool, uint8 and `widest`. */
GtensorTensor *gt_picture_pixels (GtensorImage *image, const char *format, GtensorDtype widest,
                                  GError **error);

/* Bool pixels as 0 and 255, and any others as they are. */
GtensorTensor *gt_picture_spread_bools (GtensorTensor *pixels, GError **error);

/* The image's ICC profile if it describes that many colours, without alpha; otherwise NULL. */
GBytes *gt_picture_icc_profile (GtensorImage *image, gint64 colours);

gboolean gt_picture_is_cmyk (GtensorImage *image);

/* Turns black into white, in row-major unsigned samples that use that many bits. */
void gt_picture_invert (GtensorTensor *pixels, int bits);

/* Eight bools a byte, the first in the highest bit. */
void gt_picture_pack_bits (guint8 *out, const guint8 *row, gint64 width);

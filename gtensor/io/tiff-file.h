/* The parts of TIFF. */

#pragma once

#include "gtensor/io/picture.h"

#include <tiffio.h>

/* tiff-file.c: a libtiff handle with its own position and errors, so that threads can each have
 * one on the same file. */

typedef struct
{
  TIFF *tiff;
  int fd;
  guint64 position;
  GError *error; /* the first that libtiff or the system reported */
} GtTiffFile;

GtTiffFile *gt_tiff_file_open (int fd, const char *mode, GError **error);
void gt_tiff_file_free (GtTiffFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTiffFile, gt_tiff_file_free)

/* Passes on why a libtiff call failed, and is FALSE. */
gboolean gt_tiff_file_fail (GtTiffFile *self, GError **error);

/* tiff-page.c */

/* What all pages of a stack have in common. */
typedef struct
{
  guint32 height, width;
  guint16 samples, bits, sample_format, photometric;
  gboolean planar;
  gboolean rendered; /* libtiff turns it into 8-bit RGB */
  GtensorDtype dtype;
} GtTiffLayout;

int gt_tiff_sample_format (GtensorDtype dtype);
gboolean gt_tiff_layouts_match (const GtTiffLayout *a, const GtTiffLayout *b);

/* In bytes, uncompressed. */
double gt_tiff_page_size (const GtTiffLayout *layout);

/* Of the current page. With `as_stored`, a palette is left as indices. */
gboolean gt_tiff_get_layout (GtTiffFile *file, gboolean as_stored, GtTiffLayout *layout,
                             GError **error);

/* Decodes one of `parts` shares of the current page, into ([planes,] height, width[, samples]). */
gboolean gt_tiff_decode (GtTiffFile *file, const GtTiffLayout *layout, char *page, int part,
                         int parts, GError **error);

/* tiff-axes.c: what the descriptions by ImageJ, OME and tifffile say of the pages. */

#define GT_TIFF_SHAPE_KEY "{\"gtensor_shape\": "

/* Whether the samples are measurements, which a palette or photometric tag only displays. */
gboolean gt_tiff_describes_data (const char *description);

/* How many pages ImageJ or tifffile says that it wrote, or 1. */
gint64 gt_tiff_described_pages (const char *description, const GtTiffLayout *layout);

/* Turns (pages, height, width, samples) into an image's axes, and returns how many are spatial. */
int gt_tiff_arrange_axes (GtView *view, const char *description, gboolean planar);

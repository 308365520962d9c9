/* What each format's file provides. Errors give the cause; gtensor-files.c adds the file's name.
 * A reader arrives at its start, and a writer is committed by the caller. */

#pragma once

#include "gtensor/gtensor-image-private.h"
#include "gtensor/io/host.h"
#include "gtensor/io/paths.h"
#include "gtensor/io/reader.h"
#include "gtensor/io/writer.h"

/* Opens a file, or the header of a pair, and finds its format. */
GtReader *gt_open_and_detect (const char *path, GtensorLoadFlags flags, GtensorFileFormat *format,
                              GError **error);

GtensorImage *gt_nifti_load (GtReader *reader, GError **error);
gboolean gt_nifti_save (GtensorImage *image, GtWriter *writer, GError **error);

GtensorImage *gt_png_load (GtReader *reader, GError **error);
gboolean gt_png_save (GtensorImage *image, GtWriter *writer, GError **error);

GtensorImage *gt_jpeg_load (GtReader *reader, GError **error);
gboolean gt_jpeg_save (GtensorImage *image, GtWriter *writer, GError **error);

GtensorImage *gt_tiff_load (GtReader *reader, GError **error);
gboolean gt_tiff_save (GtensorImage *image, GtWriter *writer, GError **error);

GtensorTensor *gt_npy_load (GtReader *reader, GError **error);
gboolean gt_npy_save (GtensorTensor *tensor, GtWriter *writer, GError **error);

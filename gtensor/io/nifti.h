/* The parts of NIfTI. A header of either version is held as a NIfTI-2 one. */

#pragma once

#include "gtensor/io/formats.h"

#include <nifti2_io.h>

typedef struct
{
  nifti_2_header fields;
  int version;
  gboolean swapped;
  gboolean paired; /* the data is in a file of its own */
} GtNiftiHeader;

/* nifti-header.c. Reading also fills `metadata`, and writing takes the same from it. */

gboolean gt_nifti_read_header (GtReader *reader, GtNiftiHeader *header, GVariantDict *metadata,
                               GError **error);
void gt_nifti_init_header (GtNiftiHeader *header, GVariant *metadata);

/* All that comes before the data. */
GByteArray *gt_nifti_format_header (GtNiftiHeader *header, GVariant *metadata, GError **error);

/* nifti-geometry.c */

gboolean gt_nifti_get_geometry (const nifti_2_header *fields, int spatial_dims, double *matrix,
                                GVariantDict *metadata, GError **error);
void gt_nifti_set_geometry (nifti_2_header *fields, GtensorImage *image);

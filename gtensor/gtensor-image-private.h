#pragma once

#include "gtensor/gtensor-image.h"

/* Row-major, (D + 1) x (D + 1). */
const double *gt_image_matrix (GtensorImage *self);

/* These take a valid matrix, and a tensor with enough axes. A NULL matrix is the identity. */
GtensorImage *gt_image_new (GtensorTensor *tensor, int spatial_dims, const double *matrix,
                            GVariant *metadata);

/* The values of `like` on another grid or device. */
GtensorImage *gt_image_derive (GtensorImage *like, GtensorTensor *tensor, const double *matrix);

/* Whether a homogeneous matrix is finite and has an inverse. */
gboolean gt_image_matrix_is_valid (const double *matrix, int spatial_dims);

/* The length of the last axis if it is not spatial, otherwise 1. */
gint64 gt_image_channels (GtensorImage *self);

/* A boolean from the metadata; FALSE if it is missing. */
gboolean gt_image_flag (GtensorImage *self, const char *key);

/* A tensor of any size whose elements are all one read-only zero. */
GtensorTensor *gt_placeholder_new (GtensorDtype dtype, const gint64 *shape, int rank,
                                   GError **error);

/* Affine matrices as arguments: of shape (..., D, D + 1), or homogeneous. */

#pragma once

#include "gtensor/gtensor-job-private.h"

/* D, the number of spatial axes. */
int gt_matrix_ndim (const GtView *layout);
gboolean gt_check_matrix_shape (const GtView *layout, const char *name, GError **error);

/* Checks the matrices, and copies them to host memory that the job holds, as D x (D + 1) each. */
double *gt_read_matrices (GtJob *job, const GtView *view, const char *name);

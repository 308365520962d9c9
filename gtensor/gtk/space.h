/* Points and affine maps in three dimensions. Graphene's floats would blur large images. */

#pragma once

#include "gtensor/gtensor.h"

typedef struct
{
  double at[3];
} GtVector;

/* Takes p to origin + p[0] * axes[0] + p[1] * axes[1] + p[2] * axes[2]. */
typedef struct
{
  GtVector axes[3];
  GtVector origin;
} GtAffine;

#define GT_VECTOR(x, y, z) ((GtVector){ { x, y, z } })
#define GT_AFFINE_IDENTITY                                                                         \
  ((GtAffine){ .axes = { { { 1, 0, 0 } }, { { 0, 1, 0 } }, { { 0, 0, 1 } } } })

GtVector gt_vector_from (const double *coordinates);
GtVector gt_vector_scale (GtVector vector, double factor);
GtVector gt_vector_move (GtVector point, GtVector direction, double distance);
double gt_vector_dot (GtVector a, GtVector b);
double *gt_vector_dup (GtVector vector);

GtVector gt_affine_map_direction (const GtAffine *affine, GtVector direction);
GtVector gt_affine_map_point (const GtAffine *affine, GtVector point);
GtAffine gt_affine_compose (const GtAffine *outer, const GtAffine *inner);
GtAffine gt_affine_invert (const GtAffine *affine);
GtAffine gt_affine_rotation (int axis, double degrees);

/* From index to world. A picture gets a third axis that changes nothing. */
GtAffine gt_affine_of_image (GtensorImage *image);

/* The homogeneous matrix of the first `dims` axes. */
GtensorTensor *gt_affine_to_tensor (const GtAffine *affine, int dims, GError **error);

/* From a displacement in the world to a coordinate in an image. */

#pragma once

#include "gtensor/plans/resample.h"

GT_INLINE void
gt_compose_vector (const GtFieldPlan *plan, int64_t point)
{
  double *vector = plan->grid + point * plan->rank;
  double coordinate[GT_TUNED_RANK];

  GT_UNROLLED_FOR (row, GT_TUNED_RANK)
    coordinate[row] = plan->matrix[row][plan->rank];

  for (int column = plan->rank - 1; column >= 0; column--)
    {
      const double index = (double) gt_take_digit (&point, plan->shape[column]);

      GT_UNROLLED_FOR (row, GT_TUNED_RANK)
        coordinate[row] +=
            plan->matrix[row][column] * index + plan->linear[row][column] * vector[column];
    }

  GT_UNROLLED_FOR (row, GT_TUNED_RANK)
    if (row < plan->rank)
      vector[row] = coordinate[row];
}

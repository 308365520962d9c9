/* The taps of one point, for any rank, orders and bounds. */

#pragma once

#include "gtensor/math/window.h"

/* Weights include the bound's signs. `lost` is the weight that the bound took from the samples. */
typedef struct
{
  int64_t offsets[GT_MAX_TAPS];
  GtReal weights[GT_MAX_TAPS];
  GtReal lost;
  int count;
} GtAxisTaps;

typedef struct
{
  int rank;
  GtAxisTaps axes[GTENSOR_MAX_RANK];
} GtTaps;

/* Finds the taps whose weight is not 0, differentiating along axis `slope_axis` unless it is -1.
 * False if the point has no taps inside the domain and image, so that its value is the fill. */
GT_OUTLINE bool
gt_find_taps (const GtSamplePlan *plan, const GtSite *site, int slope_axis, GtTaps *taps)
{
  taps->rank = plan->rank;
  for (int d = 0; d < plan->rank; d++)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      GtAxisTaps *found = &taps->axes[d];
      GtReal fraction, weights[GT_MAX_TAPS];
      int64_t cell;

      if (!gt_locate (plan, site, d, &cell, &fraction)
          || (axis->extension.sign == 0
              && (cell >= axis->extension.length || cell + axis->order < 0)))
        return false;

      gt_spline_weights (axis->order, GT_MAX_TAPS, d == slope_axis, fraction, weights, 1);
      found->count = 0;
      found->lost = 0;
      for (int k = 0; k <= axis->order; k++)
        {
          int sign;
          found->offsets[found->count] = gt_fold (axis->extension, cell + k, &sign) * axis->stride;
          found->weights[found->count] = weights[k] * (GtReal) sign;
          found->lost += weights[k] * (GtReal) (1 - sign);
          found->count += found->weights[found->count] != 0;
        }
    }
  return true;
}

/* The weight that goes to the fill, or its derivative. */
GT_INLINE GtReal
gt_taps_lost (const GtTaps *taps, int slope_axis)
{
  GtReal lost = 0;

  for (int d = 0; d < taps->rank; d++)
    if (d != slope_axis)
      lost = gt_combine_lost (lost, taps->axes[d].lost);
  return slope_axis < 0 ? lost : taps->axes[slope_axis].lost * (1 - lost);
}

/* Walks the rows of taps: every choice of a tap on each axis but the last. */
typedef struct
{
  int tap[GTENSOR_MAX_RANK];
  int64_t offset;
  GtReal weight;
  bool done;
} GtTapRow;

GT_INLINE void
gt_weigh_row (const GtTaps *taps, GtTapRow *row)
{
  row->offset = 0;
  row->weight = 1;
  for (int d = 0; d < taps->rank - 1 && !row->done; d++)
    {
      row->offset += taps->axes[d].offsets[row->tap[d]];
      row->weight *= taps->axes[d].weights[row->tap[d]];
    }
}

GT_INLINE GtTapRow
gt_first_row (const GtTaps *taps)
{
  GtTapRow row = { { 0 }, 0, 0, false };

  for (int d = 0; d < taps->rank; d++)
    row.done |= taps->axes[d].count == 0;
  gt_weigh_row (taps, &row);
  return row;
}

GT_INLINE void
gt_next_row (const GtTaps *taps, GtTapRow *row)
{
  int d = taps->rank - 2;

  for (; d >= 0 && ++row->tap[d] == taps->axes[d].count; d--)
    row->tap[d] = 0;
  row->done = d < 0;
  gt_weigh_row (taps, row);
}

#define GT_FOR_TAP_ROWS(row, taps)                                                                 \
  for (GtTapRow row = gt_first_row (taps); !row.done; gt_next_row (taps, &row))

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

GT_INLINE void
gt_fold_taps (const GtSampleAxis *axis, int64_t cell, const GtReal *weights, GtAxisTaps *found)
{
  const int order = axis->order;
  const int64_t stride = axis->stride;
  const bool inner = cell >= 0 && cell + order < axis->extension.length;
  GtReal lost = 0;
  int count = 0;

  for (int k = 0; k <= order; k++)
    {
      int sign = 1;
      const int64_t sample = inner ? cell + k : gt_fold (axis->extension, cell + k, &sign);

      if (sign != 1)
        lost += weights[k] * (GtReal) (1 - sign);
      if (sign != 0 && weights[k] != 0)
        {
          found->offsets[count] = sample * stride;
          found->weights[count++] = sign > 0 ? weights[k] : -weights[k];
        }
    }
  found->count = count;
  found->lost = lost;
}

/* Finds the taps whose weight is not 0, differentiating along axis `slope_axis` unless it is -1.
 * False if the point has no taps inside the domain and image, so that its value is the fill. */
GT_OUTLINE bool
gt_find_taps (const GtSamplePlan *plan, const GtSite *site, int slope_axis, GtTaps *taps)
{
  taps->rank = plan->rank;
  for (int d = 0; d < plan->rank; d++)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      GtReal fraction, weights[GT_MAX_TAPS];
      int64_t cell;

      if (!gt_locate (plan, site, d, &cell, &fraction)
          || (axis->extension.sign == 0
              && (cell >= axis->extension.length || cell + axis->order < 0)))
        return false;

      if (axis->order == 1)
        gt_spline_weights (1, 2, d == slope_axis, fraction, weights, 1);
      else if (axis->order == 3)
        gt_spline_weights (3, 4, d == slope_axis, fraction, weights, 1);
      else
        gt_spline_weights (axis->order, GT_MAX_TAPS, d == slope_axis, fraction, weights, 1);
      gt_fold_taps (axis, cell, weights, &taps->axes[d]);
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

/* Walks the planes of taps: every choice of a tap on each axis but the last two. */
typedef struct
{
  int tap[GTENSOR_MAX_RANK];
  int64_t offset;
  GtReal weight;
  bool done;
} GtTapPlane;

GT_INLINE void
gt_weigh_plane (const GtTaps *taps, GtTapPlane *plane)
{
  plane->offset = 0;
  plane->weight = 1;
  GT_ROLLED
  for (int d = 0; d < taps->rank - 2 && !plane->done; d++)
    {
      plane->offset += taps->axes[d].offsets[plane->tap[d]];
      plane->weight *= taps->axes[d].weights[plane->tap[d]];
    }
}

GT_INLINE GtTapPlane
gt_first_plane (const GtTaps *taps)
{
  GtTapPlane plane = { { 0 }, 0, 0, false };

  for (int d = 0; d < taps->rank; d++)
    plane.done |= taps->axes[d].count == 0;
  gt_weigh_plane (taps, &plane);
  return plane;
}

GT_INLINE void
gt_next_plane (const GtTaps *taps, GtTapPlane *plane)
{
  int d = taps->rank - 3;

  for (; d >= 0 && ++plane->tap[d] == taps->axes[d].count; d--)
    plane->tap[d] = 0;
  plane->done = d < 0;
  gt_weigh_plane (taps, plane);
}

/* A choice of a tap on each axis but the last. */
typedef struct
{
  int tap; /* on the last axis but one */
  int64_t offset;
  GtReal weight;
} GtTapRow;

/* Sets a row's offset and weight, unless its tap is past the plane's last. */
GT_INLINE bool
gt_weigh_row (const GtTaps *taps, const GtTapPlane *plane, GtTapRow *row)
{
  const GtAxisTaps *axis = &taps->axes[GT_MAX (taps->rank - 2, 0)];
  const bool has_rows = taps->rank > 1;

  if (row->tap == (has_rows ? axis->count : 1))
    return false;
  row->offset = plane->offset + (has_rows ? axis->offsets[row->tap] : 0);
  row->weight = plane->weight * (has_rows ? axis->weights[row->tap] : 1);
  return true;
}

#define GT_FOR_TAP_ROWS(row, taps)                                                                 \
  for (GtTapPlane plane = gt_first_plane (taps); !plane.done; gt_next_plane (taps, &plane))        \
    for (GtTapRow row = { 0, 0, 0 }; gt_weigh_row (taps, &plane, &row); row.tap++)

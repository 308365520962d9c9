/* Borders for tuned kernels.
 *
 * A bound maps the taps of a point near an end back among the first or last few samples. So tuned
 * kernels always read a window of adjacent samples inside the image, and a border only moves the
 * window and rearranges its weights. The few points for which that fails are strays, which go to
 * the general code in sample.h. */

#pragma once

#include "gtensor/math/cast.h"
#include "gtensor/math/locate.h"
#include "gtensor/math/spline.h"

enum
{
  GT_POINT_OUTSIDE = 1 << 0, /* its value is the fill, and its weights are 0 */
  GT_POINT_STRAY = 1 << 1,
};

/* The strides of a window of any tuned rank, as if it had three axes. */
typedef struct
{
  int32_t plane, row, column;
} GtWindowStrides;

GT_INLINE GtWindowStrides
gt_window_strides (const GtSamplePlan *plan, int rank)
{
  GtWindowStrides strides = {
    rank > 2 ? (int32_t) plan->axes[GT_MAX (rank - 3, 0)].stride : 0,
    rank > 1 ? (int32_t) plan->axes[GT_MAX (rank - 2, 0)].stride : 0,
    (int32_t) plan->axes[rank - 1].stride,
  };
  return strides;
}

/* Only votes and plain interpolation account for lost weight. Where else it matters, it makes a
 * stray. */
GT_INLINE bool
gt_lost_weight_strays (const GtSamplePlan *plan)
{
  return plan->mode == GT_SAMPLE_PICK || (plan->mode > GT_SAMPLE_PULL && plan->tap_fill != 0);
}

GT_INLINE bool
gt_cell_is_inner (const GtSampleAxis *axis, int32_t cell)
{
  return (cell >= axis->first_inner) & (cell <= axis->last_inner);
}

/* Whether all points with cells in this range are certainly outside. */
GT_INLINE bool
gt_misses_axis (const GtSampleAxis *axis, int32_t lowest, int32_t highest)
{
  return (lowest > -GT_TUNED_REACH) & ((highest < axis->first_hit) | (lowest > axis->last_hit));
}

/* Only then can a window hold a NaN that is not one of the point's taps. */
GT_INLINE bool
gt_has_zero_weight (const GtReal *weights, int axis_pitch, int tap_pitch, int rank, int width)
{
  bool found = false;

  GT_UNROLLED_FOR (d, rank)
    GT_UNROLLED_FOR (k, width)
      found |= weights[d * axis_pitch + k * tap_pitch] == 0;
  return found;
}

/* What is lost along two axes together. Exactly 0 if neither loses any. */
GT_INLINE GtReal
gt_combine_lost (GtReal a, GtReal b)
{
  return a + b - a * b;
}

/* Moves a cell by whole periods to where gt_fold_near32 can map its taps. */
GT_INLINE int32_t
gt_bring_near (GtSampleAxis axis, int32_t cell, bool *arrived)
{
  const int32_t period = (int32_t) axis.extension.period;
  const int32_t first = 1 - (int32_t) axis.extension.length;
  int32_t turns = (int32_t) floorf (((float) (cell - first) + 0.5F) * axis.inverse_period);
  int32_t near = cell - turns * period;

  *arrived = (near >= first) & (near < first + period);
  return near;
}

/* The samples that a bound maps the taps of a cell to, and the weights that they keep. */
typedef struct
{
  int32_t samples[GT_MAX_TAPS];
  GtReal weights[GT_MAX_TAPS];
  GtReal lost;
  int32_t flags;
} GtMappedTaps;

/* `periodic` says whether the axis has a period. This and the next function have no branches, so
 * that loops over them vectorise. */
GT_INLINE void
gt_map_taps (GtSampleAxis axis, bool periodic, int width, int32_t cell, GtReal fraction,
             const GtReal *weights, int pitch, GtMappedTaps *taps)
{
  const int32_t length = (int32_t) axis.extension.length;
  const bool in_reach = cell > -GT_TUNED_REACH;
  bool arrived = true;
  bool inside =
      gt_in_domain (axis.low, axis.high, (GtReal) cell, (GtReal) (cell - length), fraction);

  if (periodic)
    cell = gt_bring_near (axis, cell, &arrived);
  else
    {
      axis.extension.slope = 0;
      inside &= (axis.extension.sign != 0) | ((cell < length) & (cell + axis.order >= 0));
    }

  taps->lost = 0;
  GT_UNROLLED_FOR (k, width)
    {
      int sign;
      taps->samples[k] = gt_fold_near32 (axis.extension, cell + k, &sign);
      taps->weights[k] = inside ? weights[k * pitch] * (GtReal) sign : 0;
      taps->lost += weights[k * pitch] - taps->weights[k];
    }
  taps->flags = !in_reach  ? GT_POINT_STRAY
                : !inside  ? GT_POINT_OUTSIDE
                : !arrived ? GT_POINT_STRAY
                           : 0;
}

/* Gives the start of the window for a cell, and rewrites the taps' weights as the window's. Adds
 * to `*flags`, and sets `*lost` to the weight that the bound took from the samples. */
GT_INLINE int32_t
gt_fold_window (GtSampleAxis axis, bool periodic, int width, int32_t cell, GtReal fraction,
                GtReal *weights, int pitch, GtReal *lost, int32_t *flags)
{
  int32_t start = (int32_t) axis.extension.length - width;
  bool fits = true;
  GtMappedTaps taps;

  gt_map_taps (axis, periodic, width, cell, fraction, weights, pitch, &taps);
  GT_UNROLLED_FOR (k, width)
    start = GT_MIN (start, taps.samples[k]);

  GT_UNROLLED_FOR (j, width)
    {
      GtReal weight = 0;
      GT_UNROLLED_FOR (k, width)
        weight += taps.samples[k] - start == j ? taps.weights[k] : 0;
      weights[j * pitch] = weight;
      fits &= !periodic | (taps.samples[j] - start < width);
    }

  *lost = taps.lost;
  *flags |= taps.flags ? taps.flags : !fits ? GT_POINT_STRAY : 0;
  return start;
}

/* What a point gets besides its weighted samples. */
GT_INLINE GtReal
gt_fill_share (GtReal fill, GtReal tap_fill, GtReal lost, int32_t flags)
{
  return flags & GT_POINT_OUTSIDE ? fill : lost != 0 ? lost * tap_fill : 0;
}

/* These call X (rank, width) for the common shapes of window, and for all with several samples. */
#define GT_COMMON_WINDOW_SHAPES(X) X (2, 2) X (2, 4) X (2, 6) X (3, 2) X (3, 4) X (3, 6)
#define GT_WINDOW_SHAPES(X)                                                                        \
  GT_COMMON_WINDOW_SHAPES (X) X (1, 2) X (1, 4) X (1, 6) X (1, 8) X (2, 8) X (3, 8)

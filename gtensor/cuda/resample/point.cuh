/* From a thread's place in a tile to its point, and from that to a window of taps. */

#pragma once

#include "gtensor/cuda/resample/tile.cuh"

#define GT_COARSE_BITS 15

typedef struct
{
  int32_t cells[GT_TUNED_RANK];
  GtReal fractions[GT_TUNED_RANK];
  int32_t image, values, coordinates;       /* offsets */
  uint32_t coarse_fractions[GT_TUNED_RANK]; /* in GT_COARSE_BITS, during a first pass */
  bool is_inner;                            /* if that is known */
  uint3 thread;
  int step;
} GtPoint;

GT_DEVICE_INLINE GtPoint
gt_point_at (const GtWalk *walk, uint3 thread, int step)
{
  GtPoint point;

  point.image = walk->offsets[GT_SAMPLE_IMAGE];
  point.values = walk->offsets[GT_SAMPLE_VALUES];
  point.coordinates = walk->offsets[GT_SAMPLE_COORDINATES];
  point.is_inner = false;
  point.thread = thread;
  point.step = step;
  return point;
}

/* Indices that are displaced from, or multiplied in fixed point, are small. */
GT_DEVICE_INLINE uint32_t
gt_small_index (const GtTiles *tiles, const GtWalk *walk, int loop)
{
  return (uint32_t) tiles->first[loop] + walk->index[loop];
}

/* What is added to the cell of a grid's entry. */
GT_DEVICE_INLINE int32_t
gt_cell_origin (const GtSamplePlan *plan, const GtTiles *tiles, const GtWalk *walk, int d)
{
  uint32_t origin = plan->axes[d].lead;

  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    origin += tiles->own_index[d][loop] * gt_small_index (tiles, walk, loop);
  return origin;
}

template <typename Entry>
GT_DEVICE_INLINE Entry
gt_load_entry (const GtTiles *tiles, int32_t at, int d)
{
  return __ldg ((const Entry *) tiles->components[d] + at);
}

GT_DEVICE_INLINE int32_t
gt_split_entry (const GtSamplePlan *plan, const GtTiles *tiles, int d, int order, float entry,
                GtReal *fraction)
{
  const GtReal scale = tiles->scales[d], centre = tiles->centres[d];
  const GtReal x = order == 0 && plan->normalized
                       ? gt_untie_real (&plan->axes[d], entry, scale, centre)
                       : GT_REAL_MATH (fma) ((GtReal) entry, scale, centre);

  return gt_narrow_real (gt_split_real (x, order, fraction));
}

GT_DEVICE_INLINE int64_t
gt_fixed_coordinate (const GtTiles *tiles, const GtMatrixEntry *matrix, const GtWalk *walk, int d)
{
  const int64_t index[] = { gt_small_index (tiles, walk, 0), gt_small_index (tiles, walk, 1),
                            gt_small_index (tiles, walk, 2) };

  return gt_apply_fixed (matrix + d * (GT_TUNED_RANK + 1), GT_TUNED_RANK, index);
}

/* The point of one of a thread's steps. `order` is that of every axis, or -1 if they differ. */
GT_DEVICE_INLINE GtPoint
gt_locate_step (const GtSamplePlan *plan, const GtTiles *tiles, uint3 thread, int step, int rank,
                int order, bool any_source)
{
  const GtWalk walk = gt_walk_of (tiles, thread, step);
  GtPoint point = gt_point_at (&walk, thread, step);
  const GtMatrixEntry *matrix =
      plan->coordinates ? (const GtMatrixEntry *) tiles->components[0] + point.coordinates
                        : plan->matrix;
  const int64_t index[] = { tiles->first[0] + walk.index[0], tiles->first[1] + walk.index[1],
                            tiles->first[2] + walk.index[2] };
  auto order_of = [&] (int d) { return order < 0 ? plan->axes[d].order : order; };

  if (plan->source == GT_POINTS_FIXED_AFFINE)
    GT_UNROLLED_FOR (d, rank)
      point.cells[d] =
          gt_split_fixed (gt_fixed_coordinate (tiles, matrix, &walk, d), &point.fractions[d]);
  else if (any_source && (plan->source == GT_POINTS_AFFINE || plan->grid_is_double))
    GT_UNROLLED_FOR (d, rank)
      {
        const double x =
            plan->source == GT_POINTS_AFFINE
                ? gt_apply_real (matrix + d * (GT_TUNED_RANK + 1), GT_TUNED_RANK, index)
                      + (order_of (d) == 0 ? plan->tie_tolerance : 0)
                : gt_denormalize_double (&plan->axes[d],
                                         gt_load_entry<double> (tiles, point.coordinates, d));

        point.cells[d] = gt_narrow_double (gt_split_double (x, order_of (d), &point.fractions[d]))
                         + gt_cell_origin (plan, tiles, &walk, d);
      }
  else
    GT_UNROLLED_FOR (d, rank)
      point.cells[d] =
          gt_split_entry (plan, tiles, d, order_of (d),
                          gt_load_entry<float> (tiles, point.coordinates, d), &point.fractions[d])
          + gt_cell_origin (plan, tiles, &walk, d);
  return point;
}

typedef struct
{
  GtReal weights[GT_TUNED_RANK][GT_MAX_TAPS];
  int32_t offset;
  GtWindowStrides strides;
  bool summed; /* neither outside nor a stray */
  bool stray;
  GtReal lost;
} GtTapWindow;

/* Applies the bound of axis `d`, and returns the point's flags. Two taps need not be neighbours:
 * the stride leads from one to the other. */
GT_DEVICE_INLINE int32_t
gt_fold_axis (const GtSamplePlan *plan, const GtPoint *point, int rank, int width, int d,
              GtTapWindow *window)
{
  const GtSampleAxis *axis = &plan->axes[d];
  const bool periodic = axis->extension.period > 0;
  GtWindowStrides *strides = &window->strides;
  GtReal *weights = window->weights[d];
  GtMappedTaps taps = {};

  if (width == 2)
    {
      gt_map_taps (*axis, periodic, 2, point->cells[d], point->fractions[d], weights, 1, &taps);
      GT_UNROLLED_FOR (k, 2)
        weights[k] = taps.weights[k];
      (d == rank - 1   ? strides->column
       : d == rank - 2 ? strides->row
                       : strides->plane) =
          (taps.samples[1] - taps.samples[0]) * (int32_t) axis->stride;
    }
  else
    taps.samples[0] = gt_fold_window (*axis, periodic, width, point->cells[d], point->fractions[d],
                                      weights, 1, &taps.lost, &taps.flags);

  window->offset += (uint32_t) (taps.samples[0] - point->cells[d]) * (uint32_t) axis->stride;
  window->lost = gt_combine_lost (window->lost, taps.lost);
  return taps.flags;
}

/* Unless it `folds`, a point at a border is left as a stray. The offset, in the piece, is safe to
 * read. `column` is the stride along rows, or 0 if only the plan knows it. */
GT_DEVICE_INLINE GtTapWindow
gt_find_window (const GtSamplePlan *plan, const GtPoint *point, int rank, int width, int order,
                bool derivative, bool folds, int32_t column = 0)
{
  GtTapWindow window;
  uint32_t offset = point->image;
  bool inner = true, misses = false;

  window.strides = gt_window_strides (plan, rank);
  window.strides.column = column ? column : window.strides.column;
  window.lost = 0;
  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];

      gt_spline_weights (order < 0 ? axis->order : order, width, derivative, point->fractions[d],
                         window.weights[d], 1);
      inner &= gt_cell_is_inner (axis, point->cells[d]);
      misses |= (point->cells[d] < axis->first_hit) | (point->cells[d] > axis->last_hit);
      offset += (uint32_t) point->cells[d] * (uint32_t) axis->stride;
    }

  inner |= point->is_inner;
  window.offset = gt_settled ((int32_t) (inner ? offset : 0));
  window.summed = inner;
  window.stray = !inner & !misses;
  if (!folds || !window.stray)
    return window;

  window.offset = offset;
  int32_t flags = 0;
  GT_UNROLLED_FOR (d, rank)
    if (!gt_cell_is_inner (&plan->axes[d], point->cells[d]))
      flags |= gt_fold_axis (plan, point, rank, width, d, &window);
  flags |= window.lost != 0 && gt_lost_weight_strays (plan) ? GT_POINT_STRAY : 0;
  window.summed = flags == 0;
  window.stray = flags == GT_POINT_STRAY;
  return window;
}

GT_DEVICE_INLINE GtReal
gt_window_fill (const GtTiles *tiles, const GtTapWindow *window)
{
  return gt_fill_share (tiles->fill, tiles->tap_fill, window->lost,
                        window->summed ? 0 : GT_POINT_OUTSIDE);
}

GT_DEVICE_INLINE GtReal
gt_window_weight (const GtTapWindow *window, int axis, int tap)
{
  return axis < 0 ? 1 : window->weights[GT_MAX (axis, 0)][tap];
}

/* If it is `careful`, a NaN of weight 0 adds nothing. */
GT_DEVICE_INLINE GtReal
gt_add_weighted (GtReal sum, GtReal weight, GtReal sample, bool careful)
{
  return careful && weight == 0 ? sum : sum + weight * sample;
}

/* Lets a loop over planes that is not unrolled find each weight in turn at tap 0, in a register. */
GT_DEVICE_INLINE void
gt_next_plane (GtTapWindow *window, int rank, int width)
{
  const GtReal first = window->weights[0][0];

  GT_UNROLLED_FOR (k, rank > 2 ? width : 0)
    window->weights[0][k] =
        k + 1 < width ? window->weights[0][GT_MIN (k + 1, GT_MAX_TAPS - 1)] : first;
}

/* Calls `visit` with the offset of each tap from the first, and two factors of its weight times
 * `value`. */
template <int width, typename Function>
GT_DEVICE_INLINE void
gt_for_taps (GtTapWindow *window, GtWindowStrides strides, int rank, GtReal value, Function visit)
{
#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
        GT_UNROLLED_FOR (x, width)
          visit (z * strides.plane + y * strides.row + x * strides.column,
                 value * gt_window_weight (window, rank - 3, 0)
                     * gt_window_weight (window, rank - 2, y),
                 window->weights[rank - 1][x]);
      gt_next_plane (window, rank, width);
    }
}

/* The first stages of a run: where its points are, and their windows and weights. */

#include "gtensor/cpu/resample/run.h"

enum
{
  TILE_PLANES = 32,
  TILE_ROWS = 8,
  TILE_COLUMNS = 256,
  FLAT_TILE_ROWS = 64,
  LINE_TILE_COLUMNS = 4096,
  PLANES_AHEAD = 2,
  ROWS_AHEAD = 5,
  POINTS_PER_PREFETCH = 4,
  GRAIN_TAPS = 1 << 17,
};

GtTiles
gt_plan_tiles (const GtSamplePlan *plan)
{
  const int64_t *points = plan->points.shape;
  GtTiles tiles = { .total = gt_loop_size (&plan->batch) };
  int64_t taps = plan->channels;

  tiles.shape[0] = TILE_PLANES;
  tiles.shape[1] = points[0] > 1 ? TILE_ROWS : FLAT_TILE_ROWS;
  tiles.shape[2] = points[1] > 1 ? TILE_COLUMNS : LINE_TILE_COLUMNS;

  for (int loop = 0; loop < GT_TUNED_RANK; loop++)
    {
      tiles.shape[loop] = GT_MIN (tiles.shape[loop], points[loop]);
      tiles.counts[loop] = gt_ceil_div (points[loop], tiles.shape[loop]);
      tiles.total *= tiles.counts[loop];
      taps *= tiles.shape[loop] * (loop < plan->rank ? GT_MAX (plan->width, 2) : 1);
    }
  tiles.grain = gt_ceil_div (GRAIN_TAPS, GT_MAX (taps, 1));
  return tiles;
}

static void
leave_border (GtRun *run)
{
  typedef GT_VECTOR (char, GT_VECTOR_BYTES) Bytes;

  /* Spelled out, because memset() of this size becomes a slow string instruction. */
  GT_UNROLLED_FOR (i, sizeof run->lost / GT_VECTOR_BYTES)
    ((Bytes *) run->lost)[i] = ((Bytes *) run->fill_shares)[i] = (Bytes){ 0 };
  GT_UNROLLED_FOR (i, sizeof run->flags / GT_VECTOR_BYTES)
    ((Bytes *) run->flags)[i] = (Bytes){ 0 };
  run->at_border = false;
}

void
gt_visit_runs (const GtSamplePlan *plan, const GtTiles *tiles, int64_t begin, int64_t end,
               GtRunVisitor visit, const void *data)
{
  const GtLoop *points = &plan->points;
  GtRun run;

  leave_border (&run);
  for (int64_t tile = begin; tile < end; tile++)
    {
      int64_t first[GT_TUNED_RANK], stop[GT_TUNED_RANK], item_offsets[GT_LOOP_OPERANDS];

      run.item = tile;
      for (int loop = GT_TUNED_RANK - 1; loop >= 0; loop--)
        {
          first[loop] = gt_take_digit (&run.item, tiles->counts[loop]) * tiles->shape[loop];
          stop[loop] = GT_MIN (first[loop] + tiles->shape[loop], points->shape[loop]);
        }
      gt_loop_offsets (&plan->batch, plan->batch.rank, run.item, item_offsets);

      for (int64_t z = first[0]; z < stop[0]; z++)
        for (int64_t y = first[1]; y < stop[1]; y++)
          for (int64_t x = first[2]; x < stop[2]; x += GT_RUN)
            {
              run.index[0] = z;
              run.index[1] = y;
              run.index[2] = x;
              run.count = (int) GT_MIN (stop[2] - x, GT_RUN);
              run.first_point = (z * points->shape[1] + y) * points->shape[2] + x;
              GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
                run.offsets[operand] = item_offsets[operand] + z * points->strides[operand][0]
                                       + y * points->strides[operand][1]
                                       + x * points->strides[operand][2];
              visit (data, &run);
            }
    }
}

/* Locating */

static void
locate_fixed (const GtMatrixEntry *row, GtRun *run, int d)
{
  const int64_t origin = gt_apply_fixed (row, GT_TUNED_RANK, run->index);
  const int64_t step = row[GT_TUNED_RANK - 1].fixed;
  const int padded = gt_padded (run->count);
  GtReal unused;

  /* gt_split_fixed of origin + i * step, in three parts that fit 32-bit lanes. */
  const int32_t low = origin & 0xffff, middle = origin >> 16 & 0xffffff,
                high = origin >> GT_FIXED_BITS;
  const int32_t low_step = step & 0xffff, middle_step = step >> 16 & 0xffffff,
                high_step = step >> GT_FIXED_BITS;
  GT_SIMD_FOR (i, padded)
    {
      int32_t fraction = middle + i * middle_step + ((low + i * low_step) >> 16);

      run->cells[d][i] = high + i * high_step + (fraction >> 24);
      run->fractions[d][i] = (GtReal) (fraction & 0xffffff) * (GtReal) 0x1p-24;
    }

  int32_t first = gt_split_fixed (origin, &unused);
  int32_t last = gt_split_fixed (origin + (padded - 1) * step, &unused);
  run->lowest_cell[d] = GT_MIN (first, last);
  run->highest_cell[d] = GT_MAX (first, last);
}

typedef union
{
  GtReal reals[GT_TUNED_RANK][GT_RUN] GT_ALIGNED;
  double doubles[GT_TUNED_RANK][GT_RUN];
} Coordinates;

GT_INLINE int32_t
split_point (const Coordinates *coordinates, int component, int i, int parity, bool in_doubles,
             GtReal *fraction)
{
  if (in_doubles)
    return gt_narrow_double (
        gt_split_double (coordinates->doubles[component][i], parity, fraction));
  return gt_narrow_real (gt_split_real (coordinates->reals[component][i], parity, fraction));
}

GT_INLINE void
split_axis (const GtSamplePlan *plan, GtRun *run, int d, Coordinates *coordinates, bool in_doubles)
{
  const GtSampleAxis *axis = &plan->axes[d];
  const bool displaced = plan->source == GT_POINTS_DISPLACED;
  const int32_t origin = axis->lead + (displaced ? (int32_t) run->index[axis->own_loop] : 0);
  const int32_t ramp = displaced && axis->own_loop == GT_TUNED_RANK - 1 ? -1 : 0;
  const int component = axis->component, padded = gt_padded (run->count);
  int32_t *cells = run->cells[d], lowest = INT32_MAX, highest = INT32_MIN;

  GT_SIMD_FOR (i, plan->normalized ? padded : 0)
    if (in_doubles)
      coordinates->doubles[component][i] =
          gt_denormalize_double (axis, coordinates->doubles[component][i]);
    else
      coordinates->reals[component][i] =
          gt_denormalize_real (axis, coordinates->reals[component][i]);

  if (axis->order % 2)
    GT_SIMD_FOR (i, padded)
      cells[i] = origin + (i & ramp)
                 + split_point (coordinates, component, i, 1, in_doubles, &run->fractions[d][i]);
  else
    GT_SIMD_FOR (i, padded)
      cells[i] = origin + (i & ramp)
                 + split_point (coordinates, component, i, 0, in_doubles, &run->fractions[d][i]);

  for (int i = 0; i < padded; i++)
    {
      lowest = GT_MIN (lowest, cells[i]);
      highest = GT_MAX (highest, cells[i]);
    }
  run->lowest_cell[d] = lowest;
  run->highest_cell[d] = highest;
}

GT_INLINE void
copy_coordinate (Coordinates *coordinates, int component, int i, const void *grid, int64_t at,
                 bool in_doubles)
{
  if (in_doubles)
    coordinates->doubles[component][i] = ((const double *) grid)[at];
  else
    coordinates->reals[component][i] = ((const float *) grid)[at];
}

GT_INLINE void
read_packed_grid (const void *grid, int rank, int count, Coordinates *coordinates, bool in_doubles)
{
  GT_SIMD_FOR (i, count)
    GT_UNROLLED_FOR (component, rank)
      copy_coordinate (coordinates, component, i, grid, i * rank + component, in_doubles);
}

GT_INLINE void
locate_in_grid (const GtSamplePlan *plan, GtRun *run, bool in_doubles)
{
  const int64_t stride = plan->points.strides[GT_SAMPLE_COORDINATES][GT_TUNED_RANK - 1];
  const char *grid =
      (const char *) plan->coordinates + run->offsets[GT_SAMPLE_COORDINATES] * (in_doubles ? 8 : 4);
  const int count = run->count;
  bool packed = stride == plan->rank && plan->rank > 1;
  Coordinates coordinates;

  for (int d = 0; d < plan->rank; d++)
    packed &= plan->axes[d].component_offset == plan->axes[d].component;

  if (packed && plan->rank == 2)
    read_packed_grid (grid, 2, count, &coordinates, in_doubles);
  else if (packed)
    read_packed_grid (grid, 3, count, &coordinates, in_doubles);

  for (int d = 0; d < plan->rank; d++)
    {
      const int component = plan->axes[d].component;
      const int64_t at = plan->axes[d].component_offset;

      for (int i = 0; i < count && !packed; i++)
        copy_coordinate (&coordinates, component, i, grid, at + i * stride, in_doubles);
      for (int i = count; i < gt_padded (count); i++)
        copy_coordinate (&coordinates, component, i, grid, at, in_doubles);
      split_axis (plan, run, d, &coordinates, in_doubles);
    }
}

static void
locate_affine (const GtSamplePlan *plan, GtRun *run)
{
  const GtMatrixEntry *row = gt_matrix (plan, run->offsets[GT_SAMPLE_COORDINATES]);
  Coordinates coordinates;

  for (int d = 0; d < plan->rank; d++, row += GT_TUNED_RANK + 1)
    if (plan->source == GT_POINTS_FIXED_AFFINE)
      locate_fixed (row, run, d);
    else
      {
        const double origin = gt_apply_real (row, GT_TUNED_RANK, run->index)
                              + (plan->axes[d].order == 0 ? plan->tie_tolerance : 0);
        const double step = row[GT_TUNED_RANK - 1].real;
        double *x = coordinates.doubles[plan->axes[d].component];

        GT_SIMD_FOR (i, gt_padded (run->count))
          x[i] = origin + step * i;
        split_axis (plan, run, d, &coordinates, true);
      }
}

bool
gt_locate_run (const GtSamplePlan *plan, GtRun *run)
{
  if (plan->source == GT_POINTS_AFFINE || plan->source == GT_POINTS_FIXED_AFFINE)
    locate_affine (plan, run);
  else if (plan->grid_is_double)
    locate_in_grid (plan, run, true);
  else
    locate_in_grid (plan, run, false);

  for (int d = 0; d < plan->rank; d++)
    if (gt_misses_axis (&plan->axes[d], run->lowest_cell[d], run->highest_cell[d]))
      return false;
  return true;
}

/* Weighing */

GT_INLINE void
weigh_taps (GtRun *run, int d, int order, bool derivative)
{
  const int width = order / 2 * 2 + 2;

  GT_SIMD_FOR (i, gt_padded (run->count))
    gt_spline_weights (order, width, derivative, run->fractions[d][i], &run->weights[d][0][i],
                       GT_RUN);
}

static void
weigh_axis (GtRun *run, int d, int order, int width, bool derivative)
{
#define WEIGH_CASE(constant)                                                                       \
  case constant:                                                                                   \
    derivative ? weigh_taps (run, d, constant, true) : weigh_taps (run, d, constant, false);       \
    break;

  switch (order)
    {
      WEIGH_CASE (0)
      WEIGH_CASE (1)
      WEIGH_CASE (2)
      WEIGH_CASE (3)
      WEIGH_CASE (4)
      WEIGH_CASE (5)
      WEIGH_CASE (6)
      WEIGH_CASE (7)
    }
#undef WEIGH_CASE

  for (int k = order / 2 * 2 + 2; k < width; k++)
    memset (run->weights[d][k], 0, sizeof run->weights[d][k]);
}

GT_INLINE void
fold_point (GtSampleAxis axis, bool periodic, int width, GtRun *run, int d, int i)
{
  GtReal lost;
  int32_t start = gt_fold_window (axis, periodic, width, run->cells[d][i], run->fractions[d][i],
                                  &run->weights[d][0][i], GT_RUN, &lost, &run->flags[i]);

  run->windows[i] += start * (int32_t) axis.stride;
  run->lost[i] = gt_combine_lost (run->lost[i], lost);
}

GT_INLINE void
fold_points (const GtSampleAxis *shared, int width, GtRun *run, int d)
{
  const GtSampleAxis axis = *shared;
  const int padded = gt_padded (run->count);

  if (axis.extension.period > 0)
    GT_SIMD_FOR (i, padded)
      fold_point (axis, true, width, run, d, i);
  else
    GT_SIMD_FOR (i, padded)
      fold_point (axis, false, width, run, d, i);
}

static void
fold_axis (const GtSampleAxis *axis, int width, GtRun *run, int d)
{
  run->at_border = true;
  if (width == 1)
    fold_points (axis, 1, run, d);
  else if (width == 2)
    fold_points (axis, 2, run, d);
  else if (width == 4)
    fold_points (axis, 4, run, d);
  else if (width == 6)
    fold_points (axis, 6, run, d);
  else
    fold_points (axis, 8, run, d);
}

static void
settle_border (const GtSamplePlan *plan, GtRun *run, int32_t last_window)
{
  const bool pulls = plan->mode == GT_SAMPLE_PULL;
  const int32_t if_lost = gt_lost_weight_strays (plan) ? GT_POINT_STRAY : 0;
  const GtReal fill = pulls ? (GtReal) plan->fill : 0,
               tap_fill = pulls ? (GtReal) plan->tap_fill : 0;

  run->at_border = true;
  GT_SIMD_FOR (i, gt_padded (run->count))
    {
      int32_t flags = run->flags[i];
      bool overreads = run->windows[i] > last_window;

      flags |= (run->lost[i] != 0 ? if_lost : 0) | (overreads ? GT_POINT_STRAY : 0);
      run->flags[i] = flags & GT_POINT_OUTSIDE ? GT_POINT_OUTSIDE : flags;
      run->windows[i] = flags ? 0 : run->windows[i];
      run->fill_shares[i] = gt_fill_share (fill, tap_fill, run->lost[i], flags);
    }
}

/* Asks for the part of the image that the tile will need a little later. A grid is taken to run
 * along the image's own axes. Inlined, because GCC drops calls that only prefetch. */
GT_INLINE void
prefetch_ahead (const GtSamplePlan *plan, const GtRun *run)
{
  const int loop = plan->points.shape[0] > 1 ? 0 : 1, ahead = loop == 0 ? PLANES_AHEAD : ROWS_AHEAD;
  const GtMatrixEntry *step = gt_matrix (plan, run->offsets[GT_SAMPLE_COORDINATES]) + loop;
  const int size = gt_dtype_size (plan->image_dtype);
  int64_t offset = run->offsets[GT_SAMPLE_IMAGE];

  for (int d = 0; d < plan->rank; d++, step += GT_TUNED_RANK + 1)
    {
      int64_t cells = plan->source == GT_POINTS_FIXED_AFFINE
                          ? ((step->fixed >> (GT_FIXED_BITS - 8)) * ahead + 128) >> 8
                      : d == 0 ? ahead
                               : 0;
      offset += (cells + plan->width / 2) * plan->axes[d].stride;
    }
  for (int i = 0; i < run->count; i += POINTS_PER_PREFETCH)
    __builtin_prefetch ((const char *) plan->image + (offset + run->windows[i]) * size);
}

void
gt_weigh_run (const GtSamplePlan *plan, GtRun *run, int slope_axis, int32_t last_window)
{
  const int padded = gt_padded (run->count);
  int32_t strides[GT_TUNED_RANK] = { 0 };
  bool inner[GT_TUNED_RANK];
  int64_t farthest = 0;

  if (run->at_border)
    leave_border (run);

  for (int d = 0; d < plan->rank; d++)
    {
      const GtSampleAxis *axis = &plan->axes[d];

      inner[d] = gt_cell_is_inner (axis, run->lowest_cell[d])
                 && gt_cell_is_inner (axis, run->highest_cell[d]);
      strides[d] = inner[d] ? (int32_t) axis->stride : 0;
      farthest += (int64_t) run->highest_cell[d] * strides[d];
    }
  GT_SIMD_FOR (i, padded)
    run->windows[i] = run->cells[0][i] * strides[0] + run->cells[1][i] * strides[1]
                      + run->cells[2][i] * strides[2];

  for (int d = 0; d < plan->rank; d++)
    {
      if (plan->mode >= GT_SAMPLE_PULL || !inner[d])
        weigh_axis (run, d, plan->axes[d].order, plan->width, d == slope_axis);
      if (!inner[d])
        fold_axis (&plan->axes[d], plan->width, run, d);
    }

  if (run->at_border || farthest > last_window)
    settle_border (plan, run, last_window);
  if (slope_axis <= 0 && plan->points.shape[1] > 1)
    prefetch_ahead (plan, run);
}

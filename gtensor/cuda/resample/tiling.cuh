/* Cuts a plan into pieces, and those into tiles. */

#pragma once

#include "gtensor/cuda/resample/staging.cuh"

#include <initializer_list>

enum
{
  GT_WANTED_TILES = 2048, /* enough to fill a large GPU */
  GT_MOST_TILES = 1 << 20,
  GT_MOST_OUTER_BLOCKS = 1 << 15, /* also what keeps `inverse_count` exact */
  GT_POINTS_WORTH_A_LAUNCH = 1 << 14,
};

static int64_t
gt_loop_length (const GtSamplePlan *plan, int loop)
{
  return loop < GT_TUNED_RANK ? plan->points.shape[loop] : plan->batch.shape[plan->batch.rank - 1];
}

static int64_t
gt_loop_stride (const GtSamplePlan *plan, int operand, int loop)
{
  return loop < GT_TUNED_RANK ? plan->points.strides[operand][loop]
                              : plan->batch.strides[operand][plan->batch.rank - 1];
}

static int64_t
gt_count_warps (const GtTiles *tiles)
{
  int64_t warps = GT_BLOCK_WARPS;

  for (int loop = 0; loop < GT_TILED_LOOPS; loop++)
    warps *= tiles->counts[loop];
  return warps;
}

static int
gt_fit_to (int wanted, int64_t length)
{
  while (wanted > 1 && wanted / 2 >= length)
    wanted /= 2;
  return wanted;
}

/* Sets the shape that `steps` gives, and returns the number of tiles. */
static int64_t
gt_shape_tiles (const GtSamplePlan *plan, GtTiles *tiles, int steps)
{
  int64_t total = gt_loop_size (&plan->batch);

  tiles->steps = steps;
  tiles->shape[GT_TUNED_RANK] = 1;
  for (int loop = 0; loop < GT_TUNED_RANK; loop++)
    {
      tiles->shape[loop] = tiles->threads[loop] * (loop == tiles->walked ? steps : 1);
      total *= gt_ceil_div (plan->points.shape[loop], tiles->shape[loop]);
    }
  return total;
}

static void
gt_choose_shape (const GtSamplePlan *plan, const GtTunedKernel *kernel, GtTiles *tiles)
{
  const int64_t *points = plan->points.shape;
  const bool affine = plan->source >= GT_POINTS_AFFINE;
  int *threads = tiles->threads;

  /* A grid is read best in long rows, and windows under a matrix in squares. */
  threads[2] = gt_fit_to (affine && plan->width > 1 ? 16 : kernel->columns, points[2]);
  threads[1] = gt_fit_to (GT_BLOCK_THREADS / threads[2], points[1]);
  threads[0] = gt_fit_to (GT_MIN (GT_BLOCK_THREADS / (threads[2] * threads[1]), 64), points[0]);
  threads[2] = GT_BLOCK_THREADS / (threads[0] * threads[1]);

  tiles->walked = points[0] > threads[0] ? 0 : points[1] > threads[1] ? 1 : 2;
  if (kernel->stages)
    {
      threads[1] = GT_STAGED_ROWS;
      threads[2] = GT_STAGED_THREADS;
      tiles->walked = 2;
    }

  int steps = GT_MIN (kernel->steps, affine ? GT_MAX_STEPS : 8);
  steps = gt_fit_to (steps, gt_ceil_div (points[tiles->walked], threads[tiles->walked]));
  while (steps > 1 && gt_shape_tiles (plan, tiles, steps) < GT_WANTED_TILES)
    steps /= 2;
  gt_shape_tiles (plan, tiles, steps);
}

static void
gt_plan_steps (const GtSamplePlan *plan, GtTiles *tiles)
{
  const int walked = tiles->walked, stride = tiles->threads[walked];

  tiles->stride_bits = __builtin_ctz (stride);
  tiles->index_steps[walked] = stride;
  tiles->value_step = (int32_t) (stride * plan->points.strides[GT_SAMPLE_VALUES][walked]);
  tiles->coordinate_step = (int32_t) (stride * plan->points.strides[GT_SAMPLE_COORDINATES][walked]);
  tiles->fill = (GtReal) plan->fill;
  tiles->tap_fill = (GtReal) plan->tap_fill;

  for (int d = 0; d < plan->rank; d++)
    {
      tiles->origin_steps[d] =
          plan->source == GT_POINTS_FIXED_AFFINE
              ? stride * plan->matrix[d * (GT_TUNED_RANK + 1) + walked].fixed
          : plan->source == GT_POINTS_DISPLACED && plan->axes[d].own_loop == walked ? stride
                                                                                    : 0;
      if (plan->source == GT_POINTS_DISPLACED)
        tiles->own_index[d][plan->axes[d].own_loop] = 1;
      tiles->scales[d] = (GtReal) plan->axes[d].scale;
      tiles->centres[d] = (GtReal) plan->axes[d].centre;
    }
}

/* Whether one launch can cover this many tiles along each loop. */
static bool
gt_piece_fits (const GtSamplePlan *plan, const GtTiles *tiles, const int64_t *counts)
{
  int64_t reach[GT_LOOP_OPERANDS] = { 0 }, total = 1;

  reach[GT_SAMPLE_IMAGE] = gt_image_reach (plan);
  for (int loop = 0; loop < GT_TILED_LOOPS; loop++)
    {
      const int64_t length =
          GT_MIN (counts[loop] * tiles->shape[loop], gt_loop_length (plan, loop));

      if (length > GT_TUNED_REACH)
        return false;
      total *= counts[loop];
      for (int operand = 0; operand < GT_LOOP_OPERANDS; operand++)
        reach[operand] += (length - 1) * gt_abs (gt_loop_stride (plan, operand, loop));
    }
  return GT_MAX (GT_MAX (reach[0], reach[1]), reach[2]) < INT32_MAX - 4 && total <= GT_MOST_TILES
         && GT_MAX (counts[0] * counts[GT_TUNED_RANK], counts[1]) <= GT_MOST_OUTER_BLOCKS;
}

/* Sets `counts` to those of the largest piece. False if tiles do not suit the plan. */
static bool
gt_plan_tiles (const GtSamplePlan *plan, const GtTunedKernel *kernel, GtTiles *tiles)
{
  int64_t counts[GT_TILED_LOOPS];

  if (plan->batch.rank > 1
      && gt_loop_size (&plan->points) * gt_loop_length (plan, GT_TUNED_RANK)
             < GT_POINTS_WORTH_A_LAUNCH)
    return false;

  gt_choose_shape (plan, kernel, tiles);
  gt_plan_steps (plan, tiles);
  for (int loop = 0; loop < GT_TILED_LOOPS; loop++)
    counts[loop] = gt_ceil_div (gt_loop_length (plan, loop), tiles->shape[loop]);

  for (int loop : { GT_TUNED_RANK, 0, 1, 2 })
    while (counts[loop] > 1 && !gt_piece_fits (plan, tiles, counts))
      counts[loop] = gt_ceil_div (counts[loop], 2);

  for (int loop = 0; loop < GT_TILED_LOOPS; loop++)
    {
      tiles->counts[loop] = (uint32_t) counts[loop];
      for (int operand = 0; operand < GT_LOOP_OPERANDS; operand++)
        tiles->strides[operand][loop] = (int32_t) gt_loop_stride (plan, operand, loop);
    }
  return gt_piece_fits (plan, tiles, counts);
}

/* The most points or items that the piece at `first` has along a loop. */
static int64_t
gt_piece_length (const GtSamplePlan *plan, const GtTiles *tiles, int loop)
{
  const int64_t length = gt_loop_length (plan, loop);

  return GT_MIN ((int64_t) tiles->counts[loop] * tiles->shape[loop],
                 length - tiles->first[loop] % length);
}

/* Fills in the piece that starts at `first`. */
static GtTiles
gt_open_piece (const GtSamplePlan *plan, GtTiles tiles)
{
  const int entry_size = plan->source >= GT_POINTS_AFFINE || plan->grid_is_double ? 8 : 4;
  int64_t offsets[GT_LOOP_OPERANDS];

  gt_loop_offsets (&plan->batch, plan->batch.rank, tiles.first[GT_TUNED_RANK], offsets);
  for (int loop = 0; loop < GT_TILED_LOOPS; loop++)
    {
      tiles.lengths[loop] = (int32_t) gt_piece_length (plan, &tiles, loop);
      tiles.counts[loop] = (uint32_t) gt_ceil_div (tiles.lengths[loop], tiles.shape[loop]);
      for (int operand = 0; operand < GT_LOOP_OPERANDS && loop < GT_TUNED_RANK; operand++)
        offsets[operand] += tiles.first[loop] * plan->points.strides[operand][loop];
    }

  tiles.inverse_count = (uint32_t) gt_ceil_div (1LL << 31, tiles.counts[0]);
  tiles.image = (char *) plan->image + offsets[GT_SAMPLE_IMAGE] * gt_dtype_size (plan->image_dtype);
  tiles.values =
      (char *) plan->values + offsets[GT_SAMPLE_VALUES] * gt_dtype_size (plan->value_dtype);
  gt_move_sink (&tiles.sink, offsets[GT_SAMPLE_IMAGE]);
  for (int d = 0; d < plan->rank; d++)
    {
      const int64_t at = offsets[GT_SAMPLE_COORDINATES];

      tiles.components[d] =
          (const char *) plan->coordinates + (at + plan->axes[d].component_offset) * entry_size;
      tiles.gradients[d] = (GtReal *) plan->gradient + at + plan->axes[d].component;
    }
  return tiles;
}

static bool
gt_next_piece (const GtSamplePlan *plan, GtTiles *tiles)
{
  for (int loop = GT_TUNED_RANK - 1; loop >= 0; loop--)
    {
      tiles->first[loop] += gt_piece_length (plan, tiles, loop);
      if (tiles->first[loop] < plan->points.shape[loop])
        return true;
      tiles->first[loop] = 0;
    }
  tiles->first[GT_TUNED_RANK] += gt_piece_length (plan, tiles, GT_TUNED_RANK);
  return tiles->first[GT_TUNED_RANK] < gt_loop_size (&plan->batch);
}

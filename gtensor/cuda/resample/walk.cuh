/* How tuned kernels go through points. A block takes a compact tile of them, so that its reads
 * share cache lines whatever the angle, and each thread walks a few steps along one axis of it.
 * Threads only mark their strays; a second kernel finishes those, which keeps the general code out
 * of every tuned kernel. */

#pragma once

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/sink.h"
#include "gtensor/math/window.h"

#define GT_DEVICE_INLINE static __device__ __forceinline__ __attribute__ ((unused))

#define GT_WALK_STEPS 8

typedef struct
{
  int threads[GT_TUNED_RANK]; /* powers of two */
  int shape[GT_TUNED_RANK];
  int64_t counts[GT_TUNED_RANK];
  int64_t total; /* over the whole batch */
  int walked;    /* the loop that threads step along */

  uint8_t *strays; /* for each thread of each tile, a bit for each step */
  GtSink sink;
  const double *exact_scale; /* with sink.exact */
} GtTiles;

typedef void (*GtTunedKernel) (GtSamplePlan plan, GtTiles tiles);

/* NULL if none suits the plan. */
GtTunedKernel GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_push) (const GtSamplePlan *plan);

/* Runs a sampling plan with the sink that `tiles` has. */
void GT_PER_REAL (gt_run_sampling) (GtContext *context, const GtSamplePlan *plan, GtTiles tiles);
void GT_PER_REAL (gt_push_exactly) (GtContext *context, const GtSamplePlan *plan);

GT_DEVICE_INLINE GtSink
gt_tiles_sink (const GtTiles *tiles)
{
  GtSink sink = tiles->sink;

  if (sink.exact)
    sink.scale = *tiles->exact_scale;
  return sink;
}

/* Gives a thread's first point in a tile, and returns the tile's item of the batch. */
GT_DEVICE_INLINE int64_t
gt_first_point (const GtTiles *tiles, int64_t tile, int3 thread, int64_t *index)
{
  index[2] = gt_take_digit (&tile, tiles->counts[2]) * tiles->shape[2] + thread.x;
  index[1] = gt_take_digit (&tile, tiles->counts[1]) * tiles->shape[1] + thread.y;
  index[0] = gt_take_digit (&tile, tiles->counts[0]) * tiles->shape[0] + thread.z;
  return tile;
}

typedef struct
{
  int steps;
  int64_t image, values, coordinates; /* offsets */
  int64_t value_step, coordinate_step;

  /* Fixed-point coordinates, or what to add to a grid's cell, and their change at each step. */
  GtMatrixEntry origin[GT_TUNED_RANK], step[GT_TUNED_RANK];
} GtWalk;

GT_DEVICE_INLINE GtWalk
gt_start_walk (const GtSamplePlan *plan, const GtTiles *tiles, int64_t tile, int rank,
               GtPointSource source)
{
  const GtLoop *points = &plan->points;
  const int walked = tiles->walked, stride = tiles->threads[walked];
  int64_t index[GT_TUNED_RANK], offsets[GT_LOOP_OPERANDS];
  GtWalk walk;

  gt_loop_offsets (
      &plan->batch, plan->batch.rank,
      gt_first_point (tiles, tile, make_int3 (threadIdx.x, threadIdx.y, threadIdx.z), index),
      offsets);

  const int64_t left = points->shape[walked]
                       - (walked == 0   ? index[0]
                          : walked == 1 ? index[1]
                                        : index[2]);
  const bool inside =
      index[0] < points->shape[0] && index[1] < points->shape[1] && index[2] < points->shape[2];
  walk.steps =
      inside ? ((int) GT_MIN (left, GT_WALK_STEPS * stride) + stride - 1) >> (31 - __clz (stride))
             : 0;

  walk.image = offsets[GT_SAMPLE_IMAGE];
  walk.values = offsets[GT_SAMPLE_VALUES];
  walk.coordinates = offsets[GT_SAMPLE_COORDINATES];
  walk.value_step = points->strides[GT_SAMPLE_VALUES][walked] * stride;
  walk.coordinate_step = points->strides[GT_SAMPLE_COORDINATES][walked] * stride;
  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    {
      walk.values += index[loop] * points->strides[GT_SAMPLE_VALUES][loop];
      walk.coordinates += index[loop] * points->strides[GT_SAMPLE_COORDINATES][loop];
    }

  GT_UNROLLED_FOR (d, rank)
    {
      const GtMatrixEntry *row =
          gt_matrix (plan, offsets[GT_SAMPLE_COORDINATES]) + d * (GT_TUNED_RANK + 1);
      const int own = source == GT_POINTS_DISPLACED ? plan->axes[d].own_loop : -1;

      if (source == GT_POINTS_FIXED_AFFINE)
        {
          walk.origin[d].fixed = gt_apply_fixed (row, GT_TUNED_RANK, index);
          walk.step[d].fixed = row[walked].fixed * stride;
        }
      else if (source == GT_POINTS_AFFINE)
        {
          walk.origin[d].real = gt_apply_real (row, GT_TUNED_RANK, index);
          walk.step[d].real = row[walked].real * stride;
        }
      else
        {
          walk.origin[d].fixed = plan->axes[d].lead
                                 + (own == 0   ? index[0]
                                    : own == 1 ? index[1]
                                    : own == 2 ? index[2]
                                               : 0);
          walk.step[d].fixed = own == walked ? stride : 0;
        }
    }
  return walk;
}

typedef struct
{
  int32_t cells[GT_TUNED_RANK];
  GtReal fractions[GT_TUNED_RANK];
  int64_t values, coordinates; /* offsets */
} GtPoint;

/* Locates the walk's point, and moves on to the next. */
GT_DEVICE_INLINE GtPoint
gt_next_point (const GtSamplePlan *plan, GtWalk *walk, int rank, GtPointSource source,
               bool grid_is_double)
{
  GtPoint point;

  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const int64_t at = walk->coordinates + axis->component_offset;

      if (source == GT_POINTS_FIXED_AFFINE)
        point.cells[d] = gt_split_fixed (walk->origin[d].fixed, &point.fractions[d]);
      else if (source == GT_POINTS_AFFINE || grid_is_double)
        {
          double x = source == GT_POINTS_AFFINE
                         ? walk->origin[d].real + (axis->order == 0 ? plan->tie_tolerance : 0)
                         : __ldg ((const double *) plan->coordinates + at);
          double whole = gt_split_double (x, axis->order, &point.fractions[d]);
          point.cells[d] =
              GT_NARROW_CELL (whole)
              + (source == GT_POINTS_AFFINE ? axis->lead : (int32_t) walk->origin[d].fixed);
        }
      else
        {
          GtReal whole = gt_split_real (__ldg ((const float *) plan->coordinates + at), axis->order,
                                        &point.fractions[d]);
          point.cells[d] = GT_NARROW_CELL (whole) + (int32_t) walk->origin[d].fixed;
        }

      if (source == GT_POINTS_AFFINE)
        walk->origin[d].real += walk->step[d].real;
      else
        walk->origin[d].fixed += walk->step[d].fixed;
    }

  point.values = walk->values;
  point.coordinates = walk->coordinates;
  walk->values += walk->value_step;
  walk->coordinates += walk->coordinate_step;
  return point;
}

typedef struct
{
  GtReal weights[GT_TUNED_RANK][GT_MAX_TAPS];
  int32_t offset;
  int32_t flags;
  GtReal lost;
} GtTapWindow;

/* `order` is that of every axis, or -1 if only the plan knows. */
GT_DEVICE_INLINE GtTapWindow
gt_find_window (const GtSamplePlan *plan, const GtPoint *point, int rank, int width, int order,
                bool derivative)
{
  GtTapWindow window;
  bool inner = true;

  window.offset = window.flags = 0;
  window.lost = 0;
  GT_UNROLLED_FOR (d, rank)
    {
      gt_spline_weights (order < 0 ? plan->axes[d].order : order, width, derivative,
                         point->fractions[d], window.weights[d], 1);
      inner &= gt_cell_is_inner (&plan->axes[d], point->cells[d]);
      window.offset += (uint32_t) point->cells[d] * (uint32_t) plan->axes[d].stride;
    }
  if (inner)
    return window;

  GT_UNROLLED_FOR (d, rank)
    if (gt_misses_axis (&plan->axes[d], point->cells[d], point->cells[d]))
      window.flags = GT_POINT_OUTSIDE;
  if (window.flags)
    return window;

  GT_UNROLLED_FOR (d, rank)
    if (!gt_cell_is_inner (&plan->axes[d], point->cells[d]))
      {
        const GtSampleAxis *axis = &plan->axes[d];
        GtReal lost;
        int32_t start =
            gt_fold_window (*axis, axis->extension.period > 0, width, point->cells[d],
                            point->fractions[d], window.weights[d], 1, &lost, &window.flags);

        window.offset += (uint32_t) (start - point->cells[d]) * (uint32_t) axis->stride;
        window.lost = gt_combine_lost (window.lost, lost);
      }
  window.flags |= window.lost != 0 && gt_lost_weight_strays (plan) ? GT_POINT_STRAY : 0;
  window.flags = window.flags & GT_POINT_OUTSIDE ? GT_POINT_OUTSIDE : window.flags;
  return window;
}

GT_DEVICE_INLINE GtReal
gt_window_weight (const GtTapWindow *window, int axis, int tap)
{
  return axis < 0 ? 1 : window->weights[GT_MAX (axis, 0)][tap];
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

/* Runs `Visit::point (plan, tiles, point, image offset)` at each point; it returns false for a
 * stray. */
template <typename Visit>
GT_DEVICE_INLINE void
gt_walk_tiles (const GtSamplePlan *plan, const GtTiles *tiles, int rank, GtPointSource source,
               bool grid_is_double)
{
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;

  GT_BLOCK_STRIDE (tile, tiles->total)
    {
      GtWalk walk = gt_start_walk (plan, tiles, tile, rank, source);
      unsigned strays = 0;

#pragma unroll 1
      for (int step = 0; step < walk.steps; step++)
        {
          const GtPoint point = gt_next_point (plan, &walk, rank, source, grid_is_double);

          if (!Visit::point (plan, tiles, &point, walk.image))
            strays |= 1U << step;
        }
      tiles->strays[tile * GT_BLOCK_THREADS + thread] = (uint8_t) strays;
    }
}

/* With `lean`, the commonest sources of points each get a loop of their own. */
template <typename Visit, int rank, bool lean>
static __global__ void
__launch_bounds__ (GT_BLOCK_THREADS) gt_tuned_kernel (const __grid_constant__ GtSamplePlan plan,
                                                      const __grid_constant__ GtTiles tiles)
{
  if (lean && plan.source == GT_POINTS_FIXED_AFFINE)
    gt_walk_tiles<Visit> (&plan, &tiles, rank, GT_POINTS_FIXED_AFFINE, false);
  else if (lean)
    gt_walk_tiles<Visit> (&plan, &tiles, rank,
                          plan.source == GT_POINTS_GRID ? GT_POINTS_GRID : GT_POINTS_DISPLACED,
                          false);
  else
    gt_walk_tiles<Visit> (&plan, &tiles, rank, plan.source, plan.grid_is_double);
}

/* Whether a lean kernel can take the plan's points, and all axes have this order. */
static inline bool
gt_is_lean (const GtSamplePlan *plan, int order)
{
  bool lean = plan->source != GT_POINTS_AFFINE && !plan->grid_is_double;

  for (int d = 0; d < plan->rank; d++)
    lean &= plan->axes[d].order == order;
  return lean;
}

/* A block of a tuned kernel takes a compact tile of points, so that its reads share cache lines
 * whatever the angle. */

#pragma once

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/sink.h"
#include "gtensor/math/window.h"

#define GT_DEVICE_INLINE static __device__ __forceinline__ __attribute__ ((unused))

#define GT_WALK_STEPS 8

/* Hides how a value was computed. Otherwise nvcc redoes its 64-bit arithmetic at every use. */
template <typename Wide>
GT_DEVICE_INLINE Wide
gt_settled (Wide value)
{
  asm("" : "+l"(value));
  return value;
}

typedef struct
{
  int threads[GT_TUNED_RANK]; /* powers of two */
  int shape[GT_TUNED_RANK];
  int64_t counts[GT_TUNED_RANK];
  int64_t total; /* over the whole batch */
  int64_t first; /* of this launch */
  int walked;    /* the loop that threads step along */

  int box[GT_TUNED_RANK]; /* zeros if the image is read where it is */

  uint8_t *strays; /* for each thread of each tile, a bit for each step */
  GtSink sink;
  const double *exact_scale; /* with sink.exact */
} GtTiles;

typedef void (*GtTunedKernel) (GtSamplePlan plan, GtTiles tiles);

/* Whether the plan's result is rows of three dense bytes, for a kernel that stages them. */
static inline bool
gt_stages_result (const GtSamplePlan *plan)
{
  return plan->mode == GT_SAMPLE_PULL && gt_dtype_size (plan->value_dtype) == 1
         && plan->channels == 3 && plan->value_channel_stride == 1
         && plan->points.strides[GT_SAMPLE_VALUES][2] == 3 && plan->points.shape[0] == 1
         && plan->points.shape[1] > 8;
}

/* Whether the kernel for a plan can read from a box. */
bool GT_PER_REAL (gt_takes_box) (const GtSamplePlan *plan);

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

/* A first point and how to go on from it: that of a tile, or of one thread's walk. */
typedef struct
{
  int64_t offsets[GT_LOOP_OPERANDS];
  GtMatrixEntry origins[GT_TUNED_RANK]; /* coordinates, or for a grid what to add to its cells */
} GtOrigin;

typedef struct
{
  GtOrigin origin;
  GtMatrixEntry steps[GT_TUNED_RANK][GT_TUNED_RANK]; /* of each axis's origin along each loop */
  int extents[GT_TUNED_RANK];
} GtTile;

/* This costs as much as several points, so one thread does it for its block. */
static __device__ __noinline__ __attribute__ ((unused)) void
gt_open_tile (const GtSamplePlan *plan, const GtTiles *tiles, int64_t number, GtTile *tile)
{
  const GtLoop *points = &plan->points;
  int64_t index[GT_TUNED_RANK], offsets[GT_LOOP_OPERANDS];

  gt_loop_offsets (&plan->batch, plan->batch.rank,
                   gt_first_point (tiles, number, make_int3 (0, 0, 0), index), offsets);
  const GtMatrixEntry *row = gt_matrix (plan, offsets[GT_SAMPLE_COORDINATES]);

  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    {
      tile->extents[loop] = (int) GT_MIN (points->shape[loop] - index[loop], tiles->shape[loop]);
      GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
        offsets[operand] += index[loop] * points->strides[operand][loop];
    }
  GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
    tile->origin.offsets[operand] = offsets[operand];

  GT_ROLLED
  for (int d = 0; d < plan->rank; d++, row += GT_TUNED_RANK + 1)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      GtMatrixEntry own_index[GT_TUNED_RANK + 1];

      GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
        {
          own_index[loop].fixed = plan->source == GT_POINTS_DISPLACED && loop == axis->own_loop;
          tile->steps[d][loop] = plan->source >= GT_POINTS_AFFINE ? row[loop] : own_index[loop];
        }
      own_index[GT_TUNED_RANK].fixed = axis->lead;

      if (plan->source == GT_POINTS_AFFINE)
        tile->origin.origins[d].real = gt_apply_real (row, GT_TUNED_RANK, index)
                                       + (axis->order == 0 ? plan->tie_tolerance : 0);
      else if (plan->source == GT_POINTS_FIXED_AFFINE)
        tile->origin.origins[d].fixed = gt_apply_fixed (row, GT_TUNED_RANK, index);
      else
        tile->origin.origins[d].fixed = gt_apply_fixed (own_index, GT_TUNED_RANK, index);
    }
}

GT_DEVICE_INLINE void
gt_advance (const GtSamplePlan *plan, const GtTile *tile, GtOrigin *origin, int loop,
            unsigned distance, int rank, GtPointSource source)
{
  origin->offsets[GT_SAMPLE_VALUES] += plan->points.strides[GT_SAMPLE_VALUES][loop] * distance;
  origin->offsets[GT_SAMPLE_COORDINATES] +=
      plan->points.strides[GT_SAMPLE_COORDINATES][loop] * distance;
  GT_UNROLLED_FOR (d, rank)
    if (source == GT_POINTS_AFFINE)
      origin->origins[d].real += tile->steps[d][loop].real * distance;
    else
      origin->origins[d].fixed += tile->steps[d][loop].fixed * distance;
}

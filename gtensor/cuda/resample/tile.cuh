/* A block of a tuned kernel takes a compact tile of points, so that its reads share cache lines
 * whatever the angle. Each thread walks a few steps along one axis of the tile. */

#pragma once

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/sink.h"
#include "gtensor/math/window.h"

#define GT_DEVICE_INLINE static __device__ __forceinline__ __attribute__ ((unused))

#define GT_MAX_STEPS 16

/* The loops over points, and then the innermost one of the batch. */
#define GT_TILED_LOOPS (GT_TUNED_RANK + 1)

/* One launch covers a piece of the plan in which all offsets fit in 32 bits, which halves the
 * registers and arithmetic that they take. */
typedef struct
{
  int threads[GT_TUNED_RANK]; /* powers of two */
  int shape[GT_TILED_LOOPS];  /* of a tile */
  int32_t strides[GT_LOOP_OPERANDS][GT_TILED_LOOPS];

  /* The piece. */
  int64_t first[GT_TILED_LOOPS]; /* its first point and item */
  int32_t lengths[GT_TILED_LOOPS];
  uint32_t counts[GT_TILED_LOOPS]; /* of tiles */
  uint32_t inverse_count;          /* 2^31 / counts[0], rounded up */
  char *image, *values;
  const void *components[GT_TUNED_RANK]; /* of a grid; the first is also for matrices */
  GtReal *gradients[GT_TUNED_RANK];

  /* A thread's steps, and what each adds. */
  int steps;
  int walked;
  int stride_bits;
  int index_steps[GT_TUNED_RANK];
  int32_t value_step, coordinate_step;
  int64_t origin_steps[GT_TUNED_RANK]; /* of the plan's own matrix, or of displaced cells */
  int32_t own_index[GT_TUNED_RANK][GT_TUNED_RANK]; /* 1 where an axis is displaced from a loop */

  /* The plan's numbers in the precision of the kernel. */
  GtReal scales[GT_TUNED_RANK], centres[GT_TUNED_RANK];
  GtReal fill, tap_fill;

  int box[GT_TUNED_RANK]; /* zeros if the image is read where it is */

  /* For each warp, the steps at which it has strays; for each of those, the lanes. NULL if no
   * point can stray. */
  uint16_t *stray_steps;
  uint32_t *stray_lanes;

  GtSink sink;
  const double *exact_scale; /* with sink.exact */
} GtTiles;

typedef struct
{
  void (*run) (GtSamplePlan plan, GtTiles tiles); /* NULL if no kernel suits the plan */
  int steps;                                      /* the most that a thread takes, */
  int columns;                                    /* the most threads along a row, */
  bool stages; /* whether the result goes through shared memory, */
  bool boxes;  /* and whether the image may */
} GtTunedKernel;

GtTunedKernel GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_push) (const GtSamplePlan *plan);

/* The same, for plans that work in float. */
GtTunedKernel gt_choose_many_channels (const GtSamplePlan *plan);
GtTunedKernel gt_choose_pick (const GtSamplePlan *plan);
GtTunedKernel gt_choose_pixels (const GtSamplePlan *plan);
GtTunedKernel gt_choose_pooled_push (const GtSamplePlan *plan);

/* Runs a sampling plan with the sink that `tiles` has. */
void GT_PER_REAL (gt_run_sampling) (GtContext *context, const GtSamplePlan *plan, GtTiles tiles);
void GT_PER_REAL (gt_push_exactly) (GtContext *context, const GtSamplePlan *plan);

/* Hides how a value was computed. Otherwise nvcc redoes its 64-bit arithmetic at every use. */
template <typename Wide>
GT_DEVICE_INLINE Wide
gt_settled (Wide value)
{
  asm("" : "+l"(value));
  return value;
}

/* Otherwise nvcc turns an offset in a loop into a pointer for each use, at two registers each. */
GT_DEVICE_INLINE int32_t
gt_settled (int32_t value)
{
  asm("" : "+r"(value));
  return value;
}

/* The opposite: what follows from this is computed anew, and holds no registers until then. */
GT_DEVICE_INLINE uint3
gt_afresh (uint3 place)
{
  asm volatile("" : "+r"(place.x), "+r"(place.y), "+r"(place.z));
  return place;
}

GT_DEVICE_INLINE GtSink
gt_tiles_sink (const GtTiles *tiles)
{
  GtSink sink = tiles->sink;

  if (sink.exact)
    sink.scale = *tiles->exact_scale;
  return sink;
}

GT_INLINE void
gt_move_sink (GtSink *sink, int64_t offset)
{
  sink->image += offset;
  if (sink->exact)
    sink->exact += offset;
}

GT_DEVICE_INLINE int
gt_thread_in_block (void)
{
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

GT_DEVICE_INLINE uint3
gt_thread_at (const GtTiles *tiles, unsigned number)
{
  const unsigned row = number >> (__ffs (tiles->threads[2]) - 1);

  return make_uint3 (number & (tiles->threads[2] - 1), row & (tiles->threads[1] - 1),
                     row >> (__ffs (tiles->threads[1]) - 1));
}

/* Where a thread is in the piece, and how many steps it has before the points end. */
typedef struct
{
  int32_t index[GT_TILED_LOOPS];
  int32_t offsets[GT_LOOP_OPERANDS];
  int steps;
} GtWalk;

/* The outermost axis of blocks runs through the batch too. */
GT_DEVICE_INLINE GtWalk
gt_walk_in_tile (const GtTiles *tiles, uint3 block, uint3 thread, int step)
{
  const uint32_t item = __umulhi (2 * block.z, tiles->inverse_count);
  const uint32_t tile[] = { block.z - item * tiles->counts[0], block.y, block.x };
  const uint32_t own[] = { thread.z, thread.y, thread.x };
  GtWalk walk;

  walk.index[GT_TUNED_RANK] = item;
  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    walk.index[loop] =
        tile[loop] * tiles->shape[loop] + own[loop] + step * tiles->index_steps[loop];

  GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
    {
      uint32_t offset = item * tiles->strides[operand][GT_TUNED_RANK];

      GT_UNROLLED_FOR (loop, operand == GT_SAMPLE_IMAGE ? 0 : GT_TUNED_RANK)
        offset += (uint32_t) walk.index[loop] * tiles->strides[operand][loop];
      walk.offsets[operand] = offset;
    }

  int32_t further[GT_TUNED_RANK];
  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    further[loop] = tiles->lengths[loop] - 1 - walk.index[loop];
  const int32_t ahead = tiles->walked == 0   ? further[0]
                        : tiles->walked == 1 ? further[1]
                                             : further[2];
  walk.steps = (further[0] | further[1] | further[2]) < 0
                   ? 0
                   : min ((ahead >> tiles->stride_bits) + 1, tiles->steps);
  return walk;
}

GT_DEVICE_INLINE GtWalk
gt_walk_of (const GtTiles *tiles, uint3 thread, int step)
{
  return gt_walk_in_tile (tiles, gt_afresh (blockIdx), gt_afresh (thread), step);
}

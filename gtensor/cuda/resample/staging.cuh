/* Rows of bytes that are not whole words go through shared memory, so that they are written once.
 * The tile is one plane, walked along its rows. A staged row has the alignment of its place. */

#pragma once

#include "gtensor/cuda/resample/tile.cuh"

enum
{
  GT_STAGED_THREADS = 8, /* to a row, so that a warp reads a squarish patch at any angle */
  GT_STAGED_ROWS = GT_BLOCK_THREADS / GT_STAGED_THREADS,
  GT_STAGED_PIXEL = 3,
  GT_STAGED_PITCH = GT_STAGED_THREADS * (GT_MAX_STEPS + 1) * GT_STAGED_PIXEL,
};

/* Whether the plan's result is rows of three dense bytes. */
static inline bool
gt_can_stage (const GtSamplePlan *plan)
{
  return gt_dtype_size (plan->value_dtype) == 1 && plan->channels == GT_STAGED_PIXEL
         && plan->value_channel_stride == 1
         && plan->points.strides[GT_SAMPLE_VALUES][2] == GT_STAGED_PIXEL
         && plan->points.shape[0] == 1 && plan->points.shape[1] > GT_STAGED_ROWS / 4;
}

GT_DEVICE_INLINE char *
gt_staged_rows (void)
{
  __shared__ __align__ (4) char rows[GT_STAGED_ROWS * GT_STAGED_PITCH];

  return rows;
}

/* Where among those a thread's first pixel is. */
GT_DEVICE_INLINE int32_t
gt_staged_offset (const GtTiles *tiles, uint3 thread)
{
  const int32_t row = gt_walk_of (tiles, make_uint3 (0, thread.y, 0), 0).offsets[GT_SAMPLE_VALUES];

  return thread.y * GT_STAGED_PITCH + ((unsigned) (uintptr_t) tiles->values + row) % 4
         + thread.x * GT_STAGED_PIXEL;
}

GT_DEVICE_INLINE void
gt_write_staged_row (const GtTiles *tiles)
{
  const GtWalk start = gt_walk_of (tiles, make_uint3 (0, threadIdx.y, 0), 0);
  const int32_t values = start.offsets[GT_SAMPLE_VALUES];
  char *row = tiles->values + values;
  const char *staged = gt_staged_rows () + threadIdx.y * GT_STAGED_PITCH + (uintptr_t) row % 4;
  const int size = min (tiles->lengths[2] - start.index[2], tiles->shape[2]) * GT_STAGED_PIXEL;
  const int head = GT_MIN ((int) (-(uintptr_t) row % 4), size), tail = head + (size - head) / 4 * 4;

  __syncwarp ();
  if (start.steps == 0)
    return;

  const int first = head + 4 * threadIdx.x;
  GT_UNROLLED_FOR (k, GT_MAX_STEPS * GT_STAGED_PIXEL / 4)
    if (first + 4 * GT_STAGED_THREADS * k < tail)
      ((uint32_t *) (row + first))[GT_STAGED_THREADS * k] =
          ((const uint32_t *) (staged + first))[GT_STAGED_THREADS * k];

  const int edge = threadIdx.x < 4 ? threadIdx.x : tail + threadIdx.x - 4;
  if (edge < (threadIdx.x < 4 ? head : size))
    row[edge] = staged[edge];
}

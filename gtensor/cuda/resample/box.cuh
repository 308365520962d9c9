/* The box of a volume that a tile of an affine warp reads, copied to shared memory. At an oblique
 * angle each load of a warp touches a dozen cache lines, which is what limits wide windows. Linear
 * ones gain nothing. */

#pragma once

#include "gtensor/cuda/resample/point.cuh"

#include <cuda_pipeline.h>

enum
{
  GT_BOXES_AT_ONCE = 3, /* on a multiprocessor */
  GT_OTHER_SHARED_BYTES = 2048,
};

extern __shared__ float gt_box[];

GT_INLINE GtWindowStrides
gt_box_strides (const GtTiles *tiles)
{
  const int32_t row = tiles->box[2] | 1;

  return GtWindowStrides{ tiles->box[1] * row, row, 1 };
}

/* Sets the shape of the box if the plan suits one, and returns the shared memory that it needs. */
static inline size_t
gt_plan_box (const GtSamplePlan *plan, GtTiles *tiles)
{
  int device = 0, available = 0;

  if (plan->source != GT_POINTS_FIXED_AFFINE || plan->coordinates || tiles->walked != 0)
    return 0;
  cudaGetDevice (&device);
  cudaDeviceGetAttribute (&available, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);

  GtTiles boxed = *tiles;
  double samples = 1;
  for (int d = 0; d < GT_TUNED_RANK; d++)
    {
      int64_t reach = 0;

      for (int loop = 0; loop < GT_TUNED_RANK; loop++)
        reach += gt_abs (plan->matrix[d * (GT_TUNED_RANK + 1) + loop].fixed)
                 * (GT_MIN (tiles->shape[loop], plan->points.shape[loop]) - 1);
      boxed.box[d] =
          (int) GT_MIN ((reach >> GT_FIXED_BITS) + 1 + plan->width, plan->axes[d].extension.length);
      samples *= d == 2 ? boxed.box[d] | 1 : boxed.box[d];
    }
  if (samples * sizeof (float) > available / GT_BOXES_AT_ONCE - GT_OTHER_SHARED_BYTES)
    return 0;

  *tiles = boxed;
  return (size_t) samples * sizeof (float);
}

/* Copies the box, and returns what to add to the offset of a cell in it. */
GT_DEVICE_INLINE int32_t
gt_load_box (const GtSamplePlan *plan, const GtTiles *tiles)
{
  const GtWalk start = gt_walk_of (tiles, make_uint3 (0, 0, 0), 0);
  const int thread = gt_thread_in_block ();
  const GtWindowStrides to = gt_box_strides (tiles), from = gt_window_strides (plan, GT_TUNED_RANK);
  int32_t corner[GT_TUNED_RANK];
  bool misses = false;

  GT_UNROLLED_FOR (d, GT_TUNED_RANK)
    {
      int64_t lowest = gt_fixed_coordinate (tiles, plan->matrix, &start, d), highest = lowest;

      GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
        {
          const int64_t step = plan->matrix[d * (GT_TUNED_RANK + 1) + loop].fixed;
          const int extent = min (tiles->lengths[loop] - start.index[loop], tiles->shape[loop]);

          (step < 0 ? lowest : highest) += step * (extent - 1);
        }
      misses |= gt_misses_axis (&plan->axes[d], lowest >> GT_FIXED_BITS, highest >> GT_FIXED_BITS);
      corner[d] = GT_CLAMP ((int32_t) (lowest >> GT_FIXED_BITS), 0,
                            (int32_t) plan->axes[d].extension.length - tiles->box[d]);
    }

  const float *first = (const float *) tiles->image + start.offsets[GT_SAMPLE_IMAGE]
                       + (corner[0] * from.plane + corner[1] * from.row + corner[2]);
  GT_ROLLED
  for (int x = thread % GT_WARP; x < tiles->box[2] && !misses; x += GT_WARP)
    GT_ROLLED
  for (int y = thread / GT_WARP; y < tiles->box[1]; y += GT_BLOCK_WARPS)
    {
      const float *sample = first + (y * from.row + x);

#pragma unroll 4
      for (int z = 0; z < tiles->box[0]; z++, sample += from.plane)
        __pipeline_memcpy_async (&gt_box[z * to.plane + y * to.row + x], sample, sizeof (float));
    }
  __pipeline_commit ();
  __pipeline_wait_prior (0);
  __syncthreads ();
  return -(int32_t) ((uint32_t) corner[0] * to.plane + (uint32_t) corner[1] * to.row + corner[2]);
}

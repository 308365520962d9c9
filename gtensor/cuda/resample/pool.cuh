/* Sums for a box of the image, which a block keeps in shared memory and adds to the image once.
 *
 * Shared memory adds only integers quickly, so they are in fixed point. */

#pragma once

#include "gtensor/cuda/resample/point.cuh"

enum
{
  GT_POOL_SIZE = 6 << 10,

  /* A sum that nears overflow turns negative. */
  GT_POOL_ZERO = 1 << 30,
};

typedef struct
{
  int32_t sums[GT_POOL_SIZE];
  int32_t maxima[GT_BLOCK_WARPS][2 * GT_TUNED_RANK + 2];
} __align__ (16) GtPool;

/* The part of the image that a pool stands for. */
typedef struct
{
  int32_t corner[GT_TUNED_RANK];
  GtWindowStrides strides;
  int planes;
  bool fits;
} GtRegion;

/* Being a loop, this also keeps nvcc from putting off the loads that come before it. */
GT_DEVICE_INLINE void
gt_clear_pool (GtPool *pool)
{
#pragma unroll 3
  for (int i = 0; i < GT_POOL_SIZE / 4; i += GT_BLOCK_THREADS)
    ((int4 *) pool->sums)[i + gt_thread_in_block ()] =
        make_int4 (GT_POOL_ZERO, GT_POOL_ZERO, GT_POOL_ZERO, GT_POOL_ZERO);
}

/* Replaces each number by the largest of its kind in the block. */
template <int count>
GT_DEVICE_INLINE void
gt_block_max (GtPool *pool, int32_t (&numbers)[count])
{
  const unsigned thread = gt_thread_in_block ();

  GT_UNROLLED_FOR (i, count)
    numbers[i] = gt_warp_max (numbers[i]);
  if (thread % GT_WARP == 0)
    GT_UNROLLED_FOR (i, count)
      pool->maxima[thread / GT_WARP][i] = numbers[i];
  __syncthreads ();
  GT_UNROLLED_FOR (i, count)
    numbers[i] = gt_warp_max (pool->maxima[thread % GT_BLOCK_WARPS][i]);
}

/* `ends` has the complement of the lowest cell, and the highest, of each axis. */
GT_DEVICE_INLINE GtRegion
gt_find_region (const int32_t *ends, int rank, int width)
{
  uint32_t shape[GT_TUNED_RANK] = { 1, 1, 1 };
  GtRegion region;

  GT_UNROLLED_FOR (d, rank)
    {
      region.corner[d] = ~ends[2 * d];
      shape[GT_TUNED_RANK - rank + d] = (uint32_t) ends[2 * d + 1] - region.corner[d] + width;
    }
  region.strides = { (int32_t) (shape[1] * shape[2]), (int32_t) shape[2], 1 };
  region.planes = shape[0];
  region.fits =
      shape[0] * region.strides.plane <= GT_POOL_SIZE && (shape[0] | shape[1] | shape[2]) < 1 << 10;
  return region;
}

GT_DEVICE_INLINE int32_t
gt_place_in_region (const GtRegion *region, const int32_t *cells, int rank)
{
  const int32_t strides[] = { region->strides.plane, region->strides.row, 1 };
  uint32_t place = 0, corner = 0;

  GT_UNROLLED_FOR (d, rank)
    {
      place += (uint32_t) cells[d] * strides[GT_TUNED_RANK - rank + d];
      corner += (uint32_t) region->corner[d] * strides[GT_TUNED_RANK - rank + d];
    }
  return gt_settled ((int32_t) (place - corner));
}

/* Adds the sums, times `unit`, to the image from `first` on. */
GT_DEVICE_INLINE void
gt_drain_pool (GtPool *pool, const GtRegion *region, float *image, int32_t first,
               GtWindowStrides strides, float unit, bool clears)
{
  const float rows_per_sum = __fdividef (1, (float) region->strides.row);

  GT_ROLLED
  for (int i = gt_thread_in_block (); i < region->strides.plane; i += GT_BLOCK_THREADS)
    {
      const int y = (int) ((i + 0.5F) * rows_per_sum), x = i - y * region->strides.row;
      int32_t offset = first + y * strides.row + x * strides.column, *sum = &pool->sums[i];

#pragma unroll 4
      for (int z = 0; z < region->planes; z++)
        {
          const float amount = (float) (int32_t) ((uint32_t) *sum - GT_POOL_ZERO) * unit;
          float *sample = gt_settled (image + offset);

          /* For an atomicAdd, nvcc would move the arithmetic under the test. */
          asm volatile("{ .reg .pred p; setp.neu.f32 p, %1, 0.0; @p red.global.add.f32 [%0], %1; }"
                       :
                       : "l"(sample), "f"(amount));
          if (clears)
            *sum = GT_POOL_ZERO;
          offset = gt_settled (offset + strides.plane);
          sum += region->strides.plane;
        }
    }
}

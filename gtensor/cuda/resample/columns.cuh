/* What the kernels for axis-aligned resampling share. */

#pragma once

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/weights.h"

/* The lowest start of some columns, and how far the others go beyond it. A whole warp calls it. */
static __device__ __forceinline__ int64_t
gt_find_starts (const int64_t *starts, int columns, int *spread)
{
  const int64_t first = starts[0];
  int lowest = 0, highest = 0;

  GT_ROLLED
  for (int x = threadIdx.x; x < columns; x += GT_WARP)
    {
      lowest = min (lowest, (int) (starts[x] - first));
      highest = max (highest, (int) (starts[x] - first));
    }
  lowest = -gt_warp_max (-lowest);
  *spread = gt_warp_max (highest) - lowest;
  return first + lowest;
}

/* The columns of a chunk, if a row is cut evenly into chunks that span up to `capacity` elements.
 */
static inline int64_t
gt_columns_per_chunk (const GtSeparablePlan *plan, int64_t capacity)
{
  const int64_t length = plan->columns.target_length;
  const bool whole_rows =
      !gt_table_wraps (&plan->columns) && plan->columns.extension.length * plan->inner <= capacity;
  const int64_t most = whole_rows ? length : gt_columns_that_fit (plan, capacity);

  return gt_ceil_div (length, gt_ceil_div (length, GT_MIN (most, 4 * capacity)));
}

/* Runs a plan from bytes to bytes in integers, or returns false if those would not do. */
bool gt_cuda_resample_bytes (GtContext *context, const GtSeparablePlan *plan);

/* Runs a plan that picks. It needs no tables. */
void gt_cuda_pick_nearest (GtContext *context, const GtSeparablePlan *plan);

/* Applies a plan's tables window by window, or returns false if that would be slower. */
bool GT_PER_REAL (gt_cuda_resample_windows) (GtContext *context, const GtSeparablePlan *plan);

/* What the coordinate kernels share. */

#pragma once

#include "gtensor/cuda/launch.cuh"

/* The instance of `kernel<width>` for a width, where 0 stands for any. */
#define GT_KERNEL_FOR_WIDTH(kernel, width)                                                         \
  ((width) == 3 ? kernel<3> : (width) == 4 ? kernel<4> : kernel<0>)

/* The same for `kernel<width, packed>`. */
#define GT_KERNEL_FOR_TABLE(kernel, table)                                                         \
  (!(table)->packed           ? ((table)->keys.width == 3 ? kernel<3, false> : kernel<0, false>)   \
   : (table)->keys.width == 3 ? kernel<3, true>                                                    \
   : (table)->keys.width == 4 ? kernel<4, true>                                                    \
                              : kernel<0, true>)

static __device__ __forceinline__ void
gt_load_row (uint64_t *values, const GtRows *rows, int width, int64_t row)
{
  if (rows->dtype == GTENSOR_DTYPE_INT32)
    {
      GT_FOR_COLUMNS (column, width)
        values[column] =
            gt_load_whole (GTENSOR_DTYPE_INT32, rows->data, gt_rows_index (rows, row, column));
    }
  else
    {
      GT_FOR_COLUMNS (column, width)
        values[column] = gt_rows_get (rows, row, column);
    }
}

static __device__ __forceinline__ GtKey
gt_make_key (const GtTable *table, bool packed, const uint64_t *values, int width)
{
  uint64_t tag = 0;

  GT_FOR_COLUMNS (column, width)
    tag = gt_tag_add (table, packed, tag, column, values[column]);
  tag = gt_tag_finish (table, packed, tag);
  return { tag, gt_table_home (table, tag), values, 1, width };
}

/* Threads for steps that are too short to be worth a thread each, once there are enough to fill
 * the device. */
static inline int64_t
gt_threads_for (int64_t steps)
{
  return GT_MAX (GT_MIN (steps, 1 << 20), steps / 4);
}

template <typename Plan, void (*step) (const Plan *, int64_t)>
static __global__ void
gt_run_steps (const __grid_constant__ Plan plan, int64_t count)
{
  GT_GRID_STRIDE (i, count)
    step (&plan, i);
}

/* Runs every step of a function from math/. */
template <typename Plan, void (*step) (const Plan *, int64_t)>
static void
gt_launch_steps (const GtContext *context, const Plan *plan, int64_t count)
{
  gt_launch (context, gt_run_steps<Plan, step>, gt_threads_for (count), *plan, count);
}

/* Calls a CUB function once to learn how much scratch memory it needs, then with that memory. */
template <typename Call>
static bool
gt_run_with_scratch (GtContext *context, Call call)
{
  size_t size = 0;

  call (NULL, size);
  void *scratch = context->allocate (context, size);
  if (scratch)
    call (scratch, size);
  return scratch != NULL;
}

/* Launching kernels, and the 64-bit loops that let one launch cover any amount of work. */

#pragma once

#include "gtensor/cuda/kernels.h"

#include <cuda_runtime.h>

#define GT_BLOCK_THREADS 256
#define GT_MAX_BLOCKS (1 << 30)

/* Each step goes to one thread of a 1-D grid, neighbouring steps to neighbouring threads. */
#define GT_GRID_STRIDE(i, count)                                                                   \
  for (int64_t i = (int64_t) blockIdx.x * blockDim.x + threadIdx.x; i < (count);                   \
       i += (int64_t) gridDim.x * blockDim.x)

/* Each step goes to one block. */
#define GT_BLOCK_STRIDE(i, count) for (int64_t i = blockIdx.x; i < (count); i += gridDim.x)

static inline cudaStream_t
gt_stream (const GtContext *context)
{
  return (cudaStream_t) context->stream;
}

/* For a kernel that loops with GT_BLOCK_STRIDE over `blocks` steps. */
template <typename... Parameters, typename... Arguments>
static void
gt_launch_blocks (const GtContext *context, void (*kernel) (Parameters...), int64_t blocks,
                  dim3 threads, size_t shared_bytes, const Arguments &...arguments)
{
  if (shared_bytes > 32 << 10)
    cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int) shared_bytes);
  if (blocks > 0)
    kernel<<<(unsigned) GT_MIN (blocks, GT_MAX_BLOCKS), threads, shared_bytes,
             gt_stream (context)>>> (arguments...);
}

/* For a kernel that loops with GT_GRID_STRIDE: `threads` is the number of steps, or a fraction of
 * it to give each thread several. */
template <typename... Parameters, typename... Arguments>
static void
gt_launch (const GtContext *context, void (*kernel) (Parameters...), int64_t threads,
           const Arguments &...arguments)
{
  gt_launch_blocks (context, kernel, gt_ceil_div (threads, GT_BLOCK_THREADS), GT_BLOCK_THREADS, 0,
                    arguments...);
}

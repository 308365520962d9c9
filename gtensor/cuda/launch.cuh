/* Launching kernels, and the 64-bit loops that let one launch cover any amount of work. */

#pragma once

#include "gtensor/cuda/kernels.h"

#include <cuda_runtime.h>
#include <pthread.h>

#define GT_WARP 32
#define GT_WHOLE_WARP 0xffffffffU
#define GT_BLOCK_THREADS 256
#define GT_BLOCK_WARPS (GT_BLOCK_THREADS / GT_WARP)
#define GT_MAX_BLOCKS (1 << 30)

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define GT_RESIDENT_THREADS 2048
#elif __CUDA_ARCH__ > 800
#define GT_RESIDENT_THREADS 1536
#else
#define GT_RESIDENT_THREADS 1024
#endif

/* Limits registers so that `blocks` share a multiprocessor, or as many as it can hold. */
#define GT_LAUNCH_BOUNDS(threads, blocks)                                                          \
  __launch_bounds__ (threads, GT_MIN (blocks, GT_RESIDENT_THREADS / (threads)))

/* Each step goes to one thread of a 1-D grid, neighbouring steps to neighbouring threads. */
#define GT_GRID_STRIDE(i, count)                                                                   \
  for (int64_t i = (int64_t) blockIdx.x * blockDim.x + threadIdx.x; i < (count);                   \
       i += (int64_t) gridDim.x * blockDim.x)

/* Each step goes to one block. */
#define GT_BLOCK_STRIDE(i, count) for (int64_t i = blockIdx.x; i < (count); i += gridDim.x)

static __device__ __forceinline__ __attribute__ ((unused)) int32_t
gt_warp_max (int32_t value)
{
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync (GT_WHOLE_WARP, value);
#else
  for (int distance = 1; distance < GT_WARP; distance *= 2)
    value = max (value, __shfl_xor_sync (GT_WHOLE_WARP, value, distance));
  return value;
#endif
}

static inline cudaStream_t
gt_stream (const GtContext *context)
{
  return (cudaStream_t) context->stream;
}

template <typename... Parameters, typename... Arguments>
static void
gt_launch_grid (const GtContext *context, void (*kernel) (Parameters...), dim3 blocks, dim3 threads,
                size_t shared_bytes, const Arguments &...arguments)
{
  /* All threads share a kernel's limit, so none may lower it before this launch is queued. */
  static pthread_mutex_t limit_mutex = PTHREAD_MUTEX_INITIALIZER;
  const bool sets_limit = shared_bytes > 32 << 10;

  if (sets_limit)
    {
      pthread_mutex_lock (&limit_mutex);
      cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            (int) shared_bytes);
    }
  kernel<<<blocks, threads, shared_bytes, gt_stream (context)>>> (arguments...);
  if (sets_limit)
    pthread_mutex_unlock (&limit_mutex);
}

/* For a kernel that loops with GT_BLOCK_STRIDE over `blocks` steps. */
template <typename... Parameters, typename... Arguments>
static void
gt_launch_blocks (const GtContext *context, void (*kernel) (Parameters...), int64_t blocks,
                  dim3 threads, size_t shared_bytes, const Arguments &...arguments)
{
  if (blocks > 0)
    gt_launch_grid (context, kernel, (unsigned) GT_MIN (blocks, GT_MAX_BLOCKS), threads,
                    shared_bytes, arguments...);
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

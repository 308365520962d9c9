/* The copies of the resampling kernels for each precision. */

#pragma once

#include "gtensor/cuda/launch.cuh"

#define GT_DECLARE_COPIES(name, Plan)                                                              \
  void gt_cuda_##name##_f32 (GtContext *context, const Plan *plan);                                \
  void gt_cuda_##name##_f64 (GtContext *context, const Plan *plan);
GT_RESAMPLE_KERNELS (GT_DECLARE_COPIES)
#undef GT_DECLARE_COPIES

#define GT_WARP 32
#define GT_WHOLE_WARP 0xffffffffU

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

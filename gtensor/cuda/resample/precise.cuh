/* The copies of the resampling kernels for each precision. */

#pragma once

#include "gtensor/cuda/launch.cuh"

#define GT_DECLARE_COPIES(name, Plan)                                                              \
  void gt_cuda_##name##_f32 (GtContext *context, const Plan *plan);                                \
  void gt_cuda_##name##_f64 (GtContext *context, const Plan *plan);
GT_RESAMPLE_KERNELS (GT_DECLARE_COPIES)
#undef GT_DECLARE_COPIES

/* Picks each resampling kernel's copy for the plan's precision. */

#include "gtensor/cuda/resample/precise.cuh"

#define DISPATCH(name, Plan)                                                                       \
  void gt_cuda_##name (GtContext *context, const Plan *plan)                                       \
  {                                                                                                \
    (plan->in_double ? gt_cuda_##name##_f64 : gt_cuda_##name##_f32) (context, plan);               \
  }

GT_RESAMPLE_KERNELS (DISPATCH)

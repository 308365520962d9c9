/* Picks each resampling kernel's copy for the plan's precision and this CPU. */

#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/resample/hot.h"

#define DISPATCH(name, Plan)                                                                       \
  void gt_cpu_##name (GtContext *context, const Plan *plan)                                        \
  {                                                                                                \
    GT_PICK_REAL (gt_cpu_##name, plan->in_double) (context, plan);                                 \
  }

GT_RESAMPLE_KERNELS (DISPATCH)

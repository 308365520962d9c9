/* Picks each coordinate kernel's copy for this CPU. */

#include "gtensor/cpu/kernels.h"

#include "gtensor/cpu/coordinates/kernels.h"

#define DEFINE_KERNEL(name, Plan)                                                                  \
  void gt_cpu_##name (GtContext *context, const Plan *plan)                                        \
  {                                                                                                \
    GT_PICK (gt_cpu_##name) (context, plan);                                                       \
  }
GT_COORDINATE_KERNELS (DEFINE_KERNEL)

/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/alpha.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/lines.h"

#define DEFINE_KERNEL(name, Plan, body, steps)                                                     \
  static __global__ void name (const __grid_constant__ Plan plan, int64_t count)                   \
  {                                                                                                \
    GT_GRID_STRIDE (step, count)                                                                   \
      body (&plan, step);                                                                          \
  }                                                                                                \
                                                                                                   \
  void GT_PER_REAL (gt_cuda_##name) (GtContext * context, const Plan *plan)                        \
  {                                                                                                \
    gt_launch (context, name, steps, *plan, steps);                                                \
  }

DEFINE_KERNEL (sum_line_ends, GtLineEndPlan, gt_sum_line_end, gt_loop_size (&plan->lines))
DEFINE_KERNEL (weigh_alpha, GtAlphaPlan, gt_weigh_pixel, gt_loop_size (&plan->pixels))
DEFINE_KERNEL (compose_field, GtFieldPlan, gt_compose_vector, gt_field_size (plan))
DEFINE_KERNEL (resample_lines, GtSeparablePlan, gt_resample_lines_at, plan->columns.target_length)

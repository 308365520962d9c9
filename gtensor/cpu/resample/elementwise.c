/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/math/alpha.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/weights.h"

#define DEFINE_KERNEL(name, Plan, body, steps, grain)                                              \
  static void name (const void *data, int64_t begin, int64_t end, int worker)                      \
  {                                                                                                \
    const Plan plan = *(const Plan *) data;                                                        \
                                                                                                   \
    for (int64_t step = begin; step < end; step++)                                                 \
      body (&plan, step);                                                                          \
  }                                                                                                \
                                                                                                   \
  void GT_HOT_REAL (gt_cpu_##name) (GtContext * context, const Plan *plan)                         \
  {                                                                                                \
    gt_parallel_for (context, steps, grain, name, plan);                                           \
  }

DEFINE_KERNEL (sum_line_ends, GtLineEndPlan, gt_sum_line_end, gt_loop_size (&plan->lines), 4096)
DEFINE_KERNEL (weigh_alpha, GtAlphaPlan, gt_weigh_pixel, gt_loop_size (&plan->pixels), 16384)
DEFINE_KERNEL (compose_field, GtFieldPlan, gt_compose_vector, gt_field_size (plan), 8192)
DEFINE_KERNEL (tabulate, GtTabulatePlan, gt_tabulate_output, plan->table.target_length,
               gt_ceil_div (2048, plan->table.taps))

/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/alpha.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/lines.h"
#include "gtensor/math/transposed.h"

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
DEFINE_KERNEL (tabulate_forward, GtTransposePlan, gt_tabulate_forward, plan->forward.target_length)
DEFINE_KERNEL (tabulate_transposed, GtTransposePlan, gt_tabulate_transposed,
               plan->transposed.target_length)

/* Constants take the loops and tests out of a `linear` kernel of reals, and its divisions unless it
 * `antialiases`. */
template <bool linear, bool antialiases>
static __global__ void
resample_lines (const __grid_constant__ GtSeparablePlan given)
{
  GtSeparablePlan known = given;

  known.columns.order = known.outer.rank = 1;
  known.columns.stretch = antialiases ? given.columns.stretch : 1;
  known.source_dtype = known.target_dtype = GT_REAL_DTYPE;
  GT_GRID_STRIDE (output, given.columns.target_length)
    gt_resample_lines_at (linear ? &known : &given, output);
}

void
GT_PER_REAL (gt_cuda_resample_lines) (GtContext *context, const GtSeparablePlan *plan)
{
  const GtWeightTable *table = &plan->columns;

  if (table->order != 1 || plan->outer.rank > 1 || plan->source_dtype != GT_REAL_DTYPE
      || plan->target_dtype != GT_REAL_DTYPE)
    gt_launch (context, resample_lines<false, true>, table->target_length, *plan);
  else
    gt_launch (context,
               table->stretch == 1 ? resample_lines<true, false> : resample_lines<true, true>,
               gt_ceil_div (table->target_length, table->taps <= 4 ? 4 : 1), *plan);
}

/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/math/alpha.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/weights.h"

GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_sum_line_ends), GtLineEndPlan, gt_sum_line_end,
                       gt_loop_size (&plan->lines), 4096)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_weigh_alpha), GtAlphaPlan, gt_weigh_pixel,
                       gt_loop_size (&plan->pixels), 16384)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_compose_field), GtFieldPlan, gt_compose_vector,
                       gt_field_size (plan), 8192)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_tabulate), GtTabulatePlan, gt_tabulate_output,
                       plan->table.target_length, gt_ceil_div (2048, plan->table.taps))

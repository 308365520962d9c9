/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/transposed.h"

GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_sum_line_ends), GtLineEndPlan, gt_sum_line_end,
                       gt_loop_size (&plan->lines), 4096)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_compose_field), GtFieldPlan, gt_compose_vector,
                       gt_field_size (plan), 8192)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_tabulate_forward), GtTransposePlan, gt_tabulate_forward,
                       plan->forward.target_length, 4096)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_tabulate_transposed), GtTransposePlan,
                       gt_tabulate_transposed, plan->transposed.target_length, 2048)

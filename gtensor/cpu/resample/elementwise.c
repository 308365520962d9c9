/* The resampling kernels that only run a body from math/ at each step. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/math/field.h"
#include "gtensor/math/filter.h"
#include "gtensor/math/lines.h"

GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_sum_line_ends), GtLineEndPlan, gt_sum_line_end,
                       gt_loop_size (&plan->lines), 4096)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_compose_field), GtFieldPlan, gt_compose_vector,
                       gt_field_size (plan), 8192)
GT_DEFINE_STEP_KERNEL (GT_HOT_REAL (gt_cpu_resample_lines), GtSeparablePlan, gt_resample_lines_at,
                       plan->columns.target_length, gt_ceil_div (16384, plan->columns.taps))

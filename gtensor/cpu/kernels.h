/* The CPU backend's kernels. */

#pragma once

#include "gtensor/plans/kernels.h"

#define GT_DECLARE_KERNEL(name, Plan) void gt_cpu_##name (GtContext *context, const Plan *plan);
GT_KERNELS (GT_DECLARE_KERNEL)
#undef GT_DECLARE_KERNEL

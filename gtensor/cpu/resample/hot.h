/* The copies of the resampling kernels for each precision and instruction set. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/plans/context.h"
#include "gtensor/plans/resample.h"

#define GT_DECLARE_COPIES(name, Plan)                                                              \
  GT_DECLARE_HOT_REAL (void, gt_cpu_##name, GtContext *context, const Plan *plan);
GT_RESAMPLE_KERNELS (GT_DECLARE_COPIES)
#undef GT_DECLARE_COPIES

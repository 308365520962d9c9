/* Every kernel that a backend provides, as X (name, plan type).
 *
 * A backend defines `void gt_<backend>_<name> (GtContext *, const Plan *)` for each. Plans are
 * valid by the time they get there. */

#pragma once

#include "gtensor/plans/compare.h"
#include "gtensor/plans/context.h"
#include "gtensor/plans/coordinates.h"
#include "gtensor/plans/copy.h"
#include "gtensor/plans/index.h"
#include "gtensor/plans/resample.h"

#define GT_KERNELS(X)                                                                              \
  GT_COPY_KERNELS (X)                                                                              \
  GT_RESAMPLE_KERNELS (X)                                                                          \
  GT_COMPARE_KERNELS (X)                                                                           \
  GT_INDEX_KERNELS (X)                                                                             \
  GT_COORDINATE_KERNELS (X)

typedef struct
{
#define GT_KERNEL_MEMBER(name, Plan) void (*name) (GtContext * context, const Plan *plan);
  GT_KERNELS (GT_KERNEL_MEMBER)
#undef GT_KERNEL_MEMBER
} GtKernels;

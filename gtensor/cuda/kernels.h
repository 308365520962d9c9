/* The CUDA backend's kernels. Each queues its work on the context's stream, and the backend
 * collects launch errors afterwards. */

#pragma once

#include "gtensor/plans/kernels.h"

GT_BEGIN_DECLS

#define GT_DECLARE_KERNEL(name, Plan) void gt_cuda_##name (GtContext *context, const Plan *plan);
GT_KERNELS (GT_DECLARE_KERNEL)
#undef GT_DECLARE_KERNEL

GT_END_DECLS

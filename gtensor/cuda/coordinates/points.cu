/* Placing points on a lattice. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/lattice.h"

template <int tuned_width>
static __global__ void
quantize (const __grid_constant__ GtQuantizePlan plan)
{
  GT_GRID_STRIDE (point, plan.points.count)
    gt_quantize_point (&plan, tuned_width ? tuned_width : plan.points.width, point);
}

void
gt_cuda_quantize (GtContext *context, const GtQuantizePlan *plan)
{
  cudaMemsetAsync (plan->too_far, 0xff, sizeof *plan->too_far, gt_stream (context));
  gt_launch (context, GT_KERNEL_FOR_WIDTH (quantize, plan->points.width),
             gt_threads_for (plan->points.count), *plan);
}

void
gt_cuda_center (GtContext *context, const GtCenterPlan *plan)
{
  gt_launch_steps<GtCenterPlan, gt_center_row> (context, plan, plan->cells.count);
}

static __global__ void
weigh (const __grid_constant__ GtCornerPlan plan, int dimensions)
{
  GT_GRID_STRIDE (point, plan.points.count)
    if (dimensions == 3)
      gt_weigh_point (&plan, 3, point);
    else
      gt_weigh_point (&plan, dimensions, point);
}

void
gt_cuda_weigh (GtContext *context, const GtCornerPlan *plan)
{
  gt_launch (context, weigh, plan->points.count, *plan, plan->points.width - plan->points.batched);
}

/* Placing points on a lattice. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/lattice.h"

void
gt_cuda_quantize (GtContext *context, const GtQuantizePlan *plan)
{
  cudaMemsetAsync (plan->report, 0xff, sizeof *plan->report, gt_stream (context));
  gt_launch_steps<GtQuantizePlan, gt_quantize_point> (context, plan, plan->points.count);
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

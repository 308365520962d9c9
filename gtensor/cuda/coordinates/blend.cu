/* Summing the weighted features of the corners round each point. */

#include "gtensor/cuda/launch.cuh"
#include "gtensor/math/loop.h"
#include "gtensor/math/real.h"

template <int lanes> struct alignas (lanes * sizeof (GtReal)) Reals
{
  GtReal items[lanes];
};

/* A thread does `lanes` channels of one point. */
template <int lanes>
static __global__ void
GT_PER_REAL (blend) (const __grid_constant__ GtCornerPlan plan)
{
  const int64_t per_point = plan.channels / lanes;

  GT_GRID_STRIDE (step, plan.points.count * per_point)
    {
      int64_t point = step;
      const int64_t part = gt_take_digit (&point, per_point);
      Reals<lanes> sum = {};

#pragma unroll 4
      for (int corner = 0; corner < plan.n_corners; corner++)
        {
          const int64_t at = corner * plan.points.count + point;
          const int32_t row = plan.corners[at];

          if (row >= 0)
            {
              const Reals<lanes> tap =
                  ((const Reals<lanes> *) plan.features)[row * per_point + part];

              GT_UNROLLED_FOR (lane, lanes)
                sum.items[lane] += ((const GtReal *) plan.weights)[at] * tap.items[lane];
            }
        }
      ((Reals<lanes> *) plan.result)[step] = sum;
    }
}

void
GT_PER_REAL (gt_cuda_blend) (GtContext *context, const GtCornerPlan *plan)
{
  const int lanes = 16 / sizeof (GtReal);
  const int64_t elements = plan->points.count * plan->channels;

  if (plan->channels % lanes == 0
      && ((uintptr_t) plan->features | (uintptr_t) plan->result) % 16 == 0)
    gt_launch (context, GT_PER_REAL (blend) < lanes >, elements / lanes, *plan);
  else
    gt_launch (context, GT_PER_REAL (blend) < 1 >, elements, *plan);
}

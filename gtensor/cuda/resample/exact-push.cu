/* The deterministic way to run any push.
 *
 * Integer sums do not depend on the order of their terms. The scale is the largest power of two at
 * which all the values together cannot overflow. */

#include "gtensor/cuda/resample/tile.cuh"

#include <initializer_list>

static __global__ void
find_largest (const __grid_constant__ GtSamplePlan plan, int64_t points, int64_t count,
              double *largest)
{
  double most = 0;

  GT_GRID_STRIDE (step, count)
    {
      int64_t item = step, of_point[GT_LOOP_OPERANDS], of_item[GT_LOOP_OPERANDS];

      gt_loop_offsets (&plan.points, plan.points.rank, gt_take_digit (&item, points), of_point);
      gt_loop_offsets (&plan.batch, plan.batch.rank, item, of_item);
      for (int64_t c = 0; c < plan.channels; c++)
        {
          GtReal value = gt_load_real (plan.value_dtype, plan.values,
                                       of_item[GT_SAMPLE_VALUES] + of_point[GT_SAMPLE_VALUES]
                                           + c * plan.value_channel_stride);
          most = isfinite (value) ? fmax (most, fabs ((double) value)) : most;
        }
    }

  /* Doubles that are not negative order like their bits. */
  if (most > *(volatile double *) largest)
    atomicMax ((long long *) largest, __double_as_longlong (most));
}

/* The values of a count are one value, repeated. */
static GtSamplePlan
without_repeats (GtSamplePlan plan)
{
  for (GtLoop *loop : { &plan.batch, &plan.points })
    for (int axis = 0; axis < loop->rank; axis++)
      loop->shape[axis] = loop->strides[GT_SAMPLE_VALUES][axis] ? loop->shape[axis] : 1;
  return plan;
}

static __global__ void
largest_to_scale (double *scale, int64_t points)
{
  int exponent;

  frexp (*scale, &exponent);
  *scale = ldexp (1.0, GT_MIN (62 - exponent - (64 - __clzll (points)), 1000));
}

static __global__ void
add_exact_sums (GtReal *image, const int64_t *sums, int64_t count, const double *scale)
{
  const double unit = 1 / *scale;

  GT_GRID_STRIDE (i, count)
    image[i] += (GtReal) ((double) sums[i] * unit);
}

void
GT_PER_REAL (gt_push_exactly) (GtContext *context, const GtSamplePlan *plan)
{
  const GtSamplePlan values = without_repeats (*plan);
  const int64_t points = gt_loop_size (&values.points),
                count = points * gt_loop_size (&values.batch);
  const size_t size = (plan->image_size + 1) * sizeof (int64_t);
  int64_t *sums = (int64_t *) context->allocate (context, size);
  GtTiles tiles = {};

  if (!sums)
    return;

  double *scale = (double *) (sums + plan->image_size);
  cudaMemsetAsync (sums, 0, size, gt_stream (context));
  gt_launch (context, find_largest, GT_MIN (count, 1 << 18), values, points, count, scale);
  gt_launch_blocks (context, largest_to_scale, 1, 1, 0, scale, gt_loop_size (&plan->points));

  tiles.sink.exact = sums;
  tiles.exact_scale = scale;
  GT_PER_REAL (gt_run_sampling) (context, plan, tiles);
  gt_launch (context, add_exact_sums, gt_ceil_div (plan->image_size, 4), (GtReal *) plan->image,
             sums, plan->image_size, scale);
}

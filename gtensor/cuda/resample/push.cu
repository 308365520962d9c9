/* Tuned kernels that push, and the deterministic way to run any push. */

#include "gtensor/cuda/resample/walk.cuh"

template <int width>
GT_DEVICE_INLINE void
add_window (const GtSink *sink, GtTapWindow *window, int64_t first, GtWindowStrides strides,
            int rank, GtReal value)
{
#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
        GT_UNROLLED_FOR (x, width)
          {
            const GtReal weight = gt_window_weight (window, rank - 3, 0)
                                  * gt_window_weight (window, rank - 2, y)
                                  * window->weights[rank - 1][x];

            if (weight != 0)
              gt_sink_add (sink, first, z * strides.plane + y * strides.row + x * strides.column,
                           weight * value);
          }
      gt_next_plane (window, rank, width);
    }
}

/* Atomic additions are what limits a push. In a smooth field, a point's right-hand taps are mostly
 * the left-hand ones of the next thread, which can add both at once. */
GT_DEVICE_INLINE void
add_shared_window (GtReal *image, const GtTapWindow *window, GtWindowStrides strides, GtReal value)
{
  const unsigned active = __activemask (), lane = (threadIdx.y * blockDim.x + threadIdx.x
                                                   + threadIdx.z * blockDim.x * blockDim.y)
                                                  % GT_WARP;
  const int32_t previous = __shfl_up_sync (active, window->offset, 1);
  const bool takes =
      lane > 0 && active >> (lane - 1) & 1 && previous + strides.column == window->offset;
  const bool gives = __ballot_sync (active, takes) >> lane & 2;

  GT_UNROLLED_FOR (row, 4)
    {
      GtReal *left = image + (window->offset + row / 2 * strides.plane + row % 2 * strides.row);
      const GtReal share = value * window->weights[0][row / 2] * window->weights[1][row % 2];
      const GtReal right = share * window->weights[2][1], given = __shfl_up_sync (active, right, 1);

      atomicAdd (left, share * window->weights[2][0] + (takes ? given : 0));
      if (!gives)
        atomicAdd (left + strides.column, right);
    }
}

/* A lean kernel is linear, in three dimensions, pushes reals, and is not deterministic. */
template <int rank, int width, bool lean> struct Push : GtVisit<rank, width, lean>
{
  static constexpr int unroll = 1;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtSink sink = gt_tiles_sink (tiles);
    const GtWindowStrides strides = gt_window_strides (plan, rank);
    GtTapWindow window = gt_find_window (plan, point, rank, width, Push::order, false, folds);

    GT_ROLLED
    for (int c = 0; c < (int) plan->channels && window.summed; c++)
      {
        const int64_t image = point->image + c * plan->image_channel_stride;
        const GtReal value = gt_load_real (lean ? GT_REAL_DTYPE : plan->value_dtype, plan->values,
                                           point->values + c * plan->value_channel_stride);

        if (lean && !folds && plan->channels == 1 && isfinite (value))
          add_shared_window (sink.image + image, &window, strides, value);
        else
          add_window<width> (&sink, &window, image + window.offset, strides, rank, value);
      }
    return !window.stray;
  }
};

GtTunedKernel
GT_PER_REAL (gt_choose_push) (const GtSamplePlan *plan)
{
#if GT_REAL_BITS == 32
  if (plan->rank == 3 && gt_is_lean (plan, 1) && plan->value_dtype == GT_REAL_DTYPE
      && !plan->deterministic)
    return gt_tuned_kernel<Push<3, 2, true>>;
#endif

#define PUSH_IF(RANK, WIDTH)                                                                       \
  if (plan->rank == RANK && plan->width == WIDTH)                                                  \
    return gt_tuned_kernel<Push<RANK, WIDTH, false>>;
  GT_COMMON_WINDOW_SHAPES (PUSH_IF)
  return NULL;
}

/* Integer sums do not depend on the order of their terms. The scale is the largest power of two at
 * which all the values together cannot overflow. */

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
  GT_GRID_STRIDE (i, count)
    if (sums[i] != 0)
      image[i] += (GtReal) ((double) sums[i] / *scale);
}

void
GT_PER_REAL (gt_push_exactly) (GtContext *context, const GtSamplePlan *plan)
{
  const int64_t points = gt_loop_size (&plan->points), count = points * gt_loop_size (&plan->batch);
  const size_t size = (plan->image_size + 1) * sizeof (int64_t);
  int64_t *sums = (int64_t *) context->allocate (context, size);
  GtTiles tiles = {};

  if (!sums)
    return;

  double *scale = (double *) (sums + plan->image_size);
  cudaMemsetAsync (sums, 0, size, gt_stream (context));
  gt_launch (context, find_largest, GT_MIN (count, 1 << 18), *plan, points, count, scale);
  gt_launch_blocks (context, largest_to_scale, 1, 1, 0, scale, points);

  tiles.sink.exact = sums;
  tiles.exact_scale = scale;
  GT_PER_REAL (gt_run_sampling) (context, plan, tiles);
  gt_launch (context, add_exact_sums, gt_ceil_div (plan->image_size, 4), (GtReal *) plan->image,
             sums, plan->image_size, scale);
}

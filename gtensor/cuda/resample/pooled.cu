/* A push is limited by atomic additions in global memory. Neighbouring points mostly add to the
 * same samples, so a block pools its points' shares in shared memory and adds each sample's sum
 * once.
 *
 * Shared memory adds only integers quickly, so the pool is in fixed point, with a step of at most
 * 2^-25 of the block's largest value: finer than a float's. Values that would keep too few bits go
 * past the pool, as all do if it overflows. */

#include "gtensor/cuda/resample/grad.cuh"
#include "gtensor/cuda/resample/push.cuh"

enum
{
  POOL_STEPS = 4,
  POOL_SIZE = 6 << 10,
  VALUE_BITS = 26,
  FEWEST_BITS = 14,

  /* A sum that nears overflow turns negative. */
  POOL_ZERO = 1 << 30,
};

typedef struct
{
  int32_t sums[POOL_SIZE];
  int32_t ends[GT_BLOCK_WARPS][2 * GT_TUNED_RANK + 2];
} Pool;

/* The part of the image that the pool stands for. */
typedef struct
{
  int32_t corner[GT_TUNED_RANK];
  GtWindowStrides strides;
  int planes;
  bool fits;
} Region;

/* Replaces each number by the largest of its kind in the block. */
template <int count>
GT_DEVICE_INLINE void
block_max (Pool *pool, int32_t (&numbers)[count])
{
  const int thread = gt_thread_in_block ();

  GT_UNROLLED_FOR (i, count)
    {
      numbers[i] = gt_warp_max (numbers[i]);
      if (thread % GT_WARP == 0)
        pool->ends[thread / GT_WARP][i] = numbers[i];
    }
  __syncthreads ();
  GT_UNROLLED_FOR (i, count)
    numbers[i] = gt_warp_max (pool->ends[thread % GT_BLOCK_WARPS][i]);
}

/* `ends` has the complement of the lowest cell, and the highest, of each axis. */
GT_DEVICE_INLINE Region
find_region (const GtSamplePlan *plan, const int32_t *ends, int rank, int width)
{
  int32_t shape[GT_TUNED_RANK] = { 1, 1, 1 };
  Region region;

  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];

      region.corner[d] = GT_CLAMP (~ends[2 * d], axis->first_inner, axis->last_inner);
      shape[GT_TUNED_RANK - rank + d] = min (
          GT_CLAMP (ends[2 * d + 1], region.corner[d], axis->last_inner) - region.corner[d] + width,
          1 << 10);
    }
  region.strides = { shape[1] * shape[2], shape[2], 1 };
  region.planes = shape[0];
  region.fits =
      shape[0] * region.strides.plane <= POOL_SIZE && (shape[0] | shape[1] | shape[2]) < 1 << 10;
  return region;
}

/* Adds the sums, times `unit`, to the image from `first` on. */
GT_DEVICE_INLINE void
drain (Pool *pool, const Region *region, float *image, int32_t first, GtWindowStrides strides,
       float unit, bool clears)
{
  const float rows_per_sum = __frcp_rn ((float) region->strides.row);

  GT_ROLLED
  for (int i = gt_thread_in_block (); i < region->strides.plane; i += GT_BLOCK_THREADS)
    {
      const int y = (int) ((i + 0.5F) * rows_per_sum), x = i - y * region->strides.row;
      float *sample = image + (first + y * strides.row + x * strides.column);
      int32_t *sum = &pool->sums[i];

#pragma unroll 2
      for (int z = 0; z < region->planes;
           z++, sample += strides.plane, sum += region->strides.plane)
        {
          const int32_t count = (int32_t) ((uint32_t) *sum - POOL_ZERO);

          /* nvcc would branch round an atomicAdd. */
          asm volatile(
              "{ .reg .pred p; setp.ne.s32 p, %2, 0; @p red.global.add.f32 [%0], %1; }" ::"l"(
                  sample),
              "f"((float) count * unit), "r"(count));
          if (clears)
            *sum = POOL_ZERO;
        }
    }
}

/* A step that a thread does not have repeats another, so that all loads go out together. */
GT_DEVICE_INLINE int32_t
offset_of_step (const GtWalk *walk, int operand, int32_t change, int step)
{
  return gt_settled (walk->steps > 0 ? walk->offsets[operand] + min (step, walk->steps - 1) * change
                                     : 0);
}

/* Loads a channel, and returns the bits of its largest finite magnitude. */
GT_DEVICE_INLINE int32_t
load_values (const GtTiles *tiles, const float *channel, const GtWalk *walk, float *values)
{
  float largest = 0;

  GT_UNROLLED_FOR (step, POOL_STEPS)
    values[step] =
        __ldg (channel + offset_of_step (walk, GT_SAMPLE_VALUES, tiles->value_step, step));
  GT_UNROLLED_FOR (step, POOL_STEPS)
    largest = isfinite (values[step]) ? fmaxf (largest, fabsf (values[step])) : largest;
  return walk->steps > 0 ? __float_as_int (largest) : 0;
}

/* With `backward` it also finds the gradient by the grid. */
template <int rank, int width, bool backward, bool one_channel>
struct PooledPush : GtVisit<rank, width, true>
{
  static constexpr int order = width - 1;
  static constexpr int steps = POOL_STEPS;
  static constexpr int blocks = one_channel && !backward ? 5 : 4;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtSink sink = { tiles->sink.image };

    return (!backward || gt_grad_point<width> (plan, tiles, point, rank, order, true))
           && gt_push_point<width> (plan, tiles, &sink, point, rank, order);
  }

  /* Pools one channel. Returns the steps whose values must go past the pool. */
  GT_DEVICE_INLINE unsigned
  pool_values (Pool *pool, const Region *region, const GtPoint *points, unsigned inner,
               const float *values, float scale, bool *overflows)
  {
    unsigned past = 0;
    int32_t seen = 0;

    GT_UNROLLED_FOR (step, POOL_STEPS)
      {
        const float value = values[step] * scale;
        const int32_t strides[] = { region->strides.plane, region->strides.row, 1 };
        int32_t *first = pool->sums;
        GtTapWindow window;

        GT_UNROLLED_FOR (d, rank)
          {
            gt_spline_weights (order, width, false, points[step].fractions[d], window.weights[d],
                               1);
            first +=
                (points[step].cells[d] - region->corner[d]) * strides[GT_TUNED_RANK - rank + d];
          }
        if (inner >> step & 1 && fabsf (value) >= 1 << FEWEST_BITS && isfinite (value))
          gt_for_taps<width> (&window, region->strides, rank, value,
                              [&] (int32_t tap, float a, float b) {
                                seen |= atomicAdd (first + tap, __float2int_rn (a * b));
                              });
        else
          past |= values[step] != 0 ? 1U << step : 0;
      }
    *overflows = __syncthreads_or (seen < 0);
    return *overflows ? inner : past & inner;
  }

  /* Finds the points and the `ends` of their cells. */
  GT_DEVICE_INLINE void
  locate (const GtSamplePlan *plan, const GtTiles *tiles, const GtWalk *walk, GtPoint *points,
          int32_t *ends)
  {
    float entries[POOL_STEPS][rank];

    GT_UNROLLED_FOR (step, POOL_STEPS)
      {
        points[step] = gt_point_at (walk, threadIdx, step);
        points[step].values += step * tiles->value_step;
        points[step].coordinates += step * tiles->coordinate_step;
        GT_UNROLLED_FOR (d, rank)
          entries[step][d] = gt_load_entry<float> (
              tiles, offset_of_step (walk, GT_SAMPLE_COORDINATES, tiles->coordinate_step, step), d);
      }

    GT_UNROLLED_FOR (d, rank)
      {
        const int32_t origin = gt_settled (gt_cell_origin (plan, tiles, walk, d));
        int32_t lowest = INT32_MAX, highest = INT32_MIN;

        GT_UNROLLED_FOR (step, POOL_STEPS)
          {
            const int32_t cell =
                gt_split_entry (tiles, d, order, entries[step][d], &points[step].fractions[d])
                + origin + step * (int32_t) tiles->origin_steps[d];

            points[step].cells[d] = cell;
            lowest = min (lowest, cell);
            highest = max (highest, cell);
          }
        ends[2 * d] = walk->steps > 0 ? ~lowest : INT32_MIN;
        ends[2 * d + 1] = walk->steps > 0 ? highest : INT32_MIN;
      }
  }

  /* Stores the gradients of the `inner` steps and zeros for the others, and returns the steps that
   * are not settled. */
  GT_DEVICE_INLINE unsigned
  differentiate (const GtSamplePlan *plan, const GtTiles *tiles, GtPoint *points,
                 const float *values, unsigned inner, int steps)
  {
    unsigned left = 0;

    GT_UNROLLED_FOR (step, POOL_STEPS)
      {
        float total[GT_TUNED_RANK] = { 0 };

        points[step].is_inner = true;
        if (inner >> step & 1
            && !gt_find_gradient<width> (plan, tiles, &points[step], rank, order, false,
                                         one_channel ? &values[step] : NULL, total))
          left |= 1U << step;
        if (step < steps)
          gt_store_total (tiles, &points[step], rank, total, false);
      }
    return left;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    __shared__ __align__ (16) Pool pool;
    const GtWalk walk = gt_walk_of (tiles, threadIdx, 0);
    const GtWindowStrides strides = gt_window_strides (plan, rank);
    const unsigned own = (1U << walk.steps) - 1;
    float values[POOL_STEPS];
    int32_t ends[2 * rank + 1];
    GtPoint points[POOL_STEPS];
    unsigned inner = 0, left = 0;

    ends[2 * rank] = load_values (tiles, (const float *) tiles->values, &walk, values);
    locate (plan, tiles, &walk, points, ends);
    GT_UNROLLED_FOR (i, POOL_SIZE / 4 / GT_BLOCK_THREADS)
      ((int4 *) pool.sums)[i * GT_BLOCK_THREADS + gt_thread_in_block ()] =
          make_int4 (POOL_ZERO, POOL_ZERO, POOL_ZERO, POOL_ZERO);

    GT_UNROLLED_FOR (step, POOL_STEPS)
      {
        const GtTapWindow window =
            gt_find_window (plan, &points[step], rank, width, order, false, false);

        inner |= window.summed ? 1U << step : 0;
        left |= window.stray ? 1U << step : 0;
        if (backward)
          asm volatile("prefetch.global.L1 [%0];" ::"l"(
              (const float *) tiles->image + (window.offset + strides.plane + strides.row)));
      }
    inner &= own;
    left &= own;
    block_max (&pool, ends);

    if (backward)
      left |= differentiate (plan, tiles, points, values, inner, walk.steps);
    inner &= ~left;

    const Region region = find_region (plan, ends, rank, width);
    if (!region.fits)
      return left | inner;

    int32_t corner = walk.offsets[GT_SAMPLE_IMAGE];
    GT_UNROLLED_FOR (d, rank)
      corner += region.corner[d] * (int32_t) plan->axes[d].stride;

    int32_t largest[] = { ends[2 * rank] };
    for (int c = 0;;)
      {
        /* The bits of the power of two that one unit of the pool stands for. */
        const int32_t unit = max ((largest[0] >> 23) + 1 - VALUE_BITS, 1) << 23;
        bool overflows;
        unsigned past = pool_values (&pool, &region, points, inner, values,
                                     __int_as_float ((254 << 23) - unit), &overflows);

        drain (&pool, &region, tiles->sink.image + c * plan->image_channel_stride, corner, strides,
               overflows ? 0 : __int_as_float (unit), !one_channel);
        for (; past; past &= past - 1)
          {
            const GtSink sink = { tiles->sink.image };
            const GtPoint point =
                gt_locate_step (plan, tiles, threadIdx, __ffs (past) - 1, rank, order, false);
            GtTapWindow window = gt_find_window (plan, &point, rank, width, order, false, false);

            gt_push_channel<width> (plan, tiles, &sink, &point, &window, rank, c);
          }

        if (one_channel || ++c == (int) plan->channels)
          return left;
        largest[0] = load_values (
            tiles, (const float *) tiles->values + c * plan->value_channel_stride, &walk, values);
        block_max (&pool, largest);
      }
  }
};

GtTunedKernel
gt_choose_pooled_push (const GtSamplePlan *plan)
{
  const bool backward = plan->mode == GT_SAMPLE_BACKWARD;

  if (plan->deterministic || plan->value_dtype != GT_REAL_DTYPE
      || !gt_is_lean (plan, plan->width - 1)
      || (backward
          && (plan->gradient_dtype != GT_REAL_DTYPE || plan->axes[plan->rank - 1].stride != 1)))
    return {};

#define POOLED_IF(RANK, WIDTH, BACKWARD, ONE_CHANNEL)                                              \
  if (plan->rank == RANK && plan->width == WIDTH && backward == BACKWARD                           \
      && (plan->channels == 1 || !ONE_CHANNEL))                                                    \
    return gt_tuned_kernel<PooledPush<RANK, WIDTH, BACKWARD, ONE_CHANNEL>> ();
  POOLED_IF (3, 2, false, true)
  POOLED_IF (3, 2, true, true)
  POOLED_IF (2, 2, false, false)
  POOLED_IF (3, 2, false, false)
  POOLED_IF (2, 2, true, false)
  POOLED_IF (3, 2, true, false)
  POOLED_IF (2, 4, false, false)
  POOLED_IF (3, 4, false, false)
  return {};
}

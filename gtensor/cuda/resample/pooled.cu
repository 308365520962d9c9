/* A push is limited by atomic additions in global memory. Neighbouring points mostly add to the
 * same samples, so a block pools its points' shares.
 *
 * The pool's step is at most 2^-25 of the block's largest value: finer than a float's. Values that
 * would keep too few bits go past the pool, as all do if it overflows.
 *
 * The kernels for one channel just fit their registers, and each spilled one costs about 3%. */

#include "gtensor/cuda/resample/grad.cuh"
#include "gtensor/cuda/resample/pool.cuh"
#include "gtensor/cuda/resample/push.cuh"

enum
{
  STEPS = 4,
  ALL_STEPS = (1 << STEPS) - 1,
  VALUE_BITS = 26,
  FEWEST_BITS = 14,
  MANY_CHANNELS = 8,
  FEW_POINTS = 1 << 18,
};

/* A step that a thread does not have repeats another, so that all loads go out together. */
GT_DEVICE_INLINE int32_t
offset_of_step (const GtWalk *walk, int operand, int32_t change, int step)
{
  return gt_settled ((walk->steps > 0 ? walk->offsets[operand] : 0)
                     + min (step, max (walk->steps - 1, 0)) * change);
}

GT_DEVICE_INLINE void
load_values (const GtTiles *tiles, const float *channel, const GtWalk *walk, float *values)
{
  GT_UNROLLED_FOR (step, STEPS)
    values[step] =
        __ldg (channel + offset_of_step (walk, GT_SAMPLE_VALUES, tiles->value_step, step));
}

/* The bits of the largest finite magnitude. */
GT_DEVICE_INLINE int32_t
largest_of (const GtWalk *walk, const float *values)
{
  float largest = 0;

  GT_UNROLLED_FOR (step, STEPS)
    largest = isfinite (values[step]) ? fmaxf (largest, fabsf (values[step])) : largest;
  return walk->steps > 0 ? __float_as_int (largest) : 0;
}

/* With `backward` it also finds the gradient by the grid. Sets of steps have a bit for each. */
template <int rank, int width, bool backward, bool one_channel>
struct PooledPush : GtVisit<rank, width, true>
{
  static constexpr int order = width - 1;
  static constexpr int steps = STEPS;
  static constexpr int blocks = one_channel && !backward ? 5 : 4;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtSink sink = { tiles->sink.image };

    return (!backward || gt_grad_point<width> (plan, tiles, point, rank, order, true))
           && gt_push_point<width> (plan, tiles, &sink, point, rank, order);
  }

  GT_DEVICE_INLINE GtTapWindow
  window_of (const GtSamplePlan *plan, const GtPoint *point)
  {
    return gt_find_window (plan, point, rank, width, order, false, false);
  }

  GT_DEVICE_INLINE void
  load_entries (const GtTiles *tiles, const GtWalk *walk, float (*entries)[rank])
  {
    GT_UNROLLED_FOR (step, STEPS)
      GT_UNROLLED_FOR (d, rank)
        entries[step][d] = gt_load_entry<float> (
            tiles, offset_of_step (walk, GT_SAMPLE_COORDINATES, tiles->coordinate_step, step), d);
  }

  /* Returns the steps whose windows are inside the image. */
  GT_DEVICE_INLINE unsigned
  locate (const GtSamplePlan *plan, const GtTiles *tiles, const GtWalk *walk,
          const float (*entries)[rank], GtPoint *points)
  {
    unsigned inner = 0;

    GT_UNROLLED_FOR (step, STEPS)
      {
        GtPoint *point = &points[step];

        *point = gt_point_at (walk, threadIdx, step);
        point->values += step * tiles->value_step;
        point->coordinates += step * tiles->coordinate_step;
        GT_UNROLLED_FOR (d, rank)
          point->cells[d] =
              gt_split_entry (plan, tiles, d, order, entries[step][d], &point->fractions[d])
              + gt_settled (gt_cell_origin (plan, tiles, walk, d))
              + step * (int32_t) tiles->origin_steps[d];
        inner |= window_of (plan, point).summed << step;
      }
    return inner;
  }

  /* Moves the points that are not `inner` into the cell of one that is, or else to the origin, so
   * that all can be read without a branch. Returns those of them that were at a border. */
  GT_DEVICE_INLINE unsigned
  set_aside (const GtSamplePlan *plan, GtPoint *points, unsigned inner)
  {
    int32_t cells[rank] = { 0 };
    unsigned at_border = 0;

    GT_UNROLLED_FOR (step, STEPS)
      {
        at_border |= window_of (plan, &points[step]).stray << step;
        GT_UNROLLED_FOR (d, rank)
          cells[d] = inner >> step & 1 ? points[step].cells[d] : cells[d];
      }
    GT_UNROLLED_FOR (step, STEPS)
      GT_UNROLLED_FOR (d, rank)
        points[step].cells[d] = inner >> step & 1 ? points[step].cells[d] : cells[d];
    return at_border;
  }

  /* Stores the gradients of the `inner` steps and zeros for the others, and returns the steps that
   * are not settled. A store between the loads would hold the later ones up. */
  GT_DEVICE_INLINE unsigned
  differentiate (const GtSamplePlan *plan, const GtTiles *tiles, GtPoint *points,
                 const float *values, unsigned inner, int steps)
  {
    float totals[STEPS][GT_TUNED_RANK] = {};
    unsigned left = 0;

    GT_UNROLLED_FOR (step, STEPS)
      {
        points[step].is_inner = true;
        if ((one_channel || inner >> step & 1)
            && !gt_find_gradient<width> (plan, tiles, &points[step], rank, order, false,
                                         one_channel ? &values[step] : NULL, totals[step]))
          left |= 1U << step;
        GT_UNROLLED_FOR (d, rank)
          totals[step][d] = inner >> step & 1 ? totals[step][d] : 0;
      }
    GT_UNROLLED_FOR (step, STEPS)
      if (step < steps)
        gt_store_total (tiles, &points[step], rank, totals[step], false);
    return left & inner;
  }

  /* As gt_find_region takes them. */
  GT_DEVICE_INLINE void
  find_ends (const GtPoint *points, unsigned inner, int32_t *ends)
  {
    GT_UNROLLED_FOR (d, rank)
      {
        int32_t lowest = INT32_MAX, highest = 0;

        GT_UNROLLED_FOR (step, STEPS)
          {
            lowest = min (lowest, points[step].cells[d]);
            highest = max (highest, points[step].cells[d]);
          }
        ends[2 * d] = inner ? ~lowest : INT32_MIN;
        ends[2 * d + 1] = highest;
      }
  }

  /* Pools one channel. Returns the steps whose values must go past the pool. */
  GT_DEVICE_INLINE unsigned
  pool_values (GtPool *pool, const GtRegion *region, const GtPoint *points, const int32_t *places,
               unsigned inner, const float *values, float scale, bool *overflows)
  {
    unsigned past = 0;
    int32_t seen = 0;

    GT_UNROLLED_FOR (step, STEPS)
      {
        const float value = values[step] * scale;
        int32_t *first = pool->sums + places[step];
        GtTapWindow window;

        GT_UNROLLED_FOR (d, rank)
          gt_spline_weights (order, width, false, points[step].fractions[d], window.weights[d], 1);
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

  GT_DEVICE_INLINE void
  push_directly (const GtSamplePlan *plan, const GtTiles *tiles, unsigned steps, int channel)
  {
    for (; steps; steps &= steps - 1)
      {
        const GtSink sink = { tiles->sink.image };
        const GtPoint point =
            gt_locate_step (plan, tiles, threadIdx, __ffs (steps) - 1, rank, order, false);
        GtTapWindow window = window_of (plan, &point);

        gt_push_channel<width> (plan, tiles, &sink, &point, &window, rank, channel);
      }
  }

  /* Pushes the `inner` steps, given the `values` of the first channel. Returns those that it
   * leaves. */
  GT_DEVICE_INLINE unsigned
  push_inner (const GtSamplePlan *plan, const GtTiles *tiles, const GtWalk *walk, GtPool *pool,
              const GtPoint *points, unsigned inner, float *values)
  {
    int32_t ends[2 * rank + 1], places[STEPS];

    find_ends (points, inner, ends);
    ends[2 * rank] = largest_of (walk, values);
    gt_block_max (pool, ends);

    const GtRegion region = gt_find_region (ends, rank, width);
    GT_UNROLLED_FOR (step, STEPS)
      places[step] = gt_place_in_region (&region, points[step].cells, rank);
    if (!region.fits)
      return inner;

    int32_t corner = walk->offsets[GT_SAMPLE_IMAGE], largest[] = { ends[2 * rank] };
    GT_UNROLLED_FOR (d, rank)
      corner += region.corner[d] * (int32_t) plan->axes[d].stride;

    for (int c = 0;;)
      {
        /* The bits of the power of two that one unit of the pool stands for. */
        const int32_t unit = max ((largest[0] >> 23) + 1 - VALUE_BITS, 1) << 23;
        bool overflows;
        const unsigned past = pool_values (pool, &region, points, places, inner, values,
                                           __int_as_float ((254 << 23) - unit), &overflows);

        gt_drain_pool (pool, &region, tiles->sink.image + c * plan->image_channel_stride, corner,
                       gt_window_strides (plan, rank), overflows ? 0 : __int_as_float (unit),
                       !one_channel);
        if (!one_channel)
          push_directly (plan, tiles, past, c);
        if (one_channel || ++c == (int) plan->channels)
          return one_channel ? past : 0;

        load_values (tiles, (const float *) tiles->values + c * plan->value_channel_stride, walk,
                     values);
        largest[0] = largest_of (walk, values);
        gt_block_max (pool, largest);
      }
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    __shared__ GtPool pool;
    const GtWalk walk = gt_walk_of (tiles, threadIdx, 0);
    const unsigned own = (1U << walk.steps) - 1;
    float values[STEPS], entries[STEPS][rank];
    GtPoint points[STEPS];

    load_values (tiles, (const float *) tiles->values, &walk, values);
    load_entries (tiles, &walk, entries);
    gt_clear_pool (&pool);

    const unsigned inner = locate (plan, tiles, &walk, entries, points) & own;
    unsigned left = inner == ALL_STEPS ? 0 : set_aside (plan, points, inner) & own;

    if (backward)
      left |= differentiate (plan, tiles, points, values, inner, walk.steps);
    return left | push_inner (plan, tiles, &walk, &pool, points, inner & ~left, values);
  }
};

GtTunedKernel
gt_choose_pooled_push (const GtSamplePlan *plan)
{
  const bool backward = plan->mode == GT_SAMPLE_BACKWARD;

  /* A block waits for itself at each channel, which only other blocks can hide. */
  const bool is_starved =
      plan->channels >= MANY_CHANNELS
      && gt_loop_size (&plan->batch) * gt_loop_size (&plan->points) <= FEW_POINTS;

  if (is_starved || plan->deterministic || plan->value_dtype != GT_REAL_DTYPE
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

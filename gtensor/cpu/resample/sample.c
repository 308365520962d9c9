/* Reading an image at points: picking, voting, pulling and differentiating, run by run. */

#include "gtensor/math/sample.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/run.h"
#include "gtensor/cpu/runs.h"

enum
{
  GENERAL_GRAIN = 256,
};

typedef struct
{
  const GtSamplePlan *plan;
  GtTiles tiles;
  GtAccumulator accumulator;
  GtRunVisitor visit;
  int64_t value_stride;       /* from point to point */
  int image_size, value_size; /* of an element */
} Sampling;

void
gt_sample_strays (const GtSamplePlan *plan, const GtRun *run, const void *sink)
{
  int32_t any = 0;

  if (!run->at_border)
    return;

#pragma omp simd reduction(| : any)
  for (int i = 0; i < GT_RUN; i++)
    any |= run->flags[i];

  for (int i = 0; i < run->count && any & GT_POINT_STRAY; i++)
    if (run->flags[i] & GT_POINT_STRAY)
      gt_sample_point (plan, run->item, run->first_point + i, sink);
}

static const char *
image_channel (const Sampling *sampling, const GtRun *run, int64_t channel)
{
  const GtSamplePlan *plan = sampling->plan;

  return (const char *) plan->image
         + (run->offsets[GT_SAMPLE_IMAGE] + channel * plan->image_channel_stride)
               * sampling->image_size;
}

static char *
value_channel (const Sampling *sampling, const GtRun *run, int64_t channel)
{
  const GtSamplePlan *plan = sampling->plan;

  return (char *) plan->values
         + (run->offsets[GT_SAMPLE_VALUES] + channel * plan->value_channel_stride)
               * sampling->value_size;
}

static void
make_stray (GtRun *run, int i)
{
  run->at_border = true;
  run->flags[i] = GT_POINT_STRAY;
}

/* Copying elements: the fill, picks, and votes that need no count */

GT_INLINE void
repeat_element (int size, void *values, int64_t stride, int64_t count, GtElement element)
{
  for (int64_t i = 0; i < count; i++)
    gt_copy_element (size, values, i * stride, &element, 0);
}

GT_INLINE void
fill_run_of_size (const Sampling *sampling, const GtRun *run, int size)
{
  const GtSamplePlan *plan = sampling->plan;

  if (plan->value_channel_stride == 1 && sampling->value_stride == plan->channels)
    repeat_element (size, value_channel (sampling, run, 0), 1, run->count * plan->channels,
                    plan->fill_element);
  else
    for (int64_t c = 0; c < plan->channels; c++)
      repeat_element (size, value_channel (sampling, run, c), sampling->value_stride, run->count,
                      plan->fill_element);
}

GT_INLINE void
pick_channel (const Sampling *sampling, const GtRun *run, int64_t channel, int size, int64_t stride)
{
  const void *image = image_channel (sampling, run, channel);
  const GtElement fill = sampling->plan->fill_element;
  void *values = value_channel (sampling, run, channel);
  const int count = run->count;

#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    gt_copy_element (size, values, i * stride, image, run->windows[i]);

  if (run->at_border)
    GT_SIMD_FOR (i, count)
      {
        uint64_t bits =
            run->flags[i] ? gt_load_bits (size, &fill, 0) : gt_load_bits (size, values, i * stride);
        gt_store_bits (size, values, i * stride, bits);
      }
}

GT_INLINE void
vote_channel (const Sampling *sampling, GtRun *run, int64_t channel, int size)
{
  const GtSamplePlan *plan = sampling->plan;
  const char *image = image_channel (sampling, run, channel);

  for (int i = 0; i < run->count; i++)
    {
      const char *window = image + (int64_t) run->windows[i] * size;
      bool uniform = run->flags[i]
                     || (plan->rank == 3 && plan->width == 2
                             ? gt_window_is_uniform (plan, 3, 2, size, window)
                             : gt_window_is_uniform (plan, plan->rank, plan->width, size, window));
      if (!uniform)
        make_stray (run, i);
    }
}

GT_INLINE void
copy_run_of_size (const Sampling *sampling, GtRun *run, bool inside, int size)
{
  if (!inside)
    fill_run_of_size (sampling, run, size);

  for (int64_t c = 0; inside && c < sampling->plan->channels; c++)
    {
      if (sampling->value_stride == 1)
        pick_channel (sampling, run, c, size, 1);
      else
        pick_channel (sampling, run, c, size, sampling->value_stride);
      if (sampling->plan->mode == GT_SAMPLE_VOTE)
        vote_channel (sampling, run, c, size);
    }
}

static void
copy_run (const Sampling *sampling, GtRun *run, bool inside)
{
  if (sampling->value_size == 1)
    copy_run_of_size (sampling, run, inside, 1);
  else if (sampling->value_size == 2)
    copy_run_of_size (sampling, run, inside, 2);
  else if (sampling->value_size == 4)
    copy_run_of_size (sampling, run, inside, 4);
  else
    copy_run_of_size (sampling, run, inside, 8);
}

/* Interpolating */

static void
accumulate (const Sampling *sampling, GtRun *run, int64_t channel, int channels, GtReal *sums)
{
  const GtSamplePlan *plan = sampling->plan;
  const int count = run->count * channels;
  int any_nan = 0;

  sampling->accumulator.accumulate (plan, run, image_channel (sampling, run, channel), channels,
                                    sums);
  if (!sampling->accumulator.spreads_nan)
    return;

#pragma omp simd reduction(| : any_nan)
  for (int j = 0; j < count; j++)
    any_nan |= isnan (sums[j]);

  for (int j = 0; j < count && any_nan; j++)
    if (isnan (sums[j]) && !run->flags[j / channels]
        && gt_has_zero_weight (&run->weights[0][0][j / channels], GT_MAX_TAPS * GT_RUN, GT_RUN,
                               plan->rank, plan->width))
      make_stray (run, j / channels);
}

static void
store_sums (const Sampling *sampling, const GtRun *run, int64_t channel, int channels,
            const GtReal *sums)
{
  const GtSamplePlan *plan = sampling->plan;
  char *values = value_channel (sampling, run, channel);

  if (channels == 1)
    gt_store_run (sums, plan->value_dtype, values, sampling->value_stride, run->count, true);
  else if (plan->value_channel_stride == 1 && sampling->value_stride == channels)
    gt_store_run (sums, plan->value_dtype, values, 1, run->count * channels, true);
  else
    for (int i = 0; i < run->count; i++)
      gt_store_run (sums + i * channels, plan->value_dtype,
                    values + i * sampling->value_stride * sampling->value_size,
                    plan->value_channel_stride, channels, true);
}

static void
pull_run (const void *data, GtRun *run)
{
  const Sampling *sampling = data;
  const GtSamplePlan *plan = sampling->plan;
  GtReal sums[(GT_RUN + 1) * GT_RUN_CHANNELS] GT_ALIGNED;

  if (!gt_locate_run (plan, run))
    {
      copy_run (sampling, run, false);
      return;
    }

  gt_weigh_run (plan, run, -1, sampling->accumulator.last_window);
  if (plan->mode != GT_SAMPLE_PULL)
    copy_run (sampling, run, true);
  else
    for (int64_t c = 0; c < plan->channels; c += sampling->accumulator.channels)
      {
        int channels = (int) GT_MIN (sampling->accumulator.channels, plan->channels - c);

        accumulate (sampling, run, c, channels, sums);
        store_sums (sampling, run, c, channels, sums);
      }
  gt_sample_strays (plan, run, NULL);
}

/* One component of every channel's gradient: stored, or with a cotangent added to `total`. */
static void
differentiate (const Sampling *sampling, GtRun *run, int d, GtReal *total)
{
  const GtSamplePlan *plan = sampling->plan;
  GtReal slopes[GT_RUN] GT_ALIGNED, cotangent[GT_RUN] GT_ALIGNED;

  gt_weigh_run (plan, run, d, sampling->accumulator.last_window);
  for (int64_t c = 0; c < plan->channels; c++)
    {
      char *values = value_channel (sampling, run, c);

      accumulate (sampling, run, c, 1, slopes);
      if (plan->normalized)
        GT_SIMD_FOR (i, run->count)
          slopes[i] *= (GtReal) plan->axes[d].scale;
      if (!plan->gradient)
        {
          gt_store_run (slopes, plan->value_dtype,
                        values + plan->axes[d].component * sampling->value_size,
                        sampling->value_stride, run->count, true);
          continue;
        }

      gt_load_run (cotangent, plan->value_dtype, values, sampling->value_stride, run->count);
      GT_SIMD_FOR (i, run->count)
        total[i] += run->flags[i] ? 0 : slopes[i] * cotangent[i];
    }
}

static void
grad_run (const void *data, GtRun *run)
{
  const Sampling *sampling = data;
  const GtSamplePlan *plan = sampling->plan;
  const int64_t stride = plan->points.strides[GT_SAMPLE_COORDINATES][GT_TUNED_RANK - 1];
  int32_t strays[GT_RUN] = { 0 };

  gt_locate_run (plan, run);
  for (int d = 0; d < plan->rank; d++)
    {
      GtReal total[GT_RUN] GT_ALIGNED = { 0 };

      differentiate (sampling, run, d, total);
      GT_SIMD_FOR (i, GT_RUN)
        strays[i] |= run->flags[i] & GT_POINT_STRAY;

      int64_t at = run->offsets[GT_SAMPLE_COORDINATES] + plan->axes[d].component;
      if (plan->gradient)
        gt_store_run (total, plan->gradient_dtype,
                      (char *) plan->gradient + at * gt_dtype_size (plan->gradient_dtype), stride,
                      run->count, true);
    }

  run->at_border = true;
  memcpy (run->flags, strays, sizeof strays);
  gt_sample_strays (plan, run, NULL);
}

static void
sample_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sampling *sampling = data;

  gt_visit_runs (sampling->plan, &sampling->tiles, begin, end, sampling->visit, sampling);
}

static void
sample_points (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtSamplePlan *plan = data;
  const int64_t points = gt_loop_size (&plan->points);

  for (int64_t step = begin; step < end; step++)
    {
      int64_t item = step, point = gt_take_digit (&item, points);
      gt_sample_point (plan, item, point, NULL);
    }
}

void
GT_HOT_REAL (gt_cpu_sample) (GtContext *context, const GtSamplePlan *plan)
{
  if (plan->mode == GT_SAMPLE_BACKWARD)
    {
      const GtSamplePlan push = gt_backward_half (plan, GT_SAMPLE_PUSH);
      const GtSamplePlan grad = gt_backward_half (plan, GT_SAMPLE_GRAD);

      GT_HOT_REAL (gt_cpu_sample) (context, &push);
      GT_HOT_REAL (gt_cpu_sample) (context, &grad);
    }
  else if (plan->mode == GT_SAMPLE_PUSH)
    gt_push (context, plan);
  else if (plan->width == 0)
    gt_parallel_for (context, gt_loop_size (&plan->batch) * gt_loop_size (&plan->points),
                     GENERAL_GRAIN, sample_points, plan);
  else
    {
      Sampling sampling = {
        .plan = plan,
        .tiles = gt_plan_tiles (plan),
        .accumulator = plan->mode >= GT_SAMPLE_PULL ? gt_choose_accumulator (plan)
                                                    : (GtAccumulator){ .last_window = INT32_MAX },
        .visit = plan->mode == GT_SAMPLE_GRAD ? grad_run : pull_run,
        .value_stride = plan->points.strides[GT_SAMPLE_VALUES][GT_TUNED_RANK - 1],
        .image_size = gt_dtype_size (plan->image_dtype),
        .value_size = gt_dtype_size (plan->value_dtype),
      };
      gt_parallel_for (context, sampling.tiles.total, sampling.tiles.grain, sample_tiles,
                       &sampling);
    }
}

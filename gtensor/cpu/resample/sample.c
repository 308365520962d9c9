/* The sampling kernel: what each mode runs, and the last stages of a pull. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/reader.h"
#include "gtensor/cpu/resample/values.h"
#include "gtensor/math/alpha.h"

enum
{
  GENERAL_GRAIN = 256,
};

/* Gives `count` sums of each point at the border their share of the fill. */
GT_INLINE void
add_fill (const GtRun *run, GtReal *sums, int count, int point_pitch, int pitch)
{
  const GtReal fill = (GtReal) run->walk->plan->fill, tap_fill = (GtReal) run->walk->plan->tap_fill;

  GT_FOR_PACKETS (first, run->border)
    for (int k = 0; k < count; k++)
      GT_SIMD_FOR (i, GT_PACKET)
        {
          const int32_t flags = run->flags[first + i];
          GtReal *sum = &sums[(first + i) * point_pitch + k * pitch], kept = *sum;

          *sum = (flags ? 0 : kept) + gt_fill_share (fill, tap_fill, run->lost[first + i], flags);
        }
}

static void
divide_by_alpha (GtAlpha alpha, GtPerPoint *planes, int padded)
{
  GT_SIMD_FOR (i, padded)
    {
      const GtReal factor = gt_alpha_factor (alpha, true, planes[GT_RGBA - 1][i]);

      GT_UNROLLED_FOR (c, GT_RGBA - 1)
        planes[c][i] *= factor;
    }
}

static void
interpolate (const GtAccumulator *accumulator, GtRun *run, int channels)
{
  const GtWalk *walk = run->walk;
  const GtTarget target = { run->values, walk->plan->value_dtype, walk->value_stride,
                            walk->plan->value_channel_stride };
  const bool in_place = channels == 1 && !accumulator->interleaves && target.dtype == GT_REAL_DTYPE
                        && target.point_stride == 1 && run->count % GT_PACKET == 0;
  GtPerPoint buffer[GT_RUN_CHANNELS] GT_ALIGNED;
  GtReal *sums = in_place ? (GtReal *) target.data : buffer[0];

  gt_accumulate (accumulator, run, -1, channels, sums);
  if (accumulator->interleaves)
    {
      add_fill (run, sums, channels, channels, 1);
      gt_store_interleaved (sums, channels, run->count, target);
      return;
    }

  add_fill (run, sums, channels, 1, GT_RUN_PITCH);
  if (walk->plan->weighs_alpha)
    divide_by_alpha (walk->plan->alpha, buffer, gt_padded (run->count));
  if (!in_place)
    gt_store_planes (buffer, channels, run->count, target);
}

static void
pull_channels (const GtReader *reader, const GtAccumulator *accumulator, GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;

  if (run->is_straight)
    gt_weigh_straight_run (run);
  for (int64_t c = 0; c < plan->channels; c += accumulator->channels)
    {
      const int channels = (int) GT_MIN (accumulator->channels, plan->channels - c);

      gt_select_channel (run, c);
      if (plan->mode == GT_SAMPLE_PICK)
        gt_pick_run (run, channels, accumulator->excess > 0 && gt_may_read_excess (reader, run));
      else if (plan->mode == GT_SAMPLE_VOTE)
        gt_vote_run (run, gt_last_window (reader, run));
      else
        interpolate (accumulator, run, channels);
    }
}

static void
pull_run (const void *data, GtRun *run)
{
  const GtReader *reader = data;
  const GtSamplePlan *plan = run->walk->plan;

  run->is_straight = gt_place_straight_run (run, gt_last_window (reader, run));
  if (!run->is_straight)
    {
      gt_locate_run (run, plan->rank);
      gt_place_run (run);
      gt_weigh_run (run);
    }
  if (!run->inside)
    {
      gt_fill_run (run);
      return;
    }

  const GtAccumulator *accumulator =
      plan->mode == GT_SAMPLE_PULL ? gt_accumulator_for (reader, run) : &reader->accumulator;
  if (accumulator->interpolate)
    accumulator->interpolate (run);
  else
    pull_channels (reader, accumulator, run);
  gt_sample_strays (run, NULL);
}

static void
read_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtReader *reader = data;

  gt_visit_runs (&reader->walk, begin, end,
                 reader->walk.plan->mode == GT_SAMPLE_GRAD ? gt_differentiate_run : pull_run,
                 reader);
}

static void
read_points (const void *data, int64_t begin, int64_t end, int worker)
{
  gt_sample_points (data, begin, end, NULL);
}

static void
read_image (GtContext *context, const GtSamplePlan *plan)
{
  if (plan->width == 0)
    gt_parallel_for (context, gt_loop_size (&plan->batch) * gt_loop_size (&plan->points),
                     GENERAL_GRAIN, read_points, plan);
  else
    {
      const GtReader reader = gt_plan_reader (plan);

      gt_parallel_for (context, reader.walk.tiles, gt_tile_grain (context, &reader.walk),
                       read_tiles, &reader);
    }
}

static void
go_backward (GtContext *context, const GtSamplePlan *plan)
{
  const GtSamplePlan push = gt_backward_half (plan, GT_SAMPLE_PUSH);
  const GtSamplePlan grad = gt_backward_half (plan, GT_SAMPLE_GRAD);

  if (plan->width == 0)
    {
      read_image (context, &grad);
      gt_push (context, &push, NULL);
    }
  else
    {
      const GtReader reader = gt_plan_reader (&grad);

      gt_push (context, &push, &(GtFirstStage){ &reader.walk, gt_differentiate_run, &reader });
    }
}

void
GT_HOT_REAL (gt_cpu_sample) (GtContext *context, const GtSamplePlan *plan)
{
  if (plan->mode == GT_SAMPLE_BACKWARD)
    go_backward (context, plan);
  else if (plan->mode == GT_SAMPLE_PUSH)
    gt_push (context, plan, NULL);
  else
    read_image (context, plan);
}

/* Summing windows without reading past the image or spreading a NaN. */

#include "gtensor/cpu/resample/reader.h"

static int64_t
last_safe_window (const GtWalk *walk, int excess)
{
  const GtSamplePlan *plan = walk->plan;
  int64_t last = -excess;

  for (int loop = 0; loop < plan->batch.rank; loop++)
    last += (plan->batch.shape[loop] - 1) * GT_MAX (plan->batch.strides[GT_SAMPLE_IMAGE][loop], 0);
  for (int d = 0; d < plan->rank; d++)
    last += (plan->axes[d].extension.length - plan->width) * GT_MAX (plan->axes[d].stride, 0);
  return last - (walk->reverses_rows ? (plan->width - 1) * (int64_t) walk->strides.column : 0);
}

GtReader
gt_plan_reader (const GtSamplePlan *plan)
{
  GtReader reader = { .walk = gt_plan_walk (plan), .accumulator.channels = 1 };

  if (plan->mode >= GT_SAMPLE_PULL)
    reader.accumulator = gt_choose_accumulator (&reader.walk);
  else if (plan->mode == GT_SAMPLE_VOTE)
    reader.accumulator.excess = GT_FETCHED_BYTES / reader.walk.image_size - 1;
  else if (plan->image_channel_stride == 1 && plan->value_channel_stride == 1)
    reader.accumulator = (GtAccumulator){ .channels = (int) GT_MIN (plan->channels, GT_RUN),
                                          .excess = plan->channels == 3 };
  reader.last_window = last_safe_window (&reader.walk, reader.accumulator.excess);
  return reader;
}

bool
gt_may_read_excess (const GtReader *reader, const GtRun *run)
{
  const int32_t last = gt_last_window (reader, run);
  GtInts overreads = { 0 };

  if (reader->accumulator.excess == 0 || run->is_straight)
    return true;

  GT_FOR_PACKETS (first, run->inside)
    GT_UNROLLED_FOR (part, GT_PACKET / GT_INT_LANES)
      overreads |= ((const GtInts *) &run->windows[first])[part] > last;
  return !gt_any_negative (overreads);
}

const GtAccumulator *
gt_accumulator_for (const GtReader *reader, const GtRun *run)
{
  static const GtAccumulator exact = { .accumulate = gt_sum_tap_by_tap, .channels = 1 };

  return gt_may_read_excess (reader, run) ? &reader->accumulator : &exact;
}

/* Leaves to the general code the points whose NaN may have come from a sample that is no tap. */
static void
contain_nans (GtRun *run, const GtPerPoint *const *weights, const GtReal *sums, int channels)
{
  const GtSamplePlan *plan = run->walk->plan;

  GT_FOR_PACKETS (first, run->inside)
    {
      const GtReal *packet = sums + first * channels;
      int32_t nans[GT_PACKET] GT_ALIGNED = { 0 };

      for (int part = 0; part < channels; part++)
        GT_SIMD_FOR (j, GT_PACKET)
          nans[j] |= -(isnan (packet[part * GT_PACKET + j]) != 0);
      if (!gt_any_in_packet (nans))
        continue;

      for (int j = 0; j < GT_PACKET * channels; j++)
        for (int d = 0; d < plan->rank && isnan (packet[j]); d++)
          if (gt_has_zero_weight (&weights[d][0][first + j / channels], 0, GT_RUN_PITCH, 1,
                                  plan->width))
            gt_make_stray (run, first + j / channels);
    }
}

void
gt_accumulate (const GtAccumulator *accumulator, GtRun *run, int slope_axis, int channels,
               GtReal *sums)
{
  const GtPerPoint *weights[GT_TUNED_RANK];

  for (int d = 0; d < GT_TUNED_RANK; d++)
    weights[d] = d == slope_axis ? run->slopes[d] : run->weights[d];
  accumulator->accumulate (run, weights, channels, sums);
  if (accumulator->spreads_nan)
    contain_nans (run, weights, sums, channels);
}

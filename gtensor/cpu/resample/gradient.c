/* Differentiating a run by its coordinates, channel by channel or summed with a cotangent. */

#include "gtensor/cpu/resample/reader.h"
#include "gtensor/cpu/resample/values.h"
#include "gtensor/cpu/runs.h"

/* Gives each of `channels` channels a plane of slopes for each axis. */
static void
differentiate (const GtAccumulator *accumulator, GtRun *run, int channels, GtPerPoint *slopes)
{
  const int rank = run->walk->plan->rank;
  GtReal sums[GT_RUN_PITCH * GT_MAX_PLANES] GT_ALIGNED;

  if (accumulator->differentiates)
    gt_accumulate (accumulator, run, -1, channels, slopes[0]);

  for (int d = 0; d < rank && !accumulator->differentiates; d++)
    {
      gt_accumulate (accumulator, run, d, channels, accumulator->interleaves ? sums : slopes[d]);
      for (int c = 0; c < channels && accumulator->interleaves; c++)
        gt_load_run (slopes[c * rank + d], GT_REAL_DTYPE, sums + c, channels, run->count);
    }
}

/* Sets `totals`, by component, to the slopes times `factors` (if any), or adds that to them. */
GT_INLINE void
scale_slopes (const GtRun *run, const GtPerPoint *slopes, const GtReal *factors, bool add,
              GtPerPoint *totals)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int padded = gt_padded (run->count);

  for (int d = 0; d < plan->rank; d++)
    {
      const GtReal scale = (GtReal) plan->axes[d].scale;
      GtReal *total = totals[plan->axes[d].component];

      GT_SIMD_FOR (i, padded)
        total[i] = (add ? total[i] : 0) + slopes[d][i] * scale * (factors ? factors[i] : 1);
    }
}

static void
clear_flagged (const GtRun *run, GtPerPoint *totals)
{
  GT_FOR_PACKETS (first, run->border)
    for (int d = 0; d < run->walk->plan->rank; d++)
      GT_SIMD_FOR (i, GT_PACKET)
        {
          const GtReal total = totals[d][first + i];

          totals[d][first + i] = run->flags[first + i] ? 0 : total;
        }
}

/* Stores the selected channel's gradient, or with a cotangent sums it into `totals`. */
static void
use_slopes (const GtRun *run, const GtPerPoint *slopes, bool first_channel, GtPerPoint *totals)
{
  const GtWalk *walk = run->walk;
  const GtSamplePlan *plan = walk->plan;
  GtPerPoint cotangent GT_ALIGNED;

  if (!plan->gradient)
    {
      scale_slopes (run, slopes, NULL, false, totals);
      clear_flagged (run, totals);
      gt_store_planes (totals, plan->rank, run->count,
                       (GtTarget){ run->values, plan->value_dtype, walk->value_stride, 1 });
      return;
    }

  gt_load_run (cotangent, plan->value_dtype, run->values, walk->value_stride, run->count);
  if (first_channel)
    scale_slopes (run, slopes, cotangent, false, totals);
  else
    scale_slopes (run, slopes, cotangent, true, totals);
}

static void
store_gradient (const GtRun *run, GtPerPoint *totals)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int size = gt_dtype_size (plan->gradient_dtype), count = run->count;
  const GtTarget target = { (char *) plan->gradient + run->offsets[GT_SAMPLE_COORDINATES] * size,
                            plan->gradient_dtype, run->walk->grid_stride, 1 };
  GtPerPoint earlier GT_ALIGNED;

  clear_flagged (run, totals);
  for (int k = 0; k < plan->rank && plan->add_to_gradient; k++)
    {
      gt_load_run (earlier, target.dtype, target.data + k * size, target.point_stride, count);
      GT_SIMD_FOR (i, count)
        totals[k][i] += earlier[i];
    }
  gt_store_planes (totals, plan->rank, count, target);
}

static void
differentiate_planes (const GtAccumulator *accumulator, GtRun *run, GtPerPoint *totals)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int most = GT_MIN (accumulator->channels, GT_MAX_PLANES);
  GtPerPoint slopes[GT_MAX_PLANES * GT_TUNED_RANK] GT_ALIGNED;

  for (int64_t c = 0; c < plan->channels; c += most)
    {
      const int channels = (int) GT_MIN (most, plan->channels - c);

      gt_select_channel (run, c);
      differentiate (accumulator, run, channels, slopes);
      for (int k = 0; k < channels; k++)
        {
          gt_select_channel (run, c + k);
          use_slopes (run, slopes + k * plan->rank, c + k == 0, totals);
        }
    }
}

GT_INLINE GtReal
dot (const GtReal *a, const GtReal *b, int count)
{
  GtQuad sums = { 0 };
  int k = 0;

  for (; k + 4 <= count; k += 4)
    sums += *(const GtQuad *) (a + k) * *(const GtQuad *) (b + k);
  for (; k < count; k++)
    sums[0] += a[k] * b[k];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Sums slope times cotangent where both come point by point. */
static void
contract_pixels (const GtAccumulator *accumulator, GtRun *run, GtPerPoint *totals)
{
  const GtSamplePlan *plan = run->walk->plan;
  GtReal slopes[GT_RUN_PITCH * GT_RUN_CHANNELS] GT_ALIGNED;
  GtReal cotangent[GT_RUN * GT_RUN_CHANNELS] GT_ALIGNED;

  memset (totals, 0, plan->rank * sizeof *totals);
  for (int64_t c = 0; c < plan->channels; c += accumulator->channels)
    {
      const int channels = (int) GT_MIN (accumulator->channels, plan->channels - c);

      gt_select_channel (run, c);
      gt_load_values (run, channels, cotangent);
      for (int d = 0; d < plan->rank; d++)
        {
          const GtReal scale = (GtReal) plan->axes[d].scale;
          GtReal *total = totals[plan->axes[d].component];

          gt_accumulate (accumulator, run, d, channels, slopes);
          for (int i = 0; i < run->count; i++)
            total[i] += scale * dot (slopes + i * channels, cotangent + i * channels, channels);
        }
    }
}

void
gt_differentiate_run (const void *data, GtRun *run)
{
  const GtReader *reader = data;
  const GtSamplePlan *plan = run->walk->plan;
  GtPerPoint totals[GT_MAX_PLANES] GT_ALIGNED;

  gt_locate_run (run, plan->rank);
  gt_place_run (run);
  gt_weigh_run (run);

  const GtAccumulator *accumulator = gt_accumulator_for (reader, run);
  if (plan->gradient && accumulator->interleaves)
    contract_pixels (accumulator, run, totals);
  else
    differentiate_planes (accumulator, run, totals);

  if (plan->gradient)
    store_gradient (run, totals);
  gt_sample_strays (run, NULL);
}

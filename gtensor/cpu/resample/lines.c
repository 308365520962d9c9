/* Resampling lines that are too few to share a table of weights. Away from the ends, linear runs
 * of outputs are vectorised, and work out their weights as they go. */

#include "gtensor/math/lines.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/lanes.h"
#include "gtensor/cpu/runs.h"

enum
{
  RUN = 256,   /* outputs at most */
  SPAN = 4096, /* samples under them at most */
  GRAIN_TAPS = 1 << 15,
};

/* Outputs that fill whole vectors. Their footprints differ only in these two arrays. */
typedef struct
{
  int32_t firsts[RUN] GT_ALIGNED; /* from `lowest` */
  GtReal leads[RUN];
  GtFootprint footprint;
  int64_t lowest, span;
  int count;
} Run;

/* False if the outputs from `first` on must be resampled one by one. */
static bool
locate (GtWeightTable table, int64_t first, Run *run)
{
  const GtFootprint start = gt_footprint (&table, first);
  const GtFootprint end = gt_footprint (&table, first + run->count - 1);
  const int64_t lowest = GT_MIN (start.first, end.first);
  const int count = run->count;

  run->footprint = start;
  run->lowest = lowest;
  run->span = gt_abs (end.first - start.first) + start.count;
  if (table.order != 1 || !start.inside || !end.inside || run->span > SPAN || count % GT_LANES)
    return false;

  GT_SIMD_FOR (i, count)
    {
      const double x = gt_output_position (&table, (double) first + i);
      const double sample = gt_first_under (x, gt_spline_radius (&table));

      run->firsts[i] = (int32_t) (sample - (double) lowest);
      run->leads[i] = (GtReal) (x - sample);
    }
  return true;
}

/* Taps are fetched in pairs, so `samples` has room for one more. */
static void
sum_taps (const Run *run, const GtReal *samples, GtReal *results)
{
  const GtReal inverse_stretch = (GtReal) run->footprint.inverse_stretch;
  const int taps = (int) run->footprint.count;

  for (int i = 0; i < run->count; i += GT_LANES)
    {
      GtReals sums = { 0 }, totals = { 0 };

      for (int k = 0; k < taps; k += 2)
        {
          const char *source = (const char *) (samples + k);
          GtWords pair[2];

          gt_fetch_words (1, &source, &run->firsts[i], sizeof (GtReal), &pair);
          for (int j = 0; j < 2 && k + j < taps; j++)
            {
              const GtReals x = *(const GtReals *) &run->leads[i] - (GtReal) (k + j);
              const GtReals tent = 1 - (GtReals) ((GtWords) x << 1 >> 1) * inverse_stretch;
              const GtWords is_tap = (GtWords) (tent > 0);

              sums += (GtReals) ((GtWords) (tent * (GtReals) pair[j]) & is_tap);
              totals += (GtReals) ((GtWords) tent & is_tap);
            }
        }
      *(GtReals *) &results[i] = sums / totals;
    }
}

static void
resample_run (const GtSeparablePlan *plan, const Run *run, int64_t first)
{
  const GtWeightTable *columns = &plan->columns;
  GtReal samples[SPAN + 1] GT_ALIGNED, results[RUN] GT_ALIGNED;

  for (int64_t line = 0; line < gt_loop_size (&plan->outer); line++)
    {
      int64_t offsets[GT_LOOP_OPERANDS];

      gt_loop_offsets (&plan->outer, plan->outer.rank, line, offsets);
      const int64_t from = offsets[GT_SOURCE] + run->lowest * columns->source_stride;
      const int64_t to = offsets[GT_TARGET] + first * columns->target_stride;

      gt_load_run (samples, plan->source_dtype,
                   (const char *) plan->source + from * gt_dtype_size (plan->source_dtype),
                   columns->source_stride, (int) run->span);
      sum_taps (run, samples, results);
      gt_store_run (results, plan->target_dtype,
                    (char *) plan->target + to * gt_dtype_size (plan->target_dtype),
                    columns->target_stride, run->count, true);
    }
}

static void
resample_outputs (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtSeparablePlan plan = *(const GtSeparablePlan *) data;
  const double fitting = (SPAN - (double) plan.columns.taps) / (fabs (plan.columns.step) + 1);
  const int longest = (int) GT_CLAMP (fitting, GT_LANES, RUN) / GT_LANES * GT_LANES;
  Run run;

  for (int64_t first = begin; first < end; first += run.count)
    {
      const int left = (int) GT_MIN (end - first, longest);

      run.count = left < GT_LANES ? left : left / GT_LANES * GT_LANES;
      if (locate (plan.columns, first, &run))
        resample_run (&plan, &run, first);
      else
        for (int i = 0; i < run.count; i++)
          gt_resample_lines_at (&plan, first + i);
    }
}

void
GT_HOT_REAL (gt_cpu_resample_lines) (GtContext *context, const GtSeparablePlan *plan)
{
  gt_parallel_for (context, plan->columns.target_length,
                   gt_ceil_div (GRAIN_TAPS, plan->columns.taps), resample_outputs, plan);
}

#include "gtensor/cpu/resample/landing.h"

#include "gtensor/cpu/parallel.h"

enum
{
  RUNS_PER_PROBE = 13, /* a prime, which seldom falls in with the runs of a plane */
  MARGIN = 3,          /* samples round what the probes reach */
};

/* The samples along axis `d` that a run may add to. */
static GtSpan
reached_samples (const GtRun *run, int d)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t length = plan->axes[d].extension.length, slope = plan->axes[d].extension.slope;
  const int padded = gt_padded (run->count);
  int32_t lowest = INT32_MAX, highest = INT32_MIN;

  for (int i = 0; i < padded; i++)
    {
      lowest = GT_MIN (lowest, run->cells[d][i]);
      highest = GT_MAX (highest, run->cells[d][i]);
    }
  if (gt_misses_axis (&plan->axes[d], lowest, highest))
    return (GtSpan){ 0, 0 };

  /* Taps beyond an end fold back no further in than they were out, unless they wrap. */
  const int64_t low = lowest, high = (int64_t) highest + plan->width;
  if (low <= -GT_TUNED_REACH || (slope > 0 && (low < 0 || high > length)))
    return (GtSpan){ 0, length };

  const int64_t first = slope < 0 ? GT_MIN (low, 2 * length - 1 - high) : low;
  const int64_t end = slope < 0 ? GT_MAX (high, 1 - low) : high;
  return (GtSpan){ GT_CLAMP (first, 0, length - plan->width), GT_CLAMP (end, plan->width, length) };
}

GtBox
gt_landing_of_run (const GtRun *run, int axes)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t before = run->item * gt_layers (plan);
  GtBox box = { { { 0, 1 }, { 0, 1 }, { 0, 1 } } };

  for (int d = 0; d < axes; d++)
    if ((box.spans[d] = reached_samples (run, d)).high == 0)
      return (GtBox){ 0 };

  const GtSpan samples = plan->rank > 1 ? box.spans[0] : (GtSpan){ 0, 1 };
  box.spans[0] = (GtSpan){ before + samples.low, before + samples.high };
  return box;
}

bool
gt_new_landings (GtContext *context, const GtWalk *walk, GtLandings *landings)
{
  const int64_t runs = walk->tiles * walk->runs_per_tile;
  const size_t size = runs * sizeof (GtSpan) + walk->tiles * sizeof (GtBox);
  GtSpan *spans = context->allocate (context, size);

  if (spans)
    *landings =
        (GtLandings){ runs, walk->tiles, memset (spans, 0, size), (GtBox *) (spans + runs) };
  return spans;
}

typedef struct
{
  const GtWalk *walk;
  const GtFirstStage *first;
  GtLandings *landings;
  GtRunVisitor visit;
} Looking;

static void
look_at_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Looking *looking = data;

  gt_visit_runs (looking->walk, begin, end, looking->visit, looking);
}

static bool
look (GtContext *context, Looking looking)
{
  return gt_new_landings (context, looking.walk, looking.landings)
         && gt_parallel_for (context, looking.walk->tiles, gt_tile_grain (context, looking.walk),
                             look_at_tiles, &looking);
}

static void
probe_run (const void *data, GtRun *run)
{
  const GtLandings *landings = ((const Looking *) data)->landings;
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t in_tile = run->number % run->walk->runs_per_tile;

  if (in_tile % RUNS_PER_PROBE && !run->ends_tile)
    {
      landings->runs[run->number] = landings->runs[run->number - 1];
      return;
    }

  gt_locate_run (run, plan->rank);
  GtBox box = gt_landing_of_run (run, plan->rank);
  const GtSpan layers = box.spans[0];

  /* A margin must not reach into the next image. */
  for (int d = 0; d < plan->rank && plan->rank > 1 && layers.high > 0; d++)
    {
      const int64_t start = d == 0 ? run->item * gt_layers (plan) : 0;

      box.spans[d] =
          (GtSpan){ GT_MAX (box.spans[d].low - MARGIN, start),
                    GT_MIN (box.spans[d].high + MARGIN, start + plan->axes[d].extension.length) };
    }
  gt_note_landing (landings, run, &box);
  landings->runs[run->number] = layers;
}

bool
gt_foresee_landings (GtContext *context, const GtWalk *walk, GtLandings *landings)
{
  return look (context, (Looking){ walk, NULL, landings, probe_run });
}

static void
survey_run (const void *data, GtRun *run)
{
  const Looking *looking = data;

  if (looking->first)
    looking->first->visit (looking->first->data, run);
  else
    {
      /* Only the grid is read. */
      run->streams[0].step = 0;
      for (int first = 0; first < run->count; first += GT_PACKET)
        gt_prefetch_streams (run, first);
      gt_locate_run (run, 1);
    }

  const GtBox box = gt_landing_of_run (run, 1);
  gt_note_landing (looking->landings, run, &box);
}

bool
gt_survey_landings (GtContext *context, const GtWalk *walk, const GtFirstStage *first,
                    GtLandings *landings)
{
  return look (context, (Looking){ first ? first->walk : walk, first, landings, survey_run });
}

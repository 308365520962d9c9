/* Pushing without atomics. Each thread owns a slab of the image and goes through the points in one
 * fixed order, adding only what lands in its slab, so the sums do not depend on the thread count.
 * A first pass notes where each run lands. That lets the slabs be cut to equal work, and a thread
 * skip the others' runs. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/run.h"

#include <stdlib.h>

enum
{
  SHARED_FROM_POINTS = 1 << 13,
  ROUND_TAPS = 1 << 25, /* for each slab, between chances to cancel */
  PROBES_PER_SLAB = 128,
};

/* Slabs are made of layers: steps along the first axis, numbered on through the batch. An image
 * with one axis is one layer, so that no slab splits a row of a window. */
typedef struct
{
  int64_t low, high;
} Span;

typedef struct
{
  Span layers;
  int64_t next_tile; /* or point, for the general code */
  int64_t pushed;    /* points */
} Slab;

typedef struct
{
  const GtSamplePlan *plan;
  GtWalk walk;
  int64_t layers; /* of one image */
  int64_t tiles;  /* or points */
  int64_t round;  /* the points that a slab has pushed when this round ends */
  Slab *slabs;
  int n_slabs;

  /* Of each run and each tile, or NULL if there is one slab. */
  Span *run_spans, *tile_spans;

  const GtWalk *first_walk;
  GtRunVisitor first;
  const void *first_data;
} Pushing;

GT_INLINE bool
overlap (Span a, Span b)
{
  return a.low < b.high && b.low < a.high;
}

/* The first pass */

/* The layers of one image that points with cells from `low` to `highest` may add to. */
static Span
reached_layers (const GtSamplePlan *plan, int64_t low, int64_t highest)
{
  const GtSampleAxis *axis = &plan->axes[0];
  const int64_t length = axis->extension.length, slope = axis->extension.slope;
  const int64_t high = highest + plan->width;

  if (gt_misses_axis (axis, (int32_t) low, (int32_t) highest))
    return (Span){ 0, 0 };
  if (plan->rank == 1)
    return (Span){ 0, 1 };

  /* Taps beyond an end fold back no further in than they were out, unless they wrap. */
  if (low <= -GT_TUNED_REACH || (slope > 0 && (low < 0 || high > length)))
    return (Span){ 0, length };

  const int64_t first = slope < 0 ? GT_MIN (low, 2 * length - 1 - high) : low;
  const int64_t end = slope < 0 ? GT_MAX (high, 1 - low) : high;
  return (Span){ GT_CLAMP (first, 0, length - plan->width), GT_CLAMP (end, plan->width, length) };
}

static void
note_span (const void *data, GtRun *run)
{
  const Pushing *pushing = data;
  const int padded = gt_padded (run->count);
  int32_t lowest = INT32_MAX, highest = INT32_MIN;

  if (pushing->first)
    pushing->first (pushing->first_data, run);
  else
    {
      /* Only the grid is read. */
      run->streams[0].step = 0;
      for (int first = 0; first < padded; first += GT_PACKET)
        gt_prefetch_streams (run, first);
      gt_locate_run (run, 1);
    }
  if (!pushing->run_spans)
    return;

  for (int i = 0; i < padded; i++)
    {
      lowest = GT_MIN (lowest, run->cells[0][i]);
      highest = GT_MAX (highest, run->cells[0][i]);
    }

  const Span span = reached_layers (pushing->plan, lowest, highest);
  const int64_t before = run->item * pushing->layers;
  if (span.low < span.high)
    pushing->run_spans[run->number] = (Span){ before + span.low, before + span.high };
}

static void
note_spans (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;
  const int64_t runs = pushing->walk.runs_per_tile;

  if (pushing->run_spans)
    memset (pushing->run_spans + begin * runs, 0, (end - begin) * runs * sizeof (Span));
  gt_visit_runs (pushing->first_walk, begin, end, note_span, pushing);

  for (int64_t tile = begin; tile < end && pushing->run_spans; tile++)
    {
      const Span *spans = pushing->run_spans + tile * runs;
      Span all = { INT64_MAX, 0 };

      for (int64_t i = 0; i < runs; i++)
        if (spans[i].high > 0)
          all = (Span){ GT_MIN (all.low, spans[i].low), GT_MAX (all.high, spans[i].high) };
      pushing->tile_spans[tile] = all;
    }
}

/* Cutting slabs */

static int
compare_layers (const void *a, const void *b)
{
  return (*(const int64_t *) a > *(const int64_t *) b)
         - (*(const int64_t *) a < *(const int64_t *) b);
}

/* Samples layers as often as they get points, in order. Returns how many. */
static int64_t
probe_layers (const Pushing *pushing, int64_t probes, int64_t *layers)
{
  const int64_t runs = pushing->tiles * pushing->walk.runs_per_tile;
  double share = 0;
  int64_t found = 0;

  for (int64_t i = 0; i < probes; i++)
    {
      /* Steps of the golden ratio fall in with no pattern of the tiles. */
      share += share < 0.381966 ? 0.618034 : -0.381966;
      const int64_t run = (int64_t) (((double) i + share) / (double) probes * (double) runs);
      const Span span = pushing->run_spans[GT_MIN (run, runs - 1)];

      if (span.high > 0)
        layers[found++] = span.low + (span.high - span.low) * (i * 7 % 16 * 2 + 1) / 32;
    }
  qsort (layers, found, sizeof *layers, compare_layers);
  return found;
}

static bool
cut_slabs (GtContext *context, Pushing *pushing)
{
  const int count = pushing->n_slabs;
  const int64_t total = gt_loop_size (&pushing->plan->batch) * pushing->layers;
  const int64_t probes = PROBES_PER_SLAB * (int64_t) count;
  int64_t *layers = NULL, found = 0, low = 0;

  if (pushing->run_spans && !(layers = context->allocate (context, probes * sizeof *layers)))
    return false;
  if (layers)
    found = probe_layers (pushing, probes, layers);

  for (int slab = 1; slab <= count; slab++)
    {
      const int64_t high =
          found > 0 && slab < count ? layers[found * slab / count] : total * slab / count;

      pushing->slabs[slab - 1] = (Slab){ .layers = { low, high } };
      low = high;
    }
  return true;
}

/* The second pass */

typedef struct
{
  const Pushing *pushing;
  Span layers;
  GtSink sink;
  int64_t *pushed;
} Visit;

static int64_t
layer_offset (const Pushing *pushing, int64_t layer)
{
  const GtSamplePlan *plan = pushing->plan;

  return layer / pushing->layers * (plan->image_size / gt_loop_size (&plan->batch))
         + layer % pushing->layers * plan->axes[0].stride;
}

/* Treats as outside the packets whose windows are all in other slabs. */
static void
drop_foreign_packets (const Visit *visit, GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t before = run->item * visit->pushing->layers;
  const int32_t first_inner = plan->axes[0].first_inner, last_inner = plan->axes[0].last_inner;
  const int32_t low = (int32_t) GT_MAX (visit->layers.low - before, 0) - plan->width;
  const int32_t high = (int32_t) GT_MIN (visit->layers.high - before, INT32_MAX);

  GT_FOR_PACKETS (first, run->inside)
    {
      const int32_t *cells = &run->cells[0][first];
      int32_t wanted[GT_PACKET] GT_ALIGNED;

      GT_SIMD_FOR (i, GT_PACKET)
        wanted[i] = -(((cells[i] > low) & (cells[i] < high)) | (cells[i] < first_inner)
                      | (cells[i] > last_inner));
      if (!gt_any_in_packet (wanted))
        gt_drop_packet (run, first);
    }
}

static void
push_run (const void *data, GtRun *run)
{
  const Visit *visit = data;
  const Span *spans = visit->pushing->run_spans;
  const Span span = spans ? spans[run->number] : visit->layers;

  if (!overlap (span, visit->layers))
    return;

  *visit->pushed += run->count;
  gt_locate_run (run, run->walk->plan->rank);
  gt_place_run (run);
  if (span.low < visit->layers.low || span.high > visit->layers.high)
    drop_foreign_packets (visit, run);
  if (!run->inside)
    return;

  gt_weigh_run (run);
  gt_spread_run (run, &visit->sink);
  gt_sample_strays (run, &visit->sink);
}

static void
push_round (const Pushing *pushing, Slab *shared)
{
  const GtSamplePlan *plan = pushing->plan;
  Slab slab = *shared;
  const Visit visit = {
    .pushing = pushing,
    .layers = slab.layers,
    .sink = { .image = plan->image,
              .low = layer_offset (pushing, slab.layers.low),
              .high = layer_offset (pushing, slab.layers.high) },
    .pushed = &slab.pushed,
  };

  if (slab.layers.low == slab.layers.high)
    slab.next_tile = pushing->tiles;
  for (; slab.next_tile < pushing->tiles && slab.pushed < pushing->round; slab.next_tile++)
    if (plan->width == 0)
      {
        gt_sample_points (plan, slab.next_tile, slab.next_tile + 1, &visit.sink);
        slab.pushed++;
      }
    else if (!pushing->tile_spans || overlap (pushing->tile_spans[slab.next_tile], slab.layers))
      gt_visit_runs (&pushing->walk, slab.next_tile, slab.next_tile + 1, push_run, &visit);
  *shared = slab;
}

static void
push_slabs (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;

  for (int64_t slab = begin; slab < end; slab++)
    push_round (pushing, &pushing->slabs[slab]);
}

/* The first pass is the first half of the progress. */
typedef struct
{
  GtContext context;
  GtContext *whole;
} FirstHalf;

static bool
report_first_half (GtContext *context, double fraction)
{
  GtContext *whole = ((FirstHalf *) context)->whole;

  return whole->report (whole, fraction / 2);
}

static void
push_in_rounds (GtContext *context, Pushing *pushing)
{
  const GtSamplePlan *plan = pushing->plan;
  int64_t points = ROUND_TAPS / GT_MAX (plan->channels, 1), slowest = 0;
  GtContext quiet = *context;

  for (int d = 0; d < plan->rank; d++)
    points /= plan->axes[d].order + 1;

  quiet.report = NULL;
  while (slowest < pushing->tiles)
    {
      pushing->round += points + 1;
      gt_parallel_for (&quiet, pushing->n_slabs, 1, push_slabs, pushing);

      slowest = pushing->tiles;
      for (int slab = 0; slab < pushing->n_slabs; slab++)
        slowest = GT_MIN (slowest, pushing->slabs[slab].next_tile);
      if (context->report
          && !context->report (context, 0.5 + 0.5 * (double) slowest / (double) pushing->tiles))
        return;
    }
}

static bool
make_first_pass (GtContext *context, Pushing *pushing)
{
  const int64_t runs = pushing->tiles * pushing->walk.runs_per_tile;
  FirstHalf half = { *context, context };

  half.context.report = context->report ? report_first_half : NULL;
  if (pushing->n_slabs > 1)
    {
      pushing->run_spans = context->allocate (context, (runs + pushing->tiles) * sizeof (Span));
      if (!pushing->run_spans)
        return false;
      pushing->tile_spans = pushing->run_spans + runs;
    }
  return (!pushing->run_spans && !pushing->first)
         || gt_parallel_for (&half.context, pushing->tiles, gt_tile_grain (context, &pushing->walk),
                             note_spans, pushing);
}

void
gt_push (GtContext *context, const GtSamplePlan *plan, const GtWalk *first_walk, GtRunVisitor first,
         const void *data)
{
  const int64_t points = gt_loop_size (&plan->batch) * gt_loop_size (&plan->points);
  Slab only;
  Pushing pushing = {
    .plan = plan,
    .layers = plan->rank > 1 ? plan->axes[0].extension.length : 1,
    .tiles = points,
    .slabs = &only,
    .first_walk = first ? first_walk : &pushing.walk,
    .first = first,
    .first_data = data,
  };

  pushing.n_slabs = (int) GT_MIN (gt_parallel_workers (context, points, SHARED_FROM_POINTS),
                                  gt_loop_size (&plan->batch) * pushing.layers);
  if (pushing.n_slabs > 1
      && !(pushing.slabs = context->allocate (context, pushing.n_slabs * sizeof (Slab))))
    return;

  if (plan->width > 0)
    {
      pushing.walk = gt_plan_walk (plan);
      pushing.tiles = pushing.walk.tiles;
    }
  if ((plan->width == 0 || make_first_pass (context, &pushing)) && cut_slabs (context, &pushing))
    push_in_rounds (context, &pushing);
}

/* Pushing without atomics. A first pass notes where each run and tile of points lands, from which
 * the threads work out how to share the image (shares.h). */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/run.h"
#include "gtensor/cpu/resample/shares.h"

enum
{
  SHARED_FROM_POINTS = 1 << 13,
  ROUND_TAPS = 1 << 25, /* for each slab, between chances to cancel */
  TILES_FROM_WORKERS = 3,
};

typedef struct
{
  int64_t next_tile; /* or point, for the general code */
  int64_t pushed;    /* points */
} Progress;

typedef struct
{
  const GtSamplePlan *plan;
  GtWalk walk;
  int workers;

  /* Of one image. With one axis it is one layer, so that no slab splits a row of a window. */
  int64_t layers;

  GtLandings landings;
  int noted_axes;
  const GtWalk *first_walk;
  GtRunVisitor first;
  const void *first_data;

  int64_t *slab_ends;
  Progress *progress;
  int64_t round; /* the points that a slab has pushed when this round ends */
} Pushing;

/* The first pass */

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

static void
note_landing (const Pushing *pushing, const GtRun *run)
{
  const int64_t before = run->item * pushing->layers;
  GtBox box = { { { 0, 1 }, { 0, 1 }, { 0, 1 } } };

  for (int d = 0; d < pushing->noted_axes; d++)
    if ((box.spans[d] = reached_samples (run, d)).high == 0)
      return;

  const GtSpan samples = pushing->plan->rank > 1 ? box.spans[0] : (GtSpan){ 0, 1 };
  box.spans[0] = (GtSpan){ before + samples.low, before + samples.high };
  pushing->landings.runs[run->number] = box.spans[0];
  gt_widen_box (&pushing->landings.tiles[run->number / pushing->walk.runs_per_tile], &box);
}

static void
survey_run (const void *data, GtRun *run)
{
  const Pushing *pushing = data;

  if (pushing->first)
    pushing->first (pushing->first_data, run);
  else
    {
      /* Only the grid is read. */
      run->streams[0].step = 0;
      for (int first = 0; first < run->count; first += GT_PACKET)
        gt_prefetch_streams (run, first);
      gt_locate_run (run, pushing->noted_axes);
    }
  if (pushing->landings.runs)
    note_landing (pushing, run);
}

static void
survey_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;
  const GtLandings *landings = &pushing->landings;
  const int64_t runs = pushing->walk.runs_per_tile;

  if (landings->runs)
    {
      memset (landings->runs + begin * runs, 0, (end - begin) * runs * sizeof (GtSpan));
      memset (landings->tiles + begin, 0, (end - begin) * sizeof (GtBox));
    }
  gt_visit_runs (pushing->first_walk, begin, end, survey_run, pushing);
}

static bool
survey (GtContext *context, Pushing *pushing)
{
  GtLandings *landings = &pushing->landings;

  landings->n_runs = landings->n_tiles * pushing->walk.runs_per_tile;
  if (pushing->workers > 1)
    {
      landings->runs = context->allocate (context, landings->n_runs * sizeof (GtSpan)
                                                       + landings->n_tiles * sizeof (GtBox));
      if (!landings->runs)
        return false;
      landings->tiles = (GtBox *) (landings->runs + landings->n_runs);
    }
  return (!landings->runs && !pushing->first)
         || gt_parallel_for (context, landings->n_tiles, gt_tile_grain (context, &pushing->walk),
                             survey_tiles, pushing);
}

/* The second pass */

typedef struct
{
  const Pushing *pushing;
  GtSpan layers;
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

static Visit
begin_visit (const Pushing *pushing, GtSpan layers, int64_t *pushed)
{
  const GtSink sink = {
    .image = pushing->plan->image,
    .low = layer_offset (pushing, layers.low),
    .high = layer_offset (pushing, layers.high),
  };

  return (Visit){ pushing, layers, sink, pushed };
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
  const GtSpan *spans = visit->pushing->landings.runs;
  const GtSpan span = spans ? spans[run->number] : visit->layers;

  if (!gt_spans_overlap (span, visit->layers))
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
push_tile (const void *data, int64_t tile)
{
  const Pushing *pushing = data;
  int64_t pushed = 0;
  const Visit visit = begin_visit (pushing, pushing->landings.tiles[tile].spans[0], &pushed);

  gt_visit_runs (&pushing->walk, tile, tile + 1, push_run, &visit);
}

static void
push_slab (const Pushing *pushing, int64_t slab)
{
  const GtLandings *landings = &pushing->landings;
  const GtSpan layers = { slab > 0 ? pushing->slab_ends[slab - 1] : 0, pushing->slab_ends[slab] };
  int64_t pushed = pushing->progress[slab].pushed;
  int64_t tile = layers.low < layers.high ? pushing->progress[slab].next_tile : landings->n_tiles;
  const Visit visit = begin_visit (pushing, layers, &pushed);

  for (; tile < landings->n_tiles && pushed < pushing->round; tile++)
    if (pushing->plan->width == 0)
      {
        gt_sample_points (pushing->plan, tile, tile + 1, &visit.sink);
        pushed++;
      }
    else if (!landings->tiles || gt_spans_overlap (landings->tiles[tile].spans[0], layers))
      gt_visit_runs (&pushing->walk, tile, tile + 1, push_run, &visit);
  pushing->progress[slab] = (Progress){ tile, pushed };
}

static void
push_slabs (const void *data, int64_t begin, int64_t end, int worker)
{
  for (int64_t slab = begin; slab < end; slab++)
    push_slab (data, slab);
}

static void
push_in_rounds (GtContext *context, Pushing *pushing)
{
  const GtSamplePlan *plan = pushing->plan;
  const int64_t tiles = pushing->landings.n_tiles;
  int64_t points = ROUND_TAPS / GT_MAX (plan->channels, 1), slowest = 0;
  GtContext quiet = *context;

  for (int d = 0; d < plan->rank; d++)
    points /= plan->axes[d].order + 1;
  memset (pushing->progress, 0, pushing->workers * sizeof (Progress));

  quiet.report = NULL;
  while (slowest < tiles)
    {
      pushing->round = context->report ? pushing->round + points + 1 : INT64_MAX;
      gt_parallel_for (&quiet, pushing->workers, 1, push_slabs, pushing);

      slowest = tiles;
      for (int slab = 0; slab < pushing->workers; slab++)
        slowest = GT_MIN (slowest, pushing->progress[slab].next_tile);
      if (context->report && !context->report (context, (double) slowest / (double) tiles))
        return;
    }
}

static void
push_by_slabs (GtContext *context, Pushing pushing)
{
  const int64_t layers = gt_loop_size (&pushing.plan->batch) * pushing.layers;
  const int slabs = pushing.workers;
  int64_t only_end;
  Progress only;

  pushing.progress =
      slabs == 1 ? &only
                 : context->allocate (context, slabs * (sizeof (Progress) + sizeof (int64_t)));
  if (!pushing.progress)
    return;

  pushing.slab_ends = slabs == 1 ? &only_end : (int64_t *) (pushing.progress + slabs);
  if (gt_cut_slabs (context, &pushing.landings, layers, slabs, pushing.slab_ends))
    push_in_rounds (context, &pushing);
}

/* Each pass is half of the progress. */

typedef struct
{
  GtContext context;
  GtContext *whole;
  double start;
} Half;

static void *
allocate_for_half (GtContext *context, size_t size)
{
  GtContext *whole = ((Half *) context)->whole;

  return whole->allocate (whole, size);
}

static bool
report_half (GtContext *context, double fraction)
{
  const Half *half = (Half *) context;

  return half->whole->report (half->whole, half->start + fraction / 2);
}

void
gt_push (GtContext *context, const GtSamplePlan *plan, const GtWalk *first_walk, GtRunVisitor first,
         const void *data)
{
  const int64_t items = gt_loop_size (&plan->batch), points = items * gt_loop_size (&plan->points);
  const int64_t layers = plan->rank > 1 ? plan->axes[0].extension.length : 1;
  const int workers =
      (int) GT_MIN (gt_parallel_workers (context, points, SHARED_FROM_POINTS), items * layers);
  const bool may_take_tiles =
      plan->width > 0 && !plan->deterministic && workers >= TILES_FROM_WORKERS;
  Pushing pushing = {
    .plan = plan,
    .workers = workers,
    .layers = layers,
    .landings.n_tiles = points,
    .noted_axes = may_take_tiles ? plan->rank : 1,
    .first_walk = first ? first_walk : &pushing.walk,
    .first = first,
    .first_data = data,
  };
  Half half = { *context, context, 0 };

  half.context.allocate = allocate_for_half;
  half.context.report = context->report ? report_half : NULL;
  if (plan->width > 0)
    {
      pushing.walk = gt_plan_walk (plan);
      pushing.landings.n_tiles = pushing.walk.tiles;
      if (!survey (&half.context, &pushing))
        return;
    }

  half.start = 0.5;
  if (may_take_tiles && gt_tiles_beat_slabs (&pushing.landings, workers))
    gt_for_disjoint_tiles (&half.context, &pushing.landings, push_tile, &pushing);
  else
    push_by_slabs (&half.context, pushing);
}

/* Pushing without atomics. Threads take tiles of points that are foreseen to land apart, and then
 * share by slabs the runs that did not. Where that cannot work, all runs go by slabs (shares.h). */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/landing.h"

enum
{
  SHARED_FROM_POINTS = 1 << 13,
  ROUND_TAPS = 1 << 25, /* for each slab, between chances to cancel */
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
  const GtFirstStage *first;
  int workers;

  GtLandings foreseen;
  GtLandings landings; /* of the runs that are left to slabs */

  int64_t *slab_ends;
  Progress *progress;
  int64_t round; /* the points that a slab has pushed when this round ends */
} Pushing;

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

  return layer / gt_layers (plan) * (plan->image_size / gt_loop_size (&plan->batch))
         + layer % gt_layers (plan) * plan->axes[0].stride;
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

/* Tiles */

/* Returns false, and leaves the run to the slabs, if it lands outside its tile's box. */
static bool
lands_as_foreseen (const Pushing *pushing, const GtRun *run)
{
  const GtBox box = gt_landing_of_run (run, pushing->plan->rank);

  if (gt_box_holds (&pushing->foreseen.tiles[run->number / pushing->walk.runs_per_tile], &box))
    return true;
  gt_note_landing (&pushing->landings, run, &box);
  return false;
}

static void
push_whole_run (const void *data, GtRun *run)
{
  const Visit *visit = data;
  const Pushing *pushing = visit->pushing;
  const GtWalk *walk = run->walk;

  if (pushing->first)
    pushing->first->visit (pushing->first->data, run);
  else
    {
      gt_locate_run (run, pushing->plan->rank);
      gt_place_run (run);
      gt_weigh_run (run);
    }
  if (!run->inside || (pushing->workers > 1 && !lands_as_foreseen (pushing, run)))
    return;

  run->walk = &pushing->walk;
  gt_spread_run (run, &visit->sink);
  gt_sample_strays (run, &visit->sink);
  run->walk = walk;
}

static void
push_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;
  const GtSpan all = { 0, gt_loop_size (&pushing->plan->batch) * gt_layers (pushing->plan) };
  const Visit visit = begin_visit (pushing, all, NULL);

  gt_visit_runs (pushing->first ? pushing->first->walk : &pushing->walk, begin, end, push_whole_run,
                 &visit);
}

static bool
has_runs_left (const GtLandings *landings)
{
  bool any = false;

  for (int64_t tile = 0; tile < landings->n_tiles; tile++)
    any |= landings->tiles[tile].spans[0].high > 0;
  return any;
}

/* Slabs */

/* Treats as outside the packets whose windows are all in other slabs. */
static void
drop_foreign_packets (const Visit *visit, GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t before = run->item * gt_layers (plan);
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
  const GtSpan span = visit->pushing->landings.runs[run->number];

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
    else if (gt_spans_overlap (landings->tiles[tile].spans[0], layers))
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
  const int64_t layers = gt_loop_size (&pushing.plan->batch) * gt_layers (pushing.plan);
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

/* Each pass is a part of the progress. */

typedef struct
{
  GtContext context;
  GtContext *whole;
  double start, end;
} Pass;

static void *
allocate_for_pass (GtContext *context, size_t size)
{
  GtContext *whole = ((Pass *) context)->whole;

  return whole->allocate (whole, size);
}

static bool
report_pass (GtContext *context, double fraction)
{
  const Pass *pass = (Pass *) context;

  return pass->whole->report (pass->whole, pass->start + fraction * (pass->end - pass->start));
}

static GtContext *
pass_until (Pass *pass, double end)
{
  pass->context.allocate = allocate_for_pass;
  pass->context.report = pass->whole->report ? report_pass : NULL;
  pass->start = pass->end;
  pass->end = end;
  return &pass->context;
}

/* Returns whether runs are left for the slabs. */
static bool
begin_sharing (Pass *pass, Pushing *pushing)
{
  const GtWalk *walk = &pushing->walk;
  const bool may_take_tiles = !pushing->plan->deterministic;

  if (may_take_tiles && !gt_foresee_landings (pass_until (pass, 0.02), walk, &pushing->foreseen))
    return false;
  if (!may_take_tiles || !gt_tiles_beat_slabs (&pushing->foreseen, pushing->workers))
    return gt_survey_landings (pass_until (pass, 0.4), walk, pushing->first, &pushing->landings);

  return gt_new_landings (pass->whole, walk, &pushing->landings)
         && gt_for_disjoint_tiles (pass_until (pass, 0.9), &pushing->foreseen, push_tiles, pushing)
         && has_runs_left (&pushing->landings);
}

void
gt_push (GtContext *context, const GtSamplePlan *plan, const GtFirstStage *first)
{
  const int64_t items = gt_loop_size (&plan->batch), points = items * gt_loop_size (&plan->points);
  Pushing pushing = {
    .plan = plan,
    .first = first,
    .workers = (int) GT_MIN (gt_parallel_workers (context, points, SHARED_FROM_POINTS),
                             items * gt_layers (plan)),
    .landings.n_tiles = points,
  };
  Pass pass = { .context = *context, .whole = context };

  if (plan->width > 0)
    pushing.walk = gt_plan_walk (plan);

  /* A first stage can make strays of its own, which are added in another order. */
  if (plan->width > 0 && pushing.workers == 1 && !(first && plan->deterministic))
    {
      pass.context.threads = 1;
      gt_parallel_for (pass_until (&pass, 1), pushing.walk.tiles, pushing.walk.grain, push_tiles,
                       &pushing);
    }
  else if (plan->width == 0 || begin_sharing (&pass, &pushing))
    push_by_slabs (pass_until (&pass, 1), pushing);
}

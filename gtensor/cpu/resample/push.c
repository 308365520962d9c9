/* Pushing without atomics. Each thread owns a slab of the image and goes through the points in one
 * fixed order, adding only what lands in its slab, so the sums do not depend on the thread count.
 * A first pass notes where each run lands, which lets a thread skip the others' runs. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/run.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/math/sample.h"

enum
{
  SHARED_FROM_POINTS = 1 << 13,
  ROUND_TAPS = 1 << 25, /* for each worker, between chances to cancel */
};

/* Offsets in the image. */
typedef struct
{
  int64_t low, high;
} Span;

typedef struct
{
  const GtSamplePlan *plan;
  GtTiles tiles;
  int slabs;
  int64_t first_tile, end_tile; /* or points, for the general code */
  int64_t runs_per_tile;
  Span *spans; /* of each run of those tiles */
} Pushing;

typedef struct
{
  const Pushing *pushing;
  Span **next_span;
  GtSink sink;
} Visit;

/* Slabs are whole steps along the first axis, so that they never split a row of a window. */
static GtSink
slab_sink (const Pushing *pushing, int slab)
{
  const GtSamplePlan *plan = pushing->plan;
  const int64_t items = gt_loop_size (&plan->batch), item_size = plan->image_size / items;
  const int64_t planes = plan->rank > 1 ? plan->axes[0].extension.length : 1;
  int64_t ends[2];

  for (int side = 0; side < 2; side++)
    {
      int64_t plane = items * planes * (slab + side) / pushing->slabs;
      ends[side] = plane / planes * item_size + plane % planes * plan->axes[0].stride;
    }
  return (GtSink){ .image = plan->image, .low = ends[0], .high = ends[1] };
}

static void
note_span (const void *data, GtRun *run)
{
  const Visit *visit = data;
  const GtSamplePlan *plan = visit->pushing->plan;
  const GtSampleAxis *axis = &plan->axes[0];
  Span *span = (*visit->next_span)++;

  if (!gt_locate_run (plan, run))
    {
      *span = (Span){ 0, 0 };
      return;
    }

  /* Taps beyond an end fold back no further in than they were out, unless they wrap. */
  const int64_t length = axis->extension.length, slope = axis->extension.slope;
  int64_t low = run->lowest_cell[0], high = run->highest_cell[0] + plan->width;
  bool anywhere = low <= -GT_TUNED_REACH || (slope > 0 && (low < 0 || high > length));
  int64_t first = slope < 0 ? GT_MIN (low, 2 * length - 1 - high) : low;
  int64_t end = slope < 0 ? GT_MAX (high, 1 - low) : high;

  first = anywhere ? 0 : GT_CLAMP (first, 0, length - plan->width);
  end = anywhere ? length : GT_CLAMP (end, plan->width, length);
  *span = (Span){ run->offsets[GT_SAMPLE_IMAGE] + first * axis->stride,
                  run->offsets[GT_SAMPLE_IMAGE] + end * axis->stride };
}

static void
note_spans (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;

  for (int64_t tile = begin; tile < end; tile++)
    {
      Span *next = pushing->spans + tile * pushing->runs_per_tile;
      const Visit visit = { .pushing = pushing, .next_span = &next };
      const int64_t number = pushing->first_tile + tile;

      gt_visit_runs (pushing->plan, &pushing->tiles, number, number + 1, note_span, &visit);
    }
}

GT_INLINE void
add_windows (const GtSamplePlan *plan, const GtRun *run, const GtSink *sink, int64_t channel,
             const GtReal *values, int rank, int width, int64_t column)
{
  const GtWindowStrides strides = gt_window_strides (plan, rank);
  const int64_t low = sink->low - run->offsets[GT_SAMPLE_IMAGE], owned = sink->high - sink->low;
  GtReal *image =
      sink->image + run->offsets[GT_SAMPLE_IMAGE] + channel * plan->image_channel_stride;

  for (int i = 0; i < run->count; i++)
    {
      GtReal row[GT_MAX_TAPS];

      if (run->flags[i])
        continue;
      GT_UNROLLED_FOR (x, width)
        row[x] = values[i] * run->weights[rank - 1][x][i];

      for (int z = 0; z < (rank > 2 ? width : 1); z++)
        GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
          {
            const int64_t first = run->windows[i] + z * strides.plane + y * strides.row;
            const GtReal weight = (rank > 2 ? run->weights[0][z][i] : 1)
                                  * (rank > 1 ? run->weights[rank - 2][y][i] : 1);

            if ((uint64_t) (first - low) < (uint64_t) owned)
              GT_UNROLLED_FOR (x, width)
                image[first + x * column] += weight * row[x];
          }
    }
}

static void
load_values (const GtSamplePlan *plan, const GtRun *run, int64_t channel, GtReal *values)
{
  const int64_t at = run->offsets[GT_SAMPLE_VALUES] + channel * plan->value_channel_stride;

  gt_load_run (values, plan->value_dtype,
               (const char *) plan->values + at * gt_dtype_size (plan->value_dtype),
               plan->points.strides[GT_SAMPLE_VALUES][GT_TUNED_RANK - 1], run->count);
}

/* Such a value times a window's weight of 0 would reach a sample that is no tap. */
static void
make_strays_of_non_finite (const GtSamplePlan *plan, GtRun *run)
{
  GtReal values[GT_RUN] GT_ALIGNED;

  run->at_border = true;
  for (int64_t c = 0; c < plan->channels; c++)
    {
      load_values (plan, run, c, values);
      GT_SIMD_FOR (i, run->count)
        run->flags[i] |= values[i] * 0 == 0 ? 0 : GT_POINT_STRAY;
    }
}

static void
push_run (const void *data, GtRun *run)
{
  const Visit *visit = data;
  const GtSamplePlan *plan = visit->pushing->plan;
  const Span *span = *visit->next_span ? (*visit->next_span)++ : NULL;
  GtReal values[GT_RUN] GT_ALIGNED;

  if ((span && (span->high <= visit->sink.low || span->low >= visit->sink.high))
      || !gt_locate_run (plan, run))
    return;

  gt_weigh_run (plan, run, -1, INT32_MAX);
  make_strays_of_non_finite (plan, run);
  for (int64_t c = 0; c < plan->channels; c++)
    {
      load_values (plan, run, c, values);
#define ADD_IF(shape_rank, shape_width)                                                            \
  if (plan->rank == (shape_rank) && plan->width == (shape_width))                                  \
    add_windows (plan, run, &visit->sink, c, values, shape_rank, shape_width,                      \
                 plan->axes[(shape_rank) -1].stride);
      GT_WINDOW_SHAPES (ADD_IF)
#undef ADD_IF
    }
  gt_sample_strays (plan, run, &visit->sink);
}

static void
push_tiles (const Pushing *pushing, GtSink sink)
{
  for (int64_t tile = pushing->first_tile; tile < pushing->end_tile; tile++)
    {
      Span *next = pushing->spans
                       ? pushing->spans + (tile - pushing->first_tile) * pushing->runs_per_tile
                       : NULL;
      const Visit visit = { pushing, &next, sink };

      gt_visit_runs (pushing->plan, &pushing->tiles, tile, tile + 1, push_run, &visit);
    }
}

static void
push_points (const Pushing *pushing, GtSink sink)
{
  const GtSamplePlan *plan = pushing->plan;
  const int64_t points = gt_loop_size (&plan->points);

  for (int64_t step = pushing->first_tile; step < pushing->end_tile; step++)
    gt_sample_point (plan, step / points, step % points, &sink);
}

static void
push_slabs (const void *data, int64_t begin, int64_t end, int worker)
{
  const Pushing *pushing = data;

  for (int64_t slab = begin; slab < end; slab++)
    (pushing->plan->width > 0 ? push_tiles : push_points) (pushing,
                                                           slab_sink (pushing, (int) slab));
}

void
gt_push (GtContext *context, const GtSamplePlan *plan)
{
  const int64_t points = gt_loop_size (&plan->batch) * gt_loop_size (&plan->points);
  Pushing pushing = {
    .plan = plan,
    .tiles = { .shape = { 1, 1, 1 }, .total = points },
    .slabs = gt_parallel_workers (context, points, SHARED_FROM_POINTS),
  };
  GtContext quiet = *context;

  if (plan->width > 0)
    pushing.tiles = gt_plan_tiles (plan);

  const int64_t *shape = pushing.tiles.shape;
  int64_t round_points = ROUND_TAPS * (int64_t) pushing.slabs / GT_MAX (plan->channels, 1);
  for (int d = 0; d < plan->rank; d++)
    round_points /= plan->axes[d].order + 1;

  const int64_t tiles_per_round =
      GT_MIN (round_points / (shape[0] * shape[1] * shape[2]) + 1, pushing.tiles.total);

  pushing.runs_per_tile = shape[0] * shape[1] * gt_ceil_div (shape[2], GT_RUN);
  if (plan->width > 0 && pushing.slabs > 1
      && !(pushing.spans = context->allocate (context, tiles_per_round * pushing.runs_per_tile
                                                           * sizeof (Span))))
    return;

  quiet.report = NULL;
  for (; pushing.first_tile < pushing.tiles.total; pushing.first_tile = pushing.end_tile)
    {
      pushing.end_tile = GT_MIN (pushing.first_tile + tiles_per_round, pushing.tiles.total);
      if (pushing.spans)
        gt_parallel_for (&quiet, pushing.end_tile - pushing.first_tile, pushing.tiles.grain,
                         note_spans, &pushing);
      gt_parallel_for (&quiet, pushing.slabs, 1, push_slabs, &pushing);
      if (context->report
          && !context->report (context, (double) pushing.end_tile / (double) pushing.tiles.total))
        return;
    }
}

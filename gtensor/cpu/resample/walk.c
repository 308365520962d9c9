/* Going through a plan's points, tile by tile and run by run, and foreseeing what comes next. */

#include "gtensor/cpu/resample/run.h"

enum
{
  TILE_PLANES = 8,
  TILE_ROWS = 32,
  FEWEST_TILE_ROWS = 4,
  TILE_COLUMN_BYTES = 512, /* large pixels get fewer rows */
  FLAT_TILE_ROWS = 128,
  TILE_COLUMNS = 256,
  LINE_TILE_COLUMNS = 4096,
  FEWEST_TILE_POINTS = 4096,
  WANTED_TILES = 32,
  GRAIN_TAPS = 1 << 15,

  RUNS_AHEAD = 2,
  PLANES_AHEAD = 3,
  ROWS_AHEAD = 5,
  DRIFT_STEPS = 16,       /* each way from a tile's middle */
  FEWEST_FORESEEN = 4096, /* points in a tile */

  /* Points that move further than this at each step are taken to be scattered. */
  FASTEST_DRIFT = 16,
  LONGEST_STREAM_STEP = 4 * GT_CACHE_LINE,
};

/* A small picture gets low tiles, so that each thread has some. */
static int64_t
flat_tile_rows (const GtSamplePlan *plan)
{
  const int64_t all = gt_loop_size (&plan->batch) * gt_loop_size (&plan->points);
  const int64_t points = GT_MAX (all / WANTED_TILES, FEWEST_TILE_POINTS);

  return GT_MIN (gt_ceil_div (points, GT_MIN (plan->points.shape[2], TILE_COLUMNS)),
                 FLAT_TILE_ROWS);
}

static void
shape_tiles (GtWalk *walk)
{
  const int64_t *points = walk->plan->points.shape;
  const int64_t pixel = GT_MAX (walk->plan->channels, 1) * walk->image_size;
  const bool deep = points[0] >= TILE_PLANES;
  const int64_t wanted[] = {
    deep ? TILE_PLANES : 1,
    deep ? GT_CLAMP (TILE_COLUMN_BYTES / pixel, FEWEST_TILE_ROWS, TILE_ROWS)
         : flat_tile_rows (walk->plan),
    points[1] == 1                 ? LINE_TILE_COLUMNS
    : points[2] < 2 * TILE_COLUMNS ? points[2]
                                   : TILE_COLUMNS,
  };

  for (int loop = 0; loop < GT_TUNED_RANK; loop++)
    {
      walk->counts[loop] = gt_ceil_div (points[loop], wanted[loop]);
      walk->shape[loop] = loop < 2 ? gt_ceil_div (points[loop], walk->counts[loop])
                                   : GT_MIN (points[loop], wanted[loop]);
    }
}

static bool
has_dense_rows (const GtLoop *points, int operand)
{
  return points->strides[operand][1] == points->shape[2] * points->strides[operand][2];
}

GtWalk
gt_plan_walk (const GtSamplePlan *plan)
{
  const GtLoop *points = &plan->points;
  GtWalk walk = {
    .plan = plan,
    .strides = gt_window_strides (plan, plan->rank),
    .value_stride = points->strides[GT_SAMPLE_VALUES][GT_TUNED_RANK - 1],
    .grid_stride = points->strides[GT_SAMPLE_COORDINATES][GT_TUNED_RANK - 1],
    .image_size = gt_dtype_size (plan->image_dtype),
    .value_size = gt_dtype_size (plan->value_dtype),
  };
  const int64_t *shape = walk.shape;

  walk.reverses_rows = walk.strides.column < 0;
  walk.strides.column = (int32_t) gt_abs (walk.strides.column);

  walk.is_linear = plan->rank > 1;
  for (int d = 0; d < plan->rank; d++)
    walk.is_linear &= plan->axes[d].order == 1;

  shape_tiles (&walk);
  walk.tiles = gt_loop_size (&plan->batch) * walk.counts[0] * walk.counts[1] * walk.counts[2];
  walk.joins_rows = walk.counts[2] == 1 && has_dense_rows (points, GT_SAMPLE_VALUES)
                    && has_dense_rows (points, GT_SAMPLE_COORDINATES);
  walk.runs_per_tile = shape[0]
                       * (walk.joins_rows ? gt_ceil_div (shape[1] * shape[2], GT_RUN)
                                          : shape[1] * gt_ceil_div (shape[2], GT_RUN));

  int64_t taps = plan->channels * shape[0] * shape[1] * shape[2];
  for (int d = 0; d < plan->rank; d++)
    taps *= GT_MAX (plan->width, 2);
  walk.grain = gt_ceil_div (GRAIN_TAPS, GT_MAX (taps, 1));
  return walk;
}

typedef struct
{
  int64_t item;
  int64_t offsets[GT_LOOP_OPERANDS]; /* of the item */
  int64_t first[GT_TUNED_RANK], stop[GT_TUNED_RANK];
} Tile;

static Tile
find_tile (const GtWalk *walk, int64_t number)
{
  const GtSamplePlan *plan = walk->plan;
  Tile tile = { .item = number };

  /* In a volume, each tile carries on where the last one has prefetched. */
  for (int i = 0; i < GT_TUNED_RANK; i++)
    {
      const int loop = walk->shape[0] > 1 ? i : GT_TUNED_RANK - 1 - i;

      if (walk->counts[loop] > 1)
        tile.first[loop] = gt_take_digit (&tile.item, walk->counts[loop]) * walk->shape[loop];
      tile.stop[loop] = GT_MIN (tile.first[loop] + walk->shape[loop], plan->points.shape[loop]);
    }
  gt_loop_offsets (&plan->batch, plan->batch.rank, tile.item, tile.offsets);
  return tile;
}

GT_INLINE int64_t
point_offset (const GtLoop *points, int operand, const int64_t *index)
{
  const int64_t *strides = points->strides[operand];

  return index[0] * strides[0] + index[1] * strides[1] + index[2] * strides[2];
}

/* Looking ahead */

/* The cells of the middle point of the tile's slice at `position` along `loop`. */
static void
locate_middle (const GtSamplePlan *plan, const Tile *tile, int loop, int64_t position,
               int64_t *cells)
{
  GtSite site;
  GtReal unused;

  for (int other = 0; other < GT_TUNED_RANK; other++)
    site.index[other] = other == loop ? position : (tile->first[other] + tile->stop[other]) / 2;
  site.offsets[GT_SAMPLE_COORDINATES] =
      tile->offsets[GT_SAMPLE_COORDINATES]
      + point_offset (&plan->points, GT_SAMPLE_COORDINATES, site.index);
  for (int d = 0; d < plan->rank; d++)
    gt_locate (plan, &site, d, &cells[d], &unused);
}

/* The offset from a window to the middle of the one a few planes or rows later, judging by how the
 * points drift round the middle of the tile. */
static int64_t
estimate_lead (const GtWalk *walk, const Tile *tile)
{
  const GtSamplePlan *plan = walk->plan;
  const int loop = walk->shape[0] > 1 ? 0 : 1;
  const int64_t middle = (tile->first[loop] + tile->stop[loop]) / 2;
  const int64_t first = GT_MAX (middle - DRIFT_STEPS, 0);
  const int64_t steps = GT_MIN (middle + DRIFT_STEPS, plan->points.shape[loop] - 1) - first;
  const int ahead = (loop == 0 ? PLANES_AHEAD : ROWS_AHEAD) + (plan->width - 1) / 2;
  int64_t from[GT_TUNED_RANK] = { 0 }, to[GT_TUNED_RANK] = { 0 }, lead = 0;

  if (steps == 0 || walk->shape[0] * walk->shape[1] * walk->shape[2] < FEWEST_FORESEEN)
    return 0;

  locate_middle (plan, tile, loop, first, from);
  locate_middle (plan, tile, loop, first + steps, to);
  for (int d = 0; d < plan->rank; d++)
    {
      const double drift = ((double) to[d] - (double) from[d]) / (double) steps;

      if (fabs (drift) > FASTEST_DRIFT)
        return 0;
      lead += lrint (drift * ahead + 0.5 * (plan->width - 1)) * plan->axes[d].stride;
    }
  return lead;
}

GT_INLINE GtStream
make_stream (const void *data, int64_t offset, int64_t stride, int size)
{
  return (GtStream){ (const char *) data + offset * size,
                     stride * size <= LONGEST_STREAM_STEP ? stride * size : 0 };
}

static void
aim_streams (GtRun *run, const Tile *tile, const int64_t *next)
{
  const GtWalk *walk = run->walk;
  const GtSamplePlan *plan = walk->plan;
  const int64_t values =
      tile->offsets[GT_SAMPLE_VALUES] + point_offset (&plan->points, GT_SAMPLE_VALUES, next);
  const int64_t grid = tile->offsets[GT_SAMPLE_COORDINATES]
                       + point_offset (&plan->points, GT_SAMPLE_COORDINATES, next);
  const bool has_grid = plan->source == GT_POINTS_GRID || plan->source == GT_POINTS_DISPLACED;
  const int grid_streams = !has_grid ? 0 : walk->grid_stride < plan->rank ? plan->rank : 1;
  GtStream *stream = run->streams;

  run->value_lead = (values - run->offsets[GT_SAMPLE_VALUES]) * walk->value_size;
  *stream++ = make_stream (plan->values, values, walk->value_stride, walk->value_size);
  for (int d = 0; d < grid_streams; d++)
    *stream++ = make_stream (plan->coordinates, grid + plan->axes[d].component_offset,
                             walk->grid_stride, plan->grid_is_double ? 8 : 4);
  if (plan->gradient)
    *stream++ =
        make_stream (plan->gradient, grid, walk->grid_stride, gt_dtype_size (plan->gradient_dtype));
  run->n_streams = (int) (stream - run->streams);

  /* Packets ask for the lines that they start in. */
  for (int s = 0; s < run->n_streams && !walk->joins_rows; s++)
    __builtin_prefetch (run->streams[s].start + run->count * run->streams[s].step - 1);
}

/* Visiting */

/* Moves `index` past one run, and returns the run's length. */
GT_INLINE int
take_run (const GtWalk *walk, const Tile *tile, int64_t *index)
{
  const int64_t columns = tile->stop[2] - tile->first[2];
  const int64_t later_rows = walk->joins_rows ? GT_MAX (tile->stop[1] - 1 - index[1], 0) : 0;
  const int count = (int) GT_MIN (tile->stop[2] - index[2] + later_rows * columns, GT_RUN);

  for (index[2] += count; index[2] >= tile->stop[2]; index[2] -= columns)
    index[1]++;
  if (index[1] == tile->stop[1] && walk->shape[0] > 1)
    {
      index[1] = tile->first[1];
      index[0]++;
    }
  return count;
}

void
gt_visit_runs (const GtWalk *walk, int64_t begin, int64_t end, GtRunVisitor visit, const void *data)
{
  const GtLoop *points = &walk->plan->points;
  GtRun run;

  run.walk = walk;
  run.is_straight = false;
  for (int64_t number = begin; number < end; number++)
    {
      const Tile tile = find_tile (walk, number);
      int64_t index[] = { tile.first[0], tile.first[1], tile.first[2] };
      int64_t ahead[] = { tile.first[0], tile.first[1], tile.first[2] };

      for (int i = 1; i < RUNS_AHEAD; i++)
        take_run (walk, &tile, ahead);

      run.item = tile.item;
      run.image_lead = estimate_lead (walk, &tile) * walk->image_size;
      run.number = number * walk->runs_per_tile;
      for (run.ends_tile = false; !run.ends_tile; run.number++)
        {
          GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
            run.index[loop] = index[loop];
          GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
            run.offsets[operand] = tile.offsets[operand] + point_offset (points, operand, index);
          run.first_point = (index[0] * points->shape[1] + index[1]) * points->shape[2] + index[2];
          run.count = take_run (walk, &tile, index);
          run.ends_tile = index[0] >= tile.stop[0] || index[1] >= tile.stop[1];
          take_run (walk, &tile, ahead);
          aim_streams (&run, &tile, ahead);
          visit (data, &run);
        }
    }
}

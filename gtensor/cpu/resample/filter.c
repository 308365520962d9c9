/* The prefilter. A bundle of lines is copied into a tile with a line in each lane, extended by the
 * bound, filtered there, and copied out. */

#include "gtensor/math/filter.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/cpu/runs.h"

enum
{
  VECTORS = 4, /* enough independent recursions to hide their latency */
  BUNDLE = VECTORS * GT_LANES,
  LONGEST_SEGMENT = 2048,
  GRAIN_SAMPLES = 1 << 15,
};

typedef GtLanes TileRow[VECTORS];

typedef struct
{
  const GtFilterPlan *plan;
  bool side_by_side; /* whether a bundle's lines are closer together than a line's samples */
  int64_t group;     /* the number of lines that are bundled among themselves */
  int64_t bundles_per_group;
  int64_t segment_length, segments;
  int64_t tile_rows;
  TileRow *tiles;
} Filtering;

typedef struct
{
  int count;
  int64_t sources[BUNDLE], targets[BUNDLE];
  GtSegment segment;
  TileRow *rows; /* indexed by position in the line */
} Bundle;

static void
find_lines (const Filtering *filtering, int64_t number, Bundle *bundle)
{
  const GtLoop *lines = &filtering->plan->lines;
  const int last = lines->rank - 1;
  const int64_t in_group = number % filtering->bundles_per_group * BUNDLE;
  const int64_t first = number / filtering->bundles_per_group * filtering->group + in_group;

  bundle->count = (int) GT_MIN (filtering->group - in_group, BUNDLE);
  for (int i = 0; i < bundle->count;)
    {
      int64_t offsets[GT_LOOP_OPERANDS];
      int64_t in_row =
          GT_MIN (lines->shape[last] - (first + i) % lines->shape[last], bundle->count - i);

      gt_loop_offsets (lines, lines->rank, first + i, offsets);
      for (int j = 0; j < in_row; j++, i++)
        {
          bundle->sources[i] = offsets[GT_SOURCE] + j * lines->strides[GT_SOURCE][last];
          bundle->targets[i] = offsets[GT_TARGET] + j * lines->strides[GT_TARGET][last];
        }
    }
}

static const void *
sample_address (const GtFilterPlan *plan, int64_t line, int64_t position)
{
  return (const char *) plan->source
         + (line + position * plan->source_stride) * gt_dtype_size (plan->source_dtype);
}

static GtReal *
coefficient_address (const GtFilterPlan *plan, int64_t line, int64_t position)
{
  return (GtReal *) plan->target + line + (position + plan->margin) * plan->target_stride;
}

static void
load_side_by_side (const GtFilterPlan *plan, const Bundle *bundle, int64_t first, int64_t end)
{
  const int64_t stride = plan->lines.strides[GT_SOURCE][plan->lines.rank - 1];
  const int64_t step = plan->source_stride * gt_dtype_size (plan->source_dtype);
  const bool as_is = bundle->count == BUNDLE && stride == 1 && plan->source_dtype == GT_REAL_DTYPE;
  const char *samples = sample_address (plan, bundle->sources[0], first);

  for (int64_t position = first; position < end; position++, samples += step)
    if (as_is)
      memcpy (bundle->rows[position], samples, sizeof (TileRow));
    else
      {
        memset (bundle->rows[position], 0, sizeof (TileRow));
        gt_load_run (bundle->rows[position], plan->source_dtype, samples, stride, bundle->count);
      }
}

static void
load_transposed (const GtFilterPlan *plan, const Bundle *bundle, int64_t first, int64_t end)
{
  GtPieces pieces GT_ALIGNED;

  for (int lane = 0; lane < BUNDLE; lane += GT_LANES)
    for (int64_t position = first; position < end; position += GT_PIECE)
      {
        const int count = (int) GT_MIN (end - position, GT_PIECE);
        const int used = GT_CLAMP (bundle->count - lane, 0, GT_LANES);

        for (int i = 0; i < used; i++)
          gt_load_run (pieces[i], plan->source_dtype,
                       sample_address (plan, bundle->sources[lane + i], position),
                       plan->source_stride, count);
        for (int i = used; i < GT_LANES; i++)
          memset (pieces[i], 0, count * sizeof (GtReal));
        gt_rows_to_lanes ((GtReal *) bundle->rows[position] + lane, BUNDLE, pieces, count);
      }
}

/* Fills a row beyond the samples from `first` up to `end`, which the tile holds. */
static void
extend (const GtFilterPlan *plan, const Bundle *bundle, int64_t position, int64_t first,
        int64_t end)
{
  int sign;
  const int64_t sample = gt_fold (plan->extension, position, &sign);
  const bool in_tile = sample >= first && sample < end;

  GT_UNROLLED_FOR (v, VECTORS)
    bundle->rows[position][v] = bundle->rows[in_tile ? sample : first][v] * (GtReal) sign
                                + (GtReal) ((1 - sign) * plan->fill);
  for (int i = 0; i < bundle->count && !in_tile; i++)
    ((GtReal *) bundle->rows[position])[i] =
        gt_extended_sample (plan, bundle->sources[i], position);
}

static void
load (const Filtering *filtering, const Bundle *bundle)
{
  const GtFilterPlan *plan = filtering->plan;
  const int64_t first = GT_MAX (bundle->segment.first, 0);
  const int64_t end = GT_MIN (bundle->segment.end, plan->extension.length);

  (filtering->side_by_side ? load_side_by_side : load_transposed) (plan, bundle, first, end);

  for (int64_t position = bundle->segment.first; position < first; position++)
    extend (plan, bundle, position, first, end);
  for (int64_t position = GT_MAX (end, first); position < bundle->segment.end; position++)
    extend (plan, bundle, position, first, end);
}

/* One recursion, started as if the line had been constant before. */
GT_INLINE void
recurse (TileRow *row, int64_t count, int direction, GtReal pole, GtReal gain)
{
  TileRow state;

  GT_UNROLLED_FOR (v, VECTORS)
    state[v] = (*row)[v] * (1 / (1 - pole));
  for (int64_t i = 0; i < count; i++, row += direction)
    GT_UNROLLED_FOR (v, VECTORS)
      {
        state[v] = (*row)[v] + pole * state[v];
        (*row)[v] = state[v] * gain;
      }
}

static void
filter (const GtFilterPlan *plan, const Bundle *bundle)
{
  const int64_t first = bundle->segment.first, end = bundle->segment.end;

  for (int p = 0; p < plan->n_poles; p++)
    {
      const GtReal pole = (GtReal) plan->poles[p];

      recurse (&bundle->rows[first], end - first, 1, pole, 1);
      if (p < plan->n_poles - 1)
        recurse (&bundle->rows[end - 1], end - first, -1, pole, 1);
      else
        recurse (&bundle->rows[end - 1], end - first, -1, pole, (GtReal) plan->gain);
    }

  /* The recursions have carried anything that is not finite to here. */
  for (int i = 0; i < bundle->count && plan->not_finite; i++)
    if (!isfinite (((const GtReal *) bundle->rows[first])[i]))
      __atomic_store_n (plan->not_finite, 1, __ATOMIC_RELAXED);
}

static void
store_side_by_side (const GtFilterPlan *plan, const Bundle *bundle)
{
  const int64_t stride = plan->lines.strides[GT_TARGET][plan->lines.rank - 1];

  for (int64_t position = bundle->segment.first_kept; position < bundle->segment.end_kept;
       position++)
    {
      GtReal *coefficients = coefficient_address (plan, bundle->targets[0], position);

      if (bundle->count == BUNDLE && stride == 1)
        memcpy (coefficients, bundle->rows[position], sizeof (TileRow));
      else
        gt_store_run (bundle->rows[position], GT_REAL_DTYPE, coefficients, stride, bundle->count,
                      false);
    }
}

static void
store_transposed (const GtFilterPlan *plan, const Bundle *bundle)
{
  const int64_t end = bundle->segment.end_kept;
  GtPieces pieces GT_ALIGNED;

  for (int lane = 0; lane < bundle->count; lane += GT_LANES)
    for (int64_t position = bundle->segment.first_kept; position < end; position += GT_PIECE)
      {
        const int count = (int) GT_MIN (end - position, GT_PIECE);

        gt_lanes_to_rows (pieces, (const GtReal *) bundle->rows[position] + lane, BUNDLE, count);
        for (int i = 0; i < GT_MIN (GT_LANES, bundle->count - lane); i++)
          gt_store_run (pieces[i], GT_REAL_DTYPE,
                        coefficient_address (plan, bundle->targets[lane + i], position),
                        plan->target_stride, count, false);
      }
}

static void
filter_bundles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Filtering *filtering = data;
  const GtFilterPlan *plan = filtering->plan;
  Bundle bundle;

  for (int64_t step = begin; step < end; step++)
    {
      find_lines (filtering, step / filtering->segments, &bundle);
      bundle.segment = gt_segment (plan, step % filtering->segments, filtering->segment_length);
      bundle.rows = filtering->tiles + worker * filtering->tile_rows - bundle.segment.first;

      load (filtering, &bundle);
      filter (plan, &bundle);
      (filtering->side_by_side ? store_side_by_side : store_transposed) (plan, &bundle);
    }
}

void
GT_HOT_REAL (gt_cpu_filter) (GtContext *context, const GtFilterPlan *plan)
{
  const GtLoop *lines = &plan->lines;
  const int64_t length = gt_filtered_length (plan), row = lines->shape[lines->rank - 1];
  Filtering filtering = {
    .plan = plan,
    .side_by_side =
        row >= GT_LANES && lines->strides[GT_TARGET][lines->rank - 1] < plan->target_stride,
    .segment_length = plan->in_place ? length : GT_MIN (length, LONGEST_SEGMENT),
  };

  filtering.group = filtering.side_by_side ? row : gt_loop_size (lines);
  filtering.bundles_per_group = gt_ceil_div (filtering.group, BUNDLE);
  filtering.segments = gt_ceil_div (length, filtering.segment_length);
  filtering.tile_rows = filtering.segment_length + 2 * plan->horizon + GT_LANES;

  int64_t steps =
      gt_loop_size (lines) / filtering.group * filtering.bundles_per_group * filtering.segments;
  int64_t grain = gt_ceil_div (GRAIN_SAMPLES, filtering.tile_rows * BUNDLE);
  filtering.tiles = context->allocate (context, gt_parallel_workers (context, steps, grain)
                                                    * filtering.tile_rows * sizeof (TileRow));
  if (filtering.tiles)
    gt_parallel_for (context, steps, grain, filter_bundles, &filtering);
}

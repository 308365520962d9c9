/* The prefilter. A bundle of lines is copied into a tile with a line in each lane, extended by the
 * bound, filtered there, and copied out. */

#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/bundle.h"
#include "gtensor/cpu/resample/hot.h"

enum
{
  LONGEST_SEGMENT = 2048,
  LONGEST_IN_PLACE = 8192, /* unless there are many lines, which a tile is then a small part of */
  MANY_LINES = 1024,
  PART = 1024 - 16, /* of a line that is shared among lanes; not a multiple of the cache's ways */
  FETCHED_LINES = sizeof (GtTileRow) / GT_CACHE_LINE + 1,
  GRAIN_SAMPLES = 1 << 15,
};

typedef struct
{
  const GtFilterPlan *plan;
  GtArrangement arrangement;
  int64_t group; /* the number of lines that are bundled among themselves */
  int64_t bundles_per_group;
  int64_t first_kept, end_kept;
  int64_t segment_length, segments;
  int64_t tile_rows;
  GtTileRow *tiles;
} Filtering;

static void
find_lines (const Filtering *filtering, int64_t number, GtBundle *bundle)
{
  const GtLoop *lines = &filtering->plan->lines;
  const int last = lines->rank - 1;
  const int64_t in_group = number % filtering->bundles_per_group * GT_BUNDLE;
  const int64_t first = number / filtering->bundles_per_group * filtering->group + in_group;

  bundle->count = (int) GT_MIN (filtering->group - in_group, GT_BUNDLE);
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

/* Lanes beyond the last row repeat it. */
static void
find_channels (const Filtering *filtering, int64_t number, GtBundle *bundle)
{
  const GtLoop *lines = &filtering->plan->lines;
  const int channels = (int) lines->shape[lines->rank - 1];

  bundle->count = channels * GT_LANES;
  for (int lane = 0; lane < GT_LANES; lane++)
    {
      int64_t offsets[GT_LOOP_OPERANDS];

      gt_loop_offsets (lines, lines->rank - 1,
                       GT_MIN (number * GT_LANES + lane, filtering->group / channels - 1), offsets);
      for (int c = 0; c < channels; c++)
        {
          bundle->sources[c * GT_LANES + lane] = offsets[GT_SOURCE] + c;
          bundle->targets[c * GT_LANES + lane] = offsets[GT_TARGET] + c;
        }
    }
}

/* Runs of memory that the next bundle will touch. Fetching them during the recursions keeps the
 * memory busy all the time. */
typedef struct
{
  const char *run;
  int64_t runs, pitch, bytes, done;
} Fetching;

static Fetching
plan_fetching (const Filtering *filtering, const GtBundle *next, int operand)
{
  const GtFilterPlan *plan = filtering->plan;
  const bool source = operand == GT_SOURCE;
  const int size = source ? gt_dtype_size (plan->source_dtype) : (int) sizeof (GtReal);
  const int64_t first = source ? GT_MAX (next->segment.first, 0) : next->segment.first_kept;
  const int64_t length =
      (source ? GT_MIN (next->segment.end, plan->extension.length) : next->segment.end_kept)
      - first;
  const int64_t along = size * (source ? plan->source_stride : plan->target_stride);
  const int64_t across = size * plan->lines.strides[operand][plan->lines.rank - 1];
  const char *start = source
                          ? gt_sample_address (plan, next->sources[0], first)
                          : (const void *) gt_coefficient_address (plan, next->targets[0], first);

  if (across == size)
    return (Fetching){ start, length, along, next->count * size + GT_CACHE_LINE - 1, 0 };
  return (Fetching){ start, along == size ? next->count : 0, across, length * size, 0 };
}

GT_INLINE void
fetch_a_little (Fetching *fetching)
{
  if (fetching->runs == 0)
    return;
  GT_UNROLLED_FOR (line, FETCHED_LINES)
    __builtin_prefetch (
        fetching->run + GT_MIN (fetching->done + line * GT_CACHE_LINE, fetching->bytes), 0, 2);
  fetching->done += FETCHED_LINES * GT_CACHE_LINE;
  if (fetching->done >= fetching->bytes)
    *fetching = (Fetching){ fetching->run + fetching->pitch, fetching->runs - 1, fetching->pitch,
                            fetching->bytes, 0 };
}

/* One recursion, started as if the line had been constant before. */
GT_INLINE void
recurse (GtTileRow *row, int64_t count, int direction, GtReal pole, GtReal gain, Fetching fetching)
{
  GtTileRow state;

  GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
    state[v] = (*row)[v] * (1 / (1 - pole));
  for (int64_t i = 0; i < count; i++, row += direction)
    {
      fetch_a_little (&fetching);
      GT_UNROLLED_FOR (v, GT_BUNDLE_VECTORS)
        {
          state[v] = (*row)[v] + pole * state[v];
          (*row)[v] = state[v] * gain;
        }
    }
}

static void
filter (const Filtering *filtering, const GtBundle *bundle, const GtBundle *next)
{
  const GtFilterPlan *plan = filtering->plan;
  const int64_t first = bundle->segment.first, end = bundle->segment.end;
  const Fetching nothing = { 0 };

  for (int p = 0; p < plan->n_poles; p++)
    {
      const GtReal pole = (GtReal) plan->poles[p];
      const bool fetches = next && p == 0 && filtering->arrangement != GT_INTERLEAVED;

      recurse (&bundle->rows[first], end - first, 1, pole, 1,
               fetches ? plan_fetching (filtering, next, GT_SOURCE) : nothing);
      recurse (&bundle->rows[end - 1], end - first, -1, pole,
               p < plan->n_poles - 1 ? 1 : (GtReal) plan->gain,
               fetches && !plan->in_place ? plan_fetching (filtering, next, GT_TARGET) : nothing);
    }

  /* The recursions have carried anything that is not finite to here. */
  for (int i = 0; i < bundle->count && plan->not_finite; i++)
    if (!isfinite (((const GtReal *) bundle->rows[first])[i]))
      __atomic_store_n (plan->not_finite, 1, __ATOMIC_RELAXED);
}

static void
find_bundle (const Filtering *filtering, int64_t step, int worker, GtBundle *bundle)
{
  const int64_t first = filtering->first_kept
                        + gt_take_digit (&step, filtering->segments) * filtering->segment_length;

  (filtering->arrangement == GT_INTERLEAVED ? find_channels : find_lines) (filtering, step, bundle);
  bundle->segment = gt_segment (filtering->plan, first,
                                GT_MIN (filtering->segment_length, filtering->end_kept - first));
  bundle->rows = filtering->tiles + worker * filtering->tile_rows - bundle->segment.first;
}

/* Coefficients decay through the subnormals in an empty background, and many CPUs are a hundred
 * times slower on those. Returns what to restore. */
static unsigned
flush_subnormals (void)
{
#ifdef __x86_64__
  const unsigned flush_to_zero = 1 << 15, before = __builtin_ia32_stmxcsr ();

  __builtin_ia32_ldmxcsr (before | flush_to_zero);
  return before;
#else
  return 0;
#endif
}

static void
restore_subnormals (unsigned before)
{
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr (before);
#endif
}

static void
filter_bundles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Filtering *filtering = data;
  const unsigned before = flush_subnormals ();
  GtBundle bundles[2];

  find_bundle (filtering, begin, worker, &bundles[begin % 2]);
  for (int64_t step = begin; step < end; step++)
    {
      GtBundle *bundle = &bundles[step % 2], *next = step + 1 < end ? &bundles[1 - step % 2] : NULL;

      if (next)
        find_bundle (filtering, step + 1, worker, next);
      gt_load_bundle (filtering->plan, bundle, filtering->arrangement);
      filter (filtering, bundle, next);
      gt_store_bundle (filtering->plan, bundle, filtering->arrangement);
    }
  restore_subnormals (before);
}

static GtArrangement
choose_arrangement (const GtFilterPlan *plan, int64_t kept)
{
  const int last = plan->lines.rank - 1;
  const int64_t row = plan->lines.shape[last];

  if (row > 1 && row <= GT_BUNDLE_VECTORS && plan->source_stride == row
      && plan->target_stride == row && plan->lines.strides[GT_SOURCE][last] == 1
      && plan->lines.strides[GT_TARGET][last] == 1)
    return GT_INTERLEAVED;

  /* Lines shorter than a vector are not worth transposing. */
  if (gt_lines_are_side_by_side (plan, GT_LANES) || (row >= GT_BUNDLE && kept < GT_LANES))
    return GT_SIDE_BY_SIDE;
  return GT_APART;
}

/* Computes the coefficients from `first` up to `end` of each line. */
static void
filter_range (GtContext *context, const GtFilterPlan *plan, int64_t first, int64_t end)
{
  const GtLoop *lines = &plan->lines;
  const int64_t row = lines->shape[lines->rank - 1];
  Filtering filtering = {
    .plan = plan,
    .arrangement = choose_arrangement (plan, end - first),
    .first_kept = first,
    .end_kept = end,
    .segment_length = plan->in_place ? end - first : GT_MIN (end - first, LONGEST_SEGMENT),
  };

  filtering.group = filtering.arrangement == GT_SIDE_BY_SIDE ? row : gt_loop_size (lines);
  filtering.bundles_per_group = gt_ceil_div (
      filtering.group, filtering.arrangement == GT_INTERLEAVED ? row * GT_LANES : GT_BUNDLE);
  filtering.segments = gt_ceil_div (end - first, filtering.segment_length);
  filtering.tile_rows = filtering.segment_length + 2 * plan->horizon + GT_LANES;

  int64_t steps =
      gt_loop_size (lines) / filtering.group * filtering.bundles_per_group * filtering.segments;
  int64_t grain = gt_ceil_div (GRAIN_SAMPLES, filtering.tile_rows * GT_BUNDLE);
  filtering.tiles = context->allocate (context, gt_parallel_workers (context, steps, grain)
                                                    * filtering.tile_rows * sizeof (GtTileRow));
  if (filtering.tiles)
    gt_parallel_for (context, steps, grain, filter_bundles, &filtering);
}

/* With too few lines to fill a bundle, overlapping parts of them stand in for lines. */
static void
filter_in_parts (GtContext *context, const GtFilterPlan *plan)
{
  const int64_t horizon = plan->horizon, parts = (plan->extension.length - 2 * horizon) / PART;
  GtFilterPlan middle = *plan;
  const int loop = middle.lines.rank++;

  middle.lines.shape[loop] = parts;
  middle.lines.strides[GT_SOURCE][loop] = PART * plan->source_stride;
  middle.lines.strides[GT_TARGET][loop] = PART * plan->target_stride;

  filter_range (context, plan, -plan->margin, horizon);
  filter_range (context, &middle, horizon, horizon + PART);
  filter_range (context, plan, horizon + parts * PART, plan->extension.length + plan->margin);
}

void
GT_HOT_REAL (gt_cpu_filter) (GtContext *context, const GtFilterPlan *given)
{
  GtFilterPlan plan = *given;
  const int64_t lines = gt_loop_size (&plan.lines), length = plan.extension.length;

  if (plan.in_place && length > LONGEST_IN_PLACE && lines < MANY_LINES
      && !gt_move_source_aside (context, &plan, gt_cpu_copy))
    return;

  if (!plan.in_place && lines < GT_BUNDLE / 2 && length > 4 * PART)
    filter_in_parts (context, &plan);
  else
    filter_range (context, &plan, -plan.margin, length + plan.margin);
}

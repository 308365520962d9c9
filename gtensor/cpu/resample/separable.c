/* Axis-aligned resampling. An output row is first a weighted sum of source rows. Its columns are
 * then resampled for several rows at once, with a row in each lane. Nothing between the two steps
 * leaves the cache. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/channels.h"
#include "gtensor/cpu/resample/enlarge.h"
#include "gtensor/cpu/resample/halve.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/nearest.h"
#include "gtensor/cpu/resample/quads.h"
#include "gtensor/cpu/resample/rows.h"
#include "gtensor/cpu/resample/stretch.h"
#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/cpu/runs.h"

enum
{
  SPAN = 4 * GT_MAX_COLUMN_SPAN, /* the most source elements that are resampled at once */
  USUAL_SPAN = 512,              /* which stays in the first cache */
  SHORTEST_VECTOR_ROW = 8,
  GRAIN_ELEMENTS = 1 << 15,
};

typedef struct
{
  const GtSeparablePlan *plan;
  int64_t rows;
  int64_t chunk, chunks; /* the columns, or elements if there are none, of one step */
  GtReals *spans;        /* one for each worker */
} Resampling;

static void
resample_rows (const void *data, int64_t begin, int64_t end, int worker)
{
  const Resampling *resampling = data;
  const GtSeparablePlan *plan = resampling->plan;
  GtReal piece[GT_PIECE] GT_ALIGNED;
  GtRowSum sum;

  for (int64_t step = begin; step < end; step++)
    {
      int64_t number = step,
              first = gt_take_digit (&number, resampling->chunks) * resampling->chunk;
      const int64_t stop = GT_MIN (first + resampling->chunk, plan->inner);

      if (plan->inner < SHORTEST_VECTOR_ROW)
        {
          const GtOutputRow row = gt_output_row (plan, number);

          for (int i = 0; i < plan->inner; i++)
            gt_resample_element (plan, &row, i);
          continue;
        }

      gt_start_row_sum (plan, gt_output_row (plan, number), &sum);
      for (; first < stop; first += GT_PIECE)
        {
          const int count = (int) GT_MIN (stop - first, GT_PIECE);

          gt_sum_row (plan, &sum, first, count, piece);
          gt_store_row (plan, &sum.row, first, count, piece);
        }
    }
}

/* Resampling columns */

typedef struct
{
  GtRowSum rows[GT_LANES];
  int count;
  GtPieces pieces GT_ALIGNED;
} Strip;

/* Sums the source columns that some output columns need into `span`, and returns the first. */
static int64_t
load_span (const GtSeparablePlan *plan, Strip *strip, int64_t first, int64_t stop, GtReals *span)
{
  const int64_t row_length = plan->columns.extension.length * plan->inner;
  const GtColumnRange range = gt_columns_under (&plan->columns, first, stop);
  int64_t element = gt_wrap_sample (&plan->columns, range.first) * plan->inner;

  for (int64_t left = range.count * plan->inner; left > 0;)
    {
      /* Whole vectors are quicker, where the row has them. */
      const int count =
          (int) GT_MIN (GT_MIN (gt_round_up (left, GT_LANES), GT_PIECE), row_length - element);

      for (int lane = 0; lane < strip->count; lane++)
        gt_sum_row (plan, &strip->rows[lane], element, count, strip->pieces[lane]);
      gt_rows_to_lanes ((GtReal *) span, GT_LANES, strip->pieces, count);

      span += count;
      left -= count;
      element = element + count < row_length ? element + count : 0;
    }
  return range.first;
}

GT_INLINE void
sum_columns (const GtSeparablePlan *plan, const GtReals *span, int64_t lowest, int64_t first,
             int64_t stop, int64_t taps, int64_t inner, GtReals *sums)
{
  static const GtReals zeros;
  const GtReal *weights = (const GtReal *) plan->columns.weights + first * taps;
  const GtReal *lost = plan->fill != 0 ? plan->columns.lost : NULL;
  const int64_t *starts = plan->columns.starts;

  for (int64_t x = first; x < stop; x++, weights += taps)
    for (int64_t c = 0; c < inner; c++)
      {
        const GtReals *samples = span + (starts[x] - lowest) * inner + c;
        GtReals total = zeros + (lost ? gt_lost_fill (plan, lost[x]) : 0);

        /* A NaN must not spread through a weight of 0. */
        for (int64_t k = 0; k < taps; k++, samples += inner)
          total += weights[k] * *(gt_load_bits (sizeof (GtReal), weights, k) ? samples : &zeros);
        *sums++ = total;
      }
}

GT_INLINE void
sum_columns_with_taps (const GtSeparablePlan *plan, const GtReals *span, int64_t lowest,
                       int64_t first, int64_t stop, int64_t taps, GtReals *sums)
{
  if (plan->inner == 1)
    sum_columns (plan, span, lowest, first, stop, taps, 1, sums);
  else
    sum_columns (plan, span, lowest, first, stop, taps, plan->inner, sums);
}

/* Rounds the sums, and packs those of neighbouring elements into the bits of one lane. That takes
 * no shuffles, and leaves less to transpose. Returns the number of vectors. */
GT_INLINE int
pack_elements (GtensorDtype dtype, GtReals *sums, int count)
{
  typedef GT_VECTOR (int32_t, GT_LANES) Integers;
  const int bits = 8 * gt_dtype_size (dtype), per_word = 32 / bits;
  const bool is_signed = gt_dtype_lowest (dtype) < 0;

  for (int i = 0; i < count; i += per_word)
    {
      GtWords words = { 0 };

      GT_UNROLLED_FOR (j, per_word)
        {
          const GtReals values = sums[i + j];
          GtReals biased = values + gt_rounding_bias (0);

          if (is_signed)
            GT_SIMD_FOR (lane, GT_LANES)
              biased[lane] = values[lane] == values[lane] ? gt_rounding_bias (values[lane]) : 0;
          biased = gt_clamp (biased, (GtReal) gt_dtype_lowest (dtype),
                             (GtReal) gt_dtype_highest (dtype));

          const GtWords elements =
              __builtin_convertvector(__builtin_convertvector(biased, Integers), GtWords);
          words |= (elements & (is_signed ? (1U << bits) - 1 : ~(GtWord) 0)) << j * bits;
        }
      sums[i / per_word] = (GtReals) words;
    }
  return (count + per_word - 1) / per_word;
}

static void
store_sums (const GtSeparablePlan *plan, Strip *strip, GtReals *sums, int64_t first, int count)
{
  const bool packs = GT_REAL_BITS == 32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
  const GtensorDtype dtype = plan->target_dtype;
  const int bytes = count * gt_dtype_size (dtype);
  int vectors = count;
  bool ready = true;

  if (packs && dtype == GTENSOR_DTYPE_UINT8)
    vectors = pack_elements (GTENSOR_DTYPE_UINT8, sums, count);
  else if (packs && dtype == GTENSOR_DTYPE_UINT16)
    vectors = pack_elements (GTENSOR_DTYPE_UINT16, sums, count);
  else if (packs && dtype == GTENSOR_DTYPE_INT16)
    vectors = pack_elements (GTENSOR_DTYPE_INT16, sums, count);
  else
    ready = dtype == GT_REAL_DTYPE;

  gt_lanes_to_rows (strip->pieces, (const GtReal *) sums, GT_LANES, vectors);
  for (int lane = 0; lane < strip->count; lane++)
    {
      char *target = gt_row_address (plan, &strip->rows[lane].row, first);

      for (int line = 0; line < bytes; line += GT_CACHE_LINE)
        __builtin_prefetch (target + bytes + line, 0, 2);
      if (ready)
        memcpy (target, strip->pieces[lane], bytes);
      else
        gt_store_run (strip->pieces[lane], dtype, target, 1, count, true);
    }
}

static void
resample_chunk (const GtSeparablePlan *plan, Strip *strip, int64_t first, int64_t stop,
                GtReals *span)
{
  const int64_t lowest = load_span (plan, strip, first, stop, span);
  const int64_t inner = plan->inner, taps = plan->columns.taps;
  const int64_t columns_at_once = GT_PIECE / inner / 16 * 16;
  GtReals sums[GT_PIECE] GT_ALIGNED;

  for (int64_t x = first; x < stop; x += columns_at_once)
    {
      const int64_t end = GT_MIN (x + columns_at_once, stop);

      if (taps == 2)
        sum_columns_with_taps (plan, span, lowest, x, end, 2, sums);
      else if (taps == 4)
        sum_columns_with_taps (plan, span, lowest, x, end, 4, sums);
      else
        sum_columns_with_taps (plan, span, lowest, x, end, taps, sums);
      store_sums (plan, strip, sums, x * inner, (int) ((end - x) * inner));
    }
}

static void
resample_strips (const void *data, int64_t begin, int64_t end, int worker)
{
  const Resampling *resampling = data;
  const GtSeparablePlan *plan = resampling->plan;
  Strip strip;

  memset (strip.pieces, 0, sizeof strip.pieces);
  for (int64_t step = begin; step < end; step++)
    {
      int64_t number = step,
              first = gt_take_digit (&number, resampling->chunks) * resampling->chunk;

      strip.count = (int) GT_MIN (resampling->rows - number * GT_LANES, GT_LANES);
      for (int lane = 0; lane < strip.count && (step == begin || first == 0); lane++)
        gt_start_row_sum (plan, gt_output_row (plan, number * GT_LANES + lane), &strip.rows[lane]);
      resample_chunk (plan, &strip, first,
                      GT_MIN (first + resampling->chunk, plan->columns.target_length),
                      resampling->spans + worker * (SPAN + 2 * GT_LANES));
    }
}

static void
apply_tables (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t terms = GT_MAX (plan->planes.taps, 1) * GT_MAX (plan->rows.taps, 1);
  Resampling resampling = { .plan = plan, .rows = gt_count_output_rows (plan) };

  if (plan->columns.taps == 0)
    {
      resampling.chunk = GT_MIN (plan->inner, SPAN);
      resampling.chunks = gt_ceil_div (plan->inner, resampling.chunk);
      gt_parallel_for (context, resampling.rows * resampling.chunks,
                       gt_ceil_div (4 * GRAIN_ELEMENTS, (resampling.chunk + 16) * terms),
                       resample_rows, &resampling);
      return;
    }

  resampling.chunk = gt_columns_that_fit (
      plan, GT_MIN (SPAN, gt_round_up (4 * plan->columns.taps * plan->inner, USUAL_SPAN)));
  resampling.chunks = gt_ceil_div (plan->columns.target_length, resampling.chunk);

  int64_t steps = gt_ceil_div (resampling.rows, GT_LANES) * resampling.chunks;
  int64_t grain = gt_ceil_div (GRAIN_ELEMENTS, resampling.chunk * plan->inner * GT_LANES);
  resampling.spans = context->allocate (context, gt_parallel_workers (context, steps, grain)
                                                     * (SPAN + 2 * GT_LANES) * sizeof (GtReals));
  if (resampling.spans)
    gt_parallel_for (context, steps, grain, resample_strips, &resampling);
}

static void
tabulate (const void *plan, int64_t begin, int64_t end, int worker)
{
  for (int64_t entry = begin; entry < end; entry++)
    gt_tabulate_entry (plan, entry);
}

void
GT_HOT_REAL (gt_cpu_separable) (GtContext *context, const GtSeparablePlan *given)
{
  GtSeparablePlan plan = *given;
  const int64_t taps = plan.planes.taps + plan.rows.taps + plan.columns.taps;

  if (!plan.is_tabulated
      && (!gt_allocate_tables (context, &plan, 0)
          || !gt_parallel_for (context, gt_count_entries (&plan),
                               gt_ceil_div (GRAIN_ELEMENTS / 2, taps), tabulate, &plan)))
    return;
  if (plan.picks)
    gt_pick_rows (context, &plan);
  else if (!gt_halve_bytes (context, &plan) && !gt_stretch_bytes (context, &plan)
           && !gt_enlarge (context, &plan) && !gt_resample_quads (context, &plan)
           && !gt_resample_channels (context, &plan))
    apply_tables (context, &plan);
}

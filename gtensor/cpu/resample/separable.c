/* Axis-aligned resampling. An output row is first a weighted sum of source rows. Its columns are
 * then resampled for several rows at once, with a row in each lane. Nothing between the two steps
 * leaves the cache. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/math/weights.h"

enum
{
  SPAN = 4 * GT_MAX_COLUMN_SPAN, /* source elements that are resampled at once */
  TERMS_AT_ONCE = 4,
  MAX_LISTED_TERMS = 64,
  SHORTEST_VECTOR_ROW = 8,
  GRAIN_ELEMENTS = 1 << 15,
};

typedef struct
{
  const GtSeparablePlan *plan;
  int64_t rows;
  int64_t chunk, chunks; /* the columns, or elements if there are none, of one step */
  GtLanes *spans;        /* one for each worker */
} Resampling;

/* Summing rows */

/* Some of the source rows of an output row, without those of weight 0. */
typedef struct
{
  int64_t offsets[MAX_LISTED_TERMS];
  GtReal weights[MAX_LISTED_TERMS];
  int count;
  int64_t next; /* the first term that is not listed */
} Terms;

static void
list_terms (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, Terms *terms)
{
  terms->count = 0;
  for (terms->next = first;
       terms->next < row->plane.taps * row->row.taps && terms->count < MAX_LISTED_TERMS;
       terms->next++)
    {
      terms->weights[terms->count] =
          gt_row_term (plan, row, terms->next, &terms->offsets[terms->count]);
      terms->count += terms->weights[terms->count] != 0;
    }
}

GT_INLINE void
add_some_terms (GtensorDtype dtype, const char *source, const int64_t *offsets,
                const GtReal *weights, int terms, GtReal *sums, int count)
{
  const char *rows[TERMS_AT_ONCE];
  GtReal factors[TERMS_AT_ONCE];

  GT_UNROLLED_FOR (t, terms)
    {
      rows[t] = source + offsets[t] * gt_dtype_size (dtype);
      factors[t] = weights[t];
    }
  GT_SIMD_FOR (i, count)
    {
      GtReal sum = sums[i];
      GT_UNROLLED_FOR (t, terms)
        sum += factors[t] * gt_load_real (dtype, rows[t], i);
      sums[i] = sum;
    }
}

GT_INLINE void
add_terms_of_dtype (GtensorDtype dtype, const char *source, const Terms *terms, GtReal *sums,
                    int count)
{
  int t = 0;

  for (; t + TERMS_AT_ONCE <= terms->count; t += TERMS_AT_ONCE)
    add_some_terms (dtype, source, &terms->offsets[t], &terms->weights[t], TERMS_AT_ONCE, sums,
                    count);
  for (; t + 2 <= terms->count; t += 2)
    add_some_terms (dtype, source, &terms->offsets[t], &terms->weights[t], 2, sums, count);
  if (t < terms->count)
    add_some_terms (dtype, source, &terms->offsets[t], &terms->weights[t], 1, sums, count);
}

static void
add_terms (const GtSeparablePlan *plan, const Terms *terms, int64_t first, GtReal *sums, int count)
{
  const GtensorDtype dtype = plan->source_dtype;
  const char *source = (const char *) plan->source + first * gt_dtype_size (dtype);
  GtReal converted[GT_PIECE] GT_ALIGNED;

  if (dtype == GT_REAL_DTYPE)
    add_terms_of_dtype (GT_REAL_DTYPE, source, terms, sums, count);
  else if (dtype == GTENSOR_DTYPE_UINT8 && GT_REAL_BITS == 32)
    add_terms_of_dtype (GTENSOR_DTYPE_UINT8, source, terms, sums, count);
  else
    for (int t = 0; t < terms->count; t++)
      {
        gt_load_run (converted, dtype, source + terms->offsets[t] * gt_dtype_size (dtype), 1,
                     count);
        add_some_terms (GT_REAL_DTYPE, (const char *) converted, &(int64_t){ 0 },
                        &terms->weights[t], 1, sums, count);
      }
}

/* Sums up to GT_PIECE elements of a row. `listed` holds its first terms. */
static void
sum_piece (const GtSeparablePlan *plan, const GtOutputRow *row, const Terms *listed, int64_t first,
           GtReal *sums, int count)
{
  const GtReal fill = gt_row_fill (plan, row);
  Terms more;

  GT_SIMD_FOR (i, GT_PIECE)
    sums[i] = fill;
  add_terms (plan, listed, first, sums, count);

  for (more.next = listed->next; more.next < row->plane.taps * row->row.taps;)
    {
      list_terms (plan, row, more.next, &more);
      add_terms (plan, &more, first, sums, count);
    }
}

static void
store_piece (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first,
             const GtReal *piece, int count)
{
  char *target = (char *) plan->target + (row->target + first) * gt_dtype_size (plan->target_dtype);

  gt_store_run (piece, plan->target_dtype, target, 1, count, true);
}

static void
resample_rows (const void *data, int64_t begin, int64_t end, int worker)
{
  const Resampling *resampling = data;
  const GtSeparablePlan *plan = resampling->plan;
  GtReal sums[GT_PIECE] GT_ALIGNED;
  Terms terms;

  for (int64_t step = begin; step < end; step++)
    {
      int64_t number = step,
              first = gt_take_digit (&number, resampling->chunks) * resampling->chunk;
      const int64_t stop = GT_MIN (first + resampling->chunk, plan->inner);
      const GtOutputRow row = gt_output_row (plan, number);

      if (plan->inner < SHORTEST_VECTOR_ROW)
        {
          for (int i = 0; i < plan->inner; i++)
            gt_resample_element (plan, &row, i);
          continue;
        }

      list_terms (plan, &row, 0, &terms);
      for (; first < stop; first += GT_PIECE)
        {
          const int count = (int) GT_MIN (stop - first, GT_PIECE);

          sum_piece (plan, &row, &terms, first, sums, count);
          store_piece (plan, &row, first, sums, count);
        }
    }
}

/* Resampling columns */

typedef struct
{
  GtOutputRow rows[GT_LANES];
  Terms terms[GT_LANES];
  int count;
  GtPieces pieces GT_ALIGNED;
} Strip;

/* Sums the source columns that some output columns need into `span`, and returns the first. */
static int64_t
load_span (const GtSeparablePlan *plan, Strip *strip, int64_t first, int64_t stop, GtLanes *span)
{
  int64_t lowest = INT64_MAX, highest = 0;

  for (int64_t x = first; x < stop; x++)
    {
      lowest = GT_MIN (lowest, plan->columns.starts[x]);
      highest = GT_MAX (highest, plan->columns.starts[x]);
    }

  const int64_t elements = (highest + plan->columns.taps - lowest) * plan->inner;
  for (int64_t done = 0; done < elements; done += GT_PIECE)
    {
      const int count = (int) GT_MIN (elements - done, GT_PIECE);

      for (int lane = 0; lane < strip->count; lane++)
        sum_piece (plan, &strip->rows[lane], &strip->terms[lane], lowest * plan->inner + done,
                   strip->pieces[lane], count);
      gt_rows_to_lanes ((GtReal *) (span + done), GT_LANES, strip->pieces, count);
    }
  return lowest;
}

/* `at_once` of a column's `inner` elements share each weight. */
GT_INLINE void
sum_columns (const GtSeparablePlan *plan, const GtLanes *span, int64_t first, int64_t stop,
             int64_t inner, int at_once, GtLanes *sums)
{
  static const GtLanes zeros[4];
  const GtWeightTable table = plan->columns;

  for (int64_t x = first; x < stop; x++)
    for (int64_t c = 0; c < inner; c += at_once)
      {
        const GtReal *weights = (const GtReal *) table.weights + x * table.taps;
        const GtLanes *samples = span + table.starts[x] * inner + c;
        GtLanes totals[4];

        GT_UNROLLED_FOR (j, at_once)
          totals[j] = zeros[0] + gt_lost_fill (plan, ((const GtReal *) table.lost)[x]);
        for (int64_t k = 0; k < table.taps; k++, samples += inner)
          {
            /* A NaN must not spread through a weight of 0, and a branch would be mispredicted. */
            const GtLanes *safe = gt_load_bits (sizeof (GtReal), weights, k) ? samples : zeros;

            GT_UNROLLED_FOR (j, at_once)
              totals[j] += weights[k] * safe[j];
          }
        GT_UNROLLED_FOR (j, at_once)
          *sums++ = totals[j];
      }
}

static void
resample_chunk (const GtSeparablePlan *plan, Strip *strip, int64_t first, int64_t stop,
                GtLanes *span)
{
  const GtLanes *from_start = span - load_span (plan, strip, first, stop, span) * plan->inner;
  const int64_t inner = plan->inner;
  const int64_t columns_at_once =
      GT_PIECE / inner < 16 ? GT_PIECE / inner : GT_PIECE / inner / 16 * 16;
  GtLanes sums[GT_PIECE] GT_ALIGNED;

  for (int64_t x = first; x < stop; x += columns_at_once)
    {
      const int64_t end = GT_MIN (x + columns_at_once, stop);
      const int count = (int) ((end - x) * inner);

      if (inner == 1)
        sum_columns (plan, from_start, x, end, 1, 1, sums);
      else if (inner == 3)
        sum_columns (plan, from_start, x, end, 3, 3, sums);
      else if (inner % 4 == 0)
        sum_columns (plan, from_start, x, end, inner, 4, sums);
      else
        sum_columns (plan, from_start, x, end, inner, 1, sums);

      gt_lanes_to_rows (strip->pieces, (const GtReal *) sums, GT_LANES, count);
      for (int lane = 0; lane < strip->count; lane++)
        store_piece (plan, &strip->rows[lane], x * inner, strip->pieces[lane], count);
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
        {
          strip.rows[lane] = gt_output_row (plan, number * GT_LANES + lane);
          list_terms (plan, &strip.rows[lane], 0, &strip.terms[lane]);
        }
      resample_chunk (plan, &strip, first,
                      GT_MIN (first + resampling->chunk, plan->columns.target_length),
                      resampling->spans + worker * (SPAN + GT_LANES));
    }
}

void
GT_HOT_REAL (gt_cpu_separable) (GtContext *context, const GtSeparablePlan *plan)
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

  resampling.chunk =
      gt_columns_that_fit (plan, GT_MIN (SPAN, (plan->columns.taps + 2) * plan->inner + SPAN / 4));
  resampling.chunks = gt_ceil_div (plan->columns.target_length, resampling.chunk);

  int64_t steps = gt_ceil_div (resampling.rows, GT_LANES) * resampling.chunks;
  int64_t grain = gt_ceil_div (GRAIN_ELEMENTS, resampling.chunk * plan->inner * GT_LANES);
  resampling.spans = context->allocate (context, gt_parallel_workers (context, steps, grain)
                                                     * (SPAN + GT_LANES) * sizeof (GtLanes));
  if (resampling.spans)
    gt_parallel_for (context, steps, grain, resample_strips, &resampling);
}

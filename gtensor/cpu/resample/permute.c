#include "gtensor/cpu/resample/permute.h"

#include "gtensor/cpu/resample/transpose.h"

enum
{
  VECTORS = GT_CHUNK / GT_LANES,
  FEWEST_ROWS = 24, /* that repay the table */
};

/* What a vector of results takes. */
typedef struct
{
  GtWords places; /* of each lane's first tap, from the vector's start */
  GtReals fill;
  GtReals weights[];
} Entry;

/* The source elements of a chunk of results. */
struct GtChunk
{
  int64_t first;
  int count;
  bool is_wide;        /* whether some places are in a second vector */
  int starts[VECTORS]; /* from `first` */
};

GT_INLINE Entry *
entry_at (const GtPermuting *permuting, int64_t vector, int64_t taps)
{
  return (Entry *) (permuting->entries + vector * (taps + 2));
}

/* Fills the entry of the results from `first` on, and returns its lowest source element. */
static int64_t
fill_entry (const GtPermuting *permuting, int64_t first, Entry *entry)
{
  const GtSeparablePlan *plan = permuting->plan;
  int64_t x = first, c = gt_take_digit (&x, plan->inner), elements[GT_LANES], lowest = INT64_MAX;

  for (int lane = 0; lane < GT_LANES; lane++)
    {
      const GtEntry column = gt_entry (&plan->columns, x);

      elements[lane] = column.start * plan->inner + c;
      lowest = GT_MIN (lowest, elements[lane]);
      entry->fill[lane] = gt_lost_fill (plan, column.lost);
      for (int k = 0; k < column.taps; k++)
        entry->weights[k][lane] = column.weights[k];
      if (first + lane + 1 < permuting->length && ++c == plan->inner)
        c = 0, x++;
    }
  for (int lane = 0; lane < GT_LANES; lane++)
    entry->places[lane] = (GtWord) GT_MIN (elements[lane] - lowest, GT_CHUNK_SPAN);
  return lowest;
}

/* False if the chunk's taps are too far apart. */
static bool
fill_chunk (const GtPermuting *permuting, int64_t number)
{
  const int64_t taps = permuting->plan->columns.taps;
  const int vectors = (int) gt_ceil_div (gt_chunk_length (permuting, number), GT_LANES);
  int64_t starts[VECTORS], first = INT64_MAX, last = INT64_MIN, furthest = 0;
  GtChunk *chunk = &permuting->chunks[number];

  for (int v = 0; v < vectors; v++)
    {
      Entry *entry = entry_at (permuting, number * VECTORS + v, taps);

      starts[v] = fill_entry (permuting, number * GT_CHUNK + (int64_t) v * GT_LANES, entry);
      first = GT_MIN (first, starts[v]);
      for (int lane = 0; lane < GT_LANES; lane++)
        {
          furthest = GT_MAX (furthest, (int64_t) entry->places[lane]);
          last = GT_MAX (last, starts[v] + (int64_t) entry->places[lane]);
        }
    }

  const int64_t count = last + (taps - 1) * permuting->plan->inner + 1 - first;
  chunk->first = first;
  chunk->count = (int) GT_MIN (count, GT_CHUNK_SPAN);
  chunk->is_wide = furthest >= GT_LANES;
  for (int v = 0; v < vectors; v++)
    chunk->starts[v] = (int) GT_MIN (starts[v] - first, GT_CHUNK_SPAN);
  return furthest < 2 * GT_LANES && count <= GT_CHUNK_SPAN;
}

GT_INLINE void
sum_taps (const GtPermuting *permuting, int64_t number, int vectors, int64_t taps, bool wide,
          const GtRowSpan *spans, GtReal *const *sums)
{
  const GtChunk *chunk = &permuting->chunks[number];
  const int64_t inner = permuting->plan->inner;

  for (int v = 0; v < vectors; v++)
    {
      const Entry *entry = entry_at (permuting, number * VECTORS + v, taps);
      const GtWords places = entry->places;
      GtReals totals[GT_PERMUTED_ROWS];

      GT_UNROLLED_FOR (r, GT_PERMUTED_ROWS)
        totals[r] = entry->fill;
      for (int64_t k = 0, start = chunk->starts[v]; k < taps; k++, start += inner)
        {
          const GtReals weights = entry->weights[k];

          GT_UNROLLED_FOR (r, GT_PERMUTED_ROWS)
            totals[r] += weights * gt_permute (&spans[r][start], places, wide, weights);
        }
      GT_UNROLLED_FOR (r, GT_PERMUTED_ROWS)
        {
          __builtin_prefetch (&sums[r][v * GT_LANES + GT_CHUNK], 0, 2);
          ((GtReals *) sums[r])[v] = totals[r];
        }
    }
}

GT_INLINE void
sum_chunk (const GtPermuting *permuting, int64_t number, int vectors, bool wide,
           const GtRowSpan *spans, GtReal *const *sums)
{
  const int64_t taps = permuting->plan->columns.taps;

  if (taps == 2)
    sum_taps (permuting, number, vectors, 2, wide, spans, sums);
  else if (taps == 4)
    sum_taps (permuting, number, vectors, 4, wide, spans, sums);
  else
    sum_taps (permuting, number, vectors, taps, wide, spans, sums);
}

void
gt_permute_rows (const GtPermuting *permuting, int64_t number, const GtRowSum *rows, int n_rows,
                 GtRowSpan *spans, GtReal *const *sums)
{
  const int vectors = (int) gt_ceil_div (gt_chunk_length (permuting, number), GT_LANES);
  const GtChunk *chunk = &permuting->chunks[number];

  /* Alpha is weighed by whole pixels, and chunks of RGBA start and end with one. */
  for (int r = 0; r < n_rows; r++)
    gt_sum_span (permuting->plan, &rows[r], chunk->first, chunk->count, spans[r]);
  if (chunk->is_wide)
    sum_chunk (permuting, number, vectors, true, spans, sums);
  else
    sum_chunk (permuting, number, vectors, false, spans, sums);
}

static bool
may_suit (const GtPermuting *permuting)
{
  const GtSeparablePlan *plan = permuting->plan;

  /* Only AVX-512 permutes two vectors faster than whole pixels can be summed. */
  const double largest_step =
      (plan->inner == 3 || plan->inner == GT_RGBA) && GT_VECTOR_BYTES < 64 ? 1 : 2;

  return GT_CAN_PERMUTE && plan->columns.taps > 0 && plan->columns.taps <= GT_MOST_PERMUTED_TAPS
         && permuting->rows >= FEWEST_ROWS && plan->inner <= GT_LANES
         && fabs (plan->columns.step) <= largest_step;
}

bool
gt_plan_permuting (GtContext *context, const GtSeparablePlan *plan, GtPermuting *permuting)
{
  const int64_t length = plan->columns.target_length * plan->inner;
  const int64_t size = gt_ceil_div (length, GT_LANES) * (plan->columns.taps + 2);

  *permuting = (GtPermuting){ .plan = plan,
                              .rows = gt_count_output_rows (plan),
                              .length = length,
                              .n_chunks = gt_ceil_div (length, GT_CHUNK) };
  if (!may_suit (permuting))
    return false;

  permuting->entries =
      context->allocate (context, size * sizeof (GtReals) + permuting->n_chunks * sizeof (GtChunk));
  if (!permuting->entries)
    return true;

  permuting->chunks = (GtChunk *) (permuting->entries + size);
  for (int64_t number = 0; number < permuting->n_chunks; number++)
    if (!fill_chunk (permuting, number))
      return false;
  return true;
}

#include "gtensor/cpu/resample/rows.h"

#include "gtensor/cpu/resample/halves.h"
#include "gtensor/cpu/resample/rgba.h"
#include "gtensor/cpu/runs.h"

enum
{
  AHEAD = 512, /* elements; a strip reads more rows than the hardware prefetches */
  VECTORS = GT_VECTOR_BYTES == 64 ? 4 : 8, /* that are summed together */
  BYTE_VECTORS = 128 / GT_VECTOR_BYTES,
};

/* Replaces the terms by those that follow them. */
static void
list_more_terms (const GtSeparablePlan *plan, const GtOutputRow *row, GtTerms *terms)
{
  const int size = gt_dtype_size (plan->source_dtype);
  const GtEntry plane = row->plane, line = row->row;
  int64_t z = terms->z, y = terms->y;
  int count = 0;

  while (z < plane.taps && count < GT_LISTED_TERMS)
    {
      const GtReal plane_weight = gt_entry_weight (&plane, z);
      const int64_t offset = row->source + gt_entry_offset (&plan->planes, &plane, z);
      const char *source = (const char *) plan->source + offset * size;

      for (const int64_t stop = GT_MIN (line.taps, y + GT_LISTED_TERMS - count); y < stop; y++)
        {
          const GtReal weight = plane_weight * gt_entry_weight (&line, y);

          terms->weights[count] = weight;
          terms->rows[count] = source + gt_entry_offset (&plan->rows, &line, y) * size;
          count += weight != 0;
        }
      if (y == line.taps)
        y = 0, z++;
    }
  terms->count = count;
  terms->is_fixed = false;
  terms->z = z;
  terms->y = y;
}

static void
fix_weights (GtTerms *terms)
{
  terms->is_fixed = terms->count > 2 && terms->count <= GT_MOST_FIXED_TERMS;
  for (int t = 0; terms->is_fixed && t < terms->count; t++)
    {
      terms->is_fixed = terms->weights[t] > 0;
      terms->fixed[t] = terms->is_fixed ? gt_fixed_weight (terms->weights[t]) * 0x10001U : 0;
    }
}

void
gt_start_row_sum (const GtSeparablePlan *plan, GtOutputRow row, GtRowSum *sum)
{
  sum->row = row;
  sum->fill = gt_row_fill (plan, &sum->row);
  sum->terms.z = sum->terms.y = 0;
  list_more_terms (plan, &sum->row, &sum->terms);
  if (gt_may_sum_bytes (plan))
    fix_weights (&sum->terms);
}

/* What to add up: `count` elements, from `first` on, of the terms, and `base`. */
typedef struct
{
  const GtTerms *terms;
  int64_t first;
  int count;
  GtReal base;
  GtAlpha alpha;
} Summing;

/* Takes `vectors` at a time, and at least that many. The last overlap those before them. */
GT_INLINE void
sum_vectors (GtensorDtype dtype, bool alpha, int vectors, Summing summing, GtReal *piece)
{
  const int size = gt_dtype_size (dtype), block = vectors * GT_LANES;
  const GtTerms *terms = summing.terms;

  for (int done = 0; done < summing.count; done += block)
    {
      const int at = GT_MIN (done, summing.count - block);
      GtReals totals[VECTORS];

      GT_UNROLLED_FOR (v, vectors)
        totals[v] = (GtReals){ 0 } + summing.base;
      for (int t = 0; t < terms->count; t++)
        {
          const char *row = terms->rows[t] + (summing.first + at) * size;

          GT_UNROLLED_FOR (line, (block * size + GT_CACHE_LINE - 1) / GT_CACHE_LINE)
            __builtin_prefetch (row + AHEAD * size + line * GT_CACHE_LINE, 0, 2);
          GT_UNROLLED_FOR (v, vectors)
            {
              const GtReals samples = gt_load_lanes (dtype, row + v * GT_LANES * size);

              totals[v] += terms->weights[t]
                           * (alpha ? gt_weigh_lanes (summing.alpha, false, samples) : samples);
            }
        }
      GT_UNROLLED_FOR (v, vectors)
        *(GtReals *) (piece + at + v * GT_LANES) = totals[v];
    }
}

GT_INLINE void
sum_dtype (GtensorDtype dtype, bool alpha, Summing summing, GtReal *piece)
{
  if (GT_REAL_BITS == 32 && alpha && summing.count >= 4 * GT_LANES)
    sum_vectors (dtype, true, 4, summing, piece);
  else if (GT_REAL_BITS == 32 && alpha)
    sum_vectors (dtype, true, 1, summing, piece);
  else if (summing.count >= VECTORS * GT_LANES)
    sum_vectors (dtype, false, VECTORS, summing, piece);
  else
    sum_vectors (dtype, false, 1, summing, piece);
}

#if GT_CAN_PACK

/* Stores the sums of a vector's even and odd bytes, in order, as floats. */
GT_INLINE void
store_byte_sums (GtHalves even, GtHalves odd, float base, GtReals *floats)
{
  /* Under this top half of a float, the bottom half counts 256ths from 2^15. */
  const GtPacked top = GT_X86 (set1_epi16) (0x4700);
  GtInts order;

  GT_UNROLLED_FOR (i, GT_LANES)
    order[i] = i % 4 * GT_PIECES + i / 4;

  const GtPacked evens = GT_REORDER ((GtPacked) even, order);
  const GtPacked odds = GT_REORDER ((GtPacked) odd, order);
  const GtPacked pairs[] = { GT_X86 (unpacklo_epi16) (evens, odds),
                             GT_X86 (unpackhi_epi16) (evens, odds) };
  GT_UNROLLED_FOR (k, 2)
    {
      floats[2 * k] = (GtReals) GT_X86 (unpacklo_epi16) (pairs[k], top) + (base - 0x1p15F);
      floats[2 * k + 1] = (GtReals) GT_X86 (unpackhi_epi16) (pairs[k], top) + (base - 0x1p15F);
    }
}

GT_INLINE void
sum_byte_vectors (int vectors, Summing summing, GtReal *piece)
{
  const GtTerms *terms = summing.terms;
  const int block = vectors * GT_VECTOR_BYTES;
  const float dropped = (float) terms->count / 512; /* by the products, on average */

  for (int done = 0; done < summing.count; done += block)
    {
      const int at = GT_MIN (done, summing.count - block);
      GtHalves evens[BYTE_VECTORS] = { 0 };
      GtPacked wholes[BYTE_VECTORS] = { 0 };

      for (int t = 0; t < terms->count; t++)
        {
          const char *row = terms->rows[t] + summing.first + at;
          const GtHalves weight = (GtHalves) ((GtUints){ 0 } + terms->fixed[t]);

          GT_UNROLLED_FOR (line, (block + GT_CACHE_LINE - 1) / GT_CACHE_LINE)
            __builtin_prefetch (row + AHEAD + line * GT_CACHE_LINE, 0, 2);
          GT_UNROLLED_FOR (v, vectors)
            {
              const GtHalves pairs = ((const GtHalves *) row)[v];

              evens[v] += gt_weigh_halves (pairs << 8, weight);
              wholes[v] =
                  GT_X86 (adds_epu16) (wholes[v], (GtPacked) gt_weigh_halves (pairs, weight));
            }
        }

      /* The even bytes went along with the odd ones, at a 256th of the weight. Rounding must not
       * take black or white round the end. */
      GT_UNROLLED_FOR (v, vectors)
        store_byte_sums (evens[v],
                         (GtHalves) GT_X86 (subs_epu16) (wholes[v], (GtPacked) (evens[v] >> 8)),
                         dropped, (GtReals *) (piece + at + v * GT_VECTOR_BYTES));
    }
}

static bool
sum_bytes (Summing summing, GtReal *piece)
{
  if (summing.count >= BYTE_VECTORS * GT_VECTOR_BYTES)
    sum_byte_vectors (BYTE_VECTORS, summing, piece);
  else if (summing.count >= GT_VECTOR_BYTES)
    sum_byte_vectors (1, summing, piece);
  return summing.count >= GT_VECTOR_BYTES;
}

#else

static bool
sum_bytes (Summing summing, GtReal *piece)
{
  return false;
}

#endif

/* For any dtype and count. */
static void
sum_converted (const GtSeparablePlan *plan, Summing summing, GtReal *piece)
{
  const int size = gt_dtype_size (plan->source_dtype);
  GtReal samples[GT_PIECE] GT_ALIGNED;

  GT_SIMD_FOR (i, summing.count)
    piece[i] = summing.base;
  for (int t = 0; t < summing.terms->count; t++)
    {
      gt_load_run (samples, plan->source_dtype, summing.terms->rows[t] + summing.first * size, 1,
                   summing.count);
      if (plan->weighs_alpha)
        gt_weigh_packed (plan->alpha, false, samples, summing.count);
      GT_SIMD_FOR (i, summing.count)
        piece[i] += summing.terms->weights[t] * samples[i];
    }
}

GT_INLINE void
sum_terms (const GtSeparablePlan *plan, Summing summing, GtReal *piece)
{
#define SUM_IF(dtype)                                                                              \
  if (plan->source_dtype == (dtype) && summing.count >= GT_LANES)                                  \
    sum_dtype (dtype, plan->weighs_alpha, summing, piece);                                         \
  else
  GT_LANE_DTYPES (SUM_IF)
  sum_converted (plan, summing, piece);
#undef SUM_IF
}

void
gt_sum_row (const GtSeparablePlan *plan, const GtRowSum *sum, int64_t first, int count,
            GtReal *piece)
{
  Summing summing = { &sum->terms, first, count, sum->fill, plan->alpha };
  GtReal partial[GT_PIECE] GT_ALIGNED;
  GtTerms more;

  if (sum->terms.is_fixed && sum->terms.z == sum->row.plane.taps && sum_bytes (summing, piece))
    return;

  for (GtReal *into = piece;; into = partial)
    {
      sum_terms (plan, summing, into);
      if (into == partial)
        GT_SIMD_FOR (i, count)
          piece[i] += partial[i];
      if (summing.terms->z == sum->row.plane.taps)
        return;

      more.z = summing.terms->z;
      more.y = summing.terms->y;
      list_more_terms (plan, &sum->row, &more);
      summing.terms = &more;
      summing.base = 0;
    }
}

void
gt_sum_span (const GtSeparablePlan *plan, const GtRowSum *sum, int64_t first, int count,
             GtReal *span)
{
  const int64_t length = plan->columns.extension.length * plan->inner;
  int64_t element = first >= 0 && first < length ? first : (first % length + length) % length;

  for (int done = 0, part; done < count; done += part)
    {
      part =
          (int) GT_MIN (GT_MIN (gt_round_up (count - done, GT_LANES), GT_PIECE), length - element);
      gt_sum_row (plan, sum, element, part, span + done);
      element = element + part < length ? element + part : 0;
    }
}

void
gt_store_row (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, int count,
              const GtReal *results)
{
  gt_store_run (results, plan->target_dtype, gt_row_address (plan, row, first), 1, count, true);
}

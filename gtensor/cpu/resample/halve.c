/* Halving 8-bit pictures. Every weight is a number of eighths and all columns have the same ones,
 * so products of bytes give the exact result. */

#include "gtensor/cpu/resample/halve.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/halves.h"
#include "gtensor/cpu/resample/rows.h"
#include "gtensor/cpu/resample/transpose.h"

#if GT_CAN_PACK

enum
{
  MOST_TAPS = 4,
  PIECE_BYTES = sizeof (GtPiece),
  FIRST_COLUMNS = 1, /* that a bound may change, or where a piece would pass the end of a row */
  LAST_COLUMNS = 2,
  GRAIN_ELEMENTS = 1 << 16,
};

typedef GT_VECTOR (uint8_t, GT_VECTOR_BYTES) Bytes;

/* The source rows of an output row. */
typedef struct
{
  const uint8_t *rows[MOST_TAPS];
  int eighths[MOST_TAPS];
} Sources;

/* Of a piece, only whole pairs of pixels are used. */
GT_INLINE int
used_bytes (int inner)
{
  return PIECE_BYTES - PIECE_BYTES % (2 * inner);
}

GT_INLINE int
to_eighths (GtReal weight)
{
  return (int) (8 * weight);
}

GT_INLINE void
halve_column (const GtWeightTable *columns, const Sources *sources, int taps, int inner, int64_t x,
              uint8_t *target)
{
  const GtEntry column = gt_entry (columns, x);
  int sums[GT_RGBA] = { 0 };

  for (int k = 0; k < taps; k++)
    {
      const int64_t first = gt_wrap_sample (columns, column.start + k) * inner;

      for (int r = 0; r < taps; r++)
        for (int c = 0; c < inner; c++)
          sums[c] +=
              to_eighths (column.weights[k]) * sources->eighths[r] * sources->rows[r][first + c];
    }
  for (int c = 0; c < inner; c++)
    target[x * inner + c] = (uint8_t) ((sums[c] + 32) / 64);
}

/* Sums the windows that start in every other piece from `first` on. `pairing` puts each byte beside
 * that of the next pixel. */
GT_INLINE GtPacked
sum_windows (const Sources *sources, int64_t first, int taps, int inner, Bytes pairing,
             const GtHalves (*weights)[MOST_TAPS / 2])
{
  GtHalves sums = (GtHalves){ 0 } + 32;

  GT_UNROLLED_FOR (r, taps)
    GT_UNROLLED_FOR (pair, taps / 2)
      {
        const uint8_t *row = sources->rows[r] + first + 2 * pair * inner;
        GtPiece pieces[GT_PIECES];

        GT_UNROLLED_FOR (p, GT_PIECES)
          pieces[p] = *(const GtPiece *) (row + 2 * p * used_bytes (inner));

        const GtPacked bytes = (GtPacked) gt_join_pieces (pieces);
        sums += (GtHalves) GT_X86 (maddubs_epi16) (
            inner == 1 ? bytes : GT_X86 (shuffle_epi8) (bytes, (GtPacked) pairing),
            (GtPacked) weights[r][pair]);
      }
  return (GtPacked) (sums >> 6);
}

/* The last vector overlaps the one before it. */
GT_INLINE void
halve_middle (const GtWeightTable *columns, Sources sources, int taps, int inner, uint8_t *target)
{
  const GtEntry column = gt_entry (columns, FIRST_COLUMNS);
  const int used = used_bytes (inner);
  const int64_t count = (columns->target_length - FIRST_COLUMNS - LAST_COLUMNS) * inner;
  GtHalves weights[MOST_TAPS][MOST_TAPS / 2];
  Bytes pairing, closing;

  GT_UNROLLED_FOR (i, GT_VECTOR_BYTES)
    {
      const int byte = i % PIECE_BYTES, sum = byte / 2;

      pairing[i] = (sum / inner * 2 + byte % 2) * inner + sum % inner;
      closing[i] = byte < used / 2 ? byte : byte + (PIECE_BYTES - used) / 2;
    }
  GT_UNROLLED_FOR (r, taps)
    GT_UNROLLED_FOR (pair, taps / 2)
      weights[r][pair] = (GtHalves){ 0 }
                         + (uint16_t) (sources.eighths[r]
                                       * (to_eighths (column.weights[2 * pair])
                                          + 256 * to_eighths (column.weights[2 * pair + 1])));

  for (int64_t done = 0; done < count; done += GT_PIECES * used)
    {
      const int64_t at = GT_MIN (done, count - GT_PIECES * used),
                    first = column.start * inner + 2 * at;
      GtPacked results = GT_X86 (packus_epi16) (
          sum_windows (&sources, first, taps, inner, pairing, weights),
          sum_windows (&sources, first + used, taps, inner, pairing, weights));

      if (used < PIECE_BYTES)
        results = GT_X86 (shuffle_epi8) (results, (GtPacked) closing);
      GT_UNROLLED_FOR (p, GT_PIECES)
        *(GtPiece *) (target + FIRST_COLUMNS * inner + at + p * used) =
            gt_piece_of ((GtReals) results, p);
    }
}

GT_INLINE void
halve_row (const GtWeightTable *columns, Sources sources, int taps, int inner, uint8_t *target)
{
  halve_middle (columns, sources, taps, inner, target);
  GT_ROLLED
  for (int x = -LAST_COLUMNS; x < FIRST_COLUMNS; x++)
    halve_column (columns, &sources, taps, inner, x < 0 ? columns->target_length + x : x, target);
}

static void
halve_rows (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtSeparablePlan *plan = data;
  const GtWeightTable *columns = &plan->columns;

  for (int64_t y = begin; y < end; y++)
    {
      const GtOutputRow row = gt_output_row (plan, y);
      uint8_t *target = (uint8_t *) plan->target + row.target;
      Sources sources = { 0 };

      for (int r = 0; r < columns->taps; r++)
        {
          int64_t offset;

          sources.eighths[r] = to_eighths (gt_row_term (plan, &row, 0, r, &offset));
          sources.rows[r] = (const uint8_t *) plan->source + offset;
        }

#define HALVE_IF(TAPS, INNER)                                                                      \
  if (columns->taps == (TAPS) && plan->inner == (INNER))                                           \
    halve_row (columns, sources, TAPS, INNER, target);
      HALVE_IF (2, 1)
      HALVE_IF (2, 3) HALVE_IF (2, 4) HALVE_IF (4, 1) HALVE_IF (4, 3) HALVE_IF (4, 4)
#undef HALVE_IF
    }
}

/* Whether each output is linear, and in the middle of its own pair of samples. */
static bool
halves_plainly (const GtWeightTable *table)
{
  return table->order == 1 && table->step == 2 && table->origin == 0.5
         && table->taps == 2 * table->stretch && table->extension.length >= 2 * table->target_length
         && table->extension.sign >= 0;
}

bool
gt_halve_bytes (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t middle = (plan->columns.target_length - FIRST_COLUMNS - LAST_COLUMNS) * plan->inner;

  if (!gt_may_sum_bytes (plan) || plan->planes.taps > 0 || !halves_plainly (&plan->columns)
      || !halves_plainly (&plan->rows) || plan->rows.taps != plan->columns.taps || plan->inner == 2
      || plan->inner > GT_RGBA || middle < GT_VECTOR_BYTES)
    return false;

  gt_parallel_for (context, gt_count_output_rows (plan), gt_ceil_div (GRAIN_ELEMENTS, middle + 256),
                   halve_rows, plan);
  return true;
}

#else

bool
gt_halve_bytes (GtContext *context, const GtSeparablePlan *plan)
{
  return false;
}

#endif

/* Axis-aligned resampling of 8-bit pictures with two taps on each axis. Byte shuffles bring a
 * source row's taps into place. */

#include "gtensor/cpu/resample/stretch.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/halves.h"
#include "gtensor/cpu/resample/lanes.h"

#if GT_CAN_PACK

enum
{
  CHUNK = 2048, /* results */
  HALVES = GT_VECTOR_BYTES / 2,
  VECTORS = CHUNK / HALVES,
  LOAD_BYTES = sizeof (GtPiece),
  PIECE_RESULTS = LOAD_BYTES / 2,
  MOST_LOADS = 4,
  NO_BYTE = 0x80,
  BAND_ROWS = 32,
  FEWEST_ROWS = 16, /* that repay the table */
  GRAIN_ELEMENTS = 1 << 17,
  ROUNDING = 128 + 6, /* a half, and the most that the products drop, so that a tie goes up */
};

/* Each piece of a vector of sums takes its taps from a few loads of the source row. */
typedef struct
{
  GtHalves weights[VECTORS][2];
  GtHalves orders[MOST_LOADS][VECTORS][2];
  int32_t offsets[MOST_LOADS][VECTORS][GT_PIECES];
  int loads;
} GT_ALIGNED Chunk;

typedef struct
{
  const GtSeparablePlan *plan;
  int64_t rows, length, n_chunks;
  Chunk *chunks;
} Stretching;

GT_INLINE int
chunk_length (const Stretching *stretching, int64_t number)
{
  return (int) GT_MIN (stretching->length - number * CHUNK, CHUNK);
}

/* Chooses the loads that cover a piece's source elements, and returns how many that takes. */
static int
cover_elements (Chunk *chunk, int vector, int piece, int32_t (*elements)[PIECE_RESULTS],
                int32_t row_length)
{
  for (int load = 0;; load++)
    {
      int32_t lowest = INT32_MAX;

      GT_UNROLLED_FOR (k, 2)
        for (int i = 0; i < PIECE_RESULTS; i++)
          lowest = GT_MIN (lowest, elements[k][i]);
      if (load == MOST_LOADS || (load > 0 && lowest == INT32_MAX))
        return load + (lowest != INT32_MAX);

      const int32_t offset = GT_MIN (lowest, row_length - LOAD_BYTES);
      chunk->offsets[load][vector][piece] = offset;
      GT_UNROLLED_FOR (k, 2)
        {
          uint16_t *order = (uint16_t *) &chunk->orders[load][vector][k] + piece * PIECE_RESULTS;

          GT_SIMD_FOR (i, PIECE_RESULTS)
            {
              const int32_t place = elements[k][i] - offset;

              order[i] = (uint16_t) ((place < LOAD_BYTES ? place : NO_BYTE) << 8 | NO_BYTE);
              elements[k][i] = place < LOAD_BYTES ? INT32_MAX : elements[k][i];
            }
        }
    }
}

static void
fill_chunk (const Stretching *stretching, int64_t number)
{
  const GtWeightTable *columns = &stretching->plan->columns;
  const int64_t inner = stretching->plan->inner;
  const int padded = (int) gt_round_up (chunk_length (stretching, number), GT_VECTOR_BYTES);
  Chunk *chunk = &stretching->chunks[number];
  int64_t x = number * CHUNK, channel = gt_take_digit (&x, inner);

  chunk->loads = 0;
  for (int load = 1; load < MOST_LOADS; load++)
    {
      memset (chunk->orders[load], NO_BYTE, padded / HALVES * sizeof chunk->orders[0][0]);
      memset (chunk->offsets[load], 0, padded / HALVES * sizeof chunk->offsets[0][0]);
    }

  for (int first = 0; first < padded; first += PIECE_RESULTS)
    {
      /* Packing interleaves the pieces of two vectors. */
      const int vector = first / GT_VECTOR_BYTES * 2 + first / PIECE_RESULTS % 2;
      const int piece = first % GT_VECTOR_BYTES / LOAD_BYTES;
      int32_t elements[2][PIECE_RESULTS];

      for (int i = 0; i < PIECE_RESULTS; i++)
        {
          GT_UNROLLED_FOR (k, 2)
            {
              elements[k][i] =
                  (int32_t) (gt_wrap_sample (columns, columns->starts[x] + k) * inner + channel);
              chunk->weights[vector][k][piece * PIECE_RESULTS + i] =
                  gt_fixed_weight (((const GtReal *) columns->weights)[2 * x + k]);
            }
          if (++channel == inner)
            channel = 0, x = GT_MIN (x + 1, columns->target_length - 1);
        }

      const int loads = cover_elements (chunk, vector, piece, elements,
                                        (int32_t) (columns->extension.length * inner));
      chunk->loads = GT_MAX (chunk->loads, loads);
    }
}

static void
fill_chunks (const void *stretching, int64_t begin, int64_t end, int worker)
{
  for (int64_t number = begin; number < end; number++)
    fill_chunk (stretching, number);
}

GT_INLINE void
sum_columns (int loads, const Chunk *chunk, int vectors, const char *row, const char *next_row,
             GtHalves *sums)
{
#pragma GCC unroll 2
  for (int v = 0; v < vectors; v++)
    {
      GtHalves taps[2] = { 0 };

      __builtin_prefetch (next_row + chunk->offsets[0][v][0]);
      GT_UNROLLED_FOR (load, loads)
        {
          GtPiece pieces[GT_PIECES];

          GT_UNROLLED_FOR (p, GT_PIECES)
            pieces[p] = *(const GtPiece *) (row + chunk->offsets[load][v][p]);
          GT_UNROLLED_FOR (k, 2)
            taps[k] |= (GtHalves) GT_X86 (shuffle_epi8) ((GtPacked) gt_join_pieces (pieces),
                                                         (GtPacked) chunk->orders[load][v][k]);
        }
      sums[v] = gt_weigh_halves (taps[0], chunk->weights[v][0])
                + gt_weigh_halves (taps[1], chunk->weights[v][1]);
    }
}

/* The last two source rows whose columns were summed. */
typedef struct
{
  GtHalves sums[2][VECTORS] GT_ALIGNED;
  const char *rows[2];
} Recent;

/* Gives the sums of `row`, and keeps those of `other`. */
static const GtHalves *
sums_of_row (Recent *recent, const Chunk *chunk, int count, const char *row, const char *other,
             int64_t ahead)
{
  const int vectors = 2 * (int) gt_ceil_div (count, GT_VECTOR_BYTES);
  const int slot = recent->rows[0] != row && (recent->rows[1] == row || recent->rows[0] == other);
  GtHalves *sums = recent->sums[slot];

  if (recent->rows[slot] == row)
    return sums;

  recent->rows[slot] = row;
  if (chunk->loads == 1)
    sum_columns (1, chunk, vectors, row, row + ahead, sums);
  else if (chunk->loads == 2)
    sum_columns (2, chunk, vectors, row, row + ahead, sums);
  else
    sum_columns (MOST_LOADS, chunk, vectors, row, row + ahead, sums);
  return sums;
}

GT_INLINE GtPacked
blend_rows (const GtHalves *upper, const GtHalves *lower, const GtHalves *weights)
{
  GtHalves levels[2];

  GT_UNROLLED_FOR (v, 2)
    levels[v] =
        (gt_weigh_halves (upper[v], weights[0]) + gt_weigh_halves (lower[v], weights[1]) + ROUNDING)
        >> 8;
  return GT_X86 (packus_epi16) ((GtPacked) levels[0], (GtPacked) levels[1]);
}

static void
stretch_row (const GtSeparablePlan *plan, const GtOutputRow *row, const Chunk *chunk,
             Recent *recent, char *target, int count)
{
  const int64_t ahead = plan->rows.source_stride * (int64_t) GT_MAX (plan->rows.step, 1);
  const char *sources[2];
  GtHalves weights[2];

  GT_UNROLLED_FOR (k, 2)
    {
      int64_t offset;

      weights[k] = (GtHalves){ 0 } + gt_fixed_weight (gt_row_term (plan, row, 0, k, &offset));
      sources[k] = (const char *) plan->source + offset;
    }

  const GtHalves *upper = sums_of_row (recent, chunk, count, sources[0], sources[1], ahead);
  const GtHalves *lower = sums_of_row (recent, chunk, count, sources[1], sources[0], ahead);
  const char *next_target = target + plan->rows.target_stride;
  int64_t done = 0;
  for (; done + GT_VECTOR_BYTES <= count; done += GT_VECTOR_BYTES, upper += 2, lower += 2)
    {
      __builtin_prefetch (next_target + done, 1);
      *(GtHalves *) (target + done) = (GtHalves) blend_rows (upper, lower, weights);
    }
  if (done < count)
    {
      const GtPacked last = blend_rows (upper, lower, weights);

      memcpy (target + done, &last, count - done);
    }
}

static void
stretch_bands (const void *data, int64_t begin, int64_t end, int worker)
{
  const Stretching *stretching = data;
  const GtSeparablePlan *plan = stretching->plan;
  Recent recent;

  for (int64_t step = begin; step < end; step++)
    {
      int64_t band = step, number = gt_take_digit (&band, stretching->n_chunks);

      recent.rows[0] = recent.rows[1] = NULL;
      for (int64_t y = band * BAND_ROWS; y < GT_MIN ((band + 1) * BAND_ROWS, stretching->rows); y++)
        {
          const GtOutputRow row = gt_output_row (plan, y);

          stretch_row (plan, &row, &stretching->chunks[number], &recent,
                       (char *) plan->target + row.target + number * CHUNK,
                       chunk_length (stretching, number));
        }
    }
}

static bool
has_two_plain_taps (const GtWeightTable *table)
{
  bool is_plain = table->taps == 2;

  for (int64_t i = 0; is_plain && i < 2 * table->target_length; i++)
    is_plain = ((const GtReal *) table->weights)[i] >= 0;
  return is_plain;
}

static bool
may_suit (const Stretching *stretching)
{
  const GtSeparablePlan *plan = stretching->plan;
  const int64_t row_length = plan->columns.extension.length * plan->inner;

  return gt_may_sum_bytes (plan) && plan->planes.taps == 0 && stretching->rows >= FEWEST_ROWS
         && row_length >= LOAD_BYTES && row_length < INT32_MAX - LOAD_BYTES
         && fabs (plan->rows.step) < INT16_MAX && has_two_plain_taps (&plan->columns)
         && has_two_plain_taps (&plan->rows);
}

bool
gt_stretch_bytes (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t length = plan->columns.target_length * plan->inner;
  Stretching stretching = { plan, gt_count_output_rows (plan), length, gt_ceil_div (length, CHUNK),
                            NULL };

  if (!may_suit (&stretching))
    return false;

  stretching.chunks = context->allocate (context, stretching.n_chunks * sizeof (Chunk));
  if (!stretching.chunks
      || !gt_parallel_for (context, stretching.n_chunks, 1, fill_chunks, &stretching))
    return true;
  for (int64_t number = 0; number < stretching.n_chunks; number++)
    if (stretching.chunks[number].loads > MOST_LOADS)
      return false;

  gt_parallel_for (context, gt_ceil_div (stretching.rows, BAND_ROWS) * stretching.n_chunks,
                   gt_ceil_div (GRAIN_ELEMENTS, BAND_ROWS * GT_MIN (length, CHUNK)), stretch_bands,
                   &stretching);
  return true;
}

#else

bool
gt_stretch_bytes (GtContext *context, const GtSeparablePlan *plan)
{
  return false;
}

#endif

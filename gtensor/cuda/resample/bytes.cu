/* Each warp sums source rows into a strip of output rows, in shared memory. It reads each source
 * row once for the whole strip, and one instruction weighs a byte from each of two. Then each
 * thread resamples a column of two strips. */

#include "gtensor/cuda/resample/bytes.cuh"

#include <cuda_pipeline.h>

enum
{
  WARPS = 4,
  SPAN = 512,
  CAPACITY = SPAN - 3, /* a span starts at a whole word */
  PITCH = SPAN + 16,   /* an odd number of taps reads one more column, with no weight */

  /* The loads of so many are in flight together, which matters more than the registers they take.
   */
  WORDS_AT_ONCE = 2,
  PAIRS_AT_ONCE = 4,

  CACHE_LINE = 128,
  REACH = 1 << 30,
  MOST_ENTRIES = 1024,
  MOST_BLOCKS = 65535, /* along a grid's second and third axes */

  /* Within these, the rounding of the weights adds up to less than half a level. */
  TALLEST_BAND = 128,
  MOST_TAPS = 96,
};

/* What the kernel needs of a plan, in 32 bits where that will do. */
typedef struct
{
  const uint8_t *source;
  uint8_t *target;
  int64_t source_step, target_step; /* between images */
  int64_t target_pitch;
  int source_width, target_width; /* in bytes */
  int target_height;
  int inner;
  unsigned inverse_inner;
} Images;

/* A warp's source rows, with offsets of whole words from `base`. */
typedef struct
{
  const uint8_t *base;
  const GtRowPair *pairs, *end;
} Band;

/* Copies a strip's pairs, and asks for all its bytes at once, where the loads would wait for one
 * part after another. */
static __device__ __forceinline__ Band
load_band (const GtByteTables *tables, int strip, const uint8_t *image, GtByteSpan span,
           GtRowPair *pairs)
{
  const GtRowPair *given = tables->bands + strip * tables->pairs;
  const int count = __shfl_sync (GT_WHOLE_WARP, __ldg (tables->band_pairs + strip), 0),
            skew = (uintptr_t) image % 4;

  GT_ROLLED
  for (int row = threadIdx.x; row < 2 * tables->pairs; row += GT_WARP)
    {
      const unsigned offset = __ldg (&given[row / 2].offsets[row % 2]);

      GT_UNROLLED_FOR (line, SPAN / CACHE_LINE)
        if (line * CACHE_LINE + CACHE_LINE / 2 < 4 * span.words)
          asm volatile("prefetch.global.L2 [%0];" ::"l"(image + span.first + offset
                                                        + line * CACHE_LINE + CACHE_LINE / 2));
      ((uint2 *) pairs[row / 2].weights)[row % 2] =
          __ldg ((const uint2 *) given[row / 2].weights + row % 2);
      pairs[row / 2].offsets[row % 2] = (offset + skew) & ~3U;
      pairs[row / 2].shifts[row % 2] = (offset + skew) % 4 * 8;
    }
  __syncwarp ();
  return Band{ image - skew, pairs, pairs + count };
}

/* Keeps 8 bits of each sum's fraction. */
static __device__ __forceinline__ uint2
pack (const unsigned sums[GT_STRIP])
{
  return make_uint2 (__byte_perm (sums[0], sums[1], 0x6521),
                     __byte_perm (sums[2], sums[3], 0x6521));
}

/* Adds four bytes of each row of a pair, given the words that they lie in. */
static __device__ __forceinline__ void
add_words (uint4 words, uint4 places, uint4 both, unsigned sums[4][GT_STRIP])
{
  const unsigned weights[GT_STRIP] = { both.x, both.y, both.z, both.w };
  const unsigned upper = __funnelshift_r (words.x, words.y, places.z);
  const unsigned lower = __funnelshift_r (words.z, words.w, places.w);
  const unsigned zipped[2] = { __byte_perm (upper, lower, 0x5140),
                               __byte_perm (upper, lower, 0x7362) };

  GT_UNROLLED_FOR (r, GT_STRIP)
    GT_UNROLLED_FOR (half, 2)
      {
        sums[2 * half][r] = __dp2a_lo (weights[r], zipped[half], sums[2 * half][r]);
        sums[2 * half + 1][r] = __dp2a_hi (weights[r], zipped[half], sums[2 * half + 1][r]);
      }
}

static __device__ __forceinline__ void
sum_words (Band band, GtByteSpan span, uint2 *partials)
{
  GT_ROLLED
  for (int word = threadIdx.x; word < span.words; word += WORDS_AT_ONCE * GT_WARP)
    {
      const uint8_t *column = band.base + span.first + 4 * word;
      const GtRowPair *pair = band.pairs;
      unsigned sums[WORDS_AT_ONCE][4][GT_STRIP] = {};

      GT_ROLLED
      do
        {
          uint4 words[PAIRS_AT_ONCE][WORDS_AT_ONCE] = {}, places[PAIRS_AT_ONCE];
          GT_UNROLLED_FOR (p, PAIRS_AT_ONCE)
            {
              places[p] = *(const uint4 *) pair[p].offsets;
              const unsigned *a = (const unsigned *) (column + places[p].x),
                             *b = (const unsigned *) (column + places[p].y);

              GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
                if (j == 0 || word + j * GT_WARP < span.words)
                  words[p][j] = make_uint4 (__ldg (a + j * GT_WARP), __ldg (a + j * GT_WARP + 1),
                                            __ldg (b + j * GT_WARP), __ldg (b + j * GT_WARP + 1));
            }
          GT_UNROLLED_FOR (p, PAIRS_AT_ONCE)
            GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
              add_words (words[p][j], places[p], *(const uint4 *) pair[p].weights, sums[j]);
        }
      while ((pair += PAIRS_AT_ONCE) < band.end);

      GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
        GT_UNROLLED_FOR (half, 2)
          {
            const uint2 even = pack (sums[j][2 * half]), odd = pack (sums[j][2 * half + 1]);

            ((uint4 *) partials)[2 * (word + j * GT_WARP) + half] =
                make_uint4 (even.x, even.y, odd.x, odd.y);
          }
    }
}

/* Sums the bytes after the span's words: those at the end of a row, and after it has wrapped. */
static __device__ __forceinline__ void
sum_bytes (Band band, GtByteSpan span, unsigned width, uint2 *partials)
{
  GT_ROLLED
  for (int i = 4 * span.words + threadIdx.x; i < span.count; i += GT_WARP)
    {
      const uint8_t *column = band.base + (span.first + i) % width;
      unsigned sums[GT_STRIP] = {};

#pragma unroll 4
      for (const GtRowPair *pair = band.pairs; pair < band.end; pair++)
        {
          const unsigned two = __ldg (column + (pair->offsets[0] + pair->shifts[0] / 8))
                               | __ldg (column + (pair->offsets[1] + pair->shifts[1] / 8)) << 8;

          GT_UNROLLED_FOR (r, GT_STRIP)
            sums[r] = __dp2a_lo (*(const unsigned *) pair->weights[r], two, sums[r]);
        }
      partials[i] = pack (sums);
    }
}

static __device__ __forceinline__ void
store_column (uint8_t *target, int64_t pitch, const uint8_t *levels, int rows)
{
  GT_UNROLLED_FOR (r, 2 * GT_STRIP)
    if (r < rows)
      target[r * pitch] = levels[r];
}

/* Two warps resample a chunk of two strips, of which `rows` exist. */
static __device__ __forceinline__ void
resample_columns (const Images *images, const GtByteTables *tables, const uint2 *entries,
                  const uint2 *partials, int elements, int rows, uint8_t *target)
{
  const int inner = images->inner;

  GT_ROLLED
  for (int element = threadIdx.y % 2 * GT_WARP + threadIdx.x; element < elements;
       element += 2 * GT_WARP)
    {
      const uint2 *entry =
          entries + (inner == 1 ? element : __umulhi (element, images->inverse_inner));
      const uint2 *column = partials + (int) entry->x + element;
      unsigned whole[GT_STRIP], high[GT_STRIP];
      int run = 1;

      /* Half a level rounds, and a little more makes up for the partial sums' truncation. */
      GT_UNROLLED_FOR (i, GT_STRIP)
        whole[i] = high[i] = (1 << 23) + (1 << 16);

      /* The sum of words' low halves is that of the whole words less that of the high halves. */
      GT_ROLLED
      do
        {
          const uint2 weights = *(entry += tables->column_pitch);

          GT_UNROLLED_FOR (k, 2)
            {
              const unsigned words[GT_STRIP] = { column[0].x, column[0].y, column[PITCH].x,
                                                 column[PITCH].y };

              GT_UNROLLED_FOR (i, GT_STRIP)
                {
                  whole[i] += (k ? weights.y : weights.x) * words[i];
                  high[i] += (k ? weights.y : weights.x) * (words[i] >> 16);
                }
              column += inner;
            }
        }
      while (++run < tables->runs);

      uint8_t levels[2 * GT_STRIP];
      GT_UNROLLED_FOR (i, GT_STRIP)
        {
          levels[2 * i] = (whole[i] - (high[i] << 16)) >> 24;
          levels[2 * i + 1] = high[i] >> 24;
        }
      if (rows >= 2 * GT_STRIP)
        store_column (target + element, images->target_pitch, levels, 2 * GT_STRIP);
      else
        store_column (target + element, images->target_pitch, levels, rows);
    }
}

static __global__ void
GT_LAUNCH_BOUNDS (WARPS *GT_WARP, 6) resample_strips (const __grid_constant__ Images images,
                                                      const __grid_constant__ GtByteTables tables)
{
  __shared__ __align__ (16) uint2 partials[WARPS][PITCH];
  extern __shared__ GtRowPair pairs[];
  uint2 *entries = (uint2 *) (pairs + WARPS * tables.pairs);

  /* Shuffling tells the compiler that a whole warp has the same value. */
  const int warp = __shfl_sync (GT_WHOLE_WARP, threadIdx.y, 0), chunk = blockIdx.x,
            strip = blockIdx.y * WARPS + warp;
  const int n_entries = tables.runs * tables.column_pitch;

  GT_ROLLED
  for (int i = 2 * (warp * GT_WARP + threadIdx.x); i < n_entries; i += 2 * WARPS * GT_WARP)
    __pipeline_memcpy_async (entries + i, tables.entries + (int64_t) chunk * n_entries + i,
                             2 * sizeof (uint2));
  __pipeline_commit ();

  if (strip < tables.strips)
    {
      const GtByteSpan span = tables.spans[chunk];
      const Band band = load_band (&tables, strip, images.source + blockIdx.z * images.source_step,
                                   span, pairs + warp * tables.pairs);

      sum_words (band, span, partials[warp]);
      __syncwarp ();
      sum_bytes (band, span, images.source_width, partials[warp]);
    }
  __pipeline_wait_prior (0);
  __syncthreads ();

  const int y = (strip & ~1) * GT_STRIP, first = chunk * tables.columns * images.inner;
  if (y < images.target_height)
    resample_columns (
        &images, &tables, entries, partials[warp & ~1],
        min (images.target_width - first, tables.columns * images.inner), images.target_height - y,
        images.target + blockIdx.z * images.target_step + y * images.target_pitch + first);
}

/* The most source rows that a strip reads. */
static double
band_height (const GtWeightTable *rows)
{
  const double height = ceil ((GT_STRIP - 1) * fabs (rows->step)) + 1 + (double) rows->taps;

  return gt_table_wraps (rows) ? height : GT_MIN (height, (double) rows->extension.length);
}

static bool
has_positive_weights (const GtWeightTable *table)
{
  return table->taps > 0 && table->extension.sign >= 0;
}

static bool
suits (const GtSeparablePlan *plan)
{
  const GtWeightTable *rows = &plan->rows, *columns = &plan->columns;
  const bool plain = plan->source_dtype == GTENSOR_DTYPE_UINT8
                     && plan->target_dtype == GTENSOR_DTYPE_UINT8 && !plan->weighs_alpha
                     && plan->fill == 0 && plan->planes.taps == 0 && plan->outer.rank == 1;

  return plain && has_positive_weights (rows) && has_positive_weights (columns)
         && band_height (rows) <= TALLEST_BAND && columns->taps <= MOST_TAPS
         && (columns->taps + 2) * plan->inner <= CAPACITY
         && rows->target_length <= MOST_BLOCKS * WARPS * GT_STRIP
         && rows->extension.length * gt_abs (rows->source_stride) <= REACH
         && GT_MAX (columns->extension.length, columns->target_length) * plan->inner <= REACH;
}

static GtByteTables
size_tables (const GtSeparablePlan *plan)
{
  const GtWeightTable *rows = &plan->rows, *columns = &plan->columns;
  GtByteTables tables = { (int) gt_ceil_div (rows->target_length, GT_STRIP),
                          (int) gt_round_up (((int) band_height (rows) + 1) / 2, PAIRS_AT_ONCE) };

  tables.runs = 1 + (int) gt_ceil_div (columns->taps, 2);
  tables.columns = (int) GT_MIN (gt_columns_per_chunk (plan, CAPACITY), MOST_ENTRIES / tables.runs);
  tables.chunks = (int) gt_ceil_div (columns->target_length, tables.columns);
  tables.column_pitch = (int) gt_round_up (tables.columns, 2);
  tables.origin = (unsigned) GT_MAX (-(rows->extension.length - 1) * rows->source_stride, 0);
  return tables;
}

bool
gt_cuda_resample_bytes (GtContext *context, const GtSeparablePlan *plan)
{
  const GtWeightTable *rows = &plan->rows, *columns = &plan->columns;

  if (!suits (plan))
    return false;

  GtByteTables tables = size_tables (plan);
  if (!gt_tabulate_bytes (context, plan, &tables))
    return true;

  Images images = {
    (const uint8_t *) plan->source - tables.origin,
    (uint8_t *) plan->target,
    plan->outer.strides[GT_SOURCE][0],
    plan->outer.strides[GT_TARGET][0],
    rows->target_stride,
    (int) (columns->extension.length * plan->inner),
    (int) (columns->target_length * plan->inner),
    (int) rows->target_length,
    (int) plan->inner,
    (unsigned) (UINT32_MAX / plan->inner + 1),
  };
  const size_t shared = WARPS * tables.pairs * sizeof (GtRowPair)
                        + tables.runs * tables.column_pitch * sizeof (uint2);

  for (int64_t left = plan->outer.shape[0]; left > 0; left -= MOST_BLOCKS)
    {
      const dim3 grid (tables.chunks, (unsigned) gt_ceil_div (tables.strips, WARPS),
                       (unsigned) GT_MIN (left, MOST_BLOCKS));

      resample_strips<<<grid, dim3 (GT_WARP, WARPS), shared, gt_stream (context)>>> (images,
                                                                                     tables);
      images.source += MOST_BLOCKS * images.source_step;
      images.target += MOST_BLOCKS * images.target_step;
    }
  return true;
}

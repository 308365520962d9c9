/* Axis-aligned resampling. Each warp of a block sums source rows into a piece of one output row, in
 * shared memory. Then each thread resamples one column of all the block's rows. */

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/weights.h"

enum
{
  ROWS = GT_BLOCK_THREADS / GT_WARP,
  SPAN = GT_MAX_COLUMN_SPAN * sizeof (double) / sizeof (GtReal),
  ENOUGH_BLOCKS = 2000,
  AT_ONCE = 8, /* elements of a row that a thread sums together */
  WORDS_AT_ONCE = 4,
};

typedef struct
{
  int64_t rows;
  int64_t chunk;         /* the columns, or elements if there are none, that fit shared memory */
  int64_t group, groups; /* those of one block */
} Chunking;

typedef struct
{
  int64_t offset;
  GtReal weight;
} __align__ (16) Term;

/* Sets sums[i] to its old value, or else to `base`, plus the terms, for i from `first` to `count`.
 */
static __device__ __forceinline__ void
add_terms (GtensorDtype dtype, const char *source, const Term *terms, int n_terms, bool keep,
           GtReal base, GtReal *sums, int first, int count)
{
  GT_ROLLED
  for (first += threadIdx.x; first < count; first += AT_ONCE * GT_WARP)
    {
      GtReal totals[AT_ONCE];

      GT_UNROLLED_FOR (j, AT_ONCE)
        totals[j] = keep && first + j * GT_WARP < count ? sums[first + j * GT_WARP] : base;

      GT_ROLLED
      for (int t = 0; t < n_terms; t++)
        {
          const Term term = terms[t];
          const char *row = source + (term.offset + first) * gt_dtype_size (dtype);
          GtReal values[AT_ONCE];

          GT_UNROLLED_FOR (j, AT_ONCE)
            values[j] = first + j * GT_WARP < count ? gt_load_real (dtype, row, j * GT_WARP) : 0;
          GT_UNROLLED_FOR (j, AT_ONCE)
            totals[j] += term.weight * values[j];
        }

      GT_UNROLLED_FOR (j, AT_ONCE)
        if (first + j * GT_WARP < count)
          sums[first + j * GT_WARP] = totals[j];
    }
}

/* The same for `words` groups of four bytes, read as aligned words. A byte becomes a float by
 * landing in the mantissa of 2^15, which is far faster than converting and accurate enough for
 * results that are bytes too. */
static __device__ __forceinline__ void
add_byte_terms (const char *source, const Term *terms, int n_terms, float base, float4 *sums,
                int words)
{
  GT_ROLLED
  for (int first = threadIdx.x; first < words; first += WORDS_AT_ONCE * GT_WARP)
    {
      float totals[WORDS_AT_ONCE][4] = {}, bias = 0;

#pragma unroll 2
      for (int t = 0; t < n_terms; t++)
        {
          const Term term = terms[t];
          const uintptr_t address = (uintptr_t) source + term.offset;
          const unsigned *row = (const unsigned *) (address & ~(uintptr_t) 3) + first;

          bias += (float) term.weight * 0x1p15F;
          uint2 pairs[WORDS_AT_ONCE] = {};
          GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
            if (j == 0 || first + j * GT_WARP < words)
              pairs[j] = make_uint2 (__ldg (row + j * GT_WARP), __ldg (row + j * GT_WARP + 1));

          GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
            {
              const unsigned four =
                  __funnelshift_r (pairs[j].x, pairs[j].y, 8 * (unsigned) address);

              GT_UNROLLED_FOR (b, 4)
                totals[j][b] += (float) term.weight
                                * __uint_as_float (__byte_perm (four, 0x47000000, 0x7404 + 16 * b));
            }
        }

      const float rest = base - bias;
      GT_UNROLLED_FOR (j, WORDS_AT_ONCE)
        sums[first + j * GT_WARP] = make_float4 (totals[j][0] + rest, totals[j][1] + rest,
                                                 totals[j][2] + rest, totals[j][3] + rest);
    }
}

/* A warp lists those of 32 terms, from `first` on, whose weight is not 0, and counts them. */
static __device__ __forceinline__ int
list_terms (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, Term *terms)
{
  const int lane = threadIdx.x;
  Term term = { 0, 0 };

  if (first + lane < row->plane.taps * row->row.taps)
    term.weight = gt_row_term (plan, row, first + lane, &term.offset);

  const unsigned used = __ballot_sync (GT_WHOLE_WARP, term.weight != 0);
  __syncwarp ();
  if (term.weight != 0)
    terms[__popc (used & ((1U << lane) - 1))] = term;
  __syncwarp ();
  return __popc (used);
}

/* One output row, with the first of its terms. */
typedef struct
{
  Term terms[GT_WARP];
  GtOutputRow row;
  GtReal fill;
  int listed;
} Row;

/* A warp sums `count` elements of an output row, from element `first` on. */
static __device__ __forceinline__ void
sum_row (const GtSeparablePlan *plan, GtensorDtype dtype, bool bytes, const Row *row, int64_t first,
         int count, Term *more_terms, GtReal *sums)
{
  const char *source = (const char *) plan->source + first * gt_dtype_size (dtype);

  /* A word of bytes reads the next one too, which must still be in the row. */
  const int64_t readable = plan->columns.source_length * plan->inner - first;
  const int words = bytes ? (int) GT_CLAMP (readable / 4 - 1, 0, (count + 3) / 4) : 0;

  if (words > 0)
    add_byte_terms (source, row->terms, row->listed, (float) row->fill, (float4 *) sums, words);
  __syncwarp ();
  add_terms (dtype, source, row->terms, row->listed, false, row->fill, sums, 4 * words, count);

  GT_ROLLED
  for (int64_t done = GT_WARP; done < row->row.plane.taps * row->row.row.taps; done += GT_WARP)
    add_terms (dtype, source, more_terms, list_terms (plan, &row->row, done, more_terms), true, 0,
               sums, 0, count);
}

static __device__ __forceinline__ void
resample_columns (const GtSeparablePlan *plan, GtensorDtype dtype, bool from_bytes,
                  const GtReal *sums, int64_t lowest, const Row *rows, int64_t first, int columns)
{
  const int inner = (int) plan->inner, taps = (int) plan->columns.taps;

  GT_ROLLED
  for (int element = threadIdx.y * GT_WARP + threadIdx.x; element < columns * inner;
       element += GT_BLOCK_THREADS)
    {
      const int x = inner == 1 ? element : inner == 3 ? element / 3 : element / inner;
      const GtEntry entry = gt_entry (&plan->columns, first + x);
      const GtReal *column = sums + (int) (entry.start - lowest - x) * inner + element;
      GtReal totals[ROWS];

      const GtReal fill = gt_lost_fill (plan, entry.lost);
      GT_UNROLLED_FOR (r, ROWS)
        totals[r] = fill;
#pragma unroll 3
      for (int k = 0; k < taps; k++, column += inner)
        {
          const GtReal weight = __ldg (entry.weights + k);

          GT_UNROLLED_FOR (r, ROWS)
            if (from_bytes || weight != 0)
              totals[r] += weight * column[r * SPAN];
        }

      GT_UNROLLED_FOR (r, ROWS)
        gt_store_rounded (dtype, plan->target, rows[r].row.target + first * inner + element,
                          totals[r]);
    }
}

/* The range of the starts of some columns, which every warp finds for itself. */
static __device__ __forceinline__ int64_t
find_starts (const int64_t *starts, int columns, int *spread)
{
  int lowest = 0, highest = 0;

#pragma unroll 4
  for (int x = threadIdx.x; x < columns; x += GT_WARP)
    {
      lowest = GT_MIN (lowest, (int) (starts[x] - starts[0]));
      highest = GT_MAX (highest, (int) (starts[x] - starts[0]));
    }
  for (int distance = GT_WARP / 2; distance > 0; distance /= 2)
    {
      lowest = min (lowest, __shfl_xor_sync (GT_WHOLE_WARP, lowest, distance));
      highest = max (highest, __shfl_xor_sync (GT_WHOLE_WARP, highest, distance));
    }
  *spread = highest - lowest;
  return starts[0] + lowest;
}

/* A dtype of AUTO is read from the plan. */
template <GtensorDtype source_dtype, GtensorDtype target_dtype>
static __global__ void
GT_LAUNCH_BOUNDS (GT_BLOCK_THREADS, 4)
    resample_chunks (const __grid_constant__ GtSeparablePlan plan, const Chunking chunking)
{
  __shared__ __align__ (16) GtReal sums[ROWS * SPAN];
  __shared__ Term more_terms[ROWS][GT_WARP];
  __shared__ Row rows[ROWS];
  const GtensorDtype result_dtype = target_dtype ? target_dtype : plan.target_dtype;
  const bool has_columns = plan.columns.taps > 0, bytes = source_dtype == GTENSOR_DTYPE_UINT8;
  const int64_t length = has_columns ? plan.columns.target_length : plan.inner;
  const int warp = threadIdx.y;
  GtReal *own = sums + warp * SPAN;

  GT_BLOCK_STRIDE (step, gt_ceil_div (chunking.rows, ROWS) * chunking.groups)
    {
      int64_t strip = step, first = gt_take_digit (&strip, chunking.groups) * chunking.group;
      const int64_t end = GT_MIN (first + chunking.group, length);
      const int n_rows = (int) GT_MIN (chunking.rows - strip * ROWS, ROWS);

      /* Warps beyond the last row repeat it, which is cheaper than testing for them. */
      const GtOutputRow row = gt_output_row (&plan, strip * ROWS + GT_MIN (warp, n_rows - 1));
      const int listed = list_terms (&plan, &row, 0, rows[warp].terms);

      if (threadIdx.x == 0)
        {
          rows[warp].row = row;
          rows[warp].fill = gt_row_fill (&plan, &row);
          rows[warp].listed = listed;
        }
      __syncwarp ();

      for (; first < end; first += chunking.chunk)
        {
          const int count = (int) GT_MIN (end - first, chunking.chunk);
          int spread = 0;
          const int64_t lowest =
              has_columns ? find_starts (plan.columns.starts + first, count, &spread) : 0;

          sum_row (&plan, source_dtype ? source_dtype : plan.source_dtype, bytes, &rows[warp],
                   has_columns ? lowest * plan.inner : first,
                   has_columns ? (spread + (int) plan.columns.taps) * (int) plan.inner : count,
                   more_terms[warp], own);
          __syncthreads ();

          if (has_columns)
            resample_columns (&plan, result_dtype, bytes, sums, lowest, rows, first, count);
          for (int i = threadIdx.x; i < count && !has_columns; i += GT_WARP)
            gt_store_rounded (result_dtype, plan.target, rows[warp].row.target + first + i, own[i]);
          __syncthreads ();
        }
    }
}

static __global__ void
resample_elements (const __grid_constant__ GtSeparablePlan plan, int64_t count)
{
  GT_GRID_STRIDE (step, count)
    {
      int64_t number = step, element = gt_take_digit (&number, plan.inner);
      const GtOutputRow row = gt_output_row (&plan, number);

      gt_resample_element (&plan, &row, element);
    }
}

void
GT_PER_REAL (gt_cuda_separable) (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t rows = gt_count_output_rows (plan);
  const bool has_columns = plan->columns.taps > 0;

  if (!has_columns && plan->inner < GT_WARP)
    {
      gt_launch (context, resample_elements, rows * plan->inner, *plan, rows * plan->inner);
      return;
    }

  const int64_t length = has_columns ? plan->columns.target_length : plan->inner;
  const int64_t capacity = GT_MIN (plan->columns.source_length * plan->inner, (int64_t) SPAN);
  const bool whole_rows = capacity == plan->columns.source_length * plan->inner;
  Chunking chunking = { rows };

  const int64_t chunks =
      gt_ceil_div (length, GT_MIN (whole_rows    ? length
                                   : has_columns ? gt_columns_that_fit (plan, capacity)
                                                 : capacity,
                                   4 * SPAN));
  chunking.chunk = gt_ceil_div (length, chunks);

  /* Finding a row costs as much as a chunk of it, so blocks take several while there are plenty. */
  chunking.group =
      chunking.chunk * GT_CLAMP (gt_ceil_div (rows, ROWS) * chunks / ENOUGH_BLOCKS, 1, chunks);
  chunking.groups = gt_ceil_div (length, chunking.group);

  auto kernel = resample_chunks<GTENSOR_DTYPE_AUTO, GTENSOR_DTYPE_AUTO>;
  if (plan->source_dtype == GT_REAL_DTYPE)
    kernel = plan->target_dtype == GT_REAL_DTYPE
                 ? resample_chunks<GT_REAL_DTYPE, GT_REAL_DTYPE>
                 : resample_chunks<GT_REAL_DTYPE, GTENSOR_DTYPE_AUTO>;
#if GT_REAL_BITS == 32
  if (plan->source_dtype == GTENSOR_DTYPE_UINT8 && plan->target_dtype == GTENSOR_DTYPE_UINT8)
    kernel = resample_chunks<GTENSOR_DTYPE_UINT8, GTENSOR_DTYPE_UINT8>;
#endif
  gt_launch_blocks (context, kernel, gt_ceil_div (rows, ROWS) * chunking.groups,
                    dim3 (GT_WARP, ROWS), 0, *plan, chunking);
}

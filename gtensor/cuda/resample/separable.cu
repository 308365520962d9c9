/* Axis-aligned resampling. Each warp of a block sums source rows into a piece of one output row, in
 * shared memory. Then each thread resamples one column of all the block's rows. */

#include "gtensor/cuda/resample/columns.cuh"
#include "gtensor/math/alpha.h"

enum
{
  ROWS = GT_BLOCK_WARPS,
  SPAN = GT_MAX_COLUMN_SPAN * sizeof (double) / sizeof (GtReal),
  ENOUGH_BLOCKS = 2000,
  AT_ONCE = 8, /* elements of a row that a thread sums together */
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

/* Sets `count` sums to their old values, or else to `base`, plus the terms. A thread takes whole
 * pixels if they have `alpha`. */
template <int at_once>
static __device__ __forceinline__ void
add_terms (const GtSeparablePlan *plan, GtensorDtype dtype, bool alpha, int64_t start,
           const Term *terms, int n_terms, bool keep, GtReal base, GtReal *sums, int count)
{
  const int together = alpha ? GT_RGBA : 1;
  const auto place = [=] (int j) { return j / together * together * GT_WARP + j % together; };

  GT_ROLLED
  for (int first = threadIdx.x * together; first < count; first += at_once * GT_WARP)
    {
      GtReal totals[at_once];

      GT_UNROLLED_FOR (j, at_once)
        totals[j] = keep && first + place (j) < count ? sums[first + place (j)] : base;

#pragma unroll(AT_ONCE / at_once)
      for (int t = 0; t < n_terms; t++)
        {
          const Term term = terms[t];
          const char *row =
              (const char *) plan->source + (term.offset + start + first) * gt_dtype_size (dtype);
          GtReal values[at_once];

          GT_UNROLLED_FOR (j, at_once)
            values[j] = first + place (j) < count ? gt_load_real (dtype, row, place (j)) : 0;
          if (alpha)
            gt_weigh_rgba (plan->alpha, false, values, at_once / GT_RGBA);
          GT_UNROLLED_FOR (j, at_once)
            totals[j] += term.weight * values[j];
        }

      GT_UNROLLED_FOR (j, at_once)
        if (first + place (j) < count)
          sums[first + place (j)] = totals[j];
    }
}

/* A warp lists those of 32 terms, from `first` on, whose weight is not 0, and counts them. */
static __device__ __forceinline__ int
list_terms (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, Term *terms)
{
  const int lane = threadIdx.x;
  Term term = { 0, 0 };
  int64_t z = first + lane;
  const int64_t y = gt_take_digit (&z, row->row.taps);

  if (z < row->plane.taps)
    term.weight = gt_row_term (plan, row, z, y, &term.offset);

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

/* A warp sums `count` elements of an output row, from element `first` on and round its end. */
static __device__ __forceinline__ void
sum_row (const GtSeparablePlan *plan, GtensorDtype known_dtype, bool alpha, const Row *row,
         int64_t first, int count, Term *more_terms, GtReal *sums)
{
  const GtensorDtype dtype = known_dtype ? known_dtype : plan->source_dtype;

  GT_ROLLED
  for (int run; count > 0; first = 0, count -= run, sums += run)
    {
      run = (int) GT_MIN (plan->columns.extension.length * plan->inner - first, count);

      GT_ROLLED
      for (int64_t done = 0; done < row->row.plane.taps * row->row.row.taps; done += GT_WARP)
        {
          const Term *terms = done ? more_terms : row->terms;
          const int n_terms = done ? list_terms (plan, &row->row, done, more_terms) : row->listed;

          /* A short run keeps as many loads in flight by taking several terms at once. */
          if (run <= 2 * GT_WARP && !alpha && known_dtype)
            add_terms<1> (plan, dtype, false, first, terms, n_terms, done > 0, row->fill, sums,
                          run);
          else
            add_terms<AT_ONCE> (plan, dtype, alpha, first, terms, n_terms, done > 0, row->fill,
                                sums, run);
        }
    }
}

static __device__ __forceinline__ void
resample_columns (const GtSeparablePlan *plan, GtensorDtype dtype, bool finite, bool alpha,
                  const GtReal *sums, int64_t lowest, const Row *rows, int64_t first, int columns)
{
  const int inner = (int) plan->inner, taps = (int) plan->columns.taps, lane = threadIdx.x;

  GT_ROLLED
  for (int base = threadIdx.y * GT_WARP; base < columns * inner; base += GT_BLOCK_THREADS)
    {
      /* Threads beyond the last pixel repeat it, so that whole warps exchange alphas. */
      const int element =
          min (base + lane, columns * inner - (alpha ? GT_RGBA - lane % GT_RGBA : 1));
      const int x = alpha        ? element / GT_RGBA
                    : inner == 1 ? element
                    : inner == 3 ? element / 3
                                 : element / inner;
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
            if (finite || weight != 0)
              totals[r] += weight * column[r * SPAN];
        }

      GT_UNROLLED_FOR (r, ROWS)
        {
          if (alpha)
            {
              const GtReal factor = gt_alpha_factor (
                  plan->alpha, true, __shfl_sync (GT_WHOLE_WARP, totals[r], lane | (GT_RGBA - 1)));
              totals[r] *= lane % GT_RGBA < GT_RGBA - 1 ? factor : 1;
            }
          gt_store_rounded (dtype, plan->target, rows[r].row.target + first * inner + element,
                            totals[r]);
        }
    }
}

/* A dtype of AUTO is read from the plan. */
template <GtensorDtype source_dtype, GtensorDtype target_dtype, bool alpha = false>
static __global__ void
GT_LAUNCH_BOUNDS (GT_BLOCK_THREADS, 4)
    resample_chunks (const __grid_constant__ GtSeparablePlan plan, const Chunking chunking)
{
  __shared__ __align__ (16) GtReal sums[ROWS * SPAN];
  __shared__ Term more_terms[ROWS][GT_WARP];
  __shared__ Row rows[ROWS];
  const GtensorDtype result_dtype = target_dtype ? target_dtype : plan.target_dtype;
  const bool has_columns = plan.columns.taps > 0;
  const bool finite = source_dtype && target_dtype && gt_dtype_is_integer (source_dtype)
                      && gt_dtype_is_integer (target_dtype);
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
              has_columns ? gt_find_starts (plan.columns.starts + first, count, &spread) : 0;

          sum_row (&plan, source_dtype, alpha, &rows[warp],
                   has_columns ? gt_wrap_sample (&plan.columns, lowest) * plan.inner : first,
                   has_columns ? (spread + (int) plan.columns.taps) * (int) plan.inner : count,
                   more_terms[warp], own);
          __syncthreads ();

          if (has_columns)
            resample_columns (&plan, result_dtype, finite, alpha, sums, lowest, rows, first, count);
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

typedef void (*Kernel) (GtSeparablePlan, Chunking);

static Kernel
choose_kernel (const GtSeparablePlan *plan)
{
#define TUNED(source, target, alpha)                                                               \
  if (plan->source_dtype == (source) && (!(target) || plan->target_dtype == (target))              \
      && plan->weighs_alpha == (alpha))                                                            \
    return resample_chunks<source, target, alpha>;
  TUNED (GT_REAL_DTYPE, GT_REAL_DTYPE, false)
#if GT_REAL_BITS == 32
  TUNED (GTENSOR_DTYPE_FLOAT32, GTENSOR_DTYPE_UINT8, false)
  TUNED (GTENSOR_DTYPE_UINT8, GTENSOR_DTYPE_UINT8, false)
  TUNED (GTENSOR_DTYPE_UINT8, GTENSOR_DTYPE_UINT8, true)
  TUNED (GTENSOR_DTYPE_UINT8, GTENSOR_DTYPE_FLOAT32, false)
  TUNED (GTENSOR_DTYPE_UINT16, GTENSOR_DTYPE_UINT16, false)
  TUNED (GTENSOR_DTYPE_INT16, GTENSOR_DTYPE_INT16, false)
  TUNED (GTENSOR_DTYPE_FLOAT16, GTENSOR_DTYPE_FLOAT16, false)
  if (plan->weighs_alpha)
    return resample_chunks<GTENSOR_DTYPE_AUTO, GTENSOR_DTYPE_AUTO, true>;
#else
  TUNED (GTENSOR_DTYPE_INT32, GTENSOR_DTYPE_INT32, false)
#endif
  TUNED (GT_REAL_DTYPE, GTENSOR_DTYPE_AUTO, false)
#undef TUNED
  return resample_chunks<GTENSOR_DTYPE_AUTO, GTENSOR_DTYPE_AUTO>;
}

static void
apply_tables (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t rows = gt_count_output_rows (plan);
  const bool has_columns = plan->columns.taps > 0;

  if (!has_columns && plan->inner < GT_WARP)
    {
      gt_launch (context, resample_elements, rows * plan->inner, *plan, rows * plan->inner);
      return;
    }

  const int64_t length = has_columns ? plan->columns.target_length : plan->inner;

  /* A strong shrink has so few rows that only short chunks keep the GPU busy. */
  const int64_t elements =
      GT_CLAMP (gt_ceil_div (rows, ROWS) * length / ENOUGH_BLOCKS, 2 * GT_WARP, (int64_t) SPAN);
  Chunking chunking = { rows, has_columns ? gt_columns_per_chunk (plan, SPAN)
                                          : gt_ceil_div (length, gt_ceil_div (length, elements)) };
  const int64_t chunks = gt_ceil_div (length, chunking.chunk);

  /* Finding a row costs as much as a chunk of it, so blocks take several while there are plenty. */
  chunking.group =
      chunking.chunk * GT_CLAMP (gt_ceil_div (rows, ROWS) * chunks / ENOUGH_BLOCKS, 1, chunks);
  chunking.groups = gt_ceil_div (length, chunking.group);

  gt_launch_blocks (context, choose_kernel (plan), gt_ceil_div (rows, ROWS) * chunking.groups,
                    dim3 (GT_WARP, ROWS), 0, *plan, chunking);
}

static __global__ void
tabulate (const __grid_constant__ GtSeparablePlan plan, int64_t count)
{
  GT_GRID_STRIDE (entry, count)
    gt_tabulate_entry (&plan, entry);
}

void
GT_PER_REAL (gt_cuda_separable) (GtContext *context, const GtSeparablePlan *given)
{
  GtSeparablePlan plan = *given;

  if (plan.picks)
    {
      gt_cuda_pick_nearest (context, given);
      return;
    }
  if (!plan.is_tabulated)
    {
      if ((GT_REAL_BITS == 32 && gt_cuda_resample_bytes (context, given))
          || !gt_allocate_tables (context, &plan, 0))
        return;
      gt_launch (context, tabulate, gt_count_entries (&plan), plan, gt_count_entries (&plan));
    }
  if (!GT_PER_REAL (gt_cuda_resample_windows) (context, &plan))
    apply_tables (context, &plan);
}

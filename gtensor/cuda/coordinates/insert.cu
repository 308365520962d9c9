/* Hashing and surveying rows, and inserting them into a table. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/insert.h"

enum
{
  NUMBERED_PER_THREAD = 4,
  MAX_SWEPT_PER_INPUT = 4,
  MIN_SWEPT_SLOTS = 1 << 20,

  /* Each block of a survey ends by merging its sketch into the whole, so there are few. */
  SURVEY_THREADS = 512,
  SURVEY_ROWS_AT_ONCE = 4,
  MAX_SURVEY_BLOCKS = 512,
};

template <int tuned_width>
static __global__ void
hash_rows (const __grid_constant__ GtHashPlan plan, int size)
{
  const int width = tuned_width ? tuned_width : plan.rows.width;

  GT_GRID_STRIDE (row, plan.rows.count)
    {
      uint64_t values[GT_MAX_WIDTH];
      uint32_t hash = plan.seed, tail = 0;

      gt_load_row (values, &plan.rows, width, row);
      GT_FOR_COLUMNS (column, width)
        if (size == 4)
          hash = gt_murmur_add (hash, (uint32_t) values[column]);
        else
          gt_murmur_add_column (&hash, &tail, values[column], size, column * size);
      plan.hashes[row] = gt_murmur_finish (hash, tail, width * size);
    }
}

void
gt_cuda_hash_rows (GtContext *context, const GtHashPlan *plan)
{
  gt_launch (context, GT_KERNEL_FOR_WIDTH (hash_rows, plan->rows.width),
             gt_threads_for (plan->rows.count), *plan, gt_dtype_size (plan->rows.dtype));
}

template <typename Word>
static __device__ void
lower (Word *place, Word value)
{
  if (value < *(volatile Word *) place)
    atomicMin (place, value);
}

static __device__ void
lower_to_warp_minimum (uint64_t *place, unsigned long long value)
{
  for (int distance = 16; distance > 0; distance /= 2)
    value = min (value, __shfl_xor_sync (GT_WHOLE_WARP, value, distance));
  if (threadIdx.x % warpSize == 0)
    lower ((unsigned long long *) place, value);
}

static __device__ void
merge_survey (GtSurvey *whole, const GtSurvey *part)
{
  for (int bin = threadIdx.x; bin < GT_SKETCH_BINS; bin += blockDim.x)
    lower (&whole->sketch[bin], part->sketch[bin]);
  if (threadIdx.x < GT_MAX_WIDTH)
    {
      gt_atomic_lower (&whole->low[threadIdx.x], part->low[threadIdx.x]);
      gt_atomic_lower (&whole->not_high[threadIdx.x], part->not_high[threadIdx.x]);
    }
}

template <int tuned_width>
static __global__ void
__launch_bounds__ (SURVEY_THREADS) survey (const __grid_constant__ GtSurveyPlan plan)
{
  __shared__ GtSurvey part;
  const int width = tuned_width ? tuned_width : plan.rows.width;
  const int at_once = tuned_width ? SURVEY_ROWS_AT_ONCE : 1;
  const int64_t share = gt_ceil_div (plan.rows.count, at_once);
  const uint64_t bias = gt_order_bias (plan.rows.dtype);
  uint64_t low[GT_MAX_WIDTH], high[GT_MAX_WIDTH] = { 0 };

  for (unsigned word = threadIdx.x; word < sizeof part / sizeof (uint32_t); word += blockDim.x)
    ((uint32_t *) &part)[word] = UINT32_MAX;
  GT_FOR_COLUMNS (column, width)
    low[column] = UINT64_MAX;
  __syncthreads ();

  GT_GRID_STRIDE (step, share)
    {
      uint64_t values[at_once][GT_MAX_WIDTH];
      bool present[at_once];

      /* Seeing the last row more than once changes nothing. */
      GT_UNROLLED_FOR (i, at_once)
        {
          const int64_t row = GT_MIN (step + i * share, plan.rows.count - 1);

          gt_load_row (values[i], &plan.rows, width, row);
          present[i] = !plan.present || plan.present[row];
        }
      GT_UNROLLED_FOR (i, at_once)
        if (present[i])
          {
            uint64_t digest = 0;

            GT_FOR_COLUMNS (column, width)
              {
                low[column] = GT_MIN (low[column], values[i][column] ^ bias);
                high[column] = GT_MAX (high[column], values[i][column] ^ bias);
                digest = gt_digest_add (digest, values[i][column]);
              }
            digest = gt_digest_add (digest, 0);
            lower (&part.sketch[gt_sketch_bin (digest)], gt_sketch_value (digest));
          }
    }

  GT_FOR_COLUMNS (column, width)
    {
      lower_to_warp_minimum (&part.low[column], low[column]);
      lower_to_warp_minimum (&part.not_high[column], ~high[column]);
    }
  __syncthreads ();
  merge_survey (plan.survey, &part);
}

void
gt_cuda_survey (GtContext *context, const GtSurveyPlan *plan)
{
  const int64_t blocks = gt_ceil_div (plan->rows.count, SURVEY_THREADS * SURVEY_ROWS_AT_ONCE);

  cudaMemsetAsync (plan->survey, 0xff, sizeof (GtSurvey), gt_stream (context));
  gt_launch_blocks (context, GT_KERNEL_FOR_WIDTH (survey, plan->rows.width),
                    GT_MIN (blocks, MAX_SURVEY_BLOCKS), SURVEY_THREADS, 0, *plan);
}

/* A warp's inputs share a word of marks. */
template <int tuned_width, bool packed>
static __global__ void
claim (const __grid_constant__ GtInsertPlan plan)
{
  const int width = tuned_width ? tuned_width : plan.rows.width;

  GT_GRID_STRIDE (input, gt_round_up (plan.rows.count, GT_MARKS_PER_WORD))
    {
      bool won = false;

      if (input < plan.rows.count && plan.present && !plan.present[input])
        plan.leaders[input] = -1;
      else if (input < plan.rows.count)
        {
          uint64_t values[GT_MAX_WIDTH];

          gt_load_row (values, &plan.rows, width, input);
          const GtKey key = gt_make_key (&plan.table, packed, values, width);
          won = gt_insert_claim (&plan, packed, &key, (int32_t) input);
        }

      const uint32_t winners = __ballot_sync (GT_WHOLE_WARP, won);
      if (winners && input % GT_MARKS_PER_WORD == 0)
        gt_atomic_flip (&plan.marks[input / GT_MARKS_PER_WORD].bits, winners);
    }
}

void
gt_cuda_claim (GtContext *context, const GtInsertPlan *plan)
{
  gt_launch (context, GT_KERNEL_FOR_TABLE (claim, &plan->table), plan->rows.count, *plan);
}

/* Each input waits on a chain of loads, so a thread starts several chains at once. */
static __global__ void
number (const __grid_constant__ GtInsertPlan plan)
{
  const int64_t per_block = NUMBERED_PER_THREAD * GT_BLOCK_THREADS;
  const uint32_t first = blockIdx.x * per_block + threadIdx.x, last = plan.rows.count - 1;
  GtMarks own[NUMBERED_PER_THREAD], followed[NUMBERED_PER_THREAD];
  int32_t leaders[NUMBERED_PER_THREAD];

  GT_UNROLLED_FOR (i, NUMBERED_PER_THREAD)
    {
      const uint32_t input = min (first + i * GT_BLOCK_THREADS, last);

      own[i] = plan.marks[input / GT_MARKS_PER_WORD];
      leaders[i] = gt_marks_has (own[i], input) ? -1 : plan.leaders[input];
    }
  GT_UNROLLED_FOR (i, NUMBERED_PER_THREAD)
    followed[i] = gt_insert_marks_of (&plan, leaders[i]);

  GT_UNROLLED_FOR (i, NUMBERED_PER_THREAD)
    {
      const uint32_t input = first + i * GT_BLOCK_THREADS;

      if (input <= last && gt_marks_has (own[i], input))
        gt_insert_number_first (&plan, input, gt_marks_rank (own[i], input));
      else if (input <= last)
        plan.inverse[input] = gt_insert_final_number (&plan, leaders[i], followed[i]);
    }
}

GT_INLINE void
renumber_slot (const GtInsertPlan *plan, int64_t place)
{
  const uint64_t slot = plan->table.slots[place];
  const int32_t number = (int32_t) (slot & plan->table.row_mask);

  if (slot != GT_EMPTY_SLOT && number >= plan->n_old)
    plan->table.slots[place] =
        slot - number + gt_insert_final_number (plan, number, gt_insert_marks_of (plan, number));
}

/* Going through the whole table beats going to the new keys' slots, unless those are few. */
static bool
sweeps_table (const GtInsertPlan *plan)
{
  return plan->places && plan->table.n_slots <= plan->rows.count * MAX_SWEPT_PER_INPUT
         && plan->table.n_slots >= MIN_SWEPT_SLOTS;
}

void
gt_cuda_number (GtContext *context, const GtInsertPlan *plan)
{
  GtInsertPlan inputs = *plan;

  if (sweeps_table (plan))
    {
      inputs.places = NULL;
      gt_launch_steps<GtInsertPlan, renumber_slot> (context, plan, plan->table.n_slots);
    }
  gt_launch (context, number, gt_ceil_div (plan->rows.count, NUMBERED_PER_THREAD), inputs);
}

/* Reducing items by row. Sorting them first fixes the order of adding, which atomics would not. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/loop.h"
#include "gtensor/math/totals.h"

#include <cub/device/device_radix_sort.cuh>

enum
{
  LEVEL_BITS = 5,
  MAX_LEVELS = 4,
  MIN_BLOCKS_IN_LEVEL = 4,
};

/* Items sorted stably by row, those with none last.
 *
 * Level n holds the totals of aligned blocks of 32^n of them, where a block is all in one row. So
 * no thread has much to add, however many items a row has. */
typedef struct
{
  int32_t n_items;
  const uint32_t *rows;
  const int32_t *items;
  int32_t *starts; /* (rows + 1) */

  int n_levels;
  GtTotal *levels[1 + MAX_LEVELS]; /* (blocks, channels); level 0 is the items themselves */
} Sorted;

/* `n_rows` stands for none. */
static __device__ uint32_t
row_of (const GtTotalPlan *plan, int64_t item)
{
  return item < plan->n_items ? min ((uint32_t) plan->rows[item], plan->n_rows) : plan->n_rows;
}

/* A warp adds once for each row that it has, so that a crowded row is not a queue. */
static __global__ void
count_items (const __grid_constant__ GtTotalPlan plan)
{
  GT_GRID_STRIDE (item, gt_round_up (plan.n_items, warpSize))
    {
      const int32_t row = row_of (&plan, item);
      const uint32_t alike = __match_any_sync (GT_WHOLE_WARP, row);

      if (row < plan.n_rows && alike >> threadIdx.x % warpSize == 1)
        atomicAdd (&plan.counts[row], __popc (alike));
    }
}

static __global__ void
pair_items (const __grid_constant__ GtTotalPlan plan, uint32_t *rows, int32_t *items)
{
  GT_GRID_STRIDE (item, plan.n_items)
    {
      rows[item] = row_of (&plan, item);
      items[item] = (int32_t) item;
    }
}

GT_INLINE void
find_start (const Sorted *sorted, int64_t row)
{
  uint32_t low = 0, high = sorted->n_items;

  while (low < high)
    {
      const uint32_t middle = (low + high) / 2;

      if (sorted->rows[middle] < row)
        low = middle + 1;
      else
        high = middle;
    }
  sorted->starts[row] = (int32_t) low;
}

static bool
sort_items (GtContext *context, const GtTotalPlan *plan, Sorted *sorted)
{
  const int bits = 32 - __builtin_clz (plan->n_rows);
  const int64_t room = gt_round_up (plan->n_items, GT_BLOCK_THREADS);
  int32_t *memory =
      (int32_t *) context->allocate (context, (4 * room + plan->n_rows + 1) * sizeof (int32_t));

  if (!memory)
    return false;

  cub::DoubleBuffer<uint32_t> rows ((uint32_t *) memory, (uint32_t *) memory + room);
  cub::DoubleBuffer<int32_t> items (memory + 2 * room, memory + 3 * room);
  const auto sort = [&] (void *scratch, size_t &size) {
    cub::DeviceRadixSort::SortPairs (scratch, size, rows, items, plan->n_items, 0, bits,
                                     gt_stream (context));
  };

  gt_launch (context, pair_items, gt_threads_for (plan->n_items), *plan, rows.Current (),
             items.Current ());
  if (!gt_run_with_scratch (context, sort))
    return false;

  *sorted = { plan->n_items, rows.Current (), items.Current (), memory + 4 * room };
  gt_launch_steps<Sorted, find_start> (context, sorted, plan->n_rows + (int64_t) 1);
  return true;
}

/* The total of the sorted items from `begin` up to `end`, made of levels up to `top`. */
static __device__ __forceinline__ GtTotal
total_range (const GtTotalPlan *plan, GtReduction how, const Sorted *sorted, int top,
             uint32_t begin, uint32_t end, int64_t channel)
{
  GtTotal total = {};

  for (uint32_t i = begin; i < end;)
    {
      const int size_bits = GT_MIN (31 - __clz (end - i), __clz (__brev (i)));
      const int level = GT_MIN (size_bits / LEVEL_BITS, top);
      const int32_t item = sorted->items[i];
      const GtTotal part =
          level > 0 ? sorted->levels[level][(i >> level * LEVEL_BITS) * plan->channels + channel]
                    : gt_total_load (plan, how,
                                     gt_total_source (plan, how, item) * plan->channels + channel,
                                     gt_total_weight (plan, how, item));

      total = i == begin ? part : gt_total_join (how, total, part);
      i += 1 << level * LEVEL_BITS;
    }
  return total;
}

static __device__ __forceinline__ void
total_block (const GtTotalPlan *plan, GtReduction how, const Sorted *sorted, int level,
             int64_t block, int64_t channel)
{
  const uint32_t begin = block << level * LEVEL_BITS, end = (block + 1) << level * LEVEL_BITS;

  if (sorted->rows[begin] == sorted->rows[end - 1] && sorted->rows[begin] < plan->n_rows)
    sorted->levels[level][block * plan->channels + channel] =
        total_range (plan, how, sorted, level - 1, begin, end, channel);
}

static __device__ __forceinline__ void
total_row (const GtTotalPlan *plan, GtReduction how, const Sorted *sorted, int64_t row,
           int64_t channel)
{
  int32_t begin = sorted->starts[row], end = sorted->starts[row + 1];
  const int32_t count = end - begin;

  if (how.reduce == GTENSOR_REDUCE_FIRST)
    end = GT_MIN (end, begin + 1);
  if (channel == 0)
    plan->counts[row] = count;
  gt_total_store (plan, how, row * plan->channels + channel,
                  total_range (plan, how, sorted, sorted->n_levels, begin, end, channel), count);
}

/* Fills in a level, or with level 0 the result. A dtype of AUTO stands for any reduction. */
template <GtensorDtype dtype, GtensorReduce reduce, bool weighted>
static __global__ void
total (const __grid_constant__ GtTotalPlan plan, const __grid_constant__ Sorted sorted, int level,
       int64_t steps)
{
  const GtReduction tuned = { dtype, reduce, weighted };
  const GtReduction how = dtype == GTENSOR_DTYPE_AUTO ? gt_reduction_of (&plan) : tuned;

  GT_GRID_STRIDE (step, steps)
    {
      int64_t group = step;
      const int64_t channel = gt_take_digit (&group, plan.channels);

      if (level == 0)
        total_row (&plan, how, &sorted, group, channel);
      else
        total_block (&plan, how, &sorted, level, group, channel);
    }
}

static void
total_sorted (GtContext *context, const GtTotalPlan *plan, Sorted *sorted)
{
  auto kernel = total<GTENSOR_DTYPE_AUTO, GTENSOR_REDUCE_SET, false>;

#define CHOOSE_IF(dtype, reduce, weighted)                                                         \
  if (gt_reduction_matches (gt_reduction_of (plan), dtype, reduce, weighted))                      \
    kernel = total<dtype, reduce, weighted>;
  GT_TUNED_REDUCTIONS (CHOOSE_IF)
#undef CHOOSE_IF

  for (int level = 1; level <= MAX_LEVELS && plan->reduce != GTENSOR_REDUCE_FIRST; level++)
    {
      const int64_t blocks = plan->n_items >> level * LEVEL_BITS, steps = blocks * plan->channels;

      if (blocks < MIN_BLOCKS_IN_LEVEL)
        break;
      sorted->levels[level] = (GtTotal *) context->allocate (context, steps * sizeof (GtTotal));
      if (!sorted->levels[level])
        return;
      sorted->n_levels = level;
      gt_launch (context, kernel, steps, *plan, *sorted, level, steps);
    }

  const int64_t steps = plan->n_rows * plan->channels;
  gt_launch (context, kernel, steps, *plan, *sorted, 0, steps);
}

void
gt_cuda_total (GtContext *context, const GtTotalPlan *plan)
{
  Sorted sorted;

  if (plan->channels == 0)
    {
      cudaMemsetAsync (plan->counts, 0, plan->n_rows * sizeof (int32_t), gt_stream (context));
      gt_launch (context, count_items, gt_threads_for (plan->n_items), *plan);
    }
  else if (sort_items (context, plan, &sorted))
    total_sorted (context, plan, &sorted);
}

void
gt_cuda_elect (GtContext *context, const GtElectPlan *plan)
{
  gt_launch_steps<GtElectPlan, gt_elect_candidate> (context, plan, plan->candidates.count);
}

void
gt_cuda_label (GtContext *context, const GtElectPlan *plan)
{
  gt_launch_steps<GtElectPlan, gt_label_row> (context, plan, plan->labels.count);
}

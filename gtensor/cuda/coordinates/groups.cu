/* Sorting items by row, and reducing the members of each group. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/loop.h"
#include "gtensor/math/totals.h"

#include <cub/device/device_radix_sort.cuh>

enum
{
  LEVEL_BITS = 5,
  MAX_LEVELS = 4,
};

/* A warp adds once for each row that it has, so that a crowded row is not a queue. */
static __global__ void
count_items (const __grid_constant__ GtGroups plan)
{
  GT_GRID_STRIDE (item, gt_round_up (plan.n_items, warpSize))
    {
      const int32_t row = item < plan.n_items ? gt_group_of (&plan, item) : plan.n_rows;
      const uint32_t alike = __match_any_sync (GT_WHOLE_WARP, row);

      if (row < plan.n_rows && alike >> threadIdx.x % warpSize == 1)
        atomicAdd (&plan.counts[row], __popc (alike));
    }
}

static __global__ void
pair_items (const __grid_constant__ GtGroups plan, uint32_t *rows, int32_t *items)
{
  GT_GRID_STRIDE (item, plan.n_items)
    {
      rows[item] = gt_group_of (&plan, item);
      items[item] = (int32_t) item;
    }
}

static __global__ void
find_starts (const __grid_constant__ GtGroups plan, const uint32_t *sorted_rows)
{
  GT_GRID_STRIDE (row, plan.n_rows + (int64_t) 1)
    {
      uint32_t low = 0, high = plan.n_items;

      while (low < high)
        {
          const uint32_t middle = (low + high) / 2;

          if (sorted_rows[middle] < row)
            low = middle + 1;
          else
            high = middle;
        }
      plan.starts[row] = (int32_t) low;
    }
}

GT_INLINE void
count_members (const GtGroups *plan, int64_t row)
{
  plan->counts[row] = plan->starts[row + 1] - plan->starts[row];
}

static void
sort_items (GtContext *context, const GtGroups *plan)
{
  const int bits = 32 - __builtin_clz (plan->n_rows);
  const int64_t room = gt_round_up (plan->n_items, GT_BLOCK_THREADS);
  uint32_t *scratch = (uint32_t *) context->allocate (context, 3 * room * sizeof (uint32_t));

  if (!scratch)
    return;

  /* Starting so, an odd number of passes leaves the items where they belong. */
  cub::DoubleBuffer<uint32_t> rows (scratch, scratch + room);
  cub::DoubleBuffer<int32_t> items ((int32_t *) scratch + 2 * room, plan->members);

  gt_launch (context, pair_items, gt_ceil_div (plan->n_items, 4), *plan, rows.Current (),
             items.Current ());
  if (!gt_run_with_scratch (context, [&] (void *memory, size_t &size) {
        cub::DeviceRadixSort::SortPairs (memory, size, rows, items, plan->n_items, 0, bits,
                                         gt_stream (context));
      }))
    return;
  if (items.Current () != plan->members)
    cudaMemcpyAsync (plan->members, items.Current (), plan->n_items * sizeof (int32_t),
                     cudaMemcpyDeviceToDevice, gt_stream (context));

  gt_launch (context, find_starts, plan->n_rows + (int64_t) 1, *plan, rows.Current ());
  if (plan->counts)
    gt_launch_steps<GtGroups, count_members> (context, plan, plan->n_rows);
}

void
gt_cuda_group (GtContext *context, const GtGroups *plan)
{
  if (plan->members)
    sort_items (context, plan);
  else
    {
      cudaMemsetAsync (plan->counts, 0, plan->n_rows * sizeof (int32_t), gt_stream (context));
      gt_launch (context, count_items, plan->n_items, *plan);
    }
}

/* Level n holds the totals of aligned blocks of 32^n members, where a block is all in one row. So
 * no thread has much to add, however large a group is, and the order of adding is fixed. */
typedef struct
{
  int count;
  GtTotal *totals[1 + MAX_LEVELS]; /* (blocks, channels); level 0 is the members themselves */
} Levels;

static __device__ __forceinline__ GtTotal
total_range (const GtTotalPlan *plan, GtReduction how, const Levels *levels, int top,
             uint32_t begin, uint32_t end, int64_t channel)
{
  GtTotal total = {};

  for (uint32_t i = begin; i < end;)
    {
      const int size_bits = GT_MIN (31 - __clz (end - i), __clz (__brev (i)));
      const int level = GT_MIN (size_bits / LEVEL_BITS, top);
      const int32_t item = plan->groups.members[i];
      const GtTotal part =
          level > 0 ? levels->totals[level][(i >> level * LEVEL_BITS) * plan->channels + channel]
                    : gt_total_load (plan, how, item, gt_total_source (plan, how, item) + channel);

      total = i == begin ? part : gt_total_join (how, total, part);
      i += 1 << level * LEVEL_BITS;
    }
  return total;
}

/* Fills in a level, or with level 0 the result. A dtype of AUTO stands for any reduction. */
template <GtensorDtype dtype, GtensorReduce reduce, bool weighted>
static __global__ void
total (const __grid_constant__ GtTotalPlan plan, const __grid_constant__ Levels levels, int level,
       int64_t steps)
{
  const GtReduction tuned = { dtype, reduce, weighted };
  const GtReduction how = dtype == GTENSOR_DTYPE_AUTO ? gt_reduction_of (&plan) : tuned;
  const int32_t *rows = plan.groups.rows, *members = plan.groups.members;

  GT_GRID_STRIDE (step, steps)
    {
      int64_t group = step;
      const int64_t channel = gt_take_digit (&group, plan.channels);
      int32_t begin = group << level * LEVEL_BITS, end = (group + 1) << level * LEVEL_BITS;

      if (level == 0)
        gt_total_range (&plan, group, &begin, &end);
      else if (begin >= plan.groups.starts[plan.groups.n_rows]
               || rows[members[begin]] != rows[members[end - 1]])
        continue;

      const GtTotal sum =
          total_range (&plan, how, &levels, level ? level - 1 : levels.count, begin, end, channel);
      if (level == 0)
        gt_total_store (&plan, how, step, sum, end - begin);
      else
        levels.totals[level][step] = sum;
    }
}

void
gt_cuda_total (GtContext *context, const GtTotalPlan *plan)
{
  const bool picks_one = plan->reduce == GTENSOR_REDUCE_FIRST || plan->reduce == GTENSOR_REDUCE_SET;
  auto kernel = total<GTENSOR_DTYPE_AUTO, GTENSOR_REDUCE_SET, false>;
  Levels levels = {};

#define CHOOSE_IF(dtype, reduce, weighted)                                                         \
  if (gt_reduction_matches (gt_reduction_of (plan), dtype, reduce, weighted))                      \
    kernel = total<dtype, reduce, weighted>;
  GT_TUNED_REDUCTIONS (CHOOSE_IF)
#undef CHOOSE_IF

  for (int level = 1; level <= MAX_LEVELS && !picks_one; level++)
    {
      const int64_t steps = (plan->groups.n_items >> level * LEVEL_BITS) * plan->channels;

      if (steps < 4 * plan->channels)
        break;
      levels.totals[level] = (GtTotal *) context->allocate (context, steps * sizeof (GtTotal));
      if (!levels.totals[level])
        return;
      levels.count = level;
      gt_launch (context, kernel, steps, *plan, levels, level, steps);
    }

  const int64_t steps = plan->groups.n_rows * plan->channels;
  gt_launch (context, kernel, steps, *plan, levels, 0, steps);
}

void
gt_cuda_elect (GtContext *context, const GtElectPlan *plan)
{
  gt_launch_steps<GtElectPlan, gt_elect_label> (context, plan, plan->groups.n_rows);
}

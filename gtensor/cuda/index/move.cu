/* Locating items, and copying their rows. */

#include "gtensor/cuda/index/steps.cuh"

enum
{
  IN_FLIGHT = 4,
  BLOCK_STEPS = IN_FLIGHT * GT_BLOCK_THREADS,
  MAX_WORD = 16,
};

static __global__ void
locate (const __grid_constant__ GtLocatePlan plan)
{
  const int64_t first = (int64_t) blockIdx.x * BLOCK_STEPS + threadIdx.x;
  int64_t sums[IN_FLIGHT] = {}, indices[IN_FLIGHT];
  int lowest[IN_FLIGHT] = {};

  for (int i = 0; i < plan.n_arrays; i++)
    {
      const GtIndexArray &array = plan.arrays[i];
      const bool is_usual = array.dtype == GTENSOR_DTYPE_INT64 && gt_walk_is_dense (&array.indices);

      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          const int64_t item = GT_MIN (first + k * GT_BLOCK_THREADS, plan.count - 1);

          indices[k] = is_usual ? ((const int64_t *) array.indices.data)[item]
                                : gt_load_index (array.dtype, array.indices.data,
                                                 gt_loop_offset (&array.indices.loop, 0, item));
        }
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          const int64_t place = gt_resolve_index (indices[k], array.length, array.wraps);

          sums[k] += place * array.stride;
          lowest[k] = (int) GT_MIN (lowest[k], place);
        }
    }
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      if (first + k * GT_BLOCK_THREADS < plan.count)
        plan.result[first + k * GT_BLOCK_THREADS] =
            lowest[k] < 0 ? GT_NO_PLACE : plan.origin + sums[k];
      if (lowest[k] == GT_BAD_PLACE && plan.fault)
        *plan.fault = 1;
    }
}

void
gt_cuda_locate (GtContext *context, const GtLocatePlan *plan)
{
  gt_launch (context, locate, gt_ceil_div (plan->count, IN_FLIGHT), *plan);
}

/* Each thread starts the loads of several steps before it waits for any. */
template <typename Word, typename Offset, bool scatters>
static __global__ void
move (const __grid_constant__ GtSteps steps, bool fills, Word fill, GtTraces traces)
{
  const GtMovePlan &plan = steps.plan;
  const Offset count = (Offset) steps.count,
               first = (Offset) blockIdx.x * BLOCK_STEPS + threadIdx.x;
  GtStep<Offset> at[IN_FLIGHT];
  int64_t indices[IN_FLIGHT];
  Word words[IN_FLIGHT];
  Offset places[IN_FLIGHT];

  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      at[k] = steps.at (GT_MIN (first + k * GT_BLOCK_THREADS, count - 1));
      indices[k] = gt_index_of (&plan.places, at[k].item);
    }
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      places[k] = (Offset) gt_resolve_index (indices[k], plan.places.length, plan.places.wraps);
      at[k].in_tensor += places[k] * (Offset) plan.places.stride;
      words[k] = fill;
      if (places[k] >= 0)
        words[k] = scatters ? ((Word *) plan.list)[at[k].in_list]
                            : ((Word *) plan.tensor)[at[k].in_tensor];
    }
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      if (first + k * GT_BLOCK_THREADS < count && (places[k] >= 0 || fills))
        (scatters ? ((Word *) plan.tensor)[at[k].in_tensor] : ((Word *) plan.list)[at[k].in_list]) =
            words[k];
      if (places[k] == GT_BAD_PLACE && plan.fault)
        *plan.fault = 1;
    }

  /* One step of each item has nothing added to its offset. */
  GT_UNROLLED_FOR (k, scatters ? IN_FLIGHT : 0)
    if (traces.once && first + k * GT_BLOCK_THREADS < count && places[k] >= 0
        && at[k].in_tensor == places[k] * (Offset) plan.places.stride)
      traces.leave (places[k]);
}

template <typename Word>
static void
launch_move (GtContext *context, const GtMovePlan &plan, GtDirection direction, GtTraces traces)
{
  const GtSteps steps (plan);
  auto plain = direction == GT_SCATTER ? move<Word, int32_t, true> : move<Word, int32_t, false>;
  auto general = direction == GT_SCATTER ? move<Word, int64_t, true> : move<Word, int64_t, false>;
  gt_launch (context, steps.is_plain () ? plain : general, gt_ceil_div (steps.count, IN_FLIGHT),
             steps, direction == GT_GATHER, gt_fill_word<Word> (plan), traces);
}

/* Recasts the plan in elements of twice `size` bytes, if its rows are made of aligned pairs. */
static bool
pair_elements (GtMovePlan *plan, int size)
{
  GtMovePlan paired = *plan;
  const int last = plan->inner.rank - 1;
  int64_t odd = ((uintptr_t) plan->tensor | (uintptr_t) plan->list) / size;
  auto halve = [&] (int64_t &count) {
    odd |= count;
    count /= 2;
  };

  halve (paired.places.stride);
  halve (paired.list_stride);
  halve (paired.inner.shape[last]);
  for (int side = GT_IN_TENSOR; side <= GT_IN_LIST; side++)
    {
      odd |= plan->inner.strides[side][last] != 1;
      for (int axis = 0; axis < last; axis++)
        halve (paired.inner.strides[side][axis]);
      for (int axis = 0; axis < plan->outer.rank && gt_loop_size (&plan->outer) > 1; axis++)
        halve (paired.outer.strides[side][axis]);
    }

  if (odd & 1)
    return false;
  *plan = paired;
  return true;
}

void
gt_move_rows (GtContext *context, GtMovePlan plan, GtDirection direction, GtTraces traces)
{
  int size = gt_dtype_size (plan.dtype);

  while (size < MAX_WORD && pair_elements (&plan, size))
    size *= 2;
  if (direction != GT_SCATTER && gt_gather_by_regions (context, plan, size, direction == GT_GATHER))
    return;

  (size == 1   ? launch_move<uint8_t>
   : size == 2 ? launch_move<uint16_t>
   : size == 4 ? launch_move<uint32_t>
   : size == 8 ? launch_move<uint64_t>
               : launch_move<uint4>) (context, plan, direction, traces);
}

void
gt_cuda_gather (GtContext *context, const GtMovePlan *plan)
{
  gt_move_rows (context, *plan, GT_GATHER);
}

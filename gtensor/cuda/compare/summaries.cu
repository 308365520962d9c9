/* Counts and extremes. */

#include "gtensor/cuda/lanes.cuh"

#include <cub/block/block_reduce.cuh>

/* The result is valid in the block's first thread. */
template <typename Value, typename Combine>
static __device__ Value
reduce_block (Value value, Combine combine)
{
  return cub::BlockReduce<Value, GT_BLOCK_THREADS> ().Reduce (value, combine);
}

enum
{
  VECTORS_PER_THREAD = 16,
};

/* `significant` has the bits that make an element other than zero. */
template <typename Key>
static __global__ void
count_nonzero (const __grid_constant__ GtCountPlan plan, const __grid_constant__ GtWalker walker,
               Key significant)
{
  unsigned total = 0;

  gt_for_each_vector<Key, 4> (walker, [&] (int64_t vector, GtLanes<Key> elements) {
    const int valid = (int) GT_MIN (plan.count - vector * elements.count, elements.count);

    if (sizeof (Key) == 1 && valid == elements.count)
      GT_UNROLLED_FOR (word, 4)
        total += __popc (__vsetne4 (((const unsigned *) elements.at)[word], 0));
    else
      GT_UNROLLED_FOR (lane, elements.count)
        total += lane < valid && (elements.at[lane] & significant);
  });

  total = reduce_block (total, [] (unsigned a, unsigned b) { return a + b; });
  if (threadIdx.x == 0)
    atomicAdd ((unsigned long long *) plan.result, total);
}

void
gt_cuda_count_nonzero (GtContext *context, const GtCountPlan *plan)
{
  const int size = gt_dtype_size (plan->dtype);

  cudaMemsetAsync (plan->result, 0, sizeof *plan->result, gt_stream (context));
#define COUNT_IF(name, Key)                                                                        \
  if (plan->dtype == (name))                                                                       \
    gt_launch_blocks (context, count_nonzero<Key>,                                                 \
                      gt_vector_blocks (plan->count, size, VECTORS_PER_THREAD), GT_BLOCK_THREADS,  \
                      0, *plan, GtWalker (plan->elements),                                         \
                      (Key) (gt_dtype_is_float (name) ? ~gt_sign_bit (size) : -1));
  GT_KEYED_DTYPES (COUNT_IF)
}

static __global__ void
clear_extremes (GtKeyRange *range)
{
  *range = { INT64_MAX, INT64_MIN };
}

template <GtensorDtype dtype, typename Key>
static __global__ void
extremes (const __grid_constant__ GtExtremesPlan plan, const __grid_constant__ GtWalker walker)
{
  const Key first = (Key) plan.considered.low, last = (Key) plan.considered.high;
  Key high = (Key) gt_sign_bit (sizeof (Key)), low = ~high;

  gt_for_each_vector<Key, 4> (walker, [&] (int64_t vector, GtLanes<Key> elements) {
    GT_UNROLLED_FOR (lane, elements.count)
      {
        Key key = GT_KEY (Key, dtype, elements.at[lane]);

        if (!gt_dtype_is_float (dtype) || GT_KEY_WITHIN (key, first, last))
          {
            low = GT_MIN (low, key);
            high = GT_MAX (high, key);
          }
      }
  });

  long long lowest = reduce_block<long long> (low, [] (auto a, auto b) { return min (a, b); });
  __syncthreads ();
  long long highest = reduce_block<long long> (high, [] (auto a, auto b) { return max (a, b); });
  if (threadIdx.x == 0)
    {
      atomicMin ((long long *) &plan.result->low, lowest);
      atomicMax ((long long *) &plan.result->high, highest);
    }
}

void
gt_cuda_extremes (GtContext *context, const GtExtremesPlan *plan)
{
  gt_launch_blocks (context, clear_extremes, 1, 1, 0, plan->result);
#define EXTREMES_IF(name, Key)                                                                     \
  if (plan->dtype == (name))                                                                       \
    gt_launch_blocks (context, extremes<name, Key>,                                                \
                      gt_vector_blocks (plan->count, sizeof (Key), VECTORS_PER_THREAD),            \
                      GT_BLOCK_THREADS, 0, *plan, GtWalker (plan->elements));
  GT_KEYED_DTYPES (EXTREMES_IF)
}

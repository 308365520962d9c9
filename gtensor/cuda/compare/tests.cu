/* The kernels that work on keys: comparisons, counts and extremes. */

#include "gtensor/cuda/compare/lanes.cuh"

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
  VECTORS_PER_THREAD = 8,
  VECTORS_PER_REDUCING_THREAD = 32,
  MAX_PERIOD = 1024,
};

template <GtensorDtype dtype, typename Key, GtTest test, int n>
static __device__ __forceinline__ void
test_lanes (const GtComparePlan &plan, int64_t vector, const GtLanes<Key, n> &elements,
            const GtLanes<Key, n> &first, const GtLanes<Key, n> &second)
{
  GtLanes<uint8_t, n> result;

  GT_UNROLLED_FOR (lane, n)
    {
      Key a = GT_KEY (Key, dtype, elements.at[lane]), b = GT_KEY (Key, dtype, first.at[lane]);
      bool passes = test == GT_TEST_WITHIN ? GT_KEY_WITHIN (a, first.at[lane], second.at[lane])
                                           : GT_KEYS_PASS (Key, dtype, test, a, b);
      result.at[lane] = passes ? plan.passed : plan.failed;
    }
  gt_write_lanes (plan.result, vector, plan.count, result);
}

/* If `repeats`, the grid is a multiple of the operands' period: a thread sees the same ones at
 * every step. */
template <GtensorDtype dtype, typename Key, GtTest test>
static __global__ void
compare (const __grid_constant__ GtComparePlan plan, bool repeats)
{
  const GtWalker<Key> firsts (plan.first, plan.first.data ? plan.first.data : plan.bounds[0],
                              plan.count);
  const GtWalker<Key> seconds (plan.second, plan.second.data ? plan.second.data : plan.bounds[1],
                               plan.count);
  GtLanes<Key> first = {}, second = {};
  bool known = false;

  gt_for_each_vector<Key> (plan.elements, plan.count, [&] (int64_t vector, GtLanes<Key> elements) {
    if (!known)
      {
        first = firsts[vector];
        if (test == GT_TEST_WITHIN)
          second = seconds[vector];
        known = repeats;
      }
    test_lanes<dtype, Key, test> (plan, vector, elements, first, second);
  });
}

template <GtensorDtype dtype, typename Key>
static void
launch_compare (GtContext *context, const GtComparePlan *plan)
{
  const int64_t period = gt_walk_period (&plan->first);
  const bool repeats = period > 0 && period <= MAX_PERIOD;
  const int64_t blocks = gt_vector_blocks (plan->count, sizeof (Key), VECTORS_PER_THREAD);
  auto kernel = plan->test == GT_TEST_WITHIN  ? compare<dtype, Key, GT_TEST_WITHIN>
                : plan->test == GT_TEST_EQUAL ? compare<dtype, Key, GT_TEST_EQUAL>
                : plan->test == GT_TEST_LESS  ? compare<dtype, Key, GT_TEST_LESS>
                                              : compare<dtype, Key, GT_TEST_LESS_EQUAL>;

  if (plan->test == GT_TEST_AND)
    kernel = compare<GTENSOR_DTYPE_BOOL, int8_t, GT_TEST_AND>;
  else if (plan->test == GT_TEST_OR)
    kernel = compare<GTENSOR_DTYPE_BOOL, int8_t, GT_TEST_OR>;
  gt_launch_blocks (context, kernel, repeats ? gt_round_up (blocks, period) : blocks,
                    GT_BLOCK_THREADS, 0, *plan, repeats);
}

void
gt_cuda_compare (GtContext *context, const GtComparePlan *plan)
{
#define COMPARE_IF(name, Key)                                                                      \
  if (plan->dtype == (name))                                                                       \
    launch_compare<name, Key> (context, plan);
  GT_KEYED_DTYPES (COMPARE_IF)
}

/* `significant` has the bits that make an element other than zero. */
template <typename Key>
static __global__ void
count_nonzero (const __grid_constant__ GtCountPlan plan, Key significant)
{
  unsigned total = 0;

  gt_for_each_vector<Key> (plan.elements, plan.count, [&] (int64_t vector, GtLanes<Key> elements) {
    const int valid = (int) GT_MIN (plan.count - vector * elements.count, elements.count);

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
                      gt_vector_blocks (plan->count, size, VECTORS_PER_REDUCING_THREAD),           \
                      GT_BLOCK_THREADS, 0, *plan,                                                  \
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
extremes (const __grid_constant__ GtExtremesPlan plan)
{
  const Key first = (Key) plan.considered.low, last = (Key) plan.considered.high;
  Key high = (Key) gt_sign_bit (sizeof (Key)), low = ~high;

  gt_for_each_vector<Key> (plan.elements, plan.count, [&] (int64_t vector, GtLanes<Key> elements) {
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
                      gt_vector_blocks (plan->count, sizeof (Key), VECTORS_PER_REDUCING_THREAD),   \
                      GT_BLOCK_THREADS, 0, *plan);
  GT_KEYED_DTYPES (EXTREMES_IF)
}

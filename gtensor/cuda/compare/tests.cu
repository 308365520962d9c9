/* Comparisons. */

#include "gtensor/cuda/lanes.cuh"

enum
{
  IN_FLIGHT = 4,
  VECTORS_PER_THREAD = 8,
  MAX_PERIOD = 1024,
};

/* Tests four bytes at once, giving 0 or 1 in each. */
template <GtensorDtype dtype>
static __device__ __forceinline__ unsigned
test_bytes (GtTest test, unsigned elements, unsigned first, unsigned second)
{
  auto keys = [] (unsigned bits) {
    return dtype == GTENSOR_DTYPE_BOOL    ? __vsetne4 (bits, 0)
           : dtype == GTENSOR_DTYPE_UINT8 ? bits ^ 0x80808080
                                          : bits;
  };
  const unsigned a = keys (elements), b = keys (first);

  return test == GT_TEST_WITHIN  ? __vsetles4 (first, a) & __vsetles4 (a, second)
         : test == GT_TEST_AND   ? a & b
         : test == GT_TEST_OR    ? a | b
         : test == GT_TEST_EQUAL ? __vseteq4 (a, b)
         : test == GT_TEST_LESS  ? __vsetlts4 (a, b)
                                 : __vsetles4 (a, b);
}

template <GtensorDtype dtype, typename Key, int n>
static __device__ __forceinline__ GtLanes<uint8_t, n>
test_lanes (const GtComparePlan &plan, GtTest test, const GtLanes<Key, n> &elements,
            const GtLanes<Key, n> &first, const GtLanes<Key, n> &second)
{
  GtLanes<uint8_t, n> result;

  if constexpr (sizeof (Key) == 1)
    GT_UNROLLED_FOR (i, n / 4)
      {
        const unsigned passes =
            test_bytes<dtype> (test, ((const unsigned *) elements.at)[i],
                               ((const unsigned *) first.at)[i], ((const unsigned *) second.at)[i]);

        ((unsigned *) result.at)[i] =
            passes * (plan.passed - plan.failed) + plan.failed * 0x01010101U;
      }
  else
    GT_UNROLLED_FOR (lane, n)
      {
        Key a = GT_KEY (Key, dtype, elements.at[lane]), b = GT_KEY (Key, dtype, first.at[lane]);
        bool passes = test == GT_TEST_WITHIN ? GT_KEY_WITHIN (a, first.at[lane], second.at[lane])
                                             : GT_KEYS_PASS (Key, dtype, test, a, b);
        result.at[lane] = passes ? plan.passed : plan.failed;
      }
  return result;
}

typedef struct
{
  GtWalker elements, first, second;
} Operands;

/* For any layout. If `repeats`, the grid is a multiple of the period of `first` and `second`: a
 * thread sees the same ones at every step. */
template <GtensorDtype dtype, typename Key>
static __global__ void
compare (const __grid_constant__ GtComparePlan plan, const __grid_constant__ Operands operands,
         bool repeats)
{
  GtLanes<Key> first = {}, second = {};
  bool known = false;

  gt_for_each_vector<Key, sizeof (Key) < 4 ? 1 : 2> (
      operands.elements, [&] (int64_t vector, const GtLanes<Key> &lanes) {
        if (!known)
          first = operands.first.read<Key> (vector, plan.bounds[0]);
        if (!known && plan.test == GT_TEST_WITHIN)
          second = operands.second.read<Key> (vector, plan.bounds[1]);
        known = repeats;
        gt_write_lanes (plan.result, vector, plan.count,
                        plan.test == GT_TEST_WITHIN
                            ? test_lanes<dtype> (plan, GT_TEST_WITHIN, lanes, first, second)
                            : test_lanes<dtype> (plan, plan.test, lanes, first, second));
      });
}

/* The inline bounds, spread over as many vectors as their period. */
template <typename Key> struct Pattern
{
  GtLanes<Key> lows[GT_INLINE_BOUNDS], highs[GT_INLINE_BOUNDS];
  unsigned period;
};

/* For aligned, dense operands, whose last vector may be partly theirs. The block is a multiple of
 * the period. */
template <GtensorDtype dtype, typename Key, GtTest test>
static __global__ void
compare_dense (const __grid_constant__ GtComparePlan plan,
               const __grid_constant__ Pattern<Key> pattern, int64_t vectors)
{
  using Lanes = GtLanes<Key>;
  const unsigned phase = test == GT_TEST_WITHIN ? threadIdx.x % pattern.period : 0;
  const Lanes low = pattern.lows[phase], high = pattern.highs[phase];

  const int64_t first = (int64_t) blockIdx.x * IN_FLIGHT * blockDim.x + threadIdx.x;
  uint4 elements[IN_FLIGHT], others[IN_FLIGHT];

  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      const int64_t vector = GT_MIN (first + k * blockDim.x, vectors - 1);

      elements[k] = ((const uint4 *) plan.elements.data)[vector];
      others[k] = test == GT_TEST_WITHIN ? *(const uint4 *) &low
                                         : ((const uint4 *) plan.first.data)[vector];
    }
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      const int64_t vector = first + k * blockDim.x;
      const auto passes =
          test_lanes<dtype> (plan, test, *(Lanes *) &elements[k], *(Lanes *) &others[k], high);

      if (vector < vectors - 1)
        ((GtLanes<uint8_t, Lanes::count> *) plan.result)[vector] = passes;
      else if (vector == vectors - 1)
        gt_write_lanes (plan.result, vector, plan.count, passes);
    }
}

static bool
is_dense (const GtTensorWalk &walk)
{
  return gt_walk_is_dense (&walk) && walk.data && gt_is_aligned (walk.data, 16);
}

/* Returns whether the operands suit it. */
template <GtensorDtype dtype, typename Key>
static bool
launch_dense (GtContext *context, const GtComparePlan *plan, int64_t period)
{
  const int lanes = GtLanes<Key>::count,
            threads = period == 3 ? 3 * GT_BLOCK_THREADS / 4 : GT_BLOCK_THREADS;
  const int64_t vectors = gt_ceil_div (plan->count, lanes);
  const bool within = plan->test == GT_TEST_WITHIN;
  Pattern<Key> pattern = { {}, {}, (unsigned) period };

  if (!is_dense (plan->elements) || !gt_is_aligned (plan->result, lanes)
      || !(within ? period > 0 && !plan->first.data : is_dense (plan->first)))
    return false;

  for (int i = 0; within && i < period * lanes; i++)
    {
      pattern.lows[i / lanes].at[i % lanes] = ((const Key *) plan->bounds[0])[i % period];
      pattern.highs[i / lanes].at[i % lanes] = ((const Key *) plan->bounds[1])[i % period];
    }

  auto kernel = within                        ? compare_dense<dtype, Key, GT_TEST_WITHIN>
                : plan->test == GT_TEST_EQUAL ? compare_dense<dtype, Key, GT_TEST_EQUAL>
                : plan->test == GT_TEST_LESS  ? compare_dense<dtype, Key, GT_TEST_LESS>
                                              : compare_dense<dtype, Key, GT_TEST_LESS_EQUAL>;
  if constexpr (dtype == GTENSOR_DTYPE_BOOL)
    kernel = plan->test == GT_TEST_AND  ? compare_dense<dtype, Key, GT_TEST_AND>
             : plan->test == GT_TEST_OR ? compare_dense<dtype, Key, GT_TEST_OR>
                                        : kernel;
  gt_launch_blocks (context, kernel, gt_ceil_div (vectors, IN_FLIGHT * threads), threads, 0, *plan,
                    pattern, vectors);
  return true;
}

template <GtensorDtype dtype, typename Key>
static void
launch (GtContext *context, const GtComparePlan *plan)
{
  const int64_t period = gt_walk_period (&plan->first);
  const bool repeats = period > 0 && period <= MAX_PERIOD;
  const int64_t blocks = gt_vector_blocks (plan->count, sizeof (Key), VECTORS_PER_THREAD);

  if (!launch_dense<dtype, Key> (context, plan, period))
    gt_launch_blocks (context, compare<dtype, Key>, repeats ? gt_round_up (blocks, period) : blocks,
                      GT_BLOCK_THREADS, 0, *plan,
                      Operands{ plan->elements, plan->first, plan->second }, repeats);
}

void
gt_cuda_compare (GtContext *context, const GtComparePlan *plan)
{
#define COMPARE_IF(name, Key)                                                                      \
  if (plan->dtype == (name))                                                                       \
    launch<name, Key> (context, plan);
  GT_KEYED_DTYPES (COMPARE_IF)
}

/* The loops that work on keys: comparisons, counts and extremes. */

#include "gtensor/cpu/compare/pieces.h"
#include "gtensor/cpu/walker.h"

#define TEST_PAIRS(Key, dtype, test)                                                               \
  GT_SIMD_FOR (i, count)                                                                           \
    {                                                                                              \
      Key a = GT_KEY (Key, dtype, elements[i]), b = GT_KEY (Key, dtype, first[i]);                 \
      result[i] = GT_KEYS_PASS (Key, dtype, test, a, b) ? passed : failed;                         \
    }

#define DEFINE_LOOPS(dtype, Key)                                                                   \
  static void compare_##dtype (const GtComparePlan *plan, uint8_t *result, const Key *elements,    \
                               const Key *first, const Key *second, int count)                     \
  {                                                                                                \
    const uint8_t passed = plan->passed, failed = plan->failed;                                    \
                                                                                                   \
    if (!first)                                                                                    \
      {                                                                                            \
        const Key low = *(const Key *) plan->bounds[0], high = *(const Key *) plan->bounds[1];     \
        const u##Key width = (u##Key) high - (u##Key) low;                                         \
        const uint8_t within = low <= high ? passed : failed;                                      \
                                                                                                   \
        GT_SIMD_FOR (i, count)                                                                     \
          {                                                                                        \
            u##Key distance = (u##Key) GT_KEY (Key, dtype, elements[i]) - (u##Key) low;            \
            result[i] = distance <= width ? within : failed;                                       \
          }                                                                                        \
      }                                                                                            \
    else if (plan->test == GT_TEST_WITHIN)                                                         \
      GT_SIMD_FOR (i, count)                                                                       \
        {                                                                                          \
          Key key = GT_KEY (Key, dtype, elements[i]);                                              \
          result[i] = GT_KEY_WITHIN (key, first[i], second[i]) ? passed : failed;                  \
        }                                                                                          \
    else if (plan->test == GT_TEST_AND && (dtype) == GTENSOR_DTYPE_BOOL)                           \
      TEST_PAIRS (Key, dtype, GT_TEST_AND)                                                         \
    else if (plan->test == GT_TEST_OR && (dtype) == GTENSOR_DTYPE_BOOL)                            \
      TEST_PAIRS (Key, dtype, GT_TEST_OR)                                                          \
    else if (plan->test == GT_TEST_EQUAL)                                                          \
      TEST_PAIRS (Key, dtype, GT_TEST_EQUAL)                                                       \
    else if (plan->test == GT_TEST_LESS)                                                           \
      TEST_PAIRS (Key, dtype, GT_TEST_LESS)                                                        \
    else                                                                                           \
      TEST_PAIRS (Key, dtype, GT_TEST_LESS_EQUAL)                                                  \
  }                                                                                                \
                                                                                                   \
  static int count_##dtype (const Key *elements, int count)                                        \
  {                                                                                                \
    uint16_t total = 0;                                                                            \
                                                                                                   \
    for (int i = 0; i < count; i++)                                                                \
      total += GT_KEY (Key, dtype, elements[i]) != (Key) gt_zero_key (dtype);                      \
    return total;                                                                                  \
  }                                                                                                \
                                                                                                   \
  GT_INLINE GtKeyRange extremes_##dtype (bool skips, GtKeyRange considered, const Key *elements,   \
                                         int count)                                                \
  {                                                                                                \
    const Key bottom = (Key) gt_sign_bit (sizeof (Key)), top = ~bottom;                            \
    const Key first = (Key) considered.low, last = (Key) considered.high;                          \
    Key low = top, high = bottom;                                                                  \
                                                                                                   \
    _Pragma ("GCC unroll 4") for (int i = 0; i < count; i++)                                       \
    {                                                                                              \
      Key key = GT_KEY (Key, dtype, elements[i]);                                                  \
      Key skip = skips ? -(Key) !GT_KEY_WITHIN (key, first, last) : 0;                             \
      Key for_low = (key & ~skip) | (top & skip), for_high = (key & ~skip) | (bottom & skip);      \
                                                                                                   \
      low = GT_MIN (low, for_low);                                                                 \
      high = GT_MAX (high, for_high);                                                              \
    }                                                                                              \
    return (GtKeyRange){ low, high };                                                              \
  }

GT_KEYED_DTYPES (DEFINE_LOOPS)

void
GT_HOT (gt_compare_piece) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtComparePlan *plan = data;
  const GtTensorWalk *walks[] = { &plan->elements, &plan->first, &plan->second };
  const bool has_one_range = !plan->first.data && gt_walk_period (&plan->first) == 1;
  const int operands = has_one_range ? 1 : plan->test == GT_TEST_WITHIN ? 3 : 2;
  const void *runs[3] = { NULL };
  GtWalker walkers[3];

  for (int i = 0; i < operands; i++)
    gt_walker_init (&walkers[i], walks[i], walks[i]->data ? walks[i]->data : plan->bounds[i == 2],
                    gt_dtype_size (plan->dtype));

  const int64_t longest = GT_RUN_BYTES / walkers[0].size;
  for (int64_t count; (count = GT_MIN (end - begin, longest)) > 0; begin += count)
    {
      for (int i = 0; i < operands; i++)
        runs[i] = gt_walker_read (&walkers[i], begin, &count);

      /* The vector loop loads wide elements out of order, which the processor does not foresee. */
      for (int i = 0; i < operands && walkers[0].size == 8; i++)
        for (int line = 0; line < count * 8; line += GT_CACHE_LINE)
          __builtin_prefetch ((const char *) runs[i] + GT_RUN_BYTES + line);

#define COMPARE_IF(name, Key)                                                                      \
  if (plan->dtype == (name))                                                                       \
    compare_##name (plan, plan->result + begin, runs[0], runs[1], runs[2], (int) count);
      GT_KEYED_DTYPES (COMPARE_IF)
    }
}

int64_t
GT_HOT (gt_count_piece) (const GtCountPlan *plan, int64_t begin, int64_t end)
{
  int64_t total = 0;
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = end - begin) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

#define COUNT_IF(name, Key)                                                                        \
  if (plan->dtype == (name))                                                                       \
    total += count_##name (run, (int) count);
      GT_KEYED_DTYPES (COUNT_IF)
    }
  return total;
}

GT_INLINE bool
contains (GtKeyRange outer, GtKeyRange inner)
{
  return outer.low <= inner.low && inner.high <= outer.high;
}

void
GT_HOT (gt_extremes_piece) (const GtExtremesPlan *plan, int64_t begin, int64_t end,
                            GtKeyRange *found)
{
  GtKeyRange so_far = *found;
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = end - begin) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);
      GtKeyRange keys = so_far;

      /* Only a run with a NaN or an unwanted infinity needs a second look. */
#define EXTREMES_IF(name, Key)                                                                     \
  if (plan->dtype == (name))                                                                       \
    keys = extremes_##name (false, plan->considered, run, (int) count);                            \
  if (plan->dtype == (name) && gt_dtype_is_float (name) && !contains (plan->considered, keys))     \
    keys = extremes_##name (true, plan->considered, run, (int) count);
      GT_KEYED_DTYPES (EXTREMES_IF)
      so_far = (GtKeyRange){ GT_MIN (so_far.low, keys.low), GT_MAX (so_far.high, keys.high) };
    }
  *found = so_far;
}

/* The loops that work on values: histograms and windows. */

#include "gtensor/cpu/compare/pieces.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/walker.h"
#include "gtensor/math/real.h"

enum
{
  RUN = 1024,
  ESTIMATED = 64,            /* levels at once */
  SURE_BITS = 21,            /* of a float's 24, after four roundings */
  FEWEST_FRACTION_BITS = 10, /* with which most estimates are sure */
};

GT_INLINE void
tally_bins (GtensorDtype dtype, GtBins bins, const void *run, int count, int64_t *tally,
            int64_t pitch)
{
  int guesses[RUN] GT_ALIGNED;
  double values[RUN] GT_ALIGNED;

  GT_SIMD_FOR (i, count)
    {
      values[i] = gt_load_real (dtype, run, i);
      guesses[i] = gt_bins_guess (&bins, values[i]);
    }
  for (int i = 0; i < count; i++)
    tally[(i & (GT_TALLY_COPIES - 1)) * pitch + gt_bins_settle (&bins, values[i], guesses[i])]++;
}

void
GT_HOT (gt_tally_bins) (const GtHistogramPlan *plan, int64_t begin, int64_t end, int64_t *tally,
                        int64_t pitch)
{
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = GT_MIN (end - begin, RUN)) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

#define TALLY_IF(name, Key)                                                                        \
  if (plan->dtype == (name))                                                                       \
    tally_bins (name, plan->bins, run, (int) count, tally, pitch);
      GT_KEYED_DTYPES (TALLY_IF)
    }
}

/* One load serves several elements. */
GT_INLINE uint64_t
lane_of (uint64_t word, int size, int lane)
{
  const int shift =
      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? lane * size : 8 - size - lane * size;

  return word >> 8 * shift & ((1 << 8 * size) - 1);
}

GT_INLINE void
tally_bits (int size, const void *run, int64_t count, int64_t *tally, int64_t pitch)
{
  int64_t i = 0;

#pragma GCC unroll 4
  for (; i + 8 / size <= count; i += 8 / size)
    {
      uint64_t word;

      memcpy (&word, (const char *) run + i * size, sizeof word);
      GT_UNROLLED_FOR (lane, 8 / size)
        tally[lane % GT_TALLY_COPIES * pitch + lane_of (word, size, lane)]++;
    }
  for (; i < count; i++)
    tally[gt_load_bits (size, run, i)]++;
}

static void
tally_words (GtPatterns patterns, const uint16_t *words, int count, int64_t *tally, int64_t pitch)
{
  const uint16_t first = patterns.first, last_slot = GT_MIN (patterns.count, UINT16_MAX);
  uint16_t slots[RUN] GT_ALIGNED;

  GT_SIMD_FOR (i, count)
    {
      const uint16_t slot = words[i] - first;

      slots[i] = GT_MIN (slot, last_slot);
    }
  for (int i = 0; i < count; i += GT_CACHE_LINE / sizeof *words)
    __builtin_prefetch (words + count + i);
  tally_bits (2, slots, count, tally, pitch);
}

void
GT_HOT (gt_tally_bits) (const GtHistogramPlan *plan, GtPatterns patterns, int64_t begin,
                        int64_t end, int64_t *tally, int64_t pitch)
{
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = GT_MIN (end - begin, RUN)) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

      if (walker.size == 1)
        tally_bits (1, run, count, tally, pitch);
      else
        tally_words (patterns, run, (int) count, tally, pitch);
    }
}

/* A ramp in floats, whose results have `bits` after the point and are off by less than the last.
 * They are raised by that much, so that doubt begins at a fraction of 0. */
typedef struct
{
  float low, scale, bias, lowest, highest;
  int bits;
  bool holds;
} Estimate;

static Estimate
estimate_ramp (GtRamp ramp)
{
  const int bits = __builtin_clz (ramp.top | 1) - (32 - SURE_BITS);
  const double unit = ldexp (1, bits), slip = ((float) ramp.low - ramp.low) * ramp.scale;

  return (Estimate){
    .low = (float) ramp.low,
    .scale = (float) (ramp.scale * unit),
    .bias = (float) ((0.5 + slip) * unit + 1),
    .lowest = (float) (0.5 * unit),
    .highest = (float) ((ramp.top + 0.5) * unit),
    .bits = bits,
    .holds = bits >= FEWEST_FRACTION_BITS && fabs (slip) < 0.5 && fabs (ramp.low) < 1e30
             && fabs (ramp.scale) > 1e-30 && fabs (ramp.scale) < 1e30,
  };
}

/* False if some value is too near the step between two levels to be sure. */
GT_INLINE bool
estimate_levels (Estimate estimate, const float *values, int *levels)
{
  const int fraction = (1 << estimate.bits) - 1;
  float heights[ESTIMATED] GT_ALIGNED;
  int margin = fraction;

  GT_SIMD_FOR (i, ESTIMATED)
    {
      const float height = (values[i] - estimate.low) * estimate.scale + estimate.bias;
      const float raised = GT_MAX (height, estimate.lowest);

      heights[i] = GT_MIN (raised, estimate.highest);
    }
#pragma omp simd reduction(min : margin)
  for (int i = 0; i < ESTIMATED; i++)
    {
      const int fixed = (int) heights[i];

      levels[i] = fixed >> estimate.bits;
      margin = GT_MIN (margin, fixed & fraction);
    }
  return margin > 1;
}

GT_INLINE void
find_exact_levels (GtensorDtype dtype, GtRamp ramp, const void *run, int count, int *levels)
{
  double heights[RUN] GT_ALIGNED;

  /* In one loop, GCC would clamp with masks after it converts. */
  GT_SIMD_FOR (i, count)
    heights[i] = gt_ramp_height (&ramp, gt_load_real (dtype, run, i));
  GT_SIMD_FOR (i, count)
    levels[i] = (int) heights[i];
}

static void
find_levels_of_floats (GtRamp ramp, Estimate estimate, const float *values, int count, int *levels)
{
  for (int i = 0; i < count; i += ESTIMATED)
    if (!estimate.holds || count - i < ESTIMATED
        || !estimate_levels (estimate, values + i, levels + i))
      find_exact_levels (GTENSOR_DTYPE_FLOAT32, ramp, values + i, GT_MIN (count - i, ESTIMATED),
                         levels + i);
}

GT_INLINE void
find_levels (GtensorDtype dtype, GtRamp ramp, Estimate estimate, const void *run, int count,
             int *levels)
{
  float floats[RUN] GT_ALIGNED;

  if (gt_dtype_size (dtype) <= 2)
    {
      GT_HOT (gt_load_run_f32) (floats, dtype, run, 1, count);
      find_levels_of_floats (ramp, estimate, floats, count, levels);
    }
  else if (dtype == GTENSOR_DTYPE_FLOAT32)
    find_levels_of_floats (ramp, estimate, run, count, levels);
  else
    find_exact_levels (dtype, ramp, run, count, levels);
}

GT_INLINE void
look_up (int64_t bytes, const uint8_t *table, const int *levels, int count, uint8_t *result)
{
  for (int i = 0; i < count; i++)
    memcpy (result + i * bytes, table + levels[i] * bytes, bytes);
}

static void
store_levels (const GtWindowPlan *plan, const int *levels, int count, uint8_t *result)
{
  if (!plan->table)
    GT_SIMD_FOR (i, count)
      result[i] = (uint8_t) levels[i];
  else if (plan->entry_bytes == 1)
    look_up (1, plan->table, levels, count, result);
  else if (plan->entry_bytes == 3)
    look_up (3, plan->table, levels, count, result);
  else if (plan->entry_bytes == 4)
    look_up (4, plan->table, levels, count, result);
  else
    look_up (plan->entry_bytes, plan->table, levels, count, result);
}

void
GT_HOT (gt_window_piece) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtWindowPlan *plan = data;
  const Estimate estimate = estimate_ramp (plan->window);
  int levels[RUN] GT_ALIGNED;
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = GT_MIN (end - begin, RUN)) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

#define LEVELS_IF(name, Key)                                                                       \
  if (plan->dtype == (name))                                                                       \
    find_levels (name, plan->window, estimate, run, (int) count, levels);
      GT_KEYED_DTYPES (LEVELS_IF)
      store_levels (plan, levels, (int) count, plan->result + begin * plan->entry_bytes);
    }
}

/* Three bytes are stored as a word, which the next entry partly covers. */
GT_INLINE void
look_up_bits (int size, int64_t bytes, const uint8_t *entries, const void *run, int64_t count,
              uint8_t *result)
{
  const int per_word = 8 / size;
  int64_t i = 0;

  for (; i + per_word + (bytes == 3) <= count; i += per_word)
    {
      uint64_t word;

      memcpy (&word, (const char *) run + i * size, sizeof word);
      GT_UNROLLED_FOR (lane, per_word)
        memcpy (result + (i + lane) * bytes, entries + lane_of (word, size, lane) * bytes,
                bytes + (bytes == 3));
    }
  for (; i < count; i++)
    memcpy (result + i * bytes, entries + gt_load_bits (size, run, i) * bytes, bytes);
}

GT_INLINE void
look_up_run (int size, const GtWindowPlan *plan, const void *run, int64_t count, uint8_t *result)
{
  if (plan->entry_bytes == 1)
    look_up_bits (size, 1, plan->table, run, count, result);
  else if (plan->entry_bytes == 2)
    look_up_bits (size, 2, plan->table, run, count, result);
  else if (plan->entry_bytes == 3)
    look_up_bits (size, 3, plan->table, run, count, result);
  else
    look_up_bits (size, 4, plan->table, run, count, result);
}

void
GT_HOT (gt_look_up_bits) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtWindowPlan *plan = data;
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = end - begin) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

      if (walker.size == 1)
        look_up_run (1, plan, run, count, plan->result + begin * plan->entry_bytes);
      else
        look_up_run (2, plan, run, count, plan->result + begin * plan->entry_bytes);
    }
}

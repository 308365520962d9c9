/* The loops that work on values: histograms and windows. */

#include "gtensor/cpu/compare/pieces.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/walker.h"
#include "gtensor/math/real.h"

enum
{
  RUN = 1024,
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

GT_INLINE void
tally_bits (int size, const void *run, int64_t count, int64_t *tally, int64_t pitch)
{
  int64_t i = 0;

  /* One load serves several elements. */
#pragma GCC unroll 4
  for (; i + 8 / size <= count; i += 8 / size)
    {
      uint64_t word;

      memcpy (&word, (const char *) run + i * size, sizeof word);
      GT_UNROLLED_FOR (lane, 8 / size)
        tally[lane % GT_TALLY_COPIES * pitch + (word >> 8 * size * lane & ((1 << 8 * size) - 1))]++;
    }
  for (; i < count; i++)
    tally[gt_load_bits (size, run, i)]++;
}

void
GT_HOT (gt_tally_bits) (const GtHistogramPlan *plan, int64_t begin, int64_t end, int64_t *tally,
                        int64_t pitch)
{
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  for (int64_t count; (count = end - begin) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

      if (walker.size == 1)
        tally_bits (1, run, count, tally, pitch);
      else
        tally_bits (2, run, count, tally, pitch);
    }
}

GT_INLINE void
find_levels (GtensorDtype dtype, GtRamp window, const void *run, int count, int *levels)
{
  float floats[RUN] GT_ALIGNED;

  /* Compilers are slow to widen these all the way. */
  if (gt_dtype_size (dtype) <= 2)
    {
      GT_HOT (gt_load_run_f32) (floats, dtype, run, 1, count);
      run = floats;
      dtype = GTENSOR_DTYPE_FLOAT32;
    }
  GT_SIMD_FOR (i, count)
    levels[i] = gt_ramp_level (&window, gt_load_real (dtype, run, i));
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

/* Bytes go straight to their entries, each stored as a word that the next one partly covers. */
static void
colour_bytes (const GtWindowPlan *plan, GtWalker *walker, int64_t begin, int64_t end)
{
  const int64_t bytes = plan->entry_bytes;
  uint32_t entries[256] = { 0 };

  for (int bits = 0; bits < 256; bits++)
    {
      GtElement element = { .bytes = { bits } };
      const int level = gt_ramp_level (&plan->window, gt_load_real (plan->dtype, &element, 0));

      memcpy (&entries[bits], plan->table + level * bytes, bytes);
    }

  for (int64_t count; (count = end - begin) > 0; begin += count)
    {
      const uint8_t *run = gt_walker_read (walker, begin, &count);
      uint8_t *result = plan->result + begin * bytes;
      int64_t i = 0;

      GT_UNROLL
      for (; i < count - 3; i++)
        memcpy (result + i * bytes, &entries[run[i]], sizeof *entries);
      for (; i < count; i++)
        memcpy (result + i * bytes, &entries[run[i]], bytes);
    }
}

void
GT_HOT (gt_window_piece) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtWindowPlan *plan = data;
  int levels[RUN] GT_ALIGNED;
  GtWalker walker;

  gt_walker_init (&walker, &plan->elements, plan->elements.data, gt_dtype_size (plan->dtype));
  if (walker.size == 1 && plan->table && plan->entry_bytes <= 4 && end - begin > 4 * RUN)
    {
      colour_bytes (plan, &walker, begin, end);
      return;
    }

  for (int64_t count; (count = GT_MIN (end - begin, RUN)) > 0; begin += count)
    {
      const void *run = gt_walker_read (&walker, begin, &count);

#define LEVELS_IF(name, Key)                                                                       \
  if (plan->dtype == (name))                                                                       \
    find_levels (name, plan->window, run, (int) count, levels);
      GT_KEYED_DTYPES (LEVELS_IF)
      store_levels (plan, levels, (int) count, plan->result + begin * plan->entry_bytes);
    }
}

/* Shares the pieces of each kernel among threads, and merges what they find. */

#include "gtensor/cpu/kernels.h"

#include "gtensor/cpu/compare/pieces.h"
#include "gtensor/cpu/parallel.h"
#include "gtensor/math/real.h"

enum
{
  GRAIN_BYTES = 512 << 10,
  GRAIN_VALUES = 32 << 10,
  MAX_SLOTS_WITH_COPIES = 1 << 16,
  TALLY_PADDING = 24, /* keeps tallies off each other's cache lines and sets */
};

static int64_t
key_grain (GtensorDtype dtype)
{
  return GRAIN_BYTES / gt_dtype_size (dtype);
}

void
gt_cpu_compare (GtContext *context, const GtComparePlan *plan)
{
  gt_parallel_for (context, plan->count, key_grain (plan->dtype), GT_PICK (gt_compare_piece), plan);
}

/* Whether the elements are far more than their patterns of bits, which had better be done first. */
static bool
goes_by_bits (GtensorDtype dtype, int64_t count)
{
  return gt_dtype_size (dtype) <= 2 && count > 16 << 8 * gt_dtype_size (dtype);
}

static void
window_by_bits (GtContext *context, const GtWindowPlan *plan)
{
  const int size = gt_dtype_size (plan->dtype);
  const int64_t count = 1 << 8 * size;
  uint8_t *patterns = context->allocate (context, count * (size + plan->entry_bytes) + 1);
  GtWindowPlan each = *plan, all = *plan;

  if (!patterns)
    return;
  for (int64_t bits = 0; bits < count; bits++)
    gt_store_bits (size, patterns, bits, bits);
  each.elements = (GtTensorWalk){ .data = patterns, .loop = { 1, { count }, { { 1 } } } };
  all.table = each.result = patterns + count * size;
  GT_PICK (gt_window_piece) (&each, 0, count, 0);
  gt_parallel_for (context, plan->count, 2 * GRAIN_VALUES, GT_PICK (gt_look_up_bits), &all);
}

void
gt_cpu_window (GtContext *context, const GtWindowPlan *plan)
{
  if (goes_by_bits (plan->dtype, plan->count) && plan->entry_bytes <= 4)
    window_by_bits (context, plan);
  else
    gt_parallel_for (context, plan->count, 2 * GRAIN_VALUES, GT_PICK (gt_window_piece), plan);
}

static void
count_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtCountPlan *plan = data;

  __atomic_add_fetch (plan->result, GT_PICK (gt_count_piece) (plan, begin, end), __ATOMIC_RELAXED);
}

void
gt_cpu_count_nonzero (GtContext *context, const GtCountPlan *plan)
{
  *plan->result = 0;
  gt_parallel_for (context, plan->count, key_grain (plan->dtype), count_piece, plan);
}

static void
extremes_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtExtremesPlan *plan = data;

  GT_PICK (gt_extremes_piece) (plan, begin, end, &plan->result[worker]);
}

void
gt_cpu_extremes (GtContext *context, const GtExtremesPlan *plan)
{
  const int workers = gt_parallel_workers (context, plan->count, key_grain (plan->dtype));
  GtExtremesPlan shared = *plan;

  *plan->result = (GtKeyRange){ INT64_MAX, INT64_MIN };
  shared.result = context->allocate (context, workers * sizeof (GtKeyRange));
  if (!shared.result)
    return;

  for (int worker = 0; worker < workers; worker++)
    shared.result[worker] = *plan->result;
  gt_parallel_for (context, plan->count, key_grain (plan->dtype), extremes_piece, &shared);
  for (int worker = 0; worker < workers; worker++)
    {
      plan->result->low = GT_MIN (plan->result->low, shared.result[worker].low);
      plan->result->high = GT_MAX (plan->result->high, shared.result[worker].high);
    }
}

/* A slot counts a bin, or a pattern of bits. One more counts all else. */
typedef struct
{
  const GtHistogramPlan *plan;
  bool by_bits;
  GtPatterns patterns;
  int copies;
  int64_t pitch;
  int64_t *tallies;
} Tallying;

static void
tally_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const Tallying *work = data;
  int64_t *tally = work->tallies + worker * work->copies * work->pitch;
  const int64_t pitch = work->copies > 1 ? work->pitch : 0;

  if (work->by_bits)
    GT_PICK (gt_tally_bits) (work->plan, work->patterns, begin, end, tally, pitch);
  else
    GT_PICK (gt_tally_bins) (work->plan, begin, end, tally, pitch);
}

static int
bin_of_slot (const Tallying *work, int slot)
{
  GtElement element;

  if (!work->by_bits)
    return slot;
  gt_store_bits (gt_dtype_size (work->plan->dtype), &element, 0, work->patterns.first + slot);
  return gt_bins_find (&work->plan->bins, gt_load_real (work->plan->dtype, &element, 0));
}

/* Scans seldom use all 16 bits, and tallies take time to clear and to merge. */
static GtPatterns
patterns_in_bins (const GtHistogramPlan *plan)
{
  const double lowest = gt_dtype_lowest (plan->dtype), highest = gt_dtype_highest (plan->dtype);

  if (gt_dtype_size (plan->dtype) == 1 || gt_dtype_is_float (plan->dtype))
    return (GtPatterns){ 0, 1 << 8 * gt_dtype_size (plan->dtype) };

  const int first = (int) GT_CLAMP (floor (plan->bins.low), lowest, highest);
  return (GtPatterns){ first, (int) GT_CLAMP (plan->bins.high, lowest, highest) - first + 1 };
}

void
gt_cpu_histogram (GtContext *context, const GtHistogramPlan *plan)
{
  const bool by_bits = goes_by_bits (plan->dtype, plan->count);
  const GtPatterns patterns = by_bits ? patterns_in_bins (plan) : (GtPatterns){ 0 };
  const int slots = by_bits ? patterns.count : plan->bins.count;
  const int copies = slots <= MAX_SLOTS_WITH_COPIES ? GT_TALLY_COPIES : 1;
  const int64_t grain = GT_MAX (GRAIN_VALUES, 4 * slots * copies);
  const int tallies = gt_parallel_workers (context, plan->count, grain) * copies;
  Tallying work = { plan, by_bits, patterns, copies, slots + TALLY_PADDING, NULL };

  work.tallies = context->allocate (context, tallies * work.pitch * sizeof (int64_t));
  if (!work.tallies)
    return;

  memset (work.tallies, 0, tallies * work.pitch * sizeof (int64_t));
  gt_parallel_for (context, plan->count, grain, tally_piece, &work);

  for (int tally = 1; tally < tallies; tally++)
    for (int slot = 0; slot < slots; slot++)
      work.tallies[slot] += work.tallies[tally * work.pitch + slot];
  for (int slot = 0; slot < slots; slot++)
    {
      int bin = work.tallies[slot] ? bin_of_slot (&work, slot) : plan->bins.count;

      if (bin < plan->bins.count)
        plan->result[bin] += work.tallies[slot];
    }
}

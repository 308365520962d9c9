/* Reducing items by row.
 *
 * The rows are dealt out to parts. One pass notes which part each item is for, and then each part
 * goes through its own. So a row sees its items in order at any thread count, with no sorting. */

#include "gtensor/math/totals.h"

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"

enum
{
  ROWS_PER_BLOCK = 64,
  WORD_BITS = 64,
  RUN_WORDS = 32,
  ITEM_RUN = RUN_WORDS * WORD_BITS,
  RUNS_PER_GRAIN = 8,
  MAX_PARTS = 64,
  ITEMS_AHEAD = 24,
  WORK_PER_PART = 1 << 16,
  CACHE_LINE = 64,
};

typedef struct
{
  GtTotalPlan plan;
  uint32_t n_parts;
  uint64_t *shares; /* (runs, parts, RUN_WORDS): a bit for each item */
  GtTotal *totals;  /* (rows, channels) */
} Totalling;

/* Blocks are scattered over the parts, as rows with low numbers tend to have the most items. */
GT_INLINE uint32_t
part_of (uint32_t row, uint32_t n_parts)
{
  return (row / ROWS_PER_BLOCK * 0x9e3779b1U >> 16) * n_parts >> 16;
}

static void
share_out_run (const Totalling *work, int64_t run)
{
  const uint32_t *rows = (const uint32_t *) work->plan.rows + run * ITEM_RUN;
  const uint32_t n_rows = work->plan.n_rows, n_parts = work->n_parts;
  const int count = GT_MIN (work->plan.n_items - run * ITEM_RUN, ITEM_RUN);
  uint8_t parts[RUN_WORDS][WORD_BITS] GT_ALIGNED; /* `n_parts` for none */
  uint64_t shares[MAX_PARTS + 1][RUN_WORDS] GT_ALIGNED;

  memset (parts, (int) n_parts, sizeof parts);
  GT_SIMD_FOR (i, count)
    ((uint8_t *) parts)[i] = rows[i] < n_rows ? part_of (rows[i], n_parts) : n_parts;

  /* In this order, steps in a row never wait for the same word. */
  const int n_words = (int) gt_ceil_div (count, WORD_BITS);
  memset (shares, 0, (n_parts + 1) * sizeof *shares);
  for (int bit = 0; bit < WORD_BITS; bit++)
    GT_UNROLLED_FOR (word, n_words)
      shares[parts[word][bit]][word] |= (uint64_t) 1 << bit;
  memcpy (&work->shares[run * n_parts * RUN_WORDS], shares, n_parts * sizeof *shares);
}

static void
share_out (const void *data, int64_t begin, int64_t end, int worker)
{
  for (int64_t run = begin; run < end; run++)
    share_out_run (data, run);
}

/* Lists a part's items in a run, with the last repeated for prefetching to run on into. */
static int
choose_items (const Totalling *work, uint32_t part, int64_t run, uint16_t *chosen)
{
  const uint64_t *share = &work->shares[(run * work->n_parts + part) * RUN_WORDS];
  int n_chosen = 0;

  for (int word = 0; word < RUN_WORDS; word++)
    for (uint64_t bits = share[word]; bits; bits &= bits - 1)
      chosen[n_chosen++] = word * WORD_BITS + __builtin_ctzll (bits);
  for (int i = 0; n_chosen > 0 && i < ITEMS_AHEAD; i++)
    chosen[n_chosen + i] = chosen[n_chosen - 1];
  return n_chosen;
}

GT_INLINE void
add_item (const Totalling *work, GtReduction how, int64_t channels, int32_t item, int32_t row)
{
  const GtTotalPlan *plan = &work->plan;
  const int64_t from = gt_total_source (plan, how, item) * channels;
  const bool starts = plan->counts[row]++ == 0 && !gt_reduction_adds (how);
  const double weight = gt_total_weight (plan, how, item);
  GtTotal *totals = &work->totals[row * channels];

  for (int64_t channel = 0; channel < channels; channel++)
    {
      const GtTotal value = gt_total_load (plan, how, from + channel, weight);

      if (gt_reduction_is_whole (how))
        totals[channel].whole =
            (starts ? value : gt_total_join (how, totals[channel], value)).whole;
      else
        totals[channel].real = (starts ? value : gt_total_join (how, totals[channel], value)).real;
    }
}

GT_INLINE void
add_items (const Totalling *work, GtReduction how, int64_t channels, uint32_t part)
{
  const GtTotalPlan *plan = &work->plan;
  uint16_t chosen[ITEM_RUN + ITEMS_AHEAD];
  int32_t rows[ITEM_RUN + ITEMS_AHEAD];

  for (int64_t start = 0; start < plan->n_items; start += ITEM_RUN)
    {
      const int count = choose_items (work, part, start / ITEM_RUN, chosen);

      for (int i = 0; count > 0 && i < count + ITEMS_AHEAD; i++)
        rows[i] = plan->rows[start + chosen[i]];
      for (int i = 0; i < count; i++)
        {
          const int32_t later = rows[i + ITEMS_AHEAD];

          __builtin_prefetch (&plan->counts[later]);
          if (channels > 0 && !how.weighted)
            __builtin_prefetch ((const char *) plan->values
                                + (start + chosen[i + ITEMS_AHEAD]) * channels
                                      * gt_dtype_size (how.dtype));
          for (int64_t channel = 0; channel < channels; channel += CACHE_LINE / sizeof (GtTotal))
            __builtin_prefetch (&work->totals[later * channels + channel]);
          add_item (work, how, channels, (int32_t) start + chosen[i], rows[i]);
        }
    }
}

GT_INLINE void
store_rows (const Totalling *work, GtReduction how, int64_t channels, GtensorDtype dtype,
            int64_t first, int64_t end)
{
  GtTotalPlan plan = work->plan;
  const GtTotal *totals = work->totals;

  plan.result_dtype = dtype;
  for (int64_t row = first; row < end; row++)
    {
      const int32_t count = plan.counts[row];

      for (int64_t at = row * channels, i = 0; i < channels; i++)
        gt_total_store (&plan, how, at + i, totals[at + i], count);
    }
}

#define FOR_BLOCKS_OF_PART(work, part, first, end)                                                 \
  for (int64_t first = 0, end;                                                                     \
       end = GT_MIN (first + ROWS_PER_BLOCK, (work)->plan.n_rows), first < end; first = end)       \
    if (part_of (first, (work)->n_parts) == (part))

GT_INLINE void
total_part (const Totalling *work, GtReduction how, int64_t channels, uint32_t part)
{
  const GtTotalPlan *plan = &work->plan;

  FOR_BLOCKS_OF_PART (work, part, first, end)
  {
    memset (&plan->counts[first], 0, (end - first) * sizeof (int32_t));
    memset (&work->totals[first * channels], 0, (end - first) * channels * sizeof (GtTotal));
  }
  add_items (work, how, channels, part);
  FOR_BLOCKS_OF_PART (work, part, first, end)
  {
    if (plan->result_dtype == GTENSOR_DTYPE_FLOAT32)
      store_rows (work, how, channels, GTENSOR_DTYPE_FLOAT32, first, end);
    else
      store_rows (work, how, channels, plan->result_dtype, first, end);
  }
}

GT_INLINE void
total_tuned_part (const Totalling *work, GtReduction how, uint32_t part)
{
  if (work->plan.channels == 1)
    total_part (work, how, 1, part);
  else if (work->plan.channels == 3)
    total_part (work, how, 3, part);
  else
    total_part (work, how, work->plan.channels, part);
}

static void
total_parts (const void *data, int64_t begin, int64_t end, int worker)
{
  const Totalling work = *(const Totalling *) data;
  const GtReduction how = gt_reduction_of (&work.plan);

#define TOTAL_IF(Dtype, Reduce, Weighted)                                                          \
  else if (gt_reduction_matches (how, Dtype, Reduce, Weighted))                                    \
      total_tuned_part (&work, (GtReduction){ Dtype, Reduce, Weighted }, part);

  for (int64_t part = begin; part < end; part++)
    if (work.plan.channels == 0)
      total_part (&work, (GtReduction){ 0 }, 0, part);
  GT_TUNED_REDUCTIONS (TOTAL_IF)
  else total_part (&work, how, work.plan.channels, part);
#undef TOTAL_IF
}

void
GT_HOT (gt_cpu_total) (GtContext *context, const GtTotalPlan *plan)
{
  const int64_t n_blocks = gt_ceil_div (plan->n_rows, ROWS_PER_BLOCK);
  const int workers =
      gt_parallel_workers (context, plan->n_items * (plan->channels + 1), WORK_PER_PART);
  const int64_t n_parts = GT_MIN (GT_MIN (workers, MAX_PARTS), n_blocks);
  const int64_t n_runs = gt_ceil_div (plan->n_items, ITEM_RUN);
  const Totalling work = {
    .plan = *plan,
    .n_parts = n_parts,
    .shares = context->allocate (context, n_runs * n_parts * RUN_WORDS * sizeof (uint64_t)),
    .totals = context->allocate (context, plan->n_rows * plan->channels * sizeof (GtTotal)),
  };

  if (work.shares && work.totals
      && gt_parallel_for (context, n_runs, RUNS_PER_GRAIN, share_out, &work))
    gt_parallel_for (context, n_parts, 1, total_parts, &work);
}

GT_DEFINE_STEP_KERNEL (elect, GtElectPlan, gt_elect_candidate, plan->candidates.count)
GT_DEFINE_STEP_KERNEL (label, GtElectPlan, gt_label_row, plan->labels.count)

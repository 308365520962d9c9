/* Reducing items by row.
 *
 * The rows are dealt out to parts, and each part goes through all items for those of its rows. So a
 * row sees its items in order at any thread count, and nothing needs sorting. */

#include "gtensor/math/totals.h"

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"

enum
{
  ROWS_PER_BLOCK = 64,
  ITEM_RUN = 2048,
  ITEMS_AHEAD = 48,
  WORK_PER_PART = 1 << 16,
};

typedef struct
{
  GtTotalPlan plan;
  uint32_t n_parts;
  GtTotal *totals; /* (rows, channels) */
} Totalling;

/* Blocks are scattered over the parts, as rows with low numbers tend to have the most items. */
GT_INLINE uint32_t
part_of (uint32_t row, uint32_t n_parts)
{
  return (row / ROWS_PER_BLOCK * 0x9e3779b1U >> 16) * n_parts >> 16;
}

/* Lists a part's items in a run, with the last repeated for prefetching to run on into. */
static int
choose_items (const Totalling *work, uint32_t part, int64_t start, uint16_t *chosen)
{
  const uint32_t *rows = (const uint32_t *) work->plan.rows + start;
  const uint32_t n_rows = work->plan.n_rows, n_parts = work->n_parts;
  const int count = GT_MIN (work->plan.n_items - start, ITEM_RUN);
  uint8_t ours[ITEM_RUN] GT_ALIGNED;

  GT_SIMD_FOR (i, count)
    ours[i] = (rows[i] < n_rows) & (part_of (rows[i], n_parts) == part);

  const int n_chosen = GT_HOT (gt_list_flags) (chosen, ours, count);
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

#ifndef __clang__
#pragma GCC ivdep
#endif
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
      const int count = choose_items (work, part, start, chosen);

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
          for (int64_t channel = 0; channel < channels; channel += GT_CACHE_LINE / sizeof (GtTotal))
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

/* Inlined into each tuned case, this would be most of the file's compile time. */
GT_OUTLINE void
store_any_rows (const Totalling *work, int64_t first, int64_t end)
{
  const GtTotalPlan *plan = &work->plan;

  store_rows (work, gt_reduction_of (plan), plan->channels, plan->result_dtype, first, end);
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
      store_any_rows (work, first, end);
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
  const Totalling work = {
    .plan = *plan,
    .n_parts = GT_MIN (workers, n_blocks),
    .totals = context->allocate (context, plan->n_rows * plan->channels * sizeof (GtTotal)),
  };

  if (work.totals)
    gt_parallel_for (context, work.n_parts, 1, total_parts, &work);
}

GT_DEFINE_STEP_KERNEL (GT_HOT (gt_cpu_elect), GtElectPlan, gt_elect_candidate,
                       plan->candidates.count, GT_ROW_GRAIN)
GT_DEFINE_STEP_KERNEL (GT_HOT (gt_cpu_label), GtElectPlan, gt_label_row, plan->labels.count,
                       GT_ROW_GRAIN)

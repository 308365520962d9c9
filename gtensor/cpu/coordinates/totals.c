/* Reducing the members of each group. */

#include "gtensor/math/totals.h"

#include "gtensor/cpu/coordinates/kernels.h"

enum
{
  MAX_LANES = 64,
};

/* Where a member's channels start. Prefetches those of a later member. */
GT_INLINE int64_t
reach_member (const GtTotalPlan *plan, GtReduction how, int64_t i, int64_t channel, int lanes)
{
  const int64_t last = plan->groups.starts[plan->groups.n_rows] - 1;
  const int64_t size = gt_dtype_size (how.dtype);
  const int32_t later = plan->groups.members[GT_MIN (i + GT_ROWS_AHEAD, last)];
  const char *values =
      (const char *) plan->values + (gt_total_source (plan, how, later) + channel) * size;

  for (int byte = 0; byte < lanes * size; byte += 64)
    __builtin_prefetch (values + byte);
  if (how.weighted)
    __builtin_prefetch ((const char *) plan->weights + later * size);
  return gt_total_source (plan, how, plan->groups.members[i]) + channel;
}

/* Reduces `lanes` channels of the members from `begin` up to `end`, of which there are some. */
GT_INLINE void
total_channels (const GtTotalPlan *plan, GtReduction how, int32_t begin, int32_t end,
                int64_t channel, int lanes, int64_t to)
{
  const int32_t *members = plan->groups.members;
  GtTotal totals[MAX_LANES];

  int64_t from = reach_member (plan, how, begin, channel, lanes);
  for (int lane = 0; lane < lanes; lane++)
    totals[lane] = gt_total_load (plan, how, members[begin], from + lane);

  for (int32_t i = begin + 1; i < end; i++)
    {
      from = reach_member (plan, how, i, channel, lanes);
      for (int lane = 0; lane < lanes; lane++)
        totals[lane] =
            gt_total_join (how, totals[lane], gt_total_load (plan, how, members[i], from + lane));
    }

  for (int lane = 0; lane < lanes; lane++)
    gt_total_store (plan, how, to + lane, totals[lane], end - begin);
}

GT_INLINE void
total_rows (const GtTotalPlan *plan, GtReduction how, bool tuned, int64_t first_row,
            int64_t end_row)
{
  const int64_t channels = plan->channels, size = gt_dtype_size (plan->result_dtype);

  for (int64_t row = first_row; row < end_row; row++)
    {
      int32_t begin, end;

      gt_total_range (plan, row, &begin, &end);
      if (begin == end)
        memset ((char *) plan->result + row * channels * size, 0, channels * size);
      else if (tuned && channels == 1)
        total_channels (plan, how, begin, end, 0, 1, row);
      else if (tuned && channels == 3)
        total_channels (plan, how, begin, end, 0, 3, row * 3);
      else
        for (int64_t channel = 0; channel < channels; channel += MAX_LANES)
          total_channels (plan, how, begin, end, channel, GT_MIN (channels - channel, MAX_LANES),
                          row * channels + channel);
    }
}

static void
total_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtTotalPlan plan = *(const GtTotalPlan *) data;
  const GtReduction how = gt_reduction_of (&plan);

#define TOTAL_IF(Dtype, Reduce, Weighted)                                                          \
  if (gt_reduction_matches (how, Dtype, Reduce, Weighted))                                         \
    total_rows (&plan, (GtReduction){ Dtype, Reduce, Weighted }, true, begin, end);                \
  else
  GT_TUNED_REDUCTIONS (TOTAL_IF)
  total_rows (&plan, how, false, begin, end);
#undef TOTAL_IF
}

void
GT_HOT (gt_cpu_total) (GtContext *context, const GtTotalPlan *plan)
{
  const int64_t row_work = (1 + plan->groups.n_items / plan->groups.n_rows) * (plan->channels + 8);

  gt_parallel_for (context, plan->groups.n_rows, 1 + 16 * GT_ROW_GRAIN / row_work, total_piece,
                   plan);
}

GT_DEFINE_STEP_KERNEL (elect, GtElectPlan, gt_elect_label, plan->groups.n_rows)

/* Resampling lines that are too few to share a table of weights, which would outgrow them. */

#pragma once

#include "gtensor/math/weights.h"

/* One output of the line that starts at `line`. `inside` is the footprint's. */
GT_INLINE GtReal
gt_weigh_footprint (const GtSeparablePlan *plan, GtensorDtype dtype, int order, bool inside,
                    const GtFootprint *footprint, int64_t line)
{
  GtReal sum = 0, total = 0;

  GT_ROLLED
  for (int64_t k = 0; k < footprint->count; k++)
    {
      int sign = 1;
      const int64_t tap = footprint->first + k;
      const int64_t sample = inside ? tap : gt_fold (plan->columns.extension, tap, &sign);
      const GtReal weight = gt_footprint_weight (order, footprint, k);
      GtReal value =
          gt_load_real (dtype, plan->source, line + sample * plan->columns.source_stride);

      if (sign != 1)
        value = sign == 0 ? (GtReal) plan->fill : 2 * (GtReal) plan->fill - value;
      sum += weight != 0 ? weight * value : 0;
      total += weight;
    }
  return sum / total;
}

/* Computes one output of every line. */
GT_INLINE void
gt_resample_lines_at (const GtSeparablePlan *plan, int64_t output)
{
  const GtFootprint footprint = gt_footprint (&plan->columns, output);
  const GtensorDtype dtype = plan->source_dtype;
  const int order = plan->columns.order;

  for (int64_t line = 0; line < gt_loop_size (&plan->outer); line++)
    {
      int64_t offsets[GT_LOOP_OPERANDS];
      GtReal value;

      gt_loop_offsets (&plan->outer, plan->outer.rank, line, offsets);
      if (footprint.inside && order == 1 && dtype == GT_REAL_DTYPE)
        value = gt_weigh_footprint (plan, GT_REAL_DTYPE, 1, true, &footprint, offsets[GT_SOURCE]);
      else
        value = gt_weigh_footprint (plan, dtype, order, footprint.inside, &footprint,
                                    offsets[GT_SOURCE]);
      gt_store_rounded (plan->target_dtype, plan->target,
                        offsets[GT_TARGET] + output * plan->columns.target_stride, value);
    }
}

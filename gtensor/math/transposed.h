/* The transpose of a weight table, for the adjoint of a resize.
 *
 * Outputs lie between the edges and go forwards. So a bound only moves weight to samples that are
 * under the output's spline anyway, or next to it, and a run of outputs has all of a sample's. */

#pragma once

#include "gtensor/math/weights.h"

/* The first sample under an output. Beyond their ends, outputs repeat a period further on. */
GT_INLINE int64_t
gt_first_under_output (const GtTransposePlan *plan, int64_t output)
{
  const int64_t count = plan->forward.target_length;
  const int64_t turns = output < 0 ? -1 : output >= count;

  return gt_footprint (&plan->forward, output - turns * count).first
         + turns * plan->forward.extension.length;
}

/* The first of the run of outputs that have a sample's weights. */
GT_INLINE int64_t
gt_start_of_run (const GtTransposePlan *plan, int64_t sample)
{
  const int64_t count = plan->forward.target_length;
  const bool wraps = gt_table_wraps (&plan->forward);
  int64_t low = wraps ? -count : 0, high = wraps ? count : count - plan->transposed.taps;

  while (low < high)
    {
      const int64_t middle = low + (high - low) / 2;

      if (gt_first_under_output (plan, middle) + plan->reach > sample)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

GT_INLINE void
gt_tabulate_forward (const GtTransposePlan *plan, int64_t output)
{
  gt_tabulate_output (&plan->forward, output);
}

GT_INLINE void
gt_tabulate_transposed (const GtTransposePlan *plan, int64_t sample)
{
  const GtWeightTable *forward = &plan->forward, *table = &plan->transposed;
  const int64_t start = gt_start_of_run (plan, sample);
  GtReal *weights = (GtReal *) table->weights + sample * table->taps;

  GT_ROLLED
  for (int64_t k = 0; k < table->taps; k++)
    {
      const GtEntry entry = gt_entry (forward, gt_wrap_sample (table, start + k));
      const int64_t tap = gt_table_wraps (forward) ? gt_wrap_sample (forward, sample - entry.start)
                                                   : sample - entry.start;

      weights[k] = tap >= 0 && tap < entry.taps ? entry.weights[tap] : 0;
    }
  table->starts[sample] = start;
  ((GtReal *) table->lost)[sample] = 0;
}

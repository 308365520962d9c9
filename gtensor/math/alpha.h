/* Weighting colours by alpha, and undoing it. */

#pragma once

#include "gtensor/math/real.h"
#include "gtensor/plans/resample.h"

GT_INLINE void
gt_weigh_pixel (const GtAlphaPlan *plan, int64_t pixel)
{
  int64_t offsets[GT_LOOP_OPERANDS];

  gt_loop_offsets (&plan->pixels, plan->pixels.rank, pixel, offsets);
  GtReal *channels = (GtReal *) plan->data + offsets[0];
  GtReal alpha = channels[(plan->channels - 1) * plan->channel_stride];
  GtReal factor = alpha * (GtReal) plan->scale;

  if (plan->divide)
    factor = GT_REAL_MATH (fabs) (alpha) <= (GtReal) plan->transparent ? 0 : 1 / factor;
  for (int64_t c = 0; c < plan->channels - 1; c++)
    channels[c * plan->channel_stride] *= factor;
}

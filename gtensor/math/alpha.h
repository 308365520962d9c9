/* Weighting colours by alpha, and undoing it. */

#pragma once

#include "gtensor/math/real.h"
#include "gtensor/plans/resample.h"

/* What a pixel's colours are multiplied by. */
GT_INLINE GtReal
gt_alpha_factor (GtAlpha settings, bool divide, GtReal alpha)
{
  const GtReal factor = alpha * (GtReal) settings.scale;

  if (!divide)
    return factor;
  return GT_REAL_MATH (fabs) (alpha) <= (GtReal) settings.transparent ? 0 : 1 / factor;
}

/* Works in place on `count` packed pixels. */
GT_INLINE void
gt_weigh_rgba (GtAlpha settings, bool divide, GtReal *channels, int count)
{
  for (int pixel = 0; pixel < count; pixel++, channels += GT_RGBA)
    {
      const GtReal factor = gt_alpha_factor (settings, divide, channels[GT_RGBA - 1]);

      GT_UNROLLED_FOR (c, GT_RGBA)
        channels[c] *= c < GT_RGBA - 1 ? factor : 1;
    }
}

/* Adds a share of a pixel with straight alpha to sums whose colours are weighted. */
GT_INLINE void
gt_add_rgba (GtAlpha settings, GtReal *sums, GtReal share, const GtReal *pixel)
{
  const GtReal of_colours = share * gt_alpha_factor (settings, false, pixel[GT_RGBA - 1]);

  GT_UNROLLED_FOR (c, GT_RGBA)
    sums[c] += pixel[c] * (c < GT_RGBA - 1 ? of_colours : share);
}

GT_INLINE void
gt_weigh_pixel (const GtAlphaPlan *plan, int64_t pixel)
{
  const int64_t last = plan->channels - 1;
  const int64_t to = plan->channel_strides[GT_TARGET], from = plan->channel_strides[GT_SOURCE];
  int64_t offsets[GT_LOOP_OPERANDS];

  gt_loop_offsets (&plan->pixels, plan->pixels.rank, pixel, offsets);
  const GtReal alpha =
      gt_load_real (plan->source_dtype, plan->source, offsets[GT_SOURCE] + last * from);
  const GtReal factor = gt_alpha_factor (plan->alpha, plan->divide, alpha);

  GT_ROLLED
  for (int64_t c = 0; c <= last; c++)
    gt_store_rounded (plan->target_dtype, plan->target, offsets[GT_TARGET] + c * to,
                      c == last ? alpha
                                : factor
                                      * gt_load_real (plan->source_dtype, plan->source,
                                                      offsets[GT_SOURCE] + c * from));
}

/* Whether the pixels are RGBA, and follow each other with no gaps on both sides. */
GT_INLINE bool
gt_pixels_are_packed (const GtAlphaPlan *plan)
{
  return plan->channels == GT_RGBA && plan->pixels.rank == 1
         && plan->pixels.strides[GT_TARGET][0] == GT_RGBA && plan->channel_strides[GT_TARGET] == 1
         && plan->pixels.strides[GT_SOURCE][0] == GT_RGBA && plan->channel_strides[GT_SOURCE] == 1;
}

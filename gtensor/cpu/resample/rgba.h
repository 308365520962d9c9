/* Weighting by alpha, for vectors of packed RGBA pixels. */

#pragma once

#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/math/alpha.h"

/* The vector must hold whole pixels. */
GT_INLINE GtReals
gt_weigh_lanes (GtAlpha settings, bool divide, GtReals pixels)
{
#define GT_ALPHA_OF(j, unused) (((j) | (GT_RGBA - 1)) % GT_LANES)
#define GT_BUT_ALPHA(j, unused) ((j) % GT_RGBA < GT_RGBA - 1 ? (j) : (j) + GT_LANES)
  GtReal factors[GT_LANES];

  *(GtReals *) factors = GT_SHUFFLE (pixels, pixels, GT_ALPHA_OF, 0);
  GT_SIMD_FOR (lane, GT_LANES)
    factors[lane] = gt_alpha_factor (settings, divide, factors[lane]);
  return GT_SHUFFLE (pixels * *(GtReals *) factors, pixels, GT_BUT_ALPHA, 0);
#undef GT_ALPHA_OF
#undef GT_BUT_ALPHA
}

/* Works in place on `count` elements. */
GT_INLINE void
gt_weigh_packed (GtAlpha settings, bool divide, GtReal *elements, int count)
{
  int done = 0;

  for (; GT_LANES % GT_RGBA == 0 && done + GT_LANES <= count; done += GT_LANES)
    *(GtReals *) &elements[done] = gt_weigh_lanes (settings, divide, *(GtReals *) &elements[done]);
  gt_weigh_rgba (settings, divide, elements + done, (count - done) / GT_RGBA);
}

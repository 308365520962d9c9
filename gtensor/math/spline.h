/* Centred B-splines of orders 0 to 7. */

#pragma once

#include "gtensor/math/real.h"

#define GT_MAX_ORDER 7
#define GT_MAX_TAPS (GT_MAX_ORDER + 1)

/* The weights of the order + 1 taps of a point, or their derivatives by its coordinate, padded with
 * zeros to `width`. `fraction` is that of the coordinate minus (order - 1) / 2. */
GT_INLINE void
gt_spline_weights (int order, int width, bool derivative, GtReal fraction, GtReal *weights,
                   int pitch)
{
  GtReal w[GT_MAX_TAPS] = { 1 };
  GtReal scale = derivative && order == 0 ? 0 : 1;

  /* De Boor's recurrence, with its divisions put off to the end. */
  GT_UNROLLED_FOR (lower, width - 1)
    if (lower < order)
      {
        const int level = lower + 1;
        const bool differentiate = derivative && level == order;

        GT_UNROLLED_FOR (i, level + 1)
          {
            const int k = level - i;
            GtReal rise = differentiate ? 1 : fraction + (GtReal) i;
            GtReal fall = differentiate ? -1 : (GtReal) (k + 1) - fraction;

            w[k] = k == level ? (differentiate ? 1 : fraction) * w[k - 1]
                   : k == 0   ? fall * w[0]
                              : rise * w[k - 1] + fall * w[k];
          }
        scale *= differentiate ? 1 : 1 / (GtReal) level;
      }

  GT_UNROLLED_FOR (k, width)
    weights[k * pitch] = width <= 2 && !derivative ? w[k] : w[k] * scale;
}

/* The spline's value at distance `x` from its centre. */
GT_INLINE GtReal
gt_spline_value (int order, double x)
{
  GtReal weights[GT_MAX_TAPS];
  double shifted = x - 0.5 * (order - 1);
  double tap = -floor (shifted);

  if (tap < 0 || tap > order)
    return 0;
  gt_spline_weights (order, GT_MAX_TAPS, false, (GtReal) (shifted + tap), weights, 1);
  return weights[(int) tap];
}

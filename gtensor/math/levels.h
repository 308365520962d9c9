/* Sorting values into the bins of a histogram and the levels of a window. */

#pragma once

#include "gtensor/math/portable.h"

/* Bin i runs from edge i up to edge i + 1, which only the last bin includes. */
typedef struct
{
  const double *edges;
  double low, high; /* the first and last edge */
  double scale;     /* bins per unit */
  int count;
} GtBins;

/* The bin of a value if the edges were evenly spaced, which rounding keeps them from being. */
GT_INLINE int
gt_bins_guess (const GtBins *bins, double value)
{
  double position = (value - bins->low) * bins->scale;

  position = GT_MAX (position, 0.0);
  return (int) GT_MIN (position, (double) (bins->count - 1));
}

/* The bin of a value, or `count` if it is in none. */
GT_INLINE int
gt_bins_settle (const GtBins *bins, double value, int guess)
{
  if (__builtin_expect (value >= bins->edges[guess] && value < bins->edges[guess + 1], 1))
    return guess;
  if (!(value >= bins->low && value <= bins->high))
    return bins->count;

  while (value < bins->edges[guess])
    guess--;
  while (guess + 1 < bins->count && value >= bins->edges[guess + 1])
    guess++;
  return guess;
}

GT_INLINE int
gt_bins_find (const GtBins *bins, double value)
{
  return gt_bins_settle (bins, value, gt_bins_guess (bins, value));
}

typedef struct
{
  double low;
  double scale; /* levels per unit */
  int top;      /* the highest level */
} GtRamp;

/* Its whole part is the nearest level, or 0 for NaN. */
GT_INLINE double
gt_ramp_height (const GtRamp *window, double value)
{
  /* A little over a half, so that a tie goes up however `scale` was rounded. */
  double level = (value - window->low) * window->scale + (0.5 + 0x1p-32);

  level = GT_MIN ((double) window->top, level);
  return GT_MAX (level, 0.0);
}

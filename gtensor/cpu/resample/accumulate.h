/* The stage of a run that sums windows. */

#pragma once

#include "gtensor/cpu/resample/run.h"

#define gt_choose_accumulator GT_HOT_REAL (gt_choose_accumulator)
#define gt_choose_fixed_point GT_HOT_REAL (gt_choose_fixed_point)
#define gt_choose_linear GT_HOT_REAL (gt_choose_linear)
#define gt_sum_tap_by_tap GT_HOT_REAL (gt_sum_tap_by_tap)

/* Sums `channels` channels, from the selected one on, in the packets that are inside. `weights` has
 * the taps of each axis. */
typedef void (*GtAccumulate) (const GtRun *run, const GtPerPoint *const *weights, int channels,
                              GtReal *sums);

typedef struct
{
  GtAccumulate accumulate; /* NULL if none suits */
  int channels;            /* at once */
  int excess;              /* elements that it may read past a window */
  bool interleaves;        /* whether sums come point by point, rather than as planes */
  bool differentiates;     /* whether each channel gets a plane for the slope along each axis */
  bool spreads_nan;        /* whether a sample of weight 0 can make a sum NaN */

  /* In place of `accumulate`: gives a run its values, and weighs a straight one by itself. */
  void (*interpolate) (GtRun *run);
} GtAccumulator;

GtAccumulator gt_choose_accumulator (const GtWalk *walk);
GtAccumulator gt_choose_fixed_point (const GtWalk *walk);
GtAccumulator gt_choose_linear (const GtWalk *walk);

/* For one channel of any dtype and strides. */
void gt_sum_tap_by_tap (const GtRun *run, const GtPerPoint *const *weights, int channels,
                        GtReal *sums);

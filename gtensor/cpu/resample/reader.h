/* Reading an image at the points of a run. */

#pragma once

#include "gtensor/cpu/resample/accumulate.h"

#define gt_plan_reader GT_HOT_REAL (gt_plan_reader)
#define gt_may_read_excess GT_HOT_REAL (gt_may_read_excess)
#define gt_accumulator_for GT_HOT_REAL (gt_accumulator_for)
#define gt_accumulate GT_HOT_REAL (gt_accumulate)
#define gt_differentiate_run GT_HOT_REAL (gt_differentiate_run)

typedef struct
{
  GtWalk walk;
  GtAccumulator accumulator; /* for picks and votes, only its channels and excess */
  int64_t last_window;       /* in the batch, from which the excess stays in the image's memory */
} GtReader;

GtReader gt_plan_reader (const GtSamplePlan *plan);

GT_INLINE int32_t
gt_last_window (const GtReader *reader, const GtRun *run)
{
  return (int32_t) GT_CLAMP (reader->last_window - run->offsets[GT_SAMPLE_IMAGE], INT32_MIN,
                             INT32_MAX);
}

/* Whether the excess of every window in a run is within the image's memory. */
bool gt_may_read_excess (const GtReader *reader, const GtRun *run);

/* The reader's own, or a slower one if that would read past the image in this run. */
const GtAccumulator *gt_accumulator_for (const GtReader *reader, const GtRun *run);

/* Differentiates along `slope_axis` unless it is -1. */
void gt_accumulate (const GtAccumulator *accumulator, GtRun *run, int slope_axis, int channels,
                    GtReal *sums);

/* A visitor whose data is a reader. */
void gt_differentiate_run (const void *data, GtRun *run);

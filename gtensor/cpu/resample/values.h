/* Moving the values of a run's points between the plan's layout and reals. */

#pragma once

#include "gtensor/cpu/resample/run.h"

#define gt_load_values GT_HOT_REAL (gt_load_values)
#define gt_store_interleaved GT_HOT_REAL (gt_store_interleaved)
#define gt_store_planes GT_HOT_REAL (gt_store_planes)

/* Converts `channels` channels of the values, from the selected one on, point by point. */
void gt_load_values (const GtRun *run, int channels, GtReal *values);

/* Where the results of a run go. */
typedef struct
{
  char *data;
  GtensorDtype dtype;
  int64_t point_stride, stride;
} GtTarget;

/* These store `count` results for each point. */
void gt_store_interleaved (const GtReal *reals, int count, int points, GtTarget target);
void gt_store_planes (const GtPerPoint *planes, int count, int points, GtTarget target);

#pragma once

#include "gtensor/cpu/resample/rows.h"

#define gt_resample_channels GT_HOT_REAL (gt_resample_channels)

/* Applies a plan's tables, or returns false unless its pixels have many channels. */
bool gt_resample_channels (GtContext *context, const GtSeparablePlan *plan);

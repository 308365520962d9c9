#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_stretch_bytes GT_HOT_REAL (gt_stretch_bytes)

/* Applies a plan's tables in fixed point. False if the plan does not suit. */
bool gt_stretch_bytes (GtContext *context, const GtSeparablePlan *plan);

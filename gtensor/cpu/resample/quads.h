#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_resample_quads GT_HOT_REAL (gt_resample_quads)

/* Applies a plan's tables, or returns false if it is not of this kind. */
bool gt_resample_quads (GtContext *context, const GtSeparablePlan *plan);

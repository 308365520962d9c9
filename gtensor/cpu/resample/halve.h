#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_halve_bytes GT_HOT_REAL (gt_halve_bytes)

/* Applies a plan's tables, or returns false if it is not of this kind. */
bool gt_halve_bytes (GtContext *context, const GtSeparablePlan *plan);

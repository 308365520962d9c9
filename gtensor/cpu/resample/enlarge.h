#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_enlarge GT_HOT_REAL (gt_enlarge)

/* Runs a plan whose tables are filled, or returns false if it does not suit. */
bool gt_enlarge (GtContext *context, const GtSeparablePlan *plan);

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_pick_rows GT_HOT_REAL (gt_pick_rows)

void gt_pick_rows (GtContext *context, const GtSeparablePlan *plan);

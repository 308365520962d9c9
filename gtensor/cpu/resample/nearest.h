#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_plan_only_picks GT_HOT_REAL (gt_plan_only_picks)
#define gt_pick_rows GT_HOT_REAL (gt_pick_rows)

/* Whether each output of a plan with filled tables is one sample as it is. */
bool gt_plan_only_picks (const GtSeparablePlan *plan);

void gt_pick_rows (GtContext *context, const GtSeparablePlan *plan);

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define gt_permute_columns GT_HOT_REAL (gt_permute_columns)

/* Applies a plan's tables, or returns false, with no result written, if they do not suit. */
bool gt_permute_columns (GtContext *context, const GtSeparablePlan *plan);

/* What the ways to scatter call of each other. */

#pragma once

#include "gtensor/plans/context.h"
#include "gtensor/plans/index.h"

/* Scatters on the calling thread. */
void gt_scatter_serially (const GtMovePlan *plan);

/* Does a scatter of dense rows, if it is of a kind that gains by it. */
bool gt_scatter_by_regions (GtContext *context, const GtMovePlan *plan);

/* What the ways to gather and scatter share. */

#pragma once

#include "gtensor/plans/context.h"
#include "gtensor/plans/index.h"

/* The sizes of rows that have loops of their own. */
#define GT_TUNED_ROW_BYTES(X) X (1) X (2) X (3) X (4) X (6) X (8) X (12) X (16) X (24) X (32)

/* Whether a sample of `count` items from `first` on jumps about among the places. */
bool gt_places_are_scattered (const GtPlaces *places, int64_t first, int64_t count, int64_t size);

/* Scatters on the calling thread. */
void gt_scatter_serially (const GtMovePlan *plan);

/* Does a scatter of dense rows, if it is of a kind that gains by it. */
bool gt_scatter_by_regions (GtContext *context, const GtMovePlan *plan);

/* The transpose of resizing: the same steps, each transposed, in the opposite order. */

#pragma once

#include "gtensor/ops/resample/sums.h"

/* Spreads `values`, whose channels are last, over sums that have only been opened. */
void gt_resize_adjoint (GtJob *job, GtSums *sums, const GtView *values);

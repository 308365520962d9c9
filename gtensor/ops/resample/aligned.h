/* Resampling that only scales and shifts each axis: choosing between separable passes and sampling
 * point by point, and what goes before and after the passes. */

#pragma once

#include "gtensor/ops/resample/alignment.h"

/* Does what gt_pull() does, by a map for each axis. `antialias` smooths the axes that shrink. */
void gt_resample_aligned (GtJob *job, GtSource *source, const GtAxisMap *maps, gboolean antialias,
                          const GtView *result);

/* The same for any matrices. They count as maps if there is one and it only scales and shifts. */
void gt_warp (GtJob *job, GtSource *source, const double *matrices, gint64 n_matrices,
              gboolean antialias, const GtView *result);

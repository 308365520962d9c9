/* Leaving out the axes along which a matrix moves nothing. */

#pragma once

#include "gtensor/ops/resample/sampling.h"

/* Does what gt_pull() does for one matrix. Idle axes become batch or channel axes, so that turning
 * each slice of a volume is a 2-D job. */
void gt_pull_by_matrix (GtJob *job, const GtSource *source, const double *matrix,
                        double tie_tolerance, const GtView *result);

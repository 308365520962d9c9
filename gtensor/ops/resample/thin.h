/* Axes that would keep a call from its fastest kernel: those along which nothing moves, and those
 * shorter than the spline. */

#pragma once

#include "gtensor/ops/resample/sampling.h"

/* Does what gt_pull() does for one matrix. Axes that the matrix leaves
 * alone become batch or channel axes, so that turning each slice of a volume is a 2-D job. */
void gt_pull_by_matrix (GtJob *job, const GtSource *source, const double *matrix,
                        double tie_tolerance, const GtView *result);

/* Whether an axis is too short for tuned kernels, and there are enough `values` to pay for a copy.
 */
gboolean gt_source_is_thin (const GtSource *source, const GtView *values);

/* Does what gt_sample() does, on a copy whose short axes the bound has extended. */
void gt_sample_thickened (GtJob *job, const GtSource *source, GtSampleMode mode,
                          const GtLocations *points, const GtView *values, const GtView *gradient);

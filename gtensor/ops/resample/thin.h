/* Extending axes that are shorter than the spline, so that tuned kernels can take them. */

#pragma once

#include "gtensor/ops/resample/sampling.h"

/* Whether an axis is too short, and there are enough `values` to pay for a copy. */
gboolean gt_source_is_thin (const GtSource *source, const GtView *values);

/* Does what gt_sample() does, on a copy whose short axes the bound has extended. */
void gt_sample_thickened (GtJob *job, const GtSource *source, GtSampleMode mode,
                          const GtLocations *points, const GtView *values, const GtView *gradient);

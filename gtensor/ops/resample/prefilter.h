/* The filter that makes a spline pass through its samples, and its transpose. */

#pragma once

#include "gtensor/ops/resample/source.h"

/* The part of a call's progress that prefiltering stands for. */
#define GT_PREFILTER_SHARE 0.3

/* The factor by which the filter amplifies the highest frequency. */
double gt_prefilter_amplification (int order);

/* Replaces the samples by coefficients along those axes in the mask that need it. */
void gt_prefilter (GtJob *job, GtSource *source, guint axes);

/* The same in place and with no margins, for samples that are reals of our own. */
void gt_prefilter_in_place (GtJob *job, const GtSource *source, guint axes);

/* Sets the margins that gt_prefilter would, and returns the samples with that shape, for a caller
 * that is about to replace them. */
GtView gt_prefilter_pad (GtSource *source, guint axes);

/* Applies the transpose in place, to reals with margins. The result is the interior. */
void gt_prefilter_transposed (GtJob *job, const GtSource *source);

/* Sampling a source at points, by whichever kernels suit them. */

#pragma once

#include "gtensor/ops/resample/source.h"

/* Within this of a tie, a computed coordinate goes up at order 0. */
#define GT_TIE_TOLERANCE 1e-6

typedef struct
{
  /* Either a grid, whose batch axes are the source's, */
  GtView grid;
  gboolean displaced, normalized;

  /* or, on the host, one D x (D + 1) matrix or one for each image of the batch. */
  const double *matrices;
  gint64 n_matrices;
  double tie_tolerance;
} GtLocations;

/* Runs a sampling kernel on a prepared source. `values` is (*batch, *points, *channels). `gradient`
 * is NULL unless `values` is a cotangent. */
void gt_sample (GtJob *job, const GtSource *source, GtSampleMode mode, const GtLocations *points,
                const GtView *values, const GtView *gradient);

/* Does that for GT_SAMPLE_GRAD on `source` and GT_SAMPLE_PUSH on `target`, at once if it can. */
void gt_sample_backward (GtJob *job, const GtSource *source, const GtSource *target,
                         const GtLocations *points, const GtView *cotangent,
                         const GtView *gradient);

/* Prepares the source and fills `result` with its values at any points. */
void gt_pull (GtJob *job, GtSource *source, const GtLocations *points, const GtView *result);

/* The image that a push adds to. */

#pragma once

#include "gtensor/ops/resample/source.h"

typedef struct
{
  GtSource target;
  GtView result; /* with its channels last */
} GtSums;

/* Takes an output of the job for `values`, whose channels are last, spread over `shape`. */
GtSums gt_sums_open (GtJob *job, const GtSettings *settings, const GtView *values, int n_points,
                     const gint64 *shape, int ndim, GtensorTensor *out);

/* Gives the target reals with the prefilter's margins: the result itself if it is that. */
void gt_sums_allocate (GtJob *job, GtSums *sums);

/* The same, and zeroes them. */
void gt_sums_start (GtJob *job, GtSums *sums);

/* Applies the transposed prefilter, and fills the result. */
void gt_sums_finish (GtJob *job, GtSums *sums);

#pragma once

#include "gtensor/gtensor-job-private.h"

/* Stores the lowest and highest element next to each other in `pair`. FALSE if there is none. */
gboolean gt_job_extremes (GtJob *job, const GtView *view, gboolean only_finite, GtElement pair[2]);

/* The number of places at which two views of one shape and dtype are `!=`. */
gint64 gt_job_count_unequal (GtJob *job, const GtView *a, const GtView *b);

#pragma once

#include "gtensor/gtensor-job-private.h"

/* Stores the lowest and highest element next to each other in `pair`. FALSE if there is none. */
gboolean gt_job_extremes (GtJob *job, const GtView *view, gboolean only_finite, GtElement pair[2]);

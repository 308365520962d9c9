/* Stream compaction. */

#pragma once

#include "gtensor/gtensor-job-private.h"

/* Readies a bool view for compaction, in row-major order, and counts what is true. */
GtMask gt_job_count_mask (GtJob *job, const GtView *mask, gint64 *count);

/* Runs the plan, unless its mask is empty. */
void gt_job_compact (GtJob *job, const GtCompactPlan *plan);

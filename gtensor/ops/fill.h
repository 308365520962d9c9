/* Which numbers a dtype can stand for. */

#pragma once

#include "gtensor/gtensor-job-private.h"

/* Integer dtypes hold their own values, and float dtypes whatever does not overflow. The highest
 * 64-bit integers round up to a double that is out of range, which stands for them. */
gboolean gt_dtype_holds (GtensorDtype dtype, double value);

/* The fill as an element of the result. Fails the job if the dtype cannot hold it. */
GtElement gt_job_fill_element (GtJob *job, GtensorDtype dtype, double fill);

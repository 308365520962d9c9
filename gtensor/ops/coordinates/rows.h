/* Coordinates as arguments, their ranges, and the marks that select among them. */

#pragma once

#include "gtensor/gtensor-job-private.h"

/* Holds any coordinate, also once a stride and an offset are applied. */
typedef __int128 GtWide;

typedef struct
{
  GtWide low, high;
} GtRange;

#define GT_WIDE_TEXT(value) (gt_describe_wide (value).text)

GtText gt_describe_wide (GtWide value);

/* Of an integer dtype or bool. */
GtRange gt_dtype_range (GtensorDtype dtype);

static inline gboolean
gt_range_covers (GtRange outer, GtRange inner)
{
  return outer.low <= inner.low && inner.high <= outer.high;
}

/* Fails the job, with `what` as the subject of the message, if the dtype cannot hold the range. */
void gt_job_check_range (GtJob *job, const char *what, GtRange range, GtensorDtype dtype);

/* A setting with one value for all axes, or one for each. */
gboolean gt_check_per_axis (const char *name, int count, int dimensions, GError **error);

/* An argument of (N, W) integers, on the job's device. A vector counts as one column. `width` is
 * the W that it must have, or 0 for any. */
GtView gt_job_coordinates (GtJob *job, GtensorTensor *tensor, const char *name, int width);

/* Of a view with one or two axes. */
GtRows gt_rows_of (const GtView *view);

GtView gt_job_new_matrix (GtJob *job, GtensorDtype dtype, gint64 rows, gint64 columns);

/* Memory for a struct that a kernel fills in, and a copy of it for the host. */
GtView gt_job_new_record (GtJob *job, gsize size);
gboolean gt_job_read_record (GtJob *job, gpointer data, const GtView *record);

/* Marks for `length` positions, none set. */
GtView gt_job_new_marks (GtJob *job, gint64 length);

/* Fills in the running counts, and returns the last word, which has the total. */
GtMarks gt_job_scan_marks (GtJob *job, const GtView *marks);

/* Sets and scans the marks of a contiguous mask, or table of row numbers. */
GtView gt_job_mark (GtJob *job, const GtView *selection, gint64 *n_marked);

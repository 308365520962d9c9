#include "gtensor/ops/coordinates/rows.h"

GtText
gt_describe_wide (GtWide value)
{
  const guint64 split = G_GUINT64_CONSTANT (1000000000000000000);
  const GtWide magnitude = value < 0 ? -value : value;
  GtText result;

  /* A zero printed with a precision of 0 is nothing. */
  g_snprintf (result.text, sizeof result.text, "%s%.0" G_GUINT64_FORMAT "%.*" G_GUINT64_FORMAT,
              value < 0 ? "-" : "", (guint64) (magnitude / split), magnitude < split ? 1 : 18,
              (guint64) (magnitude % split));
  return result;
}

GtRange
gt_dtype_range (GtensorDtype dtype)
{
#define RANGE_IF(name, Type, lowest, highest) dtype == (name) ? (GtRange){ lowest, highest }:
  return GT_INTEGER_DTYPES (RANGE_IF) (GtRange){ 0, 1 };
#undef RANGE_IF
}

void
gt_job_check_range (GtJob *job, const char *what, GtRange range, GtensorDtype dtype)
{
  const GtRange limits = gt_dtype_range (dtype);

  if (!gt_range_covers (limits, range))
    gt_job_fail (job, VALUE, "%s %s does not fit in %s", what,
                 GT_WIDE_TEXT (range.low < limits.low ? range.low : range.high),
                 gtensor_dtype_get_name (dtype));
}

gboolean
gt_check_per_axis (const char *name, int count, int dimensions, GError **error)
{
  return count == 1 || count == dimensions
         || gt_fail (error, VALUE, "%s has %d values for %d axes: give one, or one for each axis",
                     name, count, dimensions);
}

GtView
gt_job_coordinates (GtJob *job, GtensorTensor *tensor, const char *name, int width)
{
  const GtView given = gt_job_input (job, tensor, name);
  const GtView view = given.rank == 1 ? gt_view_insert_axis (&given, 1, 1) : given;

  if (!gt_dtype_is_integer (view.dtype))
    gt_job_fail (job, TYPE, "%s must be integers, not %s: voxelize turns points into coordinates",
                 name, gtensor_dtype_get_name (view.dtype));
  if (width > 0 && (view.rank != 2 || view.shape[1] != width))
    gt_job_fail (job, VALUE, "%s must have shape (N, %d), the map's width, not %s", name, width,
                 GT_VIEW_SHAPE_TEXT (&given));
  if (view.rank != 2 || view.shape[1] < 1 || view.shape[1] > GT_MAX_WIDTH)
    gt_job_fail (job, VALUE, "%s must have shape (N, W) with a width W from 1 to %d, not %s", name,
                 GT_MAX_WIDTH, GT_VIEW_SHAPE_TEXT (&given));
  return view;
}

GtRows
gt_rows_of (const GtView *view)
{
  return (GtRows){
    .data = view->data,
    .dtype = view->dtype,
    .width = view->rank == 2 ? (int) view->shape[1] : 1,
    .count = view->shape[0],
    .row_stride = view->strides[0],
    .column_stride = view->strides[1],
  };
}

GtView
gt_job_new_matrix (GtJob *job, GtensorDtype dtype, gint64 rows, gint64 columns)
{
  return gt_job_new (job, dtype, 2, (gint64[]){ rows, columns });
}

GtView
gt_job_new_record (GtJob *job, gsize size)
{
  return gt_job_new_vector (job, GTENSOR_DTYPE_UINT8, (gint64) size);
}

gboolean
gt_job_read_record (GtJob *job, gpointer data, const GtView *record)
{
  return gt_job_download (job, data, record->dtype, record);
}

GtView
gt_job_new_marks (GtJob *job, gint64 length)
{
  const GtView marks = gt_job_new_vector (job, GTENSOR_DTYPE_UINT64, gt_marks_words (length));

  gt_job_fill (job, &marks, 0);
  return marks;
}

GtMarks
gt_job_scan_marks (GtJob *job, const GtView *marks)
{
  const GtScanPlan plan = { (GtMarks *) marks->data, marks->shape[0] };
  GtMarks total = { 0 };

  GT_JOB_RUN (job, scan_marks, &plan);
  if (gt_job_ok (job))
    {
      const GtView last = gt_view_select (marks, 0, plan.n_words - 1);
      gt_job_read_record (job, &total, &last);
    }
  return total;
}

GtView
gt_job_mark (GtJob *job, const GtView *selection, gint64 *n_marked)
{
  const GtView marks = gt_job_new_marks (job, gt_view_size (selection));
  const gboolean is_mask = selection->dtype == GTENSOR_DTYPE_BOOL;
  const GtMarkPlan plan = {
    .mask = is_mask ? (const uint8_t *) selection->data : NULL,
    .table = is_mask ? NULL : (const int32_t *) selection->data,
    .length = gt_view_size (selection),
    .marks = (GtMarks *) marks.data,
  };

  GT_JOB_RUN (job, mark, &plan);
  *n_marked = gt_job_scan_marks (job, &marks).before;
  return marks;
}

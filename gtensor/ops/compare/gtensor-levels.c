/* The tensor methods that summarise its values and map them for display. */

#include "gtensor/ops/compare/gtensor-levels.h"

#include "gtensor/math/real.h"
#include "gtensor/ops/compare/summaries.h"
#include "gtensor/ops/walk.h"

#define MAX_LEVELS (1 << 24)

static GtView
begin (GtJob *job, GtensorTensor *self)
{
  gt_job_begin (job, NULL, gtensor_tensor_get_device (self));
  return gt_job_input (job, self, "the tensor");
}

static GtTensorWalk
walk_in_any_order (const GtView *view)
{
  GtView guide = gt_walk_guide (view);
  return gt_walk_new (view, &guide);
}

static gint64
count_nonzero (GtJob *job, const GtView *view)
{
  GtView total = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, 1);
  GtCountPlan plan = { view->dtype, gt_view_size (view), walk_in_any_order (view),
                       (gint64 *) total.data };
  gint64 count = 0;

  if (plan.count > 0)
    {
      GT_JOB_RUN (job, count_nonzero, &plan);
      gt_job_download (job, &count, total.dtype, &total);
    }
  return count;
}

gint64
gt_job_count_unequal (GtJob *job, const GtView *a, const GtView *b)
{
  const GtView guide = gt_walk_guide (a);
  const GtView mask = gt_job_new_like (job, &guide, GTENSOR_DTYPE_BOOL, guide.shape);

  if (!gt_job_ok (job) || gt_view_size (a) == 0)
    return 0;

  const GtComparePlan plan = {
    .test = GT_TEST_EQUAL,
    .dtype = a->dtype,
    .count = gt_view_size (a),
    .elements = gt_walk_new (a, &guide),
    .first = gt_walk_new (b, &guide),
    .result = (guint8 *) mask.data,
    .failed = 1,
  };
  GT_JOB_RUN (job, compare, &plan);

  const gint64 count = count_nonzero (job, &mask);
  gt_job_drop (job, &mask);
  return count;
}

/**
 * gtensor_tensor_count_nonzero:
 * @self: a tensor
 * @error: return location for an error
 *
 * Counts the elements that are not zero. NaN is one of them.
 *
 * Returns: the count, or -1 on error
 */
gint64
gtensor_tensor_count_nonzero (GtensorTensor *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), -1);

  GtJob job;
  GtView view = begin (&job, self);
  gint64 count = count_nonzero (&job, &view);

  return gt_job_end (&job, error) ? count : -1;
}

gboolean
gt_job_extremes (GtJob *job, const GtView *view, gboolean only_finite, GtElement pair[2])
{
  GtView found = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, 2);
  GtKeyRange all = gt_all_keys (view->dtype), keys;
  int margin = only_finite && gt_dtype_is_float (view->dtype);
  GtExtremesPlan plan = {
    .dtype = view->dtype,
    .count = gt_view_size (view),
    .elements = walk_in_any_order (view),
    .considered = { all.low + margin, all.high - margin },
    .result = (GtKeyRange *) found.data,
  };

  if (plan.count == 0)
    return FALSE;

  GT_JOB_RUN (job, extremes, &plan);
  if (!gt_job_download (job, &keys, found.dtype, &found) || keys.low > keys.high)
    return FALSE;

  gt_store_key (view->dtype, pair, 0, keys.low);
  gt_store_key (view->dtype, pair, 1, keys.high);
  return TRUE;
}

/**
 * gtensor_tensor_min_max:
 * @self: a tensor that is not empty
 * @error: return location for an error
 *
 * Finds the lowest and the highest element, passing over NaN. Both are NaN if every element is.
 *
 * Returns: (transfer full): the two, as a tensor of the same dtype on the CPU
 */
GtensorTensor *
gtensor_tensor_min_max (GtensorTensor *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  GtJob job;
  GtView view = begin (&job, self);
  GtView pair = gt_job_new_on (&job, gtensor_device_get_cpu (), view.dtype, 1, &(gint64){ 2 });

  if (gt_view_size (&view) == 0)
    gt_job_fail (&job, VALUE, "a tensor of shape %s has no lowest or highest element",
                 GT_VIEW_SHAPE_TEXT (&view));
  if (!gt_job_extremes (&job, &view, FALSE, (GtElement *) pair.data))
    gt_job_fill (&job, &pair, NAN);
  return gt_job_return (&job, &pair, error);
}

/**
 * gtensor_tensor_finite_range:
 * @self: a tensor
 * @low: (out): return location for the lowest finite element
 * @high: (out): return location for the highest
 * @error: return location for an error
 *
 * Finds the range that a window or histogram needs to cover. It is 0 to 0 if no element is finite.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_tensor_finite_range (GtensorTensor *self, double *low, double *high, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), FALSE);
  g_return_val_if_fail (low != NULL && high != NULL, FALSE);

  GtJob job;
  GtView view = begin (&job, self);
  GtElement pair[2] = { 0 };

  gt_job_extremes (&job, &view, TRUE, pair);
  *low = gt_load_real (view.dtype, pair, 0);
  *high = gt_load_real (view.dtype, pair, 1);
  return gt_job_end (&job, error);
}

static void
check_range (GtJob *job, double low, double high)
{
  if (!isfinite (high - low))
    gt_job_fail (job, VALUE, "the range must be finite, not %g to %g", low, high);
}

/* The edges are those of numpy.histogram, which rounds them to float32 for float32 data. */
static GtBins
make_bins (GtJob *job, GtensorDtype dtype, gint64 count, double low, double high)
{
  GtView table = gt_job_new_on (job, gtensor_device_get_cpu (), GTENSOR_DTYPE_FLOAT64, 1,
                                &(gint64){ count + 1 });
  gboolean narrow =
      dtype == GTENSOR_DTYPE_FLOAT32 && isfinite ((float) low) && isfinite ((float) high);
  double *edges = (double *) table.data;

  if (!gt_job_ok (job))
    return (GtBins){ 0 };

  for (gint64 i = 0; i <= count; i++)
    {
      volatile double distance = i * ((high - low) / count); /* not to be fused with the sum */
      double edge = i < count ? MIN (low + distance, high) : high;

      edges[i] = narrow ? (float) edge : edge;
    }

  GtBins bins = { edges, edges[0], edges[count], count / (high - low), (int) count };
  if (table.device != job->device)
    bins.edges = (double *) gt_job_duplicate (job, &table, table.dtype).data;
  return bins;
}

/**
 * gtensor_tensor_histogram:
 * @self: a tensor
 * @bins: the number of bins, at most 2^24
 * @low: where the first bin starts
 * @high: where the last bin ends; it includes this value
 * @out: (nullable): where to put the counts
 * @error: return location for an error
 *
 * Counts the elements in bins of equal width. NaN and elements outside the range count nowhere.
 * If @low equals @high, the range is widened by a half on both sides.
 *
 * Returns: (transfer full): the int64 counts, on the tensor's device
 */
GtensorTensor *
gtensor_tensor_histogram (GtensorTensor *self, gint64 bins, double low, double high,
                          GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  GtJob job;
  GtView view = begin (&job, self);
  double margin = low == high ? 0.5 : 0;

  if (bins < 1 || bins > MAX_LEVELS)
    gt_job_fail (&job, VALUE, "bins must be from 1 to %d, not %" G_GINT64_FORMAT, MAX_LEVELS, bins);
  check_range (&job, low, high);
  if (low > high)
    gt_job_fail (&job, VALUE, "the range must not run backwards, as %g to %g does", low, high);
  if (!gt_job_ok (&job))
    return gt_job_return_output (&job, error);

  GtView counts = gt_job_output (&job, out, GTENSOR_DTYPE_INT64, 1, &bins, GT_OUTPUT_CONTIGUOUS);
  GtHistogramPlan plan = {
    .dtype = view.dtype,
    .count = gt_view_size (&view),
    .elements = walk_in_any_order (&view),
    .bins = make_bins (&job, view.dtype, bins, low - margin, high + margin),
    .result = (gint64 *) counts.data,
  };

  gt_job_fill (&job, &counts, 0);
  if (plan.count > 0)
    GT_JOB_RUN (&job, histogram, &plan);
  return gt_job_return_output (&job, error);
}

static GtView
read_table (GtJob *job, GtensorTensor *lut)
{
  GtView table = gt_job_input (job, lut, "lut");

  if (table.rank < 1 || table.rank > 2 || gt_view_size (&table) == 0 || table.shape[0] > MAX_LEVELS)
    gt_job_fail (job, VALUE,
                 "lut must have shape (levels) or (levels, channels), with 1 to %d levels, not %s",
                 MAX_LEVELS, GT_VIEW_SHAPE_TEXT (&table));
  return gt_job_dense (job, &table, table.dtype);
}

/**
 * gtensor_tensor_window:
 * @self: a tensor
 * @low: the value that gets the first level
 * @high: the value that gets the last level; below @low, it inverts the picture
 * @lut: (nullable): a colour table of shape (levels) or (levels, channels)
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Maps values linearly to the nearest of the uint8 levels 0 to 255, or to the nearest entry of
 * @lut. Values beyond the window get the level at that end, and NaN gets the first. If @low equals
 * @high, what lies above gets the last level and the rest the first.
 *
 * Returns: (transfer full): the levels, or the entries with their channels as a last axis
 */
GtensorTensor *
gtensor_tensor_window (GtensorTensor *self, double low, double high, GtensorTensor *lut,
                       GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  GtJob job;
  GtView view = begin (&job, self);
  GtView table = lut ? read_table (&job, lut)
                     : (GtView){ .dtype = GTENSOR_DTYPE_UINT8, .rank = 1, .shape = { 256 } };
  gint64 channels = table.rank == 2 ? table.shape[1] : 1;
  int top = (int) (table.shape[0] - 1);

  check_range (&job, low, high);
  if (table.rank == 2 && view.rank == GTENSOR_MAX_RANK)
    gt_job_fail (&job, VALUE, "a tensor of %d axes has no room for the channels of lut", view.rank);
  if (!gt_job_ok (&job))
    return gt_job_return_output (&job, error);

  GtView guide = gt_walk_guide (&view);
  GtView result_guide =
      table.rank == 2 ? gt_view_insert_axis (&guide, guide.rank, channels) : guide;
  GtWindowPlan plan = {
    .dtype = view.dtype,
    .count = gt_view_size (&view),
    .elements = gt_walk_new (&view, &guide),
    .window = { low, low == high ? INFINITY : top / (high - low), top },
    .table = (guint8 *) table.data,
    .entry_bytes = channels * gt_dtype_size (table.dtype),
    .result = (guint8 *) gt_job_output_like (&job, out, table.dtype, &result_guide).data,
  };

  if (plan.count > 0)
    GT_JOB_RUN (&job, window, &plan);
  return gt_job_return_output (&job, error);
}

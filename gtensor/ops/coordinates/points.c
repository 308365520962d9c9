#include "gtensor/ops/coordinates/points.h"

static GtPointAxis
axis_of (const GtView *view, int column)
{
  return (GtPointAxis){
    .data = view->data + column * view->strides[1] * gt_dtype_size (view->dtype),
    .dtype = view->dtype,
    .stride = view->strides[0],
    .size = 1,
  };
}

static GtPointAxis
batch_axis (GtJob *job, GtensorTensor *tensor, gint64 count)
{
  const GtView batch = gt_job_input (job, tensor, "batch");

  if (!gt_dtype_is_integer (batch.dtype))
    gt_job_fail (job, TYPE, "batch must be integers, not %s", gtensor_dtype_get_name (batch.dtype));
  if (!gt_view_has_shape (&batch, 1, &count))
    gt_job_fail (job, VALUE, "batch must have shape %s, a number for each point, not %s",
                 GT_SHAPE_TEXT (&count, 1), GT_VIEW_SHAPE_TEXT (&batch));
  return axis_of (&batch, 0);
}

static double
axis_value (const GtAxisReals *setting, int axis)
{
  return setting->values[setting->count == 1 ? 0 : axis];
}

void
gt_points_place (GtPoints *points, const GtLattice *lattice, double shift)
{
  for (int i = 0; i < points->width - points->batched; i++)
    {
      GtPointAxis *axis = &points->axes[points->batched + i];

      axis->origin = axis_value (&lattice->origin, i);
      axis->size = axis_value (&lattice->size, i);
      axis->shift = shift;
    }
}

GtPoints
gt_job_points (GtJob *job, GtensorTensor *points, GtensorTensor *batch, const GtLattice *lattice,
               double shift)
{
  const GtView view = gt_job_input (job, points, "points");
  const int first = batch ? 1 : 0;
  GtPoints result = { .count = view.shape[0], .batched = batch != NULL };

  if (view.rank != 2 || view.shape[1] < 1 || first + view.shape[1] > GT_MAX_WIDTH)
    gt_job_fail (job, VALUE, "points must have shape (N, D) with D from 1 to %d, not %s",
                 GT_MAX_WIDTH - first, GT_VIEW_SHAPE_TEXT (&view));
  if (batch)
    result.axes[0] = batch_axis (job, batch, result.count);
  if (!gt_job_ok (job))
    return result;

  const int dimensions = (int) view.shape[1];
  if (lattice
      && !(gt_check_per_axis ("size", lattice->size.count, dimensions, &job->error)
           && gt_check_per_axis ("origin", lattice->origin.count, dimensions, &job->error)))
    return result;

  result.width = first + dimensions;
  for (int i = 0; i < dimensions; i++)
    result.axes[first + i] = axis_of (&view, i);
  if (lattice)
    gt_points_place (&result, lattice, shift);
  return result;
}

const uint8_t *
gt_job_quantize (GtJob *job, const GtPoints *points, GtensorDtype dtype, GtView *cells,
                 GtView *too_far)
{
  *cells = gt_job_new_matrix (job, dtype, points->count, points->width);
  *too_far = gt_job_new_record (job, sizeof (uint64_t));

  const GtQuantizePlan plan = {
    .points = *points,
    .cells = gt_rows_of (cells),
    .present = (uint8_t *) gt_job_new_vector (job, GTENSOR_DTYPE_BOOL, points->count).data,
    .too_far = (uint64_t *) too_far->data,
  };
  GT_JOB_RUN (job, quantize, &plan);
  return plan.present;
}

GtView
gt_job_values (GtJob *job, GtensorTensor *tensor, const char *name, gint64 count, const char *owner)
{
  const GtView values = gt_job_input (job, tensor, name);

  if (values.rank == 0 || values.shape[0] != count)
    gt_job_fail (job, VALUE,
                 "%s must have %" G_GINT64_FORMAT " rows, one for each %s, not shape %s", name,
                 count, owner, GT_VIEW_SHAPE_TEXT (&values));
  return values;
}

GtView
gt_values_resized (const GtView *values, gint64 count)
{
  GtView resized = *values;

  resized.shape[0] = count;
  return resized;
}

gint64
gt_values_channels (const GtView *values)
{
  const GtView row = gt_values_resized (values, 1);

  return gt_view_size (&row);
}

static GtView
run_total (GtJob *job, const GtView *rows, gint64 n_rows, GtTotalPlan *plan)
{
  const GtView counts = gt_job_new_vector (job, GTENSOR_DTYPE_INT32, n_rows);

  plan->rows = (const int32_t *) rows->data;
  plan->n_items = (int32_t) gt_view_size (rows);
  plan->n_rows = (int32_t) n_rows;
  plan->counts = (int32_t *) counts.data;
  if (n_rows > 0)
    GT_JOB_RUN (job, total, plan);
  return counts;
}

GtView
gt_job_count (GtJob *job, const GtView *rows, gint64 n_rows)
{
  return run_total (job, rows, n_rows, &(GtTotalPlan){ .channels = 0 });
}

GtView
gt_job_total (GtJob *job, const GtView *rows, GtensorReduce reduce, const GtView *values,
              const void *weights, const GtView *result)
{
  GtTotalPlan plan = {
    .reduce = reduce,
    .channels = gt_values_channels (values),
    .values = gt_job_dense (job, values, values->dtype).data,
    .n_values = (int32_t) values->shape[0],
    .weights = weights,
    .dtype = values->dtype,
    .result = result->data,
    .result_dtype = result->dtype,
  };

  return run_total (job, rows, result->shape[0], &plan);
}

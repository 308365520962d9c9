/* The resampler's methods that differentiate a pull: grad and backward. */

#include "gtensor/ops/resample/grid.h"
#include "gtensor/ops/resample/sums.h"

/* A GPU has tuned gradients only for reals, so copies pay unless the points are few. */
static gboolean
copies_to_reals (const GtSource *source, const GtView *values)
{
  return !gt_device_is_host (values->device) && gt_source_highest_order (source) > 0
         && gt_view_size (values) > gt_view_size (&source->samples) / 32;
}

static void
differentiate_channels (GtJob *job, GtSource *source, const GtLocations *points, GtensorTensor *out)
{
  int n_points = gt_count_point_axes (&source->settings, &points->grid);
  gint64 shape[2 * GTENSOR_MAX_RANK];
  int rank = gt_source_value_shape (source, n_points,
                                    points->grid.shape + source->settings.batch_dims, shape);

  shape[rank] = source->ndim;
  GtView result =
      gt_job_output (job, out, source->settings.dtype, rank + 1, shape, GT_OUTPUT_CONTIGUOUS);
  if (!gt_job_ok (job) || gt_view_size (&result) == 0)
    return;

  GtView first_component = gt_view_select (&result, rank, 0);
  GtView values = gt_channels_to_last (&source->settings, &first_component, n_points);
  gt_source_prepare (job, source, gt_view_size (&result), GT_ALL_AXES);
  if (gt_job_ok (job) && copies_to_reals (source, &values))
    gt_source_make_real (job, source);
  gt_sample (job, source, GT_SAMPLE_GRAD, points, &values, NULL);
}

/* Returns it with its channels last. */
static GtView
hold_cotangent (GtJob *job, const GtSource *source, const GtView *grid, GtensorTensor *tensor)
{
  int n_points = gt_count_point_axes (&source->settings, grid);
  gint64 shape[2 * GTENSOR_MAX_RANK];
  int rank =
      gt_source_value_shape (source, n_points, grid->shape + source->settings.batch_dims, shape);
  GtView cotangent = gt_job_input (job, tensor, "cotangent");

  if (!gt_view_has_shape (&cotangent, rank, shape))
    gt_job_fail (job, VALUE, "cotangent has shape %s, but the pulled values have %s",
                 GT_VIEW_SHAPE_TEXT (&cotangent), GT_SHAPE_TEXT (shape, rank));
  return gt_job_ok (job) ? gt_arrange_values (job, &source->settings, &cotangent, n_points)
                         : cotangent;
}

static GtView
output_like_grid (GtJob *job, const GtSource *source, const GtView *grid, GtensorTensor *out)
{
  return gt_job_output (job, out, source->settings.dtype, grid->rank, grid->shape,
                        GT_OUTPUT_CONTIGUOUS);
}

static GtView
as_reals (GtJob *job, const GtSource *source, const GtView *values)
{
  if (values->dtype == gt_source_real_dtype (source))
    return *values;

  const GtView reals = gt_job_new_like (job, values, gt_source_real_dtype (source), values->shape);
  gt_job_copy (job, &reals, values);
  return reals;
}

/* Also pushes the cotangent if there is a `target`. */
static void
contract (GtJob *job, GtSource *source, const GtSource *target, GtLocations *points,
          const GtView *cotangent, const GtView *result)
{
  if (gt_view_size (cotangent) == 0)
    {
      gt_job_fill (job, result, 0);
      return;
    }

  points->grid = gt_job_dense (job, &points->grid, points->grid.dtype);
  gt_source_prepare (job, source, gt_view_size (result), GT_ALL_AXES);

  GtView factors = *cotangent;
  if (gt_job_ok (job) && copies_to_reals (source, cotangent))
    {
      gt_source_make_real (job, source);
      factors = as_reals (job, source, cotangent);
    }

  if (gt_source_highest_order (source) == 0)
    {
      /* The nearest sample has no slope. */
      if (target)
        gt_sample (job, target, GT_SAMPLE_PUSH, points, &factors, NULL);
      gt_job_fill (job, result, 0);
    }
  else if (target)
    gt_sample_backward (job, source, target, points, &factors, result);
  else
    gt_sample (job, source, GT_SAMPLE_GRAD, points, &factors, result);
}

static GtensorTensor *
differentiate (GtensorResampler *self, gpointer input, GtensorTensor *grid_tensor,
               GtensorTensor *cotangent, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (grid_tensor), NULL);
  g_return_val_if_fail (cotangent == NULL || GTENSOR_IS_TENSOR (cotangent), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  GtJob job;
  GtSource source = gt_source_begin (&job, self, input, gt_grid_ndim (grid_tensor), TRUE);
  GtView grid = gt_hold_grid (&job, &source.settings, grid_tensor);
  GtLocations points = gt_match_batch (&job, &source.settings, &grid, &source.samples);

  if (gt_job_ok (&job) && cotangent)
    {
      GtView factors = hold_cotangent (&job, &source, &points.grid, cotangent);
      GtView result = output_like_grid (&job, &source, &points.grid, out);

      contract (&job, &source, NULL, &points, &factors, &result);
    }
  else if (gt_job_ok (&job))
    differentiate_channels (&job, &source, &points, out);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_resampler_grad:
 * @self: a resampler
 * @image: `(*batch, *spatial, *channels)`
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @cotangent: (nullable): a factor for each value that [method@Gtensor.Resampler.pull] would give
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Differentiates the pulled values by the coordinates; at a kink, from the right.
 *
 * Returns: (transfer full): the pulled shape with an axis of D appended, or with @cotangent the sum
 *   over channels of gradient times cotangent, `(*batch, *points, D)`
 */
GtensorTensor *
gtensor_resampler_grad (GtensorResampler *self, GtensorTensor *image, GtensorTensor *grid,
                        GtensorTensor *cotangent, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (image), NULL);

  return differentiate (self, image, grid, cotangent, out, error);
}

/**
 * gtensor_resampler_grad_spline:
 * @self: a resampler, whose unset properties come from @spline
 * @spline: a prefiltered image
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @cotangent: (nullable): a factor for each pulled value
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Does what [method@Gtensor.Resampler.grad] does, without prefiltering again.
 *
 * Returns: (transfer full): the gradient
 */
GtensorTensor *
gtensor_resampler_grad_spline (GtensorResampler *self, GtensorSpline *spline, GtensorTensor *grid,
                               GtensorTensor *cotangent, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_SPLINE (spline), NULL);

  return differentiate (self, spline, grid, cotangent, out, error);
}

/* Fills `gradient`, and returns the pushed cotangent in the caller's layout. */
static GtView
pull_backward (GtJob *job, GtSource *source, GtLocations *points, const GtView *cotangent,
               GtensorTensor *out, const GtView *gradient)
{
  const GtSettings *settings = &source->settings;
  GtSums sums =
      gt_sums_open (job, settings, cotangent, gt_count_point_axes (settings, &points->grid),
                    source->samples.shape + settings->batch_dims, source->ndim, out);

  /* The last check is for non-finite samples, and must come before anything is written. */
  if (gt_view_size (cotangent) > 0)
    gt_source_prepare (job, source, gt_view_size (gradient), GT_ALL_AXES);
  if (!gt_job_ok (job))
    return sums.result;

  gboolean has_sums = gt_view_size (&sums.result) > 0;
  if (has_sums)
    gt_sums_start (job, &sums);
  contract (job, source, &sums.target, points, cotangent, gradient);
  if (has_sums)
    gt_sums_finish (job, &sums);
  return gt_channels_to_callers (settings, &sums.result, source->ndim);
}

/* One of two results: a tensor that the caller gave, or else none. */
typedef struct
{
  GtensorTensor *tensor;
  GtView view;
} Destination;

static Destination
hold_destination (GtJob *job, GtensorTensor *tensor, const char *name)
{
  return tensor ? (Destination){ tensor, gt_job_hold_writable (job, tensor, name) }
                : (Destination){ 0 };
}

static GtensorTensor *
deliver (GtJob *job, const GtView *result, const Destination *destination)
{
  if (!destination->tensor)
    return gt_job_tensor (job, result);
  if (result->buffer != destination->view.buffer)
    gt_job_copy (job, &destination->view, result);
  return g_object_ref (destination->tensor);
}

/**
 * gtensor_resampler_backward:
 * @self: a resampler
 * @image: `(*batch, *spatial, *channels)`
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @cotangent: a factor for each value that [method@Gtensor.Resampler.pull] would give
 * @image_out: (nullable): where to put the gradient by the image
 * @grid_out: (nullable): where to put the gradient by the grid
 * @by_grid: (out) (transfer full): what [method@Gtensor.Resampler.grad] gives with @cotangent
 * @error: return location for an error
 *
 * Finds both gradients of a pull in one pass over the grid.
 *
 * Returns: (transfer full): the gradient by the image, which is what
 *   [method@Gtensor.Resampler.push] gives for @cotangent
 */
GtensorTensor *
gtensor_resampler_backward (GtensorResampler *self, GtensorTensor *image, GtensorTensor *grid,
                            GtensorTensor *cotangent, GtensorTensor *image_out,
                            GtensorTensor *grid_out, GtensorTensor **by_grid, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self) && GTENSOR_IS_TENSOR (image), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (grid) && GTENSOR_IS_TENSOR (cotangent), NULL);
  g_return_val_if_fail (image_out == NULL || GTENSOR_IS_TENSOR (image_out), NULL);
  g_return_val_if_fail (grid_out == NULL || GTENSOR_IS_TENSOR (grid_out), NULL);
  g_return_val_if_fail (by_grid != NULL, NULL);

  GtJob job;
  GtSource source = gt_source_begin (&job, self, image, gt_grid_ndim (grid), TRUE);
  const GtSettings *settings = &source.settings;
  GtView given = gt_hold_grid (&job, settings, grid);
  GtLocations points = gt_match_batch (&job, settings, &given, &source.samples);
  Destination for_image = hold_destination (&job, image_out, "image_out");
  Destination for_grid = hold_destination (&job, grid_out, "grid_out");
  g_autoptr (GtensorTensor) first = NULL, second = NULL;

  if (gt_job_ok (&job) && image_out && grid_out
      && gt_view_overlaps (&for_image.view, &for_grid.view))
    gt_job_fail (&job, VALUE, "image_out and grid_out overlap");
  if (gt_job_ok (&job))
    {
      GtView factors = hold_cotangent (&job, &source, &points.grid, cotangent);
      GtView gradient = output_like_grid (&job, &source, &points.grid, grid_out);
      GtView pushed = pull_backward (&job, &source, &points, &factors, image_out, &gradient);

      first = deliver (&job, &pushed, &for_image);
      second = deliver (&job, &gradient, &for_grid);
    }

  gboolean done = gt_job_end (&job, error);
  *by_grid = done ? g_steal_pointer (&second) : NULL;
  return done ? g_steal_pointer (&first) : NULL;
}

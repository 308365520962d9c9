/* The resampler's methods that take a grid: pull, grad, push and count. */

#include "gtensor/ops/resample/prefilter.h"
#include "gtensor/ops/resample/sampling.h"

/* The number of coordinates that each point has. */
static int
grid_ndim (GtensorTensor *grid)
{
  const GtView *layout = gt_tensor_layout (grid);

  return layout->rank > 0 ? (int) MIN (layout->shape[layout->rank - 1], G_MAXINT) : 0;
}

static int
count_point_axes (const GtSettings *settings, const GtView *grid)
{
  return grid->rank - settings->batch_dims - 1;
}

static GtView
hold_grid (GtJob *job, const GtSettings *settings, GtensorTensor *tensor)
{
  GtView grid = gt_job_input (job, tensor, "grid");

  if (grid.dtype != GTENSOR_DTYPE_FLOAT32 && grid.dtype != GTENSOR_DTYPE_FLOAT64)
    gt_job_fail (job, TYPE, "grid must be float32 or float64, not %s",
                 gtensor_dtype_get_name (grid.dtype));
  if (count_point_axes (settings, &grid) < 0)
    gt_job_fail (job, VALUE,
                 "a grid of shape %s has too few axes for %d batch axes and the coordinates",
                 GT_VIEW_SHAPE_TEXT (&grid), settings->batch_dims);
  if (settings->displacement && count_point_axes (settings, &grid) != grid_ndim (tensor))
    gt_job_fail (
        job, VALUE,
        "a displacement grid needs an axis for each of its %d coordinates, which shape %s lacks",
        grid_ndim (tensor), GT_VIEW_SHAPE_TEXT (&grid));
  return grid;
}

/* Gives the grid the batch axes of `batch`. */
static GtLocations
match_batch (GtJob *job, const GtSettings *settings, const GtView *grid, const GtView *batch)
{
  GtLocations points = { .grid = *grid, .displaced = settings->displacement };
  GtView wanted = *grid;

  memcpy (wanted.shape, batch->shape, settings->batch_dims * sizeof (gint64));
  if (!gt_view_broadcast (&points.grid, wanted.rank, wanted.shape))
    gt_job_fail (job, VALUE, "grid has batch shape %s, which does not match %s",
                 GT_SHAPE_TEXT (grid->shape, settings->batch_dims),
                 GT_SHAPE_TEXT (batch->shape, settings->batch_dims));
  return points;
}

static GtensorTensor *
pull (GtensorResampler *self, gpointer input, GtensorTensor *grid_tensor, GtensorTensor *out,
      GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (grid_tensor), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  GtJob job;
  GtSource source = gt_source_begin (&job, self, input, grid_ndim (grid_tensor), FALSE);
  const GtSettings *settings = &source.settings;
  GtView grid = hold_grid (&job, settings, grid_tensor);
  GtLocations points = match_batch (&job, settings, &grid, &source.samples);
  GtView result = gt_source_output (&job, &source, out, count_point_axes (settings, &grid),
                                    grid.shape + settings->batch_dims);

  gt_pull (&job, &source, &points, &result);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_resampler_pull:
 * @self: a resampler
 * @image: `(*batch, *spatial, *channels)`
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Samples an image at the points of a grid.
 *
 * Returns: (transfer full): `(*batch, *points, *channels)`
 */
GtensorTensor *
gtensor_resampler_pull (GtensorResampler *self, GtensorTensor *image, GtensorTensor *grid,
                        GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (image), NULL);

  return pull (self, image, grid, out, error);
}

/**
 * gtensor_resampler_pull_spline:
 * @self: a resampler, whose unset properties come from @spline
 * @spline: a prefiltered image
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Does what [method@Gtensor.Resampler.pull] does, without prefiltering again.
 *
 * Returns: (transfer full): `(*batch, *points, *channels)`
 */
GtensorTensor *
gtensor_resampler_pull_spline (GtensorResampler *self, GtensorSpline *spline, GtensorTensor *grid,
                               GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_SPLINE (spline), NULL);

  return pull (self, spline, grid, out, error);
}

/* Values at the points of a grid, with their channels last and in one run. */
static GtView
arrange_values (GtJob *job, const GtSettings *settings, const GtView *values, int n_points)
{
  gboolean several_channel_axes = values->rank - settings->batch_dims - n_points > 1;
  GtView dense = several_channel_axes ? gt_job_dense (job, values, values->dtype) : *values;

  return gt_channels_to_last (settings, &dense, n_points);
}

static void
differentiate_channels (GtJob *job, GtSource *source, const GtLocations *points, GtensorTensor *out)
{
  int n_points = count_point_axes (&source->settings, &points->grid);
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
  gt_sample (job, source, GT_SAMPLE_GRAD, points, &values, NULL);
}

static void
contract_with_cotangent (GtJob *job, GtSource *source, GtLocations *points, GtensorTensor *tensor,
                         GtensorTensor *out)
{
  int n_points = count_point_axes (&source->settings, &points->grid);
  gint64 shape[2 * GTENSOR_MAX_RANK];
  int rank = gt_source_value_shape (source, n_points,
                                    points->grid.shape + source->settings.batch_dims, shape);
  GtView cotangent = gt_job_input (job, tensor, "cotangent");

  if (!gt_view_has_shape (&cotangent, rank, shape))
    gt_job_fail (job, VALUE, "cotangent has shape %s, but the pulled values have %s",
                 GT_VIEW_SHAPE_TEXT (&cotangent), GT_SHAPE_TEXT (shape, rank));

  GtView result = gt_job_output (job, out, source->settings.dtype, points->grid.rank,
                                 points->grid.shape, GT_OUTPUT_CONTIGUOUS);
  if (gt_view_size (&cotangent) == 0)
    {
      gt_job_fill (job, &result, 0);
      return;
    }

  points->grid = gt_job_dense (job, &points->grid, points->grid.dtype);
  cotangent = arrange_values (job, &source->settings, &cotangent, n_points);
  gt_source_prepare (job, source, gt_view_size (&result), GT_ALL_AXES);
  gt_sample (job, source, GT_SAMPLE_GRAD, points, &cotangent, &result);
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
  GtSource source = gt_source_begin (&job, self, input, grid_ndim (grid_tensor), TRUE);
  GtView grid = hold_grid (&job, &source.settings, grid_tensor);
  GtLocations points = match_batch (&job, &source.settings, &grid, &source.samples);

  if (gt_job_ok (&job) && cotangent)
    contract_with_cotangent (&job, &source, &points, cotangent, out);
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

/* Opens an image, with no memory yet, that has the batch and channels of `values`. */
static GtSource
open_target (GtJob *job, const GtSettings *settings, const GtView *values, int n_points,
             const gint64 *spatial, int ndim)
{
  gint64 shape[2 * GTENSOR_MAX_RANK];
  GtSource of_values = { .settings = *settings, .ndim = n_points, .samples = *values };
  GtView image = *values;

  if (gt_job_ok (job))
    gt_view_init (&image, values->dtype, gt_source_value_shape (&of_values, ndim, spatial, shape),
                  shape, &job->error);
  return gt_source_open (job, settings, &image, ndim, TRUE);
}

/* Zeroed reals with the prefilter's margins, dense in the caller's layout: the result if it is
 * that. */
static void
start_sums (GtJob *job, GtSource *target, const GtView *result)
{
  GtView padded = *result;

  for (int d = 0; d < target->ndim; d++)
    {
      target->margins[d] = gt_prefilter_margin (target, d);
      padded.shape[target->settings.batch_dims + d] += 2 * target->margins[d];
    }

  if (result->dtype != gt_source_real_dtype (target)
      || !gt_view_has_shape (result, padded.rank, padded.shape))
    padded = gt_source_new_like (job, target, result, gt_source_real_dtype (target), padded.shape);
  gt_job_fill (job, &padded, 0);
  target->samples = padded;
}

/* `values` has its channels last. */
static void
push (GtJob *job, GtSettings *settings, const GtView *values, const GtView *grid,
      const gint64 *shape, int ndim, GtensorTensor *out)
{
  int n_points = count_point_axes (settings, grid);

  if (gt_job_ok (job) && (ndim != grid->shape[grid->rank - 1] || ndim > GTENSOR_MAX_RANK))
    gt_job_fail (job, VALUE,
                 "shape has %d axes, but the points of a grid of shape %s have another number of "
                 "coordinates",
                 ndim, GT_VIEW_SHAPE_TEXT (grid));

  settings->fill = 0;
  GtSource target = open_target (job, settings, values, n_points, shape, ndim);
  GtLocations points = match_batch (job, settings, grid, values);
  GtView image = gt_channels_to_callers (settings, &target.samples, ndim);
  GtView result = gt_job_output (job, out, target.settings.dtype, image.rank, image.shape,
                                 GT_OUTPUT_CONTIGUOUS);

  if (gt_view_size (&result) == 0 && gt_view_size (values) > 0)
    gt_job_fail (job, VALUE, "cannot push into the empty shape %s", GT_SHAPE_TEXT (shape, ndim));
  if (!gt_job_ok (job) || gt_view_size (&result) == 0)
    return;

  /* The sums follow these strides, and must have the batch outermost. */
  gt_lay_out_in_order (&result);
  result = gt_channels_to_last (settings, &result, ndim);
  start_sums (job, &target, &result);
  if (gt_view_size (values) > 0)
    gt_sample (job, &target, GT_SAMPLE_PUSH, &points, values, NULL);
  gt_prefilter_transposed (job, &target);

  if (gt_job_ok (job) && target.samples.buffer != result.buffer)
    {
      GtView sums = gt_source_interior (&target);
      gt_job_copy_rounded (job, &result, &sums);
    }
}

/**
 * gtensor_resampler_push:
 * @self: a resampler
 * @values: `(*batch, *points, *channels)`
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @shape: (array length=ndim): the spatial shape of the result
 * @ndim: D
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Spreads values over an image: the adjoint of [method@Gtensor.Resampler.pull] with the same
 * settings and a fill of 0.
 *
 * Returns: (transfer full): `(*batch, *shape, *channels)`, on the device of @values
 */
GtensorTensor *
gtensor_resampler_push (GtensorResampler *self, GtensorTensor *values, GtensorTensor *grid,
                        const gint64 *shape, int ndim, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values) && GTENSOR_IS_TENSOR (grid), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  GtJob job;
  GtSettings settings = gt_resampler_settings (self);

  gt_job_begin (&job, self, gtensor_tensor_get_device (values));
  GtView given = gt_job_input (&job, values, "values");
  GtView points = hold_grid (&job, &settings, grid);
  int n_batch = settings.batch_dims, n_points = count_point_axes (&settings, &points);
  gboolean enough_axes = gt_job_ok (&job) && given.rank >= n_batch + n_points;
  GtView arranged = enough_axes ? arrange_values (&job, &settings, &given, n_points) : given;

  if (!enough_axes
      || memcmp (arranged.shape + n_batch, points.shape + n_batch, n_points * sizeof (gint64)) != 0)
    gt_job_fail (&job, VALUE, "values of shape %s do not match the points of a grid of shape %s",
                 GT_VIEW_SHAPE_TEXT (&given), GT_VIEW_SHAPE_TEXT (&points));

  push (&job, &settings, &arranged, &points, shape, ndim, out);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_resampler_count:
 * @self: a resampler
 * @grid: `(*batch, *points, D)`, float32 or float64
 * @shape: (array length=ndim): the spatial shape of the result
 * @ndim: D
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Pushes ones. The result is float32 by default, and has D channels under the sliding bound.
 *
 * Returns: (transfer full): `(*batch, *shape)`, on the device of @grid
 */
GtensorTensor *
gtensor_resampler_count (GtensorResampler *self, GtensorTensor *grid, const gint64 *shape, int ndim,
                         GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (grid), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  GtJob job;
  GtSettings settings = gt_resampler_settings (self);

  gt_job_begin (&job, self, gtensor_tensor_get_device (grid));
  GtView points = hold_grid (&job, &settings, grid);
  GtView ones = gt_job_new (&job, GTENSOR_DTYPE_FLOAT32, 0, NULL);

  gt_job_fill (&job, &ones, 1);
  gt_view_broadcast (&ones, points.rank - (settings.bounds[0] != GTENSOR_BOUND_SLIDING),
                     points.shape);
  push (&job, &settings, &ones, &points, shape, ndim, out);
  return gt_job_return_output (&job, error);
}

/* The resampler's methods that move values between an image and a grid: pull, push and count. */

#include "gtensor/ops/resample/grid.h"
#include "gtensor/ops/resample/sums.h"

static GtensorTensor *
pull (GtensorResampler *self, gpointer input, GtensorTensor *grid_tensor, GtensorTensor *out,
      GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (grid_tensor), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  GtJob job;
  GtSource source = gt_source_begin (&job, self, input, gt_grid_ndim (grid_tensor), FALSE);
  const GtSettings *settings = &source.settings;
  GtView grid = gt_hold_grid (&job, settings, grid_tensor);
  GtLocations points = gt_match_batch (&job, settings, &grid, &source.samples);
  GtView result = gt_source_output (&job, &source, out, gt_count_point_axes (settings, &grid),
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

/* `values` has its channels last. */
static void
push (GtJob *job, const GtSettings *settings, const GtView *values, const GtView *grid,
      const gint64 *shape, int ndim, GtensorTensor *out)
{
  int n_points = gt_count_point_axes (settings, grid);

  if (gt_job_ok (job) && (ndim != grid->shape[grid->rank - 1] || ndim > GTENSOR_MAX_RANK))
    gt_job_fail (job, VALUE,
                 "shape has %d axes, but the points of a grid of shape %s have another number of "
                 "coordinates",
                 ndim, GT_VIEW_SHAPE_TEXT (grid));

  GtLocations points = gt_match_batch (job, settings, grid, values);
  GtSums sums = gt_sums_open (job, settings, values, n_points, shape, ndim, out);
  if (!gt_job_ok (job) || gt_view_size (&sums.result) == 0)
    return;

  gt_sums_start (job, &sums);
  if (gt_view_size (values) > 0)
    gt_sample (job, &sums.target, GT_SAMPLE_PUSH, &points, values, NULL);
  gt_sums_finish (job, &sums);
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
  GtView points = gt_hold_grid (&job, &settings, grid);
  int n_batch = settings.batch_dims, n_points = gt_count_point_axes (&settings, &points);
  gboolean enough_axes = gt_job_ok (&job) && given.rank >= n_batch + n_points;
  GtView arranged = enough_axes ? gt_arrange_values (&job, &settings, &given, n_points) : given;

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
  GtView points = gt_hold_grid (&job, &settings, grid);
  GtView ones = gt_job_new (&job, GTENSOR_DTYPE_FLOAT32, 0, NULL);

  gt_job_fill (&job, &ones, 1);
  gt_view_broadcast (&ones, points.rank - (settings.bounds[0] != GTENSOR_BOUND_SLIDING),
                     points.shape);
  push (&job, &settings, &ones, &points, shape, ndim, out);
  return gt_job_return_output (&job, error);
}

/* The resampler's methods whose points form a regular grid: warp_affine, resize and its adjoint. */

#include "gtensor/ops/resample/aligned.h"
#include "gtensor/ops/resample/matrices.h"
#include "gtensor/ops/resample/resize-adjoint.h"

static gint64
count_matrices (GtJob *job, const GtSource *source, const GtView *matrices)
{
  GtView batch = *matrices;

  batch.rank -= 2;
  if (gt_view_size (&batch) != 1
      && !gt_view_has_shape (&batch, source->settings.batch_dims, source->samples.shape))
    gt_job_fail (job, VALUE, "matrix has batch shape %s, but the image has %s",
                 GT_VIEW_SHAPE_TEXT (&batch),
                 GT_SHAPE_TEXT (source->samples.shape, source->settings.batch_dims));
  return gt_view_size (&batch);
}

static GtensorTensor *
warp (GtensorResampler *self, gpointer input, GtensorTensor *matrix, const gint64 *shape, int ndim,
      GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (matrix), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  const GtView *layout = gt_tensor_layout (matrix);
  if (!gt_check_matrix_shape (layout, "matrix", error))
    return NULL;
  if (ndim != 0 && ndim != gt_matrix_ndim (layout))
    return gt_fail_null (error, VALUE, "shape has %d axes, but a matrix of shape %s is for %d",
                         ndim, GT_VIEW_SHAPE_TEXT (layout), gt_matrix_ndim (layout));

  GtJob job;
  GtSource source = gt_source_begin (&job, self, input, gt_matrix_ndim (layout), FALSE);
  GtView held = gt_job_hold (&job, matrix, "matrix");
  const double *matrices = gt_read_matrices (&job, &held, "matrix");
  gint64 n_matrices = count_matrices (&job, &source, layout);
  gint64 lengths[GTENSOR_MAX_RANK];

  for (int d = 0; d < source.ndim && gt_job_ok (&job); d++)
    lengths[d] = ndim ? shape[d] : gt_source_length (&source, d);

  GtView result = gt_source_output (&job, &source, out, source.ndim, lengths);
  gboolean antialias =
      gt_settings_has (&source.settings, GT_SETTING_ANTIALIAS) && source.settings.antialias;
  gt_warp (&job, &source, matrices, n_matrices, antialias, &result);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_resampler_warp_affine:
 * @self: a resampler
 * @image: `(*batch, *spatial, *channels)`
 * @matrix: from output index to input coordinate: D x (D + 1) or homogeneous, one or one for each
 *   image of the batch
 * @shape: (array length=ndim) (nullable): the spatial shape of the result, or none for the image's
 * @ndim: D, or 0
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Samples an image on an affinely mapped grid, without building the grid.
 *
 * Returns: (transfer full): `(*batch, *shape, *channels)`
 */
GtensorTensor *
gtensor_resampler_warp_affine (GtensorResampler *self, GtensorTensor *image, GtensorTensor *matrix,
                               const gint64 *shape, int ndim, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (image), NULL);

  return warp (self, image, matrix, shape, ndim, out, error);
}

/**
 * gtensor_resampler_warp_spline:
 * @self: a resampler, whose unset properties come from @spline
 * @spline: a prefiltered image
 * @matrix: from output index to input coordinate
 * @shape: (array length=ndim) (nullable): the spatial shape of the result, or none for the image's
 * @ndim: D, or 0
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Does what [method@Gtensor.Resampler.warp_affine] does, without prefiltering again.
 *
 * Returns: (transfer full): `(*batch, *shape, *channels)`
 */
GtensorTensor *
gtensor_resampler_warp_spline (GtensorResampler *self, GtensorSpline *spline, GtensorTensor *matrix,
                               const gint64 *shape, int ndim, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_SPLINE (spline), NULL);

  return warp (self, spline, matrix, shape, ndim, out, error);
}

static GtSettings
resize_settings (GtensorResampler *self)
{
  GtSettings settings = gt_resampler_settings (self);

  if (!gt_settings_has (&settings, GT_SETTING_BOUND))
    settings.bounds[0] = GTENSOR_BOUND_DCT2;
  return settings;
}

/**
 * gtensor_resampler_resize:
 * @self: a resampler; the bound is dct2 unless it has been set
 * @image: `(*batch, *spatial, *channels)`
 * @shape: (array length=ndim): the new length of each spatial axis
 * @ndim: the number of spatial axes
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Resizes an image, as [property@Gtensor.Resampler:align] and
 * [property@Gtensor.Resampler:antialias] say.
 *
 * Returns: (transfer full): `(*batch, *shape, *channels)`
 */
GtensorTensor *
gtensor_resampler_resize (GtensorResampler *self, GtensorTensor *image, const gint64 *shape,
                          int ndim, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (image), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  const GtSettings settings = resize_settings (self);
  GtJob job;
  gt_job_begin (&job, self, gtensor_tensor_get_device (image));
  GtView samples = gt_job_input (&job, image, "image");
  GtSource source = gt_source_open (&job, &settings, &samples, ndim, FALSE);
  GtView result = gt_source_output (&job, &source, out, ndim, shape);
  GtAxisMap maps[GTENSOR_MAX_RANK];

  for (int d = 0; d < source.ndim; d++)
    maps[d] = gt_resize_map (settings.align, gt_source_length (&source, d), shape[d]);
  gt_resample_aligned (&job, &source, maps, settings.antialias, &result);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_resampler_resize_adjoint:
 * @self: a resampler; the bound is dct2 unless it has been set
 * @values: `(*batch, *resized, *channels)`
 * @shape: (array length=ndim): the spatial shape of the image that was resized
 * @ndim: the number of spatial axes
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Applies the transpose of [method@Gtensor.Resampler.resize] with the same settings. That takes a
 * gradient by the resized image to one by the image. It does not undo the resizing.
 *
 * Returns: (transfer full): `(*batch, *shape, *channels)`
 */
GtensorTensor *
gtensor_resampler_resize_adjoint (GtensorResampler *self, GtensorTensor *values,
                                  const gint64 *shape, int ndim, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values), NULL);
  g_return_val_if_fail (out == NULL || GTENSOR_IS_TENSOR (out), NULL);

  const GtSettings settings = resize_settings (self);
  GtJob job;
  gt_job_begin (&job, self, gtensor_tensor_get_device (values));
  const GtView given = gt_job_input (&job, values, "values");
  const GtSource resized = gt_source_open (&job, &settings, &given, ndim, TRUE);
  GtSums sums =
      gt_sums_open (&job, &settings, &resized.samples, resized.ndim, shape, resized.ndim, out);

  if (gt_job_ok (&job) && gt_view_size (&sums.result) > 0)
    gt_resize_adjoint (&job, &sums, &resized.samples);
  return gt_job_return_output (&job, error);
}

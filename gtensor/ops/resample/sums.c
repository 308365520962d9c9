#include "gtensor/ops/resample/sums.h"

#include "gtensor/ops/resample/prefilter.h"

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

GtSums
gt_sums_open (GtJob *job, const GtSettings *settings, const GtView *values, int n_points,
              const gint64 *shape, int ndim, GtensorTensor *out)
{
  GtSettings linear = *settings;

  linear.fill = 0;
  GtSums sums = { .target = open_target (job, &linear, values, n_points, shape, ndim) };
  GtView image = gt_channels_to_callers (settings, &sums.target.samples, ndim);
  GtView result = gt_job_output (job, out, sums.target.settings.dtype, image.rank, image.shape,
                                 GT_OUTPUT_CONTIGUOUS);

  if (gt_view_size (&result) == 0 && gt_view_size (values) > 0)
    gt_job_fail (job, VALUE, "cannot spread values over the empty shape %s",
                 GT_SHAPE_TEXT (shape, ndim));

  /* The sums follow these strides, and must have the batch outermost. */
  gt_lay_out_in_order (&result);
  sums.result = gt_channels_to_last (settings, &result, ndim);
  return sums;
}

void
gt_sums_allocate (GtJob *job, GtSums *sums)
{
  GtSource *target = &sums->target;
  const GtView *result = &sums->result;

  target->samples = *result;
  GtView padded = gt_prefilter_pad (target, GT_ALL_AXES);
  if (result->dtype != gt_source_real_dtype (target)
      || !gt_view_has_shape (result, padded.rank, padded.shape))
    padded = gt_source_new_like (job, target, result, gt_source_real_dtype (target), padded.shape);
  target->samples = padded;
}

void
gt_sums_start (GtJob *job, GtSums *sums)
{
  gt_sums_allocate (job, sums);
  gt_job_fill (job, &sums->target.samples, 0);
}

void
gt_sums_finish (GtJob *job, GtSums *sums)
{
  gt_prefilter_transposed (job, &sums->target);

  if (gt_job_ok (job) && sums->target.samples.buffer != sums->result.buffer)
    {
      GtView interior = gt_source_interior (&sums->target);
      gt_job_copy_rounded (job, &sums->result, &interior);
    }
}

#include "gtensor/ops/resample/source.h"

/**
 * GtensorSpline:
 *
 * An image's spline coefficients with the settings they were made for, so that many calls can share
 * one prefiltering. [method@Gtensor.Resampler.prefilter] makes one.
 */

struct _GtensorSpline
{
  GObject parent_instance;

  GtSource source; /* its samples are those of `coefficients` */
  GtensorTensor *coefficients;
  GtSettings requested; /* before defaults, and before some settings switched others off */
};

G_DEFINE_FINAL_TYPE (GtensorSpline, gtensor_spline, G_TYPE_OBJECT)

static void
gtensor_spline_finalize (GObject *object)
{
  g_object_unref (GTENSOR_SPLINE (object)->coefficients);

  G_OBJECT_CLASS (gtensor_spline_parent_class)->finalize (object);
}

static void
gtensor_spline_class_init (GtensorSplineClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_spline_finalize;
}

/* A spline from a bare g_object_new() is a released one. */
static void
gtensor_spline_init (GtensorSpline *self)
{
  self->coefficients = g_object_new (GTENSOR_TYPE_TENSOR, NULL);
}

/**
 * gtensor_resampler_prefilter:
 * @self: a resampler; the order is 3 unless it has been set
 * @image: `(*batch, *spatial, *channels)`
 * @ndim: the number of spatial axes, or 0 for all those after the batch
 * @error: return location for an error
 *
 * Computes an image's spline once, for sampling many times. Later changes to @image do not affect
 * it.
 *
 * Returns: (transfer full): the spline, on the image's device
 */
GtensorSpline *
gtensor_resampler_prefilter (GtensorResampler *self, GtensorTensor *image, int ndim, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (image), NULL);

  GtSettings settings = gt_resampler_settings (self);
  if (!gt_settings_has (&settings, GT_SETTING_ORDER))
    settings.orders[0] = 3;

  GtJob job;
  gt_job_begin (&job, self, gtensor_tensor_get_device (image));
  GtView samples = gt_job_input (&job, image, "image");
  GtSource source = gt_source_open (&job, &settings, &samples,
                                    ndim ? ndim : samples.rank - settings.batch_dims, FALSE);

  gt_source_prepare (&job, &source, G_MAXINT64, GT_ALL_AXES);
  if (source.samples.buffer == samples.buffer)
    {
      GtView borrowed = source.samples;
      source.samples =
          gt_source_new_like (&job, &source, &borrowed, borrowed.dtype, borrowed.shape);
      gt_job_copy (&job, &source.samples, &borrowed);
    }

  g_autoptr (GtensorTensor) coefficients = gt_job_return (&job, &source.samples, error);
  if (!coefficients)
    return NULL;

  GtensorSpline *spline = g_object_new (GTENSOR_TYPE_SPLINE, NULL);
  g_set_object (&spline->coefficients, coefficients);
  spline->source = source;
  spline->requested = settings;
  return spline;
}

/**
 * gtensor_resampler_make_spline:
 * @self: a resampler; the order is 3 unless it has been set
 * @image: `(*batch, *spatial, *channels)`
 * @ndim: the number of spatial axes, or 0 for all those after the batch
 * @error: return location for an error
 *
 * Is [method@Gtensor.Resampler.prefilter] for GJS and Vala, where the property of that name hides
 * the method.
 *
 * Returns: (transfer full): the spline, on the image's device
 */
GtensorSpline *
gtensor_resampler_make_spline (GtensorResampler *self, GtensorTensor *image, int ndim,
                               GError **error)
{
  return gtensor_resampler_prefilter (self, image, ndim, error);
}

GtensorDevice *
gt_spline_device (GtensorSpline *spline)
{
  return gtensor_tensor_get_device (spline->coefficients);
}

static gboolean
same_per_axis (const int *own, int ndim, const int *given, int count)
{
  gboolean same = count == 1 || count == ndim;

  for (int d = 0; d < ndim && same; d++)
    same = own[d] == given[count == 1 ? 0 : d];
  return same;
}

static gboolean
same_setting (GtSettings a, const GtSettings *b, GtSetting setting)
{
  return !gt_settings_adopt (&a, b, setting);
}

/* Takes over a setting that the caller chose, and says whether the coefficients still hold. */
static gboolean
adopt (GtSource *source, const GtSettings *requested, const GtSettings *given, GtSetting setting)
{
  GtSettings *own = &source->settings;

  switch (setting)
    {
    case GT_SETTING_ORDER:
      return same_per_axis (own->orders, source->ndim, given->orders, given->n_orders);
    case GT_SETTING_BOUND:
      return same_per_axis ((int *) own->bounds, source->ndim, (const int *) given->bounds,
                            given->n_bounds);
    case GT_SETTING_FILL:
      return !gt_settings_adopt (own, given, setting)
             || !(own->alpha
                  || (source->is_finite && gt_source_has_bound (source, GTENSOR_BOUND_ZERO)));
    case GT_SETTING_PREFILTER:
    case GT_SETTING_LABELS:
    case GT_SETTING_ALPHA:
    case GT_SETTING_BATCH_DIMS:
    case GT_SETTING_CHANNELS_FIRST:
      return same_setting (*given, own, setting) || same_setting (*given, requested, setting);
    default:
      gt_settings_adopt (own, given, setting);
      return TRUE;
    }
}

GtSource
gt_source_open_spline (GtJob *job, const GtSettings *settings, GtensorSpline *spline, int ndim,
                       gboolean sums)
{
  GtSource source = spline->source;

  source.samples = gt_job_input (job, spline->coefficients, "the spline");
  source.settings.dtype = spline->requested.dtype;
  if (ndim != source.ndim)
    gt_job_fail (job, VALUE, "the spline has %d spatial axes, but the coordinates have %d",
                 source.ndim, ndim);

  for (GtSetting setting = GT_SETTING_ORDER; setting < GT_N_SETTINGS && gt_job_ok (job); setting++)
    if (gt_settings_has (settings, setting)
        && !adopt (&source, &spline->requested, settings, setting))
      gt_job_fail (job, VALUE,
                   "the spline was made with another %s: leave it out, or prefilter again",
                   gt_setting_name (setting));

  if (gt_job_ok (job))
    gt_source_choose_dtype (job, &source, sums);
  if (source.is_finite && source.is_precise && !spline->source.is_precise)
    gt_job_fail (job, TYPE,
                 "the spline is too coarse for a result of %s: prefilter with that dtype",
                 gtensor_dtype_get_name (source.settings.dtype));
  source.in_double |= spline->source.in_double;
  return source;
}

/**
 * gtensor_spline_get_ndim:
 * @self: a spline
 *
 * Gets the number of spatial axes.
 *
 * Returns: the number of axes
 */
int
gtensor_spline_get_ndim (GtensorSpline *self)
{
  g_return_val_if_fail (GTENSOR_IS_SPLINE (self), 0);

  return self->source.ndim;
}

/**
 * gtensor_spline_dup_coefficients:
 * @self: a spline
 * @error: return location for an error
 *
 * Copies the coefficients at the image's samples, leaving out any margin.
 *
 * Returns: (transfer full): a tensor with the image's shape
 */
GtensorTensor *
gtensor_spline_dup_coefficients (GtensorSpline *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_SPLINE (self), NULL);

  GtJob job;
  GtSource source = self->source;

  gt_job_begin (&job, NULL, gt_spline_device (self));
  source.samples = gt_job_input (&job, self->coefficients, "the spline");
  GtView interior = gt_job_ok (&job) ? gt_source_interior (&source) : source.samples;
  interior = gt_channels_to_callers (&source.settings, &interior, source.ndim);
  GtView copy = gt_job_duplicate (&job, &interior, interior.dtype);
  return gt_job_return (&job, &copy, error);
}

/**
 * gtensor_spline_release:
 * @self: a spline
 *
 * Lets go of the coefficients now, as [method@Gtensor.Tensor.release] does.
 */
void
gtensor_spline_release (GtensorSpline *self)
{
  g_return_if_fail (GTENSOR_IS_SPLINE (self));

  gtensor_tensor_release (self->coefficients);
}

#include "gtensor/ops/resample/source.h"

#include "gtensor/math/cast.h"
#include "gtensor/ops/compare/summaries.h"
#include "gtensor/ops/fill.h"
#include "gtensor/ops/resample/prefilter.h"

#include <float.h>

int
gt_source_highest_order (const GtSource *source)
{
  int highest = 0;

  for (int d = 0; d < source->ndim; d++)
    highest = MAX (highest, source->settings.orders[d]);
  return highest;
}

double
gt_source_channels (const GtSource *source)
{
  double channels = 1;

  for (int axis = gt_source_first_channel_axis (source); axis < source->samples.rank; axis++)
    channels *= (double) source->samples.shape[axis];
  return channels;
}

gboolean
gt_source_has_bound (const GtSource *source, GtensorBound bound)
{
  for (int d = 0; d < source->ndim; d++)
    if (source->settings.bounds[d] == bound)
      return TRUE;
  return FALSE;
}

gboolean
gt_source_filters_axis (const GtSource *source, int d)
{
  GtensorBound bound = source->settings.bounds[d];
  gboolean is_constant = gt_source_length (source, d) == 1 && bound != GTENSOR_BOUND_SLIDING
                         && gt_extension (bound, 1).sign > 0;

  return source->settings.prefilter && source->settings.orders[d] > 1 && !is_constant;
}

gboolean
gt_source_interpolates (const GtSource *source, int d)
{
  return source->settings.orders[d] <= 1 || (source->settings.prefilter && !source->is_prepared);
}

double
gt_source_tap_fill (const GtSource *source)
{
  return gt_source_has_bound (source, GTENSOR_BOUND_ZERO) ? source->settings.fill : 0;
}

double
gt_source_beyond_centres (const GtSource *source)
{
  GtensorDomain domain = source->settings.domain;

  return domain == GTENSOR_DOMAIN_ALL
             ? INFINITY
             : source->settings.tolerance + (domain == GTENSOR_DOMAIN_EDGES ? 0.5 : 0);
}

GtExtension
gt_source_extension (const GtSource *source, int d)
{
  const GtSettings *settings = &source->settings;
  gboolean clamps = settings->orders[d] == 0 && settings->domain != GTENSOR_DOMAIN_ALL;

  return gt_extension (clamps ? GTENSOR_BOUND_REPLICATE : settings->bounds[d],
                       source->samples.shape[settings->batch_dims + d]);
}

GtView
gt_source_interior (const GtSource *source)
{
  GtView interior = source->samples;

  for (int d = 0; d < source->ndim; d++)
    interior = gt_view_slice (&interior, source->settings.batch_dims + d, source->margins[d],
                              gt_source_length (source, d), 1);
  return interior;
}

static gboolean
slides (const GtSource *source)
{
  return source->settings.bounds[0] == GTENSOR_BOUND_SLIDING;
}

int
gt_source_parts (const GtSource *source)
{
  return slides (source) ? source->ndim : 1;
}

GtView
gt_source_part_of (const GtSource *source, const GtView *view, int part)
{
  return slides (source) && view->rank > 0 ? gt_view_slice (view, view->rank - 1, part, 1, 1)
                                           : *view;
}

GtSource
gt_source_part (const GtSource *source, int part)
{
  GtSource channel = *source;

  channel.samples = gt_source_part_of (source, &source->samples, part);
  for (int d = 0; d < source->ndim && slides (source); d++)
    channel.settings.bounds[d] = d == part ? GTENSOR_BOUND_DST2 : GTENSOR_BOUND_DCT2;
  return channel;
}

/* Layouts */

/* Swaps the first `n_leading` axes after the batch with the rest. */
static GtView
rotate_axes (const GtSettings *settings, const GtView *view, int n_leading)
{
  int axes[GTENSOR_MAX_RANK];
  int first = settings->batch_dims;

  if (!settings->channels_first || view->rank <= first)
    return *view;
  for (int axis = 0; axis < view->rank; axis++)
    axes[axis] = axis < first ? axis : first + (axis - first + n_leading) % (view->rank - first);
  return gt_view_permute (view, axes);
}

GtView
gt_channels_to_last (const GtSettings *settings, const GtView *view, int n_middle)
{
  return rotate_axes (settings, view, view->rank - settings->batch_dims - n_middle);
}

GtView
gt_channels_to_callers (const GtSettings *settings, const GtView *view, int n_middle)
{
  return rotate_axes (settings, view, n_middle);
}

int
gt_source_value_shape (const GtSource *source, int n_points, const gint64 *points, gint64 *shape)
{
  int n_batch = source->settings.batch_dims, n_channels = gt_source_channel_axes (source);
  gboolean channels_first = source->settings.channels_first;

  for (int axis = 0; axis < n_batch; axis++)
    shape[axis] = source->samples.shape[axis];
  for (int axis = 0; axis < n_points; axis++)
    shape[n_batch + (channels_first ? n_channels : 0) + axis] = points[axis];
  for (int axis = 0; axis < n_channels; axis++)
    shape[n_batch + (channels_first ? 0 : n_points) + axis] =
        source->samples.shape[gt_source_first_channel_axis (source) + axis];
  return n_batch + n_points + n_channels;
}

void
gt_lay_out_in_order (GtView *view)
{
  GtView in_order;

  if (gt_view_init (&in_order, view->dtype, view->rank, view->shape, NULL))
    memcpy (view->strides, in_order.strides, sizeof view->strides);
}

GtView
gt_source_new_like (GtJob *job, const GtSource *source, const GtView *like, GtensorDtype dtype,
                    const gint64 *shape)
{
  GtView view = gt_job_new_like (job, like, dtype, shape);
  int first = gt_source_first_channel_axis (source);

  /* An axis of length 1 can have the stride of a channel axis, and come between two as it grows. */
  if (gt_job_ok (job) && gt_loop_new (first, view.rank, 1, (const GtView *[]){ &view }).rank > 1)
    gt_lay_out_in_order (&view);
  return view;
}

GtView
gt_source_new_with_axes_first (GtJob *job, const GtSource *source, guint axes, GtensorDtype dtype,
                               const gint64 *shape)
{
  GtView like = source->samples;
  gint64 *strides = like.strides + source->settings.batch_dims, widest = 0;

  /* Doubling leaves room between one stride and the next. */
  for (int axis = 0; axis < like.rank; axis++)
    like.strides[axis] = 2 * gt_abs (like.strides[axis]);
  for (int d = 0; d < source->ndim; d++)
    widest = MAX (widest, axes >> d & 1 ? 0 : strides[d]);
  for (int d = 0; d < source->ndim && widest > 0; d++)
    strides[d] = axes >> d & 1 ? widest + 1 : strides[d];
  return gt_source_new_like (job, source, &like, dtype, shape);
}

GtView
gt_source_output (GtJob *job, const GtSource *source, GtensorTensor *out, int n_points,
                  const gint64 *points)
{
  gint64 shape[2 * GTENSOR_MAX_RANK];
  int rank = gt_job_ok (job) ? gt_source_value_shape (source, n_points, points, shape) : 0;

  /* Kernels see the channels as one axis. */
  GtOutputLayout layout =
      gt_source_channel_axes (source) > 1 ? GT_OUTPUT_CONTIGUOUS : GT_OUTPUT_ANY_STRIDES;
  GtView result = gt_job_output (job, out, source->settings.dtype, rank, shape, layout);
  return gt_channels_to_last (&source->settings, &result, n_points);
}

/* Checking */

static void
spread_over_axes (GtJob *job, const char *name, int *values, int *count, int ndim)
{
  if (*count != 1 && *count != ndim)
    gt_job_fail (job, VALUE, "%s has %d values, but there are %d spatial axes", name, *count, ndim);
  for (int d = *count; d < ndim; d++)
    values[d] = values[0];
  *count = ndim;
}

static gboolean
has_odd_bound (const GtSource *source)
{
  return gt_source_has_bound (source, GTENSOR_BOUND_DST1)
         || gt_source_has_bound (source, GTENSOR_BOUND_DST2) || slides (source);
}

static void
check_bounds_and_channels (GtJob *job, const GtSource *source, const GtView *image)
{
  gint64 channels =
      gt_source_channel_axes (source) == 1 ? source->samples.shape[source->samples.rank - 1] : 0;

  for (int d = 0; d < source->ndim; d++)
    if ((source->settings.bounds[d] == GTENSOR_BOUND_SLIDING) != slides (source))
      gt_job_fail (job, VALUE, "bound 'sliding' applies to all axes at once, not to some");
  if (source->settings.labels && has_odd_bound (source))
    gt_job_fail (job, VALUE, "labels cannot be negated, as the bounds dst1, dst2 and sliding do");
  if (slides (source) && channels != source->ndim)
    gt_job_fail (job, VALUE, "bound 'sliding' needs one axis of %d channels, which shape %s lacks",
                 source->ndim, GT_VIEW_SHAPE_TEXT (image));
  if (source->settings.alpha && channels < 2)
    gt_job_fail (job, VALUE, "alpha needs one axis of at least 2 channels, which shape %s lacks",
                 GT_VIEW_SHAPE_TEXT (image));
}

/* Whether float32's rounding, amplified by the prefilter, would show in the result. */
static gboolean
filter_needs_doubles (const GtSource *source)
{
  GtensorDtype dtype = source->settings.dtype;
  double allowed =
      gt_dtype_is_integer (dtype) && gt_dtype_size (dtype) == 2 ? 1.0 / G_MAXUINT16 : 1e-4;
  double noise = FLT_EPSILON;

  for (int d = 0; d < source->ndim; d++)
    if (gt_source_filters_axis (source, d))
      noise *= gt_prefilter_amplification (source->settings.orders[d]);
  return noise > allowed;
}

void
gt_source_choose_dtype (GtJob *job, GtSource *source, gboolean sums)
{
  GtSettings *settings = &source->settings;
  GtensorDtype image_dtype = source->image_dtype;

  if (sums && (settings->labels || settings->alpha))
    gt_job_fail (job, VALUE, "%s is not linear, so it has no adjoint or gradient",
                 settings->labels ? "labels" : "alpha");
  if (settings->dtype == GTENSOR_DTYPE_AUTO)
    settings->dtype =
        sums && !gt_dtype_is_float (image_dtype) ? GTENSOR_DTYPE_FLOAT32 : image_dtype;
  gt_job_fill_element (job, settings->dtype, settings->fill);

  gboolean picks = gt_source_highest_order (source) == 0 && settings->dtype == image_dtype
                   && !has_odd_bound (source);
  source->is_precise =
      (sums || !(picks || settings->labels))
      && !(gt_dtype_fits_float (image_dtype) && gt_dtype_fits_float (settings->dtype));

  /* Dividing by an alpha of 1 magnifies an error as much as 16 bits do. */
  source->is_precise |= settings->alpha && gt_source_highest_order (source) > 1
                        && gt_dtype_is_integer (image_dtype) && gt_dtype_size (image_dtype) == 2;
  source->in_double = source->is_precise || filter_needs_doubles (source);
}

GtSource
gt_source_open (GtJob *job, const GtSettings *given, const GtView *image, int ndim, gboolean sums)
{
  GtSource source = { .settings = *given, .ndim = ndim, .image_dtype = image->dtype };
  GtSettings *settings = &source.settings;

  if (ndim < 1)
    gt_job_fail (job, VALUE, "the grid, matrix or shape must describe at least one spatial axis");
  if (ndim > image->rank - settings->batch_dims)
    gt_job_fail (job, VALUE,
                 "an image of shape %s has too few axes for the %d spatial ones that the grid, "
                 "matrix or shape describes, after %d batch axes",
                 GT_VIEW_SHAPE_TEXT (image), ndim, settings->batch_dims);
  if (!gt_job_ok (job))
    return (GtSource){ .samples.dtype = GTENSOR_DTYPE_UINT8 };

  spread_over_axes (job, "order", settings->orders, &settings->n_orders, ndim);
  spread_over_axes (job, "bound", (int *) settings->bounds, &settings->n_bounds, ndim);
  source.samples = gt_channels_to_last (settings, image, ndim);
  check_bounds_and_channels (job, &source, image);

  settings->prefilter &= !settings->labels;
  settings->alpha &= !settings->labels && gt_source_highest_order (&source) > 0;

  gt_source_choose_dtype (job, &source, sums);
  return source;
}

GtSource
gt_source_begin (GtJob *job, GtensorResampler *resampler, gpointer input, int ndim, gboolean sums)
{
  GtSettings settings = gt_resampler_settings (resampler);

  if (GTENSOR_IS_SPLINE (input))
    {
      gt_job_begin (job, resampler, gt_spline_device (input));
      return gt_source_open_spline (job, &settings, input, ndim, sums);
    }

  gt_job_begin (job, resampler, gtensor_tensor_get_device (input));
  GtView image = gt_job_input (job, input, "image");
  return gt_source_open (job, &settings, &image, ndim, sums);
}

/* Preparing */

GtAlpha
gt_source_alpha (const GtSource *source)
{
  double fill = source->settings.fill;

  return (GtAlpha){
    /* With this scale, a pixel that is all fill stays so. */
    .scale = isnormal ((float) fill) ? 1 / fill : 1,
    .transparent = !gt_dtype_is_float (source->image_dtype) ? 1e-3
                   : source->is_precise                     ? 1e-12
                                                            : 1e-6,
  };
}

static void
weigh_alpha (GtJob *job, const GtSource *source, const GtView *target, const GtView *pixels,
             gboolean divide)
{
  if (!gt_job_ok (job))
    return;

  int last = pixels->rank - 1;
  GtView to = gt_view_select (target, last, 0), from = gt_view_select (pixels, last, 0);
  GtAlphaPlan plan = {
    .in_double = source->in_double,
    .target = target->data,
    .source = pixels->data,
    .target_dtype = target->dtype,
    .source_dtype = pixels->dtype,
    .pixels = gt_loop_new_unordered (2, (const GtView *[]){ &to, &from }),
    .channels = pixels->shape[last],
    .channel_strides = { [GT_TARGET] = target->strides[last], [GT_SOURCE] = pixels->strides[last] },
    .divide = divide,
    .alpha = gt_source_alpha (source),
  };

  GT_JOB_RUN (job, weigh_alpha, &plan);
}

static void
convert_samples (GtJob *job, GtSource *source, GtensorDtype dtype)
{
  GtView converted =
      gt_source_new_like (job, source, &source->samples, dtype, source->samples.shape);

  gt_job_copy_rounded (job, &converted, &source->samples);
  source->samples = converted;
}

/* Copying bits needs one dtype, and between the 64-bit integers nothing else is exact. */
static gboolean
needs_result_dtype (const GtSource *source)
{
  GtensorDtype from = source->samples.dtype, to = source->settings.dtype;
  gboolean both_wide = gt_dtype_is_integer (from) && gt_dtype_is_integer (to)
                       && gt_dtype_size (from) + gt_dtype_size (to) == 16;

  return from != to
         && (source->settings.labels || (both_wide && gt_source_highest_order (source) == 0));
}

/* Saturating would make up a label, so the double above the highest 64-bit integer will not do. */
static void
check_labels_fit (GtJob *job, const GtSource *source)
{
  const GtView *labels = &source->samples;
  GtensorDtype dtype = source->settings.dtype;
  GtElement ends[2];
  gboolean has_numbers = gt_job_extremes (job, labels, FALSE, ends);

  for (int i = 0; i < 2 && gt_view_size (labels) > 0; i++)
    {
      double label = has_numbers ? gt_load_real (labels->dtype, ends, i) : NAN;

      if (!gt_dtype_holds (dtype, label)
          || (gt_dtype_is_integer (dtype) && label >= gt_dtype_highest (dtype) + 1))
        gt_job_fail (job, VALUE, "the result's dtype %s cannot hold the label %g",
                     gtensor_dtype_get_name (dtype), label);
    }
}

/* Whether a label between two that `to` holds may still be rounded to another. */
static gboolean
may_round_labels (GtensorDtype from, GtensorDtype to)
{
  if (to == GTENSOR_DTYPE_FLOAT64)
    return gt_dtype_is_wide_integer (from);
  if (to == GTENSOR_DTYPE_FLOAT32)
    return !gt_dtype_fits_float (from);
  return gt_dtype_is_float (from) || gt_dtype_is_float (to);
}

static void
check_labels_kept (GtJob *job, const GtView *labels, const GtView *converted)
{
  const gboolean keeps_nans = gt_dtype_is_float (converted->dtype);

  if (!may_round_labels (labels->dtype, converted->dtype))
    return;

  const GtView back = gt_job_new_like (job, labels, labels->dtype, labels->shape);
  gt_job_copy (job, &back, converted);

  const gint64 changed = gt_job_count_unequal (job, labels, &back);
  if (changed > 0 && (!keeps_nans || changed > gt_job_count_unequal (job, labels, labels)))
    gt_job_fail (job, VALUE, "the result's dtype %s cannot hold every label exactly",
                 gtensor_dtype_get_name (converted->dtype));
  gt_job_drop (job, &back);
}

void
gt_source_prepare (GtJob *job, GtSource *source, gint64 n_points, guint axes)
{
  const GtView *samples = &source->samples;

  if (!gt_job_ok (job))
    return;
  for (int d = 0; d < source->ndim; d++)
    if (gt_source_length (source, d) == 0)
      gt_job_fail (job, VALUE, "cannot sample an image whose spatial axis %d is empty", d);

  if (needs_result_dtype (source) && source->settings.labels)
    {
      const GtView labels = *samples;

      check_labels_fit (job, source);
      convert_samples (job, source, source->settings.dtype);
      check_labels_kept (job, &labels, samples);
    }
  else if (needs_result_dtype (source))
    convert_samples (job, source, source->settings.dtype);
  if (source->is_prepared || !gt_job_ok (job))
    return;
  source->is_prepared = TRUE;

  if (gt_loop_new (gt_source_first_channel_axis (source), samples->rank, 1, &samples).rank > 1)
    source->samples = gt_job_duplicate (job, samples, samples->dtype);

  if (source->settings.alpha)
    {
      const GtView straight = *samples;

      source->samples = gt_source_new_like (job, source, &straight, gt_source_real_dtype (source),
                                            straight.shape);
      weigh_alpha (job, source, samples, &straight, FALSE);
    }

  gt_prefilter (job, source, axes);

  /* Only reals have tuned kernels above order 1, so converting pays unless the points are few. */
  if (gt_source_highest_order (source) > 1 && !source->settings.labels
      && n_points > gt_view_size (samples) / 256)
    gt_source_make_real (job, source);
}

void
gt_source_make_real (GtJob *job, GtSource *source)
{
  if (source->samples.dtype != gt_source_real_dtype (source))
    convert_samples (job, source, gt_source_real_dtype (source));
}

GtView
gt_source_canvas (GtJob *job, const GtSource *source, const GtView *result)
{
  return source->settings.alpha
             ? gt_job_new_like (job, result, gt_source_real_dtype (source), result->shape)
             : *result;
}

void
gt_source_finish (GtJob *job, const GtSource *source, const GtView *canvas, const GtView *result)
{
  if (source->settings.alpha)
    weigh_alpha (job, source, result, canvas, TRUE);
}

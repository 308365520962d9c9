/* The image side of a resampling call: its settings, checked, and its samples, prepared.
 *
 * Past this point every view has its channels last, whatever the caller's layout. */

#pragma once

#include "gtensor/gtensor-job-private.h"
#include "gtensor/ops/resample/settings.h"

typedef struct
{
  GtSettings settings; /* with an order and a bound for each axis, and a concrete dtype */
  int ndim;

  GtView samples; /* (*batch, *spatial, *channels), or the coefficients made from them */
  int margins[GTENSOR_MAX_RANK];
  GtensorDtype image_dtype;

  gboolean in_double;
  gboolean is_precise;  /* whether the data, and not only the filter's gain, needs doubles */
  gboolean is_prepared; /* weighted by alpha and prefiltered, where the settings ask for it */
  gboolean is_finite;
} GtSource;

/* Checks settings against an image in the caller's layout. Results are of the image's dtype by
 * default, or with `sums` of a float dtype. */
GtSource gt_source_open (GtJob *job, const GtSettings *given, const GtView *image, int ndim,
                         gboolean sums);

/* Begins a job on an image or a spline, whichever `input` is, and opens it. */
GtSource gt_source_begin (GtJob *job, GtensorResampler *resampler, gpointer input, int ndim,
                          gboolean sums);

/* Opens a spline, with those of `settings` that were chosen. */
GtSource gt_source_open_spline (GtJob *job, const GtSettings *settings, GtensorSpline *spline,
                                int ndim, gboolean sums);
GtensorDevice *gt_spline_device (GtensorSpline *spline);

/* Checks the fill and settles the dtype and precision. */
void gt_source_choose_dtype (GtJob *job, GtSource *source, gboolean sums);

/* Readies the samples for about `n_points` points, and prefilters the axes in the mask `axes`. */
void gt_source_prepare (GtJob *job, GtSource *source, gint64 n_points, guint axes);

#define GT_ALL_AXES G_MAXUINT

/* Replaces samples of any other dtype by a copy in reals. */
void gt_source_make_real (GtJob *job, GtSource *source);

static inline int
gt_source_first_channel_axis (const GtSource *source)
{
  return source->settings.batch_dims + source->ndim;
}

static inline int
gt_source_channel_axes (const GtSource *source)
{
  return source->samples.rank - gt_source_first_channel_axis (source);
}

static inline gint64
gt_source_length (const GtSource *source, int d)
{
  return source->samples.shape[source->settings.batch_dims + d] - 2 * source->margins[d];
}

static inline GtensorDtype
gt_source_real_dtype (const GtSource *source)
{
  return source->in_double ? GTENSOR_DTYPE_FLOAT64 : GTENSOR_DTYPE_FLOAT32;
}

int gt_source_highest_order (const GtSource *source);
double gt_source_channels (const GtSource *source);
gboolean gt_source_has_bound (const GtSource *source, GtensorBound bound);
gboolean gt_source_filters_axis (const GtSource *source, int d);

/* Whether whole coordinates along an axis give the samples as they are now. */
gboolean gt_source_interpolates (const GtSource *source, int d);

/* The fill if it stands in for samples, as under the zero bound, and otherwise 0. */
double gt_source_tap_fill (const GtSource *source);

/* How far the domain goes beyond the centres of the first and last samples. */
double gt_source_beyond_centres (const GtSource *source);

/* How the samples in memory, margins included, continue along an axis. Not for `sliding`. */
GtExtension gt_source_extension (const GtSource *source, int d);

/* The samples without their margins. */
GtView gt_source_interior (const GtSource *source);

/* `sliding` treats each channel by itself, with ordinary bounds; otherwise there is one part. */
int gt_source_parts (const GtSource *source);
GtSource gt_source_part (const GtSource *source, int part);
GtView gt_source_part_of (const GtSource *source, const GtView *view, int part);

/* Between the caller's layout and ours, for a view with `n_middle` spatial or point axes. */
GtView gt_channels_to_last (const GtSettings *settings, const GtView *view, int n_middle);
GtView gt_channels_to_callers (const GtSettings *settings, const GtView *view, int n_middle);

/* The shape, in the caller's layout, of values at `points`. Returns the rank, which may be too
 * high; `shape` has room for twice the limit. */
int gt_source_value_shape (const GtSource *source, int n_points, const gint64 *points,
                           gint64 *shape);

/* Gives a dense view row-major strides, on its axes of length 1 too. */
void gt_lay_out_in_order (GtView *view);

/* Like gt_job_new_like() for a view with its channels last, but keeps the channel axes in one run,
 * which is how kernels see them. */
GtView gt_source_new_like (GtJob *job, const GtSource *source, const GtView *like,
                           GtensorDtype dtype, const gint64 *shape);

/* The same for the samples, but the spatial axes in the mask go before the others. That suits short
 * ones, whose slices are then dense. */
GtView gt_source_new_with_axes_first (GtJob *job, const GtSource *source, guint axes,
                                      GtensorDtype dtype, const gint64 *shape);

/* The job's output for values at `points`. */
GtView gt_source_output (GtJob *job, const GtSource *source, GtensorTensor *out, int n_points,
                         const gint64 *points);

GtAlpha gt_source_alpha (const GtSource *source);

/* Sampling writes to a canvas, which is the result itself unless alpha has to be divided out. */
GtView gt_source_canvas (GtJob *job, const GtSource *source, const GtView *result);
void gt_source_finish (GtJob *job, const GtSource *source, const GtView *canvas,
                       const GtView *result);

#include "gtensor/ops/resample/thin.h"

#include "gtensor/ops/fill.h"

enum
{
  FEWEST_FOR_COPY = 4096, /* values */
  MOST_SAMPLES_PER_VALUE = 8,
};

/* Idle axes */

/* A source and its result, with a D x (D + 1) matrix between them. */
typedef struct
{
  GtSource source;
  GtView result;
  double matrix[GTENSOR_MAX_RANK * (GTENSOR_MAX_RANK + 1)];
} Warp;

static gboolean
is_idle (const Warp *warp, int d)
{
  const GtSource *source = &warp->source;
  const int ndim = source->ndim, columns = ndim + 1;
  const gint64 *lengths = warp->result.shape + source->settings.batch_dims;
  gboolean idle = gt_source_interpolates (source, d) && lengths[d] == gt_source_length (source, d)
                  && warp->matrix[d * columns + ndim] == 0;

  for (int other = 0; other < ndim; other++)
    idle &= (lengths[other] == 1 || warp->matrix[d * columns + other] == (other == d))
            && (lengths[d] == 1 || warp->matrix[other * columns + d] == (other == d));
  return idle;
}

static gboolean
is_densest (const GtSource *source, const GtView *view, int d)
{
  const int first = source->settings.batch_dims;
  gboolean densest = view->shape[first + d] > 1;

  for (int axis = first; axis < first + source->ndim; axis++)
    densest &=
        view->shape[axis] == 1 || gt_abs (view->strides[axis]) >= gt_abs (view->strides[first + d]);
  return densest;
}

static GtView
move_axis (const GtView *view, int axis, int place)
{
  int axes[GTENSOR_MAX_RANK];

  for (int i = 0, next = 0; i < view->rank; i++)
    {
      next += next == axis;
      axes[i] = i == place ? axis : next++;
    }
  return gt_view_permute (view, axes);
}

/* Makes a spatial axis the last batch axis, or the only channel axis. */
static Warp
without_axis (const Warp *warp, int d, gboolean to_channels)
{
  Warp rest = *warp;
  GtSettings *settings = &rest.source.settings;
  const int ndim = warp->source.ndim, axis = settings->batch_dims + d;
  const int place = to_channels ? warp->result.rank - 1 : settings->batch_dims++;

  rest.source.samples = move_axis (&warp->source.samples, axis, place);
  rest.result = move_axis (&warp->result, axis, place);
  rest.source.ndim = settings->n_orders = settings->n_bounds = ndim - 1;
  for (int i = d; i < ndim - 1; i++)
    {
      settings->orders[i] = settings->orders[i + 1];
      settings->bounds[i] = settings->bounds[i + 1];
      rest.source.margins[i] = rest.source.margins[i + 1];
    }

  for (int i = 0, kept = 0; i < ndim * (ndim + 1); i++)
    if (i / (ndim + 1) != d && i % (ndim + 1) != d)
      rest.matrix[kept++] = warp->matrix[i];
  return rest;
}

static void
drop_if_idle (const GtJob *job, Warp *warp, int d)
{
  const GtSource *source = &warp->source;

  if (source->ndim == 1 || gt_source_parts (source) > 1 || !is_idle (warp, d))
    return;

  /* Kernels are quick with channels that lie together, and with images that lie apart. */
  gboolean densest = is_densest (source, &source->samples, d);
  if (densest != is_densest (source, &warp->result, d)
      || (densest && gt_source_channel_axes (source) > 0))
    return;

  /* A GPU's threads take a point each, so they are slow with many channels. */
  if (densest && job->device != gtensor_device_get_cpu () && gt_source_length (source, d) > GT_RGBA)
    return;

  /* These two depend on all axes. */
  Warp rest = without_axis (warp, d, densest);
  if (gt_source_highest_order (&rest.source) == gt_source_highest_order (source)
      && gt_source_has_bound (&rest.source, GTENSOR_BOUND_ZERO)
             == gt_source_has_bound (source, GTENSOR_BOUND_ZERO))
    *warp = rest;
}

void
gt_pull_by_matrix (GtJob *job, const GtSource *source, const double *matrix, double tie_tolerance,
                   const GtView *result)
{
  Warp warp = { .source = *source, .result = *result };
  GtLocations points = { .matrices = warp.matrix, .n_matrices = 1, .tie_tolerance = tie_tolerance };

  memcpy (warp.matrix, matrix, source->ndim * (source->ndim + 1) * sizeof (double));
  for (int d = source->ndim - 1; d >= 0; d--)
    drop_if_idle (job, &warp, d);
  gt_pull (job, &warp.source, &points, &warp.result);
}

/* Short axes */

/* What to add at each end of an axis so that it is as long as the window, and the bound continues
 * it as before. */
static int
extra_margin (const GtSource *source, int d)
{
  const GtExtension extension = gt_source_extension (source, d);
  const int order = gt_source_highest_order (source);
  const gint64 missing = (order == 0 ? 1 : order / 2 * 2 + 2) - extension.length;
  const gint64 repeat = extension.slope < 0 ? extension.period / 2 : extension.period;

  if (missing <= 0 || extension.sign < 0)
    return 0;
  return (int) gt_round_up (gt_ceil_div (missing, 2), MAX (repeat, 1));
}

gboolean
gt_source_is_thin (const GtSource *source, const GtView *values)
{
  const GtensorDtype dtype = source->samples.dtype;
  gboolean thin = FALSE;

  if (gt_view_size (values)
          < MAX (FEWEST_FOR_COPY, gt_view_size (&source->samples) / MOST_SAMPLES_PER_VALUE)
      || source->ndim > GT_TUNED_RANK || gt_source_has_bound (source, GTENSOR_BOUND_SLIDING))
    return FALSE;

  for (int d = 0; d < source->ndim; d++)
    thin |= extra_margin (source, d) > 0;

  /* The margins have to hold the fill as well as the result does. */
  double fill = gt_source_tap_fill (source);
  return thin && gt_dtype_holds (dtype, fill)
         && (fill == 0 || dtype == source->settings.dtype || dtype == gt_source_real_dtype (source)
             || !gt_dtype_is_float (dtype));
}

/* Memory for the samples with more margins. Short axes go before the others, which makes their
 * slices quick to copy. */
static GtSource
new_thickened (GtJob *job, const GtSource *source)
{
  const int first = source->settings.batch_dims;
  GtSource thick = *source;
  GtView like = source->samples;
  gint64 widest = 0;

  for (int axis = 0; axis < like.rank; axis++)
    like.strides[axis] = 2 * gt_abs (like.strides[axis]);
  for (int d = 0; d < source->ndim; d++)
    if (extra_margin (source, d) == 0)
      widest = MAX (widest, like.strides[first + d]);

  for (int d = 0; d < source->ndim; d++)
    if (extra_margin (source, d) > 0)
      {
        thick.margins[d] += extra_margin (source, d);
        like.shape[first + d] += 2 * extra_margin (source, d);
        like.strides[first + d] = widest + 1;
      }
  thick.samples = gt_source_new_like (job, source, &like, like.dtype, like.shape);
  return thick;
}

/* The part of a thickened view that is the source's own along the axes from `first` on. */
static GtView
own_part (const GtSource *source, const GtView *view, int first)
{
  GtView part = *view;

  for (int d = first; d < source->ndim; d++)
    {
      int axis = source->settings.batch_dims + d;

      part = gt_view_slice (&part, axis, extra_margin (source, d), source->samples.shape[axis], 1);
    }
  return part;
}

/* Adds one slice of reals to another. */
static void
add_slice (GtJob *job, const GtSource *source, const GtView *target, const GtView *slice)
{
  GtLineEndPlan plan = {
    .in_double = source->in_double,
    .data = target->data,
    .lines = gt_loop_new_unordered (1, &target),
    .stride = (slice->data - target->data) / gt_dtype_size (target->dtype),
    .count = 2,
    .scale = 1,
  };

  GT_JOB_RUN (job, sum_line_ends, &plan);
}

/* Sets each new slice along an axis to the one that the bound maps it to, or adds it to that one.
 */
static void
relate_margins (GtJob *job, const GtSource *source, const GtView *thick, int d, gboolean adjoint)
{
  const int axis = source->settings.batch_dims + d, margin = extra_margin (source, d);
  const GtExtension extension = gt_source_extension (source, d);
  const GtView view = own_part (source, thick, d + 1);

  for (gint64 i = 0; i < 2 * margin && gt_job_ok (job); i++)
    {
      int sign;
      gint64 place = i < margin ? i : extension.length + i;
      GtView slice = gt_view_select (&view, axis, place);
      GtView own =
          gt_view_select (&view, axis, margin + gt_fold (extension, place - margin, &sign));

      if (adjoint && sign != 0)
        add_slice (job, source, &own, &slice);
      else if (sign != 0)
        gt_job_copy (job, &slice, &own);
      else if (!adjoint)
        gt_job_fill (job, &slice, gt_source_tap_fill (source));
    }
}

void
gt_sample_thickened (GtJob *job, const GtSource *source, GtSampleMode mode,
                     const GtLocations *points, const GtView *values, const GtView *gradient)
{
  const GtSource thick = new_thickened (job, source);

  if (!gt_job_ok (job))
    return;

  const GtView own = own_part (source, &thick.samples, 0);
  if (mode == GT_SAMPLE_PUSH)
    {
      gt_job_fill (job, &thick.samples, 0);
      gt_sample (job, &thick, mode, points, values, gradient);
      for (int d = source->ndim - 1; d >= 0; d--)
        relate_margins (job, source, &thick.samples, d, TRUE);
      gt_job_copy (job, &source->samples, &own);
    }
  else
    {
      gt_job_copy (job, &own, &source->samples);
      for (int d = 0; d < source->ndim; d++)
        relate_margins (job, source, &thick.samples, d, FALSE);
      gt_sample (job, &thick, mode, points, values, gradient);
    }
  gt_job_drop (job, &thick.samples);
}

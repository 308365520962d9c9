#include "gtensor/ops/resample/thin.h"

#include "gtensor/ops/fill.h"

enum
{
  FEWEST_FOR_COPY = 4096, /* values */
  MOST_SAMPLES_PER_VALUE = 8,
};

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

/* Memory for the samples with more margins. */
static GtSource
new_thickened (GtJob *job, const GtSource *source)
{
  GtSource thick = *source;
  GtView padded = source->samples;
  guint short_axes = 0;

  for (int d = 0; d < source->ndim; d++)
    {
      thick.margins[d] += extra_margin (source, d);
      padded.shape[source->settings.batch_dims + d] += 2 * extra_margin (source, d);
      short_axes |= (extra_margin (source, d) > 0) << d;
    }
  thick.samples =
      gt_source_new_with_axes_first (job, source, short_axes, padded.dtype, padded.shape);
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

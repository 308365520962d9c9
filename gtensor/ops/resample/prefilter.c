#include "gtensor/ops/resample/prefilter.h"

/* The roots inside the unit circle of each order's sampled B-spline, the largest first. */
static const double poles[8][3] = {
  [2] = { -0.1715728752538099 },
  [3] = { -0.2679491924311227 },
  [4] = { -0.36134122590022016, -0.013725429297339121 },
  [5] = { -0.4305753470999738, -0.04309628820326465 },
  [6] = { -0.48829458930304476, -0.08167927107623751, -0.0014141518083258177 },
  [7] = { -0.5352804307964382, -0.12255461519232669, -0.009148694809608277 },
};

double
gt_prefilter_amplification (int order)
{
  double amplitude = 1;

  for (int p = 0; p < order / 2; p++)
    amplitude *= (1 - poles[order][p]) / (1 + poles[order][p]);
  return amplitude * amplitude;
}

/* The distance over which a sample's influence falls to `share`. */
static int
decay_length (int order, double share)
{
  return (int) ceil (log (share) / log (-poles[order][0]));
}

/* Periodic bounds give periodic coefficients. Under the others, coefficients beyond an end only
 * settle gradually, and those that have not yet are stored. */
static int
margin_of (const GtSource *source, int d)
{
  GtensorBound bound = source->settings.bounds[d];

  if (!gt_source_filters_axis (source, d)
      || (bound != GTENSOR_BOUND_ZERO && bound != GTENSOR_BOUND_REPLICATE))
    return 0;
  return decay_length (source->settings.orders[d], source->is_precise ? 1e-12 : 8e-6);
}

GtView
gt_prefilter_pad (GtSource *source, guint axes)
{
  GtView padded = source->samples;

  for (int d = 0; d < source->ndim; d++)
    if (axes >> d & 1)
      {
        source->margins[d] = margin_of (source, d);
        padded.shape[source->settings.batch_dims + d] += 2 * source->margins[d];
      }
  return padded;
}

static GtLoop
lines_along (int axis, const GtView *target, const GtView *source)
{
  GtView target_lines = gt_view_select (target, axis, 0);
  GtView source_lines = gt_view_select (source, axis, 0);

  return gt_loop_new_unordered (2, (const GtView *[]){ &target_lines, &source_lines });
}

/* `target` is as much longer than `samples` as it has margins. */
static void
filter_axis (GtJob *job, const GtSource *source, int d, const GtView *target, const GtView *samples,
             gint32 *not_finite)
{
  int axis = source->settings.batch_dims + d, order = source->settings.orders[d];

  for (int part = 0;
       part < gt_source_parts (source) && gt_job_ok (job) && gt_view_size (target) > 0; part++)
    {
      GtView to = gt_source_part_of (source, target, part),
             from = gt_source_part_of (source, samples, part);
      GtFilterPlan plan = {
        .in_double = source->in_double,
        .target = to.data,
        .source = from.data,
        .source_dtype = from.dtype,
        .lines = lines_along (axis, &to, &from),
        .target_stride = to.strides[axis],
        .source_stride = from.strides[axis],
        .in_place = to.buffer == from.buffer,
        .extension =
            gt_extension (gt_source_part (source, part).settings.bounds[d], from.shape[axis]),
        .margin = (int) (to.shape[axis] - from.shape[axis]) / 2,
        .fill = gt_source_tap_fill (source),
        .n_poles = order / 2,
        .gain = 1,
        .horizon = decay_length (order, source->is_precise ? 1e-15 : 2e-7),
        .not_finite = not_finite,
      };

      for (int p = 0; p < plan.n_poles; p++)
        {
          plan.poles[p] = poles[order][p];
          plan.gain *= (1 - plan.poles[p]) * (1 - plan.poles[p]);
        }
      GT_JOB_RUN (job, filter, &plan);
    }
}

/* The axes to filter, the densest first, while the other axes have no margins to go through yet. */
static int
list_axes (const GtSource *source, guint mask, int *listed)
{
  int order[GTENSOR_MAX_RANK], count = 0;

  gt_view_memory_order (&source->samples, order);
  for (int i = source->samples.rank - 1; i >= 0; i--)
    {
      int d = order[i] - source->settings.batch_dims;

      if (d >= 0 && d < source->ndim && mask >> d & 1 && gt_source_filters_axis (source, d))
        listed[count++] = d;
    }
  return count;
}

/* Filters `samples` into the samples of `result`, axis by axis. */
static void
filter_axes (GtJob *job, const GtSource *result, const GtView *samples, const int *axes, int count)
{
  GtView from = *samples;
  GtSource done = *result;

  if (!isfinite (gt_source_tap_fill (result)))
    gt_job_fail (
        job, VALUE,
        "the prefilter would spread fill %g over the image: use a finite fill, order 1, or "
        "another bound with a domain",
        result->settings.fill);

  gint32 *not_finite = gt_dtype_is_float (result->image_dtype) ? gt_job_new_flag (job) : NULL;
  for (int i = 0; i < count; i++)
    {
      done.margins[axes[i]] = 0;
      GtView to = gt_source_interior (&done);

      gt_job_set_stage (job, GT_PREFILTER_SHARE * i / count, GT_PREFILTER_SHARE * (i + 1) / count);
      filter_axis (job, result, axes[i], &to, &from, not_finite);
      from = to;
    }
  gt_job_set_stage (job, GT_PREFILTER_SHARE, 1);

  if (not_finite && gt_job_read_flag (job))
    gt_job_fail (
        job, VALUE,
        "the image has non-finite values (NaN, infinite or nearly so), which the prefilter would "
        "spread over it: replace them, use order 0 or 1, or turn prefilter off");
}

void
gt_prefilter (GtJob *job, GtSource *source, guint axes)
{
  const GtView samples = source->samples;
  int listed[GTENSOR_MAX_RANK];
  guint mostly_margin = 0;

  if (!gt_job_ok (job) || list_axes (source, axes, listed) == 0)
    return;

  const GtView padded = gt_prefilter_pad (source, axes);
  for (int d = 0; d < source->ndim; d++)
    mostly_margin |= (2 * source->margins[d] > samples.shape[source->settings.batch_dims + d]) << d;
  source->samples = gt_source_new_with_axes_first (job, source, mostly_margin,
                                                   gt_source_real_dtype (source), padded.shape);
  source->is_finite = TRUE;
  if (gt_job_ok (job))
    filter_axes (job, source, &samples, listed, list_axes (source, axes, listed));
}

void
gt_prefilter_in_place (GtJob *job, const GtSource *source, guint axes)
{
  int listed[GTENSOR_MAX_RANK];
  int count = gt_job_ok (job) ? list_axes (source, axes, listed) : 0;

  if (count > 0)
    filter_axes (job, source, &source->samples, listed, count);
}

/* Sets the interior's first and last samples along an axis to `scale` times their sum with the
 * margin next to them. */
static void
sum_line_ends (GtJob *job, const GtSource *source, int d, const GtView *view, double scale)
{
  int axis = source->settings.batch_dims + d, margin = source->margins[d];

  for (int side = 0; side < 2; side++)
    {
      GtView end = gt_view_slice (view, axis, side ? view->shape[axis] - 1 - margin : margin, 1, 1);
      GtLineEndPlan plan = {
        .in_double = source->in_double,
        .data = end.data,
        .lines = lines_along (axis, &end, &end),
        .stride = side ? view->strides[axis] : -view->strides[axis],
        .count = margin + 1,
        .scale = scale,
      };
      GT_JOB_RUN (job, sum_line_ends, &plan);
    }
}

/* The filter is its own transpose, except that dct1 counts the end samples once where it counts
 * others twice, and that replicate copied them into the margins. */
void
gt_prefilter_transposed (GtJob *job, const GtSource *source)
{
  GtView view = source->samples;

  for (int d = 0; d < source->ndim && gt_job_ok (job); d++)
    {
      GtensorBound bound = source->settings.bounds[d];
      gboolean rescales = bound == GTENSOR_BOUND_DCT1 && gt_source_length (source, d) > 1;
      GtSource padded = *source;

      if (!gt_source_filters_axis (source, d))
        continue;

      /* Mirroring keeps what would spill out of the margin in it. */
      if (bound == GTENSOR_BOUND_REPLICATE)
        padded.settings.bounds[d] = GTENSOR_BOUND_DCT2;

      if (rescales)
        sum_line_ends (job, source, d, &view, 2);
      filter_axis (job, &padded, d, &view, &view, NULL);
      if (rescales || bound == GTENSOR_BOUND_REPLICATE)
        sum_line_ends (job, source, d, &view, rescales ? 0.5 : 1);

      view = gt_view_slice (&view, source->settings.batch_dims + d, source->margins[d],
                            gt_source_length (source, d), 1);
    }
}

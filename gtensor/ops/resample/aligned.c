#include "gtensor/ops/resample/aligned.h"

#include "gtensor/ops/resample/idle.h"
#include "gtensor/ops/resample/prefilter.h"
#include "gtensor/ops/resample/thin.h"

enum
{
  FEWEST_FOR_TABLES = 4096, /* elements of the result */
};

/* Beyond this, rows are mostly samples that no output needs. */
#define LARGEST_PLAIN_STEP 4.0
#define FARTHEST_ORIGIN 0x1p40

/* Order 0 must copy bits, which passes do where every output has a sample. A GPU picks a few bytes
 * more quickly point by point. */
static gboolean
passes_pick (const GtSource *source, const GtAlignment *alignment, const GtView *result)
{
  gboolean picks = result->dtype == source->samples.dtype
                   && (gt_device_is_host (result->device) || gt_dtype_size (result->dtype) > 1
                       || gt_source_channels (source) > GT_RGBA);

  for (int d = 0; d < source->ndim; d++)
    {
      const GtAxisMap *map = &alignment->maps[d];
      double last =
          map->origin + map->step * (double) (result->shape[source->settings.batch_dims + d] - 1);

      picks &= MIN (map->origin, last) > -0.5
               && MAX (map->origin, last) < (double) gt_source_length (source, d) - 0.501;
    }
  return picks;
}

/* Whether a GPU's tuned kernel for linear volumes beats passes, which pay for each row. */
static gboolean
points_are_quicker (const GtSource *source, const GtView *result)
{
  const GtView *samples = &source->samples;
  gboolean quicker = !gt_device_is_host (result->device) && source->ndim == 3
                     && samples->dtype == GTENSOR_DTYPE_FLOAT32 && result->dtype == samples->dtype
                     && gt_source_channels (source) == 1;

  for (int d = 0; d < source->ndim; d++)
    quicker &= source->settings.orders[d] == 1 && gt_source_length (source, d) > 3;
  return quicker;
}

static gboolean
passes_pay (const GtSource *source, const GtAlignment *alignment, const GtView *result)
{
  GtAxisPass passes[GTENSOR_MAX_RANK];
  int order = gt_source_highest_order (source);
  gint64 size = gt_view_size (result);

  /* With nothing to do, the prefilter is not needed, at any size. */
  if (order > 1 && alignment->moved == 0)
    return TRUE;
  if ((order == 0 ? !passes_pick (source, alignment, result) : source->settings.labels)
      || size < FEWEST_FOR_TABLES || gt_source_parts (source) > 1
      || points_are_quicker (source, result))
    return FALSE;

  /* Few lines get no table, and only a GPU's linear pass over one axis of reals gains without. */
  const gboolean needs_table = gt_device_is_host (result->device) || source->ndim > 1 || order != 1
                               || source->samples.dtype != gt_source_real_dtype (source);
  for (int d = 0; d < source->ndim; d++)
    if (fabs (alignment->maps[d].step) > LARGEST_PLAIN_STEP
        || fabs (alignment->maps[d].origin) > FARTHEST_ORIGIN
        || (needs_table && size / result->shape[source->settings.batch_dims + d] < 8))
      return FALSE;

  /* Linear sampling is too quick to make up for a copy, unless a CPU enlarges. */
  gt_plan_passes (source, alignment, passes);
  return order > 1 || gt_source_is_thin (source, result)
         || (alignment->may_copy && gt_device_is_host (result->device)
             && size > gt_view_size (&source->samples))
         || gt_passes_run_at_once (passes, result, &source->samples);
}

static void
pull_point_by_point (GtJob *job, GtSource *source, const GtAlignment *alignment,
                     const GtView *result)
{
  double matrix[GTENSOR_MAX_RANK * (GTENSOR_MAX_RANK + 1)] = { 0 };
  int columns = source->ndim + 1;

  for (int d = 0; d < source->ndim; d++)
    {
      matrix[d * columns + d] = alignment->maps[d].step;
      matrix[d * columns + source->ndim] = alignment->maps[d].origin;
    }
  gt_pull_by_matrix (job, source, matrix, alignment->tie_tolerance, result);
}

static void
fill_outside (GtJob *job, const GtSource *source, const GtAlignment *alignment,
              const GtView *canvas)
{
  for (int d = 0; d < source->ndim && gt_job_ok (job); d++)
    for (int side = 0; side < 2; side++)
      {
        const int axis = source->settings.batch_dims + d;
        const gint64 length = canvas->shape[axis];
        const gint64 count = gt_count_outside (source, &alignment->maps[d], d, length, side);
        const GtView slab = gt_view_slice (canvas, axis, side ? length - count : 0, count, 1);

        gt_job_fill (job, &slab, source->settings.fill);
      }
}

/* Whether the passes can take straight RGBA, which saves two images of floats. */
static gboolean
passes_weigh_alpha (const GtSource *source, const GtAxisPass *passes, const GtView *result)
{
  for (int d = 0; d < source->ndim; d++)
    if (gt_source_filters_axis (source, d))
      return FALSE;
  return source->settings.alpha && !source->is_prepared && !source->in_double
         && gt_source_parts (source) == 1 && gt_view_size (&source->samples) > 0
         && gt_passes_weigh_alpha (passes, result, &source->samples);
}

static void
run_passes (GtJob *job, GtSource *source, const GtAlignment *alignment, const GtView *result)
{
  GtAxisPass passes[GTENSOR_MAX_RANK];
  gboolean filters_result = FALSE;

  for (int d = 0; d < source->ndim; d++)
    filters_result |= alignment->antialiased >> d & 1 && gt_source_filters_axis (source, d);

  gt_plan_passes (source, alignment, passes);
  source->in_double |= alignment->antialiased && gt_sums_need_doubles (source, passes);
  if (passes_weigh_alpha (source, passes, result))
    {
      gt_apply_passes (job, source, passes, result, &source->samples);
      fill_outside (job, source, alignment, result);
      return;
    }

  gt_source_prepare (job, source, 0, alignment->moved & ~alignment->antialiased);

  GtView canvas = gt_source_canvas (job, source, result);
  GtSource smoothed = { .settings = source->settings,
                        .ndim = source->ndim,
                        .image_dtype = source->image_dtype,
                        .in_double = source->in_double,
                        .is_precise = source->is_precise };
  smoothed.samples =
      filters_result ? gt_job_new_like (job, result, gt_source_real_dtype (source), result->shape)
                     : canvas;

  for (int part = 0; part < gt_source_parts (source) && gt_job_ok (job); part++)
    {
      GtSource channel = gt_source_part (source, part);
      GtView target = gt_source_part_of (source, &smoothed.samples, part);

      gt_plan_passes (&channel, alignment, passes);
      gt_apply_passes (job, &channel, passes, &target, &channel.samples);
    }

  if (filters_result)
    {
      gt_prefilter_in_place (job, &smoothed, alignment->antialiased);
      gt_job_copy_rounded (job, &canvas, &smoothed.samples);
    }
  fill_outside (job, source, alignment, &canvas);
  gt_source_finish (job, source, &canvas, result);
}

static void
resample (GtJob *job, GtSource *source, const GtAlignment *alignment, const GtView *result)
{
  if (alignment->antialiased || passes_pay (source, alignment, result))
    run_passes (job, source, alignment, result);
  else
    pull_point_by_point (job, source, alignment, result);
}

void
gt_resample_aligned (GtJob *job, GtSource *source, const GtAxisMap *maps, gboolean antialias,
                     const GtView *result)
{
  if (!gt_job_ok (job) || gt_view_size (result) == 0)
    return;

  GtAlignment alignment = gt_classify_axes (source, maps, antialias, result);
  alignment.may_copy = gt_source_highest_order (source) == 1;
  resample (job, source, &alignment, result);
}

void
gt_warp (GtJob *job, GtSource *source, const double *matrices, gint64 n_matrices,
         gboolean antialias, const GtView *result)
{
  GtLocations points = { .matrices = matrices,
                         .n_matrices = n_matrices,
                         .tie_tolerance = GT_TIE_TOLERANCE };
  GtAxisMap maps[GTENSOR_MAX_RANK];
  gboolean aligned = n_matrices == 1;
  int ndim = source->ndim;

  if (!gt_job_ok (job) || gt_view_size (result) == 0)
    return;

  for (int d = 0; d < ndim && aligned; d++)
    {
      const double *row = matrices + d * (ndim + 1);

      maps[d] = (GtAxisMap){ row[d], row[ndim] };
      for (int column = 0; column < ndim; column++)
        aligned &= column == d || row[column] == 0;
      aligned &= !antialias
                 || (row[d] >= 0 && row[d] <= (double) gt_source_length (source, d)
                     && fabs (row[ndim]) <= FARTHEST_ORIGIN && !source->is_prepared);
    }

  if (aligned)
    {
      GtAlignment alignment = gt_classify_axes (source, maps, antialias, result);
      alignment.tie_tolerance = GT_TIE_TOLERANCE;
      resample (job, source, &alignment, result);
    }
  else if (antialias)
    gt_job_fail (
        job, VALUE,
        "antialias needs an image that is not prefiltered, and one matrix that only shifts "
        "it and scales it by positive steps no longer than its axes");
  else if (n_matrices == 1)
    gt_pull_by_matrix (job, source, matrices, GT_TIE_TOLERANCE, result);
  else
    gt_pull (job, source, &points, result);
}

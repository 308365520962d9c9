#include "gtensor/ops/resample/aligned.h"

#include "gtensor/ops/resample/idle.h"
#include "gtensor/ops/resample/prefilter.h"
#include "gtensor/ops/resample/separable.h"
#include "gtensor/ops/resample/thin.h"

enum
{
  FEWEST_FOR_TABLES = 4096, /* elements of the result */
  LONGEST_FLOAT_SUM = 2048, /* terms */
  LONGEST_16_BIT_SUM = 512,
};

/* Beyond this, rows are mostly samples that no output needs. */
#define LARGEST_PLAIN_STEP 4.0
#define FARTHEST_ORIGIN 0x1p40

GtAxisMap
gt_resize_map (GtensorAlign align, gint64 from, gint64 to)
{
  double n = (double) from, m = (double) to;

  if (align == GTENSOR_ALIGN_CENTERS && to > 1)
    return (GtAxisMap){ (n - 1) / (m - 1), 0 };
  return (GtAxisMap){ n / m, (n - m) / (2 * m) };
}

typedef struct
{
  const GtAxisMap *maps;
  double tie_tolerance;
  guint moved; /* a bit for each axis whose output is not simply its samples */
  guint antialiased;
  gboolean may_copy; /* linear warps promise not to */
} Alignment;

static Alignment
classify_axes (const GtSource *source, const GtAxisMap *maps, gboolean antialias,
               const GtView *result)
{
  Alignment alignment = { .maps = maps, .tie_tolerance = GT_TIE_TOLERANCE };

  for (int d = 0; d < source->ndim; d++)
    {
      gint64 length = result->shape[source->settings.batch_dims + d];
      int order = source->settings.orders[d];

      if (maps[d].step != 1 || maps[d].origin != 0 || length != gt_source_length (source, d)
          || !gt_source_interpolates (source, d))
        alignment.moved |= 1U << d;
      if (antialias && maps[d].step > 1 && order > 0 && !source->settings.labels)
        alignment.antialiased |= 1U << d;

      /* A resized coordinate that is not a tie is at least twice this far from one. */
      alignment.tie_tolerance = MIN (alignment.tie_tolerance, 0.25 / (double) length);
    }
  return alignment;
}

static void
plan_passes (const GtSource *source, const Alignment *alignment, GtAxisPass *passes)
{
  memset (passes, 0, GTENSOR_MAX_RANK * sizeof *passes);
  for (int d = 0; d < source->ndim; d++)
    {
      const GtAxisMap *map = &alignment->maps[d];
      int order = source->settings.orders[d];

      passes[source->settings.batch_dims + d] = (GtAxisPass){
        .active = alignment->moved >> d & 1,
        .table = {
          .extension = gt_source_extension (source, d),
          .order = order,
          .step = map->step,
          .origin = map->origin + source->margins[d] + (order == 0 ? alignment->tie_tolerance : 0),
          .stretch = alignment->antialiased >> d & 1 ? map->step : 1,
        },
      };
    }
}

static double
count_channels (const GtSource *source)
{
  double channels = 1;

  for (int axis = gt_source_first_channel_axis (source); axis < source->samples.rank; axis++)
    channels *= (double) source->samples.shape[axis];
  return channels;
}

/* Order 0 must copy bits, which passes do where every output has a sample. A GPU picks a few bytes
 * more quickly point by point. */
static gboolean
passes_pick (const GtSource *source, const Alignment *alignment, const GtView *result)
{
  gboolean picks = result->dtype == source->samples.dtype
                   && (gt_device_is_host (result->device) || gt_dtype_size (result->dtype) > 1
                       || count_channels (source) > GT_RGBA);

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
                     && count_channels (source) == 1;

  for (int d = 0; d < source->ndim; d++)
    quicker &= source->settings.orders[d] == 1 && gt_source_length (source, d) > 3;
  return quicker;
}

static gboolean
passes_pay (const GtSource *source, const Alignment *alignment, const GtView *result)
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
  plan_passes (source, alignment, passes);
  return order > 1 || gt_source_is_thin (source, result)
         || (alignment->may_copy && gt_device_is_host (result->device)
             && size > gt_view_size (&source->samples))
         || gt_passes_run_at_once (passes, result, &source->samples);
}

static void
pull_point_by_point (GtJob *job, GtSource *source, const Alignment *alignment, const GtView *result)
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

/* Fills the slabs at either end of an axis whose coordinates are outside the domain. */
static void
fill_ends (GtJob *job, const GtSource *source, const GtAxisMap *map, int d, const GtView *canvas)
{
  int axis = source->settings.batch_dims + d;
  gint64 length = canvas->shape[axis];
  double centre = (double) (gt_source_length (source, d) - 1) / 2;
  double radius = centre + gt_source_beyond_centres (source);

  for (int side = 0; side < 2; side++)
    {
      gint64 count = 0;

      while (
          count < length
          && fabs (map->step * (double) (side ? length - 1 - count : count) + map->origin - centre)
                 > radius)
        count++;

      GtView slab = gt_view_slice (canvas, axis, side ? length - count : 0, count, 1);
      gt_job_fill (job, &slab, source->settings.fill);
    }
}

static void
fill_outside (GtJob *job, const GtSource *source, const Alignment *alignment, const GtView *canvas)
{
  for (int d = 0; d < source->ndim && gt_job_ok (job); d++)
    fill_ends (job, source, &alignment->maps[d], d, canvas);
}

/* Whether one output can be a sum of so many terms that float32's rounding would show. A kernel
 * sums the taps of two axes in one go, unless one of them is a picture's columns. */
static gboolean
sums_need_doubles (const GtSource *source, const Alignment *alignment)
{
  GtAxisPass passes[GTENSOR_MAX_RANK];
  GtensorDtype dtype = source->settings.dtype;
  double most = 1, next = 1;

  plan_passes (source, alignment, passes);
  for (int d = 0; d < source->ndim; d++)
    {
      double taps = (double) gt_pass_taps (&passes[source->settings.batch_dims + d]);

      next = MAX (next, MIN (most, taps));
      most = MAX (most, taps);
    }

  double terms =
      source->ndim > 2 || count_channels (source) > GT_MOST_INTERLEAVED ? most * next : most;
  if (gt_dtype_is_integer (dtype) && gt_dtype_size (dtype) == 2)
    return terms > LONGEST_16_BIT_SUM;
  return terms > LONGEST_FLOAT_SUM;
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
run_passes (GtJob *job, GtSource *source, const Alignment *alignment, const GtView *result)
{
  GtAxisPass passes[GTENSOR_MAX_RANK];
  gboolean filters_result = FALSE;

  for (int d = 0; d < source->ndim; d++)
    if (alignment->antialiased >> d & 1)
      {
        filters_result |= gt_source_filters_axis (source, d);
        source->in_double |= alignment->maps[d].step > LONGEST_FLOAT_SUM;
      }
  source->in_double |= alignment->antialiased && sums_need_doubles (source, alignment);

  plan_passes (source, alignment, passes);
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

      plan_passes (&channel, alignment, passes);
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
resample (GtJob *job, GtSource *source, const Alignment *alignment, const GtView *result)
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

  Alignment alignment = classify_axes (source, maps, antialias, result);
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
      Alignment alignment = classify_axes (source, maps, antialias, result);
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

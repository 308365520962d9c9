#include "gtensor/ops/resample/resize-adjoint.h"

#include "gtensor/ops/resample/alignment.h"
#include "gtensor/ops/resample/prefilter.h"

/* A source whose prefilter leaves out the axes that are not in the mask. */
static GtSource
filtering_only (GtSource source, guint axes)
{
  for (int d = 0; d < source.ndim; d++)
    if (!(axes >> d & 1))
      source.settings.orders[d] = 1;
  return source;
}

static gboolean
filters (const GtSource *source)
{
  return source->settings.prefilter && gt_source_highest_order (source) > 1;
}

/* An antialiased resize ends with the prefilter. */
static GtView
filter_transposed (GtJob *job, const GtSource *image, guint axes, const GtView *values)
{
  GtSource output = *image;

  output.samples = *values;
  output = filtering_only (output, axes);
  if (!filters (&output))
    return *values;

  const GtView padded = gt_prefilter_pad (&output, axes);
  output.samples =
      gt_source_new_like (job, &output, values, gt_source_real_dtype (image), padded.shape);
  if (!gt_job_ok (job))
    return *values;

  const GtView interior = gt_source_interior (&output);
  if (gt_view_size (&interior) < gt_view_size (&padded))
    gt_job_fill (job, &output.samples, 0);
  gt_job_copy (job, &interior, values);
  gt_prefilter_transposed (job, &output);
  return interior;
}

/* Outputs outside the domain are the fill, whatever the image. */
static void
drop_outside (const GtSource *image, GtAxisMap *maps, GtView *values)
{
  for (int d = 0; d < image->ndim; d++)
    {
      const int axis = image->settings.batch_dims + d;
      const gint64 length = values->shape[axis];
      const gint64 first = gt_count_outside (image, &maps[d], d, length, FALSE);
      const gint64 stop = length - gt_count_outside (image, &maps[d], d, length, TRUE);

      *values = gt_view_slice (values, axis, first, MAX (stop - first, 0), 1);
      maps[d].origin += maps[d].step * (double) first;
    }
}

/* Describes the tables of a pass with `outputs`, but gives them no memory. */
static GtTransposePlan
plan_transposing (const GtAxisPass *pass, gint64 outputs)
{
  GtTransposePlan plan = { .forward = pass->table };
  const GtExtension extension = plan.forward.extension;
  const gboolean wraps = extension.slope > 0;

  /* Under dct1, the mirror image of an output is up to one sample further in. */
  const int slack = extension.slope < 0 && extension.left == 0 && plan.forward.origin < 0;
  plan.reach = (gint64) gt_pass_width (pass) + slack;
  plan.forward.target_length = outputs;
  plan.forward.taps = gt_pass_taps (pass);

  /* Where the ends of an axis meet, two outputs may be closer than a step. */
  const double run = ceil ((double) (plan.reach + slack) / plan.forward.step) + wraps;
  plan.transposed = (GtWeightTable){
    .extension = gt_extension (wraps ? GTENSOR_BOUND_DFT : GTENSOR_BOUND_ZERO, outputs),
    .order = 1,
    .step = MIN (1 / plan.forward.step, (double) outputs),
    .stretch = plan.forward.stretch,
    .target_length = extension.length,
    .taps = (gint64) MIN (run, (double) outputs),
  };
  return plan;
}

static void
allocate_table (GtJob *job, const GtSource *image, GtWeightTable *table)
{
  const int size = gt_dtype_size (gt_source_real_dtype (image));
  const gint64 shape[] = { table->target_length, sizeof *table->starts + (table->taps + 1) * size };
  const GtView block = gt_job_new (job, GTENSOR_DTYPE_UINT8, 2, shape);

  table->starts = (int64_t *) block.data;
  table->lost = table->starts + table->target_length;
  table->weights = (char *) table->lost + table->target_length * size;
}

static void
transpose_passes (GtJob *job, const GtSource *image, const GtView *values, GtAxisPass *passes)
{
  for (int axis = 0; axis < values->rank; axis++)
    if (passes[axis].active)
      {
        GtTransposePlan plan = plan_transposing (&passes[axis], values->shape[axis]);

        plan.in_double = image->in_double;
        allocate_table (job, image, &plan.forward);
        allocate_table (job, image, &plan.transposed);
        GT_JOB_RUN (job, tabulate_forward, &plan);
        GT_JOB_RUN (job, tabulate_transposed, &plan);
        passes[axis].table = plan.transposed;
      }
}

static gboolean
needs_doubles (const GtSource *image, const GtAlignment *alignment, const GtView *values)
{
  const GtSource part = gt_source_part (image, 0);
  GtAxisPass passes[GTENSOR_MAX_RANK];

  gt_plan_passes (&part, alignment, passes);
  for (int axis = 0; axis < values->rank; axis++)
    if (passes[axis].active)
      passes[axis].table = plan_transposing (&passes[axis], values->shape[axis]).transposed;
  return gt_sums_need_doubles (image, passes);
}

void
gt_resize_adjoint (GtJob *job, GtSums *sums, const GtView *values)
{
  GtSource image = sums->target;
  GtAxisMap maps[GTENSOR_MAX_RANK];
  GtView inside = *values;

  for (int d = 0; d < image.ndim; d++)
    maps[d] = gt_resize_map (image.settings.align, gt_source_length (&image, d),
                             values->shape[image.settings.batch_dims + d]);
  if (gt_view_size (values) > 0)
    drop_outside (&image, maps, &inside);
  if (gt_view_size (&inside) == 0)
    {
      gt_job_fill (job, &sums->result, 0);
      return;
    }

  const GtAlignment alignment = gt_classify_axes (&image, maps, image.settings.antialias, values);
  image.in_double |= needs_doubles (&image, &alignment, &inside);
  inside = filter_transposed (job, &image, alignment.antialiased, &inside);
  if (!gt_dtype_is_float (inside.dtype))
    inside = gt_job_duplicate (job, &inside, gt_source_real_dtype (&image));

  sums->target = filtering_only (image, alignment.moved & ~alignment.antialiased);
  sums->target.samples = sums->result;
  if (filters (&sums->target))
    gt_sums_allocate (job, sums);
  image.samples = sums->target.samples;
  memcpy (image.margins, sums->target.margins, sizeof image.margins);

  for (int part = 0; part < gt_source_parts (&image) && gt_job_ok (job); part++)
    {
      const GtSource channel = gt_source_part (&image, part);
      const GtView own = gt_source_part_of (&image, &inside, part);
      GtAxisPass passes[GTENSOR_MAX_RANK];

      gt_plan_passes (&channel, &alignment, passes);
      transpose_passes (job, &channel, &own, passes);
      if (gt_job_ok (job))
        gt_apply_passes (job, &channel, passes, &channel.samples, &own);
    }
  gt_sums_finish (job, sums);
}

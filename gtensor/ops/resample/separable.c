#include "gtensor/ops/resample/separable.h"

enum
{
  FEWEST_LINES_FOR_TABLE = 8,
  LONGEST_STUBBY_ROW = 8,
  LONGEST_SMALL_ROW = 16,
  FEWEST_SMALL_IMAGES = 32,
};

/* Views and passes, in the order in which the axes are to be in memory. */
typedef struct
{
  GtView target, samples;
  GtAxisPass passes[GTENSOR_MAX_RANK];
  int active[GTENSOR_MAX_RANK];
  int n_active;
} Passes;

double
gt_pass_width (const GtAxisPass *pass)
{
  return ceil ((pass->table.order + 1) * pass->table.stretch);
}

gint64
gt_pass_taps (const GtAxisPass *pass)
{
  return pass->table.taps
             ? pass->table.taps
             : (gint64) MIN (gt_pass_width (pass), (double) pass->table.extension.length);
}

/* The number of elements after an axis. */
static gint64
inner_size (const GtView *view, int axis)
{
  gint64 size = 1;

  while (++axis < view->rank)
    size *= view->shape[axis];
  return size;
}

static Passes
permute_passes (const GtAxisPass *passes, const GtView *target, const GtView *samples,
                const int *axes)
{
  Passes sorted = { .target = gt_view_permute (target, axes),
                    .samples = gt_view_permute (samples, axes) };

  for (int i = 0; i < target->rank; i++)
    {
      sorted.passes[i] = passes[axes[i]];
      if (sorted.passes[i].active)
        sorted.active[sorted.n_active++] = i;
    }
  return sorted;
}

static gboolean
are_tabulated (const Passes *passes)
{
  return passes->passes[passes->active[0]].table.taps > 0;
}

/* Reads an axis that runs backwards through memory from its other end. */
static void
turn_forwards (Passes *passes, int axis)
{
  GtWeightTable *table = &passes->passes[axis].table;
  gint64 length = passes->samples.shape[axis];

  passes->samples = gt_view_slice (&passes->samples, axis, length - 1, length, -1);
  table->step = -table->step;
  table->origin = (double) (length - 1) - table->origin;
}

/* Whether a CPU has so many small images that they had better be the channels of one. */
static gboolean
has_small_images (const Passes *passes)
{
  const int first = passes->active[0], last = passes->active[passes->n_active - 1];

  return gt_device_is_host (passes->target.device) && passes->n_active > 1
         && passes->passes[last].table.order > 0
         && MAX (inner_size (&passes->samples, last - 1), inner_size (&passes->target, last - 1))
                <= LONGEST_SMALL_ROW
         && gt_view_size (&passes->target)
                >= FEWEST_SMALL_IMAGES * inner_size (&passes->target, first - 1);
}

/* The larger view decides the order, so that only the smaller may need a copy. */
static Passes
sort_passes (const GtAxisPass *passes, const GtView *target, const GtView *samples)
{
  int axes[GTENSOR_MAX_RANK];

  gt_view_memory_order (gt_view_size (samples) > gt_view_size (target) ? samples : target, axes);
  Passes sorted = permute_passes (passes, target, samples, axes);
  if (sorted.n_active == 0)
    return sorted;

  if (has_small_images (&sorted))
    {
      int images_last[GTENSOR_MAX_RANK];

      for (int i = 0; i < target->rank; i++)
        images_last[i] = axes[(i + sorted.active[0]) % target->rank];
      return permute_passes (passes, target, samples, images_last);
    }

  /* Rows of a few elements are slower than copies that move their axis to the front. */
  int last = sorted.active[sorted.n_active - 1], stubby = axes[last];
  if (sorted.n_active > 1 && inner_size (&sorted.samples, last - 1) <= LONGEST_STUBBY_ROW
      && inner_size (&sorted.target, last - 1) <= LONGEST_STUBBY_ROW)
    {
      memmove (axes + 1, axes, last * sizeof *axes);
      axes[0] = stubby;
      sorted = permute_passes (passes, target, samples, axes);
      last = sorted.active[sorted.n_active - 1];
    }

  if (sorted.samples.strides[last] < 0 && sorted.passes[last].table.order > 0
      && !are_tabulated (&sorted))
    turn_forwards (&sorted, last);
  return sorted;
}

static int
last_active (const Passes *passes)
{
  return passes->active[passes->n_active - 1];
}

static gboolean
has_dense_rows (const Passes *passes, const GtView *view)
{
  GtLoop row = gt_loop_new (last_active (passes), view->rank, 1, &view);

  return row.rank == 1 && row.strides[0][0] == 1;
}

static gboolean
has_columns (const Passes *passes)
{
  const GtAxisPass *last = &passes->passes[last_active (passes)];
  gint64 inner = inner_size (&passes->target, last_active (passes));

  return inner <= GT_MOST_INTERLEAVED && (gt_pass_taps (last) + 2) * inner <= GT_MAX_COLUMN_SPAN;
}

/* How many of the last active axes one kernel takes. Short rows are slow, so they get one alone. */
static int
count_at_once (const Passes *passes)
{
  gboolean long_rows = inner_size (&passes->target, last_active (passes)) > GT_MOST_INTERLEAVED;

  return MIN (passes->n_active, has_columns (passes) ? 3 : long_rows ? 2 : 1);
}

static gboolean
has_few_lines (const Passes *passes)
{
  gint64 length = passes->target.shape[last_active (passes)];

  return passes->n_active == 1 && !are_tabulated (passes)
         && gt_view_size (&passes->target) / length < FEWEST_LINES_FOR_TABLE;
}

static gboolean
fit_one_kernel (const Passes *passes)
{
  return count_at_once (passes) == passes->n_active && has_dense_rows (passes, &passes->target)
         && has_dense_rows (passes, &passes->samples);
}

gboolean
gt_passes_run_at_once (const GtAxisPass *passes, const GtView *target, const GtView *samples)
{
  Passes sorted = sort_passes (passes, target, samples);

  return sorted.n_active == 0 || fit_one_kernel (&sorted);
}

gboolean
gt_passes_weigh_alpha (const GtAxisPass *passes, const GtView *target, const GtView *samples)
{
  Passes sorted = sort_passes (passes, target, samples);
  int channel = target->rank - 1;

  return sorted.n_active > 0 && fit_one_kernel (&sorted) && has_columns (&sorted)
         && !has_few_lines (&sorted)
         && inner_size (&sorted.target, last_active (&sorted)) == GT_RGBA
         && target->shape[channel] == GT_RGBA && target->strides[channel] == 1;
}

static GtWeightTable
describe_axis (const Passes *passes, int axis)
{
  GtWeightTable table = passes->passes[axis].table;

  table.target_length = passes->target.shape[axis];
  table.source_stride = passes->samples.strides[axis];
  table.target_stride = passes->target.strides[axis];
  table.taps = gt_pass_taps (&passes->passes[axis]);
  return table;
}

/* A plan with no axes yet, that loops over the inactive axes before `end`. */
static GtSeparablePlan
start_plan (const GtSource *source, const Passes *passes, int end)
{
  const GtWeightTable absent = { .extension.length = 1, .target_length = 1 };
  GtView outer = passes->target;

  for (int i = 0; i < passes->n_active; i++)
    outer.shape[passes->active[i]] = 1;
  return (GtSeparablePlan){
    .in_double = source->in_double,
    .target = passes->target.data,
    .source = passes->samples.data,
    .target_dtype = passes->target.dtype,
    .source_dtype = passes->samples.dtype,
    .outer = gt_loop_new (0, end, 2, (const GtView *[]){ &outer, &passes->samples }),
    .planes = absent,
    .rows = absent,
    .columns = absent,
    .fill = gt_source_tap_fill (source),
  };
}

static void
run_lines (GtJob *job, const GtSource *source, const Passes *passes)
{
  GtSeparablePlan plan = start_plan (source, passes, passes->target.rank);

  plan.columns = describe_axis (passes, last_active (passes));
  GT_JOB_RUN (job, resample_lines, &plan);
}

static void
run_at_once (GtJob *job, const GtSource *source, const Passes *passes)
{
  GtSeparablePlan plan = start_plan (source, passes, last_active (passes));
  int remaining = passes->n_active;

  plan.inner = inner_size (&passes->target, last_active (passes));
  plan.is_tabulated = are_tabulated (passes);
  plan.picks = gt_source_highest_order (source) == 0 && !plan.is_tabulated;
  plan.weighs_alpha = source->settings.alpha && !source->is_prepared;
  plan.alpha = gt_source_alpha (source);
  if (has_columns (passes))
    plan.columns = describe_axis (passes, passes->active[--remaining]);
  if (remaining > 0)
    plan.rows = describe_axis (passes, passes->active[--remaining]);
  if (remaining > 0)
    plan.planes = describe_axis (passes, passes->active[--remaining]);
  GT_JOB_RUN (job, separable, &plan);
}

/* Runs the passes that the last kernel cannot take, and leaves only the others. */
static void
run_leading_passes (GtJob *job, const GtSource *source, Passes *passes)
{
  int n_leading = passes->n_active - count_at_once (passes);
  GtAxisPass leading[GTENSOR_MAX_RANK] = { 0 };
  GtView shape = passes->samples;

  for (int i = 0; i < n_leading; i++)
    {
      leading[passes->active[i]] = passes->passes[passes->active[i]];
      shape.shape[passes->active[i]] = passes->target.shape[passes->active[i]];
    }

  GtView partial = gt_job_new (job, gt_source_real_dtype (source), shape.rank, shape.shape);
  gt_apply_passes (job, source, leading, &partial, &passes->samples);
  passes->samples = partial;
  passes->n_active -= n_leading;
  memmove (passes->active, passes->active + n_leading, passes->n_active * sizeof (int));
}

void
gt_apply_passes (GtJob *job, const GtSource *source, const GtAxisPass *passes, const GtView *target,
                 const GtView *samples)
{
  Passes sorted = sort_passes (passes, target, samples);
  const GtView result = sorted.target;

  if (sorted.n_active == 0)
    {
      gt_job_copy_rounded (job, target, samples);
      return;
    }

  if (has_few_lines (&sorted))
    {
      run_lines (job, source, &sorted);
      return;
    }

  if (count_at_once (&sorted) < sorted.n_active)
    run_leading_passes (job, source, &sorted);
  if (gt_job_ok (job) && !has_dense_rows (&sorted, &sorted.samples))
    sorted.samples = gt_job_duplicate (job, &sorted.samples, sorted.samples.dtype);
  if (gt_job_ok (job) && !has_dense_rows (&sorted, &result))
    sorted.target = gt_job_new (job, result.dtype, result.rank, result.shape);

  if (gt_job_ok (job))
    run_at_once (job, source, &sorted);
  if (sorted.target.buffer != result.buffer)
    gt_job_copy (job, &result, &sorted.target);
}

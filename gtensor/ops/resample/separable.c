#include "gtensor/ops/resample/separable.h"

/* Views and passes in the target's memory order. */
typedef struct
{
  GtView target, samples;
  GtAxisPass passes[GTENSOR_MAX_RANK];
  int active[GTENSOR_MAX_RANK];
  int n_active;
} Passes;

gint64
gt_pass_taps (const GtAxisPass *pass)
{
  double width = ceil ((pass->tabulate.order + 1) * pass->tabulate.stretch);

  return (gint64) MIN (width, (double) pass->tabulate.extension.length);
}

static Passes
sort_passes (const GtAxisPass *passes, const GtView *target, const GtView *samples)
{
  int axes[GTENSOR_MAX_RANK];
  Passes sorted = { .n_active = 0 };

  gt_view_memory_order (target, axes);
  sorted.target = gt_view_permute (target, axes);
  sorted.samples = gt_view_permute (samples, axes);
  for (int i = 0; i < target->rank; i++)
    {
      sorted.passes[i] = passes[axes[i]];
      if (sorted.passes[i].active)
        sorted.active[sorted.n_active++] = i;
    }
  return sorted;
}

static int
last_active (const Passes *passes)
{
  return passes->active[passes->n_active - 1];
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

  return inner <= GT_MOST_INTERLEAVED && last->tabulate.extension.slope <= 0
         && (gt_pass_taps (last) + 2) * inner <= GT_MAX_COLUMN_SPAN;
}

/* How many of the last active axes one kernel takes. Short rows are slow, so they get one alone. */
static int
count_at_once (const Passes *passes)
{
  gboolean long_rows = inner_size (&passes->target, last_active (passes)) > GT_MOST_INTERLEAVED;

  return MIN (passes->n_active, has_columns (passes) ? 3 : long_rows ? 2 : 1);
}

gboolean
gt_passes_run_at_once (const GtAxisPass *passes, const GtView *target, const GtView *samples)
{
  Passes sorted = sort_passes (passes, target, samples);

  return sorted.n_active == 0
         || (count_at_once (&sorted) == sorted.n_active && has_dense_rows (&sorted, &sorted.target)
             && has_dense_rows (&sorted, &sorted.samples));
}

static GtWeightTable
tabulate (GtJob *job, const GtSource *source, const Passes *passes, int axis)
{
  GtTabulatePlan plan = passes->passes[axis].tabulate;
  gint64 length = passes->target.shape[axis], taps = gt_pass_taps (&passes->passes[axis]);

  plan.in_double = source->in_double;
  plan.table = (GtWeightTable){
    .source_length = passes->samples.shape[axis],
    .target_length = length,
    .source_stride = passes->samples.strides[axis],
    .target_stride = passes->target.strides[axis],
    .taps = taps,
    .starts = (int64_t *) gt_job_new_vector (job, GTENSOR_DTYPE_INT64, length).data,
    .weights = gt_job_new (job, gt_source_real_dtype (source), 2, (gint64[]){ length, taps }).data,
    .lost = gt_job_new_vector (job, gt_source_real_dtype (source), length).data,
  };
  GT_JOB_RUN (job, tabulate, &plan);
  return plan.table;
}

static void
run_at_once (GtJob *job, const GtSource *source, const Passes *passes)
{
  const GtWeightTable absent = { .source_length = 1, .target_length = 1 };
  GtView outer_target = passes->target, outer_samples = passes->samples;
  int remaining = passes->n_active, last = last_active (passes);
  GtSeparablePlan plan = {
    .in_double = source->in_double,
    .target = passes->target.data,
    .source = passes->samples.data,
    .target_dtype = passes->target.dtype,
    .source_dtype = passes->samples.dtype,
    .inner = inner_size (&passes->target, last),
    .column_step = fabs (passes->passes[last].tabulate.step),
    .fill = gt_source_tap_fill (source),
  };

  plan.columns =
      has_columns (passes) ? tabulate (job, source, passes, passes->active[--remaining]) : absent;
  plan.rows = remaining > 0 ? tabulate (job, source, passes, passes->active[--remaining]) : absent;
  plan.planes =
      remaining > 0 ? tabulate (job, source, passes, passes->active[--remaining]) : absent;

  for (int i = 0; i < passes->n_active; i++)
    outer_target.shape[passes->active[i]] = 1;
  plan.outer = gt_loop_new (0, last, 2, (const GtView *[]){ &outer_target, &outer_samples });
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

/* Makes sampling plans. */

#include "gtensor/ops/resample/sampling.h"

#include "gtensor/math/real.h"
#include "gtensor/ops/resample/thin.h"

enum
{
  SHORT_ROW = 8,
  LONGEST_TUNED_AXIS = GT_TUNED_REACH / 4,

  /* Within these, fixed point cannot overflow, and errs by well under the tie tolerance. */
  FIXED_MAX_INDEX = 1 << 18,
  FIXED_MAX_COORDINATE = 1 << 22,
};

/* `count` axes of a view, from `first` on. */
static GtView
some_axes (const GtView *view, int first, int count)
{
  GtView some = { .dtype = view->dtype, .rank = count };

  for (int axis = 0; axis < count; axis++)
    {
      some.shape[axis] = view->shape[first + axis];
      some.strides[axis] = view->strides[first + axis];
    }
  return some;
}

/* The axes in memory order, but with those too short to be worth a run of points first. */
static void
order_for_runs (const GtView *view, int *axes)
{
  int by_stride[GTENSOR_MAX_RANK], count = 0;

  gt_view_memory_order (view, by_stride);
  for (gint64 length = 0; length <= SHORT_ROW; length++)
    for (int i = 0; i < view->rank; i++)
      if (MIN (view->shape[by_stride[i]], SHORT_ROW) == length)
        axes[count++] = by_stride[i];
}

/* Sets the loops over points, and `loops` to the loop of each point axis if they keep their index.
 */
static void
plan_points (GtSamplePlan *plan, const GtView *values, const GtView *grid, int *loops)
{
  int axes[GTENSOR_MAX_RANK];
  GtLoop points = { .rank = values->rank };

  order_for_runs (plan->mode > GT_SAMPLE_PULL ? grid : values, axes);
  for (int i = 0; i < values->rank; i++)
    {
      points.shape[i] = values->shape[axes[i]];
      points.strides[GT_SAMPLE_VALUES][i] = values->strides[axes[i]];
      points.strides[GT_SAMPLE_COORDINATES][i] = grid->strides[axes[i]];
    }

  /* Separate axes make better tiles, as long as the rows are long. */
  if (plan->source == GT_POINTS_GRID
      && (values->rank > GT_TUNED_RANK
          || (values->rank > 0 && values->shape[values->rank - 1] < 4 * SHORT_ROW)))
    {
      points = gt_loop_new_unordered (2, (const GtView *[]){ values, grid });
      memset (points.strides[GT_SAMPLE_IMAGE], 0, sizeof points.strides[GT_SAMPLE_IMAGE]);
    }

  int padding = MAX (GT_TUNED_RANK - points.rank, 0);
  plan->points = (GtLoop){ .rank = points.rank + padding, .shape = { 1, 1, 1 } };
  for (int i = 0; i < points.rank; i++)
    {
      plan->points.shape[padding + i] = points.shape[i];
      for (int operand = 0; operand < GT_LOOP_OPERANDS; operand++)
        plan->points.strides[operand][padding + i] = points.strides[operand][i];
    }
  for (int i = 0; i < values->rank; i++)
    loops[axes[i]] = padding + i;
}

/* What is added to a coordinate along an axis to get cell + fraction. */
static double
shift_to_cell (const GtSampleAxis *axis)
{
  return axis->lead + (axis->order % 2 ? 0 : 0.5);
}

static GtSampleAxis
plan_axis (const GtSource *source, int d, gboolean normalized)
{
  const GtSettings *settings = &source->settings;
  GtSampleAxis axis = {
    .extension = gt_source_extension (source, d),
    .stride = source->samples.strides[settings->batch_dims + d],
    .order = settings->orders[d],
    .lead = source->margins[d] - settings->orders[d] / 2,
    .scale = 1,
    .component = d,
  };
  double beyond = gt_source_beyond_centres (source);

  if (normalized)
    {
      double length = (double) gt_source_length (source, d);

      axis.scale = (length - (settings->align == GTENSOR_ALIGN_CENTERS)) / 2;
      axis.centre = (length - 1) / 2;
      axis.ties_to_even = axis.order == 0;
      axis.component = source->ndim - 1 - d;
    }
  axis.low = (float) (shift_to_cell (&axis) - beyond);
  axis.high = (float) (shift_to_cell (&axis) + beyond - 1 - 2 * source->margins[d]);
  axis.inverse_period = axis.extension.period > 0 ? 1 / (float) axis.extension.period : 0;
  return axis;
}

/* The tuned kernels' window, or 0 if they cannot take the plan. */
static int
choose_width (const GtSamplePlan *plan, int highest_order)
{
  int width = plan->mode == GT_SAMPLE_PICK ? 1 : highest_order / 2 * 2 + 2;
  gboolean tuned = plan->rank <= GT_TUNED_RANK && plan->points.rank == GT_TUNED_RANK;

  for (int d = 0; d < plan->rank && tuned; d++)
    {
      const GtSampleAxis *axis = &plan->axes[d];

      tuned = axis->extension.length >= width && axis->extension.length < LONGEST_TUNED_AXIS
              && (plan->source != GT_POINTS_DISPLACED
                  || plan->points.shape[axis->own_loop] < LONGEST_TUNED_AXIS);
    }

  /* Only the general code rounds floating-point matrix products alike on every device. */
  if (plan->mode == GT_SAMPLE_PICK && plan->source == GT_POINTS_AFFINE)
    tuned = FALSE;
  return tuned && gt_image_reach (plan) < G_MAXINT32 ? width : 0;
}

static void
plan_windows (GtSamplePlan *plan, int highest_order)
{
  plan->width = choose_width (plan, highest_order);
  for (int d = 0; d < plan->rank && plan->width > 0; d++)
    {
      GtSampleAxis *axis = &plan->axes[d];

      double length = (double) axis->extension.length, low = axis->low, high = length + axis->high;
      gboolean fades = axis->extension.sign == 0;

      axis->first_inner = (int32_t) MAX (ceil (low), 0);
      axis->last_inner = (int32_t) MIN (floor (high) - 1, length - plan->width);
      axis->first_hit = (int32_t) MAX (floor (low), fades ? -axis->order : G_MININT32);
      axis->last_hit = (int32_t) MIN (floor (high), fades ? length - 1 : G_MAXINT32);
    }
}

static gboolean
fits_fixed_point (const GtLocations *points, const GtView *shape)
{
  int ndim = shape->rank;
  gint64 indices = 0;

  for (int axis = 0; axis < ndim; axis++)
    indices += shape->shape[axis];

  for (gint64 row = 0; row < points->n_matrices * ndim; row++)
    {
      const double *entries = points->matrices + row * (ndim + 1);
      double farthest = fabs (entries[ndim]);

      /* Vector loops overshoot a row a little. */
      for (int axis = 0; axis < ndim; axis++)
        farthest += fabs (entries[axis]) * (double) (shape->shape[axis] + 32);
      if (!(farthest < FIXED_MAX_COORDINATE))
        return FALSE;
    }
  return indices <= FIXED_MAX_INDEX;
}

/* Rewrites a matrix with a row for each of the plan's axes and a column for each of its loops. */
static void
convert_matrix (const GtSamplePlan *plan, const double *matrix, const int *loops,
                GtMatrixEntry *entries)
{
  int ndim = plan->rank, n_loops = plan->points.rank;

  for (int d = 0; d < ndim; d++, entries += n_loops + 1)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const double *row = matrix + axis->component * (ndim + 1);

      for (int loop = 0; loop < n_loops; loop++)
        entries[loop].real = 0;
      for (int column = 0; column < ndim; column++)
        entries[loops[column]].real = row[column];
      entries[n_loops].real = row[ndim];
      if (plan->source != GT_POINTS_FIXED_AFFINE)
        continue;

      /* Fractions keep 24 bits; half of the last one makes that a rounding. */
      entries[n_loops].real +=
          shift_to_cell (axis) + (axis->order == 0 ? plan->tie_tolerance : 0x1p-25);
      for (int loop = 0; loop <= n_loops; loop++)
        entries[loop].fixed = llrint (ldexp (entries[loop].real, GT_FIXED_BITS));
    }
}

/* Returns a view of the batch whose strides step through the matrices. */
static GtView
plan_matrices (GtJob *job, GtSamplePlan *plan, const GtLocations *points, const GtView *batch,
               const int *loops)
{
  gint64 size = plan->rank * (plan->points.rank + 1), count = points->n_matrices * size;
  GtView steps = { .rank = batch->rank };

  if (points->n_matrices == 1 && size <= (gint64) G_N_ELEMENTS (plan->matrix))
    {
      convert_matrix (plan, points->matrices, loops, plan->matrix);
      return steps;
    }

  GtView host = gt_job_new_on (job, gtensor_device_get_cpu (), GTENSOR_DTYPE_INT64, 1, &count);
  for (gint64 i = 0; i < points->n_matrices && gt_job_ok (job); i++)
    convert_matrix (plan, points->matrices + i * plan->rank * (plan->rank + 1), loops,
                    (GtMatrixEntry *) host.data + i * size);
  plan->coordinates = gt_job_upload (job, host.data, host.dtype, 1, &count).data;

  for (int axis = batch->rank - 1; axis >= 0 && points->n_matrices > 1; axis--)
    {
      steps.strides[axis] = size;
      size *= batch->shape[axis];
    }
  return steps;
}

static void
plan_channels (GtSamplePlan *plan, const GtSource *source, const GtView *values)
{
  int count = gt_source_channel_axes (source);
  GtView of_image = some_axes (&source->samples, source->samples.rank - count, count);
  GtView of_values = some_axes (values, values->rank - count, count);
  GtLoop channels = gt_loop_new (0, count, 2, (const GtView *[]){ &of_image, &of_values });

  plan->channels = channels.shape[0];
  plan->image_channel_stride = channels.strides[0][0];
  plan->value_channel_stride = channels.strides[1][0];
}

static void
sample_part (GtJob *job, const GtSource *source, GtSamplePlan *plan, const GtLocations *points,
             const GtView *values)
{
  int n_batch = source->settings.batch_dims;
  int n_points = values->rank - n_batch - gt_source_channel_axes (source);
  GtView spatial = some_axes (&source->samples, n_batch, source->ndim);
  GtView value_points = some_axes (values, n_batch, n_points);
  GtView grid_points = some_axes (&points->grid, n_batch, n_points);
  GtView coordinates = points->grid;
  int axes[GTENSOR_MAX_RANK], loops[GTENSOR_MAX_RANK] = { 0 };

  plan->image = source->samples.data;
  plan->values = values->data;
  if (!points->matrices)
    plan->source = points->displaced ? GT_POINTS_DISPLACED : GT_POINTS_GRID;
  else if ((!source->is_precise || gt_source_highest_order (source) == 0)
           && fits_fixed_point (points, &value_points))
    plan->source = GT_POINTS_FIXED_AFFINE;
  else
    plan->source = GT_POINTS_AFFINE;

  plan_channels (plan, source, values);
  plan_points (plan, &value_points, &grid_points, loops);

  gt_view_memory_order (&spatial, axes);
  for (int i = 0; i < plan->rank; i++)
    {
      plan->axes[i] = plan_axis (source, axes[i], points->normalized);
      plan->axes[i].own_loop = loops[axes[i]];
      plan->axes[i].component_offset =
          points->matrices ? 0
                           : plan->axes[i].component * coordinates.strides[coordinates.rank - 1];
    }
  plan_windows (plan, gt_source_highest_order (source));

  if (points->matrices)
    {
      GtView batch = some_axes (values, 0, n_batch);
      coordinates = plan_matrices (job, plan, points, &batch, loops);
    }
  plan->batch =
      gt_loop_new (0, n_batch, 3, (const GtView *[]){ values, &coordinates, &source->samples });
  GT_JOB_RUN (job, sample, plan);
}

static void
sample (GtJob *job, const GtSource *source, GtSampleMode mode, const GtLocations *points,
        const GtView *values, const GtView *gradient, void *sums)
{
  for (int part = 0; part < gt_source_parts (source) && gt_job_ok (job); part++)
    {
      GtSource channel = gt_source_part (source, part);
      GtView channel_values = gt_source_part_of (source, values, part);
      GtSamplePlan plan = {
        .mode = mode,
        .in_double = source->in_double,
        .rank = source->ndim,
        .image_dtype = source->samples.dtype,
        .image_size = gt_view_size (&source->samples),
        .image_is_finite = source->is_finite,
        .value_dtype = values->dtype,
        .gradient = gradient ? gradient->data : NULL,
        .gradient_dtype = gradient ? gradient->dtype : GTENSOR_DTYPE_AUTO,
        .add_to_gradient = gradient && part > 0,
        .sums = sums,
        .normalized = points->normalized,
        .coordinates = points->grid.data,
        .grid_is_double = points->grid.dtype == GTENSOR_DTYPE_FLOAT64,
        .tie_tolerance = points->tie_tolerance,
        .fill = source->settings.fill,
        .tap_fill = gt_source_tap_fill (source),
        .deterministic = source->settings.deterministic,
        .weighs_alpha = source->settings.alpha && !source->is_prepared,
        .alpha = gt_source_alpha (source),
      };

      gt_store_real (values->dtype, &plan.fill_element, 0, plan.fill);
      sample_part (job, &channel, &plan, points, &channel_values);
    }
}

void
gt_sample (GtJob *job, const GtSource *source, GtSampleMode mode, const GtLocations *points,
           const GtView *values, const GtView *gradient)
{
  if (gt_source_is_thin (source, values))
    gt_sample_thickened (job, source, mode, points, values, gradient);
  else
    sample (job, source, mode, points, values, gradient, NULL);
}

/* Whether a sample and its sum have the same offset, and all arithmetic is in one precision. */
static gboolean
shares_layout (const GtSource *source, const GtSource *target)
{
  const GtView *samples = &source->samples, *sums = &target->samples;
  gboolean same = gt_source_parts (source) == 1 && source->in_double == target->in_double
                  && samples->dtype == sums->dtype
                  && gt_view_has_shape (samples, sums->rank, sums->shape);

  for (int axis = 0; axis < samples->rank; axis++)
    same &= samples->shape[axis] == 1 || samples->strides[axis] == sums->strides[axis];
  return same;
}

void
gt_sample_backward (GtJob *job, const GtSource *source, const GtSource *target,
                    const GtLocations *points, const GtView *cotangent, const GtView *gradient)
{
  if (gt_job_ok (job) && shares_layout (source, target) && !gt_source_is_thin (source, cotangent))
    {
      GtSource both = *source;

      /* Axes of length 1 too, since strides decide the order of the plan's axes. */
      memcpy (both.samples.strides, target->samples.strides, sizeof both.samples.strides);
      sample (job, &both, GT_SAMPLE_BACKWARD, points, cotangent, gradient, target->samples.data);
      return;
    }
  gt_sample (job, target, GT_SAMPLE_PUSH, points, cotangent, NULL);
  gt_sample (job, source, GT_SAMPLE_GRAD, points, cotangent, gradient);
}

static gboolean
has_words_for_pixels (const GtView *view)
{
  const int channel = view->rank - 1;
  guint64 places = (uintptr_t) view->data;

  for (int axis = 0; axis < channel; axis++)
    places |= view->shape[axis] > 1 ? view->strides[axis] : 0;
  return view->dtype == GTENSOR_DTYPE_UINT8 && view->shape[channel] == GT_RGBA
         && view->strides[channel] == 1 && places % GT_RGBA == 0;
}

/* Whether sampling can take straight RGBA, which saves two images of floats. */
static gboolean
sampling_weighs_alpha (const GtSource *source, const GtView *result)
{
  const gint64 *strides = source->samples.strides + source->settings.batch_dims;

  return source->settings.alpha && !source->is_prepared && source->ndim == 2
         && gt_source_highest_order (source) == 1 && has_words_for_pixels (&source->samples)
         && has_words_for_pixels (result)
         && MIN (gt_abs (strides[0]), gt_abs (strides[1])) == GT_RGBA
         && MIN (gt_source_length (source, 0), gt_source_length (source, 1)) > 1;
}

void
gt_pull (GtJob *job, GtSource *source, const GtLocations *points, const GtView *result)
{
  if (gt_view_size (result) == 0)
    return;

  if (sampling_weighs_alpha (source, result))
    {
      gt_sample (job, source, GT_SAMPLE_PULL, points, result, NULL);
      return;
    }

  gt_source_prepare (job, source, gt_view_size (result), GT_ALL_AXES);

  GtView canvas = gt_source_canvas (job, source, result);
  gboolean picks = gt_source_highest_order (source) == 0 && source->samples.dtype == result->dtype;
  gt_sample (job, source,
             picks                     ? GT_SAMPLE_PICK
             : source->settings.labels ? GT_SAMPLE_VOTE
                                       : GT_SAMPLE_PULL,
             points, &canvas, NULL);
  gt_source_finish (job, source, &canvas, result);
}

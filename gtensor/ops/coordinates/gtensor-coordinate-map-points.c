/* The coordinate map methods that move values between rows and points among them. */

#include "gtensor/ops/coordinates/gtensor-coordinate-map-private.h"
#include "gtensor/ops/coordinates/gtensor-stencil-private.h"

static GtensorDtype
result_dtype (GtensorDtype values)
{
  return gt_dtype_is_float (values) ? values : GTENSOR_DTYPE_FLOAT32;
}

static GtensorDtype
working_dtype (GtensorDtype values)
{
  return values == GTENSOR_DTYPE_FLOAT64 ? values : GTENSOR_DTYPE_FLOAT32;
}

static GtPoints
take_points (GtensorCoordinateMap *self, GtJob *job, GtensorTensor *tensor)
{
  GtPoints points = gt_job_points (job, tensor, NULL, NULL, 0);

  if (points.width != self->set.width)
    gt_job_fail (job, VALUE, "points must have shape (N, %d), the map's width, not %s",
                 self->set.width, GT_VIEW_SHAPE_TEXT (gt_tensor_layout (tensor)));
  points.batched = self->batched;
  return points;
}

/* Finds the rows round each point, as `corners` and in the plan, and their weights. */
static GtCornerPlan
find_corners (GtensorCoordinateMap *self, GtJob *job, const GtPoints *points, GtensorDtype dtype,
              gboolean normalize, GtView *corners)
{
  g_autoptr (GtensorStencil) cube =
      gtensor_stencil_new (GTENSOR_STENCIL_SHAPE_BOX, (gint64[]){ 2 }, 1, NULL, 0, NULL, 0, NULL);
  const GtOffsets offsets = gt_stencil_resolve (cube, job, self->set.width, self->batched);
  GtView cells, too_far;
  const uint8_t *present = gt_job_quantize (job, points, GTENSOR_DTYPE_INT64, &cells, &too_far);

  *corners = gt_job_new_matrix (job, GTENSOR_DTYPE_INT32, offsets.count, points->count);
  gt_key_set_look_up (&self->set, job, &cells, &offsets, corners);
  gt_job_drop (job, &cells);
  g_free (offsets.values);

  const GtCornerPlan plan = {
    .points = *points,
    .present = present,
    .normalize = normalize,
    .dtype = dtype,
    .n_corners = offsets.count,
    .corners = (int32_t *) corners->data,
    .weights = gt_job_new_matrix (job, dtype, offsets.count, points->count).data,
  };
  GT_JOB_RUN (job, weigh, &plan);
  return plan;
}

void
gt_map_interpolate (GtensorCoordinateMap *self, GtJob *job, GtensorTensor *features,
                    const GtPoints *points, gboolean normalize, GtensorTensor *out)
{
  const GtView given = gt_job_values (job, features, "features", self->set.count, "row of the map");
  const GtView like = gt_values_resized (&given, points->count);
  const GtensorDtype dtype = working_dtype (given.dtype);
  const GtView result = gt_job_output (job, out, result_dtype (given.dtype), like.rank, like.shape,
                                       GT_OUTPUT_CONTIGUOUS);
  const GtView sums =
      result.dtype == dtype ? result : gt_job_new (job, dtype, like.rank, like.shape);
  GtView corners;
  GtCornerPlan plan = find_corners (self, job, points, dtype, normalize, &corners);

  plan.channels = gt_values_channels (&given);
  plan.features = gt_job_dense (job, &given, dtype).data;
  plan.result = sums.data;
  if (dtype == GTENSOR_DTYPE_FLOAT64)
    GT_JOB_RUN (job, blend_f64, &plan);
  else
    GT_JOB_RUN (job, blend_f32, &plan);
  if (result.dtype != dtype)
    gt_job_copy (job, &result, &sums);
}

/**
 * gtensor_coordinate_map_interpolate:
 * @self: a map
 * @features: shape (size, *channels) of values at the map's rows
 * @points: N rows of positions in units of coordinates, after a batch number if the map has one
 * @normalize: whether to rescale the weights of the corners that are present to sum to 1
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Interpolates linearly among the lattice corners round each point. A corner that is not in the
 * map counts as zero, and a point that is not finite gives zero.
 *
 * Returns: (transfer full): shape (N, *channels), of the features' dtype, or float32 for integers
 */
GtensorTensor *
gtensor_coordinate_map_interpolate (GtensorCoordinateMap *self, GtensorTensor *features,
                                    GtensorTensor *points, gboolean normalize, GtensorTensor *out,
                                    GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (features) && GTENSOR_IS_TENSOR (points), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtPoints positions = take_points (self, &job, points);
  gt_map_interpolate (self, &job, features, &positions, normalize, out);
  gt_map_unlock (self);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_coordinate_map_splat:
 * @self: a map
 * @values: shape (N, *channels) of values at the points
 * @points: N rows of positions in units of coordinates, after a batch number if the map has one
 * @normalize: whether to rescale the weights of the corners that are present to sum to 1
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Spreads values over the corners round their points: the adjoint of
 * [method@Gtensor.CoordinateMap.interpolate]. The sums are the same on every run.
 *
 * Returns: (transfer full): shape (size, *channels), of the values' dtype, or float32 for integers
 */
GtensorTensor *
gtensor_coordinate_map_splat (GtensorCoordinateMap *self, GtensorTensor *values,
                              GtensorTensor *points, gboolean normalize, GtensorTensor *out,
                              GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values) && GTENSOR_IS_TENSOR (points), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtPoints positions = take_points (self, &job, points);
  const int most_points = G_MAXINT32 >> (self->set.width - self->batched);

  if (positions.count > most_points)
    gt_job_fail (&job, VALUE, "cannot splat %" G_GINT64_FORMAT " points at once: the limit is %d",
                 positions.count, most_points);

  const GtView given = gt_job_values (&job, values, "values", positions.count, "point");
  const GtView like = gt_values_resized (&given, self->set.count);
  const GtView result = gt_job_output (&job, out, result_dtype (given.dtype), like.rank, like.shape,
                                       GT_OUTPUT_CONTIGUOUS);
  const GtView reals = gt_job_dense (&job, &given, working_dtype (given.dtype));
  GtView corners;
  const GtCornerPlan plan = find_corners (self, &job, &positions, reals.dtype, normalize, &corners);
  gt_map_unlock (self);

  gt_job_total (&job, &corners, GTENSOR_REDUCE_SUM, &reals, plan.weights, &result);
  return gt_job_return_output (&job, error);
}

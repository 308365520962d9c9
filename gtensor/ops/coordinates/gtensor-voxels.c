#include "gtensor/ops/coordinates/gtensor-coordinate-map-private.h"
#include "gtensor/ops/coordinates/gtensor-voxels-private.h"

/**
 * GtensorVoxels:
 *
 * The occupied voxels of a point cloud, numbered in order of their first points.
 *
 * [method@Gtensor.Voxelizer.voxelize] makes them.
 */

G_DEFINE_FINAL_TYPE (GtensorVoxels, gtensor_voxels, G_TYPE_OBJECT)

static void
gtensor_voxels_finalize (GObject *object)
{
  GtensorVoxels *self = GTENSOR_VOXELS (object);

  g_clear_object (&self->map);
  g_clear_object (&self->inverse);
  g_clear_object (&self->counts);
  g_clear_object (&self->features);
  g_clear_object (&self->labels);
  G_OBJECT_CLASS (gtensor_voxels_parent_class)->finalize (object);
}

static void
gtensor_voxels_class_init (GtensorVoxelsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_voxels_finalize;
}

static void
gtensor_voxels_init (GtensorVoxels *self)
{
}

/* A script can construct the class itself. */
static gboolean
check_made (GtensorVoxels *self, GError **error)
{
  return self->map || gt_fail (error, VALUE, "these voxels were not made by a voxelizer");
}

/**
 * gtensor_voxels_get_map:
 * @self: some voxels
 *
 * Gets the map of the voxels' int32 coordinates, which is batched if the points were.
 *
 * Returns: (transfer none): the map
 */
GtensorCoordinateMap *
gtensor_voxels_get_map (GtensorVoxels *self)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  return self->map;
}

/**
 * gtensor_voxels_get_inverse:
 * @self: some voxels
 *
 * Gets the voxel of each point, or -1 for a point that is not finite.
 *
 * Returns: (transfer none): an int32 for each point
 */
GtensorTensor *
gtensor_voxels_get_inverse (GtensorVoxels *self)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  return self->inverse;
}

/**
 * gtensor_voxels_get_counts:
 * @self: some voxels
 *
 * Gets the number of points in each voxel.
 *
 * Returns: (transfer none): an int32 for each voxel
 */
GtensorTensor *
gtensor_voxels_get_counts (GtensorVoxels *self)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  return self->counts;
}

/**
 * gtensor_voxels_get_features:
 * @self: some voxels
 *
 * Gets the reduced features, if the points had any.
 *
 * Returns: (transfer none) (nullable): a row for each voxel
 */
GtensorTensor *
gtensor_voxels_get_features (GtensorVoxels *self)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  return self->features;
}

/**
 * gtensor_voxels_get_labels:
 * @self: some voxels
 *
 * Gets the voxels' labels, if the points had any.
 *
 * Returns: (transfer none) (nullable): a label for each voxel
 */
GtensorTensor *
gtensor_voxels_get_labels (GtensorVoxels *self)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  return self->labels;
}

/**
 * gtensor_voxels_compute_centers:
 * @self: some voxels
 * @error: return location for an error
 *
 * Computes the middle of each of the map's voxels, in the points' units and with no batch column.
 *
 * Returns: (transfer full): shape (size, D) float32, or float64 if a float32 cannot hold the
 *   points' dtype
 */
GtensorTensor *
gtensor_voxels_compute_centers (GtensorVoxels *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);

  if (!check_made (self, error))
    return NULL;

  GtJob job;
  gt_map_begin (self->map, &job);
  const GtView cells = gt_key_set_keys (&self->map->set, &job);
  gt_map_unlock (self->map);

  const int dimensions = self->map->set.width - self->map->batched;
  const GtView centers = gt_job_new_matrix (&job, self->center_dtype, cells.shape[0], dimensions);
  GtCenterPlan plan = {
    .cells = gt_rows_of (&cells),
    .lattice = { .width = self->map->set.width, .batched = self->map->batched },
    .centers = centers.data,
    .dtype = centers.dtype,
  };

  gt_points_place (&plan.lattice, &self->lattice, 0);
  GT_JOB_RUN (&job, center, &plan);
  return gt_job_return (&job, &centers, error);
}

static GtensorDtype
natural_dtype (GtensorDtype dtype, GtensorReduce reduce)
{
  if (gt_dtype_is_float (dtype))
    return dtype;
  if (reduce == GTENSOR_REDUCE_MEAN)
    return gt_dtype_fits_float (dtype) ? GTENSOR_DTYPE_FLOAT32 : GTENSOR_DTYPE_FLOAT64;
  return reduce == GTENSOR_REDUCE_SUM && dtype != GTENSOR_DTYPE_UINT64 ? GTENSOR_DTYPE_INT64
                                                                       : dtype;
}

GtView
gt_voxels_new_result (GtensorVoxels *self, GtJob *job, const GtView *values, GtensorReduce reduce,
                      GtensorDtype dtype)
{
  const GtView like = gt_values_resized (values, self->count);

  return gt_job_new (job,
                     dtype == GTENSOR_DTYPE_AUTO ? natural_dtype (values->dtype, reduce) : dtype,
                     like.rank, like.shape);
}

/**
 * gtensor_voxels_reduce:
 * @self: some voxels
 * @values: shape (N, *channels) of values at the points that were voxelized
 * @reduce: what remains of the values in one voxel
 * @dtype: the result's type, as for [property@Gtensor.Voxelizer:dtype]
 * @error: return location for an error
 *
 * Reduces more values of the same points, as the features were.
 *
 * Returns: (transfer full): a row for each voxel
 */
GtensorTensor *
gtensor_voxels_reduce (GtensorVoxels *self, GtensorTensor *values, GtensorReduce reduce,
                       GtensorDtype dtype, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values), NULL);

  if (!check_made (self, error))
    return NULL;

  GtJob job;
  gt_job_begin (&job, NULL, self->map->device);
  const GtView inverse = gt_job_hold (&job, self->inverse, "the voxels' inverse");
  const GtView given = gt_job_values (&job, values, "values", inverse.shape[0], "point");
  const GtView result = gt_voxels_new_result (self, &job, &given, reduce, dtype);

  gt_job_total (&job, &inverse, reduce, &given, NULL, &result);
  return gt_job_return (&job, &result, error);
}

/**
 * gtensor_voxels_interpolate:
 * @self: some voxels
 * @features: shape (size, *channels) of values at the voxels' centres
 * @points: shape (N, D) of points, in the units of those that were voxelized
 * @batch: (nullable): the batch number of each point, if the voxels are batched
 * @normalize: whether to rescale the weights of the voxels that are present to sum to 1
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Interpolates linearly among voxel centres, as [method@Gtensor.CoordinateMap.interpolate] does
 * among coordinates.
 *
 * Returns: (transfer full): shape (N, *channels), of the features' dtype, or float32 for integers
 */
GtensorTensor *
gtensor_voxels_interpolate (GtensorVoxels *self, GtensorTensor *features, GtensorTensor *points,
                            GtensorTensor *batch, gboolean normalize, GtensorTensor *out,
                            GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELS (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (features) && GTENSOR_IS_TENSOR (points), NULL);

  if (!check_made (self, error))
    return NULL;

  GtensorCoordinateMap *map = self->map;
  GtJob job;
  gt_map_begin (map, &job);
  if (map->batched != (batch != NULL))
    gt_job_fail (&job, VALUE, "batch must be given if, and only if, the voxels are batched");

  const GtPoints positions = gt_job_points (&job, points, batch, &self->lattice, 0.5);
  if (positions.width != map->set.width)
    gt_job_fail (&job, VALUE, "points must have shape (N, %d), as the voxels' had, not %s",
                 map->set.width - map->batched, GT_VIEW_SHAPE_TEXT (gt_tensor_layout (points)));

  gt_map_interpolate (map, &job, features, &positions, normalize, out);
  gt_map_unlock (map);
  return gt_job_return_output (&job, error);
}

#include "gtensor/ops/coordinates/gtensor-voxelizer.h"

#include "gtensor/gtensor-enum-types.h"
#include "gtensor/gtensor-operator-private.h"
#include "gtensor/ops/coordinates/gtensor-coordinate-map-private.h"
#include "gtensor/ops/coordinates/gtensor-voxels-private.h"

/**
 * GtensorVoxelizer:
 *
 * Sorts points into voxels, and reduces their features and labels.
 *
 * A point x is in voxel `floor ((x - origin) / size)`, computed in float64. Results are the same
 * on every run and at any thread count.
 */
struct _GtensorVoxelizer
{
  GtensorOperator parent_instance;

  GtLattice lattice;
  GtensorReduce reduce;
  GtensorDtype dtype;
  gboolean unanimous;
  gint64 ignore_label;
};

enum
{
  PROP_REDUCE = 1,
  PROP_DTYPE,
  PROP_UNANIMOUS,
  PROP_IGNORE_LABEL,
  N_PROPS,
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (GtensorVoxelizer, gtensor_voxelizer, GTENSOR_TYPE_OPERATOR)

static void
gtensor_voxelizer_get_property (GObject *object, guint id, GValue *value, GParamSpec *setting)
{
  GtensorVoxelizer *self = GTENSOR_VOXELIZER (object);

  if (id == PROP_REDUCE)
    g_value_set_enum (value, self->reduce);
  else if (id == PROP_DTYPE)
    g_value_set_enum (value, self->dtype);
  else if (id == PROP_UNANIMOUS)
    g_value_set_boolean (value, self->unanimous);
  else
    g_value_set_int64 (value, self->ignore_label);
}

static void
gtensor_voxelizer_set_property (GObject *object, guint id, const GValue *value, GParamSpec *setting)
{
  GtensorVoxelizer *self = GTENSOR_VOXELIZER (object);

  if (id == PROP_REDUCE)
    self->reduce = g_value_get_enum (value);
  else if (id == PROP_DTYPE)
    self->dtype = g_value_get_enum (value);
  else if (id == PROP_UNANIMOUS)
    self->unanimous = g_value_get_boolean (value);
  else
    self->ignore_label = g_value_get_int64 (value);
}

static void
gtensor_voxelizer_class_init (GtensorVoxelizerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gtensor_voxelizer_get_property;
  object_class->set_property = gtensor_voxelizer_set_property;

  /**
   * GtensorVoxelizer:reduce:
   *
   * What remains of the features of the points in one voxel.
   */
  properties[PROP_REDUCE] = g_param_spec_enum ("reduce", NULL, NULL, GTENSOR_TYPE_REDUCE,
                                               GTENSOR_REDUCE_MEAN, GT_SETTING_FLAGS);

  /**
   * GtensorVoxelizer:dtype:
   *
   * The type of the reduced features; integers round and saturate. By default it is the features'
   * own, except that integers have a float mean and a 64-bit sum.
   */
  properties[PROP_DTYPE] = g_param_spec_enum ("dtype", NULL, NULL, GTENSOR_TYPE_DTYPE,
                                              GTENSOR_DTYPE_AUTO, GT_SETTING_FLAGS);

  /**
   * GtensorVoxelizer:unanimous:
   *
   * Whether a voxel whose points' labels differ gets [property@Gtensor.Voxelizer:ignore-label].
   * Otherwise it gets the most frequent label, and of those the smallest.
   */
  properties[PROP_UNANIMOUS] =
      g_param_spec_boolean ("unanimous", NULL, NULL, FALSE, GT_SETTING_FLAGS);

  /**
   * GtensorVoxelizer:ignore-label:
   *
   * The label of a conflict under [property@Gtensor.Voxelizer:unanimous].
   */
  properties[PROP_IGNORE_LABEL] =
      g_param_spec_int64 ("ignore-label", NULL, NULL, G_MININT64, G_MAXINT64, -1, GT_SETTING_FLAGS);

  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
gtensor_voxelizer_init (GtensorVoxelizer *self)
{
  self->lattice = (GtLattice){ .origin = { 1, { 0 } }, .size = { 1, { 1 } } };
  self->reduce = GTENSOR_REDUCE_MEAN;
  self->ignore_label = -1;
}

/**
 * gtensor_voxelizer_new:
 *
 * Makes a voxelizer with a size of 1 and an origin of 0.
 *
 * Returns: (transfer full): a new voxelizer
 */
GtensorVoxelizer *
gtensor_voxelizer_new (void)
{
  return g_object_new (GTENSOR_TYPE_VOXELIZER, NULL);
}

static gboolean
set_per_axis (GtAxisReals *setting, const char *name, gboolean positive, const double *values,
              int count, GError **error)
{
  if (count < 1 || count > GT_MAX_WIDTH)
    return gt_fail (error, VALUE, "%s must have from 1 to %d values, not %d", name, GT_MAX_WIDTH,
                    count);
  for (int i = 0; i < count; i++)
    if (!isfinite (values[i]) || (positive && values[i] <= 0))
      return gt_fail (error, VALUE, "%s must be %sfinite, not %g", name,
                      positive ? "positive and " : "", values[i]);

  setting->count = count;
  memcpy (setting->values, values, count * sizeof *values);
  return TRUE;
}

/**
 * gtensor_voxelizer_set_size:
 * @self: a voxelizer
 * @size: (array length=n_values): one length for all axes, or one for each
 * @n_values: the number of lengths
 * @error: return location for an error
 *
 * Sets the size of a voxel, in the points' units.
 *
 * Returns: whether it was set
 */
gboolean
gtensor_voxelizer_set_size (GtensorVoxelizer *self, const double *size, int n_values,
                            GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELIZER (self), FALSE);

  return set_per_axis (&self->lattice.size, "size", TRUE, size, n_values, error);
}

/**
 * gtensor_voxelizer_set_origin:
 * @self: a voxelizer
 * @origin: (array length=n_values): one value for all axes, or one for each
 * @n_values: the number of values
 * @error: return location for an error
 *
 * Sets where voxel 0 starts.
 *
 * Returns: whether it was set
 */
gboolean
gtensor_voxelizer_set_origin (GtensorVoxelizer *self, const double *origin, int n_values,
                              GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELIZER (self), FALSE);

  return set_per_axis (&self->lattice.origin, "origin", FALSE, origin, n_values, error);
}

static GtView
take_labels (GtensorVoxelizer *self, GtJob *job, GtensorTensor *tensor, gint64 n_points)
{
  const GtView labels = gt_job_input (job, tensor, "labels");

  if (gt_dtype_is_float (labels.dtype))
    gt_job_fail (job, TYPE, "labels must be integers, not %s",
                 gtensor_dtype_get_name (labels.dtype));
  if (!gt_view_has_shape (&labels, 1, &n_points))
    gt_job_fail (job, VALUE, "labels must have shape %s, one for each point, not %s",
                 GT_SHAPE_TEXT (&n_points, 1), GT_VIEW_SHAPE_TEXT (&labels));
  if (self->unanimous)
    gt_job_check_range (job, "ignore_label", (GtRange){ self->ignore_label, self->ignore_label },
                        labels.dtype);
  return labels;
}

/* Inserts the points' cells, and returns each point's row. */
static GtView
insert_points (GtJob *job, GtKeySet *set, const GtPoints *points, GtView *too_far)
{
  GtView cells;

  gt_job_set_stage (job, 0, 0.1);
  const uint8_t *present = gt_job_quantize (job, points, set->dtype, &cells, too_far);
  const GtView inverse = gt_key_set_insert (
      set, job, &cells,
      (GtInsertOptions){ .present = present, .progress_from = 0.1, .progress_to = 0.6 });

  gt_job_drop (job, &cells);
  gt_job_set_stage (job, 0.6, 0.7);
  return inverse;
}

/* This waits for the device, so it comes last. */
static void
check_too_far (GtJob *job, const GtView *too_far)
{
  guint64 point = 0;

  if (gt_job_read_record (job, &point, too_far) && point != G_MAXUINT64)
    gt_job_fail (job, VALUE,
                 "the voxel of point %" G_GUINT64_FORMAT
                 " is beyond int32: use a larger size, or an origin near the points",
                 point);
}

/* The (voxel, label) of each point, with a uint64 label's bits as they are. */
static GtView
pair_with_labels (GtJob *job, const GtView *inverse, GtView labels)
{
  const gboolean narrow =
      gt_range_covers (gt_dtype_range (GTENSOR_DTYPE_INT32), gt_dtype_range (labels.dtype));
  const GtView columns = gt_job_new_matrix (job, narrow ? GTENSOR_DTYPE_INT32 : GTENSOR_DTYPE_INT64,
                                            2, inverse->shape[0]);
  if (!gt_job_ok (job))
    return columns;

  const GtView first = gt_view_select (&columns, 0, 0), second = gt_view_select (&columns, 0, 1);
  if (labels.dtype == GTENSOR_DTYPE_UINT64)
    labels.dtype = GTENSOR_DTYPE_INT64;
  gt_job_copy (job, &first, inverse);
  gt_job_copy (job, &second, &labels);
  return gt_view_permute (&columns, (int[]){ 1, 0 });
}

/* The distinct pairs of voxel and label are the candidates, and their points the votes. */
static GtView
elect_labels (GtensorVoxelizer *self, GtJob *job, const GtView *inverse, const GtView *labels,
              const GtView *counts)
{
  const GtView pairs = pair_with_labels (job, inverse, *labels);
  GtKeySet set;

  gt_key_set_init (&set, pairs.dtype, 2);
  const GtView ballots = gt_key_set_insert (
      &set, job, &pairs,
      (GtInsertOptions){ .progress_from = 0.7, .progress_to = 1, .last_use = TRUE });
  const GtView candidates = gt_key_set_keys (&set, job);
  const GtView votes = gt_job_count (job, &ballots, set.count);
  gt_key_set_clear (&set);

  const GtView winners = gt_job_new_vector (job, GTENSOR_DTYPE_INT32, counts->shape[0]);
  const GtView result = gt_job_new_vector (job, labels->dtype, counts->shape[0]);
  const GtElectPlan plan = {
    .candidates = gt_rows_of (&candidates),
    .votes = (const int32_t *) votes.data,
    .winners = (int32_t *) winners.data,
    .all_votes = self->unanimous ? (const int32_t *) counts->data : NULL,
    .on_conflict = self->ignore_label,
    .labels = gt_rows_of (&result),
  };

  gt_job_fill (job, &winners, -1);
  GT_JOB_RUN (job, elect, &plan);
  GT_JOB_RUN (job, label, &plan);
  return result;
}

/**
 * gtensor_voxelizer_voxelize:
 * @self: a voxelizer
 * @points: shape (N, D) of numbers; a point that is not finite is in no voxel
 * @features: (nullable): shape (N, *channels) of values to reduce
 * @labels: (nullable): an integer for each point
 * @batch: (nullable): an integer for each point; points with different ones share no voxel
 * @error: return location for an error
 *
 * Finds the occupied voxels. It is an error if the coordinate of one does not fit in int32.
 *
 * Returns: (transfer full): the voxels, on the points' device
 */
GtensorVoxels *
gtensor_voxelizer_voxelize (GtensorVoxelizer *self, GtensorTensor *points, GtensorTensor *features,
                            GtensorTensor *labels, GtensorTensor *batch, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_VOXELIZER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (points), NULL);

  GtJob job;
  GtView values, classes, counts, too_far;

  gt_job_begin (&job, self, gtensor_tensor_get_device (points));
  const GtPoints positions = gt_job_points (&job, points, batch, &self->lattice, 0);
  if (positions.count > G_MAXINT32)
    gt_job_fail (&job, VALUE, "cannot voxelize %" G_GINT64_FORMAT " points: the limit is %d",
                 positions.count, G_MAXINT32);
  if (features)
    values = gt_job_values (&job, features, "features", positions.count, "point");
  if (labels)
    classes = take_labels (self, &job, labels, positions.count);

  g_autoptr (GtensorVoxels) voxels = g_object_new (GTENSOR_TYPE_VOXELS, NULL);
  voxels->lattice = self->lattice;
  voxels->center_dtype = gt_dtype_fits_float (gtensor_tensor_get_dtype (points))
                             ? GTENSOR_DTYPE_FLOAT32
                             : GTENSOR_DTYPE_FLOAT64;
  voxels->map = gt_map_new (&job, GTENSOR_DTYPE_INT32, positions.width, positions.batched);

  const GtView inverse = insert_points (&job, &voxels->map->set, &positions, &too_far);
  voxels->count = voxels->map->set.count;

  if (features)
    {
      const GtView result = gt_voxels_new_result (voxels, &job, &values, self->reduce, self->dtype);

      counts = gt_job_total (&job, &inverse, self->reduce, &values, NULL, &result);
      voxels->features = gt_job_tensor (&job, &result);
    }
  else
    counts = gt_job_count (&job, &inverse, voxels->count);
  if (labels)
    {
      classes = elect_labels (self, &job, &inverse, &classes, &counts);
      voxels->labels = gt_job_tensor (&job, &classes);
    }
  check_too_far (&job, &too_far);
  voxels->inverse = gt_job_tensor (&job, &inverse);
  voxels->counts = gt_job_tensor (&job, &counts);
  return gt_job_end (&job, error) ? g_steal_pointer (&voxels) : NULL;
}

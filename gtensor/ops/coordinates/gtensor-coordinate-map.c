/* A coordinate map's life, and the methods that treat it as a set. */

#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/ops/coordinates/gtensor-coordinate-map-private.h"

/**
 * GtensorCoordinateMap:
 *
 * A set of integer coordinates, numbered in order of first occurrence: the layout of a sparse
 * tensor, whose features are the rows of an ordinary one.
 *
 * Row numbers are int32, with -1 for none, and are the same on every device and run. Coordinates
 * of another dtype or device than the map's are compared by value. In a batched map, column 0 is a
 * batch number that strides and offsets leave alone.
 *
 * Threads may share a map; their calls take turns. A call that fails leaves the map as it was.
 */

G_DEFINE_FINAL_TYPE (GtensorCoordinateMap, gtensor_coordinate_map, G_TYPE_OBJECT)

static void
gtensor_coordinate_map_finalize (GObject *object)
{
  GtensorCoordinateMap *self = GTENSOR_COORDINATE_MAP (object);

  gt_key_set_clear (&self->set);
  g_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (gtensor_coordinate_map_parent_class)->finalize (object);
}

static void
gtensor_coordinate_map_class_init (GtensorCoordinateMapClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_coordinate_map_finalize;
}

static void
gtensor_coordinate_map_init (GtensorCoordinateMap *self)
{
  self->device = gtensor_device_get_cpu ();
  g_mutex_init (&self->mutex);
  gt_key_set_init (&self->set, GTENSOR_DTYPE_INT32, 3);
}

GtensorCoordinateMap *
gt_map_new (GtJob *job, GtensorDtype dtype, int width, gboolean batched)
{
  GtensorCoordinateMap *self = g_object_new (GTENSOR_TYPE_COORDINATE_MAP, NULL);

  if (batched && width < 2)
    gt_job_fail (job, VALUE, "a batched map needs a width of 2 or more, not %d", width);

  self->device = job->device;
  self->batched = batched != FALSE;
  self->last_stream = job->context.stream;
  gt_key_set_init (&self->set, dtype, width);
  return self;
}

GtensorCoordinateMap *
gt_job_return_map (GtJob *job, GtensorCoordinateMap *map, GError **error)
{
  if (!gt_job_end (job, error))
    g_clear_object (&map);
  return map;
}

void
gt_map_begin (GtensorCoordinateMap *self, GtJob *job)
{
  GtensorDevice *device = self->device;
  int previous = 0;

  gt_job_begin (job, NULL, device);
  g_mutex_lock (&self->mutex);
  if (self->released)
    {
      gt_job_fail (job, VALUE, "the map has been released");
      return;
    }

  /* The last call's kernels may still be running, on a stream that no longer has a handle. */
  if (self->last_stream != job->context.stream && gt_device_enter (device, &previous, &job->error))
    {
      device->driver->wait (device->backend, NULL, TRUE);
      if (gt_device_leave (device, previous, &job->error))
        self->last_stream = job->context.stream;
    }
}

void
gt_map_unlock (GtensorCoordinateMap *self)
{
  g_mutex_unlock (&self->mutex);
}

/**
 * gtensor_coordinate_map_new:
 * @width: the number of columns, from 1 to 8
 * @dtype: an integer dtype
 * @batched: whether column 0 is a batch number
 * @device: (nullable): the device, or %NULL for the CPU
 * @error: return location for an error
 *
 * Makes an empty map.
 *
 * Returns: (transfer full): a new map
 */
GtensorCoordinateMap *
gtensor_coordinate_map_new (int width, GtensorDtype dtype, gboolean batched, GtensorDevice *device,
                            GError **error)
{
  g_autoptr (GtensorTensor) none =
      gtensor_tensor_new (dtype, (gint64[]){ 0, width }, 2, device, error);

  return none ? gtensor_coordinate_map_new_from_coordinates (none, batched, error) : NULL;
}

/**
 * gtensor_coordinate_map_new_from_coordinates:
 * @coordinates: shape (N, W) of integers with W from 1 to 8, which may repeat
 * @batched: whether column 0 is a batch number
 * @error: return location for an error
 *
 * Makes a map of the distinct rows, with their dtype and on their device.
 *
 * Returns: (transfer full): a new map
 */
GtensorCoordinateMap *
gtensor_coordinate_map_new_from_coordinates (GtensorTensor *coordinates, gboolean batched,
                                             GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_tensor_get_device (coordinates));
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", 0);
  GtensorCoordinateMap *self = gt_map_new (&job, rows.dtype, (int) rows.shape[1], batched);

  gt_key_set_insert (&self->set, &job, &rows, (GtInsertOptions){ 0 });
  return gt_job_return_map (&job, self, error);
}

/**
 * gtensor_coordinate_map_to:
 * @self: a map
 * @device: any device, the map's own included
 * @error: return location for an error
 *
 * Copies the map to a device, with the same row numbers.
 *
 * Returns: (transfer full): a new map, which changes independently
 */
GtensorCoordinateMap *
gtensor_coordinate_map_to (GtensorCoordinateMap *self, GtensorDevice *device, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);

  g_autoptr (GtensorTensor) coordinates = gtensor_coordinate_map_dup_coordinates (self, error);
  if (!coordinates)
    return NULL;

  GtJob job;
  gt_job_begin (&job, NULL, device);
  const GtView keys = gt_job_input (&job, coordinates, "the map");
  GtensorCoordinateMap *copy = gt_map_new (&job, self->set.dtype, self->set.width, self->batched);

  gt_key_set_adopt (&copy->set, &job, &keys);
  return gt_job_return_map (&job, copy, error);
}

/**
 * gtensor_coordinate_map_get_size:
 * @self: a map
 *
 * Gets the number of rows.
 *
 * Returns: the number
 */
int
gtensor_coordinate_map_get_size (GtensorCoordinateMap *self)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), 0);

  g_mutex_lock (&self->mutex);
  const int size = (int) self->set.count;
  g_mutex_unlock (&self->mutex);
  return size;
}

/**
 * gtensor_coordinate_map_get_width:
 * @self: a map
 *
 * Gets the number of columns, a batch column included.
 *
 * Returns: the number
 */
int
gtensor_coordinate_map_get_width (GtensorCoordinateMap *self)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), 0);

  return self->set.width;
}

/**
 * gtensor_coordinate_map_get_dtype:
 * @self: a map
 *
 * Gets the type of the coordinates.
 *
 * Returns: the dtype
 */
GtensorDtype
gtensor_coordinate_map_get_dtype (GtensorCoordinateMap *self)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), GTENSOR_DTYPE_AUTO);

  return self->set.dtype;
}

/**
 * gtensor_coordinate_map_get_device:
 * @self: a map
 *
 * Gets the device on which the map lives and works.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_coordinate_map_get_device (GtensorCoordinateMap *self)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);

  return self->device;
}

/**
 * gtensor_coordinate_map_is_batched:
 * @self: a map
 *
 * Tells whether column 0 is a batch number.
 *
 * Returns: whether it is
 */
gboolean
gtensor_coordinate_map_is_batched (GtensorCoordinateMap *self)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), FALSE);

  return self->batched;
}

/**
 * gtensor_coordinate_map_dup_coordinates:
 * @self: a map
 * @error: return location for an error
 *
 * Gets the coordinates in row order, without a copy. Later changes to the map do not show in them.
 *
 * Returns: (transfer full): a read-only tensor of (size, width)
 */
GtensorTensor *
gtensor_coordinate_map_dup_coordinates (GtensorCoordinateMap *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtView keys = gt_key_set_keys (&self->set, &job);
  if (gt_job_ok (&job) && !keys.buffer->readonly)
    keys.buffer->readonly = TRUE;
  gt_map_unlock (self);
  return gt_job_return (&job, &keys, error);
}

/**
 * gtensor_coordinate_map_insert:
 * @self: a map
 * @coordinates: shape (N, width) of integers that the map's dtype can hold
 * @error: return location for an error
 *
 * Adds the coordinates that are new after the present rows, which keep their numbers.
 *
 * Returns: (transfer full): the row of each input
 */
GtensorTensor *
gtensor_coordinate_map_insert (GtensorCoordinateMap *self, GtensorTensor *coordinates,
                               GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", self->set.width);
  const GtView numbers = gt_key_set_insert (&self->set, &job, &rows, (GtInsertOptions){ 0 });
  gt_map_unlock (self);
  return gt_job_return (&job, &numbers, error);
}

/**
 * gtensor_coordinate_map_find:
 * @self: a map
 * @coordinates: shape (N, width) of integers
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Looks up coordinates.
 *
 * Returns: (transfer full): the row of each input, or -1
 */
GtensorTensor *
gtensor_coordinate_map_find (GtensorCoordinateMap *self, GtensorTensor *coordinates,
                             GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", self->set.width);
  const GtView found =
      gt_job_output (&job, out, GTENSOR_DTYPE_INT32, 1, rows.shape, GT_OUTPUT_CONTIGUOUS);
  gt_key_set_look_up (&self->set, &job, &rows, NULL, &found);
  gt_map_unlock (self);
  return gt_job_return_output (&job, error);
}

/* Keeps the rows that a contiguous mask selects, and returns their old numbers. */
static GtView
keep_rows (GtensorCoordinateMap *self, GtJob *job, const GtView *mask)
{
  gint64 n_kept;
  const GtView marks = gt_job_mark (job, mask, &n_kept);
  const GtView keys = gt_key_set_keys (&self->set, job);
  const GtView kept = gt_job_new_matrix (job, self->set.dtype, n_kept, self->set.width);
  const GtView numbers = gt_job_new_vector (job, GTENSOR_DTYPE_INT32, n_kept);
  const GtListPlan plan = {
    .marks = (const GtMarks *) marks.data,
    .n_lines = 1,
    .line_length = self->set.count,
    .columns = (int32_t *) numbers.data,
    .rows = gt_rows_of (&keys),
    .kept = gt_rows_of (&kept),
  };

  GT_JOB_RUN (job, list_marks, &plan);
  if (n_kept < self->set.count)
    gt_key_set_adopt (&self->set, job, &kept);
  return numbers;
}

/**
 * gtensor_coordinate_map_erase:
 * @self: a map
 * @coordinates: shape (N, width) of integers, which need not be in the map
 * @error: return location for an error
 *
 * Removes coordinates, and closes the gaps in order.
 *
 * Returns: (transfer full): the old numbers of the rows that remain
 */
GtensorTensor *
gtensor_coordinate_map_erase (GtensorCoordinateMap *self, GtensorTensor *coordinates,
                              GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", self->set.width);
  const GtView found = gt_job_new_vector (&job, GTENSOR_DTYPE_INT32, rows.shape[0]);
  const GtView mask = gt_job_new_vector (&job, GTENSOR_DTYPE_BOOL, self->set.count);
  const GtStrikePlan plan = { (const int32_t *) found.data, rows.shape[0], (uint8_t *) mask.data };

  gt_key_set_look_up (&self->set, &job, &rows, NULL, &found);
  gt_job_fill (&job, &mask, TRUE);
  GT_JOB_RUN (&job, strike, &plan);

  const GtView numbers = keep_rows (self, &job, &mask);
  gt_map_unlock (self);
  return gt_job_return (&job, &numbers, error);
}

/**
 * gtensor_coordinate_map_prune:
 * @self: a map
 * @mask: a bool for each row, true to keep it
 * @error: return location for an error
 *
 * Removes rows, and closes the gaps in order.
 *
 * Returns: (transfer full): the old numbers of the rows that remain
 */
GtensorTensor *
gtensor_coordinate_map_prune (GtensorCoordinateMap *self, GtensorTensor *mask, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (mask), NULL);

  GtJob job;
  gt_map_begin (self, &job);
  const GtView given = gt_job_input (&job, mask, "mask");

  if (given.dtype != GTENSOR_DTYPE_BOOL)
    gt_job_fail (&job, TYPE, "mask must be bool, not %s", gtensor_dtype_get_name (given.dtype));
  if (!gt_view_has_shape (&given, 1, &self->set.count))
    gt_job_fail (&job, VALUE, "mask must have shape %s, an element for each row, not %s",
                 GT_SHAPE_TEXT (&self->set.count, 1), GT_VIEW_SHAPE_TEXT (&given));

  const GtView dense = gt_job_dense (&job, &given, GTENSOR_DTYPE_BOOL);
  const GtView numbers = keep_rows (self, &job, &dense);
  gt_map_unlock (self);
  return gt_job_return (&job, &numbers, error);
}

/**
 * gtensor_coordinate_map_clear:
 * @self: a map
 *
 * Removes every row, and frees their memory.
 */
void
gtensor_coordinate_map_clear (GtensorCoordinateMap *self)
{
  g_return_if_fail (GTENSOR_IS_COORDINATE_MAP (self));

  g_mutex_lock (&self->mutex);
  gt_key_set_clear (&self->set);
  g_mutex_unlock (&self->mutex);
}

/**
 * gtensor_coordinate_map_release:
 * @self: a map
 *
 * Frees the memory now, without waiting for a garbage collector.
 *
 * Using @self afterwards is an error; releasing it again is not.
 */
void
gtensor_coordinate_map_release (GtensorCoordinateMap *self)
{
  g_return_if_fail (GTENSOR_IS_COORDINATE_MAP (self));

  g_mutex_lock (&self->mutex);
  gt_key_set_clear (&self->set);
  self->released = TRUE;
  g_mutex_unlock (&self->mutex);
}

/**
 * gtensor_coordinate_map_union:
 * @self: a map
 * @other: a map of the same width, on any device
 * @rows: (out) (optional): return location for the numbers that the rows of @other get
 * @error: return location for an error
 *
 * Joins two maps. The rows of @self come first, and keep their numbers.
 *
 * Returns: (transfer full): a new map with the dtype and device of @self
 */
GtensorCoordinateMap *
gtensor_coordinate_map_union (GtensorCoordinateMap *self, GtensorCoordinateMap *other,
                              GtensorTensor **rows, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (other), NULL);

  if (self->batched != other->batched)
    return gt_fail_null (error, VALUE, "cannot join a batched map and one that is not");

  g_autoptr (GtensorTensor) added = gtensor_coordinate_map_dup_coordinates (other, error);
  g_autoptr (GtensorCoordinateMap) joined =
      added ? gtensor_coordinate_map_to (self, self->device, error) : NULL;
  g_autoptr (GtensorTensor) numbers =
      joined ? gtensor_coordinate_map_insert (joined, added, error) : NULL;
  if (!numbers)
    return NULL;

  if (rows)
    *rows = g_steal_pointer (&numbers);
  return g_steal_pointer (&joined);
}

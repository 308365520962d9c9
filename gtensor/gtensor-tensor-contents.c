/* The tensor methods that create, copy or read elements. */

#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/gtensor-debug-private.h"
#include "gtensor/gtensor-job-private.h"

/**
 * gtensor_tensor_new:
 * @dtype: the type of the elements
 * @shape: (array length=rank): the length of each axis
 * @rank: the number of axes
 * @device: (nullable): the device, or %NULL for the CPU
 * @error: return location for an error
 *
 * Makes a tensor of zeros.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new (GtensorDtype dtype, const gint64 *shape, int rank, GtensorDevice *device,
                    GError **error)
{
  g_return_val_if_fail (device == NULL || GTENSOR_IS_DEVICE (device), NULL);

  GtJob job;
  gt_job_begin (&job, NULL, device ? device : gtensor_device_get_cpu ());
  GtView zeros = gt_job_new (&job, dtype, rank, shape);
  gt_job_fill (&job, &zeros, 0);
  return gt_job_return (&job, &zeros, error);
}

static GtensorTensor *
new_from_memory (gconstpointer data, gsize size, GtensorDtype dtype, const gint64 *shape, int rank,
                 GError **error)
{
  GtView layout;

  if (!gt_view_init (&layout, dtype, rank, shape, error))
    return NULL;

  gsize needed = gt_view_size (&layout) * gt_dtype_size (dtype);
  if (size != needed)
    return gt_fail_null (
        error, VALUE, "shape %s of %s takes %" G_GSIZE_FORMAT " bytes, not %" G_GSIZE_FORMAT,
        GT_VIEW_SHAPE_TEXT (&layout), gtensor_dtype_get_name (dtype), needed, size);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView copy = gt_job_upload (&job, data, dtype, rank, shape);
  return gt_job_return (&job, &copy, error);
}

/**
 * gtensor_tensor_new_from_bytes:
 * @bytes: the elements, in row-major order and the machine's byte order
 * @dtype: their type
 * @shape: (array length=rank): the length of each axis
 * @rank: the number of axes
 * @error: return location for an error
 *
 * Makes a tensor on the CPU that holds a copy of @bytes.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new_from_bytes (GBytes *bytes, GtensorDtype dtype, const gint64 *shape, int rank,
                               GError **error)
{
  g_return_val_if_fail (bytes != NULL, NULL);

  return new_from_memory (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), dtype, shape,
                          rank, error);
}

/**
 * gtensor_tensor_new_from_values:
 * @values: (array length=n_values): the elements, in row-major order
 * @n_values: the number of elements
 * @shape: (array length=rank): the length of each axis
 * @rank: the number of axes
 * @error: return location for an error
 *
 * Makes a small float64 tensor on the CPU, such as a matrix. From a script,
 * [ctor@Gtensor.Tensor.new_from_bytes] is much faster for bulk data.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new_from_values (const double *values, gsize n_values, const gint64 *shape, int rank,
                                GError **error)
{
  return new_from_memory (values, n_values * sizeof *values, GTENSOR_DTYPE_FLOAT64, shape, rank,
                          error);
}

/* A contiguous copy with the given dtype on the given device. */
static GtensorTensor *
convert (GtensorTensor *self, GtensorDtype dtype, GtensorDevice *device, GError **error)
{
  GtJob job;
  gt_job_begin (&job, NULL, device);
  GtView source = gt_job_hold (&job, self, "the tensor");
  GtView copy = gt_job_new (&job, dtype, source.rank, source.shape);
  gt_job_copy (&job, &copy, &source);
  return gt_job_return (&job, &copy, error);
}

/**
 * gtensor_tensor_copy:
 * @self: a tensor
 * @error: return location for an error
 *
 * Copies the elements, on the same device.
 *
 * Returns: (transfer full): a new contiguous tensor
 */
GtensorTensor *
gtensor_tensor_copy (GtensorTensor *self, GError **error)
{
  return gtensor_tensor_astype (self, gtensor_tensor_get_dtype (self), error);
}

/**
 * gtensor_tensor_astype:
 * @self: a tensor
 * @dtype: the new type
 * @error: return location for an error
 *
 * Casts the elements. Casts to integers truncate and saturate, and NaN gives 0.
 *
 * Returns: (transfer full): a new contiguous tensor
 */
GtensorTensor *
gtensor_tensor_astype (GtensorTensor *self, GtensorDtype dtype, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  return convert (self, dtype, gtensor_tensor_get_device (self), error);
}

/**
 * gtensor_tensor_to:
 * @self: a tensor
 * @device: a device
 * @error: return location for an error
 *
 * Gets the elements onto a device.
 *
 * Returns: (transfer full): a view if they are there already, otherwise a copy
 */
GtensorTensor *
gtensor_tensor_to (GtensorTensor *self, GtensorDevice *device, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);

  GtJob job;
  gt_job_begin (&job, NULL, device);
  GtView moved = gt_job_input (&job, self, "the tensor");
  return gt_job_return (&job, &moved, error);
}

/**
 * gtensor_tensor_assign:
 * @self: a tensor
 * @values: a tensor on any device, which may overlap @self
 * @error: return location for an error
 *
 * Overwrites every element with @values, broadcast and cast as needed.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_tensor_assign (GtensorTensor *self, GtensorTensor *values, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), FALSE);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values), FALSE);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_tensor_get_device (self));
  GtView target = gt_job_hold_writable (&job, self, "the tensor");
  GtView source = gt_job_input (&job, values, "values");

  if (gt_view_overlaps (&target, &source))
    source = gt_job_duplicate (&job, &source, source.dtype);
  if (!gt_view_broadcast (&source, target.rank, target.shape))
    gt_job_fail (&job, VALUE, "cannot broadcast values of shape %s to %s",
                 GT_VIEW_SHAPE_TEXT (&source), GT_VIEW_SHAPE_TEXT (&target));
  gt_job_copy (&job, &target, &source);
  return gt_job_end (&job, error);
}

/**
 * gtensor_tensor_to_bytes:
 * @self: a tensor on any device
 * @error: return location for an error
 *
 * Takes a snapshot of the elements, in row-major order and the machine's byte order.
 *
 * Returns: (transfer full): the bytes
 */
GBytes *
gtensor_tensor_to_bytes (GtensorTensor *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorTensor) copy =
      convert (self, gtensor_tensor_get_dtype (self), gtensor_device_get_cpu (), error);
  if (!copy)
    return NULL;

  GtensorBuffer *buffer = gt_tensor_layout (copy)->buffer;
  return g_bytes_new_with_free_func (buffer->data, buffer->size, g_object_unref,
                                     g_object_ref (buffer));
}

/**
 * gtensor_tensor_to_values:
 * @self: a small tensor on any device
 * @n_values: (out): return location for the number of elements
 * @error: return location for an error
 *
 * Reads the elements as doubles, in row-major order. From a script,
 * [method@Gtensor.Tensor.to_bytes] is much faster for bulk data.
 *
 * Returns: (array length=n_values) (transfer full): the values
 */
double *
gtensor_tensor_to_values (GtensorTensor *self, gsize *n_values, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);
  g_return_val_if_fail (n_values != NULL, NULL);

  gsize count = gtensor_tensor_get_size (self);
  g_autofree double *values = gt_try_new0 (double, count + 1);

  *n_values = 0;
  if (!values)
    return gt_fail_null (error, MEMORY, "out of memory for %" G_GSIZE_FORMAT " values", count);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView source = gt_job_hold (&job, self, "the tensor");
  gt_job_download (&job, values, GTENSOR_DTYPE_FLOAT64, &source);
  if (!gt_job_end (&job, error))
    return NULL;

  *n_values = count;
  return g_steal_pointer (&values);
}

/* The tensor object: its layout and its hold on memory. */

#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/gtensor-tensor-private.h"

/**
 * GtensorTensor:
 *
 * A strided view of a [class@Gtensor.Buffer], with up to 8 axes.
 *
 * A tensor's dtype, shape and strides never change, so threads may share it.
 */

struct _GtensorTensor
{
  GObject parent_instance;

  GtView view;
  int buffer_lock; /* guards view.buffer, which release() clears */
};

G_DEFINE_FINAL_TYPE (GtensorTensor, gtensor_tensor, G_TYPE_OBJECT)

static void
gtensor_tensor_finalize (GObject *object)
{
  g_clear_object (&GTENSOR_TENSOR (object)->view.buffer);

  G_OBJECT_CLASS (gtensor_tensor_parent_class)->finalize (object);
}

static void
gtensor_tensor_class_init (GtensorTensorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_tensor_finalize;
}

/* A tensor from a bare g_object_new() is a released one. */
static void
gtensor_tensor_init (GtensorTensor *self)
{
  self->view.dtype = GTENSOR_DTYPE_FLOAT32;
  self->view.device = gtensor_device_get_cpu ();
}

GtensorTensor *
gt_tensor_new_for_view (const GtView *view)
{
  GtensorTensor *self = g_object_new (GTENSOR_TYPE_TENSOR, NULL);

  self->view = *view;
  g_object_ref (view->buffer);
  return self;
}

const GtView *
gt_tensor_layout (GtensorTensor *self)
{
  return &self->view;
}

GtensorBuffer *
gt_tensor_acquire (GtensorTensor *self, const char *name, GtView *view, GError **error)
{
  g_bit_lock (&self->buffer_lock, 0);
  *view = self->view;
  if (view->buffer)
    g_object_ref (view->buffer);
  g_bit_unlock (&self->buffer_lock, 0);

  return view->buffer ? view->buffer : gt_fail_null (error, VALUE, "%s has been released", name);
}

static gboolean
lay_out (GtView *view, GtensorDtype dtype, const gint64 *shape, const gint64 *strides, int rank,
         GError **error)
{
  if (!gt_view_init (view, dtype, rank, shape, error))
    return FALSE;

  /* A stride that is never taken may hold anything, so it is not kept. */
  for (int axis = 0; strides && axis < rank && gt_view_size (view) > 0; axis++)
    if (shape[axis] > 1)
      view->strides[axis] = strides[axis];
  return TRUE;
}

/**
 * gtensor_tensor_new_for_buffer:
 * @buffer: the memory
 * @dtype: the type of the elements
 * @shape: (array length=rank): the length of each axis
 * @rank: the number of axes
 * @strides: (array length=n_strides) (nullable): each axis's step in elements, or none for
 *   row-major order
 * @n_strides: the number of strides
 * @offset: where in @buffer the first element is, in bytes
 * @error: return location for an error
 *
 * Makes a view of a buffer. Every element must be inside it, and aligned to its size.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new_for_buffer (GtensorBuffer *buffer, GtensorDtype dtype, const gint64 *shape,
                               int rank, const gint64 *strides, int n_strides, gint64 offset,
                               GError **error)
{
  GtView view;
  gint64 low, high;

  g_return_val_if_fail (GTENSOR_IS_BUFFER (buffer), NULL);

  if (!buffer->device)
    return gt_fail_null (error, VALUE, "buffer has no memory");
  if (n_strides != 0 && n_strides != rank)
    return gt_fail_null (error, VALUE, "there are %d strides for %d axes", n_strides, rank);
  if (!lay_out (&view, dtype, shape, n_strides ? strides : NULL, rank, error))
    return NULL;

  if (!gt_view_extent (&view, &low, &high) || offset < 0 || offset + low < 0
      || (guint64) offset + high > buffer->size)
    return gt_fail_null (error, VALUE,
                         "shape %s with strides %s at offset %" G_GINT64_FORMAT
                         " does not fit a buffer of %" G_GSIZE_FORMAT " bytes",
                         GT_VIEW_SHAPE_TEXT (&view), GT_SHAPE_TEXT (view.strides, rank), offset,
                         buffer->size);

  view.buffer = buffer;
  view.device = buffer->device;
  view.data = buffer->data + offset;
  if (low < high && (guintptr) view.data % gt_dtype_size (dtype) != 0)
    return gt_fail_null (error, VALUE, "%s data must be aligned to %d bytes",
                         gtensor_dtype_get_name (dtype), gt_dtype_size (dtype));
  return gt_tensor_new_for_view (&view);
}

/**
 * gtensor_tensor_new_for_data: (skip)
 * @device: where the memory is
 * @data: the element whose indices are all 0
 * @dtype: the type of the elements
 * @shape: (array length=rank): the length of each axis
 * @strides: (array length=rank) (nullable): each axis's step in elements, or %NULL for row-major
 *   order
 * @rank: the number of axes
 * @readonly: whether gtensor must not write to the memory
 * @destroy: (nullable): called, on any thread, once gtensor has finished with the memory; not
 *   called if this fails
 * @user_data: the argument of @destroy
 * @error: return location for an error
 *
 * Makes a tensor of borrowed memory.
 *
 * Returns: (transfer full): a new tensor
 */
GtensorTensor *
gtensor_tensor_new_for_data (GtensorDevice *device, gpointer data, GtensorDtype dtype,
                             const gint64 *shape, const gint64 *strides, int rank,
                             gboolean readonly, GDestroyNotify destroy, gpointer user_data,
                             GError **error)
{
  GtView view;
  gint64 low, high;

  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);

  if (!lay_out (&view, dtype, shape, strides, rank, error))
    return NULL;
  if (!gt_view_extent (&view, &low, &high) || (!data && low < high))
    return gt_fail_null (error, VALUE, "shape %s with strides %s describes no real memory",
                         GT_VIEW_SHAPE_TEXT (&view), GT_SHAPE_TEXT (view.strides, rank));

  g_autoptr (GtensorBuffer) buffer = gtensor_buffer_new_for_data (
      device, (char *) data + low, high - low, readonly, NULL, user_data);
  GtensorTensor *self =
      gtensor_tensor_new_for_buffer (buffer, dtype, shape, rank, view.strides, rank, -low, error);
  if (self)
    buffer->destroy = destroy;
  return self;
}

/**
 * gtensor_tensor_release:
 * @self: a tensor
 *
 * Lets go of the memory now, without waiting for a garbage collector.
 *
 * Other views, exports and running operators keep the memory for as long as they need it. Using the
 * elements of @self afterwards is an error; releasing it again is not.
 */
void
gtensor_tensor_release (GtensorTensor *self)
{
  g_return_if_fail (GTENSOR_IS_TENSOR (self));

  g_bit_lock (&self->buffer_lock, 0);
  GtensorBuffer *buffer = g_steal_pointer (&self->view.buffer);
  g_bit_unlock (&self->buffer_lock, 0);

  /* Outside the lock: a foreign deleter may wait for an interpreter. */
  g_clear_object (&buffer);
}

/**
 * gtensor_tensor_is_released:
 * @self: a tensor
 *
 * Gets whether [method@Gtensor.Tensor.release] was called.
 *
 * Returns: whether the tensor has no memory
 */
gboolean
gtensor_tensor_is_released (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), TRUE);

  return g_atomic_pointer_get (&self->view.buffer) == NULL;
}

/**
 * gtensor_tensor_get_dtype:
 * @self: a tensor
 *
 * Gets the type of the elements.
 *
 * Returns: the dtype
 */
GtensorDtype
gtensor_tensor_get_dtype (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), GTENSOR_DTYPE_AUTO);

  return self->view.dtype;
}

/**
 * gtensor_tensor_get_device:
 * @self: a tensor
 *
 * Gets the device that holds the elements.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_tensor_get_device (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  return self->view.device;
}

/**
 * gtensor_tensor_get_rank:
 * @self: a tensor
 *
 * Gets the number of axes.
 *
 * Returns: the rank
 */
int
gtensor_tensor_get_rank (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), 0);

  return self->view.rank;
}

/**
 * gtensor_tensor_get_shape:
 * @self: a tensor
 * @rank: (out) (optional): return location for the number of axes
 *
 * Gets the length of each axis.
 *
 * Returns: (array length=rank) (transfer none): the shape
 */
const gint64 *
gtensor_tensor_get_shape (GtensorTensor *self, int *rank)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  if (rank)
    *rank = self->view.rank;
  return self->view.shape;
}

/**
 * gtensor_tensor_get_strides:
 * @self: a tensor
 * @rank: (out) (optional): return location for the number of axes
 *
 * Gets the step along each axis, in elements. A step may be negative or zero.
 *
 * Returns: (array length=rank) (transfer none): the strides
 */
const gint64 *
gtensor_tensor_get_strides (GtensorTensor *self, int *rank)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  if (rank)
    *rank = self->view.rank;
  return self->view.strides;
}

/**
 * gtensor_tensor_get_size:
 * @self: a tensor
 *
 * Gets the number of elements.
 *
 * Returns: the product of the shape
 */
gint64
gtensor_tensor_get_size (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), 0);

  return gt_view_size (&self->view);
}

/**
 * gtensor_tensor_is_contiguous:
 * @self: a tensor
 *
 * Gets whether the elements are in row-major order with no gaps.
 *
 * Returns: whether the tensor is contiguous
 */
gboolean
gtensor_tensor_is_contiguous (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), FALSE);

  return gt_view_is_contiguous (&self->view);
}

/**
 * gtensor_tensor_dup_buffer:
 * @self: a tensor
 * @error: return location for an error
 *
 * Gets the buffer that the tensor is a view of.
 *
 * Returns: (transfer full): the buffer
 */
GtensorBuffer *
gtensor_tensor_dup_buffer (GtensorTensor *self, GError **error)
{
  GtView view;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  return gt_tensor_acquire (self, "the tensor", &view, error);
}

/**
 * gtensor_tensor_get_data: (skip)
 * @self: a tensor
 *
 * Gets the address, on the tensor's device, of the element whose indices are all 0.
 *
 * It is valid for as long as the buffer is.
 *
 * Returns: (nullable): the address, or %NULL if the tensor has been released
 */
gpointer
gtensor_tensor_get_data (GtensorTensor *self)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  return gtensor_tensor_is_released (self) ? NULL : self->view.data;
}

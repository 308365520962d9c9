#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/gtensor-debug-private.h"
#include "gtensor/gtensor-device-private.h"
#include "gtensor/gtensor-error-private.h"

/**
 * GtensorBuffer:
 *
 * Memory on a device, owned or borrowed.
 *
 * Tensors are views of a buffer. The memory lasts while a tensor, an export or a running operator
 * holds the buffer.
 */

G_DEFINE_FINAL_TYPE (GtensorBuffer, gtensor_buffer, G_TYPE_OBJECT)

/* Waits for the work that freeing on this thread's stream would not come after. */
static void
wait_for_users (GtensorBuffer *self)
{
  GtensorDevice *device = self->device;
  gboolean on_any_stream = self->uses & GT_BUFFER_USED_ON_ANY_STREAM;
  gboolean freed_in_order = !self->borrowed && !on_any_stream && !gt_device_stream (device);

  if (device->driver->wait && self->uses && !freed_in_order && !self->stream_ordered)
    device->driver->wait (device->backend, NULL, on_any_stream);
}

static void
free_memory (GtensorBuffer *self)
{
  GtensorDevice *device = self->device;
  char *block = self->data - gt_guard_size;
  gsize size = self->size + 2 * gt_guard_size;

  if (gt_guard_size)
    gt_debug_check_guards (device, block, size);
  device->driver->free (device->backend, block, size, gt_device_stream (device));
  device->live_bytes -= self->size;
}

static void
gtensor_buffer_finalize (GObject *object)
{
  GtensorBuffer *self = GTENSOR_BUFFER (object);
  GtensorDevice *device = self->device;
  int previous = 0;

  if (device && gt_device_enter (device, &previous, NULL))
    {
      wait_for_users (self);
      if (!self->borrowed)
        free_memory (self);
      gt_device_leave (device, previous, NULL);
    }
  if (self->destroy)
    self->destroy (self->user_data);

  G_OBJECT_CLASS (gtensor_buffer_parent_class)->finalize (object);
}

static void
gtensor_buffer_class_init (GtensorBufferClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_buffer_finalize;
}

static void
gtensor_buffer_init (GtensorBuffer *self)
{
}

static GtensorBuffer *
buffer_new (GtensorDevice *device, gpointer data, gsize size)
{
  GtensorBuffer *self = g_object_new (GTENSOR_TYPE_BUFFER, NULL);

  self->device = device;
  self->data = data;
  self->size = size;
  return self;
}

static gboolean
allocate_or_trim_and_retry (GtensorDevice *device, gsize size, gpointer *data)
{
  if (device->driver->allocate (device->backend, size, gt_device_stream (device), data))
    return TRUE;

  device->driver->trim (device->backend);
  return device->driver->allocate (device->backend, size, gt_device_stream (device), data);
}

static char *
allocate_memory (GtensorDevice *device, gsize size)
{
  gsize block_size = size + 2 * gt_guard_size;
  gpointer block = NULL;

  if (gt_debug_refuses_allocation (size)
      || !allocate_or_trim_and_retry (device, block_size, &block))
    return NULL;
  if (gt_guard_size)
    gt_debug_poison (device, block, block_size);
  return (char *) block + gt_guard_size;
}

GtensorBuffer *
gt_buffer_allocate (GtensorDevice *device, gsize size, GError **error)
{
  int previous = 0;

  if (!gt_device_enter (device, &previous, error))
    return NULL;
  char *data = allocate_memory (device, size);
  if (!gt_device_leave (device, previous, error))
    return NULL;

  if (!data)
    {
      g_autofree char *amount = g_format_size_full (size, G_FORMAT_SIZE_IEC_UNITS);
      return gt_fail_null (error, MEMORY, "out of memory on %s: cannot allocate %s", device->name,
                           amount);
    }

  device->live_bytes += size;
  return buffer_new (device, data, size);
}

/**
 * gtensor_buffer_new_for_data: (skip)
 * @device: where the memory is
 * @data: the memory
 * @size: its size in bytes
 * @readonly: whether gtensor must not write to it
 * @destroy: (nullable): called, on any thread, once gtensor has finished with the memory
 * @user_data: the argument of @destroy
 *
 * Borrows memory.
 *
 * Returns: (transfer full): a new buffer
 */
GtensorBuffer *
gtensor_buffer_new_for_data (GtensorDevice *device, gpointer data, gsize size, gboolean readonly,
                             GDestroyNotify destroy, gpointer user_data)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);
  g_return_val_if_fail (data != NULL || size == 0, NULL);

  GtensorBuffer *self = buffer_new (device, data, size);
  self->readonly = readonly;
  self->borrowed = TRUE;
  self->destroy = destroy;
  self->user_data = user_data;
  return self;
}

/**
 * gtensor_buffer_get_device:
 * @self: a buffer
 *
 * Gets the device that holds the memory.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_buffer_get_device (GtensorBuffer *self)
{
  g_return_val_if_fail (GTENSOR_IS_BUFFER (self), NULL);

  return self->device ? self->device : gtensor_device_get_cpu ();
}

/**
 * gtensor_buffer_get_size:
 * @self: a buffer
 *
 * Gets the size of the memory.
 *
 * Returns: the size in bytes
 */
gsize
gtensor_buffer_get_size (GtensorBuffer *self)
{
  g_return_val_if_fail (GTENSOR_IS_BUFFER (self), 0);

  return self->size;
}

/**
 * gtensor_buffer_is_readonly:
 * @self: a buffer
 *
 * Gets whether writing to the memory is refused.
 *
 * Returns: whether the buffer is read-only
 */
gboolean
gtensor_buffer_is_readonly (GtensorBuffer *self)
{
  g_return_val_if_fail (GTENSOR_IS_BUFFER (self), FALSE);

  return self->readonly;
}

/**
 * gtensor_buffer_set_stream_ordered:
 * @self: a buffer
 *
 * Promises that the lender of this memory reuses it only after the work that gtensor has queued on
 * it, as a stream-ordered allocator does when both use one stream. The buffer is then handed back
 * without waiting for the GPU. Memory that gtensor owns is not affected.
 */
void
gtensor_buffer_set_stream_ordered (GtensorBuffer *self)
{
  g_return_if_fail (GTENSOR_IS_BUFFER (self));

  self->stream_ordered = self->borrowed;
}

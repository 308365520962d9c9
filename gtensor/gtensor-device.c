#include "gtensor/gtensor-device-private.h"
#include "gtensor/gtensor-error-private.h"

/**
 * GtensorDevice:
 *
 * A place where tensors live and operators run: `cpu`, or `cuda:N`.
 *
 * CUDA is left alone until a function needs to know about GPUs.
 */

enum
{
  MAX_DEVICES = 65,
  MAX_THREADS = 1024,
};

static _Thread_local gpointer streams[MAX_DEVICES];
static _Thread_local guint thread_limit;

G_DEFINE_ABSTRACT_TYPE (GtensorDevice, gtensor_device, G_TYPE_OBJECT)

static void
gtensor_device_class_init (GtensorDeviceClass *klass)
{
}

static void
gtensor_device_init (GtensorDevice *self)
{
}

/* Only this private subclass has instances, so a script cannot make a device with no backend. */
typedef GtensorDevice GtFoundDevice;
typedef GtensorDeviceClass GtFoundDeviceClass;
static GType gt_found_device_get_type (void);
G_DEFINE_FINAL_TYPE (GtFoundDevice, gt_found_device, GTENSOR_TYPE_DEVICE)

static void
gt_found_device_class_init (GtFoundDeviceClass *klass)
{
}

static void
gt_found_device_init (GtFoundDevice *self)
{
}

static GtensorDevice *
device_new (GtensorBackend *backend, char *name, int index, int slot)
{
  GtensorDevice *self = g_object_new (gt_found_device_get_type (), NULL);

  self->backend = backend;
  self->driver = GTENSOR_BACKEND_GET_CLASS (backend);
  self->index = index;
  self->slot = slot;
  self->name = name;
  self->description = self->driver->describe (backend);
  return self;
}

/**
 * gtensor_device_get_cpu:
 *
 * Gets the CPU.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_device_get_cpu (void)
{
  static GtensorDevice *cpu;

  if (g_once_init_enter (&cpu))
    {
      GtensorDevice *device = device_new (gt_host_backend_new (), g_strdup ("cpu"), 0, 0);
      device->threads = MIN (gt_host_default_threads (), MAX_THREADS);
      g_once_init_leave (&cpu, device);
    }
  return cpu;
}

typedef struct
{
  GtensorDevice *devices[MAX_DEVICES - 1];
  int count;
  GError *why_none;
} Gpus;

static const Gpus *
find_gpus (void)
{
  static Gpus gpus;
  static gsize searched;

  if (g_once_init_enter (&searched))
    {
      g_autoptr (GPtrArray) backends = gt_backend_load_module ("cuda", &gpus.why_none);

      gpus.count = backends ? MIN ((int) backends->len, MAX_DEVICES - 1) : 0;
      for (int i = 0; i < gpus.count; i++)
        gpus.devices[i] = device_new (backends->pdata[i], g_strdup_printf ("cuda:%d", i), i, i + 1);
      g_once_init_leave (&searched, 1);
    }
  return &gpus;
}

/**
 * gtensor_device_get_best:
 *
 * Gets the first GPU, or the CPU if there is none.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_device_get_best (void)
{
  const Gpus *gpus = find_gpus ();

  return gpus->count > 0 ? gpus->devices[0] : gtensor_device_get_cpu ();
}

/**
 * gtensor_device_lookup:
 * @name: `cpu`, `cuda:N`, or `cuda` for the first GPU
 * @error: return location for an error, which says why a GPU is not available
 *
 * Finds a device by name.
 *
 * Returns: (transfer none): the device
 */
GtensorDevice *
gtensor_device_lookup (const char *name, GError **error)
{
  guint64 index = 0;

  g_return_val_if_fail (name != NULL, NULL);

  if (g_str_equal (name, "cpu"))
    return gtensor_device_get_cpu ();

  if (!g_str_equal (name, "cuda")
      && !(g_str_has_prefix (name, "cuda:")
           && g_ascii_string_to_unsigned (name + strlen ("cuda:"), 10, 0, G_MAXINT, &index, NULL)))
    return gt_fail_null (error, VALUE, "unknown device '%s': choose from cpu, cuda, cuda:N", name);

  const Gpus *gpus = find_gpus ();
  if (gpus->count == 0)
    return gt_fail_null (error, DEVICE, "device '%s' is not available: %s", name,
                         gpus->why_none->message);
  if ((int) index >= gpus->count)
    return gt_fail_null (error, DEVICE, "device '%s' is not available: the last GPU is cuda:%d",
                         name, gpus->count - 1);
  return gpus->devices[index];
}

/**
 * gtensor_device_list:
 *
 * Lists the devices that can be used, the CPU first.
 *
 * Returns: (transfer container) (element-type GtensorDevice): the devices
 */
GPtrArray *
gtensor_device_list (void)
{
  GPtrArray *devices = g_ptr_array_new ();
  const Gpus *gpus = find_gpus ();

  g_ptr_array_add (devices, gtensor_device_get_cpu ());
  for (int i = 0; i < gpus->count; i++)
    g_ptr_array_add (devices, gpus->devices[i]);
  return devices;
}

/**
 * gtensor_device_get_name:
 * @self: a device
 *
 * Gets the name that [func@Gtensor.Device.lookup] takes.
 *
 * Returns: `cpu` or `cuda:N`
 */
const char *
gtensor_device_get_name (GtensorDevice *self)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), NULL);

  return self->name;
}

/**
 * gtensor_device_get_description:
 * @self: a device
 *
 * Describes the hardware: the instruction set in use, or the GPU's model and memory.
 *
 * Returns: one line of text
 */
const char *
gtensor_device_get_description (GtensorDevice *self)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), NULL);

  return self->description;
}

/**
 * gtensor_device_get_live_bytes:
 * @self: a device
 *
 * Gets the size of all the buffers that gtensor has allocated here and that are still in use.
 *
 * Returns: the size in bytes
 */
guint64
gtensor_device_get_live_bytes (GtensorDevice *self)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), 0);

  return self->live_bytes;
}

/**
 * gtensor_device_get_num_threads:
 * @self: a device
 *
 * Gets the most threads that an operator uses. The default is OpenMP's.
 *
 * Returns: the number of threads, or 0 for a GPU
 */
int
gtensor_device_get_num_threads (GtensorDevice *self)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), 0);

  return self->threads;
}

/**
 * gtensor_device_set_num_threads:
 * @self: the CPU
 * @threads: from 1 to 1024
 * @error: return location for an error
 *
 * Sets the most threads that an operator uses. Other users of OpenMP are not affected.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_device_set_num_threads (GtensorDevice *self, int threads, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), FALSE);

  if (!gt_device_is_host (self))
    return gt_fail (error, VALUE, "%s has no thread count", self->name);
  if (threads < 1 || threads > MAX_THREADS)
    return gt_fail (error, VALUE, "threads must be from 1 to %d, not %d", MAX_THREADS, threads);

  self->threads = threads;
  return TRUE;
}

/**
 * gtensor_limit_threads:
 * @threads: the most CPU threads, or 0 for no limit but the device's
 *
 * Limits the operators that the calling thread runs. It suits the workers of a thread pool, which
 * would otherwise each start a thread for every core.
 *
 * Returns: the limit until now
 */
guint
gtensor_limit_threads (guint threads)
{
  guint previous = thread_limit;

  thread_limit = threads;
  return previous;
}

int
gt_device_threads (GtensorDevice *self)
{
  guint threads = self->threads;

  return (int) (thread_limit > 0 ? MIN (threads, thread_limit) : threads);
}

gpointer
gt_device_stream (GtensorDevice *self)
{
  return gt_device_is_host (self) ? NULL : streams[self->slot];
}

/* Makes later work on `stream` wait for what this thread has queued. */
gboolean
gt_device_order_before (GtensorDevice *self, gpointer stream, GError **error)
{
  int previous = 0;

  if (stream == gt_device_stream (self))
    return TRUE;
  if (!self->driver->order)
    return gt_fail (error, VALUE, "%s has no streams", self->name);
  if (!gt_device_enter (self, &previous, error))
    return FALSE;

  self->driver->order (self->backend, gt_device_stream (self), stream);
  return gt_device_leave (self, previous, error);
}

/**
 * gtensor_device_get_stream:
 * @self: a device
 *
 * Gets the stream on which the calling thread's work is queued.
 *
 * Returns: a `cudaStream_t`, or 0 for the legacy default stream and the CPU
 */
guint64
gtensor_device_get_stream (GtensorDevice *self)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), 0);

  return (guintptr) gt_device_stream (self);
}

/**
 * gtensor_device_set_stream:
 * @self: a GPU
 * @stream: a `cudaStream_t` that lives until another is set, or 0 for the legacy default stream
 * @error: return location for an error
 *
 * Queues the calling thread's later work on @stream, after the work it has queued so far.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_device_set_stream (GtensorDevice *self, guint64 stream, GError **error)
{
  gpointer handle = GSIZE_TO_POINTER (stream);

  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), FALSE);

  if (!gt_device_order_before (self, handle, error))
    return FALSE;

  streams[self->slot] = handle;
  return TRUE;
}

/**
 * gtensor_device_synchronize:
 * @self: a device
 * @error: return location for an error
 *
 * Waits for the work that the calling thread has queued.
 *
 * Returns: whether all of it succeeded
 */
gboolean
gtensor_device_synchronize (GtensorDevice *self, GError **error)
{
  int previous = 0;

  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), FALSE);

  if (!gt_device_enter (self, &previous, error))
    return FALSE;
  if (self->driver->wait)
    self->driver->wait (self->backend, gt_device_stream (self), FALSE);
  return gt_device_leave (self, previous, error);
}

/**
 * gtensor_device_trim:
 * @self: a device
 * @error: return location for an error
 *
 * Returns to the system the freed memory that gtensor keeps for reuse.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_device_trim (GtensorDevice *self, GError **error)
{
  int previous = 0;

  g_return_val_if_fail (GTENSOR_IS_DEVICE (self), FALSE);

  if (!gt_device_enter (self, &previous, error))
    return FALSE;
  self->driver->trim (self->backend);
  return gt_device_leave (self, previous, error);
}

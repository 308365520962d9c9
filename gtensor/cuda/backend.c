/* The backend for NVIDIA GPUs. The runtime remembers a failed call, and `leave` reports it. */

#include "gtensor/cuda/kernels.h"
#include "gtensor/cuda/memory.h"
#include "gtensor/gtensor-error-private.h"

#include <dlfcn.h>
#include <pthread.h>

G_DECLARE_FINAL_TYPE (GtensorCudaBackend, gtensor_cuda_backend, GTENSOR, CUDA_BACKEND,
                      GtensorBackend)

struct _GtensorCudaBackend
{
  GtensorBackend parent_instance;

  int index;
  struct cudaDeviceProp properties;
  GtCudaHeap heap;
  GAsyncQueue *spare_flags;
};

G_DEFINE_FINAL_TYPE (GtensorCudaBackend, gtensor_cuda_backend, GTENSOR_TYPE_BACKEND)

/* In place of the previous device, for a thread that had no context. */
#define NO_CONTEXT (-1)

static gboolean in_forked_child;

/* The runtime has nothing like these functions of the driver. */
static int (*get_context) (gpointer *context);
static int (*set_context) (gpointer context);

static void
note_fork (void)
{
  in_forked_child = TRUE;
}

static gboolean
check (GtensorCudaBackend *self, cudaError_t status, GError **error)
{
  if (status == cudaErrorMemoryAllocation)
    return gt_fail (error, MEMORY, "out of memory on cuda:%d", self->index);
  if (status == cudaErrorNoKernelImageForDevice)
    return gt_fail (error, DEVICE, "gtensor has no code for %s: build it with -Dgpu_archs=%d%d",
                    self->properties.name, self->properties.major, self->properties.minor);
  return status == cudaSuccess
         || gt_fail (error, DEVICE, "cuda:%d failed: %s", self->index, cudaGetErrorString (status));
}

static gboolean
cuda_enter (GtensorBackend *backend, int *previous, GError **error)
{
  GtensorCudaBackend *self = (GtensorCudaBackend *) backend;
  gpointer context = NULL;

  if (in_forked_child)
    return gt_fail (error, DEVICE,
                    "CUDA cannot be used in a process forked after its parent used it: "
                    "spawn the process instead");

  *previous = NO_CONTEXT;
  if (get_context (&context) == 0 && context)
    cudaGetDevice (previous);
  if (*previous != self->index)
    cudaSetDevice (self->index);
  return check (self, cudaGetLastError (), error);
}

static gboolean
cuda_leave (GtensorBackend *backend, int previous, GError **error)
{
  GtensorCudaBackend *self = (GtensorCudaBackend *) backend;

  /* Going back to the default device would start a context on it, at hundreds of megabytes. */
  if (previous == NO_CONTEXT)
    set_context (NULL);
  else if (previous != self->index)
    cudaSetDevice (previous);
  return check (self, cudaGetLastError (), error);
}

static char *
cuda_describe (GtensorBackend *backend)
{
  const struct cudaDeviceProp *properties = &((GtensorCudaBackend *) backend)->properties;
  g_autofree char *memory =
      g_format_size_full (properties->totalGlobalMem, G_FORMAT_SIZE_IEC_UNITS);

  return g_strdup_printf ("%s, %s", properties->name, memory);
}

static gboolean
cuda_allocate (GtensorBackend *backend, gsize size, gpointer stream, gpointer *data)
{
  return gt_cuda_heap_allocate (&((GtensorCudaBackend *) backend)->heap, size, stream, data);
}

static void
cuda_free (GtensorBackend *backend, gpointer data, gsize size, gpointer stream)
{
  gt_cuda_heap_free (&((GtensorCudaBackend *) backend)->heap, data, size, stream);
}

static void
cuda_trim (GtensorBackend *backend)
{
  gt_cuda_heap_trim (&((GtensorCudaBackend *) backend)->heap);
}

static void
cuda_transfer (GtensorBackend *backend, gpointer target, gconstpointer source, gsize size,
               gpointer stream, GtHostCopy copy)
{
  gt_cuda_transfer (target, source, size, stream, copy);
}

static void
cuda_wait (GtensorBackend *backend, gpointer stream, gboolean every_stream)
{
  if (every_stream)
    cudaDeviceSynchronize ();
  else
    cudaStreamSynchronize (stream);
}

/* Pinning memory is slow, so flags are never freed. */
static gint32 *
cuda_lend_flag (GtensorBackend *backend)
{
  gpointer flag = g_async_queue_try_pop (((GtensorCudaBackend *) backend)->spare_flags);

  return flag || cudaHostAlloc (&flag, sizeof (gint32), cudaHostAllocMapped) == cudaSuccess ? flag
                                                                                            : NULL;
}

static void
cuda_return_flag (GtensorBackend *backend, gint32 *flag)
{
  g_async_queue_push (((GtensorCudaBackend *) backend)->spare_flags, flag);
}

static void
cuda_order (GtensorBackend *backend, gpointer first, gpointer second)
{
  cudaEvent_t reached = NULL;

  if (cudaEventCreateWithFlags (&reached, cudaEventDisableTiming) != cudaSuccess)
    return;
  cudaEventRecord (reached, first);
  cudaStreamWaitEvent (second, reached, 0);
  cudaEventDestroy (reached);
}

static void
gtensor_cuda_backend_class_init (GtensorCudaBackendClass *klass)
{
  GtensorBackendClass *backend_class = GTENSOR_BACKEND_CLASS (klass);

  backend_class->describe = cuda_describe;
  backend_class->allocate = cuda_allocate;
  backend_class->free = cuda_free;
  backend_class->trim = cuda_trim;
  backend_class->transfer = cuda_transfer;
  backend_class->enter = cuda_enter;
  backend_class->leave = cuda_leave;
  backend_class->wait = cuda_wait;
  backend_class->lend_flag = cuda_lend_flag;
  backend_class->return_flag = cuda_return_flag;
  backend_class->order = cuda_order;

#define SET_KERNEL(name, Plan) backend_class->kernels.name = gt_cuda_##name;
  GT_KERNELS (SET_KERNEL)
#undef SET_KERNEL
}

static void
gtensor_cuda_backend_init (GtensorCudaBackend *self)
{
  self->spare_flags = g_async_queue_new ();
}

GPtrArray *
gtensor_backend_module_open (GError **error)
{
  int count = 0, driver_version = 0;
  cudaError_t status = cudaGetDeviceCount (&count);

  cudaDriverGetVersion (&driver_version);
  if (driver_version == 0)
    return gt_fail_null (error, DEVICE, "no NVIDIA driver is installed");
  if (status == cudaErrorInitializationError)
    return gt_fail_null (
        error, DEVICE,
        "CUDA cannot start, as happens in a process forked after its parent used it");
  if (status != cudaSuccess || count == 0)
    return gt_fail_null (error, DEVICE, "%s",
                         cudaGetErrorString (status ? status : cudaErrorNoDevice));

  gpointer driver = dlopen ("libcuda.so.1", RTLD_LAZY); /* which the runtime has loaded */
  get_context = dlsym (driver, "cuCtxGetCurrent");
  set_context = dlsym (driver, "cuCtxSetCurrent");

  GPtrArray *backends = g_ptr_array_new ();
  for (int index = 0; index < count; index++)
    {
      GtensorCudaBackend *self = g_object_new (gtensor_cuda_backend_get_type (), NULL);

      self->index = index;
      cudaGetDeviceProperties (&self->properties, index);
      self->heap.device = index;
      self->heap.capacity = self->properties.totalGlobalMem;
      g_ptr_array_add (backends, self);
    }
  pthread_atfork (NULL, NULL, note_fork);
  return backends;
}

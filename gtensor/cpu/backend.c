/* The backend for the host's own cores. */

#include "gtensor/cpu/isa.h"
#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/memory.h"
#include "gtensor/gtensor-backend-private.h"

#include <omp.h>

G_DECLARE_FINAL_TYPE (GtensorCpuBackend, gtensor_cpu_backend, GTENSOR, CPU_BACKEND, GtensorBackend)

struct _GtensorCpuBackend
{
  GtensorBackend parent_instance;
};

G_DEFINE_FINAL_TYPE (GtensorCpuBackend, gtensor_cpu_backend, GTENSOR_TYPE_BACKEND)

static char *
cpu_describe (GtensorBackend *self)
{
  return g_strdup_printf ("%d cores, %s", omp_get_num_procs (), gt_cpu_isa_name ());
}

static gboolean
cpu_allocate (GtensorBackend *self, gsize size, gpointer stream, gpointer *data)
{
  *data = gt_host_allocate (size);
  return *data != NULL;
}

static void
cpu_free (GtensorBackend *self, gpointer data, gsize size, gpointer stream)
{
  gt_host_free (data, size);
}

static void
cpu_trim (GtensorBackend *self)
{
  gt_host_trim ();
}

static void
cpu_transfer (GtensorBackend *self, gpointer target, gconstpointer source, gsize size,
              gpointer stream, GtHostCopy copy)
{
  copy (target, source, size);
}

static void
gtensor_cpu_backend_class_init (GtensorCpuBackendClass *klass)
{
  GtensorBackendClass *backend_class = GTENSOR_BACKEND_CLASS (klass);

  backend_class->describe = cpu_describe;
  backend_class->allocate = cpu_allocate;
  backend_class->free = cpu_free;
  backend_class->trim = cpu_trim;
  backend_class->transfer = cpu_transfer;

#define SET_KERNEL(name, Plan) backend_class->kernels.name = gt_cpu_##name;
  GT_KERNELS (SET_KERNEL)
#undef SET_KERNEL
}

static void
gtensor_cpu_backend_init (GtensorCpuBackend *self)
{
}

GtensorBackend *
gt_host_backend_new (void)
{
  return g_object_new (gtensor_cpu_backend_get_type (), NULL);
}

int
gt_host_default_threads (void)
{
  return omp_get_max_threads ();
}

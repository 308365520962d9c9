#include "gtensor/gtensor-debug-private.h"
#include "gtensor/gtensor-device-private.h"

enum
{
  GUARD_SIZE = 256, /* keeps the alignment of every allocator */
  POISON = 0x7ff7,  /* repeated, it is NaN in every float dtype, and no likely index */
};

gsize gt_guard_size;
static atomic_int countdown;
static gsize size_limit = G_MAXSSIZE;

__attribute__ ((constructor)) static void
read_environment (void)
{
  static const GDebugKey keys[] = { { "guard", 1 } };

  if (g_parse_debug_string (g_getenv ("GTENSOR_DEBUG"), keys, G_N_ELEMENTS (keys)))
    gt_guard_size = GUARD_SIZE;
}

void
gt_debug_poison (GtensorDevice *device, gpointer block, gsize size)
{
  GtContext context = { .threads = 1, .stream = gt_device_stream (device) };
  GtCopyPlan plan = {
    .target = block,
    .target_dtype = GTENSOR_DTYPE_UINT16,
    .source_dtype = GTENSOR_DTYPE_UINT16,
    .loop = { .rank = 1, .shape = { (gint64) size / 2 }, .strides = { [GT_COPY_TARGET] = { 1 } } },
  };

  memcpy (&plan.constant, &(guint16){ POISON }, 2);
  device->driver->kernels.copy (&context, &plan);
}

static void
copy_plainly (gpointer target, gconstpointer source, gsize size)
{
  memcpy (target, source, size);
}

/* Leaves out the last byte of a block of odd size, which has no poison. */
static gboolean
is_intact (GtensorDevice *device, const char *block, gsize offset)
{
  guint16 expected[GUARD_SIZE / 2];
  char found[GUARD_SIZE];

  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++)
    expected[i] = POISON;
  device->driver->transfer (device->backend, found, block + offset, GUARD_SIZE,
                            gt_device_stream (device), copy_plainly);
  return memcmp (found, (char *) expected + offset % 2, GUARD_SIZE - offset % 2) == 0;
}

void
gt_debug_check_guards (GtensorDevice *device, gconstpointer block, gsize size)
{
  gboolean before = is_intact (device, block, 0);

  if (!before || !is_intact (device, block, size - GUARD_SIZE))
    g_critical ("something wrote %s a buffer of %" G_GSIZE_FORMAT " bytes on %s",
                before ? "after" : "before", size - 2 * gt_guard_size, device->name);
}

int
gtensor_debug_fail_allocation (int nth)
{
  return atomic_exchange (&countdown, nth);
}

void
gtensor_debug_limit_allocations (int max_size)
{
  size_limit = max_size;
}

gboolean
gt_debug_refuses_allocation (gsize size)
{
  return size > size_limit || (countdown > 0 && --countdown == 0);
}

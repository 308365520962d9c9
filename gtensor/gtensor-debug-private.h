/* Aids for testing how the library uses memory, on any device. */

#pragma once

#include "gtensor/gtensor-device.h"

/* The bytes on each side of a buffer: 0, unless GTENSOR_DEBUG=guard is in the environment. */
extern gsize gt_guard_size;

/* These take the whole block, guards included, on a device that has been entered. */
void gt_debug_poison (GtensorDevice *device, gpointer block, gsize size);
void gt_debug_check_guards (GtensorDevice *device, gconstpointer block, gsize size);

/* These two are exported for the tests, and no part of the API. The first makes the nth allocation
 * from now fail, or none for 0, and returns what was left of the last count. */
int gtensor_debug_fail_allocation (int nth);
void gtensor_debug_limit_allocations (int max_size);

gboolean gt_debug_refuses_allocation (gsize size);

/* As g_try_new0, for host memory whose size depends on the input. */
#define gt_try_new0(Type, count)                                                                   \
  (gt_debug_refuses_allocation ((count) * sizeof (Type)) ? NULL : g_try_new0 (Type, count))

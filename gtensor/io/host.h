/* What readers and writers share for working on host memory and files. */

#pragma once

#include "gtensor/cpu/parallel.h"
#include "gtensor/gtensor-tensor-private.h"

#include <gio/gio.h>

/* Sets `error` from errno, and is FALSE. */
gboolean gt_fail_errno (GError **error);
gboolean gt_check_cancelled (GError **error);

/* Uninitialised row-major memory on the CPU. */
GtensorTensor *gt_host_tensor_new (GtensorDtype dtype, int rank, const gint64 *shape,
                                   GError **error);

/* A private row-major tensor on the CPU, which shares the memory of `tensor` if it can. */
GtensorTensor *gt_host_tensor_from (GtensorTensor *tensor, GtensorDtype dtype, GError **error);

gsize gt_tensor_bytes (GtensorTensor *tensor);

void gt_swap_bytes (gpointer data, gint64 count, int element_size);

int gt_host_threads (void);

/* gt_parallel_for on the CPU's threads, or on a number that scratch memory was sized for. FALSE if
 * cancelled. */
gboolean gt_host_parallel_on (int threads, gint64 steps, gint64 grain, GtParallelBody body,
                              gpointer data, GError **error);
gboolean gt_host_parallel (gint64 steps, gint64 grain, GtParallelBody body, gpointer data,
                           GError **error);

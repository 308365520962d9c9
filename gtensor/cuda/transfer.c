/* The driver stages pageable memory on one thread, at a fifth of the bus's rate. So large transfers
 * pass through two pinned stages: all threads copy one while the other is on the bus. */

#include "gtensor/cuda/memory.h"

enum
{
  MIN_STAGED_BYTES = 2 << 20,
  STAGE_BYTES = 4 << 20,
  MIN_PARTS = 4,
};

static struct
{
  GMutex mutex;
  char *memory;
} stages;

static gboolean
take_stages (void)
{
  if (!g_mutex_trylock (&stages.mutex))
    return FALSE;
  if (stages.memory
      || cudaHostAlloc ((void **) &stages.memory, 2 * (gsize) STAGE_BYTES, cudaHostAllocPortable)
             == cudaSuccess)
    return TRUE;

  cudaGetLastError ();
  stages.memory = NULL;
  g_mutex_unlock (&stages.mutex);
  return FALSE;
}

static void
transfer_staged (char *target, const char *source, gint64 size, cudaStream_t stream,
                 gboolean uploads, GtHostCopy copy)
{
  const gint64 part = MIN (gt_round_up (size / MIN_PARTS, 4096), STAGE_BYTES);

  /* Each round brings one part to a stage, and takes the part before it away from the other. */
  for (gint64 coming = 0; coming < size + part; coming += part)
    {
      const gint64 going = coming - part;
      const gint64 n_coming = MIN (size - coming, part),
                   n_going = coming ? MIN (size - going, part) : 0;
      char *empty = stages.memory + coming / part % 2 * STAGE_BYTES;
      const char *full = stages.memory + (coming / part + 1) % 2 * STAGE_BYTES;

      if (uploads && n_going > 0)
        cudaMemcpyAsync (target + going, full, n_going, cudaMemcpyDefault, stream);
      if (n_coming > 0 && uploads)
        copy (empty, source + coming, n_coming);
      else if (n_coming > 0)
        cudaMemcpyAsync (empty, source + coming, n_coming, cudaMemcpyDefault, stream);
      if (!uploads && n_going > 0)
        copy (target + going, full, n_going);
      if (cudaStreamSynchronize (stream) != cudaSuccess)
        return;
    }
}

static gboolean
is_pageable (gconstpointer data)
{
  struct cudaPointerAttributes attributes = { .type = cudaMemoryTypeUnregistered };

  cudaPointerGetAttributes (&attributes, data);
  return attributes.type == cudaMemoryTypeUnregistered;
}

/* Such a GPU may read pageable memory after the call that queued the copy has returned. */
static gboolean
shares_page_tables (void)
{
  int device = 0, shares = 0;

  cudaGetDevice (&device);
  cudaDeviceGetAttribute (&shares, cudaDevAttrPageableMemoryAccessUsesHostPageTables, device);
  return shares;
}

void
gt_cuda_transfer (gpointer target, gconstpointer source, gsize size, cudaStream_t stream,
                  GtHostCopy copy)
{
  const gboolean uploads = is_pageable (source);

  if (size >= MIN_STAGED_BYTES && (uploads || is_pageable (target)) && take_stages ())
    {
      transfer_staged (target, source, (gint64) size, stream, uploads, copy);
      g_mutex_unlock (&stages.mutex);
      return;
    }

  cudaMemcpyAsync (target, source, size, cudaMemcpyDefault, stream);
  if (!uploads || shares_page_tables ())
    cudaStreamSynchronize (stream);
}

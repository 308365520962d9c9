/* The heap is a memory pool. A call to the pool costs as much as a launch, so the last blocks that
 * the default stream freed wait here for its next request of their size. */

#include "gtensor/cuda/memory.h"

/* Freed memory is kept up to this share of the card, and the rest is left to others. */
#define KEEP_ONE_IN 8

/* GTENSOR_DEBUG=sanitizer suits compute-sanitizer. No block waits, since it could not see one being
 * freed and reused, and the padding that kernels load and ignore is set. */
static gboolean is_sanitized;

__attribute__ ((constructor)) static void
read_environment (void)
{
  is_sanitized =
      g_parse_debug_string (g_getenv ("GTENSOR_DEBUG"), &(GDebugKey){ "sanitizer", 1 }, 1);
}

/* Kernels may read all of the aligned vector that holds a byte. */
static gsize
block_size (gsize size)
{
  return gt_round_up ((gint64) MAX (size, 1), 16);
}

static gpointer
remove_idle (GtCudaHeap *self, int index)
{
  const GtIdleBlock block = self->idle[index];

  memmove (&self->idle[index], &self->idle[index + 1], (--self->n_idle - index) * sizeof block);
  self->idle_bytes -= block.size;
  return block.data;
}

static void
shrink_idle (GtCudaHeap *self, int count, gsize bytes)
{
  while (self->n_idle > count || self->idle_bytes > bytes)
    cudaFreeAsync (remove_idle (self, 0), NULL);
}

/* On first use, so that listing devices starts no context on them. */
static cudaError_t
make_pool (GtCudaHeap *self)
{
  guint64 kept = self->capacity / KEEP_ONE_IN;
  const struct cudaMemPoolProps properties = {
    .allocType = cudaMemAllocationTypePinned,
    .location = { .type = cudaMemLocationTypeDevice, .id = self->device },
  };
  const cudaError_t status = cudaMemPoolCreate (&self->pool, &properties);

  if (status == cudaSuccess)
    cudaMemPoolSetAttribute (self->pool, cudaMemPoolAttrReleaseThreshold, &kept);
  else
    self->pool = NULL;
  return status;
}

gboolean
gt_cuda_heap_allocate (GtCudaHeap *self, gsize size, cudaStream_t stream, gpointer *data)
{
  if (size > self->capacity)
    return FALSE;

  g_mutex_lock (&self->mutex);
  cudaError_t status = self->pool ? cudaSuccess : make_pool (self);
  *data = NULL;
  for (int i = self->n_idle - 1; i >= 0 && !stream && !*data; i--)
    if (self->idle[i].size == block_size (size))
      *data = remove_idle (self, i);
  g_mutex_unlock (&self->mutex);

  if (!*data && status == cudaSuccess)
    status = cudaMallocFromPoolAsync (data, block_size (size), self->pool, stream);
  if (is_sanitized && status == cudaSuccess && block_size (size) > size)
    cudaMemsetAsync ((char *) *data + size, 0xff, block_size (size) - size, stream);

  /* Running out is the caller's to handle, so the backend must not see it. */
  if (status == cudaErrorMemoryAllocation)
    cudaGetLastError ();
  return status == cudaSuccess;
}

void
gt_cuda_heap_free (GtCudaHeap *self, gpointer data, gsize size, cudaStream_t stream)
{
  /* The pool's own share has to cover these blocks, and those in use. */
  const gsize limit = self->capacity / KEEP_ONE_IN / 8;

  size = block_size (size);
  if (stream || size > limit || is_sanitized)
    {
      cudaFreeAsync (data, stream);
      return;
    }

  g_mutex_lock (&self->mutex);
  shrink_idle (self, GT_MAX_IDLE_BLOCKS - 1, limit - size);
  self->idle[self->n_idle++] = (GtIdleBlock){ data, size };
  self->idle_bytes += size;
  g_mutex_unlock (&self->mutex);
}

void
gt_cuda_heap_trim (GtCudaHeap *self)
{
  g_mutex_lock (&self->mutex);
  shrink_idle (self, 0, 0);
  cudaMemPool_t pool = self->pool;
  g_mutex_unlock (&self->mutex);

  cudaDeviceSynchronize ();
  if (pool)
    cudaMemPoolTrimTo (pool, 0);
}

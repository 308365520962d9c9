/* A GPU's memory, and the way to it from the host's. Everything here needs the device current. */

#pragma once

#include "gtensor/gtensor-backend-private.h"

#include <cuda_runtime_api.h>

#define GT_MAX_IDLE_BLOCKS 64

typedef struct
{
  gpointer data;
  gsize size;
} GtIdleBlock;

/* Starts as zeros, but for the first two. */
typedef struct
{
  int device;
  gsize capacity;

  GMutex mutex;
  cudaMemPool_t pool;
  GtIdleBlock idle[GT_MAX_IDLE_BLOCKS]; /* oldest first */
  int n_idle;
  gsize idle_bytes;
} GtCudaHeap;

gboolean gt_cuda_heap_allocate (GtCudaHeap *self, gsize size, cudaStream_t stream, gpointer *data);
void gt_cuda_heap_free (GtCudaHeap *self, gpointer data, gsize size, cudaStream_t stream);
void gt_cuda_heap_trim (GtCudaHeap *self);

/* As a backend's `transfer`. */
void gt_cuda_transfer (gpointer target, gconstpointer source, gsize size, cudaStream_t stream,
                       GtHostCopy copy);

/* What a kernel may ask of the job that runs it. */

#pragma once

#include "gtensor/math/portable.h"

typedef struct GtContext GtContext;

struct GtContext
{
  int threads;  /* CPU */
  void *stream; /* CUDA */

  /* Device memory that lasts until the kernel has finished. On NULL the job has failed, so later
   * calls give NULL too, and the kernel just returns. Only the thread that entered the kernel may
   * call it. */
  void *(*allocate) (GtContext *context, size_t size);

  /* Reports the share of the kernel's work that is done, and returns whether to go on. NULL when
   * nobody listens. Only the thread that entered the kernel may call it. */
  bool (*report) (GtContext *context, double fraction);
};

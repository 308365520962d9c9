/* Where pushed values are added. */

#pragma once

#include "gtensor/math/real.h"

typedef struct
{
  GtReal *image;

  /* On the CPU, the offsets that this thread owns, not counting the channel's. */
  int64_t low, high;

  /* On the GPU, NULL or fixed-point sums, whose order of addition does not matter. */
  int64_t *exact;
  double scale;
} GtSink;

GT_INLINE void
gt_sink_add (const GtSink *sink, int64_t offset, int64_t channel_offset, GtReal value)
{
#ifdef __CUDA_ARCH__
  if (sink->exact && isfinite (value))
    atomicAdd ((unsigned long long *) sink->exact + offset + channel_offset,
               llrint (value * sink->scale));
  else
    atomicAdd (sink->image + offset + channel_offset, value);
#else
  if (offset >= sink->low && offset < sink->high)
    sink->image[offset + channel_offset] += value;
#endif
}

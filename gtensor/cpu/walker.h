/* Reading a walk in short contiguous runs, whatever its strides. */

#pragma once

#include "gtensor/cpu/simd.h"
#include "gtensor/math/walk.h"

/* Each instruction set has its own copy. */
#define gt_walker_init GT_HOT (gt_walker_init)
#define gt_walker_read GT_HOT (gt_walker_read)

enum
{
  GT_RUN_BYTES = 4096,
  GT_LONG_ROW_BYTES = 512,
};

typedef struct
{
  const GtTensorWalk *walk;
  const char *data;
  int size;
  int period; /* if not 0, the buffer holds the walk's short pattern over and over */
  char buffer[GT_RUN_BYTES + GT_LONG_ROW_BYTES] GT_ALIGNED;
} GtWalker;

/* `data` stands in for the walk's own. */
GT_DECLARE_HOT (void, gt_walker_init, GtWalker *walker, const GtTensorWalk *walk, const void *data,
                int size);

/* The elements from `step` on. Lowers `*count`, if need be, to what suits one run. */
GT_DECLARE_HOT (const void *, gt_walker_read, GtWalker *walker, int64_t step, int64_t *count);

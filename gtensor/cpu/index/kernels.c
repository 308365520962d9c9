/* Shares the locating of items and the tiles of masks among threads. */

#include "gtensor/cpu/kernels.h"

#include "gtensor/cpu/index/pieces.h"
#include "gtensor/cpu/parallel.h"

enum
{
  GRAIN_ITEMS = 16384,
  GRAIN_TILES = 16,
};

void
gt_cpu_locate (GtContext *context, const GtLocatePlan *plan)
{
  gt_parallel_for (context, plan->count, GRAIN_ITEMS, GT_PICK (gt_locate_piece), plan);
}

void
gt_cpu_count_mask (GtContext *context, const GtMask *mask)
{
  const int64_t tiles = gt_ceil_div (mask->length, GT_MASK_TILE);

  mask->starts[0] = 0;
  if (gt_parallel_for (context, tiles, 4 * GRAIN_TILES, GT_PICK (gt_count_tiles), mask))
    for (int64_t tile = 0; tile < tiles; tile++)
      mask->starts[tile + 1] += mask->starts[tile];
}

void
gt_cpu_compact (GtContext *context, const GtCompactPlan *plan)
{
  gt_parallel_for (context, gt_ceil_div (plan->mask.length, GT_MASK_TILE), GRAIN_TILES,
                   GT_PICK (gt_compact_tiles), plan);
}

/* The hot loops of indexing. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/plans/index.h"

/* Bodies for gt_parallel_for: over items, and over the tiles of a mask. */
GT_DECLARE_HOT (void, gt_locate_piece, const void *plan, int64_t begin, int64_t end, int worker);
GT_DECLARE_HOT (void, gt_count_tiles, const void *mask, int64_t begin, int64_t end, int worker);
GT_DECLARE_HOT (void, gt_compact_tiles, const void *plan, int64_t begin, int64_t end, int worker);

/* Finds the places of `count` items from `first` on. Returns the lowest. */
GT_DECLARE_HOT (int64_t, gt_find_places, const GtPlaces *places, int64_t first, int count,
                int64_t *found);

/* Lists which of `count` bytes equal `wanted`, and returns how many do. */
GT_DECLARE_HOT (int, gt_choose_bytes, const uint8_t *bytes, int count, uint8_t wanted,
                uint16_t *chosen);

/* Notes which of `n_ranges` equal ranges each item's place is in, or `n_ranges` if it has none. */
typedef struct
{
  const GtPlaces *places;
  int n_ranges;
  uint8_t *ranges;
} GtRangePlan;

GT_DECLARE_HOT (void, gt_find_ranges, const void *plan, int64_t begin, int64_t end, int worker);

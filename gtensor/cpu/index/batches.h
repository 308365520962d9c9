/* One thread's part of a gather or scatter, in batches of items whose rows are fetched ahead of
 * their use. */

#pragma once

#include "gtensor/plans/index.h"

/* A tensor of up to this size is taken to stay in the cache. */
#define GT_CACHED_BYTES (512 << 10)

/* The sizes of rows that have loops of their own. */
#define GT_TUNED_ROW_BYTES(X) X (1) X (2) X (3) X (4) X (6) X (8) X (12) X (16) X (24) X (32)

typedef struct
{
  const GtMovePlan *plan;
  bool gathers;
  int size;
  int64_t row_bytes;
  bool dense; /* whether a row is one block on both sides */

  /* A step is one segment of the items, for one outer step, on one range of places. */
  int64_t ranges, outer_steps, segments, segment_items, grain;
  const uint8_t *item_ranges; /* if there are several ranges */
  int64_t segment_pitch;      /* in bytes, if each segment has a tensor of its own */
} GtMoveWork;

/* A body for gt_parallel_for, whose data is a GtMoveWork. */
void gt_move_steps (const void *data, int64_t begin, int64_t end, int worker);

/* Combines one dense item with its row. */
void gt_reduce_row (const GtMoveWork *work, char *row, char *item);

/* Whether a sample of `count` items from `first` on jumps about among the places. */
bool gt_places_are_scattered (const GtPlaces *places, int64_t first, int64_t count, int64_t size);

/* Scattering short rows all over a tensor, on many threads.
 *
 * Each tile of items is copied in the order of the tensor's regions, keeping the order within each.
 * Then a worker takes a region, and reads just that region's items. */

#include "gtensor/cpu/index/batches.h"
#include "gtensor/cpu/index/move.h"
#include "gtensor/cpu/index/pieces.h"
#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/parallel.h"

enum
{
  TILE = 1 << 15,
  RUN = 1024,
  MAX_REGIONS = 128,
  MAX_ROW_BYTES = 32,

  /* Fewer threads do better each to pick their items from the whole list. */
  MIN_THREADS = 6,
};

typedef struct
{
  int32_t places[TILE];
  uint8_t regions[TILE];
  uint16_t order[TILE];
} Scratch;

typedef struct
{
  const GtMovePlan *plan;
  int64_t row_bytes, tiles;
  int shift;   /* from a place to its region */
  int regions; /* one more holds the items with no place */

  int32_t *places;
  char *rows;
  int32_t (*starts)[MAX_REGIONS + 2]; /* of each tile's regions */
  Scratch *scratch;
} Sorting;

GT_INLINE void
pick_sized (char *restrict target, const char *restrict rows, int64_t bytes, const uint16_t *order,
            int count)
{
  for (int i = 0; i < count; i++)
    memcpy (target + i * bytes, rows + order[i] * bytes, bytes);
}

static void
pick_rows (char *target, const char *rows, int64_t bytes, const uint16_t *order, int count)
{
#define PICK_CASE(size)                                                                            \
  case size:                                                                                       \
    pick_sized (target, rows, size, order, count);                                                 \
    break;

  switch (bytes)
    {
      GT_TUNED_ROW_BYTES (PICK_CASE)
    default:
      pick_sized (target, rows, bytes, order, count);
    }
}

static void
find_regions (const Sorting *sorting, Scratch *scratch, int64_t first, int count, int32_t *counts)
{
  const int shift = sorting->shift, none = sorting->regions;
  int64_t places[RUN];

  for (int done = 0; done < count; done += RUN)
    {
      const int run = GT_MIN (count - done, RUN);

      GT_PICK (gt_find_places) (&sorting->plan->places, first + done, run, places);
      for (int i = 0; i < run; i++)
        {
          const int32_t place = scratch->places[done + i] = (int32_t) places[i];

          scratch->regions[done + i] = place < 0 ? none : place >> shift;
        }
    }
  for (int i = 0; i < count; i++)
    counts[scratch->regions[i]]++;
}

static void
sort_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sorting *sorting = data;
  const GtMovePlan *plan = sorting->plan;
  Scratch *scratch = &sorting->scratch[worker];

  for (int64_t tile = begin; tile < end; tile++)
    {
      const int64_t first = tile * TILE;
      const int count = (int) GT_MIN (plan->places.count - first, TILE);
      const char *list = plan->list + first * sorting->row_bytes;
      int32_t *starts = sorting->starts[tile], next[MAX_REGIONS + 1] = { 0 };

      find_regions (sorting, scratch, first, count, next);
      starts[0] = 0;
      for (int region = 0; region <= sorting->regions; region++)
        {
          starts[region + 1] = starts[region] + next[region];
          next[region] = starts[region];
        }
      for (int i = 0; i < count; i++)
        {
          __builtin_prefetch (list + i * sorting->row_bytes, 0, 2);
          scratch->order[next[scratch->regions[i]]++] = i;
        }

      pick_rows ((char *) (sorting->places + first), (char *) scratch->places, sizeof (int32_t),
                 scratch->order, count);
      pick_rows (sorting->rows + first * sorting->row_bytes, list, sorting->row_bytes,
                 scratch->order, count);
    }
}

static void
scatter_regions (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sorting *sorting = data;
  GtMovePlan part = *sorting->plan;

  part.places.index_size = sizeof (int32_t);
  for (int64_t region = begin; region < end; region++)
    for (int64_t tile = 0; tile < sorting->tiles; tile++)
      {
        const int32_t *start = &sorting->starts[tile][region];
        const int64_t first = tile * TILE + *start;

        part.places.indices = sorting->places + first;
        part.places.count = start[1] - *start;
        part.list = sorting->rows + first * sorting->row_bytes;
        if (part.places.count > 0)
          gt_scatter_serially (&part);
      }
}

bool
gt_scatter_by_regions (GtContext *context, const GtMovePlan *plan)
{
  const GtPlaces *places = &plan->places;
  const int size = gt_dtype_size (plan->dtype);
  const int64_t width = gt_loop_size (&plan->inner);
  Sorting sorting = { .plan = plan,
                      .row_bytes = width * size,
                      .tiles = gt_ceil_div (places->count, TILE) };

  if (context->threads < MIN_THREADS || sorting.tiles < context->threads
      || sorting.row_bytes > MAX_ROW_BYTES || plan->list_stride != width
      || places->length > INT32_MAX || places->length < MAX_REGIONS * 64
      || !gt_places_are_scattered (places, 0, places->count, size))
    return false;

  while ((places->length - 1) >> sorting.shift >= MAX_REGIONS)
    sorting.shift++;
  sorting.regions = (int) ((places->length - 1) >> sorting.shift) + 1;
  sorting.places = context->allocate (context, places->count * sizeof *sorting.places);
  sorting.rows = context->allocate (context, places->count * sorting.row_bytes);
  sorting.starts = context->allocate (context, sorting.tiles * sizeof *sorting.starts);
  sorting.scratch = context->allocate (context, context->threads * sizeof *sorting.scratch);

  if (sorting.scratch && gt_parallel_for (context, sorting.tiles, 1, sort_tiles, &sorting))
    gt_parallel_for (context, sorting.regions, 1, scatter_regions, &sorting);
  return true;
}

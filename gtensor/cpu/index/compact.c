/* Compaction in two stages: a tile's true positions are listed without branching, and then used. */

#include "gtensor/cpu/flags.h"
#include "gtensor/cpu/index/pieces.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/cast.h"

static int
tile_length (const GtMask *mask, int64_t tile)
{
  return (int) GT_MIN (mask->length - tile * GT_MASK_TILE, GT_MASK_TILE);
}

void
GT_HOT (gt_count_tiles) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtMask *mask = data;

  for (int64_t tile = begin; tile < end; tile++)
    {
      const uint8_t *bytes = mask->bytes + tile * GT_MASK_TILE;
      const int length = tile_length (mask, tile);
      uint16_t count = 0;

      for (int i = 0; i < length; i++)
        count += bytes[i] != 0;
      mask->starts[tile + 1] = count;
    }
}

GT_INLINE void
move (int size, const GtCompactPlan *plan, int64_t tile, const uint16_t *positions, int count)
{
  char *tensor = (char *) plan->tensor + tile * GT_MASK_TILE * size;
  char *list = (char *) plan->list + (plan->mask.starts ? plan->mask.starts[tile] * size : 0);

  if (plan->compaction == GT_COMPACT_GET)
    {
      GT_UNROLL
      for (int i = 0; i < count; i++)
        gt_copy_element (size, list, i, tensor, positions[i]);
    }
  else
    {
      const int64_t stride = plan->compaction == GT_COMPACT_SET;

      GT_UNROLL
      for (int i = 0; i < count; i++)
        gt_copy_element (size, tensor, positions[i], list, i * stride);
    }
}

/* Works out the outer axes once for all the positions in a row. */
static void
describe (const GtCompactPlan *plan, int64_t tile, const uint16_t *positions, int count)
{
  const GtLoop *loop = &plan->loop;
  const int last = loop->rank - 1,
            columns = plan->compaction == GT_COMPACT_OFFSETS ? 1 : loop->rank;
  const int64_t stride = loop->strides[0][last];
  int64_t *list = (int64_t *) plan->list + plan->mask.starts[tile] * columns;

  for (int i = 0; i < count;)
    {
      int64_t rest = tile * GT_MASK_TILE + positions[i], offset = plan->origin;
      int64_t indices[GTENSOR_MAX_RANK] = { 0 };

      for (int axis = last; axis >= 0; axis--)
        {
          indices[axis] = gt_take_digit (&rest, loop->shape[axis]);
          offset += indices[axis] * loop->strides[0][axis];
        }

      const int64_t first = positions[i], row_start = first - indices[last];
      const int64_t row_end = row_start + loop->shape[last];
      if (plan->compaction == GT_COMPACT_OFFSETS)
        for (; i < count && positions[i] < row_end; i++)
          *list++ = offset + (positions[i] - first) * stride;
      else
        for (; i < count && positions[i] < row_end; i++)
          {
            GT_UNROLLED_FOR (axis, GTENSOR_MAX_RANK - 1)
              if (axis < last)
                *list++ = indices[axis];
            *list++ = positions[i] - row_start;
          }
    }
}

void
GT_HOT (gt_compact_tiles) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtCompactPlan *plan = data;
  const GtMask *mask = &plan->mask;
  uint16_t positions[GT_MASK_TILE];

  for (int64_t tile = begin; tile < end; tile++)
    {
      int count = GT_HOT (gt_list_flags) (positions, mask->bytes + tile * GT_MASK_TILE,
                                          tile_length (mask, tile));

      /* The list has no room for more, should another thread have changed the mask. */
      if (mask->starts)
        count = (int) GT_MIN (count, mask->starts[tile + 1] - mask->starts[tile]);

      if (plan->compaction >= GT_COMPACT_OFFSETS)
        describe (plan, tile, positions, count);
      else
        GT_WITH_SIZE (plan->size, move, plan, tile, positions, count);
    }
}

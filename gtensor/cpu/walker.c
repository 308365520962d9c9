#include "gtensor/cpu/walker.h"

#include "gtensor/cpu/blocks.h"
#include "gtensor/math/cast.h"

enum
{
  SHORTEST_ROW = 32,         /* that is a run of its own */
  IN_PLACE_BYTES = 32 << 10, /* of a run that needs no buffer */
};

GT_INLINE void
pack_short_rows (int size, GtWalker *walker, int64_t step, int64_t count)
{
  const GtLoop *loop = &walker->walk->loop;
  const int64_t width = gt_walk_width (walker->walk), stride = gt_walk_stride (walker->walk);
  const int64_t height = loop->shape[loop->rank - 2], down = loop->strides[0][loop->rank - 2];

  for (int64_t done = 0; done < count;)
    {
      int64_t rest = step + done;
      int64_t column = gt_take_digit (&rest, width), row = gt_take_digit (&rest, height);
      int64_t start = gt_loop_offset (loop, 0, step + done) - column * stride;

      for (; row < height && done < count; row++, start += down, column = 0)
        for (; column < width && done < count; column++)
          gt_copy_element (size, walker->buffer, done++, walker->data, start + column * stride);
    }
}

/* `row` is where the elements are if they lie in one row, or else NULL. */
static void
pack (GtWalker *walker, const char *row, int64_t step, int64_t count)
{
  const int size = walker->size;

  if (row)
    gt_copy_row (size, walker->buffer, size, row, gt_walk_stride (walker->walk) * size, count);
  else
    GT_WITH_SIZE (size, pack_short_rows, walker, step, count);
}

void
gt_walker_init (GtWalker *walker, const GtTensorWalk *walk, const void *data, int size)
{
  const int64_t period = gt_walk_period (walk);

  walker->walk = walk;
  walker->data = data;
  walker->size = size;
  walker->period = period * size < GT_LONG_ROW_BYTES ? (int) period : 0;
  if (walker->period == 0)
    return;

  const int64_t needed = GT_MIN (gt_loop_size (&walk->loop), GT_RUN_BYTES / size + period) * size;
  pack (walker, data, 0, period);
  for (int64_t filled = period * size; filled < needed; filled *= 2)
    memcpy (walker->buffer + filled, walker->buffer, GT_MIN (filled, needed - filled));
}

const void *
gt_walker_read (GtWalker *walker, int64_t step, int64_t *count)
{
  const GtTensorWalk *walk = walker->walk;
  const int64_t width = gt_walk_width (walk);
  const bool in_place = !walker->period && gt_walk_stride (walk) == 1
                        && (walk->loop.rank == 1 || width >= SHORTEST_ROW);
  const char *row = NULL;

  *count = GT_MIN (*count, (in_place ? IN_PLACE_BYTES : GT_RUN_BYTES) / walker->size);
  if (walker->period)
    return walker->buffer + gt_take_digit (&step, walker->period) * walker->size;

  if (walk->loop.rank == 1 || width >= SHORTEST_ROW)
    {
      *count = GT_MIN (*count, width - gt_walk_column (walk, step));
      row = walker->data + gt_loop_offset (&walk->loop, 0, step) * walker->size;
      if (in_place)
        return row;
    }
  pack (walker, row, step, *count);
  return walker->buffer;
}

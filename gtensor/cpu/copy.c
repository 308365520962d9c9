/* Strided copies and casts. */

#include "gtensor/cpu/blocks.h"
#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/parallel.h"

enum
{
  TILE_BYTES = 64 << 10,
  TILES_PER_GRAIN = 2,
  TRANSPOSED_ROW_BYTES = 512,
  MAX_PIXEL_BYTES = 32,
  SHORT_ROW = 8,
};

/* The last two loops are walked in tiles. Their strides are in bytes, and their steps are things
 * of `size` bytes in the source. */
typedef struct
{
  GtCopyPlan plan;
  int64_t size;
  int64_t tile_rows, tile_columns;
  int64_t tiles_down, tiles_across;
} Tiling;

/* Strided rows are made dense first, so that both steps vectorise. */
static void
cast_tile (const Tiling *tiling, GtBlock block)
{
  char dense[TILE_BYTES] GT_ALIGNED;

  if (block.source.across != tiling->size)
    {
      GtBlock packing = block;

      block.source = packing.target =
          (GtMatrix){ dense, block.columns * tiling->size, tiling->size };
      GT_PICK (gt_copy_block) (&packing, tiling->size);
    }
  GT_PICK (gt_cast_block) (&block, &tiling->plan);
}

static void
copy_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Tiling *tiling = data;
  const GtCopyPlan *plan = &tiling->plan;
  const GtLoop *loop = &plan->loop;
  const int down = loop->rank - 2, across = loop->rank - 1;

  for (int64_t tile = begin; tile < end; tile++)
    {
      int64_t rest = tile, offsets[GT_LOOP_OPERANDS];
      const int64_t left = gt_take_digit (&rest, tiling->tiles_across) * tiling->tile_columns;
      const int64_t top = gt_take_digit (&rest, tiling->tiles_down) * tiling->tile_rows;
      GtMatrix sides[] = { [GT_COPY_TARGET] = { .data = plan->target },
                           [GT_COPY_SOURCE] = { .data = (char *) plan->source } };

      gt_loop_offsets (loop, down, rest, offsets);
      for (int i = 0; i < 2; i++)
        {
          sides[i].down = loop->strides[i][down];
          sides[i].across = loop->strides[i][across];
          sides[i].data += offsets[i] + top * sides[i].down + left * sides[i].across;
        }

      const GtBlock block = { sides[GT_COPY_TARGET], sides[GT_COPY_SOURCE],
                              GT_MIN (tiling->tile_rows, loop->shape[down] - top),
                              GT_MIN (tiling->tile_columns, loop->shape[across] - left) };
      if (plan->target_dtype == plan->source_dtype)
        GT_PICK (gt_copy_block) (&block, tiling->size);
      else
        cast_tile (tiling, block);
    }
}

/* Turns strides into bytes, and a pixel's channels into one thing. Returns the size of a thing. */
static int64_t
measure_in_bytes (GtCopyPlan *plan)
{
  GtLoop *loop = &plan->loop;
  const int size = gt_dtype_size (plan->source_dtype), last = loop->rank - 1;
  int64_t *to = loop->strides[GT_COPY_TARGET], *from = loop->strides[GT_COPY_SOURCE];
  const bool has_pixels = plan->target_dtype == plan->source_dtype && last > 0 && to[last] == 1
                          && from[last] == 1 && loop->shape[last] * size <= MAX_PIXEL_BYTES;

  for (int axis = 0; axis <= last; axis++)
    {
      to[axis] *= gt_dtype_size (plan->target_dtype);
      from[axis] *= size;
    }
  loop->rank -= has_pixels;
  return has_pixels ? size * loop->shape[last] : size;
}

static void
swap_loops (GtLoop *loop, int a, int b)
{
  const GtLoop old = *loop;

  loop->shape[a] = old.shape[b];
  loop->shape[b] = old.shape[a];
  for (int operand = 0; operand < GT_LOOP_OPERANDS; operand++)
    {
      loop->strides[operand][a] = old.strides[operand][b];
      loop->strides[operand][b] = old.strides[operand][a];
    }
}

/* Makes the source's densest axis one of the last two, and returns how many bytes wide a tile is.
 */
static int64_t
arrange_loops (GtLoop *loop)
{
  const int64_t *from = loop->strides[GT_COPY_SOURCE];

  if (loop->rank == 1)
    {
      loop->shape[loop->rank++] = 1;
      swap_loops (loop, 0, 1);
      return TILE_BYTES;
    }

  int across = loop->rank - 1;
  if (loop->shape[across] < SHORT_ROW && loop->shape[across - 1] > loop->shape[across])
    {
      swap_loops (loop, across, across - 1);
      return TILE_BYTES / SHORT_ROW;
    }

  int densest = across;
  for (int axis = 0; axis < across; axis++)
    if (from[axis] != 0 && gt_abs (from[axis]) < gt_abs (from[densest]))
      densest = axis;
  if (densest == across)
    return TILE_BYTES;

  swap_loops (loop, densest, across - 1);
  return loop->shape[across - 1] < SHORT_ROW ? TILE_BYTES / SHORT_ROW : TRANSPOSED_ROW_BYTES;
}

void
gt_cpu_copy (GtContext *context, const GtCopyPlan *plan)
{
  Tiling tiling = { .plan = *plan };
  GtLoop *loop = &tiling.plan.loop;

  tiling.size = measure_in_bytes (&tiling.plan);

  const int64_t size = GT_MAX (tiling.size, gt_dtype_size (plan->target_dtype));
  const int64_t widest = arrange_loops (loop) / size;
  const int down = loop->rank - 2, across = loop->rank - 1;

  tiling.plan.source = plan->source ? plan->source : &plan->constant;
  tiling.tile_columns = GT_MIN (widest, loop->shape[across]);
  tiling.tile_rows = GT_MIN (TILE_BYTES / size / tiling.tile_columns, loop->shape[down]);
  tiling.tiles_across = gt_ceil_div (loop->shape[across], tiling.tile_columns);
  tiling.tiles_down = gt_ceil_div (loop->shape[down], tiling.tile_rows);

  gt_parallel_for (context, gt_loop_steps (loop, down) * tiling.tiles_down * tiling.tiles_across,
                   TILES_PER_GRAIN * TILE_BYTES / (tiling.tile_rows * tiling.tile_columns * size),
                   copy_tiles, &tiling);
}

/* Strided copies and casts. */

#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/math/cast.h"

enum
{
  CAST_RUN = 1024,
  TILE_ELEMENTS = 16384,
  TRANSPOSED_SIDE = 64,
  SHORT_ROW = 8,
  GRAIN_ELEMENTS = 65536,
};

/* The last two loops are walked in tiles, row by row. */
typedef struct
{
  GtCopyPlan plan;
  int64_t tile_rows, tile_columns;
  int64_t tiles_down, tiles_across;
} Tiling;

GT_INLINE void
move_elements (int size, void *target, int64_t to, const void *source, int64_t from, int64_t count)
{
  if (to == 1 && from == 0)
    {
      GtElement constant;
      gt_copy_element (size, &constant, 0, source, 0);
      for (int64_t i = 0; i < count; i++)
        gt_copy_element (size, target, i, &constant, 0);
    }
  else
    for (int64_t i = 0; i < count; i++)
      gt_copy_element (size, target, i * to, source, i * from);
}

static void
move_row (int size, void *target, int64_t to, const void *source, int64_t from, int64_t count)
{
  if (to == 1 && from == 1)
    memcpy (target, source, count * size);
  else if (size == 1)
    move_elements (1, target, to, source, from, count);
  else if (size == 2)
    move_elements (2, target, to, source, from, count);
  else if (size == 4)
    move_elements (4, target, to, source, from, count);
  else
    move_elements (8, target, to, source, from, count);
}

static void
cast_row (const GtCopyPlan *plan, char *target, int64_t to, const char *source, int64_t from,
          int64_t count)
{
  bool in_double = !gt_dtype_fits_float (plan->source_dtype);
  __auto_type load = GT_PICK_REAL (gt_load_run, in_double);
  __auto_type store = GT_PICK_REAL (gt_store_run, in_double);
  double reals[CAST_RUN];

  if (gt_dtype_is_wide_integer (plan->source_dtype))
    {
      for (int64_t i = 0; i < count; i++)
        gt_cast_element (plan->target_dtype, target, i * to, plan->source_dtype, source, i * from);
      return;
    }

  for (int64_t done = 0; done < count; done += CAST_RUN)
    {
      int run = (int) GT_MIN (count - done, CAST_RUN);
      const char *run_source = source + done * from * gt_dtype_size (plan->source_dtype);
      char *run_target = target + done * to * gt_dtype_size (plan->target_dtype);

      load (reals, plan->source_dtype, run_source, from, run);
      store (reals, plan->target_dtype, run_target, to, run, plan->round);
    }
}

static void
copy_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  const Tiling *tiling = data;
  const GtCopyPlan *plan = &tiling->plan;
  const GtLoop *loop = &plan->loop;
  const int down = loop->rank - 2, across = loop->rank - 1;
  const int64_t *to = loop->strides[GT_COPY_TARGET], *from = loop->strides[GT_COPY_SOURCE];
  const int target_size = gt_dtype_size (plan->target_dtype);
  const int source_size = gt_dtype_size (plan->source_dtype);

  for (int64_t tile = begin; tile < end; tile++)
    {
      int64_t rest = tile, offsets[GT_LOOP_OPERANDS];
      int64_t left = gt_take_digit (&rest, tiling->tiles_across) * tiling->tile_columns;
      int64_t top = gt_take_digit (&rest, tiling->tiles_down) * tiling->tile_rows;
      int64_t bottom = GT_MIN (top + tiling->tile_rows, loop->shape[down]);
      int64_t count = GT_MIN (tiling->tile_columns, loop->shape[across] - left);

      gt_loop_offsets (loop, down, rest, offsets);
      for (int64_t row = top; row < bottom; row++)
        {
          char *target =
              (char *) plan->target
              + (offsets[GT_COPY_TARGET] + row * to[down] + left * to[across]) * target_size;
          const char *source =
              (const char *) plan->source
              + (offsets[GT_COPY_SOURCE] + row * from[down] + left * from[across]) * source_size;

          if (plan->target_dtype == plan->source_dtype)
            move_row (target_size, target, to[across], source, from[across], count);
          else
            cast_row (plan, target, to[across], source, from[across], count);
        }
    }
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

/* Makes the source's densest axis one of the last two, and returns the width of a tile. */
static int64_t
arrange_loops (GtLoop *loop)
{
  const int64_t *from = loop->strides[GT_COPY_SOURCE];

  if (loop->rank == 1)
    {
      loop->shape[loop->rank++] = 1;
      swap_loops (loop, 0, 1);
      return TILE_ELEMENTS;
    }

  int across = loop->rank - 1;
  if (loop->shape[across] < SHORT_ROW && loop->shape[across - 1] > loop->shape[across])
    {
      swap_loops (loop, across, across - 1);
      return CAST_RUN;
    }

  int densest = across;
  for (int axis = 0; axis < across; axis++)
    if (from[axis] != 0 && gt_abs (from[axis]) < gt_abs (from[densest]))
      densest = axis;
  if (densest == across)
    return TILE_ELEMENTS;

  swap_loops (loop, densest, across - 1);
  return loop->shape[across - 1] < SHORT_ROW ? CAST_RUN : TRANSPOSED_SIDE;
}

void
gt_cpu_copy (GtContext *context, const GtCopyPlan *plan)
{
  Tiling tiling = { .plan = *plan };
  GtLoop *loop = &tiling.plan.loop;
  int64_t widest = arrange_loops (loop);
  int down = loop->rank - 2, across = loop->rank - 1;

  tiling.plan.source = plan->source ? plan->source : &plan->constant;
  tiling.tile_columns = GT_MIN (widest, loop->shape[across]);
  tiling.tile_rows = GT_MIN (TILE_ELEMENTS / tiling.tile_columns, loop->shape[down]);
  tiling.tiles_across = gt_ceil_div (loop->shape[across], tiling.tile_columns);
  tiling.tiles_down = gt_ceil_div (loop->shape[down], tiling.tile_rows);

  gt_parallel_for (context, gt_loop_steps (loop, down) * tiling.tiles_down * tiling.tiles_across,
                   GRAIN_ELEMENTS / (tiling.tile_rows * tiling.tile_columns), copy_tiles, &tiling);
}

/* Strided copies and casts. */

#include "gtensor/cuda/launch.cuh"
#include "gtensor/math/cast.h"

enum
{
  STEPS_PER_THREAD = 8,
  TILE_SIDE = 32,
  TILE_ROWS_AT_ONCE = GT_BLOCK_THREADS / TILE_SIDE,
};

GT_INLINE void
convert (const GtCopyPlan *plan, void *target, int64_t to, const void *source, int64_t from)
{
  if (plan->round)
    gt_store_rounded (plan->target_dtype, target, to,
                      gt_load_real (plan->source_dtype, source, from));
  else
    gt_cast_element (plan->target_dtype, target, to, plan->source_dtype, source, from);
}

/* A size of 0 stands for a change of dtype. */
template <int size>
static __global__ void
copy_elements (const __grid_constant__ GtCopyPlan plan, int64_t count)
{
  const void *source = plan.source ? plan.source : &plan.constant;

  GT_GRID_STRIDE (step, count)
    {
      int64_t at[GT_LOOP_OPERANDS];

      gt_loop_offsets (&plan.loop, plan.loop.rank, step, at);
      if (size > 0)
        gt_copy_element (size, plan.target, at[GT_COPY_TARGET], source, at[GT_COPY_SOURCE]);
      else
        convert (&plan, plan.target, at[GT_COPY_TARGET], source, at[GT_COPY_SOURCE]);
    }
}

/* Reads along the source's densest axis and writes along the target's, through shared memory.
 * `tiles` is the plan's loop with a step per tile on those two axes. */
template <int size>
static __global__ void
copy_transposed (const __grid_constant__ GtCopyPlan plan, const __grid_constant__ GtLoop tiles,
                 int down)
{
  __shared__ GtElement tile[TILE_SIDE][TILE_SIDE + 1];
  const int across = plan.loop.rank - 1;
  const int64_t *to = plan.loop.strides[GT_COPY_TARGET], *from = plan.loop.strides[GT_COPY_SOURCE];
  const int lane = threadIdx.x;

  GT_BLOCK_STRIDE (step, gt_loop_size (&tiles))
    {
      int64_t at[GT_LOOP_OPERANDS];
      gt_loop_offsets (&tiles, tiles.rank, step, at);

      /* The third operand counts tiles in the plane. */
      int64_t top = at[2];
      int64_t columns =
          plan.loop.shape[across] - gt_take_digit (&top, tiles.shape[across]) * TILE_SIDE;
      int64_t rows = plan.loop.shape[down] - top * TILE_SIDE;

      for (int column = threadIdx.y; column < GT_MIN (columns, TILE_SIDE);
           column += TILE_ROWS_AT_ONCE)
        {
          int64_t source = at[GT_COPY_SOURCE] + lane * from[down] + column * from[across];
          if (lane < rows && size > 0)
            gt_copy_element (size, &tile[lane][column], 0, plan.source, source);
          else if (lane < rows)
            convert (&plan, &tile[lane][column], 0, plan.source, source);
        }
      __syncthreads ();
      for (int row = threadIdx.y; row < GT_MIN (rows, TILE_SIDE) && lane < columns;
           row += TILE_ROWS_AT_ONCE)
        gt_copy_element (size > 0 ? size : gt_dtype_size (plan.target_dtype), plan.target,
                         at[GT_COPY_TARGET] + row * to[down] + lane * to[across], &tile[row][lane],
                         0);
      __syncthreads ();
    }
}

/* The source's densest axis, if it is not the target's and both are long enough to tile. */
static int
find_transposed_axis (const GtLoop *loop)
{
  const int64_t *from = loop->strides[GT_COPY_SOURCE];
  const int across = loop->rank - 1;

  for (int axis = 0; axis < across; axis++)
    if (gt_abs (from[axis]) == 1 && gt_abs (from[across]) > 1
        && GT_MIN (loop->shape[axis], loop->shape[across]) >= TILE_SIDE / 2)
      return axis;
  return -1;
}

template <int size>
static void
launch (GtContext *context, const GtCopyPlan *plan)
{
  const int down = find_transposed_axis (&plan->loop), across = plan->loop.rank - 1;
  const int64_t count = gt_loop_size (&plan->loop);

  if (down < 0)
    {
      gt_launch (context, copy_elements<size>, gt_ceil_div (count, STEPS_PER_THREAD), *plan, count);
      return;
    }

  GtLoop tiles = plan->loop;
  for (int axis = 0; axis < tiles.rank; axis++)
    {
      int side = axis == down || axis == across ? TILE_SIDE : 1;

      tiles.shape[axis] = gt_ceil_div (tiles.shape[axis], side);
      tiles.strides[GT_COPY_TARGET][axis] *= side;
      tiles.strides[GT_COPY_SOURCE][axis] *= side;
      tiles.strides[2][axis] = axis == across;
    }
  tiles.strides[2][down] = tiles.shape[across];
  gt_launch_blocks (context, copy_transposed<size>, gt_loop_size (&tiles),
                    dim3 (TILE_SIDE, TILE_ROWS_AT_ONCE), 0, *plan, tiles, down);
}

static bool
is_one_repeated_byte (const GtElement *element, int size)
{
  return memcmp (element->bytes, element->bytes + 1, size - 1) == 0;
}

void
gt_cuda_copy (GtContext *context, const GtCopyPlan *plan)
{
  const GtLoop *loop = &plan->loop;
  const int size =
      plan->target_dtype == plan->source_dtype ? gt_dtype_size (plan->target_dtype) : 0;
  const bool into_block = size > 0 && loop->rank == 1 && loop->strides[GT_COPY_TARGET][0] == 1;

  if (into_block && !plan->source && is_one_repeated_byte (&plan->constant, size))
    cudaMemsetAsync (plan->target, plan->constant.bytes[0], loop->shape[0] * size,
                     gt_stream (context));
  else if (into_block && plan->source && loop->strides[GT_COPY_SOURCE][0] == 1)
    cudaMemcpyAsync (plan->target, plan->source, loop->shape[0] * size, cudaMemcpyDeviceToDevice,
                     gt_stream (context));
  else if (size == 1)
    launch<1> (context, plan);
  else if (size == 2)
    launch<2> (context, plan);
  else if (size == 4)
    launch<4> (context, plan);
  else if (size == 8)
    launch<8> (context, plan);
  else
    launch<0> (context, plan);
}

/* A tensor's elements as one sequence. */

#pragma once

#include "gtensor/math/loop.h"

/* The loop has one operand. */
typedef struct
{
  const void *data;
  GtLoop loop;
} GtTensorWalk;

/* The length of the innermost loop, and the distance between its elements. */
GT_INLINE int64_t
gt_walk_width (const GtTensorWalk *walk)
{
  return walk->loop.shape[walk->loop.rank - 1];
}

GT_INLINE int64_t
gt_walk_stride (const GtTensorWalk *walk)
{
  return walk->loop.strides[0][walk->loop.rank - 1];
}

GT_INLINE bool
gt_walk_is_dense (const GtTensorWalk *walk)
{
  return walk->loop.rank == 1 && gt_walk_stride (walk) == 1;
}

/* After how many steps the sequence repeats, or 0 if it does not. */
GT_INLINE int64_t
gt_walk_period (const GtTensorWalk *walk)
{
  if (walk->loop.rank > 2 || walk->loop.strides[0][0] != 0)
    return 0;
  return walk->loop.rank == 1 ? 1 : gt_walk_width (walk);
}

/* Where one operand of a loop is at a step. */
GT_INLINE int64_t
gt_loop_offset (const GtLoop *loop, int operand, int64_t step)
{
  int64_t offset = 0;

  for (int axis = loop->rank - 1; axis > 0; axis--)
    offset += gt_take_digit (&step, loop->shape[axis]) * loop->strides[operand][axis];
  return offset + step * loop->strides[operand][0];
}

/* How far along its row a step is. */
GT_INLINE int64_t
gt_walk_column (const GtTensorWalk *walk, int64_t step)
{
  return walk->loop.rank == 1 ? step : gt_take_digit (&step, gt_walk_width (walk));
}

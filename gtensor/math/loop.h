/* A nest of loops that walks several strided operands together. */

#pragma once

#include "gtensor/gtensor-enums.h"
#include "gtensor/math/portable.h"

#define GT_LOOP_OPERANDS 3

/* The last axis is the innermost loop. Strides count elements. */
typedef struct
{
  int rank;
  int64_t shape[GTENSOR_MAX_RANK];
  int64_t strides[GT_LOOP_OPERANDS][GTENSOR_MAX_RANK];
} GtLoop;

/* The number of steps of the first `rank` loops. */
GT_INLINE int64_t
gt_loop_steps (const GtLoop *loop, int rank)
{
  int64_t steps = 1;
  GT_ROLLED
  for (int axis = 0; axis < rank; axis++)
    steps *= loop->shape[axis];
  return steps;
}

GT_INLINE int64_t
gt_loop_size (const GtLoop *loop)
{
  return gt_loop_steps (loop, loop->rank);
}

/* Removes the remainder modulo `divisor` from `*index` and returns it. Neither is negative. */
GT_INLINE int64_t
gt_take_digit (int64_t *index, int64_t divisor)
{
  /* 64-bit division is several times slower, on a GPU above all. */
  int64_t quotient = (*index | divisor) >> 32 ? *index / divisor
                                              : (int64_t) ((uint32_t) *index / (uint32_t) divisor);
  int64_t digit = *index - quotient * divisor;
  *index = quotient;
  return digit;
}

/* Where each operand is at step `index` of the first `rank` loops. */
GT_INLINE void
gt_loop_offsets (const GtLoop *loop, int rank, int64_t index, int64_t offsets[GT_LOOP_OPERANDS])
{
  GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
    offsets[operand] = 0;

  GT_ROLLED
  for (int axis = rank - 1; axis >= 0; axis--)
    {
      int64_t position = axis == 0 ? index : gt_take_digit (&index, loop->shape[axis]);
      GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
        offsets[operand] += position * loop->strides[operand][axis];
    }
}

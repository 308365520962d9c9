/* The elements of a gather or scatter as one sequence of steps. */

#pragma once

#include "gtensor/cuda/launch.cuh"

/* Divides by multiplying, which is several times faster. */
struct GtDivisor
{
  uint64_t divisor, reciprocal;

  explicit GtDivisor (int64_t value) : divisor (value), reciprocal (UINT64_MAX / value) {}

  /* As gt_take_digit. */
  __device__ __forceinline__ int64_t
  take_digit (int64_t *number) const
  {
    const uint64_t quotient = __umul64hi (*number, reciprocal), rest = *number - quotient * divisor;

    *number = quotient + (rest >= divisor);
    return rest >= divisor ? rest - divisor : rest;
  }
};

struct GtStep
{
  int64_t item;
  int64_t in_tensor; /* from the item's place */
  int64_t in_list;
};

struct GtSteps
{
  GtMovePlan plan;
  GtDivisor width, items;
  int64_t count;
  bool has_outer;

  explicit GtSteps (const GtMovePlan &move)
      : plan (move), width (gt_loop_size (&move.inner)), items (move.places.count),
        count (gt_loop_size (&move.outer) * move.places.count * gt_loop_size (&move.inner)),
        has_outer (gt_loop_size (&move.outer) > 1)
  {
  }

  /* Whether the steps are just rows, which needs far less arithmetic. */
  bool
  is_plain () const
  {
    return !has_outer && plan.inner.rank == 1;
  }

  template <bool plain>
  __device__ __forceinline__ GtStep
  at (int64_t step) const
  {
    const int64_t column = width.divisor > 1 ? width.take_digit (&step) : 0;

    if (plain)
      return { step, column * plan.inner.strides[GT_IN_TENSOR][0],
               step * plan.list_stride + column * plan.inner.strides[GT_IN_LIST][0] };

    const int64_t item = items.take_digit (&step);
    int64_t outer[GT_LOOP_OPERANDS], inner[GT_LOOP_OPERANDS];

    gt_loop_offsets (&plan.outer, plan.outer.rank, step, outer);
    gt_loop_offsets (&plan.inner, plan.inner.rank, column, inner);
    return { item, outer[GT_IN_TENSOR] + inner[GT_IN_TENSOR],
             outer[GT_IN_LIST] + item * plan.list_stride + inner[GT_IN_LIST] };
  }
};

/* A scatter that sums, or takes the minimum or maximum. */
void gt_scatter_reducing (GtContext *context, const GtMovePlan *plan);

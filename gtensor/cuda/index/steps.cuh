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

  __device__ __forceinline__ int32_t
  take_digit (int32_t *number) const
  {
    const uint32_t narrow = (uint32_t) divisor, quotient = __umulhi (*number, reciprocal >> 32);
    const uint32_t rest = *number - quotient * narrow;

    *number = quotient + (rest >= narrow);
    return rest >= narrow ? rest - narrow : rest;
  }
};

template <typename Offset> struct GtStep
{
  Offset item;
  Offset in_tensor; /* from the item's place */
  Offset in_list;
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

  /* Whether there is one outer and one inner loop and every offset fits an int32, which takes far
   * less arithmetic. */
  bool
  is_plain () const
  {
    const int64_t limit = INT32_MAX / 4;
    int64_t reach = GT_MAX (plan.places.length * gt_abs (plan.places.stride),
                            plan.places.count * gt_abs (plan.list_stride));

    for (int side = GT_IN_TENSOR; side <= GT_IN_LIST; side++)
      {
        reach = GT_MAX (reach, plan.outer.shape[0] * gt_abs (plan.outer.strides[side][0]));
        reach = GT_MAX (reach, plan.inner.shape[0] * gt_abs (plan.inner.strides[side][0]));
      }
    return plan.outer.rank == 1 && plan.inner.rank == 1 && reach < limit && count < limit;
  }

  /* For plain steps. */
  __device__ __forceinline__ GtStep<int32_t>
  at (int32_t step) const
  {
    const int32_t column = width.divisor > 1 ? width.take_digit (&step) : 0;
    const int32_t item = has_outer ? items.take_digit (&step) : step, outer = has_outer ? step : 0;
    auto offset = [&] (int side) {
      return outer * (int32_t) plan.outer.strides[side][0]
             + column * (int32_t) plan.inner.strides[side][0];
    };

    return { item, offset (GT_IN_TENSOR), offset (GT_IN_LIST) + item * (int32_t) plan.list_stride };
  }

  __device__ __forceinline__ GtStep<int64_t>
  at (int64_t step) const
  {
    const int64_t column = width.take_digit (&step), item = items.take_digit (&step);
    int64_t outer[GT_LOOP_OPERANDS], inner[GT_LOOP_OPERANDS];

    gt_loop_offsets (&plan.outer, plan.outer.rank, step, outer);
    gt_loop_offsets (&plan.inner, plan.inner.rank, column, inner);
    return { item, outer[GT_IN_TENSOR] + inner[GT_IN_TENSOR],
             outer[GT_IN_LIST] + item * plan.list_stride + inner[GT_IN_LIST] };
  }
};

/* Copies a plan's rows, in any order. */
typedef enum
{
  GT_GATHER,
  GT_GATHER_PRESENT, /* leaves items with no place as they are */
  GT_SCATTER,
} GtDirection;

void gt_move_rows (GtContext *context, GtMovePlan plan, GtDirection direction);

/* A scatter that sums, or takes the minimum or maximum. */
void gt_scatter_reducing (GtContext *context, const GtMovePlan *plan);

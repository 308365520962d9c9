/* The elements of a gather or scatter as one sequence of steps. */

#pragma once

#include "gtensor/cuda/divisor.cuh"
#include "gtensor/cuda/launch.cuh"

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

/* Two sets of places, hashed by their low bits: those written to, and those written to again. */
struct GtTraces
{
  unsigned *once, *again;
  unsigned *any_again;
  uint64_t mask;

  __device__ __forceinline__ void
  leave (int64_t place) const
  {
    const uint64_t word = (place & mask) / 32;
    const unsigned bit = 1U << place % 32;

    if (atomicOr (&once[word], bit) & bit)
      {
        atomicOr (&again[word], bit);
        if (!*any_again)
          *any_again = 1;
      }
  }

  __device__ __forceinline__ bool
  may_repeat (int64_t place) const
  {
    return again[(place & mask) / 32] >> place % 32 & 1;
  }
};

/* A scatter leaves `traces`, if they have memory. */
void gt_move_rows (GtContext *context, GtMovePlan plan, GtDirection direction,
                   GtTraces traces = {});

/* Does a gather, in words of `size` bytes, if it is of a kind that gains by it. */
bool gt_gather_by_regions (GtContext *context, const GtMovePlan &plan, int size, bool fills);

template <typename Word>
static Word
gt_fill_word (const GtMovePlan &plan)
{
  Word fill;

  for (size_t i = 0; i < sizeof fill; i++)
    ((unsigned char *) &fill)[i] = plan.fill.bytes[i % gt_dtype_size (plan.dtype)];
  return fill;
}

/* Waits for a word that a kernel is working out. It is 0 after a failure. */
static inline unsigned
gt_await (const GtContext *context, const unsigned *word)
{
  unsigned value = 0;

  cudaMemcpyAsync (&value, word, sizeof value, cudaMemcpyDeviceToHost, gt_stream (context));
  cudaStreamSynchronize (gt_stream (context));
  return value;
}

/* A scatter that sums, or takes the minimum or maximum. */
void gt_scatter_reducing (GtContext *context, const GtMovePlan *plan);

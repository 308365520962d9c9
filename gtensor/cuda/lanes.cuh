/* Reading a walk sixteen bytes at a time, whatever its strides. */

#pragma once

#include "gtensor/cuda/divisor.cuh"
#include "gtensor/cuda/launch.cuh"
#include "gtensor/math/walk.h"

template <typename Element, int n = 16 / sizeof (Element)>
struct alignas (n * sizeof (Element)) GtLanes
{
  static constexpr int count = n;
  Element at[n];
};

static __host__ __device__ __forceinline__ bool
gt_is_aligned (const void *pointer, size_t bytes)
{
  return (uintptr_t) pointer % bytes == 0;
}

/* One operand of a loop, made on the host. Its axes run from the innermost outwards. */
struct GtWalker
{
  const void *data;
  int64_t steps;
  int64_t dense_steps; /* all if they lie side by side from an aligned address, or else none */
  int rank;
  bool has_narrow_planes;
  GtDivisor lengths[GTENSOR_MAX_RANK], plane;
  int64_t strides[GTENSOR_MAX_RANK] = {};

  GtWalker (const void *data, const GtLoop &loop, int operand)
      : data (data), steps (gt_loop_size (&loop)), rank (loop.rank)
  {
    for (int axis = 0; axis < rank; axis++)
      {
        lengths[axis] = GtDivisor (loop.shape[rank - 1 - axis]);
        strides[axis] = loop.strides[operand][rank - 1 - axis];
      }
    plane = GtDivisor (lengths[0].divisor * lengths[1].divisor);
    has_narrow_planes = plane.divisor <= INT32_MAX;
    dense_steps = rank == 1 && strides[0] == 1 && data && gt_is_aligned (data, 16) ? steps : 0;
  }

  GtWalker (const GtTensorWalk &walk) : GtWalker (walk.data, walk.loop, 0) {}

  /* Where the axes from `first` on put their step `step`. */
  __device__ __forceinline__ int64_t
  offset (int first, int64_t step) const
  {
    int64_t sum = 0;

    GT_ROLLED
    for (int axis = first; axis < rank; axis++)
      sum += lengths[axis].take_digit (&step) * strides[axis];
    return sum;
  }

  /* Lanes past the last step repeat it. */
  template <typename Element, int n>
  __device__ __noinline__ uint4
  read_one_by_one (const Element *base, int64_t step) const
  {
    GtLanes<Element> lanes = {};

    GT_ROLLED
    for (int lane = 0; lane < n; lane++)
      lanes.at[lane] = base[offset (0, GT_MIN (step + lane, steps - 1))];
    return *(uint4 *) &lanes;
  }

  /* Fails if the lanes do not all lie in one plane of the two innermost axes. */
  template <typename Element, int n>
  __device__ __forceinline__ bool
  read_from_plane (const Element *at, int64_t step, GtLanes<Element, n> *lanes) const
  {
    if (rank > 2)
      {
        int64_t outer = step;

        step = plane.take_digit (&outer);
        at += offset (2, outer);
      }
    if ((int32_t) step > (int32_t) plane.divisor - n)
      return false;

    const int32_t width = (int32_t) lengths[0].divisor;
    int32_t row = (int32_t) step, column = lengths[0].take_digit (&row);

    at += row * strides[1] + column * strides[0];
    if (column <= width - n)
      GT_UNROLLED_FOR (lane, n)
        lanes->at[lane] = at[lane * strides[0]];
    else
      GT_UNROLLED_FOR (lane, n)
        {
          lanes->at[lane] = *at;
          at += ++column < width ? strides[0] : strides[1] - (width - 1) * strides[0];
          column = column < width ? column : 0;
        }
    return true;
  }

  /* A walk with no data of its own reads `stand_in`. */
  template <typename Element, int n = GtLanes<Element>::count>
  __device__ __forceinline__ GtLanes<Element, n>
  read (int64_t vector, const void *stand_in = NULL) const
  {
    const Element *base = (const Element *) (data ? data : stand_in);
    const int64_t step = vector * n;
    GtLanes<Element, n> lanes;

    if (step + n <= dense_steps)
      return ((const GtLanes<Element, n> *) data)[vector];
    if (has_narrow_planes && read_from_plane (base, step, &lanes))
      return lanes;

    const uint4 bits = read_one_by_one<Element, n> (base, step);
    return *(const GtLanes<Element, n> *) &bits;
  }
};

/* Writes those of a vector's lanes that come before step `steps`. */
template <typename Element, int n>
static __device__ __forceinline__ void
gt_write_lanes (Element *data, int64_t vector, int64_t steps, const GtLanes<Element, n> &lanes)
{
  if ((vector + 1) * n <= steps && gt_is_aligned (data, sizeof lanes))
    ((GtLanes<Element, n> *) data)[vector] = lanes;
  else
    GT_UNROLLED_FOR (lane, n)
      if (vector * n + lane < steps)
        data[vector * n + lane] = lanes.at[lane];
}

/* Runs `body (vector, lanes)` over a walk. Where it is dense, `at_once` loads are under way. */
template <typename Element, int at_once, typename Body>
static __device__ __forceinline__ void
gt_for_each_vector (const GtWalker &walker, Body body, const void *stand_in = NULL)
{
  const int64_t vectors = gt_ceil_div (walker.steps, GtLanes<Element>::count);
  const int64_t whole_vectors = walker.dense_steps / GtLanes<Element>::count;
  const int64_t threads = (int64_t) gridDim.x * blockDim.x;
  int64_t vector = (int64_t) blockIdx.x * blockDim.x + threadIdx.x;

  for (; at_once > 1 && vector + (at_once - 1) * threads < whole_vectors;
       vector += at_once * threads)
    {
      uint4 bits[at_once];

      GT_UNROLLED_FOR (k, at_once)
        bits[k] = ((const uint4 *) walker.data)[vector + k * threads];
      GT_UNROLLED_FOR (k, at_once)
        body (vector + k * threads, *(GtLanes<Element> *) &bits[k]);
    }
#pragma unroll 1
  for (; vector < vectors; vector += threads)
    body (vector, walker.read<Element> (vector, stand_in));
}

/* Enough blocks to fill the GPU, and then to give each thread about `each` vectors. */
static inline int64_t
gt_vector_blocks (int64_t steps, int size, int each)
{
  const int64_t blocks = gt_ceil_div (gt_ceil_div (steps * size, 16), GT_BLOCK_THREADS);
  return GT_MAX (GT_MIN (blocks, 512), blocks / each);
}

/* Reading a walk sixteen bytes at a time, whatever its strides. */

#pragma once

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

/* Lanes past the last step repeat it. */
template <typename Element>
static __device__ __noinline__ uint4
gt_read_scattered (const GtTensorWalk &walk, const Element *data, int64_t step, int64_t steps)
{
  const int64_t stride = gt_walk_stride (&walk), width = gt_walk_width (&walk);
  const Element *at = data + gt_loop_offset (&walk.loop, 0, step);
  int64_t left = width - gt_walk_column (&walk, step);
  GtLanes<Element> lanes;

  if (left >= lanes.count && stride == 1 && gt_is_aligned (at, 16))
    return *(const uint4 *) at;

  if (left >= lanes.count)
    GT_UNROLLED_FOR (lane, lanes.count)
      lanes.at[lane] = at[lane * stride];
  else
    GT_UNROLLED_FOR (lane, lanes.count)
      {
        lanes.at[lane] = *at;
        if (step + lane + 1 >= steps)
          continue;
        at = --left > 0 ? at + stride : data + gt_loop_offset (&walk.loop, 0, step + lane + 1);
        left = left > 0 ? left : width;
      }
  return *(uint4 *) &lanes;
}

/* A thread's access to a walk of `steps` elements. */
template <typename Element> struct GtWalker
{
  const GtTensorWalk &walk;
  const Element *data;
  int64_t steps;
  int64_t whole_vectors; /* those that one aligned load fetches */

  __device__
  GtWalker (const GtTensorWalk &walk, const void *data, int64_t steps)
      : walk (walk), data ((const Element *) data), steps (steps),
        whole_vectors (gt_walk_is_dense (&walk) && gt_is_aligned (data, 16)
                           ? steps / GtLanes<Element>::count
                           : 0)
  {
  }

  __device__ __forceinline__ GtLanes<Element>
  operator[] (int64_t vector) const
  {
    uint4 bits = vector < whole_vectors
                     ? ((const uint4 *) data)[vector]
                     : gt_read_scattered (walk, data, vector * GtLanes<Element>::count, steps);
    return *(GtLanes<Element> *) &bits;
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
gt_for_each_vector (const GtTensorWalk &walk, int64_t steps, Body body)
{
  const GtWalker<Element> walker (walk, walk.data, steps);
  const int64_t vectors = gt_ceil_div (steps, GtLanes<Element>::count);
  const int64_t threads = (int64_t) gridDim.x * blockDim.x;
  int64_t vector = (int64_t) blockIdx.x * blockDim.x + threadIdx.x;

  for (; at_once > 1 && vector + (at_once - 1) * threads < walker.whole_vectors;
       vector += at_once * threads)
    {
      uint4 bits[at_once];

      GT_UNROLLED_FOR (k, at_once)
        bits[k] = ((const uint4 *) walk.data)[vector + k * threads];
      GT_UNROLLED_FOR (k, at_once)
        body (vector + k * threads, *(GtLanes<Element> *) &bits[k]);
    }
#pragma unroll 1
  for (; vector < vectors; vector += threads)
    body (vector, walker[vector]);
}

/* Enough blocks to fill the GPU, and then to give each thread about `each` vectors. */
static inline int64_t
gt_vector_blocks (int64_t steps, int size, int each)
{
  const int64_t blocks = gt_ceil_div (gt_ceil_div (steps * size, 16), GT_BLOCK_THREADS);
  return GT_MAX (GT_MIN (blocks, 512), blocks / each);
}

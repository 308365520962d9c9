/* Strided copies and casts. A `Word` only stands for the size of an element. */

#include "gtensor/cuda/lanes.cuh"
#include "gtensor/math/order.h"

enum
{
  STEPS_PER_THREAD = 8,
  VECTORS_PER_THREAD = 4,
  MAX_DEPTH = 4,
};

/* Calls `body` with a word of `size` bytes. */
template <typename Body>
static void
with_word (int size, Body body)
{
  size == 1   ? body (uint8_t ())
  : size == 2 ? body (uint16_t ())
  : size == 4 ? body (uint32_t ())
              : body (uint64_t ());
}

/* Tests the dtypes once for all lanes. */
template <typename To, typename From, int n>
static __device__ __forceinline__ GtLanes<To, n>
convert (const GtCopyPlan &plan, const GtLanes<From, n> &elements)
{
  const bool is_wide = sizeof (From) == 8 && gt_dtype_is_wide_integer (plan.source_dtype);
  GtLanes<To, n> result = {};
  GtReal reals[n] = {};

  if constexpr (sizeof (To) == sizeof (From))
    if (plan.target_dtype == plan.source_dtype)
      return elements;

  /* A half from a double takes many steps, and from a float one. */
  if (sizeof (From) == 4 && sizeof (To) == 2 && plan.source_dtype == GTENSOR_DTYPE_FLOAT32
      && plan.target_dtype == GTENSOR_DTYPE_FLOAT16)
    {
      GT_UNROLLED_FOR (lane, n)
        result.at[lane] = (To) gt_half_from_float (((const float *) elements.at)[lane]);
      return result;
    }

#define LOAD_IF(name, Key)                                                                         \
  if (sizeof (Key) == sizeof (From) && plan.source_dtype == (name))                                \
    GT_UNROLLED_FOR (lane, n)                                                                      \
      reals[lane] = gt_load_real (name, elements.at, lane);
  GT_KEYED_DTYPES (LOAD_IF)

#define STORE_IF(name, Key)                                                                        \
  if (sizeof (Key) == sizeof (To) && plan.target_dtype == (name))                                  \
    GT_UNROLLED_FOR (lane, n)                                                                      \
      if (is_wide)                                                                                 \
        gt_store_wide_integer (name, result.at, lane, elements.at[lane],                           \
                               plan.source_dtype == GTENSOR_DTYPE_INT64                            \
                                   && (int64_t) elements.at[lane] < 0);                            \
      else if (plan.round)                                                                         \
        gt_store_rounded (name, result.at, lane, reals[lane]);                                     \
      else                                                                                         \
        gt_store_real (name, result.at, lane, reals[lane]);
  GT_KEYED_DTYPES (STORE_IF)
  return result;
}

template <typename To, typename From>
static __global__ void
copy_to_block (const __grid_constant__ GtCopyPlan plan, const __grid_constant__ GtWalker source)
{
  constexpr int n = 16 / GT_MAX (sizeof (To), sizeof (From));
  auto write = [&] (int64_t vector, const GtLanes<From, n> &lanes) {
    gt_write_lanes ((To *) plan.target, vector, source.steps, convert<To> (plan, lanes));
  };

  /* A narrowing cast mostly waits for its loads. */
  if constexpr (sizeof (From) > sizeof (To))
    gt_for_each_vector<From, 2> (source, write, &plan.constant);
  else
    GT_GRID_STRIDE (vector, gt_ceil_div (source.steps, n))
      write (vector, source.read<From, n> (vector, &plan.constant));
}

template <typename To, typename From>
static __global__ void
copy_to_view (const __grid_constant__ GtCopyPlan plan, const __grid_constant__ GtWalker source,
              const __grid_constant__ GtWalker target)
{
  const From *elements = (const From *) (plan.source ? plan.source : &plan.constant);

  GT_GRID_STRIDE (step, source.steps)
    {
      const GtLanes<From, 1> element = { elements[source.offset (0, step)] };

      ((To *) plan.target)[target.offset (0, step)] = convert<To> (plan, element).at[0];
    }
}

static bool
is_dense (const GtLoop &loop, int operand)
{
  for (int64_t axis = loop.rank - 1, stride = 1; axis >= 0; stride *= loop.shape[axis--])
    if (loop.strides[operand][axis] != stride)
      return false;
  return true;
}

template <typename To, typename From>
static void
copy_in_order (GtContext *context, const GtCopyPlan &plan)
{
  const GtWalker source (plan.source, plan.loop, GT_COPY_SOURCE);

  if (is_dense (plan.loop, GT_COPY_TARGET))
    gt_launch_blocks (
        context, copy_to_block<To, From>,
        gt_vector_blocks (source.steps, GT_MAX (sizeof (To), sizeof (From)), VECTORS_PER_THREAD),
        GT_BLOCK_THREADS, 0, plan, source);
  else
    gt_launch (context, copy_to_view<To, From>, gt_ceil_div (source.steps, STEPS_PER_THREAD), plan,
               source, GtWalker (plan.target, plan.loop, GT_COPY_TARGET));
}

/* The source's densest axis is `down` and the target's `across`, apart from a pixel's `depth`
 * channels, which are innermost on both sides. */
typedef struct
{
  int down, across, depth;
} Transposition;

static bool
find_transposition (const GtLoop &loop, Transposition *found)
{
  const int64_t *to = loop.strides[GT_COPY_TARGET], *from = loop.strides[GT_COPY_SOURCE];
  const int last = loop.rank - 1;
  const bool has_pixels = to[last] == 1 && from[last] == 1 && loop.shape[last] <= MAX_DEPTH;
  const int across = last - has_pixels, depth = has_pixels ? (int) loop.shape[last] : 1;

  for (int down = 0; down < across; down++)
    if (gt_abs (from[down]) == depth && gt_abs (from[across]) > depth
        && GT_MIN (loop.shape[down], loop.shape[across]) >= GT_WARP / 2)
      {
        *found = { down, across, depth };
        return true;
      }
  return false;
}

template <typename Word, bool has_pixels> struct Tile
{
  static constexpr int side = sizeof (Word) < (has_pixels ? 4 : 8) ? 2 * GT_WARP : GT_WARP;
  static constexpr int padding = GT_MAX (4 / sizeof (Word), 1);
};

/* The tiles of each plane of the two axes, and the loop over those planes. */
typedef struct
{
  GtDivisor across, down, channels;
  GtWalker sources, targets;
} Tiling;

/* Reads down a tile's columns and writes along its rows, through shared memory. */
template <typename Word, bool has_pixels>
static __global__ void
copy_transposed (const __grid_constant__ GtCopyPlan plan, const __grid_constant__ Tiling tiling,
                 Transposition axes, int64_t tiles)
{
  extern __shared__ GtElement shared[];
  constexpr int side = Tile<Word, has_pixels>::side, each = side / GT_BLOCK_WARPS;
  const int depth = has_pixels ? axes.depth : 1,
            pitch = side * depth + Tile<Word, has_pixels>::padding;
  const int64_t *to = plan.loop.strides[GT_COPY_TARGET], *from = plan.loop.strides[GT_COPY_SOURCE];
  const int64_t next_read = GT_BLOCK_WARPS * from[axes.across],
                next_written = GT_BLOCK_WARPS * to[axes.down];
  Word *tile = (Word *) shared, words[each];

  GT_BLOCK_STRIDE (step, tiles)
    {
      int64_t plane = step;
      const int64_t left = tiling.across.take_digit (&plane) * side,
                    top = tiling.down.take_digit (&plane) * side;
      const int columns = (int) GT_MIN (plan.loop.shape[axes.across] - left, side);
      const int rows = (int) GT_MIN (plan.loop.shape[axes.down] - top, side);
      const Word *sources = (const Word *) plan.source + tiling.sources.offset (0, plane)
                            + top * from[axes.down] + (left + threadIdx.y) * from[axes.across];
      Word *targets = (Word *) plan.target + tiling.targets.offset (0, plane)
                      + left * to[axes.across] + (top + threadIdx.y) * to[axes.down];

      for (int i = threadIdx.x; i < rows * depth; i += GT_WARP)
        {
          int32_t row = i;
          const int channel = has_pixels ? tiling.channels.take_digit (&row) : 0;
          const Word *source = sources + row * from[axes.down] + channel;

          GT_UNROLLED_FOR (k, each)
            words[k] = threadIdx.y + k * GT_BLOCK_WARPS < columns ? source[k * next_read] : 0;
          GT_UNROLLED_FOR (k, each)
            tile[row * pitch + (threadIdx.y + k * GT_BLOCK_WARPS) * depth + channel] = words[k];
        }
      __syncthreads ();
      for (int i = threadIdx.x; i < columns * depth; i += GT_WARP)
        {
          int32_t column = i;
          const int channel = has_pixels ? tiling.channels.take_digit (&column) : 0;
          Word *target = targets + column * to[axes.across] + channel;

          GT_UNROLLED_FOR (k, each)
            if (const int row = threadIdx.y + k * GT_BLOCK_WARPS; row < rows)
              target[k * next_written] = tile[row * pitch + i];
        }
      __syncthreads ();
    }
}

template <typename Word, bool has_pixels>
static void
transpose (GtContext *context, const GtCopyPlan &plan, Transposition axes)
{
  const int side = Tile<Word, has_pixels>::side;
  const int64_t across = gt_ceil_div (plan.loop.shape[axes.across], side),
                down = gt_ceil_div (plan.loop.shape[axes.down], side);
  GtLoop planes = plan.loop;

  planes.rank = axes.across - 1;
  planes.shape[axes.down] = planes.shape[planes.rank];
  for (int64_t *strides : planes.strides)
    strides[axes.down] = strides[planes.rank];

  const Tiling tiling = { GtDivisor (across), GtDivisor (down), GtDivisor (axes.depth),
                          GtWalker (NULL, planes, GT_COPY_SOURCE),
                          GtWalker (NULL, planes, GT_COPY_TARGET) };
  const int64_t tiles = across * down * gt_loop_size (&planes);
  gt_launch_blocks (context, copy_transposed<Word, has_pixels>, tiles,
                    dim3 (GT_WARP, GT_BLOCK_WARPS),
                    side * (side * axes.depth + Tile<Word, has_pixels>::padding) * sizeof (Word),
                    plan, tiling, axes, tiles);
}

/* By way of a block in the target's order. */
static void
transpose_and_cast (GtContext *context, const GtCopyPlan &plan)
{
  GtCopyPlan first = plan, second = plan;
  int64_t count = 1;

  for (int axis = plan.loop.rank - 1; axis >= 0; count *= plan.loop.shape[axis--])
    first.loop.strides[GT_COPY_TARGET][axis] = second.loop.strides[GT_COPY_SOURCE][axis] = count;
  if (is_dense (plan.loop, GT_COPY_TARGET))
    second.loop = { 1, { count }, { { 1 }, { 1 } } };

  first.target_dtype = plan.source_dtype;
  second.source = first.target =
      context->allocate (context, count * gt_dtype_size (plan.source_dtype));
  if (first.target)
    {
      gt_cuda_copy (context, &first);
      gt_cuda_copy (context, &second);
    }
}

static bool
is_one_repeated_byte (const GtElement *element, int size)
{
  return memcmp (element->bytes, element->bytes + 1, size - 1) == 0;
}

void
gt_cuda_copy (GtContext *context, const GtCopyPlan *plan)
{
  const GtLoop &loop = plan->loop;
  const int size = gt_dtype_size (plan->source_dtype);
  const bool casts = plan->target_dtype != plan->source_dtype;
  const bool into_block = !casts && loop.rank == 1 && is_dense (loop, GT_COPY_TARGET);
  Transposition axes = {};

  if (into_block && !plan->source && is_one_repeated_byte (&plan->constant, size))
    cudaMemsetAsync (plan->target, plan->constant.bytes[0], loop.shape[0] * size,
                     gt_stream (context));
  else if (into_block && plan->source && is_dense (loop, GT_COPY_SOURCE))
    cudaMemcpyAsync (plan->target, plan->source, loop.shape[0] * size, cudaMemcpyDeviceToDevice,
                     gt_stream (context));
  else if (!find_transposition (loop, &axes))
    with_word (size, [&] (auto from) {
      with_word (gt_dtype_size (plan->target_dtype),
                 [&] (auto to) { copy_in_order<decltype (to), decltype (from)> (context, *plan); });
    });
  else if (casts)
    transpose_and_cast (context, *plan);
  else
    with_word (size, [&] (auto word) {
      (axes.depth > 1 ? transpose<decltype (word), true>
                      : transpose<decltype (word), false>) (context, *plan, axes);
    });
}

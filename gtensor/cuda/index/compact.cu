/* Compaction: a block lists its tile's true positions in shared memory, and then uses them with
 * neighbouring threads on neighbouring items. */

#include "gtensor/cuda/lanes.cuh"
#include "gtensor/math/cast.h"

#include <cub/block/block_exchange.cuh>
#include <cub/block/block_scan.cuh>

enum
{
  BYTES_PER_THREAD = 16,
  SCAN_THREADS = 1024,
  TILES_PER_SCAN_THREAD = 8,
  IN_FLIGHT = 4,
};

static_assert (GT_MASK_TILE == BYTES_PER_THREAD * GT_BLOCK_THREADS);

/* A bit for each of 16 bytes that is true. */
static __device__ __forceinline__ unsigned
true_bits (const GtMask &mask, int64_t first)
{
  unsigned bits = 0;

  if (first + BYTES_PER_THREAD <= mask.length && gt_is_aligned (mask.bytes, BYTES_PER_THREAD))
    {
      const GtLanes<unsigned> words = *(const GtLanes<unsigned> *) (mask.bytes + first);

      GT_UNROLLED_FOR (i, words.count)
        bits |= (__vsetne4 (words.at[i], 0) * 0x01020408 >> 24) << 4 * i;
    }
  else
    for (int i = 0; i < GT_MIN (mask.length - first, BYTES_PER_THREAD); i++)
      bits |= (mask.bytes[first + i] != 0) << i;
  return bits;
}

/* A warp to a tile, from the last, which leaves the first in the cache for the next pass. */
static __global__ void
count_tiles (const __grid_constant__ GtMask mask, int64_t tiles)
{
  GT_GRID_STRIDE (step, tiles * GT_WARP)
    {
      const int64_t tile = tiles - 1 - step / GT_WARP,
                    first = tile * GT_MASK_TILE + step % GT_WARP * BYTES_PER_THREAD;
      int count = 0;

      GT_UNROLLED_FOR (i, GT_BLOCK_WARPS)
        count += __popc (true_bits (mask, first + i * GT_WARP * BYTES_PER_THREAD));
      for (int distance = GT_WARP / 2; distance > 0; distance /= 2)
        count += __shfl_xor_sync (GT_WHOLE_WARP, count, distance);
      if (step % GT_WARP == 0)
        mask.starts[tile] = count;
    }
}

static __global__ void
__launch_bounds__ (SCAN_THREADS) sum_tiles (int64_t *starts, int64_t tiles)
{
  using Exchange = cub::BlockExchange<int, SCAN_THREADS, TILES_PER_SCAN_THREAD>;
  __shared__ Exchange::TempStorage storage;
  int64_t before = 0;

  for (int64_t first = threadIdx.x; first - threadIdx.x <= tiles;
       first += SCAN_THREADS * TILES_PER_SCAN_THREAD)
    {
      int counts[TILES_PER_SCAN_THREAD], total;

      GT_UNROLLED_FOR (i, TILES_PER_SCAN_THREAD)
        counts[i] = first + i * SCAN_THREADS < tiles ? (int) starts[first + i * SCAN_THREADS] : 0;
      Exchange (storage).StripedToBlocked (counts);
      cub::BlockScan<int, SCAN_THREADS, cub::BLOCK_SCAN_WARP_SCANS> ().ExclusiveSum (counts, counts,
                                                                                     total);
      __syncthreads ();
      Exchange (storage).BlockedToStriped (counts);
      GT_UNROLLED_FOR (i, TILES_PER_SCAN_THREAD)
        if (first + i * SCAN_THREADS <= tiles)
          starts[first + i * SCAN_THREADS] = before + counts[i];
      before += total;
      __syncthreads ();
    }
}

void
gt_cuda_count_mask (GtContext *context, const GtMask *mask)
{
  const int64_t tiles = gt_ceil_div (mask->length, GT_MASK_TILE);

  gt_launch (context, count_tiles, tiles * GT_WARP, *mask, tiles);
  gt_launch_blocks (context, sum_tiles, 1, SCAN_THREADS, 0, mask->starts, tiles);
}

template <typename Element>
static __device__ __forceinline__ void
move (const GtCompactPlan &plan, int64_t tile, const uint16_t *positions, int count)
{
  Element *tensor = (Element *) plan.tensor + tile * GT_MASK_TILE;
  Element *list = (Element *) plan.list + (plan.mask.starts ? plan.mask.starts[tile] : 0);
  const bool gets = plan.compaction == GT_COMPACT_GET, fills = plan.compaction == GT_COMPACT_FILL;

  for (int first = threadIdx.x; first < count; first += IN_FLIGHT * GT_BLOCK_THREADS)
    {
      Element elements[IN_FLIGHT];

      GT_UNROLLED_FOR (k, IN_FLIGHT)
        if (const int i = first + k * GT_BLOCK_THREADS; i < count)
          elements[k] = gets ? tensor[positions[i]] : list[fills ? 0 : i];
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        if (const int i = first + k * GT_BLOCK_THREADS; i < count)
          (gets ? list[i] : tensor[positions[i]]) = elements[k];
    }
}

static __device__ __forceinline__ void
list_offsets (const GtCompactPlan &plan, int64_t tile, const uint16_t *positions, int count)
{
  int64_t *list = (int64_t *) plan.list + plan.mask.starts[tile];

  for (int i = threadIdx.x; i < count; i += GT_BLOCK_THREADS)
    list[i] = plan.origin + gt_loop_offset (&plan.loop, 0, tile * GT_MASK_TILE + positions[i]);
}

/* A warp's rows pass through shared memory, so that its writes are contiguous. */
static __device__ __forceinline__ void
list_coordinates (const GtCompactPlan &plan, int64_t tile, const uint16_t *positions, int count)
{
  __shared__ int64_t all_rows[GT_BLOCK_THREADS * GTENSOR_MAX_RANK];
  const int rank = plan.loop.rank, lane = threadIdx.x % GT_WARP;
  int64_t *list = (int64_t *) plan.list + plan.mask.starts[tile] * rank;
  int64_t *rows = all_rows + (threadIdx.x - lane) * rank;

  for (int first = threadIdx.x - lane; first < count; first += GT_BLOCK_THREADS)
    {
      int64_t position = tile * GT_MASK_TILE + positions[GT_MIN (first + lane, count - 1)];

      for (int axis = rank - 1; axis > 0; axis--)
        rows[lane * rank + axis] = gt_take_digit (&position, plan.loop.shape[axis]);
      rows[lane * rank] = position;
      __syncwarp ();
      for (int i = lane; i < GT_MIN (count - first, GT_WARP) * rank; i += GT_WARP)
        list[first * rank + i] = rows[i];
      __syncwarp ();
    }
}

template <void use (const GtCompactPlan &, int64_t, const uint16_t *, int)>
static __global__ void
compact (const __grid_constant__ GtCompactPlan plan, int64_t tiles)
{
  __shared__ uint16_t positions[GT_MASK_TILE];

  GT_BLOCK_STRIDE (tile, tiles)
    {
      const int first = threadIdx.x * BYTES_PER_THREAD;
      unsigned bits = true_bits (plan.mask, tile * GT_MASK_TILE + first);
      int at, count;

      cub::BlockScan<int, GT_BLOCK_THREADS, cub::BLOCK_SCAN_WARP_SCANS> ().ExclusiveSum (
          __popc (bits), at, count);
      for (; bits; bits &= bits - 1)
        positions[at++] = first + __ffs (bits) - 1;

      /* The list has no room for more, should another stream have changed the mask. */
      if (plan.mask.starts)
        count = (int) GT_MIN (count, plan.mask.starts[tile + 1] - plan.mask.starts[tile]);
      __syncthreads ();
      use (plan, tile, positions, count);
      __syncthreads ();
    }
}

void
gt_cuda_compact (GtContext *context, const GtCompactPlan *plan)
{
  const int64_t tiles = gt_ceil_div (plan->mask.length, GT_MASK_TILE);
  auto kernel = plan->compaction == GT_COMPACT_OFFSETS       ? compact<list_offsets>
                : plan->compaction == GT_COMPACT_COORDINATES ? compact<list_coordinates>
                : plan->size == 1                            ? compact<move<uint8_t>>
                : plan->size == 2                            ? compact<move<uint16_t>>
                : plan->size == 4                            ? compact<move<uint32_t>>
                                                             : compact<move<uint64_t>>;

  gt_launch_blocks (context, kernel, tiles, GT_BLOCK_THREADS, 0, *plan, tiles);
}

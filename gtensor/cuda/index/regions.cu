/* Gathering short rows from all over a tensor that is far larger than the cache.
 *
 * Memory serves such rows at a fraction of its rate. So each tile of items is sorted by region of
 * the tensor; the rows are fetched a region at a time, through the cache; and each tile is put back
 * in order. That moves twice the bytes, but all of them in sequence. */

#include "gtensor/cuda/index/steps.cuh"
#include "gtensor/cuda/lanes.cuh"

#include <cub/warp/warp_scan.cuh>
#include <cuda_pipeline_primitives.h>

enum
{
  TILE_THREADS = 1024,
  ITEMS_PER_THREAD = 8,
  TILE = TILE_THREADS * ITEMS_PER_THREAD,
  FETCHING_WARPS = 4,
  IN_FLIGHT = 4,
  NO_POSITION = UINT16_MAX,

  REGIONS_IN_CACHE = 6,
  MIN_REGIONS = 12,
  MAX_REGIONS = 255,
  MAX_ROW_BYTES = 16,
  MAX_ROW_WORDS = 4,
  MAX_TENSOR_BYTES_PER_ITEM = 32,
};

typedef struct
{
  GtMovePlan plan;
  GtDivisor width;
  int shift; /* from a place to its region */
  int regions, tiles;

  int32_t *places;     /* sorted within each tile */
  uint16_t *positions; /* of each item among its tile's sorted ones */
  uint16_t *starts;    /* (regions + 1, tiles) */
  char *rows;          /* in the order of `places` */
} Sorting;

/* Each warp counts the regions that a short stretch of the items reaches. */
static __global__ void
__launch_bounds__ (TILE_THREADS)
    sample_regions (const __grid_constant__ Sorting sorting, unsigned *are_scattered)
{
  const GtPlaces &places = sorting.plan.places;
  const int lane = threadIdx.x % GT_WARP;
  const int64_t item = places.count / GT_WARP * (threadIdx.x / GT_WARP) + lane;
  const int64_t region = gt_place_of (&places, item) >> sorting.shift;
  bool is_new = region >= 0;

  for (int other = 0; other < GT_WARP; other++)
    is_new &= (__shfl_sync (GT_WHOLE_WARP, region, other) != region) | (other >= lane);

  const int reached = __syncthreads_count (is_new);
  if (threadIdx.x == 0)
    *are_scattered = reached > GT_WARP * MIN_REGIONS / 2;
}

/* One warp replaces each count by the sum of those before it. */
static __device__ __forceinline__ void
sum_counts (int32_t *counts, int length)
{
  cub::WarpScan<int32_t>::TempStorage unused;

  GT_ROLLED
  for (int i = threadIdx.x, before = 0; i - (int) threadIdx.x < length; i += GT_WARP)
    {
      int32_t start, total;

      cub::WarpScan<int32_t> (unused).ExclusiveSum (i < length ? counts[i] : 0, start, total);
      counts[i] = before + start;
      before += total;
    }
}

template <typename Index>
static __global__ void
GT_LAUNCH_BOUNDS (TILE_THREADS, 2) sort_tile (const __grid_constant__ Sorting sorting)
{
  __shared__ int32_t starts[MAX_REGIONS + 1], sorted[TILE];
  const GtMovePlan &plan = sorting.plan;
  const int64_t first = (int64_t) blockIdx.x * TILE + threadIdx.x;
  const int left = (int) (plan.places.count - first);
  const bool has_region = threadIdx.x <= sorting.regions;
  Index indices[ITEMS_PER_THREAD];
  int32_t places[ITEMS_PER_THREAD], ranks[ITEMS_PER_THREAD];

  GT_UNROLLED_FOR (k, ITEMS_PER_THREAD)
    indices[k] = k * TILE_THREADS < left
                     ? __ldcs ((const Index *) plan.places.indices + first + k * TILE_THREADS)
                     : 0;
  GT_UNROLLED_FOR (k, ITEMS_PER_THREAD)
    places[k] = k * TILE_THREADS < left
                    ? (int32_t) gt_resolve_index (indices[k], plan.places.length, plan.places.wraps)
                    : GT_NO_PLACE;
  if (has_region)
    starts[threadIdx.x] = 0;
  __syncthreads ();

  GT_UNROLLED_FOR (k, ITEMS_PER_THREAD)
    {
      ranks[k] = places[k] < 0 ? 0 : atomicAdd (&starts[places[k] >> sorting.shift], 1);
      if (places[k] == GT_BAD_PLACE && plan.fault)
        *plan.fault = 1;
    }
  __syncthreads ();

  if (threadIdx.x < GT_WARP)
    sum_counts (starts, sorting.regions + 1);
  __syncthreads ();

  if (has_region)
    sorting.starts[threadIdx.x * sorting.tiles + blockIdx.x] = starts[threadIdx.x];
  GT_UNROLLED_FOR (k, ITEMS_PER_THREAD)
    {
      const int position =
          places[k] < 0 ? NO_POSITION : starts[places[k] >> sorting.shift] + ranks[k];

      sorting.positions[first + k * TILE_THREADS] = position;
      if (places[k] >= 0)
        sorted[position] = places[k];
    }
  __syncthreads ();

  GT_UNROLLED_FOR (k, ITEMS_PER_THREAD)
    sorting.places[first + k * TILE_THREADS] = sorted[threadIdx.x + k * TILE_THREADS];
}

/* A row of the block to one tile's items in one region. Blocks start in order, so few regions are
 * in use. */
template <typename Word>
static __global__ void
fetch_region (const __grid_constant__ Sorting sorting)
{
  const int tile = blockIdx.x * blockDim.y + threadIdx.y, width = (int) sorting.width.divisor;
  if (tile >= sorting.tiles)
    return;

  const uint16_t *start = &sorting.starts[blockIdx.y * sorting.tiles + tile];
  const int team = blockDim.x, end = start[sorting.tiles] * width;
  const int32_t *places = sorting.places + (int64_t) tile * TILE;
  const int32_t stride = (int32_t) sorting.plan.places.stride;
  Word *rows = (Word *) sorting.rows + (int64_t) tile * TILE * width;

  for (int first = *start * width + threadIdx.x; first < end; first += IN_FLIGHT * team)
    {
      int32_t offsets[IN_FLIGHT];
      Word words[IN_FLIGHT];

      /* Streaming accesses leave the cache to the region. */
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          int32_t item = GT_MIN (first + k * team, end - 1);
          const int32_t column = sorting.width.take_digit (&item);

          offsets[k] = __ldcs (&places[item]) * stride + column;
        }
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        words[k] = __ldcg ((const Word *) sorting.plan.tensor + offsets[k]);
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        if (first + k * team < end)
          __stcs (&rows[first + k * team], words[k]);
    }
}

static __device__ __forceinline__ void
start_loading (uint4 *shared, const void *source, int bytes)
{
  for (int i = threadIdx.x; i < bytes / 16; i += TILE_THREADS)
    __pipeline_memcpy_async (&shared[i], (const uint4 *) source + i, 16);
  __pipeline_commit ();
  if (const int i = bytes / 16 * 16 + threadIdx.x; i < bytes)
    ((char *) shared)[i] = ((const char *) source)[i];
}

template <typename Word>
static __global__ void
GT_LAUNCH_BOUNDS (TILE_THREADS, 2)
    restore_tile (const __grid_constant__ Sorting sorting, bool fills, Word fill)
{
  extern __shared__ uint4 shared[];
  const uint16_t *positions = (const uint16_t *) shared;
  const Word *rows = (const Word *) (positions + TILE);
  const int64_t first = (int64_t) blockIdx.x * TILE;
  const int width = (int) sorting.width.divisor;
  const int words = (int) GT_MIN (sorting.plan.places.count - first, TILE) * width;
  const int fetched = sorting.starts[sorting.regions * sorting.tiles + blockIdx.x];
  Word *list = (Word *) sorting.plan.list + first * width;

  start_loading ((uint4 *) positions, sorting.positions + first, TILE * sizeof *positions);
  start_loading ((uint4 *) rows, (const Word *) sorting.rows + first * width,
                 fetched * width * sizeof (Word));
  __pipeline_wait_prior (0);
  __syncthreads ();

#pragma unroll 4
  for (int i = threadIdx.x; i < words; i += TILE_THREADS)
    {
      int32_t item = i;
      const int column = sorting.width.take_digit (&item), position = positions[item];

      if (position != NO_POSITION)
        list[i] = rows[position * width + column];
      else if (fills)
        list[i] = fill;
    }
}

static int
device_attribute (cudaDeviceAttr attribute)
{
  int device = 0, value = 0;

  cudaGetDevice (&device);
  cudaDeviceGetAttribute (&value, attribute, device);
  return value;
}

static int
shared_bytes_for (int64_t row_bytes)
{
  return (int) (TILE * (sizeof (uint16_t) + row_bytes));
}

template <typename Word>
static void
launch (GtContext *context, const Sorting &sorting, bool fills)
{
  /* With few tiles, several warps share each, so that one region still keeps the GPU busy. */
  const int resident = device_attribute (cudaDevAttrMultiProcessorCount)
                       * device_attribute (cudaDevAttrMaxThreadsPerMultiProcessor);
  const int team = GT_CLAMP (resident / GT_WARP / sorting.tiles, 1, FETCHING_WARPS);
  const dim3 threads (team * GT_WARP, FETCHING_WARPS / team);
  const dim3 segments ((unsigned) gt_ceil_div (sorting.tiles, threads.y), sorting.regions);

  gt_launch_blocks (context,
                    sorting.plan.places.index_size == 4 ? sort_tile<int32_t> : sort_tile<int64_t>,
                    sorting.tiles, TILE_THREADS, 0, sorting);
  fetch_region<Word><<<segments, threads, 0, gt_stream (context)>>> (sorting);
  gt_launch_blocks (context, restore_tile<Word>, sorting.tiles, TILE_THREADS,
                    shared_bytes_for (sorting.width.divisor * sizeof (Word)), sorting, fills,
                    gt_fill_word<Word> (sorting.plan));
}

static bool
has_short_dense_rows (const GtMovePlan &plan, int size)
{
  const int64_t width = gt_loop_size (&plan.inner);
  const bool is_dense = plan.inner.rank == 1 && plan.inner.strides[GT_IN_TENSOR][0] == 1
                        && plan.inner.strides[GT_IN_LIST][0] == 1;

  return gt_loop_size (&plan.outer) == 1 && (width == 1 || is_dense) && plan.list_stride == width
         && width <= MAX_ROW_WORDS && width * size <= MAX_ROW_BYTES;
}

/* Returns whether there are enough regions, and enough items to read each one several times. */
static bool
divide (Sorting *sorting, int size)
{
  const GtPlaces &places = sorting->plan.places;
  const int64_t pitch = gt_abs (places.stride) * size, bytes = places.length * pitch;

  if (places.distinct || places.count < GT_WARP * TILE || places.count > INT32_MAX || pitch == 0
      || bytes > places.count * MAX_TENSOR_BYTES_PER_ITEM
      || bytes / size >= INT32_MAX - MAX_ROW_WORDS)
    return false;

  const int64_t region_bytes = device_attribute (cudaDevAttrL2CacheSize) / REGIONS_IN_CACHE;
  sorting->shift = 63 - __builtin_clzll (region_bytes / pitch | 1);
  sorting->regions = (int) ((places.length - 1) >> sorting->shift) + 1;
  sorting->tiles = (int) gt_ceil_div (places.count, TILE);
  return sorting->regions >= MIN_REGIONS && sorting->regions <= MAX_REGIONS;
}

template <typename Element>
static bool
allocate (GtContext *context, Element **memory, int64_t count)
{
  *memory = (Element *) context->allocate (context, count * sizeof (Element));
  return *memory != NULL;
}

bool
gt_gather_by_regions (GtContext *context, const GtMovePlan &plan, int size, bool fills)
{
  Sorting sorting = { plan, GtDivisor (gt_loop_size (&plan.inner)) };
  const int64_t row_bytes = sorting.width.divisor * size;
  unsigned *are_scattered;

  if (!has_short_dense_rows (plan, size) || !divide (&sorting, size)
      || shared_bytes_for (row_bytes) > device_attribute (cudaDevAttrMaxSharedMemoryPerBlockOptin))
    return false;
  if (!allocate (context, &are_scattered, 1))
    return true;

  gt_launch_blocks (context, sample_regions, 1, TILE_THREADS, 0, sorting, are_scattered);
  if (!gt_await (context, are_scattered))
    return false;

  const int64_t items = (int64_t) sorting.tiles * TILE;
  sorting.rows = fills && gt_is_aligned (plan.list, 16) ? plan.list : NULL;
  if (allocate (context, &sorting.places, items) && allocate (context, &sorting.positions, items)
      && allocate (context, &sorting.starts, (sorting.regions + 1) * sorting.tiles)
      && (sorting.rows || allocate (context, &sorting.rows, items * row_bytes)))
    (size == 1   ? launch<uint8_t>
     : size == 2 ? launch<uint16_t>
     : size == 4 ? launch<uint32_t>
     : size == 8 ? launch<unsigned long long>
                 : launch<uint4>) (context, sorting, fills);
  return true;
}

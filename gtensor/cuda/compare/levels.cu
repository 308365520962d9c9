/* The kernels that work on values: histograms and windows. */

#include "gtensor/cuda/lanes.cuh"
#include "gtensor/math/real.h"

enum
{
  VECTORS_PER_THREAD = 8,
  VECTORS_PER_TALLYING_THREAD = 16,
  MAX_SHARED_BINS = 12000,
};

/* Each block tallies in shared memory if the bins fit there. Bytes are tallied by their bits, and
 * sorted into bins afterwards. */
template <GtensorDtype dtype, typename Key>
static __global__ void
histogram (const __grid_constant__ GtHistogramPlan plan, const __grid_constant__ GtWalker walker,
           int slots)
{
  extern __shared__ unsigned tally[];
  unsigned long long *result = (unsigned long long *) plan.result;
  const bool by_bits = sizeof (Key) == 1;

  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x)
    tally[slot] = 0;
  __syncthreads ();

  gt_for_each_vector<Key, 2> (walker, [&] (int64_t vector, GtLanes<Key> elements) {
    const int valid = (int) GT_MIN (plan.count - vector * elements.count, elements.count);

    GT_UNROLLED_FOR (lane, elements.count)
      {
        int slot = by_bits ? (uint8_t) elements.at[lane]
                           : gt_bins_find (&plan.bins, gt_load_real (dtype, elements.at, lane));

        if (lane < valid && (by_bits || slot < slots))
          atomicAdd (&tally[slot], 1);
        else if (lane < valid && slot < plan.bins.count)
          atomicAdd (&result[slot], 1);
      }
  });

  __syncthreads ();
  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x)
    {
      Key bits = (Key) slot;
      int bin = by_bits ? gt_bins_find (&plan.bins, gt_load_real (dtype, &bits, 0)) : slot;

      if (tally[slot] && bin < plan.bins.count)
        atomicAdd (&result[bin], tally[slot]);
    }
}

void
gt_cuda_histogram (GtContext *context, const GtHistogramPlan *plan)
{
  const int size = gt_dtype_size (plan->dtype);
  const int slots = size == 1 ? 256 : GT_MIN (plan->bins.count, MAX_SHARED_BINS);

#define HISTOGRAM_IF(name, Key)                                                                    \
  if (plan->dtype == (name))                                                                       \
    gt_launch_blocks (context, histogram<name, Key>,                                               \
                      gt_vector_blocks (plan->count, size, VECTORS_PER_TALLYING_THREAD),           \
                      GT_BLOCK_THREADS, slots * sizeof (unsigned), *plan,                          \
                      GtWalker (plan->elements), slots);
  GT_KEYED_DTYPES (HISTOGRAM_IF)
}

/* Writes the table's entries for a vector's levels, in words as wide as its size allows. */
template <int bytes, int n>
static __device__ __forceinline__ void
write_entries (const GtWindowPlan &plan, int64_t vector, const int (&levels)[n])
{
  constexpr int word = GT_MIN (n * bytes & -(n * bytes), 16), words = n * bytes / word;
  GtLanes<uint8_t, word> parts[words];
  uint8_t *entries = (uint8_t *) parts;

  GT_UNROLLED_FOR (lane, n)
    if (bytes == 4)
      ((uint32_t *) entries)[lane] = ((const uint32_t *) plan.table)[levels[lane]];
    else
      GT_UNROLLED_FOR (i, bytes)
        entries[lane * bytes + i] =
            plan.table ? plan.table[levels[lane] * bytes + i] : levels[lane];
  GT_UNROLLED_FOR (i, words)
    gt_write_lanes (plan.result, vector * words + i, plan.count * bytes, parts[i]);
}

template <typename Key, int n>
static __device__ __forceinline__ void
find_levels (const GtWindowPlan &plan, const GtLanes<Key, n> &elements, int (&levels)[n])
{
#define LEVELS_IF(name, Bits)                                                                      \
  if (sizeof (Bits) == sizeof (Key) && plan.dtype == (name))                                       \
    GT_UNROLLED_FOR (lane, n)                                                                      \
      levels[lane] = (int) gt_ramp_height (&plan.window, gt_load_real (name, elements.at, lane));
  GT_KEYED_DTYPES (LEVELS_IF)
}

template <typename Key, int bytes>
static __global__ void
window_to_pixels (const __grid_constant__ GtWindowPlan plan,
                  const __grid_constant__ GtWalker walker)
{
  gt_for_each_vector<Key, 1> (walker, [&] (int64_t vector, GtLanes<Key> elements) {
    int levels[GtLanes<Key>::count] = {};

    find_levels (plan, elements, levels);
    write_entries<bytes> (plan, vector, levels);
  });
}

static __global__ void
window_to_any_entries (const __grid_constant__ GtWindowPlan plan,
                       const __grid_constant__ GtWalker walker)
{
  GT_GRID_STRIDE (step, plan.count)
    {
      int64_t at = walker.offset (0, step);
      int level =
          (int) gt_ramp_height (&plan.window, gt_load_real (plan.dtype, plan.elements.data, at));

      memcpy (plan.result + step * plan.entry_bytes, plan.table + level * plan.entry_bytes,
              plan.entry_bytes);
    }
}

template <typename Key>
static void
launch_window (GtContext *context, const GtWindowPlan *plan)
{
  auto kernel = plan->entry_bytes == 1   ? window_to_pixels<Key, 1>
                : plan->entry_bytes == 3 ? window_to_pixels<Key, 3>
                : plan->entry_bytes == 4 && gt_is_aligned (plan->table, 4)
                    ? window_to_pixels<Key, 4>
                    : window_to_any_entries;

  gt_launch_blocks (context, kernel,
                    gt_vector_blocks (plan->count, sizeof (Key), VECTORS_PER_THREAD),
                    GT_BLOCK_THREADS, 0, *plan, GtWalker (plan->elements));
}

void
gt_cuda_window (GtContext *context, const GtWindowPlan *plan)
{
#define WINDOW_IF(name, Key)                                                                       \
  if (plan->dtype == (name))                                                                       \
    launch_window<Key> (context, plan);
  GT_KEYED_DTYPES (WINDOW_IF)
}

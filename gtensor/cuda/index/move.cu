/* Gather, and scatter in which the last duplicate wins. */

#include "gtensor/cuda/index/steps.cuh"

enum
{
  IN_FLIGHT = 4,
  BLOCK_STEPS = IN_FLIGHT * GT_BLOCK_THREADS,
  MAX_WORD = 16,
  MAX_CLAIMS = 1 << 30,
  PLACES_PER_ITEM_TO_GATHER = 2,
  PLACES_PER_ITEM_TO_HASH = 16,
  CLAIMS_IN_CACHE = 6 << 20,
  MAX_CLAIM_PASSES = 8,
};

static __global__ void
locate (const __grid_constant__ GtLocatePlan plan)
{
  GT_GRID_STRIDE (item, plan.count)
    {
      int64_t sum = plan.origin, lowest = 0;

      for (int i = 0; i < plan.n_arrays; i++)
        {
          const GtIndexArray &array = plan.arrays[i];
          const int64_t at = gt_loop_offset (&array.indices.loop, 0, item);
          const int64_t index = array.dtype == GTENSOR_DTYPE_INT64
                                    ? ((const int64_t *) array.indices.data)[at]
                                    : gt_load_index (array.dtype, array.indices.data, at);
          const int64_t place = gt_resolve_index (index, array.length, array.wraps);

          sum += place * array.stride;
          lowest = GT_MIN (lowest, place);
        }
      plan.result[item] = lowest < 0 ? GT_NO_PLACE : sum;
      if (lowest == GT_BAD_PLACE)
        *plan.fault = 1;
    }
}

void
gt_cuda_locate (GtContext *context, const GtLocatePlan *plan)
{
  gt_launch (context, locate, gt_ceil_div (plan->count, IN_FLIGHT), *plan);
}

typedef enum
{
  GATHER,
  GATHER_PRESENT, /* leaves items with no place as they are */
  SCATTER,
} Direction;

/* Each thread starts the loads of several steps before it waits for any. */
template <typename Word, bool plain>
static __global__ void
move (const __grid_constant__ GtSteps steps, Direction direction, Word fill)
{
  const GtMovePlan &plan = steps.plan;

  GT_BLOCK_STRIDE (block, gt_ceil_div (steps.count, BLOCK_STEPS))
    {
      const int64_t first = block * BLOCK_STEPS + threadIdx.x;
      GtStep at[IN_FLIGHT];
      int64_t places[IN_FLIGHT];
      Word words[IN_FLIGHT], *targets[IN_FLIGHT];

      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          at[k] = steps.at<plain> (GT_MIN (first + k * GT_BLOCK_THREADS, steps.count - 1));
          places[k] = plan.places.index_size == 4
                          ? ((const int32_t *) plan.places.indices)[at[k].item]
                          : ((const int64_t *) plan.places.indices)[at[k].item];
        }
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          places[k] = gt_resolve_index (places[k], plan.places.length, plan.places.wraps);

          Word *in_tensor = (Word *) plan.tensor + places[k] * plan.places.stride + at[k].in_tensor;
          Word *in_list = (Word *) plan.list + at[k].in_list;

          targets[k] = direction == SCATTER ? in_tensor : in_list;
          words[k] = fill;
          if (places[k] >= 0)
            words[k] = *(direction == SCATTER ? in_list : in_tensor);
        }
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          if (first + k * GT_BLOCK_THREADS < steps.count && (places[k] >= 0 || direction == GATHER))
            *targets[k] = words[k];
          if (places[k] == GT_BAD_PLACE && direction == GATHER)
            *plan.fault = 1;
        }
    }
}

template <typename Word>
static void
launch_move (GtContext *context, const GtMovePlan &plan, Direction direction)
{
  const GtSteps steps (plan);
  Word fill;

  for (size_t i = 0; i < sizeof fill; i++)
    ((unsigned char *) &fill)[i] = plan.fill.bytes[i % gt_dtype_size (plan.dtype)];
  gt_launch (context, steps.is_plain () ? move<Word, true> : move<Word, false>,
             gt_ceil_div (steps.count, IN_FLIGHT), steps, direction, fill);
}

/* Recasts the plan in elements of twice `size` bytes, if its rows are made of aligned pairs. */
static bool
pair_elements (GtMovePlan *plan, int size)
{
  GtMovePlan paired = *plan;
  const int last = plan->inner.rank - 1;
  int64_t odd = ((uintptr_t) plan->tensor | (uintptr_t) plan->list) / size;
  auto halve = [&] (int64_t &count) {
    odd |= count;
    count /= 2;
  };

  halve (paired.places.stride);
  halve (paired.list_stride);
  halve (paired.inner.shape[last]);
  for (int side = GT_IN_TENSOR; side <= GT_IN_LIST; side++)
    {
      odd |= plan->inner.strides[side][last] != 1;
      for (int axis = 0; axis < last; axis++)
        halve (paired.inner.strides[side][axis]);
      for (int axis = 0; axis < plan->outer.rank && gt_loop_size (&plan->outer) > 1; axis++)
        halve (paired.outer.strides[side][axis]);
    }

  if (odd & 1)
    return false;
  *plan = paired;
  return true;
}

static void
move_words (GtContext *context, GtMovePlan plan, Direction direction)
{
  int size = gt_dtype_size (plan.dtype);

  while (size < MAX_WORD && pair_elements (&plan, size))
    size *= 2;

  (size == 1   ? launch_move<uint8_t>
   : size == 2 ? launch_move<uint16_t>
   : size == 4 ? launch_move<uint32_t>
   : size == 8 ? launch_move<uint64_t>
               : launch_move<uint4>) (context, plan, direction);
}

void
gt_cuda_gather (GtContext *context, const GtMovePlan *plan)
{
  move_words (context, *plan, GATHER);
}

/* Leaves the last item for each place from `low` up to `high` in `owners`. */
static __global__ void
claim_places (const __grid_constant__ GtPlaces places, int32_t *owners, int64_t low, int64_t high)
{
  GT_BLOCK_STRIDE (block, gt_ceil_div (places.count, BLOCK_STEPS))
    {
      const int64_t first = block * BLOCK_STEPS + threadIdx.x;
      int64_t found[IN_FLIGHT];

      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          const int64_t item = GT_MIN (first + k * GT_BLOCK_THREADS, places.count - 1);

          found[k] = places.index_size == 4 ? __ldcs ((const int32_t *) places.indices + item)
                                            : __ldcs ((const int64_t *) places.indices + item);
        }
      GT_UNROLLED_FOR (k, IN_FLIGHT)
        {
          const int64_t item = first + k * GT_BLOCK_THREADS;
          const int64_t place = gt_resolve_index (found[k], places.length, places.wraps);

          if (item < places.count && place >= low && place < high)
            atomicMax (&owners[place], (int32_t) item);
        }
    }
}

/* The slot for an item's place, in a hash table of items that is never full. */
static __device__ int32_t *
find_slot (const GtPlaces &places, int32_t *owners, int bits, int32_t item, int64_t place)
{
  for (uint64_t slot = place * 0x9e3779b97f4a7c15 >> (64 - bits);;
       slot = (slot + 1) & ((1ULL << bits) - 1))
    {
      const int32_t owner = atomicCAS (&owners[slot], -1, item);

      if (owner < 0 || owner == item || gt_place_of (&places, owner) == place)
        return &owners[slot];
    }
}

static __global__ void
claim_slots (const __grid_constant__ GtPlaces places, int32_t *owners, int bits)
{
  GT_GRID_STRIDE (item, places.count)
    if (const int64_t place = gt_place_of (&places, item); place >= 0)
      atomicMax (find_slot (places, owners, bits, (int32_t) item, place), (int32_t) item);
}

/* Gives the items that have lost their place none. With no `bits`, there is an owner per place. */
static __global__ void
list_winners (const __grid_constant__ GtPlaces places, int32_t *owners, int bits, int64_t *winners)
{
  GT_GRID_STRIDE (item, places.count)
    {
      const int64_t place = gt_place_of (&places, item);
      const bool wins = place >= 0
                        && item
                               == (bits ? *find_slot (places, owners, bits, (int32_t) item, place)
                                        : owners[place]);

      winners[item] = wins ? place : GT_NO_PLACE;
    }
}

static int32_t *
find_owners (GtContext *context, const GtPlaces &places, int bits)
{
  const int64_t slots = bits ? (int64_t) 1 << bits : places.length;
  int32_t *owners = (int32_t *) context->allocate (context, slots * sizeof *owners);

  if (!owners)
    return NULL;
  if (bits)
    {
      cudaMemsetAsync (owners, 0xff, slots * sizeof *owners, gt_stream (context));
      gt_launch (context, claim_slots, places.count, places, owners, bits);
      return owners;
    }

  /* Atomics are so much faster in the cache that it pays to read the indices several times. */
  const int64_t passes = gt_ceil_div (slots, CLAIMS_IN_CACHE);
  const int64_t share = passes > MAX_CLAIM_PASSES ? slots : gt_ceil_div (slots, passes);
  for (int64_t low = 0; low < slots; low += share)
    {
      const int64_t high = GT_MIN (low + share, slots);

      cudaMemsetAsync (owners + low, 0xff, (high - low) * sizeof *owners, gt_stream (context));
      gt_launch (context, claim_places, gt_ceil_div (places.count, IN_FLIGHT), places, owners, low,
                 high);
    }
  return owners;
}

/* The plan with its sides exchanged, so that each place fetches the item that owns it. */
static GtMovePlan
from_owners (const GtMovePlan &plan, const int32_t *owners)
{
  GtMovePlan reverse = plan;

  reverse.tensor = plan.list;
  reverse.list = plan.tensor;
  reverse.places = {
    owners, sizeof *owners, plan.places.length, plan.places.count, plan.list_stride, false, false
  };
  reverse.list_stride = plan.places.stride;
  for (int side = GT_IN_TENSOR; side <= GT_IN_LIST; side++)
    {
      memcpy (reverse.outer.strides[side], plan.outer.strides[!side], sizeof plan.outer.strides[0]);
      memcpy (reverse.inner.strides[side], plan.inner.strides[!side], sizeof plan.inner.strides[0]);
    }
  return reverse;
}

static void
scatter_last (GtContext *context, GtMovePlan plan)
{
  const GtPlaces places = plan.places;
  const bool hashes = places.length > PLACES_PER_ITEM_TO_HASH * places.count;
  const int bits = hashes ? 65 - __builtin_clzll (places.count) : 0;
  int32_t *owners = find_owners (context, places, bits);

  if (!owners)
    return;

  /* Scattered reads cost less than scattered writes. */
  if (places.length <= PLACES_PER_ITEM_TO_GATHER * places.count)
    move_words (context, from_owners (plan, owners), GATHER_PRESENT);
  else if (auto winners = (int64_t *) context->allocate (context, places.count * sizeof (int64_t)))
    {
      gt_launch (context, list_winners, places.count, places, owners, bits, winners);
      plan.places = { winners,       sizeof *winners, places.count, places.length,
                      places.stride, false,           true };
      move_words (context, plan, SCATTER);
    }
}

void
gt_cuda_scatter (GtContext *context, const GtMovePlan *plan)
{
  if (plan->places.length == 0)
    return;

  if (plan->reduce != GTENSOR_REDUCE_SET)
    gt_scatter_reducing (context, plan);
  else if (plan->places.distinct || plan->list_stride == 0)
    move_words (context, *plan, SCATTER);
  else
    for (int64_t first = 0; first < plan->places.count; first += MAX_CLAIMS)
      {
        GtMovePlan part = *plan;

        part.places.indices = (const char *) part.places.indices + first * part.places.index_size;
        part.places.count = GT_MIN (part.places.count - first, MAX_CLAIMS);
        part.list += first * part.list_stride * gt_dtype_size (part.dtype);
        scatter_last (context, part);
      }
}

/* Scatter in which the last duplicate wins: the items first settle who owns each place. */

#include "gtensor/cuda/index/steps.cuh"

enum
{
  IN_FLIGHT = 4,
  BLOCK_STEPS = IN_FLIGHT * GT_BLOCK_THREADS,
  MAX_CLAIMS = 1 << 30,
  MAX_PLACES_PER_ITEM_FOR_TABLE = 4,
  OWNERS_IN_CACHE = 6 << 20,
  MAX_PASSES = 12,
  TRACES_PER_ITEM = 16,
};

/* Many items: a table has the owner of every place. */

/* Claims the places from `low` up to `high`, and notes each item's in `resolved`, if given. */
static __global__ void
claim_places (const __grid_constant__ GtPlaces places, int32_t *owners, int64_t low, int64_t high,
              int32_t *resolved)
{
  const int64_t first = (int64_t) blockIdx.x * BLOCK_STEPS + threadIdx.x;
  int64_t indices[IN_FLIGHT];

  /* Streaming loads leave the cache to the table. */
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      const int64_t item = GT_MIN (first + k * GT_BLOCK_THREADS, places.count - 1);

      indices[k] = places.index_size == 4 ? __ldcs ((const int32_t *) places.indices + item)
                                          : __ldcs ((const int64_t *) places.indices + item);
    }
  GT_UNROLLED_FOR (k, IN_FLIGHT)
    {
      const int64_t item = first + k * GT_BLOCK_THREADS;
      const int64_t place = gt_resolve_index (indices[k], places.length, places.wraps);

      if (item < places.count && resolved)
        __stcs (&resolved[item], (int32_t) place);
      if (item < places.count && place >= low && place < high)
        atomicMax (&owners[place], (int32_t) item);
    }
}

/* Atomics are so much faster in the cache that it pays to read the indices several times. */
static int32_t *
tabulate_owners (GtContext *context, GtPlaces places)
{
  const int64_t wanted = gt_ceil_div (places.length, OWNERS_IN_CACHE);
  const int64_t passes = wanted > MAX_PASSES ? 1 : wanted,
                share = gt_ceil_div (places.length, passes);
  const int64_t n_resolved = passes > 3 && places.index_size == 8 ? places.count : 0;
  int32_t *owners =
      (int32_t *) context->allocate (context, (places.length + n_resolved) * sizeof *owners);

  for (int64_t low = 0; owners && low < places.length; low += share)
    {
      const int64_t high = GT_MIN (low + share, places.length);
      int32_t *resolved = low == 0 && n_resolved ? owners + places.length : NULL;

      cudaMemsetAsync (owners + low, 0xff, (high - low) * sizeof *owners, gt_stream (context));
      gt_launch (context, claim_places, gt_ceil_div (places.count, IN_FLIGHT), places, owners, low,
                 high, resolved);
      if (resolved)
        places = { resolved, sizeof *resolved, places.count, places.length, places.stride, false,
                   false };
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

/* Few items: all are written in any order. Those whose traces show a possible rival then go through
 * a hash table of owners, and the winners are written again. */

typedef struct
{
  GtPlaces places;
  GtTraces traces;
  int32_t *owners; /* never full */
  int owner_bits;
} Contest;

/* The slot with the owner of an item's place. */
static __device__ int32_t *
find_owner (const Contest &contest, int32_t item, int64_t place)
{
  const uint64_t last = (1ULL << contest.owner_bits) - 1;

  for (uint64_t slot = place * 0x9e3779b97f4a7c15 >> (64 - contest.owner_bits);;
       slot = (slot + 1) & last)
    {
      const int32_t owner = atomicCAS (&contest.owners[slot], -1, item);

      if (owner < 0 || owner == item || gt_place_of (&contest.places, owner) == place)
        return &contest.owners[slot];
    }
}

static __global__ void
claim_contested (const __grid_constant__ Contest contest, int64_t *won)
{
  GT_GRID_STRIDE (item, contest.places.count)
    {
      const int64_t place = gt_place_of (&contest.places, item);
      const bool contested = place >= 0 && contest.traces.may_repeat (place);

      won[item] = contested ? place : GT_NO_PLACE;
      if (contested)
        atomicMax (find_owner (contest, (int32_t) item, place), (int32_t) item);
    }
}

static __global__ void
settle_contested (const __grid_constant__ Contest contest, int64_t *won)
{
  GT_GRID_STRIDE (item, contest.places.count)
    if (won[item] >= 0 && *find_owner (contest, (int32_t) item, won[item]) != item)
      won[item] = GT_NO_PLACE;
}

static int
bits_for (int64_t count)
{
  return 64 - __builtin_clzll (count);
}

static void
scatter_few (GtContext *context, GtMovePlan plan)
{
  const GtPlaces places = plan.places;
  const int64_t n_traces =
      32LL << bits_for (GT_MIN (places.length, TRACES_PER_ITEM * places.count) / 32 | 1);
  const int owner_bits = bits_for (places.count + places.count / 2);
  const int64_t words = n_traces / 32, n_owners = 1LL << owner_bits;

  /* Nothing may fail once the tensor has changed. */
  int64_t *won = (int64_t *) context->allocate (
      context, places.count * sizeof *won + (n_owners + 2 * words + 1) * sizeof (int32_t));
  if (!won)
    return;

  int32_t *owners = (int32_t *) (won + places.count);
  unsigned *once = (unsigned *) owners + n_owners;
  const GtTraces traces = { once, once + words, once + 2 * words, (uint64_t) n_traces - 1 };

  cudaMemsetAsync (once, 0, (2 * words + 1) * sizeof *once, gt_stream (context));
  gt_move_rows (context, plan, GT_SCATTER, traces);
  if (!gt_await (context, traces.any_again))
    return;

  const Contest contest = { places, traces, owners, owner_bits };
  cudaMemsetAsync (owners, 0xff, n_owners * sizeof *owners, gt_stream (context));
  gt_launch (context, claim_contested, places.count, contest, won);
  gt_launch (context, settle_contested, places.count, contest, won);
  plan.places = { won, sizeof *won, places.count, places.length, places.stride, false, true };
  gt_move_rows (context, plan, GT_SCATTER);
}

static void
scatter_last (GtContext *context, const GtMovePlan &plan)
{
  /* Scattered reads cost less than scattered writes. */
  if (plan.places.length > MAX_PLACES_PER_ITEM_FOR_TABLE * plan.places.count)
    scatter_few (context, plan);
  else if (const int32_t *owners = tabulate_owners (context, plan.places))
    gt_move_rows (context, from_owners (plan, owners), GT_GATHER_PRESENT);
}

void
gt_cuda_scatter (GtContext *context, const GtMovePlan *plan)
{
  if (plan->places.length == 0)
    return;

  if (plan->reduce != GTENSOR_REDUCE_SET)
    gt_scatter_reducing (context, plan);
  else if (plan->places.distinct || plan->list_stride == 0)
    gt_move_rows (context, *plan, GT_SCATTER);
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

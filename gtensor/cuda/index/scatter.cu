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
  MARKS_PER_ITEM = 16,
  MARKS_PER_WORD = 16,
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

/* Few items: two bits per hashed place find those that may have a rival, and only these go through
 * a hash table of owners. */

typedef struct
{
  GtPlaces places;
  unsigned *marks; /* seen, and seen again */
  uint64_t mark_mask;
  int32_t *owners; /* never full */
  int owner_bits;
} Contest;

static __device__ __forceinline__ unsigned *
find_marks (const Contest &contest, int64_t place, unsigned *seen)
{
  const uint64_t mark = place & contest.mark_mask;

  *seen = 1U << mark % MARKS_PER_WORD * 2;
  return &contest.marks[mark / MARKS_PER_WORD];
}

/* The slot with the owner of an item's place, or NULL if the item has no rival. */
static __device__ int32_t *
find_owner (const Contest &contest, int32_t item, int64_t place)
{
  const uint64_t last = (1ULL << contest.owner_bits) - 1;
  unsigned seen;
  const unsigned marks = *find_marks (contest, place, &seen);

  if (!(marks & seen << 1))
    return NULL;
  for (uint64_t slot = place * 0x9e3779b97f4a7c15 >> (64 - contest.owner_bits);;
       slot = (slot + 1) & last)
    {
      const int32_t owner = atomicCAS (&contest.owners[slot], -1, item);

      if (owner < 0 || owner == item || gt_place_of (&contest.places, owner) == place)
        return &contest.owners[slot];
    }
}

static __global__ void
mark_places (const __grid_constant__ Contest contest)
{
  GT_GRID_STRIDE (item, contest.places.count)
    if (const int64_t place = gt_place_of (&contest.places, item); place >= 0)
      {
        unsigned seen, *marks = find_marks (contest, place, &seen);

        if (atomicOr (marks, seen) & seen)
          atomicOr (marks, seen << 1);
      }
}

/* Gives a place to each item that has no rival, and lets the others claim theirs. */
static __global__ void
claim_contested (const __grid_constant__ Contest contest, int64_t *won)
{
  GT_GRID_STRIDE (item, contest.places.count)
    {
      const int64_t place = gt_place_of (&contest.places, item);
      int32_t *owner = place < 0 ? NULL : find_owner (contest, (int32_t) item, place);

      won[item] = owner ? GT_BAD_PLACE : GT_MAX (place, GT_NO_PLACE);
      if (owner)
        atomicMax (owner, (int32_t) item);
    }
}

static __global__ void
settle_contested (const __grid_constant__ Contest contest, int64_t *won)
{
  GT_GRID_STRIDE (item, contest.places.count)
    if (won[item] == GT_BAD_PLACE)
      {
        const int64_t place = gt_place_of (&contest.places, item);
        const int32_t *owner = find_owner (contest, (int32_t) item, place);

        won[item] = owner && *owner == item ? place : GT_NO_PLACE;
      }
}

static int
bits_for (int64_t count)
{
  return 64 - __builtin_clzll (count);
}

/* Gives the items that lose their place none. */
static int64_t *
list_winners (GtContext *context, const GtPlaces &places)
{
  const int64_t n_marks = 1LL << bits_for (GT_MIN (places.length, MARKS_PER_ITEM * places.count));
  const int owner_bits = bits_for (places.count + places.count / 2);
  const size_t mark_bytes = gt_ceil_div (n_marks, MARKS_PER_WORD) * sizeof (unsigned),
               owner_bytes = sizeof (int32_t) << owner_bits;
  int64_t *won = (int64_t *) context->allocate (context, places.count * sizeof *won + owner_bytes
                                                             + mark_bytes);

  if (!won)
    return NULL;

  int32_t *owners = (int32_t *) (won + places.count);
  const Contest contest = { places, (unsigned *) owners + (1LL << owner_bits),
                            (uint64_t) n_marks - 1, owners, owner_bits };

  cudaMemsetAsync (contest.owners, 0xff, owner_bytes, gt_stream (context));
  cudaMemsetAsync (contest.marks, 0, mark_bytes, gt_stream (context));
  gt_launch (context, mark_places, places.count, contest);
  gt_launch (context, claim_contested, places.count, contest, won);
  gt_launch (context, settle_contested, places.count, contest, won);
  return won;
}

static void
scatter_last (GtContext *context, GtMovePlan plan)
{
  const GtPlaces places = plan.places;

  /* Scattered reads cost less than scattered writes. */
  if (places.length <= MAX_PLACES_PER_ITEM_FOR_TABLE * places.count)
    {
      if (const int32_t *owners = tabulate_owners (context, places))
        gt_move_rows (context, from_owners (plan, owners), GT_GATHER_PRESENT);
    }
  else if (const int64_t *won = list_winners (context, places))
    {
      plan.places = { won, sizeof *won, places.count, places.length, places.stride, false, true };
      gt_move_rows (context, plan, GT_SCATTER);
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

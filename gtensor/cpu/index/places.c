/* Turning indices into places. */

#include "gtensor/cpu/flags.h"
#include "gtensor/cpu/index/pieces.h"
#include "gtensor/cpu/walker.h"

enum
{
  RUN = 512,
};

GT_INLINE int64_t
find_places (int index_size, GtPlaces places, int64_t first, int count, int64_t *restrict found)
{
  int64_t lowest = 0;

  places.index_size = index_size;
  for (int i = 0; i < count; i++)
    {
      found[i] = gt_place_of (&places, first + i);
      lowest = GT_MIN (lowest, found[i]);
    }
  return lowest;
}

int64_t
GT_HOT (gt_find_places) (const GtPlaces *places, int64_t first, int count, int64_t *found)
{
  return places->index_size == 4 ? find_places (4, *places, first, count, found)
                                 : find_places (8, *places, first, count, found);
}

void
GT_HOT (gt_find_ranges) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtRangePlan *plan = data;
  const uint32_t n_ranges = plan->n_ranges;
  /* Places are cut down to 16 bits, so that 32-bit arithmetic serves. */
  const int shift = GT_MAX (48 - __builtin_clzll (plan->places->length), 0);
  const uint32_t scale = (n_ranges << 24) / ((plan->places->length >> shift) + 1);
  int64_t places[RUN] GT_ALIGNED;

  for (; begin < end; begin += RUN)
    {
      const int count = (int) GT_MIN (end - begin, RUN);
      uint8_t *ranges = plan->ranges + begin;

      GT_HOT (gt_find_places) (plan->places, begin, count, places);
      GT_SIMD_FOR (i, count)
        ranges[i] =
            places[i] < 0 ? n_ranges : (uint32_t) ((uint64_t) places[i] >> shift) * scale >> 24;
    }
}

int
GT_HOT (gt_choose_bytes) (const uint8_t *bytes, int count, uint8_t wanted, uint16_t *chosen)
{
  uint8_t equal[GT_MASK_TILE] GT_ALIGNED;

  GT_SIMD_FOR (i, count)
    equal[i] = bytes[i] == wanted;
  return GT_HOT (gt_list_flags) (chosen, equal, count);
}

/* Each item's sum so far, and the lowest of its places. */
typedef struct
{
  int64_t sums[RUN] GT_ALIGNED;
  int64_t lowest[RUN];
} Run;

GT_INLINE void
add_indices (GtensorDtype dtype, const GtIndexArray *array, const void *indices, int count,
             Run *run, int first)
{
  const int64_t length = array->length, stride = array->stride;
  const bool wraps = array->wraps;

  GT_SIMD_FOR (i, count)
    {
      int64_t place = gt_resolve_index (gt_load_index (dtype, indices, i), length, wraps);

      run->sums[first + i] += place * stride;
      run->lowest[first + i] = GT_MIN (run->lowest[first + i], place);
    }
}

static void
add_array (const GtIndexArray *array, GtWalker *walker, int64_t step, int total, Run *run)
{
  for (int64_t done = 0, count; (count = total - done) > 0; done += count)
    {
      const void *indices = gt_walker_read (walker, step + done, &count);

#define ADD_IF(name, Type, lowest, highest)                                                        \
  if (array->dtype == (name))                                                                      \
    add_indices (name, array, indices, (int) count, run, (int) done);
      GT_INTEGER_DTYPES (ADD_IF)
    }
}

void
GT_HOT (gt_locate_piece) (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtLocatePlan *plan = data;
  const int64_t origin = plan->origin;
  GtWalker walkers[GTENSOR_MAX_RANK];
  int64_t worst = 0;
  Run run;

  for (int i = 0; i < plan->n_arrays; i++)
    gt_walker_init (&walkers[i], &plan->arrays[i].indices, plan->arrays[i].indices.data,
                    gt_dtype_size (plan->arrays[i].dtype));

  for (; begin < end; begin += RUN)
    {
      const int count = (int) GT_MIN (end - begin, RUN);
      int64_t *restrict result = plan->result + begin;

      memset (run.sums, 0, count * sizeof *run.sums);
      memset (run.lowest, 0, count * sizeof *run.lowest);
      for (int i = 0; i < plan->n_arrays; i++)
        add_array (&plan->arrays[i], &walkers[i], begin, count, &run);
      for (int i = 0; i < count; i++)
        {
          result[i] = run.lowest[i] < 0 ? GT_NO_PLACE : origin + run.sums[i];
          worst = GT_MIN (worst, run.lowest[i]);
        }
    }
  if (worst == GT_BAD_PLACE && plan->fault)
    __atomic_store_n (plan->fault, 1, __ATOMIC_RELAXED);
}

/* Sorting items by row: a stable counting sort, with the items split into parts for threads. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/math/totals.h"

enum
{
  GRAIN = 4 * GT_ROW_GRAIN,
  MAX_COUNTERS_PER_ITEM = 4,
};

typedef struct
{
  GtGroups groups;
  int n_parts;
  int32_t *counters; /* (parts, 1 + rows): the last of each part is for items with no row */
  int32_t *counts;
} Sorting;

static int32_t *
part_counters (const Sorting *sorting, int64_t part)
{
  return sorting->counters + part * (sorting->groups.n_rows + (int64_t) 1);
}

static int32_t
part_start (const Sorting *sorting, int64_t part)
{
  return (int32_t) (sorting->groups.n_items * part / sorting->n_parts);
}

static void
count_parts (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sorting *sorting = data;
  const GtGroups groups = sorting->groups;

  for (int64_t part = begin; part < end; part++)
    {
      int32_t *counters = part_counters (sorting, part);

      memset (counters, 0, (sorting->groups.n_rows + (size_t) 1) * sizeof *counters);
      for (int32_t i = part_start (sorting, part), last = part_start (sorting, part + 1); i < last;
           i++)
        counters[gt_group_of (&groups, i)]++;
    }
}

/* Sums each row's counters, and leaves in them what the earlier parts hold. */
static void
sum_counters (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sorting *sorting = data;
  int32_t *counts = sorting->counts;

  memset (counts + begin, 0, (end - begin) * sizeof *counts);
  for (int part = 0; part < sorting->n_parts; part++)
    {
      int32_t *counters = part_counters (sorting, part);

#pragma omp simd
      for (int64_t row = begin; row < end; row++)
        {
          const int32_t earlier = counts[row];

          counts[row] += counters[row];
          counters[row] = earlier;
        }
    }
}

static void
place_part (GtGroups groups, int32_t *next, int32_t begin, int32_t end)
{
  for (int32_t row = 0; row < groups.n_rows; row++)
    next[row] += groups.starts[row];

  for (int32_t i = begin; i < end; i++)
    {
      const int32_t row = gt_group_of (&groups, i);

      if (end - i > 2 * GT_ROWS_AHEAD)
        {
          __builtin_prefetch (&next[gt_group_of (&groups, i + 2 * GT_ROWS_AHEAD)]);
          __builtin_prefetch (&groups.members[next[gt_group_of (&groups, i + GT_ROWS_AHEAD)]]);
        }
      if (row < groups.n_rows)
        groups.members[next[row]++] = i;
    }
}

static void
place_parts (const void *data, int64_t begin, int64_t end, int worker)
{
  const Sorting *sorting = data;

  for (int64_t part = begin; part < end; part++)
    place_part (sorting->groups, part_counters (sorting, part), part_start (sorting, part),
                part_start (sorting, part + 1));
}

void
GT_HOT (gt_cpu_group) (GtContext *context, const GtGroups *plan)
{
  const int64_t n_counters = plan->n_rows + (int64_t) 1;
  const int64_t n_parts = GT_CLAMP (MAX_COUNTERS_PER_ITEM * (int64_t) plan->n_items / n_counters, 1,
                                    gt_parallel_workers (context, plan->n_items, GRAIN));
  const Sorting sorting = {
    .groups = *plan,
    .n_parts = (int) n_parts,
    .counters = context->allocate (context, n_parts * n_counters * sizeof (int32_t)),
    .counts = plan->counts ? plan->counts : plan->starts + 1,
  };

  if (!sorting.counters || !gt_parallel_for (context, n_parts, 1, count_parts, &sorting)
      || !gt_parallel_for (context, plan->n_rows, GRAIN, sum_counters, &sorting) || !plan->members)
    return;

  plan->starts[0] = 0;
  for (int32_t row = 0, sum = 0, n_rows = plan->n_rows; row < n_rows; row++)
    plan->starts[row + 1] = sum += sorting.counts[row];
  gt_parallel_for (context, n_parts, 1, place_parts, &sorting);
}

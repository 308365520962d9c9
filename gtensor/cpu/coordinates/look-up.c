/* Finding rows, and the neighbours of rows. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/lattice.h"

typedef struct
{
  /* What every offset shares. */
  GtColumns queries, bases;
  uint32_t remainders[GT_MAX_WIDTH][GT_ROW_RUN];
  uint64_t base_tags[GT_ROW_RUN]; /* if packed */

  /* One offset's keys, for the queries that its windows admit. */
  int n_keys;
  uint8_t chosen[GT_ROW_RUN];
  GtColumns keys; /* unless packed */
  uint64_t tags[GT_ROW_RUN];
  uint32_t homes[GT_ROW_RUN + GT_ROWS_AHEAD];
} Run;

static void
load_queries (const GtLookUpPlan *plan, Run *run, int64_t start, int count)
{
  GT_HOT (gt_load_columns) (run->queries, &plan->queries, start, count);
  for (int column = 0; column < plan->queries.width; column++)
    if (plan->strides[column] == 1)
      {
        memcpy (run->bases[column], run->queries[column], count * sizeof (uint64_t));
        memset (run->remainders[column], 0, count * sizeof (uint32_t));
      }
    else
      for (int i = 0; i < count; i++)
        run->bases[column][i] =
            gt_query_base (plan, column, run->queries[column][i], &run->remainders[column][i]);

  if (plan->table.packed)
    GT_HOT (gt_tag_columns) (run->base_tags, &plan->table, run->bases, count);
}

static void
choose_queries (const GtLookUpPlan *plan, const GtWindow *windows, Run *run, int count)
{
  int64_t admitted[GT_ROW_RUN] GT_ALIGNED, all = 1;
  int n_keys = 0;

  GT_SIMD_FOR (i, count)
    admitted[i] = 1;
  for (int column = 0; column < plan->queries.width; column++)
    {
      const GtWindow window = windows[column];

      if (plan->divide)
        GT_SIMD_FOR (i, count)
          admitted[i] &=
              gt_window_admits (&window, run->queries[column][i], run->remainders[column][i]);
      else
        GT_SIMD_FOR (i, count)
          admitted[i] &= gt_window_admits (&window, run->queries[column][i], 0);
    }

  for (int i = 0; i < count; i++)
    all &= admitted[i];
  if (all)
    for (; n_keys < count; n_keys++)
      run->chosen[n_keys] = n_keys;
  else
    for (int i = 0; i < count; i++)
      {
        run->chosen[n_keys] = i;
        n_keys += (int) admitted[i];
      }
  run->n_keys = n_keys;
}

/* Packing is linear, so an offset adds the same to every tag. */
static void
make_packed_keys (const GtTable *table, const GtWindow *windows, Run *run, int count)
{
  const int n_keys = run->n_keys;
  uint64_t step = 0;

  for (int column = 0; column < table->keys.width; column++)
    step += windows[column].add << table->shift[column];
  if (n_keys == count)
    GT_SIMD_FOR (i, count)
      run->tags[i] = run->base_tags[i] + step;
  else
    for (int i = 0; i < n_keys; i++)
      run->tags[i] = run->base_tags[run->chosen[i]] + step;
}

static void
make_whole_keys (const GtTable *table, const GtWindow *windows, Run *run)
{
  const int n_keys = run->n_keys;

  for (int column = 0; column < table->keys.width; column++)
    for (int i = 0; i < n_keys; i++)
      run->keys[column][i] = run->bases[column][run->chosen[i]] + windows[column].add;
  GT_HOT (gt_tag_columns) (run->tags, table, run->keys, n_keys);
}

/* Searches each home bucket without a branch, then goes on with the few keys that need more. */
GT_INLINE void
find_keys (const GtTable *table, bool packed, const Run *run, int32_t *found)
{
  const uint64_t *slots = table->slots, row_mask = table->row_mask;
  const int n_keys = run->n_keys;
  uint8_t open[GT_ROW_RUN];
  int n_open = 0;

  for (int i = 0, index; i < n_keys; i++)
    {
      const uint64_t tag = run->tags[i];
      const uint64_t slot = gt_bucket_search (&slots[run->homes[i]], tag, row_mask, &index);
      const bool matches = gt_slot_has_tag (slot, tag, row_mask);
      const int32_t row = (int32_t) (slot ^ tag) | (matches - 1);

      __builtin_prefetch (&slots[run->homes[i + GT_ROWS_AHEAD]]);
      if (!packed)
        gt_prefetch_row (&table->keys, row);
      found[run->chosen[i]] = row;
      open[n_open] = i;
      n_open += (slot != GT_EMPTY_SLOT) & !(packed & matches);
    }

  for (int next = 0; packed && next < n_open; next++)
    __builtin_prefetch (&slots[run->homes[open[next]] + GT_BUCKET_SLOTS]);
  for (int next = 0; next < n_open; next++)
    {
      const int i = open[next];
      const uint32_t bucket = packed ? gt_table_next_bucket (table, run->homes[i]) : run->homes[i];
      const GtKey key = { run->tags[i], bucket, &run->keys[0][i], GT_ROW_RUN, table->keys.width };

      found[run->chosen[i]] = gt_table_find (table, packed, &key);
    }
}

static void
look_up_offset (const GtLookUpPlan *plan, const GtWindow *windows, Run *run, int count,
                int32_t *found)
{
  const GtTable *table = &plan->table;

  choose_queries (plan, windows, run, count);
  if (table->packed)
    make_packed_keys (table, windows, run, count);
  else
    make_whole_keys (table, windows, run);
  GT_HOT (gt_find_homes) (run->homes, table, run->tags, run->n_keys);

  if (run->n_keys < count)
    memset (found, 0xff, count * sizeof *found);
  if (table->packed)
    find_keys (table, true, run, found);
  else
    find_keys (table, false, run, found);
}

static void
look_up_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtLookUpPlan *plan = data;
  Run run;

  GT_FOR_RUNS (start, count, begin, end)
  {
    load_queries (plan, &run, start, count);
    for (int offset = 0; offset < plan->n_offsets; offset++)
      look_up_offset (plan, &plan->windows[offset * plan->queries.width], &run, count,
                      &plan->found[offset * plan->queries.count + start]);
  }
}

void
GT_HOT (gt_cpu_look_up) (GtContext *context, const GtLookUpPlan *plan)
{
  const int64_t grain = gt_round_up (gt_ceil_div (GT_ROW_GRAIN, plan->n_offsets), GT_ROW_RUN);

  gt_parallel_for (context, plan->queries.count, grain, look_up_piece, plan);
}

/* A step is a whole line, as threads that shared one would fight over its cache lines. */
static void
mirror_lines (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtMirrorPlan *plan = data;
  const int32_t n_rows = (int32_t) plan->n_rows;

  for (int64_t offset = begin; offset < end; offset++)
    {
      const int32_t *line = &plan->found[offset * n_rows];
      int32_t *opposite = &plan->found[(plan->n_offsets - 1 - offset) * n_rows];

      if (line == opposite)
        {
          GT_SIMD_FOR (row, n_rows)
            opposite[row] = row;
          continue;
        }

      /* A miss writes to row 0 to save a branch, so that row is redone. */
      memset (opposite, 0xff, n_rows * sizeof *opposite);
      for (int32_t row = 0; row < n_rows; row++)
        opposite[GT_MAX (line[row], 0)] = row;

      int32_t finds_zero = -1;
      for (int32_t row = 0; row < n_rows; row++)
        finds_zero &= line[row] == 0 ? row : -1;
      opposite[0] = finds_zero;
    }
}

void
GT_HOT (gt_cpu_mirror) (GtContext *context, const GtMirrorPlan *plan)
{
  gt_parallel_for (context, (plan->n_offsets + 1) / 2, gt_ceil_div (4 * GT_ROW_GRAIN, plan->n_rows),
                   mirror_lines, plan);
}

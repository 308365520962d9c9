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
  uint16_t chosen[GT_ROW_RUN]; /* unless that is all of them */
  GtColumns keys;              /* unless packed */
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
  uint8_t flags[GT_ROW_RUN] GT_ALIGNED;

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
  run->n_keys = count;
  if (all)
    return;

  GT_SIMD_FOR (i, count)
    flags[i] = admitted[i];
  run->n_keys = GT_HOT (gt_list_flags) (run->chosen, flags, count);
}

/* Adds to the chosen ones of `count` values. */
static void
add_to_chosen (uint64_t *sums, const uint64_t *values, uint64_t add, const Run *run, int count)
{
  const int n_keys = run->n_keys;

  if (n_keys == count)
    GT_SIMD_FOR (i, count)
      sums[i] = values[i] + add;
  else
    for (int i = 0; i < n_keys; i++)
      sums[i] = values[run->chosen[i]] + add;
}

static void
make_keys (const GtTable *table, const GtWindow *windows, Run *run, int count)
{
  /* Packing is linear, so an offset adds the same to every tag. */
  uint64_t step = 0;

  for (int column = 0; column < table->keys.width; column++)
    if (table->packed)
      step += windows[column].add << table->shift[column];
    else
      add_to_chosen (run->keys[column], run->bases[column], windows[column].add, run, count);

  if (table->packed)
    add_to_chosen (run->tags, run->base_tags, step, run, count);
  else
    GT_HOT (gt_tag_columns) (run->tags, table, run->keys, run->n_keys);
  GT_HOT (gt_find_homes) (run->homes, table, run->tags, run->n_keys);
}

/* Searches each home bucket without a branch, and flags the keys that this does not settle. */
GT_INLINE void
glance (const GtTable *table, bool packed, const Run *run, int32_t *found, uint8_t *open)
{
  const uint64_t *slots = table->slots, row_mask = table->row_mask;
  const int n_keys = run->n_keys;
  uint64_t seen[GT_ROW_RUN] GT_ALIGNED;

  for (int i = 0, index; i < n_keys; i++)
    {
      __builtin_prefetch (&slots[run->homes[i + GT_ROWS_AHEAD]]);
      seen[i] = gt_bucket_search (&slots[run->homes[i]], run->tags[i], row_mask, &index);
    }

  GT_SIMD_FOR (i, n_keys)
    {
      const bool matches = gt_slot_has_tag (seen[i], run->tags[i], row_mask);

      found[i] = matches ? (int32_t) (seen[i] ^ run->tags[i]) : -1;
      open[i] = (seen[i] != GT_EMPTY_SLOT) & !(packed & matches);
    }
}

GT_INLINE void
find_keys (const GtTable *shared, bool packed, const Run *run, int32_t *found)
{
  const GtTable table = *shared;
  uint8_t is_open[GT_ROW_RUN] GT_ALIGNED;
  uint16_t open[GT_ROW_RUN];

  glance (&table, packed, run, found, is_open);
  const int n_open = GT_HOT (gt_list_flags) (open, is_open, run->n_keys);

  for (int next = 0; next < n_open; next++)
    if (packed)
      __builtin_prefetch (&table.slots[run->homes[open[next]] + GT_BUCKET_SLOTS]);
    else
      gt_prefetch_row (&table.keys, found[open[next]]);

  for (int next = 0; next < n_open; next++)
    {
      const int i = open[next];
      const GtKey key = { run->tags[i], run->homes[i], &run->keys[0][i], GT_ROW_RUN,
                          table.keys.width };

      if (packed || found[i] < 0 || !gt_key_equals (&key, &table.keys, found[i]))
        found[i] = gt_table_find (&table, packed, &key);
    }
}

static void
look_up_offset (const GtLookUpPlan *plan, const GtWindow *windows, Run *run, int count,
                int32_t *found)
{
  int32_t of_chosen[GT_ROW_RUN] GT_ALIGNED;

  choose_queries (plan, windows, run, count);
  make_keys (&plan->table, windows, run, count);

  int32_t *rows = run->n_keys == count ? found : of_chosen;
  if (plan->table.packed)
    find_keys (&plan->table, true, run, rows);
  else
    find_keys (&plan->table, false, run, rows);

  if (rows == of_chosen)
    {
      memset (found, 0xff, count * sizeof *found);
      for (int i = 0, n_keys = run->n_keys; i < n_keys; i++)
        found[run->chosen[i]] = rows[i];
    }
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

static void
mirror_line (const int32_t *line, int32_t *opposite, int32_t n_rows)
{
  uint8_t is_hit[GT_ROW_RUN] GT_ALIGNED;
  uint16_t hits[GT_ROW_RUN];

  memset (opposite, 0xff, n_rows * sizeof *opposite);
  GT_FOR_RUNS (start, count, 0, n_rows)
    {
      GT_SIMD_FOR (i, count)
        is_hit[i] = line[start + i] >= 0;
      for (int i = 0, n_hits = GT_HOT (gt_list_flags) (hits, is_hit, count); i < n_hits; i++)
        opposite[line[start + hits[i]]] = (int32_t) start + hits[i];
    }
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

      if (line != opposite)
        mirror_line (line, opposite, n_rows);
      else
        GT_SIMD_FOR (row, n_rows)
          opposite[row] = row;
    }
}

void
GT_HOT (gt_cpu_mirror) (GtContext *context, const GtMirrorPlan *plan)
{
  gt_parallel_for (context, (plan->n_offsets + 1) / 2, gt_ceil_div (4 * GT_ROW_GRAIN, plan->n_rows),
                   mirror_lines, plan);
}

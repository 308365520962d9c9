/* Inserting rows into a table. */

#include "gtensor/math/insert.h"

#include "gtensor/cpu/coordinates/kernels.h"

typedef struct
{
  GtColumns columns;
  uint64_t tags[GT_ROW_RUN];
  uint32_t homes[GT_ROW_RUN + GT_ROWS_AHEAD];
  uint8_t open[GT_ROW_RUN]; /* whether an input has yet to claim a slot */
} Run;

GT_INLINE GtKey
key_of (const Run *run, int width, int i)
{
  return (GtKey){ run->tags[i], run->homes[i], &run->columns[0][i], GT_ROW_RUN, width };
}

/* Settles the inputs whose tag is in its home bucket with a lower number, without a branch. */
GT_INLINE void
glance (const GtInsertPlan *plan, bool packed, Run *run, int32_t start, int count)
{
  const uint64_t *slots = plan->table.slots, row_mask = plan->table.row_mask;
  const uint64_t n_old = plan->n_old, first_number = n_old + start;
  const GtRows rows = plan->rows;
  int32_t *leaders = plan->leaders + start;

  for (int i = 0, index; i < count; i++)
    {
      const uint64_t tag = run->tags[i];
      const uint64_t row = gt_bucket_search (&slots[run->homes[i]], tag, row_mask, &index) ^ tag;

      __builtin_prefetch (&slots[run->homes[i + GT_ROWS_AHEAD]]);
      if (!packed)
        gt_prefetch_row (&rows, (int64_t) GT_MIN (row - n_old, (uint64_t) start));
      leaders[i] = (int32_t) row;
      run->open[i] = row >= first_number + i;
    }
}

/* Opens those again whose digest matched but whose key does not. */
static void
confirm (const GtInsertPlan *shared, Run *run, int32_t start, int count)
{
  const GtInsertPlan plan = *shared;

  for (int i = 0; i < count; i++)
    {
      const GtKey key = key_of (run, plan.rows.width, i);

      run->open[i] = run->open[i] || !gt_insert_has_key (&plan, &key, plan.leaders[start + i]);
    }
}

static void
leave_out_absent (const GtInsertPlan *plan, Run *run, int32_t start, int count)
{
  const uint8_t *present = plan->present + start;
  int32_t *leaders = plan->leaders + start;

  GT_SIMD_FOR (i, count)
    {
      leaders[i] |= present[i] - 1;
      run->open[i] &= present[i];
    }
}

/* Takes out of the open inputs those that repeat the one before, and returns whether any do. */
static bool
set_echoes_aside (Run *run, uint8_t *echoes, int count)
{
  uint8_t any = echoes[0] = 0;

  for (int i = 1; i < count; i++)
    {
      echoes[i] = run->open[i] & (run->tags[i] == run->tags[i - 1]);
      run->open[i] ^= echoes[i];
      any |= echoes[i];
    }
  return any;
}

GT_INLINE void
claim_flagged (const GtInsertPlan *plan, bool packed, const Run *run, uint8_t *flags, int32_t start,
               int count, uint32_t *won)
{
  uint16_t inputs[GT_ROW_RUN];
  const int n_inputs = GT_HOT (gt_list_flags) (inputs, flags, count);

  /* An atomic waits for other cores to give up its line, so all the lines are asked for first. */
  for (int next = 0; next < n_inputs; next++)
    __builtin_prefetch (&plan->table.slots[run->homes[inputs[next]]], 1);
  for (int next = 0; next < n_inputs; next++)
    {
      const int i = inputs[next];
      const GtKey key = key_of (run, plan->rows.width, i);

      if (gt_insert_claim (plan, packed, &key, start + i))
        won[i / GT_MARKS_PER_WORD] |= 1U << i % GT_MARKS_PER_WORD;
    }
}

GT_INLINE void
claim_run (const GtInsertPlan *plan, bool packed, Run *run, int32_t start, int count)
{
  uint32_t won[GT_ROW_RUN / GT_MARKS_PER_WORD] = { 0 };
  uint8_t echoes[GT_ROW_RUN] GT_ALIGNED;

  glance (plan, packed, run, start, count);
  if (!packed)
    confirm (plan, run, start, count);
  if (gt_has_absent (plan->present, start, count))
    leave_out_absent (plan, run, start, count);

  /* A scanner gives several points in a row for each new voxel. With those apart, nearly every
   * claim of the first loop wins and every one of the second loses, which branches can predict. */
  const bool has_echoes = set_echoes_aside (run, echoes, count);
  claim_flagged (plan, packed, run, run->open, start, count, won);
  if (has_echoes)
    claim_flagged (plan, packed, run, echoes, start, count, won);
  gt_mark_winners (plan, start, won);
}

static void
claim_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan local = *(const GtInsertPlan *) data, *plan = &local;
  Run run;

  GT_FOR_RUNS (start, count, begin, end)
    {
      GT_HOT (gt_load_columns) (run.columns, &plan->rows, start, count);
      GT_HOT (gt_tag_columns) (run.tags, &plan->table, run.columns, count);
      GT_HOT (gt_find_homes) (run.homes, &plan->table, run.tags, count);
      if (plan->table.packed)
        claim_run (plan, true, &run, start, count);
      else
        claim_run (plan, false, &run, start, count);
    }
}

void
GT_HOT (gt_cpu_claim) (GtContext *context, const GtInsertPlan *plan)
{
  /* An input that comes after a later one with its key must take the slot from it. */
  if (plan->box.n_cells == 0)
    gt_parallel_in_order (context, plan->rows.count, GT_ROW_GRAIN, claim_piece, plan);
  else
    GT_HOT (gt_claim_cells) (context, plan);
}

GT_INLINE void
prefetch_marked (const GtInsertPlan *plan, int64_t start)
{
  for (uint32_t bits = plan->marks[start / GT_MARKS_PER_WORD].bits; bits; bits &= bits - 1)
    {
      const int64_t input = start + __builtin_ctz (bits);

      gt_prefetch_row (&plan->rows, input);
      if (plan->places)
        __builtin_prefetch (&plan->table.slots[plan->places[input]]);
    }
}

/* Takes a word's marked inputs, then its others: mixed, they would defeat branch prediction. */
static void
number_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan plan = *(const GtInsertPlan *) data;

  for (int64_t start = begin; start < end; start += GT_MARKS_PER_WORD)
    {
      const GtMarks *word = &plan.marks[start / GT_MARKS_PER_WORD];
      const uint32_t all = UINT32_MAX >> GT_MAX (start + GT_MARKS_PER_WORD - end, 0);
      uint32_t rank = word->before;

      if (start + 2 * GT_MARKS_PER_WORD < end)
        prefetch_marked (&plan, start + 2 * GT_MARKS_PER_WORD);
      for (uint32_t bits = word->bits; bits; bits &= bits - 1)
        gt_insert_number_first (&plan, start + __builtin_ctz (bits), rank++);
      for (uint32_t bits = all & ~word->bits; bits; bits &= bits - 1)
        {
          const int64_t input = start + __builtin_ctz (bits);
          const int32_t leader = plan.leaders[input];

          plan.inverse[input] =
              gt_insert_final_number (&plan, leader, gt_insert_marks_of (&plan, leader));
        }
    }
}

void
GT_HOT (gt_cpu_number) (GtContext *context, const GtInsertPlan *plan)
{
  if (plan->box.n_cells == 0)
    gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, number_piece, plan);
  else
    GT_HOT (gt_number_cells) (context, plan);
}

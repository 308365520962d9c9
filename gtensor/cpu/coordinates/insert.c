/* Surveying rows, and inserting them into a table. */

#include "gtensor/math/insert.h"

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"

typedef struct
{
  const GtSurveyPlan *plan;
  GtSurvey *others; /* for every worker but the first */
} Surveying;

static bool
has_absent (const uint8_t *present, int64_t start, int count)
{
  return present && memchr (present + start, false, count);
}

/* Closes the gaps that absent rows leave, and returns how many remain. */
static int
keep_present (GtColumns columns, int width, const uint8_t *present, int count)
{
  int kept = 0;

  for (int column = 0; column < width; column++)
    {
      kept = 0;
      for (int i = 0; i < count; i++)
        {
          columns[column][kept] = columns[column][i];
          kept += present[i];
        }
    }
  return kept;
}

static void
survey_run (GtSurvey *survey, GtColumns columns, const GtRows *rows, int count)
{
  /* Vector units compare signed numbers best. */
  const uint64_t to_signed = gt_order_bias (rows->dtype) ^ GT_SIGN_BIT;
  uint64_t digests[GT_ROW_RUN] GT_ALIGNED;

  memset (digests, 0, count * sizeof *digests);
  for (int column = 0; column < rows->width; column++)
    {
      int64_t low = INT64_MAX, high = INT64_MIN;

      for (int i = 0; i < count; i++)
        {
          const int64_t value = (int64_t) (columns[column][i] ^ to_signed);

          low = GT_MIN (low, value);
          high = GT_MAX (high, value);
          digests[i] = gt_digest_add (digests[i], columns[column][i]);
        }
      survey->low[column] = GT_MIN (survey->low[column], low ^ GT_SIGN_BIT);
      survey->not_high[column] = GT_MIN (survey->not_high[column], ~(high ^ GT_SIGN_BIT));
    }

  GT_SIMD_FOR (i, count)
    digests[i] = gt_digest_add (digests[i], 0);
  for (int i = 0; i < count; i++)
    if (__builtin_expect (gt_sketch_value (digests[i]) < survey->sketch[gt_sketch_bin (digests[i])],
                          false))
      survey->sketch[gt_sketch_bin (digests[i])] = gt_sketch_value (digests[i]);
}

static void
survey_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const Surveying *surveying = data;
  const GtSurveyPlan *plan = surveying->plan;
  GtSurvey *survey = worker == 0 ? plan->survey : &surveying->others[worker - 1];
  GtColumns columns;

  GT_FOR_RUNS (start, count, begin, end)
    {
      GT_HOT (gt_load_columns) (columns, &plan->rows, start, count);
      survey_run (survey, columns, &plan->rows,
                  has_absent (plan->present, start, count)
                      ? keep_present (columns, plan->rows.width, plan->present + start, count)
                      : count);
    }
}

static void
merge_surveys (GtSurvey *survey, const GtSurvey *other)
{
  for (int column = 0; column < GT_MAX_WIDTH; column++)
    {
      survey->low[column] = GT_MIN (survey->low[column], other->low[column]);
      survey->not_high[column] = GT_MIN (survey->not_high[column], other->not_high[column]);
    }
  GT_SIMD_FOR (bin, GT_SKETCH_BINS)
    survey->sketch[bin] = GT_MIN (survey->sketch[bin], other->sketch[bin]);
}

void
GT_HOT (gt_cpu_survey) (GtContext *context, const GtSurveyPlan *plan)
{
  const int n_others = gt_parallel_workers (context, plan->rows.count, GT_ROW_GRAIN) - 1;
  Surveying surveying = { .plan = plan };

  memset (plan->survey, 0xff, sizeof (GtSurvey));
  if (n_others > 0)
    {
      surveying.others = context->allocate (context, n_others * sizeof (GtSurvey));
      if (!surveying.others)
        return;
      memset (surveying.others, 0xff, n_others * sizeof (GtSurvey));
    }

  gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, survey_piece, &surveying);
  for (int i = 0; i < n_others; i++)
    merge_surveys (plan->survey, &surveying.others[i]);
}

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
  if (has_absent (plan->present, start, count))
    leave_out_absent (plan, run, start, count);

  /* A scanner gives several points in a row for each new voxel. With those apart, nearly every
   * claim of the first loop wins and every one of the second loses, which branches can predict. */
  const bool has_echoes = set_echoes_aside (run, echoes, count);
  claim_flagged (plan, packed, run, run->open, start, count, won);
  if (has_echoes)
    claim_flagged (plan, packed, run, echoes, start, count, won);

  for (int word = 0; word < GT_ROW_RUN / GT_MARKS_PER_WORD; word++)
    if (won[word])
      gt_atomic_flip (&plan->marks[start / GT_MARKS_PER_WORD + word].bits, won[word]);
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
  gt_parallel_in_order (context, plan->rows.count, GT_ROW_GRAIN, claim_piece, plan);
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
  gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, number_piece, plan);
}

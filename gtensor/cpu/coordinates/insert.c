/* Surveying rows, and inserting them into a table. */

#include "gtensor/math/insert.h"

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"

typedef struct
{
  const GtSurveyPlan *plan;
  GtSurvey *others; /* for every worker but the first */
} Surveying;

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
                plan->present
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
  uint8_t open[GT_ROW_RUN]; /* the inputs that a glance at their home bucket did not settle */
  int n_open;
} Run;

/* Settles the repeats of packed keys without a branch. For other keys it only prefetches. */
GT_INLINE void
glance (const GtInsertPlan *plan, bool packed, Run *run, int32_t start, int count)
{
  const uint64_t *slots = plan->table.slots, row_mask = plan->table.row_mask;
  const uint32_t first_number = plan->n_old + start;
  int32_t *leaders = plan->leaders + start;
  int n_open = 0;

  for (int i = 0, index; i < count; i++)
    {
      const uint64_t tag = run->tags[i];
      const uint64_t row = gt_bucket_search (&slots[run->homes[i]], tag, row_mask, &index) ^ tag;
      const bool repeats = row < first_number + i;

      __builtin_prefetch (&slots[run->homes[i + GT_ROWS_AHEAD]]);
      if (!packed && repeats && row >= (uint64_t) plan->n_old)
        gt_prefetch_row (&plan->rows, (int64_t) row - plan->n_old);
      leaders[i] = (int32_t) row;
      run->open[n_open] = i;
      n_open += !(packed && repeats);
    }
  run->n_open = n_open;
}

static void
leave_out_absent (const GtInsertPlan *plan, Run *run, int32_t start, int count)
{
  const uint8_t *present = plan->present + start;
  int32_t *leaders = plan->leaders + start;
  int n_open = 0;

  GT_SIMD_FOR (i, count)
    leaders[i] = present[i] ? leaders[i] : -1;
  for (int i = 0; i < run->n_open; i++)
    {
      run->open[n_open] = run->open[i];
      n_open += present[run->open[i]];
    }
  run->n_open = n_open;
}

GT_INLINE void
claim_run (const GtInsertPlan *plan, bool packed, Run *run, int32_t start, int count)
{
  uint32_t won[GT_ROW_RUN / GT_MARKS_PER_WORD] = { 0 };

  glance (plan, packed, run, start, count);
  if (plan->present)
    leave_out_absent (plan, run, start, count);

  for (int next = 0; next < run->n_open; next++)
    {
      const int i = run->open[next];
      const GtKey key = { run->tags[i], run->homes[i], &run->columns[0][i], GT_ROW_RUN,
                          plan->rows.width };

      won[i / GT_MARKS_PER_WORD] |= (uint32_t) gt_insert_claim (plan, packed, &key, start + i)
                                    << i % GT_MARKS_PER_WORD;
    }

  for (int word = 0; word < GT_ROW_RUN / GT_MARKS_PER_WORD; word++)
    if (won[word])
      gt_atomic_flip (&plan->marks[start / GT_MARKS_PER_WORD + word].bits, won[word]);
}

static void
claim_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan *plan = data;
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
  gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, claim_piece, plan);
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

      for (uint32_t bits = plan.places ? word[1].bits : 0; bits; bits &= bits - 1)
        __builtin_prefetch (
            &plan.table.slots[plan.places[start + GT_MARKS_PER_WORD + __builtin_ctz (bits)]]);
      for (uint32_t bits = word->bits; bits; bits &= bits - 1)
        gt_insert_number_first (&plan, start + __builtin_ctz (bits), rank++);
      for (uint32_t bits = all & ~word->bits; bits; bits &= bits - 1)
        gt_insert_number_repeat (&plan, start + __builtin_ctz (bits));
    }
}

void
GT_HOT (gt_cpu_number) (GtContext *context, const GtInsertPlan *plan)
{
  gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, number_piece, plan);
}

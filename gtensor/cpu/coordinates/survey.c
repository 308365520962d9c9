/* Finding the bounding box of rows, and a sketch of how many are distinct. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/math/insert.h"

enum
{
  ROWS_ACROSS = 16,
  ROWS_DOWN = 4,
};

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

/* The bounds are signed, or flipped to be so if the dtype is uint64. */
static void
widen_column (GtSurvey *survey, int column, int64_t low, int64_t high)
{
  survey->low[column] = GT_MIN (survey->low[column], low ^ GT_SIGN_BIT);
  survey->not_high[column] = GT_MIN (survey->not_high[column], ~(high ^ GT_SIGN_BIT));
}

static void
lower_sketch (GtSurvey *survey, uint64_t *digests, int count)
{
  GT_SIMD_FOR (i, count)
    digests[i] = gt_digest_add (digests[i], 0);
  for (int i = 0; i < count; i++)
    if (__builtin_expect (gt_sketch_value (digests[i]) < survey->sketch[gt_sketch_bin (digests[i])],
                          false))
      survey->sketch[gt_sketch_bin (digests[i])] = gt_sketch_value (digests[i]);
}

GT_INLINE void
survey_run (bool sketches, GtSurvey *survey, GtColumns columns, const GtRows *rows, int count)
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
          if (sketches)
            digests[i] = gt_digest_add (digests[i], columns[column][i]);
        }
      widen_column (survey, column, low, high);
    }
  if (sketches)
    lower_sketch (survey, digests, count);
}

/* Whole runs of packed int32 rows need not be taken apart: each lane keeps to one column. */
static void
widen_by_packed_runs (GtSurvey *survey, const int32_t *values, int64_t width, int64_t n_rows)
{
  const int lanes = (int) width * ROWS_ACROSS;
  int32_t lows[GT_MAX_WIDTH * ROWS_ACROSS] GT_ALIGNED, highs[GT_MAX_WIDTH * ROWS_ACROSS] GT_ALIGNED;

  GT_SIMD_FOR (lane, lanes)
    lows[lane] = highs[lane] = values[lane];
  for (int64_t row = 0; row < n_rows; row += ROWS_DOWN * ROWS_ACROSS)
    GT_SIMD_FOR (lane, lanes)
      {
        int32_t low = lows[lane], high = highs[lane];

        GT_UNROLLED_FOR (k, ROWS_DOWN)
          {
            const int32_t value = values[(row + k * ROWS_ACROSS) * width + lane];

            low = GT_MIN (low, value);
            high = GT_MAX (high, value);
          }
        lows[lane] = low;
        highs[lane] = high;
      }
  for (int lane = 0; lane < lanes; lane++)
    widen_column (survey, lane % (int) width, lows[lane], highs[lane]);
}

static void
survey_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const Surveying *surveying = data;
  const GtSurveyPlan *plan = surveying->plan;
  GtSurvey *survey = worker == 0 ? plan->survey : &surveying->others[worker - 1];
  const GtRows *rows = &plan->rows;
  const int64_t whole = (end - begin) / GT_ROW_RUN * GT_ROW_RUN;
  GtColumns columns;

  if (plan->bounds_suffice && whole > 0 && rows->dtype == GTENSOR_DTYPE_INT32
      && gt_rows_are_packed (rows) && !gt_has_absent (plan->present, begin, whole))
    {
      widen_by_packed_runs (survey, (const int32_t *) rows->data + begin * rows->width, rows->width,
                            whole);
      begin += whole;
    }

  GT_FOR_RUNS (start, count, begin, end)
    {
      GT_HOT (gt_load_columns) (columns, rows, start, count);

      const int kept = gt_has_absent (plan->present, start, count)
                           ? keep_present (columns, rows->width, plan->present + start, count)
                           : count;
      if (plan->bounds_suffice)
        survey_run (false, survey, columns, rows, kept);
      else
        survey_run (true, survey, columns, rows, kept);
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

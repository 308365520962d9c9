/* Inserting without a hash table, for rows that crowd a small box. The occupied cells are marked,
 * and a cell's rank among them is its slot. Each pass looks at random into one small array, which
 * the cache can hold.
 *
 * The plan's `inverse` holds each input's cell, then its slot, and at last its number. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/math/insert.h"

enum
{
  WORD_GRAIN = 1 << 13,
  WORDS_APART = 64, /* keeps workers off each other's cache lines */
};

#define UNCLAIMED UINT32_MAX

typedef struct
{
  const GtInsertPlan *plan;
  int64_t n_words;
  int n_bitmaps;
  uint32_t *bitmaps; /* one for each worker */
  GtMarks *occupied; /* counted within each stretch of WORD_GRAIN words */
  GtMarks *stretches;
} Marking;

static void
clear_words (const void *words, int64_t begin, int64_t end, int worker)
{
  memset ((uint32_t *) words + begin, 0, (end - begin) * sizeof (uint32_t));
}

GT_INLINE void
find_cells (GtensorDtype dtype, int width, const GtInsertPlan *plan, int64_t start, int64_t count,
            const uint32_t *bitmap)
{
  const GtRows rows = plan->rows;
  const GtBox box = plan->box;
  uint32_t *cells = (uint32_t *) plan->inverse;

  for (int64_t row = start; row < start + count; row++)
    {
      uint32_t cell = -box.first;

      GT_FOR_COLUMNS (column, width)
        cell += (uint32_t) gt_load_whole (dtype, rows.data, gt_rows_index (&rows, row, column))
                * box.strides[column];

      /* An absent row may be anywhere, and so may one that another thread has changed. */
      cells[row] = cell = GT_MIN (cell, box.n_cells - 1);
      __builtin_prefetch (&bitmap[cell / GT_MARKS_PER_WORD]);
    }
}

static void
mark_cells (const void *data, int64_t begin, int64_t end, int worker)
{
  const Marking *marking = data;
  const GtInsertPlan *plan = marking->plan;
  const uint32_t *cells = (const uint32_t *) plan->inverse;
  uint32_t *bitmap = marking->bitmaps + worker * marking->n_words;

  GT_FOR_RUNS (start, count, begin, end)
    {
#define FIND_IF(name, Type, lowest, highest)                                                       \
  if (plan->rows.dtype == (name))                                                                  \
    plan->rows.width == 3 ? find_cells (name, 3, plan, start, count, bitmap)                       \
                          : find_cells (name, plan->rows.width, plan, start, count, bitmap);
      GT_INTEGER_DTYPES (FIND_IF)
#undef FIND_IF

      for (int64_t row = start; row < start + count; row++)
        bitmap[cells[row] / GT_MARKS_PER_WORD] |= 1U << cells[row] % GT_MARKS_PER_WORD;
    }
}

static void
merge_bitmaps (const void *data, int64_t begin, int64_t end, int worker)
{
  const Marking marking = *(const Marking *) data;

  for (int64_t stretch = begin; stretch < end; stretch++)
    {
      const int64_t first = stretch * WORD_GRAIN;
      const int64_t stop = GT_MIN (first + WORD_GRAIN, marking.n_words);
      GtMarks word = { 0 };

      for (int other = 1; other < marking.n_bitmaps; other++)
        for (int64_t i = first; i < stop; i++)
          marking.bitmaps[i] |= marking.bitmaps[other * marking.n_words + i];
      for (int64_t i = first; i < stop; i++)
        marking.occupied[i] = word =
            gt_marks_follow (word, (GtMarks){ .bits = marking.bitmaps[i] });
      marking.stretches[stretch + 1] = gt_marks_follow (word, (GtMarks){ 0 });
    }
}

static void
rank_cells (const void *data, int64_t begin, int64_t end, int worker)
{
  const Marking marking = *(const Marking *) data;
  uint32_t *cells = (uint32_t *) marking.plan->inverse;

  for (int64_t row = begin; row < end; row++)
    {
      const uint32_t cell = cells[row], word = cell / GT_MARKS_PER_WORD;

      cells[row] = marking.stretches[word / WORD_GRAIN].before
                   + gt_marks_rank (marking.occupied[word], cell);
    }
}

/* Returns how many slots there are, or 0 if the job has failed. */
static int64_t
find_slots (GtContext *context, const GtInsertPlan *plan)
{
  const int64_t n_rows = plan->rows.count;
  Marking marking = {
    .plan = plan,
    .n_words = gt_marks_words (plan->box.n_cells) + WORDS_APART,
    .n_bitmaps = gt_parallel_workers (context, n_rows, GT_ROW_GRAIN),
  };
  const int64_t all_words = marking.n_bitmaps * marking.n_words;
  const int64_t n_stretches = gt_ceil_div (marking.n_words, WORD_GRAIN);

  marking.bitmaps = context->allocate (context, all_words * sizeof (uint32_t));
  marking.occupied = context->allocate (context, marking.n_words * sizeof (GtMarks));
  marking.stretches = context->allocate (context, (n_stretches + 1) * sizeof (GtMarks));
  if (!marking.stretches
      || !gt_parallel_for (context, all_words, WORD_GRAIN, clear_words, marking.bitmaps)
      || !gt_parallel_for (context, n_rows, GT_ROW_GRAIN, mark_cells, &marking)
      || !gt_parallel_for (context, n_stretches, 1, merge_bitmaps, &marking))
    return 0;

  marking.stretches[0] = (GtMarks){ 0 };
  GT_HOT (gt_cpu_scan_marks) (context, &(GtScanPlan){ marking.stretches, n_stretches + 1 });
  return gt_parallel_for (context, n_rows, GT_ROW_GRAIN, rank_cells, &marking)
             ? marking.stretches[n_stretches].before
             : 0;
}

/* While claims go on, the plan's `leaders` hold the lowest input so far of each slot. */

static void
empty_slots (const void *leaders, int64_t begin, int64_t end, int worker)
{
  memset ((uint32_t *) leaders + begin, 0xff, (end - begin) * sizeof (uint32_t));
}

/* Returns whether the input holds its slot for now. */
GT_INLINE bool
claim (const GtInsertPlan *plan, uint32_t *leader, uint32_t input)
{
  uint32_t rival = gt_atomic_load (leader);

  while (rival > input
         && !__atomic_compare_exchange_n (leader, &rival, input, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED))
    continue;
  if (rival > input && rival != UNCLAIMED)
    gt_flip_mark (plan->marks, rival);
  return rival > input;
}

static void
claim_slots (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan *plan = data;
  uint32_t *leaders = (uint32_t *) plan->leaders;

  GT_FOR_RUNS (start, count, begin, end)
    {
      const int32_t *slots = plan->inverse + start;
      uint32_t won[GT_ROW_RUN / GT_MARKS_PER_WORD] = { 0 };
      uint16_t inputs[GT_ROW_RUN];
      uint8_t open[GT_ROW_RUN] GT_ALIGNED;

      for (int64_t i = 0; i < count; i++)
        open[i] = gt_atomic_load (&leaders[slots[i]]) >= start;
      if (gt_has_absent (plan->present, start, count))
        GT_SIMD_FOR (i, count)
          open[i] &= plan->present[start + i];

      const int n_inputs = GT_HOT (gt_list_flags) (inputs, open, (int) count);
      for (int next = 0; next < n_inputs; next++)
        __builtin_prefetch (&leaders[slots[inputs[next]]], 1);
      for (int next = 0; next < n_inputs; next++)
        {
          const int i = inputs[next];

          if (claim (plan, &leaders[slots[i]], (uint32_t) start + i))
            won[i / GT_MARKS_PER_WORD] |= 1U << i % GT_MARKS_PER_WORD;
        }
      gt_mark_winners (plan, start, won);
    }
}

void
GT_HOT (gt_claim_cells) (GtContext *context, const GtInsertPlan *plan)
{
  const int64_t n_slots = find_slots (context, plan);

  if (n_slots > 0 && gt_parallel_for (context, n_slots, WORD_GRAIN, empty_slots, plan->leaders))
    gt_parallel_in_order (context, plan->rows.count, GT_ROW_GRAIN, claim_slots, plan);
}

/* From here on, they hold each slot's number. */

static void
number_slots (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan plan = *(const GtInsertPlan *) data;

  for (int64_t start = begin; start < end; start += GT_MARKS_PER_WORD)
    for (GtMarks word = plan.marks[start / GT_MARKS_PER_WORD]; word.bits;
         word.bits &= word.bits - 1, word.before++)
      {
        const int64_t input = start + __builtin_ctz (word.bits);

        plan.leaders[plan.inverse[input]] = (int32_t) word.before;
        gt_insert_store_key (&plan, input, word.before);
      }
}

static void
number_inputs (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtInsertPlan plan = *(const GtInsertPlan *) data;

  for (int64_t row = begin; row < end; row++)
    plan.inverse[row] = plan.leaders[plan.inverse[row]];
  if (gt_has_absent (plan.present, begin, end - begin))
    for (int64_t row = begin; row < end; row++)
      plan.inverse[row] |= plan.present[row] - 1;
}

void
GT_HOT (gt_number_cells) (GtContext *context, const GtInsertPlan *plan)
{
  if (gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, number_slots, plan))
    gt_parallel_for (context, plan->rows.count, GT_ROW_GRAIN, number_inputs, plan);
}

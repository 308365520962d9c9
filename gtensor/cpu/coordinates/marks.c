/* Marking positions, counting the marks and listing them. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/math/lattice.h"

enum
{
  GRAIN = 8 * GT_ROW_GRAIN,
};

GT_DEFINE_STEP_KERNEL (GT_HOT (gt_cpu_strike), GtStrikePlan, gt_strike_row, plan->count,
                       GT_ROW_GRAIN)

GT_INLINE uint32_t
mark_word (const GtMarkPlan *plan, int64_t start, uint32_t count)
{
  uint32_t bits = 0;

  if (plan->mask)
    for (uint32_t i = 0; i < count; i++)
      bits |= (uint32_t) (plan->mask[start + i] != 0) << i;
  else
    for (uint32_t i = 0; i < count; i++)
      bits |= (~(uint32_t) plan->table[start + i] >> 31) << i;
  return bits;
}

static void
mark_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtMarkPlan plan = *(const GtMarkPlan *) data;

  for (int64_t start = begin; start < end; start += GT_MARKS_PER_WORD)
    plan.marks[start / GT_MARKS_PER_WORD].bits =
        mark_word (&plan, start, GT_MIN (end - start, GT_MARKS_PER_WORD));
}

void
GT_HOT (gt_cpu_mark) (GtContext *context, const GtMarkPlan *plan)
{
  gt_parallel_for (context, plan->length, GRAIN, mark_piece, plan);
}

/* At a cycle for 32 positions, this is not worth sharing among threads. */
void
GT_HOT (gt_cpu_scan_marks) (GtContext *context, const GtScanPlan *plan)
{
  GtMarks *marks = plan->marks, earlier = { 0 };

  for (int64_t word = 0, n_words = plan->n_words; word < n_words; word++)
    marks[word] = earlier = gt_marks_follow (earlier, marks[word]);
}

static void
list_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtListPlan plan = *(const GtListPlan *) data;

  for (int64_t start = begin; start < end; start += GT_MARKS_PER_WORD)
    for (GtMarks word = plan.marks[start / GT_MARKS_PER_WORD]; word.bits;
         word.bits &= word.bits - 1)
      gt_list_marked (&plan, start + __builtin_ctz (word.bits), word.before++);
}

void
GT_HOT (gt_cpu_list_marks) (GtContext *context, const GtListPlan *plan)
{
  gt_parallel_for (context, plan->n_lines * plan->line_length, GRAIN, list_piece, plan);
  for (int64_t line = 0; plan->starts && line <= plan->n_lines; line++)
    gt_list_start (plan, line);
}

/* Marking positions, counting the marks and listing them. */

#include "gtensor/cuda/coordinates/rows.cuh"
#include "gtensor/math/lattice.h"

#include <cub/device/device_scan.cuh>

enum
{
  POSITIONS_PER_THREAD = 8,
};

void
gt_cuda_strike (GtContext *context, const GtStrikePlan *plan)
{
  gt_launch_steps<GtStrikePlan, gt_strike_row> (context, plan, plan->count);
}

static __global__ void
mark (const __grid_constant__ GtMarkPlan plan)
{
  GT_GRID_STRIDE (i, gt_round_up (plan.length, GT_MARKS_PER_WORD))
    {
      const bool marked = i < plan.length && (plan.mask ? plan.mask[i] != 0 : plan.table[i] >= 0);
      const uint32_t bits = __ballot_sync (GT_WHOLE_WARP, marked);

      if (i % GT_MARKS_PER_WORD == 0)
        plan.marks[i / GT_MARKS_PER_WORD].bits = bits;
    }
}

void
gt_cuda_mark (GtContext *context, const GtMarkPlan *plan)
{
  gt_launch (context, mark, gt_ceil_div (plan->length, POSITIONS_PER_THREAD), *plan);
}

/* CUB is quickest with a built-in type. */
struct Follow
{
  __device__ uint64_t
  operator() (uint64_t earlier, uint64_t later) const
  {
    const GtMarks word = gt_marks_follow ({ (uint32_t) earlier, (uint32_t) (earlier >> 32) },
                                          { (uint32_t) later, (uint32_t) (later >> 32) });
    return (uint64_t) word.before << 32 | word.bits;
  }
};

void
gt_cuda_scan_marks (GtContext *context, const GtScanPlan *plan)
{
  uint64_t *words = (uint64_t *) plan->marks;

  gt_run_with_scratch (context, [&] (void *scratch, size_t &size) {
    cub::DeviceScan::InclusiveScan (scratch, size, words, words, Follow (), (int) plan->n_words,
                                    gt_stream (context));
  });
}

static __global__ void
list_marks (const __grid_constant__ GtListPlan plan)
{
  GT_GRID_STRIDE (position, plan.n_lines * plan.line_length)
    {
      const GtMarks word = plan.marks[(uint32_t) position / GT_MARKS_PER_WORD];

      if (gt_marks_has (word, position))
        gt_list_marked (&plan, position, gt_marks_rank (word, position));
    }
  GT_GRID_STRIDE (line, plan.starts ? plan.n_lines + 1 : 0)
    gt_list_start (&plan, line);
}

void
gt_cuda_list_marks (GtContext *context, const GtListPlan *plan)
{
  gt_launch (context, list_marks, 1 + plan->n_lines * plan->line_length / POSITIONS_PER_THREAD,
             *plan);
}

/* The hot loops, each over steps `begin` up to `end` of a plan's walk. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/plans/compare.h"

/* A histogram is tallied in several copies, so that runs of one value do not wait on each other. */
#define GT_TALLY_COPIES 4

GT_DECLARE_HOT (void, gt_compare_piece, const void *plan, int64_t begin, int64_t end, int worker);
GT_DECLARE_HOT (void, gt_window_piece, const void *plan, int64_t begin, int64_t end, int worker);
GT_DECLARE_HOT (int64_t, gt_count_piece, const GtCountPlan *plan, int64_t begin, int64_t end);

/* A window whose table has an entry of up to 4 bytes for each pattern of bits, and a spare byte. */
GT_DECLARE_HOT (void, gt_look_up_bits, const void *plan, int64_t begin, int64_t end, int worker);

/* Widens `found`. */
GT_DECLARE_HOT (void, gt_extremes_piece, const GtExtremesPlan *plan, int64_t begin, int64_t end,
                GtKeyRange *found);

/* Patterns of bits that follow each other, round the end if need be. */
typedef struct
{
  int first, count;
} GtPatterns;

/* Add to copies of a tally that lie `pitch` apart: by bin, or by the elements' own bits. */
GT_DECLARE_HOT (void, gt_tally_bins, const GtHistogramPlan *plan, int64_t begin, int64_t end,
                int64_t *tally, int64_t pitch);
GT_DECLARE_HOT (void, gt_tally_bits, const GtHistogramPlan *plan, GtPatterns patterns,
                int64_t begin, int64_t end, int64_t *tally, int64_t pitch);

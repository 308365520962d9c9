/* Resampling columns that are enlarged, or hardly shrunk. Each tap of a vector of results then lies
 * within a vector or two of the row, so one permutation brings it into place. */

#pragma once

#include "gtensor/cpu/resample/lanes.h"
#include "gtensor/cpu/resample/rows.h"

#define gt_plan_permuting GT_HOT_REAL (gt_plan_permuting)
#define gt_permute_rows GT_HOT_REAL (gt_permute_rows)

enum
{
  GT_PERMUTED_ROWS = 4, /* that share the loads of the table */
  GT_CHUNK = 512,       /* results */
  GT_CHUNK_SPAN = 2 * GT_CHUNK + 8 * GT_LANES,
  GT_MOST_PERMUTED_TAPS = 8,
};

typedef struct GtChunk GtChunk;

typedef struct
{
  const GtSeparablePlan *plan;
  int64_t rows, length, n_chunks;
  GtChunk *chunks;
  GtReals *entries;
} GtPermuting;

/* Scratch memory, which starts as zeros. Permutations load up to two vectors beyond the samples
 * that they use. */
typedef GtReal GtRowSpan[GT_CHUNK_SPAN + 3 * GT_LANES];

GT_INLINE int
gt_chunk_length (const GtPermuting *permuting, int64_t number)
{
  return (int) GT_MIN (permuting->length - number * GT_CHUNK, GT_CHUNK);
}

/* False if the plan does not suit. If memory ran out, there are no entries. */
bool gt_plan_permuting (GtContext *context, const GtSeparablePlan *plan, GtPermuting *permuting);

/* Resamples a chunk's columns for `n_rows` sums of source rows. It writes whole vectors, to all
 * GT_PERMUTED_ROWS of `sums`. */
void gt_permute_rows (const GtPermuting *permuting, int64_t number, const GtRowSum *rows,
                      int n_rows, GtRowSpan *spans, GtReal *const *sums);

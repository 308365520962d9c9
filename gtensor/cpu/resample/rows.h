/* The first step of axis-aligned resampling: weighted sums of source rows. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/math/weights.h"

#define GT_LISTED_TERMS 64

/* A sum of this many rows of bytes, in fixed point, is off by less than 0.1. */
#define GT_MOST_FIXED_TERMS 20

/* Some of the source rows of an output row, without those of weight 0. */
typedef struct
{
  const char *rows[GT_LISTED_TERMS];
  GtReal weights[GT_LISTED_TERMS];
  uint32_t fixed[GT_MOST_FIXED_TERMS]; /* each weight twice in 16 bits, if `is_fixed` */
  bool is_fixed;
  int count;
  int64_t z, y; /* the taps of the first term that is not listed */
} GtTerms;

typedef struct
{
  GtOutputRow row;
  GtReal fill;
  GtTerms terms; /* its first */
} GtRowSum;

GT_INLINE char *
gt_row_address (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t element)
{
  return (char *) plan->target + (row->target + element) * gt_dtype_size (plan->target_dtype);
}

typedef struct
{
  int64_t first, count;
} GtColumnRange;

/* The source columns that the outputs from `first` up to `stop` need. */
GT_INLINE GtColumnRange
gt_columns_under (const GtWeightTable *table, int64_t first, int64_t stop)
{
  int64_t lowest = INT64_MAX, highest = INT64_MIN;

  for (int64_t x = first; x < stop; x++)
    {
      lowest = GT_MIN (lowest, table->starts[x]);
      highest = GT_MAX (highest, table->starts[x]);
    }
  return (GtColumnRange){ lowest, highest + table->taps - lowest };
}

#define gt_start_row_sum GT_HOT_REAL (gt_start_row_sum)
#define gt_sum_row GT_HOT_REAL (gt_sum_row)
#define gt_sum_span GT_HOT_REAL (gt_sum_span)
#define gt_store_row GT_HOT_REAL (gt_store_row)

void gt_start_row_sum (const GtSeparablePlan *plan, GtOutputRow row, GtRowSum *sum);

/* Computes up to GT_PIECE elements of the sum, from element `first` on. */
void gt_sum_row (const GtSeparablePlan *plan, const GtRowSum *sum, int64_t first, int count,
                 GtReal *piece);

/* The same for any number, which go round the end of the row. It may fill up their last vector. */
void gt_sum_span (const GtSeparablePlan *plan, const GtRowSum *sum, int64_t first, int count,
                  GtReal *span);

/* Rounds `count` results into the output row, from element `first` on. */
void gt_store_row (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t first, int count,
                   const GtReal *results);

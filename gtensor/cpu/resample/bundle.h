/* Copying the prefilter's lines into a tile, with a line in each lane, and out again. */

#pragma once

#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/math/filter.h"

enum
{
  GT_BUNDLE_VECTORS = 4, /* enough independent recursions to hide their latency */
  GT_BUNDLE = GT_BUNDLE_VECTORS * GT_LANES,
};

typedef GtReals GtTileRow[GT_BUNDLE_VECTORS];

typedef enum
{
  GT_APART,        /* lines are copied one by one, and transposed */
  GT_SIDE_BY_SIDE, /* evenly spaced lines are copied position by position */
  GT_INTERLEAVED, /* the channels of rows with no gaps: a vector for each, and a row in each lane */
} GtArrangement;

typedef struct
{
  int count;
  int64_t sources[GT_BUNDLE], targets[GT_BUNDLE];
  GtSegment segment;
  GtTileRow *rows; /* indexed by position in the line */
} GtBundle;

GT_INLINE const void *
gt_sample_address (const GtFilterPlan *plan, int64_t line, int64_t position)
{
  return (const char *) plan->source
         + (line + position * plan->source_stride) * gt_dtype_size (plan->source_dtype);
}

GT_INLINE GtReal *
gt_coefficient_address (const GtFilterPlan *plan, int64_t line, int64_t position)
{
  return (GtReal *) plan->target + line + (position + plan->margin) * plan->target_stride;
}

#define gt_load_bundle GT_HOT_REAL (gt_load_bundle)
#define gt_store_bundle GT_HOT_REAL (gt_store_bundle)

/* Loading extends the lines by the bound. */
void gt_load_bundle (const GtFilterPlan *plan, const GtBundle *bundle, GtArrangement arrangement);
void gt_store_bundle (const GtFilterPlan *plan, const GtBundle *bundle, GtArrangement arrangement);

/* What both backends' prefilters share. */

#pragma once

#include "gtensor/math/real.h"
#include "gtensor/plans/resample.h"

/* A stretch of a line, counted from its first sample. Filtering the samples from `first` up to
 * `end` gives right coefficients from `first_kept` up to `end_kept`. */
typedef struct
{
  int64_t first, end;
  int64_t first_kept, end_kept;
} GtSegment;

GT_INLINE int64_t
gt_filtered_length (const GtFilterPlan *plan)
{
  return plan->extension.length + 2 * plan->margin;
}

/* Segment number `index`, when each keeps `length` coefficients. */
GT_INLINE GtSegment
gt_segment (const GtFilterPlan *plan, int64_t index, int64_t length)
{
  /* Past a margin nothing changes any more, so the filter can start there. */
  const int64_t reach = plan->margin > 0 ? plan->margin : plan->horizon;
  GtSegment segment;

  segment.first_kept = index * length - plan->margin;
  segment.end_kept = GT_MIN (segment.first_kept + length, plan->extension.length + plan->margin);
  segment.first = GT_MAX (segment.first_kept - plan->horizon, -reach);
  segment.end = GT_MIN (segment.end_kept + plan->horizon, plan->extension.length + reach);
  return segment;
}

/* A sample of the extended line that starts at `line`. */
GT_INLINE GtReal
gt_extended_sample (const GtFilterPlan *plan, int64_t line, int64_t position)
{
  int sign;
  int64_t sample = gt_fold (plan->extension, position, &sign);
  GtReal value = sign == 0 ? 0
                           : gt_load_real (plan->source_dtype, plan->source,
                                           line + sample * plan->source_stride);

  return (GtReal) sign * value + (GtReal) (1 - sign) * (GtReal) plan->fill;
}

GT_INLINE void
gt_sum_line_end (const GtLineEndPlan *plan, int64_t line)
{
  int64_t offsets[GT_LOOP_OPERANDS];
  GtReal sum = 0;

  gt_loop_offsets (&plan->lines, plan->lines.rank, line, offsets);
  GtReal *end = (GtReal *) plan->data + offsets[0];
  for (int i = 0; i < plan->count; i++)
    sum += end[i * plan->stride];
  *end = sum * (GtReal) plan->scale;
}

/* What both backends' prefilters share. */

#pragma once

#include "gtensor/math/real.h"
#include "gtensor/plans/context.h"
#include "gtensor/plans/copy.h"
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

/* The segment that keeps `length` coefficients from `first_kept` on, or as many as there are. */
GT_INLINE GtSegment
gt_segment (const GtFilterPlan *plan, int64_t first_kept, int64_t length)
{
  /* Past a margin nothing changes any more, so the filter can start there. */
  const int64_t reach = plan->margin > 0 ? plan->margin : plan->horizon;
  GtSegment segment;

  segment.first_kept = first_kept;
  segment.end_kept = GT_MIN (first_kept + length, plan->extension.length + plan->margin);
  segment.first = GT_MAX (first_kept - plan->horizon, -reach);
  segment.end = GT_MIN (segment.end_kept + plan->horizon, plan->extension.length + reach);
  return segment;
}

/* Whether neighbouring lines are closer together than the samples of one. */
GT_INLINE bool
gt_lines_are_side_by_side (const GtFilterPlan *plan, int fewest)
{
  const int last = plan->lines.rank - 1;

  return plan->lines.shape[last] >= fewest
         && plan->lines.strides[GT_TARGET][last] < plan->target_stride;
}

/* Segments of a line overlap, so they cannot be filtered in place. This makes the plan read a copy
 * of its source, by the backend's own kernel. False if memory ran out. */
static inline bool
gt_move_source_aside (GtContext *context, GtFilterPlan *plan,
                      void (*run_copy) (GtContext *, const GtCopyPlan *))
{
  const int64_t length = plan->extension.length;
  const int place = gt_lines_are_side_by_side (plan, 2) ? plan->lines.rank - 1 : plan->lines.rank;
  int64_t stride = 1;
  GtCopyPlan copy;

  memset (&copy, 0, sizeof copy);
  copy.target = context->allocate (context, gt_loop_size (&plan->lines) * length * sizeof (GtReal));
  copy.source = plan->source;
  copy.target_dtype = copy.source_dtype = GT_REAL_DTYPE;
  copy.loop.rank = plan->lines.rank + 1;
  for (int axis = copy.loop.rank - 1; axis >= 0; axis--)
    {
      const int loop = axis - (axis > place);
      int64_t *source_stride =
          axis == place ? &plan->source_stride : &plan->lines.strides[GT_SOURCE][loop];

      copy.loop.shape[axis] = axis == place ? length : plan->lines.shape[loop];
      copy.loop.strides[GT_COPY_SOURCE][axis] = *source_stride;
      copy.loop.strides[GT_COPY_TARGET][axis] = *source_stride = stride;
      stride *= copy.loop.shape[axis];
    }

  plan->source = copy.target;
  plan->in_place = false;
  if (copy.target)
    run_copy (context, &copy);
  return copy.target != NULL;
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

#include "gtensor/ops/walk.h"

GtView
gt_walk_guide (const GtView *view)
{
  GtView guide = *view;

  if (gt_view_overlaps_itself (view))
    for (int axis = 0; axis < view->rank; axis++)
      guide.strides[axis] = view->rank - axis;
  return guide;
}

GtTensorWalk
gt_walk_new (const GtView *view, const GtView *guide)
{
  int axes[GTENSOR_MAX_RANK];

  gt_view_memory_order (guide, axes);
  GtView ordered = gt_view_permute (view, axes);
  return (GtTensorWalk){ view->data,
                         gt_loop_new (0, view->rank, 1, (const GtView *[]){ &ordered }) };
}

GtView
gt_job_walked_output (GtJob *job, GtensorTensor *out, GtensorDtype dtype, const GtView *guide)
{
  if (out)
    {
      GtView view =
          gt_job_output (job, out, dtype, guide->rank, guide->shape, GT_OUTPUT_ANY_STRIDES);
      if (!gt_job_ok (job))
        return view;

      GtTensorWalk walk = gt_walk_new (&view, guide);
      if (gt_walk_is_dense (&walk))
        return view;
    }
  return job->output = gt_job_new_like (job, guide, dtype, guide->shape);
}

gboolean
gt_view_widen (GtView *shape, const GtView *other)
{
  const GtView *shorter = shape->rank < other->rank ? shape : other;
  GtView both = shorter == shape ? *other : *shape;

  for (int axis = 0; axis < shorter->rank; axis++)
    {
      gint64 *length = &both.shape[both.rank - shorter->rank + axis];

      if (*length == 1)
        *length = shorter->shape[axis];
      else if (shorter->shape[axis] != 1 && shorter->shape[axis] != *length)
        return FALSE;
    }
  *shape = both;
  return TRUE;
}

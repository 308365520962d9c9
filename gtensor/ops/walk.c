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

/* Walking tensors in the order that their memory favours. */

#pragma once

#include "gtensor/gtensor-job-private.h"
#include "gtensor/math/walk.h"

/* What to follow to walk `view` fast: the view itself, unless it is broadcast. */
GtView gt_walk_guide (const GtView *view);

/* Walks `view` in the memory order of `guide`, which has its shape. */
GtTensorWalk gt_walk_new (const GtView *view, const GtView *guide);

/* As gt_job_output, for a result with the shape of `guide` that is dense in its memory order. */
GtView gt_job_walked_output (GtJob *job, GtensorTensor *out, GtensorDtype dtype,
                             const GtView *guide);

/* Grows a shape to what it and `other` broadcast to. FALSE, leaving it alone, if they do not. */
gboolean gt_view_widen (GtView *shape, const GtView *other);

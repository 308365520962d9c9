/* Walking tensors in the order that their memory favours. */

#pragma once

#include "gtensor/gtensor-job-private.h"
#include "gtensor/math/walk.h"

/* What to follow to walk `view` fast: the view itself, unless it is broadcast. */
GtView gt_walk_guide (const GtView *view);

/* Walks `view` in the memory order of `guide`, which has its shape. */
GtTensorWalk gt_walk_new (const GtView *view, const GtView *guide);

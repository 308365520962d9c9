#pragma once

#include "gtensor/gtensor-tensor.h"
#include "gtensor/gtensor-view-private.h"

/* Takes its own reference to the view's buffer. */
GtensorTensor *gt_tensor_new_for_view (const GtView *view);

/* Shape, strides and dtype. Reading elements needs gt_tensor_acquire, or a job. */
const GtView *gt_tensor_layout (GtensorTensor *self);

/* Gets the view, and returns a reference that keeps its memory. `name` is the argument's. */
GtensorBuffer *gt_tensor_acquire (GtensorTensor *self, const char *name, GtView *view,
                                  GError **error);

/* Applies Python's rules for a slice of `length` items, and returns how many it selects. */
gint64 gt_resolve_slice (gint64 length, gint64 *start, gint64 stop, gint64 step);

/* A tensor's layout as a plain value, and the arithmetic on it. Nothing here touches elements. */

#pragma once

#include "gtensor/gtensor-buffer.h"
#include "gtensor/gtensor-error-private.h"
#include "gtensor/math/dtype.h"
#include "gtensor/math/loop.h"

typedef struct
{
  GtensorBuffer *buffer; /* held by the tensor or job that the view came from */
  GtensorDevice *device;
  char *data; /* the element whose indices are all 0 */
  GtensorDtype dtype;
  int rank;
  gint64 shape[GTENSOR_MAX_RANK];
  gint64 strides[GTENSOR_MAX_RANK]; /* in elements */
} GtView;

#define GT_VIEW_SHAPE_TEXT(view) GT_SHAPE_TEXT ((view)->shape, (view)->rank)

/* Checks a dtype and shape, and lays them out in row-major order, with no memory yet. */
gboolean gt_view_init (GtView *view, GtensorDtype dtype, int rank, const gint64 *shape,
                       GError **error);

gint64 gt_view_size (const GtView *view);
gboolean gt_view_has_shape (const GtView *view, int rank, const gint64 *shape);
gboolean gt_view_is_contiguous (const GtView *view);

/* The bytes from `data + low` up to `data + high` hold every element. FALSE on overflow. */
gboolean gt_view_extent (const GtView *view, gint64 *low, gint64 *high);

/* Both may say TRUE of views whose elements interleave without meeting. */
gboolean gt_view_overlaps (const GtView *a, const GtView *b);
gboolean gt_view_overlaps_itself (const GtView *view);

/* The axes from the largest stride to the smallest. */
void gt_view_memory_order (const GtView *view, int *axes);

/* These take valid arguments. */
GtView gt_view_slice (const GtView *view, int axis, gint64 start, gint64 count, gint64 step);
GtView gt_view_select (const GtView *view, int axis, gint64 index);
GtView gt_view_insert_axis (const GtView *view, int axis, gint64 length); /* of stride 0 */
GtView gt_view_permute (const GtView *view, const int *axes);

/* FALSE, leaving the view alone, if no strides give the shape. The sizes are equal. */
gboolean gt_view_reshape (GtView *view, int rank, const gint64 *shape);

/* FALSE, leaving the view alone, if NumPy's rules do not allow it. */
gboolean gt_view_broadcast (GtView *view, int rank, const gint64 *shape);

/* Grows a shape to what it and `other` broadcast to. FALSE, leaving it alone, if they do not. */
gboolean gt_view_widen (GtView *shape, const GtView *other);

/* Loops over axes `first` up to `end` of views that agree in them, in row-major order, with axes
 * of length 1 dropped and neighbours merged. There is always at least one loop. */
GtLoop gt_loop_new (int first, int end, int n_views, const GtView *const *views);

/* The same over all axes, but in the first view's memory order. */
GtLoop gt_loop_new_unordered (int n_views, const GtView *const *views);

/* The tensor methods that give another view of the same elements. */

#include "gtensor/gtensor-tensor-private.h"

static gboolean
resolve_axis (const GtView *view, int *axis, GError **error)
{
  if (*axis < -view->rank || *axis >= view->rank)
    return gt_fail (error, INDEX, "axis %d is out of range for shape %s", *axis,
                    GT_VIEW_SHAPE_TEXT (view));

  *axis += *axis < 0 ? view->rank : 0;
  return TRUE;
}

gint64
gt_resolve_slice (gint64 length, gint64 *start, gint64 stop, gint64 step)
{
  gint64 low = step > 0 ? 0 : -1;
  gint64 high = low + length;

  *start = CLAMP (*start < 0 ? *start + length : *start, low, high);
  stop = CLAMP (stop < 0 ? stop + length : stop, low, high);
  if (step > 0)
    return stop > *start ? (stop - *start - 1) / step + 1 : 0;
  return stop < *start ? (stop - *start + 1) / step + 1 : 0;
}

/**
 * gtensor_tensor_slice:
 * @self: a tensor
 * @axis: the axis; negative ones count from the end
 * @start: the first index
 * @stop: the index to stop before
 * @step: the distance between indices, not 0
 * @error: return location for an error
 *
 * Takes `start:stop:step` along one axis by Python's rules: negative indices count from the end,
 * and ones beyond an end stop there.
 *
 * Returns: (transfer full): a view
 */
GtensorTensor *
gtensor_tensor_slice (GtensorTensor *self, int axis, gint64 start, gint64 stop, gint64 step,
                      GError **error)
{
  GtView view;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer || !resolve_axis (&view, &axis, error))
    return NULL;
  if (step == 0)
    return gt_fail_null (error, VALUE, "the step of a slice must not be 0");

  gint64 count = gt_resolve_slice (view.shape[axis], &start, stop, step);
  view = gt_view_slice (&view, axis, start, count, step);
  return gt_tensor_new_for_view (&view);
}

/**
 * gtensor_tensor_select:
 * @self: a tensor
 * @axis: the axis; negative ones count from the end
 * @index: the position along it; negative ones count from the end
 * @error: return location for an error
 *
 * Fixes the index along one axis.
 *
 * Returns: (transfer full): a view without that axis
 */
GtensorTensor *
gtensor_tensor_select (GtensorTensor *self, int axis, gint64 index, GError **error)
{
  GtView view;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer || !resolve_axis (&view, &axis, error))
    return NULL;
  if (index < -view.shape[axis] || index >= view.shape[axis])
    return gt_fail_null (error, INDEX,
                         "index %" G_GINT64_FORMAT
                         " is out of range for axis %d of size %" G_GINT64_FORMAT,
                         index, axis, view.shape[axis]);

  view = gt_view_select (&view, axis, index < 0 ? index + view.shape[axis] : index);
  return gt_tensor_new_for_view (&view);
}

/**
 * gtensor_tensor_transpose:
 * @self: a tensor
 * @axes: (array length=n_axes) (nullable): the old axis for each new one, or none to reverse them
 * @n_axes: the number of axes
 * @error: return location for an error
 *
 * Reorders the axes.
 *
 * Returns: (transfer full): a view
 */
GtensorTensor *
gtensor_tensor_transpose (GtensorTensor *self, const int *axes, int n_axes, GError **error)
{
  GtView view;
  int order[GTENSOR_MAX_RANK];
  gboolean taken[GTENSOR_MAX_RANK] = { FALSE };

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer)
    return NULL;
  if (n_axes != 0 && n_axes != view.rank)
    return gt_fail_null (error, VALUE, "transposing shape %s takes %d axes, not %d",
                         GT_VIEW_SHAPE_TEXT (&view), view.rank, n_axes);

  for (int i = 0; i < view.rank; i++)
    {
      order[i] = n_axes ? axes[i] : view.rank - 1 - i;
      if (!resolve_axis (&view, &order[i], error))
        return NULL;
      if (taken[order[i]])
        return gt_fail_null (error, VALUE, "axis %d is given twice", order[i]);
      taken[order[i]] = TRUE;
    }

  view = gt_view_permute (&view, order);
  return gt_tensor_new_for_view (&view);
}

/* Lays out `shape` with its one length of -1, if any, worked out from the size of `view`. */
static gboolean
resolve_shape (const GtView *view, const gint64 *shape, int rank, GtView *resolved, GError **error)
{
  gint64 known[GTENSOR_MAX_RANK];
  int unknown = -1;

  for (int axis = 0; axis < MIN (rank, GTENSOR_MAX_RANK); axis++)
    {
      if (shape[axis] == -1 && unknown < 0)
        unknown = axis;
      known[axis] = axis == unknown ? 1 : shape[axis];
    }
  if (!gt_view_init (resolved, view->dtype, rank, known, error))
    return FALSE;

  gint64 known_size = gt_view_size (resolved);
  if (unknown >= 0 && known_size > 0)
    resolved->shape[unknown] = gt_view_size (view) / known_size;
  if (gt_view_size (resolved) != gt_view_size (view) || (unknown >= 0 && known_size == 0))
    return gt_fail (error, VALUE, "cannot reshape %s into %s", GT_VIEW_SHAPE_TEXT (view),
                    GT_SHAPE_TEXT (shape, rank));
  return TRUE;
}

/**
 * gtensor_tensor_reshape:
 * @self: a tensor
 * @shape: (array length=rank): the new shape, in which one length may be -1
 * @rank: the number of axes
 * @error: return location for an error
 *
 * Gives the elements, taken in row-major order, another shape.
 *
 * Returns: (transfer full): a view if the strides allow one, otherwise a copy
 */
GtensorTensor *
gtensor_tensor_reshape (GtensorTensor *self, const gint64 *shape, int rank, GError **error)
{
  GtView view, resolved;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer || !resolve_shape (&view, shape, rank, &resolved, error))
    return NULL;
  if (gt_view_reshape (&view, rank, resolved.shape))
    return gt_tensor_new_for_view (&view);

  g_autoptr (GtensorTensor) copy = gtensor_tensor_copy (self, error);
  return copy ? gtensor_tensor_reshape (copy, resolved.shape, rank, error) : NULL;
}

/**
 * gtensor_tensor_broadcast_to:
 * @self: a tensor
 * @shape: (array length=rank): the new shape
 * @rank: the number of axes
 * @error: return location for an error
 *
 * Repeats the tensor along new leading axes and along its axes of length 1.
 *
 * Returns: (transfer full): a view
 */
GtensorTensor *
gtensor_tensor_broadcast_to (GtensorTensor *self, const gint64 *shape, int rank, GError **error)
{
  GtView view, checked;

  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorBuffer) buffer = gt_tensor_acquire (self, "the tensor", &view, error);
  if (!buffer || !gt_view_init (&checked, view.dtype, rank, shape, error))
    return NULL;
  if (!gt_view_broadcast (&view, rank, shape))
    return gt_fail_null (error, VALUE, "cannot broadcast shape %s to %s",
                         GT_VIEW_SHAPE_TEXT (&view), GT_SHAPE_TEXT (shape, rank));
  return gt_tensor_new_for_view (&view);
}

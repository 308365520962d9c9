#include "gtensor/gtensor-view-private.h"

gboolean
gt_view_init (GtView *view, GtensorDtype dtype, int rank, const gint64 *shape, GError **error)
{
  gint64 stride = 1;
  gint64 bytes = gt_dtype_size (dtype);

  if (bytes == 0)
    return gt_fail (error, TYPE, "a tensor needs a concrete dtype, not number %d", dtype);
  if (rank < 0 || rank > GTENSOR_MAX_RANK)
    return gt_fail (error, VALUE, "a tensor has at most %d axes, not %d", GTENSOR_MAX_RANK, rank);

  GtView laid_out = { .dtype = dtype, .rank = rank };
  for (int axis = rank - 1; axis >= 0; axis--)
    {
      if (shape[axis] < 0)
        return gt_fail (error, VALUE, "shape %s has a negative length",
                        GT_SHAPE_TEXT (shape, rank));
      if (__builtin_mul_overflow (bytes, MAX (shape[axis], 1), &bytes))
        return gt_fail (error, MEMORY, "shape %s is too large for any memory",
                        GT_SHAPE_TEXT (shape, rank));

      laid_out.shape[axis] = shape[axis];
      laid_out.strides[axis] = stride;
      stride *= MAX (shape[axis], 1);
    }
  *view = laid_out;
  return TRUE;
}

gint64
gt_view_size (const GtView *view)
{
  gint64 size = 1;

  for (int axis = 0; axis < view->rank; axis++)
    size *= view->shape[axis];
  return size;
}

gboolean
gt_view_has_shape (const GtView *view, int rank, const gint64 *shape)
{
  return view->rank == rank && (rank == 0 || !memcmp (view->shape, shape, rank * sizeof *shape));
}

gboolean
gt_view_is_contiguous (const GtView *view)
{
  gint64 stride = 1;

  for (int axis = view->rank - 1; axis >= 0; axis--)
    {
      if (view->shape[axis] != 1 && view->strides[axis] != stride)
        return gt_view_size (view) == 0;
      stride *= view->shape[axis];
    }
  return TRUE;
}

gboolean
gt_view_extent (const GtView *view, gint64 *low, gint64 *high)
{
  gint64 element_size = gt_dtype_size (view->dtype);
  gint64 span = 0;

  *low = *high = 0;
  if (gt_view_size (view) == 0)
    return TRUE;

  *high = element_size;
  for (int axis = 0; axis < view->rank; axis++)
    {
      gint64 *end = view->strides[axis] < 0 ? low : high;
      gint64 reach = 0;

      if (__builtin_mul_overflow ((view->shape[axis] - 1) * element_size, view->strides[axis],
                                  &reach)
          || __builtin_add_overflow (*end, reach, end))
        return FALSE;
    }
  return !__builtin_sub_overflow (*high, *low, &span);
}

gboolean
gt_view_overlaps (const GtView *a, const GtView *b)
{
  gint64 a_low, a_high, b_low, b_high;

  gt_view_extent (a, &a_low, &a_high);
  gt_view_extent (b, &b_low, &b_high);
  return a_low < a_high && b_low < b_high
         && (guintptr) a->data + a_low < (guintptr) b->data + b_high
         && (guintptr) b->data + b_low < (guintptr) a->data + a_high;
}

gboolean
gt_view_overlaps_itself (const GtView *view)
{
  int axes[GTENSOR_MAX_RANK];
  gint64 reach = 0;

  if (gt_view_size (view) == 0)
    return FALSE;

  gt_view_memory_order (view, axes);
  for (int i = view->rank - 1; i >= 0; i--)
    {
      gint64 stride = gt_abs (view->strides[axes[i]]);

      if (view->shape[axes[i]] > 1 && stride <= reach)
        return TRUE;
      reach += (view->shape[axes[i]] - 1) * stride;
    }
  return FALSE;
}

void
gt_view_memory_order (const GtView *view, int *axes)
{
  for (int axis = 0; axis < view->rank; axis++)
    {
      int place = axis;

      for (; place > 0 && gt_abs (view->strides[axes[place - 1]]) < gt_abs (view->strides[axis]);
           place--)
        axes[place] = axes[place - 1];
      axes[place] = axis;
    }
}

GtView
gt_view_slice (const GtView *view, int axis, gint64 start, gint64 count, gint64 step)
{
  GtView slice = *view;

  slice.shape[axis] = count;
  if (gt_view_size (&slice) > 0)
    slice.data += start * view->strides[axis] * gt_dtype_size (view->dtype);
  if (count > 1)
    slice.strides[axis] *= step;
  return slice;
}

GtView
gt_view_select (const GtView *view, int axis, gint64 index)
{
  GtView selected = gt_view_slice (view, axis, index, 1, 1);

  selected.rank--;
  for (; axis < selected.rank; axis++)
    {
      selected.shape[axis] = view->shape[axis + 1];
      selected.strides[axis] = view->strides[axis + 1];
    }
  return selected;
}

GtView
gt_view_insert_axis (const GtView *view, int axis, gint64 length)
{
  GtView wider = *view;

  wider.rank++;
  wider.shape[axis] = length;
  wider.strides[axis] = 0;
  for (; axis < view->rank; axis++)
    {
      wider.shape[axis + 1] = view->shape[axis];
      wider.strides[axis + 1] = view->strides[axis];
    }
  return wider;
}

GtView
gt_view_permute (const GtView *view, const int *axes)
{
  GtView permuted = *view;

  for (int axis = 0; axis < view->rank; axis++)
    {
      permuted.shape[axis] = view->shape[axes[axis]];
      permuted.strides[axis] = view->strides[axes[axis]];
    }
  return permuted;
}

gboolean
gt_view_reshape (GtView *view, int rank, const gint64 *shape)
{
  /* Each merged loop is an evenly spaced run, which the new axes must divide up exactly. */
  GtLoop runs = gt_loop_new (0, view->rank, 1, (const GtView *[]){ view });
  gboolean empty = gt_view_size (view) == 0;
  GtView reshaped = *view;
  int run = runs.rank - 1;
  gint64 used = 1;

  reshaped.rank = rank;
  for (int axis = rank - 1; axis >= 0; axis--)
    {
      if (used == runs.shape[run] && run > 0 && shape[axis] > 1)
        {
          run--;
          used = 1;
        }
      reshaped.shape[axis] = shape[axis];
      reshaped.strides[axis] = empty ? 1 : runs.strides[0][run] * used;
      used *= shape[axis];
      if (!empty && runs.shape[run] % used != 0)
        return FALSE;
    }
  *view = reshaped;
  return TRUE;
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

gboolean
gt_view_broadcast (GtView *view, int rank, const gint64 *shape)
{
  GtView wide = *view;
  int added = rank - view->rank;

  if (added < 0)
    return FALSE;

  wide.rank = rank;
  for (int axis = 0; axis < rank; axis++)
    {
      gint64 length = axis < added ? 1 : view->shape[axis - added];

      if (length != 1 && length != shape[axis])
        return FALSE;
      wide.shape[axis] = shape[axis];
      wide.strides[axis] = length == 1 ? 0 : view->strides[axis - added];
    }
  *view = wide;
  return TRUE;
}

static void
loop_append (GtLoop *loop, int axis, int n_views, const GtView *const *views)
{
  gint64 length = views[0]->shape[axis];
  gboolean merges = loop->rank > 0;

  if (length == 1)
    return;

  for (int i = 0; i < n_views; i++)
    merges = merges && loop->strides[i][loop->rank - 1] == views[i]->strides[axis] * length;

  if (merges)
    loop->shape[loop->rank - 1] *= length;
  else
    loop->shape[loop->rank++] = length;
  for (int i = 0; i < n_views; i++)
    loop->strides[i][loop->rank - 1] = views[i]->strides[axis];
}

static GtLoop
loop_over_axes (const int *axes, int n_axes, int n_views, const GtView *const *views)
{
  GtLoop loop = { .shape = { 1 }, .strides = { { 1 }, { 1 }, { 1 } } };

  for (int i = 0; i < n_axes; i++)
    loop_append (&loop, axes[i], n_views, views);
  loop.rank = MAX (loop.rank, 1);
  return loop;
}

GtLoop
gt_loop_new (int first, int end, int n_views, const GtView *const *views)
{
  static const int in_order[GTENSOR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 };

  return loop_over_axes (in_order + first, end - first, n_views, views);
}

GtLoop
gt_loop_new_unordered (int n_views, const GtView *const *views)
{
  int axes[GTENSOR_MAX_RANK];

  gt_view_memory_order (views[0], axes);
  return loop_over_axes (axes, views[0]->rank, n_views, views);
}

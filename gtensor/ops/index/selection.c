/* Applying the terms of an index to a tensor's layout. */

#include "gtensor/ops/index/selection.h"

static int
axes_used (const GtTerm *term)
{
  if (term->kind == GT_TERM_TENSOR && gtensor_tensor_get_dtype (term->tensor) == GTENSOR_DTYPE_BOOL)
    return gtensor_tensor_get_rank (term->tensor);
  return term->kind != GT_TERM_ELLIPSIS && term->kind != GT_TERM_NEW_AXIS;
}

/* How many axes no term names. */
static int
count_spare_axes (GtJob *job, const GtView *tensor, const GtTerm *terms, int n_terms)
{
  int used = 0, ellipses = 0;

  for (int i = 0; i < n_terms; i++)
    {
      used += axes_used (&terms[i]);
      ellipses += terms[i].kind == GT_TERM_ELLIPSIS;
    }
  if (ellipses > 1)
    gt_job_fail (job, INDEX, "an index can have only one ellipsis, not %d", ellipses);
  if (used > tensor->rank)
    gt_job_fail (job, INDEX, "too many indices: %d for shape %s", used,
                 GT_VIEW_SHAPE_TEXT (tensor));
  return tensor->rank - used;
}

static void
append_axis (GtJob *job, GtView *view, gint64 length, gint64 stride)
{
  if (view->rank == GTENSOR_MAX_RANK)
    {
      gt_job_fail (job, INDEX, "the index gives more than %d axes", GTENSOR_MAX_RANK);
      return;
    }
  view->shape[view->rank] = length;
  view->strides[view->rank++] = stride;
}

static void
append_axes (GtJob *job, GtView *view, const GtView *from, int first, int count)
{
  for (int axis = first; axis < first + count; axis++)
    append_axis (job, view, from->shape[axis], from->strides[axis]);
}

/* Starts the selection at `start` on an axis, and gives that axis sliced. */
static GtView
narrow (GtSelection *selection, int axis, gint64 start, gint64 count, gint64 step)
{
  GtView slice = gt_view_slice (&selection->tensor, axis, start, count, step);

  selection->rest.data += slice.data - selection->tensor.data;
  return slice;
}

static void
apply_integer (GtJob *job, GtSelection *selection, int axis, gint64 index)
{
  const gint64 length = selection->tensor.shape[axis];

  if (index < -length || index >= length)
    gt_job_fail_index (job, index, axis, length);
  else
    narrow (selection, axis, index < 0 ? index + length : index, 1, 1);
}

static void
apply_slice (GtJob *job, GtSelection *selection, int axis, const GtTerm *term)
{
  gint64 start = term->start;

  if (term->step == 0)
    {
      gt_job_fail (job, VALUE, "the step of a slice must not be 0");
      return;
    }

  gint64 count = gt_resolve_slice (selection->tensor.shape[axis], &start, term->stop, term->step);
  GtView slice = narrow (selection, axis, start, count, term->step);
  append_axes (job, &selection->rest, &slice, axis, 1);
}

static void
apply_tensor (GtJob *job, GtSelection *selection, int axis, const GtTerm *term)
{
  const gboolean is_rows = term->kind == GT_TERM_ROWS;
  GtPicker picker = { gt_job_input (job, term->tensor, "the index"), { 0 }, axis, !is_rows };
  const GtView *indices = &picker.indices;
  const gboolean is_mask = indices->dtype == GTENSOR_DTYPE_BOOL && !is_rows;

  append_axes (job, &picker.axes, &selection->tensor, axis, axes_used (term));
  if (!is_mask && !gt_dtype_is_integer (indices->dtype))
    gt_job_fail (job, INDEX, "%s must be integers%s, not %s", is_rows ? "rows" : "indices",
                 is_rows ? "" : " or bool", gtensor_dtype_get_name (indices->dtype));
  if (is_mask && !gt_view_has_shape (indices, picker.axes.rank, picker.axes.shape))
    gt_job_fail (job, INDEX, "a mask of shape %s does not fit shape %s from axis %d on",
                 GT_VIEW_SHAPE_TEXT (indices), GT_VIEW_SHAPE_TEXT (&selection->tensor), axis);
  if (selection->n_pickers == GTENSOR_MAX_RANK)
    gt_job_fail (job, INDEX, "an index can have at most %d arrays", GTENSOR_MAX_RANK);

  if (gt_job_ok (job))
    selection->pickers[selection->n_pickers++] = picker;
  if (is_rows)
    selection->fill = term->fill;
}

void
gt_select (GtJob *job, GtSelection *selection, const GtView *tensor, const GtTerm *terms,
           int n_terms)
{
  const int spare = count_spare_axes (job, tensor, terms, n_terms);
  int axis = 0, last_pick = -1;

  selection->tensor = selection->rest = *tensor;
  selection->rest.rank = selection->split = selection->n_pickers = 0;
  selection->fill = 0;

  for (int i = 0; i < n_terms && gt_job_ok (job); i++)
    {
      const GtTerm *term = &terms[i];

      if (term->kind == GT_TERM_SLICE)
        apply_slice (job, selection, axis, term);
      else if (term->kind == GT_TERM_NEW_AXIS)
        append_axis (job, &selection->rest, 1, 0);
      else if (term->kind == GT_TERM_ELLIPSIS)
        append_axes (job, &selection->rest, tensor, axis, spare);
      else
        {
          if (term->kind == GT_TERM_INTEGER)
            apply_integer (job, selection, axis, term->start);
          else
            apply_tensor (job, selection, axis, term);

          /* Items stand where their terms do, or first if anything comes between those. */
          if (last_pick < 0 || last_pick < i - 1)
            selection->split = last_pick < 0 ? selection->rest.rank : 0;
          last_pick = i;
        }
      axis += term->kind == GT_TERM_ELLIPSIS ? spare : axes_used (term);
    }
  if (gt_job_ok (job))
    append_axes (job, &selection->rest, tensor, axis, tensor->rank - axis);
}

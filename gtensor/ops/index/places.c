#include "gtensor/ops/index/places.h"

#include "gtensor/ops/compare/scalars.h"
#include "gtensor/ops/compare/summaries.h"
#include "gtensor/ops/index/compaction.h"
#include "gtensor/ops/walk.h"

static void
check_each_picker (GtJob *job, const GtSelection *selection)
{
  for (int i = 0; i < selection->n_pickers; i++)
    {
      const GtPicker *picker = &selection->pickers[i];
      const GtensorDtype dtype = picker->indices.dtype;
      const gint64 length = picker->axes.shape[0];
      GtElement pair[2];

      if (dtype == GTENSOR_DTYPE_BOOL || !gt_job_extremes (job, &picker->indices, FALSE, pair))
        continue;
      for (int end = 0; end < 2; end++)
        if (gt_resolve_index (gt_load_index (dtype, pair, end), length, picker->wraps)
            == GT_BAD_PLACE)
          gt_job_fail_index (job, gt_load_scalar (dtype, pair, end), picker->axis, length);
    }
}

void
gt_items_check (GtJob *job, const GtSelection *selection, GtItems *items)
{
  const gboolean raised = items->fault && gt_job_read_flag (job);

  if (raised || (!items->checked && !items->fault))
    check_each_picker (job, selection);
  if (raised)
    gt_job_fail (job, INDEX, "an index changed while it was in use");
  items->checked = TRUE;
  items->fault = NULL;
}

static gint64
greatest_common_divisor (gint64 a, gint64 b)
{
  return b == 0 ? a : greatest_common_divisor (b, a % b);
}

/* The evenly spaced places that hold every element of some axes. */
typedef struct
{
  gint64 stride;
  gint64 before, after; /* how many lie on either side of the first element */
} Span;

static Span
span_of (const GtPicker *pickers, int n_pickers)
{
  Span span = { 0 };

  for (int i = 0; i < n_pickers; i++)
    if (gt_view_size (&pickers[i].axes) == 0)
      return (Span){ .stride = 1, .after = -1 }; /* not even a first element */

  for (const GtPicker *picker = pickers; picker < pickers + n_pickers; picker++)
    for (int axis = 0; axis < picker->axes.rank; axis++)
      if (picker->axes.shape[axis] > 1)
        {
          const gint64 stride = picker->axes.strides[axis];

          span.stride = greatest_common_divisor (span.stride, gt_abs (stride));
          *(stride < 0 ? &span.before : &span.after) +=
              (picker->axes.shape[axis] - 1) * gt_abs (stride);
        }
  span.stride = MAX (span.stride, 1);
  return (Span){ span.stride, span.before / span.stride, span.after / span.stride };
}

static GtItems
items_in_span (const GtView *indices, Span span)
{
  GtPlaces places = {
    .indices = indices->data,
    .index_size = gt_dtype_size (indices->dtype),
    .count = gt_view_size (indices),
    .length = span.before + 1 + span.after,
    .stride = span.stride,
  };
  return (GtItems){ places, *indices, -span.before * span.stride, .checked = TRUE };
}

static GtItems
items_of_mask (GtJob *job, const GtPicker *picker)
{
  const Span span = span_of (picker, 1);
  gint64 count = 0;
  GtCompactPlan plan = {
    .mask = gt_job_count_mask (job, &picker->indices, &count),
    .compaction = GT_COMPACT_OFFSETS,
    .loop = gt_loop_new (0, picker->axes.rank, 1, (const GtView *[]){ &picker->axes }),
    .origin = span.before,
  };
  GtView indices = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, count);

  for (int axis = 0; axis < plan.loop.rank; axis++)
    plan.loop.strides[0][axis] /= span.stride;
  plan.list = indices.data;
  gt_job_compact (job, &plan);

  GtItems items = items_in_span (&indices, span);
  items.places.distinct = TRUE;
  return items;
}

/* The items of one picker. An integer array stays as it is, though kernels may not take it so. */
static GtItems
items_of_picker (GtJob *job, const GtPicker *picker)
{
  if (picker->indices.dtype == GTENSOR_DTYPE_BOOL)
    return items_of_mask (job, picker);

  const Span axis = { picker->axes.strides[0], 0, picker->axes.shape[0] - 1 };
  GtItems items = items_in_span (&picker->indices, axis);
  items.places.wraps = picker->wraps;
  items.checked = FALSE;
  return items;
}

static gboolean
suits_kernels (const GtView *indices)
{
  return (indices->dtype == GTENSOR_DTYPE_INT32 || indices->dtype == GTENSOR_DTYPE_INT64)
         && gt_view_is_contiguous (indices);
}

/* Merges lists of items into indices of `span`. */
static GtView
locate (GtJob *job, const GtItems *lists, int n_lists, Span span, gint32 *fault)
{
  GtView shape = { 0 };
  GtLocatePlan plan = { .n_arrays = n_lists, .origin = span.before, .fault = fault };

  for (int i = 0; i < n_lists; i++)
    if (!gt_view_widen (&shape, &lists[i].indices))
      gt_job_fail (job, INDEX, "cannot broadcast indices of shapes %s and %s together",
                   GT_VIEW_SHAPE_TEXT (&shape), GT_VIEW_SHAPE_TEXT (&lists[i].indices));

  GtView merged = gt_job_new (job, GTENSOR_DTYPE_INT64, shape.rank, shape.shape);
  for (int i = 0; i < n_lists && gt_job_ok (job); i++)
    {
      const GtPlaces *places = &lists[i].places;
      GtView wide = lists[i].indices;

      gt_view_broadcast (&wide, merged.rank, merged.shape);
      plan.arrays[i] = (GtIndexArray){ gt_walk_new (&wide, &merged), wide.dtype, places->wraps,
                                       places->length, places->stride / span.stride };
      plan.origin += lists[i].origin / span.stride;
    }

  plan.count = gt_view_size (&merged);
  plan.result = (gint64 *) merged.data;
  if (plan.count > 0)
    GT_JOB_RUN (job, locate, &plan);
  return merged;
}

GtItems
gt_selection_items (GtJob *job, const GtSelection *selection)
{
  GtItems lists[GTENSOR_MAX_RANK];

  for (int i = 0; i < selection->n_pickers; i++)
    lists[i] = items_of_picker (job, &selection->pickers[i]);
  if (selection->n_pickers == 1 && suits_kernels (&lists[0].indices))
    return lists[0];

  const Span span = span_of (selection->pickers, selection->n_pickers);
  gint32 *fault = gt_job_new_flag (job);
  GtView merged = locate (job, lists, selection->n_pickers, span, fault);
  GtItems items = items_in_span (&merged, span);

  items.checked = FALSE;
  items.fault = fault;
  return items;
}

GtView
gt_items_resolve (GtJob *job, const GtItems *items, GtensorDtype dtype)
{
  GtItems list = *items;

  list.origin = 0;
  list.places.stride = 1;
  GtView places = locate (job, &list, 1, (Span){ .stride = 1 }, NULL);
  return gt_job_dense (job, &places, dtype);
}

/* Getting and setting a selection. */

#include "gtensor/ops/coordinates/points.h"
#include "gtensor/ops/fill.h"
#include "gtensor/ops/index/compaction.h"
#include "gtensor/ops/index/places.h"

/* The shape of what is selected, with the items' axes among the rest. */
static GtView
selected_shape (GtJob *job, const GtSelection *selection, const GtView *items)
{
  GtView shape = selection->rest;

  if (shape.rank + items->rank > GTENSOR_MAX_RANK)
    gt_job_fail (job, INDEX, "the index gives more than %d axes", GTENSOR_MAX_RANK);
  for (int axis = 0; axis < items->rank && gt_job_ok (job); axis++)
    shape = gt_view_insert_axis (&shape, selection->split + axis, items->shape[axis]);
  if (gt_job_ok (job))
    gt_view_init (&shape, shape.dtype, shape.rank, shape.shape, &job->error);
  return shape;
}

static GtLoop
item_loop (const GtSelection *selection, const GtItems *items, const GtView *list)
{
  return gt_loop_new (selection->split, selection->split + items->indices.rank, 1,
                      (const GtView *[]){ list });
}

/* `list` has the selected shape, is not empty, and has evenly spaced items. */
static GtMovePlan
plan_move (const GtSelection *selection, const GtItems *items, const GtView *list)
{
  const GtView *rest = &selection->rest;
  GtView first_item = *list;

  for (int axis = 0; axis < items->indices.rank; axis++)
    first_item = gt_view_select (&first_item, selection->split, 0);

  const GtView *sides[] = { [GT_IN_TENSOR] = rest, [GT_IN_LIST] = &first_item };
  return (GtMovePlan){
    .tensor = rest->data + items->origin * gt_dtype_size (rest->dtype),
    .list = list->data,
    .dtype = rest->dtype,
    .places = items->places,
    .list_stride = item_loop (selection, items, list).strides[0][0],
    .outer = gt_loop_new (0, selection->split, 2, sides),
    .inner = gt_loop_new (selection->split, rest->rank, 2, sides),
  };
}

/* Whether the index is one mask that picks single elements, and if so, from what. */
static gboolean
masks_elements (const GtSelection *selection, GtView *elements)
{
  const GtPicker *picker = &selection->pickers[0];

  if (selection->n_pickers != 1 || selection->rest.rank > 0
      || picker->indices.dtype != GTENSOR_DTYPE_BOOL)
    return FALSE;

  *elements = selection->rest;
  elements->rank = picker->axes.rank;
  memcpy (elements->shape, picker->axes.shape, sizeof elements->shape);
  memcpy (elements->strides, picker->axes.strides, sizeof elements->strides);
  return TRUE;
}

/* Get */

/* Compaction needs contiguous elements. Returns FALSE if too few are chosen to pay for a copy. */
static gboolean
get_masked (GtJob *job, const GtView *elements, const GtView *mask, GtensorTensor *out)
{
  gint64 count = 0;
  GtCompactPlan plan = {
    .mask = gt_job_count_mask (job, mask, &count),
    .compaction = GT_COMPACT_GET,
    .size = gt_dtype_size (elements->dtype),
  };

  if (!gt_view_is_contiguous (elements) && count < plan.mask.length / 8)
    return FALSE;

  plan.tensor = gt_job_dense (job, elements, elements->dtype).data;
  plan.list = gt_job_output (job, out, elements->dtype, 1, &count, GT_OUTPUT_CONTIGUOUS).data;
  gt_job_compact (job, &plan);
  return TRUE;
}

static void
get_items (GtJob *job, const GtSelection *selection, GtensorTensor *out)
{
  GtItems items = gt_selection_items (job, selection);
  GtView shape = selected_shape (job, selection, &items.indices);
  GtElement fill = gt_job_fill_element (job, shape.dtype, selection->fill);

  /* A new result is simply dropped after a bad index, so the gather can do the checking. */
  if (gt_job_ok (job) && (out || gt_view_size (&shape) == 0))
    gt_items_check (job, selection, &items);
  if (!items.checked && !items.fault)
    items.fault = gt_job_new_flag (job);

  GtView list =
      gt_job_output (job, out, shape.dtype, shape.rank, shape.shape, GT_OUTPUT_CONTIGUOUS);
  if (!gt_job_ok (job) || gt_view_size (&list) == 0)
    return;

  GtMovePlan plan = plan_move (selection, &items, &list);
  plan.fill = fill;
  plan.fault = items.fault;
  GT_JOB_RUN (job, gather, &plan);
  gt_items_check (job, selection, &items);
}

void
gt_selection_get (GtJob *job, const GtSelection *selection, GtensorTensor *out)
{
  const GtView *rest = &selection->rest;
  GtView elements;

  if (!gt_job_ok (job))
    return;

  if (selection->n_pickers == 0)
    {
      GtView copy =
          gt_job_output (job, out, rest->dtype, rest->rank, rest->shape, GT_OUTPUT_ANY_STRIDES);
      gt_job_copy (job, &copy, rest);
    }
  else if (masks_elements (selection, &elements))
    {
      GtSelection by_dense_mask = *selection;
      GtView *mask = &by_dense_mask.pickers[0].indices;

      *mask = gt_job_dense (job, mask, mask->dtype);
      if (gt_job_ok (job) && !get_masked (job, &elements, mask, out))
        get_items (job, &by_dense_mask, out);
    }
  else
    get_items (job, selection, out);
}

/* Put */

static GtView
broadcast_values (GtJob *job, const GtView *values, int rank, const gint64 *shape)
{
  GtView wide = *values;

  while (wide.rank > rank && wide.shape[0] == 1)
    wide = gt_view_select (&wide, 0, 0);
  if (!gt_view_broadcast (&wide, rank, shape))
    gt_job_fail (job, VALUE, "cannot broadcast values of shape %s to %s",
                 GT_VIEW_SHAPE_TEXT (values), GT_SHAPE_TEXT (shape, rank));
  return wide;
}

/* Sets elements by compaction if their layout allows it. */
static gboolean
set_masked (GtJob *job, GtView elements, GtView mask, const GtView *values)
{
  const gboolean is_one_value = gt_view_size (values) == 1;
  GtCompactPlan plan = {
    .compaction = is_one_value ? GT_COMPACT_FILL : GT_COMPACT_SET,
    .tensor = elements.data,
    .list = values->data,
    .size = gt_dtype_size (elements.dtype),
  };

  if (is_one_value)
    {
      int axes[GTENSOR_MAX_RANK];

      gt_view_memory_order (&elements, axes);
      elements = gt_view_permute (&elements, axes);
      mask = gt_view_permute (&mask, axes);
    }
  if (!gt_view_is_contiguous (&elements))
    return FALSE;

  if (is_one_value)
    plan.mask = (GtMask){ (guint8 *) gt_job_dense (job, &mask, mask.dtype).data,
                          gt_view_size (&mask), NULL };
  else
    {
      gint64 count = 0;

      plan.mask = gt_job_count_mask (job, &mask, &count);
      GtView list = broadcast_values (job, values, 1, &count);
      plan.list = gt_job_dense (job, &list, list.dtype).data;
    }
  gt_job_compact (job, &plan);
  return TRUE;
}

static void
scatter (GtJob *job, const GtSelection *selection, const GtItems *items, GtView list,
         GtensorReduce reduce)
{
  if (gt_job_ok (job) && item_loop (selection, items, &list).rank > 1)
    list = gt_job_duplicate (job, &list, list.dtype);
  if (!gt_job_ok (job))
    return;

  GtMovePlan plan = plan_move (selection, items, &list);
  plan.reduce = reduce;
  GT_JOB_RUN (job, scatter, &plan);
}

/* The numbers of the places in use, and -1 for the others. */
static GtItems
places_in_use (GtJob *job, const GtItems *items, const GtView *places)
{
  GtView used = gt_job_new_vector (job, places->dtype, items->places.length);
  GtSelection whole = { .rest = used };
  GtItems marks = { items->places, *places, .checked = TRUE };

  /* All who write to a place write its number, so their order does not matter. */
  marks.places.stride = 1;
  marks.places.distinct = TRUE;
  whole.rest.rank = 0;
  gt_job_fill (job, &used, -1);
  scatter (job, &whole, &marks, *places, GTENSOR_REDUCE_SET);

  GtPlaces distinct = {
    used.data, 4, items->places.length, items->places.length, items->places.stride, FALSE, TRUE
  };
  return (GtItems){ distinct, used, items->origin, .checked = TRUE };
}

/* Sums each place's values in a fixed order, and then adds one total to each. */
static void
add_in_order (GtJob *job, const GtSelection *selection, const GtItems *items, const GtView *list)
{
  const gint64 count = items->places.count, length = items->places.length;
  const int split = selection->split, item_rank = items->indices.rank;
  int axes[GTENSOR_MAX_RANK];

  if (MAX (count, length) >= G_MAXINT32)
    gt_job_fail (job, VALUE, "a deterministic sum on a GPU takes fewer than 2^31 items and places");
  for (int axis = 0; axis < list->rank; axis++)
    axes[axis] = axis < item_rank           ? split + axis
                 : axis < item_rank + split ? axis - item_rank
                                            : axis;

  if (!gt_job_ok (job))
    return;

  GtView by_item = gt_view_permute (list, axes);
  GtView shape = gt_view_insert_axis (&selection->rest, 0, length);
  GtView places = gt_items_resolve (job, items, GTENSOR_DTYPE_INT32);
  GtView totals = gt_job_new (job, list->dtype, shape.rank, shape.shape);
  GtView values = gt_job_dense (job, &by_item, list->dtype);

  if (!gt_job_ok (job))
    return;

  shape.shape[0] = count;
  gt_view_reshape (&values, shape.rank, shape.shape);
  gt_job_total (job, &places, GTENSOR_REDUCE_SUM, &values, NULL, &totals);

  GtSelection items_first = *selection;
  GtItems used = places_in_use (job, items, &places);
  items_first.split = 0;
  scatter (job, &items_first, &used, totals, GTENSOR_REDUCE_SUM);
}

/* A selection with no pickers, as one item. */
static GtItems
one_item (GtJob *job)
{
  GtView zero = gt_job_new (job, GTENSOR_DTYPE_INT32, 0, NULL);

  gt_job_fill (job, &zero, 0);
  return (GtItems){ { zero.data, 4, 1, 1, 0, FALSE, TRUE }, zero, .checked = TRUE };
}

static void
put_items (GtJob *job, const GtSelection *selection, const GtView *values, GtensorReduce reduce,
           gboolean deterministic)
{
  GtItems items = selection->n_pickers ? gt_selection_items (job, selection) : one_item (job);
  GtView shape = selected_shape (job, selection, &items.indices);
  GtView list = broadcast_values (job, values, shape.rank, shape.shape);

  gt_items_check (job, selection, &items);
  if (!gt_job_ok (job) || gt_view_size (&list) == 0)
    return;

  /* The CPU takes each place's items in order anyway. */
  if (deterministic && reduce == GTENSOR_REDUCE_SUM && gt_dtype_is_float (list.dtype)
      && items.places.count > 1 && !items.places.distinct && !gt_device_is_host (job->device))
    add_in_order (job, selection, &items, &list);
  else
    scatter (job, selection, &items, list, reduce);
}

static GtView
apart_from (GtJob *job, const GtView *tensor, const GtView *view, GtensorDtype dtype)
{
  if (view->dtype == dtype && !gt_view_overlaps (tensor, view))
    return *view;
  return gt_job_duplicate (job, view, dtype);
}

void
gt_selection_put (GtJob *job, const GtSelection *selection, GtView values, GtensorReduce reduce,
                  gboolean deterministic)
{
  GtSelection apart = *selection;
  GtView elements;

  values = apart_from (job, &apart.tensor, &values, apart.tensor.dtype);
  for (int i = 0; i < apart.n_pickers; i++)
    {
      GtView *indices = &apart.pickers[i].indices;
      *indices = apart_from (job, &apart.tensor, indices, indices->dtype);
    }
  if (!gt_job_ok (job))
    return;

  if (reduce == GTENSOR_REDUCE_SET && apart.n_pickers == 0)
    {
      values = broadcast_values (job, &values, apart.rest.rank, apart.rest.shape);
      gt_job_copy (job, &apart.rest, &values);
    }
  else if (reduce != GTENSOR_REDUCE_SET || !masks_elements (&apart, &elements)
           || !set_masked (job, elements, apart.pickers[0].indices, &values))
    put_items (job, &apart, &values, reduce, deterministic);
}

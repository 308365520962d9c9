#include "gtensor/ops/index/gtensor-indexer.h"

#include "gtensor/gtensor-enum-types.h"
#include "gtensor/gtensor-operator-private.h"
#include "gtensor/ops/compare/scalars.h"
#include "gtensor/ops/index/selection.h"

/**
 * GtensorIndexer:
 *
 * An index by NumPy's rules, built term by term, that gets and sets parts of any tensor.
 *
 * Every index is checked before anything is written. Where an index repeats, the last value in
 * row-major order wins. Values and indices that overlap the tensor act as if copied first.
 */
struct _GtensorIndexer
{
  GtensorOperator parent_instance;

  GMutex mutex; /* guards the terms */
  GArray *terms;
  gboolean deterministic;
};

G_DEFINE_FINAL_TYPE (GtensorIndexer, gtensor_indexer, GTENSOR_TYPE_OPERATOR)

enum
{
  PROP_DETERMINISTIC = 1,
};

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_boolean (value, GTENSOR_INDEXER (object)->deterministic);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTENSOR_INDEXER (object)->deterministic = g_value_get_boolean (value);
}

static void
finalize (GObject *object)
{
  g_array_unref (GTENSOR_INDEXER (object)->terms);
  g_mutex_clear (&GTENSOR_INDEXER (object)->mutex);
  G_OBJECT_CLASS (gtensor_indexer_parent_class)->finalize (object);
}

static void
gtensor_indexer_class_init (GtensorIndexerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = get_property;
  object_class->set_property = set_property;
  object_class->finalize = finalize;

  /**
   * GtensorIndexer:deterministic:
   *
   * Whether float sums give the same bits on every run. On the CPU they always do.
   */
  g_object_class_install_property (
      object_class, PROP_DETERMINISTIC,
      g_param_spec_boolean ("deterministic", NULL, NULL, FALSE, GT_SETTING_FLAGS));
}

static void
clear_term (gpointer term)
{
  g_clear_object (&((GtTerm *) term)->tensor);
}

static GArray *
terms_new (void)
{
  GArray *terms = g_array_new (FALSE, FALSE, sizeof (GtTerm));

  g_array_set_clear_func (terms, clear_term);
  return terms;
}

static void
gtensor_indexer_init (GtensorIndexer *self)
{
  g_mutex_init (&self->mutex);
  self->terms = terms_new ();
}

/**
 * gtensor_indexer_new:
 *
 * Makes an index with no terms, which selects the whole tensor.
 *
 * Returns: (transfer full): a new indexer
 */
GtensorIndexer *
gtensor_indexer_new (void)
{
  return g_object_new (GTENSOR_TYPE_INDEXER, NULL);
}

static void
append (GtensorIndexer *self, GtTerm term)
{
  g_return_if_fail (GTENSOR_IS_INDEXER (self));

  g_mutex_lock (&self->mutex);
  g_array_append_val (self->terms, term);
  g_mutex_unlock (&self->mutex);
}

/**
 * gtensor_indexer_append_integer:
 * @self: an indexer
 * @index: a position; negative ones count from the end
 *
 * Fixes the index along the next axis, which the result then lacks.
 */
void
gtensor_indexer_append_integer (GtensorIndexer *self, gint64 index)
{
  append (self, (GtTerm){ .kind = GT_TERM_INTEGER, .start = index });
}

/**
 * gtensor_indexer_append_slice:
 * @self: an indexer
 * @start: the first index
 * @stop: the index to stop before
 * @step: the distance between indices, not 0
 *
 * Takes `start:stop:step` along the next axis by Python's rules: negative indices count from the
 * end, and ones beyond an end stop there.
 */
void
gtensor_indexer_append_slice (GtensorIndexer *self, gint64 start, gint64 stop, gint64 step)
{
  append (self, (GtTerm){ .kind = GT_TERM_SLICE, .start = start, .stop = stop, .step = step });
}

/**
 * gtensor_indexer_append_all:
 * @self: an indexer
 * @step: 1 for every index, -1 to reverse them, and so on
 *
 * Takes `::step` along the next axis.
 */
void
gtensor_indexer_append_all (GtensorIndexer *self, gint64 step)
{
  gtensor_indexer_append_slice (self, step > 0 ? 0 : -1, step > 0 ? G_MAXINT64 : G_MININT64, step);
}

/**
 * gtensor_indexer_append_ellipsis:
 * @self: an indexer
 *
 * Takes whole as many axes as the other terms leave.
 */
void
gtensor_indexer_append_ellipsis (GtensorIndexer *self)
{
  append (self, (GtTerm){ .kind = GT_TERM_ELLIPSIS });
}

/**
 * gtensor_indexer_append_new_axis:
 * @self: an indexer
 *
 * Adds an axis of length 1 to the result.
 */
void
gtensor_indexer_append_new_axis (GtensorIndexer *self)
{
  append (self, (GtTerm){ .kind = GT_TERM_NEW_AXIS });
}

/**
 * gtensor_indexer_append_tensor:
 * @self: an indexer
 * @indices: integers for the next axis, or a bool mask over as many axes as it has
 *
 * Picks the listed or masked positions. Several such terms broadcast together. The indexer keeps
 * @indices, which may be on any device, and reads them at each use.
 */
void
gtensor_indexer_append_tensor (GtensorIndexer *self, GtensorTensor *indices)
{
  g_return_if_fail (GTENSOR_IS_TENSOR (indices));

  append (self, (GtTerm){ .kind = GT_TERM_TENSOR, .tensor = g_object_ref (indices) });
}

/**
 * gtensor_indexer_append_rows:
 * @self: an indexer
 * @rows: integers for the next axis, in which -1 means none
 * @fill: what getting gives for -1
 *
 * Picks rows as a coordinate map numbers them. Setting skips -1.
 */
void
gtensor_indexer_append_rows (GtensorIndexer *self, GtensorTensor *rows, double fill)
{
  g_return_if_fail (GTENSOR_IS_TENSOR (rows));

  append (self, (GtTerm){ .kind = GT_TERM_ROWS, .tensor = g_object_ref (rows), .fill = fill });
}

/**
 * gtensor_indexer_clear:
 * @self: an indexer
 *
 * Removes every term.
 */
void
gtensor_indexer_clear (GtensorIndexer *self)
{
  g_return_if_fail (GTENSOR_IS_INDEXER (self));

  g_mutex_lock (&self->mutex);
  GArray *old = self->terms;
  self->terms = terms_new ();
  g_mutex_unlock (&self->mutex);

  /* Outside the lock: a foreign deleter may wait for an interpreter. */
  g_array_unref (old);
}

/* Works on a copy, since another thread or a progress handler may change the terms. */
static GArray *
copy_terms (GtensorIndexer *self)
{
  GArray *terms = terms_new ();

  g_mutex_lock (&self->mutex);
  g_array_append_vals (terms, self->terms->data, self->terms->len);
  for (guint i = 0; i < terms->len; i++)
    if (g_array_index (terms, GtTerm, i).tensor)
      g_object_ref (g_array_index (terms, GtTerm, i).tensor);
  g_mutex_unlock (&self->mutex);
  return terms;
}

static void
select_from (GtJob *job, GtensorIndexer *self, const GtView *tensor, GtSelection *selection)
{
  g_autoptr (GArray) terms = copy_terms (self);

  gt_select (job, selection, tensor, (GtTerm *) terms->data, (int) terms->len);
}

/* `indexer` only hears of progress, and may be NULL. */
static GtensorTensor *
get_by_terms (GtensorIndexer *indexer, GtensorTensor *tensor, const GtTerm *terms, int n_terms,
              GtensorTensor *out, GError **error)
{
  GtJob job;
  GtSelection selection;

  gt_job_begin (&job, indexer, gtensor_tensor_get_device (tensor));
  GtView view = gt_job_input (&job, tensor, "the tensor");
  gt_select (&job, &selection, &view, terms, n_terms);
  if (selection.n_pickers == 0 && !out)
    return gt_job_return (&job, &selection.rest, error);

  gt_selection_get (&job, &selection, out);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_indexer_get:
 * @self: an indexer
 * @tensor: the tensor to read
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Gets `tensor[index]`.
 *
 * Returns: (transfer full): a view if no term is a tensor and there is no @out, otherwise a copy
 */
GtensorTensor *
gtensor_indexer_get (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *out,
                     GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_INDEXER (self) && GTENSOR_IS_TENSOR (tensor), NULL);

  g_autoptr (GArray) terms = copy_terms (self);
  return get_by_terms (self, tensor, (GtTerm *) terms->data, (int) terms->len, out, error);
}

/**
 * gtensor_tensor_take_rows:
 * @self: the tensor to read
 * @rows: integers for the first axis, in which -1 means none
 * @fill: what -1 gives
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Gets rows, as an indexer does after [method@Gtensor.Indexer.append_rows].
 *
 * Returns: (transfer full): a copy of the rows
 */
GtensorTensor *
gtensor_tensor_take_rows (GtensorTensor *self, GtensorTensor *rows, double fill, GtensorTensor *out,
                          GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self) && GTENSOR_IS_TENSOR (rows), NULL);

  const GtTerm term = { .kind = GT_TERM_ROWS, .tensor = rows, .fill = fill };
  return get_by_terms (NULL, self, &term, 1, out, error);
}

/* Begins a job that writes to `tensor`. */
static GtView
begin_writing (GtJob *job, GtensorIndexer *self, GtensorTensor *tensor)
{
  gt_job_begin (job, self, gtensor_tensor_get_device (tensor));
  return gt_job_hold_writable (job, tensor, "the tensor");
}

static void
put (GtJob *job, GtensorIndexer *self, const GtView *tensor, const GtView *values,
     GtensorReduce reduce)
{
  /* Half precision is too coarse to accumulate in. */
  const gboolean widens = reduce == GTENSOR_REDUCE_SUM && tensor->dtype == GTENSOR_DTYPE_FLOAT16;
  GtView target = widens ? gt_job_duplicate (job, tensor, GTENSOR_DTYPE_FLOAT32) : *tensor;
  GtSelection selection;

  select_from (job, self, &target, &selection);
  gt_selection_put (job, &selection, *values, reduce, self->deterministic);
  if (widens)
    gt_job_copy (job, tensor, &target);
}

/* Arrays saturate, but one integer that does not fit is more likely a mistake. */
static void
check_integer_scalar (GtJob *job, GtensorTensor *values, GtensorDtype dtype)
{
  const GtView *layout = gt_tensor_layout (values);
  GtElement element;

  if (layout->rank > 0 || layout->dtype == dtype || !gt_dtype_is_integer (layout->dtype)
      || !gt_dtype_is_integer (dtype))
    return;

  GtView view = gt_job_hold (job, values, "values");
  if (!gt_job_download (job, &element, view.dtype, &view))
    return;

  GtScalar scalar = gt_load_scalar (view.dtype, &element, 0);
  GtKeyRange equal = gt_keys_where (dtype, GTENSOR_COMPARISON_EQUAL, scalar);
  if (equal.low > equal.high)
    gt_job_fail (job, VALUE, "the value %.0Lf is out of range for dtype %s", scalar,
                 gtensor_dtype_get_name (dtype));
}

/**
 * gtensor_indexer_put:
 * @self: an indexer
 * @tensor: the tensor to change
 * @values: a tensor on any device, broadcast and cast as needed
 * @reduce: set, sum, min or max
 * @error: return location for an error
 *
 * Combines each selected element with all the values that go to it. Integer sums wrap round, and
 * a NaN is both the minimum and the maximum.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_indexer_put (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                     GtensorReduce reduce, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_INDEXER (self), FALSE);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (tensor) && GTENSOR_IS_TENSOR (values), FALSE);

  GtJob job;
  GtView target = begin_writing (&job, self, tensor);
  if (reduce == GTENSOR_REDUCE_FIRST || reduce == GTENSOR_REDUCE_MEAN)
    gt_job_fail (&job, VALUE, "reduce must be set, sum, min or max, not %s",
                 gt_enum_nick (GTENSOR_TYPE_REDUCE, reduce));
  check_integer_scalar (&job, values, target.dtype);

  GtView source = gt_job_input (&job, values, "values");
  put (&job, self, &target, &source, reduce);
  return gt_job_end (&job, error);
}

/**
 * gtensor_indexer_set:
 * @self: an indexer
 * @tensor: the tensor to change
 * @values: a tensor on any device, broadcast and cast as needed
 * @error: return location for an error
 *
 * Does `tensor[index] = values`.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_indexer_set (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                     GError **error)
{
  return gtensor_indexer_put (self, tensor, values, GTENSOR_REDUCE_SET, error);
}

/**
 * gtensor_indexer_add:
 * @self: an indexer
 * @tensor: the tensor to change
 * @values: a tensor on any device, broadcast and cast as needed
 * @error: return location for an error
 *
 * Adds @values to `tensor[index]`, all of them where an index repeats.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_indexer_add (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                     GError **error)
{
  return gtensor_indexer_put (self, tensor, values, GTENSOR_REDUCE_SUM, error);
}

/**
 * gtensor_indexer_fill:
 * @self: an indexer
 * @tensor: the tensor to change
 * @value: a number, cast as [method@Gtensor.Tensor.astype] does
 * @error: return location for an error
 *
 * Sets every element of `tensor[index]` to one value.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_indexer_fill (GtensorIndexer *self, GtensorTensor *tensor, double value, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_INDEXER (self) && GTENSOR_IS_TENSOR (tensor), FALSE);

  GtJob job;
  GtView target = begin_writing (&job, self, tensor);
  GtView source = gt_job_new (&job, target.dtype, 0, NULL);
  gt_job_fill (&job, &source, value);
  put (&job, self, &target, &source, GTENSOR_REDUCE_SET);
  return gt_job_end (&job, error);
}

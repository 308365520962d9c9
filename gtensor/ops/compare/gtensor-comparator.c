#include "gtensor/gtensor-enum-types.h"
#include "gtensor/gtensor-operator-private.h"
#include "gtensor/ops/compare/scalars.h"
#include "gtensor/ops/walk.h"

/**
 * GtensorComparator:
 *
 * Makes masks: compares a tensor with scalars or with another tensor, and combines the results.
 *
 * Integers compare exactly with any scalar. For a float tensor the scalar is first rounded to its
 * dtype, unless it would overflow. A new mask has its axes in memory in the tensor's order.
 */
struct _GtensorComparator
{
  GtensorOperator parent_instance;

  GtensorDtype dtype;
};

G_DEFINE_FINAL_TYPE (GtensorComparator, gtensor_comparator, GTENSOR_TYPE_OPERATOR)

#define MIN_TRANSPOSED (1 << 18)

enum
{
  PROP_DTYPE = 1,
};

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_enum (value, GTENSOR_COMPARATOR (object)->dtype);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTENSOR_COMPARATOR (object)->dtype = g_value_get_enum (value);
}

static void
gtensor_comparator_class_init (GtensorComparatorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = get_property;
  object_class->set_property = set_property;

  /**
   * GtensorComparator:dtype:
   *
   * The dtype of masks: bool, or uint8 for 0 and 255. By default that of `out`, or else bool.
   */
  g_object_class_install_property (object_class, PROP_DTYPE,
                                   g_param_spec_enum ("dtype", NULL, NULL, GTENSOR_TYPE_DTYPE,
                                                      GTENSOR_DTYPE_AUTO, GT_SETTING_FLAGS));
}

static void
gtensor_comparator_init (GtensorComparator *self)
{
}

/**
 * gtensor_comparator_new:
 *
 * Makes a comparator that gives bool masks.
 *
 * Returns: (transfer full): a new comparator
 */
GtensorComparator *
gtensor_comparator_new (void)
{
  return g_object_new (GTENSOR_TYPE_COMPARATOR, NULL);
}

/**
 * gtensor_comparison_parse:
 * @symbol: one of `==`, `!=`, `<`, `<=`, `>` and `>=`
 * @comparison: (out): return location for the comparison
 * @error: return location for an error
 *
 * Finds the comparison that a symbol stands for.
 *
 * Returns: whether there is one
 */
gboolean
gtensor_comparison_parse (const char *symbol, GtensorComparison *comparison, GError **error)
{
  static const char *const symbols[] = { "==", "!=", "<", "<=", ">", ">=" };

  g_return_val_if_fail (symbol != NULL && comparison != NULL, FALSE);

  for (*comparison = 0; *comparison < G_N_ELEMENTS (symbols); (*comparison)++)
    if (g_str_equal (symbol, symbols[*comparison]))
      return TRUE;

  /* GJS reads the result even after an error. */
  *comparison = GTENSOR_COMPARISON_EQUAL;
  return gt_fail (error, VALUE, "the comparison must be one of == != < <= > >=, not '%s'", symbol);
}

/* One call. */
typedef struct
{
  GtJob job;
  GtView tensor;
  GtensorTensor *out;
  GtensorDtype mask_dtype;
} Call;

static void
begin (Call *call, GtensorComparator *self, GtensorTensor *tensor, GtensorTensor *out)
{
  gt_job_begin (&call->job, self, gtensor_tensor_get_device (tensor));
  call->tensor = gt_job_input (&call->job, tensor, "the tensor");
  call->out = out;
  call->mask_dtype = self->dtype;

  if (self->dtype == GTENSOR_DTYPE_AUTO)
    call->mask_dtype = out && gtensor_tensor_get_dtype (out) == GTENSOR_DTYPE_UINT8
                           ? GTENSOR_DTYPE_UINT8
                           : GTENSOR_DTYPE_BOOL;
  else if (self->dtype != GTENSOR_DTYPE_BOOL && self->dtype != GTENSOR_DTYPE_UINT8)
    gt_job_fail (&call->job, TYPE, "the dtype of a mask must be bool or uint8, not %s",
                 gtensor_dtype_get_name (self->dtype));
}

/* Completes the plan, runs it, and gives the mask. */
static GtView
run (Call *call, GtComparePlan *plan, const GtView *guide, gboolean invert)
{
  GtView mask = gt_job_output_like (&call->job, call->out, call->mask_dtype, guide);
  guint8 on = call->mask_dtype == GTENSOR_DTYPE_UINT8 ? 255 : 1;

  plan->dtype = call->tensor.dtype;
  plan->count = gt_view_size (guide);
  plan->result = (guint8 *) mask.data;
  plan->passed = invert ? 0 : on;
  plan->failed = invert ? on : 0;
  if (plan->count > 0)
    GT_JOB_RUN (&call->job, compare, plan);
  return mask;
}

/* A large operand that lies across the guide is transposed first, which is done in tiles. */
static GtTensorWalk
walk_along (GtJob *job, const GtView *view, const GtView *guide)
{
  const GtTensorWalk walk = gt_walk_new (view, guide), own = gt_walk_new (view, view);

  if (gt_view_size (view) < MIN_TRANSPOSED || gt_walk_stride (&own) != 1
      || gt_abs (gt_walk_stride (&walk)) < 16)
    return walk;

  const GtView turned = gt_job_new_like (job, guide, view->dtype, view->shape);
  gt_job_copy (job, &turned, view);
  return gt_job_ok (job) ? gt_walk_new (&turned, guide) : walk;
}

static GtView
test_pairs (Call *call, GtTest test, GtView a, GtView b, gboolean invert)
{
  GtView both = a, wide_a = a, wide_b = b;

  if (!gt_view_widen (&both, &b))
    gt_job_fail (&call->job, VALUE, "cannot broadcast shapes %s and %s together",
                 GT_VIEW_SHAPE_TEXT (&a), GT_VIEW_SHAPE_TEXT (&b));
  if (!gt_job_ok (&call->job)
      || !gt_view_init (&both, a.dtype, both.rank, both.shape, &call->job.error))
    return a;

  gt_view_broadcast (&wide_a, both.rank, both.shape);
  gt_view_broadcast (&wide_b, both.rank, both.shape);
  GtView guide = gt_walk_guide (gt_view_size (&a) >= gt_view_size (&b) ? &wide_a : &wide_b);
  GtComparePlan plan = {
    .test = test,
    .elements = walk_along (&call->job, &wide_a, &guide),
    .first = walk_along (&call->job, &wide_b, &guide),
  };
  return run (call, &plan, &guide, invert);
}

/* Scalars on the host: one, or one per entry of the last axis. */
typedef struct
{
  const void *data;
  GtensorDtype dtype;
  gint64 count;
} Scalars;

static Scalars
one_scalar (const double *value)
{
  return (Scalars){ value, GTENSOR_DTYPE_FLOAT64, 1 };
}

static GtScalar
scalar_for (const Scalars *scalars, gint64 channel)
{
  return gt_load_scalar (scalars->dtype, scalars->data, scalars->count == 1 ? 0 : channel);
}

static Scalars
read_scalars (Call *call, GtensorTensor *tensor, const char *name)
{
  GtJob *job = &call->job;
  GtView view = gt_job_hold (job, tensor, name);
  gint64 count = gt_view_size (&view);
  int last = call->tensor.rank - 1;

  if (view.rank > 1)
    gt_job_fail (job, TYPE, "%s has dtype %s and the tensor %s: cast one of them with astype", name,
                 gtensor_dtype_get_name (view.dtype), gtensor_dtype_get_name (call->tensor.dtype));
  if (count != 1 && (last < 0 || count != call->tensor.shape[last]))
    gt_job_fail (job, VALUE,
                 "%s has %" G_GINT64_FORMAT " scalars, not one per entry of the last axis of %s",
                 name, count, GT_VIEW_SHAPE_TEXT (&call->tensor));

  if (view.device != gtensor_device_get_cpu () || !gt_view_is_contiguous (&view))
    {
      GtView host =
          gt_job_new_on (job, gtensor_device_get_cpu (), view.dtype, view.rank, view.shape);
      gt_job_copy (job, &host, &view);
      view = host;
    }
  return (Scalars){ view.data, view.dtype, count };
}

/* Compares with `scalars`, or if there is a `high`, tests for the range between the two. */
static GtView
test_scalars (Call *call, GtensorComparison comparison, const Scalars *scalars, const Scalars *high)
{
  GtJob *job = &call->job;
  const GtView *tensor = &call->tensor;
  const int size = gt_dtype_size (tensor->dtype);
  const gint64 channels = scalars->count == 1 && high ? high->count : scalars->count;
  GtComparePlan plan = { .test = GT_TEST_WITHIN };
  char *lows = (char *) plan.bounds[0], *highs = (char *) plan.bounds[1];
  GtView table = { 0 };

  if (channels > GT_INLINE_BOUNDS)
    table =
        gt_job_new_on (job, gtensor_device_get_cpu (), tensor->dtype, 2, (gint64[]){ 2, channels });
  if (!gt_job_ok (job))
    return *tensor;
  if (table.data)
    {
      lows = table.data;
      highs = table.data + channels * size;
    }

  for (gint64 channel = 0; channel < channels; channel++)
    {
      GtScalar scalar = scalar_for (scalars, channel);
      GtKeyRange keys = high ? gt_keys_between (tensor->dtype, scalar, scalar_for (high, channel))
                             : gt_keys_where (tensor->dtype, comparison, scalar);

      gt_store_bits (size, lows, channel, keys.low);
      gt_store_bits (size, highs, channel, keys.high);
    }
  if (table.data && table.device != job->device)
    table = gt_job_duplicate (job, &table, table.dtype);

  GtView guide = gt_walk_guide (tensor);
  GtView bounds = {
    .data = table.data, .rank = tensor->rank > 0, .shape = { channels }, .strides = { 1 }
  };
  gt_view_broadcast (&bounds, tensor->rank, tensor->shape);

  plan.elements = gt_walk_new (tensor, &guide);
  plan.first = plan.second = gt_walk_new (&bounds, &guide);
  plan.second.data = table.data ? table.data + channels * size : NULL;
  return run (call, &plan, &guide, comparison == GTENSOR_COMPARISON_NOT_EQUAL);
}

static GtView
test_against (Call *call, GtensorComparison comparison, GtensorTensor *other, const char *name)
{
  if (gtensor_tensor_get_dtype (other) != call->tensor.dtype)
    {
      Scalars scalars = read_scalars (call, other, name);
      return test_scalars (call, comparison, &scalars, NULL);
    }

  GtView a = call->tensor, b = gt_job_input (&call->job, other, name);
  switch (comparison)
    {
    case GTENSOR_COMPARISON_LESS:
      return test_pairs (call, GT_TEST_LESS, a, b, FALSE);
    case GTENSOR_COMPARISON_LESS_EQUAL:
      return test_pairs (call, GT_TEST_LESS_EQUAL, a, b, FALSE);
    case GTENSOR_COMPARISON_GREATER:
      return test_pairs (call, GT_TEST_LESS, b, a, FALSE);
    case GTENSOR_COMPARISON_GREATER_EQUAL:
      return test_pairs (call, GT_TEST_LESS_EQUAL, b, a, FALSE);
    default:
      return test_pairs (call, GT_TEST_EQUAL, a, b, comparison == GTENSOR_COMPARISON_NOT_EQUAL);
    }
}

/**
 * gtensor_comparator_compare:
 * @self: a comparator
 * @tensor: the left-hand side
 * @comparison: the comparison
 * @other: a tensor of the same dtype that broadcasts with @tensor; or of any dtype, holding one
 *   scalar or one per entry of the last axis
 * @out: (nullable): where to put the mask
 * @error: return location for an error
 *
 * Compares each element with its counterpart in @other.
 *
 * Returns: (transfer full): the mask
 */
GtensorTensor *
gtensor_comparator_compare (GtensorComparator *self, GtensorTensor *tensor,
                            GtensorComparison comparison, GtensorTensor *other, GtensorTensor *out,
                            GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (tensor) && GTENSOR_IS_TENSOR (other), NULL);

  Call call;
  begin (&call, self, tensor, out);
  test_against (&call, comparison, other, "the other operand");
  return gt_job_return_output (&call.job, error);
}

/**
 * gtensor_comparator_compare_scalar:
 * @self: a comparator
 * @tensor: the left-hand side
 * @comparison: the comparison
 * @scalar: the right-hand side
 * @out: (nullable): where to put the mask
 * @error: return location for an error
 *
 * Compares each element with a number. For an integer that a double cannot hold, give
 * [method@Gtensor.Comparator.compare] an int64 or uint64 tensor with no axes.
 *
 * Returns: (transfer full): the mask
 */
GtensorTensor *
gtensor_comparator_compare_scalar (GtensorComparator *self, GtensorTensor *tensor,
                                   GtensorComparison comparison, double scalar, GtensorTensor *out,
                                   GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self) && GTENSOR_IS_TENSOR (tensor), NULL);

  Call call;
  Scalars scalars = one_scalar (&scalar);
  begin (&call, self, tensor, out);
  test_scalars (&call, comparison, &scalars, NULL);
  return gt_job_return_output (&call.job, error);
}

/* Bounds that vary along more than the last axis take a pass each. */
static void
test_between_tensors (Call *call, GtensorTensor *low, GtensorTensor *high)
{
  GtensorTensor *out = g_steal_pointer (&call->out);
  GtensorDtype mask_dtype = call->mask_dtype;

  call->mask_dtype = GTENSOR_DTYPE_BOOL;
  GtView above = test_against (call, GTENSOR_COMPARISON_GREATER_EQUAL, low, "low");
  GtView below = test_against (call, GTENSOR_COMPARISON_LESS_EQUAL, high, "high");

  call->tensor = above;
  call->out = out;
  call->mask_dtype = mask_dtype;
  test_pairs (call, GT_TEST_AND, above, below, FALSE);
}

/* A vector of the tensor's dtype is a tensor like any other if it is as large, or widens it. */
static gboolean
holds_scalars (const Call *call, GtensorTensor *bound)
{
  const GtView *view = gt_tensor_layout (bound), *tensor = &call->tensor;

  if (view->rank != 1 || view->dtype != tensor->dtype)
    return view->rank <= 1;
  return tensor->rank > 1 && (tensor->shape[tensor->rank - 1] != 1 || view->shape[0] == 1);
}

/**
 * gtensor_comparator_in_range:
 * @self: a comparator
 * @tensor: a tensor
 * @low: the lower bound, in any form that [method@Gtensor.Comparator.compare] takes
 * @high: the upper bound, likewise
 * @out: (nullable): where to put the mask
 * @error: return location for an error
 *
 * Tests `low <= element <= high`.
 *
 * Returns: (transfer full): the mask
 */
GtensorTensor *
gtensor_comparator_in_range (GtensorComparator *self, GtensorTensor *tensor, GtensorTensor *low,
                             GtensorTensor *high, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self) && GTENSOR_IS_TENSOR (tensor), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (low) && GTENSOR_IS_TENSOR (high), NULL);

  Call call;
  begin (&call, self, tensor, out);
  if (holds_scalars (&call, low) && holds_scalars (&call, high))
    {
      Scalars lows = read_scalars (&call, low, "low");
      Scalars highs = read_scalars (&call, high, "high");
      test_scalars (&call, GTENSOR_COMPARISON_EQUAL, &lows, &highs);
    }
  else
    test_between_tensors (&call, low, high);
  return gt_job_return_output (&call.job, error);
}

/**
 * gtensor_comparator_in_range_scalar:
 * @self: a comparator
 * @tensor: a tensor
 * @low: the lower bound
 * @high: the upper bound
 * @out: (nullable): where to put the mask
 * @error: return location for an error
 *
 * Tests `low <= element <= high` against two numbers.
 *
 * Returns: (transfer full): the mask
 */
GtensorTensor *
gtensor_comparator_in_range_scalar (GtensorComparator *self, GtensorTensor *tensor, double low,
                                    double high, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self) && GTENSOR_IS_TENSOR (tensor), NULL);

  Call call;
  Scalars lows = one_scalar (&low), highs = one_scalar (&high);
  begin (&call, self, tensor, out);
  test_scalars (&call, GTENSOR_COMPARISON_EQUAL, &lows, &highs);
  return gt_job_return_output (&call.job, error);
}

static void
require_mask (GtJob *job, const GtView *view)
{
  if (view->dtype != GTENSOR_DTYPE_BOOL)
    gt_job_fail (job, TYPE, "logical operators take bool tensors, not %s",
                 gtensor_dtype_get_name (view->dtype));
}

static GtensorTensor *
combine (GtensorComparator *self, GtTest test, gboolean invert, GtensorTensor *mask,
         GtensorTensor *other, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (mask) && GTENSOR_IS_TENSOR (other), NULL);

  Call call;
  begin (&call, self, mask, out);
  GtView second = gt_job_input (&call.job, other, "the other operand");
  require_mask (&call.job, &call.tensor);
  require_mask (&call.job, &second);
  test_pairs (&call, test, call.tensor, second, invert);
  return gt_job_return_output (&call.job, error);
}

/**
 * gtensor_comparator_logical_and:
 * @self: a comparator
 * @mask: a bool tensor
 * @other: a bool tensor that broadcasts with @mask
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Finds where both masks are true.
 *
 * Returns: (transfer full): a mask
 */
GtensorTensor *
gtensor_comparator_logical_and (GtensorComparator *self, GtensorTensor *mask, GtensorTensor *other,
                                GtensorTensor *out, GError **error)
{
  return combine (self, GT_TEST_AND, FALSE, mask, other, out, error);
}

/**
 * gtensor_comparator_logical_or:
 * @self: a comparator
 * @mask: a bool tensor
 * @other: a bool tensor that broadcasts with @mask
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Finds where either mask is true.
 *
 * Returns: (transfer full): a mask
 */
GtensorTensor *
gtensor_comparator_logical_or (GtensorComparator *self, GtensorTensor *mask, GtensorTensor *other,
                               GtensorTensor *out, GError **error)
{
  return combine (self, GT_TEST_OR, FALSE, mask, other, out, error);
}

/**
 * gtensor_comparator_logical_xor:
 * @self: a comparator
 * @mask: a bool tensor
 * @other: a bool tensor that broadcasts with @mask
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Finds where exactly one mask is true.
 *
 * Returns: (transfer full): a mask
 */
GtensorTensor *
gtensor_comparator_logical_xor (GtensorComparator *self, GtensorTensor *mask, GtensorTensor *other,
                                GtensorTensor *out, GError **error)
{
  return combine (self, GT_TEST_EQUAL, TRUE, mask, other, out, error);
}

/**
 * gtensor_comparator_logical_not:
 * @self: a comparator
 * @mask: a bool tensor
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Finds where a mask is false.
 *
 * Returns: (transfer full): a mask
 */
GtensorTensor *
gtensor_comparator_logical_not (GtensorComparator *self, GtensorTensor *mask, GtensorTensor *out,
                                GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COMPARATOR (self) && GTENSOR_IS_TENSOR (mask), NULL);

  Call call;
  Scalars zero = one_scalar (&(double){ 0 });
  begin (&call, self, mask, out);
  require_mask (&call.job, &call.tensor);
  test_scalars (&call, GTENSOR_COMPARISON_EQUAL, &zero, NULL);
  return gt_job_return_output (&call.job, error);
}

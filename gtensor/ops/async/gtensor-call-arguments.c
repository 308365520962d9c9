/* What a call takes and gives. */

#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtensor-image.h"
#include "gtensor/ops/async/gtensor-call-private.h"
#include "gtensor/ops/coordinates/gtensor-voxels.h"
#include "gtensor/ops/resample/source.h"

#include <math.h>

#define EXACT_IN_DOUBLE 0x1p53

/**
 * gtensor_call_new:
 * @function: the C name of a function without `gtensor_`, such as `resampler_pull`
 * @error: return location for an error
 *
 * Makes a call of any operator, tensor or file function that can fail.
 *
 * Add the arguments in order, the instance first, as a language binding takes them: without the
 * lengths of arrays, return locations and the error.
 *
 * Returns: (transfer full): a new call
 */
GtensorCall *
gtensor_call_new (const char *function, GError **error)
{
  g_return_val_if_fail (function != NULL, NULL);

  const GtMethod *method = gt_methods;
  while (method->name && !g_str_equal (method->name, function))
    method++;
  if (!method->name)
    return gt_fail_null (error, VALUE, "'%s' is not a function that a call can run", function);

  GtensorCall *self = g_object_new (GTENSOR_TYPE_CALL, NULL);
  self->method = method;
  self->slots = g_new0 (GtSlot, method->n_parameters);
  return self;
}

/**
 * gtensor_call_new_for_func: (skip)
 * @device: the device whose queue to use
 * @func: the work, which may call any number of methods
 * @user_data: the argument of @func
 * @destroy: (nullable): frees @user_data, once the call has ended
 *
 * Makes a call of a C function. The methods that it uses report progress and can be cancelled.
 *
 * Returns: (transfer full): a new call
 */
GtensorCall *
gtensor_call_new_for_func (GtensorDevice *device, GtensorCallFunc func, gpointer user_data,
                           GDestroyNotify destroy)
{
  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);
  g_return_val_if_fail (func != NULL, NULL);

  GtensorCall *self = g_object_new (GTENSOR_TYPE_CALL, NULL);
  self->device = device;
  self->func = func;
  self->user_data = user_data;
  self->destroy = destroy;
  return self;
}

const GtParameter *
gt_call_next_parameter (GtensorCall *self)
{
  for (; self->method && self->next_slot < self->method->n_parameters; self->next_slot++)
    if (!(self->method->parameters[self->next_slot].kind & GT_KIND_OUT))
      return &self->method->parameters[self->next_slot];
  return NULL;
}

static const GtParameter *
expect_argument (GtensorCall *self, GError **error)
{
  const GtParameter *parameter = self->has_run ? NULL : gt_call_next_parameter (self);

  return parameter ? parameter : gt_fail_null (error, TYPE, "the call takes no more arguments");
}

static gboolean
refuse (GtensorCall *self, const GtParameter *parameter, const char *given, GError **error)
{
  return gt_fail (error, TYPE, "the argument %s of %s cannot be %s", parameter->name,
                  self->method->name, given);
}

static gboolean
accept (GtensorCall *self, GtSlot argument)
{
  self->slots[self->next_slot++] = argument;
  return TRUE;
}

static GtensorDevice *
device_of (gpointer object)
{
  if (GTENSOR_IS_IMAGE (object))
    return device_of (gtensor_image_get_tensor (object));
  if (GTENSOR_IS_SPLINE (object))
    return gt_spline_device (object);
  if (GTENSOR_IS_VOXELS (object))
    return device_of (gtensor_voxels_get_map (object));
  if (GTENSOR_IS_COORDINATE_MAP (object))
    return gtensor_coordinate_map_get_device (object);
  return GTENSOR_IS_TENSOR (object) ? gtensor_tensor_get_device (object) : NULL;
}

/**
 * gtensor_call_add_object:
 * @self: a call
 * @object: (nullable): the next argument, or %NULL to leave out any optional one
 * @error: return location for an error
 *
 * Adds an object. The call goes on the queue of the first argument that is on a device.
 *
 * Returns: whether the function takes it
 */
gboolean
gtensor_call_add_object (GtensorCall *self, GObject *object, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (object == NULL || G_IS_OBJECT (object), FALSE);

  const GtParameter *parameter = expect_argument (self, error);
  if (!parameter)
    return FALSE;
  if (!object)
    return parameter->nullable ? accept (self, (GtSlot){ 0 })
                               : refuse (self, parameter, "null", error);
  if (parameter->kind != GT_KIND_OBJECT
      || !g_type_is_a (G_OBJECT_TYPE (object), parameter->get_type ()))
    return refuse (self, parameter, G_OBJECT_TYPE_NAME (object), error);

  if (!self->device)
    self->device = device_of (object);
  return accept (self, (GtSlot){ .pointer = g_object_ref (object) });
}

static gboolean
is_member (GType type, int value)
{
  g_autoptr (GTypeClass) members = g_type_class_ref (type);

  return G_IS_ENUM_CLASS (members) ? g_enum_get_value (G_ENUM_CLASS (members), value) != NULL
                                   : !(value & ~G_FLAGS_CLASS (members)->mask);
}

static gboolean
check_number (const GtParameter *parameter, double number, GError **error)
{
  GtKind kind = parameter->kind & ~GT_KIND_ARRAY;
  double limit = kind == GT_KIND_INT64 ? EXACT_IN_DOUBLE : G_MAXINT;
  gboolean is_integer = number == trunc (number) && fabs (number) <= limit;

  return kind == GT_KIND_DOUBLE
         || (is_integer && (kind != GT_KIND_ENUM || is_member (parameter->get_type (), number)))
         || gt_fail (error, VALUE, "%s cannot be %g", parameter->name, number);
}

/**
 * gtensor_call_add_number:
 * @self: a call
 * @number: the next argument
 * @error: return location for an error
 *
 * Adds a number, a boolean or a member of an enumeration.
 *
 * Returns: whether the function takes it
 */
gboolean
gtensor_call_add_number (GtensorCall *self, double number, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), FALSE);

  const GtParameter *parameter = expect_argument (self, error);
  if (!parameter)
    return FALSE;
  if (parameter->kind > GT_KIND_ENUM)
    return refuse (self, parameter, "a number", error);
  return check_number (parameter, number, error) && accept (self, (GtSlot){ .number = number });
}

/**
 * gtensor_call_add_numbers:
 * @self: a call
 * @numbers: (array length=n_numbers): the next argument
 * @n_numbers: the length of @numbers
 * @error: return location for an error
 *
 * Adds an array of numbers, such as a shape.
 *
 * Returns: whether the function takes it
 */
gboolean
gtensor_call_add_numbers (GtensorCall *self, const double *numbers, int n_numbers, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (n_numbers == 0 || (n_numbers > 0 && numbers != NULL), FALSE);

  const GtParameter *parameter = expect_argument (self, error);
  if (!parameter)
    return FALSE;
  if (!(parameter->kind & GT_KIND_ARRAY))
    return refuse (self, parameter, "an array", error);

  g_autofree gpointer array = g_new (gint64, n_numbers + 1);
  for (int i = 0; i < n_numbers; i++)
    {
      if (!check_number (parameter, numbers[i], error))
        return FALSE;
      if (parameter->kind == (GT_KIND_DOUBLE | GT_KIND_ARRAY))
        ((double *) array)[i] = numbers[i];
      else if (parameter->kind == (GT_KIND_INT64 | GT_KIND_ARRAY))
        ((gint64 *) array)[i] = (gint64) numbers[i];
      else
        ((int *) array)[i] = (int) numbers[i];
    }
  return accept (self, (GtSlot){ .pointer = g_steal_pointer (&array), .length = n_numbers });
}

/**
 * gtensor_call_add_text:
 * @self: a call
 * @text: (type filename): the next argument
 * @error: return location for an error
 *
 * Adds a string or a path.
 *
 * Returns: whether the function takes it
 */
gboolean
gtensor_call_add_text (GtensorCall *self, const char *text, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), FALSE);
  g_return_val_if_fail (text != NULL, FALSE);

  const GtParameter *parameter = expect_argument (self, error);
  if (!parameter)
    return FALSE;
  return parameter->kind == GT_KIND_TEXT ? accept (self, (GtSlot){ .pointer = g_strdup (text) })
                                         : refuse (self, parameter, "text", error);
}

void
gt_call_collect_results (GtensorCall *self)
{
  for (int i = 0; i < self->method->n_parameters; i++)
    {
      GtKind kind = self->method->parameters[i].kind;
      GValue result = G_VALUE_INIT;

      if (!(kind & GT_KIND_OUT))
        continue;
      if (kind == (GT_KIND_OBJECT | GT_KIND_OUT))
        g_value_set_object (g_value_init (&result, G_TYPE_OBJECT), self->slots[i].pointer);
      else
        g_value_set_double (g_value_init (&result, G_TYPE_DOUBLE), self->slots[i].number);
      g_array_append_val (self->results, result);
    }
}

void
gt_call_clear_arguments (GtensorCall *self)
{
  for (int i = 0; self->slots && i < self->method->n_parameters; i++)
    if ((self->method->parameters[i].kind & ~GT_KIND_OUT) == GT_KIND_OBJECT)
      g_clear_object (&self->slots[i].pointer);
    else
      g_free (self->slots[i].pointer);
  g_clear_pointer (&self->slots, g_free);

  if (self->destroy)
    self->destroy (self->user_data);
  self->destroy = NULL;
}

/**
 * gtensor_call_get_n_results:
 * @self: a call that has succeeded
 *
 * Counts the results: the return value, unless it only says that all went well, and then each
 * return location.
 *
 * Returns: the number of results
 */
int
gtensor_call_get_n_results (GtensorCall *self)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), 0);

  return (int) self->results->len;
}

/**
 * gtensor_call_get_result:
 * @self: a call that has succeeded
 * @index: which result
 *
 * Gets a result, which is an object or a double.
 *
 * Returns: (transfer none) (nullable): the result, or %NULL if there is none at @index
 */
const GValue *
gtensor_call_get_result (GtensorCall *self, int index)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), NULL);

  return (guint) index < self->results->len ? &g_array_index (self->results, GValue, index) : NULL;
}

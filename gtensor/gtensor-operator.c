#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtensor-operator-private.h"

#include <math.h>

/**
 * GtensorOperator:
 *
 * The base class of operators: settings are properties, and methods do the work.
 *
 * Work runs on the device of the main tensor; other tensors are copied there. Several threads may
 * use one operator at once while none changes its settings.
 *
 * A method stops with %G_IO_ERROR_CANCELLED when the calling thread's current cancellable (see
 * `g_cancellable_push_current()`) is cancelled. [class@Gtensor.Call] runs any method off the main
 * loop.
 */

static guint progress_signal;
static _Thread_local const GtProgressSink *progress_sink;

static gboolean configure_property (GtensorOperator *self, const char *name, const char *value,
                                    GError **error);

G_DEFINE_ABSTRACT_TYPE (GtensorOperator, gtensor_operator, G_TYPE_OBJECT)

static void
gtensor_operator_class_init (GtensorOperatorClass *klass)
{
  klass->configure = configure_property;

  /**
   * GtensorOperator::progress:
   * @self: the operator
   * @fraction: the share of the call that is done, from 0 to 1
   *
   * Emitted now and then during long work, on the thread that called the method.
   */
  progress_signal = g_signal_new ("progress", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_DOUBLE);
}

static void
gtensor_operator_init (GtensorOperator *self)
{
}

static gboolean
leave_value_alone (GParamSpec *spec, GValue *value)
{
  return FALSE;
}

static void
any_double_class_init (GParamSpecClass *klass, gpointer data)
{
  klass->value_validate = leave_value_alone;
  klass->value_is_valid = NULL;
}

GParamSpec *
gt_param_spec_any_double (const char *name, const char *blurb, double initial)
{
  static GType type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_type_register_static_simple (
                                  G_TYPE_PARAM_DOUBLE, "GtensorParamAnyDouble",
                                  sizeof (GParamSpecClass), (GClassInitFunc) any_double_class_init,
                                  sizeof (GParamSpecDouble), NULL, 0));

  GParamSpecDouble *spec = g_param_spec_internal (type, name, NULL, blurb, GT_SETTING_FLAGS);
  spec->minimum = -INFINITY;
  spec->maximum = INFINITY;
  spec->default_value = initial;
  return G_PARAM_SPEC (spec);
}

void
gt_operator_divert_progress (const GtProgressSink *sink)
{
  progress_sink = sink;
}

gboolean
gt_operator_wants_progress (GtensorOperator *self)
{
  return progress_sink || g_signal_has_handler_pending (self, progress_signal, 0, FALSE);
}

void
gt_operator_emit_progress (GtensorOperator *self, double fraction)
{
  if (progress_sink)
    progress_sink->report (progress_sink->data, fraction);
  else
    g_signal_emit (self, progress_signal, 0, fraction);
}

static gboolean
parse_integer (const char *name, const char *text, gint64 low, gint64 high, gint64 *number,
               GError **error)
{
  return g_ascii_string_to_signed (text, 10, low, high, number, NULL)
         || gt_fail (error, VALUE,
                     "%s must be an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                     ", not '%s'",
                     name, low, high, text);
}

/* Parses `text` into `value`, which has the property's type. */
static gboolean
parse_setting (GParamSpec *setting, const char *text, GValue *value, GError **error)
{
  const char *name = setting->name;
  gint64 integer = 0;
  int member = 0;
  char *end = NULL;

  switch (G_TYPE_FUNDAMENTAL (setting->value_type))
    {
    case G_TYPE_ENUM:
      if (!gt_enum_parse (setting->value_type, name, text, &member, error))
        return FALSE;
      g_value_set_enum (value, member);
      return TRUE;

    case G_TYPE_BOOLEAN:
      g_value_set_boolean (value, g_ascii_strcasecmp (text, "true") == 0);
      return g_value_get_boolean (value) || g_ascii_strcasecmp (text, "false") == 0
             || gt_fail (error, VALUE, "%s must be true or false, not '%s'", name, text);

    case G_TYPE_INT:
      if (!parse_integer (name, text, G_PARAM_SPEC_INT (setting)->minimum,
                          G_PARAM_SPEC_INT (setting)->maximum, &integer, error))
        return FALSE;
      g_value_set_int (value, (int) integer);
      return TRUE;

    case G_TYPE_INT64:
      if (!parse_integer (name, text, G_PARAM_SPEC_INT64 (setting)->minimum,
                          G_PARAM_SPEC_INT64 (setting)->maximum, &integer, error))
        return FALSE;
      g_value_set_int64 (value, integer);
      return TRUE;

    case G_TYPE_DOUBLE:
      g_value_set_double (value, g_ascii_strtod (text, &end));
      if (end == text || *end)
        return gt_fail (error, VALUE, "%s must be a number, not '%s'", name, text);
      return !g_param_value_validate (setting, value)
             || gt_fail (error, VALUE, "%s must be from %g to %g, not %s", name,
                         G_PARAM_SPEC_DOUBLE (setting)->minimum,
                         G_PARAM_SPEC_DOUBLE (setting)->maximum, text);

    default:
      return gt_fail (error, TYPE, "%s cannot be given as text", name);
    }
}

static gboolean
configure_property (GtensorOperator *self, const char *name, const char *value, GError **error)
{
  GParamSpec *setting = g_object_class_find_property (G_OBJECT_GET_CLASS (self), name);
  g_auto (GValue) parsed = G_VALUE_INIT;

  if (!setting || !(setting->flags & G_PARAM_WRITABLE))
    return gt_fail (error, TYPE, "%s has no setting '%s'", G_OBJECT_TYPE_NAME (self), name);
  if (!parse_setting (setting, value, g_value_init (&parsed, setting->value_type), error))
    return FALSE;

  g_object_set_property (G_OBJECT (self), name, &parsed);
  return TRUE;
}

/**
 * gtensor_operator_configure:
 * @self: an operator
 * @name: the name of one of its properties
 * @value: a number, `true`, `false`, or the name of an enumeration's member such as `dct2`
 * @error: return location for an error
 *
 * Sets a property from text. Unlike `g_object_set()`, it reports a wrong name or value as an error
 * that lists the choices, so it suits what users type.
 *
 * Returns: whether the property was set
 */
gboolean
gtensor_operator_configure (GtensorOperator *self, const char *name, const char *value,
                            GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_OPERATOR (self), FALSE);
  g_return_val_if_fail (name != NULL && value != NULL, FALSE);

  return GTENSOR_OPERATOR_GET_CLASS (self)->configure (self, name, value, error);
}

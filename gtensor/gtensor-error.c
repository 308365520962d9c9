/* The error domain, and the wording that many errors share. */

#include "gtensor/gtensor-error-private.h"

/**
 * gtensor_error_quark:
 *
 * Gets the domain of [error@Gtensor.Error].
 *
 * Returns: the domain
 */
G_DEFINE_QUARK (gtensor_error_quark, gtensor_error)

GtText
gt_describe_shape (const gint64 *shape, int rank)
{
  GtText description = { "(" };

  for (int axis = 0; axis < rank; axis++)
    {
      char length[32];
      g_snprintf (length, sizeof length, "%s%" G_GINT64_FORMAT, axis ? ", " : "", shape[axis]);
      g_strlcat (description.text, length, sizeof description.text);
    }
  g_strlcat (description.text, rank == 1 ? ",)" : ")", sizeof description.text);
  return description;
}

const char *
gt_enum_nick (GType type, int value)
{
  g_autoptr (GEnumClass) members = g_type_class_ref (type);
  const GEnumValue *member = g_enum_get_value (members, value);

  return member ? member->value_nick : "invalid";
}

/* Looks a member up by name. `what` names the argument in the error, which lists the choices. */
gboolean
gt_enum_parse (GType type, const char *what, const char *nick, int *value, GError **error)
{
  g_autoptr (GEnumClass) members = g_type_class_ref (type);
  const GEnumValue *member = g_enum_get_value_by_nick (members, nick);

  if (member)
    {
      *value = member->value;
      return TRUE;
    }

  g_autoptr (GString) choices = g_string_new (NULL);
  for (guint i = 0; i < members->n_values; i++)
    g_string_append_printf (choices, "%s%s", i ? ", " : "", members->values[i].value_nick);
  return gt_fail (error, VALUE, "unknown %s '%s': choose from %s", what, nick, choices->str);
}

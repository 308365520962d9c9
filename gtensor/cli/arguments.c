/* The command line: options, the operators' properties as options, lists of numbers and paths. */

#include "gtensor/cli/cli.h"

static gboolean
is_number (const char *text, double *value)
{
  char *end;

  *value = g_ascii_strtod (text, &end);
  return end != text && end[strspn (end, " ")] == '\0';
}

static gboolean
takes_list (const GOptionEntry *options, const char *argument)
{
  for (; options && options->long_name && g_str_has_prefix (argument, "--"); options++)
    if (g_str_equal (argument + 2, options->long_name))
      return options->arg_description && strchr (options->arg_description, ',');
  return FALSE;
}

/* Makes "--shape 1 2 3" and "--shape 1, 2, 3" into "--shape 1,2,3". */
static GStrv
join_lists (char **arguments, const GOptionEntry *options)
{
  g_autoptr (GStrvBuilder) joined = g_strv_builder_new ();

  for (int i = 0; arguments[i]; i++)
    {
      g_strv_builder_add (joined, arguments[i]);
      if (!takes_list (options, arguments[i]) || !arguments[i + 1])
        continue;

      g_autoptr (GString) list = g_string_new (arguments[++i]);
      while (arguments[i + 1]
             && (g_str_has_suffix (list->str, ",") || is_number (arguments[i + 1], &(double){ 0 })))
        g_string_append_printf (list, "%s%s", g_str_has_suffix (list->str, ",") ? "" : ",",
                                arguments[++i]);
      g_strv_builder_add (joined, list->str);
    }
  return g_strv_builder_end (joined);
}

gboolean
apply_setting (const char *option, const char *value, gpointer op, GError **error)
{
  const char *name = option + strlen ("--");
  gboolean negated = g_str_has_prefix (name, "no-");
  g_autoptr (GError) failure = NULL;

  value = value ? value : negated ? "false" : "true";
  return gtensor_operator_configure (op, name + (negated ? strlen ("no-") : 0), value, &failure)
         || fail_usage (error, "%s", failure->message);
}

static const char *
describe_setting (GParamSpec *setting)
{
  const char *blurb = g_param_spec_get_blurb (setting);
  g_autoptr (GString) help = g_string_new (blurb ? blurb : setting->name);

  if (G_IS_PARAM_SPEC_ENUM (setting))
    {
      GEnumClass *members = G_PARAM_SPEC_ENUM (setting)->enum_class;

      for (guint i = 0; i < members->n_values; i++)
        g_string_append_printf (help, "%s%s", i ? ", " : ": ", members->values[i].value_nick);
    }
  if (G_IS_PARAM_SPEC_INT (setting))
    g_string_append_printf (help, " (%d to %d)", G_PARAM_SPEC_INT (setting)->minimum,
                            G_PARAM_SPEC_INT (setting)->maximum);
  return g_intern_string (help->str);
}

static void
add_setting (GOptionGroup *group, GParamSpec *setting)
{
  g_autofree char *negation = g_strconcat ("no-", setting->name, NULL);
  gboolean is_switch = G_IS_PARAM_SPEC_BOOLEAN (setting);
  const char *placeholder = G_IS_PARAM_SPEC_ENUM (setting) ? "NAME" : "NUMBER";
  GOptionEntry entries[3] = { {
      .long_name = setting->name,
      .flags = is_switch ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME,
      .arg = G_OPTION_ARG_CALLBACK,
      .arg_data = apply_setting,
      .description = describe_setting (setting),
      .arg_description = is_switch ? NULL : placeholder,
  } };

  if (is_switch)
    {
      entries[1] = entries[0];
      entries[1].long_name = g_intern_string (negation);
      entries[1].flags |= G_OPTION_FLAG_HIDDEN;
    }
  g_option_group_add_entries (group, entries);
}

static GOptionContext *
context_new (const Command *command, const GOptionEntry *options, gpointer op,
             const char *const *settings)
{
  GOptionContext *context = g_option_context_new (command->operands);
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, op, NULL);
  g_autofree char *name = g_strconcat ("gtensor ", command->name, NULL);

  g_set_prgname (name);
  if (options)
    g_option_group_add_entries (group, options);
  for (; settings && *settings; settings++)
    add_setting (group, g_object_class_find_property (G_OBJECT_GET_CLASS (op), *settings));

  g_option_context_set_main_group (context, group);
  g_option_context_set_summary (context, command->summary);
  g_option_context_set_description (context, command->details);
  return context;
}

GStrv
parse_arguments (const Command *command, char **arguments, const GOptionEntry *options, gpointer op,
                 const char *const *settings, GError **error)
{
  g_autoptr (GOptionContext) context = context_new (command, options, op, settings);
  g_auto (GStrv) joined = join_lists (arguments, options);
  g_auto (GStrv) operands = NULL;
  const GOptionEntry remaining[] = {
    { G_OPTION_REMAINING, 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL,
      NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_add_main_entries (context, remaining, NULL);
  if (!g_option_context_parse_strv (context, &joined, error))
    return NULL;

  int count = operands ? (int) g_strv_length (operands) : 0;
  if (count < command->min_operands)
    return fail_usage (error, "%s needs %s", command->name, command->operands), NULL;
  if (count > command->max_operands)
    return fail_usage (error, "unexpected argument '%s'", operands[command->max_operands]), NULL;
  return operands ? g_steal_pointer (&operands) : g_new0 (char *, 1);
}

static gboolean
parse_all (GStrv words, GtensorDtype dtype, gint64 *elements)
{
  gboolean ok = TRUE;

  for (int i = 0; ok && words[i]; i++)
    if (dtype == GTENSOR_DTYPE_INT64)
      ok = g_ascii_string_to_signed (words[i], 10, G_MININT64, G_MAXINT64, &elements[i], NULL);
    else if (dtype == GTENSOR_DTYPE_UINT64)
      ok =
          g_ascii_string_to_unsigned (words[i], 10, 0, G_MAXUINT64, (guint64 *) &elements[i], NULL);
    else
      ok = is_number (words[i], (double *) &elements[i]);
  return ok;
}

GtensorTensor *
parse_numbers (const char *option, const char *text, GError **error)
{
  static const GtensorDtype dtypes[] = { GTENSOR_DTYPE_INT64, GTENSOR_DTYPE_UINT64,
                                         GTENSOR_DTYPE_FLOAT64 };
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  gint64 count = g_strv_length (words);
  g_autofree gint64 *elements = g_new (gint64, count);

  for (gsize i = 0; count > 0 && i < G_N_ELEMENTS (dtypes); i++)
    if (parse_all (words, dtypes[i], elements))
      {
        g_autoptr (GBytes) bytes = g_bytes_new (elements, count * sizeof *elements);
        return gtensor_tensor_new_from_bytes (bytes, dtypes[i], &count, 1, error);
      }
  return fail_usage (error, "--%s takes numbers separated by commas, not '%s'", option, text), NULL;
}

int
parse_doubles (const char *option, const char *text, double *values, GError **error)
{
  g_autoptr (GtensorTensor) numbers = parse_numbers (option, text, error);
  gsize count = 0;
  g_autofree double *all = numbers ? gtensor_tensor_to_values (numbers, &count, error) : NULL;

  if (count > GTENSOR_MAX_RANK)
    return fail_usage (error, "--%s has too many numbers: '%s'", option, text);
  for (gsize i = 0; i < count; i++)
    values[i] = all[i];
  return (int) count;
}

GtensorDevice *
parse_device (const char *name, GError **error)
{
  return gtensor_device_lookup (name ? name : "cpu", error);
}

gboolean
check_output (const char *path, gboolean for_points, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  GtensorFileFormat format = gtensor_file_format_for_name (path, for_points ? NULL : error);

  if (for_points != (format == GTENSOR_FILE_FORMAT_PLY))
    return fail_usage (error, "cannot save '%s': %s", path,
                       for_points ? "the name of a point cloud must end in .ply"
                                  : "a PLY file holds a point cloud, not an image");
  if (format && !g_file_test (folder, G_FILE_TEST_IS_DIR))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "cannot save '%s': there is no folder '%s'", path, folder);
      return FALSE;
    }
  return format != GTENSOR_FILE_FORMAT_UNKNOWN;
}

GtensorImage *
load_image_on (const char *path, const char *device_name, GError **error)
{
  GtensorDevice *device = parse_device (device_name, error);
  g_autoptr (GtensorImage) image =
      device ? gtensor_image_load (path, GTENSOR_LOAD_DEFAULT, error) : NULL;

  return image ? gtensor_image_to (image, device, error) : NULL;
}

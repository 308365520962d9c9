/* Collects the facts about a file in a dictionary, which is printed as text or as JSON. */

#include "gtensor/cli/cli.h"

#include <math.h>

typedef struct
{
  GString *text;
  gboolean json;
} Printer;

static void print_value (Printer *printer, GVariant *value);

/* Control characters from a file must not reach the terminal either. */
static void
print_string (Printer *printer, const char *string)
{
  g_string_append (printer->text, printer->json ? "\"" : "");
  for (const char *c = string; *c; c = g_utf8_next_char (c))
    {
      gunichar character = g_utf8_get_char (c);

      if (g_unichar_iscntrl (character))
        g_string_append_printf (printer->text, "\\u%04x", character);
      else if (printer->json && (character == '"' || character == '\\'))
        g_string_append_printf (printer->text, "\\%c", (char) character);
      else
        g_string_append_unichar (printer->text, character);
    }
  g_string_append (printer->text, printer->json ? "\"" : "");
}

static void
print_number (Printer *printer, double number)
{
  if (printer->json && !isfinite (number))
    g_string_append (printer->text, "null");
  else /* Adding zero makes -0 into 0. */
    g_string_append_printf (printer->text, "%.*g", printer->json ? 17 : 6, number + 0.0);
}

static void
print_children (Printer *printer, GVariant *value, const char *open, const char *separator,
                const char *close)
{
  g_string_append (printer->text, open);
  for (gsize i = 0; i < g_variant_n_children (value); i++)
    {
      g_autoptr (GVariant) child = g_variant_get_child_value (value, i);

      g_string_append (printer->text, i ? separator : "");
      print_value (printer, child);
    }
  g_string_append (printer->text, close);
}

static void
print_value (Printer *printer, GVariant *value)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    print_string (printer, g_variant_get_string (value, NULL));
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    print_number (printer, g_variant_get_double (value));
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_BYTESTRING))
    g_string_append_printf (printer->text, printer->json ? "{\"bytes\": %zu}" : "%zu bytes",
                            g_variant_get_size (value));
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_DICTIONARY))
    print_children (printer, value, "{", ", ", "}");
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_DICT_ENTRY))
    print_children (printer, value, "", ": ", "");
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_VARIANT))
    print_children (printer, value, "", "", "");
  else if (g_variant_is_container (value))
    print_children (printer, value, "[", ", ", "]");
  else
    g_variant_print_string (value, printer->text, FALSE);
}

/* A line for each fact, for each row of a matrix and for each entry of a dictionary. */
static void
print_table (Printer *printer, GVariant *facts)
{
  GVariantIter entries;
  const char *key;
  GVariant *value;

  g_variant_iter_init (&entries, facts);
  while (g_variant_iter_loop (&entries, "{&sv}", &key, &value))
    {
      g_string_append_printf (printer->text, "%-14s", key);
      if (g_variant_is_of_type (value, G_VARIANT_TYPE_DICTIONARY)
          || g_variant_is_of_type (value, G_VARIANT_TYPE ("aad")))
        print_children (printer, value, "", "\n              ", "");
      else
        print_value (printer, value);
      g_string_append_c (printer->text, '\n');
    }
}

static void
add (GVariantBuilder *facts, const char *key, GVariant *value)
{
  g_variant_builder_add (facts, "{sv}", key, value);
}

static GVariant *
doubles (const double *values, gsize count)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, values, count, sizeof *values);
}

static void
add_tensor (GVariantBuilder *facts, GtensorTensor *tensor)
{
  int rank;
  const gint64 *shape = gtensor_tensor_get_shape (tensor, &rank);

  add (facts, "shape",
       g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, shape, rank, sizeof *shape));
  add (facts, "dtype",
       g_variant_new_string (gtensor_dtype_get_name (gtensor_tensor_get_dtype (tensor))));
}

static gboolean
add_array (GVariantBuilder *facts, const char *path, GError **error)
{
  g_autoptr (GtensorTensor) tensor = gtensor_tensor_load (path, GTENSOR_LOAD_HEADER_ONLY, error);

  if (tensor)
    add_tensor (facts, tensor);
  return tensor != NULL;
}

static gboolean
add_image (GVariantBuilder *facts, const char *path, GError **error)
{
  g_autoptr (GtensorImage) image = gtensor_image_load (path, GTENSOR_LOAD_HEADER_ONLY, error);
  if (!image)
    return FALSE;

  int dims = gtensor_image_get_spatial_dims (image);
  g_autoptr (GtensorTensor) affine = gtensor_image_get_affine (image);
  const double *matrix = gtensor_tensor_get_data (affine);
  GVariant *rows[4];
  for (int row = 0; row <= dims; row++)
    rows[row] = doubles (matrix + row * (dims + 1), dims + 1);

  add_tensor (facts, gtensor_image_get_tensor (image));
  add (facts, "spatial_dims", g_variant_new_int32 (dims));
  add (facts, "spacing", doubles (gtensor_image_get_spacing (image, NULL), dims));
  add (facts, "affine", g_variant_new_array (NULL, rows, dims + 1));
  add (facts, "labels", g_variant_new_boolean (gtensor_image_has_labels (image)));
  add (facts, "metadata", gtensor_image_get_metadata (image));
  return TRUE;
}

static gboolean
add_points (GVariantBuilder *facts, const char *path, GError **error)
{
  g_autoptr (GtensorPointCloud) cloud =
      gtensor_point_cloud_load (path, GTENSOR_LOAD_HEADER_ONLY, error);
  g_auto (GVariantBuilder) attributes = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  if (!cloud)
    return FALSE;

  for (const char *const *name = gtensor_point_cloud_get_attribute_names (cloud); *name; name++)
    {
      GVariantBuilder attribute = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

      add_tensor (&attribute, gtensor_point_cloud_get_attribute (cloud, *name));
      add (&attributes, *name, g_variant_builder_end (&attribute));
    }
  add_tensor (facts, gtensor_point_cloud_get_points (cloud));
  add (facts, "attributes", g_variant_builder_end (&attributes));
  return TRUE;
}

static gboolean
describe (const char *path, gboolean json, GError **error)
{
  g_auto (GVariantBuilder) facts = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  g_autoptr (GEnumClass) formats = g_type_class_ref (GTENSOR_TYPE_FILE_FORMAT);
  GtensorFileFormat format = gtensor_file_format_detect (path, error);

  if (!format)
    return FALSE;

  add (&facts, "file", g_variant_new_take_string (g_filename_display_name (path)));
  add (&facts, "format", g_variant_new_string (g_enum_get_value (formats, format)->value_nick));
  if (!(format == GTENSOR_FILE_FORMAT_PLY   ? add_points (&facts, path, error)
        : format == GTENSOR_FILE_FORMAT_NPY ? add_array (&facts, path, error)
                                            : add_image (&facts, path, error)))
    return FALSE;

  g_autoptr (GVariant) all = g_variant_ref_sink (g_variant_builder_end (&facts));
  g_autoptr (GString) text = g_string_new (NULL);
  (json ? print_value : print_table) (&(Printer){ text, json }, all);
  printf ("%s%s", text->str, json ? "\n" : "");
  return TRUE;
}

static gboolean
run (char **arguments, GError **error)
{
  gboolean json = FALSE;
  const GOptionEntry options[] = {
    { "json", 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each file",
      NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = parse_arguments (&info_command, arguments, options, NULL, NULL, error);

  for (int i = 0; paths && paths[i]; i++)
    {
      fputs (i > 0 && !json ? "\n" : "", stdout);
      if (!describe (paths[i], json, error))
        return FALSE;
    }
  return paths != NULL;
}

const Command info_command = {
  .name = "info",
  .operands = "FILE...",
  .summary = "Describe files from their headers",
  .details = "Examples:\n"
             "  gtensor info brain.nii.gz\n"
             "  gtensor info --json scan.ply photo.jpg",
  .min_operands = 1,
  .max_operands = G_MAXINT,
  .run = run,
};

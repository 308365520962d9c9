#include "gtensor/io/ply.h"

enum
{
  MAX_HEADER_SIZE = 1 << 20,
  MAX_WORDS = 6,
};

/* The 64-bit integers are not in the specification, but some programs write them. */
static const char *const type_names[] = {
  [GTENSOR_DTYPE_INT8] = "char",     [GTENSOR_DTYPE_UINT8] = "uchar",
  [GTENSOR_DTYPE_INT16] = "short",   [GTENSOR_DTYPE_UINT16] = "ushort",
  [GTENSOR_DTYPE_INT32] = "int",     [GTENSOR_DTYPE_UINT32] = "uint",
  [GTENSOR_DTYPE_INT64] = "int64",   [GTENSOR_DTYPE_UINT64] = "uint64",
  [GTENSOR_DTYPE_FLOAT32] = "float", [GTENSOR_DTYPE_FLOAT64] = "double",
};

const char *
gt_ply_type_name (GtensorDtype dtype)
{
  return type_names[dtype];
}

int
gt_ply_axis (const char *name)
{
  int axis = g_ascii_tolower (name[0]) - 'x';

  return axis >= 0 && axis < 3 && name[1] == '\0' ? axis : -1;
}

static gboolean
is (const char *word, const char *keyword)
{
  return g_ascii_strcasecmp (word, keyword) == 0;
}

static gboolean
parse_type (const char *word, GtensorDtype *dtype, GError **error)
{
  for (*dtype = 0; *dtype < G_N_ELEMENTS (type_names); ++*dtype)
    if (type_names[*dtype]
        && (is (word, type_names[*dtype]) || is (word, gtensor_dtype_get_name (*dtype))))
      return TRUE;
  return gt_fail (error, FORMAT, "unknown type '%.40s'", word);
}

static void
property_free (GtPlyProperty *property)
{
  g_clear_object (&property->values);
  g_free (property->name);
  g_free (property);
}

static void
element_free (GtPlyElement *element)
{
  g_ptr_array_unref (element->properties);
  g_free (element->name);
  g_free (element);
}

void
gt_ply_header_clear (GtPlyHeader *header)
{
  g_clear_pointer (&header->elements, g_ptr_array_unref);
}

static gboolean
parse_format (GtPlyHeader *header, const char *format, GError **error)
{
  gboolean big = is (format, "binary_big_endian");

  header->is_text = is (format, "ascii");
  header->swapped = big != (G_BYTE_ORDER == G_BIG_ENDIAN);
  return header->is_text || big || is (format, "binary_little_endian")
         || gt_fail (error, FORMAT, "unknown format '%.40s'", format);
}

static gboolean
parse_element (GtPlyHeader *header, const char *const *words, GError **error)
{
  GtPlyElement *element = g_new0 (GtPlyElement, 1);

  element->name = g_strdup (words[1]);
  element->properties = g_ptr_array_new_with_free_func ((GDestroyNotify) property_free);
  g_ptr_array_add (header->elements, element);
  if (is (element->name, "vertex") && header->vertices)
    return gt_fail (error, FORMAT, "the vertices are declared twice");
  if (is (element->name, "vertex"))
    header->vertices = element;

  return (!*words[3]
          && g_ascii_string_to_signed (words[2], 10, 0, G_MAXINT64, &element->count, NULL))
         || gt_fail (error, FORMAT, "an element needs a name and then a count in plain digits");
}

static gboolean
parse_property (GtPlyHeader *header, const char *const *words, GError **error)
{
  gboolean is_list = is (words[1], "list");
  const char *const *rest = words + (is_list ? 3 : 1);

  if (header->elements->len == 0)
    return gt_fail (error, FORMAT, "a property comes before any element");
  if (!*rest[1] || *rest[2])
    return gt_fail (error, FORMAT, "a property needs a type and then a name of one word");

  GtPlyElement *element = header->elements->pdata[header->elements->len - 1];
  GtPlyProperty *property = g_new0 (GtPlyProperty, 1);
  property->name = g_utf8_make_valid (rest[1], -1);
  g_ptr_array_add (element->properties, property);

  if (is_list && !parse_type (words[2], &property->length_dtype, error))
    return FALSE;
  if (gt_dtype_is_float (property->length_dtype))
    return gt_fail (error, FORMAT, "a list's length must have an integer type");
  return parse_type (rest[0], &property->dtype, error);
}

typedef enum
{
  BEFORE_FORMAT,
  DECLARING,
  ENDED,
} Stage;

static gboolean
parse_line (GtPlyHeader *header, char *line, Stage *stage, GError **error)
{
  const char *words[MAX_WORDS];
  char *rest = NULL;

  for (int i = 0; i < MAX_WORDS; i++)
    {
      words[i] = strtok_r (i ? NULL : line, " \t\r", &rest);
      words[i] = words[i] ? words[i] : "";
    }

  if (!*words[0] || *words[0] == '#' || is (words[0], "comment") || is (words[0], "obj_info"))
    return TRUE;
  if (*stage == BEFORE_FORMAT)
    {
      *stage = DECLARING;
      return is (words[0], "format") ? parse_format (header, words[1], error)
                                     : gt_fail (error, FORMAT, "the format must come first");
    }
  if (is (words[0], "element"))
    return parse_element (header, words, error);
  if (is (words[0], "property"))
    return parse_property (header, words, error);

  *stage = ENDED;
  return is (words[0], "end_header")
         || gt_fail (error, FORMAT, "'%.40s' is not a keyword of the header", words[0]);
}

gboolean
gt_ply_read_header (GtReader *reader, GtPlyHeader *header, GError **error)
{
  gsize size = MIN (reader->file_size, MAX_HEADER_SIZE);
  g_autofree char *text = g_malloc (size + 1);
  Stage stage = BEFORE_FORMAT;

  header->elements = g_ptr_array_new_with_free_func ((GDestroyNotify) element_free);
  if (!gt_reader_read (reader, text, size, error))
    return FALSE;

  /* The first line, "ply", shows how lines end. */
  text[size] = '\0';
  const char *first_end = text + strcspn (text, "\r\n");
  header->line_end =
      *first_end == '\r' && first_end[strspn (first_end, "\r")] != '\n' ? '\r' : '\n';

  /* A file with no records may lack its last line end. */
  text[size] = header->line_end;
  gsize limit = size + (size < MAX_HEADER_SIZE);

  for (int number = 1; stage != ENDED; number++)
    {
      char *line = text + header->size;
      char *end = memchr (line, header->line_end, limit - header->size);

      if (!end)
        return gt_fail (error, FORMAT, "the file is truncated, or its header has no end_header");
      *end = '\0';
      header->size = end + 1 - text;
      if (number > 1 && !parse_line (header, line, &stage, error))
        return g_prefix_error (error, "line %d: ", number), FALSE;
    }

  header->size = MIN (header->size, reader->file_size);
  return header->vertices || gt_fail (error, FORMAT, "it has no element 'vertex'");
}

/* NumPy's .npy: a Python dictionary as text, then the elements. */

#include "gtensor/io/deflate.h"
#include "gtensor/io/formats.h"

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

enum
{
  MAGIC_SIZE = sizeof MAGIC - 1,
  MAX_HEADER_SIZE = 1 << 20,
  ALIGNMENT = 64,
};

typedef struct
{
  GtensorDtype dtype;
  gboolean swap;
  gboolean fortran;
  int rank;
  gint64 shape[GTENSOR_MAX_RANK];
} Header;

static char
dtype_kind (GtensorDtype dtype)
{
  return gtensor_dtype_get_name (dtype)[0];
}

static char *
read_header_text (GtReader *reader, GError **error)
{
  guint8 start[MAGIC_SIZE + 2];
  guint32 size = 0;

  if (!gt_reader_read (reader, start, sizeof start, error))
    return NULL;

  int version = start[MAGIC_SIZE];
  if (version < 1 || version > 3)
    return gt_fail_null (error, FORMAT, "version %d of .npy is unknown", version);
  if (!gt_reader_read (reader, &size, version == 1 ? 2 : 4, error))
    return NULL;

  size = GUINT32_FROM_LE (size);
  if (size > MAX_HEADER_SIZE)
    return gt_fail_null (error, FORMAT, "the header is corrupt: it claims to take %u bytes", size);

  g_autofree char *text = g_malloc0 (size + 1);
  return gt_reader_read (reader, text, size, error) ? g_steal_pointer (&text) : NULL;
}

/* Where the value of `key` starts, or an empty text. Quotes are single ones by now. */
static const char *
find_value (const char *text, const char *key)
{
  const char *found = strstr (text, key);

  return found ? found + strlen (key) + strspn (found + strlen (key), " :") : "";
}

/* Whether `code`, up to its closing quote, is a dtype's kind and size, its letter or its name. */
static gboolean
names_dtype (const char *code, GtensorDtype dtype)
{
  static const char letters[] = {
    [GTENSOR_DTYPE_BOOL] = '?',    [GTENSOR_DTYPE_INT8] = 'b',    [GTENSOR_DTYPE_UINT8] = 'B',
    [GTENSOR_DTYPE_INT16] = 'h',   [GTENSOR_DTYPE_UINT16] = 'H',  [GTENSOR_DTYPE_INT32] = 'i',
    [GTENSOR_DTYPE_UINT32] = 'I',  [GTENSOR_DTYPE_INT64] = 'q',   [GTENSOR_DTYPE_UINT64] = 'Q',
    [GTENSOR_DTYPE_FLOAT16] = 'e', [GTENSOR_DTYPE_FLOAT32] = 'f', [GTENSOR_DTYPE_FLOAT64] = 'd',
  };
  const char sized[] = { dtype_kind (dtype), (char) ('0' + gt_dtype_size (dtype)), '\'', '\0' };
  const char *name = gtensor_dtype_get_name (dtype);

  return g_str_has_prefix (code, sized) || (code[0] == letters[dtype] && code[1] == '\'')
         || (g_str_has_prefix (code, name) && code[strlen (name)] == '\'');
}

static gboolean
parse_dtype (const char *text, Header *header, GError **error)
{
  if (*text == '[')
    return gt_fail (error, FORMAT, "it holds a structured array: save its fields one by one");
  if (*text++ != '\'')
    return gt_fail (error, FORMAT, "the header is corrupt: it has no dtype");

  const char *code = text + strspn (text, "<>|=");
  header->swap = (*text == '<' || *text == '>') && *text != NATIVE_ORDER;
  for (header->dtype = GTENSOR_DTYPE_BOOL; header->dtype <= GTENSOR_DTYPE_FLOAT64; header->dtype++)
    if (names_dtype (code, header->dtype))
      return TRUE;

  return gt_fail (error, FORMAT,
                  "its dtype '%.*s' is not a bool, integer or real float of fixed size",
                  (int) MIN (strcspn (text, "'"), 20), text);
}

static gboolean
parse_shape (const char *text, Header *header, GError **error)
{
  gboolean opened = *text == '(';

  /* Python 2 wrote an L after long integers. */
  for (text += opened; g_ascii_isdigit (*(text += strspn (text, " ,L"))); header->rank++)
    {
      if (header->rank == GTENSOR_MAX_RANK)
        return gt_fail (error, FORMAT, "it has more than %d axes", GTENSOR_MAX_RANK);
      header->shape[header->rank] = g_ascii_strtoll (text, (char **) &text, 10);
    }
  return (opened && *text == ')')
         || gt_fail (error, FORMAT, "the header is corrupt: it has no valid shape");
}

static gboolean
parse_header (char *text, Header *header, GError **error)
{
  g_strdelimit (text, "\"", '\'');
  g_strdelimit (text, "\t\r\n", ' ');

  const char *order = find_value (text, "'fortran_order'");
  header->fortran = g_str_has_prefix (order, "True");
  if (!header->fortran && !g_str_has_prefix (order, "False"))
    return gt_fail (error, FORMAT, "the header is corrupt: it has no fortran_order");

  return parse_dtype (find_value (text, "'descr'"), header, error)
         && parse_shape (find_value (text, "'shape'"), header, error);
}

GtensorTensor *
gt_npy_load (GtReader *reader, GError **error)
{
  g_autofree char *text = read_header_text (reader, error);
  Header header = { 0 };
  gint64 stored_shape[GTENSOR_MAX_RANK];

  if (!text || !parse_header (text, &header, error))
    return NULL;

  for (int axis = 0; axis < header.rank; axis++)
    stored_shape[axis] = header.shape[header.fortran ? header.rank - 1 - axis : axis];

  g_autoptr (GtensorTensor) stored =
      gt_reader_array (reader, header.dtype, header.rank, stored_shape, header.swap, error);
  return stored && header.fortran ? gtensor_tensor_transpose (stored, NULL, 0, error)
                                  : g_steal_pointer (&stored);
}

static GString *
format_header (const GtView *layout, gboolean fortran)
{
  int size = gt_dtype_size (layout->dtype);
  GString *header = g_string_new_len (MAGIC "\1\0\0\0", MAGIC_SIZE + 4);

  g_string_append_printf (header, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': %s, }",
                          size == 1 ? '|' : NATIVE_ORDER, dtype_kind (layout->dtype), size,
                          fortran ? "True" : "False", GT_VIEW_SHAPE_TEXT (layout));
  while ((header->len + 1) % ALIGNMENT != 0)
    g_string_append_c (header, ' ');
  g_string_append_c (header, '\n');

  guint16 length = GUINT16_TO_LE (header->len - MAGIC_SIZE - 4);
  memcpy (header->str + MAGIC_SIZE + 2, &length, sizeof length);
  return header;
}

gboolean
gt_npy_save (GtensorTensor *tensor, GtWriter *writer, GError **error)
{
  g_autoptr (GtensorTensor) reversed = gtensor_tensor_transpose (tensor, NULL, 0, error);
  if (!reversed)
    return FALSE;

  const GtView *layout = gt_tensor_layout (tensor);
  gboolean fortran = !gt_view_is_contiguous (layout) && gtensor_tensor_is_contiguous (reversed);
  g_autoptr (GString) header = format_header (layout, fortran);
  g_autoptr (GtensorTensor) stored =
      gt_host_tensor_from (fortran ? reversed : tensor, layout->dtype, error);

  return stored
         && gt_write_header_and_data (writer, header->str, header->len,
                                      gtensor_tensor_get_data (stored), gt_tensor_bytes (stored),
                                      error);
}

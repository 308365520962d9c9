/* Reads a matrix as people type it or export it: a row a line, with spaces, commas or semicolons
 * between the numbers, perhaps in brackets, and with comments. */

#include "gtensor/cli/cli.h"

#include <errno.h>
#include <math.h>

#define fail(error, ...)                                                                           \
  (g_set_error (error, GTENSOR_ERROR, GTENSOR_ERROR_FORMAT, __VA_ARGS__), FALSE)

enum
{
  MAX_FILE_SIZE = 1 << 20,
  MAX_SIDE = 4,
};

typedef struct
{
  int side;
  int count;
  double values[MAX_SIDE * MAX_SIDE];
} Matrix;

static char *
read_text (const char *path, GError **error)
{
  g_autoptr (GString) text = g_string_set_size (g_string_new (NULL), MAX_FILE_SIZE);
  FILE *file = fopen (path, "rb");

  if (!file)
    return fail (error, "%s", g_strerror (errno)), NULL;
  g_string_truncate (text, fread (text->str, 1, MAX_FILE_SIZE, file));
  gboolean read = !ferror (file) || fail (error, "%s", g_strerror (errno));
  fclose (file);
  if (!read)
    return NULL;

  if (text->len == MAX_FILE_SIZE || strlen (text->str) != text->len)
    return fail (error, "it is not a displacement image, a .npy file or a matrix as UTF-8 text"),
           NULL;
  if (strstr (text->str, "Insight Transform File"))
    return fail (
               error,
               "ITK transforms, which work in LPS space, are not supported: give a matrix in RAS"),
           NULL;

  g_string_replace (text, "\ufeff", "", 0);
  g_string_replace (text, "\u2212", "-", 0);
  g_string_replace (text, "\u00a0", " ", 0);
  g_string_replace (text, "\r\n", "\n", 0);
  return g_strdelimit (g_strdup (text->str), "\r", '\n');
}

/* Commas cannot separate numbers in a line where something else does. */
static gboolean
has_decimal_comma (const char *line)
{
  return g_regex_match_simple ("\\d,\\d", line, G_REGEX_RAW, 0)
         && g_regex_match_simple ("\\d(\\s+|\\s*;\\s*)[-+]?\\d", line, G_REGEX_RAW, 0)
         && !strpbrk (line, "[.");
}

static gboolean
parse_line (char *line, Matrix *matrix, GError **error)
{
  static const char separators[] = " \t,;[]\"\x1a";
  int first = matrix->count;
  char *rest;

  /* Excel's note of its separator, and Markdown's fence. */
  if (g_str_has_prefix (line, "sep=") || g_str_has_prefix (line, "```"))
    return TRUE;

  line[strcspn (line, "#%")] = '\0';
  if (has_decimal_comma (line))
    return fail (error, "write numbers with a decimal point, not a comma");

  for (char *word = strtok_r (line, separators, &rest); word;
       word = strtok_r (NULL, separators, &rest))
    {
      char *end;
      double value = g_ascii_strtod (word, &end);

      if (*end || !isfinite (value))
        return fail (error, "'%.40s' is not a finite number; start a comment with #", word);
      if (matrix->count == matrix->side * matrix->side)
        return fail (error, "there are more numbers than a %dx%d matrix has", matrix->side,
                     matrix->side);
      matrix->values[matrix->count++] = value;
    }
  return matrix->count % matrix->side == 0
         || fail (error, "there are %d numbers, and a row needs %d", matrix->count - first,
                  matrix->side);
}

static GtensorTensor *
parse_matrix (const char *text, int dims, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  Matrix matrix = { .side = dims + 1 };

  for (int i = 0; lines[i]; i++)
    if (!parse_line (lines[i], &matrix, error))
      return g_prefix_error (error, "line %d: ", i + 1), NULL;

  gint64 shape[] = { matrix.count / matrix.side, matrix.side };
  if (shape[0] < dims)
    return fail (error, "it has %d rows, and the matrix needs %d or %d", (int) shape[0], dims,
                 dims + 1),
           NULL;
  return gtensor_tensor_new_from_values (matrix.values, matrix.count, shape, 2, error);
}

GtensorTensor *
load_text_matrix (const char *path, int dims, GError **error)
{
  g_autofree char *text = read_text (path, error);
  GtensorTensor *matrix = text ? parse_matrix (text, dims, error) : NULL;

  if (!matrix)
    g_prefix_error (error, "cannot load '%s': ", path);
  return matrix;
}

/* PLY's records as lines of text. One thread finds the lines, and all of them read the numbers. */

#include "gtensor/io/ply.h"
#include "gtensor/math/real.h"

#include <math.h>

enum
{
  LINES_PER_BATCH = 1024,
  MAX_WORD_SIZE = 400, /* the largest double, written out in full */
};

typedef struct
{
  const char *next, *end;
} Span;

typedef struct
{
  const char *start;
  GError *error;
} Batch;

typedef struct
{
  GtPlyHeader *header;
  Span file;
  GArray *batches;
} Text;

static void
skip_spaces (Span *span)
{
  while (span->next < span->end && g_ascii_isspace (*span->next))
    span->next++;
}

static gboolean
starts_with (Span span, const char *prefix)
{
  return (gsize) (span.end - span.next) >= strlen (prefix)
         && memcmp (span.next, prefix, strlen (prefix)) == 0;
}

/* Takes the next line that is not blank, a comment or DOS's end of file. FALSE if there is none. */
static gboolean
take_line (const GtPlyHeader *header, Span *rest, Span *line)
{
  for (skip_spaces (rest); rest->next < rest->end; skip_spaces (rest))
    {
      const char *end = memchr (rest->next, header->line_end, rest->end - rest->next);

      *line = (Span){ rest->next, end ? end : rest->end };
      rest->next = line->end;
      if (*line->next != '#' && *line->next != '\x1a' && !starts_with (*line, "comment"))
        return TRUE;
    }
  return FALSE;
}

static gboolean
take_word (Span *line, char *word)
{
  int length = 0;

  skip_spaces (line);
  for (; line->next < line->end && !g_ascii_isspace (*line->next); line->next++)
    if (length < MAX_WORD_SIZE - 1)
      word[length++] = *line->next ? *line->next : '?';

  /* A word that was cut must not pass for a number. */
  if (length == MAX_WORD_SIZE - 1)
    word[length - 1] = '?';
  word[length] = '\0';
  return length > 0 && *word != '#';
}

/* Integers may be written as 255.0. Those of 64 bits may not survive the way through a double. */
static gboolean
parse_number (const char *word, GtensorDtype dtype, gpointer target)
{
  if ((dtype == GTENSOR_DTYPE_INT64
       && g_ascii_string_to_signed (word, 10, G_MININT64, G_MAXINT64, target, NULL))
      || (dtype == GTENSOR_DTYPE_UINT64
          && g_ascii_string_to_unsigned (word, 10, 0, G_MAXUINT64, target, NULL)))
    return TRUE;

  char *end;
  double value = g_ascii_strtod (word, &end);
  gt_store_real (dtype, target, 0, value);
  if (gt_dtype_is_float (dtype))
    return !*end && isfinite (gt_load_real (dtype, target, 0)) == isfinite (value);
  return !*end && gt_load_real (dtype, target, 0) == value && fabs (value) <= 0x1p53;
}

static gboolean
take_number (Span *line, const GtPlyProperty *property, GtensorDtype dtype, gpointer target,
             GError **error)
{
  char word[MAX_WORD_SIZE];

  if (!take_word (line, word))
    return gt_fail (error, FORMAT, "there is no value for '%.40s'", property->name);
  return parse_number (word, dtype, target)
         || gt_fail (error, FORMAT, "'%.40s' is not a %s, as '%.40s' must be%s", word,
                     gt_ply_type_name (dtype), property->name,
                     strpbrk (word, ",;") ? ": use decimal points, and spaces between values" : "");
}

/* The first vertex to be read also gives the properties their memory. */
static gboolean
parse_vertex (GtPlyHeader *header, Span line, gint64 row, GError **error)
{
  const GtPlyElement *vertices = header->vertices;
  char word[MAX_WORD_SIZE];

  for (guint i = 0; i < vertices->properties->len; i++)
    {
      GtPlyProperty *property = vertices->properties->pdata[i];
      gint64 length = 1;
      GtElement ignored;

      if (property->length_dtype)
        {
          if (!take_number (&line, property, property->length_dtype, &ignored, error))
            return FALSE;
          double claimed = gt_load_real (property->length_dtype, &ignored, 0);
          if (claimed < 0 || claimed > (double) (line.end - line.next))
            return gt_fail (error, FORMAT, "the list '%.40s' has a wrong length", property->name);
          length = (gint64) claimed;
        }
      if (!property->values && !gt_ply_allocate (header, property, length, error))
        return FALSE;
      if (length != property->width)
        property->ragged = true;

      for (gint64 k = 0; k < length; k++)
        if (!take_number (&line, property, property->dtype,
                          length == property->width
                              ? property->data
                                    + (row * length + k) * gt_dtype_size (property->dtype)
                              : (char *) &ignored,
                          error))
          return FALSE;
    }
  return !take_word (&line, word)
         || gt_fail (error, FORMAT, "'%.40s' is one value more than the header declares", word);
}

static gboolean
blame_line (const Text *text, const char *place, GError **error)
{
  gint64 number = 1;

  for (const char *c = text->file.next; c < place; c++)
    number += *c == text->header->line_end;
  g_prefix_error (error, "line %" G_GINT64_FORMAT ": ", number);
  return FALSE;
}

/* After an error, a batch's start is the line that has it. */
static void
parse_batches (const void *data, int64_t begin, int64_t end, int worker)
{
  const Text *text = data;
  const GtPlyElement *vertices = text->header->vertices;

  for (gint64 index = begin; index < end; index++)
    {
      Batch *batch = &g_array_index (text->batches, Batch, index);
      Span rest = { batch->start, text->file.end }, line;

      for (gint64 row = index * LINES_PER_BATCH;
           row < MIN ((index + 1) * LINES_PER_BATCH, vertices->count); row++)
        if (take_line (text->header, &rest, &line)
            && !parse_vertex (text->header, line, row, &batch->error))
          {
            batch->start = line.next;
            return;
          }
    }
}

static gboolean
find_batches (Text *text, GError **error)
{
  const GtPlyHeader *header = text->header;
  Span rest = { text->file.next + header->size, text->file.end }, line;

  for (guint i = 0; i < header->elements->len; i++)
    {
      const GtPlyElement *element = header->elements->pdata[i];

      for (gint64 row = 0; row < element->count && element->properties->len > 0; row++)
        {
          if (!take_line (header, &rest, &line))
            return gt_ply_fail_count (element, row, error);
          if (element == header->vertices && row % LINES_PER_BATCH == 0)
            g_array_append_vals (text->batches, &(Batch){ line.next, NULL }, 1);
        }
    }
  return !take_line (header, &rest, &line) || gt_ply_fail_surplus (error)
         || blame_line (text, line.next, error);
}

static gboolean
allocate_from_first_vertex (const Text *text, GError **error)
{
  const GtPlyElement *vertices = text->header->vertices;
  gint64 file_size = text->file.end - text->file.next;

  if (vertices->count == 0)
    return gt_ply_allocate_all (text->header, error);
  if (vertices->count > file_size / vertices->properties->len)
    return gt_fail (error, FORMAT, "the lines have fewer values than the header declares");

  Span rest = { g_array_index (text->batches, Batch, 0).start, text->file.end }, line = rest;
  take_line (text->header, &rest, &line);
  return parse_vertex (text->header, line, 0, error) || blame_line (text, line.next, error);
}

static void
batch_clear (Batch *batch)
{
  g_clear_error (&batch->error);
}

gboolean
gt_ply_read_text (GtPlyHeader *header, const char *file, gint64 size, GError **error)
{
  g_autoptr (GArray) batches = g_array_new (FALSE, FALSE, sizeof (Batch));
  Text text = { header, { file, file + size }, batches };

  g_array_set_clear_func (batches, (GDestroyNotify) batch_clear);
  if (!find_batches (&text, error) || !allocate_from_first_vertex (&text, error)
      || !gt_host_parallel (batches->len, 1, parse_batches, &text, error))
    return FALSE;

  for (guint i = 0; i < batches->len; i++)
    {
      Batch *batch = &g_array_index (batches, Batch, i);

      if (batch->error)
        {
          g_propagate_error (error, g_steal_pointer (&batch->error));
          return blame_line (&text, batch->start, error);
        }
    }
  return TRUE;
}

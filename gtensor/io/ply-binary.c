/* PLY's packed records. */

#include "gtensor/io/ply.h"
#include "gtensor/math/real.h"

enum
{
  SPLIT_BLOCK = 128 << 10, /* bytes of records that stay cached while each property is taken out */
};

typedef struct
{
  GtPlyHeader *header;
  const char *next, *end;
  gint64 record_size; /* of the current element */
} Records;

static inline void
copy_items (char *target, gint64 target_step, const char *source, gint64 source_step, gint64 count,
            gint64 size)
{
  for (gint64 i = 0; i < count; i++)
    memcpy (target + i * target_step, source + i * source_step, size);
}

void
gt_ply_copy_items (char *target, gint64 target_step, const char *source, gint64 source_step,
                   gint64 count, gint64 size)
{
  if (size == 1)
    copy_items (target, target_step, source, source_step, count, 1);
  else if (size == 4)
    copy_items (target, target_step, source, source_step, count, 4);
  else if (size == 8)
    copy_items (target, target_step, source, source_step, count, 8);
  else
    copy_items (target, target_step, source, source_step, count, size);
}

/* Takes one property out of `count` records, of which the first is vertex `first`. */
static void
store (const Records *records, GtPlyProperty *property, const char *source, gint64 first,
       gint64 count)
{
  int element_size = gt_dtype_size (property->dtype);
  gint64 size = property->width * element_size;
  char *target = property->data + first * size;

  gt_ply_copy_items (target, size, source, records->record_size, count, size);
  if (records->header->swapped)
    gt_swap_bytes (target, count * property->width, element_size);
}

static void
split_records (const void *data, int64_t begin, int64_t end, int worker)
{
  const Records *records = data;
  GPtrArray *properties = records->header->vertices->properties;
  gint64 block = gt_ceil_div (SPLIT_BLOCK, records->record_size);

  for (gint64 first = begin; first < end; first += block)
    {
      const char *source = records->next + first * records->record_size;

      for (guint i = 0; i < properties->len; i++)
        {
          GtPlyProperty *property = properties->pdata[i];

          store (records, property, source, first, MIN (block, end - first));
          source += gt_dtype_size (property->dtype);
        }
    }
}

/* Moves to a property's values and returns how many there are, or -1 if they leave the file. */
static gint64
read_length (Records *records, const GtPlyProperty *property)
{
  int size = gt_dtype_size (property->length_dtype);
  double length = 1;
  GtElement stored;

  if (records->end - records->next < size)
    return -1;
  if (size > 0)
    {
      memcpy (&stored, records->next, size);
      gt_swap_bytes (&stored, 1, records->header->swapped ? size : 1);
      length = gt_load_real (property->length_dtype, &stored, 0);
      records->next += size;
    }

  double room = (double) (records->end - records->next) / gt_dtype_size (property->dtype);
  return length >= 0 && length <= room ? (gint64) length : -1;
}

/* Records with lists have to be followed one by one. */
static gboolean
walk_records (Records *records, const GtPlyElement *element, GError **error)
{
  gboolean wanted = element == records->header->vertices;

  for (gint64 row = 0; row < element->count; row++)
    for (guint i = 0; i < element->properties->len; i++)
      {
        GtPlyProperty *property = element->properties->pdata[i];
        gint64 length = read_length (records, property);

        if (length < 0)
          return gt_ply_fail_count (element, row, error);
        if (wanted && row == 0 && !gt_ply_allocate (records->header, property, length, error))
          return FALSE;

        if (wanted && length == property->width)
          store (records, property, records->next, row, 1);
        else if (wanted)
          property->ragged = true;
        records->next += length * gt_dtype_size (property->dtype);
      }
  return TRUE;
}

/* The size of a record whose lists are empty. */
static gint64
least_record_size (const GtPlyElement *element)
{
  gint64 size = 0;

  for (guint i = 0; i < element->properties->len; i++)
    {
      const GtPlyProperty *property = element->properties->pdata[i];
      size += gt_dtype_size (property->length_dtype ? property->length_dtype : property->dtype);
    }
  return size;
}

static gboolean
read_element (Records *records, const GtPlyElement *element, GError **error)
{
  gint64 size = least_record_size (element);

  if (size > 0 && element->count > (records->end - records->next) / size)
    return gt_ply_fail_count (element, (records->end - records->next) / size, error);

  records->record_size = size;
  if (element->count > 0 && gt_ply_has_lists (element))
    return walk_records (records, element, error);

  if (element == records->header->vertices
      && (!gt_ply_allocate_all (records->header, error)
          || !gt_host_parallel (element->count, gt_ceil_div (SPLIT_BLOCK, size), split_records,
                                records, error)))
    return FALSE;
  records->next += element->count * size;
  return TRUE;
}

gboolean
gt_ply_read_binary (GtPlyHeader *header, const char *file, gint64 size, GError **error)
{
  Records records = { header, file + header->size, file + size, 0 };

  for (guint i = 0; i < header->elements->len; i++)
    if (!read_element (&records, header->elements->pdata[i], error))
      return FALSE;

  /* Some writers add a line end or padding. */
  for (const char *c = records.next; c < records.end; c++)
    if (*c && !g_ascii_isspace (*c))
      return gt_ply_fail_surplus (error);
  return TRUE;
}

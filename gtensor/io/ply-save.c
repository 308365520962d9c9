/* Saves a cloud as binary PLY, in the machine's byte order. */

#include "gtensor/io/ply.h"

enum
{
  BLOCK_SIZE = 256 << 10,
};

static gboolean
fits_int32 (GtensorTensor *wide)
{
  const gint64 *values = gtensor_tensor_get_data (wide);
  gint64 lowest = gtensor_tensor_get_dtype (wide) == GTENSOR_DTYPE_INT64 ? G_MININT32 : 0;
  gboolean fits = TRUE;

  for (gint64 i = 0, count = gtensor_tensor_get_size (wide); i < count; i++)
    fits &= values[i] >= lowest && values[i] <= G_MAXINT32;
  return fits;
}

/* On the CPU, in a type that PLY has. Few programs read 64-bit integers, so those are avoided. */
static GtensorTensor *
storable (GtensorTensor *tensor, GError **error)
{
  GtensorDtype dtype = gtensor_tensor_get_dtype (tensor);

  if (!gt_ply_type_name (dtype))
    dtype = dtype == GTENSOR_DTYPE_BOOL ? GTENSOR_DTYPE_UINT8 : GTENSOR_DTYPE_FLOAT32;

  g_autoptr (GtensorTensor) host = gt_host_tensor_from (tensor, dtype, error);
  if (host && gt_dtype_is_integer (dtype) && gt_dtype_size (dtype) == 8 && fits_int32 (host))
    return gtensor_tensor_astype (host, GTENSOR_DTYPE_INT32, error);
  return g_steal_pointer (&host);
}

/* Part of each record: `size` bytes, from `data` onwards in steps of `step`. */
typedef struct
{
  const char *data;
  gint64 step, size;
} Field;

typedef struct
{
  GString *header;
  GPtrArray *held;
  GArray *fields;
  gint64 record_size;
} Records;

static void
add_field (Records *records, gconstpointer data, gint64 step, gint64 size)
{
  g_array_append_vals (records->fields, &(Field){ data, step, size }, 1);
  records->record_size += size;
}

/* `name` is NULL for the points. An attribute with rows becomes a list. */
static gboolean
add_tensor (Records *records, const char *name, GtensorTensor *tensor, GError **error)
{
  GtensorTensor *stored = storable (tensor, error);
  if (!stored)
    return FALSE;

  const GtView *view = gt_tensor_layout (stored);
  const char *type = gt_ply_type_name (view->dtype);
  gint64 width = view->rank == 2 ? view->shape[1] : 1;
  g_ptr_array_add (records->held, stored);

  if (!name)
    for (int axis = 0; axis < width; axis++)
      g_string_append_printf (records->header, "property %s %c\n", type, 'x' + axis);
  else if (view->rank == 1)
    g_string_append_printf (records->header, "property %s %s\n", type, name);
  else if (width > G_MAXINT32)
    return gt_fail (error, VALUE, "the rows of '%s' are too long for PLY", name);
  else
    {
      const char *length = (const char *) &view->shape[1];

      g_string_append_printf (records->header, "property list int %s %s\n", type, name);
      add_field (records, length + (G_BYTE_ORDER == G_BIG_ENDIAN ? 4 : 0), 0, 4);
    }

  add_field (records, view->data, width * gt_dtype_size (view->dtype),
             width * gt_dtype_size (view->dtype));
  return TRUE;
}

static gboolean
write_records (const Records *records, gint64 count, GtWriter *writer, GError **error)
{
  gint64 shape[] = { gt_ceil_div (BLOCK_SIZE, records->record_size), records->record_size };
  g_autoptr (GtensorTensor) memory = gt_host_tensor_new (GTENSOR_DTYPE_UINT8, 2, shape, error);

  for (gint64 first = 0; memory && first < count; first += shape[0])
    {
      char *block = gtensor_tensor_get_data (memory);
      gint64 rows = MIN (shape[0], count - first);
      gint64 offset = 0;

      for (guint i = 0; i < records->fields->len; i++)
        {
          Field field = g_array_index (records->fields, Field, i);

          gt_ply_copy_items (block + offset, records->record_size, field.data + first * field.step,
                             field.step, rows, field.size);
          offset += field.size;
        }
      if (!gt_writer_write (writer, block, rows * records->record_size, error))
        return FALSE;
    }
  return memory != NULL;
}

gboolean
gt_ply_save (GtensorPointCloud *cloud, GtWriter *writer, GError **error)
{
  GtensorTensor *points = gtensor_point_cloud_get_points (cloud);
  gint64 count = gt_tensor_layout (points)->shape[0];
  g_autoptr (GString) header = g_string_new (NULL);
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (Field));
  Records records = { header, held, fields, 0 };

  g_string_printf (header,
                   "ply\nformat binary_%s_endian 1.0\nelement vertex %" G_GINT64_FORMAT "\n",
                   G_BYTE_ORDER == G_BIG_ENDIAN ? "big" : "little", count);
  if (!add_tensor (&records, NULL, points, error))
    return FALSE;
  for (const char *const *name = gtensor_point_cloud_get_attribute_names (cloud); *name; name++)
    if (!add_tensor (&records, *name, gtensor_point_cloud_get_attribute (cloud, *name), error))
      return FALSE;
  g_string_append (header, "end_header\n");

  return gt_writer_write (writer, header->str, header->len, error)
         && write_records (&records, count, writer, error);
}

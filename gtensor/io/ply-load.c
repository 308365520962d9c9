/* Makes a cloud of a PLY file's vertices. */

#include "gtensor/gtensor-job-private.h"
#include "gtensor/io/ply.h"

gboolean
gt_ply_fail_count (const GtPlyElement *element, gint64 found, GError **error)
{
  return gt_fail (error, FORMAT,
                  "the file is truncated or its header is wrong: element '%.40s' should have "
                  "%" G_GINT64_FORMAT " records, and the file ends after %" G_GINT64_FORMAT,
                  element->name, element->count, found);
}

gboolean
gt_ply_fail_surplus (GError **error)
{
  return gt_fail (error, FORMAT, "the file has more records than its header declares");
}

gboolean
gt_ply_allocate (GtPlyHeader *header, GtPlyProperty *property, gint64 width, GError **error)
{
  gboolean is_list = property->length_dtype != GTENSOR_DTYPE_AUTO;
  gint64 count = header->vertices->count;

  /* If that many values do not fit the file, the first list is longer than others. */
  property->ragged = is_list && (double) count * (double) width > header->list_room;
  property->width = property->ragged ? 0 : width;
  header->list_room -= is_list ? (double) count * (double) property->width : 0;
  property->values = gt_host_tensor_new (property->dtype, is_list ? 2 : 1,
                                         (gint64[]){ count, property->width }, error);
  property->data = property->values ? gtensor_tensor_get_data (property->values) : NULL;
  return property->values != NULL;
}

gboolean
gt_ply_allocate_all (GtPlyHeader *header, GError **error)
{
  const GtPlyElement *vertices = header->vertices;

  for (guint i = 0; i < vertices->properties->len; i++)
    if (!gt_ply_allocate (header, vertices->properties->pdata[i], 1, error))
      return FALSE;
  return TRUE;
}

/* The properties x, y and, if there is one, z. Returns how many, or 0. */
static int
find_axes (const GtPlyElement *vertices, GtPlyProperty **axes, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < vertices->properties->len; i++)
    {
      GtPlyProperty *property = vertices->properties->pdata[i];
      int axis = gt_ply_axis (property->name);

      if (!g_hash_table_add (names, property->name) || (axis >= 0 && axes[axis]))
        return gt_fail (error, FORMAT, "its vertices have two properties '%.40s'", property->name);
      if (axis >= 0 && property->length_dtype != GTENSOR_DTYPE_AUTO)
        return gt_fail (error, FORMAT, "the coordinate '%s' is a list", property->name);
      if (axis >= 0)
        axes[axis] = property;
    }

  if (!axes[0] || !axes[1])
    return gt_fail (error, FORMAT, "its vertices have no properties x and y");
  return axes[2] ? 3 : 2;
}

gboolean
gt_ply_has_lists (const GtPlyElement *element)
{
  for (guint i = 0; i < element->properties->len; i++)
    if (((GtPlyProperty *) element->properties->pdata[i])->length_dtype != GTENSOR_DTYPE_AUTO)
      return TRUE;
  return FALSE;
}

static gboolean
read_records (GtReader *reader, GtPlyHeader *header, GError **error)
{
  GtPlyElement *vertices = header->vertices;

  /* Only the records say how long lists are. */
  if (gt_reader_header_only (reader) && !gt_ply_has_lists (vertices))
    {
      for (guint i = 0; i < vertices->properties->len; i++)
        {
          GtPlyProperty *property = vertices->properties->pdata[i];

          property->values = gt_placeholder_new (property->dtype, &vertices->count, 1, error);
          if (!property->values)
            return FALSE;
        }
      return TRUE;
    }

  header->list_room = 4 * (double) reader->file_size;
  reader->flags &= ~GTENSOR_LOAD_HEADER_ONLY;
  g_autoptr (GtensorTensor) file =
      gt_reader_seek (reader, 0, error)
          ? gt_reader_array (reader, GTENSOR_DTYPE_UINT8, 1, &reader->file_size, FALSE, error)
          : NULL;
  return file
         && (header->is_text ? gt_ply_read_text : gt_ply_read_binary) (
             header, gtensor_tensor_get_data (file), reader->file_size, error);
}

static GtensorTensor *
gather_points (GtReader *reader, GtPlyProperty **axes, int dims, gint64 count, GError **error)
{
  gint64 shape[] = { count, dims };
  GtensorDtype dtype = axes[0]->dtype;

  for (int axis = 1; axis < dims; axis++)
    if (axes[axis]->dtype != dtype)
      dtype = GTENSOR_DTYPE_FLOAT64;
  if (gt_reader_header_only (reader))
    return gt_placeholder_new (dtype, shape, 2, error);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView points = gt_job_new (&job, dtype, 2, shape);
  for (int axis = 0; axis < dims && gt_job_ok (&job); axis++)
    {
      GtView column = gt_view_select (&points, 1, axis);
      gt_job_copy (&job, &column, gt_tensor_layout (axes[axis]->values));
    }
  return gt_job_return (&job, &points, error);
}

GtensorPointCloud *
gt_ply_load (GtReader *reader, GError **error)
{
  g_auto (GtPlyHeader) header = { 0 };
  GtPlyProperty *axes[3] = { NULL };

  if (!gt_ply_read_header (reader, &header, error))
    return NULL;

  int dims = find_axes (header.vertices, axes, error);
  if (dims == 0 || !read_records (reader, &header, error))
    return NULL;

  g_autoptr (GtensorTensor) points =
      gather_points (reader, axes, dims, header.vertices->count, error);
  g_autoptr (GtensorPointCloud) cloud = points ? gtensor_point_cloud_new (points, error) : NULL;
  for (guint i = 0; cloud && i < header.vertices->properties->len; i++)
    {
      GtPlyProperty *property = header.vertices->properties->pdata[i];

      if (gt_ply_axis (property->name) < 0 && !property->ragged
          && !gtensor_point_cloud_set_attribute (cloud, property->name, property->values, error))
        return NULL;
    }
  return g_steal_pointer (&cloud);
}

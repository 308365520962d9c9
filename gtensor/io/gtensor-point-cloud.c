#include "gtensor/io/ply.h"

/**
 * GtensorPointCloud:
 *
 * Points with named attributes, such as colour or intensity: the vertices of a PLY file.
 *
 * Several threads may use a cloud at once while none sets an attribute.
 */

struct _GtensorPointCloud
{
  GObject parent_instance;

  GtensorTensor *points;
  GPtrArray *names; /* in the order of their arrival */
  GHashTable *attributes;
};

G_DEFINE_FINAL_TYPE (GtensorPointCloud, gtensor_point_cloud, G_TYPE_OBJECT)

static void
gtensor_point_cloud_finalize (GObject *object)
{
  GtensorPointCloud *self = GTENSOR_POINT_CLOUD (object);

  g_object_unref (self->points);
  g_ptr_array_unref (self->names);
  g_hash_table_unref (self->attributes);

  G_OBJECT_CLASS (gtensor_point_cloud_parent_class)->finalize (object);
}

static void
gtensor_point_cloud_class_init (GtensorPointCloudClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_point_cloud_finalize;
}

static void
gtensor_point_cloud_init (GtensorPointCloud *self)
{
  self->points = gt_placeholder_new (GTENSOR_DTYPE_FLOAT32, (gint64[]){ 0, 3 }, 2, NULL);
  self->names = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  self->attributes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
}

/**
 * gtensor_point_cloud_new:
 * @points: a tensor of shape (N, 3) or (N, 2), which is shared and not copied
 * @error: return location for an error
 *
 * Makes a cloud with no attributes.
 *
 * Returns: (transfer full): a new cloud
 */
GtensorPointCloud *
gtensor_point_cloud_new (GtensorTensor *points, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (points), NULL);

  const GtView *layout = gt_tensor_layout (points);
  if (layout->rank != 2 || (layout->shape[1] != 2 && layout->shape[1] != 3))
    return gt_fail_null (error, VALUE, "points must have shape (N, 3) or (N, 2), not %s",
                         GT_VIEW_SHAPE_TEXT (layout));

  GtensorPointCloud *self = g_object_new (GTENSOR_TYPE_POINT_CLOUD, NULL);
  g_set_object (&self->points, points);
  return self;
}

static void
release_all (GtensorPointCloud *self)
{
  gtensor_tensor_release (self->points);
  for (guint i = 0; i < self->names->len; i++)
    gtensor_tensor_release (g_hash_table_lookup (self->attributes, self->names->pdata[i]));
}

/**
 * gtensor_point_cloud_load: (constructor)
 * @path: (type filename): a PLY file, text or binary
 * @flags: how to load it
 * @error: return location for an error
 *
 * Loads a file's vertices onto the CPU. Their properties `x`, `y` and `z` are the points, and the
 * others are attributes. Faces, other elements and lists of varying length are left out.
 *
 * Returns: (transfer full): a new cloud
 */
GtensorPointCloud *
gtensor_point_cloud_load (const char *path, GtensorLoadFlags flags, GError **error)
{
  GtensorPointCloud *self = NULL;
  GtensorFileFormat format;

  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GtReader) reader =
      gt_open_and_detect (path, flags & ~GTENSOR_LOAD_MMAP, &format, error);
  if (reader
      && (format == GTENSOR_FILE_FORMAT_PLY || gt_fail (error, FORMAT, "it is not a PLY file")))
    self = gt_ply_load (reader, error);

  if (!self)
    gt_blame_file (error, "load", path);
  else if (flags & GTENSOR_LOAD_HEADER_ONLY)
    release_all (self);
  return self;
}

/**
 * gtensor_point_cloud_save:
 * @self: a cloud whose tensors are on any devices
 * @path: (type filename): a name that ends in `.ply`
 * @error: return location for an error
 *
 * Saves the cloud as binary PLY. An old file is replaced only once the new one is whole.
 *
 * Returns: whether the file was written
 */
gboolean
gtensor_point_cloud_save (GtensorPointCloud *self, const char *path, GError **error)
{
  g_autoptr (GtWriter) writer = NULL;

  g_return_val_if_fail (GTENSOR_IS_POINT_CLOUD (self), FALSE);
  g_return_val_if_fail (path != NULL, FALSE);

  if (gtensor_file_format_for_name (path, NULL) == GTENSOR_FILE_FORMAT_PLY)
    writer = gt_writer_open (path, error);
  else
    gt_fail (error, VALUE, "the name of a point cloud must end in .ply");

  return (writer && gt_ply_save (self, writer, error) && gt_writer_commit (writer, error))
         || gt_blame_file (error, "save", path);
}

/**
 * gtensor_point_cloud_get_points:
 * @self: a cloud
 *
 * Gets the positions.
 *
 * Returns: (transfer none): a tensor with a row for each point
 */
GtensorTensor *
gtensor_point_cloud_get_points (GtensorPointCloud *self)
{
  g_return_val_if_fail (GTENSOR_IS_POINT_CLOUD (self), NULL);

  return self->points;
}

/**
 * gtensor_point_cloud_get_attribute_names:
 * @self: a cloud
 *
 * Gets the names of the attributes, in the order of the file or in which they were set.
 *
 * Returns: (transfer none) (array zero-terminated=1): the names, valid until an attribute is set
 */
const char *const *
gtensor_point_cloud_get_attribute_names (GtensorPointCloud *self)
{
  g_return_val_if_fail (GTENSOR_IS_POINT_CLOUD (self), NULL);

  return (const char *const *) self->names->pdata;
}

/**
 * gtensor_point_cloud_get_attribute:
 * @self: a cloud
 * @name: the name of an attribute
 *
 * Gets an attribute's values.
 *
 * Returns: (transfer none) (nullable): a value or row for each point, or %NULL for an unknown name
 */
GtensorTensor *
gtensor_point_cloud_get_attribute (GtensorPointCloud *self, const char *name)
{
  g_return_val_if_fail (GTENSOR_IS_POINT_CLOUD (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  return g_hash_table_lookup (self->attributes, name);
}

/* A name is written into a header of words and lines. */
static gboolean
check_name (const char *name, GError **error)
{
  gboolean is_word = *name && g_utf8_validate (name, -1, NULL);

  for (const char *c = name; is_word && *c; c = g_utf8_next_char (c))
    is_word = !g_unichar_isspace (g_utf8_get_char (c)) && !g_unichar_iscntrl (g_utf8_get_char (c));

  if (!is_word)
    {
      g_autofree char *escaped = g_strescape (name, NULL);
      return gt_fail (error, VALUE, "an attribute's name must be one word, not '%s'", escaped);
    }
  return gt_ply_axis (name) < 0
         || gt_fail (error, VALUE, "'%s' names a coordinate, so it cannot be an attribute", name);
}

/**
 * gtensor_point_cloud_set_attribute:
 * @self: a cloud
 * @name: a word other than `x`, `y` and `z`
 * @values: a tensor of shape (N) or (N, K) for N points, which is shared and not copied
 * @error: return location for an error
 *
 * Adds or replaces an attribute.
 *
 * Returns: whether it was set
 */
gboolean
gtensor_point_cloud_set_attribute (GtensorPointCloud *self, const char *name, GtensorTensor *values,
                                   GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_POINT_CLOUD (self), FALSE);
  g_return_val_if_fail (name != NULL, FALSE);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (values), FALSE);

  const GtView *layout = gt_tensor_layout (values);
  gint64 count = gt_tensor_layout (self->points)->shape[0];

  if (!check_name (name, error))
    return FALSE;
  if (layout->rank < 1 || layout->rank > 2 || layout->shape[0] != count)
    return gt_fail (error, VALUE,
                    "attribute '%s' needs a value or row for each of %" G_GINT64_FORMAT
                    " points, not shape %s",
                    name, count, GT_VIEW_SHAPE_TEXT (layout));

  if (g_hash_table_insert (self->attributes, g_strdup (name), g_object_ref (values)))
    g_ptr_array_add (self->names, g_strdup (name));
  return TRUE;
}

/* What a scene shows at a point, or on a plane. */

#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtk/gtensor-gtk-scene-private.h"

static gboolean
check_image (GtensorGtkScene *self, GError **error)
{
  return self->base.image || gt_fail (error, VALUE, "the scene has no image");
}

GtAffine
gt_scene_rotation (GtensorGtkScene *self)
{
  GtAffine rotation = GT_AFFINE_IDENTITY;

  for (int axis = self->base.dims == 2 ? 2 : 0; axis < 3; axis++)
    {
      GtAffine turn = gt_affine_rotation (axis, self->angles[axis]);

      rotation = gt_affine_compose (&turn, &rotation);
    }
  return rotation;
}

/**
 * gtensor_gtk_scene_get_rotation:
 * @self: a scene that has an image
 * @error: return location for an error
 *
 * Gets the rotation about the image's centre as a homogeneous matrix. With it as the transform,
 * [method@Gtensor.Resampler.resample_like] turns the image as the views show it.
 *
 * Returns: (transfer full): a 3×3 or 4×4 matrix
 */
GtensorTensor *
gtensor_gtk_scene_get_rotation (GtensorGtkScene *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);

  GtAffine rotation = gt_scene_rotation (self);
  GtVector center = gt_layer_center (&self->base);

  rotation.origin = gt_vector_move (center, gt_affine_map_direction (&rotation, center), -1);
  return check_image (self, error) ? gt_affine_to_tensor (&rotation, self->base.dims, error) : NULL;
}

/**
 * gtensor_gtk_scene_dup_samples:
 * @self: a scene that has an image
 * @error: return location for an error
 *
 * Gets the samples of the frame that is shown.
 *
 * Returns: (transfer full): a view with the spatial axes, and a last one for colours if it has them
 */
GtensorTensor *
gtensor_gtk_scene_dup_samples (GtensorGtkScene *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);

  if (!check_image (self, error))
    return NULL;
  return gtensor_tensor_to (self->base.frame, gtensor_tensor_get_device (self->base.frame), error);
}

/**
 * gtensor_gtk_scene_find_voxel:
 * @self: a scene
 * @point: (array fixed-size=3): a point
 * @n_axes: (out): return location for the length of the result
 *
 * Finds the sample that is nearest to a point.
 *
 * Returns: (array length=n_axes) (transfer full): its index, which is empty outside the image
 */
gint64 *
gtensor_gtk_scene_find_voxel (GtensorGtkScene *self, const double *point, int *n_axes)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);
  g_return_val_if_fail (point != NULL && n_axes != NULL, NULL);

  gint64 *voxel = g_new0 (gint64, 3);
  GtVector index;

  *n_axes = gt_layer_locate (&self->base, gt_vector_from (point), &index) ? self->base.dims : 0;
  for (int axis = 0; axis < *n_axes; axis++)
    voxel[axis] = (gint64) index.at[axis];
  return voxel;
}

/**
 * gtensor_gtk_scene_read_value:
 * @self: a scene
 * @point: (array fixed-size=3): a point
 * @error: return location for an error
 *
 * Reads the image's sample that is nearest to a point, in the frame that is shown.
 *
 * Returns: (transfer full) (nullable): the value or colour, or %NULL outside the image
 */
GtensorTensor *
gtensor_gtk_scene_read_value (GtensorGtkScene *self, const double *point, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);
  g_return_val_if_fail (point != NULL, NULL);

  return gt_layer_read (&self->base, gt_vector_from (point), error);
}

/**
 * gtensor_gtk_scene_read_label:
 * @self: a scene
 * @point: (array fixed-size=3): a point
 * @error: return location for an error
 *
 * Reads the overlay's sample that is nearest to a point.
 *
 * Returns: (transfer full) (nullable): the label, or %NULL where there is no overlay
 */
GtensorTensor *
gtensor_gtk_scene_read_label (GtensorGtkScene *self, const double *point, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);
  g_return_val_if_fail (point != NULL, NULL);

  return gt_layer_read (&self->overlay, gt_vector_from (point), error);
}

static GtensorTensor *
render_image (GtensorGtkScene *self, const GtAffine *plane, int width, int height, GError **error)
{
  double opaque = gt_full_intensity (gtensor_tensor_get_dtype (self->base.frame));
  g_autoptr (GtensorTensor) values =
      gt_layer_interpolate (&self->base, self->order, plane, width, height, error);

  return values ? gt_tone_apply (&self->tone, values, opaque, error) : NULL;
}

static GtensorTensor *
render_overlay (GtensorGtkScene *self, const GtAffine *plane, int width, int height, GError **error)
{
  double last_label = (double) gtensor_tensor_get_shape (self->label_colours, NULL)[0] - 1;
  g_autoptr (GtensorResampler) nearest = g_object_new (GTENSOR_TYPE_RESAMPLER, "order", 0, NULL);
  g_autoptr (GtensorTensor) labels =
      gt_layer_slice (&self->overlay, nearest, plane, width, height, error);
  g_autoptr (GtensorTensor) colours =
      labels ? gtensor_tensor_window (labels, 0, last_label, self->label_colours, NULL, error)
             : NULL;

  return colours ? gtensor_tensor_to (colours, gtensor_device_get_cpu (), error) : NULL;
}

/**
 * gtensor_gtk_scene_render:
 * @self: a scene that has an image
 * @corner: (array fixed-size=3): the point at the centre of the top left pixel
 * @right: (array fixed-size=3): the step from a pixel to the one on its right
 * @down: (array fixed-size=3): the step to the one below it
 * @width: the number of columns
 * @height: the number of rows
 * @overlay: (out) (optional) (nullable): return location for the overlay's RGBA pixels, before its
 *   opacity is applied, or %NULL if there is no overlay
 * @error: return location for an error
 *
 * Makes the pixels of any plane, as a view does.
 *
 * Returns: (transfer full): `(height, width, 3 or 4)` uint8 on the CPU
 */
GtensorTensor *
gtensor_gtk_scene_render (GtensorGtkScene *self, const double *corner, const double *right,
                          const double *down, int width, int height, GtensorTensor **overlay,
                          GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);
  g_return_val_if_fail (corner != NULL && right != NULL && down != NULL, NULL);

  GtAffine plane = { { gt_vector_from (down), gt_vector_from (right) }, gt_vector_from (corner) };
  g_autoptr (GtensorTensor) pixels =
      check_image (self, error) ? render_image (self, &plane, width, height, error) : NULL;

  if (!overlay)
    return g_steal_pointer (&pixels);

  *overlay =
      pixels && self->overlay.image ? render_overlay (self, &plane, width, height, error) : NULL;
  return *overlay || !self->overlay.image ? g_steal_pointer (&pixels) : NULL;
}

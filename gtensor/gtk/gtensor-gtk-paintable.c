#include "gtensor/gtk/gtensor-gtk-paintable.h"

#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtk/pixels.h"

/**
 * GtensorGtkPaintable:
 *
 * Shows a tensor from any device wherever GTK takes a [iface@Gdk.Paintable].
 *
 * Values from `level - window / 2` to `level + window / 2` run through the colour map; a negative
 * window reverses it. RGB and RGBA tensors are windowed channel by channel.
 */

/* The largest picture that Cairo can draw. */
#define MAX_SIDE 32767

struct _GtensorGtkPaintable
{
  GObject parent_instance;

  GtensorTensor *tensor;
  GtTone tone;
  GdkTexture *texture; /* made when first needed */
};

static void paintable_interface_init (GdkPaintableInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GtensorGtkPaintable, gtensor_gtk_paintable, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GDK_TYPE_PAINTABLE, paintable_interface_init))

static int
get_length (GdkPaintable *paintable, int axis)
{
  GtensorTensor *tensor = GTENSOR_GTK_PAINTABLE (paintable)->tensor;

  return tensor ? (int) gtensor_tensor_get_shape (tensor, NULL)[axis] : 0;
}

static int
get_width (GdkPaintable *paintable)
{
  return get_length (paintable, 1);
}

static int
get_height (GdkPaintable *paintable)
{
  return get_length (paintable, 0);
}

static GdkPaintable *
get_current_image (GdkPaintable *paintable)
{
  g_autoptr (GError) error = NULL;
  GdkTexture *texture =
      gtensor_gtk_paintable_get_texture (GTENSOR_GTK_PAINTABLE (paintable), &error);

  if (error)
    g_warning ("cannot show a tensor: %s", error->message);
  return texture ? g_object_ref (GDK_PAINTABLE (texture)) : gdk_paintable_new_empty (0, 0);
}

static void
draw (GdkPaintable *paintable, GdkSnapshot *snapshot, double width, double height)
{
  g_autoptr (GdkPaintable) image = get_current_image (paintable);

  gdk_paintable_snapshot (image, snapshot, width, height);
}

static void
paintable_interface_init (GdkPaintableInterface *iface)
{
  iface->snapshot = draw;
  iface->get_current_image = get_current_image;
  iface->get_intrinsic_width = get_width;
  iface->get_intrinsic_height = get_height;
}

static void
invalidate (GtensorGtkPaintable *self)
{
  g_clear_object (&self->texture);
  gdk_paintable_invalidate_contents (GDK_PAINTABLE (self));
}

static void
gtensor_gtk_paintable_set_property (GObject *object, guint id, const GValue *value,
                                    GParamSpec *spec)
{
  gt_tone_set_property (&GTENSOR_GTK_PAINTABLE (object)->tone, id, value);
  invalidate (GTENSOR_GTK_PAINTABLE (object));
}

static void
gtensor_gtk_paintable_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  gt_tone_get_property (&GTENSOR_GTK_PAINTABLE (object)->tone, id, value);
}

static void
gtensor_gtk_paintable_finalize (GObject *object)
{
  GtensorGtkPaintable *self = GTENSOR_GTK_PAINTABLE (object);

  g_clear_object (&self->tensor);
  g_clear_object (&self->texture);

  G_OBJECT_CLASS (gtensor_gtk_paintable_parent_class)->finalize (object);
}

static void
gtensor_gtk_paintable_class_init (GtensorGtkPaintableClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GParamSpec *properties[GT_TONE_END] = { 0 };

  object_class->set_property = gtensor_gtk_paintable_set_property;
  object_class->get_property = gtensor_gtk_paintable_get_property;
  object_class->finalize = gtensor_gtk_paintable_finalize;

  /**
   * GtensorGtkPaintable:window:
   *
   * The width of the range of values that is shown.
   */

  /**
   * GtensorGtkPaintable:level:
   *
   * The middle of the range of values that is shown.
   */

  /**
   * GtensorGtkPaintable:colormap:
   *
   * The colours of a tensor that has none of its own.
   */
  gt_tone_list_properties (properties);
  g_object_class_install_properties (object_class, GT_TONE_END, properties);
}

static void
gtensor_gtk_paintable_init (GtensorGtkPaintable *self)
{
  self->tone = GT_TONE_DEFAULT;
}

/**
 * gtensor_gtk_paintable_new:
 * @tensor: `(height, width)` values, or `(height, width, 3 or 4)` colours
 * @error: return location for an error
 *
 * Makes a paintable whose window covers the tensor's values.
 *
 * Returns: (transfer full): a new paintable
 */
GtensorGtkPaintable *
gtensor_gtk_paintable_new (GtensorTensor *tensor, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (tensor), NULL);

  g_autoptr (GtensorGtkPaintable) self = g_object_new (GTENSOR_GTK_TYPE_PAINTABLE, NULL);

  if (!gtensor_gtk_paintable_set_tensor (self, tensor, error)
      || !gt_tone_fit (&self->tone, tensor, gtensor_tensor_get_rank (tensor) == 3, error))
    return NULL;
  return g_steal_pointer (&self);
}

static gboolean
check_shape (GtensorTensor *tensor, GError **error)
{
  int rank = 0;
  const gint64 *shape = gtensor_tensor_get_shape (tensor, &rank);

  if (rank != 2 && rank != 3)
    return gt_fail (error, VALUE, "a picture has 2 or 3 axes, not %d", rank);
  if (rank == 3 && shape[2] != 3 && shape[2] != 4)
    return gt_fail (error, VALUE, "a colour has 3 or 4 channels, not %" G_GINT64_FORMAT, shape[2]);
  for (int axis = 0; axis < 2; axis++)
    if (shape[axis] < 1 || shape[axis] > MAX_SIDE)
      return gt_fail (error, VALUE, "a picture's side must be from 1 to %d, not %" G_GINT64_FORMAT,
                      MAX_SIDE, shape[axis]);
  return TRUE;
}

/**
 * gtensor_gtk_paintable_set_tensor:
 * @self: a paintable
 * @tensor: (nullable): `(height, width)` values, or `(height, width, 3 or 4)` colours
 * @error: return location for an error
 *
 * Shows another tensor through the same window. Set a tensor again after writing to it.
 *
 * The paintable keeps its own view of the memory, so @tensor may be released.
 *
 * Returns: whether the tensor can be shown
 */
gboolean
gtensor_gtk_paintable_set_tensor (GtensorGtkPaintable *self, GtensorTensor *tensor, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_PAINTABLE (self), FALSE);
  g_return_val_if_fail (tensor == NULL || GTENSOR_IS_TENSOR (tensor), FALSE);

  GdkPaintable *paintable = GDK_PAINTABLE (self);
  int width = get_width (paintable), height = get_height (paintable);
  g_autoptr (GtensorTensor) view =
      tensor && check_shape (tensor, error)
          ? gtensor_tensor_to (tensor, gtensor_tensor_get_device (tensor), error)
          : NULL;

  if (tensor && !view)
    return FALSE;

  g_set_object (&self->tensor, view);
  invalidate (self);
  if (width != get_width (paintable) || height != get_height (paintable))
    gdk_paintable_invalidate_size (paintable);
  return TRUE;
}

/**
 * gtensor_gtk_paintable_get_texture:
 * @self: a paintable
 * @error: return location for an error
 *
 * Gets the pixels that the paintable now draws, for instance to save or copy them.
 *
 * Returns: (transfer none) (nullable): the texture, or %NULL if there is no tensor
 */
GdkTexture *
gtensor_gtk_paintable_get_texture (GtensorGtkPaintable *self, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_PAINTABLE (self), NULL);

  if (self->tensor && !self->texture)
    {
      double opaque = gt_full_intensity (gtensor_tensor_get_dtype (self->tensor));
      g_autoptr (GtensorTensor) pixels = gt_tone_apply (&self->tone, self->tensor, opaque, error);

      self->texture = pixels ? gt_texture_new (pixels) : NULL;
    }
  return self->texture;
}

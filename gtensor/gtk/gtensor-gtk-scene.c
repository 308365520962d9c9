/* A scene's state. What it shows at a place is in gtensor-gtk-scene-sampling.c. */

#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtk/gtensor-gtk-scene-private.h"

#include <math.h>

/**
 * GtensorGtkScene:
 *
 * An image, its overlay and how they are shown. The [class@GtensorGtk.SliceView]s that share a
 * scene are linked: their planes meet at its cursor and turn with it.
 *
 * Points are three world coordinates, which for a picture are the row, the column and 0. A scene
 * needs no display.
 */

enum
{
  MAX_ORDER = 7,
  MAX_LABEL = 65535,
};

enum
{
  PROP_ORDER = GT_TONE_END,
  PROP_FRAME,
  PROP_OVERLAY_OPACITY,
  PROP_PITCH,
  PROP_ROLL,
  PROP_YAW,
  PROP_N_FRAMES,
  PROP_BUSY,
  N_PROPS,
};

static GParamSpec *properties[N_PROPS];
static guint changed_signal, failed_signal;

G_DEFINE_FINAL_TYPE (GtensorGtkScene, gtensor_gtk_scene, G_TYPE_OBJECT)

void
gt_scene_report (GtensorGtkScene *self, const GError *error)
{
  if (g_signal_has_handler_pending (self, failed_signal, 0, TRUE))
    g_signal_emit (self, failed_signal, 0, error->message);
  else
    g_warning ("%s", error->message);
}

static void
on_prefiltered (GObject *call, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  gboolean succeeded = gtensor_call_run_finish (GTENSOR_CALL (call), result, &error);

  /* The scene has moved on, or is gone. */
  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;

  g_autoptr (GtensorGtkScene) self = g_object_ref (data);
  g_clear_object (&self->prefiltering);
  if (succeeded)
    self->base.spline = g_value_dup_object (gtensor_call_get_result (GTENSOR_CALL (call), 0));
  else
    {
      g_prefix_error (&error, "interpolating linearly: ");
      gt_scene_report (self, error);
    }
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
  g_signal_emit (self, changed_signal, 0);
}

static void
stop_prefiltering (GtensorGtkScene *self)
{
  g_cancellable_cancel (self->prefiltering);
  g_clear_object (&self->prefiltering);
}

static void
renew_spline (GtensorGtkScene *self)
{
  stop_prefiltering (self);
  g_clear_object (&self->base.spline);

  if (self->base.image && self->order > 1 && !gtensor_image_has_labels (self->base.image))
    {
      g_autoptr (GtensorCall) call = gt_layer_new_prefilter_call (&self->base, self->order);

      self->prefiltering = g_cancellable_new ();
      gtensor_call_run_async (call, self->prefiltering, on_prefiltered, self);
    }
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
}

static void
gtensor_gtk_scene_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GtensorGtkScene *self = GTENSOR_GTK_SCENE (object);

  if (id < GT_TONE_END)
    gt_tone_set_property (&self->tone, id, value);
  else if (id == PROP_OVERLAY_OPACITY)
    self->overlay_opacity = g_value_get_double (value);
  else if (id >= PROP_PITCH)
    self->angles[id - PROP_PITCH] = g_value_get_double (value);
  else
    {
      int *setting = id == PROP_ORDER ? &self->order : &self->frame;

      if (*setting == g_value_get_int (value))
        return;
      *setting = g_value_get_int (value);
      gt_layer_choose_frame (&self->base, self->frame);
      gt_layer_choose_frame (&self->overlay, self->frame);
      renew_spline (self);
    }
  g_signal_emit (self, changed_signal, 0);
}

static void
gtensor_gtk_scene_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GtensorGtkScene *self = GTENSOR_GTK_SCENE (object);

  switch (id)
    {
    case PROP_ORDER:
      g_value_set_int (value, self->order);
      break;
    case PROP_FRAME:
      g_value_set_int (value, self->frame);
      break;
    case PROP_OVERLAY_OPACITY:
      g_value_set_double (value, self->overlay_opacity);
      break;
    case PROP_PITCH:
    case PROP_ROLL:
    case PROP_YAW:
      g_value_set_double (value, self->angles[id - PROP_PITCH]);
      break;
    case PROP_N_FRAMES:
      g_value_set_int (value, self->base.n_frames);
      break;
    case PROP_BUSY:
      g_value_set_boolean (value, self->prefiltering != NULL);
      break;
    default:
      gt_tone_get_property (&self->tone, id, value);
    }
}

static void
gtensor_gtk_scene_finalize (GObject *object)
{
  GtensorGtkScene *self = GTENSOR_GTK_SCENE (object);

  stop_prefiltering (self);
  gt_layer_clear (&self->base);
  gt_layer_clear (&self->overlay);
  g_clear_object (&self->label_colours);

  G_OBJECT_CLASS (gtensor_gtk_scene_parent_class)->finalize (object);
}

static GParamSpec *
angle_property (const char *name)
{
  return g_param_spec_double (name, NULL, NULL, -360, 360, 0, GT_PROPERTY_FLAGS);
}

static void
install_properties (GObjectClass *object_class)
{
  /**
   * GtensorGtkScene:window:
   *
   * The width of the range of values that is shown. A negative one reverses the colour map.
   */

  /**
   * GtensorGtkScene:level:
   *
   * The middle of the range of values that is shown.
   */

  /**
   * GtensorGtkScene:colormap:
   *
   * The colours of an image that has none of its own.
   */
  gt_tone_list_properties (properties);

  /**
   * GtensorGtkScene:order:
   *
   * The order of the spline. An image of labels is always shown at order 0.
   */
  properties[PROP_ORDER] =
      g_param_spec_int ("order", NULL, NULL, 0, MAX_ORDER, 1, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkScene:frame:
   *
   * The time point or channel that is shown, with the first axis after the spatial ones fastest.
   */
  properties[PROP_FRAME] =
      g_param_spec_int ("frame", NULL, NULL, 0, G_MAXINT, 0, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkScene:overlay-opacity:
   *
   * How much the overlay hides of the image, from 0 to 1.
   */
  properties[PROP_OVERLAY_OPACITY] =
      g_param_spec_double ("overlay-opacity", NULL, NULL, 0, 1, 0.5, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkScene:pitch:
   *
   * How far the planes are turned about the left-right axis, in degrees.
   */
  properties[PROP_PITCH] = angle_property ("pitch");

  /**
   * GtensorGtkScene:roll:
   *
   * How far the planes are then turned about the posterior-anterior axis.
   */
  properties[PROP_ROLL] = angle_property ("roll");

  /**
   * GtensorGtkScene:yaw:
   *
   * How far the planes are then turned about the inferior-superior axis. Pictures have only this.
   */
  properties[PROP_YAW] = angle_property ("yaw");

  /**
   * GtensorGtkScene:n-frames:
   *
   * The number of time points or channels, or 0 if there is no image.
   */
  properties[PROP_N_FRAMES] = g_param_spec_int ("n-frames", NULL, NULL, 0, G_MAXINT, 0,
                                                G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

  /**
   * GtensorGtkScene:busy:
   *
   * Whether a spline of order 2 or more is being prepared. Meanwhile, slices are linear.
   */
  properties[PROP_BUSY] =
      g_param_spec_boolean ("busy", NULL, NULL, FALSE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
gtensor_gtk_scene_class_init (GtensorGtkSceneClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gtensor_gtk_scene_set_property;
  object_class->get_property = gtensor_gtk_scene_get_property;
  object_class->finalize = gtensor_gtk_scene_finalize;
  install_properties (object_class);

  /**
   * GtensorGtkScene::changed:
   * @self: the scene
   *
   * Emitted when the images, the cursor or a setting has changed.
   */
  changed_signal = g_signal_new ("changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);

  /**
   * GtensorGtkScene::failed:
   * @self: the scene
   * @message: what went wrong
   *
   * Emitted when a spline or a view's slice cannot be made. With no handler, a warning is logged.
   */
  failed_signal = g_signal_new ("failed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
gtensor_gtk_scene_init (GtensorGtkScene *self)
{
  self->tone = GT_TONE_DEFAULT;
  self->order = 1;
  self->overlay_opacity = 0.5;
}

/**
 * gtensor_gtk_scene_new:
 *
 * Makes a scene with no image.
 *
 * Returns: (transfer full): a new scene
 */
GtensorGtkScene *
gtensor_gtk_scene_new (void)
{
  return g_object_new (GTENSOR_GTK_TYPE_SCENE, NULL);
}

static void
swap_layers (GtLayer *a, GtLayer *b)
{
  GtLayer old = *a;

  *a = *b;
  *b = old;
}

/**
 * gtensor_gtk_scene_set_image:
 * @self: a scene
 * @image: (nullable): a picture or volume, on any device
 * @error: return location for an error
 *
 * Shows the first frame of an image, with no overlay, the cursor on its middle sample and a window
 * that covers its values. The scene keeps its own view of the memory, so @image may be released.
 *
 * Returns: whether the image can be shown; if not, nothing has changed
 */
gboolean
gtensor_gtk_scene_set_image (GtensorGtkScene *self, GtensorImage *image, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), FALSE);
  g_return_val_if_fail (image == NULL || GTENSOR_IS_IMAGE (image), FALSE);

  g_auto (GtLayer) layer = { 0 };
  GtVector middle;

  if (image
      && !(gt_layer_init (&layer, image, TRUE, error)
           && gt_tone_fit (&self->tone, layer.frame, layer.is_colour, error)))
    return FALSE;

  gt_layer_locate (&layer, gt_layer_center (&layer), &middle);
  self->cursor = gt_affine_map_point (&layer.to_world, middle);
  self->frame = 0;
  swap_layers (&self->base, &layer);
  gt_layer_clear (&self->overlay);

  g_object_freeze_notify (G_OBJECT (self));
  renew_spline (self);
  g_object_notify_by_pspec (G_OBJECT (self), properties[GT_TONE_WINDOW]);
  g_object_notify_by_pspec (G_OBJECT (self), properties[GT_TONE_LEVEL]);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_FRAME]);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_N_FRAMES]);
  g_object_thaw_notify (G_OBJECT (self));
  g_signal_emit (self, changed_signal, 0);
  return TRUE;
}

static GtensorTensor *
colour_labels (GtensorTensor *labels, GError **error)
{
  double lowest = 0, highest = 1;

  if (gtensor_tensor_get_dtype (labels) != GTENSOR_DTYPE_BOOL
      && !gtensor_tensor_finite_range (labels, &lowest, &highest, error))
    return NULL;
  if (highest > MAX_LABEL)
    return gt_fail_null (error, VALUE, "an overlay's labels must be at most %d, not %g", MAX_LABEL,
                         highest);

  g_autoptr (GtensorTensor) colours =
      gt_label_colours_new ((int) MAX (ceil (highest), 1) + 1, error);
  return colours ? gtensor_tensor_to (colours, gtensor_tensor_get_device (labels), error) : NULL;
}

/**
 * gtensor_gtk_scene_set_overlay:
 * @self: a scene that has an image
 * @overlay: (nullable): a mask, or labels up to 65535, on any grid and device
 * @error: return location for an error
 *
 * Tints the places where the overlay's nearest label is positive, each label in its own colour.
 *
 * Returns: whether the overlay can be shown; if not, nothing has changed
 */
gboolean
gtensor_gtk_scene_set_overlay (GtensorGtkScene *self, GtensorImage *overlay, GError **error)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), FALSE);
  g_return_val_if_fail (overlay == NULL || GTENSOR_IS_IMAGE (overlay), FALSE);

  g_auto (GtLayer) layer = { 0 };
  g_autoptr (GtensorTensor) colours = NULL;

  if (overlay)
    {
      if (!self->base.image)
        return gt_fail (error, VALUE, "an overlay needs an image to lie on");
      if (gtensor_image_get_spatial_dims (overlay) != self->base.dims)
        return gt_fail (error, VALUE, "the overlay has %d spatial axes, but the image has %d",
                        gtensor_image_get_spatial_dims (overlay), self->base.dims);
      if (gt_layer_init (&layer, overlay, FALSE, error))
        colours = colour_labels (gtensor_image_get_tensor (overlay), error);
      if (!colours)
        return FALSE;
    }

  gt_layer_choose_frame (&layer, self->frame);
  swap_layers (&self->overlay, &layer);
  g_set_object (&self->label_colours, colours);
  g_signal_emit (self, changed_signal, 0);
  return TRUE;
}

/**
 * gtensor_gtk_scene_set_cursor:
 * @self: a scene
 * @point: (array fixed-size=3): a point
 *
 * Moves the cursor to a point, or if that is outside the image, to the nearest place inside.
 */
void
gtensor_gtk_scene_set_cursor (GtensorGtkScene *self, const double *point)
{
  g_return_if_fail (GTENSOR_GTK_IS_SCENE (self));
  g_return_if_fail (point != NULL);

  GtVector index = gt_affine_map_point (&self->base.to_index, gt_vector_from (point));

  for (int axis = 0; axis < 3; axis++)
    index.at[axis] = fmin (fmax (index.at[axis], 0), self->base.shape.at[axis] - 1);
  self->cursor = gt_affine_map_point (&self->base.to_world, index);
  g_signal_emit (self, changed_signal, 0);
}

/**
 * gtensor_gtk_scene_get_cursor:
 * @self: a scene
 *
 * Gets the point where the views' planes meet.
 *
 * Returns: (array fixed-size=3) (transfer full): the point
 */
double *
gtensor_gtk_scene_get_cursor (GtensorGtkScene *self)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SCENE (self), NULL);

  return gt_vector_dup (self->cursor);
}

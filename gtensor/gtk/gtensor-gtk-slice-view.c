/* A slice view's properties and geometry. Drawing and input have their own files. */

#include "gtensor/gtk/gtensor-gtk-enum-types.h"
#include "gtensor/gtk/gtensor-gtk-slice-view-private.h"

#include <math.h>

/**
 * GtensorGtkSliceView:
 *
 * Shows the plane through a [class@GtensorGtk.Scene]'s cursor, in true proportions.
 *
 * | Mouse | Keys | |
 * |---|---|---|
 * | Drag | Arrows | Move the cursor |
 * | Scroll | Page Up, Page Down | Go through the slices |
 * | Ctrl and scroll, or pinch | + and - | Zoom |
 * | Drag with the middle button or Shift | Shift and arrows | Pan |
 * | Drag with the secondary button | | Change the window and level |
 * | | 0 | Fit the image |
 *
 * Its CSS node is named `sliceview`.
 */

enum
{
  PROP_SCENE = 1,
  PROP_PLANE,
  PROP_ZOOM,
  PROP_PAN_X,
  PROP_PAN_Y,
  PROP_MIRRORED,
  PROP_SHOW_CURSOR,
  PROP_SHOW_LABELS,
  N_PROPS,
};

enum
{
  MINIMUM_SIZE = 64,
  NATURAL_SIZE = 384,
};

static const gsize offsets[N_PROPS] = {
  [PROP_ZOOM] = offsetof (GtensorGtkSliceView, zoom),
  [PROP_PAN_X] = offsetof (GtensorGtkSliceView, pan_x),
  [PROP_PAN_Y] = offsetof (GtensorGtkSliceView, pan_y),
  [PROP_MIRRORED] = offsetof (GtensorGtkSliceView, mirrored),
  [PROP_SHOW_CURSOR] = offsetof (GtensorGtkSliceView, show_cursor),
  [PROP_SHOW_LABELS] = offsetof (GtensorGtkSliceView, show_labels),
};

G_DEFINE_FINAL_TYPE (GtensorGtkSliceView, gtensor_gtk_slice_view, GTK_TYPE_WIDGET)

/* Right, down and the direction of Page Up, before the rotation. */
static GtAffine
get_directions (GtensorGtkSliceView *self)
{
  const GtVector x = { { 1, 0, 0 } }, y = { { 0, 1, 0 } }, z = { { 0, 0, 1 } };
  GtVector across = gt_vector_scale (x, self->mirrored ? -1 : 1);

  if (self->scene->base.dims == 2)
    return (GtAffine){ .axes = { y, x, z } };
  if (self->plane == GTENSOR_GTK_PLANE_AXIAL)
    return (GtAffine){ .axes = { across, gt_vector_scale (y, -1), z } };
  if (self->plane == GTENSOR_GTK_PLANE_CORONAL)
    return (GtAffine){ .axes = { across, gt_vector_scale (z, -1), y } };
  return (GtAffine){ .axes = { y, gt_vector_scale (z, -1), x } };
}

/* All planes of a volume fit its longest side, so that linked views have one scale. */
static double
fitting_scale (const GtLayer *layer, const GtAffine *directions, int width, int height)
{
  double across = gt_layer_extent (layer, directions->axes[0]);
  double down = gt_layer_extent (layer, directions->axes[1]);

  if (layer->dims == 3)
    across = down = fmax (fmax (across, down), gt_layer_extent (layer, directions->axes[2]));
  return fmax (across / MAX (width, 1), down / MAX (height, 1));
}

GtCamera
gt_slice_view_camera (GtensorGtkSliceView *self)
{
  const GtLayer *layer = &self->scene->base;
  int width = gtk_widget_get_width (GTK_WIDGET (self));
  int height = gtk_widget_get_height (GTK_WIDGET (self));
  GtAffine upright = get_directions (self), rotation = gt_scene_rotation (self->scene);
  GtAffine turned = gt_affine_compose (&rotation, &upright);
  GtCamera camera = {
    .right = turned.axes[0],
    .down = turned.axes[1],
    .normal = turned.axes[2],
    .scale = fitting_scale (layer, &upright, width, height) / self->zoom,
  };
  GtVector center = gt_layer_center (layer);
  GtVector offset =
      GT_VECTOR (self->pan_x - camera.scale * width / 2, self->pan_y - camera.scale * height / 2,
                 gt_vector_dot (gt_vector_move (self->scene->cursor, center, -1), camera.normal));

  turned.origin = center;
  camera.origin = gt_affine_map_point (&turned, offset);
  return camera;
}

GtVector
gt_camera_point_at (const GtCamera *camera, double x, double y)
{
  return gt_vector_move (gt_vector_move (camera->origin, camera->right, x * camera->scale),
                         camera->down, y * camera->scale);
}

static void
invalidate (GtensorGtkSliceView *self)
{
  self->is_stale = TRUE;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
set_scene (GtensorGtkSliceView *self, GtensorGtkScene *scene)
{
  g_autoptr (GtensorGtkScene) old = self->scene;

  if (old)
    g_signal_handlers_disconnect_by_func (old, invalidate, self);
  self->scene = scene ? g_object_ref (scene) : gtensor_gtk_scene_new ();
  g_signal_connect_object (self->scene, "changed", G_CALLBACK (invalidate), self,
                           G_CONNECT_SWAPPED);
}

static void
gtensor_gtk_slice_view_set_property (GObject *object, guint id, const GValue *value,
                                     GParamSpec *spec)
{
  GtensorGtkSliceView *self = GTENSOR_GTK_SLICE_VIEW (object);

  if (id == PROP_SCENE)
    set_scene (self, g_value_get_object (value));
  else if (id == PROP_PLANE)
    self->plane = g_value_get_enum (value);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    G_STRUCT_MEMBER (double, self, offsets[id]) = g_value_get_double (value);
  else
    G_STRUCT_MEMBER (gboolean, self, offsets[id]) = g_value_get_boolean (value);
  invalidate (self);
}

static void
gtensor_gtk_slice_view_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GtensorGtkSliceView *self = GTENSOR_GTK_SLICE_VIEW (object);

  if (id == PROP_SCENE)
    g_value_set_object (value, self->scene);
  else if (id == PROP_PLANE)
    g_value_set_enum (value, self->plane);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, G_STRUCT_MEMBER (double, self, offsets[id]));
  else
    g_value_set_boolean (value, G_STRUCT_MEMBER (gboolean, self, offsets[id]));
}

static void
gtensor_gtk_slice_view_finalize (GObject *object)
{
  GtensorGtkSliceView *self = GTENSOR_GTK_SLICE_VIEW (object);

  g_clear_object (&self->scene);
  g_clear_object (&self->slice);
  g_clear_object (&self->overlay);

  G_OBJECT_CLASS (gtensor_gtk_slice_view_parent_class)->finalize (object);
}

static void
gtensor_gtk_slice_view_measure (GtkWidget *widget, GtkOrientation orientation, int for_size,
                                int *minimum, int *natural, int *minimum_baseline,
                                int *natural_baseline)
{
  *minimum = MINIMUM_SIZE;
  *natural = NATURAL_SIZE;
}

static void
gtensor_gtk_slice_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  invalidate (GTENSOR_GTK_SLICE_VIEW (widget));
}

static void
install_properties (GObjectClass *object_class)
{
  GParamSpec *properties[N_PROPS] = { 0 };

  /**
   * GtensorGtkSliceView:scene:
   *
   * What the view shows. It has a scene of its own until it is given one.
   */
  properties[PROP_SCENE] =
      g_param_spec_object ("scene", NULL, NULL, GTENSOR_GTK_TYPE_SCENE, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:plane:
   *
   * The direction from which a volume is seen. The scene's rotation makes it oblique.
   */
  properties[PROP_PLANE] = g_param_spec_enum ("plane", NULL, NULL, GTENSOR_GTK_TYPE_PLANE,
                                              GTENSOR_GTK_PLANE_AXIAL, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:zoom:
   *
   * The magnification. At 1 the whole image fits.
   */
  properties[PROP_ZOOM] =
      g_param_spec_double ("zoom", NULL, NULL, GT_MIN_ZOOM, GT_MAX_ZOOM, 1, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:pan-x:
   *
   * How far the middle of the view is to the right of the image's centre, in world units.
   */
  properties[PROP_PAN_X] =
      g_param_spec_double ("pan-x", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:pan-y:
   *
   * How far the middle of the view is below the image's centre, in world units.
   */
  properties[PROP_PAN_Y] =
      g_param_spec_double ("pan-y", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:mirrored:
   *
   * Whether the subject's right is on the left, as radiologists have it.
   */
  properties[PROP_MIRRORED] =
      g_param_spec_boolean ("mirrored", NULL, NULL, FALSE, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:show-cursor:
   *
   * Whether a crosshair marks the scene's cursor.
   */
  properties[PROP_SHOW_CURSOR] =
      g_param_spec_boolean ("show-cursor", NULL, NULL, TRUE, GT_PROPERTY_FLAGS);

  /**
   * GtensorGtkSliceView:show-labels:
   *
   * Whether the edges of a volume's view name the nearest anatomical direction.
   */
  properties[PROP_SHOW_LABELS] =
      g_param_spec_boolean ("show-labels", NULL, NULL, TRUE, GT_PROPERTY_FLAGS);

  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
gtensor_gtk_slice_view_class_init (GtensorGtkSliceViewClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = gtensor_gtk_slice_view_set_property;
  object_class->get_property = gtensor_gtk_slice_view_get_property;
  object_class->finalize = gtensor_gtk_slice_view_finalize;
  install_properties (object_class);

  widget_class->measure = gtensor_gtk_slice_view_measure;
  widget_class->size_allocate = gtensor_gtk_slice_view_size_allocate;
  widget_class->snapshot = gt_slice_view_draw;
  gtk_widget_class_set_css_name (widget_class, "sliceview");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);

  /**
   * GtensorGtkSliceView::pointer-moved:
   * @self: the view
   *
   * Emitted when the pointer moves over the view or leaves it. See
   * [method@GtensorGtk.SliceView.get_pointer].
   */
  g_signal_new ("pointer-moved", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
gtensor_gtk_slice_view_init (GtensorGtkSliceView *self)
{
  self->zoom = 1;
  self->show_cursor = self->show_labels = TRUE;
  set_scene (self, NULL);

  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (invalidate), NULL);
  gt_slice_view_add_controllers (self);
}

/**
 * gtensor_gtk_slice_view_new:
 * @scene: (nullable): the scene to show, or %NULL for a new one
 * @plane: the direction from which to see it
 *
 * Makes a view.
 *
 * Returns: a new view
 */
GtkWidget *
gtensor_gtk_slice_view_new (GtensorGtkScene *scene, GtensorGtkPlane plane)
{
  return g_object_new (GTENSOR_GTK_TYPE_SLICE_VIEW, "scene", scene, "plane", plane, NULL);
}

/**
 * gtensor_gtk_slice_view_get_scene:
 * @self: a view
 *
 * Gets what the view shows.
 *
 * Returns: (transfer none): the scene
 */
GtensorGtkScene *
gtensor_gtk_slice_view_get_scene (GtensorGtkSliceView *self)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SLICE_VIEW (self), NULL);

  return self->scene;
}

/**
 * gtensor_gtk_slice_view_get_point_at:
 * @self: a view
 * @x: the distance from the widget's left edge
 * @y: the distance from its top edge
 *
 * Finds the point of the world that is shown at a place.
 *
 * Returns: (array fixed-size=3) (transfer full) (nullable): the point, or %NULL with no image
 */
double *
gtensor_gtk_slice_view_get_point_at (GtensorGtkSliceView *self, double x, double y)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SLICE_VIEW (self), NULL);

  if (!self->scene->base.image)
    return NULL;

  GtCamera camera = gt_slice_view_camera (self);
  return gt_vector_dup (gt_camera_point_at (&camera, x, y));
}

/**
 * gtensor_gtk_slice_view_get_pointer:
 * @self: a view
 *
 * Finds the point under the pointer. [method@GtensorGtk.Scene.find_voxel] gives its voxel.
 *
 * Returns: (array fixed-size=3) (transfer full) (nullable): the point, or %NULL if the pointer is
 *   elsewhere or there is no image
 */
double *
gtensor_gtk_slice_view_get_pointer (GtensorGtkSliceView *self)
{
  g_return_val_if_fail (GTENSOR_GTK_IS_SLICE_VIEW (self), NULL);

  return self->has_pointer
             ? gtensor_gtk_slice_view_get_point_at (self, self->pointer_x, self->pointer_y)
             : NULL;
}

/* What the mouse, touch and keys do to a slice view. */

#include "gtensor/gtk/gtensor-gtk-slice-view-private.h"

#include <math.h>

#define ZOOM_STEP 1.25
#define PAN_STEP 24
/* Dragging this far changes the window by a factor of e, or the level by one window. */
#define TONE_DISTANCE 300
/* How far a touchpad scrolls for one click of a wheel. */
#define PIXELS_PER_CLICK 12

static gboolean
has_image (GtensorGtkSliceView *self)
{
  return self->scene->base.image != NULL;
}

static void
pan_by (GtensorGtkSliceView *self, double x, double y)
{
  double scale = gt_slice_view_camera (self).scale;

  g_object_set (self, "pan-x", self->pan_x + x * scale, "pan-y", self->pan_y + y * scale, NULL);
}

/* Keeps what is at (x, y) in its place. */
static void
zoom_about (GtensorGtkSliceView *self, double factor, double x, double y)
{
  double zoom = CLAMP (self->zoom * factor, GT_MIN_ZOOM, GT_MAX_ZOOM);
  double share = 1 - self->zoom / zoom;

  pan_by (self, share * (x - gtk_widget_get_width (GTK_WIDGET (self)) / 2.0),
          share * (y - gtk_widget_get_height (GTK_WIDGET (self)) / 2.0));
  g_object_set (self, "zoom", zoom, NULL);
}

static void
zoom_about_cursor (GtensorGtkSliceView *self, double factor)
{
  GtCamera camera = gt_slice_view_camera (self);
  GtVector offset = gt_vector_move (self->scene->cursor, camera.origin, -1);

  zoom_about (self, factor, gt_vector_dot (offset, camera.right) / camera.scale,
              gt_vector_dot (offset, camera.down) / camera.scale);
}

static void
step_cursor (GtensorGtkSliceView *self, GtVector direction, double samples)
{
  double distance = samples * gt_layer_step (&self->scene->base, direction);

  gtensor_gtk_scene_set_cursor (self->scene,
                                gt_vector_move (self->scene->cursor, direction, distance).at);
}

static void
change_tone (GtensorGtkSliceView *self, double x, double y)
{
  GtTone tone = self->scene->tone;

  g_object_set (self->scene, "window", tone.window * exp (x / TONE_DISTANCE), "level",
                tone.level + fabs (tone.window) * y / TONE_DISTANCE, NULL);
}

static void
on_drag (GtensorGtkSliceView *self, double offset_x, double offset_y, GtkGestureDrag *drag)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (drag));
  GdkModifierType held = gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (drag));
  double x = offset_x - self->dragged_x, y = offset_y - self->dragged_y;

  self->dragged_x = offset_x;
  self->dragged_y = offset_y;
  if (!has_image (self))
    return;

  if (button == GDK_BUTTON_SECONDARY)
    change_tone (self, x, y);
  else if (button == GDK_BUTTON_MIDDLE || held & GDK_SHIFT_MASK)
    pan_by (self, -x, -y);
  else if (gtk_gesture_drag_get_start_point (drag, &x, &y))
    {
      GtCamera camera = gt_slice_view_camera (self);

      gtensor_gtk_scene_set_cursor (self->scene,
                                    gt_camera_point_at (&camera, x + offset_x, y + offset_y).at);
    }
}

static void
on_drag_begin (GtensorGtkSliceView *self, double x, double y, GtkGestureDrag *drag)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  self->dragged_x = self->dragged_y = 0;
  on_drag (self, 0, 0, drag);
}

static void
on_pinch_begin (GtensorGtkSliceView *self)
{
  self->pinched = 1;
}

static void
on_pinch (GtensorGtkSliceView *self, double factor, GtkGesture *pinch)
{
  double x = 0, y = 0;

  if (has_image (self) && factor > 0 && gtk_gesture_get_bounding_box_center (pinch, &x, &y))
    {
      zoom_about (self, factor / self->pinched, x, y);
      self->pinched = factor;
    }
}

static gboolean
on_scroll (GtensorGtkSliceView *self, double x, double y, GtkEventControllerScroll *scroll)
{
  GdkModifierType held =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (scroll));
  gboolean is_wheel = gtk_event_controller_scroll_get_unit (scroll) == GDK_SCROLL_UNIT_WHEEL;
  double clicks = is_wheel ? -y : -y / PIXELS_PER_CLICK;

  if (!has_image (self))
    return GDK_EVENT_PROPAGATE;

  if (held & GDK_CONTROL_MASK || self->scene->base.dims == 2)
    zoom_about (self, pow (ZOOM_STEP, clicks), self->pointer_x, self->pointer_y);
  else
    {
      self->scrolled = modf (self->scrolled + clicks, &clicks);
      step_cursor (self, gt_slice_view_camera (self).normal, clicks);
    }
  return GDK_EVENT_STOP;
}

static void
follow_arrow (GtensorGtkSliceView *self, int x, int y, GdkModifierType held)
{
  GtCamera camera = gt_slice_view_camera (self);

  if (held & GDK_SHIFT_MASK)
    pan_by (self, x * PAN_STEP, y * PAN_STEP);
  else
    step_cursor (self, x ? camera.right : camera.down, x + y);
}

static gboolean
on_key (GtensorGtkSliceView *self, guint key, guint code, GdkModifierType held)
{
  if (!has_image (self) || held & (GDK_CONTROL_MASK | GDK_ALT_MASK))
    return GDK_EVENT_PROPAGATE;

  if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    follow_arrow (self, key == GDK_KEY_Left ? -1 : 1, 0, held);
  else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    follow_arrow (self, 0, key == GDK_KEY_Up ? -1 : 1, held);
  else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
    step_cursor (self, gt_slice_view_camera (self).normal, key == GDK_KEY_Page_Up ? 1 : -1);
  else if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
    zoom_about_cursor (self, ZOOM_STEP);
  else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
    zoom_about_cursor (self, 1 / ZOOM_STEP);
  else if (key == GDK_KEY_0 || key == GDK_KEY_KP_0)
    g_object_set (self, "zoom", 1.0, "pan-x", 0.0, "pan-y", 0.0, NULL);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
on_motion (GtensorGtkSliceView *self, double x, double y)
{
  self->has_pointer = TRUE;
  self->pointer_x = x;
  self->pointer_y = y;
  g_signal_emit_by_name (self, "pointer-moved");
}

static void
on_leave (GtensorGtkSliceView *self)
{
  self->has_pointer = FALSE;
  g_signal_emit_by_name (self, "pointer-moved");
}

static gpointer
add (GtensorGtkSliceView *self, gpointer controller)
{
  gtk_widget_add_controller (GTK_WIDGET (self), controller);
  return controller;
}

void
gt_slice_view_add_controllers (GtensorGtkSliceView *self)
{
  gpointer drag = add (self, gtk_gesture_drag_new ());
  gpointer pinch = add (self, gtk_gesture_zoom_new ());
  gpointer motion = add (self, gtk_event_controller_motion_new ());
  gpointer keys = add (self, gtk_event_controller_key_new ());
  gpointer scroll =
      add (self, gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL));

  gtk_gesture_single_set_button (drag, 0);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag), self);
  g_signal_connect_swapped (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (on_pinch), self);
  g_signal_connect_swapped (motion, "enter", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (on_leave), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
}

/* Drawing a slice view: the slice, its overlay, the crosshair and the directions' names. */

#include "gtensor/gtk/gtensor-gtk-slice-view-private.h"

#include <math.h>

enum
{
  CROSSHAIR_GAP = 8,
  LABEL_MARGIN = 6,
};

static const GdkRGBA black = { 0, 0, 0, 1 };
static const GdkRGBA crosshair_colour = { 0.35F, 0.75F, 1, 0.7F };
static const GdkRGBA label_colour = { 1, 0.85F, 0.35F, 1 };

/* One sample for each pixel of the screen, so that GTK scales nothing. */
static void
renew_textures (GtensorGtkSliceView *self, const GtCamera *camera)
{
  GtkWidget *widget = GTK_WIDGET (self);
  int density = gtk_widget_get_scale_factor (widget);
  GtVector corner = gt_camera_point_at (camera, 0.5 / density, 0.5 / density);
  GtVector right = gt_vector_scale (camera->right, camera->scale / density);
  GtVector down = gt_vector_scale (camera->down, camera->scale / density);
  g_autoptr (GError) error = NULL;
  g_autoptr (GtensorTensor) overlay = NULL;
  g_autoptr (GtensorTensor) slice = gtensor_gtk_scene_render (
      self->scene, corner.at, right.at, down.at, density * gtk_widget_get_width (widget),
      density * gtk_widget_get_height (widget), &overlay, &error);

  self->slice = slice ? gt_texture_new (slice) : NULL;
  self->overlay = overlay ? gt_texture_new (overlay) : NULL;
  if (error)
    gt_scene_report (self->scene, error);
}

static void
draw_line (GtkSnapshot *snapshot, double left, double top, double right, double bottom)
{
  if (right > left && bottom > top)
    gtk_snapshot_append_color (snapshot, &crosshair_colour,
                               &GRAPHENE_RECT_INIT (left, top, right - left, bottom - top));
}

static void
draw_crosshair (GtkSnapshot *snapshot, const GtCamera *camera, GtVector cursor,
                graphene_size_t size)
{
  GtVector offset = gt_vector_move (cursor, camera->origin, -1);
  double x = floor (gt_vector_dot (offset, camera->right) / camera->scale);
  double y = floor (gt_vector_dot (offset, camera->down) / camera->scale);

  draw_line (snapshot, 0, y, x - CROSSHAIR_GAP, y + 1);
  draw_line (snapshot, x + 1 + CROSSHAIR_GAP, y, size.width, y + 1);
  draw_line (snapshot, x, 0, x + 1, y - CROSSHAIR_GAP);
  draw_line (snapshot, x, y + 1 + CROSSHAIR_GAP, x + 1, size.height);
}

static const char *
name_direction (GtVector direction)
{
  static const char *const names[3][2] = { { "L", "R" }, { "P", "A" }, { "I", "S" } };
  int nearest = 0;

  for (int axis = 1; axis < 3; axis++)
    if (fabs (direction.at[axis]) > fabs (direction.at[nearest]))
      nearest = axis;
  return names[nearest][direction.at[nearest] > 0];
}

/* Labels the edge that lies `x` to the right and `y` down, where one is 0 and the other 1 or -1. */
static void
draw_label (GtkWidget *widget, GtkSnapshot *snapshot, const GtCamera *camera, int x, int y)
{
  GtVector direction = gt_vector_move (gt_vector_scale (camera->right, x), camera->down, y);
  g_autoptr (PangoLayout) text =
      gtk_widget_create_pango_layout (widget, name_direction (direction));
  int width = 0, height = 0;

  pango_layout_get_pixel_size (text, &width, &height);
  int left = (gtk_widget_get_width (widget) - width) * (1 + x) / 2 - x * LABEL_MARGIN;
  int top = (gtk_widget_get_height (widget) - height) * (1 + y) / 2 - y * LABEL_MARGIN;

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (left, top));
  gtk_snapshot_append_color (snapshot, &black, &GRAPHENE_RECT_INIT (-2, 0, width + 4, height));
  gtk_snapshot_append_layout (snapshot, text, &label_colour);
  gtk_snapshot_restore (snapshot);
}

void
gt_slice_view_draw (GtkWidget *widget, GtkSnapshot *snapshot)
{
  GtensorGtkSliceView *self = GTENSOR_GTK_SLICE_VIEW (widget);
  graphene_rect_t bounds =
      GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget), gtk_widget_get_height (widget));
  gboolean is_stale = self->is_stale;

  if (is_stale)
    {
      g_clear_object (&self->slice);
      g_clear_object (&self->overlay);
      self->is_stale = FALSE;
    }
  gtk_snapshot_append_color (snapshot, &black, &bounds);
  if (!self->scene->base.image || bounds.size.width < 1 || bounds.size.height < 1)
    return;

  GtCamera camera = gt_slice_view_camera (self);
  if (is_stale)
    renew_textures (self, &camera);
  if (self->slice)
    gtk_snapshot_append_texture (snapshot, self->slice, &bounds);
  if (self->overlay)
    {
      gtk_snapshot_push_opacity (snapshot, self->scene->overlay_opacity);
      gtk_snapshot_append_texture (snapshot, self->overlay, &bounds);
      gtk_snapshot_pop (snapshot);
    }

  if (self->show_cursor)
    draw_crosshair (snapshot, &camera, self->scene->cursor, bounds.size);
  for (int side = -1; side <= 1 && self->show_labels && self->scene->base.dims == 3; side += 2)
    {
      draw_label (widget, snapshot, &camera, side, 0);
      draw_label (widget, snapshot, &camera, 0, side);
    }
}

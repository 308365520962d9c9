#pragma once

#include "gtensor/gtk/gtensor-gtk-scene-private.h"
#include "gtensor/gtk/gtensor-gtk-slice-view.h"

#define GT_MIN_ZOOM 0.1
#define GT_MAX_ZOOM 1000.0

struct _GtensorGtkSliceView
{
  GtkWidget parent_instance;

  GtensorGtkScene *scene;
  GtensorGtkPlane plane;
  double zoom, pan_x, pan_y;
  gboolean mirrored, show_cursor, show_labels;

  /* The slice and its overlay as last drawn. */
  GdkTexture *slice, *overlay;
  gboolean is_stale;

  gboolean has_pointer;
  double pointer_x, pointer_y;
  double dragged_x, dragged_y, pinched, scrolled; /* what has been acted on, or is left over */
};

/* Where a view's pixels are in the world. */
typedef struct
{
  GtVector right, down, normal; /* of unit length */
  GtVector origin;              /* at the widget's top left corner */
  double scale;                 /* the length of a logical pixel */
} GtCamera;

/* For a view whose scene has an image. */
GtCamera gt_slice_view_camera (GtensorGtkSliceView *self);
GtVector gt_camera_point_at (const GtCamera *camera, double x, double y);

void gt_slice_view_draw (GtkWidget *widget, GtkSnapshot *snapshot);
void gt_slice_view_add_controllers (GtensorGtkSliceView *self);

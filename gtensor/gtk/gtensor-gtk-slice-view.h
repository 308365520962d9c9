#pragma once

#include <gtensor/gtk/gtensor-gtk-scene.h>
#include <gtk/gtk.h>

G_BEGIN_DECLS

#define GTENSOR_GTK_TYPE_SLICE_VIEW (gtensor_gtk_slice_view_get_type ())
G_DECLARE_FINAL_TYPE (GtensorGtkSliceView, gtensor_gtk_slice_view, GTENSOR_GTK, SLICE_VIEW,
                      GtkWidget)

GtkWidget *gtensor_gtk_slice_view_new (GtensorGtkScene *scene, GtensorGtkPlane plane);
GtensorGtkScene *gtensor_gtk_slice_view_get_scene (GtensorGtkSliceView *self);

double *gtensor_gtk_slice_view_get_point_at (GtensorGtkSliceView *self, double x, double y);
double *gtensor_gtk_slice_view_get_pointer (GtensorGtkSliceView *self);

G_END_DECLS

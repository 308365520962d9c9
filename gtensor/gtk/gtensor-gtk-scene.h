#pragma once

#include <gtensor/gtensor.h>
#include <gtensor/gtk/gtensor-gtk-enums.h>

G_BEGIN_DECLS

#define GTENSOR_GTK_TYPE_SCENE (gtensor_gtk_scene_get_type ())
G_DECLARE_FINAL_TYPE (GtensorGtkScene, gtensor_gtk_scene, GTENSOR_GTK, SCENE, GObject)

GtensorGtkScene *gtensor_gtk_scene_new (void);

gboolean gtensor_gtk_scene_set_image (GtensorGtkScene *self, GtensorImage *image, GError **error);
gboolean gtensor_gtk_scene_set_overlay (GtensorGtkScene *self, GtensorImage *overlay,
                                        GError **error);

void gtensor_gtk_scene_set_cursor (GtensorGtkScene *self, const double *point);
double *gtensor_gtk_scene_get_cursor (GtensorGtkScene *self);
GtensorTensor *gtensor_gtk_scene_get_rotation (GtensorGtkScene *self, GError **error);

GtensorTensor *gtensor_gtk_scene_dup_samples (GtensorGtkScene *self, GError **error);
gint64 *gtensor_gtk_scene_find_voxel (GtensorGtkScene *self, const double *point, int *n_axes);
GtensorTensor *gtensor_gtk_scene_read_value (GtensorGtkScene *self, const double *point,
                                             GError **error);
GtensorTensor *gtensor_gtk_scene_read_label (GtensorGtkScene *self, const double *point,
                                             GError **error);

GtensorTensor *gtensor_gtk_scene_render (GtensorGtkScene *self, const double *corner,
                                         const double *right, const double *down, int width,
                                         int height, GtensorTensor **overlay, GError **error);

G_END_DECLS

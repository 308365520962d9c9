#pragma once

#include <gtensor/gtensor.h>
#include <gtensor/gtk/gtensor-gtk-enums.h>
#include <gtk/gtk.h>

G_BEGIN_DECLS

#define GTENSOR_GTK_TYPE_PAINTABLE (gtensor_gtk_paintable_get_type ())
G_DECLARE_FINAL_TYPE (GtensorGtkPaintable, gtensor_gtk_paintable, GTENSOR_GTK, PAINTABLE, GObject)

GtensorGtkPaintable *gtensor_gtk_paintable_new (GtensorTensor *tensor, GError **error);
gboolean gtensor_gtk_paintable_set_tensor (GtensorGtkPaintable *self, GtensorTensor *tensor,
                                           GError **error);
GdkTexture *gtensor_gtk_paintable_get_texture (GtensorGtkPaintable *self, GError **error);

G_END_DECLS

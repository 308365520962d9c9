#pragma once

#include <gtensor/gtensor-device.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_BUFFER (gtensor_buffer_get_type ())
G_DECLARE_FINAL_TYPE (GtensorBuffer, gtensor_buffer, GTENSOR, BUFFER, GObject)

GtensorBuffer *gtensor_buffer_new_for_data (GtensorDevice *device, gpointer data, gsize size,
                                            gboolean readonly, GDestroyNotify destroy,
                                            gpointer user_data);

GtensorDevice *gtensor_buffer_get_device (GtensorBuffer *self);
gsize gtensor_buffer_get_size (GtensorBuffer *self);
gboolean gtensor_buffer_is_readonly (GtensorBuffer *self);
void gtensor_buffer_set_stream_ordered (GtensorBuffer *self);

G_END_DECLS

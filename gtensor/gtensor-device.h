#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_DEVICE (gtensor_device_get_type ())
G_DECLARE_FINAL_TYPE (GtensorDevice, gtensor_device, GTENSOR, DEVICE, GObject)

GtensorDevice *gtensor_device_get_cpu (void);
GtensorDevice *gtensor_device_get_best (void);
GtensorDevice *gtensor_device_lookup (const char *name, GError **error);
GPtrArray *gtensor_device_list (void);

const char *gtensor_device_get_name (GtensorDevice *self);
const char *gtensor_device_get_description (GtensorDevice *self);
guint64 gtensor_device_get_live_bytes (GtensorDevice *self);

int gtensor_device_get_num_threads (GtensorDevice *self);
gboolean gtensor_device_set_num_threads (GtensorDevice *self, int threads, GError **error);

guint64 gtensor_device_get_stream (GtensorDevice *self);
gboolean gtensor_device_set_stream (GtensorDevice *self, guint64 stream, GError **error);

gboolean gtensor_device_synchronize (GtensorDevice *self, GError **error);
gboolean gtensor_device_trim (GtensorDevice *self, GError **error);

guint gtensor_limit_threads (guint threads);

G_END_DECLS

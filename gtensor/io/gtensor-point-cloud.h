#pragma once

#include <gtensor/io/gtensor-files.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_POINT_CLOUD (gtensor_point_cloud_get_type ())
G_DECLARE_FINAL_TYPE (GtensorPointCloud, gtensor_point_cloud, GTENSOR, POINT_CLOUD, GObject)

GtensorPointCloud *gtensor_point_cloud_new (GtensorTensor *points, GError **error);
GtensorPointCloud *gtensor_point_cloud_load (const char *path, GtensorLoadFlags flags,
                                             GError **error);
gboolean gtensor_point_cloud_save (GtensorPointCloud *self, const char *path, GError **error);

GtensorTensor *gtensor_point_cloud_get_points (GtensorPointCloud *self);
const char *const *gtensor_point_cloud_get_attribute_names (GtensorPointCloud *self);
GtensorTensor *gtensor_point_cloud_get_attribute (GtensorPointCloud *self, const char *name);
gboolean gtensor_point_cloud_set_attribute (GtensorPointCloud *self, const char *name,
                                            GtensorTensor *values, GError **error);

G_END_DECLS

#pragma once

#include <gtensor/ops/coordinates/gtensor-coordinate-map.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_VOXELS (gtensor_voxels_get_type ())
G_DECLARE_FINAL_TYPE (GtensorVoxels, gtensor_voxels, GTENSOR, VOXELS, GObject)

GtensorCoordinateMap *gtensor_voxels_get_map (GtensorVoxels *self);
GtensorTensor *gtensor_voxels_get_inverse (GtensorVoxels *self);
GtensorTensor *gtensor_voxels_get_counts (GtensorVoxels *self);
GtensorTensor *gtensor_voxels_get_features (GtensorVoxels *self);
GtensorTensor *gtensor_voxels_get_labels (GtensorVoxels *self);

GtensorTensor *gtensor_voxels_compute_centers (GtensorVoxels *self, GError **error);
GtensorTensor *gtensor_voxels_reduce (GtensorVoxels *self, GtensorTensor *values,
                                      GtensorReduce reduce, GtensorDtype dtype, GError **error);
GtensorTensor *gtensor_voxels_interpolate (GtensorVoxels *self, GtensorTensor *features,
                                           GtensorTensor *points, GtensorTensor *batch,
                                           gboolean normalize, GtensorTensor *out, GError **error);

G_END_DECLS

#pragma once

#include <gtensor/gtensor-operator.h>
#include <gtensor/ops/coordinates/gtensor-voxels.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_VOXELIZER (gtensor_voxelizer_get_type ())
G_DECLARE_FINAL_TYPE (GtensorVoxelizer, gtensor_voxelizer, GTENSOR, VOXELIZER, GtensorOperator)

GtensorVoxelizer *gtensor_voxelizer_new (void);

gboolean gtensor_voxelizer_set_size (GtensorVoxelizer *self, const double *size, int n_values,
                                     GError **error);
gboolean gtensor_voxelizer_set_origin (GtensorVoxelizer *self, const double *origin, int n_values,
                                       GError **error);

GtensorVoxels *gtensor_voxelizer_voxelize (GtensorVoxelizer *self, GtensorTensor *points,
                                           GtensorTensor *features, GtensorTensor *labels,
                                           GtensorTensor *batch, GError **error);

G_END_DECLS

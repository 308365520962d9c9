#pragma once

#include <gtensor/ops/coordinates/gtensor-stencil.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_COORDINATE_MAP (gtensor_coordinate_map_get_type ())
G_DECLARE_FINAL_TYPE (GtensorCoordinateMap, gtensor_coordinate_map, GTENSOR, COORDINATE_MAP,
                      GObject)

GtensorCoordinateMap *gtensor_coordinate_map_new (int width, GtensorDtype dtype, gboolean batched,
                                                  GtensorDevice *device, GError **error);
GtensorCoordinateMap *gtensor_coordinate_map_new_from_coordinates (GtensorTensor *coordinates,
                                                                   gboolean batched,
                                                                   GError **error);
GtensorCoordinateMap *gtensor_coordinate_map_to (GtensorCoordinateMap *self, GtensorDevice *device,
                                                 GError **error);

int gtensor_coordinate_map_get_size (GtensorCoordinateMap *self);
int gtensor_coordinate_map_get_width (GtensorCoordinateMap *self);
GtensorDtype gtensor_coordinate_map_get_dtype (GtensorCoordinateMap *self);
GtensorDevice *gtensor_coordinate_map_get_device (GtensorCoordinateMap *self);
gboolean gtensor_coordinate_map_is_batched (GtensorCoordinateMap *self);
GtensorTensor *gtensor_coordinate_map_dup_coordinates (GtensorCoordinateMap *self, GError **error);

GtensorTensor *gtensor_coordinate_map_insert (GtensorCoordinateMap *self,
                                              GtensorTensor *coordinates, GError **error);
GtensorTensor *gtensor_coordinate_map_find (GtensorCoordinateMap *self, GtensorTensor *coordinates,
                                            GtensorTensor *out, GError **error);
GtensorTensor *gtensor_coordinate_map_erase (GtensorCoordinateMap *self, GtensorTensor *coordinates,
                                             GError **error);
GtensorTensor *gtensor_coordinate_map_prune (GtensorCoordinateMap *self, GtensorTensor *mask,
                                             GError **error);
void gtensor_coordinate_map_clear (GtensorCoordinateMap *self);
void gtensor_coordinate_map_release (GtensorCoordinateMap *self);
GtensorCoordinateMap *gtensor_coordinate_map_union (GtensorCoordinateMap *self,
                                                    GtensorCoordinateMap *other,
                                                    GtensorTensor **rows, GError **error);

/* Neighbours */

GtensorCoordinateMap *gtensor_coordinate_map_stride (GtensorCoordinateMap *self,
                                                     const gint64 *strides, int n_strides,
                                                     GtensorTensor **parents, GError **error);
GtensorCoordinateMap *gtensor_coordinate_map_expand (GtensorCoordinateMap *self,
                                                     GtensorStencil *stencil, GError **error);
GtensorTensor *gtensor_coordinate_map_neighbors (GtensorCoordinateMap *self,
                                                 GtensorStencil *stencil, GtensorTensor *at,
                                                 gboolean transposed, GtensorTensor *out,
                                                 GError **error);
GtensorTensor *gtensor_coordinate_map_kernel_map (GtensorCoordinateMap *self,
                                                  GtensorStencil *stencil, GtensorTensor *at,
                                                  gboolean transposed, GtensorTensor **outputs,
                                                  GtensorTensor **starts, GError **error);

/* Points */

GtensorTensor *gtensor_coordinate_map_interpolate (GtensorCoordinateMap *self,
                                                   GtensorTensor *features, GtensorTensor *points,
                                                   gboolean normalize, GtensorTensor *out,
                                                   GError **error);
GtensorTensor *gtensor_coordinate_map_splat (GtensorCoordinateMap *self, GtensorTensor *values,
                                             GtensorTensor *points, gboolean normalize,
                                             GtensorTensor *out, GError **error);

G_END_DECLS

#pragma once

#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

/**
 * GtensorStencilShape:
 * @GTENSOR_STENCIL_SHAPE_BOX: every combination of the steps along the axes
 * @GTENSOR_STENCIL_SHAPE_CROSS: those of the box that step along one axis at most
 *
 * Which offsets a stencil of a given size has.
 */
typedef enum
{
  GTENSOR_STENCIL_SHAPE_BOX,
  GTENSOR_STENCIL_SHAPE_CROSS,
} GtensorStencilShape;

#define GTENSOR_TYPE_STENCIL (gtensor_stencil_get_type ())
G_DECLARE_FINAL_TYPE (GtensorStencil, gtensor_stencil, GTENSOR, STENCIL, GObject)

GtensorStencil *gtensor_stencil_new (GtensorStencilShape shape, const gint64 *sizes, int n_sizes,
                                     const gint64 *dilations, int n_dilations,
                                     const gint64 *strides, int n_strides, GError **error);
GtensorStencil *gtensor_stencil_new_for_offsets (GtensorTensor *offsets, const gint64 *strides,
                                                 int n_strides, GError **error);

GtensorTensor *gtensor_stencil_list_offsets (GtensorStencil *self, int dimensions, GError **error);

G_END_DECLS

#pragma once

#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_IMAGE (gtensor_image_get_type ())
G_DECLARE_FINAL_TYPE (GtensorImage, gtensor_image, GTENSOR, IMAGE, GObject)

GtensorImage *gtensor_image_new (GtensorTensor *tensor, int spatial_dims, GtensorTensor *affine,
                                 GVariant *metadata, GError **error);
GtensorImage *gtensor_image_new_like (GtensorImage *like, GtensorTensor *tensor,
                                      GtensorTensor *affine, GError **error);
GtensorImage *gtensor_image_to (GtensorImage *self, GtensorDevice *device, GError **error);

GtensorTensor *gtensor_image_get_tensor (GtensorImage *self);
int gtensor_image_get_spatial_dims (GtensorImage *self);
GtensorTensor *gtensor_image_get_affine (GtensorImage *self);
const double *gtensor_image_get_spacing (GtensorImage *self, int *spatial_dims);
GVariant *gtensor_image_get_metadata (GtensorImage *self);
gboolean gtensor_image_has_labels (GtensorImage *self);
gboolean gtensor_image_has_alpha (GtensorImage *self);

G_END_DECLS

#pragma once

#include <gtensor/gtensor-buffer.h>
#include <gtensor/gtensor-dtype.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_TENSOR (gtensor_tensor_get_type ())
G_DECLARE_FINAL_TYPE (GtensorTensor, gtensor_tensor, GTENSOR, TENSOR, GObject)

GtensorTensor *gtensor_tensor_new_for_buffer (GtensorBuffer *buffer, GtensorDtype dtype,
                                              const gint64 *shape, int rank, const gint64 *strides,
                                              int n_strides, gint64 offset, GError **error);
GtensorTensor *gtensor_tensor_new_for_data (GtensorDevice *device, gpointer data,
                                            GtensorDtype dtype, const gint64 *shape,
                                            const gint64 *strides, int rank, gboolean readonly,
                                            GDestroyNotify destroy, gpointer user_data,
                                            GError **error);
void gtensor_tensor_release (GtensorTensor *self);
gboolean gtensor_tensor_is_released (GtensorTensor *self);

GtensorDtype gtensor_tensor_get_dtype (GtensorTensor *self);
GtensorDevice *gtensor_tensor_get_device (GtensorTensor *self);
int gtensor_tensor_get_rank (GtensorTensor *self);
const gint64 *gtensor_tensor_get_shape (GtensorTensor *self, int *rank);
const gint64 *gtensor_tensor_get_strides (GtensorTensor *self, int *rank);
gint64 gtensor_tensor_get_size (GtensorTensor *self);
gboolean gtensor_tensor_is_contiguous (GtensorTensor *self);
GtensorBuffer *gtensor_tensor_dup_buffer (GtensorTensor *self, GError **error);
gpointer gtensor_tensor_get_data (GtensorTensor *self);

/* Views */

GtensorTensor *gtensor_tensor_slice (GtensorTensor *self, int axis, gint64 start, gint64 stop,
                                     gint64 step, GError **error);
GtensorTensor *gtensor_tensor_select (GtensorTensor *self, int axis, gint64 index, GError **error);
GtensorTensor *gtensor_tensor_transpose (GtensorTensor *self, const int *axes, int n_axes,
                                         GError **error);
GtensorTensor *gtensor_tensor_reshape (GtensorTensor *self, const gint64 *shape, int rank,
                                       GError **error);
GtensorTensor *gtensor_tensor_broadcast_to (GtensorTensor *self, const gint64 *shape, int rank,
                                            GError **error);

/* Contents */

GtensorTensor *gtensor_tensor_new (GtensorDtype dtype, const gint64 *shape, int rank,
                                   GtensorDevice *device, GError **error);
GtensorTensor *gtensor_tensor_new_from_bytes (GBytes *bytes, GtensorDtype dtype,
                                              const gint64 *shape, int rank, GError **error);
GtensorTensor *gtensor_tensor_new_from_values (const double *values, gsize n_values,
                                               const gint64 *shape, int rank, GError **error);

GtensorTensor *gtensor_tensor_copy (GtensorTensor *self, GError **error);
GtensorTensor *gtensor_tensor_astype (GtensorTensor *self, GtensorDtype dtype, GError **error);
GtensorTensor *gtensor_tensor_to (GtensorTensor *self, GtensorDevice *device, GError **error);
gboolean gtensor_tensor_assign (GtensorTensor *self, GtensorTensor *values, GError **error);

GBytes *gtensor_tensor_to_bytes (GtensorTensor *self, GError **error);
double *gtensor_tensor_to_values (GtensorTensor *self, gsize *n_values, GError **error);

G_END_DECLS

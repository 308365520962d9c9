#pragma once

#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

gint64 gtensor_tensor_count_nonzero (GtensorTensor *self, GError **error);
GtensorTensor *gtensor_tensor_min_max (GtensorTensor *self, GError **error);
gboolean gtensor_tensor_finite_range (GtensorTensor *self, double *low, double *high,
                                      GError **error);
GtensorTensor *gtensor_tensor_histogram (GtensorTensor *self, gint64 bins, double low, double high,
                                         GtensorTensor *out, GError **error);
GtensorTensor *gtensor_tensor_window (GtensorTensor *self, double low, double high,
                                      GtensorTensor *lut, GtensorTensor *out, GError **error);

G_END_DECLS

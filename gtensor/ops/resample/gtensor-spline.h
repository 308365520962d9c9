#pragma once

#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_SPLINE (gtensor_spline_get_type ())
G_DECLARE_FINAL_TYPE (GtensorSpline, gtensor_spline, GTENSOR, SPLINE, GObject)

int gtensor_spline_get_ndim (GtensorSpline *self);
GtensorTensor *gtensor_spline_dup_coefficients (GtensorSpline *self, GError **error);
void gtensor_spline_release (GtensorSpline *self);

G_END_DECLS

#pragma once

#include <gtensor/gtensor-image.h>
#include <gtensor/gtensor-operator.h>
#include <gtensor/ops/resample/gtensor-spline.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_RESAMPLER (gtensor_resampler_get_type ())
G_DECLARE_FINAL_TYPE (GtensorResampler, gtensor_resampler, GTENSOR, RESAMPLER, GtensorOperator)

GtensorResampler *gtensor_resampler_new (void);
gboolean gtensor_resampler_set_orders (GtensorResampler *self, const int *orders, int n_orders,
                                       GError **error);
gboolean gtensor_resampler_set_bounds (GtensorResampler *self, const GtensorBound *bounds,
                                       int n_bounds, GError **error);

/* At the points of a grid */

GtensorTensor *gtensor_resampler_pull (GtensorResampler *self, GtensorTensor *image,
                                       GtensorTensor *grid, GtensorTensor *out, GError **error);
GtensorTensor *gtensor_resampler_grad (GtensorResampler *self, GtensorTensor *image,
                                       GtensorTensor *grid, GtensorTensor *cotangent,
                                       GtensorTensor *out, GError **error);
GtensorTensor *gtensor_resampler_backward (GtensorResampler *self, GtensorTensor *image,
                                           GtensorTensor *grid, GtensorTensor *cotangent,
                                           GtensorTensor *image_out, GtensorTensor *grid_out,
                                           GtensorTensor **by_grid, GError **error);
GtensorTensor *gtensor_resampler_push (GtensorResampler *self, GtensorTensor *values,
                                       GtensorTensor *grid, const gint64 *shape, int ndim,
                                       GtensorTensor *out, GError **error);
GtensorTensor *gtensor_resampler_count (GtensorResampler *self, GtensorTensor *grid,
                                        const gint64 *shape, int ndim, GtensorTensor *out,
                                        GError **error);

/* On a regular grid */

GtensorTensor *gtensor_resampler_warp_affine (GtensorResampler *self, GtensorTensor *image,
                                              GtensorTensor *matrix, const gint64 *shape, int ndim,
                                              GtensorTensor *out, GError **error);
GtensorTensor *gtensor_resampler_resize (GtensorResampler *self, GtensorTensor *image,
                                         const gint64 *shape, int ndim, GtensorTensor *out,
                                         GError **error);
GtensorTensor *gtensor_resampler_resize_adjoint (GtensorResampler *self, GtensorTensor *values,
                                                 const gint64 *shape, int ndim, GtensorTensor *out,
                                                 GError **error);

/* Prefiltering once */

GtensorSpline *gtensor_resampler_prefilter (GtensorResampler *self, GtensorTensor *image, int ndim,
                                            GError **error);
GtensorSpline *gtensor_resampler_make_spline (GtensorResampler *self, GtensorTensor *image,
                                              int ndim, GError **error);
GtensorTensor *gtensor_resampler_pull_spline (GtensorResampler *self, GtensorSpline *spline,
                                              GtensorTensor *grid, GtensorTensor *out,
                                              GError **error);
GtensorTensor *gtensor_resampler_grad_spline (GtensorResampler *self, GtensorSpline *spline,
                                              GtensorTensor *grid, GtensorTensor *cotangent,
                                              GtensorTensor *out, GError **error);
GtensorTensor *gtensor_resampler_warp_spline (GtensorResampler *self, GtensorSpline *spline,
                                              GtensorTensor *matrix, const gint64 *shape, int ndim,
                                              GtensorTensor *out, GError **error);

/* In world space */

GtensorImage *gtensor_resampler_resample_to_spacing (GtensorResampler *self, GtensorImage *image,
                                                     const double *spacing, int n_spacing,
                                                     GError **error);
GtensorImage *gtensor_resampler_resample_to_shape (GtensorResampler *self, GtensorImage *image,
                                                   const gint64 *shape, int ndim, GError **error);
GtensorImage *gtensor_resampler_resample_like (GtensorResampler *self, GtensorImage *image,
                                               GtensorImage *like, GtensorTensor *transform,
                                               GError **error);
GtensorImage *gtensor_resampler_resample_displaced (GtensorResampler *self, GtensorImage *image,
                                                    GtensorImage *like, GtensorImage *field,
                                                    GError **error);

GtensorImage *gtensor_image_reorient (GtensorImage *self, const char *axes, GError **error);
char *gtensor_image_get_orientation (GtensorImage *self);

G_END_DECLS

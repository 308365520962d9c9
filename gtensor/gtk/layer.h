/* An image as a scene samples it. */

#pragma once

#include "gtensor/gtk/space.h"

typedef struct
{
  GtensorImage *image;    /* NULL if the layer is empty; it has its own view of the memory */
  GtensorTensor *frame;   /* the samples that are shown: the spatial axes, and any colours */
  GtensorSpline *spline;  /* of the frame, once it is ready */
  GtensorTensor *reduced; /* a smaller copy of a picture's frame, as last needed */
  gboolean is_colour;
  int dims, n_frames;
  GtVector shape;
  GtAffine to_world, to_index;
} GtLayer;

/* Makes a layer that shows frame 0. With `colours`, RGB channels are shown together. */
gboolean gt_layer_init (GtLayer *layer, GtensorImage *image, gboolean colours, GError **error);
void gt_layer_clear (GtLayer *layer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtLayer, gt_layer_clear)

/* Frames beyond the last show the last. Drops the spline. */
void gt_layer_choose_frame (GtLayer *layer, int frame);

/* A call whose result is the frame's spline. */
GtensorCall *gt_layer_new_prefilter_call (const GtLayer *layer, int order);

/* The (height, width[, colours]) samples at plane(row, column, 0), from the spline if any. */
GtensorTensor *gt_layer_slice (const GtLayer *layer, GtensorResampler *resampler,
                               const GtAffine *plane, int width, int height, GError **error);

/* The same as floats, with the spline's order or else linearly, and with a picture smoothed if the
 * plane's pixels are much larger than its own. */
GtensorTensor *gt_layer_interpolate (GtLayer *layer, int order, const GtAffine *plane, int width,
                                     int height, GError **error);

/* Finds the index of the sample nearest to a point, and says whether the image has it. */
gboolean gt_layer_locate (const GtLayer *layer, GtVector point, GtVector *index);

/* The frame's value or colour at a point. NULL with no error if the point is outside. */
GtensorTensor *gt_layer_read (const GtLayer *layer, GtVector point, GError **error);

GtVector gt_layer_center (const GtLayer *layer);

/* The length of the image's shadow on a unit vector. */
double gt_layer_extent (const GtLayer *layer, GtVector direction);

/* How far it is along a unit vector from one sample to the next. */
double gt_layer_step (const GtLayer *layer, GtVector direction);

#pragma once

#include "gtensor/gtk/gtensor-gtk-scene.h"
#include "gtensor/gtk/layer.h"
#include "gtensor/gtk/pixels.h"

struct _GtensorGtkScene
{
  GObject parent_instance;

  GtLayer base, overlay;
  GtensorTensor *label_colours;
  GCancellable *prefiltering;

  GtTone tone;
  int order, frame;
  double overlay_opacity;
  double angles[3]; /* about the world's axes, in degrees */
  GtVector cursor;
};

/* Turns the directions of a view into those of the image's world. */
GtAffine gt_scene_rotation (GtensorGtkScene *self);

/* Says that the scene cannot be shown as it should be. */
void gt_scene_report (GtensorGtkScene *self, const GError *error);

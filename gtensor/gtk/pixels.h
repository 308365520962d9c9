/* Turning values into pixels, and pixels into textures. */

#pragma once

#include "gtensor/gtensor.h"
#include "gtensor/gtk/gtensor-gtk-enums.h"

#include <gtk/gtk.h>

#define GT_PROPERTY_FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)

/* How values are shown. A class that has a tone starts its properties with these. */
typedef struct
{
  double window, level;
  GtensorGtkColormap colormap;
} GtTone;

enum
{
  GT_TONE_WINDOW = 1,
  GT_TONE_LEVEL,
  GT_TONE_COLORMAP,
  GT_TONE_END,
};

#define GT_TONE_DEFAULT ((GtTone){ .window = 1, .level = 0.5 })

void gt_tone_list_properties (GParamSpec **properties);
void gt_tone_set_property (GtTone *tone, guint id, const GValue *value);
void gt_tone_get_property (const GtTone *tone, guint id, GValue *value);

/* Makes the window cover a tensor's finite values, or for integer colours all that they can be. */
gboolean gt_tone_fit (GtTone *tone, GtensorTensor *tensor, gboolean is_colour, GError **error);

/* The value of a colour channel that is fully on. */
double gt_full_intensity (GtensorDtype dtype);

/* Contiguous uint8 RGB or RGBA on the CPU, from (height, width) values or (height, width, 3 or 4)
 * colours whose alpha runs from 0 to `opaque`. */
GtensorTensor *gt_tone_apply (const GtTone *tone, GtensorTensor *values, double opaque,
                              GError **error);

/* A (labels, 4) table in which 0 is transparent and neighbouring labels differ widely in hue. */
GtensorTensor *gt_label_colours_new (int n_labels, GError **error);

/* Shares the memory of contiguous uint8 RGB or RGBA on the CPU. */
GdkTexture *gt_texture_new (GtensorTensor *pixels);

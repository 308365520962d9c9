#include "gtensor/gtk/pixels.h"

#include "gtensor/gtk/gtensor-gtk-enum-types.h"

#include <math.h>

/* Leaves room for level ± window / 2. */
#define LARGEST_VALUE (G_MAXDOUBLE / 4)
#define GOLDEN_RATIO 1.618033988749895

enum
{
  N_SHADES = 256,
  MAX_STOPS = 6,
  RGBA = 4,
};

/* Evenly spaced colours, with straight lines between them. */
static const struct
{
  int n_stops;
  guint8 stops[MAX_STOPS][3];
} colormaps[] = {
  [GTENSOR_GTK_COLORMAP_GRAY] = { 2, { { 0, 0, 0 }, { 255, 255, 255 } } },
  [GTENSOR_GTK_COLORMAP_HOT] = { 4,
                                 { { 0, 0, 0 },
                                   { 255, 0, 0 },
                                   { 255, 255, 0 },
                                   { 255, 255, 255 } } },
  [GTENSOR_GTK_COLORMAP_ICE] = { 4,
                                 { { 0, 0, 0 },
                                   { 0, 64, 255 },
                                   { 0, 224, 255 },
                                   { 255, 255, 255 } } },
  [GTENSOR_GTK_COLORMAP_SPECTRUM] = { 6,
                                      { { 0, 0, 0 },
                                        { 0, 0, 255 },
                                        { 0, 255, 255 },
                                        { 0, 255, 0 },
                                        { 255, 255, 0 },
                                        { 255, 0, 0 } } },
};

void
gt_tone_list_properties (GParamSpec **properties)
{
  properties[GT_TONE_WINDOW] =
      g_param_spec_double ("window", NULL, "The width of the range of values that is shown",
                           -LARGEST_VALUE, LARGEST_VALUE, 1, GT_PROPERTY_FLAGS);
  properties[GT_TONE_LEVEL] =
      g_param_spec_double ("level", NULL, "The middle of the range of values that is shown",
                           -LARGEST_VALUE, LARGEST_VALUE, 0.5, GT_PROPERTY_FLAGS);
  properties[GT_TONE_COLORMAP] =
      g_param_spec_enum ("colormap", NULL, "The colours of the values", GTENSOR_GTK_TYPE_COLORMAP,
                         GTENSOR_GTK_COLORMAP_GRAY, GT_PROPERTY_FLAGS);
}

void
gt_tone_set_property (GtTone *tone, guint id, const GValue *value)
{
  if (id == GT_TONE_COLORMAP)
    tone->colormap = g_value_get_enum (value);
  else
    *(id == GT_TONE_WINDOW ? &tone->window : &tone->level) = g_value_get_double (value);
}

void
gt_tone_get_property (const GtTone *tone, guint id, GValue *value)
{
  if (id == GT_TONE_COLORMAP)
    g_value_set_enum (value, tone->colormap);
  else
    g_value_set_double (value, id == GT_TONE_WINDOW ? tone->window : tone->level);
}

double
gt_full_intensity (GtensorDtype dtype)
{
  return dtype == GTENSOR_DTYPE_UINT8    ? G_MAXUINT8
         : dtype == GTENSOR_DTYPE_UINT16 ? G_MAXUINT16
                                         : 1;
}

gboolean
gt_tone_fit (GtTone *tone, GtensorTensor *tensor, gboolean is_colour, GError **error)
{
  double low = 0, high = gt_full_intensity (gtensor_tensor_get_dtype (tensor));

  if (!(is_colour && high > 1) && !gtensor_tensor_finite_range (tensor, &low, &high, error))
    return FALSE;

  low = CLAMP (low, -LARGEST_VALUE / 2, LARGEST_VALUE / 2);
  high = CLAMP (high, -LARGEST_VALUE / 2, LARGEST_VALUE / 2);
  tone->window = high - low;
  tone->level = (low + high) / 2;
  return TRUE;
}

static GtensorTensor *
new_colour_table (int length, GError **error)
{
  return gtensor_tensor_new (GTENSOR_DTYPE_UINT8, (gint64[]){ length, RGBA }, 2, NULL, error);
}

static GtensorTensor *
new_shades (GtensorGtkColormap colormap, GError **error)
{
  GtensorTensor *table = new_colour_table (N_SHADES, error);
  int last = colormaps[colormap].n_stops - 1;

  for (int shade = 0; table && shade < N_SHADES; shade++)
    {
      guint8 *colour = (guint8 *) gtensor_tensor_get_data (table) + (gsize) RGBA * shade;
      double position = (double) shade * last / (N_SHADES - 1);
      int stop = MIN ((int) position, last - 1);
      const guint8 *from = colormaps[colormap].stops[stop];
      const guint8 *to = colormaps[colormap].stops[stop + 1];

      for (int c = 0; c < 3; c++)
        colour[c] = (guint8) lround (from[c] + (position - stop) * (to[c] - from[c]));
      colour[3] = G_MAXUINT8;
    }
  return table;
}

GtensorTensor *
gt_label_colours_new (int n_labels, GError **error)
{
  GtensorTensor *table = new_colour_table (n_labels, error);

  for (int label = 1; table && label < n_labels; label++)
    {
      guint8 *colour = (guint8 *) gtensor_tensor_get_data (table) + (gsize) RGBA * label;
      float rgb[3];

      gtk_hsv_to_rgb ((float) fmod (0.03 + (label - 1) * GOLDEN_RATIO, 1), 0.85F, 1, &rgb[0],
                      &rgb[1], &rgb[2]);
      for (int c = 0; c < 3; c++)
        colour[c] = (guint8) lroundf (rgb[c] * G_MAXUINT8);
      colour[3] = G_MAXUINT8;
    }
  return table;
}

/* The window is for colours only, so alpha is mapped again. */
static gboolean
restore_alpha (GtensorTensor *pixels, GtensorTensor *values, double opaque, GError **error)
{
  g_autoptr (GtensorTensor) alpha = gtensor_tensor_select (values, 2, 3, error);
  g_autoptr (GtensorTensor) out = alpha ? gtensor_tensor_select (pixels, 2, 3, error) : NULL;
  g_autoptr (GtensorTensor) written =
      out ? gtensor_tensor_window (alpha, 0, opaque, NULL, out, error) : NULL;

  return written != NULL;
}

GtensorTensor *
gt_tone_apply (const GtTone *tone, GtensorTensor *values, double opaque, GError **error)
{
  int rank = 0;
  const gint64 *shape = gtensor_tensor_get_shape (values, &rank);
  g_autoptr (GtensorTensor) shades = rank == 2 ? new_shades (tone->colormap, error) : NULL;

  if (rank == 2 && !shades)
    return NULL;

  g_autoptr (GtensorTensor) mapped = gtensor_tensor_window (
      values, tone->level - tone->window / 2, tone->level + tone->window / 2, shades, NULL, error);
  if (!mapped || (rank == 3 && shape[2] == RGBA && !restore_alpha (mapped, values, opaque, error)))
    return NULL;

  g_autoptr (GtensorTensor) pixels = gtensor_tensor_to (mapped, gtensor_device_get_cpu (), error);
  return pixels && !gtensor_tensor_is_contiguous (pixels) ? gtensor_tensor_copy (pixels, error)
                                                          : g_steal_pointer (&pixels);
}

GdkTexture *
gt_texture_new (GtensorTensor *pixels)
{
  const gint64 *shape = gtensor_tensor_get_shape (pixels, NULL);
  g_autoptr (GBytes) bytes = g_bytes_new_with_free_func (gtensor_tensor_get_data (pixels),
                                                         gtensor_tensor_get_size (pixels),
                                                         g_object_unref, g_object_ref (pixels));

  return gdk_memory_texture_new ((int) shape[1], (int) shape[0],
                                 shape[2] == RGBA ? GDK_MEMORY_R8G8B8A8 : GDK_MEMORY_R8G8B8, bytes,
                                 shape[1] * shape[2]);
}

#include "gtensor/gtk/layer.h"

#include "gtensor/gtensor-error-private.h"

#include <math.h>

/* As in the resampler, a coordinate this close below a tie goes up. */
#define TIE_TOLERANCE 1e-6
/* Linear interpolation aliases little at up to this many samples per pixel. */
#define LONGEST_STEP 1.5

gboolean
gt_layer_init (GtLayer *layer, GtensorImage *image, gboolean colours, GError **error)
{
  GtensorTensor *tensor = gtensor_image_get_tensor (image);
  int rank = 0, dims = gtensor_image_get_spatial_dims (image);
  const gint64 *shape = gtensor_tensor_get_shape (tensor, &rank);
  gboolean is_rgb = FALSE;
  gint64 n_frames = 1;

  if (gtensor_tensor_get_size (tensor) == 0)
    return gt_fail (error, VALUE, "the image has no samples");

  g_variant_lookup (gtensor_image_get_metadata (image), "rgb", "b", &is_rgb);
  layer->is_colour =
      colours && is_rgb && rank > dims && (shape[rank - 1] == 3 || shape[rank - 1] == 4);
  for (int axis = dims; axis < rank - layer->is_colour; axis++)
    n_frames *= shape[axis];

  layer->image = gtensor_image_to (image, gtensor_tensor_get_device (tensor), error);
  if (!layer->image)
    return FALSE;

  layer->dims = dims;
  layer->n_frames = (int) MIN (n_frames, G_MAXINT);
  layer->shape = GT_VECTOR (shape[0], shape[1], dims == 3 ? shape[2] : 1);
  layer->to_world = gt_affine_of_image (image);
  layer->to_index = gt_affine_invert (&layer->to_world);
  gt_layer_choose_frame (layer, 0);
  return TRUE;
}

void
gt_layer_clear (GtLayer *layer)
{
  g_clear_object (&layer->image);
  g_clear_object (&layer->frame);
  g_clear_object (&layer->spline);
  g_clear_object (&layer->reduced);
  *layer = (GtLayer){ 0 };
}

void
gt_layer_choose_frame (GtLayer *layer, int frame)
{
  if (!layer->image)
    return;

  gint64 rest = MIN (frame, layer->n_frames - 1);

  g_clear_object (&layer->spline);
  g_clear_object (&layer->reduced);
  g_set_object (&layer->frame, gtensor_image_get_tensor (layer->image));
  while (gtensor_tensor_get_rank (layer->frame) > layer->dims + layer->is_colour)
    {
      g_autoptr (GtensorTensor) frames = layer->frame;
      gint64 length = gtensor_tensor_get_shape (frames, NULL)[layer->dims];

      layer->frame = gtensor_tensor_select (frames, layer->dims, rest % length, NULL);
      rest /= length;
    }
}

/* Gives floats, with NaN outside the image. */
static GtensorResampler *
new_resampler (const GtLayer *layer, int order)
{
  GtensorDtype dtype = gtensor_tensor_get_dtype (layer->frame);
  gboolean is_wide = gtensor_dtype_get_size (dtype) >= 4 && dtype != GTENSOR_DTYPE_FLOAT32;

  return g_object_new (GTENSOR_TYPE_RESAMPLER, "order", order, "bound", GTENSOR_BOUND_DCT2,
                       "domain", GTENSOR_DOMAIN_EDGES, "fill", (double) NAN, "alpha",
                       layer->is_colour && gtensor_image_has_alpha (layer->image), "dtype",
                       is_wide ? GTENSOR_DTYPE_FLOAT64 : GTENSOR_DTYPE_FLOAT32, NULL);
}

typedef struct
{
  GtensorResampler *resampler;
  GtensorTensor *samples;
  int dims;
} Prefiltering;

static gpointer
prefilter (gpointer data, GError **error)
{
  Prefiltering *work = data;

  return gtensor_resampler_prefilter (work->resampler, work->samples, work->dims, error);
}

static void
free_prefiltering (gpointer data)
{
  g_autofree Prefiltering *work = data;

  g_object_unref (work->resampler);
  g_object_unref (work->samples);
}

GtensorCall *
gt_layer_new_prefilter_call (const GtLayer *layer, int order)
{
  Prefiltering work = { new_resampler (layer, order), g_object_ref (layer->frame), layer->dims };

  return gtensor_call_new_for_func (gtensor_tensor_get_device (layer->frame), prefilter,
                                    g_memdup2 (&work, sizeof work), free_prefiltering);
}

GtensorTensor *
gt_layer_slice (const GtLayer *layer, GtensorResampler *resampler, const GtAffine *plane, int width,
                int height, GError **error)
{
  GtAffine map = gt_affine_compose (&layer->to_index, plane);
  const gint64 volume_shape[] = { 1, height, width };
  const gint64 *shape = volume_shape + 3 - layer->dims;

  /* The resampler is fastest along the last axis, so a volume's unused axis goes first. */
  if (layer->dims == 3)
    map = (GtAffine){ { map.axes[2], map.axes[0], map.axes[1] }, map.origin };

  g_autoptr (GtensorTensor) matrix = gt_affine_to_tensor (&map, layer->dims, error);
  if (!matrix)
    return NULL;

  g_autoptr (GtensorTensor) slab =
      layer->spline ? gtensor_resampler_warp_spline (resampler, layer->spline, matrix, shape,
                                                     layer->dims, NULL, error)
                    : gtensor_resampler_warp_affine (resampler, layer->frame, matrix, shape,
                                                     layer->dims, NULL, error);
  return slab && layer->dims == 3 ? gtensor_tensor_select (slab, 0, 0, error)
                                  : g_steal_pointer (&slab);
}

/* Halves each axis of a picture until the plane's steps along it are short enough. */
static gboolean
choose_reduction (const GtLayer *layer, const GtAffine *plane, gint64 shape[2])
{
  GtAffine map = gt_affine_compose (&layer->to_index, plane);
  gboolean shrinks = FALSE;

  for (int axis = 0; axis < 2; axis++)
    {
      double step = hypot (map.axes[0].at[axis], map.axes[1].at[axis]);
      double halvings = fmax (ceil (log2 (step / LONGEST_STEP)), 0);

      shape[axis] = (gint64) fmax (ceil (layer->shape.at[axis] / exp2 (halvings)), 1);
      shrinks |= halvings > 0;
    }
  return shrinks;
}

static GtensorTensor *
slice_reduced (GtLayer *layer, const gint64 shape[2], const GtAffine *plane, int width, int height,
               GError **error)
{
  g_autoptr (GtensorResampler) linear = new_resampler (layer, 1);
  GtAffine shrink = GT_AFFINE_IDENTITY;

  if (layer->reduced
      && memcmp (gtensor_tensor_get_shape (layer->reduced, NULL), shape, 2 * sizeof *shape) != 0)
    g_clear_object (&layer->reduced);
  if (!layer->reduced)
    layer->reduced = gtensor_resampler_resize (linear, layer->frame, shape, 2, NULL, error);
  if (!layer->reduced)
    return NULL;

  for (int axis = 0; axis < 2; axis++)
    {
      shrink.axes[axis].at[axis] = (double) shape[axis] / layer->shape.at[axis];
      shrink.origin.at[axis] = (shrink.axes[axis].at[axis] - 1) / 2;
    }

  GtLayer small = {
    .frame = layer->reduced,
    .dims = 2,
    .to_index = gt_affine_compose (&shrink, &layer->to_index),
  };
  return gt_layer_slice (&small, linear, plane, width, height, error);
}

GtensorTensor *
gt_layer_interpolate (GtLayer *layer, int order, const GtAffine *plane, int width, int height,
                      GError **error)
{
  gint64 shape[2];

  if (!layer->spline)
    order = gtensor_image_has_labels (layer->image) ? 0 : MIN (order, 1);
  if (order > 0 && layer->dims == 2 && choose_reduction (layer, plane, shape))
    return slice_reduced (layer, shape, plane, width, height, error);

  g_autoptr (GtensorResampler) resampler = new_resampler (layer, order);
  return gt_layer_slice (layer, resampler, plane, width, height, error);
}

gboolean
gt_layer_locate (const GtLayer *layer, GtVector point, GtVector *index)
{
  gboolean is_inside = layer->image != NULL;

  *index = gt_affine_map_point (&layer->to_index, point);
  for (int axis = 0; axis < 3; axis++)
    {
      index->at[axis] = floor (index->at[axis] + 0.5 + TIE_TOLERANCE);
      is_inside &= index->at[axis] >= 0 && index->at[axis] < layer->shape.at[axis];
    }
  return is_inside;
}

GtensorTensor *
gt_layer_read (const GtLayer *layer, GtVector point, GError **error)
{
  GtVector index;
  GtensorTensor *value =
      gt_layer_locate (layer, point, &index) ? g_object_ref (layer->frame) : NULL;

  for (int axis = 0; value && axis < layer->dims; axis++)
    {
      g_autoptr (GtensorTensor) outer = value;

      value = gtensor_tensor_select (outer, 0, (gint64) index.at[axis], error);
    }

  g_autoptr (GtensorTensor) view = value;
  return view ? gtensor_tensor_copy (view, error) : NULL;
}

GtVector
gt_layer_center (const GtLayer *layer)
{
  GtVector middle = gt_vector_move (GT_VECTOR (-0.5, -0.5, -0.5), layer->shape, 0.5);

  return gt_affine_map_point (&layer->to_world, middle);
}

double
gt_layer_extent (const GtLayer *layer, GtVector direction)
{
  double extent = 0;

  for (int axis = 0; axis < layer->dims; axis++)
    extent += layer->shape.at[axis] * fabs (gt_vector_dot (layer->to_world.axes[axis], direction));
  return extent;
}

double
gt_layer_step (const GtLayer *layer, GtVector direction)
{
  GtVector samples = gt_affine_map_direction (&layer->to_index, direction);

  return 1 / sqrt (gt_vector_dot (samples, samples));
}

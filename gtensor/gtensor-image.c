#include "gtensor/gtensor-image-private.h"
#include "gtensor/gtensor-job-private.h"
#include "gtensor/math/inverse.h"

/**
 * GtensorImage:
 *
 * A tensor with a place in the world, and what its file said about it.
 *
 * The first two or three axes are spatial, and any others are channels. The affine matrix maps a
 * sample's index to world coordinates: RAS millimetres for NIfTI, pixels for pictures. An image
 * never changes, though the elements of its tensor may.
 */

enum
{
  MAX_DIMS = 3,
  MAX_MATRIX_SIZE = (MAX_DIMS + 1) * (MAX_DIMS + 1),
  INTENT_LABEL = 1002,
  INTENT_NEURONAME = 1003,
};

struct _GtensorImage
{
  GObject parent_instance;

  GtensorTensor *tensor;
  int dims;
  double matrix[MAX_MATRIX_SIZE];
  double spacing[MAX_DIMS];
  GVariant *metadata;
};

G_DEFINE_FINAL_TYPE (GtensorImage, gtensor_image, G_TYPE_OBJECT)

static void
gtensor_image_finalize (GObject *object)
{
  GtensorImage *self = GTENSOR_IMAGE (object);

  g_clear_object (&self->tensor);
  g_clear_pointer (&self->metadata, g_variant_unref);

  G_OBJECT_CLASS (gtensor_image_parent_class)->finalize (object);
}

static void
gtensor_image_class_init (GtensorImageClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_image_finalize;
}

static void
set_grid (GtensorImage *self, int dims, const double *matrix)
{
  int side = dims + 1;

  self->dims = dims;
  for (int i = 0; i < side * side; i++)
    self->matrix[i] = matrix ? matrix[i] : i / side == i % side;

  for (int axis = 0; axis < dims; axis++)
    {
      self->spacing[axis] = 0;
      for (int row = 0; row < dims; row++)
        self->spacing[axis] = hypot (self->spacing[axis], self->matrix[row * side + axis]);
    }
}

/* An image from a bare g_object_new() is an empty picture. */
static void
gtensor_image_init (GtensorImage *self)
{
  self->tensor = gt_placeholder_new (GTENSOR_DTYPE_UINT8, (gint64[]){ 0, 0 }, 2, NULL);
  self->metadata = g_variant_ref_sink (g_variant_new ("a{sv}", NULL));
  set_grid (self, 2, NULL);
}

GtensorTensor *
gt_placeholder_new (GtensorDtype dtype, const gint64 *shape, int rank, GError **error)
{
  static const gint64 zeros[GTENSOR_MAX_RANK];

  return gtensor_tensor_new_for_data (gtensor_device_get_cpu (), (gpointer) zeros, dtype, shape,
                                      zeros, rank, TRUE, NULL, NULL, error);
}

GtensorImage *
gt_image_new (GtensorTensor *tensor, int spatial_dims, const double *matrix, GVariant *metadata)
{
  GtensorImage *self = g_object_new (GTENSOR_TYPE_IMAGE, NULL);

  g_set_object (&self->tensor, tensor);
  set_grid (self, spatial_dims, matrix);
  if (metadata)
    {
      g_variant_unref (self->metadata);
      self->metadata = g_variant_ref_sink (metadata);
    }
  return self;
}

/* Drops the metadata whose keys start with `prefix` from an image that is still being made. */
static void
forget (GtensorImage *self, const char *prefix)
{
  g_autoptr (GVariant) all = self->metadata;
  GVariantBuilder kept;
  GVariantIter entries;
  const char *key;
  GVariant *value;

  g_variant_builder_init (&kept, G_VARIANT_TYPE_VARDICT);
  g_variant_iter_init (&entries, all);
  while (g_variant_iter_loop (&entries, "{&sv}", &key, &value))
    if (!g_str_has_prefix (key, prefix))
      g_variant_builder_add (&kept, "{sv}", key, value);
  self->metadata = g_variant_ref_sink (g_variant_builder_end (&kept));
}

static gboolean
has_spatial_shape (GtensorImage *self, GtensorTensor *tensor)
{
  const GtView *other = gt_tensor_layout (tensor);

  return other->rank >= self->dims
         && !memcmp (gt_tensor_layout (self->tensor)->shape, other->shape,
                     self->dims * sizeof (gint64));
}

GtensorImage *
gt_image_derive (GtensorImage *like, GtensorTensor *tensor, const double *matrix)
{
  GtensorImage *self = gt_image_new (tensor, like->dims, matrix, like->metadata);
  gboolean same_grid = has_spatial_shape (like, tensor);

  for (int i = 0; i < (like->dims + 1) * (like->dims + 1); i++)
    same_grid &= self->matrix[i] == like->matrix[i];
  if (!same_grid)
    {
      forget (self, "slice_");
      forget (self, "dim_info");
    }
  return self;
}

gboolean
gt_image_matrix_is_valid (const double *matrix, int spatial_dims)
{
  int side = spatial_dims + 1;

  for (int row = 0; row < spatial_dims; row++)
    if (!isfinite (matrix[row * side + spatial_dims]))
      return FALSE;
  return isnormal (gt_invert (matrix, spatial_dims, side).determinant);
}

static gboolean
read_affine (GtensorTensor *affine, int dims, double *matrix, GError **error)
{
  const GtView *layout = gt_tensor_layout (affine);
  int side = dims + 1;

  if (!gt_view_has_shape (layout, 2, (gint64[]){ side, side }))
    return gt_fail (error, VALUE, "affine must have shape (%d, %d) for %d spatial axes, not %s",
                    side, side, dims, GT_VIEW_SHAPE_TEXT (layout));

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  GtView source = gt_job_hold (&job, affine, "affine");
  gt_job_download (&job, matrix, GTENSOR_DTYPE_FLOAT64, &source);
  if (!gt_job_end (&job, error))
    return FALSE;

  /* Inverting a matrix leaves rounding errors in its last row. */
  for (int column = 0; column < side; column++)
    {
      if (!(fabs (matrix[dims * side + column] - (column == dims)) < 1e-6))
        return gt_fail (error, VALUE, "the last row of affine must be zeros and then a one");
      matrix[dims * side + column] = column == dims;
    }
  return gt_image_matrix_is_valid (matrix, dims)
         || gt_fail (error, VALUE, "affine must be finite and have an inverse");
}

static gboolean
check_axes (const GtView *layout, int dims, GError **error)
{
  if (dims != 2 && dims != 3)
    return gt_fail (error, VALUE, "spatial_dims must be 2 or 3, not %d", dims);
  return layout->rank >= dims
         || gt_fail (error, VALUE, "a tensor of shape %s does not have %d spatial axes",
                     GT_VIEW_SHAPE_TEXT (layout), dims);
}

static gboolean
looks_like_colours (const GtView *layout)
{
  return layout->rank == 3 && (layout->shape[2] == 3 || layout->shape[2] == 4)
         && (layout->dtype == GTENSOR_DTYPE_UINT8 || layout->dtype == GTENSOR_DTYPE_UINT16);
}

static int
default_dims (const GtView *layout, GtensorTensor *affine)
{
  if (affine)
    return layout->rank < 3 || gt_tensor_layout (affine)->shape[0] == 3 ? 2 : 3;
  return layout->rank < 3 || looks_like_colours (layout) ? 2 : 3;
}

/**
 * gtensor_image_new:
 * @tensor: the samples, which are shared and not copied
 * @spatial_dims: 2, 3, or 0 to choose
 * @affine: (nullable): the homogeneous matrix from index to world, or %NULL for the identity
 * @metadata: (nullable): a dictionary as from [method@Gtensor.Image.get_metadata]
 * @error: return location for an error
 *
 * Makes an image.
 *
 * If @spatial_dims is 0, the size of @affine decides. Without that, a tensor of two axes is a
 * picture, and so is one of uint8 or uint16 whose third and last axis holds RGB or RGBA. Any other
 * is a volume.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_image_new (GtensorTensor *tensor, int spatial_dims, GtensorTensor *affine,
                   GVariant *metadata, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (tensor), NULL);
  g_return_val_if_fail (affine == NULL || GTENSOR_IS_TENSOR (affine), NULL);

  g_autoptr (GVariant) given = metadata ? g_variant_ref_sink (metadata) : NULL;
  const GtView *layout = gt_tensor_layout (tensor);
  int dims = spatial_dims ? spatial_dims : default_dims (layout, affine);
  double matrix[MAX_MATRIX_SIZE];

  if (given && !g_variant_is_of_type (given, G_VARIANT_TYPE_VARDICT))
    return gt_fail_null (error, TYPE, "metadata must have the type a{sv}, not %s",
                         g_variant_get_type_string (given));
  if (!check_axes (layout, dims, error) || (affine && !read_affine (affine, dims, matrix, error)))
    return NULL;

  if (!given && dims == 2 && looks_like_colours (layout))
    metadata = g_variant_new_parsed ("{'rgb': <true>, 'alpha': <%b>}", layout->shape[2] == 4);
  return gt_image_new (tensor, dims, affine ? matrix : NULL, metadata);
}

/**
 * gtensor_image_new_like:
 * @like: the image whose geometry and metadata to take
 * @tensor: the samples, which are shared and not copied
 * @affine: (nullable): another matrix; without it, @tensor must have the spatial shape of @like
 * @error: return location for an error
 *
 * Makes an image of values computed from another, such as a mask.
 *
 * With another dtype, the scaling and display range of @like are left out, and so is its intent
 * unless both hold integers or both floats.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_image_new_like (GtensorImage *like, GtensorTensor *tensor, GtensorTensor *affine,
                        GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (like), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (tensor), NULL);
  g_return_val_if_fail (affine == NULL || GTENSOR_IS_TENSOR (affine), NULL);

  const GtView *old = gt_tensor_layout (like->tensor);
  const GtView *layout = gt_tensor_layout (tensor);
  double matrix[MAX_MATRIX_SIZE];

  if (!check_axes (layout, like->dims, error)
      || (affine && !read_affine (affine, like->dims, matrix, error)))
    return NULL;
  if (!affine && !has_spatial_shape (like, tensor))
    return gt_fail_null (error, VALUE,
                         "a tensor of shape %s does not fit the grid %s of like: give its affine",
                         GT_VIEW_SHAPE_TEXT (layout), GT_SHAPE_TEXT (old->shape, like->dims));

  GtensorImage *self = gt_image_derive (like, tensor, affine ? matrix : like->matrix);
  if (layout->dtype != old->dtype)
    {
      forget (self, "scl_");
      forget (self, "cal_");
    }
  if (gt_dtype_is_float (layout->dtype) != gt_dtype_is_float (old->dtype))
    forget (self, "intent_");
  if (gt_image_channels (self) != gt_image_channels (like))
    forget (self, "alpha");
  return self;
}

/**
 * gtensor_image_to:
 * @self: an image
 * @device: a device
 * @error: return location for an error
 *
 * Gets the image onto a device. Its axes keep their order in memory.
 *
 * Returns: (transfer full): an image that shares the samples if they are there already
 */
GtensorImage *
gtensor_image_to (GtensorImage *self, GtensorDevice *device, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_DEVICE (device), NULL);

  g_autoptr (GtensorTensor) moved = gtensor_tensor_to (self->tensor, device, error);
  return moved ? gt_image_new (moved, self->dims, self->matrix, self->metadata) : NULL;
}

/**
 * gtensor_image_get_tensor:
 * @self: an image
 *
 * Gets the samples. Releasing them frees the image's memory.
 *
 * Returns: (transfer none): the tensor
 */
GtensorTensor *
gtensor_image_get_tensor (GtensorImage *self)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);

  return self->tensor;
}

/**
 * gtensor_image_get_spatial_dims:
 * @self: an image
 *
 * Gets how many of the first axes are spatial.
 *
 * Returns: 2 or 3
 */
int
gtensor_image_get_spatial_dims (GtensorImage *self)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), 0);

  return self->dims;
}

const double *
gt_image_matrix (GtensorImage *self)
{
  return self->matrix;
}

/**
 * gtensor_image_get_affine:
 * @self: an image
 *
 * Gets a copy of the homogeneous matrix from a sample's index to world coordinates.
 *
 * Returns: (transfer full): a 3×3 or 4×4 float64 tensor on the CPU
 */
GtensorTensor *
gtensor_image_get_affine (GtensorImage *self)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);

  gint64 side = self->dims + 1;
  return gtensor_tensor_new_from_values (self->matrix, side * side, (gint64[]){ side, side }, 2,
                                         NULL);
}

/**
 * gtensor_image_get_spacing:
 * @self: an image
 * @spatial_dims: (out) (optional): return location for the number of spatial axes
 *
 * Gets the distance between neighbouring samples along each spatial axis.
 *
 * Returns: (array length=spatial_dims) (transfer none): the distances, in world units
 */
const double *
gtensor_image_get_spacing (GtensorImage *self, int *spatial_dims)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);

  if (spatial_dims)
    *spatial_dims = self->dims;
  return self->spacing;
}

/**
 * gtensor_image_get_metadata:
 * @self: an image
 *
 * Gets what the image's file said besides samples and geometry.
 *
 * NIfTI header fields go by their own names, such as `intent_code`. Colour images have `rgb`,
 * `alpha` and `icc_profile`.
 *
 * Returns: (transfer none): a dictionary of type `a{sv}`
 */
GVariant *
gtensor_image_get_metadata (GtensorImage *self)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);

  return self->metadata;
}

/**
 * gtensor_image_has_labels:
 * @self: an image
 *
 * Gets whether the samples name regions, as a NIfTI label intent says, and so must not be blended.
 *
 * Returns: whether the image holds labels
 */
gboolean
gtensor_image_has_labels (GtensorImage *self)
{
  int intent = 0;

  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), FALSE);

  g_variant_lookup (self->metadata, "intent_code", "i", &intent);
  return intent == INTENT_LABEL || intent == INTENT_NEURONAME;
}

gint64
gt_image_channels (GtensorImage *self)
{
  const GtView *layout = gt_tensor_layout (self->tensor);

  return layout->rank > self->dims ? layout->shape[layout->rank - 1] : 1;
}

gboolean
gt_image_flag (GtensorImage *self, const char *key)
{
  gboolean value = FALSE;

  return g_variant_lookup (self->metadata, key, "b", &value) && value;
}

/**
 * gtensor_image_has_alpha:
 * @self: an image
 *
 * Gets whether the last channel is straight alpha.
 *
 * Returns: whether the image has alpha
 */
gboolean
gtensor_image_has_alpha (GtensorImage *self)
{
  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), FALSE);

  return gt_image_flag (self, "alpha") && gt_image_channels (self) > 1;
}

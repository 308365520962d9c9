#include "gtensor/gtensor-debug-private.h"
#include "gtensor/ops/coordinates/gtensor-stencil-private.h"

#define MAX_OFFSETS 65536

/* One value for all axes, or one for each. */
typedef struct
{
  int count;
  gint64 values[GT_MAX_WIDTH];
} PerAxis;

/**
 * GtensorStencil:
 *
 * The offsets and stride of a sparse convolution: output coordinate c reads the inputs at
 * `c * stride + offset`.
 *
 * Sizes, dilations and strides have one value for all axes, or one for each; a batch column is not
 * an axis. A stencil has at most 65536 offsets, and never changes.
 */
struct _GtensorStencil
{
  GObject parent_instance;

  GtensorStencilShape shape;
  PerAxis sizes, dilations, strides;

  gint64 *given; /* (n_given, given_dimensions), or NULL for the shape */
  int n_given, given_dimensions;
};

G_DEFINE_FINAL_TYPE (GtensorStencil, gtensor_stencil, G_TYPE_OBJECT)

static void
gtensor_stencil_finalize (GObject *object)
{
  g_free (GTENSOR_STENCIL (object)->given);
  G_OBJECT_CLASS (gtensor_stencil_parent_class)->finalize (object);
}

static void
gtensor_stencil_class_init (GtensorStencilClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_stencil_finalize;
}

static void
gtensor_stencil_init (GtensorStencil *self)
{
  self->sizes = self->dilations = self->strides = (PerAxis){ 1, { 1 } };
}

static gboolean
set_per_axis (PerAxis *setting, const char *name, const gint64 *values, int count, GError **error)
{
  if (count > GT_MAX_WIDTH)
    return gt_fail (error, VALUE, "%s has %d values, but there are at most %d axes", name, count,
                    GT_MAX_WIDTH);

  for (int i = 0; i < count; i++)
    {
      if (values[i] < 1 || values[i] > G_MAXINT32)
        return gt_fail (error, VALUE, "%s must be from 1 to %d, not %" G_GINT64_FORMAT, name,
                        G_MAXINT32, values[i]);
      setting->values[i] = values[i];
      setting->count = count;
    }
  return TRUE;
}

static gint64
along (const PerAxis *setting, int axis)
{
  return setting->values[setting->count == 1 ? 0 : axis];
}

/**
 * gtensor_stencil_new:
 * @shape: a box or a cross
 * @sizes: (array length=n_sizes) (nullable): the number of steps along each axis, by default 1
 * @n_sizes: the number of sizes
 * @dilations: (array length=n_dilations) (nullable): the length of a step, by default 1
 * @n_dilations: the number of dilations
 * @strides: (array length=n_strides) (nullable): the stride, by default 1
 * @n_strides: the number of strides
 * @error: return location for an error
 *
 * Makes a stencil whose offsets are ordered as the weights of a dense convolution are, with the
 * last axis fastest. An odd size is centred, and an even one starts at 0.
 *
 * Returns: (transfer full): a new stencil
 */
GtensorStencil *
gtensor_stencil_new (GtensorStencilShape shape, const gint64 *sizes, int n_sizes,
                     const gint64 *dilations, int n_dilations, const gint64 *strides, int n_strides,
                     GError **error)
{
  g_autoptr (GtensorStencil) self = g_object_new (GTENSOR_TYPE_STENCIL, NULL);

  self->shape = shape;
  if (!set_per_axis (&self->sizes, "kernel_size", sizes, n_sizes, error)
      || !set_per_axis (&self->dilations, "dilation", dilations, n_dilations, error)
      || !set_per_axis (&self->strides, "stride", strides, n_strides, error))
    return NULL;
  return g_steal_pointer (&self);
}

static gint64 *
new_offsets (GtJob *job, double count, int width)
{
  if (count > MAX_OFFSETS)
    gt_job_fail (job, VALUE, "a stencil has at most %d offsets, not %.0f", MAX_OFFSETS, count);
  if (!gt_job_ok (job))
    return NULL;

  gint64 *values = gt_try_new0 (gint64, (gsize) count * width + 1);
  if (!values)
    gt_job_fail (job, MEMORY, "out of memory for %.0f offsets", count);
  return values;
}

/**
 * gtensor_stencil_new_for_offsets:
 * @offsets: shape (K, D) of integers
 * @strides: (array length=n_strides) (nullable): the stride, by default 1
 * @n_strides: the number of strides
 * @error: return location for an error
 *
 * Makes a stencil with any offsets, in any order.
 *
 * Returns: (transfer full): a new stencil
 */
GtensorStencil *
gtensor_stencil_new_for_offsets (GtensorTensor *offsets, const gint64 *strides, int n_strides,
                                 GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (offsets), NULL);

  g_autoptr (GtensorStencil) self =
      gtensor_stencil_new (GTENSOR_STENCIL_SHAPE_BOX, NULL, 0, NULL, 0, strides, n_strides, error);
  if (!self)
    return NULL;

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_tensor_get_device (offsets));
  const GtView rows = gt_job_coordinates (&job, offsets, "offsets", 0);

  self->n_given = (int) rows.shape[0];
  self->given_dimensions = (int) rows.shape[1];
  self->given = new_offsets (&job, (double) rows.shape[0], self->given_dimensions);

  const gboolean is_unsigned = rows.dtype == GTENSOR_DTYPE_UINT64;
  gt_job_download (&job, self->given, is_unsigned ? rows.dtype : GTENSOR_DTYPE_INT64, &rows);
  for (int i = 0; is_unsigned && gt_job_ok (&job) && i < gt_view_size (&rows); i++)
    gt_job_check_range (&job, "the offset", (GtRange){ 0, (guint64) self->given[i] },
                        GTENSOR_DTYPE_INT64);
  return gt_job_end (&job, error) ? g_steal_pointer (&self) : NULL;
}

/* As a double, which no box overflows. */
static double
count_offsets (GtensorStencil *self, int dimensions)
{
  double count = 1;

  if (self->given)
    return self->n_given;
  for (int axis = 0; axis < dimensions; axis++)
    {
      const double size = (double) along (&self->sizes, axis);
      count = self->shape == GTENSOR_STENCIL_SHAPE_CROSS ? count + size - 1 : count * size;
    }
  return count;
}

static gint64
first_step (GtensorStencil *self, int axis)
{
  const gint64 size = along (&self->sizes, axis);

  return size % 2 ? -(size / 2) : 0;
}

/* These write offsets that are `width` apart into memory that is all 0. */

static void
list_box (GtensorStencil *self, int dimensions, int count, int width, gint64 *values)
{
  for (int k = 0; k < count; k++)
    {
      gint64 rest = k;

      for (int axis = dimensions - 1; axis >= 0; axis--)
        values[k * width + axis] =
            (first_step (self, axis) + gt_take_digit (&rest, along (&self->sizes, axis)))
            * along (&self->dilations, axis);
    }
}

static void
list_cross (GtensorStencil *self, int dimensions, int width, gint64 *values)
{
  int k = 0;

  for (int axis = 0; axis < dimensions; axis++)
    for (gint64 step = first_step (self, axis); step < 0; step++)
      values[k++ * width + axis] = step * along (&self->dilations, axis);
  k++; /* the centre */
  for (int axis = dimensions - 1; axis >= 0; axis--)
    for (gint64 step = 1; step < first_step (self, axis) + along (&self->sizes, axis); step++)
      values[k++ * width + axis] = step * along (&self->dilations, axis);
}

static gboolean
check_dimensions (GtensorStencil *self, int dimensions, GError **error)
{
  if (self->given && self->given_dimensions != dimensions)
    return gt_fail (error, VALUE, "offsets must have shape (K, %d), a column for each axis, not %s",
                    dimensions,
                    GT_SHAPE_TEXT (((gint64[]){ self->n_given, self->given_dimensions }), 2));

  return gt_check_per_axis ("kernel_size", self->sizes.count, dimensions, error)
         && gt_check_per_axis ("dilation", self->dilations.count, dimensions, error)
         && gt_check_per_axis ("stride", self->strides.count, dimensions, error);
}

GtOffsets
gt_stencil_resolve (GtensorStencil *self, GtJob *job, int width, gboolean batched)
{
  const int first = batched ? 1 : 0, dimensions = width - first;
  GtOffsets offsets = { .strides = { 1 } };

  if (!gt_job_ok (job) || !check_dimensions (self, dimensions, &job->error))
    return offsets;

  const double count = count_offsets (self, dimensions);
  offsets.values = new_offsets (job, count, width);
  if (!offsets.values)
    return offsets;

  offsets.count = (int) count;
  for (int axis = 0; axis < dimensions; axis++)
    offsets.strides[first + axis] = along (&self->strides, axis);

  if (self->given)
    for (int k = 0; k < offsets.count; k++)
      memcpy (&offsets.values[k * width + first], &self->given[k * dimensions],
              dimensions * sizeof (gint64));
  else if (self->shape == GTENSOR_STENCIL_SHAPE_CROSS)
    list_cross (self, dimensions, width, offsets.values + first);
  else
    list_box (self, dimensions, offsets.count, width, offsets.values + first);
  return offsets;
}

/**
 * gtensor_stencil_list_offsets:
 * @self: a stencil
 * @dimensions: the number of axes, D
 * @error: return location for an error
 *
 * Lists the offsets in the order of the lines of a neighbour table.
 *
 * Returns: (transfer full): shape (K, D) int64 on the CPU
 */
GtensorTensor *
gtensor_stencil_list_offsets (GtensorStencil *self, int dimensions, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_STENCIL (self), NULL);

  if (dimensions < 1 || dimensions > GT_MAX_WIDTH)
    return gt_fail_null (error, VALUE, "dimensions must be from 1 to %d, not %d", GT_MAX_WIDTH,
                         dimensions);

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_device_get_cpu ());
  const GtOffsets offsets = gt_stencil_resolve (self, &job, dimensions, FALSE);
  const GtView list = gt_job_upload (&job, offsets.values, GTENSOR_DTYPE_INT64, 2,
                                     (gint64[]){ offsets.count, dimensions });
  g_free (offsets.values);
  return gt_job_return (&job, &list, error);
}

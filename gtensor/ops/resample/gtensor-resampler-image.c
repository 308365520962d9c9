/* The resampler's methods that work in world space. */

#include "gtensor/gtensor-image-private.h"
#include "gtensor/math/inverse.h"
#include "gtensor/ops/resample/aligned.h"
#include "gtensor/ops/resample/matrices.h"

/* Composing matrices leaves this much where there should be a zero or a whole number. */
#define ROUNDING_NOISE 1e-12

/* Antialiasing visits every tap, however often the bound repeats the image. */
#define MAX_STEP_IN_LENGTHS 1000

/* A homogeneous matrix, packed with rows of dims + 1. */
typedef struct
{
  int dims;
  double entries[16];
} Matrix;

#define AT(matrix, row, column) ((matrix).entries[(row) * ((matrix).dims + 1) + (column)])

/* Takes the first `dims` rows. */
static Matrix
matrix_new (int dims, const double *rows)
{
  Matrix matrix = { .dims = dims };

  for (int i = 0; i <= dims; i++)
    AT (matrix, i, i) = 1;
  if (rows)
    memcpy (matrix.entries, rows, dims * (dims + 1) * sizeof (double));
  return matrix;
}

static Matrix
matrix_of (GtensorImage *image)
{
  return matrix_new (gtensor_image_get_spatial_dims (image), gt_image_matrix (image));
}

static Matrix
multiply (Matrix a, Matrix b)
{
  Matrix product = { .dims = a.dims };

  for (int row = 0; row <= a.dims; row++)
    for (int column = 0; column <= a.dims; column++)
      for (int k = 0; k <= a.dims; k++)
        AT (product, row, column) += AT (a, row, k) * AT (b, k, column);
  return product;
}

/* The matrix has an inverse, as every image's does. */
static Matrix
invert (Matrix matrix)
{
  Matrix inverse = matrix_new (matrix.dims, NULL);
  const GtInverse linear = gt_invert (matrix.entries, matrix.dims, matrix.dims + 1);

  for (int row = 0; row < matrix.dims; row++)
    for (int column = 0; column < matrix.dims; column++)
      {
        AT (inverse, row, column) = linear.entries[row][column];
        AT (inverse, row, matrix.dims) -=
            AT (inverse, row, column) * AT (matrix, column, matrix.dims);
      }
  return inverse;
}

/* From the indices of a grid to coordinates in an image. Snapping lets grids that share their axes
 * take the separable path, and equal grids copy exactly. */
static Matrix
index_to_index (GtensorImage *image, Matrix index_to_world)
{
  Matrix matrix = multiply (invert (matrix_of (image)), index_to_world);

  for (int row = 0; row < matrix.dims; row++)
    for (int column = 0; column <= matrix.dims; column++)
      {
        double *entry = &AT (matrix, row, column);

        if (fabs (*entry - round (*entry)) < ROUNDING_NOISE * (column == matrix.dims ? 100 : 1))
          *entry = round (*entry);
      }
  return matrix;
}

static GtSource
begin (GtJob *job, GtensorResampler *self, GtensorImage *image)
{
  GtSettings settings = gt_resampler_settings (self);
  GtensorTensor *tensor = gtensor_image_get_tensor (image);

  if (!gt_settings_has (&settings, GT_SETTING_BOUND))
    settings.bounds[0] = GTENSOR_BOUND_DCT2;
  if (!gt_settings_has (&settings, GT_SETTING_DOMAIN))
    settings.domain = GTENSOR_DOMAIN_EDGES;
  if (!gt_settings_has (&settings, GT_SETTING_LABELS))
    settings.labels = gtensor_image_has_labels (image);
  if (!gt_settings_has (&settings, GT_SETTING_ALPHA))
    settings.alpha = gtensor_image_has_alpha (image);

  gt_job_begin (job, self, gtensor_tensor_get_device (tensor));
  if (settings.batch_dims || settings.channels_first || settings.displacement)
    gt_job_fail (
        job, VALUE,
        "batch-dims, channels-first and displacement do not apply to an image in world space");

  GtView samples = gt_job_input (job, tensor, "image");
  return gt_source_open (job, &settings, &samples, gtensor_image_get_spatial_dims (image), FALSE);
}

/* Keeps the image's order of axes in memory, which is the one that its file format wants. */
static GtView
new_result (GtJob *job, const GtSource *source, const gint64 *spatial)
{
  gint64 shape[2 * GTENSOR_MAX_RANK] = { 0 };

  if (gt_job_ok (job))
    gt_source_value_shape (source, source->ndim, spatial, shape);
  return gt_source_new_like (job, source, &source->samples, source->settings.dtype, shape);
}

static GtensorImage *
finish (GtJob *job, GtensorImage *image, const GtView *result, Matrix matrix, GError **error)
{
  g_autoptr (GtensorTensor) tensor = gt_job_return (job, result, error);

  return tensor ? gt_image_derive (image, tensor, matrix.entries) : NULL;
}

static GtensorImage *
finish_aligned (GtJob *job, GtSource *source, GtensorImage *image, const gint64 *shape,
                const GtAxisMap *maps, GError **error)
{
  Matrix new_to_old = matrix_new (gtensor_image_get_spatial_dims (image), NULL);

  for (int d = 0; d < source->ndim && gt_job_ok (job); d++)
    {
      AT (new_to_old, d, d) = maps[d].step;
      AT (new_to_old, d, source->ndim) = maps[d].origin;
    }

  Matrix matrix = multiply (matrix_of (image), new_to_old);
  if (!gt_image_matrix_is_valid (matrix.entries, matrix.dims))
    gt_job_fail (job, VALUE,
                 "the new grid would have a singular matrix: a spacing is 0 or too large");

  GtView result = new_result (job, source, shape);
  gt_resample_aligned (job, source, maps, source->settings.antialias, &result);
  return finish (job, image, &result, matrix, error);
}

/**
 * gtensor_resampler_resample_to_spacing:
 * @self: a resampler
 * @image: an image
 * @spacing: (array length=n_spacing): the new distance between samples, for all axes or for each
 * @n_spacing: the number of distances
 * @error: return location for an error
 *
 * Resamples an image to exactly this spacing, about the same centre, with antialiasing.
 *
 * For images, properties that have not been set default to the dct2 bound and the edges domain, and
 * to labels or alpha if the image has them.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_resampler_resample_to_spacing (GtensorResampler *self, GtensorImage *image,
                                       const double *spacing, int n_spacing, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_IMAGE (image), NULL);

  GtJob job;
  GtSource source = begin (&job, self, image);
  int dims = 0;
  const double *old_spacing = gtensor_image_get_spacing (image, &dims);
  GtAxisMap maps[GTENSOR_MAX_RANK];
  gint64 shape[GTENSOR_MAX_RANK];

  if (n_spacing != 1 && n_spacing != dims)
    gt_job_fail (&job, VALUE, "spacing has %d values, but the image has %d spatial axes", n_spacing,
                 dims);

  for (int d = 0; d < dims && gt_job_ok (&job); d++)
    {
      double wanted = spacing[n_spacing == 1 ? 0 : d], step = wanted / old_spacing[d];
      double n = (double) gt_source_length (&source, d), m = MAX (round (n / step), 1);

      if (!(wanted > 0 && isfinite (wanted)))
        gt_job_fail (&job, VALUE, "spacing must be positive and finite, not %g", wanted);
      else if (m > 0x1p62)
        gt_job_fail (&job, MEMORY, "spacing %g would make an axis of %g samples", wanted, m);
      else if (step > MAX_STEP_IN_LENGTHS * MAX (n, 1))
        gt_job_fail (&job, VALUE, "spacing %g is over %d times the image's extent of %g", wanted,
                     MAX_STEP_IN_LENGTHS, n * old_spacing[d]);
      else
        shape[d] = (gint64) m;
      maps[d] = (GtAxisMap){ step, ((n - 1) - step * (m - 1)) / 2 };
    }
  return finish_aligned (&job, &source, image, shape, maps, error);
}

/**
 * gtensor_resampler_resample_to_shape:
 * @self: a resampler
 * @image: an image
 * @shape: (array length=ndim): the new length of each spatial axis
 * @ndim: the number of spatial axes
 * @error: return location for an error
 *
 * Resizes an image and keeps its place in the world. The defaults are those of
 * [method@Gtensor.Resampler.resample_to_spacing].
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_resampler_resample_to_shape (GtensorResampler *self, GtensorImage *image,
                                     const gint64 *shape, int ndim, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_IMAGE (image), NULL);

  GtJob job;
  GtSource source = begin (&job, self, image);
  GtAxisMap maps[GTENSOR_MAX_RANK];

  if (ndim != source.ndim)
    gt_job_fail (&job, VALUE, "shape has %d axes, but the image has %d spatial ones", ndim,
                 source.ndim);

  for (int d = 0; d < ndim && gt_job_ok (&job); d++)
    {
      if (shape[d] < 1)
        gt_job_fail (&job, VALUE, "shape %s has a length below 1", GT_SHAPE_TEXT (shape, ndim));
      maps[d] = gt_resize_map (source.settings.align, gt_source_length (&source, d), shape[d]);
    }
  return finish_aligned (&job, &source, image, shape, maps, error);
}

static const gint64 *
grid_shape (GtJob *job, const GtSource *source, GtensorImage *other, const char *name)
{
  if (gtensor_image_get_spatial_dims (other) != source->ndim)
    gt_job_fail (job, VALUE, "%s has %d spatial axes, but the image has %d", name,
                 gtensor_image_get_spatial_dims (other), source->ndim);
  return gt_tensor_layout (gtensor_image_get_tensor (other))->shape;
}

static Matrix
read_transform (GtJob *job, GtensorTensor *transform, int dims)
{
  if (!transform)
    return matrix_new (dims, NULL);

  GtView view = gt_job_hold (job, transform, "transform");
  if (view.rank != 2 || view.shape[1] != dims + 1)
    gt_job_fail (job, VALUE, "transform must be %d x %d for %d spatial axes, not of shape %s",
                 dims + 1, dims + 1, dims, GT_VIEW_SHAPE_TEXT (&view));

  Matrix matrix = matrix_new (dims, gt_read_matrices (job, &view, "transform"));
  if (!gt_image_matrix_is_valid (matrix.entries, dims))
    gt_job_fail (job, VALUE, "transform is singular");
  return matrix;
}

/**
 * gtensor_resampler_resample_like:
 * @self: a resampler
 * @image: an image
 * @like: the image whose grid the result gets; its samples are not read
 * @transform: (nullable): a matrix from the world of @like to that of @image
 * @error: return location for an error
 *
 * Interpolates an image on another's grid, with no antialiasing. The defaults are those of
 * [method@Gtensor.Resampler.resample_to_spacing].
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_resampler_resample_like (GtensorResampler *self, GtensorImage *image, GtensorImage *like,
                                 GtensorTensor *transform, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_IMAGE (image) && GTENSOR_IS_IMAGE (like), NULL);
  g_return_val_if_fail (transform == NULL || GTENSOR_IS_TENSOR (transform), NULL);

  GtJob job;
  GtSource source = begin (&job, self, image);
  const gint64 *shape = grid_shape (&job, &source, like, "like");
  Matrix world_to_world = read_transform (&job, transform, gtensor_image_get_spatial_dims (image));
  GtView result = new_result (&job, &source, shape);

  if (gt_job_ok (&job))
    gt_warp (&job, &source,
             index_to_index (image, multiply (world_to_world, matrix_of (like))).entries, 1, FALSE,
             &result);
  return finish (&job, image, &result, matrix_of (like), error);
}

/* Fills `grid` with the field's vectors on the grid of `like`. Outside the field they are 0. */
static void
sample_field (GtJob *job, GtensorImage *field, GtensorImage *like, const GtView *grid)
{
  int dims = grid->rank - 1;
  GtView given = gt_job_input (job, gtensor_image_get_tensor (field), "the displacement image");
  GtView vectors = given;
  GtSettings settings = {
    .orders = { 1 },
    .bounds = { GTENSOR_BOUND_REPLICATE },
    .n_orders = 1,
    .n_bounds = 1,
    .domain = GTENSOR_DOMAIN_EDGES,
    .dtype = GTENSOR_DTYPE_FLOAT64,
  };

  /* NIfTI puts a time axis of length 1 before the components. */
  if (vectors.rank == dims + 2 && vectors.shape[dims] == 1)
    vectors = gt_view_select (&vectors, dims, 0);
  if (vectors.rank != dims + 1 || vectors.shape[dims] != dims)
    gt_job_fail (job, VALUE,
                 "a displacement image needs %d components at each sample, which shape %s lacks",
                 dims, GT_VIEW_SHAPE_TEXT (&given));

  GtSource source = gt_source_open (job, &settings, &vectors, dims, FALSE);
  gt_warp (job, &source, index_to_index (field, matrix_of (like)).entries, 1, FALSE, grid);
}

/* The coordinates in `image` of each displaced sample of `like`, in the result's memory order. */
static GtView
displace_grid (GtJob *job, GtensorImage *image, GtensorImage *like, GtensorImage *field,
               const GtView *result)
{
  Matrix world_to_index = invert (matrix_of (image));
  Matrix undisplaced = index_to_index (image, matrix_of (like));
  int dims = undisplaced.dims, axes[GTENSOR_MAX_RANK], places[GTENSOR_MAX_RANK];
  GtView spatial = *result;
  GtFieldPlan plan = { .in_double = true, .rank = dims };
  gint64 shape[GTENSOR_MAX_RANK];

  spatial.rank = dims;
  gt_view_memory_order (&spatial, axes);
  axes[dims] = dims;
  for (int i = 0; i <= dims; i++)
    {
      places[axes[i]] = i;
      shape[i] = i < dims ? (plan.shape[i] = spatial.shape[axes[i]]) : dims;
      for (int row = 0; row < dims; row++)
        plan.matrix[row][i] = AT (undisplaced, row, axes[i]);
    }
  for (int i = 0; i < dims * dims; i++)
    plan.linear[i / dims][i % dims] = AT (world_to_index, i / dims, i % dims);

  GtView dense = gt_job_new (job, GTENSOR_DTYPE_FLOAT64, dims + 1, shape);
  GtView grid = gt_view_permute (&dense, places);
  if (gt_job_ok (job))
    sample_field (job, field, like, &grid);
  plan.grid = (double *) dense.data;
  GT_JOB_RUN (job, compose_field, &plan);
  return grid;
}

/**
 * gtensor_resampler_resample_displaced:
 * @self: a resampler
 * @image: an image
 * @like: the image whose grid the result gets; its samples are not read
 * @field: vectors in world units that lead from a point of @like to its place in @image. They are
 *   interpolated linearly if they are on another grid, and are 0 outside it.
 * @error: return location for an error
 *
 * Does what [method@Gtensor.Resampler.resample_like] does, through a displacement field.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_resampler_resample_displaced (GtensorResampler *self, GtensorImage *image,
                                      GtensorImage *like, GtensorImage *field, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), NULL);
  g_return_val_if_fail (
      GTENSOR_IS_IMAGE (image) && GTENSOR_IS_IMAGE (like) && GTENSOR_IS_IMAGE (field), NULL);

  GtJob job;
  GtSource source = begin (&job, self, image);

  grid_shape (&job, &source, field, "the displacement image");
  GtView result = new_result (&job, &source, grid_shape (&job, &source, like, "like"));
  if (gt_job_ok (&job))
    {
      GtLocations points = { .grid = displace_grid (&job, image, like, field, &result) };
      gt_pull (&job, &source, &points, &result);
    }
  return finish (&job, image, &result, matrix_of (like), error);
}

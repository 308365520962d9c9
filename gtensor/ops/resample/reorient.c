/* Naming the directions of an image's axes, and flipping and permuting them. */

#include "gtensor/gtensor-image-private.h"
#include "gtensor/gtensor-job-private.h"
#include "gtensor/ops/resample/gtensor-resampler.h"

/* Towards the negative and the positive end of each world axis. */
static const char letters[] = "LRPAIS";

/* Gives each of the image's axes a different world axis, the best aligned first, as an index into
 * `letters`. */
static void
find_directions (GtensorImage *image, int *directions)
{
  int dims = 0;
  const double *spacing = gtensor_image_get_spacing (image, &dims);
  const double *matrix = gt_image_matrix (image);
  guint taken_axes = 0, taken_rows = 0;

  for (int round = 0; round < dims; round++)
    {
      int best_axis = 0, best_row = 0;
      double best = -1;

      for (int axis = 0; axis < dims; axis++)
        for (int row = 0; row < dims; row++)
          {
            double cosine = fabs (matrix[row * (dims + 1) + axis]) / spacing[axis];

            if (!(taken_axes >> axis & 1) && !(taken_rows >> row & 1) && cosine > best)
              {
                best = cosine;
                best_axis = axis;
                best_row = row;
              }
          }
      taken_axes |= 1U << best_axis;
      taken_rows |= 1U << best_row;
      directions[best_axis] = 2 * best_row + (matrix[best_row * (dims + 1) + best_axis] >= 0);
    }
}

/**
 * gtensor_image_get_orientation:
 * @self: an image
 *
 * Names the direction that each spatial axis points closest to: left or right, posterior or
 * anterior, inferior or superior.
 *
 * Returns: (transfer full): a letter for each axis, such as `RAS`
 */
char *
gtensor_image_get_orientation (GtensorImage *self)
{
  int directions[3];
  char name[4] = "";

  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);

  find_directions (self, directions);
  for (int axis = 0; axis < gtensor_image_get_spatial_dims (self); axis++)
    name[axis] = letters[directions[axis]];
  return g_strdup (name);
}

static gboolean
parse_directions (const char *text, int dims, int *directions)
{
  guint seen = 0;

  for (int axis = 0; axis < dims && (int) strlen (text) == dims; axis++)
    {
      const char *letter = strchr (letters, g_ascii_toupper (text[axis]));

      directions[axis] = letter ? (int) (letter - letters) : 2 * dims;
      seen |= 1U << directions[axis] / 2;
    }
  return seen == (1U << dims) - 1;
}

/**
 * gtensor_image_reorient:
 * @self: an image
 * @axes: the direction for each spatial axis to point to, such as `RAS` or `LPS`
 * @error: return location for an error
 *
 * Flips and permutes the axes, with no interpolation. Every sample keeps its place in the world.
 *
 * Returns: (transfer full): a new image
 */
GtensorImage *
gtensor_image_reorient (GtensorImage *self, const char *axes, GError **error)
{
  int wanted[3], present[3], order[GTENSOR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 };
  double matrix[16];

  g_return_val_if_fail (GTENSOR_IS_IMAGE (self), NULL);
  g_return_val_if_fail (axes != NULL, NULL);

  int dims = gtensor_image_get_spatial_dims (self), side = dims + 1;
  if (!parse_directions (axes, dims, wanted))
    return gt_fail_null (error, VALUE, "orientation '%s' must have one letter from each of %s",
                         axes, dims == 3 ? "L/R, P/A and I/S" : "L/R and P/A");

  GtJob job;
  GtensorTensor *tensor = gtensor_image_get_tensor (self);
  const double *old_matrix = gt_image_matrix (self);

  gt_job_begin (&job, NULL, gtensor_tensor_get_device (tensor));
  const GtView original = gt_job_input (&job, tensor, "image");
  GtView view = original;

  find_directions (self, present);
  memcpy (matrix, old_matrix, side * side * sizeof *matrix);
  for (int i = 0; i < dims * dims && gt_job_ok (&job); i++)
    {
      int axis = i / dims, old = i % dims;
      gboolean flips = wanted[axis] != present[old];

      if (wanted[axis] / 2 != present[old] / 2)
        continue;
      order[axis] = old;
      if (flips)
        view = gt_view_slice (&view, old, view.shape[old] - 1, view.shape[old], -1);
      for (int row = 0; row < dims; row++)
        {
          double step = old_matrix[row * side + old];

          matrix[row * side + axis] = flips ? -step : step;
          matrix[row * side + dims] += flips ? step * (double) (view.shape[old] - 1) : 0;
        }
    }

  view = gt_view_permute (&view, order);
  GtView copy = gt_job_new_like (&job, &original, view.dtype, view.shape);
  gt_job_copy (&job, &copy, &view);

  g_autoptr (GtensorTensor) samples = gt_job_return (&job, &copy, error);
  return samples ? gt_image_derive (self, samples, matrix) : NULL;
}

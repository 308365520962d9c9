#include "gtensor/gtk/space.h"

#include "gtensor/math/inverse.h"

GtVector
gt_vector_from (const double *coordinates)
{
  return GT_VECTOR (coordinates[0], coordinates[1], coordinates[2]);
}

GtVector
gt_vector_scale (GtVector vector, double factor)
{
  return gt_vector_move (GT_VECTOR (0, 0, 0), vector, factor);
}

GtVector
gt_vector_move (GtVector point, GtVector direction, double distance)
{
  for (int i = 0; i < 3; i++)
    point.at[i] += distance * direction.at[i];
  return point;
}

double
gt_vector_dot (GtVector a, GtVector b)
{
  return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

double *
gt_vector_dup (GtVector vector)
{
  return g_memdup2 (vector.at, sizeof vector.at);
}

GtVector
gt_affine_map_direction (const GtAffine *affine, GtVector direction)
{
  GtVector sum = { 0 };

  for (int i = 0; i < 3; i++)
    sum = gt_vector_move (sum, affine->axes[i], direction.at[i]);
  return sum;
}

GtVector
gt_affine_map_point (const GtAffine *affine, GtVector point)
{
  return gt_vector_move (affine->origin, gt_affine_map_direction (affine, point), 1);
}

GtAffine
gt_affine_compose (const GtAffine *outer, const GtAffine *inner)
{
  GtAffine product = { .origin = gt_affine_map_point (outer, inner->origin) };

  for (int i = 0; i < 3; i++)
    product.axes[i] = gt_affine_map_direction (outer, inner->axes[i]);
  return product;
}

GtAffine
gt_affine_invert (const GtAffine *affine)
{
  double axes[3 * 3];
  GtAffine inverse;

  /* Axes are columns, and the transpose's inverse is the inverse's transpose. */
  memcpy (axes, affine->axes, sizeof axes);
  const GtInverse linear = gt_invert (axes, 3, 3);
  for (int i = 0; i < 3; i++)
    inverse.axes[i] = gt_vector_from (linear.entries[i]);
  inverse.origin = gt_vector_scale (gt_affine_map_direction (&inverse, affine->origin), -1);
  return inverse;
}

GtAffine
gt_affine_rotation (int axis, double degrees)
{
  GtAffine rotation = GT_AFFINE_IDENTITY;
  int a = (axis + 1) % 3, b = (axis + 2) % 3;

  rotation.axes[a].at[a] = rotation.axes[b].at[b] = cos (degrees * G_PI / 180);
  rotation.axes[a].at[b] = sin (degrees * G_PI / 180);
  rotation.axes[b].at[a] = -rotation.axes[a].at[b];
  return rotation;
}

GtAffine
gt_affine_of_image (GtensorImage *image)
{
  g_autoptr (GtensorTensor) matrix = gtensor_image_get_affine (image);
  const double *entry = gtensor_tensor_get_data (matrix);
  int dims = gtensor_image_get_spatial_dims (image);
  GtAffine affine = GT_AFFINE_IDENTITY;

  for (int row = 0; row < dims; row++)
    {
      for (int column = 0; column < dims; column++)
        affine.axes[column].at[row] = *entry++;
      affine.origin.at[row] = *entry++;
    }
  return affine;
}

GtensorTensor *
gt_affine_to_tensor (const GtAffine *affine, int dims, GError **error)
{
  double entries[4 * 4] = { 0 };
  gint64 side = dims + 1;

  for (int row = 0; row < dims; row++)
    for (int column = 0; column < side; column++)
      entries[row * side + column] =
          (column < dims ? affine->axes[column] : affine->origin).at[row];
  entries[side * side - 1] = 1;
  return gtensor_tensor_new_from_values (entries, side * side, (gint64[]){ side, side }, 2, error);
}

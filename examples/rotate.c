/* Rotates and enlarges a volume with cubic splines.
 *
 * cc rotate.c $(pkg-config --cflags --libs gtensor-1) -lm -o rotate && ./rotate IN OUT */

#include <gtensor/gtensor.h>
#include <math.h>

#define RADIANS (20 * G_PI / 180)
#define ZOOM 1.5

static GtensorTensor *
matrix_new (double rows[4][4])
{
  return gtensor_tensor_new_from_values (&rows[0][0], 16, (gint64[]){ 4, 4 }, 2, NULL);
}

static GtensorImage *
rotate_and_enlarge (GtensorImage *image, GError **error)
{
  g_autoptr (GtensorTensor) matrix = gtensor_image_get_affine (image);
  const double (*affine)[4] = gtensor_tensor_get_data (matrix);
  const gint64 *shape = gtensor_tensor_get_shape (gtensor_image_get_tensor (image), NULL);
  double turn[4][4] = {
    { cos (RADIANS), -sin (RADIANS) }, { sin (RADIANS), cos (RADIANS) }, { 0, 0, 1 }, { 0, 0, 0, 1 }
  };
  double finer[4][4] = { [3][3] = 1 }, centre[3];
  gint64 larger[3];

  for (int row = 0; row < 3; row++)
    {
      larger[row] = llround ((double) shape[row] * ZOOM);
      finer[row][3] = centre[row] = affine[row][3];
      for (int axis = 0; axis < 3; axis++)
        {
          finer[row][axis] = affine[row][axis] / ZOOM;
          finer[row][3] += affine[row][axis] * (1 / ZOOM - 1) / 2;
          centre[row] += affine[row][axis] * (double) (shape[axis] - 1) / 2;
        }
    }
  for (int row = 0; row < 3; row++)
    turn[row][3] = centre[row] - turn[row][0] * centre[0] - turn[row][1] * centre[1]
                   - turn[row][2] * centre[2];

  g_autoptr (GtensorTensor) zero = gtensor_tensor_new (GTENSOR_DTYPE_UINT8, NULL, 0, NULL, NULL);
  g_autoptr (GtensorTensor) blank = gtensor_tensor_broadcast_to (zero, larger, 3, NULL);
  g_autoptr (GtensorTensor) grid_matrix = matrix_new (finer);
  g_autoptr (GtensorTensor) transform = matrix_new (turn);
  g_autoptr (GtensorImage) grid = gtensor_image_new (blank, 3, grid_matrix, NULL, error);
  g_autoptr (GtensorResampler) cubic = g_object_new (GTENSOR_TYPE_RESAMPLER, "order", 3, NULL);

  return grid ? gtensor_resampler_resample_like (cubic, image, grid, transform, error) : NULL;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc != 3)
    {
      g_printerr ("usage: %s IN OUT\n", argv[0]);
      return 2;
    }

  g_autoptr (GtensorImage) loaded = gtensor_image_load (argv[1], GTENSOR_LOAD_DEFAULT, &error);
  if (loaded && gtensor_image_get_spatial_dims (loaded) != 3)
    {
      g_printerr ("%s is a picture, not a volume\n", argv[1]);
      return 1;
    }

  g_autoptr (GtensorImage) image =
      loaded ? gtensor_image_to (loaded, gtensor_device_get_best (), &error) : NULL;
  g_autoptr (GtensorImage) result = image ? rotate_and_enlarge (image, &error) : NULL;
  if (!result || !gtensor_image_save (result, argv[2], &error))
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }
  return 0;
}

/* A libFuzzer target for the parser of one format, which FORMAT names. Whatever loads must load
 * alike under every flag, and come back unchanged if it can be saved. */

#include <glib/gstdio.h>
#include <gtensor/gtensor.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

static char *input, *input_header, *input_samples, *output;

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  const char *folder = g_getenv ("FUZZ_SCRATCH");

  input = g_build_filename (folder, "input", NULL);
  input_header = g_build_filename (folder, "input.hdr", NULL);
  input_samples = g_build_filename (folder, "input.img", NULL);
  output = g_build_filename (folder, "output." FORMAT, NULL);

  /* The same bytes also stand for both halves of a NIfTI pair. */
  g_assert_true (symlink (input, input_header) == 0 && symlink (input, input_samples) == 0);
  gtensor_limit_threads (1);
  return 0;
}

/* A tensor that did not load must come with an error that can be shown. */
static gboolean
check_loaded (gconstpointer loaded, GError **error)
{
  g_assert_true (loaded ? !*error : g_utf8_validate ((*error)->message, -1, NULL));
  g_clear_error (error);
  return loaded != NULL;
}

static void
check_same_layout (GtensorTensor *a, GtensorTensor *b)
{
  int rank_a, rank_b;
  const gint64 *shape_a = gtensor_tensor_get_shape (a, &rank_a);
  const gint64 *shape_b = gtensor_tensor_get_shape (b, &rank_b);

  g_assert_cmpmem (shape_a, rank_a * sizeof *shape_a, shape_b, rank_b * sizeof *shape_b);
}

static void
check_same (GtensorTensor *a, GtensorTensor *b)
{
  /* PLY narrows integers that fit. */
  g_autoptr (GtensorTensor) cast = gtensor_tensor_astype (b, gtensor_tensor_get_dtype (a), NULL);
  g_autoptr (GBytes) bytes_a = gtensor_tensor_to_bytes (a, NULL);
  g_autoptr (GBytes) bytes_b = gtensor_tensor_to_bytes (cast, NULL);

  check_same_layout (a, b);
  g_assert_true (g_bytes_equal (bytes_a, bytes_b));
}

static void
try_tensor (const char *path)
{
  GError *error = NULL;

  g_autoptr (GtensorTensor) header = gtensor_tensor_load (path, GTENSOR_LOAD_HEADER_ONLY, &error);
  check_loaded (header, &error);
  g_autoptr (GtensorTensor) tensor = gtensor_tensor_load (path, GTENSOR_LOAD_DEFAULT, &error);
  if (!check_loaded (tensor, &error))
    return;

  g_autoptr (GtensorTensor) mapped = gtensor_tensor_load (path, GTENSOR_LOAD_MMAP, NULL);
  check_same_layout (tensor, header);
  check_same (tensor, mapped);
}

static void
try_image (const char *path)
{
  GError *error = NULL;

  g_autoptr (GtensorImage) image = gtensor_image_load (path, GTENSOR_LOAD_RAW, &error);
  if (!check_loaded (image, &error))
    return;

  g_unlink (output);
  if (!gtensor_image_save (image, output, &error))
    {
      g_assert_error (error, GTENSOR_ERROR, GTENSOR_ERROR_VALUE);
      g_error_free (error);
      return;
    }
  g_autoptr (GtensorImage) again = gtensor_image_load (output, GTENSOR_LOAD_RAW, &error);
  g_assert_no_error (error);
  check_same (gtensor_image_get_tensor (image), gtensor_image_get_tensor (again));
}

static void
try_cloud (const char *path)
{
  GError *error = NULL;

  g_autoptr (GtensorPointCloud) header =
      gtensor_point_cloud_load (path, GTENSOR_LOAD_HEADER_ONLY, &error);
  check_loaded (header, &error);
  g_autoptr (GtensorPointCloud) cloud =
      gtensor_point_cloud_load (path, GTENSOR_LOAD_DEFAULT, &error);
  if (!check_loaded (cloud, &error))
    return;

  g_unlink (output);
  gtensor_point_cloud_save (cloud, output, &error);
  g_assert_no_error (error);
  g_autoptr (GtensorPointCloud) again =
      gtensor_point_cloud_load (output, GTENSOR_LOAD_DEFAULT, &error);
  g_assert_no_error (error);

  GtensorTensor *points = gtensor_point_cloud_get_points (cloud);
  check_same_layout (points, gtensor_point_cloud_get_points (header));
  check_same (points, gtensor_point_cloud_get_points (again));
  for (const char *const *name = gtensor_point_cloud_get_attribute_names (cloud); *name; name++)
    check_same (gtensor_point_cloud_get_attribute (cloud, *name),
                gtensor_point_cloud_get_attribute (again, *name));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  GtensorFileFormat format = gtensor_file_format_for_name (output, NULL);

  g_assert_true (g_file_set_contents_full (input, (const char *) data, (gssize) size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  if (gtensor_file_format_detect (input, NULL) != format)
    return 0;

  if (format == GTENSOR_FILE_FORMAT_PLY)
    {
      try_cloud (input);
      return 0;
    }
  try_tensor (input);
  try_image (input);
  if (format == GTENSOR_FILE_FORMAT_NIFTI)
    {
      try_tensor (input_samples);
      try_image (input_header);
    }
  return 0;
}

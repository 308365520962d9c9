/* See ../languages.py. */

#include <gtensor/gtensor.h>

#define CALLS 2000
#define ROUNDS 5

#define PRINT_MICROSECONDS(call)                                                                   \
  G_STMT_START                                                                                     \
  {                                                                                                \
    gint64 best = G_MAXINT64;                                                                      \
                                                                                                   \
    for (int round = 0; round < ROUNDS; round++)                                                   \
      {                                                                                            \
        const gint64 start = g_get_monotonic_time ();                                              \
                                                                                                   \
        for (int i = 0; i < CALLS; i++)                                                            \
          g_object_unref (call);                                                                   \
        best = MIN (best, g_get_monotonic_time () - start);                                        \
      }                                                                                            \
    g_print ("%.1f\n", (double) best / CALLS);                                                     \
  }                                                                                                \
  G_STMT_END

static gboolean
time_tiny_calls (const char *name, GError **error)
{
  GtensorDevice *device = gtensor_device_lookup (name, error);
  if (!device)
    return FALSE;

  g_autoptr (GtensorTensor) image =
      gtensor_tensor_new (GTENSOR_DTYPE_FLOAT32, (gint64[]){ 8, 8 }, 2, device, NULL);
  g_autoptr (GtensorTensor) rows =
      gtensor_tensor_new (GTENSOR_DTYPE_INT64, (gint64[]){ 2 }, 1, device, NULL);
  g_autoptr (GtensorTensor) grid =
      gtensor_tensor_new (GTENSOR_DTYPE_FLOAT32, (gint64[]){ 4, 2 }, 2, device, NULL);
  g_autoptr (GtensorComparator) comparator = gtensor_comparator_new ();
  g_autoptr (GtensorIndexer) indexer = gtensor_indexer_new ();
  g_autoptr (GtensorResampler) resampler = gtensor_resampler_new ();

  gtensor_indexer_append_rows (indexer, rows, 0);
  PRINT_MICROSECONDS (gtensor_comparator_compare_scalar (
      comparator, image, GTENSOR_COMPARISON_GREATER, 0.5, NULL, NULL));
  PRINT_MICROSECONDS (gtensor_indexer_get (indexer, image, NULL, NULL));
  PRINT_MICROSECONDS (gtensor_resampler_pull (resampler, image, grid, NULL, NULL));
  return TRUE;
}

static gboolean
resample (const char *source, const char *target, GError **error)
{
  g_autoptr (GtensorResampler) cubic = g_object_new (GTENSOR_TYPE_RESAMPLER, "order", 3, NULL);
  g_autoptr (GtensorImage) image = gtensor_image_load (source, GTENSOR_LOAD_DEFAULT, error);
  g_autoptr (GtensorImage) finer =
      image ? gtensor_resampler_resample_to_spacing (cubic, image, (double[]){ 0.7 }, 1, error)
            : NULL;

  return finer && gtensor_image_save (finer, target, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc == 3 ? resample (argv[1], argv[2], &error)
                : time_tiny_calls (argc == 2 ? argv[1] : "cpu", &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}

#include "gtensor/cli/cli.h"

typedef struct
{
  char *size, *origin, *reduce, *device;
  GStrv labels;
  gboolean centroids;
} Options;

static void
options_clear (Options *options)
{
  g_free (options->size);
  g_free (options->origin);
  g_free (options->reduce);
  g_free (options->device);
  g_strfreev (options->labels);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

typedef struct
{
  const Options *options;
  GtensorVoxelizer *voxelizer;
  GtensorTensor *points;
  GtensorVoxels *voxels;
} Grouping;

static gboolean
configure (GtensorVoxelizer *voxelizer, const Options *options, GError **error)
{
  double values[GTENSOR_MAX_RANK];

  if (!options->size)
    return fail_usage (error, "voxelize needs --size");

  int count = parse_doubles ("size", options->size, values, error);
  if (count == 0 || !gtensor_voxelizer_set_size (voxelizer, values, count, error))
    return FALSE;

  count = options->origin ? parse_doubles ("origin", options->origin, values, error) : 0;
  if (options->origin
      && (count == 0 || !gtensor_voxelizer_set_origin (voxelizer, values, count, error)))
    return FALSE;
  return !options->reduce || apply_setting ("--reduce", options->reduce, voxelizer, error);
}

/* The mean of two classes or identifiers is neither of them, so integers are labels unless their
 * name or the user says otherwise. */
static gboolean
holds_labels (const Options *options, const char *name, GtensorTensor *values)
{
  if (options->labels && g_strv_contains ((const char *const *) options->labels, name))
    return TRUE;
  if (g_regex_match_simple ("(^|_)(red|green|blue|alpha|intensity)$", name, G_REGEX_CASELESS, 0))
    return FALSE;
  return !options->reduce && gtensor_tensor_get_rank (values) == 1
         && gtensor_tensor_get_dtype (values) < GTENSOR_DTYPE_FLOAT16;
}

/* Some programs store classes as floats. */
static GtensorTensor *
most_frequent (const Grouping *grouping, GtensorTensor *values, GError **error)
{
  GtensorDtype dtype = gtensor_tensor_get_dtype (values);
  g_autoptr (GtensorTensor) labels = gtensor_tensor_astype (
      values, dtype < GTENSOR_DTYPE_FLOAT16 ? dtype : GTENSOR_DTYPE_INT64, error);
  g_autoptr (GtensorVoxels) voxels =
      labels ? gtensor_voxelizer_voxelize (grouping->voxelizer, grouping->points, NULL, labels,
                                           NULL, error)
             : NULL;

  return voxels ? gtensor_tensor_astype (gtensor_voxels_get_labels (voxels), dtype, error) : NULL;
}

static GtensorTensor *
reduce_attribute (const Grouping *grouping, const char *name, GtensorTensor *values, GError **error)
{
  GtensorReduce reduce;

  if (holds_labels (grouping->options, name, values))
    return most_frequent (grouping, values, error);

  /* Colours stay bytes, but a sum needs room. */
  g_object_get (grouping->voxelizer, "reduce", &reduce, NULL);
  return gtensor_voxels_reduce (
      grouping->voxels, values, reduce,
      reduce == GTENSOR_REDUCE_SUM ? GTENSOR_DTYPE_AUTO : gtensor_tensor_get_dtype (values), error);
}

static GtensorPointCloud *
make_cloud (const Grouping *grouping, GtensorPointCloud *source, GError **error)
{
  g_autoptr (GtensorTensor) points =
      grouping->options->centroids ? gtensor_voxels_reduce (
          grouping->voxels, grouping->points, GTENSOR_REDUCE_MEAN, GTENSOR_DTYPE_AUTO, error)
                                   : gtensor_voxels_compute_centers (grouping->voxels, error);
  g_autoptr (GtensorPointCloud) cloud = points ? gtensor_point_cloud_new (points, error) : NULL;

  if (!cloud)
    return NULL;

  for (const char *const *name = gtensor_point_cloud_get_attribute_names (source); *name; name++)
    {
      g_autoptr (GtensorTensor) reduced = reduce_attribute (
          grouping, *name, gtensor_point_cloud_get_attribute (source, *name), error);

      if (!reduced || !gtensor_point_cloud_set_attribute (cloud, *name, reduced, error))
        return g_prefix_error (error, "attribute '%s': ", *name), NULL;
    }

  if (!gtensor_point_cloud_get_attribute (cloud, "count")
      && !gtensor_point_cloud_set_attribute (cloud, "count",
                                             gtensor_voxels_get_counts (grouping->voxels), error))
    return NULL;
  return g_steal_pointer (&cloud);
}

static GtensorPointCloud *
voxelize (GtensorVoxelizer *voxelizer, GtensorPointCloud *source, GtensorDevice *device,
          const Options *options, GError **error)
{
  for (char **name = options->labels; name && *name; name++)
    if (!gtensor_point_cloud_get_attribute (source, *name))
      return fail_usage (error, "the points have no attribute '%s' for --labels", *name), NULL;

  show_progress (voxelizer, "Voxelizing");
  g_autoptr (GtensorTensor) points =
      gtensor_tensor_to (gtensor_point_cloud_get_points (source), device, error);
  g_autoptr (GtensorVoxels) voxels =
      points ? gtensor_voxelizer_voxelize (voxelizer, points, NULL, NULL, NULL, error) : NULL;
  return voxels ? make_cloud (&(Grouping){ options, voxelizer, points, voxels }, source, error)
                : NULL;
}

static gboolean
run (char **arguments, GError **error)
{
  g_auto (Options) options = { 0 };
  const GOptionEntry entries[] = {
    TEXT_OPTION ("size", &options.size, "S[,S,S]", "The edge of a voxel, in the points' units"),
    TEXT_OPTION ("origin", &options.origin, "X,Y,Z", "A corner of one voxel; 0 by default"),
    TEXT_OPTION ("reduce", &options.reduce, "NAME",
                 "How to merge attributes: mean, first, sum, min or max"),
    { "labels", 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_FILENAME_ARRAY, &options.labels,
      "Keep the most frequent whole number of this attribute", "ATTRIBUTE" },
    { "centroids", 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_NONE, &options.centroids,
      "Write the mean of a voxel's points instead of its centre", NULL },
    DEVICE_OPTION (&options.device),
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GtensorVoxelizer) voxelizer = gtensor_voxelizer_new ();
  g_auto (GStrv) paths = parse_arguments (&voxelize_command, arguments, entries, NULL, NULL, error);

  if (!paths || !configure (voxelizer, &options, error) || !check_output (paths[1], TRUE, error))
    return FALSE;

  GtensorDevice *device = parse_device (options.device, error);
  g_autoptr (GtensorPointCloud) source =
      device ? gtensor_point_cloud_load (paths[0], GTENSOR_LOAD_DEFAULT, error) : NULL;
  g_autoptr (GtensorPointCloud) result =
      source ? voxelize (voxelizer, source, device, &options, error) : NULL;
  return result && gtensor_point_cloud_save (result, paths[1], error);
}

const Command voxelize_command = {
  .name = "voxelize",
  .operands = "IN OUT",
  .summary = "Thin a point cloud to one point for each occupied voxel",
  .details =
      "Without --reduce, floats, colours and intensity are averaged, and other integers keep\n"
      "their most frequent value. The attribute 'count' says how many points a voxel had.\n\n"
      "Examples:\n"
      "  gtensor voxelize scan.ply thinned.ply --size 0.05\n"
      "  gtensor voxelize scan.ply thinned.ply --size 0.1,0.1,0.5 --centroids --reduce max",
  .min_operands = 2,
  .max_operands = 2,
  .run = run,
};

#include "gtensor/cli/cli.h"

#include <math.h>

static const char *const settings[] = {
  "order", "bound", "domain", "fill", "dtype", "labels", "alpha", "antialias", "prefilter", NULL,
};

typedef struct
{
  char *spacing, *shape, *like, *transform, *device;
} Options;

static void
options_clear (Options *options)
{
  g_free (options->spacing);
  g_free (options->shape);
  g_free (options->like);
  g_free (options->transform);
  g_free (options->device);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

static int
parse_shape (const char *text, int dims, gint64 *shape, GError **error)
{
  g_autofree char *list = g_strdelimit (g_strdup (text), "xX", ',');
  double lengths[GTENSOR_MAX_RANK];
  int count = parse_doubles ("shape", list, lengths, error);

  if (count == 2 && dims == 2 && !g_str_equal (list, text) && lengths[0] != lengths[1])
    return fail_usage (error, "--shape %s could start with either side: write HEIGHT,WIDTH", text);

  for (int axis = 0; axis < count; axis++)
    {
      if (!(lengths[axis] >= 1 && lengths[axis] < 0x1p62) || lengths[axis] != floor (lengths[axis]))
        return fail_usage (error, "--shape takes positive whole numbers, not '%s'", text);
      shape[axis] = (gint64) lengths[axis];
    }
  return count;
}

/* By --spacing or --shape. */
static GtensorImage *
rescale (GtensorResampler *resampler, GtensorImage *image, const Options *options, GError **error)
{
  double spacing[GTENSOR_MAX_RANK];
  gint64 shape[GTENSOR_MAX_RANK];
  int count = options->spacing ? parse_doubles ("spacing", options->spacing, spacing, error)
                               : parse_shape (options->shape,
                                              gtensor_image_get_spatial_dims (image), shape, error);

  if (count == 0)
    return NULL;
  return options->spacing
             ? gtensor_resampler_resample_to_spacing (resampler, image, spacing, count, error)
             : gtensor_resampler_resample_to_shape (resampler, image, shape, count, error);
}

/* The grid that rescaling gives, found by rescaling a blank of one byte a sample. */
static GtensorImage *
rescaled_grid (GtensorImage *image, const Options *options, GError **error)
{
  g_autoptr (GtensorResampler) nearest = g_object_new (GTENSOR_TYPE_RESAMPLER, "order", 0, NULL);
  g_autoptr (GtensorTensor) zeros = gtensor_tensor_new (
      GTENSOR_DTYPE_UINT8, gtensor_tensor_get_shape (gtensor_image_get_tensor (image), NULL),
      gtensor_image_get_spatial_dims (image), NULL, error);
  g_autoptr (GtensorImage) blank =
      zeros ? gtensor_image_new_like (image, zeros, NULL, error) : NULL;

  return blank ? rescale (nearest, blank, options, error) : NULL;
}

static GtensorImage *
find_grid (GtensorImage *image, const Options *options, GError **error)
{
  if (options->like)
    return gtensor_image_load (options->like, GTENSOR_LOAD_HEADER_ONLY, error);
  if (options->spacing || options->shape)
    return rescaled_grid (image, options, error);
  return g_object_ref (image);
}

static GtensorImage *
transform (GtensorResampler *resampler, GtensorImage *image, GtensorImage *grid, const char *path,
           GError **error)
{
  /* Looking at the start of a pipe would use it up. */
  GtensorFileFormat format = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                                 ? gtensor_file_format_detect (path, NULL)
                                 : GTENSOR_FILE_FORMAT_UNKNOWN;

  if (format && format != GTENSOR_FILE_FORMAT_NPY)
    {
      g_autoptr (GtensorImage) field = gtensor_image_load (path, GTENSOR_LOAD_DEFAULT, error);
      return field ? gtensor_resampler_resample_displaced (resampler, image, grid, field, error)
                   : NULL;
    }

  g_autoptr (GtensorTensor) matrix =
      format ? gtensor_tensor_load (path, GTENSOR_LOAD_DEFAULT, error)
             : load_text_matrix (path, gtensor_image_get_spatial_dims (image), error);
  return matrix ? gtensor_resampler_resample_like (resampler, image, grid, matrix, error) : NULL;
}

static GtensorImage *
resample (GtensorResampler *resampler, GtensorImage *image, const Options *options, GError **error)
{
  show_progress (resampler, "Resampling");
  if (!options->like && !options->transform)
    return rescale (resampler, image, options, error);

  g_autoptr (GtensorImage) grid = find_grid (image, options, error);
  if (!grid)
    return NULL;
  return options->transform ? transform (resampler, image, grid, options->transform, error)
                            : gtensor_resampler_resample_like (resampler, image, grid, NULL, error);
}

static gboolean
check_grid_options (const Options *options, GError **error)
{
  int grids = !!options->spacing + !!options->shape + !!options->like;

  if (grids > 1)
    return fail_usage (error, "give only one of --spacing, --shape and --like");
  return grids == 1 || options->transform
         || fail_usage (error, "resample needs --spacing, --shape, --like or --transform");
}

static gboolean
run (char **arguments, GError **error)
{
  g_auto (Options) options = { 0 };
  const GOptionEntry entries[] = {
    TEXT_OPTION ("spacing", &options.spacing, "S[,S...]",
                 "The new spacing, in mm or in a picture's pixels"),
    TEXT_OPTION ("shape", &options.shape, "N,N[,N]",
                 "The new spatial shape; for a picture, HEIGHT,WIDTH"),
    TEXT_OPTION ("like", &options.like, "FILE", "An image whose grid to take"),
    TEXT_OPTION ("transform", &options.transform, "FILE",
                 "A matrix or displacement image, from OUT's world to IN's"),
    DEVICE_OPTION (&options.device),
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GtensorResampler) resampler = gtensor_resampler_new ();
  g_auto (GStrv) paths =
      parse_arguments (&resample_command, arguments, entries, resampler, settings, error);

  if (!paths || !check_grid_options (&options, error) || !check_output (paths[1], FALSE, error))
    return FALSE;

  g_autoptr (GtensorImage) image = load_image_on (paths[0], options.device, error);
  g_autoptr (GtensorImage) result = image ? resample (resampler, image, &options, error) : NULL;
  return result && gtensor_image_save (result, paths[1], error);
}

const Command resample_command = {
  .name = "resample",
  .operands = "IN OUT",
  .summary = "Put an image on another grid",
  .details =
      "The defaults are order 1, bound dct2, domain edges and fill 0. Shrinking is antialiased,\n"
      "and files that declare labels or alpha are treated so; --no-antialias, --no-labels,\n"
      "--no-alpha and --no-prefilter turn those off.\n\n"
      "Examples:\n"
      "  gtensor resample brain.nii.gz fine.nii.gz --spacing 0.5 --order 3\n"
      "  gtensor resample atlas.nii.gz mine.nii.gz --like brain.nii.gz --labels\n"
      "  gtensor resample t2.nii moved.nii --like t1.nii --transform t1-to-t2.txt\n"
      "  gtensor resample photo.jpg small.png --shape 480,640",
  .min_operands = 2,
  .max_operands = 2,
  .run = run,
};

#include "gtensor/cli/cli.h"

enum
{
  N_COMPARISONS = GTENSOR_COMPARISON_GREATER_EQUAL + 1,
};

static const char *const names[N_COMPARISONS] = {
  [GTENSOR_COMPARISON_EQUAL] = "eq",   [GTENSOR_COMPARISON_NOT_EQUAL] = "ne",
  [GTENSOR_COMPARISON_LESS] = "lt",    [GTENSOR_COMPARISON_LESS_EQUAL] = "le",
  [GTENSOR_COMPARISON_GREATER] = "gt", [GTENSOR_COMPARISON_GREATER_EQUAL] = "ge",
};

typedef struct
{
  char *limits[N_COMPARISONS];
  char *range, *device;
} Options;

static void
options_clear (Options *options)
{
  for (int i = 0; i < N_COMPARISONS; i++)
    g_free (options->limits[i]);
  g_free (options->range);
  g_free (options->device);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

/* Turns a range into its two comparisons, and makes sure that there is one. */
static gboolean
gather_comparisons (Options *options, GError **error)
{
  char **low = &options->limits[GTENSOR_COMPARISON_GREATER_EQUAL];
  char **high = &options->limits[GTENSOR_COMPARISON_LESS_EQUAL];

  if (options->range)
    {
      double ends[GTENSOR_MAX_RANK];
      const char *comma = strchr (options->range, ',');

      if (*low || *high)
        return fail_usage (error, "--range already means --ge and --le");
      if (parse_doubles ("range", options->range, ends, NULL) != 2 || !(ends[0] <= ends[1]))
        return fail_usage (error, "--range takes LOW,HIGH, not '%s'", options->range);
      *low = g_strndup (options->range, comma - options->range);
      *high = g_strdup (comma + 1);
    }

  for (int i = 0; i < N_COMPARISONS; i++)
    if (options->limits[i])
      return TRUE;
  return fail_usage (error, "threshold needs --range, --gt, --ge, --lt, --le, --eq or --ne");
}

/* A mask of the alpha would hide the mask of the colours. */
static GtensorTensor *
without_alpha (GtensorImage *image, GError **error)
{
  GtensorTensor *tensor = gtensor_image_get_tensor (image);
  int rank;
  const gint64 *shape = gtensor_tensor_get_shape (tensor, &rank);

  if (!gtensor_image_has_alpha (image))
    return g_object_ref (tensor);
  return shape[rank - 1] == 2 ? gtensor_tensor_select (tensor, rank - 1, 0, error)
                              : gtensor_tensor_slice (tensor, rank - 1, 0, -1, 1, error);
}

static GtensorTensor *
compare (GtensorComparator *comparator, GtensorTensor *tensor, int dims,
         GtensorComparison comparison, const char *text, GError **error)
{
  g_autoptr (GtensorTensor) limit = parse_numbers (names[comparison], text, error);
  int rank;
  const gint64 *shape = gtensor_tensor_get_shape (tensor, &rank);
  gint64 channels = rank > dims ? shape[rank - 1] : 1;

  if (!limit)
    return NULL;
  if (gtensor_tensor_get_size (limit) != 1 && gtensor_tensor_get_size (limit) != channels)
    {
      fail_usage (error,
                  "--%s takes one number, or one for each of the %" G_GINT64_FORMAT
                  " channels, not '%s'",
                  names[comparison], channels, text);
      return NULL;
    }
  return gtensor_comparator_compare (comparator, tensor, comparison, limit, NULL, error);
}

/* Where all comparisons hold. */
static GtensorTensor *
make_mask (GtensorImage *image, const Options *options, GError **error)
{
  g_autoptr (GtensorComparator) comparator = gtensor_comparator_new ();
  g_autoptr (GtensorTensor) tensor = without_alpha (image, error);
  g_autoptr (GtensorTensor) mask = NULL;

  show_progress (comparator, "Comparing");
  for (int i = 0; tensor && i < N_COMPARISONS; i++)
    if (options->limits[i])
      {
        g_autoptr (GtensorTensor) holds =
            compare (comparator, tensor, gtensor_image_get_spatial_dims (image), i,
                     options->limits[i], error);
        g_autoptr (GtensorTensor) earlier = g_steal_pointer (&mask);

        mask = holds && earlier
                   ? gtensor_comparator_logical_and (comparator, earlier, holds, earlier, error)
                   : g_steal_pointer (&holds);
        if (!mask)
          return NULL;
      }
  return g_steal_pointer (&mask);
}

static gboolean
run (char **arguments, GError **error)
{
  g_auto (Options) options = { 0 };
#define COMPARISON_OPTION(comparison, help)                                                        \
  TEXT_OPTION (names[GTENSOR_COMPARISON_##comparison],                                             \
               &options.limits[GTENSOR_COMPARISON_##comparison], "V[,V...]", help)
  const GOptionEntry entries[] = {
    COMPARISON_OPTION (GREATER, "Values greater than V"),
    COMPARISON_OPTION (GREATER_EQUAL, "Values of at least V"),
    COMPARISON_OPTION (LESS, "Values less than V"),
    COMPARISON_OPTION (LESS_EQUAL, "Values of at most V"),
    COMPARISON_OPTION (EQUAL, "Values equal to V"),
    COMPARISON_OPTION (NOT_EQUAL, "Values other than V"),
    TEXT_OPTION ("range", &options.range, "LOW,HIGH", "Values from LOW to HIGH, both included"),
    DEVICE_OPTION (&options.device),
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths =
      parse_arguments (&threshold_command, arguments, entries, NULL, NULL, error);

  if (!paths || !gather_comparisons (&options, error) || !check_output (paths[1], FALSE, error))
    return FALSE;

  g_autoptr (GtensorImage) image = load_image_on (paths[0], options.device, error);
  g_autoptr (GtensorTensor) mask = image ? make_mask (image, &options, error) : NULL;
  g_autoptr (GtensorImage) result = mask ? gtensor_image_new_like (image, mask, NULL, error) : NULL;
  return result && gtensor_image_save (result, paths[1], error);
}

const Command threshold_command = {
  .name = "threshold",
  .operands = "IN OUT",
  .summary = "Make a mask of the values that pass a comparison",
  .details =
      "The mask is 1, or white, where every comparison holds. V is one number, or one for each\n"
      "channel; alpha is left out.\n\n"
      "Examples:\n"
      "  gtensor threshold brain.nii.gz mask.nii.gz --gt 40\n"
      "  gtensor threshold ct.nii.gz lungs.nii.gz --range -950,-500\n"
      "  gtensor threshold photo.jpg dark.png --le 40,128,200",
  .min_operands = 2,
  .max_operands = 2,
  .run = run,
};

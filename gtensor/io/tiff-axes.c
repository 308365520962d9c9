/* TIFF itself knows only a list of pages. Scientific programs say in the first page's description
 * which of them are slices, time points and channels. */

#include "gtensor/io/tiff-file.h"

#define TIFFFILE_SHAPE_KEY "{\"shape\": "

/* The axes of a hyperstack, in the order that an image has them. */
enum
{
  Z,
  Y,
  X,
  TIME,
  CHANNEL,
  SAMPLE,
  N_AXES,
};

static gboolean
is_imagej (const char *description)
{
  return g_str_has_prefix (description, "ImageJ=");
}

static gboolean
is_ome (const char *description)
{
  return strstr (description, "<OME") != NULL;
}

static gboolean
has_shape (const char *description)
{
  return g_str_has_prefix (description, TIFFFILE_SHAPE_KEY "[")
         || g_str_has_prefix (description, GT_TIFF_SHAPE_KEY "[");
}

gboolean
gt_tiff_describes_data (const char *description)
{
  return is_imagej (description) || is_ome (description) || has_shape (description);
}

static const char *
text_after (const char *description, const char *key)
{
  const char *found = strstr (description, key);

  return found ? found + strlen (key) : "";
}

static gint64
count_after (const char *description, const char *key)
{
  gint64 count = g_ascii_strtoll (text_after (description, key), NULL, 10);

  return CLAMP (count, 1, G_MAXINT32);
}

/* tifffile and gtensor note the shape of the array that they were given. */
static gboolean
parse_shape (const char *description, GtView *described)
{
  const char *text = text_after (description, "[");
  gint64 shape[GTENSOR_MAX_RANK];
  int rank = 0;

  while (rank < GTENSOR_MAX_RANK && g_ascii_isdigit (*(text += strspn (text, ", "))))
    shape[rank++] = g_ascii_strtoll (text, (char **) &text, 10);

  return has_shape (description) && *text == ']' && rank >= 2
         && gt_view_init (described, GTENSOR_DTYPE_UINT8, rank, shape, NULL);
}

gint64
gt_tiff_described_pages (const char *description, const GtTiffLayout *layout)
{
  GtView described;

  if (g_str_has_prefix (description, TIFFFILE_SHAPE_KEY) && parse_shape (description, &described))
    return MAX (gt_view_size (&described) / MAX (layout->height, 1) / MAX (layout->width, 1)
                    / MAX (layout->samples, 1),
                1);
  return is_imagej (description) ? count_after (description, "\nimages=") : 1;
}

/* Sets the lengths of Z, TIME and CHANNEL, and returns their letters from the fastest. */
static const char *
describe_hyperstack (const char *description, GtView *stack)
{
  if (is_imagej (description))
    {
      stack->shape[Z] = count_after (description, "\nslices=");
      stack->shape[TIME] = count_after (description, "\nframes=");
      stack->shape[CHANNEL] = count_after (description, "\nchannels=");
      return "CZT";
    }

  stack->shape[Z] = count_after (description, " SizeZ=\"");
  stack->shape[TIME] = count_after (description, " SizeT=\"");
  stack->shape[CHANNEL] = count_after (description, " SizeC=\"") / stack->shape[SAMPLE];
  return text_after (description, " DimensionOrder=\"XY");
}

/* FALSE unless the description accounts for exactly the pages that there are. */
static gboolean
split_pages (GtView *stack, const char *description)
{
  gint64 pages = stack->shape[Z];
  gint64 page_stride = stack->strides[Z];
  const char *order = describe_hyperstack (description, stack);
  gint64 step = 1;

  if (strspn (order, "CZT") != 3 || order[0] == order[1] || order[1] == order[2]
      || order[0] == order[2])
    return FALSE;

  for (int i = 0; i < 3 && step <= pages; i++)
    {
      int axis = order[i] == 'Z' ? Z : order[i] == 'T' ? TIME : CHANNEL;

      stack->strides[axis] = step * page_stride;
      step *= stack->shape[axis];
    }
  return step == pages;
}

int
gt_tiff_arrange_axes (GtView *view, const char *description, gboolean planar)
{
  GtView pages = *view;
  GtView described;

  if (!planar && parse_shape (description, &described)
      && gt_view_size (&described) == gt_view_size (view)
      && gt_view_reshape (view, described.rank, described.shape))
    {
      gboolean has_page_axis =
          view->rank > 2 && !memcmp (view->shape, pages.shape, 3 * sizeof (gint64));
      return view->rank > 2 && (pages.shape[Z] > 1 || has_page_axis) ? 3 : 2;
    }

  *view = gt_view_insert_axis (view, TIME, 1);
  *view = gt_view_insert_axis (view, CHANNEL, 1);
  GtView stack = *view;
  if (split_pages (&stack, description))
    *view = stack;

  /* A film of single slices is a volume, like any other list of pages. */
  if (view->shape[Z] == 1)
    *view = gt_view_permute (view, (int[]){ TIME, Y, X, Z, CHANNEL, SAMPLE });

  int spatial_dims = view->shape[Z] > 1 ? 3 : 2;
  for (int axis = N_AXES - 1; axis >= 0; axis--)
    if (view->shape[axis] == 1 && axis != Y && axis != X)
      *view = gt_view_select (view, axis, 0);
  return spatial_dims;
}

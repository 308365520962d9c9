#include "gtensor/ops/resample/idle.h"

/* A source and its result, with a D x (D + 1) matrix between them. */
typedef struct
{
  GtSource source;
  GtView result;
  double matrix[GTENSOR_MAX_RANK * (GTENSOR_MAX_RANK + 1)];
} Warp;

static gboolean
is_idle (const Warp *warp, int d)
{
  const GtSource *source = &warp->source;
  const int ndim = source->ndim, columns = ndim + 1;
  const gint64 *lengths = warp->result.shape + source->settings.batch_dims;
  gboolean idle = gt_source_interpolates (source, d) && lengths[d] == gt_source_length (source, d)
                  && warp->matrix[d * columns + ndim] == 0;

  for (int other = 0; other < ndim; other++)
    idle &= (lengths[other] == 1 || warp->matrix[d * columns + other] == (other == d))
            && (lengths[d] == 1 || warp->matrix[other * columns + d] == (other == d));
  return idle;
}

static gboolean
is_densest (const GtSource *source, const GtView *view, int d)
{
  const int first = source->settings.batch_dims;
  gboolean densest = view->shape[first + d] > 1;

  for (int axis = first; axis < first + source->ndim; axis++)
    densest &=
        view->shape[axis] == 1 || gt_abs (view->strides[axis]) >= gt_abs (view->strides[first + d]);
  return densest;
}

static GtView
move_axis (const GtView *view, int axis, int place)
{
  int axes[GTENSOR_MAX_RANK];

  for (int i = 0, next = 0; i < view->rank; i++)
    {
      next += next == axis;
      axes[i] = i == place ? axis : next++;
    }
  return gt_view_permute (view, axes);
}

/* Makes a spatial axis the last batch axis, or the only channel axis. */
static Warp
without_axis (const Warp *warp, int d, gboolean to_channels)
{
  Warp rest = *warp;
  GtSettings *settings = &rest.source.settings;
  const int ndim = warp->source.ndim, axis = settings->batch_dims + d;
  const int place = to_channels ? warp->result.rank - 1 : settings->batch_dims++;

  rest.source.samples = move_axis (&warp->source.samples, axis, place);
  rest.result = move_axis (&warp->result, axis, place);
  rest.source.ndim = settings->n_orders = settings->n_bounds = ndim - 1;
  for (int i = d; i < ndim - 1; i++)
    {
      settings->orders[i] = settings->orders[i + 1];
      settings->bounds[i] = settings->bounds[i + 1];
      rest.source.margins[i] = rest.source.margins[i + 1];
    }

  for (int i = 0, kept = 0; i < ndim * (ndim + 1); i++)
    if (i / (ndim + 1) != d && i % (ndim + 1) != d)
      rest.matrix[kept++] = warp->matrix[i];
  return rest;
}

static void
drop_if_idle (const GtJob *job, Warp *warp, int d)
{
  const GtSource *source = &warp->source;

  if (source->ndim == 1 || gt_source_parts (source) > 1 || !is_idle (warp, d))
    return;

  /* Kernels are quick with channels that lie together, and with images that lie apart. */
  gboolean densest = is_densest (source, &source->samples, d);
  if (densest != is_densest (source, &warp->result, d)
      || (densest && gt_source_channel_axes (source) > 0))
    return;

  /* A GPU's threads take a point each, so they are slow with many channels. */
  if (densest && !gt_device_is_host (job->device) && gt_source_length (source, d) > GT_RGBA)
    return;

  /* These two depend on all axes. */
  Warp rest = without_axis (warp, d, densest);
  if (gt_source_highest_order (&rest.source) == gt_source_highest_order (source)
      && gt_source_has_bound (&rest.source, GTENSOR_BOUND_ZERO)
             == gt_source_has_bound (source, GTENSOR_BOUND_ZERO))
    *warp = rest;
}

void
gt_pull_by_matrix (GtJob *job, const GtSource *source, const double *matrix, double tie_tolerance,
                   const GtView *result)
{
  Warp warp = { .source = *source, .result = *result };
  GtLocations points = { .matrices = warp.matrix, .n_matrices = 1, .tie_tolerance = tie_tolerance };

  memcpy (warp.matrix, matrix, source->ndim * (source->ndim + 1) * sizeof (double));
  for (int d = source->ndim - 1; d >= 0; d--)
    drop_if_idle (job, &warp, d);
  gt_pull (job, &warp.source, &points, &warp.result);
}

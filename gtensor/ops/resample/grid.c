#include "gtensor/ops/resample/grid.h"

int
gt_grid_ndim (GtensorTensor *grid)
{
  const GtView *layout = gt_tensor_layout (grid);

  return layout->rank > 0 ? (int) MIN (layout->shape[layout->rank - 1], G_MAXINT) : 0;
}

int
gt_count_point_axes (const GtSettings *settings, const GtView *grid)
{
  return grid->rank - settings->batch_dims - 1;
}

GtView
gt_hold_grid (GtJob *job, const GtSettings *settings, GtensorTensor *tensor)
{
  GtView grid = gt_job_input (job, tensor, "grid");

  if (grid.dtype != GTENSOR_DTYPE_FLOAT32 && grid.dtype != GTENSOR_DTYPE_FLOAT64)
    gt_job_fail (job, TYPE, "grid must be float32 or float64, not %s",
                 gtensor_dtype_get_name (grid.dtype));
  if (gt_count_point_axes (settings, &grid) < 0)
    gt_job_fail (job, VALUE,
                 "a grid of shape %s has too few axes for %d batch axes and the coordinates",
                 GT_VIEW_SHAPE_TEXT (&grid), settings->batch_dims);
  if (settings->displacement && gt_count_point_axes (settings, &grid) != gt_grid_ndim (tensor))
    gt_job_fail (
        job, VALUE,
        "a displacement grid needs an axis for each of its %d coordinates, which shape %s lacks",
        gt_grid_ndim (tensor), GT_VIEW_SHAPE_TEXT (&grid));
  if (settings->displacement && settings->normalized)
    gt_job_fail (job, VALUE, "a grid cannot be both normalized and a displacement");
  return grid;
}

GtLocations
gt_match_batch (GtJob *job, const GtSettings *settings, const GtView *grid, const GtView *batch)
{
  GtLocations points = { .grid = *grid,
                         .displaced = settings->displacement,
                         .normalized = settings->normalized };
  GtView wanted = *grid;

  memcpy (wanted.shape, batch->shape, settings->batch_dims * sizeof (gint64));
  if (!gt_view_broadcast (&points.grid, wanted.rank, wanted.shape))
    gt_job_fail (job, VALUE, "grid has batch shape %s, which does not match %s",
                 GT_SHAPE_TEXT (grid->shape, settings->batch_dims),
                 GT_SHAPE_TEXT (batch->shape, settings->batch_dims));
  return points;
}

GtView
gt_arrange_values (GtJob *job, const GtSettings *settings, const GtView *values, int n_points)
{
  gboolean several_channel_axes = values->rank - settings->batch_dims - n_points > 1;
  GtView dense = several_channel_axes ? gt_job_dense (job, values, values->dtype) : *values;

  return gt_channels_to_last (settings, &dense, n_points);
}

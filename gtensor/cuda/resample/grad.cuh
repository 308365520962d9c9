/* The gradient at one point: one pass over a window gives all the components. */

#pragma once

#include "gtensor/cuda/resample/walk.cuh"

/* `read` gives the sample at a plane, row and column of the window. */
template <int width, typename Function>
GT_DEVICE_INLINE void
gt_sum_slopes (GtTapWindow *values, GtTapWindow *slopes, int rank, bool careful, GtReal *gradient,
               Function read)
{
  GtReal along_planes = -0.0, along_rows = -0.0, along_columns = -0.0;

#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      GtReal plane = -0.0, plane_by_row = -0.0, plane_by_column = -0.0;

      GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
        {
          GtReal row = -0.0, row_by_column = -0.0;

          GT_UNROLLED_FOR (x, width)
            {
              const GtReal sample = read (z, y, x);

              row = gt_add_weighted (row, values->weights[rank - 1][x], sample, careful);
              row_by_column =
                  gt_add_weighted (row_by_column, slopes->weights[rank - 1][x], sample, careful);
            }
          plane = gt_add_weighted (plane, gt_window_weight (values, rank - 2, y), row, careful);
          plane_by_row =
              gt_add_weighted (plane_by_row, gt_window_weight (slopes, rank - 2, y), row, careful);
          plane_by_column = gt_add_weighted (
              plane_by_column, gt_window_weight (values, rank - 2, y), row_by_column, careful);
        }

      along_planes =
          gt_add_weighted (along_planes, gt_window_weight (slopes, rank - 3, 0), plane, careful);
      along_rows = gt_add_weighted (along_rows, gt_window_weight (values, rank - 3, 0),
                                    plane_by_row, careful);
      along_columns = gt_add_weighted (along_columns, gt_window_weight (values, rank - 3, 0),
                                       plane_by_column, careful);
      gt_next_plane (values, rank, width);
      gt_next_plane (slopes, rank, width);
    }

  GT_UNROLLED_FOR (d, rank)
    gradient[d] = d == rank - 1 ? along_columns : d == rank - 2 ? along_rows : along_planes;
}

GT_DEVICE_INLINE void
gt_store_total (const GtTiles *tiles, const GtPoint *point, int rank, const GtReal *total,
                bool adds)
{
  GT_UNROLLED_FOR (d, rank)
    {
      GtReal *component = tiles->gradients[d] + point->coordinates;

      *component = adds ? *component + total[d] : total[d];
    }
}

/* Adds gradient times cotangent to `total`, or without a cotangent stores each channel's gradient.
 * Everything is reals. If the order is known, so is the stride along rows: `column`.
 * A caller that has the cotangent of the only channel passes it as `only`. */
template <int width, int column = 1>
GT_DEVICE_INLINE bool
gt_find_gradient (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, int rank,
                  int order, bool folds, const GtReal *only, GtReal *total)
{
  GtTapWindow values =
      gt_find_window (plan, point, rank, width, order, false, folds, order < 0 ? 0 : column);
  GtTapWindow slopes = gt_find_window (plan, point, rank, width, order, true, folds);
  const GtReal *image = (const GtReal *) tiles->image;
  GtReal *value = (GtReal *) tiles->values + point->values;
  bool settled = !values.stray && !slopes.stray;
  const bool careful = folds && width == 2;
  int c = 0;

  GT_ROLLED
  do
    {
      const GtReal factor = only ? *only : plan->gradient ? __ldg (value) : 0;
      GtReal gradient[GT_TUNED_RANK] = { 0 };

      /* A small window is read even if it is not needed, so that there is no branch. */
      if ((width == 2 && !folds) || values.summed)
        gt_sum_slopes<width> (&values, &slopes, rank, careful, gradient, [&] (int z, int y, int x) {
          const GtWindowStrides strides = values.strides;

          return __ldg (image + gt_settled (values.offset + z * strides.plane + y * strides.row)
                        + x * strides.column);
        });

      GT_UNROLLED_FOR (d, rank)
        {
          gradient[d] = values.summed ? gradient[d] * tiles->scales[d] : 0;
          settled &= careful || gradient[d] == gradient[d];
          total[d] += values.summed ? gradient[d] * factor : 0;
          if (!only && !plan->gradient)
            value[plan->axes[d].component] = gradient[d];
        }
      image += plan->image_channel_stride;
      value += plan->value_channel_stride;
    }
  while (!only && ++c < (int) plan->channels);
  return settled;
}

template <int width, int column = 1>
GT_DEVICE_INLINE bool
gt_grad_point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, int rank,
               int order, bool folds)
{
  GtReal total[GT_TUNED_RANK] = { 0 };
  const bool settled =
      gt_find_gradient<width, column> (plan, tiles, point, rank, order, folds, NULL, total);

  /* What is added to must be written once. */
  if (plan->gradient && settled)
    gt_store_total (tiles, point, rank, total, order < 0 && plan->add_to_gradient);
  return settled;
}

/* Tuned kernels for gradients: one pass over a window gives all the components. */

#include "gtensor/cuda/resample/walk.cuh"

template <int width>
GT_DEVICE_INLINE void
sum_slopes (GtTapWindow *values, GtTapWindow *slopes, const GtReal *first, GtWindowStrides strides,
            int rank, GtReal *gradient)
{
  GtReal along_planes = 0, along_rows = 0, along_columns = 0;

#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      GtReal plane = 0, plane_by_row = 0, plane_by_column = 0;

      GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
        {
          GtReal row = 0, row_by_column = 0;

          GT_UNROLLED_FOR (x, width)
            {
              const GtReal sample =
                  __ldg (first + (z * strides.plane + y * strides.row + x * strides.column));

              row += values->weights[rank - 1][x] * sample;
              row_by_column += slopes->weights[rank - 1][x] * sample;
            }
          plane += gt_window_weight (values, rank - 2, y) * row;
          plane_by_row += gt_window_weight (slopes, rank - 2, y) * row;
          plane_by_column += gt_window_weight (values, rank - 2, y) * row_by_column;
        }

      along_planes += gt_window_weight (slopes, rank - 3, 0) * plane;
      along_rows += gt_window_weight (values, rank - 3, 0) * plane_by_row;
      along_columns += gt_window_weight (values, rank - 3, 0) * plane_by_column;
      gt_next_plane (values, rank, width);
      gt_next_plane (slopes, rank, width);
    }

  GT_UNROLLED_FOR (d, rank)
    gradient[d] = d == rank - 1 ? along_columns : d == rank - 2 ? along_rows : along_planes;
}

/* Everything is reals. */
template <int width>
GT_DEVICE_INLINE bool
grad_point (const GtSamplePlan *plan, const GtPoint *point, int rank, int order, bool folds)
{
  GtTapWindow values = gt_find_window (plan, point, rank, width, order, false, folds);
  GtTapWindow slopes = gt_find_window (plan, point, rank, width, order, true, folds);
  GtReal total[GT_TUNED_RANK] = { 0 };
  bool settled = !values.stray && !slopes.stray;

#pragma unroll 1
  for (int c = 0; c < (int) plan->channels; c++)
    {
      GtReal *value = (GtReal *) plan->values + point->values + c * plan->value_channel_stride;
      GtReal gradient[GT_TUNED_RANK] = { 0 };

      if (values.summed)
        sum_slopes<width> (&values, &slopes,
                           gt_settled ((const GtReal *) plan->image + point->image + values.offset
                                       + c * plan->image_channel_stride),
                           gt_window_strides (plan, rank), rank, gradient);

      GT_UNROLLED_FOR (d, rank)
        {
          gradient[d] *= (GtReal) plan->axes[d].scale;
          settled &= gradient[d] == gradient[d];
          if (!plan->gradient)
            value[plan->axes[d].component] = gradient[d];
          else if (values.summed)
            total[d] += gradient[d] * *value;
        }
    }

  GT_UNROLLED_FOR (d, rank)
    if (plan->gradient)
      ((GtReal *) plan->gradient)[point->coordinates + plan->axes[d].component] = total[d];
  return settled;
}

template <int rank, int width, bool lean> struct Grad : GtVisit<rank, width, lean>
{
  static constexpr int unroll = 1;
  static constexpr int blocks = GT_REAL_BITS == 32 && width == 2 ? 4 : 2;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    return grad_point<width> (plan, point, rank, Grad::order, folds);
  }
};

GtTunedKernel
GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan)
{
  if (plan->image_dtype != GT_REAL_DTYPE || plan->value_dtype != GT_REAL_DTYPE
      || (plan->gradient && plan->gradient_dtype != GT_REAL_DTYPE))
    return NULL;

#if GT_REAL_BITS == 32
  if (plan->rank == 3 && gt_is_lean (plan, 1))
    return gt_tuned_kernel<Grad<3, 2, true>>;
#endif

#define GRAD_IF(RANK, WIDTH)                                                                       \
  if (plan->rank == RANK && plan->width == WIDTH)                                                  \
    return gt_tuned_kernel<Grad<RANK, WIDTH, false>>;
  GT_COMMON_WINDOW_SHAPES (GRAD_IF)
  return NULL;
}

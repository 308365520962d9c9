/* Tuned kernels that pick, vote and interpolate. */

#include "gtensor/cuda/resample/walk.cuh"

/* The hardware converts narrow integers at a quarter of the rate of wide ones. */
GT_DEVICE_INLINE GtReal
load_sample (GtensorDtype dtype, const void *image, int64_t index)
{
  int32_t wide;

  if (dtype == GTENSOR_DTYPE_UINT8)
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(wide) : "l"((const uint8_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_INT16)
    asm("ld.global.nc.s16 %0, [%1];" : "=r"(wide) : "l"((const int16_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_UINT16)
    asm("ld.global.nc.u16 %0, [%1];" : "=r"(wide) : "l"((const uint16_t *) image + index));
  else
    return dtype == GT_REAL_DTYPE ? __ldg ((const GtReal *) image + index)
                                  : gt_load_real (dtype, image, index);
  return (GtReal) wide;
}

GT_DEVICE_INLINE GtReal
sum_plane (const GtTapWindow *window, const char *plane, GtWindowStrides strides, int rank,
           int width, GtensorDtype dtype)
{
  GtReal sum = -0.0;

  GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
    {
      const char *row = plane + (int64_t) (y * strides.row) * gt_dtype_size (dtype);
      GtReal row_sum = -0.0;

      GT_UNROLLED_FOR (x, width)
        row_sum += window->weights[rank - 1][x] * load_sample (dtype, row, x * strides.column);
      sum += gt_window_weight (window, rank - 2, y) * row_sum;
    }
  return sum;
}

template <int width>
GT_DEVICE_INLINE GtReal
sum_window (GtTapWindow *window, const char *first, GtWindowStrides strides, int rank,
            GtensorDtype dtype)
{
  GtReal sum = -0.0;

#pragma unroll(width > 4 ? 1 : 4)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      const char *plane = first + (int64_t) (z * strides.plane) * gt_dtype_size (dtype);

      sum += gt_window_weight (window, rank - 3, 0)
             * sum_plane (window, plane, strides, rank, width, dtype);
      gt_next_plane (window, rank, width);
    }
  return sum;
}

/* A `column` other than 0 is the known stride of the last axis; above 1 it is also the number of
 * channels, which are dense in the result too. */
template <int width, int column>
GT_DEVICE_INLINE bool
pull_point (const GtSamplePlan *plan, const GtPoint *point, int64_t image, int rank,
            GtensorDtype dtype)
{
  GtTapWindow window = gt_find_window (plan, point, rank, width, column ? width - 1 : -1, false);
  GtWindowStrides strides = gt_window_strides (plan, rank);
  const GtReal share =
      window.flags || window.lost != 0
          ? gt_fill_share ((GtReal) plan->fill, (GtReal) plan->tap_fill, window.lost, window.flags)
          : 0;
  bool settled = !(window.flags & GT_POINT_STRAY);

  strides.column = column ? column : strides.column;
#pragma unroll(column > 1 ? 4 : 1)
  for (int c = 0; c < (column > 1 ? column : (int) plan->channels); c++)
    {
      const int64_t from =
          image + window.offset + (column > 1 ? c : c * plan->image_channel_stride);
      const int64_t to = point->values + (column > 1 ? c : c * plan->value_channel_stride);
      GtReal sum = share;

      if (!window.flags)
        {
          sum +=
              sum_window<width> (&window, (const char *) plan->image + from * gt_dtype_size (dtype),
                                 strides, rank, dtype);
          if (gt_dtype_is_float (dtype) && sum != sum
              && gt_has_zero_weight (&window.weights[0][0], GT_MAX_TAPS, 1, rank, width))
            settled = false;
        }

      if (column > 1 || plan->value_dtype == dtype)
        gt_store_rounded (dtype, plan->values, to, sum);
      else
        gt_store_rounded (plan->value_dtype, plan->values, to, sum);
    }
  return settled;
}

GT_DEVICE_INLINE bool
pick_point (const GtSamplePlan *plan, const GtPoint *point, int64_t image, int rank, int width,
            int size)
{
  const GtTapWindow window = gt_find_window (plan, point, rank, width, width == 1 ? 0 : -1, false);
  int64_t from = image + window.offset, to = point->values;
  bool settled = !(window.flags & GT_POINT_STRAY);

#pragma unroll 1
  for (int c = 0; c < (int) plan->channels;
       c++, from += plan->image_channel_stride, to += plan->value_channel_stride)
    {
      gt_store_bits (size, plan->values, to,
                     window.flags ? gt_load_bits (size, &plan->fill_element, 0)
                                  : gt_load_bits (size, plan->image, from));
      if (width > 1 && !window.flags)
        settled &= gt_window_is_uniform (plan, rank, width, size,
                                         (const char *) plan->image + from * size);
    }
  return settled;
}

/* A dtype of AUTO and a size of 0 are read from the plan. */

template <int rank, int width, GtensorDtype dtype, int column> struct Pull
{
  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, int64_t image)
  {
    return pull_point<width, column> (plan, point, image, rank, dtype ? dtype : plan->image_dtype);
  }
};

template <int rank, int width, int size> struct Pick
{
  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, int64_t image)
  {
    return pick_point (plan, point, image, rank, width,
                       size ? size : gt_dtype_size (plan->image_dtype));
  }
};

/* The lean kernels: X (rank, width, dtype, column) and X (rank, size). */
#if GT_REAL_BITS == 32
/* clang-format off */
#define LEAN_PULLS(X) \
  X (2, 2, FLOAT32, 1) X (2, 2, FLOAT16, 1) X (2, 2, UINT8, 1) X (2, 2, UINT16, 1) \
  X (2, 2, UINT8, 3) X (2, 2, UINT8, 4) \
  X (3, 2, FLOAT32, 1) X (3, 2, FLOAT16, 1) X (3, 2, UINT8, 1) X (3, 2, UINT16, 1) \
  X (3, 2, INT16, 1) \
  X (2, 4, FLOAT32, 1) X (3, 4, FLOAT32, 1) X (3, 6, FLOAT32, 1)
/* clang-format on */
#define LEAN_PICKS(X) X (2, 1) X (2, 4) X (3, 1) X (3, 2) X (3, 4)

static bool
has_columns (const GtSamplePlan *plan, int column)
{
  return plan->axes[plan->rank - 1].stride == column
         && (column == 1
             || (plan->channels == column && plan->image_channel_stride == 1
                 && plan->value_channel_stride == 1 && plan->value_dtype == plan->image_dtype));
}
#else
#define LEAN_PULLS(X)
#define LEAN_PICKS(X)
#endif

#define EACH_RANK(X) X (1) X (2) X (3)

static GtTunedKernel
choose_pick (const GtSamplePlan *plan)
{
#define LEAN_PICK_IF(RANK, SIZE)                                                                   \
  if (plan->rank == RANK && plan->width == 1 && gt_dtype_size (plan->image_dtype) == SIZE          \
      && gt_is_lean (plan, 0))                                                                     \
    return gt_tuned_kernel<Pick<RANK, 1, SIZE>, RANK, true>;
  LEAN_PICKS (LEAN_PICK_IF)

#define PICK_IF(RANK)                                                                              \
  if (plan->rank == RANK && plan->width <= 2)                                                      \
    return plan->width == 1 ? gt_tuned_kernel<Pick<RANK, 1, 0>, RANK, false>                       \
                            : gt_tuned_kernel<Pick<RANK, 2, 0>, RANK, false>;
#if GT_REAL_BITS == 32
  EACH_RANK (PICK_IF)
#endif
  return NULL;
}

GtTunedKernel
GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan)
{
  if (plan->mode != GT_SAMPLE_PULL)
    return choose_pick (plan);

#define LEAN_PULL_IF(RANK, WIDTH, DTYPE, COLUMN)                                                   \
  if (plan->rank == RANK && plan->image_dtype == GTENSOR_DTYPE_##DTYPE                             \
      && has_columns (plan, COLUMN) && gt_is_lean (plan, WIDTH - 1))                               \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GTENSOR_DTYPE_##DTYPE, COLUMN>, RANK, true>;
  LEAN_PULLS (LEAN_PULL_IF)

#define REALS_IF(RANK, WIDTH)                                                                      \
  if (plan->rank == RANK && plan->width == WIDTH && plan->image_dtype == GT_REAL_DTYPE)            \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GT_REAL_DTYPE, 0>, RANK, false>;
  GT_WINDOW_SHAPES (REALS_IF)

#define LINEAR_IF(RANK)                                                                            \
  if (plan->rank == RANK && plan->width == 2)                                                      \
    return gt_tuned_kernel<Pull<RANK, 2, GTENSOR_DTYPE_AUTO, 0>, RANK, false>;
  EACH_RANK (LINEAR_IF)
  return NULL;
}

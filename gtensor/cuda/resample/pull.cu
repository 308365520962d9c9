/* Tuned kernels that pick, vote and interpolate. */

#include "gtensor/cuda/resample/walk.cuh"

#include <initializer_list>

/* The hardware converts narrow integers at a quarter of the rate of wide ones. */
GT_DEVICE_INLINE GtReal
load_sample (GtensorDtype dtype, bool boxed, const void *image, int64_t index)
{
  int32_t wide;

  if (boxed)
    return ((const float *) image)[index];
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
sum_plane (const GtTapWindow *window, const char *image, int32_t plane, GtWindowStrides strides,
           int rank, int width, GtensorDtype dtype, bool boxed)
{
  GtReal sum = -0.0;

  GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
    {
      const char *row = image + (int64_t) (plane + y * strides.row) * gt_dtype_size (dtype);
      GtReal row_sum = -0.0;

      GT_UNROLLED_FOR (x, width)
        row_sum +=
            window->weights[rank - 1][x] * load_sample (dtype, boxed, row, x * strides.column);
      sum += gt_window_weight (window, rank - 2, y) * row_sum;
    }
  return sum;
}

template <int width>
GT_DEVICE_INLINE GtReal
sum_window (GtTapWindow *window, const char *image, GtWindowStrides strides, int rank,
            GtensorDtype dtype, bool boxed)
{
  GtReal sum = -0.0;

#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      sum += gt_window_weight (window, rank - 3, 0)
             * sum_plane (window, image, window->offset + z * strides.plane, strides, rank, width,
                          dtype, boxed);
      gt_next_plane (window, rank, width);
    }
  return sum;
}

/* Two neighbouring pixels of 3 or 4 bytes, read as the aligned words that hold them. */
GT_DEVICE_INLINE void
add_pixel_pair (const uint8_t *pixels, int channels, const GtReal *weights, GtReal row_weight,
                GtReal *sums)
{
  const unsigned *words = (const unsigned *) ((uintptr_t) pixels & ~(uintptr_t) 3);
  const unsigned shift = 8 * ((uintptr_t) pixels & 3);
  const unsigned first = __ldg (words), second = __ldg (words + 1);
  const unsigned third = shift + 16 * channels > 64 ? __ldg (words + 2) : 0;
  const unsigned bytes[2] = { __funnelshift_r (first, second, shift),
                              __funnelshift_r (second, third, shift) };

  GT_UNROLLED_FOR (i, 2 * channels)
    sums[i % channels] +=
        (row_weight * weights[i / channels])
        * (__uint_as_float (__byte_perm (bytes[i / 4], 0x4b000000, 0x7440 + i % 4)) - 0x1p23F);
}

GT_DEVICE_INLINE GtReal
fill_share (const GtSamplePlan *plan, const GtTapWindow *window)
{
  return gt_fill_share ((GtReal) plan->fill, (GtReal) plan->tap_fill, window->lost,
                        window->summed ? 0 : GT_POINT_OUTSIDE);
}

/* Linear, in pictures of interleaved bytes. */
template <int channels> struct PullPixels : GtVisit<2, 2, true>
{
  static constexpr bool stages = channels == GT_STAGED_PIXEL;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtTapWindow window = gt_find_window (plan, point, 2, 2, 1, false, folds);
    const uint8_t *image = gt_settled ((const uint8_t *) plan->image + point->image);
    const GtReal share = fill_share (plan, &window);
    GtReal sums[4] = { share, share, share, share };
    uchar4 pixel;

    GT_UNROLLED_FOR (y, 2)
      add_pixel_pair (image + (window.offset + y * (int32_t) plan->axes[0].stride), channels,
                      window.weights[1], window.summed ? window.weights[0][y] : 0, sums);

    GT_UNROLLED_FOR (c, channels)
      gt_store_real (GTENSOR_DTYPE_UINT8, stages ? point->staged : &pixel, c, sums[c] + 0.5F);
    if (!stages)
      *(uchar4 *) ((uint8_t *) plan->values + point->values) = pixel;
    return !window.stray;
  }
};

/* A lean kernel has one channel and dense rows. A dtype of AUTO is read from the plan. */
template <int rank, int width, GtensorDtype known_dtype, bool lean>
struct Pull : GtVisit<rank, width, lean>
{
  static constexpr bool boxes = lean && rank == 3 && width > 2;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtensorDtype dtype = known_dtype ? known_dtype : plan->image_dtype;
    GtTapWindow window = gt_find_window (plan, point, rank, width, Pull::order, false, folds);
    GtWindowStrides strides = gt_window_strides (plan, rank);
    const GtReal share = fill_share (plan, &window);
    bool settled = !window.stray;
    const bool boxed = point->box_origin && !folds;

    strides.column = lean ? 1 : strides.column;
    if (boxed)
      {
        strides = gt_box_strides (tiles);
        window.offset = (uint32_t) *point->box_origin + (uint32_t) point->cells[0] * strides.plane
                        + (uint32_t) point->cells[1] * strides.row + point->cells[2];
      }

    GT_ROLLED
    for (int c = 0; c < (lean ? 1 : (int) plan->channels); c++)
      {
        const char *image =
            gt_settled ((const char *) plan->image
                        + (point->image + c * plan->image_channel_stride) * gt_dtype_size (dtype));
        const int64_t to = point->values + c * plan->value_channel_stride;
        GtReal sum = 0;

        /* A small window is read even if it is not needed, so that there is no branch. */
        if ((width == 2 && !folds) || window.summed)
          sum = sum_window<width> (&window, boxed ? (const char *) gt_box : image, strides, rank,
                                   dtype, boxed);
        sum = window.summed ? (folds ? sum + share : sum) : share;

        if (gt_dtype_is_float (dtype) && window.summed && sum != sum)
          settled &=
              folds && !gt_has_zero_weight (&window.weights[0][0], GT_MAX_TAPS, 1, rank, width);
        if ((lean && width == 2) || plan->value_dtype == dtype)
          gt_store_rounded (dtype, plan->values, to, sum);
        else
          gt_store_rounded (plan->value_dtype, plan->values, to, sum);
      }
    return settled;
  }
};

/* With a width above 1 it settles the votes in which all agree. Lean ones know their element size.
 */
template <int rank, int width, int known_size> struct Pick : GtVisit<rank, width, (known_size > 0)>
{
  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const int size = known_size ? known_size : gt_dtype_size (plan->image_dtype);
    const GtTapWindow window =
        gt_find_window (plan, point, rank, width, width == 1 ? 0 : -1, false, folds);
    bool settled = !window.stray;

    GT_ROLLED
    for (int c = 0; c < (known_size ? 1 : (int) plan->channels); c++)
      {
        const char *sample = gt_settled ((const char *) plan->image
                                         + (point->image + c * plan->image_channel_stride) * size)
                             + (int64_t) window.offset * size;
        const uint64_t bits = size == 1   ? __ldg ((const uint8_t *) sample)
                              : size == 2 ? __ldg ((const uint16_t *) sample)
                              : size == 4 ? __ldg ((const uint32_t *) sample)
                                          : __ldg ((const uint64_t *) sample);

        gt_store_bits (size, plan->values, point->values + c * plan->value_channel_stride,
                       window.summed ? bits : gt_load_bits (size, &plan->fill_element, 0));
        if (width > 1 && window.summed)
          settled &= gt_window_is_uniform (plan, rank, width, size, sample);
      }
    return settled;
  }
};

#if GT_REAL_BITS == 32

/* The lean kernels: X (rank, width, dtype) and X (rank, element size). */
/* clang-format off */
#define LEAN_PULLS(X) \
  X (2, 2, FLOAT32) X (2, 2, UINT8) X (2, 2, UINT16) \
  X (3, 2, FLOAT32) X (3, 2, FLOAT16) X (3, 2, UINT8) X (3, 2, INT16) X (3, 2, UINT16) \
  X (2, 4, FLOAT32) X (3, 4, FLOAT32) X (3, 6, FLOAT32)
#define LEAN_PICKS(X) X (2, 1) X (2, 4) X (3, 1) X (3, 2) X (3, 4)
/* clang-format on */

static bool
has_pixels_of (const GtSamplePlan *plan, int channels)
{
  return plan->rank == 2 && plan->image_dtype == GTENSOR_DTYPE_UINT8
         && plan->value_dtype == GTENSOR_DTYPE_UINT8 && plan->channels == channels
         && plan->axes[1].stride == channels && plan->image_channel_stride == 1
         && plan->value_channel_stride == 1 && plan->mode == GT_SAMPLE_PULL && gt_is_lean (plan, 1);
}

static bool
values_are_whole_words (const GtSamplePlan *plan)
{
  uint64_t bits = (uintptr_t) plan->values;

  for (const GtLoop *loop : { &plan->batch, &plan->points })
    for (int axis = 0; axis < loop->rank; axis++)
      bits |= loop->shape[axis] > 1 ? loop->strides[GT_SAMPLE_VALUES][axis] : 0;
  return bits % 4 == 0;
}

static GtTunedKernel
choose_lean (const GtSamplePlan *plan)
{
  if (has_pixels_of (plan, 3) && gt_stages_result (plan))
    return gt_tuned_kernel<PullPixels<3>>;
  if (has_pixels_of (plan, 4) && values_are_whole_words (plan))
    return gt_tuned_kernel<PullPixels<4>>;
  if (plan->channels != 1 || !gt_is_lean (plan, plan->width - 1))
    return NULL;

#define PICK_IF(RANK, SIZE)                                                                        \
  if (plan->mode == GT_SAMPLE_PICK && plan->rank == RANK                                           \
      && gt_dtype_size (plan->image_dtype) == SIZE)                                                \
    return gt_tuned_kernel<Pick<RANK, 1, SIZE>>;
  LEAN_PICKS (PICK_IF)

#define PULL_IF(RANK, WIDTH, DTYPE)                                                                \
  if (plan->mode == GT_SAMPLE_PULL && plan->rank == RANK && plan->width == WIDTH                   \
      && plan->axes[RANK - 1].stride == 1 && plan->image_dtype == GTENSOR_DTYPE_##DTYPE            \
      && (WIDTH > 2 || plan->value_dtype == plan->image_dtype))                                    \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GTENSOR_DTYPE_##DTYPE, true>>;
  LEAN_PULLS (PULL_IF)
  return NULL;
}

#endif

bool
GT_PER_REAL (gt_takes_box) (const GtSamplePlan *plan)
{
#if GT_REAL_BITS == 32
  return plan->mode == GT_SAMPLE_PULL && plan->rank == 3 && plan->width > 2 && choose_lean (plan);
#else
  return false;
#endif
}

#define EACH_RANK(X) X (1) X (2) X (3)

GtTunedKernel
GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan)
{
#if GT_REAL_BITS == 32
  if (GtTunedKernel lean = choose_lean (plan))
    return lean;

#define ANY_PICK_IF(RANK)                                                                          \
  if (plan->mode != GT_SAMPLE_PULL && plan->rank == RANK && plan->width <= 2)                      \
    return plan->width == 1 ? gt_tuned_kernel<Pick<RANK, 1, 0>> : gt_tuned_kernel<Pick<RANK, 2, 0>>;
  EACH_RANK (ANY_PICK_IF)
#endif
  if (plan->mode != GT_SAMPLE_PULL)
    return NULL;

#define REALS_IF(RANK, WIDTH)                                                                      \
  if (plan->rank == RANK && plan->width == WIDTH && plan->image_dtype == GT_REAL_DTYPE)            \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GT_REAL_DTYPE, false>>;
  GT_WINDOW_SHAPES (REALS_IF)

#define LINEAR_IF(RANK)                                                                            \
  if (plan->rank == RANK && plan->width == 2)                                                      \
    return gt_tuned_kernel<Pull<RANK, 2, GTENSOR_DTYPE_AUTO, false>>;
  EACH_RANK (LINEAR_IF)
  return NULL;
}

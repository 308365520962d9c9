/* Tuned kernels that interpolate. */

#include "gtensor/cuda/resample/box.cuh"
#include "gtensor/cuda/resample/staging.cuh"
#include "gtensor/cuda/resample/walk.cuh"

#include <initializer_list>

typedef enum
{
  FROM_SECTORS,
  FROM_LINES, /* a miss brings the whole line to L2, for points that are sure to come next */
  FROM_BOX,
} Reading;

GT_DEVICE_INLINE float
load_with_line (const float *sample)
{
  float value;

  asm("ld.global.nc.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(sample));
  return value;
}

/* The hardware converts narrow integers at a quarter of the rate of wide ones. */
GT_DEVICE_INLINE GtReal
load_sample (GtensorDtype dtype, Reading reading, const void *image, int64_t index)
{
  int32_t wide;

  if (reading == FROM_BOX)
    return ((const float *) image)[index];
  if (dtype == GTENSOR_DTYPE_UINT8)
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(wide) : "l"((const uint8_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_INT16)
    asm("ld.global.nc.s16 %0, [%1];" : "=r"(wide) : "l"((const int16_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_UINT16)
    asm("ld.global.nc.u16 %0, [%1];" : "=r"(wide) : "l"((const uint16_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_FLOAT32 && reading == FROM_LINES)
    return load_with_line ((const float *) image + index);
  else
    return dtype == GT_REAL_DTYPE ? __ldg ((const GtReal *) image + index)
                                  : gt_load_real (dtype, image, index);
  return (GtReal) wide;
}

GT_DEVICE_INLINE GtReal
sum_plane (const GtTapWindow *window, const char *image, int32_t plane, GtWindowStrides strides,
           int rank, int width, GtensorDtype dtype, Reading reading, bool careful)
{
  GtReal sum = -0.0;

  GT_UNROLLED_FOR (y, rank > 1 ? width : 1)
    {
      const char *row = image + (int64_t) (plane + y * strides.row) * gt_dtype_size (dtype);
      GtReal row_sum = -0.0;

      GT_UNROLLED_FOR (x, width)
        row_sum = gt_add_weighted (row_sum, window->weights[rank - 1][x],
                                   load_sample (dtype, reading, row, x * strides.column), careful);
      sum = gt_add_weighted (sum, gt_window_weight (window, rank - 2, y), row_sum, careful);
    }
  return sum;
}

template <int width>
GT_DEVICE_INLINE GtReal
sum_window (GtTapWindow *window, const char *image, GtWindowStrides strides, int rank,
            GtensorDtype dtype, Reading reading, bool careful)
{
  GtReal sum = -0.0;

#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      sum = gt_add_weighted (sum, gt_window_weight (window, rank - 3, 0),
                             sum_plane (window, image, window->offset + z * strides.plane, strides,
                                        rank, width, dtype, reading, careful),
                             careful);
      gt_next_plane (window, rank, width);
    }
  return sum;
}

GT_DEVICE_INLINE GtReal
fill_share (const GtTiles *tiles, const GtTapWindow *window)
{
  return gt_fill_share (tiles->fill, tiles->tap_fill, window->lost,
                        window->summed ? 0 : GT_POINT_OUTSIDE);
}

/* Adds two neighbouring pixels of 3 or 4 bytes, read as the aligned words that hold them. `weights`
 * has 16 bits for each. */
GT_DEVICE_INLINE void
add_pixel_pair (const char *image, int32_t offset, int channels, unsigned weights, unsigned *sums)
{
  const int32_t place = offset + (int32_t) ((uintptr_t) image % 4);
  const unsigned *words = (const unsigned *) ((uintptr_t) image / 4 * 4) + (place >> 2);
  const unsigned shift = 8 * place;
  const unsigned first = __ldg (words), second = __ldg (words + 1);
  const unsigned third = (place & 3) > 8 - 2 * channels ? __ldg (words + 2) : 0;
  const unsigned low = __funnelshift_r (first, second, shift),
                 high = __funnelshift_r (second, third, shift);

  GT_UNROLLED_FOR (c, channels)
    {
      const unsigned pairs = __byte_perm (low, high, 0x1100 + 0x1010 * channels + 0x1111 * (c & 2));

      sums[c] = c % 2 ? __dp2a_hi (weights, pairs, sums[c]) : __dp2a_lo (weights, pairs, sums[c]);
    }
}

/* Linear, in pictures of interleaved bytes. Away from borders the arithmetic is in integers. */
template <int channels> struct PullPixels : GtVisit<2, 2, true>
{
  static constexpr bool stages = channels == GT_STAGED_PIXEL;

  GT_DEVICE_INLINE void
  blend (const GtSamplePlan *plan, const GtPoint *point, const char *image, int32_t first,
         uint8_t *pixel)
  {
    const unsigned one = 1 << GT_COARSE_BITS;
    const unsigned down = point->coarse_fractions[0], right = point->coarse_fractions[1];
    const unsigned lower = (down * right >> GT_COARSE_BITS) * 0xffff + down;
    unsigned sums[4] = { one / 2, one / 2, one / 2, one / 2 };

    add_pixel_pair (image, first, channels, right * 0xffff + one - lower, sums);
    add_pixel_pair (image, first + (int32_t) plan->axes[0].stride, channels, lower, sums);
    GT_UNROLLED_FOR (c, channels)
      pixel[c] = (uint8_t) (sums[c] >> GT_COARSE_BITS);
  }

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds,
         int32_t staged = 0)
  {
    GtTapWindow window = gt_find_window (plan, point, 2, 2, 1, false, folds);
    const char *image = tiles->image;
    uint8_t pixel[4] = { 0 };

    if (folds && stages)
      staged = gt_staged_offset (tiles, point->thread);
    if (!folds)
      blend (plan, point, image, window.offset, pixel);
    GT_UNROLLED_FOR (c, channels)
      {
        if (folds && window.summed)
          gt_store_rounded (GTENSOR_DTYPE_UINT8, pixel, c,
                            fill_share (tiles, &window)
                                + sum_window<2> (&window, image + c, gt_window_strides (plan, 2), 2,
                                                 GTENSOR_DTYPE_UINT8, FROM_SECTORS, false));
        pixel[c] = window.summed ? pixel[c] : (uint8_t) gt_load_bits (1, &plan->fill_element, 0);
        if (stages)
          gt_staged_rows ()[staged + point->step * GT_STAGED_SIDE * channels + c] = pixel[c];
      }
    if (!stages)
      *(uchar4 *) (tiles->values + point->values) =
          make_uchar4 (pixel[0], pixel[1], pixel[2], pixel[3]);
    return !window.stray;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    const int32_t staged = stages ? gt_settled (gt_staged_offset (tiles, threadIdx)) : 0;

    return gt_walk<Visit> (
        plan, tiles, [=] (const GtPoint *at) { return point (plan, tiles, at, false, staged); });
  }

  GT_DEVICE_INLINE void
  finish (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    if (stages)
      gt_write_staged_row (tiles);
  }
};

/* Unless `dense_channels` is 0, pixels have that many and rows no gaps. A dtype of AUTO is read
 * from the plan. */
template <int rank, int width, GtensorDtype known_dtype, bool lean, int dense_channels = 0>
struct Pull : GtVisit<rank, width, lean>
{
  using Base = GtVisit<rank, width, lean>;
  static constexpr bool boxes = dense_channels == 1 && rank == 3 && width > 2;
  static constexpr int blocks = GT_MIN (Base::blocks, dense_channels == 1          ? 8
                                                      : dense_channels || rank < 3 ? 5
                                                                                   : 4);

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds,
         const int32_t *box_origin = NULL)
  {
    const GtensorDtype dtype = known_dtype ? known_dtype : plan->image_dtype;
    GtTapWindow window = gt_find_window (plan, point, rank, width, Pull::order, false, folds);
    GtWindowStrides strides = gt_window_strides (plan, rank);
    const GtReal share = fill_share (tiles, &window);
    const bool careful = folds && width == 2 && gt_dtype_is_float (dtype);
    const Reading reading = box_origin ? FROM_BOX : point->is_inner ? FROM_LINES : FROM_SECTORS;
    const int64_t channel_stride = dense_channels ? 1 : plan->image_channel_stride;
    bool settled = !window.stray;

    strides.column = dense_channels ? dense_channels : strides.column;
    if (box_origin)
      {
        strides = gt_box_strides (tiles);
        window.offset = (uint32_t) *box_origin + (uint32_t) point->cells[0] * strides.plane
                        + (uint32_t) point->cells[1] * strides.row + point->cells[2];
      }

#pragma unroll(dense_channels ? dense_channels : lean ? 2 : 1)
    for (int c = 0; c < (dense_channels ? dense_channels : (int) plan->channels); c++)
      {
        const char *image = tiles->image + c * channel_stride * gt_dtype_size (dtype);
        const int64_t to = point->values + c * plan->value_channel_stride;
        GtReal sum = 0;

        /* A small window is read even if it is not needed, so that there is no branch. */
        if ((width == 2 && !folds) || window.summed)
          sum = sum_window<width> (&window, box_origin ? (const char *) gt_box : image, strides,
                                   rank, dtype, reading, careful);
        sum = window.summed ? (folds ? sum + share : sum) : share;

        if (gt_dtype_is_float (dtype) && !careful && window.summed && sum != sum)
          settled &=
              folds && !gt_has_zero_weight (&window.weights[0][0], GT_MAX_TAPS, 1, rank, width);
        if ((lean && width == 2) || plan->value_dtype == dtype)
          gt_store_rounded (dtype, tiles->values, to, sum);
        else
          gt_store_rounded (plan->value_dtype, tiles->values, to, sum);
      }
    return settled;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    if (!boxes || !tiles->box[0])
      return Base::template first_pass<Visit> (plan, tiles);

    const int32_t origin = gt_load_box (plan, tiles);
    return gt_walk_matrix<rank, 0> (plan, tiles, true, [&] (const GtPoint *at) {
      return point (plan, tiles, at, false, &origin);
    });
  }
};

#if GT_REAL_BITS == 32

/* Linear, with interleaved floats in aligned groups of four. */
template <int rank> struct PullQuads : Pull<rank, 2, GTENSOR_DTYPE_FLOAT32, true>
{
  static constexpr int blocks = 4;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    if (folds)
      return Pull<rank, 2, GTENSOR_DTYPE_FLOAT32, true>::point (plan, tiles, point, true);

    GtTapWindow window = gt_find_window (plan, point, rank, 2, 1, false, false);
    const float fill = tiles->fill;
    float total = 0;

    GT_ROLLED
    for (int c = 0; c < (int) plan->channels; c += 4)
      {
        const float *first = (const float *) tiles->image + window.offset + c;
        float4 sum = { -0.0F, -0.0F, -0.0F, -0.0F };

        gt_for_taps<2> (&window, gt_window_strides (plan, rank), rank, 1,
                        [&] (int32_t tap, float a, float b) {
                          const float4 quad = __ldg ((const float4 *) (first + tap));

                          sum = { sum.x + a * b * quad.x, sum.y + a * b * quad.y,
                                  sum.z + a * b * quad.z, sum.w + a * b * quad.w };
                        });
        total += sum.x + sum.y + sum.z + sum.w;
        *(float4 *) ((float *) tiles->values + point->values + c) =
            window.summed ? sum : make_float4 (fill, fill, fill, fill);
      }
    return window.summed ? total == total : !window.stray;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    return GtVisit<rank, 2, true>::template first_pass<Visit> (plan, tiles);
  }
};

/* The lean kernels: X (rank, width, dtype, dense channels). */
/* clang-format off */
#define LEAN_PULLS(X) \
  X (1, 2, FLOAT32, 1) X (2, 2, FLOAT32, 1) X (2, 2, UINT8, 1) X (2, 2, UINT16, 1) \
  X (3, 2, FLOAT32, 1) X (3, 2, FLOAT16, 1) X (3, 2, UINT8, 1) X (3, 2, INT16, 1) X (3, 2, UINT16, 1) \
  X (2, 4, FLOAT32, 1) X (3, 4, FLOAT32, 1) X (3, 6, FLOAT32, 1) \
  X (2, 2, FLOAT32, 3) X (2, 2, UINT16, 3) X (3, 2, FLOAT32, 3) X (2, 4, FLOAT32, 3) \
  X (2, 2, FLOAT32, 0) X (2, 2, UINT8, 0) X (3, 2, FLOAT32, 0)
/* clang-format on */

static bool
has_dense_pixels (const GtSamplePlan *plan, int channels)
{
  return plan->channels == channels && plan->axes[plan->rank - 1].stride == channels
         && (channels == 1 || plan->image_channel_stride == 1);
}

/* Whether each point's first element is a multiple of `bytes` into memory. */
static bool
is_aligned (const GtSamplePlan *plan, int operand, int bytes)
{
  const bool image = operand == GT_SAMPLE_IMAGE;
  uint64_t strides = 0;

  for (const GtLoop *loop : { &plan->batch, &plan->points })
    for (int axis = 0; axis < loop->rank; axis++)
      strides |= loop->shape[axis] > 1 ? loop->strides[operand][axis] : 0;
  for (int d = 0; d < plan->rank && image; d++)
    strides |= plan->axes[d].stride;
  return ((uintptr_t) (image ? plan->image : plan->values)
          | strides * gt_dtype_size (plan->image_dtype))
             % bytes
         == 0;
}

static GtTunedKernel
choose_interleaved (const GtSamplePlan *plan)
{
  const bool bytes = plan->rank == 2 && plan->image_dtype == GTENSOR_DTYPE_UINT8;

  if (plan->width != 2 || plan->value_dtype != plan->image_dtype || plan->image_channel_stride != 1
      || plan->value_channel_stride != 1)
    return {};
  if (bytes && has_dense_pixels (plan, 3) && gt_can_stage (plan))
    return gt_tuned_kernel<PullPixels<3>> ();
  if (bytes && has_dense_pixels (plan, 4) && is_aligned (plan, GT_SAMPLE_VALUES, 4))
    return gt_tuned_kernel<PullPixels<4>> ();
  if (plan->rank > 1 && plan->image_dtype == GTENSOR_DTYPE_FLOAT32 && plan->channels % 4 == 0
      && is_aligned (plan, GT_SAMPLE_VALUES, 16) && is_aligned (plan, GT_SAMPLE_IMAGE, 16))
    return plan->rank == 2 ? gt_tuned_kernel<PullQuads<2>> () : gt_tuned_kernel<PullQuads<3>> ();
  return {};
}

static GtTunedKernel
choose_lean (const GtSamplePlan *plan)
{
  if (!gt_is_lean (plan, plan->width - 1))
    return {};
  if (const GtTunedKernel interleaved = choose_interleaved (plan); interleaved.run)
    return interleaved;

#define PULL_IF(RANK, WIDTH, DTYPE, CHANNELS)                                                      \
  if (plan->rank == RANK && plan->width == WIDTH                                                   \
      && (!CHANNELS || has_dense_pixels (plan, CHANNELS))                                          \
      && plan->image_dtype == GTENSOR_DTYPE_##DTYPE                                                \
      && (WIDTH > 2 || plan->value_dtype == plan->image_dtype))                                    \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GTENSOR_DTYPE_##DTYPE, true, CHANNELS>> ();
  LEAN_PULLS (PULL_IF)
  return {};
}

#endif

#define EACH_RANK(X) X (1) X (2) X (3)

GtTunedKernel
GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan)
{
#if GT_REAL_BITS == 32
  if (const GtTunedKernel lean = choose_lean (plan); lean.run)
    return lean;
#else
  if (plan->rank == 3 && plan->width == 2 && plan->image_dtype == GTENSOR_DTYPE_INT32)
    return gt_tuned_kernel<Pull<3, 2, GTENSOR_DTYPE_INT32, false>> ();
#endif

#define REALS_IF(RANK, WIDTH)                                                                      \
  if (plan->rank == RANK && plan->width == WIDTH && plan->image_dtype == GT_REAL_DTYPE)            \
    return gt_tuned_kernel<Pull<RANK, WIDTH, GT_REAL_DTYPE, false>> ();
  GT_WINDOW_SHAPES (REALS_IF)

#define LINEAR_IF(RANK)                                                                            \
  if (plan->rank == RANK && plan->width == 2)                                                      \
    return gt_tuned_kernel<Pull<RANK, 2, GTENSOR_DTYPE_AUTO, false>> ();
  EACH_RANK (LINEAR_IF)
  return {};
}

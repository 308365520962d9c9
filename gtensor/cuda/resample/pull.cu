/* Tuned kernels that interpolate. */

#include "gtensor/cuda/resample/box.cuh"
#include "gtensor/cuda/resample/channels.cuh"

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
  else if (dtype == GTENSOR_DTYPE_FLOAT16)
    return gt_half_to_float (__ldg ((const uint16_t *) image + index));
  else if (dtype == GTENSOR_DTYPE_FLOAT32 && reading == FROM_LINES)
    return load_with_line ((const float *) image + index);
  else
    return dtype == GT_REAL_DTYPE ? __ldg ((const GtReal *) image + index)
                                  : gt_load_real (dtype, image, index);
  return (GtReal) wide;
}

GT_DEVICE_INLINE GtReal
sum_plane (const GtTapWindow *window, const char *image, int32_t plane, int rank, int width,
           GtensorDtype dtype, Reading reading, bool careful)
{
  const GtWindowStrides strides = window->strides;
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
sum_window (GtTapWindow *window, const char *image, int rank, GtensorDtype dtype, Reading reading,
            bool careful)
{
  GtReal sum = -0.0;

#pragma unroll(width > 2 ? 1 : 2)
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    {
      sum = gt_add_weighted (sum, gt_window_weight (window, rank - 3, 0),
                             sum_plane (window, image, window->offset + z * window->strides.plane,
                                        rank, width, dtype, reading, careful),
                             careful);
      gt_next_plane (window, rank, width);
    }
  return sum;
}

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
    GtTapWindow window =
        gt_find_window (plan, point, rank, width, Pull::order, false, folds, dense_channels);
    const GtReal share = gt_window_fill (tiles, &window);
    const bool careful = folds && width == 2 && gt_dtype_is_float (dtype);
    const Reading reading = box_origin ? FROM_BOX : point->is_inner ? FROM_LINES : FROM_SECTORS;
    const int64_t channel_stride = dense_channels ? 1 : plan->image_channel_stride;
    bool settled = !window.stray;

    if (box_origin)
      {
        const GtWindowStrides strides = window.strides = gt_box_strides (tiles);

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
          sum = sum_window<width> (&window, box_origin ? (const char *) gt_box : image, rank, dtype,
                                   reading, careful);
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

        gt_for_taps<2> (&window, window.strides, rank, 1, [&] (int32_t tap, float a, float b) {
          const float4 quad = __ldg ((const float4 *) (first + tap));

          sum = { sum.x + a * b * quad.x, sum.y + a * b * quad.y, sum.z + a * b * quad.z,
                  sum.w + a * b * quad.w };
        });
        total += sum.x + sum.y + sum.z + sum.w;
        sum = window.summed ? sum : make_float4 (fill, fill, fill, fill);

        const int64_t stride = plan->value_channel_stride;
        float *value = (float *) tiles->values + point->values + c * stride;
        if (stride == 1)
          *(float4 *) value = sum;
        else
          GT_UNROLLED_FOR (k, 4)
            value[k * stride] = (&sum.x)[k];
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

template <int rank, GtensorDtype dtype> struct PullChannels : GtChannelsVisit<rank>
{
  static constexpr int blocks = 4;

  /* Sums the first and the second taps of rows. */
  GT_DEVICE_INLINE void
  sum_taps (const GtSamplePlan *plan, const GtTiles *tiles, const GtLaneTaps<rank> *taps,
            int channel, float *sums)
  {
    const char *image = tiles->image + channel * plan->image_channel_stride * gt_dtype_size (dtype);

    sums[0] = sums[1] = -0.0F;
    GT_UNROLLED_FOR (tap, 1 << rank)
      {
        const float sample = load_sample (dtype, FROM_SECTORS, image, taps->offsets[tap]);

        sums[tap % 2] = gt_add_weighted (sums[tap % 2], taps->weights[tap], sample, true);
      }
  }

  GT_DEVICE_INLINE bool
  take_step (const GtSamplePlan *plan, const GtTiles *tiles, int step, unsigned lanes)
  {
    const GtPoint point = gt_locate_step (plan, tiles, threadIdx, step, rank, 1, false);
    GtTapWindow window = gt_find_window (plan, &point, rank, 2, 1, false, true);
    const float share = gt_window_fill (tiles, &window);
    const GtLaneTaps<rank> taps = gt_list_taps<rank> (&window, point.values, lanes);
    const bool any_trades = __any_sync (lanes, taps.trades);
    const int channels = (int) plan->channels;

    GT_ROLLED
    for (int first = 0; first < channels; first += GT_CHANNELS_AT_ONCE)
      {
        float sums[2 * GT_CHANNELS_AT_ONCE];

        GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
          sum_taps (plan, tiles, &taps, min (first + k, channels - 1), sums + 2 * k);
        if (any_trades)
          gt_trade (sums, lanes, taps.trades);
        GT_UNROLLED_FOR (k, GT_CHANNELS_AT_ONCE)
          if (first + k < channels)
            gt_store_rounded (dtype, tiles->values,
                              point.values + (first + k) * plan->value_channel_stride,
                              window.summed ? sums[2 * k] + sums[2 * k + 1] + share : share);
      }
    return !window.stray;
  }
};

/* The lean kernels: X (rank, width, dtype, dense channels). */
/* clang-format off */
#define LEAN_PULLS(X) \
  X (1, 2, FLOAT32, 1) X (2, 2, FLOAT32, 1) X (2, 2, UINT8, 1) X (2, 2, UINT16, 1) \
  X (3, 2, FLOAT32, 1) X (3, 2, FLOAT16, 1) X (3, 2, UINT8, 1) X (3, 2, INT16, 1) X (3, 2, UINT16, 1) \
  X (2, 4, FLOAT32, 1) X (3, 4, FLOAT32, 1) X (3, 6, FLOAT32, 1) \
  X (2, 2, FLOAT32, 3) X (2, 2, UINT16, 3) X (3, 2, FLOAT32, 3) X (2, 4, FLOAT32, 3) \
  X (2, 2, FLOAT32, 0) X (2, 2, FLOAT16, 0) X (2, 2, UINT8, 0) \
  X (3, 2, FLOAT32, 0) X (3, 2, FLOAT16, 0)
/* clang-format on */

static bool
suits_quads (const GtSamplePlan *plan)
{
  return plan->rank > 1 && plan->width == 2 && plan->image_dtype == GTENSOR_DTYPE_FLOAT32
         && plan->value_dtype == GTENSOR_DTYPE_FLOAT32 && plan->channels % 4 == 0
         && plan->image_channel_stride == 1
         && (plan->value_channel_stride != 1 || gt_is_aligned_to (plan, GT_SAMPLE_VALUES, 16))
         && gt_is_aligned_to (plan, GT_SAMPLE_IMAGE, 16);
}

static GtTunedKernel
choose_lean (const GtSamplePlan *plan)
{
  if (!gt_is_lean (plan, plan->width - 1))
    return {};
  if (suits_quads (plan))
    return plan->rank == 2 ? gt_tuned_kernel<PullQuads<2>> () : gt_tuned_kernel<PullQuads<3>> ();

#define CHANNELS_IF(RANK, DTYPE)                                                                   \
  if (plan->rank == RANK && plan->width == 2 && plan->channels >= GT_MANY_CHANNELS                 \
      && plan->image_dtype == GTENSOR_DTYPE_##DTYPE && plan->value_dtype == plan->image_dtype)     \
    return gt_tuned_kernel<PullChannels<RANK, GTENSOR_DTYPE_##DTYPE>> ();
  CHANNELS_IF (2, FLOAT32)
  CHANNELS_IF (3, FLOAT32)
  CHANNELS_IF (2, FLOAT16)
  CHANNELS_IF (3, FLOAT16)

#define PULL_IF(RANK, WIDTH, DTYPE, CHANNELS)                                                      \
  if (plan->rank == RANK && plan->width == WIDTH                                                   \
      && (!CHANNELS || gt_has_dense_pixels (plan, CHANNELS))                                       \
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
  if (const GtTunedKernel pixels = gt_choose_pixels (plan); pixels.run)
    return pixels;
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

/* Tuned kernels for pictures of interleaved bytes, at orders 0 and 1. */

#include "gtensor/cuda/resample/staging.cuh"
#include "gtensor/cuda/resample/walk.cuh"
#include "gtensor/math/alpha.h"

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

/* Away from borders the arithmetic is in integers. */
GT_DEVICE_INLINE void
blend_inner (const GtTiles *tiles, const GtPoint *point, const GtTapWindow *window, int channels,
             uint8_t *pixel)
{
  const unsigned one = 1 << GT_COARSE_BITS;
  const unsigned down = point->coarse_fractions[0], right = point->coarse_fractions[1];
  const unsigned lower = (down * right >> GT_COARSE_BITS) * 0xffff + down;
  unsigned sums[4] = { one / 2, one / 2, one / 2, one / 2 };

  add_pixel_pair (tiles->image, window->offset, channels, right * 0xffff + one - lower, sums);
  add_pixel_pair (tiles->image, window->offset + window->strides.row, channels, lower, sums);
  GT_UNROLLED_FOR (c, channels)
    pixel[c] = (uint8_t) (sums[c] >> GT_COARSE_BITS);
}

GT_DEVICE_INLINE void
blend_in_floats (const GtSamplePlan *plan, const GtTiles *tiles, GtTapWindow *window, int channels,
                 bool alpha, uint8_t *pixel)
{
  const float share = gt_window_fill (tiles, window);
  float sums[GT_RGBA] = { share, share, share, share };

  gt_for_taps<2> (window, window->strides, 2, 1, [&] (int32_t tap, float a, float b) {
    const uint8_t *bytes = (const uint8_t *) tiles->image + (window->offset + tap);
    const unsigned word = alpha ? __ldg ((const unsigned *) bytes) : 0;
    float values[GT_RGBA];

    /* The hardware converts narrow integers at a quarter of the rate of wide ones. */
    GT_UNROLLED_FOR (c, channels)
      {
        values[c] =
            gt_settled ((int32_t) (alpha ? __byte_perm (word, 0, 0x4440 + c) : __ldg (bytes + c)));
        sums[c] += alpha ? -0.0F : a * b * values[c];
      }
    if (alpha)
      gt_add_rgba (plan->alpha, sums, a * b, values);
  });

  if (alpha)
    gt_weigh_rgba (plan->alpha, true, sums, 1);
  GT_UNROLLED_FOR (c, channels)
    gt_store_rounded (GTENSOR_DTYPE_UINT8, pixel, c, sums[c]);
}

/* Three channels are staged, and four are aligned words. */
template <int width, int channels, bool alpha = false, bool lean = true>
struct Pixels : GtVisit<2, width, lean>
{
  static constexpr bool stages = channels == GT_STAGED_PIXEL;
  static constexpr int unroll = width == 1 ? 4 : 1;
  static constexpr int blocks = !lean ? 4 : alpha ? 6 : 8;

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds,
         int32_t staged = 0)
  {
    GtTapWindow window = gt_find_window (plan, point, 2, width, Pixels::order, false, folds);
    uint8_t pixel[GT_RGBA] = { 0 };

    if (width == 1)
      GT_UNROLLED_FOR (c, channels)
        pixel[c] = __ldg ((const uint8_t *) tiles->image + window.offset + c);
    else if (!folds && !alpha)
      blend_inner (tiles, point, &window, channels, pixel);
    else if (!folds || window.summed)
      blend_in_floats (plan, tiles, &window, channels, alpha, pixel);
    GT_UNROLLED_FOR (c, channels)
      pixel[c] = window.summed ? pixel[c] : (uint8_t) gt_load_bits (1, &plan->fill_element, 0);

    if (folds && stages)
      staged = gt_staged_offset (tiles, point->thread);
    if (stages)
      GT_UNROLLED_FOR (c, channels)
        gt_staged_rows ()[staged + point->step * GT_STAGED_THREADS * channels + c] = pixel[c];
    else
      *(uchar4 *) (tiles->values + point->values) =
          make_uchar4 (pixel[0], pixel[1], pixel[2], pixel[3]);
    return !window.stray;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    if constexpr (!stages)
      return GtVisit<2, width, lean>::template first_pass<Visit> (plan, tiles);
    else
      {
        const int32_t staged = gt_settled (gt_staged_offset (tiles, threadIdx));

        return gt_walk<Visit> (plan, tiles, [=] (const GtPoint *at) {
          return point (plan, tiles, at, false, staged);
        });
      }
  }

  GT_DEVICE_INLINE void
  finish (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    if constexpr (stages)
      gt_write_staged_row (tiles);
  }
};

template <int width>
static GtTunedKernel
choose_plain (const GtSamplePlan *plan)
{
  if (gt_has_dense_pixels (plan, GT_STAGED_PIXEL) && gt_can_stage (plan))
    return gt_tuned_kernel<Pixels<width, GT_STAGED_PIXEL>> ();
  if (gt_has_dense_pixels (plan, GT_RGBA) && plan->value_channel_stride == 1
      && gt_is_aligned_to (plan, GT_SAMPLE_VALUES, GT_RGBA))
    return gt_tuned_kernel<Pixels<width, GT_RGBA>> ();
  return {};
}

GtTunedKernel
gt_choose_pixels (const GtSamplePlan *plan)
{
  const bool lean = gt_is_lean (plan, plan->width - 1);

  if (plan->weighs_alpha)
    return lean ? gt_tuned_kernel<Pixels<2, GT_RGBA, true>> ()
                : gt_tuned_kernel<Pixels<2, GT_RGBA, true, false>> ();
  if (!lean || plan->rank != 2 || plan->image_dtype != GTENSOR_DTYPE_UINT8
      || plan->value_dtype != GTENSOR_DTYPE_UINT8)
    return {};
  if (plan->mode == GT_SAMPLE_PICK)
    return choose_plain<1> (plan);
  return plan->mode == GT_SAMPLE_PULL && plan->width == 2 ? choose_plain<2> (plan)
                                                          : GtTunedKernel{};
}

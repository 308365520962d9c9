/* Tuned kernels that copy samples: the nearest, or the label that wins a linear vote. */

#include "gtensor/cuda/resample/walk.cuh"
#include "gtensor/math/vote.h"

#include <type_traits>

GT_DEVICE_INLINE uint64_t
load_bits (int size, const char *image, int32_t index)
{
  return size == 1   ? __ldg ((const uint8_t *) image + index)
         : size == 2 ? __ldg ((const uint16_t *) image + index)
         : size == 4 ? __ldg ((const uint32_t *) image + index)
                     : __ldg ((const uint64_t *) image + index);
}

/* Gives what gt_vote does. `sign` is the bit to flip for labels to order as unsigned numbers. */
template <int taps, typename Bits>
GT_DEVICE_INLINE Bits
elect (const Bits *labels, const float *weights, Bits sign)
{
  float totals[taps], most = 0;
  Bits smallest = ~(Bits) 0;

  /* A label's first tap gets its whole weight, and later ones less. */
  GT_UNROLLED_FOR (i, taps)
    {
      totals[i] = weights[i];
      GT_UNROLLED_FOR (j, taps)
        if (j > i && labels[j] == labels[i])
          totals[i] += weights[j];
      most = fmaxf (most, totals[i]);
    }
  GT_UNROLLED_FOR (i, taps)
    if (GT_VOTE_WINS (totals[i], most))
      smallest = GT_MIN (smallest, labels[i] ^ sign);
  return smallest ^ sign;
}

/* Lean kernels know their element size. */
template <int rank, int width, int known_size, bool one_channel>
struct Pick : GtVisit<rank, width, (known_size > 0)>
{
  using Bits = std::conditional_t<known_size == 0 || known_size == 8, uint64_t, uint32_t>;
  static constexpr int taps = width == 1 ? 1 : 1 << rank;
  static constexpr int unroll = width == 1 && one_channel ? 4 : 0;
  static constexpr int blocks = !known_size ? 4 : width == 1 && one_channel ? 8 : 5;

  /* False if the vote is for the general code: negative floats do not order as their bits. At a
   * border, the fill is one more candidate. */
  template <int candidates>
  GT_DEVICE_INLINE bool
  vote (const GtSamplePlan *plan, const GtTapWindow *window, const char *image, int size,
        Bits *winner)
  {
    const GtWindowStrides strides = window->strides;
    const Bits sign = (Bits) 1 << (8 * size - 1);
    Bits labels[candidates], differences = 0;
    float weights[candidates];

    GT_UNROLLED_FOR (i, taps)
      {
        labels[i] = load_bits (size, image,
                               window->offset + i / 4 * strides.plane + i / 2 % 2 * strides.row
                                   + i % 2 * strides.column);
        differences |= labels[i] ^ labels[0];
      }
    if constexpr (candidates > taps)
      {
        labels[taps] = window->lost != 0 ? gt_load_bits (size, &plan->fill_element, 0) : labels[0];
        weights[taps] = window->lost;
        differences |= labels[taps] ^ labels[0];
      }
    *winner = labels[0];
    if (!differences)
      return true;

    GT_UNROLLED_FOR (i, taps)
      weights[i] = gt_window_weight (window, rank - 3, i / 4)
                   * gt_window_weight (window, rank - 2, i / 2 % 2)
                   * window->weights[rank - 1][i % 2];
    *winner =
        elect<candidates> (labels, weights, gt_dtype_lowest (plan->image_dtype) < 0 ? sign : 0);
    return !gt_dtype_is_float (plan->image_dtype) || !((differences | labels[0]) & sign);
  }

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const int size = known_size ? known_size : gt_dtype_size (plan->image_dtype);
    const GtTapWindow window =
        gt_find_window (plan, point, rank, width, width == 1 ? 0 : Pick::order, false, folds);
    bool settled = !window.stray;

#pragma unroll(known_size ? 4 : 1)
    for (int c = 0; c < (one_channel ? 1 : (int) plan->channels); c++)
      {
        const char *image = tiles->image + c * plan->image_channel_stride * size;
        Bits bits = 0;

        if (width == 1)
          bits = load_bits (size, image, window.offset);
        else if (window.summed)
          settled &= folds ? vote<taps + 1> (plan, &window, image, size, &bits)
                           : vote<taps> (plan, &window, image, size, &bits);
        gt_store_bits (size, tiles->values, point->values + c * plan->value_channel_stride,
                       window.summed ? bits : gt_load_bits (size, &plan->fill_element, 0));
      }
    return settled;
  }
};

/* X (rank, width, element size, one channel), with the lean kernels first. */
/* clang-format off */
#define PICKS(X) \
  X (2, 1, 1, true) X (2, 1, 4, true) X (3, 1, 1, true) X (3, 1, 2, true) X (3, 1, 4, true) \
  X (3, 2, 1, true) X (3, 2, 2, true) X (3, 2, 4, true) X (2, 1, 4, false) X (3, 1, 4, false) \
  X (1, 1, 0, false) X (2, 1, 0, false) X (3, 1, 0, false) \
  X (1, 2, 0, false) X (2, 2, 0, false) X (3, 2, 0, false)
/* clang-format on */

GtTunedKernel
gt_choose_pick (const GtSamplePlan *plan)
{
  const int lean_size = gt_is_lean (plan, plan->width - 1) ? gt_dtype_size (plan->image_dtype) : 0;

  if (const GtTunedKernel pixels = gt_choose_pixels (plan); pixels.run)
    return pixels;

#define PICK_IF(RANK, WIDTH, SIZE, ONE_CHANNEL)                                                    \
  if (plan->rank == RANK && plan->width == WIDTH && (SIZE == 0 || SIZE == lean_size)               \
      && (plan->channels == 1 || !ONE_CHANNEL))                                                    \
    return gt_tuned_kernel<Pick<RANK, WIDTH, SIZE, ONE_CHANNEL>> ();
  PICKS (PICK_IF)
  return {};
}

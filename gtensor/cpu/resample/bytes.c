/* Linear windows of 8-bit pictures, in fixed point. One instruction weighs both taps of a row, and
 * the sums never become floats. The weights' rounding moves a sum by under 0.1. */

/* Starting each load as early as the registers allow gains an eighth. */
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "gtensor/cpu/resample/accumulate.h"
#include "gtensor/cpu/resample/climb.h"
#include "gtensor/cpu/resample/halves.h"

#if GT_CAN_PACK

enum
{
  WEIGHT_BITS = 14,
  HALF = 1 << (WEIGHT_BITS - 1),
  PARTS = GT_PACKET / GT_LANES,
  NO_BYTE = -1,
  PREFETCHED = 4, /* windows of a packet, whose pixels share few cache lines */
};

typedef GT_VECTOR (int8_t, GT_VECTOR_BYTES) Bytes;
typedef GT_VECTOR (int32_t, 4) Piece;

/* Unrolled in full, so that an order of bytes is a constant. */
#define FOR_BYTES(i) _Pragma ("GCC unroll 64") for (int i = 0; i < GT_VECTOR_BYTES; i++)

GT_INLINE GtInts
shuffle_bytes (GtInts ints, Bytes order)
{
  return (GtInts) GT_X86 (shuffle_epi8) ((GtPacked) ints, (GtPacked) order);
}

/* For each row of each point's window, the weights of both taps in the halves of a word. */
typedef uint32_t Weights[2][GT_RUN] GT_ALIGNED;

static void
round_weights (const GtRun *run, Weights weights)
{
  /* Adding this leaves a whole number in the low bits. */
  const float whole = 0x1.8p23F;

  GT_FOR_PACKETS (first, run->inside)
    GT_UNROLLED_FOR (part, PARTS)
      GT_UNROLLED_FOR (row, 2)
        {
          const int i = first + part * GT_LANES;
          const GtReals y = *(const GtReals *) &run->weights[0][row][i] * (1 << WEIGHT_BITS);
          const GtReals left = *(const GtReals *) &run->weights[1][0][i] * y + whole;
          const GtReals right = *(const GtReals *) &run->weights[1][1][i] * y + whole;

          *(GtWords *) &weights[row][i] = ((GtWords) left & 0xffff) | (GtWords) right << 16;
        }
}

/* Within a straight run, 16 bits hold a cell's distance from the first one's, and 16 its fraction.
 */
static void
climb_straight_run (GtRun *run, Weights weights)
{
  _Static_assert(GT_STEEPEST_STRAIGHT * GT_RUN < 1 << 15, "cells would overflow");
  const int64_t one = (int64_t) 1 << GT_FIXED_BITS, scale = 1 << (48 - GT_FIXED_BITS);
  const int32_t strides[] = { run->walk->strides.row, run->walk->strides.column };
  const int padded = gt_padded (run->count);
  int32_t first_window = 0;
  GtClimb climbs[2];
  Bytes low_twice;

  FOR_BYTES (i)
    low_twice[i] = (int8_t) (i % 16 / 4 * 4 + i % 2);
  GT_UNROLLED_FOR (d, 2)
    {
      const GtLine line = gt_line_of_row (run, d, run->index);

      first_window += (int32_t) (line.origin / one) * strides[d];
      climbs[d] = gt_start_climb ((GtLine){ line.origin % one * scale, line.step * scale });
    }

  for (int64_t i = 0; i < padded; i += GT_LANES)
    {
      const GtInts y = gt_climb (&climbs[0]), x = gt_climb (&climbs[1]);
      const GtHalves rights = (GtHalves) shuffle_bytes (x, low_twice) >> (16 - WEIGHT_BITS);
      const GtHalves across = (GtHalves) ((GtInts) rights ^ 0xffff)
                              + (GtHalves) ((GtInts){ 0 } + (1 << WEIGHT_BITS) + 1);
      const GtHalves lower = gt_weigh_halves (across, (GtHalves) shuffle_bytes (y, low_twice));

      *(GtInts *) &run->windows[i] = first_window + (y >> 16) * strides[0] + (x >> 16) * strides[1];
      *(GtHalves *) &weights[0][i] = across - lower;
      *(GtHalves *) &weights[1][i] = lower;
    }
}

/* Gives each channel both taps of a row, in the halves of each lane. */
GT_INLINE void
fetch_row (int channels, const char *row, const int32_t *windows, GtInts *taps)
{
  GtInts halves[2], twos[2];
  Bytes order;

  /* A piece has two points. The taps of their first two channels go to its first half. */
  FOR_BYTES (i)
    {
      const int channel = i / 8 % 2 * 2 + i % 2, point = i / 4 % 2, tap = i / 2 % 2;

      order[i] = (int8_t) (channel < channels ? 8 * point + tap * channels + channel : NO_BYTE);
    }
  GT_UNROLLED_FOR (half, 2)
    halves[half] = (GtInts) gt_fetch_pairs (row, windows, 1, half);

  if (channels > 2)
    {
      const GtPacked a = (GtPacked) shuffle_bytes (halves[0], order);
      const GtPacked b = (GtPacked) shuffle_bytes (halves[1], order);

      twos[0] = (GtInts) GT_X86 (unpacklo_epi64) (a, b);
      twos[1] = (GtInts) GT_X86 (unpackhi_epi64) (a, b);
    }
  else
    twos[0] = gt_unzip_ints (halves[0], halves[1], 0);

  FOR_BYTES (i)
    order[i] = (int8_t) (i % 2 ? NO_BYTE : i % 16 / 4 * 4 + i / 2 % 2);
  if (channels == 1)
    twos[0] = shuffle_bytes (twos[0], order);

  GT_UNROLLED_FOR (c, channels)
    taps[c] = (GtInts) ((GtHalves) twos[c / 2] >> c % 2 * 8)
              & (c % 2 || c + 1 == channels ? -1 : 0xff00ff);
}

/* Unless these are the `last` of a packet, it may write over the next few pixels. */
GT_INLINE void
store_pixels (int channels, const GtInts *sums, bool last, char *target)
{
  GtPacked results[GT_MAX_PLANES];

  GT_UNROLLED_FOR (c, GT_MAX_PLANES)
    results[c] = (GtPacked) (sums[c % channels] >> WEIGHT_BITS);

  const GtPacked low = GT_X86 (packs_epi32) (results[0], results[1]);
  const GtPacked high = GT_X86 (packs_epi32) (results[2], results[3]);
  GtInts pixels = (GtInts) GT_X86 (packus_epi16) (low, channels > 2 ? high : low);
  Bytes order;

  FOR_BYTES (i)
    order[i] = (int8_t) (i % 16 % channels * 4 + i % 16 / channels % 4);
  if (channels > 1)
    pixels = shuffle_bytes (pixels, order);

  if (channels == 4)
    *(GtInts *) target = pixels;
  GT_UNROLLED_FOR (p, channels < 4 ? GT_PIECES : 0)
    {
      char *start = target + 4 * channels * p;
      const __m128i piece = (__m128i) gt_piece_of ((GtReals) pixels, p);

      if (channels == 3 && !(last && p == GT_PIECES - 1))
        _mm_storeu_si128 ((__m128i_u *) start, piece);
      else
        {
          if (channels & 2)
            _mm_storeu_si64 (start, piece);
          if (channels & 1)
            memcpy (start + 4 * (channels - 1), &(int32_t){ ((Piece) piece)[channels - 1] }, 4);
        }
    }
}

/* What a packet's points get besides their weighted samples, and a half for rounding. */
GT_INLINE void
start_sums (const GtRun *run, int first, int32_t *starts)
{
  const float fill = (float) run->walk->plan->fill, tap_fill = (float) run->walk->plan->tap_fill;

  GT_SIMD_FOR (i, GT_PACKET)
    {
      const int32_t flags = run->flags[first + i];
      const float lost = run->lost[first + i];
      const float share = gt_fill_share (fill, tap_fill, flags ? 0 : lost, flags);

      starts[i] = (int32_t) (share * (1 << WEIGHT_BITS)) + HALF;
    }
}

GT_INLINE void
sum_packet (int channels, const char *const *rows, const int32_t *windows, const uint32_t *weights,
            const int32_t *starts, char *values)
{
  GT_UNROLLED_FOR (part, PARTS)
    {
      GtInts taps[2][GT_MAX_PLANES], sums[GT_MAX_PLANES];

      GT_UNROLLED_FOR (row, 2)
        fetch_row (channels, rows[row], windows + part * GT_LANES, taps[row]);
      GT_UNROLLED_FOR (c, channels)
        {
          sums[c] = ((const GtInts *) starts)[part];
          GT_UNROLLED_FOR (row, 2)
            sums[c] += (GtInts) GT_X86 (madd_epi16) (
                (GtPacked) taps[row][c], ((const GtPacked *) (weights + row * GT_RUN))[part]);
        }
      store_pixels (channels, sums, part == PARTS - 1, values + part * GT_LANES * channels);
    }
}

/* Interpolates `channels` adjacent channels, from the selected one on. */
GT_INLINE void
sum_pixels (int channels, const GtRun *run, Weights weights)
{
  const char *rows[] = { run->image, run->image + run->walk->strides.row };
  const uint32_t filled = run->walk->plan->fill != 0 ? run->border : 0;
  char padded[GT_RUN * GT_MAX_PLANES] GT_ALIGNED;
  char *values = run->count % GT_PACKET ? padded : run->values;
  int32_t starts[2][GT_PACKET] GT_ALIGNED; /* without and with the fill */

  GT_SIMD_FOR (i, GT_PACKET)
    starts[0][i] = HALF;

  GT_KEEP_SCALAR (rows[1]);
  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_streams (run, first);
      gt_prefetch_windows (run, first, 1, PREFETCHED);
      if (filled & gt_packet_bit (first))
        start_sums (run, first, starts[1]);
      sum_packet (channels, rows, &run->windows[first], &weights[0][first],
                  starts[(filled & gt_packet_bit (first)) != 0], values + first * channels);
    }
  if (values != run->values)
    memcpy (run->values, padded, (size_t) run->count * channels);
}

static void
interpolate (GtRun *run)
{
  const int channels = run->walk->strides.column;
  Weights weights;

  if (run->is_straight)
    climb_straight_run (run, weights);
  else
    round_weights (run, weights);

  for (int64_t c = 0; c < run->walk->plan->channels; c += channels)
    {
      gt_select_channel (run, c);
      if (channels == 1)
        sum_pixels (1, run, weights);
      else if (channels == 2)
        sum_pixels (2, run, weights);
      else if (channels == 3)
        sum_pixels (3, run, weights);
      else
        sum_pixels (4, run, weights);
      gt_fill_flagged (run, run->border & ~run->inside, channels);
    }
}

GtAccumulator
gt_choose_fixed_point (const GtWalk *walk)
{
  const GtSamplePlan *plan = walk->plan;
  const int channels = walk->strides.column;
  const bool has_pixels = plan->channels == channels && channels <= GT_MAX_PLANES
                          && plan->image_channel_stride == 1 && plan->value_channel_stride == 1;
  const bool suits = plan->mode == GT_SAMPLE_PULL && plan->rank == 2 && plan->width == 2
                     && plan->image_dtype == GTENSOR_DTYPE_UINT8
                     && plan->value_dtype == GTENSOR_DTYPE_UINT8 && walk->value_stride == channels
                     && (channels == 1 || has_pixels) && !plan->weighs_alpha;

  return (GtAccumulator){
    .interpolate = suits ? interpolate : NULL,
    .excess = GT_FETCHED_BYTES - 2 * channels,
  };
}

#else

GtAccumulator
gt_choose_fixed_point (const GtWalk *walk)
{
  return (GtAccumulator){ 0 };
}

#endif

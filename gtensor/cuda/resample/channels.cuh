/* What the linear kernels for many channels share. Finding a window costs little beside going
 * through the channels, so they take borders in the first pass. Channels go by in fours, so that
 * many loads are in flight. */

#pragma once

#include "gtensor/cuda/resample/walk.cuh"

enum
{
  GT_CHANNELS_AT_ONCE = 4,
  GT_MANY_CHANNELS = 8,
};

/* What a lane does for each channel. Taps come in pairs, along rows. */
template <int rank> struct GtLaneTaps
{
  int32_t offsets[1 << rank];
  float weights[1 << rank];
  int32_t values[2];     /* offsets, for the first and second tap of each row */
  unsigned takes, gives; /* a bit for each row whose end is merged with a neighbouring lane's */
  bool trades;
};

GT_DEVICE_INLINE int
gt_own_lane (void)
{
  return gt_thread_in_block () % GT_WARP;
}

/* Gives an even lane the first taps of itself and the next lane, and that one the second taps.
 * Trading again undoes it. */
template <typename Number, int count>
GT_DEVICE_INLINE void
gt_trade (Number (&numbers)[count], unsigned lanes, bool trades)
{
  const bool odd = gt_own_lane () % 2;

  GT_UNROLLED_FOR (row, count / 2)
    {
      Number *pair = &numbers[2 * row];
      const Number other = __shfl_xor_sync (lanes, odd ? pair[0] : pair[1], 1);

      pair[0] = trades && odd ? other : pair[0];
      pair[1] = trades && !odd ? other : pair[1];
    }
}

/* The limit is the number of memory sectors that each instruction touches. Under a smooth grid, a
 * row's second tap is mostly the next lane's first, and that lane adds for both. Otherwise lanes
 * trade taps, so that one instruction covers a row. */
template <int rank>
GT_DEVICE_INLINE GtLaneTaps<rank>
gt_list_taps (GtTapWindow *window, int32_t value, unsigned lanes)
{
  const int lane = gt_own_lane ();
  GtLaneTaps<rank> taps = { {}, {}, { value, value } };
  int count = 0;

  gt_for_taps<2> (window, window->strides, rank, 1, [&] (int32_t tap, float a, float b) {
    taps.offsets[count] = window->offset + tap;
    taps.weights[count++] = a * b;
  });

  GT_UNROLLED_FOR (row, 1 << (rank - 1))
    {
      const int32_t before = __shfl_up_sync (lanes, taps.offsets[2 * row + 1], 1);

      taps.takes |= (lanes << 1 >> lane & (before == taps.offsets[2 * row])) << row;
    }

  if (3 * __popc (__ballot_sync (lanes, taps.takes)) > __popc (lanes))
    {
      const unsigned taken = __shfl_down_sync (lanes, taps.takes, 1);

      taps.gives = lanes >> 1 >> lane & 1 ? taken : 0;
      return taps;
    }

  taps.takes = 0;
  taps.trades = lanes >> (lane ^ 1) & 1;
  gt_trade (taps.offsets, lanes, taps.trades);
  gt_trade (taps.weights, lanes, taps.trades);
  gt_trade (taps.values, lanes, taps.trades);
  return taps;
}

/* The lanes of a warp take each step together. A Visit adds `take_step`, which returns false for a
 * stray: the second pass has only to mark those. */
template <int rank> struct GtChannelsVisit : GtVisit<rank, 2, true>
{
  static constexpr int steps = 4;
  static constexpr int columns = 16; /* so that a turned grid costs a warp fewer sectors */

  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    return false;
  }

  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    const int own_steps = gt_walk_of (tiles, threadIdx, 0).steps;
    unsigned strays = 0;

    GT_ROLLED
    for (int step = 0;; step++)
      {
        const unsigned stepping = __ballot_sync (GT_WHOLE_WARP, step < own_steps);

        if (!stepping)
          return strays;
        if (step < own_steps && !Visit::take_step (plan, tiles, step, stepping))
          strays |= 1U << step;
      }
  }
};

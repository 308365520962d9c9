/* Adding one point's values to the image. */

#pragma once

#include "gtensor/cuda/resample/walk.cuh"

template <int width>
GT_DEVICE_INLINE void
gt_push_channel (const GtSamplePlan *plan, const GtTiles *tiles, const GtSink *sink,
                 const GtPoint *point, GtTapWindow *window, int rank, int channel)
{
  const int64_t first = channel * plan->image_channel_stride + window->offset;
  const GtReal value = gt_load_real (plan->value_dtype, tiles->values,
                                     point->values + channel * plan->value_channel_stride);

  gt_for_taps<width> (window, window->strides, rank, 1, [=] (int32_t tap, GtReal a, GtReal b) {
    if (a * b != 0)
      gt_sink_add (sink, first, tap, a * b * value);
  });
}

template <int width>
GT_DEVICE_INLINE bool
gt_push_point (const GtSamplePlan *plan, const GtTiles *tiles, const GtSink *sink,
               const GtPoint *point, int rank, int order)
{
  GtTapWindow window = gt_find_window (plan, point, rank, width, order, false, true);

  GT_ROLLED
  for (int c = 0; c < (int) plan->channels && window.summed; c++)
    gt_push_channel<width> (plan, tiles, sink, point, &window, rank, c);
  return !window.stray;
}

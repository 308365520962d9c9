/* The results that are copies of elements: the fill, and nearest samples. */

#include "gtensor/cpu/resample/run.h"

GT_INLINE void
repeat_element (int size, void *values, int64_t stride, int64_t count, GtElement element)
{
  if (stride == 1)
    for (int64_t i = 0; i < count; i++)
      gt_copy_element (size, values, i, &element, 0);
  else
    for (int64_t i = 0; i < count; i++)
      gt_copy_element (size, values, i * stride, &element, 0);
}

/* Fills `channels` channels, from the selected one on, of `count` points. */
GT_INLINE void
fill_points (int size, const GtRun *run, int first, int count, int64_t channels)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t stride = run->walk->value_stride;
  char *values = run->values + first * stride * size;

  if (plan->value_channel_stride == 1 && stride == channels)
    repeat_element (size, values, 1, count * channels, plan->fill_element);
  else
    for (int64_t c = 0; c < channels; c++)
      repeat_element (size, values + c * plan->value_channel_stride * size, stride, count,
                      plan->fill_element);
}

void
gt_fill_run (GtRun *run)
{
  gt_select_channel (run, 0);
  GT_WITH_SIZE (run->walk->value_size, fill_points, run, 0, run->count, run->walk->plan->channels);
}

GT_INLINE void
fill_flagged (int size, const GtRun *run, uint32_t packets, int channels)
{
  const int64_t stride = run->walk->value_stride;
  const uint64_t fill = gt_load_bits (size, &run->walk->plan->fill_element, 0);

  GT_FOR_PACKETS (first, packets)
    {
      const int count = GT_MIN (run->count - first, GT_PACKET);
      const int32_t *flags = &run->flags[first];
      char *values = run->values + first * stride * size;

      if (count == GT_PACKET && stride == 1)
        GT_SIMD_FOR (i, GT_PACKET)
          {
            const uint64_t bits = gt_load_bits (size, values, i),
                           mask = -(uint64_t) (flags[i] != 0);

            gt_store_bits (size, values, i, (fill & mask) | (bits & ~mask));
          }
      else if (!(run->inside & gt_packet_bit (first)))
        fill_points (size, run, first, count, channels);
      else
        for (int i = 0; i < count; i++)
          for (int c = 0; c < channels && flags[i]; c++)
            gt_store_bits (size, values, i * stride + c, fill);
    }
}

void
gt_fill_flagged (const GtRun *run, uint32_t packets, int channels)
{
  GT_WITH_SIZE (run->walk->value_size, fill_flagged, run, packets, channels);
}

GT_INLINE void
copy_pixel (char *target, const char *source, int bytes)
{
  uint64_t bits = 0;

  if (!__builtin_constant_p (bytes) || bytes > 8 || bytes & (bytes - 1))
    {
      memcpy (target, source, bytes);
      return;
    }
  memcpy (&bits, source, bytes);
  GT_KEEP_SCALAR (bits);
  memcpy (target, &bits, bytes);
}

/* Copies `bytes` from each window, to values that are `step` bytes apart. Where the next pixel
 * will cover the rest, it copies `wide` bytes. */
GT_INLINE void
copy_pixels (const GtRun *run, int64_t size, int bytes, int wide, int64_t step)
{
  const char *image = run->image;

  GT_FOR_PACKETS (first, run->inside)
    {
      const int32_t *windows = &run->windows[first];
      const int count = run->count - first;
      char *values = run->values + first * step;

      gt_prefetch_packet (run, first, size);
      if (count >= GT_PACKET && step == bytes)
        GT_UNROLLED_FOR (i, GT_PACKET)
          copy_pixel (values + i * bytes, image + windows[i] * size,
                      i < GT_PACKET - 1 ? wide : bytes);
      else
        for (int i = 0; i < GT_MIN (count, GT_PACKET); i++)
          copy_pixel (values + i * step, image + windows[i] * size, bytes);
    }
}

/* X (element size, channels) */
/* clang-format off */
#define PIXEL_CASES(X)                                                                             \
  X (1, 1) X (2, 1) X (4, 1) X (8, 1) \
  X (1, 2) X (1, 3) X (1, 4) X (2, 3) X (2, 4) X (4, 2) X (4, 3) X (4, 4)
/* clang-format on */

static void
copy_windows (const GtRun *run, int channels, bool may_read_more)
{
  const int size = run->walk->value_size;
  const int64_t step = run->walk->value_stride * size;

#define COPY_IF(SIZE, CHANNELS)                                                                    \
  if (size == (SIZE) && channels == (CHANNELS))                                                    \
    {                                                                                              \
      if ((CHANNELS) == 3 && may_read_more)                                                        \
        copy_pixels (run, SIZE, 3 * (SIZE), 4 * (SIZE), step);                                     \
      else                                                                                         \
        copy_pixels (run, SIZE, (SIZE) * (CHANNELS), (SIZE) * (CHANNELS), step);                   \
      return;                                                                                      \
    }
  PIXEL_CASES (COPY_IF)
#undef COPY_IF

  copy_pixels (run, size, size * channels, size * channels, step);
}

void
gt_pick_run (const GtRun *run, int channels, bool may_read_more)
{
  copy_windows (run, channels, may_read_more);
  gt_fill_flagged (run, run->border, channels);
}

/* The stage of a run that adds values into windows, as far as a sink owns them. */

#include "gtensor/cpu/resample/values.h"

enum
{
  /* A load waits long for a recent store that it overlaps in part, as the rows of neighbouring
   * points do. So points are taken in this many interleaved passes. */
  PASSES = 4,
};

typedef struct
{
  const GtRun *run;
  int32_t low;    /* the sink's first offset in this image */
  uint32_t owned; /* and how many it has */
  uint16_t points[GT_RUN_PITCH];
  int count;
  bool owns_all; /* of the listed points' windows */
} Spreading;

/* Lists the points that add to the sink, in an order that does not depend on the sink. */
static void
list_points (Spreading *spreading)
{
  const GtRun *run = spreading->run;
  const GtSamplePlan *plan = run->walk->plan;
  const uint32_t depth = plan->rank > 1 ? (plan->width - 1) * plan->axes[0].stride : 0;
  const uint32_t low = spreading->low - depth, reached = spreading->owned + depth;
  const int begin = __builtin_ctz (run->inside) * GT_PACKET, count = run->count;
  const int end = (32 - __builtin_clz (run->inside)) * GT_PACKET;
  int32_t wanted[GT_RUN] GT_ALIGNED;
  uint32_t listed = 0;
  int32_t shared = 0;

  GT_SIMD_FOR (i, end)
    wanted[i] = (i < count) & (run->windows[i] - low < reached);
  GT_FOR_PACKETS (first, run->border)
    GT_SIMD_FOR (i, GT_PACKET)
      wanted[first + i] &= run->flags[first + i] == 0;

  const uint32_t first_owned = spreading->low, whole = GT_MAX (spreading->owned, depth) - depth;
#pragma omp simd reduction(| : shared)
  for (int i = 0; i < end; i++)
    shared |= wanted[i] & (run->windows[i] - first_owned >= whole);
  spreading->owns_all = !shared;

  for (int pass = 0; pass < PASSES; pass++)
    for (int64_t first = begin + pass; first < end; first += GT_PACKET)
      GT_UNROLLED_FOR (k, GT_PACKET / PASSES)
        {
          spreading->points[listed] = (uint16_t) (first + k * PASSES);
          listed += wanted[first + k * PASSES];
        }
  spreading->count = (int) listed;
}

typedef GT_VECTOR (GtReal, 2) Pair;

/* Up to GT_MAX_TAPS adjacent reals, or a whole vector of them, in registers. */
typedef struct
{
  GtReals all;
  GtQuad quads[2];
  Pair pair;
  GtReal one;
} Strip;

GT_INLINE Strip
load_strip (const GtReal *reals, int length, GtReal factor)
{
  Strip strip = { 0 };

  if (length == GT_LANES)
    {
      strip.all = *(const GtReals *) reals * factor;
      return strip;
    }
  GT_UNROLLED_FOR (k, length / 4)
    strip.quads[k] = ((const GtQuad *) reals)[k] * factor;
  if (length & 2)
    strip.pair = *(const Pair *) (reals + (length & ~3)) * factor;
  if (length & 1)
    strip.one = reals[length - 1] * factor;
  return strip;
}

GT_INLINE void
add_strip (GtReal *reals, int length, const Strip *strip, GtReal factor)
{
  if (length == GT_LANES)
    {
      *(GtReals *) reals += strip->all * factor;
      return;
    }
  GT_UNROLLED_FOR (k, length / 4)
    ((GtQuad *) reals)[k] += strip->quads[k] * factor;
  if (length & 2)
    *(Pair *) (reals + (length & ~3)) += strip->pair * factor;
  if (length & 1)
    reals[length - 1] += strip->one * factor;
}

/* Adds a pair at each of the four taps of two linear axes. Some processors make a load wait for the
 * stores before it, so all the loads go first. It must round as add_strip does. */
GT_INLINE void
add_cube (const GtRun *run, int64_t i, GtReal *window, const int64_t *strides, Pair pair)
{
  const GtReal near = run->weights[0][0][i], far = run->weights[0][1][i];
  const GtQuad shares =
      (GtQuad){ pair[0], pair[1], pair[0], pair[1] } * (GtQuad){ near, near, far, far };
  GtQuad sums[2];

  GT_UNROLLED_FOR (y, 2)
    {
      const GtReal *row = window + y * strides[1];

      sums[y] = __builtin_shufflevector (*(const Pair *) row, *(const Pair *) (row + strides[0]), 0,
                                         1, 2, 3)
                + shares * run->weights[1][y][i];
    }
  GT_UNROLLED_FOR (y, 2)
    {
      GtReal *row = window + y * strides[1];

      *(Pair *) row = __builtin_shufflevector (sums[y], sums[y], 0, 1);
      *(Pair *) (row + strides[0]) = __builtin_shufflevector (sums[y], sums[y], 2, 3);
    }
}

/* Adds a strip of each point, weighted, at each tap along the first `axes` axes. The strip is a row
 * of the window if the rows are dense, or else some channels. */
GT_INLINE void
add_strips (const Spreading *spreading, GtReal *image, const GtReal *strips, int pitch, int length,
            bool owns_all, int axes, int width)
{
  const GtRun *run = spreading->run;
  const GtSampleAxis *axis = run->walk->plan->axes;
  const int64_t strides[] = { axis[0].stride, axis[1].stride, axis[2].stride };
  const uint32_t low = spreading->low, owned = spreading->owned;
  const int count = spreading->count;
  uint32_t unfetched = run->inside;

  for (int done = 0; done < count; done += GT_PACKET, unfetched &= unfetched - 1)
    {
      gt_prefetch_packet (run, __builtin_ctz (unfetched) * GT_PACKET, sizeof (GtReal));
#pragma GCC unroll 1
      for (int n = done; n < GT_MIN (done + GT_PACKET, count); n++)
        {
          const int64_t i = spreading->points[n];
          GtReal inner[2][GT_MAX_TAPS];
          int64_t offset = run->windows[i];

          if (owns_all && axes == 2 && width == 2 && length == 2)
            {
              add_cube (run, i, image + offset, strides, *(const Pair *) (strips + i * pitch));
              continue;
            }

          GT_UNROLLED_FOR (d, 2)
            GT_UNROLLED_FOR (k, width)
              inner[d][k] = d + 1 < axes ? run->weights[d + 1][k][i] : 1;

          for (int z = 0; z < (axes > 0 ? width : 1); z++, offset += strides[0])
            if (owns_all || (uint32_t) offset - low < owned)
              {
                const Strip strip =
                    load_strip (strips + i * pitch, length, axes > 0 ? run->weights[0][z][i] : 1);

                GT_UNROLLED_FOR (y, axes > 1 ? width : 1)
                  GT_UNROLLED_FOR (x, axes > 2 ? width : 1)
                    add_strip (image + offset + y * strides[1] + x * strides[2], length, &strip,
                               inner[0][y] * inner[1][x]);
              }
        }
    }
}

GT_INLINE void
add_rows (const Spreading *spreading, const GtReal *values, int rank, int width)
{
  const GtRun *run = spreading->run;
  const int padded = gt_padded (run->count), pitch = width == 6 ? 8 : width;
  GtReal rows[GT_RUN * GT_MAX_TAPS] GT_ALIGNED;

  GT_SIMD_FOR (i, padded)
    GT_UNROLLED_FOR (x, pitch)
      rows[i * pitch + x] = x < width ? values[i] * run->weights[rank - 1][x][i] : 0;
  if (rank == 1 || (width == 2 && spreading->owns_all))
    add_strips (spreading, (GtReal *) run->image, rows, pitch, width, true, rank - 1, width);
  else
    add_strips (spreading, (GtReal *) run->image, rows, pitch, width, false, rank - 1, width);
}

GT_INLINE void
add_channels (const Spreading *spreading, const GtReal *values, int channels, int rank, int width)
{
  GtReal *image = (GtReal *) spreading->run->image;
  int c = 0;

#define ADD_WHILE_ROOM(length)                                                                     \
  for (; c + (length) <= channels; c += (length))                                                  \
    add_strips (spreading, image + c, values + c, channels, length, rank == 1, rank, width);

  if (GT_LANES > 4)
    ADD_WHILE_ROOM (GT_LANES)
  ADD_WHILE_ROOM (4)
  ADD_WHILE_ROOM (2)
  ADD_WHILE_ROOM (1)
#undef ADD_WHILE_ROOM
}

/* For any window. A value that is not finite must not reach a sample of weight 0. */
static void
add_tap_by_tap (const Spreading *spreading, const GtReal *values, int channels)
{
  const GtRun *run = spreading->run;
  const GtWalk *walk = run->walk;
  const GtPerPoint *weights[] = { run->weights[0], run->weights[1], run->weights[2] };
  GtReal *image = (GtReal *) run->image, products[GT_RUN] GT_ALIGNED;

  GT_FOR_TAPS (tap, walk)
    {
      gt_weigh_tap (walk, weights, &tap, 0, gt_padded (run->count), products);
      for (int n = 0; n < spreading->count; n++)
        {
          const int i = spreading->points[n];
          const int64_t offset = run->windows[i] + tap.offset;

          if (products[i] != 0 && (uint32_t) offset - spreading->low < spreading->owned)
            for (int c = 0; c < channels; c++)
              image[offset + c] += products[i] * values[i * channels + c];
        }
    }
}

static bool
all_finite (const GtReal *values, int count)
{
  int finite = 1;

#pragma omp simd reduction(& : finite)
  for (int i = 0; i < count; i++)
    finite &= values[i] * 0 == 0;
  return finite;
}

#define CHANNEL_SHAPES(X) X (2, 2) X (2, 4) X (3, 2) X (3, 4)

/* These return false if they have no copy for the plan's window. */

static bool
try_rows (const Spreading *spreading, const GtReal *values)
{
  const GtSamplePlan *plan = spreading->run->walk->plan;

#define ADD_IF(RANK, WIDTH)                                                                        \
  if (plan->rank == (RANK) && plan->width == (WIDTH))                                              \
    {                                                                                              \
      add_rows (spreading, values, RANK, WIDTH);                                                   \
      return true;                                                                                 \
    }
  GT_WINDOW_SHAPES (ADD_IF)
#undef ADD_IF
  return false;
}

static bool
try_channels (const Spreading *spreading, const GtReal *values, int channels)
{
  const GtSamplePlan *plan = spreading->run->walk->plan;

#define ADD_IF(RANK, WIDTH)                                                                        \
  if (plan->rank == (RANK) && plan->width == (WIDTH))                                              \
    {                                                                                              \
      add_channels (spreading, values, channels, RANK, WIDTH);                                     \
      return true;                                                                                 \
    }
  CHANNEL_SHAPES (ADD_IF)
#undef ADD_IF
  return false;
}

/* `values` has `channels` adjacent channels of each point. */
static void
add_values (const Spreading *spreading, const GtReal *values, int channels)
{
  const GtRun *run = spreading->run;
  const bool added =
      all_finite (values, run->count * channels)
      && (run->walk->strides.column == 1 ? try_rows (spreading, values)
                                         : try_channels (spreading, values, channels));

  if (!added)
    add_tap_by_tap (spreading, values, channels);
}

void
gt_spread_run (GtRun *run, const GtSink *sink)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t low = GT_CLAMP (sink->low - run->offsets[GT_SAMPLE_IMAGE], 0, INT32_MAX);
  const int64_t high = GT_CLAMP (sink->high - run->offsets[GT_SAMPLE_IMAGE], 0, INT32_MAX);
  const int most = plan->image_channel_stride == 1 ? GT_RUN_CHANNELS : 1;
  GtReal values[GT_RUN * GT_RUN_CHANNELS] GT_ALIGNED;
  Spreading spreading;

  spreading.run = run;
  spreading.low = (int32_t) low;
  spreading.owned = (uint32_t) (high - low);
  list_points (&spreading);

  for (int64_t c = 0; c < plan->channels; c += most)
    {
      const int channels = (int) GT_MIN (most, plan->channels - c);

      gt_select_channel (run, c);
      gt_load_values (run, channels, values);
      add_values (&spreading, values, channels);
    }
}

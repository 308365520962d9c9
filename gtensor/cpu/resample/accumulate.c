/* Summing windows of any width: one general way, and tuned ones for common layouts. */

#include "gtensor/cpu/resample/accumulate.h"

#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/cpu/runs.h"

enum
{
  CONVERTED_CHANNELS = 16,
};

/* Any dtype: one tap of all the points at a time. */

GT_INLINE void
gather (int size, const GtRun *run, const char *tap, void *target)
{
  GT_FOR_PACKETS (first, run->inside)
    GT_UNROLLED_FOR (i, GT_PACKET)
      {
        uint64_t bits = gt_load_bits (size, tap, run->windows[first + i]);

        GT_KEEP_SCALAR (bits);
        gt_store_bits (size, target, first + i, bits);
      }
}

void
gt_sum_tap_by_tap (const GtRun *run, const GtPerPoint *const *weights, int channels, GtReal *sums)
{
  const GtWalk *walk = run->walk;
  const int padded = gt_padded (run->count);
  uint64_t fetched[GT_RUN] GT_ALIGNED;
  GtReal samples[GT_RUN] GT_ALIGNED, products[GT_RUN] GT_ALIGNED;

  GT_FOR_PACKETS (first, run->inside)
    gt_prefetch_packet (run, first, walk->image_size);

  memset (sums, 0, padded * sizeof *sums);
  GT_FOR_TAPS (tap, walk)
    {
      GT_WITH_SIZE (walk->image_size, gather, run, run->image + tap.offset * walk->image_size,
                    fetched);
      gt_load_run (samples, walk->plan->image_dtype, fetched, 1, padded);
      gt_weigh_tap (walk, weights, &tap, 0, padded, products);
      GT_SIMD_FOR (i, padded)
        sums[i] += products[i] != 0 ? products[i] * samples[i] : 0;
    }
}

/* Many adjacent channels of any dtype: one tap of a packet at a time. */

GT_INLINE void
copy_pixels (int size, const char *tap, const int32_t *windows, char *target)
{
  GT_UNROLLED_FOR (i, GT_PACKET)
    memcpy (target + i * CONVERTED_CHANNELS * size, tap + (int64_t) windows[i] * size,
            CONVERTED_CHANNELS * size);
}

static void
load_pixels (const GtRun *run, int64_t offset, int first, GtReal *samples)
{
  const int size = run->walk->image_size;
  const char *tap = run->image + offset * size;
  char fetched[GT_PACKET * CONVERTED_CHANNELS * sizeof (uint64_t)] GT_ALIGNED;

  GT_WITH_SIZE (size, copy_pixels, tap, &run->windows[first], fetched);
  gt_load_run (samples, run->walk->plan->image_dtype, fetched, 1, GT_PACKET * CONVERTED_CHANNELS);
}

static void
sum_converted_channels (const GtRun *run, const GtPerPoint *const *weights, int channels,
                        GtReal *sums)
{
  GT_FOR_PACKETS (first, run->inside)
    {
      GtReal totals[GT_PACKET][CONVERTED_CHANNELS] GT_ALIGNED;
      GtReal samples[GT_PACKET][CONVERTED_CHANNELS] GT_ALIGNED, products[GT_PACKET] GT_ALIGNED;
      bool started = false;

      gt_prefetch_packet (run, first, run->walk->image_size);
      GT_FOR_TAPS (tap, run->walk)
        {
          load_pixels (run, tap.offset, first, samples[0]);
          gt_weigh_tap (run->walk, weights, &tap, first, GT_PACKET, products);
          for (int i = 0; i < GT_PACKET; i++)
            GT_SIMD_FOR (c, CONVERTED_CHANNELS)
              totals[i][c] = (started ? totals[i][c] : 0) + products[i] * samples[i][c];
          started = true;
        }

      /* What goes past the last channel is overwritten by the next point's. */
      for (int i = 0; i < GT_PACKET; i++)
        memcpy (sums + (first + i) * channels, totals[i], sizeof totals[i]);
    }
}

/* Images of reals, one point at a time. The vector is a row of the window if the rows are dense, or
 * else some channels of one sample. Either way it is summed over the `axes` other axes. */

typedef struct
{
  const GtPerPoint *axes[GT_TUNED_RANK];
} Weights;

GT_INLINE GtReal
weight_of (Weights weights, int axis, int tap, int i)
{
  return axis < 0 ? 1 : weights.axes[axis][tap][i];
}

#define DEFINE_VECTOR_SUM(name, lanes)                                                             \
  GT_INLINE void name (Weights weights, int i, const GtReal *window, GtWindowStrides strides,      \
                       int axes, int width, GtReal *sum)                                           \
  {                                                                                                \
    typedef GT_VECTOR (GtReal, lanes) Vector;                                                      \
    Vector total = -(Vector){ 0 }; /* adding to -0 changes nothing, so it compiles away */         \
                                                                                                   \
    for (int z = 0; z < (axes > 2 ? width : 1); z++)                                               \
      {                                                                                            \
        Vector plane = -(Vector){ 0 };                                                             \
                                                                                                   \
        GT_UNROLLED_FOR (y, axes > 1 ? width : 1)                                                  \
          {                                                                                        \
            const GtReal *first =                                                                  \
                window + z * (int64_t) strides.plane + y * (int64_t) strides.row;                  \
            Vector row = *(const Vector *) first * weight_of (weights, axes - 1, 0, i);            \
                                                                                                   \
            GT_UNROLLED_FOR (x, axes > 0 ? width - 1 : 0)                                          \
              row += *(const Vector *) (first + (x + 1) * (int64_t) strides.column)                \
                     * weight_of (weights, axes - 1, x + 1, i);                                    \
            plane += row * weight_of (weights, axes - 2, y, i);                                    \
          }                                                                                        \
        total += plane * weight_of (weights, axes - 3, z, i);                                      \
      }                                                                                            \
    *(Vector *) sum = total;                                                                       \
  }

DEFINE_VECTOR_SUM (sum_4_lanes, 4)
DEFINE_VECTOR_SUM (sum_8_lanes, 8)
DEFINE_VECTOR_SUM (sum_all_lanes, GT_LANES)

GT_INLINE int
row_lanes (int width)
{
  return width <= 4 ? 4 : 8;
}

GT_INLINE GtReal
finish_row (const GtPerPoint *weights, const GtReal *rows, int i, int width)
{
  GtReal sum = 0;

  GT_UNROLLED_FOR (x, width)
    sum += weights[x][i] * rows[i * row_lanes (width) + x];
  return sum;
}

/* Four floats are one piece of a vector, so a vector holds those of several points. A weight then
 * comes by a shuffle within the piece, rather than by a load. */

enum
{
  HAS_QUADS = GT_REAL_BITS == 32,
};

GT_INLINE GtReals
weigh_quads (GtReals quads, Weights weights, int axis, int tap, int i, int point)
{
  if (axis >= 0)
    quads *= gt_spread_in_groups (&weights.axes[axis][tap][i], point);
  return quads;
}

/* As the vector sums above, for one `point` of each group of four from `i` on. */
GT_INLINE GtReals
sum_quads (const GtRun *run, Weights weights, int i, int point, GtWindowStrides strides, int axes,
           int width)
{
  const int64_t size = sizeof (GtReal), down = size * strides.row;
  const int64_t deeper = size * strides.plane - (width - 1) * down;
  const char *rows[GT_PIECES];
  int64_t columns[4];
  GtReals total = -(GtReals){ 0 };

  /* Left to itself, the compiler keeps every tap's offset, and runs out of registers. */
  GT_UNROLLED_FOR (x, width)
    {
      columns[x] = x * size * strides.column;
      if (x > 0)
        GT_KEEP_SCALAR (columns[x]);
    }
  GT_UNROLLED_FOR (p, GT_PIECES)
    rows[p] = run->image + size * run->windows[i + 4 * p + point];

  for (int z = 0; z < (axes > 2 ? width : 1); z++)
    {
      GtReals plane = -(GtReals){ 0 };

      GT_UNROLLED_FOR (y, axes > 1 ? width : 1)
        {
          GtReals row = -(GtReals){ 0 };

          GT_UNROLLED_FOR (x, width)
            {
              GtPiece pieces[GT_PIECES];

              GT_UNROLLED_FOR (p, GT_PIECES)
                pieces[p] = *(const GtPiece *) (rows[p] + columns[x]);
              row +=
                  weigh_quads ((GtReals) gt_join_pieces (pieces), weights, axes - 1, x, i, point);
            }
          plane += weigh_quads (row, weights, axes - 2, y, i, point);
          GT_UNROLLED_FOR (p, GT_PIECES)
            {
              rows[p] += y < width - 1 ? down : deeper;
              GT_KEEP_SCALAR (rows[p]);
            }
        }
      total += weigh_quads (plane, weights, axes - 3, z, i, point);
    }
  return total;
}

/* A quad is up to four channels if it is summed over all axes, or else a cubic row. */
GT_INLINE void
sum_by_quads (const GtRun *run, Weights weights, GtWindowStrides strides, int rank, int axes,
              int width, int channels, GtReal *sums)
{
  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_packet (run, first, sizeof (GtReal));
#pragma GCC unroll 1
      for (int i = first; i < first + GT_PACKET; i += GT_LANES)
        {
          GtReals quads[4], sum = -(GtReals){ 0 };

          GT_UNROLLED_FOR (point, 4)
            quads[point] = sum_quads (run, weights, i, point, strides, axes, width);

          /* A quad that goes past the last channel is overwritten by the next point's. */
          GT_UNROLLED_FOR (j, axes == rank ? GT_LANES : 0)
            *(GtPiece *) (sums + (int64_t) (i + j) * channels) = gt_piece_of (quads[j % 4], j / 4);
          if (axes == rank)
            continue;

          gt_transpose_groups (quads, 4);
          GT_UNROLLED_FOR (x, 4)
            sum += quads[x] * *(const GtReals *) &weights.axes[axes][x][i];
          *(GtReals *) &sums[i] = sum;
        }
    }
}

GT_INLINE void
sum_rows (const GtRun *run, Weights weights, int rank, int width, GtReal *sums)
{
  const GtWindowStrides strides = { 0, run->walk->strides.plane, run->walk->strides.row };
  const GtReal *image = (const GtReal *) run->image;
  const int lanes = row_lanes (width), padded = gt_padded (run->count);
  GtReal rows[GT_RUN_PITCH * GT_MAX_TAPS] GT_ALIGNED;

  if (HAS_QUADS && width == 4 && rank > 1)
    {
      sum_by_quads (run, weights, strides, rank, rank - 1, width, 1, sums);
      return;
    }

  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_packet (run, first, sizeof (GtReal));
#pragma GCC unroll 1
      for (int i = first; i < first + GT_PACKET; i++)
        if (lanes == 4)
          sum_4_lanes (weights, i, image + run->windows[i], strides, rank - 1, width, &rows[i * 4]);
        else
          sum_8_lanes (weights, i, image + run->windows[i], strides, rank - 1, width, &rows[i * 8]);
    }

  GT_SIMD_FOR (i, padded)
    sums[i] = finish_row (weights.axes[rank - 1], rows, i, width);
}

/* `summed` is `channels`, or that rounded up to a constant. */
GT_INLINE void
sum_channels (const GtRun *run, Weights weights, int rank, int width, int channels, int summed,
              GtReal *sums)
{
  const GtWindowStrides strides = run->walk->strides;
  const GtReal *image = (const GtReal *) run->image;

  /* A vector that goes past the last channel is overwritten by the next point's. */
  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_packet (run, first, sizeof (GtReal));
#pragma GCC unroll 1
      for (int i = first; i < first + GT_PACKET; i++)
        {
          const GtReal *window = image + run->windows[i];
          int c = 0;

          for (; c + GT_LANES <= summed && GT_LANES > 4; c += GT_LANES)
            sum_all_lanes (weights, i, window + c, strides, rank, width, sums + i * channels + c);
          for (; c < summed; c += 4)
            sum_4_lanes (weights, i, window + c, strides, rank, width, sums + i * channels + c);
        }
    }
}

#define DEFINE_SHAPE(rank, width)                                                                  \
  static void sum_rows_##rank##_##width (const GtRun *run, const GtPerPoint *const *weights,       \
                                         int channels, GtReal *sums)                               \
  {                                                                                                \
    sum_rows (run, (Weights){ { weights[0], weights[1], weights[2] } }, rank, width, sums);        \
  }                                                                                                \
  static void sum_channels_##rank##_##width (const GtRun *run, const GtPerPoint *const *weights,   \
                                             int channels, GtReal *sums)                           \
  {                                                                                                \
    const Weights axes = { { weights[0], weights[1], weights[2] } };                               \
                                                                                                   \
    if (HAS_QUADS && channels <= 4 && width <= 4)                                                  \
      sum_by_quads (run, axes, run->walk->strides, rank, rank, GT_MIN (width, 4), channels, sums); \
    else if (channels <= 4 && width <= 4)                                                          \
      sum_channels (run, axes, rank, width, channels, 4, sums);                                    \
    else                                                                                           \
      sum_channels (run, axes, rank, width, channels, channels, sums);                             \
  }
GT_WINDOW_SHAPES (DEFINE_SHAPE)

/* Choosing */

static GtAccumulator
across_channels (const GtSamplePlan *plan, GtAccumulate sum, int most, int lanes)
{
  return (GtAccumulator){
    .accumulate = sum,
    .channels = (int) GT_MIN (plan->channels, most),
    .excess = plan->channels % lanes ? lanes - 1 : 0,
    .interleaves = true,
    .spreads_nan = !plan->image_is_finite && gt_dtype_is_float (plan->image_dtype),
  };
}

static GtAccumulator
choose_for_reals (const GtWalk *walk, GtAccumulate by_rows, GtAccumulate by_channels)
{
  const GtSamplePlan *plan = walk->plan;

  if (walk->strides.column == 1)
    return (GtAccumulator){
      .accumulate = by_rows,
      .channels = 1,
      .excess = row_lanes (plan->width) - plan->width,
      .spreads_nan = !plan->image_is_finite,
    };
  if (plan->image_channel_stride == 1)
    return across_channels (plan, by_channels, GT_RUN_CHANNELS, 4);
  return (GtAccumulator){ .accumulate = gt_sum_tap_by_tap, .channels = 1 };
}

GtAccumulator
gt_choose_accumulator (const GtWalk *walk)
{
  const GtSamplePlan *plan = walk->plan;
  const bool by_pixels =
      plan->image_channel_stride == 1
      && (plan->mode == GT_SAMPLE_PULL || (plan->gradient && plan->channels > GT_MAX_PLANES));
  const GtAccumulator linear = plan->width == 2 ? gt_choose_linear (walk) : (GtAccumulator){ 0 };
  const GtAccumulator bytes = gt_choose_fixed_point (walk);

  if (bytes.interpolate)
    return bytes;
  if (linear.accumulate && (linear.channels == plan->channels || !by_pixels))
    return linear;

#define CHOOSE_IF(RANK, WIDTH)                                                                     \
  if (plan->image_dtype == GT_REAL_DTYPE && plan->rank == (RANK) && plan->width == (WIDTH))        \
    return choose_for_reals (walk, sum_rows_##RANK##_##WIDTH, sum_channels_##RANK##_##WIDTH);
  GT_WINDOW_SHAPES (CHOOSE_IF)
#undef CHOOSE_IF

  if (by_pixels && plan->channels > 2)
    return across_channels (plan, sum_converted_channels, CONVERTED_CHANNELS, CONVERTED_CHANNELS);
  return (GtAccumulator){ .accumulate = gt_sum_tap_by_tap, .channels = 1 };
}

/* The stage of a run that sums windows: one general way, and tuned ones for common layouts. */

#include "gtensor/cpu/resample/run.h"
#include "gtensor/cpu/runs.h"

enum
{
  WIDE_LANES = GT_VECTOR_BYTES / sizeof (GtReal),
};

GT_INLINE GtReal
weight_of (const GtRun *run, int axis, int tap, int i)
{
  return axis < 0 ? 1 : run->weights[axis][tap][i];
}

/* These hide a value from the vectoriser. */
#ifdef __x86_64__
#define KEEP_VECTOR(vector) __asm__("" : "+x"(vector))
#else
#define KEEP_VECTOR(vector)
#endif
#define KEEP_SCALAR(scalar) __asm__("" : "+r"(scalar))

/* Copies `size` bytes from each window, whose offsets count elements of `scale` bytes. This beats
 * both gather instructions and the compiler's way of filling wide vectors lane by lane. */
GT_INLINE void
gather (int size, void *target, const char *source, int scale, const GtRun *run)
{
  typedef GT_VECTOR (uint64_t, 2) Two;
  const int padded = gt_padded (run->count);

  for (int first = 0; first < padded; first += 8)
    GT_UNROLLED_FOR (j, 4)
      {
        const int i = first + 2 * j;
        uint64_t a = 0, b = 0;

        memcpy (&a, source + (int64_t) run->windows[i] * scale, size);
        memcpy (&b, source + (int64_t) run->windows[i + 1] * scale, size);
        Two both = { a, b };
        if (size == 8)
          {
            KEEP_VECTOR (both);
            ((Two *) target)[i / 2] = both;
            continue;
          }
        KEEP_SCALAR (a);
        KEEP_SCALAR (b);
        gt_store_bits (size, target, i, a);
        gt_store_bits (size, target, i + 1, b);
      }
}

/* Any dtype and strides: one tap of all the points at a time. */

static void
load_tap (const GtSamplePlan *plan, const GtRun *run, const void *image, int64_t offset,
          GtReal *samples)
{
  const int size = gt_dtype_size (plan->image_dtype);
  const char *tap = (const char *) image + offset * size;
  uint64_t fetched[GT_RUN] GT_ALIGNED;

  if (plan->image_dtype == GT_REAL_DTYPE)
    {
      gather (sizeof (GtReal), samples, tap, sizeof (GtReal), run);
      return;
    }

  if (size == 1)
    gather (1, fetched, tap, 1, run);
  else if (size == 2)
    gather (2, fetched, tap, 2, run);
  else if (size == 4)
    gather (4, fetched, tap, 4, run);
  else
    gather (8, fetched, tap, 8, run);
  gt_load_run (samples, plan->image_dtype, fetched, 1, gt_padded (run->count));
}

static void
sum_tap_by_tap (const GtSamplePlan *plan, const GtRun *run, const void *image, int channels,
                GtReal *sums)
{
  const int rank = plan->rank, width = plan->width, padded = gt_padded (run->count);
  const GtWindowStrides strides = gt_window_strides (plan, rank);
  GtReal samples[GT_RUN] GT_ALIGNED, row_weights[GT_RUN] GT_ALIGNED;

  memcpy (sums, run->fill_shares, sizeof run->fill_shares);
  for (int z = 0; z < (rank > 2 ? width : 1); z++)
    for (int y = 0; y < (rank > 1 ? width : 1); y++)
      {
        for (int i = 0; i < padded; i++)
          row_weights[i] = weight_of (run, rank - 3, z, i) * weight_of (run, rank - 2, y, i);

        for (int x = 0; x < width; x++)
          {
            load_tap (plan, run, image, z * strides.plane + y * strides.row + x * strides.column,
                      samples);
            GT_SIMD_FOR (i, padded)
              {
                GtReal weight = row_weights[i] * run->weights[rank - 1][x][i];
                sums[i] += weight != 0 ? weight * samples[i] : 0;
              }
          }
      }
}

/* Linear, with both pixels of a row in one load; the arithmetic then runs across points. */

GT_INLINE int
pair_words (GtensorDtype dtype, int channels)
{
  return 2 * channels * gt_dtype_size (dtype) > 4 ? 2 : 1;
}

GT_INLINE GtReal
unpack (GtensorDtype dtype, const uint32_t *words, int element)
{
  const int bits = 8 * gt_dtype_size (dtype);
  const uint32_t top = words[element * bits / 32] << (32 - bits - element * bits % 32);

  if (dtype == GTENSOR_DTYPE_FLOAT32)
    return gt_float_from_bits (top);
  if (dtype == GTENSOR_DTYPE_FLOAT16)
    return gt_half_to_float (top >> 16);
  return (GtReal) (gt_dtype_lowest (dtype) < 0 ? (int32_t) top >> (32 - bits)
                                               : (int32_t) (top >> (32 - bits)));
}

typedef uint32_t Pairs[4][2 * GT_RUN];

GT_INLINE void
blend_point (const GtRun *run, const Pairs pairs, int i, int rank, GtensorDtype dtype, int channels,
             GtReal *sums)
{
  GtReal totals[4];

  GT_UNROLLED_FOR (c, channels)
    totals[c] = run->fill_shares[i];

  GT_UNROLLED_FOR (corner, 1 << rank)
    {
      const uint32_t *pair = &pairs[corner / 2][i * pair_words (dtype, channels)];
      const GtReal weight = weight_of (run, rank - 3, corner / 4, i)
                            * weight_of (run, rank - 2, corner / 2 % 2, i)
                            * weight_of (run, rank - 1, corner % 2, i);

      GT_UNROLLED_FOR (c, channels)
        {
          const GtReal sample = unpack (dtype, pair, corner % 2 * channels + c);
          totals[c] += weight * (gt_dtype_is_float (dtype) && weight == 0 ? 0 : sample);
        }
    }

  GT_UNROLLED_FOR (c, channels)
    sums[i * channels + c] = totals[c];
}

GT_INLINE void
sum_pairs (const GtSamplePlan *plan, const GtRun *run, const char *image, int rank,
           GtensorDtype dtype, int channels, GtReal *sums)
{
  const GtWindowStrides strides = gt_window_strides (plan, rank);
  const int size = gt_dtype_size (dtype), words = pair_words (dtype, channels);
  const int padded = gt_padded (run->count);
  Pairs pairs GT_ALIGNED;

  GT_UNROLLED_FOR (row, 1 << (rank - 1))
    gather (4 * words, pairs[row],
            image + (int64_t) (row / 2 * strides.plane + row % 2 * strides.row) * size, size, run);

  GT_SIMD_FOR (i, padded)
    blend_point (run, pairs, i, rank, dtype, channels, sums);
}

/* X (dtype, channels) */
#if GT_REAL_BITS == 32
/* clang-format off */
#define PAIR_CASES(X) \
  X (FLOAT32, 1) X (FLOAT16, 1) X (INT16, 1) X (UINT16, 1) \
  X (UINT8, 1) X (UINT8, 2) X (UINT8, 3) X (UINT8, 4)
/* clang-format on */
#else
#define PAIR_CASES(X)
#endif

#define DEFINE_PAIRS(dtype, count)                                                                 \
  static void sum_pairs_##dtype##_##count (const GtSamplePlan *plan, const GtRun *run,             \
                                           const void *image, int channels, GtReal *sums)          \
  {                                                                                                \
    if (plan->rank == 2)                                                                           \
      sum_pairs (plan, run, image, 2, GTENSOR_DTYPE_##dtype, count, sums);                         \
    else                                                                                           \
      sum_pairs (plan, run, image, 3, GTENSOR_DTYPE_##dtype, count, sums);                         \
  }
PAIR_CASES (DEFINE_PAIRS)

/* Images of reals, one point at a time. The vector is a row of the window if the rows are dense, or
 * else some channels of one sample. Either way it is summed over the `axes` other axes. */

#define DEFINE_VECTOR_SUM(name, lanes)                                                             \
  GT_INLINE void name (const GtRun *run, int i, const GtReal *window, GtWindowStrides strides,     \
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
            const GtReal *first = window + z * strides.plane + y * strides.row;                    \
            Vector row = *(const Vector *) first * weight_of (run, axes - 1, 0, i);                \
                                                                                                   \
            GT_UNROLLED_FOR (x, axes > 0 ? width - 1 : 0)                                          \
              row += *(const Vector *) (first + (x + 1) * strides.column)                          \
                     * weight_of (run, axes - 1, x + 1, i);                                        \
            plane += row * weight_of (run, axes - 2, y, i);                                        \
          }                                                                                        \
        total += plane * weight_of (run, axes - 3, z, i);                                          \
      }                                                                                            \
    *(Vector *) sum = total;                                                                       \
  }

DEFINE_VECTOR_SUM (sum_2_lanes, 2)
DEFINE_VECTOR_SUM (sum_4_lanes, 4)
DEFINE_VECTOR_SUM (sum_8_lanes, 8)
DEFINE_VECTOR_SUM (sum_wide_lanes, WIDE_LANES)

GT_INLINE int
row_lanes (int width)
{
  return width == 6 ? 8 : width;
}

GT_INLINE void
finish_rows (const GtRun *run, const GtReal *rows, int i, int rank, int width, GtReal *sums)
{
  GtReal sum = 0;

  GT_UNROLLED_FOR (x, width)
    sum += run->weights[rank - 1][x][i] * rows[i * row_lanes (width) + x];
  sums[i] = (run->flags[i] ? 0 : sum) + run->fill_shares[i];
}

GT_INLINE void
sum_rows (const GtSamplePlan *plan, const GtRun *run, const GtReal *image, int rank, int width,
          GtReal *sums)
{
  const GtWindowStrides all = gt_window_strides (plan, rank), strides = { 0, all.plane, all.row };
  const int lanes = row_lanes (width);
  GtReal rows[(GT_RUN + 1) * GT_MAX_TAPS] GT_ALIGNED;

  for (int i = 0; i < gt_padded (run->count); i++)
    {
      const GtReal *window = image + run->windows[i];

      if (run->flags[i] || i >= run->count)
        memset (&rows[i * lanes], 0, lanes * sizeof *rows);
      else if (lanes == 2)
        sum_2_lanes (run, i, window, strides, rank - 1, width, &rows[i * lanes]);
      else if (lanes == 4)
        sum_4_lanes (run, i, window, strides, rank - 1, width, &rows[i * lanes]);
      else
        sum_8_lanes (run, i, window, strides, rank - 1, width, &rows[i * lanes]);
    }

  GT_SIMD_FOR (i, gt_padded (run->count))
    finish_rows (run, rows, i, rank, width, sums);
}

GT_INLINE void
sum_channels (const GtSamplePlan *plan, const GtRun *run, const GtReal *image, int rank, int width,
              int channels, GtReal *sums)
{
  const GtWindowStrides strides = gt_window_strides (plan, rank);

  /* A vector that goes past the last channel is overwritten by the next point's. */
  for (int i = 0; i < run->count; i++, sums += channels)
    {
      const GtReal *window = image + run->windows[i];
      int c = 0;

      for (; c + WIDE_LANES <= channels && !run->flags[i]; c += WIDE_LANES)
        sum_wide_lanes (run, i, window + c, strides, rank, width, sums + c);
      for (; c < channels && !run->flags[i]; c += 4)
        sum_4_lanes (run, i, window + c, strides, rank, width, sums + c);

      for (c = 0; c < channels && (run->flags[i] || run->fill_shares[i] != 0); c++)
        sums[c] = (run->flags[i] ? 0 : sums[c]) + run->fill_shares[i];
    }
}

#define DEFINE_SHAPE(rank, width)                                                                  \
  static void sum_rows_##rank##_##width (const GtSamplePlan *plan, const GtRun *run,               \
                                         const void *image, int channels, GtReal *sums)            \
  {                                                                                                \
    sum_rows (plan, run, image, rank, width, sums);                                                \
  }                                                                                                \
  static void sum_channels_##rank##_##width (const GtSamplePlan *plan, const GtRun *run,           \
                                             const void *image, int channels, GtReal *sums)        \
  {                                                                                                \
    sum_channels (plan, run, image, rank, width, channels, sums);                                  \
  }
GT_WINDOW_SHAPES (DEFINE_SHAPE)

/* The last window from which reading `excess` more elements stays in the image; -1 if none is. */
static int32_t
last_safe_window (const GtSamplePlan *plan, int excess)
{
  int64_t last = -excess;

  if (excess == 0)
    return INT32_MAX;
  for (int d = 0; d < plan->rank; d++)
    {
      if (plan->axes[d].stride < 0)
        return -1;
      last += (plan->axes[d].extension.length - plan->width) * plan->axes[d].stride;
    }
  return (int32_t) last;
}

static bool
has_interleaved_channels (const GtSamplePlan *plan)
{
  return plan->channels > 1 && plan->image_channel_stride == 1 && plan->mode == GT_SAMPLE_PULL;
}

GT_INLINE bool
suits_pairs (const GtSamplePlan *plan, GtensorDtype dtype, int channels)
{
  return plan->width == 2 && plan->rank > 1 && plan->image_dtype == dtype
         && plan->axes[plan->rank - 1].stride == channels
         && (channels == 1 || (has_interleaved_channels (plan) && plan->channels == channels));
}

GT_INLINE GtAccumulator
use_pairs (const GtSamplePlan *plan, GtAccumulate sum, int channels)
{
  const int loaded =
      4 * pair_words (plan->image_dtype, channels) / gt_dtype_size (plan->image_dtype);

  return (GtAccumulator){ sum, channels, last_safe_window (plan, loaded - 2 * channels), false };
}

static GtAccumulator
use_vectors (const GtSamplePlan *plan, GtAccumulate by_rows, GtAccumulate by_channels)
{
  GtAccumulator chosen = { by_rows, 1, -1, !plan->image_is_finite };

  if (plan->axes[plan->rank - 1].stride == 1)
    chosen.last_window = last_safe_window (plan, row_lanes (plan->width) - plan->width);
  else if (has_interleaved_channels (plan))
    {
      chosen.accumulate = by_channels;
      chosen.channels = (int) GT_MIN (plan->channels, GT_RUN_CHANNELS);
      chosen.last_window = last_safe_window (plan, plan->channels % 4 ? 3 : 0);
    }
  return chosen;
}

/* Its last window is -1 if none suits the plan. */
static GtAccumulator
choose_tuned (const GtSamplePlan *plan)
{
#define PAIRS_IF(dtype, count)                                                                     \
  if (suits_pairs (plan, GTENSOR_DTYPE_##dtype, count))                                            \
    return use_pairs (plan, sum_pairs_##dtype##_##count, count);
  PAIR_CASES (PAIRS_IF)

#define SHAPE_IF(RANK, WIDTH)                                                                      \
  if (plan->image_dtype == GT_REAL_DTYPE && plan->rank == (RANK) && plan->width == (WIDTH))        \
    return use_vectors (plan, sum_rows_##RANK##_##WIDTH, sum_channels_##RANK##_##WIDTH);
  GT_WINDOW_SHAPES (SHAPE_IF)

  return (GtAccumulator){ .last_window = -1 };
}

GtAccumulator
gt_choose_accumulator (const GtSamplePlan *plan)
{
  const GtAccumulator tuned = choose_tuned (plan);

  return tuned.last_window >= 0 ? tuned : (GtAccumulator){ sum_tap_by_tap, 1, INT32_MAX, false };
}

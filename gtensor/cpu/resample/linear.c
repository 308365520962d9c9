/* Linear windows. Words that hold whole pixels, or both pixels of a row, are fetched for a vector
 * of points, and the arithmetic then runs across the points. */

#include "gtensor/cpu/resample/accumulate.h"

typedef enum
{
  REALS,
  INTEGERS, /* of up to half a word */
  HALVES,
} Kind;

/* Sizes are in bytes. */
typedef struct
{
  Kind kind;
  int size;
  int channels;
  int64_t column;
  bool confines_nans; /* to the points for which they have a weight */
  bool weighs_alpha;
} Format;

GT_INLINE bool
fetches_whole_rows (Format format)
{
  return format.column + format.channels * format.size <= GT_FETCHED_BYTES;
}

/* The element that starts at `byte` of two words. `sign` is its sign bit, if it has one. */
GT_INLINE GtReals
unpack (Format format, GtWord sign, const GtWords *words, int64_t byte)
{
  const GtWords word = byte < (int) sizeof (GtWord) ? words[0] : words[1];
  const GtWords bits = word >> (GtWord) (byte % sizeof (GtWord) * 8);
  GtReals reals = (GtReals) word;

  if (format.kind == HALVES)
    reals = gt_widen_halves (bits);

  /* From here up, reals are whole numbers, whose low bits count on from it. */
  if (format.kind == INTEGERS)
    {
      const GtReals base = (GtReals){ 0 } + (GtReal) (GT_REAL_BITS == 32 ? 0x1p23 : 0x1p52);
      const GtWords zero = (GtWords) base | sign;

      reals = (GtReals) ((bits & (((GtWord) 1 << 8 * format.size) - 1)) ^ zero) - (GtReals) zero;
    }
  return reals;
}

/* Two taps along one axis. */
typedef struct
{
  GtReals weights[2];
  GtWords kept[2]; /* masks for the samples */
} Taps;

GT_INLINE Taps
load_taps (Format format, const GtPerPoint *weights, int i)
{
  Taps taps;

  GT_UNROLLED_FOR (k, 2)
    {
      taps.weights[k] = *(const GtReals *) &weights[k][i];
      taps.kept[k] = format.confines_nans ? (GtWords) (taps.weights[k] != 0) : ~(GtWords){ 0 };
    }
  return taps;
}

/* Halves the number of corners by blending along the last axis that they have left. */
GT_INLINE void
blend (const Taps *taps, const GtReals *corners, int halved, GtReals *blended)
{
  GT_UNROLLED_FOR (k, halved)
    blended[k] = taps->weights[0] * (GtReals) ((GtWords) corners[2 * k] & taps->kept[0])
                 + taps->weights[1] * (GtReals) ((GtWords) corners[2 * k + 1] & taps->kept[1]);
}

/* Stores the value of the corners, or with `slopes` a plane of its derivative for each axis. Adds
 * the same to `*total`. */
GT_INLINE void
blend_corners (int rank, const Taps *taps, const Taps *slopes, GtReals *corners, GtReal *sums,
               GtReals *total)
{
  GtReals derivatives[GT_TUNED_RANK][4];

  GT_UNROLLED_FOR (done, rank)
    {
      const int d = rank - 1 - done;

      GT_UNROLLED_FOR (k, slopes ? done : 0)
        blend (&taps[d], derivatives[d + 1 + k], 1 << d, derivatives[d + 1 + k]);
      if (slopes)
        blend (&slopes[d], corners, 1 << d, derivatives[d]);
      blend (&taps[d], corners, 1 << d, corners);
    }

  GT_UNROLLED_FOR (d, slopes ? rank : 1)
    {
      const GtReals result = slopes ? derivatives[d][0] : corners[0];

      *(GtReals *) (sums + d * GT_RUN_PITCH) = result;
      *total += result;
    }
}

/* The start of each row of the window at offset 0, and the image's sign bit. */
typedef struct
{
  const char *sides[2][4];
  GtWord sign;
  GtReal alpha_scale;
} Source;

GT_INLINE void
unpack_corners (Format format, GtWord sign, int rows, GtWords (*left)[2], GtWords (*right)[2],
                int channel, GtReals *corners)
{
  const int byte = channel * format.size;

  GT_UNROLLED_FOR (row, rows)
    {
      corners[2 * row] = unpack (format, sign, left[row], byte);
      corners[2 * row + 1] = unpack (format, sign, right[row],
                                     byte + (fetches_whole_rows (format) ? format.column : 0));
    }
}

GT_INLINE void
sum_lanes (const GtRun *run, const Source *source, int i, int rank, Format format,
           bool differentiates, GtReal *sums, GtReals *total)
{
  const int rows = 1 << (rank - 1);
  const bool whole_rows = fetches_whole_rows (format);
  GtWords left[4][2], right[4][2];
  GtReals alphas[8];
  Taps taps[GT_TUNED_RANK], slopes[GT_TUNED_RANK];

  gt_fetch_words (rows, source->sides[0], &run->windows[i], format.size, left);
  if (whole_rows)
    GT_UNROLLED_FOR (word, 2 * rows)
      right[word / 2][word % 2] = left[word / 2][word % 2];
  else
    gt_fetch_words (rows, source->sides[1], &run->windows[i], format.size, right);

  GT_UNROLLED_FOR (d, rank)
    {
      taps[d] = load_taps (format, run->weights[d], i);
      if (differentiates)
        slopes[d] = load_taps (format, run->slopes[d], i);
    }

  if (format.weighs_alpha)
    unpack_corners (format, 0, rows, left, right, GT_RGBA - 1, alphas);
  for (int c = 0; c < format.channels; c++)
    {
      GtReals corners[8];

      unpack_corners (format, source->sign, rows, left, right, c, corners);
      GT_UNROLLED_FOR (k, format.weighs_alpha && c < GT_RGBA - 1 ? 2 * rows : 0)
        corners[k] *= alphas[k] * source->alpha_scale;
      blend_corners (rank, taps, differentiates ? slopes : NULL, corners,
                     sums + c * (differentiates ? rank : 1) * GT_RUN_PITCH + i, total);
    }
}

/* Returns false unless all the sums are sure to be finite. */
GT_INLINE bool
sum_windows (const GtRun *run, int rank, Format format, bool differentiates, GtReal *sums)
{
  const GtWindowStrides strides = run->walk->strides;
  const bool is_signed = gt_dtype_lowest (run->walk->plan->image_dtype) < 0;
  Source source = { .sign = (GtWord) is_signed << (8 * format.size - 1),
                    .alpha_scale = (GtReal) run->walk->plan->alpha.scale };
  GtReals total = { 0 };

  GT_UNROLLED_FOR (corner, 1 << rank)
    {
      const char **start = &source.sides[corner % 2][corner / 2];

      *start =
          run->image + corner % 2 * format.column
          + (int64_t) (corner / 4 * strides.plane + corner / 2 % 2 * strides.row) * format.size;
      GT_KEEP_SCALAR (*start);
    }

  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_packet (run, first, format.size);
#pragma GCC unroll 1
      for (int i = first; i < first + GT_PACKET; i += GT_LANES)
        sum_lanes (run, &source, i, rank, format, differentiates, sums, &total);
    }
  return format.kind == INTEGERS || !gt_any_negative ((GtInts) (total * 0 != 0));
}

GT_INLINE Format
format_of (const GtWalk *walk, Kind kind, int channels)
{
  const int size = kind == REALS ? (int) sizeof (GtReal) : walk->image_size;

  return (Format){ kind, size, channels, (int64_t) walk->strides.column * size, kind != INTEGERS,
                   false };
}

/* X (rank, kind, mode) for any format, and X (rank, kind, mode, size, channels) for dense rows. */
/* clang-format off */
#define EACH_RANK(X, kind) \
  X (1, kind, PULL) X (2, kind, PULL) X (3, kind, PULL) \
  X (1, kind, GRAD) X (2, kind, GRAD) X (3, kind, GRAD)

#if GT_REAL_BITS == 32
#define GENERAL_CASES(X) EACH_RANK (X, REALS) EACH_RANK (X, INTEGERS) EACH_RANK (X, HALVES)
#define DENSE_CASES(X) \
  X (2, REALS, PULL, 4, 1) X (3, REALS, PULL, 4, 1) \
  X (2, REALS, GRAD, 4, 1) X (3, REALS, GRAD, 4, 1) \
  X (2, INTEGERS, PULL, 1, 1) X (2, INTEGERS, PULL, 1, 3) X (2, INTEGERS, PULL, 1, 4) \
  X (2, INTEGERS, PULL, 2, 1) X (2, INTEGERS, PULL, 2, 3) \
  X (3, INTEGERS, PULL, 1, 1) X (3, INTEGERS, PULL, 2, 1)
#else
#define GENERAL_CASES(X) EACH_RANK (X, REALS) EACH_RANK (X, INTEGERS)
#define DENSE_CASES(X) X (3, REALS, PULL, 8, 1) X (3, REALS, GRAD, 8, 1)
#endif
/* clang-format on */

#define DEFINE_GENERAL(rank, kind, mode)                                                           \
  GT_OUTLINE void sum_##rank##_##kind##_##mode (                                                   \
      const GtRun *run, const GtPerPoint *const *weights, int channels, GtReal *sums)              \
  {                                                                                                \
    sum_windows (run, rank, format_of (run->walk, kind, channels),                                 \
                 GT_SAMPLE_##mode == GT_SAMPLE_GRAD, sums);                                        \
  }
GENERAL_CASES (DEFINE_GENERAL)

/* These count on there being no NaN, and start again if there is. */
#define DEFINE_DENSE(rank, kind, mode, size, count)                                                \
  static void sum_##rank##_##kind##_##mode##_##size##_##count (                                    \
      const GtRun *run, const GtPerPoint *const *weights, int channels, GtReal *sums)              \
  {                                                                                                \
    const Format format = { kind, size, count, size * count, false, false };                       \
                                                                                                   \
    if (!sum_windows (run, rank, format, GT_SAMPLE_##mode == GT_SAMPLE_GRAD, sums))                \
      sum_##rank##_##kind##_##mode (run, weights, channels, sums);                                 \
  }
DENSE_CASES (DEFINE_DENSE)

static void
sum_weighted_by_alpha (const GtRun *run, const GtPerPoint *const *weights, int channels,
                       GtReal *sums)
{
  sum_windows (run, 2, (Format){ INTEGERS, 1, GT_RGBA, GT_RGBA, false, true }, false, sums);
}

static bool
is_of_kind (GtensorDtype dtype, Kind kind)
{
  return kind == REALS ? dtype == GT_REAL_DTYPE
         : kind == HALVES
             ? dtype == GTENSOR_DTYPE_FLOAT16
             : gt_dtype_is_integer (dtype) && 2 * gt_dtype_size (dtype) <= (int) sizeof (GtWord);
}

GtAccumulator
gt_choose_linear (const GtWalk *walk)
{
  const GtSamplePlan *plan = walk->plan;
  const int fetched = GT_FETCHED_BYTES / walk->image_size;
  const int channels = plan->image_channel_stride == 1
                           ? (int) GT_CLAMP (plan->channels, 1, GT_MIN (fetched, GT_MAX_PLANES))
                           : 1;
  const Format format = format_of (walk, INTEGERS, channels);
  const bool dense = walk->strides.column == channels && plan->channels % channels == 0;
  GtAccumulator chosen = {
    .channels = channels,
    .excess = dense && fetches_whole_rows (format) ? fetched - 2 * channels : fetched - 1,
    .differentiates = plan->mode == GT_SAMPLE_GRAD,
  };

#define SUITS(RANK, KIND, MODE)                                                                    \
  (plan->rank == (RANK) && is_of_kind (plan->image_dtype, KIND) && plan->mode == GT_SAMPLE_##MODE)
#define GENERAL_IF(RANK, KIND, MODE)                                                               \
  if (SUITS (RANK, KIND, MODE))                                                                    \
    chosen.accumulate = sum_##RANK##_##KIND##_##MODE;
#define DENSE_IF(RANK, KIND, MODE, SIZE, COUNT)                                                    \
  if (SUITS (RANK, KIND, MODE) && dense && format.size == (SIZE) && channels == (COUNT))           \
    chosen.accumulate = sum_##RANK##_##KIND##_##MODE##_##SIZE##_##COUNT;

  GENERAL_CASES (GENERAL_IF)
  DENSE_CASES (DENSE_IF)
  if (plan->weighs_alpha)
    chosen.accumulate = sum_weighted_by_alpha;
  return chosen;
}

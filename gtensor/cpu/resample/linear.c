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
  GtWords kept[2]; /* no bits where the weight is 0, so that a NaN stays local */
} Taps;

GT_INLINE Taps
load_taps (Format format, const GtPerPoint *weights, int i)
{
  Taps taps;

  GT_UNROLLED_FOR (k, 2)
    {
      taps.weights[k] = *(const GtReals *) &weights[k][i];
      taps.kept[k] = format.kind == INTEGERS ? ~(GtWords){ 0 } : (GtWords) (taps.weights[k] != 0);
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

/* Stores the value of the corners, or with `slopes` a plane of its derivative for each axis. */
GT_INLINE void
blend_corners (int rank, const Taps *taps, const Taps *slopes, GtReals *corners, GtReal *sums)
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
    *(GtReals *) (sums + d * GT_RUN_PITCH) = slopes ? derivatives[d][0] : corners[0];
}

/* The start of each row of the window at offset 0, and the image's sign bit. */
typedef struct
{
  const char *sides[2][4];
  GtWord sign;
} Source;

GT_INLINE void
sum_lanes (const GtRun *run, const Source *source, int i, int rank, Format format,
           bool differentiates, GtReal *sums)
{
  const int rows = 1 << (rank - 1);
  const bool whole_rows = fetches_whole_rows (format);
  GtWords left[4][2], right[4][2];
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

  for (int c = 0; c < format.channels; c++)
    {
      const int byte = c * format.size;
      GtReals corners[8];

      GT_UNROLLED_FOR (row, rows)
        {
          corners[2 * row] = unpack (format, source->sign, left[row], byte);
          corners[2 * row + 1] =
              unpack (format, source->sign, right[row], byte + (whole_rows ? format.column : 0));
        }
      blend_corners (rank, taps, differentiates ? slopes : NULL, corners,
                     sums + c * (differentiates ? rank : 1) * GT_RUN_PITCH + i);
    }
}

GT_INLINE void
sum_windows (const GtRun *run, int rank, Format format, bool differentiates, GtReal *sums)
{
  const GtWindowStrides strides = run->walk->strides;
  const bool is_signed = gt_dtype_lowest (run->walk->plan->image_dtype) < 0;
  Source source = { .sign = (GtWord) is_signed << (8 * format.size - 1) };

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
        sum_lanes (run, &source, i, rank, format, differentiates, sums);
    }
}

GT_INLINE Format
format_of (const GtWalk *walk, Kind kind, int channels)
{
  const int size = kind == REALS ? (int) sizeof (GtReal) : walk->image_size;

  return (Format){ kind, size, channels, (int64_t) walk->strides.column * size };
}

/* X (rank, kind, size, channels, mode), where a size of 0 stands for any format of the
 * kind, and the others have dense rows. The first that suits is used. */
/* clang-format off */
#define ANY_FORMAT(X, kind, mode) \
  X (1, kind, 0, 0, mode) X (2, kind, 0, 0, mode) \
  X (3, kind, 0, 0, mode)

#if GT_REAL_BITS == 32
#define CASES(X) \
  X (2, REALS, 4, 1, PULL) X (3, REALS, 4, 1, PULL) \
  X (2, REALS, 4, 1, GRAD) X (3, REALS, 4, 1, GRAD) \
  X (2, INTEGERS, 1, 1, PULL) X (2, INTEGERS, 1, 3, PULL) X (2, INTEGERS, 1, 4, PULL) \
  X (3, INTEGERS, 2, 1, PULL) \
  ANY_FORMAT (X, REALS, PULL) ANY_FORMAT (X, REALS, GRAD) \
  ANY_FORMAT (X, INTEGERS, PULL) ANY_FORMAT (X, HALVES, PULL)
#else
#define CASES(X) \
  ANY_FORMAT (X, REALS, PULL) ANY_FORMAT (X, REALS, GRAD) ANY_FORMAT (X, INTEGERS, PULL)
#endif
/* clang-format on */

#define DEFINE_CASE(rank, kind, size, count, mode)                                                 \
  static void sum_##rank##_##kind##_##size##_##count##_##mode (                                    \
      const GtRun *run, const GtPerPoint *const *weights, int channels, GtReal *sums)              \
  {                                                                                                \
    const Format dense = { kind, size, count, size * count };                                      \
                                                                                                   \
    sum_windows (run, rank, size ? dense : format_of (run->walk, kind, channels),                  \
                 GT_SAMPLE_##mode == GT_SAMPLE_GRAD, sums);                                        \
  }
CASES (DEFINE_CASE)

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

#define CHOOSE_IF(RANK, KIND, SIZE, COUNT, MODE)                                                   \
  if (!chosen.accumulate && plan->rank == (RANK) && is_of_kind (plan->image_dtype, KIND)           \
      && plan->mode == GT_SAMPLE_##MODE                                                            \
      && ((SIZE) == 0 || (dense && format.size == (SIZE) && channels == (COUNT))))                 \
    chosen.accumulate = sum_##RANK##_##KIND##_##SIZE##_##COUNT##_##MODE;
  CASES (CHOOSE_IF)
#undef CHOOSE_IF
  return chosen;
}

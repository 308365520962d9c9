/* Voting as gt_vote does, for a vector of points at once. Labels become 32-bit keys in the same
 * order. Wide labels of any usual size fit; points that meet others are strays. */

#include "gtensor/math/vote.h"

#include "gtensor/cpu/resample/run.h"

static void
leave_to_general_code (GtRun *run, int first, int count)
{
  for (int i = first; i < first + count; i++)
    gt_make_stray (run, i);
}

#if GT_REAL_BITS == 32

enum
{
  FEW_TAPS = 8,
  MAX_TAPS = GT_MAX_TAPS * GT_MAX_TAPS * GT_MAX_TAPS,
};

typedef struct
{
  int size;
  bool is_float, is_signed;
  const GtWords *fill; /* two words */
} Coding;

/* Between a label at the top of a word and its key, either way. */
GT_INLINE GtInts
flip (Coding coding, GtInts bits)
{
  if (coding.is_float)
    return gt_choose (bits >> 31, (GtInts) (0x80000000U - (GtUints) bits), bits);
  return bits ^ (coding.is_signed ? 0 : INT32_MIN);
}

/* The keys of the labels at `byte` of two words. Sets bits of `misfits` if there is none. */
GT_INLINE GtInts
make_keys (Coding coding, const GtWords *words, int byte, GtInts *misfits)
{
  const GtInts low = (GtInts) words[0], high = (GtInts) words[1];

  if (coding.size < 8)
    {
      const GtWords word = byte < 4 ? words[0] : words[1];

      return flip (coding, (GtInts) (word >> byte % 4 * 8 << (32 - 8 * coding.size)));
    }
  if (coding.is_float)
    {
      *misfits |= low;
      return flip (coding, high);
    }
  *misfits |= high ^ (low >> 31 & -coding.is_signed);
  return flip (coding, low);
}

GT_INLINE uint64_t
label_bits (Coding coding, int32_t top)
{
  if (coding.size < 8)
    return (uint32_t) top >> (32 - 8 * coding.size);
  return coding.is_float    ? (uint64_t) top << 32
         : coding.is_signed ? (uint64_t) top
                            : (uint32_t) top;
}

/* The shape of a window. */
typedef struct
{
  int planes, rows, columns;
  bool is_small; /* a constant of up to FEW_TAPS */
} Shape;

GT_INLINE Shape
shape_of (int rank, int width, bool is_small)
{
  return (Shape){ rank > 2 ? width : 1, rank > 1 ? width : 1, width, is_small };
}

GT_INLINE void
read_keys (Coding coding, Shape shape, const GtRun *run, int i, GtInts *keys, GtInts *misfits)
{
  const GtWindowStrides strides = run->walk->strides;
  const int64_t column = (int64_t) strides.column * coding.size;
  const int rows = shape.planes * shape.rows, together = shape.is_small ? rows : 1;

  for (int first = 0; first < rows; first += together)
    {
      GtWords words[4][2] = { 0 };
      int64_t byte = GT_FETCHED_BYTES;

#pragma GCC unroll 2
      for (int x = 0; x < shape.columns; x++, byte += column)
        {
          if (byte + coding.size > GT_FETCHED_BYTES)
            {
              const char *taps[4];

              GT_UNROLLED_FOR (k, together)
                taps[k] = run->image + x * column
                          + (int64_t) ((first + k) / shape.rows * strides.plane
                                       + (first + k) % shape.rows * strides.row)
                                * coding.size;
              gt_fetch_words (together, taps, &run->windows[i], coding.size, words);
              byte = 0;
            }
          GT_UNROLLED_FOR (k, together)
            keys[(first + k) * shape.columns + x] =
                make_keys (coding, words[k], (int) byte, misfits);
        }
    }
}

GT_INLINE void
weigh_taps (Shape shape, const GtRun *run, int i, GtReals *weights)
{
  const int last = (shape.planes > 1) + (shape.rows > 1);

  for (int z = 0; z < shape.planes; z++)
    for (int y = 0; y < shape.rows; y++)
      for (int x = 0; x < shape.columns; x++, weights++)
        {
          *weights = (GtReals){ 0 } + 1;
          GT_UNROLLED_FOR (d, GT_TUNED_RANK)
            if (d <= last)
              *weights *= *(const GtReals *) &run->weights[d][d == last       ? x
                                                              : d == last - 1 ? y
                                                                              : z][i];
        }
}

/* The key with the most weight among a few, by comparing every two. A label's whole sum goes to
 * its first tap. */
GT_INLINE GtInts
count_by_pairs (const GtInts *keys, const GtReals *weights, int count, GtInts largest)
{
  GtReals sums[FEW_TAPS + 1], most = { 0 };
  GtInts winners = ~largest; /* inverted, so that the larger is the smaller label */

  GT_UNROLLED_FOR (k, count)
    {
      sums[k] = weights[k];
      GT_UNROLLED_FOR (j, k)
        sums[j] += (GtReals) ((GtInts) weights[k] & (keys[j] == keys[k]));
    }
  GT_UNROLLED_FOR (k, count)
    most = (GtReals) gt_larger ((GtInts) most, (GtInts) sums[k]);
  GT_UNROLLED_FOR (k, count)
    winners = gt_larger (winners, gt_choose (GT_VOTE_WINS (sums[k], most), ~keys[k], ~largest));
  return ~winners;
}

/* The same among many. Each round sums one label in each lane, from `largest` down. */
GT_INLINE GtInts
count_by_rounds (const GtInts *keys, const GtReals *weights, int count, GtInts largest)
{
  const GtInts none = (GtInts){ 0 } + INT32_MIN;
  GtInts labels = largest, winners = largest, open;
  GtReals most = { 0 }, unclaimed = most + 1;

  do
    {
      GtReals sums = { 0 };
      GtInts next = none;

      for (int k = 0; k < count; k++)
        {
          sums += (GtReals) gt_choose (keys[k] == labels, (GtInts) weights[k], (GtInts){ 0 });
          next = gt_larger (next, gt_choose (keys[k] < labels, keys[k], none));
        }

      most = (GtReals) gt_larger ((GtInts) most, (GtInts) sums);
      unclaimed -= sums;
      winners = gt_choose (GT_VOTE_WINS (sums, most), labels, winners);
      open = (labels > none) & GT_VOTE_IS_OPEN (unclaimed, most);
      labels = next;
    }
  while (gt_any_negative (open));
  return winners;
}

/* Sets `*winners`, or returns false if a label has no key. The fill is the last candidate; away
 * from the border it has no weight, and takes the first one's key. */
GT_INLINE bool
hold_vote (Coding coding, Shape shape, const GtRun *run, int i, GtInts *keys, GtReals *weights,
           GtInts *winners)
{
  const int taps = shape.planes * shape.rows * shape.columns;
  const bool at_border = run->border & gt_packet_bit (i);
  GtInts misfits = { 0 }, differences = { 0 };

  read_keys (coding, shape, run, i, keys, &misfits);
  keys[taps] = keys[0];
  if (at_border)
    keys[taps] = make_keys (coding, coding.fill, 0, &misfits);
  if (gt_any_negative (misfits != 0))
    return false;

  *winners = keys[0];
#pragma GCC unroll 8
  for (int k = 1; k <= taps; k++)
    {
      *winners = gt_larger (*winners, keys[k]);
      differences |= keys[k] ^ keys[0];
    }
  if (!gt_any_negative (differences != 0))
    return true;

  weigh_taps (shape, run, i, weights);
  weights[taps] = at_border ? *(const GtReals *) &run->lost[i] : (GtReals){ 0 };
  if (shape.is_small)
    *winners = count_by_pairs (keys, weights, taps + 1, *winners);
  else
    *winners = count_by_rounds (keys, weights, taps + 1, *winners);
  return true;
}

GT_INLINE void
store_labels (int size, Coding coding, const GtRun *run, int first, GtInts keys)
{
  coding.size = size;

  const int64_t stride = run->walk->value_stride;
  const int count = GT_MIN (run->count - first, GT_LANES);
  const GtInts tops = flip (coding, keys);
  char *values = run->values + first * stride * coding.size;

  if (count == GT_LANES && stride == 1)
    GT_SIMD_FOR (i, GT_LANES)
      gt_store_bits (coding.size, values, i, label_bits (coding, tops[i]));
  else
    for (int i = 0; i < count; i++)
      gt_store_bits (coding.size, values, i * stride, label_bits (coding, tops[i]));
}

GT_INLINE void
vote (Coding coding, Shape shape, GtRun *run, int32_t last_window, GtInts *keys, GtReals *weights)
{
  GT_FOR_PACKETS (first, run->inside)
    {
      gt_prefetch_packet (run, first, coding.size);
#pragma GCC unroll 1
      for (int i = first; i < first + GT_PACKET; i += GT_LANES)
        {
          GtInts winners;

          if (!gt_any_negative (*(const GtInts *) &run->windows[i] > last_window)
              && hold_vote (coding, shape, run, i, keys, weights, &winners))
            GT_WITH_SIZE (coding.size, store_labels, coding, run, i, winners);
          else
            leave_to_general_code (run, i, GT_LANES);
        }
    }
}

void
gt_vote_run (GtRun *run, int32_t last_window)
{
  const GtSamplePlan *plan = run->walk->plan;
  const uint64_t fill = gt_load_bits (run->walk->value_size, &plan->fill_element, 0);
  const GtWords fills[] = { (GtWords){ 0 } + (GtWord) fill,
                            (GtWords){ 0 } + (GtWord) (fill >> 32) };
  const Coding coding = { run->walk->value_size, gt_dtype_is_float (plan->image_dtype),
                          gt_dtype_lowest (plan->image_dtype) < 0, fills };

  /* Apart from the others, so that they can live in registers. */
  GtInts few_keys[FEW_TAPS + 1], keys[MAX_TAPS + 1] GT_ALIGNED;
  GtReals few_weights[FEW_TAPS + 1], weights[MAX_TAPS + 1] GT_ALIGNED;

  if (plan->width == 2 && plan->rank == 3)
    vote (coding, shape_of (3, 2, true), run, last_window, few_keys, few_weights);
  else if (plan->width == 2 && plan->rank == 2)
    vote (coding, shape_of (2, 2, true), run, last_window, few_keys, few_weights);
  else
    vote (coding, shape_of (plan->rank, plan->width, false), run, last_window, keys, weights);
  gt_fill_flagged (run, run->border, 1);
}

#else

/* No operator asks for a vote in doubles. */
void
gt_vote_run (GtRun *run, int32_t last_window)
{
  leave_to_general_code (run, 0, run->count);
  gt_fill_flagged (run, run->border, 1);
}

#endif

/* A bit for each position of a sequence, with running counts that number the marked positions.
 *
 * There is a word for every position up to and including the sequence's length, then a last one
 * whose `before` is the total. */

#pragma once

#include "gtensor/math/bucket.h"

#define GT_MARKS_PER_WORD 32

typedef struct __attribute__ ((aligned (8)))
{
  uint32_t bits;
  uint32_t before; /* the marks in earlier words: 0 until the scan kernel has run */
} GtMarks;

GT_INLINE int64_t
gt_marks_words (int64_t length)
{
  return length / GT_MARKS_PER_WORD + 2;
}

GT_INLINE bool
gt_marks_has (GtMarks word, uint32_t position)
{
  return word.bits >> position % GT_MARKS_PER_WORD & 1;
}

GT_INLINE void
gt_flip_mark (GtMarks *marks, uint32_t position)
{
  gt_atomic_flip (&marks[position / GT_MARKS_PER_WORD].bits, 1U << position % GT_MARKS_PER_WORD);
}

/* The number of marks before a position, from the word that it is in. */
GT_INLINE uint32_t
gt_marks_rank (GtMarks word, uint32_t position)
{
  return word.before + gt_count_bits (word.bits & ((1U << position % GT_MARKS_PER_WORD) - 1));
}

/* The associative step of the scan. */
GT_INLINE GtMarks
gt_marks_follow (GtMarks earlier, GtMarks later)
{
  later.before += earlier.before + gt_count_bits (earlier.bits);
  return later;
}

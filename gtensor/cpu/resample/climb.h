/* The fixed-point coordinates that a matrix gives a row of points, a vector at a time. */

#pragma once

#include "gtensor/cpu/resample/run.h"

/* One coordinate of a row's points. */
typedef struct
{
  int64_t origin, step;
} GtLine;

GT_INLINE const GtMatrixEntry *
gt_matrix_row (const GtRun *run, int d)
{
  return gt_matrix (run->walk->plan, run->offsets[GT_SAMPLE_COORDINATES]) + d * (GT_TUNED_RANK + 1);
}

GT_INLINE GtLine
gt_line_of_row (const GtRun *run, int d, const int64_t *index)
{
  const GtMatrixEntry *entries = gt_matrix_row (run, d);
  const uint64_t step = entries[GT_TUNED_RANK - 1].fixed;
  const int64_t start =
      gt_apply_fixed (entries, GT_TUNED_RANK, (int64_t[]){ index[0], index[1], 0 });

  /* An index before the row's start may overflow. */
  return (GtLine){ (int64_t) (start + index[2] * step), (int64_t) step };
}

typedef GT_VECTOR (uint64_t, GT_INT_LANES / 2) GtLongs;

/* The coordinates of the points in each half of each piece of a vector. */
typedef struct
{
  GtLongs halves[2];
  uint64_t step;
} GtClimb;

GT_INLINE GtClimb
gt_start_climb (GtLine line)
{
  const uint64_t origin = line.origin, step = line.step;
  GtClimb climb = { .step = step * GT_INT_LANES };
  GtLongs points;

  GT_UNROLLED_FOR (i, GT_INT_LANES / 2)
    points[i] = i / 2 * 4 + i % 2;
  climb.halves[0] = origin + points * step;
  climb.halves[1] = climb.halves[0] + 2 * step;
  return climb;
}

/* 32 bits of each coordinate, from the `lowest` on. */
GT_INLINE GtInts
gt_climb_bits (const GtClimb *climb, int lowest)
{
  return gt_unzip_ints ((GtInts) (climb->halves[0] >> lowest),
                        (GtInts) (climb->halves[1] >> lowest), 0);
}

/* Gives the top 32 bits of each coordinate, and moves on. */
GT_INLINE GtInts
gt_climb (GtClimb *climb)
{
  const GtInts top = gt_unzip_ints ((GtInts) climb->halves[0], (GtInts) climb->halves[1], 1);

  GT_UNROLLED_FOR (half, 2)
    climb->halves[half] += climb->step;
  return top;
}

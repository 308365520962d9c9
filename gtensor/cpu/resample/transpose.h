/* Turning rows into the lanes of vectors and back, so that work along a row runs on several rows
 * at once. */

#pragma once

#include "gtensor/cpu/simd.h"
#include "gtensor/math/real.h"

#define GT_LANES (GT_VECTOR_BYTES * 8 / GT_REAL_BITS)

typedef GT_VECTOR (GtReal, GT_LANES) GtLanes;

/* The indices that interleave two vectors, from lane `i` of each on. */
#define GT_ZIP_2(i) (i), (i) + GT_LANES
#define GT_ZIP_4(i) GT_ZIP_2 (i), GT_ZIP_2 ((i) + 1)
#define GT_ZIP_8(i) GT_ZIP_4 (i), GT_ZIP_4 ((i) + 2)
#define GT_ZIP_16(i) GT_ZIP_8 (i), GT_ZIP_8 ((i) + 4)

#if GT_LANES == 2
#define GT_ZIP GT_ZIP_2
#elif GT_LANES == 4
#define GT_ZIP GT_ZIP_4
#elif GT_LANES == 8
#define GT_ZIP GT_ZIP_8
#else
#define GT_ZIP GT_ZIP_16
#endif

GT_INLINE void
gt_transpose_square (GtReal *target, int64_t target_pitch, const GtReal *source,
                     int64_t source_pitch)
{
  GtLanes rows[GT_LANES], zipped[GT_LANES];

  GT_UNROLLED_FOR (i, GT_LANES)
    rows[i] = *(const GtLanes *) (source + i * source_pitch);

  GT_UNROLLED_FOR (round, __builtin_ctz (GT_LANES))
    {
      GT_UNROLLED_FOR (i, GT_LANES / 2)
        {
          zipped[2 * i] = __builtin_shufflevector (rows[i], rows[i + GT_LANES / 2], GT_ZIP (0));
          zipped[2 * i + 1] =
              __builtin_shufflevector (rows[i], rows[i + GT_LANES / 2], GT_ZIP (GT_LANES / 2));
        }
      GT_UNROLLED_FOR (i, GT_LANES)
        rows[i] = zipped[i];
    }

  GT_UNROLLED_FOR (i, GT_LANES)
    *(GtLanes *) (target + i * target_pitch) = rows[i];
}

/* Pieces of rows on their way in or out. The odd pitch keeps the rows in different cache sets. */
enum
{
  GT_PIECE = 256,
  GT_PIECE_PITCH = GT_PIECE + 16,
};

typedef GtReal GtPieces[GT_LANES][GT_PIECE_PITCH];

/* Both work on `count` rounded up to whole vectors. */

GT_INLINE void
gt_rows_to_lanes (GtReal *lanes, int64_t pitch, const GtPieces rows, int count)
{
  for (int i = 0; i < count; i += GT_LANES)
    gt_transpose_square (lanes + i * pitch, pitch, &rows[0][i], GT_PIECE_PITCH);
}

GT_INLINE void
gt_lanes_to_rows (GtPieces rows, const GtReal *lanes, int64_t pitch, int count)
{
  for (int i = 0; i < count; i += GT_LANES)
    gt_transpose_square (&rows[0][i], GT_PIECE_PITCH, lanes + i * pitch, pitch);
}

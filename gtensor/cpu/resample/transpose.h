/* Whole vectors of reals: loading them from any dtype, and turning rows into their lanes and back,
 * so that work along a row runs on several rows at once. */

#pragma once

#include "gtensor/cpu/narrow.h"
#include "gtensor/cpu/resample/lanes.h"
#include "gtensor/plans/resample.h"

/* A shuffle whose lane j is index (j, argument). */
#define GT_INDICES_2(index, j, argument) index ((j), argument), index ((j) + 1, argument)
#define GT_INDICES_4(index, j, argument)                                                           \
  GT_INDICES_2 (index, j, argument), GT_INDICES_2 (index, (j) + 2, argument)
#define GT_INDICES_8(index, j, argument)                                                           \
  GT_INDICES_4 (index, j, argument), GT_INDICES_4 (index, (j) + 4, argument)
#define GT_INDICES_16(index, j, argument)                                                          \
  GT_INDICES_8 (index, j, argument), GT_INDICES_8 (index, (j) + 8, argument)

#if GT_VECTOR_BYTES * 8 / GT_REAL_BITS == 2
#define GT_INDICES GT_INDICES_2
#elif GT_VECTOR_BYTES * 8 / GT_REAL_BITS == 4
#define GT_INDICES GT_INDICES_4
#elif GT_VECTOR_BYTES * 8 / GT_REAL_BITS == 8
#define GT_INDICES GT_INDICES_8
#else
#define GT_INDICES GT_INDICES_16
#endif

#define GT_SHUFFLE(a, b, index, argument)                                                          \
  __builtin_shufflevector (a, b, GT_INDICES (index, 0, argument))

/* Loading */

/* Calls X for the dtypes that are common in images, and that this precision is used for. */
#if GT_REAL_BITS == 32
#define GT_LANE_DTYPES(X)                                                                          \
  X (GTENSOR_DTYPE_FLOAT32)                                                                        \
  X (GTENSOR_DTYPE_UINT8) X (GTENSOR_DTYPE_UINT16) X (GTENSOR_DTYPE_INT16) X (GTENSOR_DTYPE_FLOAT16)
#else
#define GT_LANE_DTYPES(X) X (GTENSOR_DTYPE_FLOAT64) X (GTENSOR_DTYPE_INT32)
#endif

GT_INLINE GtReals
gt_load_lanes (GtensorDtype dtype, const void *data)
{
#if GT_CAN_PACK
  if (gt_dtype_is_narrow (dtype))
    return gt_widen (dtype, data);
#endif
  if (dtype == GT_REAL_DTYPE)
    return *(const GtReals *) data;

  GtReals lanes = { 0 };
  GT_UNROLLED_FOR (i, GT_LANES)
    lanes[i] = gt_load_real (dtype, data, i);
  return lanes;
}

/* Transposing */

/* Shuffles within 16 bytes are the cheapest. */
#define GT_GROUP (128 / GT_REAL_BITS)

/* Interleaves the low or the high halves of two vectors' groups. */
#define GT_ZIP(j, high)                                                                            \
  ((j) / GT_GROUP * GT_GROUP + ((j) % GT_GROUP + (high) *GT_GROUP) / 2 + (j) % 2 * GT_LANES)

/* Takes the even or the odd groups of one vector, and then of another. */
#define GT_UNZIP(j, odd) (((j) / GT_GROUP * 2 + (odd)) * GT_GROUP + (j) % GT_GROUP)

/* Fills each group with its own `lane` of the vector at `reals`. */
GT_INLINE GtReals
gt_spread_in_groups (const GtReal *reals, int lane)
{
#define GT_LANE_OF_GROUP(j, lane) ((j) / GT_GROUP * GT_GROUP + (lane) % GT_GROUP)
  const GtReals all = *(const GtReals *) reals;

  return lane == 0   ? GT_SHUFFLE (all, all, GT_LANE_OF_GROUP, 0)
         : lane == 1 ? GT_SHUFFLE (all, all, GT_LANE_OF_GROUP, 1)
         : lane == 2 ? GT_SHUFFLE (all, all, GT_LANE_OF_GROUP, 2)
                     : GT_SHUFFLE (all, all, GT_LANE_OF_GROUP, 3);
#undef GT_LANE_OF_GROUP
}

/* Transposes each square of one group's width. */
GT_INLINE void
gt_transpose_groups (GtReals *rows, int count)
{
  GtReals next[GT_LANES];

  GT_UNROLLED_FOR (round, __builtin_ctz (GT_GROUP))
    {
      GT_UNROLLED_FOR (i, count / 2)
        {
          const int a = i / (GT_GROUP / 2) * GT_GROUP + i % (GT_GROUP / 2), b = a + GT_GROUP / 2;

          next[2 * i] = GT_SHUFFLE (rows[a], rows[b], GT_ZIP, 0);
          next[2 * i + 1] = GT_SHUFFLE (rows[a], rows[b], GT_ZIP, 1);
        }
      GT_UNROLLED_FOR (i, count)
        rows[i] = next[i];
    }
}

GT_INLINE void
gt_transpose (GtReals rows[GT_LANES])
{
  GtReals next[GT_LANES];

  gt_transpose_groups (rows, GT_LANES);
  GT_UNROLLED_FOR (round, __builtin_ctz (GT_LANES / GT_GROUP))
    {
      GT_UNROLLED_FOR (i, GT_LANES / 2)
        {
          const int a = i / GT_GROUP * 2 * GT_GROUP + i % GT_GROUP, b = a + GT_GROUP;

          next[i] = GT_SHUFFLE (rows[a], rows[b], GT_UNZIP, 0);
          next[i + GT_LANES / 2] = GT_SHUFFLE (rows[a], rows[b], GT_UNZIP, 1);
        }
      GT_UNROLLED_FOR (i, GT_LANES)
        rows[i] = next[i];
    }
}

GT_INLINE void
gt_transpose_square (GtReal *target, int64_t target_pitch, const GtReal *source,
                     int64_t source_pitch)
{
  GtReals rows[GT_LANES];

  GT_UNROLLED_FOR (i, GT_LANES)
    rows[i] = *(const GtReals *) (source + i * source_pitch);
  gt_transpose (rows);
  GT_UNROLLED_FOR (i, GT_LANES)
    *(GtReals *) (target + i * target_pitch) = rows[i];
}

/* In three vectors of triples, each lane has each component once. So blends can sort them. */
#define GT_PLACE_OF_COMPONENT(j, k) ((3 * (j) + (k)) % GT_LANES)
#define GT_HAS_COMPONENT(j, vector, k) (((vector) *GT_LANES + (j)) % 3 == (k))
#define GT_FROM_SECOND(j, k) ((j) + GT_HAS_COMPONENT (j, 1, k) * GT_LANES)
#define GT_FROM_THIRD(j, k) ((j) + GT_HAS_COMPONENT (j, 2, k) * GT_LANES)

/* 11 is the inverse of 3 for any number of lanes. */
#define GT_TRIPLE_AT(j, k) (((j) + GT_LANES - (k)) * 11 % GT_LANES)
#define GT_FOR_SECOND(j, vector) ((j) + GT_HAS_COMPONENT (j, vector, 1) * GT_LANES)
#define GT_FOR_THIRD(j, vector) ((j) + GT_HAS_COMPONENT (j, vector, 2) * GT_LANES)

#define GT_BLEND_3(three, second, third, k)                                                        \
  GT_SHUFFLE (GT_SHUFFLE ((three)[0], (three)[1], second, k), (three)[2], third, k)

/* Both take at least a vector of triples. The last vector overlaps the one before it. */

GT_INLINE void
gt_triples_to_rows (GtReal *rows, int64_t pitch, const GtReal *triples, int count)
{
  for (int64_t done = 0; done < count; done += GT_LANES)
    {
      const int64_t at = GT_MIN (done, count - GT_LANES);
      const GtReals *source = (const GtReals *) (triples + 3 * at);
      const GtReals three[] = { source[0], source[1], source[2] };
      GtReals mixed;

#define GT_SORT(k)                                                                                 \
  mixed = GT_BLEND_3 (three, GT_FROM_SECOND, GT_FROM_THIRD, k);                                    \
  *(GtReals *) (rows + (k) *pitch + at) = GT_SHUFFLE (mixed, mixed, GT_PLACE_OF_COMPONENT, k);
      GT_SORT (0) GT_SORT (1) GT_SORT (2)
#undef GT_SORT
    }
}

GT_INLINE void
gt_rows_to_triples (GtReal *triples, const GtReal *rows, int64_t pitch, int count)
{
  for (int64_t done = 0; done < count; done += GT_LANES)
    {
      const int64_t at = GT_MIN (done, count - GT_LANES);
      GtReals three[3], *target = (GtReals *) (triples + 3 * at);

      GT_UNROLLED_FOR (k, 3)
        three[k] = *(const GtReals *) (rows + k * pitch + at);
      three[0] = GT_SHUFFLE (three[0], three[0], GT_TRIPLE_AT, 0);
      three[1] = GT_SHUFFLE (three[1], three[1], GT_TRIPLE_AT, 1);
      three[2] = GT_SHUFFLE (three[2], three[2], GT_TRIPLE_AT, 2);
      target[0] = GT_BLEND_3 (three, GT_FOR_SECOND, GT_FOR_THIRD, 0);
      target[1] = GT_BLEND_3 (three, GT_FOR_SECOND, GT_FOR_THIRD, 1);
      target[2] = GT_BLEND_3 (three, GT_FOR_SECOND, GT_FOR_THIRD, 2);
    }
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

/* Storing floats as bytes or 16-bit words by x86's saturating packs, which compilers do not find.
 */

#pragma once

#include "gtensor/cpu/simd.h"
#include "gtensor/math/real.h"

#if GT_VECTOR_BYTES > 16 && GT_REAL_BITS == 32

#include <immintrin.h>

#if GT_VECTOR_BYTES == 64
#define GT_X86(name) _mm512_##name
#define GT_REORDER(integers, order) _mm512_permutexvar_epi32 ((__m512i) (order), integers)
typedef __m512i GtPacked;
#else
#define GT_X86(name) _mm256_##name
#define GT_REORDER(integers, order) _mm256_permutevar8x32_epi32 (integers, (__m256i) (order))
typedef __m256i GtPacked;
#endif

/* Stores whole vectors of the first `count` values, each plus `bias`, as gt_store_real would.
 * Returns how many that was. */
GT_INLINE int
gt_store_narrow (GtensorDtype dtype, void *target, const float *values, float bias, int count)
{
  enum
  {
    LANES = GT_VECTOR_BYTES / sizeof (float),
  };
  const int size = gt_dtype_size (dtype), block = GT_VECTOR_BYTES / size;
  GT_VECTOR (int32_t, LANES) order;
  int done = 0;

  if (dtype != GTENSOR_DTYPE_UINT8 && dtype != GTENSOR_DTYPE_UINT16)
    return 0;

  /* Packs work within 16 bytes. */
  GT_UNROLLED_FOR (i, LANES)
    order[i] = i / size % (LANES / 4) * 4 + i / size / (LANES / 4) * size + i % size;

  for (; done + block <= count; done += block)
    {
      GtPacked parts[4];

      /* A NaN stays, and becomes the lowest integer. */
      GT_UNROLLED_FOR (k, 4 / size)
        parts[k] = GT_X86 (cvttps_epi32) (
            GT_X86 (min_ps) (GT_X86 (set1_ps) ((float) gt_dtype_highest (dtype)),
                             GT_X86 (loadu_ps) (values + done + k * LANES) + bias));
      parts[0] = GT_X86 (packus_epi32) (parts[0], parts[1]);
      if (size == 1)
        parts[0] = GT_X86 (packus_epi16) (parts[0], GT_X86 (packus_epi32) (parts[2], parts[3]));
      parts[0] = GT_REORDER (parts[0], order);
      memcpy ((char *) target + (int64_t) done * size, parts, GT_VECTOR_BYTES);
    }
  return done;
}

#else

GT_INLINE int
gt_store_narrow (GtensorDtype dtype, void *target, const GtReal *values, GtReal bias, int count)
{
  return 0;
}

#endif

/* Storing floats as bytes or 16-bit words by x86's saturating packs, which compilers do not find.
 */

#pragma once

#include "gtensor/cpu/simd.h"
#include "gtensor/math/real.h"

#define GT_CAN_PACK (GT_VECTOR_BYTES > 16 && GT_REAL_BITS == 32)

#if GT_CAN_PACK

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

/* What a pack saturates to the value that gt_store_real stores, after adding `bias` away from 0. */
GT_INLINE GtPacked
gt_truncate_for_packing (GtensorDtype dtype, const float *values, float bias)
{
  const __auto_type highest = GT_X86 (set1_ps) ((float) gt_dtype_highest (dtype));
  const __auto_type biases = GT_X86 (set1_ps) (bias);
  __auto_type floats = GT_X86 (loadu_ps) (values);

  /* A NaN stays, and becomes the lowest integer. */
  if (gt_dtype_lowest (dtype) == 0)
    return GT_X86 (cvttps_epi32) (GT_X86 (min_ps) (highest, floats + biases));

  floats += GT_X86 (or_ps) (biases, GT_X86 (and_ps) (floats, GT_X86 (set1_ps) (-0.0F)));
  return GT_X86 (cvttps_epi32) (GT_X86 (min_ps) (highest, floats)) & (GtPacked) (floats == floats);
}

/* Returns false, and stores nothing, for another dtype or less than a vector of results. */
GT_INLINE bool
gt_store_narrow (GtensorDtype dtype, void *target, const float *values, float bias, int count)
{
  enum
  {
    LANES = GT_VECTOR_BYTES / sizeof (float),
  };
  const int size = gt_dtype_size (dtype), block = GT_VECTOR_BYTES / size;
  const bool is_signed = dtype == GTENSOR_DTYPE_INT16;
  GT_VECTOR (int32_t, LANES) order;

  if (count < block
      || (dtype != GTENSOR_DTYPE_UINT8 && dtype != GTENSOR_DTYPE_UINT16 && !is_signed))
    return false;

  /* Packs work within 16 bytes. */
  GT_UNROLLED_FOR (i, LANES)
    order[i] = i / size % (LANES / 4) * 4 + i / size / (LANES / 4) * size + i % size;

  /* The last block overlaps the one before it. */
  for (int done = 0; done < count; done += block)
    {
      const int at = GT_MIN (done, count - block);
      GtPacked parts[4];

      GT_UNROLLED_FOR (k, 4 / size)
        parts[k] = gt_truncate_for_packing (dtype, values + at + k * LANES, bias);
      parts[0] = is_signed ? GT_X86 (packs_epi32) (parts[0], parts[1])
                           : GT_X86 (packus_epi32) (parts[0], parts[1]);
      if (size == 1)
        parts[0] = GT_X86 (packus_epi16) (parts[0], GT_X86 (packus_epi32) (parts[2], parts[3]));
      parts[0] = GT_REORDER (parts[0], order);
      memcpy ((char *) target + (int64_t) at * size, parts, GT_VECTOR_BYTES);
    }
  return true;
}

#else

GT_INLINE bool
gt_store_narrow (GtensorDtype dtype, void *target, const GtReal *values, GtReal bias, int count)
{
  return false;
}

#endif

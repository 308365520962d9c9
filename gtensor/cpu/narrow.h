/* Converting between floats and bytes or 16-bit words, by x86 instructions that compilers do not
 * find. */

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
typedef __m512 GtFloats;
#define gt_load_8_bits _mm_loadu_si128
#define gt_load_16_bits _mm256_loadu_si256
#else
#define GT_X86(name) _mm256_##name
#define GT_REORDER(integers, order) _mm256_permutevar8x32_epi32 (integers, (__m256i) (order))
typedef __m256i GtPacked;
typedef __m256 GtFloats;
#define gt_load_8_bits _mm_loadl_epi64
#define gt_load_16_bits _mm_loadu_si128
#endif

enum
{
  GT_FLOAT_LANES = GT_VECTOR_BYTES / sizeof (float),
};

GT_INLINE bool
gt_dtype_is_narrow (GtensorDtype dtype)
{
  return dtype == GTENSOR_DTYPE_UINT8 || dtype == GTENSOR_DTYPE_UINT16
         || dtype == GTENSOR_DTYPE_INT16 || dtype == GTENSOR_DTYPE_FLOAT16;
}

/* A vector's worth of a narrow dtype. */
GT_INLINE GtFloats
gt_widen (GtensorDtype dtype, const void *data)
{
  if (dtype == GTENSOR_DTYPE_FLOAT16)
    return GT_X86 (cvtph_ps) (gt_load_16_bits (data));
  if (dtype == GTENSOR_DTYPE_UINT8)
    return GT_X86 (cvtepi32_ps) (GT_X86 (cvtepu8_epi32) (gt_load_8_bits (data)));
  if (dtype == GTENSOR_DTYPE_UINT16)
    return GT_X86 (cvtepi32_ps) (GT_X86 (cvtepu16_epi32) (gt_load_16_bits (data)));
  return GT_X86 (cvtepi32_ps) (GT_X86 (cvtepi16_epi32) (gt_load_16_bits (data)));
}

/* This and gt_store_narrow return false, and do nothing, for another dtype or too few elements.
 * Their last vector overlaps the one before it. */
GT_INLINE bool
gt_load_narrow (GtensorDtype dtype, float *values, const void *source, int count)
{
  if (count < GT_FLOAT_LANES || !gt_dtype_is_narrow (dtype))
    return false;

#pragma GCC unroll 2
  for (int64_t done = 0; done < count; done += GT_FLOAT_LANES)
    {
      const int64_t at = GT_MIN (done, count - GT_FLOAT_LANES);

      GT_X86 (storeu_ps)
      (values + at, gt_widen (dtype, (const char *) source + at * gt_dtype_size (dtype)));
    }
  return true;
}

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

GT_INLINE void
gt_store_halves (uint16_t *target, const float *values)
{
  const __auto_type halves =
      GT_X86 (cvtps_ph) (GT_X86 (loadu_ps) (values), _MM_FROUND_TO_NEAREST_INT);

  memcpy (target, &halves, sizeof halves);
}

GT_INLINE bool
gt_store_narrow (GtensorDtype dtype, void *target, const float *values, float bias, int count)
{
  const int size = gt_dtype_size (dtype), block = GT_VECTOR_BYTES / size;
  const bool is_signed = dtype == GTENSOR_DTYPE_INT16;
  GT_VECTOR (int32_t, GT_FLOAT_LANES) order;

  if (count < block || !gt_dtype_is_narrow (dtype))
    return false;

  /* Packs work within 16 bytes. */
  GT_UNROLLED_FOR (i, GT_FLOAT_LANES)
    order[i] =
        i / size % (GT_FLOAT_LANES / 4) * 4 + i / size / (GT_FLOAT_LANES / 4) * size + i % size;

  for (int done = 0; done < count; done += block)
    {
      const int at = GT_MIN (done, count - block);
      GtPacked parts[4];

      if (dtype == GTENSOR_DTYPE_FLOAT16)
        {
          GT_UNROLLED_FOR (k, 2)
            gt_store_halves ((uint16_t *) target + at + k * GT_FLOAT_LANES,
                             values + at + k * GT_FLOAT_LANES);
          continue;
        }

      GT_UNROLLED_FOR (k, 4 / size)
        parts[k] = gt_truncate_for_packing (dtype, values + at + k * GT_FLOAT_LANES, bias);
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
gt_load_narrow (GtensorDtype dtype, GtReal *values, const void *source, int count)
{
  return false;
}

GT_INLINE bool
gt_store_narrow (GtensorDtype dtype, void *target, const GtReal *values, GtReal bias, int count)
{
  return false;
}

#endif

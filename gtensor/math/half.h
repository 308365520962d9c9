/* IEEE 754 half precision, without branches so that loops over it vectorise. */

#pragma once

#include "gtensor/math/portable.h"

GT_INLINE uint32_t
gt_float_to_bits (float value)
{
  uint32_t bits;
  memcpy (&bits, &value, sizeof bits);
  return bits;
}

GT_INLINE float
gt_float_from_bits (uint32_t bits)
{
  float value;
  memcpy (&value, &bits, sizeof value);
  return value;
}

GT_INLINE float
gt_half_to_float (uint16_t half)
{
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
#else
  uint32_t magnitude = half & 0x7fffU;
  uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  uint32_t subnormal = gt_float_to_bits ((float) (int32_t) magnitude * 0x1p-24F);
  return gt_float_from_bits ((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
#endif
}

/* Rounds to nearest, ties to even. */
GT_INLINE uint16_t
gt_half_from_float (float value)
{
#ifdef __CUDA_ARCH__
  uint16_t half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
#else
  uint32_t bits = gt_float_to_bits (value);
  int32_t magnitude = (int32_t) (bits & 0x7fffffffU);
  uint32_t normal = ((uint32_t) magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  /* Floats in [1/2, 1) are spaced like subnormal halves, so the addition does the rounding. */
  uint32_t subnormal = gt_float_to_bits (fabsf (value) + 0.5F) - gt_float_to_bits (0.5F);
  uint32_t half = magnitude < 113 << 23 ? subnormal : GT_MIN (normal, 0x7c00U);
  return (uint16_t) ((magnitude > 0x7f800000 ? 0x7e00 : half) | (bits >> 16 & 0x8000));
#endif
}

GT_INLINE uint16_t
gt_half_from_double (double value)
{
  /* Narrowing to the neighbour with an odd last bit keeps the second rounding right. */
  float narrow = (float) value;
  uint32_t truncated = gt_float_to_bits (narrow) - (fabs ((double) narrow) > fabs (value));
  return gt_half_from_float (gt_float_from_bits (truncated | ((double) narrow != value)));
}

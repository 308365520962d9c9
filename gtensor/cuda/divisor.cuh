#pragma once

#include "gtensor/math/portable.h"

/* Divides by multiplying, which is several times faster. */
struct GtDivisor
{
  uint64_t divisor, reciprocal;

  explicit GtDivisor (int64_t value = 1) : divisor (value), reciprocal (UINT64_MAX / value) {}

  /* As gt_take_digit. */
  __device__ __forceinline__ int64_t
  take_digit (int64_t *number) const
  {
    const uint64_t quotient = __umul64hi (*number, reciprocal), rest = *number - quotient * divisor;

    *number = quotient + (rest >= divisor);
    return rest >= divisor ? rest - divisor : rest;
  }

  __device__ __forceinline__ int32_t
  take_digit (int32_t *number) const
  {
    const uint32_t narrow = (uint32_t) divisor, quotient = __umulhi (*number, reciprocal >> 32);
    const uint32_t rest = *number - quotient * narrow;

    *number = quotient + (rest >= narrow);
    return rest >= narrow ? rest - narrow : rest;
  }
};

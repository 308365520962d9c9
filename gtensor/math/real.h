/* GtReal, the working precision of a file, and conversions between it and every dtype.
 *
 * A file that the build compiles once per precision gets GT_REAL_BITS as 32 or 64, and names what
 * it exports with GT_PER_REAL. Every other file works in double. */

#pragma once

#include "gtensor/math/dtype.h"
#include "gtensor/math/half.h"

#ifndef GT_REAL_BITS
#define GT_REAL_BITS 64
#endif

#if GT_REAL_BITS == 32
typedef float GtReal;
#define GT_REAL_DTYPE GTENSOR_DTYPE_FLOAT32
#define GT_REAL_MATH(function) function##f
#define GT_PER_REAL(name) GT_PASTE (name, f32)
#define gt_half_from_real gt_half_from_float
#else
typedef double GtReal;
#define GT_REAL_DTYPE GTENSOR_DTYPE_FLOAT64
#define GT_REAL_MATH(function) function
#define GT_PER_REAL(name) GT_PASTE (name, f64)
#define gt_half_from_real gt_half_from_double
#endif

GT_INLINE GtReal
gt_load_real (GtensorDtype dtype, const void *data, int64_t index)
{
  switch (dtype)
    {
#define GT_LOAD_CASE(name, Type, lowest, highest)                                                  \
  case name:                                                                                       \
    return (GtReal) ((const Type *) data)[index];
      GT_INTEGER_DTYPES (GT_LOAD_CASE)
#undef GT_LOAD_CASE
    case GTENSOR_DTYPE_FLOAT16:
      return gt_half_to_float (((const uint16_t *) data)[index]);
    case GTENSOR_DTYPE_FLOAT32:
      return ((const float *) data)[index];
    case GTENSOR_DTYPE_FLOAT64:
      return (GtReal) ((const double *) data)[index];
    default:
      return ((const uint8_t *) data)[index] != 0;
    }
}

/* Casts: integers truncate and saturate, and NaN gives 0. */
GT_INLINE void
gt_store_real (GtensorDtype dtype, void *data, int64_t index, GtReal value)
{
#if defined(__CUDA_ARCH__) && GT_REAL_BITS == 32
  /* One instruction follows all these rules. */
  if (dtype == GTENSOR_DTYPE_UINT8)
    {
      uint32_t byte;
      asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
      ((uint8_t *) data)[index] = (uint8_t) byte;
      return;
    }
#endif
  GtReal number = value == value ? value : 0;

  switch (dtype)
    {
      /* A wide type's highest value rounds up as a GtReal, so it cannot be clamped to. */
#define GT_STORE_CASE(name, Type, lowest, highest)                                                 \
  case name:                                                                                       \
    number = GT_MAX ((lowest) == 0 ? value : number, (GtReal) (lowest));                           \
    if (sizeof (Type) <= 2)                                                                        \
      ((Type *) data)[index] = (Type) (int32_t) GT_MIN (number, (GtReal) (highest));               \
    else                                                                                           \
      ((Type *) data)[index] = number < (GtReal) (highest) ? (Type) number : (highest);            \
    break;
      GT_INTEGER_DTYPES (GT_STORE_CASE)
#undef GT_STORE_CASE
    case GTENSOR_DTYPE_FLOAT16:
      ((uint16_t *) data)[index] = gt_half_from_real (value);
      break;
    case GTENSOR_DTYPE_FLOAT32:
      ((float *) data)[index] = (float) value;
      break;
    case GTENSOR_DTYPE_FLOAT64:
      ((double *) data)[index] = value;
      break;
    default:
      ((uint8_t *) data)[index] = value != 0;
    }
}

/* What truncates to `value` rounded half away from zero. */
GT_INLINE GtReal
gt_rounding_bias (GtReal value)
{
  const GtReal below_half = (GtReal) (GT_REAL_BITS == 32 ? 0x1.fffffep-2 : 0x1.fffffffffffffp-2);
  return value + GT_REAL_MATH (copysign) (below_half, value);
}

/* Stores a computed value: integers round half away from zero and saturate. */
GT_INLINE void
gt_store_rounded (GtensorDtype dtype, void *data, int64_t index, GtReal value)
{
  if (dtype == GTENSOR_DTYPE_BOOL)
    ((uint8_t *) data)[index] = value >= (GtReal) 0.5;
  else if (gt_dtype_lowest (dtype) == 0)
    gt_store_real (dtype, data, index, value + gt_rounding_bias (0));
  else
    gt_store_real (dtype, data, index,
                   gt_dtype_is_float (dtype) ? value : gt_rounding_bias (value));
}

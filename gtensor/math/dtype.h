/* The one list of dtypes, and their properties. */

#pragma once

#include "gtensor/gtensor-enums.h"
#include "gtensor/math/portable.h"

/* X (dtype, storage type, lowest value, highest value) */
#define GT_INTEGER_DTYPES(X)                                                                       \
  X (GTENSOR_DTYPE_INT8, int8_t, INT8_MIN, INT8_MAX)                                               \
  X (GTENSOR_DTYPE_UINT8, uint8_t, 0, UINT8_MAX)                                                   \
  X (GTENSOR_DTYPE_INT16, int16_t, INT16_MIN, INT16_MAX)                                           \
  X (GTENSOR_DTYPE_UINT16, uint16_t, 0, UINT16_MAX)                                                \
  X (GTENSOR_DTYPE_INT32, int32_t, INT32_MIN, INT32_MAX)                                           \
  X (GTENSOR_DTYPE_UINT32, uint32_t, 0, UINT32_MAX)                                                \
  X (GTENSOR_DTYPE_INT64, int64_t, INT64_MIN, INT64_MAX)                                           \
  X (GTENSOR_DTYPE_UINT64, uint64_t, 0, UINT64_MAX)

#define GT_FLOAT_DTYPES(X)                                                                         \
  X (GTENSOR_DTYPE_FLOAT16, uint16_t, -65504.0, 65504.0)                                           \
  X (GTENSOR_DTYPE_FLOAT32, float, -0x1.fffffep127, 0x1.fffffep127)                                \
  X (GTENSOR_DTYPE_FLOAT64, double, -0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023)

#define GT_DTYPES(X) X (GTENSOR_DTYPE_BOOL, uint8_t, 0, 1) GT_INTEGER_DTYPES (X) GT_FLOAT_DTYPES (X)

/* Room for one element of any dtype. */
typedef struct
{
  unsigned char bytes[8] __attribute__ ((aligned (8)));
} __attribute__ ((may_alias)) GtElement;

GT_INLINE int
gt_dtype_size (GtensorDtype dtype)
{
#define GT_SIZE_IF(name, Type, lowest, highest) dtype == (name) ? (int) sizeof (Type):
  return GT_DTYPES (GT_SIZE_IF) 0;
#undef GT_SIZE_IF
}

/* The lowest finite value. */
GT_INLINE double
gt_dtype_lowest (GtensorDtype dtype)
{
#define GT_LOWEST_IF(name, Type, lowest, highest) dtype == (name) ? (double) (lowest):
  return GT_DTYPES (GT_LOWEST_IF) 0;
#undef GT_LOWEST_IF
}

/* The highest finite value, rounded up to a power of two for 64-bit integers. */
GT_INLINE double
gt_dtype_highest (GtensorDtype dtype)
{
#define GT_HIGHEST_IF(name, Type, lowest, highest) dtype == (name) ? (double) (highest):
  return GT_DTYPES (GT_HIGHEST_IF) 0;
#undef GT_HIGHEST_IF
}

GT_INLINE bool
gt_dtype_is_float (GtensorDtype dtype)
{
  return dtype >= GTENSOR_DTYPE_FLOAT16;
}

/* Bool is not an integer. */
GT_INLINE bool
gt_dtype_is_integer (GtensorDtype dtype)
{
  return dtype > GTENSOR_DTYPE_BOOL && !gt_dtype_is_float (dtype);
}

/* Whether a float holds every value of the dtype. */
GT_INLINE bool
gt_dtype_fits_float (GtensorDtype dtype)
{
  return gt_dtype_size (dtype) <= 2 || dtype == GTENSOR_DTYPE_FLOAT32;
}

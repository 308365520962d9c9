/* Copying and casting single elements. */

#pragma once

#include "gtensor/math/real.h"

/* The bits of an element of `size` bytes, zero-extended. */
GT_INLINE uint64_t
gt_load_bits (int size, const void *data, int64_t index)
{
  return size == 1   ? ((const uint8_t *) data)[index]
         : size == 2 ? ((const uint16_t *) data)[index]
         : size == 4 ? ((const uint32_t *) data)[index]
                     : ((const uint64_t *) data)[index];
}

GT_INLINE void
gt_store_bits (int size, void *data, int64_t index, uint64_t bits)
{
  if (size == 1)
    ((uint8_t *) data)[index] = (uint8_t) bits;
  else if (size == 2)
    ((uint16_t *) data)[index] = (uint16_t) bits;
  else if (size == 4)
    ((uint32_t *) data)[index] = (uint32_t) bits;
  else
    ((uint64_t *) data)[index] = bits;
}

/* Copies the bits of an element of `size` bytes. */
GT_INLINE void
gt_copy_element (int size, void *target, int64_t to, const void *source, int64_t from)
{
  gt_store_bits (size, target, to, gt_load_bits (size, source, from));
}

/* Casts an int64, or a uint64 when not `negative`, without losing bits in a double. */
GT_INLINE void
gt_store_wide_integer (GtensorDtype dtype, void *data, int64_t index, uint64_t bits, bool negative)
{
  if (dtype == GTENSOR_DTYPE_INT64)
    ((uint64_t *) data)[index] = negative ? bits : GT_MIN (bits, (uint64_t) INT64_MAX);
  else if (dtype == GTENSOR_DTYPE_UINT64)
    ((uint64_t *) data)[index] = negative ? 0 : bits;
  else if (dtype == GTENSOR_DTYPE_FLOAT32)
    ((float *) data)[index] = negative ? (float) (int64_t) bits : (float) bits;
  else
    gt_store_real (dtype, data, index, negative ? (GtReal) (int64_t) bits : (GtReal) bits);
}

GT_INLINE bool
gt_dtype_is_wide_integer (GtensorDtype dtype)
{
  return dtype == GTENSOR_DTYPE_INT64 || dtype == GTENSOR_DTYPE_UINT64;
}

/* Casts an element: integers truncate and saturate, and NaN gives 0. GtReal must hold the source.
 */
GT_INLINE void
gt_cast_element (GtensorDtype target_dtype, void *target, int64_t to, GtensorDtype source_dtype,
                 const void *source, int64_t from)
{
  if (target_dtype == source_dtype)
    gt_copy_element (gt_dtype_size (source_dtype), target, to, source, from);
  else if (gt_dtype_is_wide_integer (source_dtype))
    {
      uint64_t bits = ((const uint64_t *) source)[from];
      gt_store_wide_integer (target_dtype, target, to, bits,
                             source_dtype == GTENSOR_DTYPE_INT64 && (int64_t) bits < 0);
    }
  else
    gt_store_real (target_dtype, target, to, gt_load_real (source_dtype, source, from));
}

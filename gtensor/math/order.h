/* Keys: signed integers as wide as an element, which sort as the elements do.
 *
 * They make every dtype compare like an integer, whatever the floating-point mode. Both zeros have
 * the key 0, and the key of a NaN lies beyond that of an infinity. */

#pragma once

#include "gtensor/math/cast.h"

/* X (dtype, key type) */
#define GT_KEYED_DTYPES(X)                                                                         \
  X (GTENSOR_DTYPE_BOOL, int8_t)                                                                   \
  X (GTENSOR_DTYPE_INT8, int8_t)                                                                   \
  X (GTENSOR_DTYPE_UINT8, int8_t)                                                                  \
  X (GTENSOR_DTYPE_INT16, int16_t)                                                                 \
  X (GTENSOR_DTYPE_UINT16, int16_t)                                                                \
  X (GTENSOR_DTYPE_FLOAT16, int16_t)                                                               \
  X (GTENSOR_DTYPE_INT32, int32_t)                                                                 \
  X (GTENSOR_DTYPE_UINT32, int32_t)                                                                \
  X (GTENSOR_DTYPE_FLOAT32, int32_t)                                                               \
  X (GTENSOR_DTYPE_INT64, int64_t)                                                                 \
  X (GTENSOR_DTYPE_UINT64, int64_t)                                                                \
  X (GTENSOR_DTYPE_FLOAT64, int64_t)

/* The keys from `low` to `high`, both included. */
typedef struct
{
  int64_t low, high;
} GtKeyRange;

GT_INLINE bool
gt_dtype_is_unsigned (GtensorDtype dtype)
{
  return dtype == GTENSOR_DTYPE_UINT8 || dtype == GTENSOR_DTYPE_UINT16
         || dtype == GTENSOR_DTYPE_UINT32 || dtype == GTENSOR_DTYPE_UINT64;
}

/* The lowest signed integer of `size` bytes. */
GT_INLINE int64_t
gt_sign_bit (int size)
{
  return INT64_MIN >> (64 - 8 * size);
}

/* The key of an element whose bits are read as a `Key`. Given a key, it is the element's bits. It
 * is a macro because loops only vectorise well while they stay in the narrow type. */
#define GT_KEY(Key, dtype, bits)                                                                   \
  ((Key) (gt_dtype_is_float (dtype)                                                                \
              ? ((bits) < 0 ? (Key) ((Key) gt_sign_bit (gt_dtype_size (dtype)) - (bits)) : (bits)) \
          : gt_dtype_is_unsigned (dtype)                                                           \
              ? (Key) ((bits) ^ (Key) gt_sign_bit (gt_dtype_size (dtype)))                         \
          : (dtype) == GTENSOR_DTYPE_BOOL ? (Key) ((bits) != 0)                                    \
                                          : (bits)))

/* Reads a signed integer of `size` bytes. */
GT_INLINE int64_t
gt_load_signed (int size, const void *data, int64_t index)
{
  return size == 1   ? ((const int8_t *) data)[index]
         : size == 2 ? ((const int16_t *) data)[index]
         : size == 4 ? ((const int32_t *) data)[index]
                     : ((const int64_t *) data)[index];
}

GT_INLINE int64_t
gt_load_key (GtensorDtype dtype, const void *data, int64_t index)
{
  int64_t bits = gt_load_signed (gt_dtype_size (dtype), data, index);
  return GT_KEY (int64_t, dtype, bits);
}

GT_INLINE void
gt_store_key (GtensorDtype dtype, void *data, int64_t index, int64_t key)
{
  gt_store_bits (gt_dtype_size (dtype), data, index, GT_KEY (int64_t, dtype, key));
}

/* The keys of every element that is not a NaN. */
GT_INLINE GtKeyRange
gt_all_keys (GtensorDtype dtype)
{
  int64_t high = dtype == GTENSOR_DTYPE_BOOL      ? 1
                 : dtype == GTENSOR_DTYPE_FLOAT16 ? 0x7c00
                 : dtype == GTENSOR_DTYPE_FLOAT32 ? 0x7f800000
                 : dtype == GTENSOR_DTYPE_FLOAT64 ? 0x7ff0000000000000
                                                  : ~gt_sign_bit (gt_dtype_size (dtype));
  GtKeyRange all = { dtype == GTENSOR_DTYPE_BOOL ? 0
                     : gt_dtype_is_float (dtype) ? -high
                                                 : ~high,
                     high };
  return all;
}

GT_INLINE int64_t
gt_zero_key (GtensorDtype dtype)
{
  return gt_dtype_is_unsigned (dtype) ? gt_sign_bit (gt_dtype_size (dtype)) : 0;
}

#define GT_KEY_WITHIN(key, low, high) (((low) <= (key)) & ((key) <= (high)))

#define GT_KEY_IS_NUMBER(Key, dtype, key)                                                          \
  (!gt_dtype_is_float (dtype)                                                                      \
   || GT_KEY_WITHIN (key, (Key) gt_all_keys (dtype).low, (Key) gt_all_keys (dtype).high))

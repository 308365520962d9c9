/* Rows of integer coordinates, and their hashes.
 *
 * Kernels handle a coordinate of any dtype as 64 bits, extended by its sign if it has one. */

#pragma once

#include "gtensor/math/cast.h"

#define GT_MAX_WIDTH 8
#define GT_SIGN_BIT ((uint64_t) 1 << 63)

/* Unrolled in full, so that a GPU keeps a row of any width in registers. */
#define GT_FOR_COLUMNS(column, width)                                                              \
  GT_UNROLLED_FOR (column, GT_MAX_WIDTH)                                                           \
    if (column < (width))

/* Strides count elements. */
typedef struct
{
  void *data;
  GtensorDtype dtype;
  int width;
  int64_t count;
  int64_t row_stride, column_stride;
} GtRows;

GT_INLINE uint64_t
gt_load_whole (GtensorDtype dtype, const void *data, int64_t index)
{
  switch (dtype)
    {
#define GT_LOAD_CASE(name, Type, lowest, highest)                                                  \
  case name:                                                                                       \
    return (uint64_t) ((const Type *) data)[index];
      GT_INTEGER_DTYPES (GT_LOAD_CASE)
#undef GT_LOAD_CASE
    default:
      return ((const uint8_t *) data)[index] != 0;
    }
}

GT_INLINE int64_t
gt_rows_index (const GtRows *rows, int64_t row, int column)
{
  return row * rows->row_stride + column * rows->column_stride;
}

GT_INLINE uint64_t
gt_rows_get (const GtRows *rows, int64_t row, int column)
{
  const int64_t index = gt_rows_index (rows, row, column);

  if (rows->dtype == GTENSOR_DTYPE_INT32)
    return gt_load_whole (GTENSOR_DTYPE_INT32, rows->data, index);
  if (rows->dtype == GTENSOR_DTYPE_INT64)
    return gt_load_whole (GTENSOR_DTYPE_INT64, rows->data, index);
  return gt_load_whole (rows->dtype, rows->data, index);
}

GT_INLINE void
gt_rows_set (const GtRows *rows, int64_t row, int column, uint64_t value)
{
  const int64_t index = gt_rows_index (rows, row, column);

  if (rows->dtype == GTENSOR_DTYPE_INT32)
    gt_store_bits (4, rows->data, index, value);
  else if (rows->dtype == GTENSOR_DTYPE_INT64)
    gt_store_bits (8, rows->data, index, value);
  else
    gt_store_bits (gt_dtype_size (rows->dtype), rows->data, index, value);
}

GT_INLINE void
gt_rows_copy (const GtRows *target, int64_t to, const GtRows *source, int64_t from)
{
  if (target->dtype == GTENSOR_DTYPE_INT32 && source->dtype == GTENSOR_DTYPE_INT32)
    for (int column = 0; column < target->width; column++)
      ((int32_t *) target->data)[gt_rows_index (target, to, column)] =
          ((const int32_t *) source->data)[gt_rows_index (source, from, column)];
  else
    for (int column = 0; column < target->width; column++)
      gt_rows_set (target, to, column, gt_rows_get (source, from, column));
}

/* Flipping these bits makes values of the dtype compare as unsigned numbers. */
GT_INLINE uint64_t
gt_order_bias (GtensorDtype dtype)
{
  return dtype == GTENSOR_DTYPE_UINT64 ? 0 : GT_SIGN_BIT;
}

/* Rounds towards minus infinity. The divisor is positive. */
GT_INLINE uint64_t
gt_floor_divide (GtensorDtype dtype, uint64_t value, uint32_t divisor)
{
  const uint64_t sign = value & gt_order_bias (dtype) ? UINT64_MAX : 0;
  const uint64_t magnitude = value ^ sign;

  /* 64-bit division is several times slower, on a GPU above all. */
  return (magnitude >> 32 ? magnitude / divisor : (uint32_t) magnitude / divisor) ^ sign;
}

/* A row's digest starts at 0, takes in each column, and is then finished by taking in a 0. */
GT_INLINE uint64_t
gt_digest_add (uint64_t digest, uint64_t value)
{
  digest = (digest ^ value) * 0x9e3779b97f4a7c15U;
  return digest ^ digest >> 32;
}

/* MurmurHash3_x86_32 */

GT_INLINE uint32_t
gt_rotate_left (uint32_t word, int bits)
{
  return word << bits | word >> (32 - bits);
}

GT_INLINE uint32_t
gt_murmur_scramble (uint32_t word)
{
  return gt_rotate_left (word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

GT_INLINE uint32_t
gt_murmur_add (uint32_t hash, uint32_t word)
{
  return gt_rotate_left (hash ^ gt_murmur_scramble (word), 13) * 5 + 0xe6546b64U;
}

/* Takes in a column of `size` bytes that starts at byte `at` of its row. Narrow columns wait in
 * `*tail` until they fill a word. */
GT_INLINE void
gt_murmur_add_column (uint32_t *hash, uint32_t *tail, uint64_t value, int size, int at)
{
  if (size == 8)
    *hash = gt_murmur_add (gt_murmur_add (*hash, (uint32_t) value), (uint32_t) (value >> 32));
  else
    {
      const uint32_t word =
          *tail | ((uint32_t) value & UINT32_MAX >> (32 - 8 * size)) << at % 4 * 8;
      const bool full = (at + size) % 4 == 0;

      *hash = full ? gt_murmur_add (*hash, word) : *hash;
      *tail = full ? 0 : word;
    }
}

GT_INLINE uint32_t
gt_murmur_finish (uint32_t hash, uint32_t tail, int length)
{
  hash ^= gt_murmur_scramble (tail) ^ (uint32_t) length;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

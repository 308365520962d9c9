/* The enumerations that kernels share with the public API. Includes no GLib. */

#pragma once

/**
 * GTENSOR_MAX_RANK:
 *
 * The most axes that a tensor can have.
 */
#define GTENSOR_MAX_RANK 8

/**
 * GtensorDtype:
 * @GTENSOR_DTYPE_AUTO: no type: the operator chooses one
 * @GTENSOR_DTYPE_BOOL: one byte, false when zero
 * @GTENSOR_DTYPE_INT8: signed 8-bit integer
 * @GTENSOR_DTYPE_UINT8: unsigned 8-bit integer
 * @GTENSOR_DTYPE_INT16: signed 16-bit integer
 * @GTENSOR_DTYPE_UINT16: unsigned 16-bit integer
 * @GTENSOR_DTYPE_INT32: signed 32-bit integer
 * @GTENSOR_DTYPE_UINT32: unsigned 32-bit integer
 * @GTENSOR_DTYPE_INT64: signed 64-bit integer
 * @GTENSOR_DTYPE_UINT64: unsigned 64-bit integer
 * @GTENSOR_DTYPE_FLOAT16: IEEE 754 half precision
 * @GTENSOR_DTYPE_FLOAT32: IEEE 754 single precision
 * @GTENSOR_DTYPE_FLOAT64: IEEE 754 double precision
 *
 * The type of a tensor's elements.
 */
typedef enum
{
  GTENSOR_DTYPE_AUTO,
  GTENSOR_DTYPE_BOOL,
  GTENSOR_DTYPE_INT8,
  GTENSOR_DTYPE_UINT8,
  GTENSOR_DTYPE_INT16,
  GTENSOR_DTYPE_UINT16,
  GTENSOR_DTYPE_INT32,
  GTENSOR_DTYPE_UINT32,
  GTENSOR_DTYPE_INT64,
  GTENSOR_DTYPE_UINT64,
  GTENSOR_DTYPE_FLOAT16,
  GTENSOR_DTYPE_FLOAT32,
  GTENSOR_DTYPE_FLOAT64,
} GtensorDtype;

/**
 * GtensorBound:
 * @GTENSOR_BOUND_REPLICATE: `a a a | a b c d | d d d`
 * @GTENSOR_BOUND_DCT1: `d c b | a b c d | c b a`
 * @GTENSOR_BOUND_DCT2: `c b a | a b c d | d c b`
 * @GTENSOR_BOUND_DST1: `-b -a 0 | a b c d | 0 -d -c`
 * @GTENSOR_BOUND_DST2: `-c -b -a | a b c d | -d -c -b`
 * @GTENSOR_BOUND_DFT: `b c d | a b c d | a b c`
 * @GTENSOR_BOUND_SLIDING: for vector fields: channel c is dst2 along axis c, dct2 along the others
 * @GTENSOR_BOUND_ZERO: the fill value on both sides
 * @GTENSOR_BOUND_NOCHECK: the caller promises that every tap is inside
 *
 * How samples continue beyond the ends of an axis.
 */
typedef enum
{
  GTENSOR_BOUND_REPLICATE,
  GTENSOR_BOUND_DCT1,
  GTENSOR_BOUND_DCT2,
  GTENSOR_BOUND_DST1,
  GTENSOR_BOUND_DST2,
  GTENSOR_BOUND_DFT,
  GTENSOR_BOUND_SLIDING,
  GTENSOR_BOUND_ZERO,
  GTENSOR_BOUND_NOCHECK,
} GtensorBound;

/**
 * GtensorDomain:
 * @GTENSOR_DOMAIN_ALL: every finite coordinate
 * @GTENSOR_DOMAIN_EDGES: from -1/2 to n - 1/2
 * @GTENSOR_DOMAIN_CENTERS: from 0 to n - 1
 *
 * The coordinates at which an image is sampled. Points outside get the fill value.
 */
typedef enum
{
  GTENSOR_DOMAIN_ALL,
  GTENSOR_DOMAIN_EDGES,
  GTENSOR_DOMAIN_CENTERS,
} GtensorDomain;

/**
 * GtensorAlign:
 * @GTENSOR_ALIGN_EDGES: the outer edges of the first and last samples stay in place
 * @GTENSOR_ALIGN_CENTERS: the centres of the first and last samples stay in place
 *
 * What a resized axis has in common with the original.
 */
typedef enum
{
  GTENSOR_ALIGN_EDGES,
  GTENSOR_ALIGN_CENTERS,
} GtensorAlign;

/**
 * GtensorReduce:
 * @GTENSOR_REDUCE_SET: the last value
 * @GTENSOR_REDUCE_FIRST: the first value
 * @GTENSOR_REDUCE_SUM: the sum
 * @GTENSOR_REDUCE_MEAN: the mean
 * @GTENSOR_REDUCE_MIN: the smallest value
 * @GTENSOR_REDUCE_MAX: the largest value
 *
 * What remains of several values that go to one place.
 */
typedef enum
{
  GTENSOR_REDUCE_SET,
  GTENSOR_REDUCE_FIRST,
  GTENSOR_REDUCE_SUM,
  GTENSOR_REDUCE_MEAN,
  GTENSOR_REDUCE_MIN,
  GTENSOR_REDUCE_MAX,
} GtensorReduce;

/* What lets one C source compile for the CPU and for the GPU. */

#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define GT_INLINE static __host__ __device__ __forceinline__
#define GT_OUTLINE static __host__ __device__ __noinline__ __attribute__ ((unused))
#else
#define GT_INLINE static inline __attribute__ ((always_inline, unused))
#define GT_OUTLINE static __attribute__ ((noinline, unused))
#endif

/* Unrolls a short loop whose count is a constant once the function round it is inlined. */
#if defined(__CUDA_ARCH__)
#define GT_UNROLL _Pragma ("unroll")
#elif defined(__CUDACC__) || defined(__clang__)
#define GT_UNROLL
#else
#define GT_UNROLL _Pragma ("GCC unroll 16")
#endif

/* Keeps nvcc from unrolling a loop that is seldom long. */
#ifdef __CUDA_ARCH__
#define GT_ROLLED _Pragma ("unroll 1")
#else
#define GT_ROLLED
#endif

#define GT_UNROLLED_FOR(i, count)                                                                  \
  GT_UNROLL                                                                                        \
  for (int i = 0, i##_end = (count); i < i##_end; i++)

#ifdef __cplusplus
#define GT_BEGIN_DECLS                                                                             \
  extern "C"                                                                                       \
  {
#define GT_END_DECLS }
#else
#define GT_BEGIN_DECLS
#define GT_END_DECLS
#endif

#define GT_PASTE_TOKENS(a, b) a##_##b
#define GT_PASTE(a, b) GT_PASTE_TOKENS (a, b)

#define GT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GT_CLAMP(x, low, high) GT_MIN (GT_MAX (x, low), high)

GT_INLINE int64_t
gt_ceil_div (int64_t count, int64_t divisor)
{
  return (count + divisor - 1) / divisor;
}

GT_INLINE int64_t
gt_round_up (int64_t count, int64_t multiple)
{
  return gt_ceil_div (count, multiple) * multiple;
}

GT_INLINE int64_t
gt_abs (int64_t value)
{
  return value < 0 ? -value : value;
}

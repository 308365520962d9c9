/* What hot files know of the instruction set that they are being compiled for. */

#pragma once

#include "gtensor/cpu/isa.h"

#if defined(__AVX512F__)
#define GT_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define GT_VECTOR_BYTES 32
#else
#define GT_VECTOR_BYTES 16
#endif

/* A loop whose steps are independent, to be vectorised. */
#define GT_SIMD_FOR(i, count) _Pragma ("omp simd") for (int i = 0; i < (count); i++)

/* Calls an inline function with an element's size as its constant first argument. */
#define GT_WITH_SIZE(size, function, ...)                                                          \
  ((size) == 1   ? function (1, __VA_ARGS__)                                                       \
   : (size) == 2 ? function (2, __VA_ARGS__)                                                       \
   : (size) == 4 ? function (4, __VA_ARGS__)                                                       \
                 : function (8, __VA_ARGS__))

/* A vector type that can be loaded from and stored to any address. */
#define GT_VECTOR(Element, lanes)                                                                  \
  Element __attribute__ ((vector_size ((lanes) * sizeof (Element)), aligned (1), may_alias))

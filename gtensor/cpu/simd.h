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

#define GT_ALIGNED __attribute__ ((aligned (64)))

/* A loop whose steps are independent, to be vectorised. */
#define GT_SIMD_FOR(i, count) _Pragma ("omp simd") for (int i = 0; i < (count); i++)

/* A vector type that can be loaded from and stored to any address. */
#define GT_VECTOR(Element, lanes)                                                                  \
  Element __attribute__ ((vector_size ((lanes) * sizeof (Element)), aligned (1), may_alias))

/* Hot code is compiled once per instruction set, and one copy is picked at run time. A build
 * for a single one, as on any CPU but x86, defines GT_ONLY_ISA.
 *
 * A hot file names what it exports with GT_HOT, or with GT_HOT_REAL if it is also compiled once
 * per precision. Other hot files call it by the same macro, which its header may hide behind the
 * plain name; ordinary files call it by GT_PICK. */

#pragma once

#include "gtensor/math/portable.h"

#define GT_CACHE_LINE 64
#define GT_ALIGNED __attribute__ ((aligned (GT_CACHE_LINE)))

typedef enum
{
  GT_ISA_BASELINE,
  GT_ISA_AVX2,
  GT_ISA_AVX512,
} GtIsa;

/* The best that the CPU has, or that GTENSOR_ISA allows. */
GtIsa gt_cpu_isa (void);
const char *gt_cpu_isa_name (void);

#define GT_HOT(name) GT_PASTE (name, GT_ISA_SUFFIX)
#define GT_HOT_REAL(name) GT_HOT (GT_PER_REAL (name))

#define GT_DECLARE_HOT(Result, name, ...)                                                          \
  Result name##_baseline (__VA_ARGS__);                                                            \
  Result name##_avx2 (__VA_ARGS__);                                                                \
  Result name##_avx512 (__VA_ARGS__)

#define GT_DECLARE_HOT_REAL(Result, name, ...)                                                     \
  GT_DECLARE_HOT (Result, name##_f32, __VA_ARGS__);                                                \
  GT_DECLARE_HOT (Result, name##_f64, __VA_ARGS__)

#ifdef GT_ONLY_ISA
#define GT_PICK(name) GT_PASTE (name, GT_ONLY_ISA)
#else
#define GT_PICK(name)                                                                              \
  (gt_cpu_isa () == GT_ISA_AVX512 ? name##_avx512                                                  \
   : gt_cpu_isa () == GT_ISA_AVX2 ? name##_avx2                                                    \
                                  : name##_baseline)
#endif

#define GT_PICK_REAL(name, in_double) ((in_double) ? GT_PICK (name##_f64) : GT_PICK (name##_f32))

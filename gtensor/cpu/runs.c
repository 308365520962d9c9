#include "gtensor/cpu/runs.h"

#include "gtensor/cpu/narrow.h"

GT_INLINE void
load (GtReal *reals, GtensorDtype dtype, const void *source, int64_t stride, int count)
{
  if (stride == 1 && gt_load_narrow (dtype, reals, source, count))
    return;

  if (stride == 1)
    GT_SIMD_FOR (i, count)
      reals[i] = gt_load_real (dtype, source, i);
  else
    for (int i = 0; i < count; i++)
      reals[i] = gt_load_real (dtype, source, i * stride);
}

void
gt_load_run (void *reals, GtensorDtype dtype, const void *source, int64_t stride, int count)
{
#define LOAD_IF(name, Type, lowest, highest)                                                       \
  if (dtype == (name))                                                                             \
    load (reals, name, source, stride, count);
  GT_DTYPES (LOAD_IF)
#undef LOAD_IF
}

GT_INLINE void
store (const GtReal *reals, GtensorDtype dtype, void *target, int64_t stride, int count, bool round)
{
  if (stride == 1
      && gt_store_narrow (dtype, target, reals, round ? gt_rounding_bias (0) : 0, count))
    return;

  if (stride == 1 && round)
    GT_SIMD_FOR (i, count)
      gt_store_rounded (dtype, target, i, reals[i]);
  else if (stride == 1)
    GT_SIMD_FOR (i, count)
      gt_store_real (dtype, target, i, reals[i]);
  else
    for (int i = 0; i < count; i++)
      if (round)
        gt_store_rounded (dtype, target, i * stride, reals[i]);
      else
        gt_store_real (dtype, target, i * stride, reals[i]);
}

void
gt_store_run (const void *reals, GtensorDtype dtype, void *target, int64_t stride, int count,
              bool round)
{
#define STORE_IF(name, Type, lowest, highest)                                                      \
  if (dtype == (name))                                                                             \
    store (reals, name, target, stride, count, round && !gt_dtype_is_float (name));
  GT_DTYPES (STORE_IF)
#undef STORE_IF
}

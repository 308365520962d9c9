/* How samples continue beyond the ends of an axis. */

#pragma once

#include "gtensor/gtensor-enums.h"
#include "gtensor/math/portable.h"

/* Within one axis length of the ends, every bound maps a tap by a straight line on each side. */
typedef struct
{
  int64_t length;
  int64_t period; /* 0 if the extension is constant */
  int64_t left, right;
  int slope;
  int sign;
} GtExtension;

/* `sliding` and `nocheck` have been resolved to other bounds before they get here. */
GT_INLINE GtExtension
gt_extension (GtensorBound bound, int64_t n)
{
  GtExtension constant = { n, 0, 0, n - 1, 0, bound != GTENSOR_BOUND_ZERO };
  GtExtension dct1 = { n, GT_MAX (2 * n - 2, 1), 0, 2 * n - 2, -1, 1 };
  GtExtension dst1 = { n, 2 * n + 2, -2, 2 * n, -1, -1 };
  GtExtension half_sample = { n, 2 * n, -1, 2 * n - 1, -1, bound == GTENSOR_BOUND_DCT2 ? 1 : -1 };
  GtExtension dft = { n, n, n, -n, 1, 1 };

  switch (bound)
    {
    case GTENSOR_BOUND_DCT1:
      return dct1;
    case GTENSOR_BOUND_DST1:
      return dst1;
    case GTENSOR_BOUND_DCT2:
    case GTENSOR_BOUND_DST2:
      return half_sample;
    case GTENSOR_BOUND_DFT:
      return dft;
    default:
      return constant;
    }
}

/* Maps a tap near the axis to a sample, and gives that sample's factor: 1, -1 or 0. */
#define GT_DEFINE_FOLD_NEAR(name, Index)                                                           \
  GT_INLINE Index name (GtExtension extension, Index tap, int *sign)                               \
  {                                                                                                \
    const Index last = (Index) extension.length - 1;                                               \
    const bool inside = (tap >= 0) & (tap <= last);                                                \
    Index image =                                                                                  \
        (tap < 0 ? (Index) extension.left : (Index) extension.right) + extension.slope * tap;      \
    Index sample = GT_CLAMP (image, 0, last);                                                      \
                                                                                                   \
    /* Only the zeros of dst1 land outside. */                                                     \
    *sign = inside ? 1 : sample == image ? extension.sign : 0;                                     \
    return inside ? tap : sample;                                                                  \
  }

GT_DEFINE_FOLD_NEAR (gt_fold_near32, int32_t)
GT_DEFINE_FOLD_NEAR (gt_fold_near64, int64_t)

/* The same for any tap. */
GT_INLINE int64_t
gt_fold (GtExtension extension, int64_t tap, int *sign)
{
  if (extension.period > 0 && (tap <= -extension.length || tap > 2 * extension.length - 2))
    {
      tap %= extension.period;
      tap += tap < 0 ? extension.period : 0;
    }
  return gt_fold_near64 (extension, tap, sign);
}

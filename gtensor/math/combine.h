/* Reducing a value into an element, in the element's own dtype. */

#pragma once

#include "gtensor/math/order.h"
#include "gtensor/math/real.h"

/* Integer sums wrap, a bool sum is an "or", and a NaN is both the minimum and the maximum. */
GT_INLINE void
gt_combine (GtensorDtype dtype, GtensorReduce reduce, void *element, const void *value)
{
  const int size = gt_dtype_size (dtype);
  const int64_t old_bits = gt_load_signed (size, element, 0),
                bits = gt_load_signed (size, value, 0);

  if (reduce != GTENSOR_REDUCE_SUM || dtype == GTENSOR_DTYPE_BOOL)
    {
      const int64_t old = GT_KEY (int64_t, dtype, old_bits), key = GT_KEY (int64_t, dtype, bits);
      const bool beats = reduce == GTENSOR_REDUCE_MIN ? key < old : key > old;
      const bool wins = GT_KEY_IS_NUMBER (int64_t, dtype, old)
                        & (beats | !GT_KEY_IS_NUMBER (int64_t, dtype, key));

      gt_store_bits (size, element, 0, wins ? bits : old_bits);
    }
  else if (dtype == GTENSOR_DTYPE_FLOAT32)
    *(float *) element += *(const float *) value;
  else if (gt_dtype_is_float (dtype))
    gt_store_real (dtype, element, 0,
                   gt_load_real (dtype, element, 0) + gt_load_real (dtype, value, 0));
  else
    gt_store_bits (size, element, 0, (int64_t) ((uint64_t) old_bits + (uint64_t) bits));
}

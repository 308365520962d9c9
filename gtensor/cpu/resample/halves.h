/* Weighted sums of bytes in 16 bits, with 8 on each side of the point. */

#pragma once

#include "gtensor/cpu/narrow.h"
#include "gtensor/plans/resample.h"

typedef GT_VECTOR (uint16_t, GT_VECTOR_BYTES / 2) GtHalves;

/* Its weights must also be from 0 to 1. */
GT_INLINE bool
gt_may_sum_bytes (const GtSeparablePlan *plan)
{
  return GT_CAN_PACK && plan->source_dtype == GTENSOR_DTYPE_UINT8
         && plan->target_dtype == GTENSOR_DTYPE_UINT8 && plan->fill == 0 && !plan->weighs_alpha;
}

GT_INLINE uint16_t
gt_fixed_weight (GtReal weight)
{
  return (uint16_t) GT_MIN ((int) (weight * 0x1p16F + 0.5F), UINT16_MAX);
}

#if GT_CAN_PACK
/* Rounds down. */
GT_INLINE GtHalves
gt_weigh_halves (GtHalves values, GtHalves fixed_weights)
{
  return (GtHalves) GT_X86 (mulhi_epu16) ((GtPacked) values, (GtPacked) fixed_weights);
}
#endif

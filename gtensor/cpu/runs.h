/* Converting short runs of elements between any dtype and the working precision. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/gtensor-enums.h"

/* `reals` is contiguous; `stride` is in elements. */
GT_DECLARE_HOT_REAL (void, gt_load_run, void *reals, GtensorDtype dtype, const void *source,
                     int64_t stride, int count);

/* Rounds as gt_store_rounded if `round`, otherwise casts as gt_store_real. */
GT_DECLARE_HOT_REAL (void, gt_store_run, const void *reals, GtensorDtype dtype, void *target,
                     int64_t stride, int count, bool round);

/* A hot file gets the copies that match it. */
#define gt_load_run GT_HOT_REAL (gt_load_run)
#define gt_store_run GT_HOT_REAL (gt_store_run)

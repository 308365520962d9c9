/* Copying between strided tensors on one device. */

#pragma once

#include "gtensor/math/dtype.h"
#include "gtensor/math/loop.h"

enum
{
  GT_COPY_TARGET,
  GT_COPY_SOURCE,
};

/* The loop has at least one axis and one step. The operands do not overlap. */
typedef struct
{
  void *target;
  const void *source; /* NULL to repeat `constant` */
  GtElement constant;
  GtensorDtype target_dtype;
  GtensorDtype source_dtype;
  bool round; /* as gt_store_rounded, for a float source; otherwise a cast */
  GtLoop loop;
} GtCopyPlan;

#define GT_COPY_KERNELS(X) X (copy, GtCopyPlan)

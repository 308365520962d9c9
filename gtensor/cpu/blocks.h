/* Copying and casting small blocks of elements. */

#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/plans/copy.h"

/* Strides are in bytes. */
typedef struct
{
  char *data;
  int64_t down, across;
} GtMatrix;

typedef struct
{
  GtMatrix target, source;
  int64_t rows, columns;
} GtBlock;

/* Copies things of `size` bytes, such as elements or pixels. */
GT_DECLARE_HOT (void, gt_copy_block, const GtBlock *block, int64_t size);
GT_DECLARE_HOT (void, gt_copy_row, int64_t size, char *target, int64_t to, const char *source,
                int64_t from, int64_t count);

/* The source's rows are dense. */
GT_DECLARE_HOT (void, gt_cast_block, const GtBlock *block, const GtCopyPlan *plan);

/* A hot file gets the copy that matches it. */
#define gt_copy_row GT_HOT (gt_copy_row)

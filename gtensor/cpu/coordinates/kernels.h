/* Every coordinate kernel is compiled once per instruction set. */

#pragma once

#include "gtensor/cpu/flags.h"
#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/plans/coordinates.h"

#define GT_DECLARE_KERNEL(name, Plan)                                                              \
  GT_DECLARE_HOT (void, gt_cpu_##name, GtContext *context, const Plan *plan);
GT_COORDINATE_KERNELS (GT_DECLARE_KERNEL)
#undef GT_DECLARE_KERNEL

/* Rows go through a kernel's stages in runs, and to threads in grains. */
#define GT_ROW_RUN 256
#define GT_ROW_GRAIN 4096

/* How many rows ahead random accesses are prefetched. */
#define GT_ROWS_AHEAD 64

#define GT_FOR_RUNS(start, count, begin, end)                                                      \
  for (int64_t start = (begin), count; (count = GT_MIN ((end) -start, GT_ROW_RUN)) > 0;            \
       start += count)

/* A run of rows, column by column, so that loops over rows vectorise at any width. */
typedef uint64_t GtColumns[GT_MAX_WIDTH][GT_ROW_RUN] GT_ALIGNED;

GT_DECLARE_HOT (void, gt_load_columns, GtColumns columns, const GtRows *rows, int64_t start,
                int count);

GT_DECLARE_HOT (void, gt_tag_columns, uint64_t *tags, const GtTable *table, GtColumns columns,
                int count);

GT_DECLARE_HOT (void, gt_find_homes, uint32_t *homes, const GtTable *table, const uint64_t *tags,
                int count);

GT_INLINE void
gt_prefetch_row (const GtRows *rows, int64_t row)
{
  __builtin_prefetch ((char *) rows->data + row * rows->row_stride * gt_dtype_size (rows->dtype));
}

GT_INLINE bool
gt_rows_are_packed (const GtRows *rows)
{
  return (rows->width == 1 || rows->column_stride == 1) && rows->row_stride == rows->width;
}

GT_INLINE bool
gt_has_absent (const uint8_t *present, int64_t start, int64_t count)
{
  return present && memchr (present + start, false, count);
}

/* Inserting */

GT_DECLARE_HOT (void, gt_claim_cells, GtContext *context, const GtInsertPlan *plan);
GT_DECLARE_HOT (void, gt_number_cells, GtContext *context, const GtInsertPlan *plan);

/* `won` has a bit for each input of a run. */
GT_INLINE void
gt_mark_winners (const GtInsertPlan *plan, int64_t start, const uint32_t *won)
{
  for (int word = 0; word < GT_ROW_RUN / GT_MARKS_PER_WORD; word++)
    if (won[word])
      gt_atomic_flip (&plan->marks[start / GT_MARKS_PER_WORD + word].bits, won[word]);
}

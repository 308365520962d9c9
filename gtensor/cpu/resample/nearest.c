/* Axis-aligned resampling at order 0, which copies bits. */

#include "gtensor/cpu/resample/nearest.h"

#include "gtensor/cpu/parallel.h"

enum
{
  GRAIN_BYTES = 1 << 17,
};

#define COMMON_PIXEL_BYTES(X) X (1) X (2) X (3) X (4) X (6) X (8) X (12) X (16)

GT_INLINE void
pick_items (size_t bytes, char *restrict target, const char *source, const int64_t *starts,
            int64_t count)
{
#pragma GCC unroll 4
  for (int64_t x = 0; x < count; x++)
    memcpy (target + x * bytes, source + starts[x] * bytes, bytes);
}

static void
pick_columns (const GtWeightTable *columns, size_t bytes, char *target, const char *source)
{
#define PICK_IF(size)                                                                              \
  if (bytes == (size))                                                                             \
    pick_items (size, target, source, columns->starts, columns->target_length);                    \
  else
  COMMON_PIXEL_BYTES (PICK_IF)
  pick_items (bytes, target, source, columns->starts, columns->target_length);
#undef PICK_IF
}

static void
pick_rows (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtSeparablePlan *plan = data;
  const int size = gt_dtype_size (plan->source_dtype);
  const size_t item = plan->inner * size;
  const char *last_source = NULL, *last_target = NULL;

  for (int64_t index = begin; index < end; index++)
    {
      const GtOutputRow row = gt_output_row (plan, index);
      char *target = (char *) plan->target + row.target * size;
      int64_t offset;

      gt_row_term (plan, &row, 0, 0, &offset);
      const char *source = (const char *) plan->source + offset * size;

      if (plan->columns.taps == 0)
        memcpy (target, source, item);
      else if (source == last_source)
        memcpy (target, last_target, item * plan->columns.target_length);
      else
        pick_columns (&plan->columns, item, target, source);
      last_source = source;
      last_target = target;
    }
}

void
gt_pick_rows (GtContext *context, const GtSeparablePlan *plan)
{
  const int64_t bytes =
      plan->columns.target_length * plan->inner * gt_dtype_size (plan->source_dtype);

  gt_parallel_for (context, gt_count_output_rows (plan), gt_ceil_div (GRAIN_BYTES, bytes + 64),
                   pick_rows, plan);
}

/* Loading, hashing and scaling rows. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/lattice.h"

GT_INLINE void
load_contiguous (GtColumns columns, GtensorDtype dtype, int width, const void *data, int64_t start,
                 int count)
{
  const void *first = (const char *) data + start * width * gt_dtype_size (dtype);

#pragma omp simd
  for (int64_t i = 0; i < count; i++)
    GT_UNROLLED_FOR (column, width)
      columns[column][i] = gt_load_whole (dtype, first, i * width + column);

  /* The next run arrives while this one is worked on. */
  const int64_t size = count * width * gt_dtype_size (dtype);
  for (int64_t byte = size; byte < 2 * size; byte += GT_CACHE_LINE)
    __builtin_prefetch ((const char *) first + byte);
}

GT_INLINE void
load_columns (GtColumns columns, GtensorDtype dtype, const GtRows *rows, int64_t start, int count)
{
  const GtRows source = *rows;
  const bool tuned =
      (dtype == GTENSOR_DTYPE_INT32 || dtype == GTENSOR_DTYPE_INT64) && gt_rows_are_packed (rows);

  if (tuned && source.width == 2)
    load_contiguous (columns, dtype, 2, source.data, start, count);
  else if (tuned && source.width == 3)
    load_contiguous (columns, dtype, 3, source.data, start, count);
  else if (tuned && source.width == 4)
    load_contiguous (columns, dtype, 4, source.data, start, count);
  else if (source.row_stride == 1)
    for (int column = 0; column < source.width; column++)
      GT_SIMD_FOR (i, count)
        columns[column][i] =
            gt_load_whole (dtype, source.data, column * source.column_stride + start + i);
  else
    for (int column = 0; column < source.width; column++)
      for (int i = 0; i < count; i++)
        columns[column][i] =
            gt_load_whole (dtype, source.data, gt_rows_index (&source, start + i, column));
}

void
GT_HOT (gt_load_columns) (GtColumns columns, const GtRows *rows, int64_t start, int count)
{
#define LOAD_IF(name, Type, lowest, highest)                                                       \
  if (rows->dtype == (name))                                                                       \
    load_columns (columns, name, rows, start, count);
  GT_INTEGER_DTYPES (LOAD_IF)
#undef LOAD_IF
}

GT_INLINE void
tag_columns (uint64_t *tags, const GtTable *shared, bool packed, GtColumns columns, int count)
{
  const GtTable table = *shared;

  memset (tags, 0, count * sizeof *tags);
  for (int column = 0; column < table.keys.width; column++)
    GT_SIMD_FOR (i, count)
      tags[i] = gt_tag_add (&table, packed, tags[i], column, columns[column][i]);
  GT_SIMD_FOR (i, count)
    tags[i] = gt_tag_finish (&table, packed, tags[i]);
}

void
GT_HOT (gt_tag_columns) (uint64_t *tags, const GtTable *table, GtColumns columns, int count)
{
  if (table->packed)
    tag_columns (tags, table, true, columns, count);
  else
    tag_columns (tags, table, false, columns, count);
}

/* Prefetches the first buckets, and pads the homes so that the others can be prefetched blindly. */
void
GT_HOT (gt_find_homes) (uint32_t *homes, const GtTable *table, const uint64_t *tags, int count)
{
  const GtTable sized = { .n_slots = table->n_slots };

  GT_SIMD_FOR (i, count)
    homes[i] = gt_table_home (&sized, tags[i]);
  memset (&homes[count], 0, GT_ROWS_AHEAD * sizeof *homes);
  for (int i = 0; i < GT_ROWS_AHEAD; i++)
    __builtin_prefetch (&table->slots[homes[i]]);
}

GT_INLINE void
hash_run (uint32_t *hashes, GtColumns columns, int width, int size, uint32_t seed, int count)
{
  uint32_t tails[GT_ROW_RUN] GT_ALIGNED = { 0 };

  GT_SIMD_FOR (i, count)
    hashes[i] = seed;
  for (int column = 0; column < width; column++)
    GT_SIMD_FOR (i, count)
      gt_murmur_add_column (&hashes[i], &tails[i], columns[column][i], size, column * size);
  GT_SIMD_FOR (i, count)
    hashes[i] = gt_murmur_finish (hashes[i], tails[i], width * size);
}

static void
hash_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtHashPlan *plan = data;
  const int size = gt_dtype_size (plan->rows.dtype), width = plan->rows.width;
  GtColumns columns;

  GT_FOR_RUNS (start, count, begin, end)
    {
      GT_HOT (gt_load_columns) (columns, &plan->rows, start, count);
      if (size == 8)
        hash_run (plan->hashes + start, columns, width, 8, plan->seed, count);
      else if (size == 4)
        hash_run (plan->hashes + start, columns, width, 4, plan->seed, count);
      else
        hash_run (plan->hashes + start, columns, width, size == 1 ? 1 : 2, plan->seed, count);
    }
}

void
GT_HOT (gt_cpu_hash_rows) (GtContext *context, const GtHashPlan *plan)
{
  gt_parallel_for (context, plan->rows.count, 4 * GT_ROW_GRAIN, hash_piece, plan);
}

GT_DEFINE_STEP_KERNEL (GT_HOT (gt_cpu_scale_rows), GtScalePlan, gt_scale_row, plan->result.count,
                       GT_ROW_GRAIN)

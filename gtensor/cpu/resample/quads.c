/* Axis-aligned resampling of pixels with three or four channels, which are small vectors themselves
 * and so need no shuffles. */

#include "gtensor/cpu/resample/quads.h"

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/rgba.h"
#include "gtensor/cpu/resample/rows.h"

enum
{
  ROWS = 4,    /* that share the loads of the table */
  SPAN = 1024, /* the most source elements, or results, of a row at once */
  PITCH = SPAN + 2 * GT_LANES,
  GRAIN_ELEMENTS = 1 << 14,
};

typedef struct
{
  const GtSeparablePlan *plan;
  int64_t rows;
  int64_t chunk, chunks; /* the columns of one step */
} Resampling;

/* Some columns of ROWS rows. */
typedef struct
{
  GtReal spans[ROWS * PITCH], sums[ROWS * PITCH];
  int64_t lowest; /* the source column that the spans start with */
  int64_t first, stop;
} GT_ALIGNED Block;

/* A pixel of three channels spills into the next, which is written after it. */
GT_INLINE void
sum_pixels (const GtSeparablePlan *plan, int64_t taps, Block *block)
{
  static const GtReal zeros[ROWS * PITCH];
  const GtReal *weights = (const GtReal *) plan->columns.weights + block->first * taps;
  const GtReal *lost = plan->fill != 0 ? plan->columns.lost : NULL;
  const int64_t *starts = plan->columns.starts, lowest = block->lowest, stop = block->stop,
                inner = plan->inner;
  GtReal *sums = block->sums;

  for (int64_t x = block->first; x < stop; x++, weights += taps, sums += inner)
    {
      const GtReal *samples = block->spans + (starts[x] - lowest) * inner;
      GtQuad totals[ROWS];

      GT_UNROLLED_FOR (r, ROWS)
        totals[r] = (GtQuad){ 0 } + (lost ? gt_lost_fill (plan, lost[x]) : 0);
      for (int64_t k = 0; k < taps; k++, samples += inner)
        {
          /* A NaN must not spread through a weight of 0. */
          const GtReal *safe = gt_load_bits (sizeof (GtReal), weights, k) ? samples : zeros;

          GT_UNROLLED_FOR (r, ROWS)
            totals[r] += weights[k] * *(const GtQuad *) (safe + r * PITCH);
        }
      GT_UNROLLED_FOR (r, ROWS)
        *(GtQuad *) (sums + r * PITCH) = totals[r];
    }
}

static void
resample_blocks (const void *data, int64_t begin, int64_t end, int worker)
{
  const Resampling *resampling = data;
  const GtSeparablePlan *plan = resampling->plan;
  const int64_t inner = plan->inner;
  GtRowSum rows[ROWS];
  Block block;

  memset (block.spans, 0, sizeof block.spans);
  for (int64_t step = begin; step < end; step++)
    {
      int64_t group = step;

      block.first = gt_take_digit (&group, resampling->chunks) * resampling->chunk;
      block.stop = GT_MIN (block.first + resampling->chunk, plan->columns.target_length);

      const GtColumnRange range = gt_columns_under (&plan->columns, block.first, block.stop);
      const int n_rows = (int) GT_MIN (resampling->rows - group * ROWS, ROWS);
      block.lowest = range.first;
      for (int r = 0; r < n_rows; r++)
        {
          if (step == begin || block.first == 0)
            gt_start_row_sum (plan, gt_output_row (plan, group * ROWS + r), &rows[r]);
          gt_sum_span (plan, &rows[r], range.first * inner, (int) (range.count * inner),
                       block.spans + r * PITCH);
        }

      if (plan->columns.taps == 2)
        sum_pixels (plan, 2, &block);
      else if (plan->columns.taps == 4)
        sum_pixels (plan, 4, &block);
      else
        sum_pixels (plan, plan->columns.taps, &block);

      const int count = (int) ((block.stop - block.first) * inner);
      for (int r = 0; r < n_rows; r++)
        {
          if (plan->weighs_alpha)
            gt_weigh_packed (plan->alpha, true, block.sums + r * PITCH, count);
          gt_store_row (plan, &rows[r].row, block.first * inner, count, block.sums + r * PITCH);
        }
    }
}

bool
gt_resample_quads (GtContext *context, const GtSeparablePlan *plan)
{
  const GtWeightTable *columns = &plan->columns;
  Resampling resampling = { .plan = plan, .rows = gt_count_output_rows (plan) };

  if (columns->taps == 0 || plan->inner < 3 || plan->inner > GT_RGBA)
    return false;

  resampling.chunk = GT_MIN (gt_columns_that_fit (plan, SPAN), SPAN / plan->inner);
  resampling.chunks = gt_ceil_div (columns->target_length, resampling.chunk);
  resampling.chunk = gt_ceil_div (columns->target_length, resampling.chunks);
  gt_parallel_for (context, gt_ceil_div (resampling.rows, ROWS) * resampling.chunks,
                   gt_ceil_div (GRAIN_ELEMENTS, ROWS * resampling.chunk * plan->inner),
                   resample_blocks, &resampling);
  return true;
}

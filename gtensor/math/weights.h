/* Weight tables for axis-aligned resampling, and the plain way to apply them. */

#pragma once

#include "gtensor/math/window.h"

/* Fills the table's entry for one output. */
GT_OUTLINE void
gt_tabulate_output (const GtTabulatePlan *plan, int64_t output)
{
  const GtWeightTable *table = &plan->table;
  const int64_t length = table->source_length;
  const double x = fma (plan->step, (double) output, plan->origin);
  const double radius = 0.5 * (plan->order + 1) * plan->stretch;
  const int64_t first = (int64_t) floor (x - radius) + 1;
  const int64_t count = (int64_t) ceil (2 * radius);
  const bool wraps = plan->extension.slope > 0;
  GtReal *weights = (GtReal *) table->weights + output * table->taps;
  double total = 0, lost = 0;
  int sign;

  int64_t start = wraps ? gt_fold (plan->extension, first, &sign) : length - table->taps;
  for (int64_t k = 0; k < count && !wraps; k++)
    {
      int64_t sample = gt_fold (plan->extension, first + k, &sign);
      start = GT_MIN (start, sample);
    }

  for (int64_t k = 0; k < table->taps; k++)
    weights[k] = 0;
  for (int64_t k = 0; k < count; k++)
    {
      double weight =
          count == 1 ? 1
                     : gt_spline_value (plan->order, (x - (double) (first + k)) / plan->stretch);
      int64_t place = gt_fold (plan->extension, first + k, &sign) - start;

      weights[place < 0 ? place + length : place] += (GtReal) (weight * sign);
      lost += weight * (1 - sign);
      total += weight;
    }

  for (int64_t k = 0; k < table->taps; k++)
    weights[k] = (GtReal) (weights[k] / total);
  table->starts[output] = start;
  ((GtReal *) table->lost)[output] = (GtReal) (lost / total);
}

/* One output's entry. An axis that is not there has one tap of weight 1. */
typedef struct
{
  const GtReal *weights;
  int64_t taps, start;
  GtReal lost;
} GtEntry;

GT_INLINE GtEntry
gt_entry (const GtWeightTable *table, int64_t output)
{
  GtEntry entry = { NULL, 1, 0, 0 };

  if (table->taps > 0)
    {
      entry.weights = (const GtReal *) table->weights + output * table->taps;
      entry.taps = table->taps;
      entry.start = table->starts[output];
      entry.lost = ((const GtReal *) table->lost)[output];
    }
  return entry;
}

/* One row of a separable plan's target, and the source rows that it is a sum of. */
typedef struct
{
  int64_t target, source;
  GtEntry plane, row;
} GtOutputRow;

GT_INLINE int64_t
gt_count_output_rows (const GtSeparablePlan *plan)
{
  return gt_loop_size (&plan->outer) * plan->planes.target_length * plan->rows.target_length;
}

GT_INLINE GtOutputRow
gt_output_row (const GtSeparablePlan *plan, int64_t index)
{
  int64_t offsets[GT_LOOP_OPERANDS];
  const int64_t y = gt_take_digit (&index, plan->rows.target_length);
  const int64_t z = gt_take_digit (&index, plan->planes.target_length);

  gt_loop_offsets (&plan->outer, plan->outer.rank, index, offsets);
  GtOutputRow row = {
    offsets[GT_TARGET] + z * plan->planes.target_stride + y * plan->rows.target_stride,
    offsets[GT_SOURCE],
    gt_entry (&plan->planes, z),
    gt_entry (&plan->rows, y),
  };
  return row;
}

GT_INLINE int64_t
gt_entry_offset (const GtWeightTable *table, const GtEntry *entry, int64_t k)
{
  int64_t sample = entry->start + k;

  return (sample < table->source_length ? sample : sample - table->source_length)
         * table->source_stride;
}

/* The weight and offset of source row `term` of an output row's plane.taps * row.taps. */
GT_INLINE GtReal
gt_row_term (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t term, int64_t *offset)
{
  const int64_t y = gt_take_digit (&term, row->row.taps), z = term;

  *offset = row->source + gt_entry_offset (&plan->planes, &row->plane, z)
            + gt_entry_offset (&plan->rows, &row->row, y);
  return (row->plane.weights ? row->plane.weights[z] : 1)
         * (row->row.weights ? row->row.weights[y] : 1);
}

GT_INLINE GtReal
gt_lost_fill (const GtSeparablePlan *plan, GtReal lost)
{
  return gt_fill_share (0, (GtReal) plan->fill, lost, 0);
}

GT_INLINE GtReal
gt_row_fill (const GtSeparablePlan *plan, const GtOutputRow *row)
{
  return gt_lost_fill (plan, gt_combine_lost (row->plane.lost, row->row.lost));
}

/* Computes element `i` of a row, in a plan with no columns. */
GT_INLINE void
gt_resample_element (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t i)
{
  GtReal sum = gt_row_fill (plan, row);

  for (int64_t term = 0; term < row->plane.taps * row->row.taps; term++)
    {
      int64_t offset;
      GtReal weight = gt_row_term (plan, row, term, &offset);

      if (weight != 0)
        sum += weight * gt_load_real (plan->source_dtype, plan->source, offset + i);
    }
  gt_store_rounded (plan->target_dtype, plan->target, row->target + i, sum);
}

/* How many output columns at most span no more than `capacity` source elements. */
GT_INLINE int64_t
gt_columns_that_fit (const GtSeparablePlan *plan, int64_t capacity)
{
  int64_t spare = capacity / plan->inner - plan->columns.taps - 2;
  double fit = 1 + (double) GT_MAX (spare, 0) / GT_MAX (plan->column_step, 0x1p-20);

  return (int64_t) GT_MIN (fit, (double) plan->columns.target_length);
}

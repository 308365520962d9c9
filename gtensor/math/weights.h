/* Weight tables for axis-aligned resampling, and the plain way to apply them. */

#pragma once

#include "gtensor/math/window.h"
#include "gtensor/plans/context.h"

GT_INLINE bool
gt_table_wraps (const GtWeightTable *table)
{
  return table->extension.slope > 0;
}

/* The samples under one output's spline, before the bound maps them. */
typedef struct
{
  int64_t first, count;
  double lead; /* from the first to the output */
  double inverse_stretch;
  bool inside;
} GtFootprint;

GT_INLINE double
gt_output_position (const GtWeightTable *table, double output)
{
  return fma (table->step, output, table->origin);
}

GT_INLINE double
gt_spline_radius (const GtWeightTable *table)
{
  return 0.5 * (table->order + 1) * table->stretch;
}

/* The first sample under a spline at `x`. */
GT_INLINE double
gt_first_under (double x, double radius)
{
  return floor (x - radius) + 1;
}

GT_INLINE GtFootprint
gt_footprint (const GtWeightTable *table, int64_t output)
{
  const double x = gt_output_position (table, (double) output);
  const double radius = gt_spline_radius (table), first = gt_first_under (x, radius);
  GtFootprint footprint = { (int64_t) first, (int64_t) ceil (2 * radius), x - first,
                            1 / table->stretch, false };

  footprint.inside =
      footprint.first >= 0 && footprint.first + footprint.count <= table->extension.length;
  return footprint;
}

GT_OUTLINE GtReal
gt_high_spline_value (int order, double x)
{
  return order == 3 ? gt_spline_value (3, x) : gt_spline_value (order, x);
}

/* The weight of a footprint's sample, before they are normalised. */
GT_INLINE GtReal
gt_footprint_weight (int order, const GtFootprint *footprint, int64_t k)
{
  const double x = (footprint->lead - (double) k) * footprint->inverse_stretch;

  if (order > 1)
    return gt_high_spline_value (order, x);
  return order == 0 ? 1 : (GtReal) GT_MAX (1 - fabs (x), 0);
}

/* Fills the entry of an output whose footprint the bound has to map. */
GT_OUTLINE void
gt_tabulate_border (const GtWeightTable *table, GtFootprint footprint, double scale, int64_t output)
{
  const GtExtension extension = table->extension;
  const bool wraps = gt_table_wraps (table);
  GtReal *weights = (GtReal *) table->weights + output * table->taps;
  int64_t start = wraps ? footprint.first : extension.length - table->taps;
  double lost = 0;
  int sign;

  GT_ROLLED
  for (int64_t k = 0; k < footprint.count && !wraps; k++)
    {
      const int64_t sample = gt_fold (extension, footprint.first + k, &sign);
      start = GT_MIN (start, sample);
    }

  for (int64_t k = 0; k < table->taps; k++)
    weights[k] = 0;
  GT_ROLLED
  for (int64_t k = 0; k < footprint.count; k++)
    {
      const double weight = gt_footprint_weight (table->order, &footprint, k) * scale;
      const int64_t sample = gt_fold (extension, wraps ? k : footprint.first + k, &sign);

      weights[wraps ? sample : sample - start] += (GtReal) (weight * sign);
      lost += weight * (1 - sign);
    }
  table->starts[output] = start;
  ((GtReal *) table->lost)[output] = (GtReal) lost;
}

GT_INLINE void
gt_tabulate_output (const GtWeightTable *table, int64_t output)
{
  const GtFootprint footprint = gt_footprint (table, output);
  GtReal *weights = (GtReal *) table->weights + output * table->taps;
  double total = 0;

  GT_ROLLED
  for (int64_t k = 0; k < footprint.count; k++)
    total += gt_footprint_weight (table->order, &footprint, k);

  const double scale = 1 / total;
  if (!footprint.inside)
    {
      gt_tabulate_border (table, footprint, scale, output);
      return;
    }

  GT_ROLLED
  for (int64_t k = 0; k < footprint.count; k++)
    weights[k] = (GtReal) (gt_footprint_weight (table->order, &footprint, k) * scale);
  table->starts[output] = footprint.first;
  ((GtReal *) table->lost)[output] = 0;
}

GT_INLINE int64_t
gt_table_entries (const GtWeightTable *table)
{
  return table->taps > 0 ? table->target_length : 0;
}

GT_INLINE int64_t
gt_count_entries (const GtSeparablePlan *plan)
{
  return gt_table_entries (&plan->columns) + gt_table_entries (&plan->rows)
         + gt_table_entries (&plan->planes);
}

/* Fills one of the entries of all three tables. */
GT_INLINE void
gt_tabulate_entry (const GtSeparablePlan *plan, int64_t entry)
{
  const int64_t row = entry - gt_table_entries (&plan->columns);
  const int64_t plane = row - gt_table_entries (&plan->rows);

  gt_tabulate_output (row < 0     ? &plan->columns
                      : plane < 0 ? &plan->rows
                                  : &plan->planes,
                      row < 0     ? entry
                      : plane < 0 ? row
                                  : plane);
}

/* One block holds all tables, since each allocation costs a GPU microseconds. It is returned, and
 * starts with `spare` bytes, a multiple of 8. NULL if memory ran out. */
static inline void *
gt_allocate_tables (GtContext *context, GtSeparablePlan *plan, int64_t spare)
{
  GtWeightTable *tables[] = { &plan->columns, &plan->rows, &plan->planes };
  double bytes = (double) spare;

  for (int i = 0; i < 3; i++)
    bytes += (double) tables[i]->target_length
             * (sizeof (int64_t) + ((double) tables[i]->taps + 1) * sizeof (GtReal));

  char *block = (char *) context->allocate (context, (size_t) GT_MIN (bytes, 0x1p62));
  if (!block)
    return NULL;

  int64_t *starts = (int64_t *) (block + spare);
  for (int i = 0; i < 3; starts += tables[i++]->target_length)
    tables[i]->starts = starts;

  GtReal *reals = (GtReal *) starts;
  for (int i = 0; i < 3; i++)
    {
      tables[i]->lost = reals;
      tables[i]->weights = reals + tables[i]->target_length;
      reals += tables[i]->target_length * (tables[i]->taps + 1);
    }
  return block;
}

/* The sample that a start, or a tap after it, stands for. */
GT_INLINE int64_t
gt_wrap_sample (const GtWeightTable *table, int64_t sample)
{
  const int64_t length = table->extension.length;

  if (sample >= 0 && sample < length)
    return sample;

  int64_t distance = sample < 0 ? -1 - sample : sample;
  const int64_t rest = gt_take_digit (&distance, length);
  return sample < 0 ? length - 1 - rest : rest;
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
  return gt_wrap_sample (table, entry->start + k) * table->source_stride;
}

GT_INLINE GtReal
gt_entry_weight (const GtEntry *entry, int64_t k)
{
  return entry->weights ? entry->weights[k] : 1;
}

/* The weight and offset of the source row at taps `z` and `y` of an output row. */
GT_INLINE GtReal
gt_row_term (const GtSeparablePlan *plan, const GtOutputRow *row, int64_t z, int64_t y,
             int64_t *offset)
{
  *offset = row->source + gt_entry_offset (&plan->planes, &row->plane, z)
            + gt_entry_offset (&plan->rows, &row->row, y);
  return gt_entry_weight (&row->plane, z) * gt_entry_weight (&row->row, y);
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

  GT_ROLLED
  for (int64_t z = 0; z < row->plane.taps; z++)
    for (int64_t y = 0; y < row->row.taps; y++)
      {
        int64_t offset;
        GtReal weight = gt_row_term (plan, row, z, y, &offset);
        GtReal value = gt_load_real (plan->source_dtype, plan->source, offset + i);

        sum += weight != 0 ? weight * value : 0;
      }
  gt_store_rounded (plan->target_dtype, plan->target, row->target + i, sum);
}

/* Rows that follow each other with no gaps can be the columns of longer ones. */
static inline GtSeparablePlan
gt_with_rows_as_columns (GtSeparablePlan plan)
{
  if (plan.columns.taps == 0 && plan.rows.source_stride == plan.inner
      && plan.rows.target_stride == plan.inner)
    {
      const GtWeightTable absent = plan.columns;

      plan.columns = plan.rows;
      plan.rows = plan.planes;
      plan.planes = absent;
    }
  return plan;
}

/* How many output columns at most span no more than `capacity` source elements. */
GT_INLINE int64_t
gt_columns_that_fit (const GtSeparablePlan *plan, int64_t capacity)
{
  int64_t spare = capacity / plan->inner - plan->columns.taps - 2;
  double fit = 1 + (double) GT_MAX (spare, 0) / GT_MAX (fabs (plan->columns.step), 0x1p-20);

  return (int64_t) GT_MIN (fit, (double) plan->columns.target_length);
}

/* Single steps of the kernels that derive coordinates from coordinates, and from points. */

#pragma once

#include "gtensor/math/loop.h"
#include "gtensor/math/real.h"
#include "gtensor/plans/coordinates.h"

GT_INLINE void
gt_strike_row (const GtStrikePlan *plan, int64_t i)
{
  if (plan->rows[i] >= 0 && plan->mask[plan->rows[i]])
    plan->mask[plan->rows[i]] = false;
}

/* For the marked position that has `rank` marks before it. */
GT_INLINE void
gt_list_marked (const GtListPlan *plan, uint32_t position, uint32_t rank)
{
  plan->columns[rank] = (int32_t) (position % (uint32_t) plan->line_length);
  if (plan->table)
    plan->entries[rank] = plan->table[position];
  else
    gt_rows_copy (&plan->kept, rank, &plan->rows, position);
}

GT_INLINE void
gt_list_start (const GtListPlan *plan, int64_t line)
{
  const uint32_t position = (uint32_t) (line * plan->line_length);

  plan->starts[line] = gt_marks_rank (plan->marks[position / GT_MARKS_PER_WORD], position);
}

GT_INLINE bool
gt_window_admits (const GtWindow *window, uint64_t query, uint32_t remainder)
{
  return (query - window->first <= window->span) & (remainder == window->phase);
}

GT_INLINE uint64_t
gt_query_base (const GtLookUpPlan *plan, int column, uint64_t query, uint32_t *remainder)
{
  const uint32_t stride = plan->strides[column];
  const uint64_t base =
      plan->divide ? gt_floor_divide (plan->queries.dtype, query, stride) : query * stride;

  *remainder = plan->divide ? (uint32_t) (query - base * stride) : 0;
  return base;
}

GT_INLINE void
gt_scale_row (const GtScalePlan *plan, int64_t to)
{
  int64_t from = to;
  const int64_t offset = plan->offsets ? gt_take_digit (&from, plan->n_offsets) : 0;

  for (int column = 0; column < plan->rows.width; column++)
    {
      const uint64_t value = gt_rows_get (&plan->rows, from, column);
      const uint32_t stride = plan->strides[column];

      gt_rows_set (&plan->result, to, column,
                   plan->offsets
                       ? value * stride + plan->offsets[offset * plan->rows.width + column]
                       : gt_floor_divide (plan->rows.dtype, value, stride));
    }
}

GT_INLINE double
gt_point_value (const GtPointAxis *axis, int64_t point)
{
  if (axis->dtype == GTENSOR_DTYPE_FLOAT32)
    return ((const float *) axis->data)[point * axis->stride];
  return gt_load_real (axis->dtype, axis->data, point * axis->stride);
}

GT_INLINE double
gt_lattice_position (const GtPointAxis *axis, double value)
{
  return (value - axis->origin) / axis->size - axis->shift;
}

/* Whether the cell of a position is one of `dtype`, which is int32 or int64. */
GT_INLINE bool
gt_cell_fits (GtensorDtype dtype, double position)
{
  const double lowest = gt_dtype_lowest (dtype);

  return (position >= lowest) & (position < -lowest);
}

GT_INLINE void
gt_quantize_point (const GtQuantizePlan *plan, int width, int64_t point)
{
  double values[GT_MAX_WIDTH] = { 0 };
  bool finite = true, fits = true;

  GT_FOR_COLUMNS (column, width)
    values[column] = gt_point_value (&plan->points.axes[column], point);
  GT_FOR_COLUMNS (column, width)
    {
      const double value = values[column];
      const double position = gt_lattice_position (&plan->points.axes[column], value);
      const double cell = floor (position);

      finite &= isfinite (value) && (column > 0 || !plan->points.batched || cell == position);
      fits &= gt_cell_fits (plan->cells.dtype, position);
      gt_rows_set (&plan->cells, point, column, fits ? (int64_t) cell : 0);
    }

  plan->present[point] = finite && fits;
  if (finite && !fits && gt_atomic_load (plan->too_far) > (uint64_t) point)
    gt_atomic_lower (plan->too_far, point);
}

GT_INLINE void
gt_center_row (const GtCenterPlan *plan, int64_t row)
{
  const int first = plan->lattice.batched, dimensions = plan->cells.width - first;

  for (int i = 0; i < dimensions; i++)
    {
      const GtPointAxis *axis = &plan->lattice.axes[first + i];
      const double cell = (double) (int64_t) gt_rows_get (&plan->cells, row, first + i);

      gt_store_real (plan->dtype, plan->centers, row * dimensions + i,
                     axis->origin + (cell + 0.5) * axis->size);
    }
}

/* Corners are numbered with the last axis in the lowest bit. */
GT_INLINE double
gt_corner_weight (const double *fractions, int dimensions, int corner)
{
  double weight = 1;

  GT_FOR_COLUMNS (i, dimensions)
    weight *= corner >> (dimensions - 1 - i) & 1 ? fractions[i] : 1 - fractions[i];
  return weight;
}

GT_INLINE void
gt_weigh_point (const GtCornerPlan *plan, int dimensions, int64_t point)
{
  const int64_t count = plan->points.count;
  const bool present = plan->present[point];
  double fractions[GT_MAX_WIDTH] = { 0 }, sum = 0;

  GT_FOR_COLUMNS (i, dimensions)
    {
      const GtPointAxis *axis = &plan->points.axes[plan->points.batched + i];
      const double position = gt_lattice_position (axis, gt_point_value (axis, point));
      fractions[i] = position - floor (position);
    }

  for (int corner = 0; plan->normalize && corner < 1 << dimensions; corner++)
    sum += gt_corner_weight (fractions, dimensions, corner)
           * (plan->corners[corner * count + point] >= 0);

  const double scale = sum > 0 ? 1 / GT_MAX (sum, 0x1p-1022) : 1;
  GT_UNROLLED_FOR (corner, 1 << dimensions)
    {
      const double weight = present ? gt_corner_weight (fractions, dimensions, corner) * scale : 0;
      const int64_t at = corner * count + point;

      /* A feature that is not finite must not reach a point that gives it no weight. */
      if (weight == 0)
        plan->corners[at] = -1;
      if (plan->dtype == GTENSOR_DTYPE_FLOAT32)
        ((float *) plan->weights)[at] = (float) weight;
      else
        ((double *) plan->weights)[at] = weight;
    }
}

/* The first stage of a run: the cells and fractions of its points. */

#include "gtensor/cpu/resample/run.h"

/* The part of a run that lies in one row of points. Loops over it overshoot into the next. */
typedef struct
{
  int first, count;
  int64_t index[GT_TUNED_RANK];
} Row;

GT_INLINE Row
first_row (const GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t room =
      plan->source == GT_POINTS_GRID ? GT_RUN : plan->points.shape[2] - run->index[2];

  return (
      Row){ 0, (int) GT_MIN (run->count, room), { run->index[0], run->index[1], run->index[2] } };
}

GT_INLINE Row
next_row (const GtRun *run, Row row)
{
  const int first = row.first + row.count;

  return (Row){ first,
                (int) GT_MIN (run->count - first, run->walk->plan->points.shape[2]),
                { row.index[0], row.index[1] + 1, 0 } };
}

/* By component. */
typedef union
{
  GtPerPoint reals[GT_TUNED_RANK] GT_ALIGNED;
  double doubles[GT_TUNED_RANK][GT_RUN_PITCH];
} Coordinates;

GT_INLINE int32_t
split_point (const void *coordinates, int i, int parity, bool in_doubles, GtReal *fraction)
{
  if (in_doubles)
    return gt_narrow_double (gt_split_double (((const double *) coordinates)[i], parity, fraction));
  return gt_narrow_real (gt_split_real (((const GtReal *) coordinates)[i], parity, fraction));
}

GT_INLINE void
split_row (GtRun *run, const Row *row, int d, const Coordinates *coordinates, bool in_doubles)
{
  const GtSampleAxis *axis = &run->walk->plan->axes[d];
  const bool displaced = run->walk->plan->source == GT_POINTS_DISPLACED;
  const int32_t origin = axis->lead + (displaced ? (int32_t) row->index[axis->own_loop] : 0);
  const int32_t ramp = displaced && axis->own_loop == GT_TUNED_RANK - 1 ? -1 : 0;
  const void *x = in_doubles ? (const void *) &coordinates->doubles[axis->component][row->first]
                             : (const void *) &coordinates->reals[axis->component][row->first];
  const int padded = gt_padded (row->count);
  int32_t *cells = &run->cells[d][row->first];
  GtReal *fractions = &run->fractions[d][row->first];

  if (axis->order % 2)
    GT_SIMD_FOR (i, padded)
      cells[i] = origin + (i & ramp) + split_point (x, i, 1, in_doubles, &fractions[i]);
  else
    GT_SIMD_FOR (i, padded)
      cells[i] = origin + (i & ramp) + split_point (x, i, 0, in_doubles, &fractions[i]);
}

/* Matrices */

enum
{
  ENTRIES = GT_TUNED_RANK + 1, /* in a row of a matrix */
};

typedef GT_VECTOR (GtReal, GT_INT_LANES) Fractions;

/* Fixed-point coordinates along a row, in three parts that fit 32-bit lanes. */
typedef struct
{
  GtUints parts[3];
  uint32_t steps[3];
} Ramp;

GT_INLINE Ramp
start_ramp (int64_t origin, int64_t step)
{
  _Static_assert(GT_RUN <= 256, "the middle part would overflow");
  const int shifts[] = { 0, 16, GT_FIXED_BITS };
  const uint32_t masks[] = { 0xffff, 0xffffff, UINT32_MAX };
  GtUints lanes;
  Ramp ramp;

  GT_UNROLLED_FOR (i, GT_INT_LANES)
    lanes[i] = i;
  GT_UNROLLED_FOR (k, 3)
    {
      const uint32_t part_step = (uint32_t) (step >> shifts[k]) & masks[k];

      ramp.parts[k] = ((uint32_t) (origin >> shifts[k]) & masks[k]) + lanes * part_step;
      ramp.steps[k] = part_step * GT_INT_LANES;
    }
  return ramp;
}

/* gt_split_fixed of the next vector of points. */
GT_INLINE GtUints
climb_ramp (Ramp *ramp, Fractions *fractions)
{
  const GtUints middle = ramp->parts[1] + (ramp->parts[0] >> 16);
  const GtUints cells = ramp->parts[2] + (middle >> 24);

  *fractions = __builtin_convertvector((GtInts) (middle & 0xffffff), Fractions) * (GtReal) 0x1p-24;
  GT_UNROLLED_FOR (k, 3)
    ramp->parts[k] += ramp->steps[k];
  return cells;
}

GT_INLINE void
locate_fixed (GtRun *run, int axes, const GtMatrixEntry *matrix)
{
  for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
    {
      Ramp ramps[GT_TUNED_RANK];

      GT_UNROLLED_FOR (d, axes)
        ramps[d] = start_ramp (gt_apply_fixed (matrix + d * ENTRIES, GT_TUNED_RANK, row.index),
                               matrix[d * ENTRIES + GT_TUNED_RANK - 1].fixed);
      for (int i = row.first; i < row.first + row.count; i += GT_INT_LANES)
        GT_UNROLLED_FOR (d, axes)
          *(GtUints *) &run->cells[d][i] =
              climb_ramp (&ramps[d], (Fractions *) &run->fractions[d][i]);
    }
}

GT_INLINE bool
weigh_inner_row (GtRun *run, int rank, bool linear)
{
  const GtSamplePlan *plan = run->walk->plan;
  const GtMatrixEntry *row = gt_matrix (plan, run->offsets[GT_SAMPLE_COORDINATES]);
  const int padded = gt_padded (run->count);
  Ramp ramps[GT_TUNED_RANK];
  uint32_t strides[GT_TUNED_RANK];
  GtReal unused;

  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const int64_t origin = gt_apply_fixed (row + d * ENTRIES, GT_TUNED_RANK, run->index);
      const int64_t step = row[d * ENTRIES + GT_TUNED_RANK - 1].fixed;

      if (axis->order != linear || !gt_cell_is_inner (axis, gt_split_fixed (origin, &unused))
          || !gt_cell_is_inner (axis, gt_split_fixed (origin + (padded - 1) * step, &unused)))
        return false;
      ramps[d] = start_ramp (origin, step);
      strides[d] = (uint32_t) axis->stride;
    }

  for (int i = 0; i < padded; i += GT_INT_LANES)
    {
      GtUints windows = { 0 };

      GT_UNROLLED_FOR (d, rank)
        {
          Fractions fractions;

          windows += climb_ramp (&ramps[d], &fractions) * strides[d];
          GT_UNROLLED_FOR (k, linear ? 2 : 0)
            *(Fractions *) &run->weights[d][k][i] = k ? fractions : (Fractions) (1 - fractions);
        }
      *(GtUints *) &run->windows[i] = windows;
    }
  run->inside = gt_packet_bit (padded) - 1;
  run->border = 0;
  return true;
}

bool
gt_weigh_inner_row (GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;
  const bool linear = plan->width == 2;

  if (plan->source != GT_POINTS_FIXED_AFFINE || plan->rank == 1 || plan->width > 2
      || run->walk->reverses_rows || first_row (run).count < run->count)
    return false;
  if (plan->rank == 2)
    return linear ? weigh_inner_row (run, 2, true) : weigh_inner_row (run, 2, false);
  return linear ? weigh_inner_row (run, 3, true) : weigh_inner_row (run, 3, false);
}

static void
locate_in_doubles (GtRun *run, const Row *row, int d, const GtMatrixEntry *entries)
{
  const GtSamplePlan *plan = run->walk->plan;
  const double origin = gt_apply_real (entries, GT_TUNED_RANK, row->index)
                        + (plan->axes[d].order == 0 ? plan->tie_tolerance : 0);
  const double step = entries[GT_TUNED_RANK - 1].real;
  const int padded = gt_padded (row->count);
  Coordinates coordinates;
  double *x = &coordinates.doubles[plan->axes[d].component][row->first];

  GT_SIMD_FOR (i, padded)
    x[i] = origin + step * i;
  split_row (run, row, d, &coordinates, true);
}

static void
locate_by_matrix (GtRun *run, int axes)
{
  const GtSamplePlan *plan = run->walk->plan;
  const GtMatrixEntry *matrix = gt_matrix (plan, run->offsets[GT_SAMPLE_COORDINATES]);

  if (plan->source == GT_POINTS_AFFINE)
    for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
      for (int d = 0; d < axes; d++)
        locate_in_doubles (run, &row, d, matrix + d * ENTRIES);
  else if (axes == 1)
    locate_fixed (run, 1, matrix);
  else if (axes == 2)
    locate_fixed (run, 2, matrix);
  else
    locate_fixed (run, 3, matrix);
}

/* Grids */

/* Copies `count` components that are adjacent in the grid, from `component` on. */
GT_INLINE void
read_components (Coordinates *coordinates, int component, int count, const char *grid,
                 int64_t stride, int points, bool in_doubles)
{
  GT_SIMD_FOR (i, points)
    GT_UNROLLED_FOR (k, count)
      if (in_doubles)
        coordinates->doubles[component + k][i] = ((const double *) grid)[i * stride + k];
      else
        coordinates->reals[component + k][i] = ((const float *) grid)[i * stride + k];
}

GT_INLINE void
read_grid (const GtRun *run, Coordinates *coordinates, bool in_doubles)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int64_t stride = run->walk->grid_stride, size = in_doubles ? 8 : 4;
  const char *grid = (const char *) plan->coordinates + run->offsets[GT_SAMPLE_COORDINATES] * size;
  bool packed = stride == plan->rank;

  for (int d = 0; d < plan->rank; d++)
    packed &= plan->axes[d].component_offset == plan->axes[d].component;

  if (packed && plan->rank == 2)
    read_components (coordinates, 0, 2, grid, 2, run->count, in_doubles);
  else if (packed && plan->rank == 3)
    read_components (coordinates, 0, 3, grid, 3, run->count, in_doubles);
  else
    for (int d = 0; d < plan->rank; d++)
      {
        const int component = plan->axes[d].component;
        const char *first = grid + plan->axes[d].component_offset * size;

        if (stride == 1)
          read_components (coordinates, component, 1, first, 1, run->count, in_doubles);
        else
          read_components (coordinates, component, 1, first, stride, run->count, in_doubles);
      }
}

GT_INLINE void
denormalize (GtSampleAxis axis, Coordinates *coordinates, int padded, bool in_doubles)
{
  double *doubles = coordinates->doubles[axis.component];
  GtReal *reals = coordinates->reals[axis.component];

  GT_SIMD_FOR (i, padded)
    if (in_doubles)
      doubles[i] = gt_denormalize_double (&axis, doubles[i]);
    else
      reals[i] = gt_denormalize_real (&axis, reals[i]);
}

GT_INLINE void
locate_in_grid (GtRun *run, int axes, bool in_doubles)
{
  const GtSamplePlan *plan = run->walk->plan;
  Coordinates coordinates;

  read_grid (run, &coordinates, in_doubles);
  for (int d = 0; d < axes && plan->normalized; d++)
    denormalize (plan->axes[d], &coordinates, gt_padded (run->count), in_doubles);

  for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
    for (int d = 0; d < axes; d++)
      split_row (run, &row, d, &coordinates, in_doubles);
}

/* Fills the last packet with copies of the last point. */
static void
pad_axis (GtRun *run, int d)
{
  int32_t *cells = &run->cells[d][run->count], cell = cells[-1];
  GtReal *fractions = &run->fractions[d][run->count], fraction = fractions[-1];

  GT_SIMD_FOR (i, GT_PACKET)
    {
      cells[i] = cell;
      fractions[i] = fraction;
    }
}

void
gt_locate_run (GtRun *run, int axes)
{
  const GtSamplePlan *plan = run->walk->plan;

  if (plan->source == GT_POINTS_AFFINE || plan->source == GT_POINTS_FIXED_AFFINE)
    locate_by_matrix (run, axes);
  else if (plan->grid_is_double)
    locate_in_grid (run, axes, true);
  else
    locate_in_grid (run, axes, false);

  for (int d = 0; d < axes && run->count % GT_PACKET; d++)
    pad_axis (run, d);
}

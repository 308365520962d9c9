/* The first stage of a run: the cells and fractions of its points, and their windows as if they
 * were inner. Linear weights are little more than the fractions, and are set on the way. */

#include "gtensor/cpu/resample/climb.h"
#include "gtensor/cpu/resample/transpose.h"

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

/* Calls an inline function with constants for its first two arguments. */
#define WITH_SHAPE(axes, linear, function, ...)                                                    \
  ((axes) == 1   ? function (1, false, __VA_ARGS__)                                                \
   : (axes) == 2 ? ((linear) ? function (2, true, __VA_ARGS__) : function (2, false, __VA_ARGS__)) \
   : (linear)    ? function (3, true, __VA_ARGS__)                                                 \
                 : function (3, false, __VA_ARGS__))

/* Noting points */

/* A real for each lane of integers. GCC would move one double-length vector word by word. */
typedef struct
{
  GtReals parts[GT_INT_LANES / GT_LANES];
} Fractions;

#define FOR_PARTS(part) GT_UNROLLED_FOR (part, GT_INT_LANES / GT_LANES)

GT_INLINE Fractions
load_fractions (const GtReal *reals)
{
  Fractions fractions;

  FOR_PARTS (part)
    fractions.parts[part] = ((const GtReals *) reals)[part];
  return fractions;
}

GT_INLINE void
store_fractions (GtReal *reals, const Fractions *fractions, bool complement)
{
  FOR_PARTS (part)
    if (complement)
      ((GtReals *) reals)[part] = 1 - fractions->parts[part];
    else
      ((GtReals *) reals)[part] = fractions->parts[part];
}

typedef struct
{
  GtInts cells[GT_TUNED_RANK];
  Fractions fractions[GT_TUNED_RANK];
} Points;

/* What a loop needs of the plan, where its stores cannot seem to change it. */
typedef struct
{
  int32_t first_inner[GT_TUNED_RANK], last_inner[GT_TUNED_RANK];
  uint32_t strides[GT_TUNED_RANK], shift;
} Frame;

GT_INLINE Frame
frame_of (const GtWalk *walk, int axes)
{
  Frame frame = { .shift = (uint32_t) gt_row_shift (walk) };

  GT_UNROLLED_FOR (d, axes)
    {
      const GtSampleAxis *axis = &walk->plan->axes[d];

      frame.first_inner[d] = axis->first_inner;
      frame.last_inner[d] = axis->last_inner;
      frame.strides[d] = (uint32_t) axis->stride;
    }
  return frame;
}

GT_INLINE GtReal *
noted_fractions (GtRun *run, bool linear, int d)
{
  return linear ? run->weights[d][1] : run->fractions[d];
}

/* Stores that straddle cache lines would be most of the work. So a row starts in the vector in
 * which the last one ended, and takes over the `earlier` points there. */
GT_INLINE void
join_rows (int axes, bool linear, GtRun *run, int64_t i, int earlier, Points *points)
{
  const GtInts is_earlier = (GtInts) gt_lane_numbers () < earlier;

  GT_UNROLLED_FOR (d, axes)
    {
      const GtReal *noted = noted_fractions (run, linear, d) + i;
      GtReal fractions[GT_INT_LANES];

      points->cells[d] = gt_choose (is_earlier, *(GtInts *) &run->cells[d][i], points->cells[d]);
      store_fractions (fractions, &points->fractions[d], false);
      GT_SIMD_FOR (lane, GT_INT_LANES)
        {
          const GtReal old = noted[lane], new = fractions[lane];

          fractions[lane] = lane < earlier ? old : new;
        }
      points->fractions[d] = load_fractions (fractions);
    }
}

/* Points that are known to be `inner` need only their windows and weights. */
GT_INLINE void
note_points (int axes, bool linear, bool inner, const Frame *frame, const Points *points,
             GtRun *run, int64_t i)
{
  GtUints windows = (GtUints){ 0 } + frame->shift;
  GtInts room = { 0 };

  GT_UNROLLED_FOR (d, axes)
    {
      const GtInts cells = points->cells[d];

      windows += (GtUints) cells * frame->strides[d];
      room |= gt_room (cells, frame->first_inner[d], frame->last_inner[d]);
      if (!inner)
        *(GtInts *) &run->cells[d][i] = cells;
      if (!inner || linear)
        store_fractions (&noted_fractions (run, linear, d)[i], &points->fractions[d], false);
      if (linear)
        store_fractions (&run->weights[d][0][i], &points->fractions[d], true);
    }
  *(GtUints *) &run->windows[i] = windows;
  if (!inner)
    *(GtInts *) &run->room[i] = room;
}

/* Coordinates in floating point */

/* By component. */
typedef union
{
  GtPerPoint reals[GT_TUNED_RANK] GT_ALIGNED;
  double doubles[GT_TUNED_RANK][GT_RUN_PITCH];
} Coordinates;

GT_INLINE GtInts
split_points (const void *x, int64_t first, int parity, bool in_doubles, Fractions *fractions)
{
  int32_t cells[GT_INT_LANES];
  GtReal rests[GT_INT_LANES];

  GT_SIMD_FOR (i, GT_INT_LANES)
    cells[i] =
        in_doubles
            ? gt_narrow_double (
                gt_split_double (((const double *) x)[first + i], parity, &rests[i]))
            : gt_narrow_real (gt_split_real (((const GtReal *) x)[first + i], parity, &rests[i]));
  *fractions = load_fractions (rests);
  return *(const GtInts *) cells;
}

GT_INLINE void
split_row (int axes, bool linear, bool in_doubles, GtRun *run, Row row,
           const Coordinates *coordinates)
{
  const GtSamplePlan *plan = run->walk->plan;
  const Frame frame = frame_of (run->walk, axes);
  const int earlier = row.first % GT_INT_LANES;
  const void *x[GT_TUNED_RANK];
  GtInts origins[GT_TUNED_RANK], steps[GT_TUNED_RANK];
  bool odd[GT_TUNED_RANK];

  GT_UNROLLED_FOR (d, axes)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const bool displaced = plan->source == GT_POINTS_DISPLACED;
      const int32_t step = displaced && axis->own_loop == GT_TUNED_RANK - 1;

      x[d] = in_doubles ? (const void *) coordinates->doubles[axis->component]
                        : (const void *) coordinates->reals[axis->component];
      origins[d] = ((GtInts) gt_lane_numbers () - earlier) * step
                   + (axis->lead + (displaced ? (int32_t) row.index[axis->own_loop] : 0));
      steps[d] = (GtInts){ 0 } + step * GT_INT_LANES;
      odd[d] = linear || axis->order % 2;
    }

  for (int64_t i = row.first - earlier; i < row.first + row.count; i += GT_INT_LANES)
    {
      Points points;

      GT_UNROLLED_FOR (d, axes)
        {
          points.cells[d] =
              origins[d]
              + (odd[d] ? split_points (x[d], i, 1, in_doubles, &points.fractions[d])
                        : split_points (x[d], i, 0, in_doubles, &points.fractions[d]));
          origins[d] += steps[d];
        }
      if (i < row.first)
        join_rows (axes, linear, run, i, earlier, &points);
      note_points (axes, linear, false, &frame, &points, run, i);
    }
}

static void
split_rows (GtRun *run, int axes, const Coordinates *coordinates, bool in_doubles)
{
  /* Where reals are doubles, one copy serves both. */
  for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
    if (in_doubles && GT_REAL_BITS == 32)
      WITH_SHAPE (axes, run->walk->is_linear, split_row, true, run, row, coordinates);
    else
      WITH_SHAPE (axes, run->walk->is_linear, split_row, false, run, row, coordinates);
}

/* Matrices */

/* gt_split_fixed of the next vector of points. */
GT_INLINE GtInts
split_fixed (GtClimb *climb, Fractions *fractions)
{
  const GtInts rests = gt_climb_bits (climb, GT_FIXED_BITS - 24) & 0xffffff;
  GtReal reals[GT_INT_LANES];

  GT_SIMD_FOR (i, GT_INT_LANES)
    reals[i] = (GtReal) rests[i] * (GtReal) 0x1p-24;
  *fractions = load_fractions (reals);
  return gt_climb (climb) >> (GT_FIXED_BITS - 32);
}

/* What a row's points need. */
typedef enum
{
  EVERYTHING,
  WINDOWS_AND_WEIGHTS, /* since they are inner */
  NO_FRACTIONS,        /* which are noted as 0 */
} Needs;

GT_INLINE void
climb_row (int axes, bool linear, Needs needs, GtRun *run, Row row)
{
  const bool inner = needs == WINDOWS_AND_WEIGHTS;
  const Frame frame = frame_of (run->walk, axes);
  const int earlier = inner ? 0 : row.first % GT_INT_LANES;
  GtClimb climbs[GT_TUNED_RANK];

  row.index[2] -= earlier;
  GT_UNROLLED_FOR (d, axes)
    climbs[d] = gt_start_climb (gt_line_of_row (run, d, row.index));
  for (int64_t i = row.first - earlier; i < row.first + row.count; i += GT_INT_LANES)
    {
      Points points;

      GT_UNROLLED_FOR (d, axes)
        {
          points.cells[d] = split_fixed (&climbs[d], &points.fractions[d]);
          if (needs == NO_FRACTIONS)
            points.fractions[d] = (Fractions){ 0 };
        }
      if (!inner && i < row.first)
        join_rows (axes, linear, run, i, earlier, &points);
      note_points (axes, linear, inner, &frame, &points, run, i);
    }
}

bool
gt_place_straight_run (GtRun *run, int32_t last_window)
{
  const GtWalk *walk = run->walk;
  const GtSamplePlan *plan = walk->plan;
  const int padded = gt_padded (run->count);
  bool inner = (walk->is_linear || plan->width == 1) && !walk->reverses_rows;
  int64_t highest_window = 0;
  GtReal unused;

  if (plan->source != GT_POINTS_FIXED_AFFINE || first_row (run).count < run->count)
    return false;

  run->inside = run->border = 0;
  for (int d = 0; d < plan->rank; d++)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const GtLine line = gt_line_of_row (run, d, run->index);

      if (gt_abs (line.step) >= (int64_t) GT_STEEPEST_STRAIGHT << GT_FIXED_BITS)
        return false;

      const int64_t length = (padded - 1) * line.step;
      const int32_t low = gt_split_fixed (line.origin + GT_MIN (length, 0), &unused);
      const int32_t high = gt_split_fixed (line.origin + GT_MAX (length, 0), &unused);

      if (gt_misses_axis (axis, low, high))
        return true;
      inner &= gt_cell_is_inner (axis, low) & gt_cell_is_inner (axis, high);
      highest_window += axis->stride * (axis->stride > 0 ? high : low);
    }
  run->inside = gt_packet_bit (padded) - 1;
  return inner && highest_window <= last_window;
}

void
gt_weigh_straight_run (GtRun *run)
{
  Row row = first_row (run);

  row.count = gt_padded (row.count);
  WITH_SHAPE (run->walk->plan->rank, run->walk->is_linear, climb_row, WINDOWS_AND_WEIGHTS, run,
              row);
}

static void
locate_in_doubles (GtRun *run, int axes)
{
  const GtSamplePlan *plan = run->walk->plan;
  Coordinates coordinates;

  for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
    for (int d = 0; d < axes; d++)
      {
        const double origin = gt_apply_real (gt_matrix_row (run, d), GT_TUNED_RANK, row.index)
                              + (plan->axes[d].order == 0 ? plan->tie_tolerance : 0);
        const double step = gt_matrix_row (run, d)[GT_TUNED_RANK - 1].real;
        const int padded = gt_padded (row.count);
        double *x = &coordinates.doubles[plan->axes[d].component][row.first];

        GT_SIMD_FOR (i, padded)
          x[i] = origin + step * i;
      }
  split_rows (run, axes, &coordinates, true);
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
  else if (packed && plan->rank == 3 && size == sizeof (GtReal) && run->count >= GT_LANES)
    gt_triples_to_rows (coordinates->reals[0], GT_RUN_PITCH, (const GtReal *) grid, run->count);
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
denormalize (GtSampleAxis axis, bool ties_to_even, Coordinates *coordinates, int padded,
             bool in_doubles)
{
  double *doubles = coordinates->doubles[axis.component];
  GtReal *reals = coordinates->reals[axis.component];

  axis.ties_to_even = ties_to_even; /* a constant */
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
    if (plan->axes[d].ties_to_even)
      denormalize (plan->axes[d], true, &coordinates, gt_padded (run->count), in_doubles);
    else
      denormalize (plan->axes[d], false, &coordinates, gt_padded (run->count), in_doubles);
  split_rows (run, axes, &coordinates, in_doubles);
}

static void
repeat_last_point (GtRun *run, int given_axes)
{
  const int axes = GT_MIN (given_axes, GT_TUNED_RANK);
  const bool linear = run->walk->is_linear && axes > 1;
  const Frame frame = frame_of (run->walk, axes);
  const int count = run->count;
  Points points;

  GT_UNROLLED_FOR (d, axes)
    {
      points.cells[d] = (GtInts){ 0 } + run->cells[d][count - 1];
      FOR_PARTS (part)
        points.fractions[d].parts[part] =
            (GtReals){ 0 } + noted_fractions (run, linear, d)[count - 1];
    }
  GT_UNROLLED_FOR (part, GT_PACKET / GT_INT_LANES)
    note_points (axes, linear, false, &frame, &points, run, count + part * GT_INT_LANES);
}

void
gt_locate_run (GtRun *run, int axes)
{
  const GtSamplePlan *plan = run->walk->plan;

  /* A pick looks at fractions only to see whether a point is in the domain. */
  if (plan->source == GT_POINTS_FIXED_AFFINE && plan->mode == GT_SAMPLE_PICK
      && isinf (plan->axes[0].high))
    for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
      WITH_SHAPE (axes, false, climb_row, NO_FRACTIONS, run, row);
  else if (plan->source == GT_POINTS_FIXED_AFFINE)
    for (Row row = first_row (run); row.count > 0; row = next_row (run, row))
      WITH_SHAPE (axes, run->walk->is_linear, climb_row, EVERYTHING, run, row);
  else if (plan->source == GT_POINTS_AFFINE)
    locate_in_doubles (run, axes);
  else if (plan->grid_is_double)
    locate_in_grid (run, axes, true);
  else
    locate_in_grid (run, axes, false);

  if (run->count % GT_PACKET)
    repeat_last_point (run, axes);
}

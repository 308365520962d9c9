/* Placing points on a lattice. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/lattice.h"

enum
{
  RUN_ELEMENTS = GT_ROW_RUN * GT_MAX_WIDTH,
};

/* A run of points as one flat list, with each element's axis beside it, so that any width makes
 * one vector loop. */
typedef struct
{
  double values[RUN_ELEMENTS], origins[RUN_ELEMENTS], sizes[RUN_ELEMENTS], shifts[RUN_ELEMENTS];
} GT_ALIGNED Run;

static void
spread_axes (const GtPoints *points, Run *run, int count)
{
  for (int i = 0, element = 0; i < count; i++)
    for (int column = 0; column < points->width; column++, element++)
      {
        run->origins[element] = points->axes[column].origin;
        run->sizes[element] = points->axes[column].size;
        run->shifts[element] = points->axes[column].shift;
      }
}

static const void *
element_of (const GtPointAxis *axis, int64_t index)
{
  return (const char *) axis->data + index * gt_dtype_size (axis->dtype);
}

static bool
is_contiguous (const GtPoints *points)
{
  const GtPointAxis *axes = points->axes;

  for (int column = 0; column < points->width; column++)
    if (axes[column].dtype != axes->dtype || axes[column].stride != points->width
        || axes[column].data != element_of (axes, column))
      return false;
  return true;
}

static void
load_points (const GtPoints *points, Run *run, int64_t start, int count)
{
  const int64_t width = points->width;
  double values[GT_ROW_RUN] GT_ALIGNED;

  if (is_contiguous (points))
    {
      gt_load_run (run->values, points->axes->dtype, element_of (points->axes, start * width), 1,
                   count * width);
      return;
    }

  for (int column = 0; column < width; column++)
    {
      const GtPointAxis *axis = &points->axes[column];

      gt_load_run (values, axis->dtype, element_of (axis, start * axis->stride), axis->stride,
                   count);
      for (int i = 0; i < count; i++)
        run->values[i * width + column] = values[i];
    }
}

/* Turns values into positions, and returns whether all their cells fit in int32. Only those that
 * do are right. */
GT_INLINE bool
quantize_elements (Run *run, GtensorDtype dtype, void *cells, int count)
{
  double lost = 0;

  for (int i = 0; i < count; i++)
    {
      const GtPointAxis axis = { .origin = run->origins[i],
                                 .size = run->sizes[i],
                                 .shift = run->shifts[i] };
      run->values[i] = gt_lattice_position (&axis, run->values[i]);
    }
#pragma omp simd reduction(+ : lost)
  for (int i = 0; i < count; i++)
    {
      const double cell = floor (run->values[i]), above = GT_MAX (cell, INT32_MIN);
      const double clamped = GT_MIN (above, INT32_MAX);

      gt_store_bits (gt_dtype_size (dtype), cells, i, (int32_t) clamped);
      lost += fabs (cell - clamped);
    }
  return lost == 0;
}

/* Goes over the points that the vector loop could not do, or whose batch number is not whole. */
static void
redo_odd_points (const GtQuantizePlan *plan, const Run *run, int64_t start, int count)
{
  const int width = plan->points.width;

  for (int i = 0; i < count; i++)
    {
      const double *values = &run->values[i * width];
      bool odd = plan->points.batched && values[0] != floor (values[0]);

      for (int column = 0; column < width; column++)
        odd |= !gt_cell_fits (GTENSOR_DTYPE_INT32, values[column]);
      if (odd)
        gt_quantize_point (plan, width, start + i);
    }
}

static void
quantize_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtQuantizePlan *plan = data;
  const GtPoints *points = &plan->points;
  const GtensorDtype dtype = plan->cells.dtype;
  const bool may_be_fraction = points->batched && gt_dtype_is_float (points->axes->dtype);
  Run run;

  spread_axes (points, &run, GT_MIN (end - begin, GT_ROW_RUN));
  GT_FOR_RUNS (start, count, begin, end)
    {
      void *cells = (char *) plan->cells.data + start * points->width * gt_dtype_size (dtype);

      load_points (points, &run, start, count);
      const bool all_fit =
          dtype == GTENSOR_DTYPE_INT32
              ? quantize_elements (&run, GTENSOR_DTYPE_INT32, cells, count * points->width)
              : quantize_elements (&run, GTENSOR_DTYPE_INT64, cells, count * points->width);

      memset (plan->present + start, true, count);
      if (!all_fit || may_be_fraction)
        redo_odd_points (plan, &run, start, count);
    }
}

void
GT_HOT (gt_cpu_quantize) (GtContext *context, const GtQuantizePlan *plan)
{
  memset (plan->too_far, 0xff, sizeof *plan->too_far);
  gt_parallel_for (context, plan->points.count, GT_ROW_GRAIN, quantize_piece, plan);
}

GT_DEFINE_STEP_KERNEL (GT_HOT (gt_cpu_center), GtCenterPlan, gt_center_row, plan->cells.count,
                       GT_ROW_GRAIN)

static void
weigh_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtCornerPlan plan = *(const GtCornerPlan *) data;
  const int dimensions = plan.points.width - plan.points.batched;

  for (int64_t point = begin; point < end; point++)
    if (dimensions == 3)
      gt_weigh_point (&plan, 3, point);
    else
      gt_weigh_point (&plan, dimensions, point);
}

void
GT_HOT (gt_cpu_weigh) (GtContext *context, const GtCornerPlan *plan)
{
  gt_parallel_for (context, plan->points.count, GT_ROW_GRAIN / 4, weigh_piece, plan);
}

/* Placing points on a lattice. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/lattice.h"

/* Quantizes one axis of a run as if all were well, and notes the points for which it is not. */
GT_INLINE void
quantize_axis (const GtQuantizePlan *plan, GtensorDtype dtype, int column, int64_t start, int count,
               int64_t *plain)
{
  const GtPointAxis axis = plan->points.axes[column];
  const bool must_be_whole = plan->points.batched && column == 0;
  const int width = plan->points.width;
  const char *source = (const char *) axis.data + start * axis.stride * gt_dtype_size (axis.dtype);
  void *cells = (char *) plan->cells.data + (start * width + column) * gt_dtype_size (dtype);
  double values[GT_ROW_RUN] GT_ALIGNED;
  int32_t narrow[GT_ROW_RUN] GT_ALIGNED;

  GT_HOT_REAL (gt_load_run) (values, axis.dtype, source, axis.stride, count);
  GT_SIMD_FOR (i, count)
    {
      const double position = gt_lattice_position (&axis, values[i]), cell = floor (position);
      const bool fits = gt_cell_fits (GTENSOR_DTYPE_INT32, position);

      plain[i] &= fits & (!must_be_whole | (cell == position));
      narrow[i] = (int32_t) (fits ? cell : 0);
    }

#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    gt_store_whole (dtype, cells, i * width, narrow[i]);
}

static void
quantize_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtQuantizePlan *plan = data;
  int64_t plain[GT_ROW_RUN] GT_ALIGNED;

  GT_FOR_RUNS (start, count, begin, end)
  {
    int64_t all = 1;

    GT_SIMD_FOR (i, count)
      plain[i] = 1;
    for (int column = 0; column < plan->points.width; column++)
      if (plan->cells.dtype == GTENSOR_DTYPE_INT32)
        quantize_axis (plan, GTENSOR_DTYPE_INT32, column, start, count, plain);
      else
        quantize_axis (plan, GTENSOR_DTYPE_INT64, column, start, count, plain);

    memset (plan->present + start, true, count);
    for (int i = 0; i < count; i++)
      all &= plain[i];
    for (int i = 0; !all && i < count; i++)
      if (!plain[i])
        gt_quantize_point (plan, plan->points.width, start + i);
  }
}

void
GT_HOT (gt_cpu_quantize) (GtContext *context, const GtQuantizePlan *plan)
{
  memset (plan->too_far, 0xff, sizeof *plan->too_far);
  gt_parallel_for (context, plan->points.count, GT_ROW_GRAIN, quantize_piece, plan);
}

GT_DEFINE_STEP_KERNEL (center, GtCenterPlan, gt_center_row, plan->cells.count)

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

#include "gtensor/cpu/resample/values.h"

#include "gtensor/cpu/resample/transpose.h"
#include "gtensor/cpu/runs.h"

void
gt_load_values (const GtRun *run, int channels, GtReal *values)
{
  const GtWalk *walk = run->walk;
  const GtensorDtype dtype = walk->plan->value_dtype;
  const int64_t stride = walk->plan->value_channel_stride;

  if (channels == 1)
    gt_load_run (values, dtype, run->values, walk->value_stride, run->count);
  else if (walk->value_stride == channels * stride)
    gt_load_run (values, dtype, run->values, stride, run->count * channels);
  else
    for (int i = 0; i < run->count; i++)
      gt_load_run (values + i * channels, dtype,
                   run->values + i * walk->value_stride * walk->value_size, stride, channels);
}

GT_INLINE void
interleave (const GtPerPoint *planes, int count, int points, GtReal *target)
{
  GT_SIMD_FOR (i, points)
    GT_UNROLLED_FOR (k, count)
      target[i * count + k] = planes[k][i];
}

void
gt_store_interleaved (const GtReal *reals, int count, int points, GtTarget target)
{
  const int size = gt_dtype_size (target.dtype);

  if (target.stride == 1 && target.point_stride == count)
    gt_store_run (reals, target.dtype, target.data, 1, points * count, true);
  else
    for (int i = 0; i < points; i++)
      gt_store_run (reals + i * count, target.dtype, target.data + i * target.point_stride * size,
                    target.stride, count, true);
}

void
gt_store_planes (const GtPerPoint *planes, int count, int points, GtTarget target)
{
  GtReal buffer[GT_RUN * GT_MAX_PLANES] GT_ALIGNED;
  GtReal *reals = target.dtype == GT_REAL_DTYPE ? (GtReal *) target.data : buffer;

  if (count == 1 || target.stride != 1 || target.point_stride != count)
    {
      for (int k = 0; k < count; k++)
        gt_store_run (planes[k], target.dtype,
                      target.data + k * target.stride * gt_dtype_size (target.dtype),
                      target.point_stride, points, true);
      return;
    }

  if (count == 2)
    interleave (planes, 2, points, reals);
  else if (count == 3 && points >= GT_LANES)
    gt_rows_to_triples (reals, planes[0], GT_RUN_PITCH, points);
  else if (count == 3)
    interleave (planes, 3, points, reals);
  else
    interleave (planes, 4, points, reals);
  if (reals == buffer)
    gt_store_interleaved (buffer, count, points, target);
}

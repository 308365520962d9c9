/* The CPU's one copy of the general code, for plans and points that no window fits. */

#include "gtensor/cpu/resample/run.h"
#include "gtensor/math/sample.h"

void
gt_sample_points (const GtSamplePlan *plan, int64_t begin, int64_t end, const GtSink *sink)
{
  const int64_t points = gt_loop_size (&plan->points);

  for (int64_t step = begin; step < end; step++)
    {
      int64_t item = step, point = gt_take_digit (&item, points);
      gt_sample_point (plan, item, point, sink);
    }
}

void
gt_make_stray (GtRun *run, int point)
{
  if (!(run->border & gt_packet_bit (point)))
    gt_reset_packet (run, point & -GT_PACKET, 0);
  run->border |= gt_packet_bit (point);
  if (!run->flags[point])
    run->flags[point] = GT_POINT_STRAY;
}

void
gt_sample_strays (const GtRun *run, const GtSink *sink)
{
  GT_FOR_PACKETS (first, run->inside & run->border)
    {
      int32_t strays[GT_PACKET] GT_ALIGNED;

      GT_SIMD_FOR (i, GT_PACKET)
        strays[i] = -(run->flags[first + i] & GT_POINT_STRAY);
      if (!gt_any_in_packet (strays))
        continue;

      for (int i = first; i < GT_MIN (first + GT_PACKET, run->count); i++)
        if (run->flags[i] == GT_POINT_STRAY)
          gt_sample_point (run->walk->plan, run->item, run->first_point + i, sink);
    }
}

/* Tuned kernels that push. */

#include "gtensor/cuda/resample/push.cuh"

template <int rank, int width> struct Push : GtVisit<rank, width, false>
{
  GT_DEVICE_INLINE bool
  point (const GtSamplePlan *plan, const GtTiles *tiles, const GtPoint *point, bool folds)
  {
    const GtSink sink = gt_tiles_sink (tiles);

    return gt_push_point<width> (plan, tiles, &sink, point, rank, -1);
  }
};

GtTunedKernel
GT_PER_REAL (gt_choose_push) (const GtSamplePlan *plan)
{
#if GT_REAL_BITS == 32
  if (const GtTunedKernel pooled = gt_choose_pooled_push (plan); pooled.run)
    return pooled;
#endif

#define PUSH_IF(RANK, WIDTH)                                                                       \
  if (plan->mode == GT_SAMPLE_PUSH && plan->rank == RANK && plan->width == WIDTH)                  \
    return gt_tuned_kernel<Push<RANK, WIDTH>> ();
  GT_COMMON_WINDOW_SHAPES (PUSH_IF)
  PUSH_IF (1, 2)
  return {};
}

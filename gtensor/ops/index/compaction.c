#include "gtensor/ops/index/compaction.h"

GtMask
gt_job_count_mask (GtJob *job, const GtView *mask, gint64 *count)
{
  const gint64 length = gt_view_size (mask), tiles = gt_ceil_div (length, GT_MASK_TILE);
  GtView bytes = gt_job_dense (job, mask, GTENSOR_DTYPE_BOOL);
  GtView starts = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, tiles + 1);
  GtMask counted = { (guint8 *) bytes.data, length, (gint64 *) starts.data };

  *count = 0;
  if (length > 0 && gt_job_ok (job))
    {
      GtView total = gt_view_select (&starts, 0, tiles);

      GT_JOB_RUN (job, count_mask, &counted);
      gt_job_download (job, count, total.dtype, &total);
    }
  return counted;
}

void
gt_job_compact (GtJob *job, const GtCompactPlan *plan)
{
  if (plan->mask.length > 0)
    GT_JOB_RUN (job, compact, plan);
}

/* Weighting colours by alpha, and undoing it. Packed pixels go a piece at a time. */

#include "gtensor/cpu/parallel.h"
#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/rgba.h"
#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/simd.h"

enum
{
  PIECE_PIXELS = 128,
  GRAIN_PIXELS = 1 << 14,
};

static void
weigh_pixels (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtAlphaPlan plan = *(const GtAlphaPlan *) data;

  for (int64_t pixel = begin; pixel < end; pixel++)
    gt_weigh_pixel (&plan, pixel);
}

static void
weigh_packed_pixels (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtAlphaPlan plan = *(const GtAlphaPlan *) data;
  GtReal piece[PIECE_PIXELS * GT_RGBA] GT_ALIGNED;

  for (int64_t pixel = begin; pixel < end; pixel += PIECE_PIXELS)
    {
      const int count = (int) GT_MIN (end - pixel, PIECE_PIXELS);
      const int64_t first = pixel * GT_RGBA;

      gt_load_run (piece, plan.source_dtype,
                   (const char *) plan.source + first * gt_dtype_size (plan.source_dtype), 1,
                   count * GT_RGBA);
      if (plan.divide)
        gt_weigh_packed (plan.alpha, true, piece, count * GT_RGBA);
      else
        gt_weigh_packed (plan.alpha, false, piece, count * GT_RGBA);
      gt_store_run (piece, plan.target_dtype,
                    (char *) plan.target + first * gt_dtype_size (plan.target_dtype), 1,
                    count * GT_RGBA, true);
    }
}

void
GT_HOT_REAL (gt_cpu_weigh_alpha) (GtContext *context, const GtAlphaPlan *plan)
{
  gt_parallel_for (context, gt_loop_size (&plan->pixels), GRAIN_PIXELS,
                   gt_pixels_are_packed (plan) ? weigh_packed_pixels : weigh_pixels, plan);
}

/* Summing the weighted features of the corners round each point. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/real.h"

enum
{
  MAX_CORNERS = 1 << GT_MAX_WIDTH,
  POINTS_AHEAD = 4,
};

typedef struct
{
  int count;
  const GtReal *features[MAX_CORNERS];
  GtReal weights[MAX_CORNERS];
} Taps;

GT_INLINE void
collect_taps (const GtCornerPlan *plan, int64_t point, Taps *taps)
{
  const GtReal *features = plan->features, *weights = plan->weights;
  const int64_t ahead = point + POINTS_AHEAD < plan->points.count ? POINTS_AHEAD : 0;
  int count = 0;

  for (int corner = 0; corner < plan->n_corners; corner++)
    {
      const int64_t at = corner * plan->points.count + point;

      __builtin_prefetch (features + GT_MAX (plan->corners[at + ahead], 0) * plan->channels);
      taps->features[count] = features + GT_MAX (plan->corners[at], 0) * plan->channels;
      taps->weights[count] = weights[at];
      count += plan->corners[at] >= 0;
    }
  taps->count = count;
}

/* Does `lanes` channels at a time while that many are left. */
#define BLEND_CHANNELS(lanes)                                                                      \
  for (; channel + (lanes) <= channels; channel += (lanes))                                        \
    {                                                                                              \
      typedef GT_VECTOR (GtReal, lanes) Vector;                                                    \
      Vector sum = { 0 };                                                                          \
                                                                                                   \
      for (int i = 0; i < taps->count; i++)                                                        \
        sum += taps->weights[i] * *(const Vector *) &taps->features[i][channel];                   \
      *(Vector *) &result[channel] = sum;                                                          \
    }

GT_INLINE void
blend_point (const Taps *taps, int64_t channels, GtReal *result)
{
  int64_t channel = 0;

  BLEND_CHANNELS ((int) (GT_VECTOR_BYTES / sizeof (GtReal)))
  BLEND_CHANNELS ((int) (16 / sizeof (GtReal)))
  for (; channel < channels; channel++)
    {
      GtReal sum = 0;

      for (int i = 0; i < taps->count; i++)
        sum += taps->weights[i] * taps->features[i][channel];
      result[channel] = sum;
    }
}

static void
blend_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtCornerPlan plan = *(const GtCornerPlan *) data;
  Taps taps;

  for (int64_t point = begin; point < end; point++)
    {
      collect_taps (&plan, point, &taps);
      blend_point (&taps, plan.channels, (GtReal *) plan.result + point * plan.channels);
    }
}

void
GT_HOT_REAL (gt_cpu_blend) (GtContext *context, const GtCornerPlan *plan)
{
  gt_parallel_for (context, plan->points.count, 1 + 4 * GT_ROW_GRAIN / (plan->channels + 16),
                   blend_piece, plan);
}

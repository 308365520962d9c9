/* Summing the weighted features of the corners round each point. */

#include "gtensor/cpu/coordinates/kernels.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/real.h"

enum
{
  MAX_CORNERS = 1 << GT_MAX_WIDTH,
  POINTS_AHEAD = 8,
};

typedef struct
{
  GtCornerPlan plan;
  const GtReal *zeros; /* the features of a missing corner, which saves a branch */
} Blending;

typedef struct
{
  const GtReal *features[MAX_CORNERS];
  GtReal weights[MAX_CORNERS];
} Taps;

GT_INLINE const GtReal *
features_of (const Blending *work, int32_t row)
{
  const GtReal *choices[] = { work->zeros, work->plan.features };

  return choices[row >= 0] + GT_MAX (row, 0) * work->plan.channels;
}

GT_INLINE void
collect_taps (const Blending *work, int n_corners, int64_t point, Taps *taps)
{
  const GtCornerPlan *plan = &work->plan;
  const int64_t ahead = point + POINTS_AHEAD < plan->points.count ? POINTS_AHEAD : 0;

  GT_UNROLLED_FOR (corner, n_corners)
    {
      const int64_t at = corner * plan->points.count + point;

      __builtin_prefetch (features_of (work, plan->corners[at + ahead]));
      taps->features[corner] = features_of (work, plan->corners[at]);
      taps->weights[corner] = ((const GtReal *) plan->weights)[at];
    }
}

/* Does `lanes` channels at a time while that many are left. */
#define BLEND_CHANNELS(lanes)                                                                      \
  for (; channel + (lanes) <= channels; channel += (lanes))                                        \
    {                                                                                              \
      typedef GT_VECTOR (GtReal, lanes) Vector;                                                    \
      Vector sum = { 0 };                                                                          \
                                                                                                   \
      for (int i = 0; i < n_corners; i++)                                                          \
        sum += taps->weights[i] * *(const Vector *) &taps->features[i][channel];                   \
      *(Vector *) &result[channel] = sum;                                                          \
    }

GT_INLINE void
blend_channels (const Taps *taps, int n_corners, int64_t channels, GtReal *result)
{
  int64_t channel = 0;

  BLEND_CHANNELS ((int) (GT_VECTOR_BYTES / sizeof (GtReal)))
  BLEND_CHANNELS ((int) (16 / sizeof (GtReal)))
  for (; channel < channels; channel++)
    {
      GtReal sum = 0;

      for (int i = 0; i < n_corners; i++)
        sum += taps->weights[i] * taps->features[i][channel];
      result[channel] = sum;
    }
}

GT_INLINE void
blend_points (const Blending *work, int n_corners, int64_t begin, int64_t end)
{
  const int64_t channels = work->plan.channels;
  Taps taps;

  for (int64_t point = begin; point < end; point++)
    {
      collect_taps (work, n_corners, point, &taps);
      blend_channels (&taps, n_corners, channels, (GtReal *) work->plan.result + point * channels);
    }
}

static void
blend_piece (const void *data, int64_t begin, int64_t end, int worker)
{
  const Blending work = *(const Blending *) data;

  if (work.plan.n_corners == 8)
    blend_points (&work, 8, begin, end);
  else
    blend_points (&work, work.plan.n_corners, begin, end);
}

void
GT_HOT_REAL (gt_cpu_blend) (GtContext *context, const GtCornerPlan *plan)
{
  GtReal *zeros = context->allocate (context, plan->channels * sizeof (GtReal));
  const Blending work = { *plan, zeros };

  if (!zeros)
    return;
  memset (zeros, 0, plan->channels * sizeof (GtReal));
  gt_parallel_for (context, plan->points.count, 1 + 4 * GT_ROW_GRAIN / (plan->channels + 16),
                   blend_piece, &work);
}

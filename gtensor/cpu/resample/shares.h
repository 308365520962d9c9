/* Two ways for threads to share an image that they add to, given where the points land.
 *
 * In the first, each thread owns a slab, and adds only what lands there. The order of each sum is
 * then the same for any number of threads, but a run that lands in several slabs is located for
 * each. In the second, threads take whole tiles of points, as long as no two touch the same box.
 *
 * Slabs are made of layers: steps along the first axis, numbered on through the batch. */

#pragma once

#include "gtensor/cpu/parallel.h"
#include "gtensor/plans/resample.h"

/* Empty if `high` is 0. */
typedef struct
{
  int64_t low, high;
} GtSpan;

/* The first span is of layers. */
typedef struct
{
  GtSpan spans[GT_TUNED_RANK];
} GtBox;

typedef struct
{
  int64_t n_runs, n_tiles;
  GtSpan *runs; /* NULL if nothing is known */
  GtBox *tiles;
} GtLandings;

GT_INLINE bool
gt_spans_overlap (GtSpan a, GtSpan b)
{
  return a.low < b.high && b.low < a.high;
}

GT_INLINE void
gt_widen_box (GtBox *box, const GtBox *other)
{
  for (int d = 0; d < GT_TUNED_RANK; d++)
    {
      const GtSpan a = box->spans[d], b = other->spans[d];

      if (b.high > 0)
        box->spans[d] = a.high > 0 ? (GtSpan){ GT_MIN (a.low, b.low), GT_MAX (a.high, b.high) } : b;
    }
}

GT_INLINE bool
gt_box_holds (const GtBox *box, const GtBox *other)
{
  bool holds = true;

  for (int d = 0; d < GT_TUNED_RANK; d++)
    holds &= box->spans[d].low <= other->spans[d].low && other->spans[d].high <= box->spans[d].high;
  return holds || other->spans[0].high == 0;
}

/* Sets the end of each slab, so that they get equal work. False if the job has failed. */
bool gt_cut_slabs (GtContext *context, const GtLandings *landings, int64_t layers, int slabs,
                   int64_t *ends);

bool gt_tiles_beat_slabs (const GtLandings *landings, int workers);

/* gt_parallel_for over single tiles, never at once for two whose boxes overlap. */
bool gt_for_disjoint_tiles (GtContext *context, const GtLandings *landings, GtParallelBody body,
                            const void *data);

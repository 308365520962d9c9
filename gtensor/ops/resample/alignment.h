/* What maps that only scale and shift ask of each axis, and the passes that follow from that. */

#pragma once

#include "gtensor/ops/resample/separable.h"

/* Output i of an axis is at coordinate step * i + origin. */
typedef struct
{
  double step, origin;
} GtAxisMap;

GtAxisMap gt_resize_map (GtensorAlign align, gint64 from, gint64 to);

typedef struct
{
  const GtAxisMap *maps;
  double tie_tolerance;
  guint moved; /* a bit for each axis whose output is not simply its samples */
  guint antialiased;
  gboolean may_copy; /* linear warps promise not to */
} GtAlignment;

GtAlignment gt_classify_axes (const GtSource *source, const GtAxisMap *maps, gboolean antialias,
                              const GtView *result);

/* Fills a pass for each axis of the source's samples. */
void gt_plan_passes (const GtSource *source, const GtAlignment *alignment, GtAxisPass *passes);

/* How many of an axis's `length` outputs, at its start or end, are outside the domain. */
gint64 gt_count_outside (const GtSource *source, const GtAxisMap *map, int d, gint64 length,
                         gboolean at_end);

/* Whether one output can be a sum of so many terms that float32's rounding would show. */
gboolean gt_sums_need_doubles (const GtSource *source, const GtAxisPass *passes);

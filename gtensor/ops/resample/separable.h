/* Applying weight tables along axes. */

#pragma once

#include "gtensor/ops/resample/sampling.h"

enum
{
  GT_MOST_INTERLEAVED = 16, /* with more elements than this, a column is a row of its own */
};

/* What to do along one axis of a view. */
typedef struct
{
  gboolean active;
  GtWeightTable table; /* up to its stretch, or else filled in all active passes */
} GtAxisPass;

/* The most samples under one output, before the bound maps them. */
double gt_pass_width (const GtAxisPass *pass);

/* The number of weights that one output has. */
gint64 gt_pass_taps (const GtAxisPass *pass);

/* Whether the passes can run on the views as they are, in one go. */
gboolean gt_passes_run_at_once (const GtAxisPass *passes, const GtView *target,
                                const GtView *samples);

/* Whether they can also weight the colours of straight RGBA by alpha, and undo it. */
gboolean gt_passes_weigh_alpha (const GtAxisPass *passes, const GtView *target,
                                const GtView *samples);

/* Takes a pass for each axis of the views, which differ only along active ones. Samples with
 * alpha that have not been prepared are weighted on the way. */
void gt_apply_passes (GtJob *job, const GtSource *source, const GtAxisPass *passes,
                      const GtView *target, const GtView *samples);

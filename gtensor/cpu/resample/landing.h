/* Finding where the runs and tiles of a push land in the image. */

#pragma once

#include "gtensor/cpu/resample/run.h"
#include "gtensor/cpu/resample/shares.h"

#define gt_landing_of_run GT_HOT_REAL (gt_landing_of_run)
#define gt_new_landings GT_HOT_REAL (gt_new_landings)
#define gt_foresee_landings GT_HOT_REAL (gt_foresee_landings)
#define gt_survey_landings GT_HOT_REAL (gt_survey_landings)

/* Of one image. With one axis it is one layer, so that no slab splits a row of a window. */
GT_INLINE int64_t
gt_layers (const GtSamplePlan *plan)
{
  return plan->rank > 1 ? plan->axes[0].extension.length : 1;
}

/* The samples that a located run may add to, along the first `axes` axes. */
GtBox gt_landing_of_run (const GtRun *run, int axes);

GT_INLINE void
gt_note_landing (const GtLandings *landings, const GtRun *run, const GtBox *box)
{
  landings->runs[run->number] = box->spans[0];
  gt_widen_box (&landings->tiles[run->number / run->walk->runs_per_tile], box);
}

/* These return false if the job has failed or been cancelled. */

/* Nothing has landed yet. */
bool gt_new_landings (GtContext *context, const GtWalk *walk, GtLandings *landings);

/* A guess, from a few of each tile's runs. */
bool gt_foresee_landings (GtContext *context, const GtWalk *walk, GtLandings *landings);

/* The layers of every run. With a `first` stage, that locates them. */
bool gt_survey_landings (GtContext *context, const GtWalk *walk, const GtFirstStage *first,
                         GtLandings *landings);

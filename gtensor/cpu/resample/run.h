/* Tuned sampling works on runs of neighbouring points. A run passes through stages, each a short
 * vectorised loop, so that the variants of the stages add up rather than multiply:
 * locate (cells and fractions), weigh (windows), accumulate, store. */

#pragma once

#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/window.h"

/* Each precision and instruction set has its own copy of the stages. */
#define gt_plan_tiles GT_HOT_REAL (gt_plan_tiles)
#define gt_visit_runs GT_HOT_REAL (gt_visit_runs)
#define gt_locate_run GT_HOT_REAL (gt_locate_run)
#define gt_weigh_run GT_HOT_REAL (gt_weigh_run)
#define gt_sample_strays GT_HOT_REAL (gt_sample_strays)
#define gt_choose_accumulator GT_HOT_REAL (gt_choose_accumulator)
#define gt_push GT_HOT_REAL (gt_push)

enum
{
  GT_RUN = 128,
  GT_RUN_LANES = 16,    /* vector loops go on to a multiple of this */
  GT_RUN_CHANNELS = 32, /* the most that are accumulated together */
};

typedef struct
{
  int32_t cells[GT_TUNED_RANK][GT_RUN] GT_ALIGNED;
  GtReal fractions[GT_TUNED_RANK][GT_RUN];

  GtReal weights[GT_TUNED_RANK][GT_MAX_TAPS][GT_RUN];
  int32_t windows[GT_RUN]; /* offsets, all safe to read from */

  /* These three are zeros unless `at_border`. */
  GtReal lost[GT_RUN];
  GtReal fill_shares[GT_RUN];
  int32_t flags[GT_RUN];
  bool at_border;

  int32_t lowest_cell[GT_TUNED_RANK], highest_cell[GT_TUNED_RANK];
  int count;
  int64_t item, first_point;
  int64_t index[GT_TUNED_RANK]; /* of the first point */
  int64_t offsets[GT_LOOP_OPERANDS];
} GtRun;

GT_INLINE int
gt_padded (int count)
{
  return (count + GT_RUN_LANES - 1) & -GT_RUN_LANES;
}

/* Points go by in tiles, so that a tile's part of the image stays in cache whatever the angle. */
typedef struct
{
  int64_t shape[GT_TUNED_RANK];
  int64_t counts[GT_TUNED_RANK];
  int64_t total; /* over the whole batch */
  int64_t grain;
} GtTiles;

GtTiles gt_plan_tiles (const GtSamplePlan *plan);

typedef void (*GtRunVisitor) (const void *data, GtRun *run);

/* Sets the position of `run` to each run of the tiles in turn. */
void gt_visit_runs (const GtSamplePlan *plan, const GtTiles *tiles, int64_t begin, int64_t end,
                    GtRunVisitor visit, const void *data);

/* Finds cells and fractions. False if all the points are outside. */
bool gt_locate_run (const GtSamplePlan *plan, GtRun *run);

/* Finds windows and weights, differentiated along `slope_axis` unless it is -1. A window that
 * starts beyond `last_window` makes its point a stray. */
void gt_weigh_run (const GtSamplePlan *plan, GtRun *run, int slope_axis, int32_t last_window);

void gt_sample_strays (const GtSamplePlan *plan, const GtRun *run, const void *sink);

/* Sums the windows of `channels` channels from `image` on into sums[point * channels + channel]. */
typedef void (*GtAccumulate) (const GtSamplePlan *plan, const GtRun *run, const void *image,
                              int channels, GtReal *sums);

typedef struct
{
  GtAccumulate accumulate;
  int channels;        /* at once */
  int32_t last_window; /* for gt_weigh_run, if it reads a little past a window */
  bool spreads_nan;    /* whether a sample of weight 0 can make a sum NaN */
} GtAccumulator;

GtAccumulator gt_choose_accumulator (const GtSamplePlan *plan);

void gt_push (GtContext *context, const GtSamplePlan *plan);

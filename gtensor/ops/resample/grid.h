/* Checking a grid, and the values that go with its points. */

#pragma once

#include "gtensor/ops/resample/sampling.h"

/* The number of coordinates that each point has. */
int gt_grid_ndim (GtensorTensor *grid);
int gt_count_point_axes (const GtSettings *settings, const GtView *grid);

GtView gt_hold_grid (GtJob *job, const GtSettings *settings, GtensorTensor *tensor);

/* Gives the grid the batch axes of `batch`. */
GtLocations gt_match_batch (GtJob *job, const GtSettings *settings, const GtView *grid,
                            const GtView *batch);

/* Values at the points of a grid, with their channels last and in one run. */
GtView gt_arrange_values (GtJob *job, const GtSettings *settings, const GtView *values,
                          int n_points);

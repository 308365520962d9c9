/* Points as arguments, their cells on a lattice, and the values that go with them. */

#pragma once

#include "gtensor/ops/coordinates/rows.h"

/* A setting with one value for all axes, or one for each. */
typedef struct
{
  int count;
  double values[GT_MAX_WIDTH];
} GtAxisReals;

/* Cell c starts at `origin + c * size`. */
typedef struct
{
  GtAxisReals origin, size;
} GtLattice;

void gt_points_place (GtPoints *points, const GtLattice *lattice, double shift);

/* Takes (N, D) points, and NULL or their (N) batch numbers, as positions on a lattice, less
 * `shift`. With no lattice they are positions already. */
GtPoints gt_job_points (GtJob *job, GtensorTensor *points, GtensorTensor *batch,
                        const GtLattice *lattice, double shift);

/* Finds the points' cells, and returns which are present. See GtQuantizePlan. */
const uint8_t *gt_job_quantize (GtJob *job, const GtPoints *points, GtensorDtype dtype,
                                GtView *cells, GtView *too_far);

/* An argument of shape (count, *channels), with a row for each `owner`. */
GtView gt_job_values (GtJob *job, GtensorTensor *tensor, const char *name, gint64 count,
                      const char *owner);

/* The same shape with another number of rows. */
GtView gt_values_resized (const GtView *values, gint64 count);

/* The number of elements in each row. */
gint64 gt_values_channels (const GtView *values);

/* How many entries of contiguous int32 `rows` name each row. */
GtView gt_job_count (GtJob *job, const GtView *rows, gint64 n_rows);

/* Also reduces the entries' `values` into contiguous `result`, which has a line for each row.
 * `weights` is NULL, or of the values' dtype. */
GtView gt_job_total (GtJob *job, const GtView *rows, GtensorReduce reduce, const GtView *values,
                     const void *weights, const GtView *result);

/* What an index selects from a tensor, by NumPy's rules, and getting and setting it. */

#pragma once

#include "gtensor/gtensor-job-private.h"

typedef enum
{
  GT_TERM_INTEGER,
  GT_TERM_SLICE,
  GT_TERM_ELLIPSIS,
  GT_TERM_NEW_AXIS,
  GT_TERM_TENSOR,
  GT_TERM_ROWS,
} GtTermKind;

typedef struct
{
  GtTermKind kind;
  gint64 start, stop, step; /* an integer is `start` */
  GtensorTensor *tensor;
  double fill;
} GtTerm;

/* A term that is an integer array or a mask. */
typedef struct
{
  GtView indices;
  GtView axes; /* those of the tensor that it indexes */
  int axis;    /* the first of them, for errors */
  gboolean wraps;
} GtPicker;

/* With no pickers, the selection is the view `rest`. Otherwise they broadcast to a list of items,
 * whose axes come before axis `split` of `rest`. */
typedef struct
{
  GtView tensor;
  GtView rest;
  int split;
  GtPicker pickers[GTENSOR_MAX_RANK];
  int n_pickers;
  double fill;
} GtSelection;

void gt_select (GtJob *job, GtSelection *selection, const GtView *tensor, const GtTerm *terms,
                int n_terms);

/* Makes the selection the job's output. */
void gt_selection_get (GtJob *job, const GtSelection *selection, GtensorTensor *out);

/* `values` are on the job's device. Checks everything before it writes. */
void gt_selection_put (GtJob *job, const GtSelection *selection, GtView values,
                       GtensorReduce reduce, gboolean deterministic);

/* `index` is a long double, which holds any int64 or uint64. */
#define gt_job_fail_index(job, index, axis, length)                                                \
  gt_job_fail (job, INDEX, "index %.0Lf is out of range for axis %d of size %" G_GINT64_FORMAT,    \
               (long double) (index), axis, length)

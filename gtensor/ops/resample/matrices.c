#include "gtensor/ops/resample/matrices.h"

/* Inverting a float32 matrix leaves about this much in its last row. */
#define HOMOGENEOUS_TOLERANCE 1e-6

int
gt_matrix_ndim (const GtView *layout)
{
  return layout->rank >= 2 ? (int) MIN (layout->shape[layout->rank - 1] - 1, G_MAXINT) : 0;
}

gboolean
gt_check_matrix_shape (const GtView *layout, const char *name, GError **error)
{
  int ndim = gt_matrix_ndim (layout);

  if (ndim < 1 || ndim > GTENSOR_MAX_RANK
      || (layout->shape[layout->rank - 2] != ndim && layout->shape[layout->rank - 2] != ndim + 1))
    return gt_fail (
        error, VALUE,
        "%s must be D x (D + 1) or (D + 1) x (D + 1) for D spatial axes, not of shape %s", name,
        GT_VIEW_SHAPE_TEXT (layout));
  return TRUE;
}

double *
gt_read_matrices (GtJob *job, const GtView *view, const char *name)
{
  if (!gt_job_ok (job) || !gt_check_matrix_shape (view, name, &job->error))
    return NULL;

  int ndim = gt_matrix_ndim (view);
  GtView host = gt_job_new_on (job, gtensor_device_get_cpu (), GTENSOR_DTYPE_FLOAT64, view->rank,
                               view->shape);
  double *entries = (double *) host.data;

  gt_job_copy (job, &host, view);
  for (gint64 i = 0, kept = 0; i < gt_view_size (view) && gt_job_ok (job); i++)
    {
      gint64 row = i / (ndim + 1) % view->shape[view->rank - 2], column = i % (ndim + 1);

      if (!isfinite (entries[i]))
        gt_job_fail (job, VALUE, "%s has the non-finite entry %g", name, entries[i]);
      if (row < ndim)
        entries[kept++] = entries[i];
      else if (fabs (entries[i] - (column == ndim)) > HOMOGENEOUS_TOLERANCE)
        gt_job_fail (job, VALUE, "%s is not affine: its last row must be 0 ... 0 1, but has %g",
                     name, entries[i]);
    }
  return gt_job_ok (job) ? entries : NULL;
}

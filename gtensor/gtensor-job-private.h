/* One call of an operator: the buffers it holds, the kernels it runs and its first error.
 *
 * Once a job has failed, every function here does nothing, and views come back with rank 0 and no
 * data. So an algorithm is written as a plain sequence of steps, and checks gt_job_ok only before
 * it reads a shape or a value that a step produced. Every job ends in gt_job_end, gt_job_return or
 * gt_job_return_output. */

#pragma once

#include "gtensor/gtensor-device-private.h"
#include "gtensor/gtensor-operator.h"
#include "gtensor/gtensor-tensor-private.h"

typedef struct
{
  GtView view;
  gboolean is_input;
} GtHeld;

typedef struct
{
  GtContext context;
  GtensorDevice *device;
  GError *error;

  /*< private >*/
  GtensorOperator *listener;
  GCancellable *cancellable;
  double stage_start, stage_end, reported;

  GtHeld *held;
  int n_held, held_capacity;
  GtHeld first_held[8];

  int n_held_before_kernel;
  int previous_device;

  gint32 *flag, flag_on_host;

  GtensorTensor *out;
  GtView out_view;
  GtView output;
} GtJob;

/* `op` is NULL, or the operator that reports the job's progress. */
void gt_job_begin (GtJob *job, gpointer op, GtensorDevice *device);
gboolean gt_job_end (GtJob *job, GError **error);

/* End the job with a new tensor for `view`, or with the result that gt_job_output set up. */
GtensorTensor *gt_job_return (GtJob *job, const GtView *view, GError **error);
GtensorTensor *gt_job_return_output (GtJob *job, GError **error);

/* A tensor that outlives the job, for a call with several results. NULL after a failure. */
GtensorTensor *gt_job_tensor (GtJob *job, const GtView *view);

static inline gboolean
gt_job_ok (const GtJob *job)
{
  return job->error == NULL;
}

/* Fails the job, unless it has failed already, and is FALSE. */
#define gt_job_fail(job, code, ...) gt_job_set_error (job, GTENSOR_ERROR_##code, __VA_ARGS__)
gboolean gt_job_set_error (GtJob *job, GtensorError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Memory */

/* An argument, where it is. `name` is for errors. */
GtView gt_job_hold (GtJob *job, GtensorTensor *tensor, const char *name);

/* An argument to write to, where it is. Refuses one that is read-only or overlaps itself. */
GtView gt_job_hold_writable (GtJob *job, GtensorTensor *tensor, const char *name);

/* An argument on the job's device, copied there if need be. */
GtView gt_job_input (GtJob *job, GtensorTensor *tensor, const char *name);

/* Uninitialised contiguous memory on the job's device. */
GtView gt_job_new (GtJob *job, GtensorDtype dtype, int rank, const gint64 *shape);
GtView gt_job_new_vector (GtJob *job, GtensorDtype dtype, gint64 length);

/* The same, with the axes in memory in the order that `like` has them. */
GtView gt_job_new_like (GtJob *job, const GtView *like, GtensorDtype dtype, const gint64 *shape);

/* Contiguous memory on any device, such as a table that the host fills in. */
GtView gt_job_new_on (GtJob *job, GtensorDevice *device, GtensorDtype dtype, int rank,
                      const gint64 *shape);

/* Lets go of memory from gt_job_new before the job ends. */
void gt_job_drop (GtJob *job, const GtView *view);

typedef enum
{
  GT_OUTPUT_ANY_STRIDES,
  GT_OUTPUT_CONTIGUOUS,
} GtOutputLayout;

/* Where to write the result: `out` itself if it is suitable and overlaps no input taken so far,
 * otherwise new memory, which gt_job_return_output copies to `out` if there is one. */
GtView gt_job_output (GtJob *job, GtensorTensor *out, GtensorDtype dtype, int rank,
                      const gint64 *shape, GtOutputLayout layout);

/* The same for a result with the shape of `like`, dense in its memory order. */
GtView gt_job_output_like (GtJob *job, GtensorTensor *out, GtensorDtype dtype, const GtView *like);

/* Copies */

/* Casts between views of one shape that do not overlap. They may be on any devices. */
void gt_job_copy (GtJob *job, const GtView *target, const GtView *source);

/* The same on the job's device, but floats round half away from zero into integers. */
void gt_job_copy_rounded (GtJob *job, const GtView *target, const GtView *source);

void gt_job_fill (GtJob *job, const GtView *target, double value);

/* A contiguous copy on the job's device. */
GtView gt_job_duplicate (GtJob *job, const GtView *view, GtensorDtype dtype);

/* The view itself if it is contiguous and of that dtype, otherwise a duplicate. */
GtView gt_job_dense (GtJob *job, const GtView *view, GtensorDtype dtype);

/* Copies row-major host memory to the job's device, and a view to row-major host memory. */
GtView gt_job_upload (GtJob *job, gconstpointer data, GtensorDtype dtype, int rank,
                      const gint64 *shape);
gboolean gt_job_download (GtJob *job, gpointer data, GtensorDtype dtype, const GtView *view);

/* Kernels */

/* Runs a kernel from plans/kernels.h on the job's device. */
#define GT_JOB_RUN(job, kernel, plan)                                                              \
  G_STMT_START                                                                                     \
  {                                                                                                \
    if (gt_job_enter_kernel (job))                                                                 \
      {                                                                                            \
        (job)->device->driver->kernels.kernel (&(job)->context, plan);                             \
        gt_job_leave_kernel (job);                                                                 \
      }                                                                                            \
  }                                                                                                \
  G_STMT_END

gboolean gt_job_enter_kernel (GtJob *job);
void gt_job_leave_kernel (GtJob *job);

/* A word that kernels set to 1 to tell the host something. A job has one at a time. */
gint32 *gt_job_new_flag (GtJob *job);

/* Waits for the kernels so far, lets go of the flag, and says whether one raised it. */
gboolean gt_job_read_flag (GtJob *job);

/* Says which part of the whole call, between 0 and 1, the next kernels' progress covers. */
void gt_job_set_stage (GtJob *job, double start, double end);

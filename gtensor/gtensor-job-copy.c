/* A job's copies, within a device and between devices. */

#include "gtensor/gtensor-job-private.h"
#include "gtensor/math/real.h"

static GtLoop
copy_loop (const GtView *target, const GtView *source)
{
  return gt_loop_new_unordered (2, (const GtView *[]){ target, source });
}

/* Runs the copy kernel where the target is, which need not be the job's device. */
static void
run_copy (GtJob *job, const GtView *target, const GtCopyPlan *plan)
{
  if (!gt_job_ok (job) || gt_view_size (target) == 0)
    return;

  GtJob copying;
  gt_job_begin (&copying, NULL, target->device);
  GT_JOB_RUN (&copying, copy, plan);
  gt_job_end (&copying, &job->error);
}

static void
copy_on_device (GtJob *job, const GtView *target, const GtView *source, gboolean round)
{
  if (!gt_job_ok (job))
    return;

  GtCopyPlan plan = {
    .target = target->data,
    .source = source->data,
    .target_dtype = target->dtype,
    .source_dtype = source->dtype,
    .round = round && gt_dtype_is_float (source->dtype),
    .loop = copy_loop (target, source),
  };
  run_copy (job, target, &plan);
}

static void
copy_on_host (gpointer target, gconstpointer source, gsize size)
{
  GtensorDevice *host = gtensor_device_get_cpu ();
  GtContext context = { .threads = gt_device_threads (host) };
  const GtCopyPlan plan = {
    .target = target,
    .source = source,
    .target_dtype = GTENSOR_DTYPE_UINT8,
    .source_dtype = GTENSOR_DTYPE_UINT8,
    .loop = { .rank = 1, .shape = { (gint64) size }, .strides = { { 1 }, { 1 } } },
  };

  host->driver->kernels.copy (&context, &plan);
}

static void
transfer (GtJob *job, GtensorDevice *to, gpointer target, GtensorDevice *from, gconstpointer source,
          gsize size)
{
  GtensorDevice *mover = gt_device_is_host (to) ? from : to;
  int previous = 0;

  /* Between two GPUs, nothing else orders the two streams. */
  gboolean between_gpus = mover != from && !gt_device_is_host (from);

  if (size > 0 && gt_job_ok (job)
      && (!between_gpus || gtensor_device_synchronize (from, &job->error))
      && gt_device_enter (mover, &previous, &job->error))
    {
      mover->driver->transfer (mover->backend, target, source, size, gt_device_stream (mover),
                               copy_on_host);
      if (gt_device_leave (mover, previous, &job->error) && between_gpus)
        gtensor_device_synchronize (to, &job->error);
    }
}

static gboolean
is_one_block (const GtView *a, const GtView *b)
{
  GtLoop loop = copy_loop (a, b);

  return a->dtype == b->dtype && loop.rank == 1 && loop.strides[0][0] == 1
         && loop.strides[1][0] == 1;
}

/* Only whole blocks cross between devices; each side packs or unpacks as it needs. */
static void
copy_between_devices (GtJob *job, const GtView *target, const GtView *source)
{
  GtensorDevice *to = target->device;
  GtensorDevice *from = source->device;
  GtView sent = *source;
  GtView received = *target;

  if (!is_one_block (target, source) && !gt_view_is_contiguous (source))
    {
      sent = gt_job_new_on (job, from, source->dtype, source->rank, source->shape);
      copy_on_device (job, &sent, source, FALSE);
    }
  if (gt_job_ok (job) && !is_one_block (target, &sent))
    received = gt_job_new_on (job, to, sent.dtype, sent.rank, sent.shape);

  transfer (job, to, received.data, from, sent.data,
            gt_view_size (&sent) * gt_dtype_size (sent.dtype));

  if (sent.buffer != source->buffer)
    gt_job_drop (job, &sent);
  if (received.buffer != target->buffer)
    {
      copy_on_device (job, target, &received, FALSE);
      gt_job_drop (job, &received);
    }
}

void
gt_job_copy (GtJob *job, const GtView *target, const GtView *source)
{
  if (!gt_job_ok (job))
    return;

  if (target->device == source->device)
    copy_on_device (job, target, source, FALSE);
  else
    copy_between_devices (job, target, source);
}

void
gt_job_copy_rounded (GtJob *job, const GtView *target, const GtView *source)
{
  copy_on_device (job, target, source, TRUE);
}

void
gt_job_fill (GtJob *job, const GtView *target, double value)
{
  const GtView everywhere = { .rank = target->rank };
  GtCopyPlan plan = {
    .target = target->data,
    .target_dtype = target->dtype,
    .source_dtype = target->dtype,
    .loop = copy_loop (target, &everywhere),
  };

  gt_store_real (target->dtype, &plan.constant, 0, value);
  run_copy (job, target, &plan);
}

GtView
gt_job_duplicate (GtJob *job, const GtView *view, GtensorDtype dtype)
{
  GtView copy = gt_job_new (job, dtype, view->rank, view->shape);

  gt_job_copy (job, &copy, view);
  return copy;
}

GtView
gt_job_dense (GtJob *job, const GtView *view, GtensorDtype dtype)
{
  if (view->dtype == dtype && gt_view_is_contiguous (view))
    return *view;
  return gt_job_duplicate (job, view, dtype);
}

GtView
gt_job_upload (GtJob *job, gconstpointer data, GtensorDtype dtype, int rank, const gint64 *shape)
{
  GtView view = gt_job_new (job, dtype, rank, shape);

  transfer (job, job->device, view.data, gtensor_device_get_cpu (), data,
            gt_view_size (&view) * gt_dtype_size (dtype));
  return view;
}

gboolean
gt_job_download (GtJob *job, gpointer data, GtensorDtype dtype, const GtView *view)
{
  GtView target;

  if (!gt_job_ok (job) || !gt_view_init (&target, dtype, view->rank, view->shape, &job->error))
    return FALSE;

  target.device = gtensor_device_get_cpu ();
  target.data = data;
  gt_job_copy (job, &target, view);
  return gt_job_ok (job);
}

/* A job's life: what it holds, where its result goes, and its progress. */

#include "gtensor/gtensor-buffer-private.h"
#include "gtensor/gtensor-job-private.h"
#include "gtensor/gtensor-operator-private.h"

#define PROGRESS_STEP 0.01

static const GtView no_view = { .dtype = GTENSOR_DTYPE_UINT8 };

static void *
allocate_for_kernel (GtContext *context, size_t size)
{
  return gt_job_new_vector ((GtJob *) context, GTENSOR_DTYPE_UINT8, (gint64) size).data;
}

static bool
report_from_kernel (GtContext *context, double fraction)
{
  GtJob *job = (GtJob *) context;
  double overall = job->stage_start + fraction * (job->stage_end - job->stage_start);

  if (job->listener && overall >= job->reported + PROGRESS_STEP)
    {
      job->reported = overall;
      gt_operator_emit_progress (job->listener, overall);
    }
  return gt_job_ok (job) && !g_cancellable_set_error_if_cancelled (job->cancellable, &job->error);
}

void
gt_job_begin (GtJob *job, gpointer op, GtensorDevice *device)
{
  job->device = device;
  job->error = NULL;
  job->listener = op && gt_operator_wants_progress (op) ? op : NULL;
  job->cancellable = g_cancellable_get_current ();
  job->reported = 0;
  gt_job_set_stage (job, 0, 1);

  job->held = job->first_held;
  job->n_held = 0;
  job->held_capacity = G_N_ELEMENTS (job->first_held);
  job->flag = NULL;
  job->out = NULL;
  job->output = no_view;

  job->context = (GtContext){
    .threads = gt_device_threads (device),
    .stream = gt_device_stream (device),
    .allocate = allocate_for_kernel,
    .report = job->listener || job->cancellable ? report_from_kernel : NULL,
  };
}

void
gt_job_set_stage (GtJob *job, double start, double end)
{
  job->stage_start = start;
  job->stage_end = end;
}

gboolean
gt_job_set_error (GtJob *job, GtensorError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (gt_job_ok (job))
    job->error = g_error_new_valist (GTENSOR_ERROR, code, format, arguments);
  va_end (arguments);
  return FALSE;
}

/* Takes over a reference to the view's buffer. */
static void
hold (GtJob *job, const GtView *view, gboolean is_input)
{
  if (job->n_held == job->held_capacity)
    {
      GtHeld *larger = g_new (GtHeld, 2 * (gsize) job->held_capacity);

      memcpy (larger, job->held, job->n_held * sizeof *larger);
      if (job->held != job->first_held)
        g_free (job->held);
      job->held = larger;
      job->held_capacity *= 2;
    }
  job->held[job->n_held++] = (GtHeld){ *view, is_input };
}

static void
release_down_to (GtJob *job, int n_held)
{
  while (job->n_held > n_held)
    g_object_unref (job->held[--job->n_held].view.buffer);
}

gboolean
gt_job_end (GtJob *job, GError **error)
{
  gt_job_read_flag (job);
  release_down_to (job, 0);
  if (job->held != job->first_held)
    g_free (job->held);

  if (gt_job_ok (job))
    return TRUE;
  g_propagate_error (error, job->error);
  return FALSE;
}

/* Scratch memory needs no such note: it is freed on the stream that used it. */
static void
note_use (GtensorBuffer *buffer)
{
  gt_buffer_note_use (buffer, gt_device_stream (buffer->device) ? GT_BUFFER_USED_ON_ANY_STREAM
                                                                : GT_BUFFER_USED_ON_DEFAULT_STREAM);
}

GtensorTensor *
gt_job_tensor (GtJob *job, const GtView *view)
{
  if (!gt_job_ok (job))
    return NULL;

  note_use (view->buffer);
  return gt_tensor_new_for_view (view);
}

GtensorTensor *
gt_job_return (GtJob *job, const GtView *view, GError **error)
{
  GtensorTensor *result = gt_job_tensor (job, view);

  gt_job_end (job, error);
  return result;
}

GtensorTensor *
gt_job_return_output (GtJob *job, GError **error)
{
  if (!job->out)
    return gt_job_return (job, &job->output, error);

  if (job->output.buffer != job->out_view.buffer)
    gt_job_copy (job, &job->out_view, &job->output);
  return gt_job_end (job, error) ? g_object_ref (job->out) : NULL;
}

static GtView
hold_tensor (GtJob *job, GtensorTensor *tensor, const char *name, gboolean is_input)
{
  GtView view;

  if (!gt_job_ok (job) || !gt_tensor_acquire (tensor, name, &view, &job->error))
    return no_view;

  note_use (view.buffer);
  hold (job, &view, is_input);
  return view;
}

GtView
gt_job_hold (GtJob *job, GtensorTensor *tensor, const char *name)
{
  return hold_tensor (job, tensor, name, TRUE);
}

GtView
gt_job_hold_writable (GtJob *job, GtensorTensor *tensor, const char *name)
{
  GtView view = hold_tensor (job, tensor, name, FALSE);

  if (gt_job_ok (job) && view.buffer->readonly)
    gt_job_fail (job, VALUE, "%s is read-only", name);
  if (gt_view_overlaps_itself (&view))
    gt_job_fail (job, VALUE, "%s overlaps itself: shape %s, strides %s", name,
                 GT_VIEW_SHAPE_TEXT (&view), GT_SHAPE_TEXT (view.strides, view.rank));
  return gt_job_ok (job) ? view : no_view;
}

GtView
gt_job_input (GtJob *job, GtensorTensor *tensor, const char *name)
{
  GtView view = gt_job_hold (job, tensor, name);

  if (!gt_job_ok (job) || view.device == job->device)
    return view;

  GtView moved = gt_job_new_like (job, &view, view.dtype, view.shape);
  gt_job_copy (job, &moved, &view);
  return moved;
}

GtView
gt_job_new_on (GtJob *job, GtensorDevice *device, GtensorDtype dtype, int rank, const gint64 *shape)
{
  GtView view;

  if (!gt_job_ok (job) || !gt_view_init (&view, dtype, rank, shape, &job->error))
    return no_view;

  view.buffer =
      gt_buffer_allocate (device, gt_view_size (&view) * gt_dtype_size (dtype), &job->error);
  if (!view.buffer)
    return no_view;

  view.device = device;
  view.data = view.buffer->data;
  hold (job, &view, FALSE);
  return view;
}

GtView
gt_job_new (GtJob *job, GtensorDtype dtype, int rank, const gint64 *shape)
{
  return gt_job_new_on (job, job->device, dtype, rank, shape);
}

GtView
gt_job_new_vector (GtJob *job, GtensorDtype dtype, gint64 length)
{
  return gt_job_new (job, dtype, 1, &length);
}

GtView
gt_job_new_like (GtJob *job, const GtView *like, GtensorDtype dtype, const gint64 *shape)
{
  GtView view = gt_job_new (job, dtype, like->rank, shape);
  int axes[GTENSOR_MAX_RANK];
  gint64 stride = 1;

  gt_view_memory_order (like, axes);
  for (int i = view.rank - 1; i >= 0; i--)
    {
      view.strides[axes[i]] = stride;
      stride *= MAX (view.shape[axes[i]], 1);
    }
  return view;
}

void
gt_job_drop (GtJob *job, const GtView *view)
{
  for (int i = job->n_held - 1; i >= 0; i--)
    if (job->held[i].view.buffer == view->buffer)
      {
        g_object_unref (view->buffer);
        job->held[i] = job->held[--job->n_held];
        return;
      }
}

static gboolean
overlaps_an_input (const GtJob *job, const GtView *view)
{
  for (int i = 0; i < job->n_held; i++)
    if (job->held[i].is_input && gt_view_overlaps (&job->held[i].view, view))
      return TRUE;
  return FALSE;
}

GtView
gt_job_output (GtJob *job, GtensorTensor *out, GtensorDtype dtype, int rank, const gint64 *shape,
               GtOutputLayout layout)
{
  if (out)
    {
      GtView view = gt_job_hold_writable (job, out, "out");

      if (!gt_view_has_shape (&view, rank, shape))
        gt_job_fail (job, VALUE, "out has shape %s, but the result has %s",
                     GT_VIEW_SHAPE_TEXT (&view), GT_SHAPE_TEXT (shape, rank));
      if (view.dtype != dtype)
        gt_job_fail (job, TYPE, "out has dtype %s, but the result has %s",
                     gtensor_dtype_get_name (view.dtype), gtensor_dtype_get_name (dtype));
      if (!gt_job_ok (job))
        return no_view;

      job->out = out;
      job->out_view = view;
      if (view.device == job->device && !overlaps_an_input (job, &view)
          && (layout == GT_OUTPUT_ANY_STRIDES || gt_view_is_contiguous (&view)))
        return job->output = view;
    }
  return job->output = gt_job_new (job, dtype, rank, shape);
}

GtView
gt_job_output_like (GtJob *job, GtensorTensor *out, GtensorDtype dtype, const GtView *like)
{
  if (out)
    {
      const GtView view =
          gt_job_output (job, out, dtype, like->rank, like->shape, GT_OUTPUT_ANY_STRIDES);
      int axes[GTENSOR_MAX_RANK];

      if (!gt_job_ok (job))
        return view;

      gt_view_memory_order (like, axes);
      const GtView ordered = gt_view_permute (&view, axes);
      if (gt_view_is_contiguous (&ordered))
        return view;
    }
  return job->output = gt_job_new_like (job, like, dtype, like->shape);
}

gboolean
gt_job_enter_kernel (GtJob *job)
{
  job->n_held_before_kernel = job->n_held;
  return gt_job_ok (job) && (!job->context.report || report_from_kernel (&job->context, 0))
         && gt_device_enter (job->device, &job->previous_device, &job->error);
}

void
gt_job_leave_kernel (GtJob *job)
{
  gt_device_leave (job->device, job->previous_device, gt_job_ok (job) ? &job->error : NULL);
  release_down_to (job, job->n_held_before_kernel);
}

gint32 *
gt_job_new_flag (GtJob *job)
{
  const GtensorDevice *device = job->device;

  gt_job_read_flag (job);
  if (!device->driver->lend_flag)
    job->flag = &job->flag_on_host;
  else if (gt_job_enter_kernel (job))
    {
      job->flag = device->driver->lend_flag (device->backend);
      gt_job_leave_kernel (job);
    }
  if (job->flag)
    *job->flag = 0;
  return job->flag;
}

gboolean
gt_job_read_flag (GtJob *job)
{
  GtensorDevice *device = job->device;
  gint32 *flag = g_steal_pointer (&job->flag);

  if (!flag)
    return FALSE;

  /* After a failure too, or a kernel could raise the flag for its next borrower. */
  gtensor_device_synchronize (device, gt_job_ok (job) ? &job->error : NULL);

  const gboolean raised = *flag;
  if (device->driver->return_flag)
    device->driver->return_flag (device->backend, flag);
  return raised && gt_job_ok (job);
}

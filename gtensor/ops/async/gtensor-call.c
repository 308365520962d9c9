/* Running a call on a device's worker thread. */

#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtensor-operator-private.h"
#include "gtensor/ops/async/gtensor-call-private.h"

#include <unistd.h>

/**
 * GtensorCall:
 *
 * One call of any function of the library, made off the main loop.
 *
 * Each device has a worker thread that runs its calls in the order they were started. Progress and
 * the result arrive on the thread-default main context of the thread that started the call. Until
 * then, leave the settings of the operator alone, and do not release or write to the arguments.
 */

G_DEFINE_FINAL_TYPE (GtensorCall, gtensor_call, G_TYPE_OBJECT)

static guint progress_signal;

static void
gtensor_call_finalize (GObject *object)
{
  GtensorCall *self = GTENSOR_CALL (object);

  gt_call_clear_arguments (self);
  g_array_unref (self->results);

  G_OBJECT_CLASS (gtensor_call_parent_class)->finalize (object);
}

static void
gtensor_call_class_init (GtensorCallClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gtensor_call_finalize;

  /**
   * GtensorCall::progress:
   * @self: the call
   * @fraction: the share of the running method that is done, from 0 to 1
   *
   * Emitted in place of [signal@Gtensor.Operator::progress], on the caller's main context.
   */
  progress_signal = g_signal_new ("progress", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_DOUBLE);
}

static void
gtensor_call_init (GtensorCall *self)
{
  self->results = g_array_new (FALSE, FALSE, sizeof (GValue));
  g_array_set_clear_func (self->results, (GDestroyNotify) g_value_unset);
}

/* A call under way. The worker reads `task` only once it has claimed the run, and never holds a
 * reference to it, so that scripts' objects are only ever let go of on their own thread. */
typedef struct
{
  GTask *task;
  GSource *cancel_watch;
  guint64 stream;
  int claimed; /* by the worker, or by cancelling while it waits in the queue */
  int permille;
  GError *error;
} Run;

static gboolean
claim (Run *run)
{
  return g_atomic_int_compare_and_exchange (&run->claimed, FALSE, TRUE);
}

static void
attach (Run *run, GSource *source, GSourceFunc func)
{
  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, func, g_atomic_rc_box_acquire (run), g_atomic_rc_box_release);
  g_source_attach (source, g_task_get_context (run->task));
}

static void
post (Run *run, GSourceFunc func)
{
  g_autoptr (GSource) idle = g_idle_source_new ();

  attach (run, idle, func);
}

static gboolean
deliver_progress (gpointer data)
{
  Run *run = data;

  if (run->task)
    g_signal_emit (g_task_get_source_object (run->task), progress_signal, 0,
                   g_atomic_int_get (&run->permille) / 1000.0);
  return G_SOURCE_REMOVE;
}

static void
note_progress (gpointer data, double fraction)
{
  Run *run = data;

  g_atomic_int_set (&run->permille, (int) (1000 * fraction));
  post (run, deliver_progress);
}

static gboolean
deliver_result (gpointer data)
{
  Run *run = data;
  g_autoptr (GTask) task = g_steal_pointer (&run->task);
  GtensorCall *self = g_task_get_source_object (task);

  g_source_destroy (run->cancel_watch);
  g_source_unref (run->cancel_watch);
  if (self->method && !run->error)
    gt_call_collect_results (self);
  gt_call_clear_arguments (self);

  if (run->error)
    g_task_return_error (task, run->error);
  else
    g_task_return_boolean (task, TRUE);
  return G_SOURCE_REMOVE;
}

/* A call that has started notices by itself. */
static gboolean
cancel_if_waiting (GCancellable *cancellable, gpointer data)
{
  Run *run = data;

  if (claim (run))
    {
      g_set_error_literal (&run->error, G_IO_ERROR, G_IO_ERROR_CANCELLED,
                           "Operation was cancelled");
      deliver_result (run);
    }
  return G_SOURCE_REMOVE;
}

static void
invoke (GtensorCall *self, GError **error)
{
  GValue result = G_VALUE_INIT;

  if (self->method)
    {
      self->method->call (self->slots, error);
      return;
    }
  g_value_take_object (g_value_init (&result, G_TYPE_OBJECT), self->func (self->user_data, error));
  g_array_append_val (self->results, result);
}

static void
work (gpointer data, gpointer device)
{
  Run *run = data;

  if (claim (run))
    {
      GCancellable *cancellable = g_task_get_cancellable (run->task);
      GtProgressSink sink = { note_progress, run };

      g_cancellable_push_current (cancellable);
      gt_operator_divert_progress (&sink);
      if (!g_cancellable_set_error_if_cancelled (cancellable, &run->error)
          && gtensor_device_set_stream (device, run->stream, &run->error))
        invoke (g_task_get_source_object (run->task), &run->error);
      if (!run->error)
        gtensor_device_synchronize (device, &run->error);

      /* The next call would wait for this stream, which its owner may have destroyed by then. */
      gtensor_device_set_stream (device, 0, NULL);
      gt_operator_divert_progress (NULL);
      g_cancellable_pop_current (cancellable);
      post (run, deliver_result);
    }
  g_atomic_rc_box_release (run);
}

/* One lasting thread for each device, because each thread that runs kernels gets an OpenMP team. */
static GThreadPool *
get_queue (GtensorDevice *device, GError **error)
{
  static GMutex mutex;
  char key[48];

  /* A forked child has its parent's queue, but not the thread. */
  g_snprintf (key, sizeof key, "gtensor-call-queue-%d", getpid ());
  g_mutex_lock (&mutex);
  GThreadPool *queue = g_object_get_data (G_OBJECT (device), key);
  if (!queue)
    {
      queue = g_thread_pool_new (work, device, 1, TRUE, error);
      g_object_set_data (G_OBJECT (device), key, queue);
    }
  g_mutex_unlock (&mutex);
  return queue;
}

static gboolean
check_ready (GtensorCall *self, GError **error)
{
  const GtParameter *missing = gt_call_next_parameter (self);

  if (self->has_run)
    return gt_fail (error, VALUE, "a call runs only once");
  if (!self->method && !self->func)
    return gt_fail (error, VALUE, "the call has no function");
  return !missing
         || gt_fail (error, TYPE, "%s lacks the argument %s", self->method->name, missing->name);
}

/**
 * gtensor_call_run_async:
 * @self: a call that has all its arguments
 * @cancellable: (nullable): stops the call, whether it is running or still waiting
 * @callback: (scope async): called once the call has ended and the device has done its work
 * @user_data: the argument of @callback
 *
 * Starts the call. A call runs only once, on the stream that this thread has chosen.
 */
void
gtensor_call_run_async (GtensorCall *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                        gpointer user_data)
{
  g_return_if_fail (GTENSOR_IS_CALL (self));
  g_return_if_fail (cancellable == NULL || G_IS_CANCELLABLE (cancellable));

  GtensorDevice *device = self->device ? self->device : gtensor_device_get_cpu ();
  GError *error = NULL;
  GThreadPool *queue = check_ready (self, &error) ? get_queue (device, &error) : NULL;

  if (error)
    {
      g_task_report_error (self, callback, user_data, gtensor_call_run_async, error);
      return;
    }

  g_autoptr (GCancellable) stop = cancellable ? g_object_ref (cancellable) : g_cancellable_new ();
  Run *run = g_atomic_rc_box_new0 (Run);

  self->has_run = TRUE;
  run->task = g_task_new (self, stop, callback, user_data);
  g_task_set_source_tag (run->task, gtensor_call_run_async);
  run->stream = gtensor_device_get_stream (device);
  run->cancel_watch = g_cancellable_source_new (stop);
  /* A file that was saved in spite of a late cancellation is reported as saved. */
  g_task_set_check_cancellable (run->task, FALSE);
  attach (run, run->cancel_watch, G_SOURCE_FUNC (cancel_if_waiting));
  g_thread_pool_push (queue, run, NULL);
}

/**
 * gtensor_call_run_finish:
 * @self: a call
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Finds how the call ended. See [method@Gtensor.Call.get_result] for what it gave.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_call_run_finish (GtensorCall *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_CALL (self), FALSE);

  if (!g_task_is_valid (result, self)
      || g_task_get_source_tag (G_TASK (result)) != gtensor_call_run_async)
    return gt_fail (error, VALUE, "the result is not this call's, or has been taken already");

  g_task_set_source_tag (G_TASK (result), NULL);
  return g_task_propagate_boolean (G_TASK (result), error);
}

/* Python runs signal handlers only between its own instructions, so during a call from the main
 * thread SIGINT cancels the thread's current cancellable instead, and reaches Python afterwards.
 * Cancelling takes locks, which a signal handler must not: it wakes a thread to do that. */

#include "interrupt.h"

#include <gio/gio.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

static PyObject *get_handler, *default_handler, *signal_number;
static GCancellable *cancellable;
static atomic_bool interrupted;
static sem_t wake;

/* The GIL guards these. */
static pthread_t watcher;
static gboolean is_watching;

static _Thread_local pid_t own_thread, own_process;

static void
on_interrupt (int number)
{
  interrupted = TRUE;
  sem_post (&wake);
}

static void *
watch (void *nothing)
{
  while (sem_wait (&wake) != 0)
    continue;
  if (interrupted)
    g_cancellable_cancel (cancellable);
  return NULL;
}

static gboolean
start_watching (void)
{
  sigset_t all, before;

  if (is_watching)
    return TRUE;

  /* The thread inherits the mask, and must not take signals that are meant for others. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  sem_init (&wake, 0, 0);
  is_watching = pthread_create (&watcher, NULL, watch, NULL) == 0;
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return is_watching;
}

static void
stop_watching (void)
{
  if (is_watching)
    {
      sem_post (&wake);
      pthread_join (watcher, NULL);
    }
  is_watching = FALSE;
}

/* A child has no watcher, and the forking thread is its main one. */
PyObject *
gt_prepare_fork (PyObject *module, PyObject *nothing)
{
  stop_watching ();
  own_thread = 0;
  Py_RETURN_NONE;
}

static gboolean
is_main_thread (void)
{
  if (own_thread == 0)
    {
      own_thread = gettid ();
      own_process = getpid ();
    }
  return own_thread == own_process;
}

/* A program with a handler of its own may want the work to go on. */
static gboolean
interrupt_raises (void)
{
  PyObject *handler = PyObject_CallFunctionObjArgs (get_handler, signal_number, NULL);

  if (!handler)
    PyErr_Clear ();
  Py_XDECREF (handler);
  return handler == default_handler;
}

static PyObject *
raise_interrupt (PyObject *result)
{
  stop_watching ();
  g_cancellable_reset (cancellable);
  interrupted = FALSE;

  Py_XDECREF (result);
  PyErr_Clear ();
  PyErr_SetNone (PyExc_KeyboardInterrupt);
  return NULL;
}

PyObject *
gt_call_interruptibly (PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
  struct sigaction ours = { .sa_handler = on_interrupt }, pythons;

  if (count != 3 || !PyTuple_Check (arguments[1]) || !PyDict_Check (arguments[2]))
    return PyErr_Format (PyExc_TypeError, "expected a function, a tuple and a dict");

  /* A current cancellable is an outer call's, or the program's own. */
  if (!is_main_thread () || g_cancellable_get_current () || !interrupt_raises ()
      || !start_watching ())
    return PyObject_Call (arguments[0], arguments[1], arguments[2]);

  g_cancellable_push_current (cancellable);
  sigaction (SIGINT, &ours, &pythons);
  PyObject *result = PyObject_Call (arguments[0], arguments[1], arguments[2]);
  sigaction (SIGINT, &pythons, NULL);
  g_cancellable_pop_current (cancellable);

  return interrupted ? raise_interrupt (result) : result;
}

int
gt_init_interrupts (void)
{
  /* The `signal` module wraps this one in enums, at a cost of microseconds. */
  PyObject *signals = PyImport_ImportModule ("_signal");

  cancellable = g_cancellable_new ();
  get_handler = signals ? PyObject_GetAttrString (signals, "getsignal") : NULL;
  default_handler = get_handler ? PyObject_GetAttrString (signals, "default_int_handler") : NULL;
  signal_number = default_handler ? PyLong_FromLong (SIGINT) : NULL;
  Py_XDECREF (signals);
  return signal_number ? 0 : -1;
}

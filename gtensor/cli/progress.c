/* What the user sees of long work, and how they stop it. */

#include "gtensor/cli/cli.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum
{
  BAR_WIDTH = 30,
  QUIET_TIME = 300 * G_TIME_SPAN_MILLISECOND,
};

static sigset_t interrupts;
static atomic_int received;

static gint64 start_time;
static gboolean bar_is_shown;

static void
die_by (int number)
{
  pthread_sigmask (SIG_UNBLOCK, &interrupts, NULL);
  raise (number);
}

/* The first interrupt cancels, and a second does not wait for that. */
static gpointer
wait_for_interrupts (gpointer cancellable)
{
  int number;

  while (sigwait (&interrupts, &number) == 0 && atomic_exchange (&received, number) == 0)
    g_cancellable_cancel (cancellable);
  die_by (number);
  return NULL;
}

void
catch_interrupts (void)
{
  static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
  GCancellable *cancellable = g_cancellable_new ();
  struct sigaction action;

  sigemptyset (&interrupts);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (sigaction (numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset (&interrupts, numbers[i]);

  /* Threads that start later inherit the mask. */
  pthread_sigmask (SIG_BLOCK, &interrupts, NULL);
  g_cancellable_push_current (cancellable);
  g_thread_unref (g_thread_new ("interrupts", wait_for_interrupts, cancellable));
}

static void
draw_bar (GtensorOperator *op, double fraction, const char *label)
{
  char bar[BAR_WIDTH + 1] = { 0 };

  if (g_get_monotonic_time () - start_time < QUIET_TIME)
    return;

  memset (bar, '#', (gsize) (CLAMP (fraction, 0, 1) * BAR_WIDTH));
  fprintf (stderr, "\r%s [%-*s] %3.0f%%", label, BAR_WIDTH, bar, 100 * fraction);
  bar_is_shown = TRUE;
}

void
show_progress (gpointer op, const char *label)
{
  start_time = g_get_monotonic_time ();
  if (isatty (STDERR_FILENO))
    g_signal_connect (op, "progress", G_CALLBACK (draw_bar), (gpointer) label);
}

void
finish_work (void)
{
  if (bar_is_shown)
    fputs ("\r\033[K", stderr);
  if (received)
    die_by (received);
}

#include "gtensor/cpu/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Large pieces stream better; enough of them keep the workers balanced and cancelling prompt. */
enum
{
  PIECES_PER_WORKER = 16,
  MAX_GRAINS_PER_PIECE = 64,
};

/* Of the last parallel region that this thread started. */
static _Thread_local int team_size = 1;

/* A child forked while libgomp has a thread pool hangs in its first parallel region. */
static void
stop_thread_pool (void)
{
  omp_pause_resource_all (omp_pause_soft);
  team_size = 1;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (stop_thread_pool, NULL, NULL);
}

static void *
wait_at_gate (void *gate)
{
  pthread_mutex_lock (gate);
  pthread_mutex_unlock (gate);
  return NULL;
}

/* libgomp ends the process if it cannot start a thread. So a team grows by threads that have just
 * been seen to start, and by half of them if memory or a limit stopped one. */
static int
resize_team (int wanted)
{
  pthread_t *trial = wanted > team_size ? calloc (wanted, sizeof *trial) : NULL;
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  int started = 0;

  if (!trial)
    return team_size = GT_MIN (wanted, team_size);

  pthread_mutex_lock (&gate);
  while (team_size + started < wanted
         && pthread_create (&trial[started], NULL, wait_at_gate, &gate) == 0)
    started++;
  pthread_mutex_unlock (&gate);
  for (int i = 0; i < started; i++)
    pthread_join (trial[i], NULL);
  free (trial);
  return team_size += team_size + started == wanted ? started : started / 2;
}

int
gt_parallel_workers (const GtContext *context, int64_t steps, int64_t grain)
{
  return (int) GT_CLAMP (gt_ceil_div (steps, grain), 1, context->threads);
}

typedef struct
{
  GtContext *context;
  GtParallelBody body;
  const void *data;
  int64_t steps;
  int64_t piece;
  atomic_llong next;
  atomic_bool cancelled;
} Work;

static void
take_pieces (Work *work, int worker)
{
  GtContext *context = work->context;

  for (int64_t begin;
       !work->cancelled && (begin = atomic_fetch_add (&work->next, work->piece)) < work->steps;)
    {
      int64_t end = GT_MIN (begin + work->piece, work->steps);

      work->body (work->data, begin, end, worker);
      if (worker == 0 && context->report
          && !context->report (context, (double) end / (double) work->steps))
        work->cancelled = true;
    }
}

bool
gt_parallel_for (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
                 const void *data)
{
  int workers = gt_parallel_workers (context, steps, grain);
  int64_t grains = steps / grain / workers / PIECES_PER_WORKER;
  Work work = {
    .context = context,
    .body = body,
    .data = data,
    .steps = steps,
    .piece = grain * GT_CLAMP (grains, 1, MAX_GRAINS_PER_PIECE),
  };

  if (workers == 1)
    take_pieces (&work, 0);
  else
    {
      /* libgomp ends and restarts threads whenever the size of the team changes. */
#pragma omp parallel num_threads(resize_team(context->threads))
      if (omp_get_thread_num () < workers)
        take_pieces (&work, omp_get_thread_num ());
    }
  return !work.cancelled;
}

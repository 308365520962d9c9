#include "gtensor/cpu/parallel.h"

#include "gtensor/cpu/isa.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Large pieces stream better; enough of them keep the workers balanced and cancelling prompt. */
enum
{
  PIECES_PER_WORKER = 16,
  MAX_GRAINS_PER_PIECE = 64,
  MAX_SHARES = 128,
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

/* The first step that nobody has taken of one worker's share. */
typedef struct
{
  atomic_llong next GT_ALIGNED;
  int64_t end;
} Share;

typedef struct
{
  GtContext *context;
  GtParallelBody body;
  const void *data;
  int64_t steps;
  int64_t piece;
  int n_shares;
  Share *shares;
  atomic_bool cancelled;
  atomic_llong done GT_ALIGNED;
} Work;

static void
take_pieces (Work *work, Share *share, int worker)
{
  GtContext *context = work->context;

  while (!work->cancelled && share->next < share->end)
    {
      const int64_t begin = atomic_fetch_add (&share->next, work->piece);
      const int64_t end = GT_MIN (begin + work->piece, share->end);

      if (begin >= end)
        return;
      work->body (work->data, begin, end, worker);

      const int64_t done =
          context->report ? atomic_fetch_add (&work->done, end - begin) + end - begin : 0;
      if (worker == 0 && context->report
          && !context->report (context, (double) done / (double) work->steps))
        work->cancelled = true;
    }
}

/* A worker starts on its own share, and so finds in its cache what it left there in the loop
 * before. Then it helps the others. */
static void
take_shares (Work *work, int worker)
{
  for (int i = 0; i < work->n_shares; i++)
    take_pieces (work, &work->shares[(worker + i) % work->n_shares], worker);
}

static bool
run_in_shares (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
               const void *data, int most_shares)
{
  const int workers = gt_parallel_workers (context, steps, grain);
  const int64_t grains = gt_ceil_div (steps, grain);
  Share shares[MAX_SHARES];
  Work work = {
    .context = context,
    .body = body,
    .data = data,
    .steps = steps,
    .piece = grain * GT_CLAMP (grains / workers / PIECES_PER_WORKER, 1, MAX_GRAINS_PER_PIECE),
    .n_shares = GT_MIN (workers, most_shares),
    .shares = shares,
  };

  for (int i = 0; i < work.n_shares; i++)
    {
      atomic_init (&shares[i].next, grains * i / work.n_shares * grain);
      shares[i].end = GT_MIN (grains * (i + 1) / work.n_shares * grain, steps);
    }

  if (workers == 1)
    take_shares (&work, 0);
  else
    {
      /* libgomp ends and restarts threads whenever the size of the team changes. */
#pragma omp parallel num_threads(resize_team(context->threads))
      if (omp_get_thread_num () < workers)
        take_shares (&work, omp_get_thread_num ());
    }
  return !work.cancelled;
}

bool
gt_parallel_for (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
                 const void *data)
{
  return run_in_shares (context, steps, grain, body, data, MAX_SHARES);
}

bool
gt_parallel_in_order (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
                      const void *data)
{
  return run_in_shares (context, steps, grain, body, data, 1);
}

#include "gtensor/cpu/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* Large pieces stream better; enough of them keep the workers balanced and cancelling prompt. */
enum
{
  PIECES_PER_WORKER = 16,
  MAX_GRAINS_PER_PIECE = 64,
};

/* A child forked while libgomp has a thread pool hangs in its first parallel region. */
static void
stop_thread_pool (void)
{
  omp_pause_resource_all (omp_pause_soft);
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (stop_thread_pool, NULL, NULL);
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
#pragma omp parallel num_threads(context->threads)
      if (omp_get_thread_num () < workers)
        take_pieces (&work, omp_get_thread_num ());
    }
  return !work.cancelled;
}

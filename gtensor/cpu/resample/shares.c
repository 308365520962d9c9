#include "gtensor/cpu/resample/shares.h"

#include <pthread.h>
#include <stdlib.h>

enum
{
  PROBES_PER_SLAB = 128,
};

/* Slabs */

static int
compare_layers (const void *a, const void *b)
{
  return (*(const int64_t *) a > *(const int64_t *) b)
         - (*(const int64_t *) a < *(const int64_t *) b);
}

/* The span of one of `count` runs that are spread over all. Steps of the golden ratio fall in with
 * no pattern of the tiles. */
static GtSpan
probe (const GtLandings *landings, int64_t i, int64_t count)
{
  const double turns = (double) i * 0.618034, place = (double) i + turns - floor (turns);

  return landings->runs[(int64_t) (place / (double) count * (double) (landings->n_runs - 1) + 0.5)];
}

bool
gt_cut_slabs (GtContext *context, const GtLandings *landings, int64_t layers, int slabs,
              int64_t *ends)
{
  const int64_t probes = landings->runs ? PROBES_PER_SLAB * (int64_t) slabs : 0;
  int64_t *hits = NULL, found = 0;

  if (probes > 0 && !(hits = context->allocate (context, probes * sizeof *hits)))
    return false;

  for (int64_t i = 0; i < probes; i++)
    {
      const GtSpan span = probe (landings, i, probes);

      if (span.high > 0)
        hits[found++] = span.low + (span.high - span.low) * (i * 7 % 16 * 2 + 1) / 32;
    }
  if (found > 0)
    qsort (hits, found, sizeof *hits, compare_layers);

  for (int slab = 1; slab <= slabs; slab++)
    ends[slab - 1] = found > 0 && slab < slabs ? hits[found * slab / slabs] : layers * slab / slabs;
  return true;
}

/* Choosing */

static double
volume (const GtBox *box)
{
  double product = 1;

  for (int d = 0; d < GT_TUNED_RANK; d++)
    product *= (double) (box->spans[d].high - box->spans[d].low);
  return product;
}

/* How many workers' worth slabs give: each further slab that a run meets adds half its work, and
 * the survey a fifth. */
static double
speed_of_slabs (const GtLandings *landings, GtSpan all, int workers)
{
  double thickness = 0, found = 0;

  for (int i = 0; i < PROBES_PER_SLAB; i++)
    {
      const GtSpan span = probe (landings, i, PROBES_PER_SLAB);

      thickness += span.high > 0 ? (double) (span.high - span.low - 1) : 0;
      found += span.high > 0;
    }
  return workers
         / (1.2 + 0.5 * workers * thickness / GT_MAX (found, 1) / (double) (all.high - all.low));
}

bool
gt_tiles_beat_slabs (const GtLandings *landings, int workers)
{
  GtBox all = { 0 };
  double volumes = 0, tiles = 0;

  for (int64_t tile = 0; tile < landings->n_tiles; tile++)
    {
      gt_widen_box (&all, &landings->tiles[tile]);
      volumes += volume (&landings->tiles[tile]);
      tiles += landings->tiles[tile].spans[0].high > 0;
    }
  if (tiles == 0)
    return false;

  /* Boxes placed at random fill about half the room, and the last tiles leave workers idle. */
  const double at_once = GT_MIN (0.5 * volume (&all) * tiles / volumes, workers);
  return tiles / (tiles / at_once + 1) > speed_of_slabs (landings, all.spans[0], workers);
}

/* Tiles */

typedef struct
{
  int64_t tile; /* the last that it took */
  bool busy;
} Worker;

typedef struct
{
  const GtLandings *landings;
  GtParallelBody body;
  const void *data;

  pthread_mutex_t mutex;
  pthread_cond_t released;
  bool *taken;
  Worker *workers;
  int n_workers;
} Claims;

static bool
is_free (const Claims *claims, int64_t tile)
{
  const GtBox *boxes = claims->landings->tiles;

  for (int worker = 0; worker < claims->n_workers; worker++)
    {
      bool clashes = claims->workers[worker].busy;

      for (int d = 0; d < GT_TUNED_RANK && clashes; d++)
        clashes =
            gt_spans_overlap (boxes[tile].spans[d], boxes[claims->workers[worker].tile].spans[d]);
      if (clashes)
        return false;
    }
  return true;
}

/* The first free tile from `from` on, going round; or -1. */
static int64_t
find_free (const Claims *claims, int64_t from)
{
  const int64_t tiles = claims->landings->n_tiles;

  for (int64_t i = from; i < from + tiles; i++)
    {
      const int64_t tile = i < tiles ? i : i - tiles;

      if (!claims->taken[tile] && is_free (claims, tile))
        return tile;
    }
  return -1;
}

/* A step is any one tile. A worker that waits holds none, so another is sure to wake it. */
static void
take_tiles (const void *data, int64_t begin, int64_t end, int worker)
{
  Claims *claims = (Claims *) data;
  Worker *self = &claims->workers[worker];

  pthread_mutex_lock (&claims->mutex);
  for (int64_t step = begin, tile; step < end; step++)
    {
      while ((tile = find_free (claims, self->tile)) < 0)
        pthread_cond_wait (&claims->released, &claims->mutex);
      claims->taken[tile] = true;
      *self = (Worker){ tile, true };
      pthread_mutex_unlock (&claims->mutex);

      claims->body (claims->data, tile, tile + 1, worker);

      pthread_mutex_lock (&claims->mutex);
      self->busy = false;
      pthread_cond_broadcast (&claims->released);
    }
  pthread_mutex_unlock (&claims->mutex);
}

bool
gt_for_disjoint_tiles (GtContext *context, const GtLandings *landings, GtParallelBody body,
                       const void *data)
{
  const int64_t tiles = landings->n_tiles;
  const int workers = gt_parallel_workers (context, tiles, 1);
  Claims claims = {
    .landings = landings,
    .body = body,
    .data = data,
    .mutex = PTHREAD_MUTEX_INITIALIZER,
    .released = PTHREAD_COND_INITIALIZER,
    .workers = context->allocate (context, workers * sizeof (Worker) + tiles * sizeof (bool)),
    .n_workers = workers,
  };

  if (!claims.workers)
    return false;

  claims.taken = (bool *) (claims.workers + workers);
  for (int worker = 0; worker < workers; worker++)
    claims.workers[worker] = (Worker){ tiles * worker / workers, false };
  memset (claims.taken, false, tiles);

  const bool finished = gt_parallel_for (context, tiles, 1, take_tiles, &claims);
  pthread_cond_destroy (&claims.released);
  pthread_mutex_destroy (&claims.mutex);
  return finished;
}

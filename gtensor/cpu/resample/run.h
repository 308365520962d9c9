/* Tuned sampling works on runs of neighbouring points. A run passes through stages, each a short
 * vectorised loop, so that the variants of the stages add up rather than multiply: locate (cells
 * and fractions), place and weigh (windows), and then sum, pick, vote or push.
 *
 * A run is made of packets. Only those that touch a border pay for it, and those that are all
 * outside are skipped. */

#pragma once

#include "gtensor/cpu/resample/hot.h"
#include "gtensor/cpu/resample/lanes.h"
#include "gtensor/math/sink.h"
#include "gtensor/math/window.h"

/* Each precision and instruction set has its own copy of the stages. */
#define gt_plan_walk GT_HOT_REAL (gt_plan_walk)
#define gt_visit_runs GT_HOT_REAL (gt_visit_runs)
#define gt_locate_run GT_HOT_REAL (gt_locate_run)
#define gt_place_run GT_HOT_REAL (gt_place_run)
#define gt_drop_packet GT_HOT_REAL (gt_drop_packet)
#define gt_weigh_run GT_HOT_REAL (gt_weigh_run)
#define gt_place_straight_run GT_HOT_REAL (gt_place_straight_run)
#define gt_weigh_straight_run GT_HOT_REAL (gt_weigh_straight_run)
#define gt_make_stray GT_HOT_REAL (gt_make_stray)
#define gt_sample_strays GT_HOT_REAL (gt_sample_strays)
#define gt_sample_points GT_HOT_REAL (gt_sample_points)
#define gt_fill_run GT_HOT_REAL (gt_fill_run)
#define gt_fill_flagged GT_HOT_REAL (gt_fill_flagged)
#define gt_pick_run GT_HOT_REAL (gt_pick_run)
#define gt_vote_run GT_HOT_REAL (gt_vote_run)
#define gt_spread_run GT_HOT_REAL (gt_spread_run)
#define gt_push GT_HOT_REAL (gt_push)

enum
{
  GT_PACKET = 16,
  GT_RUN = 256,
  GT_RUN_PITCH = GT_RUN + GT_PACKET, /* vector loops go on to the end of a packet */
  GT_RUN_CHANNELS = 32,              /* the most that are handled together */
  GT_MAX_PLANES = 4,                 /* and the most that are kept as a GtPerPoint each */
  GT_STEEPEST_STRAIGHT = 64,         /* samples from one point of a straight run to the next */
};

/* A real for each point of a run. */
typedef GtReal GtPerPoint[GT_RUN_PITCH];

/* Points go by in tiles, so that a tile's part of the image stays in cache whatever the angle. */
typedef struct
{
  const GtSamplePlan *plan;
  int64_t shape[GT_TUNED_RANK];
  int64_t counts[GT_TUNED_RANK];
  int64_t tiles; /* over the whole batch */
  int64_t grain;
  int64_t runs_per_tile; /* at most */
  bool joins_rows;       /* whether a run goes on from the end of one row to the next */

  /* Rows of windows run upwards in memory, and so backwards along an axis of negative stride. */
  GtWindowStrides strides;
  bool reverses_rows;
  bool is_linear; /* along each of two or three axes */

  int64_t value_stride, grid_stride; /* from point to point */
  int image_size, value_size;        /* of an element */
} GtWalk;

/* Memory that the next run will go through, with `step` bytes to a point. */
typedef struct
{
  const char *start;
  int64_t step;
} GtStream;

typedef struct
{
  int32_t cells[GT_TUNED_RANK][GT_RUN_PITCH] GT_ALIGNED;
  GtPerPoint fractions[GT_TUNED_RANK]; /* a linear walk notes them as its second weights */
  int32_t room[GT_RUN_PITCH];          /* negative for the points that are not inner */

  int32_t windows[GT_RUN_PITCH]; /* offsets, safe to read from in the packets that are `inside` */
  GtPerPoint weights[GT_TUNED_RANK][GT_MAX_TAPS];
  GtPerPoint slopes[GT_TUNED_RANK][GT_MAX_TAPS]; /* the weights' derivatives, for a gradient */

  /* Set only in the packets at the `border`. */
  int32_t flags[GT_RUN_PITCH];
  GtPerPoint lost;

  /* A bit for each packet. Those that are not inside are at the border. */
  uint32_t inside, border;
  bool is_straight; /* in a pull */

  const GtWalk *walk;
  int count;
  int64_t number; /* below tiles * runs_per_tile */
  bool ends_tile;
  int64_t item, first_point;
  int64_t index[GT_TUNED_RANK]; /* of the first point */
  int64_t offsets[GT_LOOP_OPERANDS];

  /* The selected channel. */
  char *image, *values;

  /* For prefetching, in bytes: from here to where the tile will soon be in the image, and to the
   * next run's values. Those are the first stream. */
  int64_t image_lead, value_lead;
  GtStream streams[2 + GT_TUNED_RANK];
  int n_streams;
} GtRun;

GT_INLINE int
gt_padded (int count)
{
  return (count + GT_PACKET - 1) & -GT_PACKET;
}

/* From a window's first tap to its lowest address in the row. */
GT_INLINE int32_t
gt_row_shift (const GtWalk *walk)
{
  return walk->reverses_rows ? (1 - walk->plan->width) * walk->strides.column : 0;
}

/* Negative in the lanes whose cell is not inner. */
GT_INLINE GtInts
gt_room (GtInts cells, int32_t first_inner, int32_t last_inner)
{
  return (cells - first_inner) | (last_inner - cells);
}

/* Sets `first` to the first point of each packet whose bit is set. */
#define GT_FOR_PACKETS(first, packets)                                                             \
  for (int first##_left = (int) (packets), first;                                                  \
       first##_left && (first = __builtin_ctz (first##_left) * GT_PACKET, true);                   \
       first##_left &= first##_left - 1)

GT_INLINE uint32_t
gt_packet_bit (int point)
{
  return 1U << (unsigned) point / GT_PACKET;
}

/* Whether any of a packet's integers is negative. */
GT_INLINE bool
gt_any_in_packet (const int32_t *ints)
{
  GtInts all = { 0 };

  GT_UNROLLED_FOR (part, GT_PACKET / GT_INT_LANES)
    all |= ((const GtInts *) ints)[part];
  return gt_any_negative (all);
}

GT_INLINE void
gt_reset_packet (GtRun *run, int first, int32_t flags)
{
  GT_SIMD_FOR (i, GT_PACKET)
    {
      run->flags[first + i] = flags;
      run->lost[first + i] = 0;
    }
}

GT_INLINE void
gt_select_channel (GtRun *run, int64_t channel)
{
  const GtWalk *walk = run->walk;
  const GtSamplePlan *plan = walk->plan;

  run->image =
      (char *) plan->image
      + (run->offsets[GT_SAMPLE_IMAGE] + channel * plan->image_channel_stride) * walk->image_size;
  run->values =
      (char *) plan->values
      + (run->offsets[GT_SAMPLE_VALUES] + channel * plan->value_channel_stride) * walk->value_size;
  run->streams[0].start = run->values + run->value_lead;

  /* The other streams are the same for every channel. */
  run->n_streams = channel > 0 ? 1 : run->n_streams;
}

GT_INLINE void
gt_prefetch_streams (const GtRun *run, int first)
{
  /* In a warp of small pixels, the loops below would be much of the work. */
  if (run->n_streams == 1 && GT_PACKET * run->streams[0].step <= GT_CACHE_LINE)
    {
      __builtin_prefetch (run->streams[0].start + first * run->streams[0].step);
      return;
    }

  for (int s = 0; s < run->n_streams; s++)
    {
      const GtStream stream = run->streams[s];

      for (int64_t byte = 0; byte < GT_PACKET * stream.step; byte += GT_CACHE_LINE)
        __builtin_prefetch (stream.start + first * stream.step + byte);
    }
}

/* Asks for what is ahead of `count` of a packet's windows. */
GT_INLINE void
gt_prefetch_windows (const GtRun *run, int first, int64_t element_size, int count)
{
  const char *ahead = run->image + run->image_lead;

  GT_KEEP_SCALAR (ahead);
  GT_UNROLLED_FOR (i, count)
    __builtin_prefetch (ahead + run->windows[first + i * (GT_PACKET / count)] * element_size);
}

/* Waiting for memory would take longer than all the arithmetic, and the processor foresees neither
 * windows nor tiles. So the longest stage asks for a packet's worth ahead with each packet. */
GT_INLINE void
gt_prefetch_packet (const GtRun *run, int first, int64_t element_size)
{
  gt_prefetch_streams (run, first);
  gt_prefetch_windows (run, first, element_size, GT_PACKET / 2);
}

/* One sample of a window, for code that is not unrolled for one shape. */
typedef struct
{
  int plane, row, column;
  int64_t offset;
  bool done;
} GtTap;

GT_INLINE void
gt_next_tap (const GtWalk *walk, GtTap *tap)
{
  const int rank = walk->plan->rank, width = walk->plan->width;

  if (++tap->column == width)
    {
      tap->column = 0;
      tap->row = rank > 1 && tap->row + 1 < width ? tap->row + 1 : 0;
      tap->done = tap->row == 0 && (rank < 3 || ++tap->plane == width);
    }
  tap->offset = (int64_t) tap->plane * walk->strides.plane + (int64_t) tap->row * walk->strides.row
                + (int64_t) tap->column * walk->strides.column;
}

#define GT_FOR_TAPS(tap, walk) for (GtTap tap = { 0 }; !tap.done; gt_next_tap (walk, &tap))

/* The whole weight of a tap, for `count` points from `first` on. */
GT_INLINE void
gt_weigh_tap (const GtWalk *walk, const GtPerPoint *const *weights, const GtTap *tap, int first,
              int count, GtReal *products)
{
  const int rank = walk->plan->rank;
  const GtReal *x = &weights[rank - 1][tap->column][first];
  const GtReal *y = &weights[GT_MAX (rank - 2, 0)][tap->row][first];
  const GtReal *z = &weights[0][tap->plane][first];

  if (rank == 3)
    GT_SIMD_FOR (i, count)
      products[i] = z[i] * y[i] * x[i];
  else if (rank == 2)
    GT_SIMD_FOR (i, count)
      products[i] = y[i] * x[i];
  else
    memcpy (products, x, count * sizeof *x);
}

GtWalk gt_plan_walk (const GtSamplePlan *plan);

/* Tiles in a row save each other's first cache misses, so threads take long pieces. */
GT_INLINE int64_t
gt_tile_grain (const GtContext *context, const GtWalk *walk)
{
  const int64_t pieces = 8 * (int64_t) context->threads;

  return GT_MAX (walk->grain, GT_MIN (walk->tiles / pieces, walk->counts[0]));
}

typedef void (*GtRunVisitor) (const void *data, GtRun *run);

/* Sets the position of a run to each one in the tiles from `begin` up to `end`. */
void gt_visit_runs (const GtWalk *walk, int64_t begin, int64_t end, GtRunVisitor visit,
                    const void *data);

/* Finds cells and fractions along the first `axes` axes. With all axes, it also sets every window
 * as if its point were inner, modulo 2^32, and the weights if the walk is linear. */
void gt_locate_run (GtRun *run, int axes);

/* Sorts the packets. */
void gt_place_run (GtRun *run);

/* Makes a packet one whose points are all outside. */
void gt_drop_packet (GtRun *run, int first);

/* Finds the remaining weights and windows of the packets that are inside. */
void gt_weigh_run (GtRun *run);

/* A short cut through the stages so far. A run is straight if it follows a line that is all
 * outside, or all inner at order 0 or 1 with no window beyond `last_window`. It gets no cells,
 * fractions, slopes or flags. */
bool gt_place_straight_run (GtRun *run, int32_t last_window);
void gt_weigh_straight_run (GtRun *run);

void gt_make_stray (GtRun *run, int point);
void gt_sample_strays (const GtRun *run, const GtSink *sink);

/* The general code, for points that are numbered on through the batch. */
void gt_sample_points (const GtSamplePlan *plan, int64_t begin, int64_t end, const GtSink *sink);

/* Gives every channel the fill. */
void gt_fill_run (GtRun *run);

/* The same for the flagged points of some packets, and `channels` adjacent channels from the
 * selected one on. */
void gt_fill_flagged (const GtRun *run, uint32_t packets, int channels);

/* Copies `channels` channels, adjacent in both the image and the values. If `may_read_more`, it is
 * safe to read a fourth channel after three. */
void gt_pick_run (const GtRun *run, int channels, bool may_read_more);

/* Reads GT_FETCHED_BYTES at each tap, but not for windows beyond `last_window`. */
void gt_vote_run (GtRun *run, int32_t last_window);

void gt_spread_run (GtRun *run, const GtSink *sink);

/* Something else to do at a push's points. It locates and weighs each run, which saves the push
 * doing so. */
typedef struct
{
  const GtWalk *walk;
  GtRunVisitor visit;
  const void *data;
} GtFirstStage;

/* `first` may be NULL. */
void gt_push (GtContext *context, const GtSamplePlan *plan, const GtFirstStage *first);

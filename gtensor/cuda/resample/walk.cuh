/* How tuned kernels go through points. A block takes a compact tile of them, so that its reads
 * share cache lines whatever the angle, and each thread walks a few steps along one axis of it.
 * Threads only mark their strays; a second kernel finishes those, which keeps the general code out
 * of every tuned kernel. */

#pragma once

#include "gtensor/cuda/resample/precise.cuh"
#include "gtensor/math/sink.h"
#include "gtensor/math/window.h"

#define GT_DEVICE_INLINE static __device__ __forceinline__ __attribute__ ((unused))

#define GT_WALK_STEPS 8

/* Hides how a value was computed. Otherwise nvcc redoes its 64-bit arithmetic at every use. */
template <typename Wide>
GT_DEVICE_INLINE Wide
gt_settled (Wide value)
{
  asm("" : "+l"(value));
  return value;
}

typedef struct
{
  int threads[GT_TUNED_RANK]; /* powers of two */
  int shape[GT_TUNED_RANK];
  int64_t counts[GT_TUNED_RANK];
  int64_t total; /* over the whole batch */
  int64_t first; /* of this launch */
  int walked;    /* the loop that threads step along */

  uint8_t *strays; /* for each thread of each tile, a bit for each step */
  GtSink sink;
  const double *exact_scale; /* with sink.exact */
} GtTiles;

typedef void (*GtTunedKernel) (GtSamplePlan plan, GtTiles tiles);

/* Whether the plan's result is rows of three dense bytes, for a kernel that stages them. */
static inline bool
gt_stages_result (const GtSamplePlan *plan)
{
  return plan->mode == GT_SAMPLE_PULL && gt_dtype_size (plan->value_dtype) == 1
         && plan->channels == 3 && plan->value_channel_stride == 1
         && plan->points.strides[GT_SAMPLE_VALUES][2] == 3 && plan->points.shape[0] == 1
         && plan->points.shape[1] > 8;
}

/* NULL if none suits the plan. */
GtTunedKernel GT_PER_REAL (gt_choose_pull) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_grad) (const GtSamplePlan *plan);
GtTunedKernel GT_PER_REAL (gt_choose_push) (const GtSamplePlan *plan);

/* Runs a sampling plan with the sink that `tiles` has. */
void GT_PER_REAL (gt_run_sampling) (GtContext *context, const GtSamplePlan *plan, GtTiles tiles);
void GT_PER_REAL (gt_push_exactly) (GtContext *context, const GtSamplePlan *plan);

GT_DEVICE_INLINE GtSink
gt_tiles_sink (const GtTiles *tiles)
{
  GtSink sink = tiles->sink;

  if (sink.exact)
    sink.scale = *tiles->exact_scale;
  return sink;
}

/* Gives a thread's first point in a tile, and returns the tile's item of the batch. */
GT_DEVICE_INLINE int64_t
gt_first_point (const GtTiles *tiles, int64_t tile, int3 thread, int64_t *index)
{
  index[2] = gt_take_digit (&tile, tiles->counts[2]) * tiles->shape[2] + thread.x;
  index[1] = gt_take_digit (&tile, tiles->counts[1]) * tiles->shape[1] + thread.y;
  index[0] = gt_take_digit (&tile, tiles->counts[0]) * tiles->shape[0] + thread.z;
  return tile;
}

/* A first point and how to go on from it: that of a tile, or of one thread's walk. */
typedef struct
{
  int64_t offsets[GT_LOOP_OPERANDS];
  GtMatrixEntry origins[GT_TUNED_RANK]; /* coordinates, or for a grid what to add to its cells */
} GtOrigin;

typedef struct
{
  GtOrigin origin;
  GtMatrixEntry steps[GT_TUNED_RANK][GT_TUNED_RANK]; /* of each axis's origin along each loop */
  int extents[GT_TUNED_RANK];
} GtTile;

/* This costs as much as several points, so one thread does it for its block. */
static __device__ __noinline__ __attribute__ ((unused)) void
gt_open_tile (const GtSamplePlan *plan, const GtTiles *tiles, int64_t number, GtTile *tile)
{
  const GtLoop *points = &plan->points;
  int64_t index[GT_TUNED_RANK], offsets[GT_LOOP_OPERANDS];

  gt_loop_offsets (&plan->batch, plan->batch.rank,
                   gt_first_point (tiles, number, make_int3 (0, 0, 0), index), offsets);
  const GtMatrixEntry *row = gt_matrix (plan, offsets[GT_SAMPLE_COORDINATES]);

  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    {
      tile->extents[loop] = (int) GT_MIN (points->shape[loop] - index[loop], tiles->shape[loop]);
      GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
        offsets[operand] += index[loop] * points->strides[operand][loop];
    }
  GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
    tile->origin.offsets[operand] = offsets[operand];

  GT_ROLLED
  for (int d = 0; d < plan->rank; d++, row += GT_TUNED_RANK + 1)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      GtMatrixEntry own_index[GT_TUNED_RANK + 1];

      GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
        {
          own_index[loop].fixed = plan->source == GT_POINTS_DISPLACED && loop == axis->own_loop;
          tile->steps[d][loop] = plan->source >= GT_POINTS_AFFINE ? row[loop] : own_index[loop];
        }
      own_index[GT_TUNED_RANK].fixed = axis->lead;

      if (plan->source == GT_POINTS_AFFINE)
        tile->origin.origins[d].real = gt_apply_real (row, GT_TUNED_RANK, index)
                                       + (axis->order == 0 ? plan->tie_tolerance : 0);
      else if (plan->source == GT_POINTS_FIXED_AFFINE)
        tile->origin.origins[d].fixed = gt_apply_fixed (row, GT_TUNED_RANK, index);
      else
        tile->origin.origins[d].fixed = gt_apply_fixed (own_index, GT_TUNED_RANK, index);
    }
}

GT_DEVICE_INLINE void
gt_advance (const GtSamplePlan *plan, const GtTile *tile, GtOrigin *origin, int loop,
            unsigned distance, int rank, GtPointSource source)
{
  origin->offsets[GT_SAMPLE_VALUES] += plan->points.strides[GT_SAMPLE_VALUES][loop] * distance;
  origin->offsets[GT_SAMPLE_COORDINATES] +=
      plan->points.strides[GT_SAMPLE_COORDINATES][loop] * distance;
  GT_UNROLLED_FOR (d, rank)
    if (source == GT_POINTS_AFFINE)
      origin->origins[d].real += tile->steps[d][loop].real * distance;
    else
      origin->origins[d].fixed += tile->steps[d][loop].fixed * distance;
}

typedef struct
{
  int32_t cells[GT_TUNED_RANK];
  GtReal fractions[GT_TUNED_RANK];
  int64_t image, values, coordinates; /* offsets */
  bool may_overflow;
  void *staged; /* where in shared memory the values go, if the kernel stages them */
} GtPoint;

/* `order` is that of every axis, or -1 if only the plan knows. */
GT_DEVICE_INLINE GtPoint
gt_locate_point (const GtSamplePlan *plan, const GtOrigin *at, int rank, int order,
                 GtPointSource source, bool grid_is_double)
{
  GtPoint point;

  point.may_overflow = source != GT_POINTS_FIXED_AFFINE;
  point.image = at->offsets[GT_SAMPLE_IMAGE];
  point.values = at->offsets[GT_SAMPLE_VALUES];
  point.coordinates = at->offsets[GT_SAMPLE_COORDINATES];
  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];
      const int size = grid_is_double ? sizeof (double) : sizeof (float);
      const char *entry =
          gt_settled ((const char *) plan->coordinates + axis->component_offset * size)
          + point.coordinates * size;
      const int axis_order = order < 0 ? axis->order : order;

      if (source == GT_POINTS_FIXED_AFFINE)
        point.cells[d] = gt_split_fixed (at->origins[d].fixed, &point.fractions[d]);
      else if (source == GT_POINTS_AFFINE || grid_is_double)
        {
          double x =
              source == GT_POINTS_AFFINE ? at->origins[d].real : __ldg ((const double *) entry);
          double whole = gt_split_double (x, axis_order, &point.fractions[d]);
          point.cells[d] =
              gt_narrow_double (whole)
              + (source == GT_POINTS_AFFINE ? axis->lead : (int32_t) at->origins[d].fixed);
        }
      else
        {
          GtReal whole =
              gt_split_real (__ldg ((const float *) entry), axis_order, &point.fractions[d]);
          point.cells[d] = gt_narrow_real (whole) + (int32_t) at->origins[d].fixed;
        }
    }
  return point;
}

typedef struct
{
  GtReal weights[GT_TUNED_RANK][GT_MAX_TAPS];
  int32_t offset;
  bool summed; /* neither outside nor a stray */
  bool stray;
  GtReal lost;
} GtTapWindow;

/* Unless it `folds`, a point at a border is left as a stray. The offset is always safe to read. */
GT_DEVICE_INLINE GtTapWindow
gt_find_window (const GtSamplePlan *plan, const GtPoint *point, int rank, int width, int order,
                bool derivative, bool folds)
{
  GtTapWindow window;
  uint32_t offset = 0;
  bool inner = true, misses = false;

  window.lost = 0;
  GT_UNROLLED_FOR (d, rank)
    {
      const GtSampleAxis *axis = &plan->axes[d];

      gt_spline_weights (order < 0 ? axis->order : order, width, derivative, point->fractions[d],
                         window.weights[d], 1);
      inner &= gt_cell_is_inner (axis, point->cells[d]);
      misses |= point->may_overflow
                    ? gt_misses_axis (axis, point->cells[d], point->cells[d])
                    : (point->cells[d] < axis->first_hit) | (point->cells[d] > axis->last_hit);
      offset += (uint32_t) point->cells[d] * (uint32_t) axis->stride;
    }

  window.offset = inner ? offset : 0;
  window.summed = inner;
  window.stray = !inner & !misses;
  if (!folds || !window.stray)
    return window;

  window.offset = offset;
  int32_t flags = 0;
  GT_UNROLLED_FOR (d, rank)
    if (!gt_cell_is_inner (&plan->axes[d], point->cells[d]))
      {
        const GtSampleAxis *axis = &plan->axes[d];
        GtReal lost;
        int32_t start = gt_fold_window (*axis, axis->extension.period > 0, width, point->cells[d],
                                        point->fractions[d], window.weights[d], 1, &lost, &flags);

        window.offset += (uint32_t) (start - point->cells[d]) * (uint32_t) axis->stride;
        window.lost = gt_combine_lost (window.lost, lost);
      }
  flags |= window.lost != 0 && gt_lost_weight_strays (plan) ? GT_POINT_STRAY : 0;
  window.summed = flags == 0;
  window.stray = flags == GT_POINT_STRAY;
  return window;
}

GT_DEVICE_INLINE GtReal
gt_window_weight (const GtTapWindow *window, int axis, int tap)
{
  return axis < 0 ? 1 : window->weights[GT_MAX (axis, 0)][tap];
}

/* Lets a loop over planes that is not unrolled find each weight in turn at tap 0, in a register. */
GT_DEVICE_INLINE void
gt_next_plane (GtTapWindow *window, int rank, int width)
{
  const GtReal first = window->weights[0][0];

  GT_UNROLLED_FOR (k, rank > 2 ? width : 0)
    window->weights[0][k] =
        k + 1 < width ? window->weights[0][GT_MIN (k + 1, GT_MAX_TAPS - 1)] : first;
}

/* Rows of bytes that are not whole words go through shared memory, so that they are written once.
 * The tile is one plane, walked along its rows. A row there has its place's alignment. */
enum
{
  GT_STAGED_SIDE = 16,
  GT_STAGED_PIXEL = 3,
  GT_STAGED_PITCH = GT_STAGED_SIDE * GT_WALK_STEPS * GT_STAGED_PIXEL + 4,
};

GT_DEVICE_INLINE void
gt_write_staged_row (char *row, const char *staged, int size)
{
  const int head = GT_MIN ((int) (-(uintptr_t) row % 4), size), tail = head + (size - head) / 4 * 4;

  GT_ROLLED
  for (int i = head + 4 * threadIdx.x; i < tail; i += 4 * GT_STAGED_SIDE)
    *(uint32_t *) (row + i) = *(const uint32_t *) (staged + i);

  const int edge = threadIdx.x < 4 ? threadIdx.x : tail + threadIdx.x - 4;
  if (edge < (threadIdx.x < 4 ? head : size))
    row[edge] = staged[edge];
}

/* A Visit has `rank`, `order` (-1 unless it is lean), `unroll`, `stages`, and a function `point`
 * that returns false for a stray. Lean ones first take all their steps without the code for
 * borders, which lets the loads of several steps overlap, and then go back for what that left. */
template <typename Visit>
GT_DEVICE_INLINE unsigned
gt_walk (const GtSamplePlan *plan, const GtTiles *tiles, const GtTile *tile, char *staged,
         GtPointSource source, bool grid_is_double)
{
  const int walked = tiles->walked, stride = tiles->threads[walked];
  const int own[GT_TUNED_RANK] = { (int) threadIdx.z, (int) threadIdx.y, (int) threadIdx.x };
  GtOrigin origin = tile->origin;
  bool inside = true;

  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    {
      gt_advance (plan, tile, &origin, loop, own[loop], Visit::rank, source);
      inside &= own[loop] < tile->extents[loop];
    }

  const int left = tile->extents[walked] - (walked == 0 ? own[0] : walked == 1 ? own[1] : own[2]);
  const int steps = inside ? (left + stride - 1) >> (31 - __clz (stride)) : 0;
  auto visit = [&] (const GtOrigin *at, int step, bool folds) {
    GtPoint point = gt_locate_point (plan, at, Visit::rank, Visit::order, source, grid_is_double);

    point.staged = staged + (own[2] + step * GT_STAGED_SIDE) * GT_STAGED_PIXEL;
    return Visit::point (plan, tiles, &point, folds) ? 0U : 1U << step;
  };

  unsigned pending = (1U << steps) - 1, strays = 0;
  if (Visit::order >= 0 && (steps == GT_WALK_STEPS || Visit::unroll == 1))
    {
      GtOrigin at = origin, change = {};

      gt_advance (plan, tile, &change, walked, stride, Visit::rank, source);
      pending = 0;
#pragma unroll Visit::unroll
      for (int step = 0; step < (Visit::unroll == 1 ? steps : GT_WALK_STEPS); step++)
        {
          pending |= visit (&at, step, false);
          at.offsets[GT_SAMPLE_VALUES] += gt_settled (change.offsets[GT_SAMPLE_VALUES]);
          at.offsets[GT_SAMPLE_COORDINATES] += gt_settled (change.offsets[GT_SAMPLE_COORDINATES]);
          GT_UNROLLED_FOR (d, Visit::rank)
            at.origins[d].fixed += gt_settled (change.origins[d].fixed);
        }
    }

  for (; pending; pending &= pending - 1)
    {
      const int step = __ffs (pending) - 1;
      GtOrigin at = origin;

      gt_advance (plan, tile, &at, walked, step * stride, Visit::rank, source);
      strays |= visit (&at, step, true);
    }
  return strays;
}

template <typename Visit>
static __global__ void
__launch_bounds__ (GT_BLOCK_THREADS, Visit::blocks)
    gt_tuned_kernel (const __grid_constant__ GtSamplePlan plan,
                     const __grid_constant__ GtTiles tiles)
{
  __shared__ GtTile shared_tile;
  __shared__ __align__ (4) char rows[Visit::stages ? GT_STAGED_SIDE * GT_STAGED_PITCH : 4];
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int64_t number = tiles.first + blockIdx.x;
  const GtTile *tile = &shared_tile;
  unsigned strays;

  if (thread == 0)
    gt_open_tile (&plan, &tiles, number, &shared_tile);
  __syncthreads ();

  char *row = (char *) plan.values + tile->origin.offsets[GT_SAMPLE_VALUES]
              + threadIdx.y * plan.points.strides[GT_SAMPLE_VALUES][1];
  char *staged = rows + threadIdx.y * GT_STAGED_PITCH + (uintptr_t) row % 4;

  if (Visit::order < 0)
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, plan.source, plan.grid_is_double);
  else if (plan.source == GT_POINTS_FIXED_AFFINE)
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, GT_POINTS_FIXED_AFFINE, false);
  else
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, GT_POINTS_GRID, false);
  tiles.strays[number * GT_BLOCK_THREADS + thread] = (uint8_t) strays;

  if (Visit::stages)
    {
      __syncwarp ();
      if (threadIdx.y < tile->extents[1])
        gt_write_staged_row (row, staged, tile->extents[2] * GT_STAGED_PIXEL);
    }
}

/* What most Visits have. Fewer registers let more blocks hide each other's latency. */
template <int RANK, int WIDTH, bool lean> struct GtVisit
{
  static constexpr int rank = RANK;
  static constexpr int order = lean ? WIDTH - 1 : -1;
  static constexpr int unroll = WIDTH == 1 ? GT_WALK_STEPS : WIDTH == 2 ? 4 : 1;
  static constexpr int blocks = GT_REAL_BITS == 64 ? 2 : WIDTH == 1 ? 5 : WIDTH <= 4 ? 4 : 3;
  static constexpr bool stages = false;
};

/* Whether a lean kernel can take the plan's points, and all axes have this order. */
static inline bool
gt_is_lean (const GtSamplePlan *plan, int order)
{
  bool lean = plan->source != GT_POINTS_AFFINE && !plan->grid_is_double;

  for (int d = 0; d < plan->rank; d++)
    lean &= plan->axes[d].order == order;
  return lean;
}

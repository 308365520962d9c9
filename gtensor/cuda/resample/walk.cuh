/* How tuned kernels go through a tile: each thread walks a few steps along one axis of it. Threads
 * only mark their strays; a second kernel finishes those, which keeps the general code out of every
 * tuned kernel. */

#pragma once

#include "gtensor/cuda/resample/box.cuh"

typedef struct
{
  int32_t cells[GT_TUNED_RANK];
  GtReal fractions[GT_TUNED_RANK];
  int64_t image, values, coordinates; /* offsets */
  const int32_t *box_origin;          /* NULL unless the block has a box */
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
          double x = source == GT_POINTS_AFFINE
                         ? at->origins[d].real
                         : gt_denormalize_double (axis, __ldg ((const double *) entry));
          double whole = gt_split_double (x, axis_order, &point.fractions[d]);
          point.cells[d] =
              gt_narrow_double (whole)
              + (source == GT_POINTS_AFFINE ? axis->lead : (int32_t) at->origins[d].fixed);
        }
      else
        {
          GtReal whole = gt_split_real (gt_denormalize_real (axis, __ldg ((const float *) entry)),
                                        axis_order, &point.fractions[d]);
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

/* A Visit has `rank`, `order` (-1 unless it is lean), `unroll`, `stages`, `boxes`, and a function
 * `point` that returns false for a stray. Lean ones first take all their steps without the code for
 * borders, which lets the loads of several steps overlap, and then go back for what that left. */
template <typename Visit>
GT_DEVICE_INLINE unsigned
gt_walk (const GtSamplePlan *plan, const GtTiles *tiles, const GtTile *tile, char *staged,
         const int32_t *box_origin, GtPointSource source, bool grid_is_double)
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

    point.box_origin = box_origin;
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
GT_LAUNCH_BOUNDS (GT_BLOCK_THREADS, Visit::blocks)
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

  if (Visit::boxes && tiles.box[0])
    {
      const int32_t box_origin = gt_load_box (&plan, &tiles, tile, thread);
      strays =
          gt_walk<Visit> (&plan, &tiles, tile, staged, &box_origin, GT_POINTS_FIXED_AFFINE, false);
    }
  else if (Visit::order < 0)
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, NULL, plan.source, plan.grid_is_double);
  else if (plan.source == GT_POINTS_FIXED_AFFINE)
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, NULL, GT_POINTS_FIXED_AFFINE, false);
  else
    strays = gt_walk<Visit> (&plan, &tiles, tile, staged, NULL, GT_POINTS_GRID, false);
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
  static constexpr bool boxes = false;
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

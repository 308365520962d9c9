/* How tuned kernels go through a tile.
 *
 * A lean kernel first takes all its steps without the code for borders, which needs few registers,
 * so that many warps hide each other's latency. It then goes back for what that left. Threads only
 * mark their strays; a second kernel finishes those, which keeps the general code out of these. */

#pragma once

#include "gtensor/cuda/resample/point.cuh"

#include <initializer_list>

/* Each of these calls `visit` for the points of this thread, and returns a bit for each step at
 * which that gave false. */

/* Unless `unroll` is 0, a warp that stays inside the image has a loop with no tests. */
template <int rank, int unroll, typename Function>
GT_DEVICE_INLINE unsigned
gt_walk_matrix (const GtSamplePlan *plan, const GtTiles *tiles, bool own_matrix, Function visit)
{
  const GtWalk walk = gt_walk_of (tiles, threadIdx, 0);
  GtPoint point = gt_point_at (&walk, threadIdx, 0);
  const GtMatrixEntry *matrix =
      own_matrix ? plan->matrix : (const GtMatrixEntry *) tiles->components[0] + point.coordinates;
  int64_t at[rank], change[rank];
  bool stays_inner = true;
  unsigned left = 0;

  GT_UNROLLED_FOR (d, rank)
    {
      at[d] = gt_fixed_coordinate (tiles, matrix, &walk, d);
      change[d] = own_matrix ? tiles->origin_steps[d]
                             : matrix[d * (GT_TUNED_RANK + 1) + tiles->walked].fixed
                                   * tiles->threads[tiles->walked];
      stays_inner &= gt_cell_is_inner (&plan->axes[d], at[d] >> GT_FIXED_BITS)
                     & gt_cell_is_inner (&plan->axes[d],
                                         (at[d] + change[d] * (tiles->steps - 1)) >> GT_FIXED_BITS);
    }

  auto take_step = [&] (bool is_inner) {
    point.is_inner = is_inner;
    GT_UNROLLED_FOR (d, rank)
      {
        point.cells[d] = gt_split_fixed (at[d], &point.fractions[d]);
        point.coarse_fractions[d] =
            (uint32_t) (at[d] >> (GT_FIXED_BITS - GT_COARSE_BITS)) % (1 << GT_COARSE_BITS);
        at[d] = gt_settled (at[d] + change[d]);
      }
    left |= visit (&point) ? 0U : 1U << point.step;
    point.values = gt_settled (point.values + tiles->value_step);
  };

  if (unroll > 0 && __all_sync (GT_WHOLE_WARP, stays_inner))
#pragma unroll(unroll > 0 ? unroll : 1)
    for (; point.step < walk.steps; point.step++)
      take_step (true);
  else
#pragma unroll 1
    for (; point.step < walk.steps; point.step++)
      take_step (false);
  return left;
}

template <int rank, int order, typename Function>
GT_DEVICE_INLINE unsigned
gt_walk_grid (const GtSamplePlan *plan, const GtTiles *tiles, bool displaced, Function visit)
{
  const GtWalk walk = gt_walk_of (tiles, threadIdx, 0);
  GtPoint point = gt_point_at (&walk, threadIdx, 0);
  int32_t origins[rank];
  float entries[rank];
  unsigned left = 0;

  if (walk.steps == 0)
    return 0;
  GT_UNROLLED_FOR (d, rank)
    {
      origins[d] = !displaced ? plan->axes[d].lead : gt_cell_origin (plan, tiles, &walk, d);
      entries[d] = gt_load_entry<float> (tiles, point.coordinates, d);
    }

  GT_ROLLED
  for (; point.step < walk.steps; point.step++)
    {
      const int32_t next = gt_settled (point.coordinates + tiles->coordinate_step);

      /* The next entries are on their way while this point's samples are. */
      GT_UNROLLED_FOR (d, rank)
        {
          point.cells[d] =
              gt_split_entry (plan, tiles, d, order, entries[d], &point.fractions[d]) + origins[d];
          point.coarse_fractions[d] = (uint32_t) (point.fractions[d] * (1 << GT_COARSE_BITS));
          origins[d] += displaced ? (int32_t) tiles->origin_steps[d] : 0;
          if (point.step + 1 < walk.steps)
            entries[d] = gt_load_entry<float> (tiles, next, d);
        }
      left |= visit (&point) ? 0U : 1U << point.step;
      point.values = gt_settled (point.values + tiles->value_step);
      point.coordinates = next;
    }
  return left;
}

template <typename Visit, typename Function>
GT_DEVICE_INLINE unsigned
gt_walk (const GtSamplePlan *plan, const GtTiles *tiles, Function visit)
{
  if (plan->source == GT_POINTS_GRID)
    return gt_walk_grid<Visit::rank, Visit::order> (plan, tiles, false, visit);
  if (plan->source == GT_POINTS_DISPLACED || !Visit::takes_matrices)
    return gt_walk_grid<Visit::rank, Visit::order> (plan, tiles, true, visit);
  if (plan->coordinates)
    return gt_walk_matrix<Visit::rank, 0> (plan, tiles, false, visit);
  return gt_walk_matrix<Visit::rank, Visit::unroll> (plan, tiles, true, visit);
}

enum
{
  GT_MOST_SHARED_STEPS = 4 * GT_WARP,
};

/* Lists a warp's steps in `queue` if they are few, and returns how many there are. */
GT_DEVICE_INLINE int
gt_queue_steps (uint16_t *queue, unsigned steps, int lane)
{
  int end = __popc (steps);

  GT_UNROLLED_FOR (level, 5)
    {
      const int before = __shfl_up_sync (GT_WHOLE_WARP, end, 1 << level);
      end += lane >= 1 << level ? before : 0;
    }

  const int total = __shfl_sync (GT_WHOLE_WARP, end, GT_WARP - 1);
  for (; steps && total <= GT_MOST_SHARED_STEPS; steps &= steps - 1)
    queue[--end] = lane * GT_MAX_STEPS + __ffs (steps) - 1;
  return total;
}

/* Visits the steps that are `left`, and marks the strays. A border mostly falls to a few lanes, so
 * the warp shares their steps out. */
template <typename Visit>
GT_DEVICE_INLINE void
gt_second_pass (const GtSamplePlan *plan, const GtTiles *tiles, unsigned left)
{
  __shared__ uint16_t queues[GT_BLOCK_WARPS][GT_MOST_SHARED_STEPS];
  __shared__ unsigned stray_lanes[GT_BLOCK_WARPS][GT_MAX_STEPS];
  const int thread = gt_thread_in_block (), warp = thread / GT_WARP, lane = thread % GT_WARP;
  const uint32_t mark =
      ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * GT_BLOCK_WARPS + warp;
  unsigned stray_steps = 0;

  if (__any_sync (GT_WHOLE_WARP, left))
    {
      const int total = gt_queue_steps (queues[warp], left, lane);
      const bool shares = total <= GT_MOST_SHARED_STEPS;

      if (lane < GT_MAX_STEPS)
        stray_lanes[warp][lane] = 0;
      __syncwarp ();
      for (left = shares ? (1U << (total - lane + GT_WARP - 1) / GT_WARP) - 1 : left; left;
           left &= left - 1)
        {
          const int turn = __ffs (left) - 1;
          const unsigned task =
              shares ? queues[warp][turn * GT_WARP + lane] : lane * GT_MAX_STEPS + turn;
          const GtPoint point = gt_locate_step (
              plan, tiles, gt_thread_at (tiles, warp * GT_WARP + task / GT_MAX_STEPS),
              task % GT_MAX_STEPS, Visit::rank, Visit::order, Visit::order < 0);

          if (!Visit::point (plan, tiles, &point, true))
            atomicOr (&stray_lanes[warp][task % GT_MAX_STEPS], 1U << task / GT_MAX_STEPS);
        }
      __syncwarp ();

      const unsigned lanes = lane < GT_MAX_STEPS ? stray_lanes[warp][lane] : 0;
      if (lanes)
        tiles->stray_lanes[mark * tiles->steps + lane] = lanes;
      stray_steps = __ballot_sync (GT_WHOLE_WARP, lanes);
    }
  if (lane == 0 && tiles->stray_steps)
    tiles->stray_steps[mark] = (uint16_t) stray_steps;
}

/* What most Visits have. One adds a function `point`, which returns false for a stray, or for any
 * point at a border unless it `folds`. */
template <int RANK, int WIDTH, bool lean> struct GtVisit
{
  static constexpr int rank = RANK;
  static constexpr int order = lean ? WIDTH - 1 : -1;
  static constexpr int unroll = WIDTH == 2 ? 1 : 0;
  static constexpr int steps = WIDTH <= 2 ? GT_MAX_STEPS : 8;
  static constexpr int columns = GT_WARP;
  static constexpr int blocks = GT_REAL_BITS == 64 ? 2 : WIDTH > 4 ? 3 : WIDTH > 2 || !lean ? 4 : 8;
  static constexpr bool takes_matrices = true;
  static constexpr bool stages = false;
  static constexpr bool boxes = false;

  /* Returns the steps that are still to do. */
  template <typename Visit>
  GT_DEVICE_INLINE unsigned
  first_pass (const GtSamplePlan *plan, const GtTiles *tiles)
  {
    if constexpr (lean)
      return gt_walk<Visit> (plan, tiles, [=] (const GtPoint *point) {
        return Visit::point (plan, tiles, point, false);
      });
    else
      return (1U << gt_walk_of (tiles, threadIdx, 0).steps) - 1;
  }

  GT_DEVICE_INLINE void
  finish (const GtSamplePlan *plan, const GtTiles *tiles)
  {
  }
};

template <typename Visit>
static __global__ void
GT_LAUNCH_BOUNDS (GT_BLOCK_THREADS, Visit::blocks)
    gt_walk_tiles (const __grid_constant__ GtSamplePlan plan, const __grid_constant__ GtTiles tiles)
{
  const unsigned left = Visit::template first_pass<Visit> (&plan, &tiles);

  /* Another lane may now overwrite what this one wrote. */
  __syncwarp ();
  gt_second_pass<Visit> (&plan, &tiles, left);
  Visit::finish (&plan, &tiles);
}

template <typename Visit>
static GtTunedKernel
gt_tuned_kernel (void)
{
  return { gt_walk_tiles<Visit>, Visit::steps, Visit::columns, Visit::stages, Visit::boxes };
}

/* Whether a lean kernel can take the plan's points, and all axes have this order. */
static inline bool
gt_is_lean (const GtSamplePlan *plan, int order)
{
  bool lean = plan->source != GT_POINTS_AFFINE && !plan->grid_is_double;

  for (int d = 0; d < plan->rank; d++)
    lean &= plan->axes[d].order == order;
  return lean;
}

static inline bool
gt_has_dense_pixels (const GtSamplePlan *plan, int channels)
{
  return plan->channels == channels && plan->axes[plan->rank - 1].stride == channels
         && (channels == 1 || plan->image_channel_stride == 1);
}

/* Whether each point's first element is a multiple of `bytes` into memory. */
static inline bool
gt_is_aligned_to (const GtSamplePlan *plan, int operand, int bytes)
{
  const bool image = operand == GT_SAMPLE_IMAGE;
  uint64_t strides = 0;

  for (const GtLoop *loop : { &plan->batch, &plan->points })
    for (int axis = 0; axis < loop->rank; axis++)
      strides |= loop->shape[axis] > 1 ? loop->strides[operand][axis] : 0;
  for (int d = 0; d < plan->rank && image; d++)
    strides |= plan->axes[d].stride;
  return ((uintptr_t) (image ? plan->image : plan->values)
          | strides * gt_dtype_size (plan->image_dtype))
             % bytes
         == 0;
}

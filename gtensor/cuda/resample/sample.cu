/* Runs a sampling plan: by a tuned kernel and the general code for its strays, or by that alone. */

#include "gtensor/math/sample.h"

#include "gtensor/cuda/resample/box.cuh"
#include "gtensor/cuda/resample/tiling.cuh"

#include <initializer_list>

enum
{
  /* Enough to fill a large GPU. */
  WANTED_STRAY_WARPS = 4096,
  MANY_PLANES = 8,
  POINTS_IN_LARGE_PLANE = 1 << 16,
};

static __global__ void
sample_points (const __grid_constant__ GtSamplePlan plan, const __grid_constant__ GtTiles tiles,
               int64_t points, int64_t count)
{
  const GtSink sink = gt_tiles_sink (&tiles);

  GT_GRID_STRIDE (step, count)
    {
      int64_t item = step, point = gt_take_digit (&item, points);
      gt_sample_point (&plan, item, point, &sink);
    }
}

GT_DEVICE_INLINE void
sample_stray (const GtSamplePlan *plan, const GtTiles *tiles, int64_t number, int step)
{
  GtSink sink = gt_tiles_sink (tiles);
  const uint32_t tile = number / GT_BLOCK_THREADS, *counts = tiles->counts;
  const GtWalk walk = gt_walk_in_tile (
      tiles,
      make_uint3 (tile % counts[2], tile / counts[2] % counts[1], tile / counts[2] / counts[1]),
      gt_thread_at (tiles, number % GT_BLOCK_THREADS), step);
  int64_t point = 0;

  GT_UNROLLED_FOR (loop, GT_TUNED_RANK)
    point = point * plan->points.shape[loop] + tiles->first[loop] + walk.index[loop];
  gt_move_sink (&sink, (GtReal *) (plan->sums ? plan->sums : plan->image) - sink.image);
  gt_sample_point (plan, tiles->first[GT_TUNED_RANK] + walk.index[GT_TUNED_RANK], point, &sink);
}

/* A warp goes through the marks of `share` of the tuned kernel's `warps`, and queues their strays
 * until it has one for each lane. */
static __global__ void
sample_strays (const __grid_constant__ GtSamplePlan plan, const __grid_constant__ GtTiles tiles,
               int64_t warps, int share)
{
  __shared__ uint16_t queues[GT_BLOCK_WARPS][GT_WARP * (GT_MAX_STEPS + 1)];
  uint16_t *queue = queues[threadIdx.x / GT_WARP];
  const int lane = threadIdx.x % GT_WARP;

  GT_GRID_STRIDE (thread, gt_ceil_div (warps, share) * GT_WARP)
    {
      const int64_t first = thread / GT_WARP * share;
      const unsigned own_steps =
          lane < share && first + lane < warps ? tiles.stray_steps[first + lane] : 0;
      int queued = 0;

      for (unsigned marked = __ballot_sync (GT_WHOLE_WARP, own_steps); marked;)
        {
          const int warp = __ffs (marked) - 1;
          unsigned steps = __shfl_sync (GT_WHOLE_WARP, own_steps, warp);
          const unsigned own_lanes =
              steps >> lane & 1 ? tiles.stray_lanes[(first + warp) * tiles.steps + lane] : 0;

          for (; steps; steps &= steps - 1)
            {
              const int step = __ffs (steps) - 1;
              const unsigned lanes = __shfl_sync (GT_WHOLE_WARP, own_lanes, step);

              if (lanes >> lane & 1)
                queue[queued + __popc (lanes & ((1U << lane) - 1))] =
                    (warp * GT_WARP + lane) * GT_MAX_STEPS + step;
              queued += __popc (lanes);
            }

          __syncwarp ();
          for (marked &= marked - 1; queued >= (marked ? GT_WARP : 1); queued -= GT_WARP)
            if (lane < queued)
              {
                const int stray = queue[queued - 1 - lane];
                sample_stray (&plan, &tiles, first * GT_WARP + stray / GT_MAX_STEPS,
                              stray % GT_MAX_STEPS);
              }
          __syncwarp ();
        }
    }
}

static void
run_piece (GtContext *context, const GtSamplePlan *plan, const GtTunedKernel *kernel, GtTiles tiles)
{
  const uint32_t *counts = tiles.counts;
  const size_t box_bytes = kernel->boxes ? gt_plan_box (plan, &tiles) : 0;
  const int64_t warps = gt_count_warps (&tiles);
  const int share = (int) GT_CLAMP (warps / WANTED_STRAY_WARPS, 1, GT_WARP);

  gt_launch_grid (
      context, kernel->run, dim3 (counts[2], counts[1], counts[0] * counts[GT_TUNED_RANK]),
      dim3 (tiles.threads[2], tiles.threads[1], tiles.threads[0]), box_bytes, *plan, tiles);
  if (tiles.stray_steps)
    gt_launch (context, sample_strays, gt_ceil_div (warps, share) * GT_WARP, *plan, tiles, warps,
               share);
}

/* Whether the tuned kernel may leave points: for a NaN in a wide window, for the fill's weight, for
 * a negative label, for wrapping round, or for being too far out for a 32-bit cell. */
static bool
may_stray (const GtSamplePlan *plan)
{
  bool may = (plan->width > 2 && plan->mode != GT_SAMPLE_PUSH)
             || (plan->width > 1 && gt_lost_weight_strays (plan))
             || (plan->mode == GT_SAMPLE_VOTE && gt_dtype_is_float (plan->image_dtype));

  for (int d = 0; d < plan->rank; d++)
    may |= plan->axes[d].extension.period > 0
           || (plan->source != GT_POINTS_FIXED_AFFINE && plan->axes[d].first_hit < -GT_TUNED_REACH);
  return may;
}

static bool
allocate_marks (GtContext *context, GtTiles *tiles)
{
  const int64_t warps = gt_count_warps (tiles);

  tiles->stray_lanes = (uint32_t *) context->allocate (
      context, warps * (tiles->steps * sizeof (uint32_t) + sizeof (uint16_t)));
  tiles->stray_steps = (uint16_t *) (tiles->stray_lanes + warps * tiles->steps);
  return tiles->stray_lanes;
}

static GtTunedKernel
choose_kernel (const GtSamplePlan *plan)
{
  /* A handful of points for each image would leave most of a block idle. */
  if (plan->width == 0 || plan->channels > INT32_MAX || gt_loop_size (&plan->points) < 8)
    return {};
  if (plan->mode < GT_SAMPLE_PULL)
#if GT_REAL_BITS == 32
    return gt_choose_pick (plan);
#else
    return {};
#endif
  if (plan->mode == GT_SAMPLE_PULL)
    return GT_PER_REAL (gt_choose_pull) (plan);
#if GT_REAL_BITS == 32
  if (const GtTunedKernel adjoint = gt_choose_many_channels (plan); adjoint.run)
    return adjoint;
#endif
  return plan->mode == GT_SAMPLE_GRAD ? GT_PER_REAL (gt_choose_grad) (plan)
                                      : GT_PER_REAL (gt_choose_push) (plan);
}

void
GT_PER_REAL (gt_run_sampling) (GtContext *context, const GtSamplePlan *plan, GtTiles tiles)
{
  const int64_t points = gt_loop_size (&plan->points), count = points * gt_loop_size (&plan->batch);
  const GtTunedKernel kernel = choose_kernel (plan);

  tiles.sink.image = (GtReal *) (plan->sums ? plan->sums : plan->image);
  if (!kernel.run || !gt_plan_tiles (plan, &kernel, &tiles))
    {
      gt_launch (context, sample_points, count, *plan, tiles, points, count);
      return;
    }

  if (may_stray (plan) && !allocate_marks (context, &tiles))
    return;
  do
    run_piece (context, plan, &kernel, gt_open_piece (plan, tiles));
  while (gt_next_piece (plan, &tiles));
}

/* A block that went through many planes would lose each one's windows from its cache. A matrix
 * costs little to apply again, so they become images of the batch. */
static GtSamplePlan
with_planes_as_batch (GtSamplePlan plan)
{
  const int loop = gt_loop_size (&plan.batch) > 1 ? plan.batch.rank : 0;

  if (plan.mode > GT_SAMPLE_PULL || plan.source < GT_POINTS_AFFINE || plan.channels < MANY_PLANES
      || gt_abs (plan.image_channel_stride) < gt_abs (plan.axes[0].stride)
      || gt_loop_size (&plan.points) < POINTS_IN_LARGE_PLANE || loop == GTENSOR_MAX_RANK)
    return plan;

  plan.batch.rank = loop + 1;
  plan.batch.shape[loop] = plan.channels;
  plan.batch.strides[GT_SAMPLE_IMAGE][loop] = plan.image_channel_stride;
  plan.batch.strides[GT_SAMPLE_VALUES][loop] = plan.value_channel_stride;
  plan.batch.strides[GT_SAMPLE_COORDINATES][loop] = 0;
  plan.channels = 1;
  return plan;
}

void
GT_PER_REAL (gt_cuda_sample) (GtContext *context, const GtSamplePlan *plan)
{
  if (plan->mode == GT_SAMPLE_BACKWARD && !choose_kernel (plan).run)
    for (GtSampleMode mode : { GT_SAMPLE_PUSH, GT_SAMPLE_GRAD })
      {
        const GtSamplePlan half = gt_backward_half (plan, mode);
        GT_PER_REAL (gt_cuda_sample) (context, &half);
      }
  else if (plan->mode == GT_SAMPLE_PUSH && plan->deterministic)
    GT_PER_REAL (gt_push_exactly) (context, plan);
  else
    {
      const GtSamplePlan arranged = with_planes_as_batch (*plan);
      GT_PER_REAL (gt_run_sampling) (context, &arranged, GtTiles{});
    }
}

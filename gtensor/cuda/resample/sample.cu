/* Runs a sampling plan: by a tuned kernel and the general code for its strays, or by that alone. */

#include "gtensor/math/sample.h"

#include "gtensor/cuda/resample/walk.cuh"

#include <initializer_list>

enum
{
  MARKS_PER_LOAD = sizeof (uint4),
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
sample_stray (const GtSamplePlan *plan, const GtTiles *tiles, int64_t mark, int step)
{
  const GtSink sink = gt_tiles_sink (tiles);
  const int thread = mark % GT_BLOCK_THREADS, across = tiles->threads[2], down = tiles->threads[1];
  const int64_t *shape = plan->points.shape;
  int64_t index[GT_TUNED_RANK];
  int64_t item = gt_first_point (
      tiles, mark / GT_BLOCK_THREADS,
      make_int3 (thread % across, thread / across % down, thread / across / down), index);

  index[tiles->walked] += step * tiles->threads[tiles->walked];
  gt_sample_point (plan, item, (index[0] * shape[1] + index[1]) * shape[2] + index[2], &sink);
}

/* A warp scans marks, then shares out the strays that it found. `loads` is a multiple of a warp. */
static __global__ void
sample_strays (const __grid_constant__ GtSamplePlan plan, const __grid_constant__ GtTiles tiles,
               int64_t loads)
{
  __shared__ uint16_t queues[GT_BLOCK_THREADS / GT_WARP][GT_WARP * GT_WARP];
  uint16_t *queue = queues[threadIdx.x / GT_WARP];
  const int lane = threadIdx.x % GT_WARP;

  GT_GRID_STRIDE (load, loads)
    {
      const uint4 marks = load * MARKS_PER_LOAD < tiles.total * GT_BLOCK_THREADS
                              ? ((const uint4 *) tiles.strays)[load]
                              : make_uint4 (0, 0, 0, 0);

      if (!__any_sync (GT_WHOLE_WARP, marks.x | marks.y | marks.z | marks.w))
        continue;

#pragma unroll 1
      for (int word = 0; word < 4; word++)
        {
          const unsigned bits = word == 0   ? marks.x
                                : word == 1 ? marks.y
                                : word == 2 ? marks.z
                                            : marks.w;
          int queued = 0;

          for (int bit = 0; bit < 32; bit++)
            {
              const unsigned marked = __ballot_sync (GT_WHOLE_WARP, bits >> bit & 1);

              if (bits >> bit & 1)
                queue[queued + __popc (marked & ((1U << lane) - 1))] = (lane * 4 + word) * 32 + bit;
              queued += __popc (marked);
            }
          __syncwarp ();
          for (int i = lane; i < queued; i += GT_WARP)
            sample_stray (&plan, &tiles, (load - lane) * MARKS_PER_LOAD + queue[i] / GT_WALK_STEPS,
                          queue[i] % GT_WALK_STEPS);
          __syncwarp ();
        }
    }
}

static int
fit_threads (int wanted, int64_t length)
{
  while (wanted > 1 && wanted / 2 >= length)
    wanted /= 2;
  return wanted;
}

static void
plan_tiles (const GtSamplePlan *plan, GtTiles *tiles)
{
  const int64_t *points = plan->points.shape;
  int *threads = tiles->threads;
  /* A grid is read best in long rows, and an image under a matrix in squares. */
  const int across = plan->source >= GT_POINTS_AFFINE ? 16 : 32;

  threads[2] = fit_threads (across, points[2]);
  threads[1] = fit_threads (GT_BLOCK_THREADS / threads[2], points[1]);
  threads[0] = fit_threads (GT_MIN (GT_BLOCK_THREADS / (threads[2] * threads[1]), 64), points[0]);
  threads[2] = GT_BLOCK_THREADS / (threads[0] * threads[1]);

  tiles->walked = points[0] > threads[0] ? 0 : points[1] > threads[1] ? 1 : 2;
  if (gt_stages_result (plan))
    {
      threads[1] = threads[2] = GT_STAGED_SIDE;
      tiles->walked = 2;
    }

  tiles->total = gt_loop_size (&plan->batch);
  for (int loop = 0; loop < GT_TUNED_RANK; loop++)
    {
      tiles->shape[loop] = threads[loop] * (loop == tiles->walked ? GT_WALK_STEPS : 1);
      tiles->counts[loop] = gt_ceil_div (points[loop], tiles->shape[loop]);
      tiles->total *= tiles->counts[loop];
    }
}

static GtTunedKernel
choose_kernel (const GtSamplePlan *plan)
{
  /* A handful of points for each image would leave most of a block idle. */
  if (plan->width == 0 || plan->channels > INT32_MAX || gt_loop_size (&plan->points) < 8)
    return NULL;
  if (plan->mode == GT_SAMPLE_PUSH)
    return GT_PER_REAL (gt_choose_push) (plan);
  return plan->mode == GT_SAMPLE_GRAD ? GT_PER_REAL (gt_choose_grad) (plan)
                                      : GT_PER_REAL (gt_choose_pull) (plan);
}

void
GT_PER_REAL (gt_run_sampling) (GtContext *context, const GtSamplePlan *plan, GtTiles tiles)
{
  const int64_t points = gt_loop_size (&plan->points), count = points * gt_loop_size (&plan->batch);
  const GtTunedKernel kernel = choose_kernel (plan);

  tiles.sink.image = (GtReal *) plan->image;
  if (!kernel)
    {
      gt_launch (context, sample_points, count, *plan, tiles, points, count);
      return;
    }

  plan_tiles (plan, &tiles);
  const size_t box_bytes = GT_PER_REAL (gt_takes_box) (plan) ? gt_plan_box (plan, &tiles) : 0;
  tiles.strays = (uint8_t *) context->allocate (context, tiles.total * GT_BLOCK_THREADS);
  if (!tiles.strays)
    return;

  const int64_t loads = gt_round_up (tiles.total * GT_BLOCK_THREADS / MARKS_PER_LOAD, GT_WARP);
  for (; tiles.first < tiles.total; tiles.first += GT_MAX_BLOCKS)
    gt_launch_blocks (context, kernel, tiles.total - tiles.first,
                      dim3 (tiles.threads[2], tiles.threads[1], tiles.threads[0]), box_bytes, *plan,
                      tiles);
  gt_launch (context, sample_strays, loads, *plan, tiles, loads);
}

void
GT_PER_REAL (gt_cuda_sample) (GtContext *context, const GtSamplePlan *plan)
{
  if (plan->mode == GT_SAMPLE_BACKWARD)
    for (GtSampleMode mode : { GT_SAMPLE_PUSH, GT_SAMPLE_GRAD })
      {
        const GtSamplePlan half = gt_backward_half (plan, mode);
        GT_PER_REAL (gt_cuda_sample) (context, &half);
      }
  else if (plan->mode == GT_SAMPLE_PUSH && plan->deterministic)
    GT_PER_REAL (gt_push_exactly) (context, plan);
  else
    GT_PER_REAL (gt_run_sampling) (context, plan, GtTiles{});
}

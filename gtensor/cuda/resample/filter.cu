/* The prefilter. A block copies a bundle of lines into shared memory, extended by the bound, and
 * filters them there. Several threads share each line: each finds the state of the recursion at the
 * start of its part from the samples within the horizon. */

#include "gtensor/math/filter.h"

#include "gtensor/cuda/resample/precise.cuh"

#include <cuda_pipeline.h>

enum
{
  THREADS = 512,
  ROOMY_BYTES = 54 << 10, /* lets four blocks share a multiprocessor */
  MOST_BYTES = 60 << 10,  /* what every supported GPU allows */
  MOST_LANES = 256,       /* for short lines, which few threads can share */
  SHORT_LINE = 48,
  FEWEST_LANES = 8, /* that still use whole memory sectors */
  FEW_SAMPLES = 16,
  ENOUGH_BLOCKS = 1024,
};

typedef struct
{
  int64_t lines, bundles;
  int64_t segment_length, segments;
  int lanes; /* lines in a bundle: a power of two */
  int along; /* threads that copy one short line, unless the lines are side by side */
  bool side_by_side;
} Bundling;

typedef struct
{
  GtReal *rows; /* a row of lanes for each position, from the segment's first on */
  int pitch;
  int lanes; /* in use */
  GtSegment segment;
  const int64_t *sources, *targets;
} Tile;

/* Shares out a tile's lanes and positions so that a warp touches neighbouring memory. */
typedef struct
{
  int lane, lane_step, position, position_step;
} Share;

static __device__ __forceinline__ Share
share_of (const Bundling *bundling, int bundled)
{
  const int thread = threadIdx.y * bundled + threadIdx.x;
  const int along = bundled > GT_WARP ? bundling->along : GT_MAX (THREADS / bundled, GT_WARP);

  if (bundling->side_by_side)
    return Share{ (int) threadIdx.x, bundled, (int) threadIdx.y, THREADS / bundled };
  return Share{ thread / along, THREADS / along, thread % along, along };
}

static __device__ __forceinline__ void
load (const GtFilterPlan *plan, const Tile *tile, Share share, GtensorDtype dtype)
{
  const int64_t origin = tile->segment.first;
  const int length = (int) (tile->segment.end - origin);
  const int first = (int) GT_MAX (-origin, 0),
            end = (int) GT_CLAMP (plan->extension.length - origin, first, length);
  const int64_t step = share.position_step * plan->source_stride * gt_dtype_size (dtype);

  GT_ROLLED
  for (int lane = share.lane; lane < tile->lanes; lane += share.lane_step)
    {
      int position = first + share.position;
      const char *sample = (const char *) plan->source
                           + (tile->sources[lane] + (origin + position) * plan->source_stride)
                                 * gt_dtype_size (dtype);

#pragma unroll 4
      for (; position < end; position += share.position_step, sample += step)
        if (dtype == GT_REAL_DTYPE)
          __pipeline_memcpy_async (&tile->rows[position * tile->pitch + lane], sample,
                                   sizeof (GtReal));
        else
          tile->rows[position * tile->pitch + lane] = gt_load_real (dtype, sample, 0);

      GT_ROLLED
      for (int beyond = share.position; beyond < first + length - end;
           beyond += share.position_step)
        {
          const int position = beyond < first ? beyond : beyond - first + end;
          tile->rows[position * tile->pitch + lane] =
              gt_extended_sample (plan, tile->sources[lane], origin + position);
        }
    }
  __pipeline_commit ();
  __pipeline_wait_prior (0);
}

/* One recursion over `length` values that are `step` apart. */
static __device__ __forceinline__ void
recurse (GtReal *line, int step, int length, int parts, bool active, GtReal pole, int horizon)
{
  const int part = (length + parts - 1) / parts;
  const int begin = threadIdx.y * part, end = active ? GT_MIN (begin + part, length) : 0;
  const int run_in = GT_MAX (begin - horizon, 0);
  GtReal state = begin < end ? line[run_in * step] * (1 / (1 - pole)) : 0;

#pragma unroll 4
  for (int i = run_in; i < GT_MIN (begin, end); i++)
    state = line[i * step] + pole * state;
  __syncthreads ();

#pragma unroll 4
  for (int i = begin; i < end; i++)
    line[i * step] = state = line[i * step] + pole * state;
  __syncthreads ();
}

static __device__ __forceinline__ void
apply_poles (const GtFilterPlan *plan, GtReal *line, int step, int length, int parts, bool active)
{
  GT_ROLLED
  for (int p = 0; p < plan->n_poles; p++)
    {
      const GtReal pole = (GtReal) plan->poles[p];

      recurse (line, step, length, parts, active, pole, plan->horizon);
      recurse (line + (length - 1) * step, -step, length, parts, active, pole, plan->horizon);
    }
}

static __device__ __forceinline__ void
store (const GtFilterPlan *plan, const Tile *tile, Share share)
{
  const int64_t origin = tile->segment.first;
  const int first = (int) (tile->segment.first_kept - origin),
            end = (int) (tile->segment.end_kept - origin);
  const int64_t step = share.position_step * plan->target_stride;
  const GtReal gain = (GtReal) plan->gain;
  GtReal poison = 0;

  GT_ROLLED
  for (int lane = share.lane; lane < tile->lanes; lane += share.lane_step)
    {
      int position = first + share.position;
      GtReal *target = (GtReal *) plan->target + tile->targets[lane]
                       + (origin + plan->margin + position) * plan->target_stride;

#pragma unroll 4
      for (; position < end; position += share.position_step, target += step)
        {
          const GtReal coefficient = tile->rows[position * tile->pitch + lane] * gain;

          *target = coefficient;
          poison += coefficient * 0;
        }
    }
  if (poison != 0 && plan->not_finite)
    *plan->not_finite = 1;
}

/* A dtype of AUTO, or 0 lanes, is read from the arguments. */
template <GtensorDtype dtype, int known_lanes>
static __global__ void
GT_LAUNCH_BOUNDS (THREADS, (GT_REAL_BITS == 32 ? 4 : 2))
    filter_lines (const __grid_constant__ GtFilterPlan plan,
                  const __grid_constant__ Bundling bundling)
{
  extern __shared__ __align__ (16) GtReal rows[];
  __shared__ int64_t sources[known_lanes ? known_lanes : MOST_LANES],
      targets[known_lanes ? known_lanes : MOST_LANES];
  const int bundled = known_lanes ? known_lanes : bundling.lanes;
  const Share share = share_of (&bundling, bundled);
  const int lane = threadIdx.x;

  GT_BLOCK_STRIDE (step, bundling.bundles * bundling.segments)
    {
      int64_t bundle = step, offsets[GT_LOOP_OPERANDS];
      const GtSegment segment = gt_segment (
          &plan, gt_take_digit (&bundle, bundling.segments) * bundling.segment_length - plan.margin,
          bundling.segment_length);
      const int lanes = (int) GT_MIN (bundling.lines - bundle * bundling.lanes, bundling.lanes);
      const int length = (int) (segment.end - segment.first);
      const Tile tile = { rows, bundled | 1, lanes, segment, sources, targets };

      if (threadIdx.y == 0 && lane < lanes)
        {
          gt_loop_offsets (&plan.lines, plan.lines.rank, bundle * bundling.lanes + lane, offsets);
          sources[lane] = offsets[GT_SOURCE];
          targets[lane] = offsets[GT_TARGET];
        }
      __syncthreads ();
      load (&plan, &tile, share, dtype ? dtype : plan.source_dtype);
      __syncthreads ();
      apply_poles (&plan, rows + lane, tile.pitch, length, THREADS / bundled, lane < lanes);
      store (&plan, &tile, share);
      __syncthreads ();
    }
}

/* A line of a few samples would be mostly its extension. But the filter is linear: a block filters
 * each unit impulse, and the fill alone, and a thread then sums those responses for a line. */
template <int most_samples>
static __global__ void
filter_few_samples (const __grid_constant__ GtFilterPlan plan, int64_t lines)
{
  constexpr int pitch = most_samples + 4; /* keeps rows aligned for wide loads */
  extern __shared__ __align__ (16) GtReal rows[];
  const GtSegment segment = gt_segment (&plan, -plan.margin, gt_filtered_length (&plan));
  const int length = (int) (segment.end - segment.first), samples = (int) plan.extension.length;
  const GtReal gain = (GtReal) plan.gain;
  GtReal poison = 0;

  GT_ROLLED
  for (int i = threadIdx.x; i < length; i += blockDim.x)
    {
      int sign;
      const int64_t sample = gt_fold (plan.extension, segment.first + i, &sign);

      GT_UNROLLED_FOR (k, most_samples)
        rows[i * pitch + k] = k == sample ? sign * gain : 0;
      rows[i * pitch + most_samples] = (1 - sign) * (GtReal) plan.fill * gain;
    }
  __syncthreads ();
  apply_poles (&plan, rows + threadIdx.x, pitch, length, 1, threadIdx.x <= most_samples);

  GT_GRID_STRIDE (line, lines)
    {
      int64_t offsets[GT_LOOP_OPERANDS];
      GtReal values[most_samples];

      gt_loop_offsets (&plan.lines, plan.lines.rank, line, offsets);
      GT_UNROLLED_FOR (k, most_samples)
        values[k] =
            k < samples
                ? ((const GtReal *) plan.source)[offsets[GT_SOURCE] + k * plan.source_stride]
                : 0;

      const GtReal *responses = rows + (segment.first_kept - segment.first) * pitch;
      GtReal *target = (GtReal *) plan.target + offsets[GT_TARGET];
      GT_ROLLED
      for (int i = 0; i < samples + 2 * plan.margin; i++, responses += pitch)
        {
          GtReal coefficient = responses[most_samples];

          GT_UNROLLED_FOR (k, most_samples)
            coefficient += responses[k] * values[k];
          target[i * plan.target_stride] = coefficient;
          poison += coefficient * 0;
        }
    }
  if (poison != 0 && plan.not_finite)
    *plan.not_finite = 1;
}

template <int most_samples>
static void
launch_few_samples (GtContext *context, const GtFilterPlan *plan)
{
  const int64_t lines = gt_loop_size (&plan->lines);
  const int64_t length = plan->extension.length + 2 * GT_MAX (plan->margin, plan->horizon);

  gt_launch_blocks (context, filter_few_samples<most_samples>,
                    GT_MIN (gt_ceil_div (lines, GT_BLOCK_THREADS), ENOUGH_BLOCKS), GT_BLOCK_THREADS,
                    length * (most_samples + 4) * sizeof (GtReal), *plan, lines);
}

static int64_t
tile_bytes (const GtFilterPlan *plan, int lanes, int64_t kept)
{
  const bool whole_with_margins = plan->margin > 0 && kept == gt_filtered_length (plan);

  return (kept + (whole_with_margins ? 0 : 2 * plan->horizon)) * (lanes | 1) * sizeof (GtReal);
}

static void
filter_bundles (GtContext *context, const GtFilterPlan *given)
{
  GtFilterPlan plan = *given;
  const int64_t length = gt_filtered_length (&plan);
  Bundling bundling = { gt_loop_size (&plan.lines) };

  bundling.side_by_side = gt_lines_are_side_by_side (&plan, FEWEST_LANES);
  bundling.lanes = GT_WARP;
  while (bundling.lanes / 2 >= bundling.lines
         || (plan.in_place && bundling.lanes > FEWEST_LANES
             && tile_bytes (&plan, bundling.lanes, length) > ROOMY_BYTES))
    bundling.lanes /= 2;

  while (length <= SHORT_LINE && bundling.lanes < GT_MIN (MOST_LANES, bundling.lines / GT_WARP)
         && tile_bytes (&plan, 2 * bundling.lanes, length) <= ROOMY_BYTES)
    bundling.lanes *= 2;
  for (bundling.along = 2; bundling.along < GT_MIN (length, GT_WARP);)
    bundling.along *= 2;

  bundling.segments = 1;
  if (tile_bytes (&plan, bundling.lanes, length) > (plan.in_place ? MOST_BYTES : ROOMY_BYTES))
    {
      if (plan.in_place && !gt_move_source_aside (context, &plan, gt_cuda_copy))
        return;
      bundling.lanes = bundling.lines >= GT_WARP ? GT_WARP : bundling.lanes;
      bundling.segments = gt_ceil_div (
          length, ROOMY_BYTES / ((bundling.lanes | 1) * sizeof (GtReal)) - 2 * plan.horizon);
    }
  bundling.segment_length = gt_ceil_div (length, bundling.segments);
  bundling.segments = gt_ceil_div (length, bundling.segment_length);
  bundling.bundles = gt_ceil_div (bundling.lines, bundling.lanes);

  auto kernel = filter_lines<GTENSOR_DTYPE_AUTO, 0>;
  if (plan.source_dtype == GT_REAL_DTYPE)
    kernel = bundling.lanes == GT_WARP       ? filter_lines<GT_REAL_DTYPE, GT_WARP>
             : bundling.lanes == GT_WARP / 2 ? filter_lines<GT_REAL_DTYPE, GT_WARP / 2>
                                             : filter_lines<GT_REAL_DTYPE, 0>;
  gt_launch_blocks (context, kernel, bundling.bundles * bundling.segments,
                    dim3 (bundling.lanes, THREADS / bundling.lanes),
                    tile_bytes (&plan, bundling.lanes, bundling.segment_length), plan, bundling);
}

void
GT_PER_REAL (gt_cuda_filter) (GtContext *context, const GtFilterPlan *plan)
{
  if (plan->extension.length > FEW_SAMPLES || plan->source_dtype != GT_REAL_DTYPE)
    filter_bundles (context, plan);
  else if (plan->extension.length > 4)
    launch_few_samples<FEW_SAMPLES> (context, plan);
  else
    launch_few_samples<4> (context, plan);
}

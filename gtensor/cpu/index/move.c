/* Sharing a gather or scatter among threads.
 *
 * To scatter, each worker takes a range of places and goes through all items in order. So the last
 * duplicate wins and sums repeat exactly, with no atomic operations. */

#include "gtensor/cpu/index/move.h"

#include "gtensor/cpu/index/batches.h"
#include "gtensor/cpu/index/pieces.h"
#include "gtensor/cpu/kernels.h"
#include "gtensor/cpu/parallel.h"
#include "gtensor/math/cast.h"

enum
{
  MAX_RANGES = 255,
  GRAIN_BYTES = 128 << 10,
  MIN_RANGE_BYTES = 16 << 10,
  MOST_SEGMENTS = 16,
  ITEMS_PER_COPIED_PLACE = 32,
};

static GtMoveWork
divide (const GtContext *context, const GtMovePlan *plan, bool gathers)
{
  const GtPlaces *places = &plan->places;
  const GtLoop *inner = &plan->inner;
  const int size = gt_dtype_size (plan->dtype);
  const int64_t row_bytes = gt_loop_size (inner) * size, cost = GT_MAX (row_bytes, 8);
  const bool in_any_order = gathers || places->distinct;
  GtMoveWork work = {
    .plan = plan,
    .gathers = gathers,
    .size = size,
    .row_bytes = row_bytes,
    .dense = inner->rank == 1 && inner->strides[GT_IN_TENSOR][0] == 1
             && inner->strides[GT_IN_LIST][0] == 1,
    .ranges = 1,
    .outer_steps = gt_loop_size (&plan->outer),
    .segment_items = in_any_order ? GT_CLAMP (GRAIN_BYTES / cost, 1, places->count) : places->count,
  };

  work.segments = gt_ceil_div (places->count, work.segment_items);

  /* Picking out single elements costs as much as a second thread saves. */
  if (!in_any_order && places->count * cost > GRAIN_BYTES
      && (row_bytes > 8 || context->threads > 2))
    work.ranges = GT_CLAMP (places->length * row_bytes / MIN_RANGE_BYTES, 1,
                            GT_MIN (gt_ceil_div (context->threads, work.outer_steps), MAX_RANGES));
  work.grain = GT_MAX (GRAIN_BYTES / (work.segment_items * cost), 1);
  return work;
}

static void
run (GtContext *context, const GtMoveWork *work)
{
  gt_parallel_for (context, work->ranges * work->segments * work->outer_steps, work->grain,
                   gt_move_steps, work);
}

void
gt_cpu_gather (GtContext *context, const GtMovePlan *plan)
{
  const GtMoveWork work = divide (context, plan, true);

  run (context, &work);
}

/* Too few places to share out: each segment of the items goes into a copy of its own. */
static void
reduce_by_segments (GtContext *context, GtMoveWork work, int segments)
{
  const GtMovePlan *plan = work.plan;
  const int64_t pitch = gt_round_up (plan->places.length * work.row_bytes, 2 * GT_CACHE_LINE);
  GtMovePlan partial = *plan;
  GtElement nothing;

  partial.tensor = context->allocate (context, segments * pitch);
  partial.places.stride = work.row_bytes / work.size;
  if (!partial.tensor)
    return;

  gt_store_real (plan->dtype, &nothing, 0,
                 plan->reduce == GTENSOR_REDUCE_SUM   ? -0.0
                 : plan->reduce == GTENSOR_REDUCE_MIN ? INFINITY
                                                      : -INFINITY);
  if (plan->dtype == GTENSOR_DTYPE_BOOL)
    nothing.bytes[0] = plan->reduce == GTENSOR_REDUCE_MIN;
  for (int64_t i = 0; i < segments * pitch / work.size; i++)
    gt_copy_element (work.size, partial.tensor, i, &nothing, 0);

  work.plan = &partial;
  work.ranges = 1;
  work.segments = segments;
  work.segment_items = gt_ceil_div (plan->places.count, segments);
  work.segment_pitch = pitch;
  run (context, &work);

  for (int64_t place = 0; place < plan->places.length; place++)
    for (int segment = 0; segment < segments; segment++)
      gt_reduce_row (&work, plan->tensor + place * plan->places.stride * work.size,
                     partial.tensor + segment * pitch + place * work.row_bytes);
}

static void
scatter_by_ranges (GtContext *context, GtMoveWork work)
{
  const GtPlaces *places = &work.plan->places;
  const GtRangePlan plan = { places, (int) work.ranges,
                             context->allocate (context, places->count) };

  work.item_ranges = plan.ranges;
  if (plan.ranges
      && gt_parallel_for (context, places->count, GRAIN_BYTES / 8, GT_PICK (gt_find_ranges), &plan))
    run (context, &work);
}

void
gt_cpu_scatter (GtContext *context, const GtMovePlan *plan)
{
  const GtMoveWork work = divide (context, plan, false);
  const GtPlaces *places = &plan->places;

  /* Sums must not depend on the number of threads. */
  const int segments =
      plan->reduce == GTENSOR_REDUCE_SUM ? MOST_SEGMENTS : GT_MIN (context->threads, MOST_SEGMENTS);

  if (plan->reduce != GTENSOR_REDUCE_SET && segments > 1 && work.dense && work.outer_steps == 1
      && places->length * work.row_bytes <= GT_CACHED_BYTES
      && places->count * work.row_bytes > GRAIN_BYTES
      && places->count > places->length * segments * ITEMS_PER_COPIED_PLACE)
    reduce_by_segments (context, work, segments);
  else if (work.ranges == 1)
    run (context, &work);
  else if (!work.dense || work.outer_steps > 1 || !gt_scatter_by_regions (context, plan))
    scatter_by_ranges (context, work);
}

void
gt_scatter_serially (const GtMovePlan *plan)
{
  const GtMoveWork work = divide (&(GtContext){ .threads = 1 }, plan, false);

  gt_move_steps (&work, 0, work.segments * work.outer_steps, 0);
}

/* The CPU backend's one parallel loop. */

#pragma once

#include "gtensor/plans/context.h"

/* Handles steps `begin` up to `end`. No two calls at once have the same `worker`. */
typedef void (*GtParallelBody) (const void *data, int64_t begin, int64_t end, int worker);

/* How many workers gt_parallel_for uses: for sizing their scratch memory. */
int gt_parallel_workers (const GtContext *context, int64_t steps, int64_t grain);

/* Runs `body` over all steps, in pieces that start at multiples of `grain`, in no set order. A
 * grain should be some tens of microseconds of work; up to one grain runs on the calling thread
 * alone. Returns false if the job was cancelled. */
bool gt_parallel_for (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
                      const void *data);

/* The same, but pieces start in order. */
bool gt_parallel_in_order (GtContext *context, int64_t steps, int64_t grain, GtParallelBody body,
                           const void *data);

/* Defines the kernel `name`, which calls `step (plan, i)` from math/ for every i below `steps`. */
#define GT_DEFINE_STEP_KERNEL(name, Plan, step, steps, grain)                                      \
  static void step##_piece (const void *data, int64_t begin, int64_t end, int worker)              \
  {                                                                                                \
    const Plan plan = *(const Plan *) data;                                                        \
                                                                                                   \
    for (int64_t i = begin; i < end; i++)                                                          \
      step (&plan, i);                                                                             \
  }                                                                                                \
                                                                                                   \
  void name (GtContext *context, const Plan *plan)                                                 \
  {                                                                                                \
    gt_parallel_for (context, steps, grain, step##_piece, plan);                                   \
  }

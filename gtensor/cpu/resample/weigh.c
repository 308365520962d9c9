/* The stages of a run that turn cells and fractions into windows and weights. */

#include "gtensor/cpu/resample/run.h"

/* Placing */

/* Those of the packets at the border whose points are certainly all outside. */
GT_INLINE uint32_t
find_misses (const GtRun *run, int rank)
{
  const GtSampleAxis *axes = run->walk->plan->axes;
  uint32_t misses = 0;

  GT_FOR_PACKETS (first, run->border)
    {
      GtInts any = { 0 };

      GT_UNROLLED_FOR (part, GT_PACKET / GT_INT_LANES)
        {
          GtInts missed = { 0 };

          GT_UNROLLED_FOR (d, rank)
            {
              const GtInts cells = ((const GtInts *) &run->cells[d][first])[part];

              missed |= (cells > -GT_TUNED_REACH)
                        & ((cells < axes[d].first_hit) | (cells > axes[d].last_hit));
            }
          any |= ~missed;
        }
      misses |= !gt_any_negative (any) * gt_packet_bit (first);
    }
  return misses;
}

void
gt_drop_packet (GtRun *run, int first)
{
  run->inside &= ~gt_packet_bit (first);
  run->border |= gt_packet_bit (first);
  gt_reset_packet (run, first, GT_POINT_OUTSIDE);
  gt_prefetch_streams (run, first);
}

void
gt_place_run (GtRun *run)
{
  const int rank = run->walk->plan->rank;
  uint32_t border = 0;

  for (int first = 0; first < run->count; first += GT_PACKET)
    border |= gt_any_in_packet (&run->room[first]) * gt_packet_bit (first);
  run->border = border;
  run->inside = gt_packet_bit (gt_padded (run->count)) - 1;

  GT_FOR_PACKETS (first, rank == 3 ? find_misses (run, 3) : find_misses (run, rank == 2 ? 2 : 1))
    gt_drop_packet (run, first);
}

/* Weighing */

GT_INLINE void
weigh_taps (GtPerPoint *weights, const GtReal *fractions, uint32_t packets, int order,
            bool derivative)
{
  GT_FOR_PACKETS (first, packets)
    GT_SIMD_FOR (i, GT_PACKET)
      gt_spline_weights (order, order / 2 * 2 + 2, derivative, fractions[first + i],
                         &weights[0][first + i], GT_RUN_PITCH);
}

static void
weigh_axis (GtRun *run, int d, uint32_t packets, bool derivative)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int order = plan->axes[d].order;
  GtPerPoint *weights = derivative ? run->slopes[d] : run->weights[d];

#define WEIGH_CASE(constant)                                                                       \
  case constant:                                                                                   \
    derivative ? weigh_taps (weights, run->fractions[d], packets, constant, true)                  \
               : weigh_taps (weights, run->fractions[d], packets, constant, false);                \
    break;

  switch (order)
    {
      WEIGH_CASE (0)
      WEIGH_CASE (1)
      WEIGH_CASE (2)
      WEIGH_CASE (3)
      WEIGH_CASE (4)
      WEIGH_CASE (5)
      WEIGH_CASE (6)
      WEIGH_CASE (7)
    }
#undef WEIGH_CASE

  for (int k = order / 2 * 2 + 2; k < plan->width; k++)
    memset (weights[k], 0, gt_padded (run->count) * sizeof (GtReal));
}

/* Folding */

GT_INLINE void
fold_point (GtRun *run, GtSampleAxis axis, bool periodic, int width, int d, int i,
            GtPerPoint *weights, int32_t if_lost)
{
  const int32_t cell = run->cells[d][i];
  int32_t flags = run->flags[i];
  GtReal lost;
  const int32_t start = gt_fold_window (axis, periodic, width, cell, run->fractions[d][i],
                                        &weights[0][i], GT_RUN_PITCH, &lost, &flags);

  run->windows[i] =
      (int32_t) (run->windows[i] + ((uint32_t) start - cell) * (uint32_t) axis.stride);
  run->flags[i] = flags | (lost != 0 ? if_lost : 0);
  run->lost[i] = gt_combine_lost (run->lost[i], lost);
}

GT_INLINE void
fold_packets (GtRun *run, int d, uint32_t packets, bool slopes, int width)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int32_t if_lost = gt_lost_weight_strays (plan) ? GT_POINT_STRAY : 0;
  GtPerPoint *weights = slopes ? run->slopes[d] : run->weights[d];
  GtSampleAxis axis = plan->axes[d];

  /* The windows move only once. */
  axis.stride = slopes ? 0 : axis.stride;
  if (axis.extension.period > 0)
    GT_FOR_PACKETS (first, packets)
      GT_SIMD_FOR (i, GT_PACKET)
        fold_point (run, axis, true, width, d, first + i, weights, if_lost);
  else
    GT_FOR_PACKETS (first, packets)
      GT_SIMD_FOR (i, GT_PACKET)
        fold_point (run, axis, false, width, d, first + i, weights, if_lost);
}

static void
fold_axis (GtRun *run, int d, uint32_t packets, bool slopes)
{
  const int width = run->walk->plan->width;

  if (width == 1)
    fold_packets (run, d, packets, slopes, 1);
  else if (width == 2)
    fold_packets (run, d, packets, slopes, 2);
  else if (width == 4)
    fold_packets (run, d, packets, slopes, 4);
  else if (width == 6)
    fold_packets (run, d, packets, slopes, 6);
  else
    fold_packets (run, d, packets, slopes, 8);
}

/* Those of `packets` that have a cell along axis `d` that is not inner. */
GT_INLINE uint32_t
at_ends (const GtRun *run, int d, uint32_t packets)
{
  const GtSampleAxis *axis = &run->walk->plan->axes[d];
  uint32_t found = 0;

  GT_FOR_PACKETS (first, packets)
    {
      GtInts room = { 0 };

      GT_UNROLLED_FOR (part, GT_PACKET / GT_INT_LANES)
        room |= gt_room (((const GtInts *) &run->cells[d][first])[part], axis->first_inner,
                         axis->last_inner);
      found |= gt_any_negative (room) * gt_packet_bit (first);
    }
  return found;
}

static void
fold_run (GtRun *run, uint32_t packets)
{
  const GtSamplePlan *plan = run->walk->plan;
  const int32_t first_window = gt_row_shift (run->walk);

  GT_FOR_PACKETS (first, packets)
    gt_reset_packet (run, first, 0);

  for (int d = plan->rank - 1; d >= 0; d--)
    {
      const uint32_t folded = at_ends (run, d, packets);

      GT_FOR_PACKETS (first, run->walk->is_linear ? folded : 0)
        memcpy (&run->fractions[d][first], &run->weights[d][1][first], GT_PACKET * sizeof (GtReal));
      if (folded && plan->mode == GT_SAMPLE_PICK)
        weigh_axis (run, d, folded, false);
      if (folded)
        fold_axis (run, d, folded, false);
      if (folded && plan->mode == GT_SAMPLE_GRAD)
        fold_axis (run, d, folded, true);
    }

  GT_FOR_PACKETS (first, packets)
    GT_SIMD_FOR (i, GT_PACKET)
      {
        const int32_t flags = run->flags[first + i], window = run->windows[first + i];

        run->windows[first + i] = flags ? first_window : window;
        run->flags[first + i] = flags & GT_POINT_OUTSIDE ? GT_POINT_OUTSIDE : flags;
      }
}

static void
reverse_taps (GtPerPoint *weights, int width, int padded)
{
  for (int k = 0; k < width / 2; k++)
    GT_SIMD_FOR (i, padded)
      {
        const GtReal weight = weights[k][i];

        weights[k][i] = weights[width - 1 - k][i];
        weights[width - 1 - k][i] = weight;
      }
}

void
gt_weigh_run (GtRun *run)
{
  const GtSamplePlan *plan = run->walk->plan;
  const uint32_t folded = run->inside & run->border;
  const bool slopes = plan->mode == GT_SAMPLE_GRAD;

  for (int d = 0; d < plan->rank && plan->mode != GT_SAMPLE_PICK; d++)
    {
      if (!run->walk->is_linear)
        weigh_axis (run, d, run->inside, false);
      if (slopes)
        weigh_axis (run, d, run->inside, true);
    }

  if (folded)
    fold_run (run, folded);

  if (run->walk->reverses_rows)
    reverse_taps (run->weights[plan->rank - 1], plan->width, gt_padded (run->count));
  if (run->walk->reverses_rows && slopes)
    reverse_taps (run->slopes[plan->rank - 1], plan->width, gt_padded (run->count));
}

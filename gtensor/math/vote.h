/* Choosing a label among the taps of a point. */

#pragma once

#include "gtensor/math/order.h"
#include "gtensor/math/taps.h"

#define GT_VOTE_TOLERANCE 1e-5

/* For reals or vectors of them: whether a label beats all larger ones, and whether a smaller one
 * could still beat it. */
#define GT_VOTE_WINS(weight, most) ((weight) >= (most) - (GtReal) GT_VOTE_TOLERANCE)
#define GT_VOTE_IS_OPEN(unclaimed, most) ((unclaimed) >= (most) - (GtReal) (2 * GT_VOTE_TOLERANCE))

typedef struct
{
  int64_t key;
  const void *element; /* NULL for no label */
  GtReal weight;
} GtCandidate;

/* Keeps the largest label below `above`, with the sum of its weights. */
GT_INLINE void
gt_consider (GtCandidate *largest, const GtCandidate *above, GtensorDtype dtype,
             const void *element, GtReal weight)
{
  GtCandidate label = { gt_load_key (dtype, element, 0), element, weight };

  if (above->element && label.key >= above->key)
    return;
  if (!largest->element || label.key > largest->key)
    *largest = label;
  else if (label.key == largest->key)
    largest->weight += weight;
}

/* The element, in `image` or the plan's fill, of the label with the most weight. Going through the
 * labels from the largest down needs no table, and lets the smallest of a tie win. */
GT_OUTLINE const void *
gt_vote (const GtSamplePlan *plan, const GtTaps *taps, const char *image)
{
  const GtensorDtype dtype = plan->image_dtype;
  const int size = gt_dtype_size (dtype);
  const GtAxisTaps *last = &taps->axes[taps->rank - 1];
  const GtReal lost = gt_taps_lost (taps, -1);
  const void *winner = &plan->fill_element;
  GtCandidate previous = { 0, NULL, 0 };

  for (GtReal most = 0, unclaimed = 1; GT_VOTE_IS_OPEN (unclaimed, most);)
    {
      GtCandidate next = { 0, NULL, 0 };

      if (lost != 0)
        gt_consider (&next, &previous, dtype, &plan->fill_element, lost);
      GT_FOR_TAP_ROWS (row, taps)
        for (int k = 0; k < last->count; k++)
          gt_consider (&next, &previous, dtype, image + (row.offset + last->offsets[k]) * size,
                       row.weight * last->weights[k]);
      if (!next.element)
        break;

      most = GT_MAX (most, next.weight);
      winner = GT_VOTE_WINS (next.weight, most) ? next.element : winner;
      unclaimed -= next.weight;
      previous = next;
    }
  return winner;
}

/* Reducing the members of a group to one value. */

#pragma once

#include "gtensor/math/cast.h"
#include "gtensor/plans/coordinates.h"

/* An item's row, or `n_rows` if it has none. Any value is safe, as users can write to an inverse.
 */
GT_INLINE int32_t
gt_group_of (const GtGroups *groups, int64_t item)
{
  return (int32_t) GT_MIN ((uint32_t) groups->rows[item], (uint32_t) groups->n_rows);
}

typedef union
{
  double real;
  uint64_t whole;
} GtTotal;

/* The settings that kernels are specialised for. */
typedef struct
{
  GtensorDtype dtype;
  GtensorReduce reduce;
  bool weighted;
} GtReduction;

GT_INLINE GtReduction
gt_reduction_of (const GtTotalPlan *plan)
{
  GtReduction how = { plan->dtype, plan->reduce, plan->weights != NULL };
  return how;
}

GT_INLINE bool
gt_reduction_adds (GtReduction how)
{
  return how.reduce == GTENSOR_REDUCE_SUM || how.reduce == GTENSOR_REDUCE_MEAN;
}

/* X (dtype, reduce, weighted). For floats a mean also serves as a sum, as only the store differs.
 */
#define GT_TUNED_REDUCTIONS(X)                                                                     \
  X (GTENSOR_DTYPE_FLOAT32, GTENSOR_REDUCE_MEAN, false)                                            \
  X (GTENSOR_DTYPE_FLOAT32, GTENSOR_REDUCE_MEAN, true)                                             \
  X (GTENSOR_DTYPE_FLOAT32, GTENSOR_REDUCE_MIN, false)                                             \
  X (GTENSOR_DTYPE_FLOAT32, GTENSOR_REDUCE_MAX, false)                                             \
  X (GTENSOR_DTYPE_FLOAT64, GTENSOR_REDUCE_MEAN, false)                                            \
  X (GTENSOR_DTYPE_UINT8, GTENSOR_REDUCE_MEAN, false)

GT_INLINE bool
gt_reduction_matches (GtReduction how, GtensorDtype dtype, GtensorReduce reduce, bool weighted)
{
  const bool sums_floats = gt_dtype_is_float (dtype) && how.reduce == GTENSOR_REDUCE_SUM;

  return how.dtype == dtype && how.weighted == weighted
         && (sums_floats ? GTENSOR_REDUCE_MEAN : how.reduce) == reduce;
}

GT_INLINE bool
gt_reduction_is_whole (GtReduction how)
{
  return !gt_dtype_is_float (how.dtype) && how.reduce != GTENSOR_REDUCE_MEAN;
}

/* The members of a row that count, as positions in the sorted list. */
GT_INLINE void
gt_total_range (const GtTotalPlan *plan, int64_t row, int32_t *begin, int32_t *end)
{
  *begin = plan->groups.starts[row];
  *end = plan->groups.starts[row + 1];
  if (plan->reduce == GTENSOR_REDUCE_FIRST)
    *end = GT_MIN (*end, *begin + 1);
  if (plan->reduce == GTENSOR_REDUCE_SET)
    *begin = GT_MAX (*begin, *end - 1);
}

/* Where an item's channels start among the values. */
GT_INLINE int64_t
gt_total_source (const GtTotalPlan *plan, GtReduction how, int32_t item)
{
  return (how.weighted ? item % plan->n_values : item) * plan->channels;
}

GT_INLINE GtTotal
gt_total_load (const GtTotalPlan *plan, GtReduction how, int32_t item, int64_t index)
{
  GtTotal total;

  if (gt_reduction_is_whole (how))
    total.whole = gt_load_whole (how.dtype, plan->values, index);
  else
    total.real = gt_load_real (how.dtype, plan->values, index)
                 * (how.weighted ? gt_load_real (how.dtype, plan->weights, item) : 1);
  return total;
}

/* A NaN is both the minimum and the maximum. */
GT_INLINE GtTotal
gt_total_join (GtReduction how, GtTotal a, GtTotal b)
{
  const uint64_t bias = gt_order_bias (how.dtype);
  const bool lower = how.reduce == GTENSOR_REDUCE_MIN;

  if (gt_reduction_adds (how) && gt_reduction_is_whole (how))
    a.whole += b.whole;
  else if (gt_reduction_adds (how))
    a.real += b.real;
  else if (gt_reduction_is_whole (how))
    a.whole = ((b.whole ^ bias) < (a.whole ^ bias)) == lower ? b.whole : a.whole;
  else
    a.real = ((lower ? b.real < a.real : b.real > a.real) | (b.real != b.real)) ? b.real : a.real;
  return a;
}

GT_INLINE void
gt_total_store (const GtTotalPlan *plan, GtReduction how, int64_t index, GtTotal total,
                int32_t count)
{
  if (gt_reduction_is_whole (how))
    {
      gt_store_wide_integer (plan->result_dtype, plan->result, index, total.whole,
                             total.whole & gt_order_bias (how.dtype));
      return;
    }

  const double value =
      plan->reduce == GTENSOR_REDUCE_MEAN ? total.real / GT_MAX (count, 1) : total.real;
  if (plan->result_dtype == GTENSOR_DTYPE_FLOAT32)
    ((float *) plan->result)[index] = (float) value;
  else
    gt_store_rounded (plan->result_dtype, plan->result, index, value);
}

GT_INLINE void
gt_elect_label (const GtElectPlan *plan, int64_t row)
{
  const int32_t begin = plan->groups.starts[row], end = plan->groups.starts[row + 1];
  const uint64_t bias = gt_order_bias (plan->labels.dtype);
  uint64_t winner = plan->on_conflict;
  int32_t most = 0;

  for (int32_t i = begin; i < end && !(plan->unanimous && end - begin > 1); i++)
    {
      const int32_t candidate = plan->groups.members[i], votes = plan->votes[candidate];
      const uint64_t label = gt_rows_get (&plan->candidates, candidate, 1);

      if (votes > most || (votes == most && (label ^ bias) < (winner ^ bias)))
        {
          winner = label;
          most = votes;
        }
    }
  gt_rows_set (&plan->labels, row, 0, winner);
}

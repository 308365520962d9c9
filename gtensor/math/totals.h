/* Reducing the values or labels of a row's items to one. */

#pragma once

#include "gtensor/math/cast.h"
#include "gtensor/plans/coordinates.h"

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
  X (GTENSOR_DTYPE_FLOAT32, GTENSOR_REDUCE_FIRST, false)                                           \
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

/* Which of the values an item has. */
GT_INLINE int64_t
gt_total_source (const GtTotalPlan *plan, GtReduction how, int32_t item)
{
  return how.weighted ? item % plan->n_values : item;
}

GT_INLINE double
gt_total_weight (const GtTotalPlan *plan, GtReduction how, int32_t item)
{
  return how.weighted ? gt_load_real (how.dtype, plan->weights, item) : 1;
}

GT_INLINE GtTotal
gt_total_load (const GtTotalPlan *plan, GtReduction how, int64_t index, double weight)
{
  GtTotal total;

  if (gt_reduction_is_whole (how))
    total.whole = gt_load_whole (how.dtype, plan->values, index);
  else
    total.real = gt_load_real (how.dtype, plan->values, index) * weight;
  return total;
}

/* `a` is of earlier items than `b`. A NaN is both the minimum and the maximum. */
GT_INLINE GtTotal
gt_total_join (GtReduction how, GtTotal a, GtTotal b)
{
  const uint64_t bias = gt_order_bias (how.dtype);
  const bool lower = how.reduce == GTENSOR_REDUCE_MIN;

  if (how.reduce == GTENSOR_REDUCE_FIRST || how.reduce == GTENSOR_REDUCE_SET)
    return how.reduce == GTENSOR_REDUCE_FIRST ? a : b;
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

  const double value = total.real / GT_MAX (count * (plan->reduce == GTENSOR_REDUCE_MEAN), 1);
  if (plan->result_dtype == GTENSOR_DTYPE_FLOAT32)
    ((float *) plan->result)[index] = (float) value;
  else
    gt_store_rounded (plan->result_dtype, plan->result, index, value);
}

GT_INLINE bool
gt_candidate_beats (const GtElectPlan *plan, int32_t candidate, int32_t rival)
{
  const uint64_t bias = gt_order_bias (plan->labels.dtype);

  if (plan->votes[candidate] != plan->votes[rival])
    return plan->votes[candidate] > plan->votes[rival];
  return (gt_rows_get (&plan->candidates, candidate, 1) ^ bias)
         < (gt_rows_get (&plan->candidates, rival, 1) ^ bias);
}

GT_INLINE void
gt_elect_candidate (const GtElectPlan *plan, int64_t candidate)
{
  const int32_t row = (int32_t) gt_rows_get (&plan->candidates, candidate, 0);

  if (row < 0)
    return;

  int32_t rival = gt_atomic_load (&plan->winners[row]);
  while (rival < 0 || gt_candidate_beats (plan, candidate, rival))
    {
      const int32_t found = gt_atomic_replace (&plan->winners[row], rival, (int32_t) candidate);

      if (found == rival)
        return;
      rival = found;
    }
}

GT_INLINE void
gt_label_row (const GtElectPlan *plan, int64_t row)
{
  const int32_t winner = plan->winners[row];
  const bool conflict = plan->all_votes && plan->votes[winner] != plan->all_votes[row];

  gt_rows_set (&plan->labels, row, 0,
               conflict ? plan->on_conflict : gt_rows_get (&plan->candidates, winner, 1));
}

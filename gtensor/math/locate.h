/* From a point's coordinate to its cell, which is its first tap, and the fraction past it. */

#pragma once

#include "gtensor/math/real.h"
#include "gtensor/plans/resample.h"

#include <float.h>

/* Gives floor(x), or floor(x + 1/2) for an even order, and the rest. Never adds 1/2 to x itself,
 * which would round. */
#define GT_DEFINE_SPLIT(name, Type, floor)                                                         \
  GT_INLINE Type name (Type x, int order, GtReal *fraction)                                        \
  {                                                                                                \
    const Type half = (Type) 0.5;                                                                  \
    Type whole = floor (x);                                                                        \
    Type rest = x - whole;                                                                         \
    Type carry = rest >= half ? 1 : 0;                                                             \
                                                                                                   \
    *fraction = (GtReal) (order % 2 ? rest : rest + (half - carry));                               \
    return order % 2 ? whole : whole + carry;                                                      \
  }

GT_DEFINE_SPLIT (gt_split_real, GtReal, GT_REAL_MATH (floor))
GT_DEFINE_SPLIT (gt_split_double, double, floor)

/* The coordinate of an entry as PyTorch finds it at order 0, lowered a little if it is a tie that
 * goes down. PyTorch rounds to even after it reflects, which under dct2 swaps odd and even. */
#define GT_DEFINE_UNTIE(name, Type, floor, fma, fabs, epsilon)                                     \
  GT_INLINE Type name (const GtSampleAxis *axis, Type entry, Type scale, Type centre)              \
  {                                                                                                \
    const Type half = (Type) 0.5, x = fma (entry + 1, scale, centre - scale), below = floor (x);   \
    const Type turns = (below + 1) * axis->inverse_period;                                         \
    const bool swaps = (axis->extension.left == -1) & (turns - floor (turns) >= half);             \
    const bool is_even = floor (below * half) == below * half;                                     \
                                                                                                   \
    return ((x - below == half) & (is_even != swaps)) ? x - fabs (x) * (Type) (epsilon) : x;       \
  }

GT_DEFINE_UNTIE (gt_untie_real, GtReal, GT_REAL_MATH (floor), GT_REAL_MATH (fma),
                 GT_REAL_MATH (fabs), GT_REAL_BITS == 32 ? FLT_EPSILON : DBL_EPSILON)
GT_DEFINE_UNTIE (gt_untie_double, double, floor, fma, fabs, DBL_EPSILON)

/* Fused, so that every device picks the same samples. */
GT_INLINE GtReal
gt_denormalize_real (const GtSampleAxis *axis, GtReal entry)
{
  const GtReal scale = (GtReal) axis->scale, centre = (GtReal) axis->centre;

  return axis->ties_to_even ? gt_untie_real (axis, entry, scale, centre)
                            : GT_REAL_MATH (fma) (entry, scale, centre);
}

GT_INLINE double
gt_denormalize_double (const GtSampleAxis *axis, double entry)
{
  return axis->ties_to_even ? gt_untie_double (axis, entry, axis->scale, axis->centre)
                            : fma (entry, axis->scale, axis->centre);
}

/* A 32-bit cell for tuned kernels. NaN and huge coordinates come out beyond their reach. */
#define GT_DEFINE_NARROW(name, Type, fabs)                                                         \
  GT_INLINE int32_t name (Type whole)                                                              \
  {                                                                                                \
    return (int32_t) (fabs (whole) < (Type) (0.5 * GT_TUNED_REACH)                                 \
                          ? whole                                                                  \
                          : (Type) (-1.5 * GT_TUNED_REACH));                                       \
  }

GT_DEFINE_NARROW (gt_narrow_real, GtReal, GT_REAL_MATH (fabs))
GT_DEFINE_NARROW (gt_narrow_double, double, fabs)

GT_INLINE int32_t
gt_split_fixed (int64_t x, GtReal *fraction)
{
  *fraction = (GtReal) (int32_t) ((uint32_t) ((uint64_t) x >> (GT_FIXED_BITS - 24)) & 0xffffff)
              * (GtReal) 0x1p-24;
  return (int32_t) (x >> 32) >> (GT_FIXED_BITS - 32);
}

/* `past_end` is the cell minus the axis's length. */
GT_INLINE bool
gt_in_domain (float low, float high, GtReal cell, GtReal past_end, GtReal fraction)
{
  return ((float) (cell + fraction) >= low) & ((float) (past_end + fraction) <= high);
}

/* One point of one image in the batch. */
typedef struct
{
  int64_t index[GTENSOR_MAX_RANK];
  int64_t offsets[GT_LOOP_OPERANDS];
} GtSite;

GT_INLINE GtSite
gt_site (const GtSamplePlan *plan, int64_t item, int64_t point)
{
  GtSite site;

  gt_loop_offsets (&plan->batch, plan->batch.rank, item, site.offsets);
  for (int loop = plan->points.rank - 1; loop >= 0; loop--)
    {
      site.index[loop] = gt_take_digit (&point, plan->points.shape[loop]);
      GT_UNROLLED_FOR (operand, GT_LOOP_OPERANDS)
        site.offsets[operand] += site.index[loop] * plan->points.strides[operand][loop];
    }
  return site;
}

GT_INLINE const GtMatrixEntry *
gt_matrix (const GtSamplePlan *plan, int64_t offset)
{
  return plan->coordinates ? (const GtMatrixEntry *) plan->coordinates + offset : plan->matrix;
}

GT_INLINE int64_t
gt_apply_fixed (const GtMatrixEntry *row, int loops, const int64_t *index)
{
  int64_t x = row[loops].fixed;

  for (int loop = 0; loop < loops; loop++)
    x += row[loop].fixed * index[loop];
  return x;
}

/* Fused, so that no compiler has a choice in the rounding. */
GT_INLINE double
gt_apply_real (const GtMatrixEntry *row, int loops, const int64_t *index)
{
  double x = row[loops].real;

  for (int loop = 0; loop < loops; loop++)
    x = fma (row[loop].real, (double) index[loop], x);
  return x;
}

/* Brings a whole number into int64's range without changing what the bound makes of it. */
GT_INLINE int64_t
gt_wide_cell (const GtSampleAxis *axis, double whole)
{
  const double reach = 0x1p61;
  const int64_t period = axis->extension.period;

  if (fabs (whole) < reach)
    return (int64_t) whole;
  if (period == 0)
    return (int64_t) copysign (reach, whole);
  return (int64_t) fmod (whole, (double) period) + (int64_t) reach / period * period;
}

/* Locates any point along one axis. False if it is outside the domain. */
GT_INLINE bool
gt_locate (const GtSamplePlan *plan, const GtSite *site, int d, int64_t *cell, GtReal *fraction)
{
  const GtSampleAxis *axis = &plan->axes[d];
  const int64_t at = site->offsets[GT_SAMPLE_COORDINATES];
  const int loops = plan->points.rank;

  if (plan->source == GT_POINTS_FIXED_AFFINE)
    *cell = gt_split_fixed (
        gt_apply_fixed (gt_matrix (plan, at) + d * (loops + 1), loops, site->index), fraction);
  else
    {
      double whole = 0;

      if (plan->source == GT_POINTS_AFFINE)
        whole = gt_split_double (
            gt_apply_real (gt_matrix (plan, at) + d * (loops + 1), loops, site->index)
                + (axis->order == 0 ? plan->tie_tolerance : 0),
            axis->order, fraction);
      else if (plan->grid_is_double)
        whole = gt_split_double (
            gt_denormalize_double (
                axis, ((const double *) plan->coordinates)[at + axis->component_offset]),
            axis->order, fraction);
      else
        whole = gt_split_real (
            gt_denormalize_real (axis,
                                 ((const float *) plan->coordinates)[at + axis->component_offset]),
            axis->order, fraction);

      if (!isfinite (whole))
        return false;
      *cell = gt_wide_cell (axis, whole) + axis->lead
              + (plan->source == GT_POINTS_DISPLACED ? site->index[axis->own_loop] : 0);
    }
  return gt_in_domain (axis->low, axis->high, (GtReal) *cell,
                       (GtReal) (*cell - axis->extension.length), *fraction);
}

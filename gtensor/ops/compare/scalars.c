#include "gtensor/ops/compare/scalars.h"
#include "gtensor/math/real.h"

static const GtKeyRange no_keys = { 1, 0 };

/* The nearest keys at or below a scalar and at or above it, which may lie outside the dtype. */
typedef struct
{
  GtScalar below, above;
} Neighbors;

GtScalar
gt_load_scalar (GtensorDtype dtype, const void *data, gint64 index)
{
  if (dtype == GTENSOR_DTYPE_INT64)
    return ((const gint64 *) data)[index];
  if (dtype == GTENSOR_DTYPE_UINT64)
    return ((const guint64 *) data)[index];
  return gt_load_real (dtype, data, index);
}

static Neighbors
integer_neighbors (GtensorDtype dtype, GtScalar scalar)
{
  GtScalar zero = gt_zero_key (dtype);

  return (Neighbors){ floorl (scalar) + zero, ceill (scalar) + zero };
}

static Neighbors
float_neighbors (GtensorDtype dtype, GtScalar scalar)
{
  GtKeyRange all = gt_all_keys (dtype);
  GtElement rounded;

  /* By way of a double, a wide integer would be rounded twice. */
  gt_store_real (dtype, &rounded, 0,
                 dtype == GTENSOR_DTYPE_FLOAT32 ? (float) scalar : (double) scalar);

  /* A scalar that overflowed lies between the largest number and infinity. */
  gint64 key = gt_load_key (dtype, &rounded, 0);
  gboolean finite = isfinite (scalar);
  return (Neighbors){ key - (finite && key == all.high), key + (finite && key == all.low) };
}

GtKeyRange
gt_keys_where (GtensorDtype dtype, GtensorComparison comparison, GtScalar scalar)
{
  if (isnan (scalar))
    return no_keys;

  GtKeyRange all = gt_all_keys (dtype);
  Neighbors near = gt_dtype_is_float (dtype) ? float_neighbors (dtype, scalar)
                                             : integer_neighbors (dtype, scalar);
  GtScalar low = all.low, high = all.high;

  switch (comparison)
    {
    case GTENSOR_COMPARISON_LESS:
      high = near.above - 1;
      break;
    case GTENSOR_COMPARISON_LESS_EQUAL:
      high = near.below;
      break;
    case GTENSOR_COMPARISON_GREATER:
      low = near.below + 1;
      break;
    case GTENSOR_COMPARISON_GREATER_EQUAL:
      low = near.above;
      break;
    default:
      low = near.above;
      high = near.below;
    }

  low = MAX (low, all.low);
  high = MIN (high, all.high);
  return low > high ? no_keys : (GtKeyRange){ (gint64) low, (gint64) high };
}

GtKeyRange
gt_keys_between (GtensorDtype dtype, GtScalar low, GtScalar high)
{
  GtKeyRange above = gt_keys_where (dtype, GTENSOR_COMPARISON_GREATER_EQUAL, low);
  GtKeyRange below = gt_keys_where (dtype, GTENSOR_COMPARISON_LESS_EQUAL, high);

  return (GtKeyRange){ MAX (above.low, below.low), MIN (above.high, below.high) };
}

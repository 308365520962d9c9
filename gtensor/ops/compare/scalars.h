/* Reducing a comparison with a scalar to a range of keys. */

#pragma once

#include "gtensor/math/order.h"
#include "gtensor/ops/compare/gtensor-comparator.h"

#include <float.h>

/* Holds every double, int64 and uint64 exactly. */
typedef long double GtScalar;
G_STATIC_ASSERT (LDBL_MANT_DIG >= 64);

GtScalar gt_load_scalar (GtensorDtype dtype, const void *data, gint64 index);

/* The elements for which `element comparison scalar` holds; for `!=`, those for which it fails. */
GtKeyRange gt_keys_where (GtensorDtype dtype, GtensorComparison comparison, GtScalar scalar);

GtKeyRange gt_keys_between (GtensorDtype dtype, GtScalar low, GtScalar high);

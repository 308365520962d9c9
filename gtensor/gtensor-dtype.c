#include "gtensor/gtensor-dtype.h"

#include "gtensor/gtensor-enum-types.h"
#include "gtensor/gtensor-error-private.h"
#include "gtensor/math/dtype.h"

/**
 * gtensor_dtype_get_name:
 * @dtype: a dtype
 *
 * Gets the name that NumPy also uses, such as `float32`.
 *
 * Returns: the name
 */
const char *
gtensor_dtype_get_name (GtensorDtype dtype)
{
  return gt_enum_nick (GTENSOR_TYPE_DTYPE, dtype);
}

/**
 * gtensor_dtype_get_size:
 * @dtype: a dtype
 *
 * Gets the size of one element.
 *
 * Returns: the size in bytes, or 0 for %GTENSOR_DTYPE_AUTO
 */
int
gtensor_dtype_get_size (GtensorDtype dtype)
{
  return gt_dtype_size (dtype);
}

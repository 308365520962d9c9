#include "gtensor/ops/fill.h"

#include "gtensor/math/real.h"

gboolean
gt_dtype_holds (GtensorDtype dtype, double value)
{
  GtElement element;

  gt_store_real (dtype, &element, 0, value);
  double stored = gt_load_real (dtype, &element, 0);
  return gt_dtype_is_float (dtype) ? !isfinite (value) || isfinite (stored) : stored == value;
}

GtElement
gt_job_fill_element (GtJob *job, GtensorDtype dtype, double fill)
{
  GtElement element = { 0 };

  if (!gt_dtype_holds (dtype, fill))
    gt_job_fail (job, VALUE, "the result's dtype %s cannot hold fill %g",
                 gtensor_dtype_get_name (dtype), fill);
  gt_store_real (dtype, &element, 0, fill);
  return element;
}

#include "gtensor/ops/compare/gtensor-comparator.h"
#include "gtensor/ops/index/compaction.h"
#include "gtensor/ops/index/gtensor-indexer.h"

static GtensorTensor *
as_mask (GtensorTensor *tensor, GError **error)
{
  if (gtensor_tensor_get_dtype (tensor) == GTENSOR_DTYPE_BOOL)
    return g_object_ref (tensor);

  g_autoptr (GtensorComparator) comparator = gtensor_comparator_new ();
  return gtensor_comparator_compare_scalar (comparator, tensor, GTENSOR_COMPARISON_NOT_EQUAL, 0,
                                            NULL, error);
}

/**
 * gtensor_tensor_nonzero:
 * @self: a tensor
 * @out: (nullable): where to put the result
 * @error: return location for an error
 *
 * Lists the elements that are not zero, in row-major order.
 *
 * Returns: (transfer full): their int64 coordinates, of shape (count, rank)
 */
GtensorTensor *
gtensor_tensor_nonzero (GtensorTensor *self, GtensorTensor *out, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_TENSOR (self), NULL);

  g_autoptr (GtensorTensor) tensor = as_mask (self, error);
  if (!tensor)
    return NULL;

  GtJob job;
  gt_job_begin (&job, NULL, gtensor_tensor_get_device (self));
  GtView mask = gt_job_input (&job, tensor, "the tensor");
  gint64 shape[] = { 0, mask.rank };
  GtCompactPlan plan = {
    .mask = gt_job_count_mask (&job, &mask, &shape[0]),
    .compaction = GT_COMPACT_COORDINATES,
    .loop = { .rank = mask.rank },
  };

  memcpy (plan.loop.shape, mask.shape, sizeof mask.shape);
  plan.list = gt_job_output (&job, out, GTENSOR_DTYPE_INT64, 2, shape, GT_OUTPUT_CONTIGUOUS).data;
  if (mask.rank > 0)
    gt_job_compact (&job, &plan);
  return gt_job_return_output (&job, error);
}

/* The coordinate map methods that sparse convolutions are made of. */

#include "gtensor/ops/coordinates/gtensor-coordinate-map-private.h"
#include "gtensor/ops/coordinates/gtensor-stencil-private.h"

/* Divides the keys by the strides, or if `expand` multiplies them and adds each offset. */
static GtView
scale_keys (GtensorCoordinateMap *self, GtJob *job, const GtOffsets *offsets, gboolean expand)
{
  const GtView keys = gt_key_set_keys (&self->set, job);
  const GtView result =
      gt_job_new_matrix (job, self->set.dtype, self->set.count * offsets->count, self->set.width);
  GtScalePlan plan = {
    .rows = gt_rows_of (&keys),
    .result = gt_rows_of (&result),
    .n_offsets = offsets->count,
  };

  memcpy (plan.strides, offsets->strides, sizeof plan.strides);
  if (expand)
    plan.offsets = (const int64_t *) gt_job_upload (job, offsets->values, GTENSOR_DTYPE_INT64, 2,
                                                    (gint64[]){ offsets->count, self->set.width })
                       .data;
  GT_JOB_RUN (job, scale_rows, &plan);
  return result;
}

static void
check_expansion (GtensorCoordinateMap *self, GtJob *job, const GtOffsets *offsets)
{
  const int width = self->set.width;

  if (self->set.count * offsets->count > G_MAXINT32)
    gt_job_fail (job, VALUE,
                 "cannot expand %" G_GINT64_FORMAT " rows by %d offsets: the limit is %d in all",
                 self->set.count, offsets->count, G_MAXINT32);
  if (self->set.count == 0)
    return;

  const GtRange *bounds = gt_key_set_bounds (&self->set, job);
  for (int i = 0; i < offsets->count * width && gt_job_ok (job); i++)
    {
      const GtRange keys = bounds[i % width];
      const GtWide stride = offsets->strides[i % width], offset = offsets->values[i];

      gt_job_check_range (job, "expanding would overflow: the coordinate",
                          (GtRange){ keys.low * stride + offset, keys.high * stride + offset },
                          self->set.dtype);
    }
}

/* The map of the scaled keys, and optionally the row of each. */
static GtensorCoordinateMap *
derive (GtensorCoordinateMap *self, GtensorStencil *stencil, gboolean expand, GtensorTensor **rows,
        GError **error)
{
  GtJob job;
  gt_map_begin (self, &job);
  const GtOffsets offsets = gt_stencil_resolve (stencil, &job, self->set.width, self->batched);

  if (expand)
    check_expansion (self, &job, &offsets);
  const GtView scaled = scale_keys (self, &job, &offsets, expand);
  gt_map_unlock (self);
  g_free (offsets.values);

  GtensorCoordinateMap *map = gt_map_new (&job, self->set.dtype, self->set.width, self->batched);
  const GtView numbers = gt_key_set_insert (&map->set, &job, &scaled, (GtInsertOptions){ 0 });
  if (rows)
    *rows = gt_job_tensor (&job, &numbers);
  return gt_job_return_map (&job, map, error);
}

/**
 * gtensor_coordinate_map_stride:
 * @self: a map
 * @strides: (array length=n_strides): one for all axes, or one for each
 * @n_strides: the number of strides
 * @parents: (out) (optional): return location for the coarse row of each row of @self
 * @error: return location for an error
 *
 * Makes a coarser map by dividing the coordinates, rounding down.
 *
 * Returns: (transfer full): a new map
 */
GtensorCoordinateMap *
gtensor_coordinate_map_stride (GtensorCoordinateMap *self, const gint64 *strides, int n_strides,
                               GtensorTensor **parents, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);

  g_autoptr (GtensorStencil) stencil =
      gtensor_stencil_new (GTENSOR_STENCIL_SHAPE_BOX, NULL, 0, NULL, 0, strides, n_strides, error);
  return stencil ? derive (self, stencil, FALSE, parents, error) : NULL;
}

/**
 * gtensor_coordinate_map_expand:
 * @self: a map
 * @stencil: the stride and offsets
 * @error: return location for an error
 *
 * Makes the map of every `coordinate * stride + offset`, ordered by coordinate and then by offset.
 * It is an error if one of them does not fit in the map's dtype.
 *
 * Returns: (transfer full): a new map
 */
GtensorCoordinateMap *
gtensor_coordinate_map_expand (GtensorCoordinateMap *self, GtensorStencil *stencil, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_STENCIL (stencil), NULL);

  return derive (self, stencil, TRUE, NULL, error);
}

/* Begins a job whose output is a neighbour table. */
static GtView
begin_with_table (GtensorCoordinateMap *self, GtJob *job, GtensorStencil *stencil,
                  GtensorTensor *at, gboolean transposed, gboolean for_pairs, GtensorTensor *out)
{
  gt_map_begin (self, job);
  const GtView queries =
      at ? gt_job_coordinates (job, at, "at", self->set.width) : gt_key_set_keys (&self->set, job);
  GtOffsets offsets = gt_stencil_resolve (stencil, job, self->set.width, self->batched);
  const gint64 shape[] = { offsets.count, queries.shape[0] };

  if (for_pairs && (shape[1] > G_MAXINT32 || shape[0] * shape[1] > G_MAXUINT32))
    gt_job_fail (job, VALUE,
                 "cannot list the pairs of a table of shape %s: the limit is %u entries",
                 GT_SHAPE_TEXT (shape, 2), G_MAXUINT32);

  const GtView table =
      gt_job_output (job, out, GTENSOR_DTYPE_INT32, 2, shape, GT_OUTPUT_CONTIGUOUS);
  offsets.transposed = transposed;
  gt_key_set_look_up (&self->set, job, at ? &queries : NULL, &offsets, &table);
  gt_map_unlock (self);
  g_free (offsets.values);
  return table;
}

/**
 * gtensor_coordinate_map_neighbors:
 * @self: a map
 * @stencil: the stride and K offsets
 * @at: (nullable): shape (M, width) of coordinates to look from, by default the map's own
 * @transposed: whether @at is the finer set
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Makes a neighbour table. Entry (k, m) is the row whose coordinate is `at[m] * stride +
 * offset[k]`. If @transposed, it is the row r for which `coordinate[r] * stride + offset[k]` is
 * `at[m]`.
 *
 * Returns: (transfer full): shape (K, M) row numbers, with -1 where there is no such row
 */
GtensorTensor *
gtensor_coordinate_map_neighbors (GtensorCoordinateMap *self, GtensorStencil *stencil,
                                  GtensorTensor *at, gboolean transposed, GtensorTensor *out,
                                  GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_STENCIL (stencil), NULL);

  GtJob job;
  begin_with_table (self, &job, stencil, at, transposed, FALSE, out);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_coordinate_map_kernel_map:
 * @self: a map
 * @stencil: the stride and K offsets
 * @at: (nullable): coordinates to look from, by default the map's own
 * @transposed: whether @at is the finer set
 * @outputs: (out): return location for each pair's row of @at
 * @starts: (out): return location for K + 1 int64: where each offset's pairs start, then their
 *   total
 * @error: return location for an error
 *
 * Lists the entries of [method@Gtensor.CoordinateMap.neighbors] that are not -1, as pairs ordered
 * by offset and then by output.
 *
 * Returns: (transfer full): each pair's input, which is a row of @self
 */
GtensorTensor *
gtensor_coordinate_map_kernel_map (GtensorCoordinateMap *self, GtensorStencil *stencil,
                                   GtensorTensor *at, gboolean transposed, GtensorTensor **outputs,
                                   GtensorTensor **starts, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_COORDINATE_MAP (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_STENCIL (stencil), NULL);
  g_return_val_if_fail (outputs != NULL && starts != NULL, NULL);

  GtJob job;
  gint64 n_pairs;
  const GtView table = begin_with_table (self, &job, stencil, at, transposed, TRUE, NULL);
  const GtView marks = gt_job_mark (&job, &table, &n_pairs);
  const GtView entries = gt_job_new_vector (&job, GTENSOR_DTYPE_INT32, n_pairs);
  const GtView columns = gt_job_new_vector (&job, GTENSOR_DTYPE_INT32, n_pairs);
  const GtView line_starts = gt_job_new_vector (&job, GTENSOR_DTYPE_INT64, table.shape[0] + 1);
  const GtListPlan plan = {
    .marks = (const GtMarks *) marks.data,
    .n_lines = table.shape[0],
    .line_length = table.shape[1],
    .columns = (int32_t *) columns.data,
    .table = (const int32_t *) table.data,
    .entries = (int32_t *) entries.data,
    .starts = (int64_t *) line_starts.data,
  };

  GT_JOB_RUN (&job, list_marks, &plan);
  *outputs = gt_job_tensor (&job, &columns);
  *starts = gt_job_tensor (&job, &line_starts);
  return gt_job_return (&job, &entries, error);
}

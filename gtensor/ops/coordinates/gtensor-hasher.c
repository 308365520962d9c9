#include "gtensor/ops/coordinates/gtensor-hasher.h"

#include "gtensor/gtensor-operator-private.h"
#include "gtensor/ops/coordinates/key-set.h"

/**
 * GtensorHasher:
 *
 * Hashes rows of integer coordinates, and finds the distinct ones.
 *
 * Coordinates have shape (N, W) with W from 1 to 8, or shape (N), and any integer dtype.
 */
struct _GtensorHasher
{
  GtensorOperator parent_instance;

  guint32 seed;
};

enum
{
  PROP_SEED = 1,
};

G_DEFINE_FINAL_TYPE (GtensorHasher, gtensor_hasher, GTENSOR_TYPE_OPERATOR)

static void
gtensor_hasher_get_property (GObject *object, guint id, GValue *value, GParamSpec *setting)
{
  g_value_set_int64 (value, GTENSOR_HASHER (object)->seed);
}

static void
gtensor_hasher_set_property (GObject *object, guint id, const GValue *value, GParamSpec *setting)
{
  GTENSOR_HASHER (object)->seed = (guint32) g_value_get_int64 (value);
}

static void
gtensor_hasher_class_init (GtensorHasherClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gtensor_hasher_get_property;
  object_class->set_property = gtensor_hasher_set_property;

  /**
   * GtensorHasher:seed:
   *
   * The 32-bit seed of [method@Gtensor.Hasher.hash].
   */
  g_object_class_install_property (
      object_class, PROP_SEED,
      g_param_spec_int64 ("seed", NULL, NULL, 0, G_MAXUINT32, 0, GT_SETTING_FLAGS));
}

static void
gtensor_hasher_init (GtensorHasher *self)
{
}

/**
 * gtensor_hasher_new:
 *
 * Makes a hasher whose seed is 0.
 *
 * Returns: (transfer full): a new hasher
 */
GtensorHasher *
gtensor_hasher_new (void)
{
  return g_object_new (GTENSOR_TYPE_HASHER, NULL);
}

/**
 * gtensor_hasher_hash:
 * @self: a hasher
 * @coordinates: N rows
 * @out: (nullable): where to write the result
 * @error: return location for an error
 *
 * Computes MurmurHash3_x86_32 of each row's little-endian bytes.
 *
 * Returns: (transfer full): N hashes, as uint32
 */
GtensorTensor *
gtensor_hasher_hash (GtensorHasher *self, GtensorTensor *coordinates, GtensorTensor *out,
                     GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_HASHER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  gt_job_begin (&job, self, gtensor_tensor_get_device (coordinates));
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", 0);
  const GtView hashes =
      gt_job_output (&job, out, GTENSOR_DTYPE_UINT32, 1, rows.shape, GT_OUTPUT_CONTIGUOUS);
  const GtHashPlan plan = { gt_rows_of (&rows), self->seed, (uint32_t *) hashes.data };

  GT_JOB_RUN (&job, hash_rows, &plan);
  return gt_job_return_output (&job, error);
}

/**
 * gtensor_hasher_unique:
 * @self: a hasher
 * @coordinates: N rows
 * @first: (out) (optional): return location for where each distinct row first occurs, as int64
 * @inverse: (out) (optional): return location for each input's distinct row, as int32
 * @error: return location for an error
 *
 * Finds the distinct rows, in order of first occurrence.
 *
 * Returns: (transfer full): the distinct rows
 */
GtensorTensor *
gtensor_hasher_unique (GtensorHasher *self, GtensorTensor *coordinates, GtensorTensor **first,
                       GtensorTensor **inverse, GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_HASHER (self), NULL);
  g_return_val_if_fail (GTENSOR_IS_TENSOR (coordinates), NULL);

  GtJob job;
  GtKeySet set;
  GtView positions;

  gt_job_begin (&job, self, gtensor_tensor_get_device (coordinates));
  const GtView rows = gt_job_coordinates (&job, coordinates, "coordinates", 0);

  gt_key_set_init (&set, rows.dtype, (int) rows.shape[1]);
  const GtView numbers = gt_key_set_insert (
      &set, &job, &rows,
      (GtInsertOptions){ .first = first ? &positions : NULL, .progress_to = 1, .last_use = TRUE });
  GtView distinct = gt_key_set_keys (&set, &job);
  gt_key_set_clear (&set);

  if (gt_job_ok (&job) && gtensor_tensor_get_rank (coordinates) == 1)
    distinct = gt_view_select (&distinct, 1, 0);
  if (first)
    *first = gt_job_tensor (&job, &positions);
  if (inverse)
    *inverse = gt_job_tensor (&job, &numbers);
  return gt_job_return (&job, &distinct, error);
}

/* Searching a key set.
 *
 * Strides, offsets and a change of dtype can all overflow. That is settled here, in wide integers,
 * as the window of queries that lead into the keys' bounding box; kernels then just wrap round. */

#include "gtensor/gtensor-debug-private.h"
#include "gtensor/ops/coordinates/key-set.h"

static GtWide
floor_divide (GtWide value, guint32 divisor)
{
  return divisor == 1 ? value : value < 0 ? ~(~value / divisor) : value / divisor;
}

static GtWindow
make_window (GtRange keys, GtRange possible, guint32 stride, GtWide offset, gboolean transposed)
{
  GtWindow window = { .add = (guint64) offset };
  GtRange queries;

  if (transposed)
    {
      const GtWide whole_strides = floor_divide (offset, stride);

      queries = (GtRange){ keys.low * stride + offset, keys.high * stride + offset };
      window.add = (guint64) -whole_strides;
      window.phase = (gint64) (offset - whole_strides * stride);
    }
  else
    queries = (GtRange){ -floor_divide (offset - keys.low, stride),
                         floor_divide (keys.high - offset, stride) };

  queries = (GtRange){ MAX (queries.low, possible.low), MIN (queries.high, possible.high) };
  window.first = (guint64) queries.low;
  window.span = (guint64) (queries.high - queries.low);
  if (queries.low > queries.high)
    window.phase = -1;
  return window;
}

static gboolean
has_stride (const GtOffsets *offsets, int width)
{
  for (int column = 0; column < width; column++)
    if (offsets->strides[column] != 1)
      return TRUE;
  return FALSE;
}

/* Whether b is a's neighbour at offset k just when a is b's at the offset opposite in the list. */
static gboolean
is_symmetric (const GtOffsets *offsets, int width)
{
  const gint64 *values = offsets->values;

  for (int k = 0, opposite = offsets->count - 1; k <= opposite; k++, opposite--)
    for (int column = 0; column < width; column++)
      if ((GtWide) values[k * width + column] + values[opposite * width + column] != 0)
        return FALSE;
  return !has_stride (offsets, width);
}

/* Looks up the first `n_offsets` of the offsets. */
static void
search (GtKeySet *self, GtJob *job, const GtView *queries, const GtOffsets *offsets, int n_offsets,
        int32_t *found)
{
  const int width = self->width;
  const GtRange possible = gt_dtype_range (queries->dtype);
  g_autofree GtWindow *windows = gt_try_new0 (GtWindow, n_offsets * width);
  GtLookUpPlan plan = {
    .table = gt_key_set_table (self, job),
    .queries = gt_rows_of (queries),
    .divide = offsets->transposed && has_stride (offsets, width),
    .n_offsets = n_offsets,
    .windows = windows,
    .found = found,
  };

  if (!windows)
    gt_job_fail (job, MEMORY, "out of memory for %d offsets", offsets->count);
  if (!gt_job_ok (job))
    return;

  memcpy (plan.strides, offsets->strides, sizeof plan.strides);
  for (int i = 0; i < n_offsets * width; i++)
    windows[i] = make_window (self->extent.bounds[i % width], possible, plan.strides[i % width],
                              offsets->values[i], offsets->transposed);
  GT_JOB_RUN (job, look_up, &plan);
}

void
gt_key_set_look_up (GtKeySet *self, GtJob *job, const GtView *queries, const GtOffsets *offsets,
                    const GtView *found)
{
  static gint64 zeros[GT_MAX_WIDTH];
  static const GtOffsets in_place = { 1, zeros, { 1, 1, 1, 1, 1, 1, 1, 1 }, FALSE };

  if (!gt_job_ok (job) || gt_view_size (found) == 0)
    return;
  if (self->count == 0)
    {
      gt_job_fill (job, found, -1);
      return;
    }

  offsets = offsets ? offsets : &in_place;
  const GtView rows = queries ? *queries : gt_key_set_keys (self, job);
  const gboolean mirrored = !queries && is_symmetric (offsets, self->width);
  const int n_searched = mirrored ? offsets->count / 2 : offsets->count;
  const GtMirrorPlan plan = { (int32_t *) found->data, offsets->count, self->count };

  if (n_searched > 0)
    search (self, job, &rows, offsets, n_searched, plan.found);
  if (mirrored)
    GT_JOB_RUN (job, mirror, &plan);
}

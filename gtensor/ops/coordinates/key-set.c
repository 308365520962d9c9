/* Sizing, building and filling a key set's table. */

#include "gtensor/ops/coordinates/key-set.h"

/* A new table is half full. With keys that grow by an eighth, three int32 take under 32 bytes. */
#define SLOTS_PER_KEY 2
#define MAX_SLOTS_PER_KEY 2.25
#define KEYS_GROW_ONE_IN 8

/* The load at which a table is replaced, going by an estimate and by the true count. */
#define MAX_EXPECTED_LOAD 0.7
#define MAX_LOAD 0.8

/* A search this long means that the estimate was far too low. */
#define MAX_BUCKETS_SEARCHED 256

#define MIN_ROW_BITS 12

/* Marking a box beats hashing while a bitmap fits the cache, and those of all threads are small. */
#define MOST_CELLS (1 << 24)
#define MOST_BITS_PER_ROW 64
#define FEWEST_ROWS_IN_BOX 2048
#define SAMPLED_ROWS 128

void
gt_key_set_init (GtKeySet *self, GtensorDtype dtype, int width)
{
  self->dtype = dtype;
  self->width = width;
  self->count = 0;
  self->keys = self->slots = NULL;
  self->surveyed = FALSE;
}

void
gt_key_set_clear (GtKeySet *self)
{
  g_clear_object (&self->keys);
  g_clear_object (&self->slots);
  self->count = 0;
  self->surveyed = FALSE;
}

void
gt_key_set_adopt (GtKeySet *self, GtJob *job, const GtView *keys)
{
  if (!gt_job_ok (job))
    return;

  gt_key_set_clear (self);
  self->keys = gt_job_tensor (job, keys);
  self->count = keys->shape[0];
}

GtView
gt_key_set_keys (GtKeySet *self, GtJob *job)
{
  if (!self->keys)
    return gt_job_new_matrix (job, self->dtype, 0, self->width);

  GtView keys = gt_job_hold (job, self->keys, "the map");
  keys.shape[0] = self->count;
  return keys;
}

/* Surveys */

static GtWide
unbias (guint64 value, GtensorDtype dtype)
{
  return (GtWide) value - gt_order_bias (dtype);
}

static void
survey (GtJob *job, const GtView *rows, const uint8_t *present, gboolean bounds_suffice,
        GtExtent *extent)
{
  const GtView record = gt_job_new_record (job, sizeof (GtSurvey));
  const GtSurveyPlan plan = { gt_rows_of (rows), present, (GtSurvey *) record.data,
                              bounds_suffice };
  GtSurvey found;

  GT_JOB_RUN (job, survey, &plan);
  if (!gt_job_read_record (job, &found, &record))
    return;

  memcpy (extent->sketch, found.sketch, sizeof found.sketch);
  for (int column = 0; column < plan.rows.width; column++)
    {
      const GtRange bounds = { unbias (found.low[column], rows->dtype),
                               unbias (~found.not_high[column], rows->dtype) };
      extent->bounds[column] = bounds.low <= bounds.high ? bounds : (GtRange){ 0, 0 };
    }
}

const GtRange *
gt_key_set_bounds (GtKeySet *self, GtJob *job)
{
  if (!self->surveyed)
    {
      const GtView keys = gt_key_set_keys (self, job);

      survey (job, &keys, NULL, FALSE, &self->extent);
      self->surveyed = gt_job_ok (job);
    }
  return self->extent.bounds;
}

static void
widen_extent (GtExtent *extent, const GtExtent *other, int width)
{
  for (int column = 0; column < width; column++)
    {
      extent->bounds[column].low = MIN (extent->bounds[column].low, other->bounds[column].low);
      extent->bounds[column].high = MAX (extent->bounds[column].high, other->bounds[column].high);
    }
  for (int bin = 0; bin < GT_SKETCH_BINS; bin++)
    extent->sketch[bin] = MIN (extent->sketch[bin], other->sketch[bin]);
}

/* The more distinct keys fall in a bin, the lower their minimum. This is good to about 3%. */
static gint64
estimate_keys (const GtExtent *extent, gint64 fewest, gint64 most)
{
  guint64 sum = 1;
  int n_used = 0;

  if (most - fewest <= GT_SKETCH_BINS)
    return most;

  for (int bin = 0; bin < GT_SKETCH_BINS; bin++)
    {
      sum += extent->sketch[bin];
      n_used += extent->sketch[bin] != G_MAXUINT32;
    }

  const double estimate = 0x1p32 * GT_SKETCH_BINS * n_used / (double) sum;
  return (gint64) CLAMP (estimate, (double) fewest, (double) most);
}

/* Tables */

static int
bit_length (guint64 value)
{
  return value ? 64 - __builtin_clzll (value) : 0;
}

/* Packs keys if they fit beside the row number. The spare bits widen the box for later keys. */
static void
choose_tags (GtKeySet *self, const GtRange *bounds, gint64 n_numbers)
{
  GtTable *table = &self->table;
  const int row_bits = CLAMP (bit_length (2 * n_numbers), MIN_ROW_BITS, 31);
  int bits[GT_MAX_WIDTH], spare = 64 - row_bits, shift = row_bits;

  for (int column = 0; column < self->width; column++)
    spare -= bits[column] = bit_length (bounds[column].high - bounds[column].low);

  *table = (GtTable){ .row_mask = ((guint64) 1 << row_bits) - 1, .packed = spare >= 0 };
  for (int column = 0; column < self->width; column++)
    {
      self->box[column] = gt_dtype_range (self->dtype);
      if (!table->packed)
        continue;

      const int widened = bits[column] + spare / self->width;
      const GtWide span = ((GtWide) 1 << widened) - 1;
      const GtWide low = bounds[column].low - (span - bounds[column].high + bounds[column].low) / 2;

      self->box[column] = (GtRange){ low, low + span };
      table->origin[column] = (guint64) low;
      table->shift[column] = MIN (shift, 63);
      shift += widened;
    }
}

static gboolean
table_suits (const GtKeySet *self, const GtRange *bounds, gint64 n_keys, gint64 n_numbers)
{
  gboolean suits = self->slots && (double) n_keys <= MAX_EXPECTED_LOAD * self->table.n_slots
                   && (guint64) n_numbers <= self->table.row_mask;

  for (int column = 0; suits && column < self->width; column++)
    suits = gt_range_covers (self->box[column], bounds[column]);
  return suits;
}

static GtTable
hold_table (GtKeySet *self, GtJob *job)
{
  const GtView keys = gt_key_set_keys (self, job);
  GtTable table = self->table;

  table.keys = gt_rows_of (&keys);
  table.slots = (uint64_t *) gt_job_hold (job, self->slots, "the map").data;
  return table;
}

/* Runs the claim kernel for the plan's rows, and returns its marks. */
static GtView
claim (GtJob *job, GtInsertPlan *plan)
{
  const GtView marks = gt_job_new_marks (job, plan->rows.count);

  plan->marks = (GtMarks *) marks.data;
  GT_JOB_RUN (job, claim, plan);
  return marks;
}

static GtView
claim_slots (GtKeySet *self, GtJob *job, GtInsertPlan *plan)
{
  plan->table = hold_table (self, job);
  return claim (job, plan);
}

static int32_t *
new_numbers (GtJob *job, gint64 count)
{
  return (int32_t *) gt_job_new_vector (job, GTENSOR_DTYPE_INT32, count).data;
}

/* Makes a table of the present keys, with room for `n_keys` and for numbers below `n_numbers`. */
static void
build_table (GtKeySet *self, GtJob *job, const GtRange *bounds, gint64 n_keys, gint64 n_numbers)
{
  const gint64 n_slots = gt_round_up (
      MIN (SLOTS_PER_KEY * n_keys + 1, G_MAXUINT32 - GT_MAX_BUCKET_SLOTS), GT_MAX_BUCKET_SLOTS);

  g_clear_object (&self->slots);
  const GtView slots = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, n_slots);
  gt_job_fill (job, &slots, (gint64) GT_EMPTY_SLOT);
  if (!gt_job_ok (job))
    return;

  choose_tags (self, bounds, n_numbers);
  self->table.n_slots = n_slots;
  self->slots = gt_job_tensor (job, &slots);

  /* The keys are distinct, so the numbers that they claim with are final. */
  if (self->count > 0)
    {
      const GtView keys = gt_key_set_keys (self, job);
      GtInsertPlan plan = {
        .rows = gt_rows_of (&keys),
        .max_buckets = G_MAXUINT32,
        .leaders = new_numbers (job, self->count),
      };
      claim_slots (self, job, &plan);
    }
  if (!gt_job_ok (job))
    g_clear_object (&self->slots);
}

GtTable
gt_key_set_table (GtKeySet *self, GtJob *job)
{
  const GtRange *bounds = gt_key_set_bounds (self, job);

  if (!self->slots)
    build_table (self, job, bounds, self->count, self->count);
  return hold_table (self, job);
}

/* Inserting */

/* The keys with room for `count`, in new memory if need be. */
static GtView
reserve_keys (GtKeySet *self, GtJob *job, gint64 count)
{
  if (self->keys && gt_tensor_layout (self->keys)->shape[0] >= count)
    return gt_job_hold (job, self->keys, "the map");

  const gint64 capacity = MAX (count, self->count + self->count / KEYS_GROW_ONE_IN);
  const GtView larger = gt_job_new_matrix (job, self->dtype, capacity, self->width);

  if (self->count > 0 && gt_job_ok (job))
    {
      const GtView keys = gt_key_set_keys (self, job);
      const GtView start = gt_view_slice (&larger, 0, 0, self->count, 1);
      gt_job_copy (job, &start, &keys);
    }
  return larger;
}

static void
check_bounds (const GtKeySet *self, GtJob *job, const GtExtent *extent)
{
  for (int column = 0; column < self->width && gt_job_ok (job); column++)
    gt_job_check_range (job, "the coordinate", extent->bounds[column], self->dtype);
}

/* It has no cells if they would be more than `most`. */
static GtBox
box_round (const GtExtent *extent, int width, gint64 most)
{
  GtBox box = { 0 };
  GtWide n_cells = 1;

  for (int column = width - 1; column >= 0; column--)
    {
      box.strides[column] = (guint32) n_cells;
      box.first += (guint32) extent->bounds[column].low * box.strides[column];
      n_cells *= extent->bounds[column].high - extent->bounds[column].low + 1;
      if (n_cells > most)
        return box;
    }
  box.n_cells = (guint32) n_cells;
  return box;
}

/* The box of a first insertion's rows, if they crowd it. A sample rules out most that do not. */
static GtBox
find_crowded_box (const GtKeySet *self, GtJob *job, const GtView *rows, const uint8_t *present)
{
  const gint64 n_rows = rows->shape[0];
  const gint64 most = MIN (MOST_CELLS, MOST_BITS_PER_ROW * MIN (n_rows, MOST_CELLS)
                                           / MAX (job->context.threads, 2));
  GtExtent extent;

  if (self->count > 0 || !gt_device_is_host (job->device) || n_rows < FEWEST_ROWS_IN_BOX)
    return (GtBox){ 0 };

  const GtView sample = gt_view_slice (rows, 0, 0, SAMPLED_ROWS, n_rows / SAMPLED_ROWS);
  survey (job, &sample, NULL, TRUE, &extent);
  if (!gt_job_ok (job) || box_round (&extent, self->width, most).n_cells == 0)
    return (GtBox){ 0 };

  survey (job, rows, present, TRUE, &extent);
  check_bounds (self, job, &extent);
  return gt_job_ok (job) ? box_round (&extent, self->width, most) : (GtBox){ 0 };
}

/* The extent that the set has once the rows are in it. */
static void
survey_with_rows (GtKeySet *self, GtJob *job, const GtView *rows, const uint8_t *present,
                  GtExtent *extent)
{
  survey (job, rows, present, FALSE, extent);
  check_bounds (self, job, extent);
  if (self->count > 0 && gt_key_set_bounds (self, job) && gt_job_ok (job))
    widen_extent (extent, &self->extent, self->width);
}

/* A survey pays for itself with a smaller table and packed keys. For few rows and a table that is
 * used once it does not, least of all on a device that it means waiting for. */
static gboolean
needs_survey (const GtKeySet *self, const GtJob *job, const GtView *rows, GtInsertOptions options)
{
  return !options.last_use || self->count > 0 || rows->dtype != self->dtype
         || rows->shape[0] > (gt_device_is_host (job->device) ? 1 << 6 : 1 << 19);
}

/* The extent of rows that might be anything. */
static void
assume_worst (const GtKeySet *self, GtExtent *extent)
{
  for (int column = 0; column < self->width; column++)
    extent->bounds[column] = gt_dtype_range (self->dtype);
  memset (extent->sketch, 0, sizeof extent->sketch);
}

/* Claims slots in a table sized by estimate, and failing that in one that is sure to do. Returns
 * the number of new keys. */
static gint64
claim_new_keys (GtKeySet *self, GtJob *job, const GtExtent *extent, GtInsertPlan *plan)
{
  const gint64 most = self->count + plan->rows.count;
  const gint64 expected = estimate_keys (extent, self->count, most);

  if (!table_suits (self, extent->bounds, expected, most))
    build_table (self, job, extent->bounds, expected, most);
  plan->max_buckets = MAX_BUCKETS_SEARCHED;

  GtView marks = claim_slots (self, job, plan);
  GtMarks total = gt_job_scan_marks (job, &marks);
  if (total.bits)
    {
      build_table (self, job, extent->bounds, most, most);
      plan->max_buckets = G_MAXUINT32;
      marks = claim_slots (self, job, plan);
      total = gt_job_scan_marks (job, &marks);
    }
  return total.before;
}

static gint64
claim_cells (GtJob *job, GtInsertPlan *plan)
{
  const GtView marks = claim (job, plan);

  return gt_job_scan_marks (job, &marks).before;
}

static gboolean
table_is_worth_keeping (const GtKeySet *self)
{
  const double n_slots = self->table.n_slots, n_keys = (double) self->count;

  return n_keys <= MAX_LOAD * n_slots
         && n_slots <= MAX_SLOTS_PER_KEY * MAX (n_keys, 2 * GT_SKETCH_BINS);
}

static void
set_stage (GtJob *job, const GtInsertOptions *options, double from, double to)
{
  const double share = options->progress_to - options->progress_from;

  gt_job_set_stage (job, options->progress_from + from * share,
                    options->progress_from + to * share);
}

GtView
gt_key_set_insert (GtKeySet *self, GtJob *job, const GtView *rows, GtInsertOptions options)
{
  const gint64 n_rows = rows->shape[0];
  GtExtent extent;

  if (n_rows > G_MAXINT32 - self->count)
    gt_job_fail (job, VALUE,
                 "cannot number %" G_GINT64_FORMAT " rows after %" G_GINT64_FORMAT
                 ": the limit is %d in all",
                 n_rows, self->count, G_MAXINT32);

  const GtView inverse = gt_job_new_vector (job, GTENSOR_DTYPE_INT32, n_rows);

  set_stage (job, &options, 0, 0.2);
  const GtBox box = find_crowded_box (self, job, rows, options.present);
  const gboolean hashes = box.n_cells == 0;
  const gboolean surveys = hashes && n_rows > 0 && needs_survey (self, job, rows, options);
  if (surveys)
    survey_with_rows (self, job, rows, options.present, &extent);
  else if (gt_job_ok (job))
    assume_worst (self, &extent);
  if (n_rows == 0 || !gt_job_ok (job))
    {
      if (options.first)
        *options.first = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, 0);
      return inverse;
    }

  GtInsertPlan plan = {
    .n_old = (int32_t) self->count,
    .rows = gt_rows_of (rows),
    .present = options.present,
    .box = box,
    .leaders = new_numbers (job, n_rows),
    .places = options.last_use || !hashes ? NULL : (uint32_t *) new_numbers (job, n_rows),
    .inverse = (int32_t *) inverse.data,
  };

  set_stage (job, &options, 0.2, 0.7);
  const gint64 n_new =
      hashes ? claim_new_keys (self, job, &extent, &plan) : claim_cells (job, &plan);
  const GtView keys = reserve_keys (self, job, self->count + n_new);

  plan.table.keys = gt_rows_of (&keys);
  if (options.first)
    {
      *options.first = gt_job_new_vector (job, GTENSOR_DTYPE_INT64, n_new);
      plan.first = (int64_t *) options.first->data;
    }
  set_stage (job, &options, 0.7, 1);
  GT_JOB_RUN (job, number, &plan);

  if (gt_job_ok (job))
    {
      g_clear_object (&self->keys);
      self->keys = gt_job_tensor (job, &keys);
      self->count += n_new;
      self->extent = extent;
      self->surveyed = surveys;
    }
  if (!gt_job_ok (job) || options.last_use || !hashes || !table_is_worth_keeping (self))
    g_clear_object (&self->slots);
  return inverse;
}

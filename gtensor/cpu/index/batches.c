#include "gtensor/cpu/index/batches.h"

#include "gtensor/cpu/flags.h"
#include "gtensor/cpu/index/pieces.h"
#include "gtensor/math/cast.h"
#include "gtensor/math/combine.h"

enum
{
  BATCH = GT_MASK_TILE,
  AHEAD = 192, /* single elements go by so fast that this many cover a trip to memory */
  GROUP = 8,
  MAX_PREFETCH_BYTES = 512,
  SAMPLED_PAIRS = 8,
  FEW_ITEMS = 8,
  COLUMN_STEPS = 512,
};

/* Entry i pairs item `items[i]`, or i itself if there are no `items`, with `places[i]`. */
typedef struct
{
  int count;
  bool prefetches;      /* whether the places are unlikely to be in the cache */
  const char *upcoming; /* the next batch's indices */
  const uint16_t *items;
  int64_t places[BATCH + AHEAD];
  uint16_t chosen[BATCH + AHEAD];
} Batch;

/* What a loop over a batch is specialised for. */
typedef struct
{
  bool gathers;
  GtensorReduce reduce;
  GtensorDtype dtype;
  int64_t bytes; /* of a dense row, or 0 to follow the inner loop */
  int group;     /* how many rows are moved together */
} Kind;

/* The minimum or maximum of floats is one instruction with no branch, unless the value is NaN. */
GT_INLINE bool
keep_extreme (Kind kind, char *element, const char *value)
{
#define KEEP_IF(name, Type)                                                                        \
  if (kind.dtype == (name) && !isnan (*(const Type *) value))                                      \
    {                                                                                              \
      const Type old = *(Type *) element, new = *(const Type *) value;                             \
                                                                                                   \
      *(Type *) element =                                                                          \
          kind.reduce == GTENSOR_REDUCE_MIN ? GT_MIN (new, old) : GT_MAX (new, old);               \
      return true;                                                                                 \
    }
  KEEP_IF (GTENSOR_DTYPE_FLOAT32, float)
  KEEP_IF (GTENSOR_DTYPE_FLOAT64, double)
#undef KEEP_IF
  return false;
}

GT_INLINE void
move_element (Kind kind, char *element, char *value)
{
  if (kind.gathers)
    gt_copy_element (gt_dtype_size (kind.dtype), value, 0, element, 0);
  else if (kind.reduce == GTENSOR_REDUCE_SET)
    gt_copy_element (gt_dtype_size (kind.dtype), element, 0, value, 0);
  else if (kind.reduce == GTENSOR_REDUCE_SUM || !keep_extreme (kind, element, value))
    gt_combine (kind.dtype, kind.reduce, element, value);
}

GT_INLINE void
move_row (Kind kind, const GtLoop *inner, char *restrict row, char *restrict item)
{
  const int size = gt_dtype_size (kind.dtype), last = inner->rank - 1;

  if (kind.bytes && kind.reduce == GTENSOR_REDUCE_SET)
    memcpy (kind.gathers ? item : row, kind.gathers ? row : item, kind.bytes);
  else if (kind.bytes)
    for (int64_t at = 0; at < kind.bytes; at += size)
      move_element (kind, row + at, item + at);
  else
    for (int64_t line = 0, lines = gt_loop_steps (inner, last); line < lines; line++)
      {
        const int64_t along_row = inner->strides[GT_IN_TENSOR][last] * size;
        const int64_t along_item = inner->strides[GT_IN_LIST][last] * size;
        int64_t at[GT_LOOP_OPERANDS];

        gt_loop_offsets (inner, last, line, at);
        for (int64_t i = 0, width = inner->shape[last]; i < width; i++)
          move_element (kind, row + at[GT_IN_TENSOR] * size + i * along_row,
                        item + at[GT_IN_LIST] * size + i * along_item);
      }
}

GT_INLINE void
prefetch_row (const char *row, int64_t bytes)
{
  bytes = GT_MIN (bytes, MAX_PREFETCH_BYTES);
  __builtin_prefetch (row);
  for (int64_t at = GT_CACHE_LINE; at < bytes; at += GT_CACHE_LINE)
    __builtin_prefetch (row + at);
  if (bytes > 8)
    __builtin_prefetch (row + bytes - 1);
}

/* All addresses come first: some CPUs hold back a load until they know where earlier stores go. */
GT_INLINE void
move_group (Kind kind, const GtLoop *inner, char *tensor, int64_t stride, const int64_t *places,
            char *list, int64_t pitch, const uint16_t *items, int first)
{
  char *rows[GROUP], *values[GROUP];

  GT_UNROLLED_FOR (k, kind.group)
    {
      rows[k] = tensor + places[first + k] * stride;
      values[k] = list + (items ? items[first + k] : first + k) * pitch;
    }
  GT_UNROLLED_FOR (k, kind.group)
    move_row (kind, inner, rows[k], values[k]);
}

GT_INLINE void
move_batch (Kind kind, const GtMoveWork *work, const Batch *batch, char *tensor, char *list)
{
  const GtMovePlan *plan = work->plan;
  const int64_t stride = plan->places.stride * work->size, pitch = plan->list_stride * work->size;
  const int64_t *places = batch->places;
  const uint16_t *items = kind.gathers ? NULL : batch->items;
  const char *upcoming = batch->upcoming;
  const int count = batch->count;
  const int ahead = kind.bytes > GT_CACHE_LINE ? AHEAD / 6 : kind.bytes > 8 ? AHEAD * 2 / 3 : AHEAD;
  const int index_size = plan->places.index_size;
  const bool prefetches = batch->prefetches;
  int i = 0;

  for (int k = 0; prefetches && k < GT_MIN (ahead, count); k++)
    prefetch_row (tensor + places[k] * stride, kind.bytes);

  for (; i + kind.group <= count; i += kind.group)
    {
      if (prefetches)
        GT_UNROLLED_FOR (k, kind.group)
          prefetch_row (tensor + places[i + k + ahead] * stride, kind.bytes);
      if (items)
        {
          GT_UNROLLED_FOR (k, kind.group)
            __builtin_prefetch (list + items[i + k + ahead] * pitch);
          move_group (kind, &plan->inner, tensor, stride, places, list, pitch, items, i);
        }
      else
        {
          __builtin_prefetch (upcoming + (int64_t) i * index_size, 0, 2);
          move_group (kind, &plan->inner, tensor, stride, places, list, pitch, NULL, i);
        }
    }
  for (; i < count; i++)
    move_row (kind, &plan->inner, tensor + places[i] * stride,
              list + (items ? items[i] : i) * pitch);
}

GT_INLINE void
copy_batch (bool gathers, const GtMoveWork *work, const Batch *batch, char *tensor, char *list)
{
#define COPY(dtype, bytes, group)                                                                  \
  move_batch ((Kind){ gathers, GTENSOR_REDUCE_SET, dtype, bytes, group }, work, batch, tensor,     \
              list);                                                                               \
  break
#define COPY_CASE(bytes)                                                                           \
  case bytes:                                                                                      \
    COPY (GTENSOR_DTYPE_UINT8, bytes, GROUP);

  switch (work->dense ? work->row_bytes : -work->size)
    {
      GT_TUNED_ROW_BYTES (COPY_CASE)
    case -1:
      COPY (GTENSOR_DTYPE_UINT8, 0, 1);
    case -2:
      COPY (GTENSOR_DTYPE_UINT16, 0, 1);
    case -4:
      COPY (GTENSOR_DTYPE_UINT32, 0, 1);
    case -8:
      COPY (GTENSOR_DTYPE_UINT64, 0, 1);
    default:
      COPY (GTENSOR_DTYPE_UINT8, work->row_bytes, 1);
    }
}

GT_INLINE void
reduce_batch (GtensorDtype dtype, const GtMoveWork *work, const Batch *batch, char *tensor,
              char *list)
{
  const GtensorReduce reduce =
      work->plan->reduce == GTENSOR_REDUCE_SET ? GTENSOR_REDUCE_MAX : work->plan->reduce;
  const int size = gt_dtype_size (dtype);

  if (reduce == GTENSOR_REDUCE_SUM && work->row_bytes == size)
    move_batch ((Kind){ false, GTENSOR_REDUCE_SUM, dtype, size, GROUP }, work, batch, tensor, list);
  else if (reduce == GTENSOR_REDUCE_SUM && work->dense)
    move_batch ((Kind){ false, GTENSOR_REDUCE_SUM, dtype, work->row_bytes, 1 }, work, batch, tensor,
                list);
  else if (reduce == GTENSOR_REDUCE_MIN && work->row_bytes == size && size >= 4)
    move_batch ((Kind){ false, GTENSOR_REDUCE_MIN, dtype, size, GROUP / 2 }, work, batch, tensor,
                list);
  else if (work->row_bytes == size && size >= 4)
    move_batch ((Kind){ false, GTENSOR_REDUCE_MAX, dtype, size, GROUP / 2 }, work, batch, tensor,
                list);
  else
    move_batch ((Kind){ false, reduce, dtype, 0, 1 }, work, batch, tensor, list);
}

/* In one function, they would take twice as long to compile. */
#define DEFINE_REDUCE(name, Key)                                                                   \
  GT_OUTLINE void reduce_##name (const GtMoveWork *work, const Batch *batch, char *tensor,         \
                                 char *list)                                                       \
  {                                                                                                \
    reduce_batch (name, work, batch, tensor, list);                                                \
  }
GT_KEYED_DTYPES (DEFINE_REDUCE)

static void
scatter_batch (const GtMoveWork *work, const Batch *batch, char *tensor, char *list)
{
  if (work->plan->reduce == GTENSOR_REDUCE_SET)
    copy_batch (false, work, batch, tensor, list);
#define REDUCE_IF(name, Key)                                                                       \
  else if (work->plan->dtype == (name)) reduce_##name (work, batch, tensor, list);
  GT_KEYED_DTYPES (REDUCE_IF)
}

/* Items with no place have read place 0, if there is one, and now get the fill. */
static void
gather_batch (const GtMoveWork *work, const Batch *batch, char *tensor, char *list, int n_missing)
{
  const GtMovePlan *plan = work->plan;
  const int64_t width = work->row_bytes / work->size;

  if (plan->places.length > 0)
    copy_batch (true, work, batch, tensor, list);
  for (int i = 0; i < n_missing; i++)
    {
      char *item = list + batch->chosen[i] * plan->list_stride * work->size;

      for (int64_t at = 0; at < width; at++)
        gt_copy_element (work->size, item, at, &plan->fill, 0);
    }
}

/* The chosen items had places. Should another thread have changed an index since, the first will
 * do. */
static void
place_chosen (GtPlaces places, Batch *batch, int64_t first, int count)
{
  for (int i = 0; i < count; i++)
    {
      const int64_t index = gt_index_of (&places, first + batch->chosen[i]);
      const int64_t place = index + (index < 0 ? places.length : 0);

      batch->places[i] = (uint64_t) place < (uint64_t) places.length ? place : 0;
    }
  batch->count = count;
  batch->items = batch->chosen;
  memset (batch->chosen + count, 0, AHEAD * sizeof *batch->chosen);
}

/* Lists the items that have a place, or those that have none. */
static int
choose_by_place (Batch *batch, bool placed)
{
  uint8_t flags[BATCH];

  for (int i = 0; i < batch->count; i++)
    flags[i] = (batch->places[i] >= 0) == placed;
  return GT_PICK (gt_list_flags) (batch->chosen, flags, batch->count);
}

bool
gt_places_are_scattered (const GtPlaces *places, int64_t first, int64_t count, int64_t size)
{
  const int64_t pitch = gt_abs (places->stride) * size;
  int far_apart = 0;

  if (count < 2 * SAMPLED_PAIRS)
    return false;
  for (int64_t pair = 0, item = first; pair < SAMPLED_PAIRS; pair++, item += count / SAMPLED_PAIRS)
    far_apart += gt_abs (gt_place_of (places, item + 1) - gt_place_of (places, item)) * pitch
                 > 2 * GT_CACHE_LINE;
  return far_apart > 1;
}

/* Returns how many items a gather has to fill. */
static int
load_batch (const GtMoveWork *work, Batch *batch, int64_t first, int count, int64_t range)
{
  const GtPlaces *places = &work->plan->places;
  const int64_t lowest =
      work->item_ranges ? 0 : GT_PICK (gt_find_places) (places, first, count, batch->places);
  int n_missing = 0;

  batch->count = count;
  batch->items = NULL;
  batch->prefetches = places->length * gt_abs (places->stride) * work->size > GT_CACHED_BYTES
                      && gt_places_are_scattered (places, first, count, work->size);
  batch->upcoming = (const char *) places->indices + (first + count) * places->index_size;
  if (work->item_ranges)
    place_chosen (
        *places, batch, first,
        GT_PICK (gt_choose_bytes) (work->item_ranges + first, count, range, batch->chosen));
  else if (lowest < 0 && !work->gathers)
    place_chosen (*places, batch, first, choose_by_place (batch, true));
  else if (lowest < 0)
    n_missing = choose_by_place (batch, false);

  for (int i = 0; i < n_missing; i++)
    batch->places[batch->chosen[i]] = 0;
  memset (batch->places + batch->count, 0, AHEAD * sizeof *batch->places);
  if (lowest == GT_BAD_PLACE && work->plan->fault)
    __atomic_store_n (work->plan->fault, 1, __ATOMIC_RELAXED);
  return n_missing;
}

static void
move_outer_step (const GtMoveWork *work, const Batch *batch, int64_t first, int64_t step,
                 int n_missing)
{
  const GtMovePlan *plan = work->plan;
  char *tensor = plan->tensor + gt_loop_offset (&plan->outer, GT_IN_TENSOR, step) * work->size;
  char *list =
      plan->list
      + (gt_loop_offset (&plan->outer, GT_IN_LIST, step) + first * plan->list_stride) * work->size;

  if (work->segment_pitch)
    tensor += first / work->segment_items * work->segment_pitch;
  if (work->gathers)
    gather_batch (work, batch, tensor, list, n_missing);
  else
    scatter_batch (work, batch, tensor, list);
}

/* For a few single elements, such as channels, a stretch of the outer loop serves as the row. */
static void
move_columns (const GtMoveWork *work, const Batch *batch, int64_t first, int64_t step, int64_t end)
{
  GtMovePlan plan = *work->plan;
  GtMoveWork columns = *work;

  plan.inner = plan.outer;
  columns.plan = &plan;
  columns.dense = false;
  for (; step < end; step += COLUMN_STEPS)
    {
      plan.inner.shape[0] = GT_MIN (end - step, COLUMN_STEPS);
      columns.row_bytes = plan.inner.shape[0] * work->size;
      move_outer_step (&columns, batch, first, step, 0);
    }
}

void
gt_move_steps (const void *data, int64_t begin, int64_t end, int worker)
{
  const GtMoveWork *work = data;
  const GtMovePlan *plan = work->plan;
  Batch batch;

  /* Neighbouring steps differ in the outer step alone, and share their batches. */
  for (int64_t steps; begin < end; begin += steps)
    {
      int64_t range = begin;
      const int64_t outer = gt_take_digit (&range, work->outer_steps);
      const int64_t start = gt_take_digit (&range, work->segments) * work->segment_items;
      const int64_t stop = GT_MIN (start + work->segment_items, plan->places.count);

      steps = GT_MIN (end - begin, work->outer_steps - outer);
      for (int64_t first = start; first < stop; first += BATCH)
        {
          int n_missing =
              load_batch (work, &batch, first, (int) GT_MIN (stop - first, BATCH), range);

          if (steps > FEW_ITEMS && batch.count <= FEW_ITEMS && n_missing == 0
              && plan->outer.rank == 1 && work->row_bytes == work->size)
            move_columns (work, &batch, first, outer, outer + steps);
          else
            for (int64_t step = outer; step < outer + steps; step++)
              move_outer_step (work, &batch, first, step, n_missing);
        }
    }
}

void
gt_reduce_row (const GtMoveWork *work, char *row, char *item)
{
  const GtMovePlan *plan = work->plan;

  move_row ((Kind){ false, plan->reduce, plan->dtype, work->row_bytes, 1 }, &plan->inner, row,
            item);
}

/* Distinct rows in order of first occurrence, and the hash table that finds them.
 *
 * The keys are the truth, and a stored key is never changed. The table is only an index: it is
 * dropped when it no longer suits them or a job fails, and built when next needed. */

#pragma once

#include "gtensor/ops/coordinates/rows.h"

/* What surveys have found out about some rows. */
typedef struct
{
  GtRange bounds[GT_MAX_WIDTH];
  guint32 sketch[GT_SKETCH_BINS];
} GtExtent;

typedef struct
{
  GtensorDtype dtype;
  int width;
  gint64 count;
  GtensorTensor *keys; /* NULL at first; it may have rows to spare */

  gboolean surveyed;
  GtExtent extent;

  GtensorTensor *slots; /* NULL while there is no table */
  GtTable table;
  GtRange box[GT_MAX_WIDTH]; /* the keys that the table can take */
} GtKeySet;

/* Where to look from each query: at `query * stride + offset`, or if `transposed` for the key that
 * leads to the query in that way. */
typedef struct
{
  int count;
  gint64 *values; /* (count, width) */
  guint32 strides[GT_MAX_WIDTH];
  gboolean transposed;
} GtOffsets;

void gt_key_set_init (GtKeySet *self, GtensorDtype dtype, int width);
void gt_key_set_clear (GtKeySet *self);

/* Replaces the keys with contiguous, distinct ones that nobody else will change. */
void gt_key_set_adopt (GtKeySet *self, GtJob *job, const GtView *keys);

GtView gt_key_set_keys (GtKeySet *self, GtJob *job);

/* The range of each column, if there are keys. */
const GtRange *gt_key_set_bounds (GtKeySet *self, GtJob *job);

/* The table, ready for a kernel to search, if there are keys. */
GtTable gt_key_set_table (GtKeySet *self, GtJob *job);

typedef struct
{
  const uint8_t *present; /* NULL, or which rows to insert; the others get -1 */
  GtView *first;          /* NULL, or where to put the position of each new key among the rows */
  double progress_from, progress_to; /* the part of the job that this is */
  gboolean last_use;                 /* no search will follow */
} GtInsertOptions;

/* Returns each row's number. After a failure the keys are as they were. */
GtView gt_key_set_insert (GtKeySet *self, GtJob *job, const GtView *rows, GtInsertOptions options);

/* Fills `found`, which is contiguous int32 of (offsets, queries). With no `queries` they are the
 * keys; with no `offsets` there is one, of zero. */
void gt_key_set_look_up (GtKeySet *self, GtJob *job, const GtView *queries,
                         const GtOffsets *offsets, const GtView *found);

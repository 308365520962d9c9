/* Hashing, numbering and looking up rows of coordinates, and moving values between points and rows.
 *
 * Plain arrays are contiguous. The functions that define these kernels element by element are in
 * math/insert.h, math/lattice.h and math/totals.h. */

#pragma once

#include "gtensor/math/marks.h"
#include "gtensor/math/table.h"

typedef struct
{
  GtRows rows;
  uint32_t seed;
  uint32_t *hashes;
} GtHashPlan;

/* Marks */

/* Marks the true elements of a mask, or else the entries of a table that are not -1. */
typedef struct
{
  const uint8_t *mask;
  const int32_t *table;
  int64_t length;
  GtMarks *marks; /* all 0 */
} GtMarkPlan;

/* Clears the elements of a mask that some row numbers name. */
typedef struct
{
  const int32_t *rows;
  int64_t count;
  uint8_t *mask;
} GtStrikePlan;

typedef struct
{
  GtMarks *marks;
  int64_t n_words;
} GtScanPlan;

/* Lists the marked positions of a matrix in order. */
typedef struct
{
  const GtMarks *marks;
  int64_t n_lines, line_length;
  int32_t *columns; /* each one's place in its line */

  /* For a table: each one's entry, and where each line starts in the list. */
  const int32_t *table;
  int32_t *entries;
  int64_t *starts;

  /* Otherwise: each one's row. */
  GtRows rows, kept;
} GtListPlan;

/* Inserting */

#define GT_SKETCH_BITS 10
#define GT_SKETCH_BINS (1 << GT_SKETCH_BITS)

/* Every field is a minimum, so an empty survey has all bits set. */
typedef struct
{
  uint64_t low[GT_MAX_WIDTH];      /* of values with their gt_order_bias flipped */
  uint64_t not_high[GT_MAX_WIDTH]; /* of the complements of those */
  uint32_t sketch[GT_SKETCH_BINS]; /* of the digests that fall in each bin */
} GtSurvey;

/* Finds the bounding box of rows, and what is needed to estimate how many are distinct. */
typedef struct
{
  GtRows rows;
  const uint8_t *present; /* NULL if all are */
  GtSurvey *survey;
  bool bounds_suffice;
} GtSurveyPlan;

/* A row's cell in a box is the sum of its columns times the strides, less `first`, modulo 2^32. */
typedef struct
{
  uint32_t n_cells;
  uint32_t first, strides[GT_MAX_WIDTH];
} GtBox;

/* Inserting runs claim, scan and number. Input i claims its key's slot with the provisional number
 * `n_old + i`, and the lowest claim wins. So whatever order threads come in, the marks end up on
 * the first occurrences of new keys, and their ranks are the final numbers. */
typedef struct
{
  GtTable table;
  int32_t n_old;
  GtRows rows;
  const uint8_t *present;
  GtBox box; /* if it has cells, the CPU claims those instead of slots, for a set with no keys */
  uint32_t max_buckets; /* a longer search sets `bits` in the last word of marks, and gives up */

  GtMarks *marks;   /* all 0 */
  int32_t *leaders; /* of an unmarked input: a lower number with the same key, or -1 if absent */
  uint32_t *places; /* of a marked input: its slot. NULL if the table needs no final numbers. */

  /* What number writes, besides the table's keys. */
  int32_t *inverse;
  int64_t *first; /* or NULL */
} GtInsertPlan;

/* Looking up */

/* One column of one offset. A query from `first` to `first + span`, whose remainder is `phase`,
 * leads to its base plus `add`, which is then in the keys' bounding box. Others find nothing. */
typedef struct
{
  uint64_t first, span, add;
  int64_t phase; /* -1 if no query will do */
} GtWindow;

/* A query's base is its product with the stride, or if `divide` its quotient. */
typedef struct
{
  GtTable table;
  GtRows queries;
  uint32_t strides[GT_MAX_WIDTH];
  bool divide;
  int n_offsets;
  const GtWindow *windows; /* (offsets, width), in host memory */
  int32_t *found;          /* (offsets, queries) */
} GtLookUpPlan;

/* Completes the table of a set against itself, for offsets whose second half negates the first in
 * reverse. The first half is done. There is at least one row. */
typedef struct
{
  int32_t *found;
  int n_offsets;
  int64_t n_rows;
} GtMirrorPlan;

/* Floor-divides each row by the strides; or multiplies, and adds each offset in turn. */
typedef struct
{
  GtRows rows, result;
  uint32_t strides[GT_MAX_WIDTH];
  const int64_t *offsets; /* (offsets, width), or NULL to divide */
  int n_offsets;
} GtScalePlan;

/* Points */

/* A point's position on the lattice is (x - origin) / size - shift. */
typedef struct
{
  const void *data;
  GtensorDtype dtype;
  int64_t stride;
  double origin, size, shift;
} GtPointAxis;

typedef struct
{
  int64_t count;
  int width;
  bool batched; /* axis 0 must be a whole number, and is not interpolated */
  GtPointAxis axes[GT_MAX_WIDTH];
} GtPoints;

/* Rounds positions down. A point that is not finite, or too far for the dtype, is not present. */
typedef struct
{
  GtPoints points;
  GtRows cells; /* contiguous int32 or int64 */
  uint8_t *present;
  uint64_t *too_far; /* the first finite point that is, or all bits set */
} GtQuantizePlan;

/* The middle of each cell, without the batch axis. */
typedef struct
{
  GtRows cells;
  GtPoints lattice; /* only its origins and sizes */
  void *centers;
  GtensorDtype dtype;
} GtCenterPlan;

/* The lattice corners round some points. `weigh` sets the weights, and turns the corners that do
 * not count to -1; `blend` sums weighted features. All reals have one dtype. */
typedef struct
{
  GtPoints points;
  const uint8_t *present;
  bool normalize;
  GtensorDtype dtype;
  int n_corners;
  int32_t *corners; /* (corners, points) */
  void *weights;    /* (corners, points) */

  int64_t channels;
  const void *features; /* (rows, channels) */
  void *result;         /* (points, channels) */
} GtCornerPlan;

/* Totals */

/* Counts the items of each row, and reduces their values in a fixed order. A row with no items
 * gets 0. There is at least one row. */
typedef struct
{
  const int32_t *rows; /* of each item; any that is out of range stands for none */
  int32_t n_items, n_rows;
  int32_t *counts;

  GtensorReduce reduce;
  int64_t channels;   /* 0 to count only */
  const void *values; /* (values, channels); item i has value i modulo `n_values` */
  int32_t n_values;
  const void *weights; /* NULL, or (items), of the values' dtype */
  GtensorDtype dtype;
  void *result; /* (rows, channels) */
  GtensorDtype result_dtype;
} GtTotalPlan;

/* `elect` finds each row's candidate with the most votes, then the smallest label; `label` gives
 * the row that label. */
typedef struct
{
  GtRows candidates; /* distinct pairs of a row, or -1, and a label */
  const int32_t *votes;
  int32_t *winners;         /* all -1 */
  const int32_t *all_votes; /* NULL, or what a row's winner needs to avoid `on_conflict` */
  uint64_t on_conflict;
  GtRows labels;
} GtElectPlan;

#define GT_COORDINATE_KERNELS(X)                                                                   \
  X (hash_rows, GtHashPlan)                                                                        \
  X (strike, GtStrikePlan)                                                                         \
  X (mark, GtMarkPlan)                                                                             \
  X (scan_marks, GtScanPlan)                                                                       \
  X (list_marks, GtListPlan)                                                                       \
  X (survey, GtSurveyPlan)                                                                         \
  X (claim, GtInsertPlan)                                                                          \
  X (number, GtInsertPlan)                                                                         \
  X (look_up, GtLookUpPlan)                                                                        \
  X (mirror, GtMirrorPlan)                                                                         \
  X (scale_rows, GtScalePlan)                                                                      \
  X (quantize, GtQuantizePlan)                                                                     \
  X (center, GtCenterPlan)                                                                         \
  X (weigh, GtCornerPlan)                                                                          \
  X (blend_f32, GtCornerPlan)                                                                      \
  X (blend_f64, GtCornerPlan)                                                                      \
  X (total, GtTotalPlan)                                                                           \
  X (elect, GtElectPlan)                                                                           \
  X (label, GtElectPlan)

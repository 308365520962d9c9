/* Comparisons, and the summaries and mappings that viewers need.
 *
 * Each plan walks `count` elements, at least one. Its result is dense, in the order of the walk. */

#pragma once

#include "gtensor/math/levels.h"
#include "gtensor/math/order.h"
#include "gtensor/math/walk.h"

/* Bounds for this many channels travel in the plan, and need no device memory. */
#define GT_INLINE_BOUNDS 4

typedef enum
{
  GT_TEST_WITHIN, /* first <= key <= second, where those two hold keys */
  GT_TEST_EQUAL,  /* element == first */
  GT_TEST_LESS,
  GT_TEST_LESS_EQUAL,
  GT_TEST_AND, /* for bool alone */
  GT_TEST_OR,
} GtTest;

typedef struct
{
  GtTest test;
  GtensorDtype dtype;
  int64_t count;
  GtTensorWalk elements;
  GtTensorWalk first, second; /* with no data, they walk `bounds` */
  GtElement bounds[2][GT_INLINE_BOUNDS];
  uint8_t *result;
  uint8_t passed, failed; /* what the result holds */
} GtComparePlan;

/* Whether two keys pass a test other than GT_TEST_WITHIN. */
#define GT_KEYS_PASS(Key, dtype, test, a, b)                                                       \
  ((test) == GT_TEST_AND  ? ((a) & (b))                                                            \
   : (test) == GT_TEST_OR ? ((a) | (b))                                                            \
                          : GT_KEY_IS_NUMBER (Key, dtype, a) & GT_KEY_IS_NUMBER (Key, dtype, b)    \
                                & ((test) == GT_TEST_EQUAL  ? (a) == (b)                           \
                                   : (test) == GT_TEST_LESS ? (a) < (b)                            \
                                                            : (a) <= (b)))

typedef struct
{
  GtensorDtype dtype;
  int64_t count;
  GtTensorWalk elements;
  int64_t *result; /* one number */
} GtCountPlan;

typedef struct
{
  GtensorDtype dtype;
  int64_t count;
  GtTensorWalk elements;
  GtKeyRange considered; /* for floats */
  GtKeyRange *result;    /* with low > high if there was nothing to consider */
} GtExtremesPlan;

typedef struct
{
  GtensorDtype dtype;
  int64_t count;
  GtTensorWalk elements;
  GtBins bins;
  int64_t *result; /* zeros, to begin with */
} GtHistogramPlan;

typedef struct
{
  GtensorDtype dtype;
  int64_t count;
  GtTensorWalk elements;
  GtRamp window;
  const uint8_t *table; /* an entry per level, or NULL to give the levels as bytes */
  int64_t entry_bytes;
  uint8_t *result;
} GtWindowPlan;

#define GT_COMPARE_KERNELS(X)                                                                      \
  X (compare, GtComparePlan)                                                                       \
  X (count_nonzero, GtCountPlan)                                                                   \
  X (extremes, GtExtremesPlan)                                                                     \
  X (histogram, GtHistogramPlan)                                                                   \
  X (window, GtWindowPlan)

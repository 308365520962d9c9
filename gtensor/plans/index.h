/* Moving elements between a tensor and a list of items, by indices or by a mask. */

#pragma once

#include "gtensor/math/order.h"
#include "gtensor/math/walk.h"

/* Places */

#define GT_NO_PLACE (-1)
#define GT_BAD_PLACE (-2)

/* Where each item is in a tensor: at one of `length` places, `stride` elements apart. */
typedef struct
{
  const void *indices; /* contiguous */
  int index_size;      /* 4 or 8; they are signed */
  int64_t count;
  int64_t length, stride;
  bool wraps;    /* negative indices count from the end; otherwise -1 is no place */
  bool distinct; /* known not to repeat */
} GtPlaces;

GT_INLINE int64_t
gt_resolve_index (int64_t index, int64_t length, bool wraps)
{
  const int64_t place = index + (wraps && index < 0 ? length : 0);

  return (uint64_t) place < (uint64_t) length ? place
         : index == -1 && !wraps              ? GT_NO_PLACE
                                              : GT_BAD_PLACE;
}

GT_INLINE int64_t
gt_index_of (const GtPlaces *places, int64_t item)
{
  return places->index_size == 4 ? ((const int32_t *) places->indices)[item]
                                 : ((const int64_t *) places->indices)[item];
}

GT_INLINE int64_t
gt_place_of (const GtPlaces *places, int64_t item)
{
  return gt_resolve_index (gt_index_of (places, item), places->length, places->wraps);
}

/* Reads an index of any integer dtype. One too large for an int64 stays out of range. */
GT_INLINE int64_t
gt_load_index (GtensorDtype dtype, const void *data, int64_t at)
{
  const int size = gt_dtype_size (dtype);

  if (gt_dtype_is_unsigned (dtype))
    return (int64_t) GT_MIN (gt_load_bits (size, data, at), (uint64_t) INT64_MAX);
  return gt_load_signed (size, data, at);
}

typedef struct
{
  GtTensorWalk indices;
  GtensorDtype dtype;
  bool wraps;
  int64_t length, stride;
} GtIndexArray;

/* Sums `origin` and each array's index times its stride into one int64 index per item. */
typedef struct
{
  GtIndexArray arrays[GTENSOR_MAX_RANK];
  int n_arrays;
  int64_t count, origin;
  int64_t *result; /* -1 where an array names no place */
  int32_t *fault;  /* NULL, or set to 1 if an index is out of range */
} GtLocatePlan;

/* Gather and scatter */

enum
{
  GT_IN_TENSOR,
  GT_IN_LIST,
};

/* Both sides have the axes (outer..., items, inner...), none of them empty. An item whose place is
 * missing or out of range never touches the tensor. */
typedef struct
{
  char *tensor, *list;
  GtensorDtype dtype;
  GtPlaces places;
  int64_t list_stride;
  GtLoop outer, inner;

  GtElement fill; /* gather: for an item with no place */
  int32_t *fault; /* gather: NULL, or set to 1 if an index is out of range */

  GtensorReduce reduce; /* scatter: set, sum, min or max, as if item by item */
} GtMovePlan;

/* Compaction */

#define GT_MASK_TILE 4096

typedef struct
{
  const uint8_t *bytes; /* contiguous */
  int64_t length;       /* at least 1 */
  int64_t *starts;      /* how many are true before each tile, and then in all */
} GtMask;

typedef enum
{
  GT_COMPACT_GET,         /* list = tensor[mask] */
  GT_COMPACT_SET,         /* tensor[mask] = list */
  GT_COMPACT_FILL,        /* tensor[mask] = list[0], which needs no starts */
  GT_COMPACT_OFFSETS,     /* list = `origin` + where `loop` is at each true position, as int64 */
  GT_COMPACT_COORDINATES, /* list = each true position's indices in `loop`, as int64 */
} GtCompaction;

typedef struct
{
  GtMask mask;
  GtCompaction compaction;
  void *tensor, *list; /* contiguous */
  int size;            /* of their elements */
  GtLoop loop;
  int64_t origin;
} GtCompactPlan;

#define GT_INDEX_KERNELS(X)                                                                        \
  X (locate, GtLocatePlan)                                                                         \
  X (gather, GtMovePlan)                                                                           \
  X (scatter, GtMovePlan)                                                                          \
  X (count_mask, GtMask)                                                                           \
  X (compact, GtCompactPlan)

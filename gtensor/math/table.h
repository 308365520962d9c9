/* The hash table from rows of coordinates to their numbers.
 *
 * A slot holds a tag in its high bits and a row number in its low ones. If the keys' bounding box
 * is small enough, the tag is the whole key, packed. Otherwise it is a digest, and a match is
 * confirmed against the key itself. A key goes to the first free slot from its home bucket on. */

#pragma once

#include "gtensor/math/bucket.h"
#include "gtensor/math/rows.h"

typedef struct
{
  uint64_t *slots;
  uint32_t n_slots; /* a multiple of GT_MAX_BUCKET_SLOTS */
  uint64_t row_mask;
  GtRows keys;

  bool packed;
  uint64_t origin[GT_MAX_WIDTH];
  int shift[GT_MAX_WIDTH];
} GtTable;

/* A tag starts at 0, takes in each column, and is finished. A packed key must be in the box. */
GT_INLINE uint64_t
gt_tag_add (const GtTable *table, bool packed, uint64_t tag, int column, uint64_t value)
{
  return packed ? tag + ((value - table->origin[column]) << table->shift[column])
                : gt_digest_add (tag, value);
}

GT_INLINE uint64_t
gt_tag_finish (const GtTable *table, bool packed, uint64_t tag)
{
  return packed ? tag : gt_digest_add (tag, 0) & ~table->row_mask;
}

/* The first slot of the tag's home bucket. */
GT_INLINE uint32_t
gt_table_home (const GtTable *table, uint64_t tag)
{
  const uint32_t hash = (uint32_t) gt_digest_add (tag, tag >> 32) * 0x85ebca6bU;

  return (uint32_t) ((uint64_t) hash * table->n_slots >> 32) & -(uint32_t) GT_BUCKET_SLOTS;
}

GT_INLINE uint32_t
gt_table_next_bucket (const GtTable *table, uint32_t bucket)
{
  return bucket + GT_BUCKET_SLOTS == table->n_slots ? 0 : bucket + GT_BUCKET_SLOTS;
}

/* A key that is being searched for. Its columns are `stride` apart. */
typedef struct
{
  uint64_t tag;
  uint32_t home;
  const uint64_t *columns;
  int stride;
  int width;
} GtKey;

GT_INLINE bool
gt_key_equals (const GtKey *key, const GtRows *rows, int64_t row)
{
  uint64_t difference = 0;

  GT_FOR_COLUMNS (column, key->width)
    difference |= key->columns[column * key->stride] ^ gt_rows_get (rows, row, column);
  return difference == 0;
}

/* The key's row, or -1. The table has an empty slot. */
GT_INLINE int32_t
gt_table_find (const GtTable *table, bool packed, const GtKey *key)
{
  for (uint32_t bucket = key->home;; bucket = gt_table_next_bucket (table, bucket))
    {
      int i;
      uint64_t slot = gt_bucket_search (&table->slots[bucket], key->tag, table->row_mask, &i);

      for (;; slot = table->slots[bucket + i])
        {
          if (slot == GT_EMPTY_SLOT)
            return -1;
          if (gt_slot_has_tag (slot, key->tag, table->row_mask)
              && (packed || gt_key_equals (key, &table->keys, (int64_t) (slot ^ key->tag))))
            return (int32_t) (slot ^ key->tag);
          if (packed || ++i == GT_BUCKET_SLOTS)
            break;
        }
    }
}

/* What each input does to be inserted into a table. See GtInsertPlan. */

#pragma once

#include "gtensor/plans/coordinates.h"

GT_INLINE uint32_t
gt_sketch_bin (uint64_t digest)
{
  return (uint32_t) (digest >> (64 - GT_SKETCH_BITS));
}

GT_INLINE uint32_t
gt_sketch_value (uint64_t digest)
{
  return (uint32_t) (digest >> (32 - GT_SKETCH_BITS));
}

GT_INLINE bool
gt_insert_has_key (const GtInsertPlan *plan, const GtKey *key, int32_t number)
{
  return number < plan->n_old ? gt_key_equals (key, &plan->table.keys, number)
                              : gt_key_equals (key, &plan->rows, number - plan->n_old);
}

GT_INLINE bool
gt_insert_gives_up (const GtInsertPlan *plan, uint32_t buckets_tried)
{
  const uint32_t buckets_between_checks = 16;
  volatile uint32_t *too_full = &plan->marks[gt_marks_words (plan->rows.count) - 1].bits;

  if (buckets_tried > plan->max_buckets)
    *too_full = 1;
  return buckets_tried % buckets_between_checks == 0 && *too_full;
}

/* Contests a slot that was seen to hold `slot`, with the same key. Returns whether `input` won. */
GT_INLINE bool
gt_insert_contest (const GtInsertPlan *plan, uint64_t *place, uint64_t slot, uint64_t tag,
                   int32_t input)
{
  const int32_t number = plan->n_old + input;

  if (slot > (tag | number))
    slot = gt_atomic_lower (place, tag | number);

  const int32_t rival = (int32_t) (slot ^ tag);
  if (rival < number)
    {
      plan->leaders[input] = rival;
      return false;
    }

  /* The loser may not have set its mark yet, but two flips cancel in either order. */
  const uint32_t loser = rival - plan->n_old;
  plan->leaders[loser] = number;
  gt_flip_mark (plan->marks, loser);
  return true;
}

/* Returns whether the input holds its key's slot for now. If so, the caller flips its mark. */
GT_INLINE bool
gt_insert_claim (const GtInsertPlan *plan, bool packed, const GtKey *key, int32_t input)
{
  const GtTable *table = &plan->table;
  const uint64_t claim = key->tag | (uint32_t) (plan->n_old + input);

  for (uint32_t bucket = key->home, tried = 1;; bucket = gt_table_next_bucket (table, bucket))
    {
      int i;
      uint64_t slot = gt_bucket_search (&table->slots[bucket], key->tag, table->row_mask, &i);

      for (;; slot = gt_atomic_load (&table->slots[bucket + i]))
        {
          uint64_t *place = &table->slots[bucket + i];

          if (slot == GT_EMPTY_SLOT)
            slot = gt_atomic_replace (place, GT_EMPTY_SLOT, claim);
          if (slot == GT_EMPTY_SLOT
              || (gt_slot_has_tag (slot, key->tag, table->row_mask)
                  && (packed || gt_insert_has_key (plan, key, (int32_t) (slot ^ key->tag)))))
            {
              const bool won =
                  slot == GT_EMPTY_SLOT || gt_insert_contest (plan, place, slot, key->tag, input);

              if (won && plan->places)
                plan->places[input] = bucket + i;
              return won;
            }
          if (++i == GT_BUCKET_SLOTS)
            break;
        }
      if (gt_insert_gives_up (plan, tried++))
        return false;
    }
}

/* These two are for a marked input, which has `rank` marks before it. */
GT_INLINE void
gt_insert_store_key (const GtInsertPlan *plan, uint32_t input, uint32_t rank)
{
  gt_rows_copy (&plan->table.keys, plan->n_old + (int32_t) rank, &plan->rows, input);
  if (plan->first)
    plan->first[rank] = input;
}

GT_INLINE void
gt_insert_number_first (const GtInsertPlan *plan, uint32_t input, uint32_t rank)
{
  plan->inverse[input] = plan->n_old + (int32_t) rank;
  gt_insert_store_key (plan, input, rank);
  if (plan->places && rank != input)
    plan->table.slots[plan->places[input]] -= input - rank;
}

/* The word of marks that a provisional number is in. For another number, any word. */
GT_INLINE GtMarks
gt_insert_marks_of (const GtInsertPlan *plan, int32_t number)
{
  return plan->marks[(uint32_t) (GT_MAX (number, plan->n_old) - plan->n_old) / GT_MARKS_PER_WORD];
}

/* The row of the key that a number was claimed for. A leader is marked unless it lost a race. */
GT_INLINE int32_t
gt_insert_final_number (const GtInsertPlan *plan, int32_t number, GtMarks word)
{
  while (__builtin_expect (number >= plan->n_old && !gt_marks_has (word, number - plan->n_old), 0))
    {
      number = plan->leaders[number - plan->n_old];
      word = gt_insert_marks_of (plan, number);
    }
  return number < plan->n_old ? number
                              : plan->n_old + (int32_t) gt_marks_rank (word, number - plan->n_old);
}

/* What the hash table needs of a processor: searching a bucket at once, and atomic operations. */

#pragma once

#include "gtensor/math/portable.h"

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

#define GT_EMPTY_SLOT UINT64_MAX

/* A bucket is what one memory access brings in. A table's size suits every backend. */
#define GT_MAX_BUCKET_SLOTS 8
#ifdef __CUDACC__
#define GT_BUCKET_SLOTS 4
#else
#define GT_BUCKET_SLOTS 8
#endif

#ifdef __CUDA_ARCH__
#define gt_count_bits __popc
#define gt_atomic_load __ldcg
#define gt_atomic_flip atomicXor
#define gt_atomic_replace atomicCAS

/* CUDA has it only for `unsigned long long`. */
static __device__ __forceinline__ uint64_t
atomicCAS (uint64_t *place, uint64_t old, uint64_t value)
{
  return atomicCAS ((unsigned long long *) place, old, value);
}
#else
#define gt_count_bits __builtin_popcount
#define gt_atomic_load(place) __atomic_load_n (place, __ATOMIC_RELAXED)
#define gt_atomic_flip(place, bits) __atomic_fetch_xor (place, bits, __ATOMIC_RELAXED)
#define gt_atomic_replace __sync_val_compare_and_swap
#endif

/* Lowers `*place` to `value`, and returns what it held. */
GT_INLINE uint64_t
gt_atomic_lower (uint64_t *place, uint64_t value)
{
#ifdef __CUDA_ARCH__
  return atomicMin ((unsigned long long *) place, value);
#else
  uint64_t old = gt_atomic_load (place);

  while (old > value
         && !__atomic_compare_exchange_n (place, &old, value, true, __ATOMIC_ACQ_REL,
                                          __ATOMIC_RELAXED))
    continue;
  return old;
#endif
}

/* False for an empty slot, as no row number has all its bits set. */
GT_INLINE bool
gt_slot_has_tag (uint64_t slot, uint64_t tag, uint64_t row_mask)
{
  return (slot ^ tag) < row_mask;
}

/* The bucket's first slot that has the tag or is empty, or else its last, and that slot's index.
 * Each slot is judged by one reading: two could pass over a key that another thread stores between
 * them, as not there yet and then as not empty. */
GT_INLINE uint64_t
gt_bucket_search (const uint64_t *bucket, uint64_t tag, uint64_t row_mask, int *index)
{
#if defined(__AVX512F__) && !defined(__CUDACC__)
  const __m512i slots = *(const volatile __m512i *) bucket;
  const unsigned found =
      _mm512_cmplt_epu64_mask (slots ^ (long long) tag, _mm512_set1_epi64 ((long long) row_mask))
      | _mm512_cmpeq_epi64_mask (slots, _mm512_set1_epi64 (-1));

  *index = __builtin_ctz (found | 0x80);
  return gt_atomic_load (&bucket[*index]);
#elif defined(__AVX2__) && !defined(__CUDACC__)
  unsigned found = 0x80;

  GT_UNROLLED_FOR (half, 2)
    {
      const __m256i slots = ((const volatile __m256i *) bucket)[half];
      const __m256i stops = ((slots & (long long) ~row_mask) == (long long) tag) | (slots == -1);
      found |= (unsigned) _mm256_movemask_pd ((__m256d) stops) << 4 * half;
    }
  *index = __builtin_ctz (found);
  return gt_atomic_load (&bucket[*index]);
#else
#ifdef __CUDA_ARCH__
  uint64_t slots[GT_BUCKET_SLOTS];

  /* A volatile load or __ldca would make neighbour tables three times slower. */
  GT_UNROLLED_FOR (half, 2)
    asm("ld.global.v2.u64 {%0, %1}, [%2];"
        : "=l"(slots[2 * half]), "=l"(slots[2 * half + 1])
        : "l"(bucket + 2 * half));
#else
  const volatile uint64_t *slots = bucket;
#endif
  uint64_t found = slots[GT_BUCKET_SLOTS - 1];

  *index = GT_BUCKET_SLOTS - 1;
  GT_UNROLL
  for (int i = GT_BUCKET_SLOTS - 2; i >= 0; i--)
    {
      const uint64_t slot = slots[i];
      const bool stops = gt_slot_has_tag (slot, tag, row_mask) | (slot == GT_EMPTY_SLOT);

      found = stops ? slot : found;
      *index = stops ? i : *index;
    }
  return found;
#endif
}

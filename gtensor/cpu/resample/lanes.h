/* Vectors with a lane for each of several points, and the few operations on them that the compiler
 * does not find by itself. */

#pragma once

#include "gtensor/cpu/simd.h"
#include "gtensor/math/cast.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum
{
  GT_LANES = GT_VECTOR_BYTES / sizeof (GtReal),
  GT_INT_LANES = GT_VECTOR_BYTES / sizeof (int32_t),
  GT_PIECES = GT_VECTOR_BYTES / 16,
  GT_FETCHED_BYTES = 2 * sizeof (GtReal),
};

/* A word has the size of a real. */
#if GT_REAL_BITS == 32
typedef uint32_t GtWord;
#else
typedef uint64_t GtWord;
#endif

typedef GT_VECTOR (GtReal, GT_LANES) GtReals;
typedef GT_VECTOR (GtReal, 4) GtQuad;
typedef GT_VECTOR (GtWord, GT_LANES) GtWords;
typedef GT_VECTOR (int32_t, GT_INT_LANES) GtInts;
typedef GT_VECTOR (uint32_t, GT_INT_LANES) GtUints;

/* Hides where a value came from, so that the compiler neither vectorises nor recomputes it. */
#define GT_KEEP_SCALAR(scalar) __asm__("" : "+r"(scalar))

GT_INLINE GtUints
gt_lane_numbers (void)
{
  GtUints numbers;

  GT_UNROLLED_FOR (i, GT_INT_LANES)
    numbers[i] = i;
  return numbers;
}

GT_INLINE bool
gt_any_negative (GtInts ints)
{
#if GT_VECTOR_BYTES == 64
  return _mm512_movepi32_mask ((__m512i) ints) != 0;
#elif GT_VECTOR_BYTES == 32
  return _mm256_movemask_ps ((__m256) ints) != 0;
#else
  return (ints[0] | ints[1] | ints[2] | ints[3]) < 0;
#endif
}

/* `condition` has all or none of the bits in each lane. */
GT_INLINE GtInts
gt_choose (GtInts condition, GtInts if_so, GtInts otherwise)
{
  return (condition & if_so) | (~condition & otherwise);
}

GT_INLINE GtInts
gt_larger (GtInts a, GtInts b)
{
#if GT_VECTOR_BYTES == 64
  return (GtInts) _mm512_max_epi32 ((__m512i) a, (__m512i) b);
#elif GT_VECTOR_BYTES == 32
  return (GtInts) _mm256_max_epi32 ((__m256i) a, (__m256i) b);
#else
  return gt_choose (a > b, a, b);
#endif
}

/* A NaN becomes `lowest`. GCC would clamp with masks, at three times the cost. */
GT_INLINE GtReals
gt_clamp (GtReals reals, GtReal lowest, GtReal highest)
{
  const GtReals low = (GtReals){ 0 } + lowest, high = (GtReals){ 0 } + highest;

#if GT_REAL_BITS == 32 && GT_VECTOR_BYTES == 64
  return _mm512_min_ps (_mm512_max_ps (reals, low), high);
#elif GT_REAL_BITS == 32 && GT_VECTOR_BYTES == 32
  return _mm256_min_ps (_mm256_max_ps (reals, low), high);
#else
  const GtInts raised = gt_choose ((GtInts) (reals > low), (GtInts) reals, (GtInts) low);

  return (GtReals) gt_choose ((GtInts) (reals > high), (GtInts) high, raised);
#endif
}

/* Converts the float16 at the bottom of each word. */
GT_INLINE GtReals
gt_widen_halves (GtWords words)
{
#if GT_REAL_BITS == 32 && GT_VECTOR_BYTES == 64
  return (GtReals) _mm512_cvtph_ps (_mm512_cvtepi32_epi16 ((__m512i) words));
#elif GT_REAL_BITS == 32 && GT_VECTOR_BYTES == 32
  const __m256i halves = (__m256i) (words & 0xffff);

  return (GtReals) _mm256_cvtph_ps (
      _mm_packus_epi32 (_mm256_castsi256_si128 (halves), _mm256_extracti128_si256 (halves, 1)));
#else
  GtReals reals = { 0 };

  GT_UNROLLED_FOR (i, GT_LANES)
    reals[i] = gt_half_to_float ((uint16_t) words[i]);
  return reals;
#endif
}

#define GT_CAN_PERMUTE (GT_VECTOR_BYTES == 64 || (GT_VECTOR_BYTES == 32 && GT_REAL_BITS == 32))

/* The samples at `places`, which lie in the first vector, or if `wide` the first two. Lanes without
 * weight get 0, so that a NaN does not spread through them. */
GT_INLINE GtReals
gt_permute (const GtReal *samples, GtWords places, bool wide, GtReals weights)
{
  const GtReals low = ((const GtReals *) samples)[0], high = ((const GtReals *) samples)[wide];

#if GT_VECTOR_BYTES == 64 && GT_REAL_BITS == 32
  const __mmask16 used = _mm512_cmpneq_ps_mask (weights, (GtReals){ 0 });

  return wide ? _mm512_maskz_permutex2var_ps (used, low, (__m512i) places, high)
              : _mm512_maskz_permutexvar_ps (used, (__m512i) places, low);
#elif GT_VECTOR_BYTES == 64
  const __mmask8 used = _mm512_cmpneq_pd_mask (weights, (GtReals){ 0 });

  return wide ? _mm512_maskz_permutex2var_pd (used, low, (__m512i) places, high)
              : _mm512_maskz_permutexvar_pd (used, (__m512i) places, low);
#else
  GtReals chosen = { 0 };

#if GT_CAN_PERMUTE
  chosen = _mm256_permutevar8x32_ps (low, (__m256i) places);
  if (wide)
    chosen = _mm256_blendv_ps (chosen, _mm256_permutevar8x32_ps (high, (__m256i) places),
                               (__m256) (places << 28));
#else
  GT_UNROLLED_FOR (i, GT_LANES)
    chosen[i] = (places[i] < GT_LANES ? low : high)[places[i] % GT_LANES];
#endif
  return (GtReals) ((GtWords) chosen & (GtWords) (weights != 0));
#endif
}

/* Vectors are made of 16-byte pieces, within which shuffles are cheap. */
typedef GT_VECTOR (double, 2) GtPiece;

GT_INLINE GtWords
gt_join_pieces (const GtPiece *pieces)
{
#if GT_VECTOR_BYTES == 64
  return (GtWords) _mm512_insertf64x4 (
      _mm512_castpd256_pd512 (_mm256_set_m128d (pieces[1], pieces[0])),
      _mm256_set_m128d (pieces[3], pieces[2]), 1);
#elif GT_VECTOR_BYTES == 32
  return (GtWords) _mm256_set_m128d (pieces[1], pieces[0]);
#else
  return (GtWords) pieces[0];
#endif
}

GT_INLINE GtPiece
gt_piece_of (GtReals reals, int piece)
{
  const union
  {
    GtReals whole;
    GtPiece pieces[GT_PIECES];
  } parts = { reals };

  return parts.pieces[piece];
}

#if GT_VECTOR_BYTES == 64
#define GT_EACH_PIECE(X, word) X (0, word), X (1, word), X (2, word), X (3, word)
#elif GT_VECTOR_BYTES == 32
#define GT_EACH_PIECE(X, word) X (0, word), X (1, word)
#else
#define GT_EACH_PIECE(X, word) X (0, word)
#endif

/* In each piece, the first or the second of each pair of integers in `a`, and then in `b`. */
GT_INLINE GtInts
gt_unzip_ints (GtInts a, GtInts b, int second)
{
#define GT_INT_OF_PAIRS(piece, k)                                                                  \
  4 * piece + k, 4 * piece + 2 + k, GT_INT_LANES + 4 * piece + k, GT_INT_LANES + 4 * piece + 2 + k
  typedef GT_VECTOR (float, GT_INT_LANES) Floats; /* for which it is one instruction */
  const Floats x = (Floats) a, y = (Floats) b;

  return (GtInts) (second ? __builtin_shufflevector (x, y, GT_EACH_PIECE (GT_INT_OF_PAIRS, 1))
                          : __builtin_shufflevector (x, y, GT_EACH_PIECE (GT_INT_OF_PAIRS, 0)));
#undef GT_INT_OF_PAIRS
}

GT_INLINE GtWords
gt_unzip_words (GtWords a, GtWords b, int second)
{
#if GT_REAL_BITS == 32
  return (GtWords) gt_unzip_ints ((GtInts) a, (GtInts) b, second);
#else
#define GT_WORD_OF_PAIRS(piece, k) 2 * piece + k, GT_LANES + 2 * piece + k
  return second ? __builtin_shufflevector (a, b, GT_EACH_PIECE (GT_WORD_OF_PAIRS, 1))
                : __builtin_shufflevector (a, b, GT_EACH_PIECE (GT_WORD_OF_PAIRS, 0));
#undef GT_WORD_OF_PAIRS
#endif
}

/* The pairs of words of as many lanes as fit in a piece. */
GT_INLINE GtPiece
gt_fetch_piece (const char *source, const int32_t *offsets, int64_t scale)
{
  typedef double __attribute__ ((aligned (1), may_alias)) Pair;

  if (GT_REAL_BITS == 64)
    return *(const GtPiece *) (source + offsets[0] * scale);
  return (GtPiece){ *(const Pair *) (source + offsets[0] * scale),
                    *(const Pair *) (source + offsets[1] * scale) };
}

/* Reads two adjacent words for the lanes in one `half` of each piece, at offsets that count `scale`
 * bytes. Plain loads beat gather instructions at this. */
GT_INLINE GtWords
gt_fetch_pairs (const char *source, const int32_t *offsets, int64_t scale, int half)
{
  enum
  {
    PAIRS_IN_PIECE = sizeof (GtPiece) / GT_FETCHED_BYTES,
  };
  GtPiece pieces[GT_PIECES];

  GT_UNROLLED_FOR (p, GT_PIECES)
    pieces[p] = gt_fetch_piece (source, offsets + (2 * p + half) * PAIRS_IN_PIECE, scale);
  return gt_join_pieces (pieces);
}

/* Reads two adjacent words for each lane from each of up to four sources. */
GT_INLINE void
gt_fetch_words (int count, const char *const *sources, const int32_t *offsets, int64_t scale,
                GtWords (*words)[2])
{
  GtWords pairs[4][2];

  GT_UNROLLED_FOR (half, 2)
    GT_UNROLLED_FOR (s, count)
      pairs[s][half] = gt_fetch_pairs (sources[s], offsets, scale, half);
  GT_UNROLLED_FOR (s, count)
    GT_UNROLLED_FOR (k, 2)
      words[s][k] = gt_unzip_words (pairs[s][0], pairs[s][1], k);
}

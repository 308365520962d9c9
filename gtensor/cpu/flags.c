#include "gtensor/cpu/flags.h"

#include "gtensor/cpu/simd.h"

typedef GT_VECTOR (uint16_t, 8) Positions;

/* A bit for each of 8 bytes that is not zero. */
GT_INLINE unsigned
true_bits (const uint8_t *bytes)
{
  const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  const uint64_t gather =
      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0x0102040810204080 : 0x8040201008040201;
  uint64_t word;

  memcpy (&word, bytes, sizeof word);
  return (((word | ((word & low_bits) + low_bits)) & ~low_bits) >> 7) * gather >> 56;
}

static bool
none_true (const uint8_t *bytes)
{
  uint64_t words[8], any = 0;

  memcpy (words, bytes, sizeof words);
  GT_UNROLLED_FOR (i, 8)
    any |= words[i];
  return any == 0;
}

int
GT_HOT (gt_list_flags) (uint16_t *list, const uint8_t *flags, int count)
{
  int64_t listed = 0, at = 0;

  for (; at + 64 <= count; at += 64)
    if (!none_true (flags + at))
      GT_UNROLLED_FOR (word, 8)
        {
          const unsigned bits = true_bits (flags + at + 8 * word);

          *(Positions *) &list[listed] =
              *(const Positions *) gt_set_bits[bits] + (uint16_t) at + (uint16_t) (8 * word);
          listed += gt_bit_counts[bits];
        }
  for (; at < count; at++)
    {
      list[listed] = at;
      listed += flags[at] != 0;
    }
  return (int) listed;
}

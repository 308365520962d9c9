/* The tables of flags.h, which the hot code of every instruction set shares. */

#include "gtensor/cpu/flags.h"

uint16_t gt_set_bits[256][8];
uint8_t gt_bit_counts[256];

__attribute__ ((constructor)) static void
tabulate_bits (void)
{
  for (int byte = 0; byte < 256; byte++)
    for (int bit = 0; bit < 8; bit++)
      if (byte >> bit & 1)
        gt_set_bits[byte][gt_bit_counts[byte]++] = bit;
}

#pragma once

#include "gtensor/cpu/isa.h"

/* Lists the positions of the flags that are not 0, without a branch on each, and returns how many
 * there are. All `count` entries of the list may be written.
 *
 * Loops that miss the cache set flags for this rather than append to a list, since a store to an
 * address that is not known yet holds up the loads after it. */
GT_DECLARE_HOT (int, gt_list_flags, uint16_t *list, const uint8_t *flags, int count);

/* Where the bits of each byte are set, and how many. */
extern uint16_t gt_set_bits[256][8] __attribute__ ((visibility ("hidden")));
extern uint8_t gt_bit_counts[256] __attribute__ ((visibility ("hidden")));

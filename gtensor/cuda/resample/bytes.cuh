/* Axis-aligned resampling of bytes, with 16-bit weights and partial sums.
 *
 * The kernel has no instructions to spare, so a small one first lays the tables out as it reads
 * them: by strips of output rows, and by chunks of output columns. */

#pragma once

/* Bytes never need doubles. */
#undef GT_REAL_BITS
#define GT_REAL_BITS 32

#include "gtensor/cuda/resample/columns.cuh"

#define GT_STRIP 4

/* Two source rows, with the weights of both for each row of a strip. */
typedef struct
{
  uint16_t weights[GT_STRIP][2];
  unsigned offsets[2];
  unsigned shifts[2]; /* for the kernel to fill */
} __align__ (16) GtRowPair;

/* The bytes of a source row that a chunk reads. */
typedef struct
{
  int first; /* a multiple of 4 */
  int count;
  int words; /* the groups of four that are followed by another in the row */
} __align__ (16) GtByteSpan;

typedef struct
{
  int strips;
  int pairs; /* for each strip; those not in use have no weight */
  int chunks, columns, column_pitch;

  unsigned origin; /* the offset of row 0, which is not the lowest if rows run backwards */
  GtRowPair *bands;
  int *band_pairs; /* how many of each strip's pairs are in use */
  GtByteSpan *spans;

  /* For each chunk, runs of `column_pitch`: the columns' places in the span, and then their weights
   * for two taps at a time. */
  uint2 *entries;
  int runs;
} GtByteTables;

/* Allocates and fills tables whose sizes are set. False if memory ran out. */
bool gt_tabulate_bytes (GtContext *context, const GtSeparablePlan *plan, GtByteTables *tables);

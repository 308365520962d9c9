#include "gtensor/cpu/blocks.h"

#include "gtensor/cpu/runs.h"
#include "gtensor/cpu/simd.h"
#include "gtensor/math/cast.h"

enum
{
  CAST_RUN = 1024,
  SQUARE_BYTES = 16,
};

/* Rows */

GT_INLINE void
move_things (int64_t size, char *restrict target, int64_t to, const char *restrict source,
             int64_t from, int64_t count)
{
  for (int64_t i = 0; i < count; i++)
    memcpy (target + i * to, source + i * from, size);
}

/* Broadcasts, flips and the channels of pictures have strides that vectorise once known. */
GT_INLINE void
move_words (int64_t size, char *target, int64_t to, const char *source, int64_t from, int64_t count)
{
  if (to == size && from == 0)
    move_things (size, target, size, source, 0, count);
  else if (to == size && from == -size)
    move_things (size, target, size, source, -size, count);
  else if (to == size && from == 2 * size && size <= 4)
    move_things (size, target, size, source, 2 * size, count);
  else if (to == size && from == 3 * size && size <= 4)
    move_things (size, target, size, source, 3 * size, count);
  else if (to == size && from == 4 * size && size <= 2)
    move_things (size, target, size, source, 4 * size, count);
  else
    move_things (size, target, to, source, from, count);
}

/* Three channels move as four, where a later pixel covers the fourth and it has a neighbour in the
 * source. */
GT_INLINE void
move_triples (int64_t size, char *target, int64_t to, const char *source, int64_t from,
              int64_t count)
{
  if (to != size || gt_abs (from) < size || count < 2)
    {
      move_things (size, target, to, source, from, count);
      return;
    }

  memcpy (target, source, size);
  for (int64_t i = 1; i < count - 1; i++)
    memcpy (target + i * size, source + i * from, size / 3 * 4);
  memcpy (target + (count - 1) * size, source + (count - 1) * from, size);
}

void
gt_copy_row (int64_t size, char *target, int64_t to, const char *source, int64_t from,
             int64_t count)
{
#define MOVE_IF(bytes, move)                                                                       \
  else if (size == (bytes)) move (bytes, target, to, source, from, count);

  if (to == size && from == size)
    memcpy (target, source, count * size);
  MOVE_IF (1, move_words)
  MOVE_IF (2, move_words)
  MOVE_IF (4, move_words)
  MOVE_IF (8, move_words)
  MOVE_IF (3, move_triples)
  MOVE_IF (6, move_triples)
  MOVE_IF (12, move_triples)
  MOVE_IF (16, move_things)
  else move_things (size, target, to, source, from, count);
}

static void
copy_rows (const GtBlock *block, int64_t size, int64_t top, int64_t bottom, int64_t left)
{
  const GtMatrix to = block->target, from = block->source;

  for (int64_t row = top; row < bottom && left < block->columns; row++)
    gt_copy_row (size, to.data + row * to.down + left * to.across, to.across,
                 from.data + row * from.down + left * from.across, from.across,
                 block->columns - left);
}

/* Planes into pixels */

GT_INLINE void
interleave (int size, int channels, char *restrict pixels, const char *restrict planes,
            int64_t pitch, int64_t count)
{
  GT_SIMD_FOR (i, (int) count)
    GT_UNROLLED_FOR (channel, channels)
      memcpy (pixels + ((int64_t) i * channels + channel) * size,
              planes + channel * pitch + (int64_t) i * size, size);
}

static bool
interleave_block (const GtBlock *block, int64_t size)
{
  const GtMatrix to = block->target, from = block->source;

  if (to.down != size || to.across != block->rows * size || from.across != size)
    return false;

#define INTERLEAVE_IF(bytes, channels)                                                             \
  if (size == (bytes) && block->rows == (channels))                                                \
    return interleave (bytes, channels, to.data, from.data, from.down, block->columns), true;
  INTERLEAVE_IF (1, 3)
  INTERLEAVE_IF (1, 4)
  INTERLEAVE_IF (4, 2)
  INTERLEAVE_IF (4, 3)
  return false;
}

/* Transposing */

typedef GT_VECTOR (uint8_t, SQUARE_BYTES) Bytes;

/* Interleaves the elements in one half of two vectors. */
GT_INLINE Bytes
zip (int size, int half, Bytes a, Bytes b)
{
#define PICK(size, half, i)                                                                        \
  ((i) / (size) % 2 * SQUARE_BYTES + (half) *SQUARE_BYTES / 2 + (i) / (size) / 2 * (size)          \
   + (i) % (size))
#define PICK_4(size, half, i)                                                                      \
  PICK (size, half, i), PICK (size, half, (i) + 1), PICK (size, half, (i) + 2),                    \
      PICK (size, half, (i) + 3)
#define ZIP_HALF(size, half)                                                                       \
  __builtin_shufflevector (a, b, PICK_4 (size, half, 0), PICK_4 (size, half, 4),                   \
                           PICK_4 (size, half, 8), PICK_4 (size, half, 12))
#define ZIP(size) (half ? ZIP_HALF (size, 1) : ZIP_HALF (size, 0))

  return size == 1 ? ZIP (1) : size == 2 ? ZIP (2) : size == 4 ? ZIP (4) : ZIP (8);
}

GT_INLINE void
transpose_square (int size, char *target, int64_t to, const char *source, int64_t from)
{
  const int side = SQUARE_BYTES / size;
  Bytes rows[SQUARE_BYTES], zipped[SQUARE_BYTES];

  GT_UNROLLED_FOR (i, side)
    rows[i] = *(const Bytes *) (source + i * from);
  GT_UNROLLED_FOR (round, __builtin_ctz (side))
    {
      GT_UNROLLED_FOR (i, side)
        zipped[i] = zip (size, i % 2, rows[i / 2], rows[(i + side) / 2]);
      GT_UNROLLED_FOR (i, side)
        rows[i] = zipped[i];
    }
  GT_UNROLLED_FOR (i, side)
    *(Bytes *) (target + i * to) = rows[i];
}

GT_INLINE void
transpose (int size, const GtBlock *block)
{
  const GtMatrix to = block->target, from = block->source;
  const int side = SQUARE_BYTES / size;
  const int64_t rows = block->rows / side * side, columns = block->columns / side * side;

  for (int64_t row = 0; row < rows; row += side)
    for (int64_t column = 0; column < columns; column += side)
      transpose_square (size, to.data + row * to.down + column * size, to.down,
                        from.data + row * size + column * from.across, from.across);
  copy_rows (block, size, 0, rows, columns);
  copy_rows (block, size, rows, block->rows, 0);
}

/* The hardware does not foresee short pieces of many rows. */
GT_INLINE void
prefetch_pieces (const char *first, int64_t pitch, int64_t count, int64_t bytes)
{
  for (int64_t piece = 0; piece < count; piece++)
    for (int64_t at = 0; at < bytes + GT_CACHE_LINE - 1; at += GT_CACHE_LINE)
      __builtin_prefetch (first + piece * pitch + at, 0, 2);
}

void
GT_HOT (gt_copy_block) (const GtBlock *block, int64_t size)
{
  const GtMatrix to = block->target, from = block->source;
  const bool transposes =
      to.across == size && from.down == size && gt_abs (from.across) > 4 * size && block->rows > 1;

  if (transposes)
    {
      prefetch_pieces (from.data, from.across, block->columns, block->rows * size);
      prefetch_pieces (to.data, to.down, block->rows, block->columns * size);
    }

  if (transposes && size == 1)
    transpose (1, block);
  else if (transposes && size == 2)
    transpose (2, block);
  else if (transposes && size == 4)
    transpose (4, block);
  else if (transposes && size == 8)
    transpose (8, block);
  else if (!interleave_block (block, size))
    copy_rows (block, size, 0, block->rows, 0);
}

/* Casts */

GT_INLINE int64_t
saturate (int64_t value, int64_t lowest, int64_t highest)
{
  return GT_CLAMP (value, lowest, highest);
}

/* Returns whether the cast is one that does better without floating point in between. */
static bool
cast_directly (GtensorDtype to, char *restrict target, GtensorDtype from,
               const char *restrict source, int count)
{
  const bool has_bool = to == GTENSOR_DTYPE_BOOL || from == GTENSOR_DTYPE_BOOL;

#define CAST_IF(name, Type, lowest, highest)                                                       \
  if (sizeof (Type) < 8 && from == (name) && to == GTENSOR_DTYPE_INT64)                            \
    {                                                                                              \
      GT_SIMD_FOR (i, count)                                                                       \
        ((int64_t *) target)[i] = (int64_t) ((const Type *) source)[i];                            \
      return true;                                                                                 \
    }                                                                                              \
  if (sizeof (Type) < 8 && from == GTENSOR_DTYPE_INT64 && to == (name))                            \
    {                                                                                              \
      GT_SIMD_FOR (i, count)                                                                       \
        ((Type *) target)[i] = (Type) saturate (((const int64_t *) source)[i], (int64_t) (lowest), \
                                                (int64_t) (highest));                              \
      return true;                                                                                 \
    }
  GT_INTEGER_DTYPES (CAST_IF)
#undef CAST_IF

  if (has_bool && gt_dtype_size (to) == 1 && gt_dtype_size (from) == 1)
    GT_SIMD_FOR (i, count)
      target[i] = (char) (source[i] != 0);
  else if (from == GTENSOR_DTYPE_INT64 && to == GTENSOR_DTYPE_FLOAT32)
    GT_SIMD_FOR (i, count)
      ((float *) target)[i] = (float) ((const int64_t *) source)[i];
  else
    return false;
  return true;
}

static void
cast_run (const GtCopyPlan *plan, char *target, int64_t stride, const char *source, int count)
{
  const GtensorDtype to = plan->target_dtype, from = plan->source_dtype;
  const bool in_double = !gt_dtype_fits_float (from) || to == GTENSOR_DTYPE_FLOAT64;
  const GtensorDtype real = in_double ? GTENSOR_DTYPE_FLOAT64 : GTENSOR_DTYPE_FLOAT32;
  const __auto_type load = in_double ? GT_HOT (gt_load_run_f64) : GT_HOT (gt_load_run_f32);
  const __auto_type store = in_double ? GT_HOT (gt_store_run_f64) : GT_HOT (gt_store_run_f32);
  double reals[CAST_RUN] GT_ALIGNED;

  if (stride == 1 && cast_directly (to, target, from, source, count))
    return;

  /* These would lose bits, or be rounded twice, by way of a double. */
  if (gt_dtype_is_wide_integer (from)
      && (gt_dtype_is_wide_integer (to) || to == GTENSOR_DTYPE_FLOAT32))
    for (int i = 0; i < count; i++)
      gt_cast_element (to, target, i * stride, from, source, i);
  else if (to == real && stride == 1)
    load (target, from, source, 1, count);
  else if (from == real)
    store (source, to, target, stride, count, plan->round);
  else
    {
      load (reals, from, source, 1, count);
      store (reals, to, target, stride, count, plan->round);
    }
}

void
GT_HOT (gt_cast_block) (const GtBlock *block, const GtCopyPlan *plan)
{
  const GtMatrix to = block->target, from = block->source;

  for (int64_t row = 0; row < block->rows; row++)
    for (int64_t left = 0; left < block->columns; left += CAST_RUN)
      cast_run (plan, to.data + row * to.down + left * to.across,
                to.across / gt_dtype_size (plan->target_dtype),
                from.data + row * from.down + left * from.across,
                (int) GT_MIN (block->columns - left, CAST_RUN));
}

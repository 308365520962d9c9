/* Inverting the linear part of a map between indices and the world. */

#pragma once

#include "gtensor/math/portable.h"

typedef struct
{
  double entries[3][3];
  double determinant; /* of the matrix that was inverted */
} GtInverse;

/* By cofactors, of a matrix with 2 or 3 rows that start `pitch` entries apart. */
GT_INLINE GtInverse
gt_invert (const double *rows, int dims, int pitch)
{
  double m[3][3] = { [2][2] = 1 };
  GtInverse inverse = { 0 };

  for (int r = 0; r < dims; r++)
    memcpy (m[r], rows + r * pitch, dims * sizeof (double));
  for (int r = 0; r < 3; r++)
    for (int c = 0; c < 3; c++)
      inverse.entries[c][r] = m[(r + 1) % 3][(c + 1) % 3] * m[(r + 2) % 3][(c + 2) % 3]
                              - m[(r + 1) % 3][(c + 2) % 3] * m[(r + 2) % 3][(c + 1) % 3];
  for (int c = 0; c < 3; c++)
    inverse.determinant += m[0][c] * inverse.entries[c][0];
  for (int i = 0; i < 3 * 3; i++)
    inverse.entries[i / 3][i % 3] /= inverse.determinant;
  return inverse;
}

/* Between a NIfTI header's sform, qform and pixdim and an image's matrix in millimetres.
 *
 * A 2-D file is a slice somewhere in space. Its image has a 3x3 matrix within that plane, and the
 * metadata `plane` is the 4x4 matrix from the plane to the world. */

#include "gtensor/io/nifti.h"

#include <math.h>

#define MAX_SHEAR 1e-4 /* the cosine between two axes */

typedef nifti_dmat44 Matrix;

static const Matrix identity = {
  { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } }
};

/* The rows and columns of a 4x4 matrix that make up a 3x3 one. */
static const int in_plane[] = { 0, 1, 3 };

static double
millimetres_per_unit (const nifti_2_header *fields)
{
  int unit = XYZT_TO_SPACE (fields->xyzt_units);

  return unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
}

static Matrix
scaled (Matrix matrix, double factor)
{
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 4; column++)
      matrix.m[row][column] *= factor;
  return matrix;
}

static double
dot_columns (const Matrix *matrix, int a, int b)
{
  const double (*m)[4] = matrix->m;

  return m[0][a] * m[0][b] + m[1][a] * m[1][b] + m[2][a] * m[2][b];
}

static double
column_length (const Matrix *matrix, int column)
{
  return sqrt (dot_columns (matrix, column, column));
}

/* Writers leave zeros along axes that they do not use. */
static double
voxel_size (const nifti_2_header *fields, int axis)
{
  double size = fabs (fields->pixdim[axis + 1]);

  return isnormal (size) ? size : 1;
}

static Matrix
get_sform (const nifti_2_header *fields)
{
  Matrix sform = identity;
  double (*m)[4] = sform.m;

  for (int column = 0; column < 4; column++)
    {
      m[0][column] = fields->srow_x[column];
      m[1][column] = fields->srow_y[column];
      m[2][column] = fields->srow_z[column];
    }

  /* A single slice may come with no thickness. */
  if (column_length (&sform, 2) == 0 && (fields->dim[0] < 3 || fields->dim[3] == 1))
    for (int i = 0; i < 3; i++)
      m[i][2] = (m[(i + 1) % 3][0] * m[(i + 2) % 3][1] - m[(i + 2) % 3][0] * m[(i + 1) % 3][1])
                / (column_length (&sform, 0) * column_length (&sform, 1));
  return sform;
}

static Matrix
get_matrix (const nifti_2_header *fields)
{
  Matrix matrix = identity;

  if (fields->sform_code > 0)
    {
      matrix = get_sform (fields);
      if (gt_image_matrix_is_valid (*matrix.m, 3) || fields->qform_code <= 0)
        return matrix;
    }
  if (fields->qform_code > 0)
    return nifti_quatern_to_dmat44 (fields->quatern_b, fields->quatern_c, fields->quatern_d,
                                    fields->qoffset_x, fields->qoffset_y, fields->qoffset_z,
                                    voxel_size (fields, 0), voxel_size (fields, 1),
                                    voxel_size (fields, 2), fields->pixdim[0] < 0 ? -1 : 1);

  for (int axis = 0; axis < 3; axis++)
    matrix.m[axis][axis] = voxel_size (fields, axis);
  return matrix;
}

/* An axial slice keeps x and y as its coordinates; any other measures along its own axes. */
static void
split_off_plane (const Matrix *whole, double *matrix, GVariantDict *metadata)
{
  gboolean axial = whole->m[2][0] == 0 && whole->m[2][1] == 0;
  Matrix inner = identity;

  for (int row = 0; row < 2; row++)
    if (axial)
      for (int i = 0; i < 3; i++)
        inner.m[row][in_plane[i]] = whole->m[row][in_plane[i]];
    else
      inner.m[row][row] = column_length (whole, row);

  for (int i = 0; i < 9; i++)
    matrix[i] = inner.m[in_plane[i / 3]][in_plane[i % 3]];

  Matrix plane = nifti_dmat44_mul (*whole, nifti_dmat44_inverse (inner));
  g_variant_dict_insert_value (
      metadata, "plane",
      g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, plane.m, 16, sizeof (double)));
}

gboolean
gt_nifti_get_geometry (const nifti_2_header *fields, int spatial_dims, double *matrix,
                       GVariantDict *metadata, GError **error)
{
  Matrix whole = scaled (get_matrix (fields), millimetres_per_unit (fields));

  if (!gt_image_matrix_is_valid (*whole.m, 3))
    return gt_fail (error, FORMAT,
                    "the header is corrupt: its voxel-to-world matrix is singular or not finite");

  if (spatial_dims == 2)
    split_off_plane (&whole, matrix, metadata);
  else
    memcpy (matrix, whole.m, sizeof whole.m);
  return TRUE;
}

static Matrix
whole_matrix (GtensorImage *image)
{
  const double *matrix = gt_image_matrix (image);
  Matrix inner = identity;
  Matrix plane = identity;

  if (gtensor_image_get_spatial_dims (image) == 3)
    {
      memcpy (inner.m, matrix, sizeof inner.m);
      return inner;
    }

  g_autoptr (GVariant) stored =
      g_variant_lookup_value (gtensor_image_get_metadata (image), "plane", G_VARIANT_TYPE ("ad"));
  if (stored && g_variant_get_size (stored) == sizeof plane.m)
    g_variant_store (stored, plane.m);
  for (int i = 0; i < 9; i++)
    inner.m[in_plane[i / 3]][in_plane[i % 3]] = matrix[i];
  return nifti_dmat44_mul (plane, inner);
}

static gboolean
has_shear (const Matrix *matrix)
{
  for (int a = 0, b = 2; a < 3; b = a++)
    if (fabs (dot_columns (matrix, a, b))
        > MAX_SHEAR * column_length (matrix, a) * column_length (matrix, b))
      return TRUE;
  return FALSE;
}

/* Whether pixdim alone describes it. */
static gboolean
is_plain_scaling (const Matrix *matrix)
{
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 4; column++)
      if (row == column ? matrix->m[row][column] < 0 : matrix->m[row][column] != 0)
        return FALSE;
  return TRUE;
}

/* Both forms hold the same matrix, so one that the file lacked takes the other's code. */
static void
set_codes (nifti_2_header *fields, const Matrix *matrix)
{
  if (fields->sform_code <= 0)
    fields->sform_code = MAX (fields->qform_code, 0);
  if (fields->sform_code == 0 && !is_plain_scaling (matrix))
    fields->sform_code = NIFTI_XFORM_ALIGNED_ANAT;

  if (has_shear (matrix))
    fields->qform_code = NIFTI_XFORM_UNKNOWN;
  else if (fields->qform_code <= 0)
    fields->qform_code = fields->sform_code;
}

void
gt_nifti_set_geometry (nifti_2_header *fields, GtensorImage *image)
{
  Matrix matrix = scaled (whole_matrix (image), 1 / millimetres_per_unit (fields));
  double q[10];

  set_codes (fields, &matrix);
  memcpy (fields->srow_x, matrix.m[0], sizeof fields->srow_x);
  memcpy (fields->srow_y, matrix.m[1], sizeof fields->srow_y);
  memcpy (fields->srow_z, matrix.m[2], sizeof fields->srow_z);

  /* The header is packed, so its members have no usable addresses. */
  nifti_dmat44_to_quatern (matrix, &q[0], &q[1], &q[2], &q[3], &q[4], &q[5], &q[7], &q[8], &q[9],
                           &q[6]);
  fields->quatern_b = q[0];
  fields->quatern_c = q[1];
  fields->quatern_d = q[2];
  fields->qoffset_x = q[3];
  fields->qoffset_y = q[4];
  fields->qoffset_z = q[5];
  memcpy (fields->pixdim, &q[6], 4 * sizeof *q);
}

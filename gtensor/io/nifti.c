/* NIfTI's samples. The file has its first axis fastest, after the colours if there are any. */

#include "gtensor/io/nifti.h"

#include "gtensor/io/deflate.h"

enum
{
  MAX_AXES = 7,
  SCALE_GRAIN = 1 << 16,
};

typedef struct
{
  int code;
  GtensorDtype dtype;
  int colours; /* 1 for plain numbers */
} Datatype;

static const Datatype datatypes[] = {
  { DT_UINT8, GTENSOR_DTYPE_UINT8, 1 },     { DT_INT8, GTENSOR_DTYPE_INT8, 1 },
  { DT_UINT16, GTENSOR_DTYPE_UINT16, 1 },   { DT_INT16, GTENSOR_DTYPE_INT16, 1 },
  { DT_UINT32, GTENSOR_DTYPE_UINT32, 1 },   { DT_INT32, GTENSOR_DTYPE_INT32, 1 },
  { DT_UINT64, GTENSOR_DTYPE_UINT64, 1 },   { DT_INT64, GTENSOR_DTYPE_INT64, 1 },
  { DT_FLOAT32, GTENSOR_DTYPE_FLOAT32, 1 }, { DT_FLOAT64, GTENSOR_DTYPE_FLOAT64, 1 },
  { DT_RGB24, GTENSOR_DTYPE_UINT8, 3 },     { DT_RGBA32, GTENSOR_DTYPE_UINT8, 4 },
};

/* Turns the image's axes into the file's, slowest first, and back. */
static GtensorTensor *
reverse_axes (GtensorTensor *tensor, const Datatype *type, GError **error)
{
  int rank = gtensor_tensor_get_rank (tensor);
  int reversed = rank - (type->colours > 1);
  int axes[GTENSOR_MAX_RANK];

  for (int axis = 0; axis < rank; axis++)
    axes[axis] = axis < reversed ? reversed - 1 - axis : axis;
  return gtensor_tensor_transpose (tensor, axes, rank, error);
}

static const Datatype *
find_datatype (int code, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (datatypes); i++)
    if (datatypes[i].code == code)
      return &datatypes[i];
  return gt_fail_null (error, FORMAT, "its datatype %d (%s) is not supported", code,
                       nifti_datatype_string (code));
}

/* Returns the rank of the stored array, or 0. A file of one axis gets a second. */
static int
get_stored_shape (const nifti_2_header *fields, const Datatype *type, gint64 *shape, GError **error)
{
  gint64 axes = fields->dim[0];

  if (axes < 1 || axes > MAX_AXES)
    return gt_fail (error, FORMAT, "the header is corrupt: it claims %" G_GINT64_FORMAT " axes",
                    axes);

  int rank = MAX (axes, 2);
  for (int axis = 0; axis < rank; axis++)
    {
      gint64 length = axis < axes ? fields->dim[axis + 1] : 1;

      if (length < 0)
        return gt_fail (error, FORMAT,
                        "the header is corrupt: axis %d has length %" G_GINT64_FORMAT, axis,
                        length);
      shape[rank - 1 - axis] = length;
    }
  shape[rank] = type->colours;
  return rank + (type->colours > 1);
}

static GtensorTensor *
read_samples (GtReader *reader, const GtNiftiHeader *header, const Datatype *type, GError **error)
{
  gint64 shape[GTENSOR_MAX_RANK];
  int rank = get_stored_shape (&header->fields, type, shape, error);
  g_autoptr (GtReader) partner = NULL;

  if (rank == 0)
    return NULL;
  if (gt_reader_header_only (reader))
    return gt_placeholder_new (type->dtype, shape, rank, error);

  if (header->paired)
    reader = partner = gt_open_partner (reader->path, reader->flags, error);
  if (!reader || !gt_reader_seek (reader, header->fields.vox_offset, error))
    return NULL;
  return gt_reader_array (reader, type->dtype, rank, shape, header->swapped, error);
}

typedef struct
{
  const GtView *stored;
  gpointer scaled;
  double slope, intercept;
} Scaling;

static void
scale_part (const void *data, int64_t begin, int64_t end, int worker)
{
  const Scaling scaling = *(const Scaling *) data;

#define SCALE(Stored, Scaled)                                                                      \
  for (const Stored *stored = (gpointer) scaling.stored->data; begin < end; begin++)               \
    ((Scaled *) scaling.scaled)[begin] =                                                           \
        (Scaled) ((double) stored[begin] * scaling.slope + scaling.intercept);
#define SCALE_INTEGERS(name, Type, lowest, highest)                                                \
  if (scaling.stored->dtype == (name))                                                             \
  SCALE (Type, float)

  GT_INTEGER_DTYPES (SCALE_INTEGERS);
  if (scaling.stored->dtype == GTENSOR_DTYPE_FLOAT32)
    SCALE (float, float);
  if (scaling.stored->dtype == GTENSOR_DTYPE_FLOAT64)
    SCALE (double, double);
}

/* Applies the slope and intercept, unless they are to stay in the metadata. */
static GtensorTensor *
scale (GtReader *reader, GtensorTensor *stored, const Datatype *type, GVariantDict *metadata,
       GError **error)
{
  const GtView *layout = gt_tensor_layout (stored);
  Scaling scaling = { .stored = layout };

  g_variant_dict_lookup (metadata, "scl_slope", "d", &scaling.slope);
  g_variant_dict_lookup (metadata, "scl_inter", "d", &scaling.intercept);
  gboolean applies =
      type->colours == 1 && scaling.slope != 0 && (scaling.slope != 1 || scaling.intercept != 0);
  if (applies && (reader->flags & GTENSOR_LOAD_RAW))
    return g_object_ref (stored);

  g_variant_dict_remove (metadata, "scl_slope");
  g_variant_dict_remove (metadata, "scl_inter");
  if (!applies)
    return g_object_ref (stored);

  GtensorDtype dtype = type->dtype == GTENSOR_DTYPE_FLOAT64 ? type->dtype : GTENSOR_DTYPE_FLOAT32;
  g_autoptr (GtensorTensor) scaled =
      gt_reader_new_tensor (reader, dtype, layout->rank, layout->shape, error);
  if (!scaled || gt_reader_header_only (reader))
    return g_steal_pointer (&scaled);

  scaling.scaled = gtensor_tensor_get_data (scaled);
  return gt_host_parallel (gt_view_size (layout), SCALE_GRAIN, scale_part, &scaling, error)
             ? g_steal_pointer (&scaled)
             : NULL;
}

GtensorImage *
gt_nifti_load (GtReader *reader, GError **error)
{
  g_auto (GVariantDict) metadata = G_VARIANT_DICT_INIT (NULL);
  GtNiftiHeader header = { 0 };
  double matrix[16];

  if (!gt_nifti_read_header (reader, &header, &metadata, error))
    return NULL;

  int dims = header.fields.dim[0] < 3 ? 2 : 3;
  const Datatype *type = find_datatype (header.fields.datatype, error);
  if (!type || !gt_nifti_get_geometry (&header.fields, dims, matrix, &metadata, error))
    return NULL;
  if (type->colours > 1)
    {
      g_variant_dict_insert (&metadata, "rgb", "b", TRUE);
      g_variant_dict_insert (&metadata, "alpha", "b", type->colours == 4);
    }

  g_autoptr (GtensorTensor) stored = read_samples (reader, &header, type, error);
  g_autoptr (GtensorTensor) scaled = stored ? scale (reader, stored, type, &metadata, error) : NULL;
  g_autoptr (GtensorTensor) tensor = scaled ? reverse_axes (scaled, type, error) : NULL;
  return tensor ? gt_image_new (tensor, dims, matrix, g_variant_dict_end (&metadata)) : NULL;
}

/* NIfTI has no bool or float16, so those widen. */
static const Datatype *
choose_datatype (GtensorImage *image)
{
  GtensorDtype dtype = gtensor_tensor_get_dtype (gtensor_image_get_tensor (image));
  gint64 colours = gt_image_channels (image);
  const Datatype *type = datatypes;

  if (dtype != GTENSOR_DTYPE_UINT8 || !gt_image_flag (image, "rgb") || colours < 3 || colours > 4)
    colours = 1;
  if (dtype == GTENSOR_DTYPE_BOOL)
    dtype = GTENSOR_DTYPE_UINT8;
  if (dtype == GTENSOR_DTYPE_FLOAT16)
    dtype = GTENSOR_DTYPE_FLOAT32;

  while (type->dtype != dtype || type->colours != colours)
    type++;
  return type;
}

static gboolean
set_layout (nifti_2_header *fields, GtensorImage *image, const Datatype *type, GError **error)
{
  const GtView *layout = gt_tensor_layout (gtensor_image_get_tensor (image));
  int rank = layout->rank - (type->colours > 1);

  /* The third axis is always spatial, so a picture's channels come after one of length 1. */
  int gap = gtensor_image_get_spatial_dims (image) == 2 && rank > 2;
  if (rank + gap > MAX_AXES)
    return gt_fail (error, VALUE, "NIfTI holds at most %d axes, not %d", MAX_AXES, rank + gap);

  fields->dim[0] = rank + gap;
  for (int axis = 0; axis < MAX_AXES; axis++)
    fields->dim[1 + axis] = 1;
  for (int axis = 0; axis < rank; axis++)
    fields->dim[1 + axis + (axis >= 2 ? gap : 0)] = layout->shape[axis];

  fields->datatype = type->code;
  fields->bitpix = 8 * gt_dtype_size (type->dtype) * type->colours;
  return TRUE;
}

/* Neither file is replaced until both are whole. */
static gboolean
write_pair (GtWriter *writer, GByteArray *header, GtensorTensor *samples, GError **error)
{
  g_autofree char *path = gt_path_of_partner (writer->path);
  g_autoptr (GtWriter) partner = gt_writer_open (path, error);
  gboolean is_data = gt_path_is_pair_data (writer->path);

  if (!partner)
    return gt_blame_file (error, "write the other half of the pair,", path);

  return gt_write_header_and_data (is_data ? partner : writer, NULL, 0, header->data, header->len,
                                   error)
         && gt_write_header_and_data (is_data ? writer : partner, NULL, 0,
                                      gtensor_tensor_get_data (samples), gt_tensor_bytes (samples),
                                      error)
         && gt_writer_close (writer, error) && gt_writer_commit (partner, error);
}

gboolean
gt_nifti_save (GtensorImage *image, GtWriter *writer, GError **error)
{
  GVariant *metadata = gtensor_image_get_metadata (image);
  const Datatype *type = choose_datatype (image);
  GtNiftiHeader header;

  gt_nifti_init_header (&header, metadata);
  header.paired = gt_path_is_pair_header (writer->path) || gt_path_is_pair_data (writer->path);
  gt_nifti_set_geometry (&header.fields, image);
  if (!set_layout (&header.fields, image, type, error))
    return FALSE;

  g_autoptr (GByteArray) bytes = gt_nifti_format_header (&header, metadata, error);
  if (!bytes)
    return FALSE;

  g_autoptr (GtensorTensor) reversed = reverse_axes (gtensor_image_get_tensor (image), type, error);
  g_autoptr (GtensorTensor) samples =
      reversed ? gt_host_tensor_from (reversed, type->dtype, error) : NULL;
  if (!samples)
    return FALSE;

  if (header.paired)
    return write_pair (writer, bytes, samples, error);
  return gt_write_header_and_data (writer, bytes->data, bytes->len,
                                   gtensor_tensor_get_data (samples), gt_tensor_bytes (samples),
                                   error);
}

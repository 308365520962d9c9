/* The bytes of NIfTI-1 and -2 headers and their extensions, and the metadata in them.
 *
 * nifti_clib's own reader and writer print their errors, and go through zlib on one core. */

#include "gtensor/io/nifti.h"

#include <math.h>

/* clang-format off */

/* The fields that become metadata under their own names. */
#define INTEGER_FIELDS(X) \
  X (intent_code) X (qform_code) X (sform_code) X (xyzt_units) X (dim_info) X (slice_code) \
  X (slice_start) X (slice_end)
#define REAL_FIELDS(X) \
  X (intent_p1) X (intent_p2) X (intent_p3) X (scl_slope) X (scl_inter) X (cal_min) X (cal_max) \
  X (slice_duration) X (toffset)
#define TEXT_FIELDS(X) X (descrip) X (aux_file) X (intent_name)

#define LAYOUT_FIELDS(X) \
  X (datatype) X (bitpix) X (quatern_b) X (quatern_c) X (quatern_d) X (qoffset_x) X (qoffset_y) \
  X (qoffset_z)
#define ARRAY_FIELDS(X) X (dim) X (pixdim) X (srow_x) X (srow_y) X (srow_z) TEXT_FIELDS (X)

/* Between the two versions, which give the same names other types. */
#define COPY_NUMBER(name) to->name = from->name;
#define COPY_ARRAY(name) \
  for (gsize i = 0; i < G_N_ELEMENTS (to->name); i++) \
    to->name[i] = from->name[i];
#define COPY_FIELDS \
  INTEGER_FIELDS (COPY_NUMBER) REAL_FIELDS (COPY_NUMBER) LAYOUT_FIELDS (COPY_NUMBER) \
  ARRAY_FIELDS (COPY_ARRAY)

/* clang-format on */

enum
{
  EXTENDER_SIZE = 4,
  EXTENSION_ALIGNMENT = 16,
  MAX_EXTENSIONS = 1 << 16,
  FIRST_UNSPATIAL_AXIS = 4,
};

static void
widen (nifti_2_header *to, const nifti_1_header *from)
{
  COPY_FIELDS; /* NOLINT(bugprone-signed-char-misuse): the codes held in chars are below 128 */
  to->vox_offset = fabsf (from->vox_offset) < 0x1p62F ? (gint64) from->vox_offset : -1;
  memcpy (to->magic, from->magic, sizeof from->magic);
}

static void
narrow (nifti_1_header *to, const nifti_2_header *from)
{
  COPY_FIELDS;
  to->vox_offset = (float) from->vox_offset;
  memcpy (to->magic, from->magic, sizeof to->magic);
}

/* NIfTI-1 grew out of Analyze 7.5, where its other fields mean something else. SPM's scale stays.
 */
static void
keep_analyze_fields (nifti_2_header *to)
{
  const nifti_2_header all = *to, *from = &all;

  *to = (nifti_2_header){ .magic = "ni1" };
  COPY_NUMBER (datatype);
  COPY_NUMBER (vox_offset);
  COPY_NUMBER (scl_slope);
  COPY_NUMBER (scl_inter);
  COPY_ARRAY (dim);
  COPY_ARRAY (pixdim);
  COPY_ARRAY (descrip);
}

static gboolean
read_fields (GtReader *reader, GtNiftiHeader *header, GError **error)
{
  union
  {
    guint32 size;
    nifti_1_header one;
    nifti_2_header two;
  } stored;

  if (!gt_reader_read (reader, &stored.size, sizeof stored.size, error))
    return FALSE;

  header->swapped = stored.size > G_MAXUINT16;
  gsize size = header->swapped ? GUINT32_SWAP_LE_BE (stored.size) : stored.size;
  header->version = size == sizeof stored.two ? 2 : 1;
  size = header->version == 2 ? sizeof stored.two : sizeof stored.one;
  if (!gt_reader_read (reader, &stored.size + 1, size - sizeof stored.size, error))
    return FALSE;

  if (header->swapped)
    swap_nifti_header (&stored, header->version);
  if (header->version == 2)
    header->fields = stored.two;
  else
    widen (&header->fields, &stored.one);
  return TRUE;
}

static gboolean
check_magic (GtReader *reader, GtNiftiHeader *header, GError **error)
{
  const char *magic = header->fields.magic;
  gboolean named_as_pair = gt_path_is_pair_header (reader->path);
  gboolean known =
      magic[0] == 'n' && (magic[1] == '+' || magic[1] == 'i') && magic[2] == '0' + header->version;

  if (!known && (!named_as_pair || header->version == 2))
    return gt_fail (error, FORMAT, "the header is corrupt: it lacks the NIfTI signature");
  if (!known)
    keep_analyze_fields (&header->fields);

  header->paired = named_as_pair;
  return named_as_pair || magic[1] == '+'
         || gt_fail (error, FORMAT, "it is the header of a pair, so its name must end in .hdr");
}

/* Extensions run up to the data, or to the end of a pair's header. Like nifti_clib, this takes what
 * is not an extension for padding. */
static gboolean
read_extensions (GtReader *reader, const GtNiftiHeader *header, GVariantBuilder *extensions,
                 GError **error)
{
  gint64 file_end = reader->inflater ? G_MAXINT64 : reader->file_size;
  gint64 end = header->paired ? file_end : header->fields.vox_offset;

  for (int count = 0; reader->position + EXTENSION_ALIGNMENT <= end; count++)
    {
      gint32 start[2];
      gssize got = gt_reader_read_some (reader, start, sizeof start, error);

      if (got != sizeof start)
        return got >= 0;
      gt_swap_bytes (start, 2, header->swapped ? 4 : 1);

      gint64 size = (gint64) start[0] - (gint64) sizeof start;
      if (size < 0 || size > end - reader->position)
        break;
      if (count == MAX_EXTENSIONS)
        return gt_fail (error, FORMAT, "it has more than %d extensions", MAX_EXTENSIONS);

      g_autoptr (GBytes) bytes = gt_reader_bytes (reader, size, error);
      if (!bytes)
        return FALSE;
      g_variant_builder_add (extensions, "(i@ay)", start[1],
                             g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
    }
  return TRUE;
}

static void
insert_text (GVariantDict *metadata, const char *key, const char *field, gsize size)
{
  if (*field)
    g_variant_dict_insert_value (
        metadata, key,
        g_variant_new_take_string (g_utf8_make_valid (field, (gssize) strnlen (field, size))));
}

/* Zeros are left out, but for the codes: there, zero says that the file has no such matrix. */
static void
collect_metadata (const GtNiftiHeader *header, GVariantDict *metadata)
{
  const nifti_2_header *fields = &header->fields;
  double steps[8 - FIRST_UNSPATIAL_AXIS];

#define INSERT_INTEGER(name)                                                                       \
  if (fields->name || g_str_has_suffix (#name, "form_code"))                                       \
    g_variant_dict_insert (metadata, #name, "i", (int) fields->name);
#define INSERT_REAL(name)                                                                          \
  if (fields->name != 0 && isfinite (fields->name))                                                \
    g_variant_dict_insert (metadata, #name, "d", fields->name);
#define INSERT_TEXT(name) insert_text (metadata, #name, fields->name, sizeof fields->name);
  INTEGER_FIELDS (INSERT_INTEGER);
  REAL_FIELDS (INSERT_REAL);
  TEXT_FIELDS (INSERT_TEXT);

  g_variant_dict_insert (metadata, "nifti_version", "i", header->version);

  int n_steps = (int) CLAMP (fields->dim[0], 3, 7) - 3;
  for (int i = 0; i < n_steps; i++)
    steps[i] = fields->pixdim[FIRST_UNSPATIAL_AXIS + i];
  if (n_steps > 0)
    g_variant_dict_insert_value (
        metadata, "steps",
        g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, steps, n_steps, sizeof *steps));
}

gboolean
gt_nifti_read_header (GtReader *reader, GtNiftiHeader *header, GVariantDict *metadata,
                      GError **error)
{
  g_auto (GVariantBuilder) extensions = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(iay)"));
  char extender[EXTENDER_SIZE] = { 0 };

  if (!read_fields (reader, header, error) || !check_magic (reader, header, error)
      || gt_reader_read_some (reader, extender, sizeof extender, error) < 0)
    return FALSE;

  if (header->fields.vox_offset < 0)
    return gt_fail (error, FORMAT, "the header is corrupt: vox_offset is invalid");

  /* By the standard, an offset inside the header means its end. */
  if (!header->paired)
    header->fields.vox_offset = MAX (header->fields.vox_offset, reader->position);

  if (extender[0])
    {
      if (!read_extensions (reader, header, &extensions, error))
        return FALSE;
      g_variant_dict_insert (metadata, "extensions", "a(iay)", &extensions);
    }
  collect_metadata (header, metadata);
  return TRUE;
}

/* Cuts the text between characters. */
static void
store_text (char *field, gsize size, const char *text)
{
  const char *end;

  g_utf8_validate_len (text, strnlen (text, size), &end);
  memcpy (field, text, end - text);
}

void
gt_nifti_init_header (GtNiftiHeader *header, GVariant *metadata)
{
  nifti_2_header *fields = &header->fields;
  int integer;
  double real;
  const char *text;

  *header = (GtNiftiHeader){ .version = 1 };
  fields->qform_code = fields->sform_code = NIFTI_XFORM_ALIGNED_ANAT;
  fields->scl_slope = 1;
  if (!g_variant_lookup (metadata, "nifti_version", "i", &header->version))
    fields->xyzt_units = NIFTI_UNITS_MM;

#define LOOK_UP_INTEGER(name)                                                                      \
  if (g_variant_lookup (metadata, #name, "i", &integer))                                           \
    fields->name = integer;
#define LOOK_UP_REAL(name)                                                                         \
  if (g_variant_lookup (metadata, #name, "d", &real))                                              \
    fields->name = real;
#define LOOK_UP_TEXT(name)                                                                         \
  if (g_variant_lookup (metadata, #name, "&s", &text))                                             \
    store_text (fields->name, sizeof fields->name, text);
  INTEGER_FIELDS (LOOK_UP_INTEGER);
  REAL_FIELDS (LOOK_UP_REAL);
  TEXT_FIELDS (LOOK_UP_TEXT);

  g_autoptr (GVariant) steps = g_variant_lookup_value (metadata, "steps", G_VARIANT_TYPE ("ad"));
  gsize n_steps = 0;
  const double *step = steps ? g_variant_get_fixed_array (steps, &n_steps, sizeof *step) : NULL;
  for (gsize i = 0; FIRST_UNSPATIAL_AXIS + i < G_N_ELEMENTS (fields->pixdim); i++)
    fields->pixdim[FIRST_UNSPATIAL_AXIS + i] = i < n_steps ? step[i] : 1;
}

static void
append_extensions (GByteArray *bytes, GVariant *metadata)
{
  static const guint8 zeros[EXTENSION_ALIGNMENT];
  g_autoptr (GVariantIter) extensions = NULL;
  GVariant *contents;
  gint32 code;

  g_variant_lookup (metadata, "extensions", "a(iay)", &extensions);
  guint8 extender[EXTENDER_SIZE] = { extensions && g_variant_iter_n_children (extensions) > 0 };
  g_byte_array_append (bytes, extender, sizeof extender);

  while (extensions && g_variant_iter_loop (extensions, "(i@ay)", &code, &contents))
    {
      gsize size = g_variant_get_size (contents);
      gsize padding = -(size + 8) % EXTENSION_ALIGNMENT;
      gint32 start[] = { (gint32) (8 + size + padding), code };

      g_byte_array_append (bytes, (guint8 *) start, sizeof start);
      g_byte_array_append (bytes, g_variant_get_data (contents), size);
      g_byte_array_append (bytes, zeros, padding);
    }
}

/* Without the qform that a reader would fall back on. */
static gboolean
has_valid_matrix (nifti_2_header fields)
{
  double matrix[16];

  fields.qform_code = 0;
  return gt_nifti_get_geometry (&fields, 3, matrix, NULL, NULL);
}

/* NIfTI-1 has short lengths, and floats in which a matrix may overflow or become singular. */
static gboolean
needs_version_two (const nifti_2_header *fields)
{
  nifti_1_header one = { 0 };
  nifti_2_header back = { 0 };

  for (int axis = 1; axis <= fields->dim[0]; axis++)
    if (fields->dim[axis] > G_MAXINT16)
      return TRUE;

  narrow (&one, fields);
  widen (&back, &one);
  return !has_valid_matrix (back);
}

GByteArray *
gt_nifti_format_header (GtNiftiHeader *header, GVariant *metadata, GError **error)
{
  nifti_2_header *fields = &header->fields;
  gboolean wide = header->version == 2 || needs_version_two (fields);

  if (!has_valid_matrix (*fields))
    return gt_fail_null (error, VALUE,
                         "in the file's space and units, the matrix is singular or not finite");

  fields->sizeof_hdr = wide ? sizeof (nifti_2_header) : sizeof (nifti_1_header);
  memcpy (fields->magic, "n+1\0\r\n\032\n", sizeof fields->magic);
  fields->magic[1] = header->paired ? 'i' : '+';
  fields->magic[2] = wide ? '2' : '1';

  GByteArray *bytes = g_byte_array_set_size (g_byte_array_new (), fields->sizeof_hdr);
  append_extensions (bytes, metadata);
  fields->vox_offset = header->paired ? 0 : bytes->len;

  nifti_1_header one = { .sizeof_hdr = sizeof one, .regular = 'r' };
  narrow (&one, fields);
  memcpy (bytes->data, wide ? (gpointer) fields : &one, fields->sizeof_hdr);
  return bytes;
}

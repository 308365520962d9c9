/* Files are read, and mapped only on request: a mapped file that shrinks kills the process. */

#include "gtensor/io/reader.h"

#include "gtensor/gtensor-image-private.h"
#include "gtensor/io/host.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
  INPUT_SIZE = 256 << 10,
  MAX_INFLATE_STEP = 16 << 20,
  READ_GRAIN = 2 << 20,
};

static const guint8 gzip_magic[] = { 0x1f, 0x8b };

struct GtInflater
{
  struct inflate_state state;
  gint64 offset; /* in the file, of what follows the input */
  guint8 input[INPUT_SIZE];
};

static gssize
read_at (int fd, gpointer data, gsize size, gint64 offset)
{
  gsize done = 0;

  while (done < size)
    {
      gssize count = pread (fd, (char *) data + done, size - done, offset + (gint64) done);

      if (count == 0)
        break;
      if (count < 0 && errno != EINTR)
        return -1;
      done += MAX (count, 0);
    }
  return (gssize) done;
}

static void
rewind_inflater (GtReader *self)
{
  isal_inflate_init (&self->inflater->state);
  self->inflater->state.crc_flag = ISAL_GZIP;
  self->inflater->offset = 0;
  self->position = 0;
}

GtReader *
gt_reader_open (const char *path, GtensorLoadFlags flags, GError **error)
{
  g_autoptr (GtReader) self = g_new0 (GtReader, 1);
  guint8 magic[sizeof gzip_magic] = { 0 };
  struct stat status;

  self->path = g_strdup (path);
  self->flags = flags;
  /* Opening a pipe would otherwise wait for a writer. */
  self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return gt_fail_errno (error), NULL;
  if (!S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode))
    return gt_fail_null (error, FORMAT, "it is a pipe or device, not a regular file");
  if (read_at (self->fd, magic, sizeof magic, 0) < 0)
    return gt_fail_errno (error), NULL;

  self->file_size = status.st_size;
  if (memcmp (magic, gzip_magic, sizeof magic) == 0)
    {
      self->inflater = g_new (GtInflater, 1);
      rewind_inflater (self);
    }
  return g_steal_pointer (&self);
}

void
gt_reader_free (GtReader *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->inflater);
  g_free (self->path);
  g_free (self);
}

static gboolean
fail_cut_short (GError **error)
{
  return gt_fail (error, FORMAT, "the file is truncated");
}

/* Tops the input up well before it runs out, since ISA-L needs a gzip header in one piece. */
static gboolean
refill (GtReader *self, GError **error)
{
  GtInflater *inflater = self->inflater;
  struct inflate_state *state = &inflater->state;

  if (state->avail_in > INPUT_SIZE / 4 || inflater->offset >= self->file_size)
    return TRUE;

  gint64 start = inflater->offset - state->avail_in;
  gssize count = read_at (self->fd, inflater->input, INPUT_SIZE, start);
  if (count < 0)
    return gt_fail_errno (error);

  state->next_in = inflater->input;
  state->avail_in = count;
  inflater->offset = count < INPUT_SIZE ? self->file_size : start + count;
  return TRUE;
}

static gboolean
member_ended (GtReader *self)
{
  return self->inflater->state.block_state == ISAL_BLOCK_FINISH;
}

/* Inflates some more of the current gzip member. */
static gssize
inflate_step (GtReader *self, guint8 *data, gsize size, GError **error)
{
  struct inflate_state *state = &self->inflater->state;

  if (!gt_check_cancelled (error) || !refill (self, error))
    return -1;

  guint32 available = state->avail_in;
  state->next_out = data;
  state->avail_out = MIN (size, MAX_INFLATE_STEP);
  int status = isal_inflate (state);
  gssize count = state->next_out - data;

  if (status == ISAL_INCORRECT_CHECKSUM)
    return gt_fail (error, FORMAT, "the file is corrupt: its gzip checksum is wrong"), -1;
  if (status != ISAL_DECOMP_OK)
    return gt_fail (error, FORMAT, "the file is corrupt: its gzip data is invalid"), -1;
  if (count == 0 && state->avail_in == available && !member_ended (self))
    return fail_cut_short (error), -1;
  return count;
}

/* Like gzip itself, takes anything else after a member for padding. */
static gboolean
start_next_member (GtReader *self)
{
  struct inflate_state *state = &self->inflater->state;

  if (!refill (self, NULL) || state->avail_in < sizeof gzip_magic
      || memcmp (state->next_in, gzip_magic, sizeof gzip_magic) != 0)
    return FALSE;

  isal_inflate_reset (state);
  state->crc_flag = ISAL_GZIP;
  return TRUE;
}

static gssize
inflate_some (GtReader *self, guint8 *data, gsize size, GError **error)
{
  gsize done = 0;

  while (done < size && (!member_ended (self) || start_next_member (self)))
    {
      gssize count = inflate_step (self, data + done, size - done, error);

      if (count < 0)
        return -1;
      done += count;
    }
  return (gssize) done;
}

/* The checksum comes at the end of the member. */
static gboolean
verify_checksum (GtReader *self, GError **error)
{
  guint8 ignored[16 << 10];

  while (self->inflater && !member_ended (self))
    if (inflate_step (self, ignored, sizeof ignored, error) < 0)
      return FALSE;
  return TRUE;
}

gssize
gt_reader_read_some (GtReader *self, gpointer data, gsize size, GError **error)
{
  gssize count = self->inflater ? inflate_some (self, data, size, error)
                                : read_at (self->fd, data, size, self->position);

  if (count < 0 && !self->inflater)
    gt_fail_errno (error);
  self->position += MAX (count, 0);
  return count;
}

gboolean
gt_reader_read (GtReader *self, gpointer data, gsize size, GError **error)
{
  gssize count = gt_reader_read_some (self, data, size, error);

  return count >= 0 && ((gsize) count == size || fail_cut_short (error));
}

gboolean
gt_reader_seek (GtReader *self, gint64 position, GError **error)
{
  guint8 ignored[16 << 10];

  if (!self->inflater)
    self->position = position;
  else if (position < self->position)
    rewind_inflater (self);

  while (self->position < position)
    if (!gt_reader_read (self, ignored, MIN (position - self->position, (gint64) sizeof ignored),
                         error))
      return FALSE;
  return TRUE;
}

gboolean
gt_reader_check_claim (GtReader *self, double size, GError **error)
{
  double most = (double) self->file_size * (self->inflater ? GT_MAX_DEFLATE_RATIO : 1);

  return (double) self->position + size <= most
         || gt_fail (error, FORMAT,
                     "the file is truncated or its header is corrupt: the header needs %.15g "
                     "bytes, and the file has %" G_GINT64_FORMAT "%s",
                     (double) self->position + size, self->file_size,
                     self->inflater ? " compressed" : "");
}

GBytes *
gt_reader_bytes (GtReader *self, gint64 size, GError **error)
{
  if (!gt_reader_check_claim (self, (double) size, error))
    return NULL;

  g_autoptr (GtensorTensor) memory = gt_host_tensor_new (GTENSOR_DTYPE_UINT8, 1, &size, error);
  if (!memory || !gt_reader_read (self, gtensor_tensor_get_data (memory), size, error))
    return NULL;
  return g_bytes_new_with_free_func (gtensor_tensor_get_data (memory), size, g_object_unref,
                                     g_object_ref (memory));
}

GtensorTensor *
gt_reader_new_tensor (GtReader *self, GtensorDtype dtype, int rank, const gint64 *shape,
                      GError **error)
{
  return gt_reader_header_only (self) ? gt_placeholder_new (dtype, shape, rank, error)
                                      : gt_host_tensor_new (dtype, rank, shape, error);
}

static GtensorTensor *
map_array (GtReader *self, GtensorDtype dtype, int rank, const gint64 *shape, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GMappedFile *file = g_mapped_file_new_from_fd (self->fd, FALSE, &failure);

  if (!file)
    return gt_fail_null (error, MEMORY, "%s", failure->message);

  g_autoptr (GtensorBuffer) buffer = gtensor_buffer_new_for_data (
      gtensor_device_get_cpu (), g_mapped_file_get_contents (file), g_mapped_file_get_length (file),
      TRUE, (GDestroyNotify) g_mapped_file_unref, file);
  return gtensor_tensor_new_for_buffer (buffer, dtype, shape, rank, NULL, 0, self->position, error);
}

typedef struct
{
  GtReader *reader;
  char *data;
  int swapped_size; /* of an element, or 1 to swap nothing */
  atomic_int failure;
} ArrayRead;

/* Several threads copy from the page cache, and fault pages in, faster than one. */
static void
read_part (const void *data, int64_t begin, int64_t end, int worker)
{
  ArrayRead *read = (ArrayRead *) data;
  GtReader *reader = read->reader;

  if (!reader->inflater)
    {
      gssize count =
          read_at (reader->fd, read->data + begin, end - begin, reader->position + begin);
      if (count != end - begin)
        read->failure = count < 0 ? errno : ENODATA;
    }
  gt_swap_bytes (read->data + begin, (end - begin) / read->swapped_size, read->swapped_size);
}

static gboolean
read_array (GtReader *self, GtensorTensor *tensor, gboolean swap, GError **error)
{
  gint64 size = (gint64) gt_tensor_bytes (tensor);
  ArrayRead read = {
    .reader = self,
    .data = gtensor_tensor_get_data (tensor),
    .swapped_size = swap ? gt_dtype_size (gtensor_tensor_get_dtype (tensor)) : 1,
  };

  if (self->inflater
      && (!gt_reader_read (self, read.data, size, error) || !verify_checksum (self, error)))
    return FALSE;
  if ((swap || !self->inflater) && !gt_host_parallel (size, READ_GRAIN, read_part, &read, error))
    return FALSE;

  errno = read.failure;
  return !read.failure || gt_fail_errno (error);
}

GtensorTensor *
gt_reader_array (GtReader *self, GtensorDtype dtype, int rank, const gint64 *shape, gboolean swap,
                 GError **error)
{
  int element_size = gt_dtype_size (dtype);
  double size = element_size;

  for (int axis = 0; axis < rank; axis++)
    size *= (double) shape[axis];

  if (gt_reader_header_only (self))
    return gt_placeholder_new (dtype, shape, rank, error);
  if (!gt_reader_check_claim (self, size, error))
    return NULL;

  if ((self->flags & GTENSOR_LOAD_MMAP) && size > 0 && !self->inflater
      && (!swap || element_size == 1) && self->position % element_size == 0)
    return map_array (self, dtype, rank, shape, error);

  g_autoptr (GtensorTensor) tensor = gt_host_tensor_new (dtype, rank, shape, error);
  return tensor && read_array (self, tensor, swap, error) ? g_steal_pointer (&tensor) : NULL;
}

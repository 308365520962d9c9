#include "gtensor/io/tiff-file.h"

#include <sys/stat.h>
#include <unistd.h>

static tmsize_t
transfer (GtTiffFile *self, char *data, tmsize_t size, gboolean writing)
{
  tmsize_t done = 0;

  for (ssize_t count = 1; done < size && count > 0; done += MAX (count, 0))
    {
      off_t offset = (off_t) (self->position + done);

      count = TEMP_FAILURE_RETRY (writing ? pwrite (self->fd, data + done, size - done, offset)
                                          : pread (self->fd, data + done, size - done, offset));
      if (count < 0 && !self->error)
        gt_fail_errno (&self->error);
      if (count == 0 && !self->error)
        gt_fail (&self->error, FORMAT, "the file is truncated");
    }
  self->position += done;
  return done;
}

static tmsize_t
on_read (thandle_t handle, void *data, tmsize_t size)
{
  return transfer (handle, data, size, FALSE);
}

static tmsize_t
on_write (thandle_t handle, void *data, tmsize_t size)
{
  return transfer (handle, data, size, TRUE);
}

static toff_t
on_size (thandle_t handle)
{
  struct stat status;

  return fstat (((GtTiffFile *) handle)->fd, &status) == 0 ? status.st_size : 0;
}

static toff_t
on_seek (thandle_t handle, toff_t offset, int whence)
{
  GtTiffFile *self = handle;

  self->position = offset
                   + (whence == SEEK_CUR   ? self->position
                      : whence == SEEK_END ? on_size (self)
                                           : 0);
  return self->position;
}

static int
on_close (thandle_t handle)
{
  return 0;
}

G_GNUC_PRINTF (4, 0)
static int
on_error (TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
  GtTiffFile *self = handle;
  g_autofree char *message = g_strdup_vprintf (format, arguments);

  if (!self->error)
    gt_fail (&self->error, FORMAT, "the TIFF data is invalid: %s", message);
  return TRUE;
}

/* The JPEG and fax decoders only warn of damage, and make up the pixels. */
G_GNUC_PRINTF (4, 0)
static int
on_warning (TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
  if (g_strcmp0 (module, "JPEGLib") == 0 || (module && g_str_has_prefix (module, "Fax")))
    on_error (tiff, handle, module, format, arguments);
  return TRUE;
}

GtTiffFile *
gt_tiff_file_open (int fd, const char *mode, GError **error)
{
  g_autoptr (GtTiffFile) self = g_new0 (GtTiffFile, 1);
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc ();

  if (!options)
    return gt_fail_null (error, MEMORY, "out of memory");

  self->fd = fd;
  TIFFOpenOptionsSetErrorHandlerExtR (options, on_error, self);
  TIFFOpenOptionsSetWarningHandlerExtR (options, on_warning, self);
  self->tiff = TIFFClientOpenExt ("the file", mode, self, on_read, on_write, on_seek, on_close,
                                  on_size, NULL, NULL, options);
  TIFFOpenOptionsFree (options);
  if (!self->tiff)
    return gt_tiff_file_fail (self, error), NULL;
  return g_steal_pointer (&self);
}

void
gt_tiff_file_free (GtTiffFile *self)
{
  g_clear_pointer (&self->tiff, TIFFClose);
  g_clear_error (&self->error);
  g_free (self);
}

gboolean
gt_tiff_file_fail (GtTiffFile *self, GError **error)
{
  if (!self->error)
    return gt_fail (error, FORMAT, "the TIFF data is invalid");
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

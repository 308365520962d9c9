#include "gtensor/io/writer.h"

#include "gtensor/io/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
  MAX_WRITE = 64 << 20,
  LEAST_RESERVED = 4 << 20,
  MAX_LINKS = 40,
};

/* Unlike realpath(), also follows a link to a file that does not exist yet. */
static char *
follow_links (const char *path)
{
  char *current = g_strdup (path);

  for (int i = 0; i < MAX_LINKS; i++)
    {
      g_autofree char *link = g_file_read_link (current, NULL);
      if (!link)
        break;

      g_autofree char *folder = g_path_get_dirname (current);
      g_free (current);
      current = g_path_is_absolute (link) ? g_strdup (link) : g_build_filename (folder, link, NULL);
    }
  return current;
}

/* Renaming needs no right to the old file, so ask for what overwriting it would need. */
static gboolean
check_replaceable (const char *path, const struct stat *old, GError **error)
{
  if (S_ISDIR (old->st_mode))
    return errno = EISDIR, gt_fail_errno (error);
  if (!S_ISREG (old->st_mode))
    return gt_fail (error, VALUE, "it is a pipe or device, not a regular file");
  return access (path, W_OK) == 0 || gt_fail_errno (error);
}

static void
copy_permissions (int fd, const struct stat *old)
{
  gboolean same_group =
      fchown (fd, old->st_uid, old->st_gid) == 0 || fchown (fd, -1, old->st_gid) == 0;

  /* Another group must not inherit the rights of the old one. Some file systems have no modes. */
  fchmod (fd, old->st_mode & (same_group ? 0777 : 0707));
}

GtWriter *
gt_writer_open (const char *path, GError **error)
{
  g_autoptr (GtWriter) self = g_new0 (GtWriter, 1);
  struct stat old;

  self->fd = -1;
  self->path = g_strdup (path);
  self->target = follow_links (path);
  self->cancellable = g_cancellable_get_current ();
  self->replaces = stat (self->target, &old) == 0;
  if (!self->replaces && errno != ENOENT)
    return gt_fail_errno (error), NULL;
  if (self->replaces && !check_replaceable (self->target, &old, error))
    return NULL;

  g_autofree char *folder = g_path_get_dirname (self->target);
  g_autofree char *temporary = g_build_filename (folder, ".gtensor-XXXXXX", NULL);
  self->fd = g_mkstemp_full (temporary, O_RDWR | O_CLOEXEC, self->replaces ? 0600 : 0666);
  if (self->fd < 0)
    return gt_fail_errno (error), NULL;

  self->temporary = g_steal_pointer (&temporary);
  if (self->replaces)
    copy_permissions (self->fd, &old);
  return g_steal_pointer (&self);
}

void
gt_writer_free (GtWriter *self)
{
  if (self->fd >= 0)
    close (self->fd);
  if (self->temporary)
    unlink (self->temporary);
  g_free (self->temporary);
  g_free (self->target);
  g_free (self->path);
  g_free (self);
}

gboolean
gt_writer_write (GtWriter *self, gconstpointer data, gsize size, GError **error)
{
  /* Writing is quicker into blocks that are there. A full disk is the write's to report. */
  if (size >= LEAST_RESERVED)
    fallocate (self->fd, FALLOC_FL_KEEP_SIZE, lseek (self->fd, 0, SEEK_CUR), (off_t) size);

  for (gsize done = 0; done < size;)
    {
      if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
        return FALSE;

      gssize count = write (self->fd, (const char *) data + done, MIN (size - done, MAX_WRITE));
      if (count < 0 && errno != EINTR)
        return gt_fail_errno (error);
      done += MAX (count, 0);
    }

  /* Starts the disk early on what closing will wait for. */
  if (self->replaces && size >= 64 << 10)
    sync_file_range (self->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
  return TRUE;
}

gboolean
gt_writer_close (GtWriter *self, GError **error)
{
  int fd = self->fd;

  if (fd < 0)
    return TRUE;

  /* Otherwise a power cut could take the old file without leaving the new one. */
  if (self->replaces && fdatasync (fd) != 0 && errno != EINVAL)
    return gt_fail_errno (error);

  self->fd = -1;
  return close (fd) == 0 || gt_fail_errno (error);
}

gboolean
gt_writer_commit (GtWriter *self, GError **error)
{
  if (!gt_writer_close (self, error))
    return FALSE;
  if (rename (self->temporary, self->target) != 0)
    return gt_fail_errno (error);

  g_clear_pointer (&self->temporary, g_free);
  return TRUE;
}

/* Writes a file under a temporary name, so that its target is replaced whole or not at all. */

#pragma once

#include <gio/gio.h>

typedef struct
{
  char *path;      /* as the caller gave it */
  char *target;    /* with links followed */
  char *temporary; /* NULL once committed */
  int fd;
  gboolean replaces;
  GCancellable *cancellable;
} GtWriter;

GtWriter *gt_writer_open (const char *path, GError **error);

/* Removes the temporary file unless it was committed. */
void gt_writer_free (GtWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtWriter, gt_writer_free)

gboolean gt_writer_write (GtWriter *self, gconstpointer data, gsize size, GError **error);

/* Reports the last failures of writing. Committing does so too, if it has not been done. */
gboolean gt_writer_close (GtWriter *self, GError **error);
gboolean gt_writer_commit (GtWriter *self, GError **error);

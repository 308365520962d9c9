/* Reads a file from start to end, through gzip if it is compressed. */

#pragma once

#include "gtensor/gtensor-tensor-private.h"
#include "gtensor/io/gtensor-files.h"

#include <gio/gio.h>

/* Deflate cannot shrink anything by more. */
#define GT_MAX_DEFLATE_RATIO 1032

typedef struct GtInflater GtInflater;

typedef struct
{
  char *path;
  GtensorLoadFlags flags;
  int fd;
  gint64 file_size;
  gint64 position;      /* in the contents */
  GtInflater *inflater; /* NULL for a plain file */
} GtReader;

GtReader *gt_reader_open (const char *path, GtensorLoadFlags flags, GError **error);
void gt_reader_free (GtReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtReader, gt_reader_free)

static inline gboolean
gt_reader_header_only (const GtReader *self)
{
  return (self->flags & GTENSOR_LOAD_HEADER_ONLY) != 0;
}

/* Fewer bytes than asked for only at the end; -1 on failure. */
gssize gt_reader_read_some (GtReader *self, gpointer data, gsize size, GError **error);
gboolean gt_reader_read (GtReader *self, gpointer data, gsize size, GError **error);
gboolean gt_reader_seek (GtReader *self, gint64 position, GError **error);

/* Refuses a size from a header that the rest of the file cannot hold. */
gboolean gt_reader_check_claim (GtReader *self, double size, GError **error);

GBytes *gt_reader_bytes (GtReader *self, gint64 size, GError **error);

/* A row-major array that ends the file: read, mapped or a placeholder, as the flags say. */
GtensorTensor *gt_reader_array (GtReader *self, GtensorDtype dtype, int rank, const gint64 *shape,
                                gboolean swap, GError **error);

/* Uninitialised row-major memory to decode into, or a placeholder if only the header is wanted. */
GtensorTensor *gt_reader_new_tensor (GtReader *self, GtensorDtype dtype, int rank,
                                     const gint64 *shape, GError **error);

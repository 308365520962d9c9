/* Compresses on all cores into one ordinary deflate stream. */

#pragma once

#include "gtensor/io/writer.h"

typedef gboolean (*GtWriteFunc) (GtWriter *writer, gconstpointer data, gsize size, GError **error);

/* Writes a zlib stream in pieces through `write`, which any thread may call, one at a time. */
gboolean gt_write_zlib (GtWriter *writer, GtWriteFunc write, gconstpointer data, gsize size,
                        GError **error);

/* Writes a whole file, as gzip if its name ends in .gz. */
gboolean gt_write_header_and_data (GtWriter *writer, gconstpointer header, gsize header_size,
                                   gconstpointer data, gsize size, GError **error);

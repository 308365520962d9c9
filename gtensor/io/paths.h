/* What the names of files say. */

#pragma once

#include "gtensor/io/reader.h"

/* Ignores case. */
gboolean gt_path_has_suffix (const char *path, const char *suffix);

/* A NIfTI pair is a header, .hdr, and its data, .img. Either may add .gz. */
gboolean gt_path_is_pair_header (const char *path);
gboolean gt_path_is_pair_data (const char *path);

/* The other file of a pair, named in the same style. */
char *gt_path_of_partner (const char *path);

/* Opens the other file of a pair, whatever its case and compression. */
GtReader *gt_open_partner (const char *path, GtensorLoadFlags flags, GError **error);

/* Puts "cannot `verb` 'path'" before the message, and is FALSE. */
gboolean gt_blame_file (GError **error, const char *verb, const char *path);

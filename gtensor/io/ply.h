/* The parts of PLY: a text header that declares elements and their properties, then a record for
 * each instance of each element, as a line of text or packed. */

#pragma once

#include "gtensor/io/formats.h"
#include "gtensor/io/gtensor-point-cloud.h"

#include <stdatomic.h>

typedef struct
{
  char *name;
  GtensorDtype dtype;
  GtensorDtype length_dtype; /* of a list; AUTO for a single value */

  /* For a vertex's property: how many values each has, and where they go. */
  gint64 width;
  GtensorTensor *values;
  char *data;
  atomic_bool ragged; /* some list has another length than `width` */
} GtPlyProperty;

typedef struct
{
  char *name;
  gint64 count;
  GPtrArray *properties;
} GtPlyElement;

typedef struct
{
  gboolean is_text;
  gboolean swapped;
  char line_end; /* the last character of a line */
  gint64 size;
  GPtrArray *elements;
  GtPlyElement *vertices;
  double list_room; /* how many more values the lists of vertices can plausibly have */
} GtPlyHeader;

/* ply-header.c */

gboolean gt_ply_read_header (GtReader *reader, GtPlyHeader *header, GError **error);
void gt_ply_header_clear (GtPlyHeader *header);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtPlyHeader, gt_ply_header_clear)

const char *gt_ply_type_name (GtensorDtype dtype);

/* 0, 1 or 2 for x, y or z in either case, otherwise -1. */
int gt_ply_axis (const char *name);

/* ply-text.c and ply-binary.c fill the vertices' properties from the whole file. */

gboolean gt_ply_read_text (GtPlyHeader *header, const char *file, gint64 size, GError **error);
gboolean gt_ply_read_binary (GtPlyHeader *header, const char *file, gint64 size, GError **error);

/* Copies `count` items of `size` bytes between strided places. */
void gt_ply_copy_items (char *target, gint64 target_step, const char *source, gint64 source_step,
                        gint64 count, gint64 size);

/* ply-load.c */

GtensorPointCloud *gt_ply_load (GtReader *reader, GError **error);

/* Gives a vertex's property its memory, once its width is known from the first vertex. */
gboolean gt_ply_allocate (GtPlyHeader *header, GtPlyProperty *property, gint64 width,
                          GError **error);

/* The same for all properties, with one value each. */
gboolean gt_ply_allocate_all (GtPlyHeader *header, GError **error);

gboolean gt_ply_has_lists (const GtPlyElement *element);
gboolean gt_ply_fail_count (const GtPlyElement *element, gint64 found, GError **error);
gboolean gt_ply_fail_surplus (GError **error);

/* ply-save.c */

gboolean gt_ply_save (GtensorPointCloud *cloud, GtWriter *writer, GError **error);

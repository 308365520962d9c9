#pragma once

#include "gtensor/gtensor-error.h"

#include <glib-object.h>

/* Sets `error` and is FALSE, so that a check can `return gt_fail (error, VALUE, ...)`. */
#define gt_fail(error, code, ...)                                                                  \
  (g_set_error (error, GTENSOR_ERROR, GTENSOR_ERROR_##code, __VA_ARGS__), FALSE)

/* The same, for functions that return a pointer. */
#define gt_fail_null(error, code, ...)                                                             \
  (g_set_error (error, GTENSOR_ERROR, GTENSOR_ERROR_##code, __VA_ARGS__), NULL)

/* A short text held by value, so that messages need no clean-up. */
typedef struct
{
  char text[200];
} GtText;

/* "(2, 3)". Valid until the end of the statement. */
#define GT_SHAPE_TEXT(shape, rank) (gt_describe_shape (shape, rank).text)

GtText gt_describe_shape (const gint64 *shape, int rank);
const char *gt_enum_nick (GType type, int value);
gboolean gt_enum_parse (GType type, const char *what, const char *nick, int *value, GError **error);

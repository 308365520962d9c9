/* The public functions that can be called by name. list-methods.py writes the table. */

#pragma once

#include <glib-object.h>

typedef enum
{
  GT_KIND_BOOLEAN,
  GT_KIND_INT,
  GT_KIND_INT64,
  GT_KIND_DOUBLE,
  GT_KIND_ENUM,
  GT_KIND_TEXT,
  GT_KIND_OBJECT,

  GT_KIND_ARRAY = 1 << 4,
  GT_KIND_OUT = 1 << 5,
} GtKind;

typedef struct
{
  const char *name;
  GtKind kind;
  GType (*get_type) (void);
  gboolean nullable;
} GtParameter;

/* The value of a parameter. It owns what `pointer` points to. */
typedef struct
{
  double number;
  gpointer pointer;
  int length;
} GtSlot;

typedef struct
{
  const char *name;
  void (*call) (GtSlot *slots, GError **error);
  const GtParameter *parameters;
  int n_parameters;
} GtMethod;

/* Ends with a row of zeros. */
extern const GtMethod gt_methods[];

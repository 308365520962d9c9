#pragma once

#include "gtensor/ops/async/gtensor-call.h"
#include "gtensor/ops/async/methods.h"

struct _GtensorCall
{
  GObject parent_instance;

  /* Either a method and its arguments so far, */
  const GtMethod *method;
  GtSlot *slots;
  int next_slot;

  /* or a function. */
  GtensorCallFunc func;
  gpointer user_data;
  GDestroyNotify destroy;

  GtensorDevice *device;
  gboolean has_run;
  GArray *results; /* of GValue */
};

/* The parameter that the next argument is for, or NULL when all have been given. */
const GtParameter *gt_call_next_parameter (GtensorCall *self);

/* Copies what a method gave from its slots to `results`. */
void gt_call_collect_results (GtensorCall *self);
void gt_call_clear_arguments (GtensorCall *self);

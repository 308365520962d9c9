#pragma once

#include "gtensor/gtensor-operator.h"

#define GT_SETTING_FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)

/* A double setting that may be anything: GLib's own refuse NaN. */
GParamSpec *gt_param_spec_any_double (const char *name, const char *blurb, double initial);

gboolean gt_operator_wants_progress (GtensorOperator *self);
void gt_operator_emit_progress (GtensorOperator *self, double fraction);

typedef struct
{
  void (*report) (gpointer data, double fraction);
  gpointer data;
} GtProgressSink;

/* Sends the progress of this thread's methods to `sink` rather than the signal, until NULL. */
void gt_operator_divert_progress (const GtProgressSink *sink);

#pragma once

#include <gio/gio.h>
#include <gtensor/gtensor-device.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_CALL (gtensor_call_get_type ())
G_DECLARE_FINAL_TYPE (GtensorCall, gtensor_call, GTENSOR, CALL, GObject)

/**
 * GtensorCallFunc: (skip)
 * @user_data: what [ctor@Gtensor.Call.new_for_func] was given
 * @error: return location for an error
 *
 * Work to do on a device's worker thread.
 *
 * Returns: (transfer full) (nullable) (type GObject): the result, if there is one
 */
typedef gpointer (*GtensorCallFunc) (gpointer user_data, GError **error);

GtensorCall *gtensor_call_new (const char *function, GError **error);
GtensorCall *gtensor_call_new_for_func (GtensorDevice *device, GtensorCallFunc func,
                                        gpointer user_data, GDestroyNotify destroy);

gboolean gtensor_call_add_object (GtensorCall *self, GObject *object, GError **error);
gboolean gtensor_call_add_number (GtensorCall *self, double number, GError **error);
gboolean gtensor_call_add_numbers (GtensorCall *self, const double *numbers, int n_numbers,
                                   GError **error);
gboolean gtensor_call_add_text (GtensorCall *self, const char *text, GError **error);

void gtensor_call_run_async (GtensorCall *self, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data);
gboolean gtensor_call_run_finish (GtensorCall *self, GAsyncResult *result, GError **error);

int gtensor_call_get_n_results (GtensorCall *self);
const GValue *gtensor_call_get_result (GtensorCall *self, int index);

G_END_DECLS

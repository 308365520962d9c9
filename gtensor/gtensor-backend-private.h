/* The interface between the core and a kind of device. */

#pragma once

#include "gtensor/plans/kernels.h"

#include <glib-object.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_BACKEND (gtensor_backend_get_type ())
G_DECLARE_DERIVABLE_TYPE (GtensorBackend, gtensor_backend, GTENSOR, BACKEND, GObject)

/* memcpy, on as many threads as the caller may use. */
typedef void (*GtHostCopy) (gpointer target, gconstpointer source, gsize size);

/* One instance drives one device. Its other functions are called between `enter` and `leave`. */
struct _GtensorBackendClass
{
  GObjectClass parent_class;

  GtKernels kernels;

  char *(*describe) (GtensorBackend *self);
  gboolean (*allocate) (GtensorBackend *self, gsize size, gpointer stream, gpointer *data);
  void (*free) (GtensorBackend *self, gpointer data, gsize size, gpointer stream);
  void (*trim) (GtensorBackend *self);

  /* Copies to or from any device. Host memory is free for other use on return. */
  void (*transfer) (GtensorBackend *self, gpointer target, gconstpointer source, gsize size,
                    gpointer stream, GtHostCopy copy);

  /* The rest is NULL for a device that works synchronously. */

  /* Makes the device current for this thread; `leave` restores what `previous` recorded, and
   * reports any failure in between. */
  gboolean (*enter) (GtensorBackend *self, int *previous, GError **error);
  gboolean (*leave) (GtensorBackend *self, int previous, GError **error);

  /* Blocks until the work on `stream`, or on every stream, is done. */
  void (*wait) (GtensorBackend *self, gpointer stream, gboolean every_stream);

  /* Lends a word of host memory that kernels can write to, or fails with NULL. */
  gint32 *(*lend_flag) (GtensorBackend *self);
  void (*return_flag) (GtensorBackend *self, gint32 *flag);

  /* Makes later work on `second` wait for the work that `first` has now. */
  void (*order) (GtensorBackend *self, gpointer first, gpointer second);
};

/* What a backend module exports: a backend for each of its devices, at least one. */
#define GT_BACKEND_MODULE_ENTRY "gtensor_backend_module_open"
GPtrArray *gtensor_backend_module_open (GError **error);

/* The backend that is built into the library. */
GtensorBackend *gt_host_backend_new (void);
int gt_host_default_threads (void);

GPtrArray *gt_backend_load_module (const char *kind, GError **error);

G_END_DECLS

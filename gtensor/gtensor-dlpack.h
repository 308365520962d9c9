/* For C programs and language bindings; not in the typelib. */

#pragma once

#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

/**
 * GTENSOR_DLPACK_NO_SYNC:
 *
 * The stream of a consumer that orders its own work.
 */
#define GTENSOR_DLPACK_NO_SYNC (-1)

GtensorTensor *gtensor_tensor_new_from_dlpack (gpointer managed, gboolean versioned,
                                               GError **error);
gpointer gtensor_tensor_to_dlpack (GtensorTensor *self, gboolean versioned, gboolean is_copy,
                                   gint64 stream, GError **error);
void gtensor_dlpack_delete (gpointer managed, gboolean versioned);

const char *gtensor_get_library_folder (void);

G_END_DECLS

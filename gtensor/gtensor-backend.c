/* The base class of backends, and the loading of those that are modules. */

#include "gtensor/gtensor-backend-private.h"
#include "gtensor/gtensor-dlpack.h"
#include "gtensor/gtensor-error-private.h"

#include <dlfcn.h>
#include <gmodule.h>

G_DEFINE_ABSTRACT_TYPE (GtensorBackend, gtensor_backend, G_TYPE_OBJECT)

static void
gtensor_backend_class_init (GtensorBackendClass *klass)
{
}

static void
gtensor_backend_init (GtensorBackend *self)
{
}

static char *library_folder;

/* Runs at load time because the path may be relative to a working directory that changes. */
__attribute__ ((constructor)) static void
find_library_folder (void)
{
  Dl_info library;

  dladdr (&library_folder, &library);
  g_autofree char *path = g_canonicalize_filename (library.dli_fname, NULL);
  library_folder = g_path_get_dirname (path);
}

/**
 * gtensor_get_library_folder: (skip)
 *
 * Gets the folder that this library was loaded from, so that a binding can find the typelib.
 *
 * Returns: (type filename): the folder
 */
const char *
gtensor_get_library_folder (void)
{
  return library_folder;
}

GPtrArray *
gt_backend_load_module (const char *kind, GError **error)
{
  g_autofree char *path = g_strdup_printf ("%s/libgtensor-1-%s.so", library_folder, kind);
  GPtrArray *(*open_backends) (GError **) = NULL;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return gt_fail_null (error, DEVICE, "gtensor was built without %s support (there is no %s)",
                         kind, path);

  GModule *module = g_module_open (path, G_MODULE_BIND_LOCAL);
  if (!module || !g_module_symbol (module, GT_BACKEND_MODULE_ENTRY, (gpointer *) &open_backends))
    return gt_fail_null (error, DEVICE, "cannot load the %s backend: %s", kind, g_module_error ());

  g_module_make_resident (module);
  return open_backends (error);
}

#include "gtensor/cli/cli.h"

static gboolean
run (char **arguments, GError **error)
{
  g_auto (GStrv) operands = parse_arguments (&devices_command, arguments, NULL, NULL, NULL, error);
  g_autoptr (GError) why = NULL;

  if (!operands)
    return FALSE;

  g_autoptr (GPtrArray) devices = gtensor_device_list ();
  for (guint i = 0; i < devices->len; i++)
    printf ("%-8s %s\n", gtensor_device_get_name (devices->pdata[i]),
            gtensor_device_get_description (devices->pdata[i]));
  if (!gtensor_device_lookup ("cuda", &why))
    printf ("%-8s %s\n", "cuda", why->message);
  return TRUE;
}

const Command devices_command = {
  .name = "devices",
  .summary = "List the devices, and say why a GPU cannot be used",
  .details = "Example:\n  gtensor devices",
  .run = run,
};

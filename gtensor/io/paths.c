#include "gtensor/io/paths.h"

gboolean
gt_path_has_suffix (const char *path, const char *suffix)
{
  gsize length = strlen (path);

  return length >= strlen (suffix)
         && g_ascii_strcasecmp (path + length - strlen (suffix), suffix) == 0;
}

gboolean
gt_path_is_pair_header (const char *path)
{
  return gt_path_has_suffix (path, ".hdr") || gt_path_has_suffix (path, ".hdr.gz");
}

gboolean
gt_path_is_pair_data (const char *path)
{
  return gt_path_has_suffix (path, ".img") || gt_path_has_suffix (path, ".img.gz");
}

/* Of a pair's name, up to its "hdr" or "img". */
static int
stem_length (const char *path)
{
  return (int) (strlen (path) - strlen (gt_path_has_suffix (path, ".gz") ? "hdr.gz" : "hdr"));
}

static char *
partner_name (const char *path, gboolean upper, const char *compression)
{
  static const char *const endings[2][2] = { { "img", "IMG" }, { "hdr", "HDR" } };

  return g_strdup_printf ("%.*s%s%s", stem_length (path), path,
                          endings[gt_path_is_pair_data (path)][upper], compression);
}

char *
gt_path_of_partner (const char *path)
{
  const char *ending = path + stem_length (path);

  return partner_name (path, g_ascii_isupper (*ending), ending + strlen ("hdr"));
}

GtReader *
gt_open_partner (const char *path, GtensorLoadFlags flags, GError **error)
{
  static const char *const compressions[] = { "", ".gz", ".GZ" };
  g_autofree char *partner = gt_path_of_partner (path);

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (compressions); i++)
    {
      g_autofree char *other = partner_name (path, i % 2, compressions[i / 2]);

      if (!g_file_test (partner, G_FILE_TEST_EXISTS) && g_file_test (other, G_FILE_TEST_EXISTS))
        {
          g_free (partner);
          partner = g_steal_pointer (&other);
        }
    }

  GtReader *reader = gt_reader_open (partner, flags, error);
  if (!reader)
    gt_blame_file (error, "open the other half of the pair,", partner);
  return reader;
}

gboolean
gt_blame_file (GError **error, const char *verb, const char *path)
{
  g_autofree char *name = g_filename_display_name (path);

  g_prefix_error (error, "cannot %s '%s': ", verb, name);

  /* The cause may quote a damaged file, or characters that cannot be seen. */
  if (error && *error)
    {
      g_autofree char *valid = g_utf8_make_valid ((*error)->message, -1);
      GString *message = g_string_new (valid);

      g_string_replace (message, "\u00a0", "<no-break space>", 0);
      g_free ((*error)->message);
      (*error)->message = g_string_free (message, FALSE);
      for (char *c = (*error)->message; *c; c++)
        *c = g_ascii_iscntrl (*c) ? '?' : *c;
    }
  return FALSE;
}

#include "gtensor/cli/cli.h"

#include <errno.h>
#include <signal.h>

enum
{
  EXIT_USAGE = 2,
};

static const Command *const commands[] = {
  &info_command, &devices_command, &resample_command, &threshold_command, &voxelize_command,
};

static void
print_help (FILE *stream)
{
  fputs ("Usage:\n"
         "  gtensor COMMAND [OPTION...]\n\n"
         "Resamples, thresholds and voxelizes NIfTI, PNG, JPEG, TIFF, .npy and PLY files.\n\n"
         "Commands:\n",
         stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
  fputs ("\nOptions:\n"
         "  -h, --help  Show this help; after a command, its own\n"
         "  --version   Show the version\n\n"
         "Examples:\n"
         "  gtensor info brain.nii.gz\n"
         "  gtensor resample brain.nii.gz fine.nii.gz --spacing 0.5 --order 3\n"
         "  gtensor threshold brain.nii.gz mask.nii.gz --gt 40\n"
         "  gtensor voxelize scan.ply thinned.ply --size 0.05\n",
         stream);
}

static const Command *
find_command (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (name, commands[i]->name))
      return commands[i];
  return NULL;
}

static gboolean
dispatch (char **arguments, GError **error)
{
  const char *word = arguments[0];
  gboolean wants_help = g_strv_contains ((const char *[]){ "help", "--help", "-h", NULL }, word);

  if (wants_help && arguments[1])
    return dispatch ((char *[]){ arguments[1], "--help", NULL }, error);

  if (wants_help)
    print_help (stdout);
  else if (g_str_equal (word, "--version"))
    puts ("gtensor " GTENSOR_VERSION);
  else if (find_command (word))
    return find_command (word)->run (arguments, error);
  else
    return fail_usage (error, "unknown command '%s'", word);
  return TRUE;
}

/* GLib would convert its help to the C locale, which is kept for the sake of numbers. */
static void
print_unconverted (const char *text)
{
  fputs (text, stdout);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc < 2)
    {
      print_help (stderr);
      return EXIT_USAGE;
    }

  /* A file that outgrows its limit is an error like any other. */
  signal (SIGXFSZ, SIG_IGN);
  catch_interrupts ();
  g_set_print_handler (print_unconverted);

  if (dispatch (argv + 1, &error) && (fflush (stdout) != 0 || ferror (stdout)))
    g_set_error (&error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot print: %s", g_strerror (errno));
  finish_work ();
  if (!error)
    return EXIT_SUCCESS;

  fprintf (stderr, "gtensor: %s\n", error->message);
  if (error->domain != G_OPTION_ERROR)
    return EXIT_FAILURE;

  fprintf (stderr, "Try 'gtensor%s%s --help'.\n", find_command (argv[1]) ? " " : "",
           find_command (argv[1]) ? argv[1] : "");
  return EXIT_USAGE;
}

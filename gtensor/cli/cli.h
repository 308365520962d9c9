/* The `gtensor` command. It uses only the public API. */

#pragma once

#include <gtensor/gtensor.h>

#include <stdio.h>

typedef struct
{
  const char *name;
  const char *operands; /* for the usage line */
  const char *summary;
  const char *details; /* with examples; ends the help */
  int min_operands, max_operands;
  gboolean (*run) (char **arguments, GError **error);
} Command;

extern const Command devices_command, info_command, resample_command, threshold_command,
    voxelize_command;

/* Sets `error` to a mistake in the command line, and is FALSE. */
#define fail_usage(error, ...)                                                                     \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

/* arguments.c */

/* An option that takes text. As a "file name" it is passed on as typed, whatever the locale. */
#define TEXT_OPTION(name, variable, placeholder, help)                                             \
  {                                                                                                \
    name, 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_FILENAME, variable, help, placeholder                \
  }

#define DEVICE_OPTION(variable)                                                                    \
  TEXT_OPTION ("device", variable, "NAME", "Where to compute: cpu (the default), cuda or cuda:N")

/* Parses `options`, and the properties of `op` that `settings` names. Returns the operands. An
 * option whose placeholder has a comma also takes its numbers as separate arguments. */
GStrv parse_arguments (const Command *command, char **arguments, const GOptionEntry *options,
                       gpointer op, const char *const *settings, GError **error);

/* Sets the property of `op` that "--NAME" names. A switch has no value, and may be "--no-NAME". */
gboolean apply_setting (const char *option, const char *value, gpointer op, GError **error);

/* Numbers separated by commas, as a vector: of int64 or uint64 if that holds them, else float64. */
GtensorTensor *parse_numbers (const char *option, const char *text, GError **error);

/* The same as at most GTENSOR_MAX_RANK doubles. Returns how many, or 0. */
int parse_doubles (const char *option, const char *text, double *values, GError **error);

GtensorDevice *parse_device (const char *name, GError **error);

/* Refuses, before any work, a name that cannot be saved to. */
gboolean check_output (const char *path, gboolean for_points, GError **error);

GtensorImage *load_image_on (const char *path, const char *device_name, GError **error);

/* matrix.c */

/* A matrix for `dims` spatial axes from a text file. */
GtensorTensor *load_text_matrix (const char *path, int dims, GError **error);

/* progress.c */

/* Makes an interrupt cancel the work, so that no partial file stays behind. */
void catch_interrupts (void);

/* Draws a bar on a terminal once the operator's work has taken a while. */
void show_progress (gpointer op, const char *label);

/* Removes the bar and, after an interrupt, ends the process by that signal. */
void finish_work (void);

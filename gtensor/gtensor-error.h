#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GTENSOR_ERROR (gtensor_error_quark ())

/**
 * GtensorError:
 * @GTENSOR_ERROR_VALUE: an argument has a wrong value or shape
 * @GTENSOR_ERROR_TYPE: an argument has a wrong dtype
 * @GTENSOR_ERROR_INDEX: an index or axis is out of range
 * @GTENSOR_ERROR_MEMORY: the memory needed is not to be had
 * @GTENSOR_ERROR_DEVICE: a device is missing or has failed
 * @GTENSOR_ERROR_FORMAT: a file is corrupt, or of a kind that gtensor does not read
 *
 * What went wrong. Failures of the file system and cancellation use `G_IO_ERROR`.
 */
typedef enum
{
  GTENSOR_ERROR_VALUE,
  GTENSOR_ERROR_TYPE,
  GTENSOR_ERROR_INDEX,
  GTENSOR_ERROR_MEMORY,
  GTENSOR_ERROR_DEVICE,
  GTENSOR_ERROR_FORMAT,
} GtensorError;

GQuark gtensor_error_quark (void);

G_END_DECLS

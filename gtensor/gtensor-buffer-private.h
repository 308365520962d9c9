#pragma once

#include "gtensor/gtensor-buffer.h"

#include <stdatomic.h>

/* Who may still be using a buffer's memory on a device that works asynchronously. */
typedef enum
{
  GT_BUFFER_USED_ON_DEFAULT_STREAM = 1 << 0,
  GT_BUFFER_USED_ON_ANY_STREAM = 1 << 1,
} GtBufferUse;

struct _GtensorBuffer
{
  GObject parent_instance;

  GtensorDevice *device;
  char *data;
  gsize size;
  gboolean readonly;
  atomic_int uses;

  gboolean borrowed;
  gboolean stream_ordered;
  GDestroyNotify destroy;
  gpointer user_data;
};

/* The contents are undefined. */
GtensorBuffer *gt_buffer_allocate (GtensorDevice *device, gsize size, GError **error);

/* Notes that the memory is about to be used beyond the current call. */
static inline void
gt_buffer_note_use (GtensorBuffer *self, GtBufferUse use)
{
  if (!(self->uses & use))
    self->uses |= use;
}

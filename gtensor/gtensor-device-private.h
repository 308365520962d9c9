#pragma once

#include "gtensor/gtensor-backend-private.h"
#include "gtensor/gtensor-device.h"

#include <stdatomic.h>

/* Devices are made once and never freed, so nothing needs to hold a reference to one. */
struct _GtensorDevice
{
  GObject parent_instance;

  GtensorBackend *backend;
  const GtensorBackendClass *driver;
  int index; /* among the devices of its kind */
  int slot;  /* among all devices */
  char *name;
  char *description;
  atomic_size_t live_bytes;
  atomic_int threads;
};

static inline gboolean
gt_device_is_host (const GtensorDevice *self)
{
  return self->slot == 0;
}

static inline gboolean
gt_device_enter (GtensorDevice *self, int *previous, GError **error)
{
  return !self->driver->enter || self->driver->enter (self->backend, previous, error);
}

static inline gboolean
gt_device_leave (GtensorDevice *self, int previous, GError **error)
{
  return !self->driver->leave || self->driver->leave (self->backend, previous, error);
}

/* This thread's stream; NULL is the default one. */
gpointer gt_device_stream (GtensorDevice *self);

/* The most threads that work started by this thread may use. */
int gt_device_threads (GtensorDevice *self);

gboolean gt_device_order_before (GtensorDevice *self, gpointer stream, GError **error);

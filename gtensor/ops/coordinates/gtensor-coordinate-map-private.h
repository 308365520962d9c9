#pragma once

#include "gtensor/ops/coordinates/gtensor-coordinate-map.h"
#include "gtensor/ops/coordinates/key-set.h"
#include "gtensor/ops/coordinates/points.h"

struct _GtensorCoordinateMap
{
  GObject parent_instance;

  GtensorDevice *device;
  gboolean batched;

  GMutex mutex; /* guards the rest, but for the set's dtype and width */
  gpointer last_stream;
  gboolean released;
  GtKeySet set;
};

/* An empty map on the job's device. */
GtensorCoordinateMap *gt_map_new (GtJob *job, GtensorDtype dtype, int width, gboolean batched);

/* Ends a job that made a map. */
GtensorCoordinateMap *gt_job_return_map (GtJob *job, GtensorCoordinateMap *map, GError **error);

/* Begins a job with the map locked. Unlock it before the job ends: that lets go of the caller's
 * memory, whose owner may want a lock of its own. */
void gt_map_begin (GtensorCoordinateMap *self, GtJob *job);
void gt_map_unlock (GtensorCoordinateMap *self);

/* Interpolates at points that are already positions, for a job that has the map locked. */
void gt_map_interpolate (GtensorCoordinateMap *self, GtJob *job, GtensorTensor *features,
                         const GtPoints *points, gboolean normalize, GtensorTensor *out);

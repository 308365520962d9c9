#pragma once

#include "gtensor/ops/coordinates/gtensor-voxels.h"
#include "gtensor/ops/coordinates/points.h"

struct _GtensorVoxels
{
  GObject parent_instance;

  GtLattice lattice;
  GtensorDtype center_dtype;
  gint64 count; /* the map's size when it was made */
  GtensorCoordinateMap *map;
  GtensorTensor *inverse, *counts, *features, *labels;
};

/* Memory for what `values` reduce to in each voxel. */
GtView gt_voxels_new_result (GtensorVoxels *self, GtJob *job, const GtView *values,
                             GtensorReduce reduce, GtensorDtype dtype);

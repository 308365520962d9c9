#pragma once

#include "gtensor/ops/coordinates/gtensor-stencil.h"
#include "gtensor/ops/coordinates/key-set.h"

/* The stencil for rows of `width` columns, of which the first is left alone if `batched`. The
 * caller frees the result's values. */
GtOffsets gt_stencil_resolve (GtensorStencil *self, GtJob *job, int width, gboolean batched);

/* Reducing a selection's index arrays and masks to one list of places. */

#pragma once

#include "gtensor/ops/index/selection.h"

typedef struct
{
  GtPlaces places;
  GtView indices;   /* behind the places, with the items' shape */
  gint64 origin;    /* from the selection's first element to place 0 */
  gboolean checked; /* whether every index is known to be in range */
  gint32 *fault;    /* NULL, or the job's flag, which a kernel raises for an index that is not */
} GtItems;

/* The items of a selection that has at least one picker. */
GtItems gt_selection_items (GtJob *job, const GtSelection *selection);

/* Fails the job, naming the index, if one is out of range. This waits for the device. */
void gt_items_check (GtJob *job, const GtSelection *selection, GtItems *items);

/* Gives every item a place of its own, as an int64 or int32, with -1 for none. */
GtView gt_items_resolve (GtJob *job, const GtItems *items, GtensorDtype dtype);

#pragma once

#include <gtensor/gtensor-enums.h>
#include <gtensor/gtensor-operator.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_INDEXER (gtensor_indexer_get_type ())
G_DECLARE_FINAL_TYPE (GtensorIndexer, gtensor_indexer, GTENSOR, INDEXER, GtensorOperator)

GtensorIndexer *gtensor_indexer_new (void);

void gtensor_indexer_append_integer (GtensorIndexer *self, gint64 index);
void gtensor_indexer_append_slice (GtensorIndexer *self, gint64 start, gint64 stop, gint64 step);
void gtensor_indexer_append_all (GtensorIndexer *self, gint64 step);
void gtensor_indexer_append_ellipsis (GtensorIndexer *self);
void gtensor_indexer_append_new_axis (GtensorIndexer *self);
void gtensor_indexer_append_tensor (GtensorIndexer *self, GtensorTensor *indices);
void gtensor_indexer_append_rows (GtensorIndexer *self, GtensorTensor *rows, double fill);
void gtensor_indexer_clear (GtensorIndexer *self);

GtensorTensor *gtensor_indexer_get (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *out,
                                    GError **error);
gboolean gtensor_indexer_set (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                              GError **error);
gboolean gtensor_indexer_fill (GtensorIndexer *self, GtensorTensor *tensor, double value,
                               GError **error);
gboolean gtensor_indexer_add (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                              GError **error);
gboolean gtensor_indexer_put (GtensorIndexer *self, GtensorTensor *tensor, GtensorTensor *values,
                              GtensorReduce reduce, GError **error);

GtensorTensor *gtensor_tensor_take_rows (GtensorTensor *self, GtensorTensor *rows, double fill,
                                         GtensorTensor *out, GError **error);
GtensorTensor *gtensor_tensor_nonzero (GtensorTensor *self, GtensorTensor *out, GError **error);

G_END_DECLS

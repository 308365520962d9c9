#pragma once

#include <gtensor/gtensor-operator.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_HASHER (gtensor_hasher_get_type ())
G_DECLARE_FINAL_TYPE (GtensorHasher, gtensor_hasher, GTENSOR, HASHER, GtensorOperator)

GtensorHasher *gtensor_hasher_new (void);

GtensorTensor *gtensor_hasher_hash (GtensorHasher *self, GtensorTensor *coordinates,
                                    GtensorTensor *out, GError **error);
GtensorTensor *gtensor_hasher_unique (GtensorHasher *self, GtensorTensor *coordinates,
                                      GtensorTensor **first, GtensorTensor **inverse,
                                      GError **error);

G_END_DECLS

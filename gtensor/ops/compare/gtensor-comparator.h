#pragma once

#include <gtensor/gtensor-operator.h>

G_BEGIN_DECLS

/**
 * GtensorComparison:
 * @GTENSOR_COMPARISON_EQUAL: `==`
 * @GTENSOR_COMPARISON_NOT_EQUAL: `!=`, the only one that holds for NaN
 * @GTENSOR_COMPARISON_LESS: `<`
 * @GTENSOR_COMPARISON_LESS_EQUAL: `<=`
 * @GTENSOR_COMPARISON_GREATER: `>`
 * @GTENSOR_COMPARISON_GREATER_EQUAL: `>=`
 *
 * How an element must relate to another value.
 */
typedef enum
{
  GTENSOR_COMPARISON_EQUAL,
  GTENSOR_COMPARISON_NOT_EQUAL,
  GTENSOR_COMPARISON_LESS,
  GTENSOR_COMPARISON_LESS_EQUAL,
  GTENSOR_COMPARISON_GREATER,
  GTENSOR_COMPARISON_GREATER_EQUAL,
} GtensorComparison;

gboolean gtensor_comparison_parse (const char *symbol, GtensorComparison *comparison,
                                   GError **error);

#define GTENSOR_TYPE_COMPARATOR (gtensor_comparator_get_type ())
G_DECLARE_FINAL_TYPE (GtensorComparator, gtensor_comparator, GTENSOR, COMPARATOR, GtensorOperator)

GtensorComparator *gtensor_comparator_new (void);

GtensorTensor *gtensor_comparator_compare (GtensorComparator *self, GtensorTensor *tensor,
                                           GtensorComparison comparison, GtensorTensor *other,
                                           GtensorTensor *out, GError **error);
GtensorTensor *gtensor_comparator_compare_scalar (GtensorComparator *self, GtensorTensor *tensor,
                                                  GtensorComparison comparison, double scalar,
                                                  GtensorTensor *out, GError **error);
GtensorTensor *gtensor_comparator_in_range (GtensorComparator *self, GtensorTensor *tensor,
                                            GtensorTensor *low, GtensorTensor *high,
                                            GtensorTensor *out, GError **error);
GtensorTensor *gtensor_comparator_in_range_scalar (GtensorComparator *self, GtensorTensor *tensor,
                                                   double low, double high, GtensorTensor *out,
                                                   GError **error);

GtensorTensor *gtensor_comparator_logical_and (GtensorComparator *self, GtensorTensor *mask,
                                               GtensorTensor *other, GtensorTensor *out,
                                               GError **error);
GtensorTensor *gtensor_comparator_logical_or (GtensorComparator *self, GtensorTensor *mask,
                                              GtensorTensor *other, GtensorTensor *out,
                                              GError **error);
GtensorTensor *gtensor_comparator_logical_xor (GtensorComparator *self, GtensorTensor *mask,
                                               GtensorTensor *other, GtensorTensor *out,
                                               GError **error);
GtensorTensor *gtensor_comparator_logical_not (GtensorComparator *self, GtensorTensor *mask,
                                               GtensorTensor *out, GError **error);

G_END_DECLS

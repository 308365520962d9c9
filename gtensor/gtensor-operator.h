#pragma once

#include <gio/gio.h>
#include <gtensor/gtensor-tensor.h>

G_BEGIN_DECLS

#define GTENSOR_TYPE_OPERATOR (gtensor_operator_get_type ())
G_DECLARE_DERIVABLE_TYPE (GtensorOperator, gtensor_operator, GTENSOR, OPERATOR, GObject)

struct _GtensorOperatorClass
{
  GObjectClass parent_class;

  /*< private >*/
  gboolean (*configure) (GtensorOperator *self, const char *name, const char *value,
                         GError **error);
  gpointer padding[8];
};

gboolean gtensor_operator_configure (GtensorOperator *self, const char *name, const char *value,
                                     GError **error);

G_END_DECLS

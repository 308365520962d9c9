#pragma once

#include <glib.h>
#include <gtensor/gtensor-enums.h>

G_BEGIN_DECLS

const char *gtensor_dtype_get_name (GtensorDtype dtype);
int gtensor_dtype_get_size (GtensorDtype dtype);

G_END_DECLS

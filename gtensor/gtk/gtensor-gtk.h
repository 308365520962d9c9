/* The whole public API of GtensorGtk. */

#pragma once

#include <gtensor/gtk/gtensor-gtk-enum-types.h>
#include <gtensor/gtk/gtensor-gtk-paintable.h>
#include <gtensor/gtk/gtensor-gtk-slice-view.h>

#pragma once

/**
 * GtensorGtkColormap:
 * @GTENSOR_GTK_COLORMAP_GRAY: black to white
 * @GTENSOR_GTK_COLORMAP_HOT: black through red and yellow to white
 * @GTENSOR_GTK_COLORMAP_ICE: black through blue and cyan to white
 * @GTENSOR_GTK_COLORMAP_SPECTRUM: black through blue, green and yellow to red
 *
 * The colours that the values in a window get, from its low end to its high end.
 */
typedef enum
{
  GTENSOR_GTK_COLORMAP_GRAY,
  GTENSOR_GTK_COLORMAP_HOT,
  GTENSOR_GTK_COLORMAP_ICE,
  GTENSOR_GTK_COLORMAP_SPECTRUM,
} GtensorGtkColormap;

/**
 * GtensorGtkPlane:
 * @GTENSOR_GTK_PLANE_AXIAL: the subject's right is to the right, and anterior is up
 * @GTENSOR_GTK_PLANE_CORONAL: the subject's right is to the right, and superior is up
 * @GTENSOR_GTK_PLANE_SAGITTAL: anterior is to the right, and superior is up
 *
 * The direction from which a volume is seen, before the scene's rotation.
 */
typedef enum
{
  GTENSOR_GTK_PLANE_AXIAL,
  GTENSOR_GTK_PLANE_CORONAL,
  GTENSOR_GTK_PLANE_SAGITTAL,
} GtensorGtkPlane;

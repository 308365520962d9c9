"""Shows a NumPy array in a GTK window, with a slider for its contrast.

scripts/run python examples/gtk/ripples.py
"""

import gi
import numpy as np

import gtensor as gt

gi.require_versions({"Gtk": "4.0", "GtensorGtk": "1.0"})
from gi.repository import GObject, GtensorGtk, Gtk  # noqa: E402


def show_window(application: Gtk.Application) -> None:
    y, x = np.ogrid[-20:20:480j, -20:20:480j]
    paintable = GtensorGtk.Paintable.new(gt.asarray(np.sinc(np.hypot(x, y) / np.pi)))
    paintable.props.colormap = GtensorGtk.Colormap.HOT
    paintable.props.level = 0

    slider = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0.01, 2, 0.01)
    both_ways = GObject.BindingFlags.BIDIRECTIONAL | GObject.BindingFlags.SYNC_CREATE
    paintable.bind_property("window", slider.get_adjustment(), "value", both_ways)

    box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
    box.append(Gtk.Picture(paintable=paintable, vexpand=True))
    box.append(slider)
    Gtk.ApplicationWindow(application=application, title="Ripples", child=box).present()


application = Gtk.Application()
application.connect("activate", show_window)
application.run()

// Pictures of widgets.

import Graphene from 'gi://Graphene';
import Gtk from 'gi://Gtk?version=4.0';

function nextFrame(widget) {
    return new Promise(resolve => widget.add_tick_callback(() => void resolve()));
}

/** A texture of the widget, once it has drawn what it now holds. */
export async function capture(widget) {
    // One frame lays it out and draws it, and the next hands the drawing to the paintable.
    const paintable = new Gtk.WidgetPaintable({widget});
    for (let frame = 0; frame < 3; frame++)
        await nextFrame(widget);

    const snapshot = new Gtk.Snapshot();
    const [width, height] = [paintable.get_intrinsic_width(), paintable.get_intrinsic_height()];
    paintable.snapshot(snapshot, width, height);
    const bounds = new Graphene.Rect().init(0, 0, width, height);
    return widget.get_native().get_renderer().render_texture(snapshot.to_node(), bounds);
}

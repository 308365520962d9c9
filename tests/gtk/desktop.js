// Drives real windows with xdotool, and reads their pixels.

import Gdk from 'gi://Gdk?version=4.0';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Gtk from 'gi://Gtk?version=4.0';
import 'gi://GdkX11?version=4.0';

import * as gt from '../../bindings/gjs/gtensor.js';
import {capture} from '../../examples/viewer/capture.js';
import {inFolder, ok} from '../gjs/check.js';

const PATIENCE_S = 20;

Gtk.init();
Gio._promisify(Gio.Subprocess.prototype, 'wait_check_async');

export async function until(condition) {
    const deadline = GLib.get_monotonic_time() + PATIENCE_S * 1e6;
    while (!condition()) {
        ok(GLib.get_monotonic_time() < deadline, `gave up waiting for ${condition}`);
        await new Promise(resolve => GLib.timeout_add(GLib.PRIORITY_LOW, 5, () => void resolve()));
    }
}

/** Sends input, and waits until the window has handled it. */
export async function input(widget, commands) {
    const argv = ['xdotool', ...commands.split(' ')];
    await Gio.Subprocess.new(argv, Gio.SubprocessFlags.NONE).wait_check_async(null);
    Gdk.Display.get_default().sync();
    await capture(widget.get_root());
}

/** The xdotool command that moves the pointer to a place in a widget. */
export function moveTo(widget, x, y) {
    const window = widget.get_root();
    const [, left, top] = widget.translate_coordinates(window, x, y);
    const [dx, dy] = window.get_surface_transform();
    return `mousemove --window ${window.get_surface().get_xid()} ${left + dx} ${top + dy}`;
}

/** With no window manager, a window gets the keyboard only if it is told to. */
export async function present(window) {
    window.present();
    await capture(window);
    await input(window, `windowfocus --sync ${window.get_surface().get_xid()}`);
    return window;
}

/** Calls `use` while a window of exactly this size shows the widget. */
export async function showing(child, [defaultWidth, defaultHeight], use) {
    const window = new Gtk.Window({child, defaultWidth, defaultHeight, decorated: false});
    try {
        await use(await present(window));
    } finally {
        window.destroy();
    }
}

/** (height, width, 3) colours. */
export async function pixelsOf(widget) {
    const texture = widget instanceof Gdk.Texture ? widget : await capture(widget);
    let pixels;
    await inFolder(folder => {
        texture.save_to_png(`${folder}/widget.png`);
        pixels = gt.load(`${folder}/widget.png`).get('...', ':3');
    });
    return pixels;
}

/** The colours of grey levels. */
export function grey(levels) {
    return levels.get('...', null).broadcastTo([...levels.shape, 3]);
}

/** Repeatable noise from 0 to 1000. */
export function noise(shape, options) {
    const size = shape.reduce((a, b) => a * b);
    const values = Float32Array.from({length: size}, (_, i) => (i * i * 7919 + i * 104729) % 1001);
    return gt.tensor(values, {shape, ...options});
}

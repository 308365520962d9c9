// A viewer for scans and pictures. scripts/viewer starts it.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Gtk from 'gi://Gtk?version=4.0';
import System from 'system';

import {capture} from './capture.js';
import {ViewerWindow} from './window.js';

const OPTIONS = [
    ['overlay', GLib.OptionArg.STRING, 'FILE', 'Lay a mask or labels over the image'],
    ['threshold', GLib.OptionArg.DOUBLE, 'VALUE', 'Mark the voxels above a value'],
    ['screenshot', GLib.OptionArg.STRING, 'OUT.png', 'Draw the window into a file, and exit'],
];

async function start(window, file, {overlay, threshold}) {
    if (file)
        await window.study.open(file);
    if (overlay)
        await window.study.openOverlay(Gio.File.new_for_commandline_arg(overlay));
    if (threshold !== undefined)
        window.study.set({threshold, showThreshold: true});
}

async function saveScreenshot(window, path) {
    await window.study.settled();
    const png = (await capture(window)).save_to_png_bytes();
    GLib.file_set_contents(path, png.toArray());
}

const application = new Gtk.Application({
    applicationId: 'org.gtensor.Viewer',
    flags: Gio.ApplicationFlags.HANDLES_OPEN | Gio.ApplicationFlags.NON_UNIQUE,
});
let options = {}, status = 0;

async function showWindow(file) {
    const window = new ViewerWindow({application});
    const fail = error => {
        window.showError(error);
        if (options.screenshot) {
            printerr(error.message);
            status = 1;
        }
    };

    window.present();
    await start(window, file, options).catch(fail);
    if (options.screenshot) {
        await saveScreenshot(window, options.screenshot).catch(fail);
        application.quit();
    }
}

for (const [name, type, value, description] of OPTIONS)
    application.add_main_option(name, 0, GLib.OptionFlags.NONE, type, description, value);
application.set_option_context_parameter_string('[FILE…]');
application.connect('handle-local-options', (_, given) => {
    options = given.end().recursiveUnpack();
    return -1;
});
application.connect('startup', () => {
    const settings = Gtk.Settings.get_default();
    settings.gtkApplicationPreferDarkTheme = true;
    if (options.screenshot)
        settings.gtkEnableAnimations = false;
});
application.connect('activate', () => showWindow(null));
application.connect('open', (_, files) => files.forEach(showWindow));
System.exit(application.run(['viewer', ...ARGV]) || status);

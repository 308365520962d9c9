import Gdk from 'gi://Gdk?version=4.0';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Gtk from 'gi://Gtk?version=4.0';

import * as gt from '../../bindings/gjs/gtensor.js';
import {ViewerWindow} from '../../examples/viewer/window.js';
import {close, equal, inFolder, ok, run} from '../gjs/check.js';
import {grey, input, moveTo, noise, pixelsOf, present, showing, until} from './desktop.js';

const AFFINE = [[-2, 0, 0, 15], [0, 2, 0, -15], [0, 0, 2, -15], [0, 0, 0, 1]];
const scan = gt.image(noise([16, 16, 16], {dtype: 'int16'}), {affine: AFFINE});

const application = new Gtk.Application({flags: Gio.ApplicationFlags.NON_UNIQUE});
application.register(null);

/** Calls `use` with a window that shows the scan, and a function from a name to a file. */
function withViewer(use) {
    return inFolder(async folder => {
        const file = name => Gio.File.new_for_path(`${folder}/${name}`);
        const window = await present(new ViewerWindow({application}));
        try {
            scan.save(file('scan.nii'));
            await drop(window, file('scan.nii'));
            await use(window, file);
        } finally {
            window.close();
        }
    });
}

async function drop(window, file) {
    window.dropTarget.emit('drop', file, 0, 0);
    await until(() => !window.study.activity && !window.study.scene.busy);
    await input(window, 'mousemove 1300 850');
}

/** Types a path into the file dialog that is opening. */
async function answer(window, title, file) {
    const dialog = `search --sync --onlyvisible --name ^${title} windowfocus --sync`;
    await input(window, `${dialog} key ctrl+l ctrl+a`);
    await input(window, `type --delay 1 ${file.get_path()}`);
    await input(window, 'key Return');
    await until(() => !window.chooser.visible && !window.study.activity);
    await present(window);
}

run({
    'a click in one view moves the others': () => withViewer(async window => {
        const [axial, coronal] = window.views, {scene} = window.study;
        Object.assign(scene, {order: 0, window: 1000, level: 500});
        coronal.showLabels = false;
        await input(window, 'key ctrl+h');

        // Left of and above the centre: left and anterior, in a file whose first axis runs left.
        const [x, y] = [axial.get_width() / 2, axial.get_height() / 2];
        const voxel = Math.min(x, y) / 8;
        const place = [x - 2.5 * voxel, y - 4.5 * voxel].map(Math.round);
        await input(window, `${moveTo(axial, ...place)} click 1`);
        const {label} = window.readout, value = scan.tensor.get(10, 12, 8).item();
        ok(label.startsWith('Voxel 10, 12, 8 ') && label.endsWith(`Value ${value}`), label);

        const [width, height] = [coronal.get_width(), coronal.get_height()];
        const centres = length => Array.from({length: 16},
            (_, i) => Math.floor(length / 2 + (i - 7.5) * Math.min(width, height) / 16));
        const sampled = (await pixelsOf(coronal)).get(centres(height)).get(':', centres(width));
        equal(sampled, grey(gt.window(scan.tensor.get('::-1', 12, '::-1').transpose(), 0, 1000)));
    }),

    'the threshold is counted; the histogram sets the window': () => withViewer(async window => {
        const {study, sidebar: {summary, histogram}} = window;
        await input(window, 'key ctrl+t');
        study.threshold = 900;
        const count = scan.tensor.toTypedArray().filter(value => value > 900).length;
        ok(summary.label.startsWith(`${count} voxels`), summary.label);
        equal(study.scene.read_label([15, -15, -13]), scan.tensor.get(0, 0, 1).item() > 900);

        await input(window, 'key ctrl+shift+l');
        const [low, high] = gt.minMax(scan), middle = Math.round(histogram.get_width() / 2);
        equal(study.scene.window, high - low);
        const at = x => moveTo(histogram, x, 20);
        await input(window, `${at(2)} mousedown 1 ${at(middle + 2)} mouseup 1`);
        close(study.scene.window, (high - low) / 2, 10);
        close(study.scene.level + study.scene.window / 2, high, 1e-6);
    }),

    'a file dragged from another window opens': () => withViewer(async (window, file) => {
        noise([9, 9]).save(file('dragged.npy'));
        const uris = new TextEncoder().encode(`${file('dragged.npy').get_uri()}\r\n`);
        const content = Gdk.ContentProvider.new_for_bytes('text/uri-list', uris);
        const source = new Gtk.Label({label: 'dragged.npy'});
        source.add_controller(new Gtk.DragSource({content, actions: Gdk.DragAction.COPY}));

        await showing(source, [100, 100], async () => {
            await input(source, `${moveTo(source, 20, 20)} mousedown 1 sleep 0.2`);
            for (const x of [60, 80, 200, 300])
                await input(window, `mousemove ${x} ${x}`);
            await input(window, 'mouseup 1');
            await until(() => window.title.startsWith('dragged.npy'));
        });
    }),

    'a bad file shows a message, and the image stays': () => withViewer(async (window, file) => {
        const before = window.readout.label;
        GLib.file_set_contents(file('bad.nii').get_path(), 'not a scan');
        gt.zeros([0, 3]).save(file('empty.npy'));
        const causes = {'bad.nii': /bad\.nii/, 'lost.png': /lost\.png/, 'empty.npy': /no samples/};
        for (const [name, pattern] of Object.entries(causes)) {
            await drop(window, file(name));
            ok(window.message.get_mapped() && pattern.test(window.message.label));
            equal(window.readout.label, before);
        }
    }),

    'the dialog opens other kinds of image, and the old ones are freed': () =>
        withViewer(async (window, file) => {
            const kinds = [
                ['photo.png', gt.window(noise([20, 30, 3]), 0, 1000), 1],
                ['series.nii', noise([4, 4, 4, 5]), 3],
                ['stack.tif', noise([3, 20, 30], {dtype: 'uint16'}), 3],
                ['holes.nii', gt.tensor([[[1, NaN], [2, 3]], [[4, 5], [6, 7]]]), 3],
                ['flat.npy', gt.zeros([5, 5], {dtype: 'bool'}), 1],
            ];
            for (const [name, tensor, views] of kinds) {
                const old = window.study.image;
                tensor.save(file(name));
                await input(window, 'key ctrl+o');
                await answer(window, 'Open', file(name));
                ok(window.title.startsWith(name), window.message.label);
                await input(window, 'key ctrl+t ctrl+Prior');
                ok(!window.message.get_mapped(), window.message.label);
                equal(window.views.filter(view => view.visible).length, views);
                equal(window.study.scene.frame, name === 'series.nii' ? 1 : 0);
                ok(old.tensor.is_released() && window.study.showThreshold);
            }
        }),

    'moving to a device keeps the view': () => withViewer(async window => {
        const {study, views: [axial]} = window;
        study.setWindow(100, 700);
        study.scene.set_cursor([3, 5, -7]);
        const before = await pixelsOf(axial);
        for (const device of gt.devices().reverse()) {
            await study.moveTo(device);
            await study.settled();
            equal(study.image.tensor.device, device);
            close(await pixelsOf(axial), before, 1);
        }
    }),

    'export saves what the library computes': () => withViewer(async (window, file) => {
        const {study} = window;
        window.spacing.value = 1.5;
        await input(window, 'key ctrl+e');
        await input(window, 'key Tab Return');
        await answer(window, 'Export', file('fine.nii.gz'));
        const saved = gt.loadImage(file('fine.nii.gz'));
        equal(saved.spacing, [1.5, 1.5, 1.5]);
        close(saved, scan.resample({spacing: 1.5, order: 3}), 1);

        study.scene.yaw = 90;
        await study.export(file('turned.nii'), 2);
        equal(gt.load(file('turned.nii')), scan.tensor.get(':', '::-1').transpose([1, 0, 2]));
    }),

    'closing the window stops an export': () => withViewer(async (window, file) => {
        const exported = window.attempt(() => window.study.export(file('large.nii'), 0.1));
        window.close();
        await exported;
        ok(!file('large.nii').query_exists(null));
    }),

    'a cancelled export leaves no file': () => withViewer(async (window, file) => {
        const {study} = window;
        Object.assign(study.scene, {order: 7, yaw: 10});
        study.connect('notify::progress', () => {
            if (study.progress > 0 && window.progress.get_mapped())
                window.lookup_action('cancel').activate(null);
        });
        await window.attempt(() => study.export(file('large.nii'), 0.1));
        ok(!file('large.nii').query_exists(null) && !window.message.get_mapped());
    }),
});

import GtensorGtk from 'gi://GtensorGtk';

import * as gt from '../../bindings/gjs/gtensor.js';
import {close, equal, ok, run, throws} from '../gjs/check.js';
import {grey, input, moveTo, noise, pixelsOf, showing, until} from './desktop.js';

const {AXIAL, CORONAL, SAGITTAL} = GtensorGtk.Plane;
const SIDE = 96;

// A cube of 24 mm about the origin, so that a pixel is 0.25 mm. Its voxels are 2 x 3 x 4 mm.
const AFFINE = [[2, 0, 0, -11], [0, 3, 0, -10.5], [0, 0, 4, -10], [0, 0, 0, 1]];

function cube(device = 'cpu') {
    return gt.image(noise([12, 8, 6], {device}), {affine: AFFINE});
}

function withView(image, use) {
    const view = new GtensorGtk.SliceView({showCursor: false, showLabels: false});
    view.scene.set_image(image);
    Object.assign(view.scene, {window: 1000, level: 500, order: 0});
    return showing(view, [SIDE, SIDE], () => use(view, view.scene));
}

function onCube(use) {
    return () => withView(cube(), use);
}

function enlarged(slice) {
    return gt.resize(slice, [SIDE, SIDE], {order: 0});
}

function shown(values) {
    return grey(gt.window(values, 0, 1000));
}

run({
    async 'planes are upright and in true proportions, however the file orders its axes'() {
        for (const device of gt.devices()) {
            const image = cube(device), {tensor} = image;
            const slices = [
                [AXIAL, tensor.get(':', '::-1', 4)],
                [CORONAL, tensor.get(':', 1, '::-1')],
                [SAGITTAL, tensor.get(2, ':', '::-1')],
            ];
            await withView(image.reorient('PSL'), async (view, scene) => {
                scene.set_cursor([-7, -7.5, 6]);
                for (const [plane, slice] of slices) {
                    view.plane = plane;
                    equal(await pixelsOf(view), shown(enlarged(slice.transpose())));
                }
                Object.assign(view, {plane: AXIAL, mirrored: true});
                equal(await pixelsOf(view), shown(enlarged(slices[0][1].get('::-1').transpose())));
            });
        }
    },

    'an oblique cubic slice is that of the turned image': onCube(async (view, scene) => {
        Object.assign(scene, {order: 3, pitch: 20, roll: -35, yaw: 50});
        ok(scene.busy);
        await until(() => !scene.busy);
        scene.set_cursor([0, 0, 0]);

        const affine = [[0, 0.25, 0, -11.875], [-0.25, 0, 0, 11.875], [0, 0, 1, 0], [0, 0, 0, 1]];
        const like = gt.image(gt.zeros([SIDE, SIDE, 1]), {affine});
        const turned = cube().resample({like, transform: scene.get_rotation(), order: 3});
        close(await pixelsOf(view), shown(turned.tensor.get('...', 0)), 1);

        Object.assign(scene, {pitch: 90, roll: 0, yaw: 90});
        close(scene.get_rotation().get(':3', ':3'), [[0, 0, 1], [1, 0, 0], [0, 1, 0]]);
    }),

    'an overlay on another grid tints its labels only': onCube(async (view, scene) => {
        const affine = [[12, 0, 0, -6], [0, 12, 0, -6], [0, 0, 24, 0], [0, 0, 0, 1]];
        const plain = await pixelsOf(view);
        scene.set_overlay(gt.image([[[0], [1]], [[0], [300]]], {affine}));
        scene.overlayOpacity = 1;

        const solid = await pixelsOf(view);
        const [left, right] = [solid.get(0, 0), solid.get(0, -1)];
        ok(`${left}` !== `${right}`);
        equal(solid.get(':48', ':48'), left.broadcastTo([48, 48, 3]));
        equal(solid.get(':48', '48:'), right.broadcastTo([48, 48, 3]));
        equal(solid.get('48:'), plain.get('48:'));
        equal(scene.read_label([5, 5, 0]), 300);

        scene.overlayOpacity = 0.5;
        const blend = left.toArray().map(channel => (channel + plain.get(9, 9, 0).item()) / 2);
        close((await pixelsOf(view)).get(9, 9), blend, 1.5);

        throws(() => scene.set_overlay(gt.image([[1]])), /2 spatial axes/);
        throws(() => scene.set_overlay(gt.image([[[1e9]]])), /at most 65535/);
        equal(scene.read_label([5, 5, 0]), 300);
    }),

    'the mouse picks, scrolls, zooms, pans and windows': onCube(async (view, scene) => {
        const at = (x, y) => moveTo(view, x, y);
        await input(view, at(20, 30));
        equal(scene.find_voxel(view.get_pointer()), [2, 5, 3]);
        equal(scene.read_value(view.get_pointer()), cube().tensor.get(2, 5, 3));

        await input(view, 'click 1 click 4');
        close(scene.get_cursor(), [-7, 4.5, 6]);

        const under = view.get_pointer();
        await input(view, 'keydown ctrl click 4 keyup ctrl');
        close(view.zoom, 1.25);
        close(view.get_pointer(), under);
        await input(view, `mousedown 2 ${at(50, 40)} mouseup 2`);
        close(view.get_pointer(), under);

        await input(view, `mousedown 3 ${at(80, 40)} mouseup 3`);
        ok(scene.window > 1000 && scene.level === 500);
        await input(view, 'mousemove 500 500');
        equal(view.get_pointer(), null);
    }),

    'keys step by voxels, and zoom': onCube(async (view, scene) => {
        view.grab_focus();
        await input(view, 'key Left Left Up Next');
        equal(scene.find_voxel(scene.get_cursor()), [4, 5, 2]);
        await input(view, 'key Next Next Next Next');
        equal(scene.find_voxel(scene.get_cursor()), [4, 5, 0]);

        const fitted = await pixelsOf(view);
        await input(view, 'key plus shift+Right');
        ok(view.zoom > 1 && view.panX > 0);
        await input(view, 'key 0');
        equal(await pixelsOf(view), fitted);

        Object.assign(view, {zoom: 2, panX: 6, panY: -6});
        equal(await pixelsOf(view), enlarged(fitted.get(':48', '48:')));
    }),

    async 'pictures keep their colours, and time series have frames'() {
        for (const channels of [3, 4]) {
            const colours = gt.window(noise([12, 12, channels]), 0, 1000);
            colours.set(['...', '3:'], 255);
            await withView(gt.image(colours), async (view, scene) => {
                Object.assign(scene, {window: 255, level: 127.5});
                equal(await pixelsOf(view), enlarged(colours.get('...', ':3')));
            });
        }

        const series = noise([12, 12, 1, 3]);
        await withView(gt.image(series), async (view, scene) => {
            equal(scene.nFrames, 3);
            scene.frame = 2;
            equal(await pixelsOf(view), shown(enlarged(series.get(':', '::-1', 0, 2).transpose())));
        });
    },

    async 'a large picture is smoothed as it shrinks'() {
        const picture = noise([8 * SIDE, 8 * SIDE]);
        await withView(gt.image(picture), async (view, scene) => {
            scene.order = 1;
            close(await pixelsOf(view), shown(gt.resize(picture, [SIDE, SIDE])), 1);
        });
    },

    async 'an image with NaN is shown linearly, with a message'() {
        const image = cube();
        image.tensor.set([0, 0, 0], NaN);
        await withView(image, async (view, scene) => {
            const messages = [];
            scene.connect('failed', (_, message) => messages.push(message));
            scene.order = 1;
            const linear = await pixelsOf(view);
            scene.order = 3;
            await until(() => !scene.busy);
            ok(/linearly.*finite/.test(messages.join()), messages.join());
            equal(await pixelsOf(view), linear);
        });
    },

    'an empty view is black and ignores input': () => withView(null, async (view, scene) => {
        await input(view, `${moveTo(view, 9, 9)} click 1 click 4 key Left plus`);
        equal(gt.countNonzero(await pixelsOf(view)), 0);
        equal([view.get_pointer(), scene.find_voxel([0, 0, 0])], [null, []]);
        throws(() => scene.render([0, 0, 0], [1, 0, 0], [0, 1, 0], 4, 4), /no image/);
        throws(() => scene.set_image(gt.image(gt.zeros([0, 4]))), /no samples/);
    }),
});

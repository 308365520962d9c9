import GtensorGtk from 'gi://GtensorGtk';
import Gtk from 'gi://Gtk?version=4.0';

import * as gt from '../../bindings/gjs/gtensor.js';
import {equal, inFolder, run, throws} from '../gjs/check.js';
import {grey, noise, pixelsOf, showing} from './desktop.js';

run({
    async 'a picture shows the windowed tensor from any device and layout'() {
        for (const device of gt.devices()) {
            const tensor = noise([60, 40], {device}).transpose();
            const paintable = GtensorGtk.Paintable.new(tensor);
            const picture = new Gtk.Picture({paintable});

            await showing(picture, [60, 40], async () => {
                equal(await pixelsOf(picture), grey(gt.window(tensor, ...gt.minMax(tensor))));
                Object.assign(paintable, {window: 200, level: 300});
                equal(await pixelsOf(picture), grey(gt.window(tensor, 200, 400)));

                const other = tensor.get('::-1').astype('int16');
                gt.tidy(() => paintable.set_tensor(other.copy()));
                equal(await pixelsOf(picture), grey(gt.window(other, 200, 400)));
            });
        }
    },

    async 'colour maps run through their stops'() {
        const paintable = GtensorGtk.Paintable.new(gt.tensor([[0, 1, 2, 3, NaN]]));
        paintable.colormap = GtensorGtk.Colormap.HOT;
        equal(await pixelsOf(paintable.get_texture()),
            [[[0, 0, 0], [255, 0, 0], [255, 255, 0], [255, 255, 255], [0, 0, 0]]]);
    },

    'colours are shown as they are, and the window spares alpha': () => inFolder(async folder => {
        const colours = gt.tensor([[[10, 20, 30, 255], [0, 51, 0, 51]]], {dtype: 'uint8'});
        const rgb = colours.get('...', ':3');
        equal(await pixelsOf(GtensorGtk.Paintable.new(rgb).get_texture()), rgb);

        const paintable = GtensorGtk.Paintable.new(colours);
        Object.assign(paintable, {window: 51, level: 25.5});
        paintable.get_texture().save_to_png(`${folder}/a.png`);
        equal(gt.load(`${folder}/a.png`), [[[50, 100, 150, 255], [0, 255, 0, 51]]]);
    }),

    'other shapes are refused, and the old tensor stays'() {
        const paintable = GtensorGtk.Paintable.new(gt.zeros([2, 3]));
        throws(() => paintable.set_tensor(gt.zeros([4])), /2 or 3 axes, not 1/);
        throws(() => paintable.set_tensor(gt.zeros([4, 4, 5])), /channels, not 5/);
        throws(() => paintable.set_tensor(gt.zeros([0, 4])), /not 0/);
        equal([paintable.get_intrinsic_height(), paintable.get_intrinsic_width()], [2, 3]);
        paintable.set_tensor(null);
        equal(paintable.get_texture(), null);
    },
});

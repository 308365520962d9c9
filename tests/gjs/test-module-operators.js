// Every operator family, on every device, both at once and asynchronously.

import Gio from 'gi://Gio';

import * as gt from '../../bindings/gjs/gtensor.js';
import {close, equal, inFolder, rejects, run} from './check.js';

// In each test, `on` makes a tensor on the device, and `call(object, name, ...)` runs a method.
const families = {
    async resampling(on, call) {
        const line = on([0, 10, 20]), picture = on([[1, 2], [3, 4]]);
        equal(await call(gt, 'pull', line, [[0.5], [3]]), [5, 0]);
        equal(await call(gt, 'pull', line, [[3]], {bound: 'dft', dtype: 'int8'}), [0]);
        equal(await call(gt, 'pull', picture, [[0.4, 0.5]], {order: [0, 1]}), [1.5]);
        equal(await call(gt, 'pull', picture, [[0.5]], {channelsFirst: true}), [[1.5], [3.5]]);
        equal(await call(gt, 'grad', line, [[0.5]]), [[10]]);
        equal(await call(gt, 'grad', line, [[0.5]], {cotangent: [2]}), [[20]]);
        const gradients = {byImage: [1, 1, 0], byGrid: [[20]]};
        const pair = [on([9, 9, 9]), on([[9]])];
        equal(await call(gt, 'backward', line, [[0.5]], [2]), gradients);
        gt.tidy(() => void gt.backward(line, [[0.5]], [2], {out: pair}));
        equal(pair, Object.values(gradients));
        equal(await call(gt, 'push', on([8]), [[0.25]], [3]), [6, 2, 0]);
        equal(await call(gt, 'count', on([[1.5]]), 3), [0, 0.5, 0.5]);
        equal(await call(gt, 'warpAffine', picture, [[0, 1, 0], [1, 0, 0]]), [[1, 3], [2, 4]]);
        equal(await call(gt, 'resize', line, [5], {align: 'centers'}), [0, 5, 10, 15, 20]);
        equal(await call(gt, 'resizeAdjoint', on([4, 8, 0, 0]), [2]), [10, 2]);

        const spline = await call(gt, 'prefilter', line, {bound: 'dct1'});
        close(await call(gt, 'pull', spline, [[1], [2]]), [10, 20]);
        close(await call(gt, 'warpAffine', spline, [[1, 1]], {shape: [2]}), [10, 20]);
        close(await call(spline, 'coefficients'), [-5, 10, 25]);

        const out = on([0]);
        equal(await call(gt, 'pull', line, [[1.5]], {out}) === out, true);
        equal(out, [15]);
        await rejects(call(gt, 'pull', line, [[0]], {order: 9}), /order.*'9'/);
        await rejects(call(gt, 'pull', line, [[0]], {ordre: 1}), /no setting 'ordre'/);
        await rejects(call(gt, 'pull', line, [[0, 0]]), /axes/);
    },

    async images(on, call) {
        const affine = [[2, 0, 0, 1], [0, 2, 0, 1], [0, 0, 2, 1], [0, 0, 0, 1]];
        const image = gt.image(on([[[1, 3]]]), {affine});
        equal(`${image}`, `Image(float64, [1, 1, 2], spacing [2, 2, 2], ${image.tensor.device})`);
        equal([image.affine, image.orientation], [affine, 'RAS']);
        equal((await call(image, 'reorient', 'RAI')).tensor, [[[3, 1]]]);
        equal((await call(image, 'resample', {spacing: 1})).shape, [2, 2, 4]);
        equal((await call(image, 'resample', {shape: [1, 1, 4]})).tensor, [[[1, 1.5, 2.5, 3]]]);

        const transform = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1]];
        equal((await call(image, 'resample', {transform})).tensor, [[[3, 0]]]);
        const field = gt.image([[[[0, 0, 1], [0, 0, -2]]]], {like: image});
        equal((await call(image, 'resample', {like: image, transform: field})).tensor, [[[2, 1]]]);
        await rejects(call(image, 'resample', {spacing: 1, like: image}), /exactly one/);
    },

    async comparison(on, call) {
        const values = on([1, 5, NaN, 9]);
        const mask = await call(gt, 'compare', values, '>', 4);
        equal(mask, [false, true, false, true]);
        equal(await call(gt, 'compare', on([[1, 5]]), '<', [2, 3], {dtype: 'uint8'}), [[255, 0]]);
        equal(await call(gt, 'compare', on([2n ** 60n]), '<', 2n ** 60n + 1n), [true]);
        equal(await call(gt, 'compare', on(Float32Array.of(0.1)), '==', 0.1), [true]);

        const low = await call(gt, 'inRange', values, 1, 5);
        equal(await call(gt, 'and', mask, low), [false, true, false, false]);
        equal(await call(gt, 'or', mask, low), [true, true, false, true]);
        equal(await call(gt, 'xor', mask, low), [true, false, false, true]);
        equal(await call(gt, 'not', mask), [true, false, true, false]);
        equal(await call(gt, 'countNonzero', mask), 2);
        equal(await call(gt, 'minMax', values), [1, 9]);
        equal(await call(gt, 'finiteRange', on([2, Infinity, 3])), [2, 3]);
        equal(await call(gt, 'histogram', values, {bins: 2}), [1n, 2n]);
        equal(await call(gt, 'window', values, 1, 6), [0, 204, 0, 255]);
        equal(await call(gt, 'window', values, 0, 9, {lut: Int8Array.of(3, 4)}), [3, 4, 3, 4]);
        await rejects(call(gt, 'compare', values, '=>', 1), /=>/);
    },

    async indexing(on, call) {
        const table = on([[1, 2, 3], [4, 5, 6]]);
        equal(await call(table, 'get', 1, '::-1'), [6, 5, 4]);
        equal(await call(table, 'get', '...', gt.slice(1), null), [[[2], [3]], [[5], [6]]]);
        equal(await call(table, 'get', [1, 0], Uint8Array.of(2, 0)), [6, 1]);
        equal(await call(table, 'get', gt.compare(table, '>', 4)), [5, 6]);
        equal(await call(gt, 'take', table, [1, -1], {fill: 7}), [[4, 5, 6], [7, 7, 7]]);

        await call(table, 'set', [':', ':-1'], 0);
        await call(gt, 'indexAdd', table, [0, [0, 0]], [1, 2]);
        await call(gt, 'put', table, [-1, 1], [[9, 9, 9], [0, 8, 1]], {reduce: 'max'});
        equal(table, [[3, 0, 3], [0, 8, 6]]);
        equal(await call(gt, 'nonzero', table.get(0)), [[0n], [2n]]);
        await rejects(call(table, 'get', 2), /index 2/);
        await rejects(call(table, 'get', 0.5), /integer/);
        await rejects(call(table, 'get', '1;2'), /'1;2'/);
    },

    async coordinates(on, call) {
        const keys = on([[7], [3], [7], [4]], 'int32');
        equal(await call(gt, 'hash', on([[0]], 'int32')), [0x2362f9de]);
        equal(await call(gt, 'unique', keys),
            {rows: [[7], [3], [4]], first: [0n, 1n, 3n], inverse: [0, 1, 0, 2]});

        const map = await call(gt, 'coordinateMap', keys);
        equal(await call(map, 'find', [[3], [5]]), [1, -1]);
        equal(await call(map, 'neighbors'), [[-1, -1, 1], [0, 1, 2], [-1, 2, -1]]);
        equal((await call(map, 'kernelMap', {offsets: [[1]], at: map})).inputs, [2]);
        equal((await call(map, 'stride', 4)).parents, [0, 1, 0]);
        equal((await call(map, 'expand')).size, 6);
        equal((await call(map, 'union', gt.coordinateMap([[9], [3]]))).rows, [3, 1]);
        equal(await call(map, 'interpolate', [0, 10, 20], [[3.5]]), [15]);
        equal(await call(map, 'splat', [4], [[3.25]]), [0, 3, 1]);
        equal(await call(map, 'insert', [[8], [7]]), [3, 0]);
        await call(map, 'erase', [[3]]);
        await call(map, 'prune', [true, false, true]);
        equal(map.coordinates, [[7], [8]]);

        const points = on([[0.5], [2.5], [1.5]]);
        const voxels = await call(gt, 'voxelize', points, 2, {features: [1, 2, 5]});
        equal([voxels.inverse, voxels.counts, voxels.features], [[0, 1, 0], [2, 1], [3, 2]]);
        equal(voxels.centers, [[1], [3]]);
        equal(await call(voxels, 'reduce', [1, 2, 5], {reduce: 'max'}), [5, 2]);
        equal(await call(voxels, 'interpolate', [0, 10], [[2]]), [5]);
    },

    files: (on, call) => inFolder(async folder => {
        const tensor = on([[1, 2, 3], [4, 5, 6]], 'uint8');
        await call(tensor, 'save', `${folder}/größe.npy`);
        equal(await call(gt, 'load', `${folder}/größe.npy`, {mmap: true}), tensor);

        const file = Gio.File.new_for_path(`${folder}/a.png`);
        await call(gt.image(tensor), 'save', file);
        equal((await call(gt, 'loadImage', file)).tensor, tensor);

        await call(gt.pointCloud(on([[1, 2, 3]]), {weight: [7]}), 'save', `${folder}/a.ply`);
        const cloud = await call(gt, 'loadPoints', `${folder}/a.ply`);
        equal([cloud.points, cloud.attributes], [[[1, 2, 3]], {weight: [7]}]);
        await rejects(call(gt, 'loadImage', `${folder}/missing.nii`), /missing\.nii/);
    }),
};

const tests = {};
for (const device of gt.devices()) {
    for (const suffix of ['', 'Async']) {
        const on = (data, dtype) => gt.tensor(data, {device, dtype});
        const call = async (object, name, ...args) => object[name + suffix](...args);
        for (const [name, test] of Object.entries(families))
            tests[`${name}${suffix} on ${device}`] = () => test(on, call);
    }
}
run(tests);

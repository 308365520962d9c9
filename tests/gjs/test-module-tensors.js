import GLib from 'gi://GLib';
import Gtensor from 'gi://Gtensor';

import * as gt from '../../bindings/gjs/gtensor.js';
import {equal, ok, run, throws} from './check.js';

const MIB = 2 ** 20;

function residentBytes() {
    const [, status] = GLib.file_get_contents('/proc/self/status');
    return 1024 * Number(/VmRSS:\s*(\d+)/.exec(new TextDecoder().decode(status))[1]);
}

run({
    'typed arrays go in and out on every device'() {
        const arrays = {
            int8: Int8Array.of(-128, 127),
            uint8: Uint8Array.of(0, 255),
            int16: Int16Array.of(-32768, 32767),
            uint16: Uint16Array.of(0, 65535),
            int32: Int32Array.of(-(2 ** 31), 2 ** 31 - 1),
            uint32: Uint32Array.of(0, 2 ** 32 - 1),
            int64: BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n),
            uint64: BigUint64Array.of(1n, 2n ** 64n - 1n),
            float32: Float32Array.of(0.1, NaN),
            float64: Float64Array.of(0.1, -Infinity),
        };
        for (const device of gt.devices()) {
            for (const [dtype, array] of Object.entries(arrays)) {
                const tensor = gt.tensor(array, {device});
                equal([tensor.dtype, tensor.shape, tensor.device], [dtype, [2], device]);
                ok(tensor.toTypedArray() instanceof array.constructor);
                equal(tensor.toTypedArray(), array);
            }
        }
        equal(gt.tensor(Int16Array.of(1, 2, 3, 4, 5).subarray(1), {shape: [2, -1]}),
            [[2, 3], [4, 5]]);
        equal(gt.tensor([0.5, 2], {dtype: 'float16'}).toTypedArray(), [0.5, 2]);
        equal(gt.tensor(new Float32Array(0)).toArray(), []);
    },

    'arrays are copied both ways'() {
        const array = Uint8Array.of(1, 2), tensor = gt.tensor(array);
        array[0] = 9;
        tensor.toTypedArray()[1] = 9;
        equal(tensor, [1, 2]);
    },

    'lists keep their scalars exactly'() {
        const cases = [
            [[[1, 2.5], [3, 4]], 'float64'],
            [[true, false], 'bool'],
            [[2n ** 53n + 1n, -1n], 'int64'],
            [[2n ** 63n], 'uint64'],
            [7, 'float64'],
            [[[], []], 'float64'],
        ];
        for (const [data, dtype] of cases)
            equal([gt.tensor(data), gt.tensor(data).dtype], [data, dtype]);
    },

    'bad input is named'() {
        throws(() => gt.tensor([[1, 2], [3]]), /shape \[2, 2\]/);
        throws(() => gt.tensor([1, [2]]), /shape/);
        throws(() => gt.tensor(['1']), /string/);
        throws(() => gt.tensor([2n ** 64n]), /neither/);
        throws(() => gt.tensor([1], {dtype: 'complex'}), /float32.*'complex'/);
        throws(() => gt.tensor([1], {dytpe: 'int8'}), /no option 'dytpe'/);
        throws(() => gt.zeros([1.5]), /shape must be an integer/);
        const error = throws(() => gt.zeros(2, {device: 'tpu'}), /tpu/);
        ok(error instanceof Gtensor.Error);
    },

    'views share memory'() {
        const tensor = gt.tensor([[1, 2, 3], [4, 5, 6]]);
        equal(tensor.transpose(), [[1, 4], [2, 5], [3, 6]]);
        equal(tensor.slice(1, 1), [[2, 3], [5, 6]]);
        equal(tensor.slice(1, 1, undefined, -1), [[2, 1], [5, 4]]);
        equal(tensor.select(0, -1).broadcastTo([2, 3]), [[4, 5, 6], [4, 5, 6]]);
        tensor.select(1, 0).assign(0);
        equal(tensor, [[0, 2, 3], [0, 5, 6]]);
    },

    'a tensor is text but not a number'() {
        const tensor = gt.tensor([[1, 0.1], [3, 4]], {dtype: 'float32'});
        equal(`${tensor}`, 'Tensor(float32, [2, 2], cpu)\n[[1, 0.1],\n [3, 4]]');
        equal(`${gt.zeros(1e6, {dtype: 'int8'})}`,
            'Tensor(int8, [1000000], cpu) [0, 0, 0, ..., 0, 0, 0]');
        for (const use of [t => t + 1, t => t * 2, t => t > 0, Number])
            throws(() => use(tensor), /not a number/);
        throws(() => tensor.item(), /not one element/);
        equal(tensor.select(0, 1).select(0, 1).item(), 4);
    },

    'release frees at once, and later use is an error'() {
        const tensor = gt.zeros(MIB, {dtype: 'uint8'}), before = gt.liveBytes();
        tensor.release();
        tensor.release();
        ok(gt.liveBytes() <= before - MIB);
        throws(() => tensor.copy(), /released/);
        equal(`${tensor}`, 'Tensor(uint8, [1048576], cpu) released');
    },

    'tidy releases all but what is returned, kept or older'() {
        const older = gt.tensor([1, 2]), out = gt.zeros(2, {dtype: 'bool'}), made = {};
        const result = gt.tidy(() => {
            made.dropped = older.copy();
            made.kept = gt.keep(older.copy());
            made.inner = gt.tidy(() => older.copy());
            made.image = gt.image(older.reshape([1, 2]));
            made.spline = gt.prefilter(older);
            gt.compare(older, '>', 1, {out});
            return {list: [made.inner.reshape([2, 1])], image: gt.image([[3]])};
        });
        equal([older, out, made.kept], [[1, 2], [false, true], [1, 2]]);
        equal([result.list, result.image.tensor], [[[[1], [2]]], [[3]]]);
        ok([made.dropped, made.inner, made.image.tensor].every(tensor => tensor.is_released()));
        throws(() => made.spline.coefficients(), /released/);

        throws(() => gt.tidy(() => (made.failed = older.copy()).reshape(3)), /shape/);
        ok(made.failed.is_released());
    },

    'tidy releases maps, voxels and point clouds'() {
        const points = gt.tensor([[0.5, 0, 0], [1.5, 0, 0]]), made = {};
        const make = () => ({
            map: gt.coordinateMap([[1], [2]]).stride(2).map,
            voxels: gt.voxelize(points, 1, {features: points, labels: [3, 4]}),
            cloud: gt.pointCloud(points, {weight: [7, 8]}),
        });
        const before = gt.liveBytes();
        gt.tidy(() => void Object.assign(made, make()));
        ok(gt.liveBytes() <= before);
        throws(() => made.map.find([[1]]), /released/);
        throws(() => made.voxels.centers, /released/);
        throws(() => made.cloud.attributes.weight.copy(), /released/);

        const {map, voxels, cloud} = gt.tidy(make);
        equal([map.coordinates, voxels.labels, cloud.points], [[[0], [1]], [3, 4], points]);
        equal(gt.tidy(() => make().voxels.map).find([[1, 0, 0]]), [1]);
        voxels.release();
        throws(() => voxels.counts, /released/);
    },

    'a hundred results of 64 MiB in tidy keep memory flat'() {
        const live = gt.liveBytes(), resident = residentBytes();
        const source = gt.zeros(64 * MIB, {dtype: 'uint8'});
        // The sanitizer takes a tenth of a second to map and poison each.
        const results = GLib.getenv('LD_PRELOAD')?.includes('asan') ? 20 : 100;
        for (let i = 0; i < results; i++) {
            gt.tidy(() => equal(gt.compare(source, '>', i).size, 64 * MIB));
            ok(gt.liveBytes() <= live + 65 * MIB);
        }
        ok(residentBytes() < resident + 300 * MIB);
        source.release();
    },

    'typed arrays of large tensors are collected'() {
        const resident = residentBytes(), source = gt.zeros(4 * MIB);
        for (let i = 0; i < 60; i++)
            gt.tidy(() => void gt.tensor(source.toTypedArray()));
        ok(residentBytes() < resident + 600 * MIB, `${(residentBytes() - resident) / MIB} MiB`);
    },
});

import Gio from 'gi://Gio';
import Gtensor from 'gi://Gtensor';

import * as gt from '../../bindings/gjs/gtensor.js';
import {equal, ok, rejects, run, throws} from './check.js';

const TILT = [[0.1, 0.01, 0, 0], [0, 0.1, 0.01, 0], [0.01, 0, 0.1, 0]];

function warp(side, controls) {
    const options = {shape: [side, side, side], order: 7, dtype: 'uint8', ...controls};
    return gt.tidy(() => gt.warpAffineAsync(gt.zeros([32, 32, 32]), TILT, options));
}

async function isCancelled(promise) {
    const error = await rejects(promise, /./);
    ok(error.matches(Gio.IOErrorEnum, Gio.IOErrorEnum.CANCELLED), error.message);
}

run({
    async 'progress rises, and arrives before the result'() {
        const fractions = [];
        const result = await warp(64, {onProgress: fraction => fractions.push(fraction)});
        equal(result.shape, [64, 64, 64]);
        ok(fractions.length > 1 && fractions.every(fraction => fraction > 0 && fraction <= 1));
        equal(fractions, [...fractions].sort((a, b) => a - b));
    },

    async 'a running call stops early and frees its memory'() {
        const cancellable = new Gio.Cancellable(), before = gt.liveBytes();
        let furthest = 0;
        await isCancelled(warp(256, {
            cancellable,
            onProgress(fraction) {
                furthest = fraction;
                cancellable.cancel();
            },
        }));
        ok(furthest > 0 && furthest < 0.9);
        ok(gt.liveBytes() <= before + 1024);
    },

    async 'a waiting call is cancelled without waiting for its turn'() {
        const first = new Gio.Cancellable(), second = new Gio.Cancellable();
        const target = gt.tensor([1]), running = warp(256, {cancellable: first});
        const waiting = target.assignAsync(2, {cancellable: second});
        second.cancel();
        await isCancelled(waiting);
        first.cancel();
        await isCancelled(running);
        equal(await target.copyAsync(), [1]);
    },

    async 'calls on a device run in order'() {
        const tensor = gt.tensor([0]);
        const copies = [1, 2, 3].map(value => {
            tensor.assignAsync(value);
            return tensor.copyAsync();
        });
        equal(await Promise.all(copies), [[1], [2], [3]]);
    },

    async 'tidy waits for a promise'() {
        let input;
        equal(await gt.tidy(() => gt.resizeAsync(input = gt.tensor([4, 4]), [3])), [4, 4, 4]);
        ok(input.is_released());
    },

    async 'a call checks its name and arguments'() {
        throws(() => Gtensor.Call.new('tensor_fly'), /'tensor_fly'/);

        const call = Gtensor.Call.new('tensor_astype');
        const start = () => new Promise(resolve => call.run_async(null, (_, r) => resolve(r)))
            .then(result => call.run_finish(result));
        throws(() => call.add_object(null), /self.*null/);
        throws(() => call.add_object(new Gtensor.Hasher()), /GtensorHasher/);
        throws(() => call.add_numbers([1]), /array/);
        call.add_object(gt.tensor([1.5]));
        await rejects(start(), /lacks the argument dtype/);
        throws(() => call.add_text('int8'), /text/);
        throws(() => call.add_number(99), /dtype cannot be 99/);
        call.add_number(Gtensor.Dtype.INT8);
        throws(() => call.add_number(1), /no more/);
        await start();
        equal([call.get_n_results(), call.get_result(0)], [1, [1]]);
        await rejects(start(), /only once/);
    },
});

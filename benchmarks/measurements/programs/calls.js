// See ../languages.py.

import GLib from 'gi://GLib';

import * as gt from '../../../bindings/gjs/gtensor.js';

const CALLS = 2000;
const ROUNDS = 5;

function microseconds(call) {
    const start = GLib.get_monotonic_time();
    for (let i = 0; i < CALLS; i++)
        call().release();
    return (GLib.get_monotonic_time() - start) / CALLS;
}

function timeTinyCalls(device) {
    const image = gt.zeros([8, 8], {device});
    const rows = gt.zeros([2], {dtype: 'int64', device});
    const grid = gt.zeros([4, 2], {device});
    const calls = [
        () => gt.compare(image, '>', 0.5), () => gt.take(image, rows), () => gt.pull(image, grid),
    ];

    for (const call of calls)
        print(Math.min(...Array.from({length: ROUNDS}, () => microseconds(call))).toFixed(1));
}

if (ARGV.length === 2)
    gt.loadImage(ARGV[0]).resample({spacing: 0.7, order: 3}).save(ARGV[1]);
else
    timeTinyCalls(ARGV[0]);

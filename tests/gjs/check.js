// What the GJS tests share.

import GLib from 'gi://GLib';
import System from 'system';

import * as gt from '../../bindings/gjs/gtensor.js';

function show(value) {
    return JSON.stringify(value, (_, part) => {
        if (part instanceof gt.Tensor)
            return part.toArray();
        if (ArrayBuffer.isView(part))
            return Array.from(part);
        if (typeof part === 'number' && !Number.isFinite(part))
            return String(part);
        return typeof part === 'bigint' ? `${part}n` : part;
    });
}

/** Tensors and typed arrays compare as lists. */
export function equal(actual, expected) {
    if (show(actual) !== show(expected))
        throw new Error(`got ${show(actual)}, expected ${show(expected)}`.slice(0, 2000));
}

export function ok(condition, message = 'a check failed') {
    if (!condition)
        throw new Error(message);
}

export function close(actual, expected, tolerance = 1e-9) {
    const [ours, theirs] = [actual, expected].map(data => gt.tensor(data).toTypedArray());
    equal(ours.length, theirs.length);
    const wrong = ours.findIndex((value, i) => !(Math.abs(value - theirs[i]) <= tolerance));
    ok(wrong < 0, `element ${wrong} is ${ours[wrong]}, expected ${theirs[wrong]}`);
}

function checkError(error, pattern) {
    ok(pattern.test(error.message), `'${error.message}' does not match ${pattern}`);
    return error;
}

export function throws(action, pattern) {
    try {
        action();
    } catch (error) {
        return checkError(error, pattern);
    }
    throw new Error(`expected an error that matches ${pattern}`);
}

export function rejects(promise, pattern) {
    return promise.then(
        () => ok(false, `expected an error that matches ${pattern}`),
        error => checkError(error, pattern));
}

/** Calls `use` with an empty folder, which is removed afterwards. */
export async function inFolder(use) {
    const folder = GLib.dir_make_tmp('gtensor-XXXXXX');
    try {
        await use(folder);
    } finally {
        GLib.spawn_sync(null, ['rm', '-r', folder], null, GLib.SpawnFlags.SEARCH_PATH, null);
    }
}

/** Runs the tests, which may be asynchronous, in a main loop, and exits. */
export function run(tests) {
    const loop = new GLib.MainLoop(null, false);
    const chosen = Object.entries(tests).filter(([name]) => !ARGV[0] || name.includes(ARGV[0]));
    let failures = 0;

    GLib.idle_add(GLib.PRIORITY_DEFAULT, () => void (async () => {
        for (const [name, test] of chosen) {
            try {
                await test();
            } catch (error) {
                failures++;
                printerr(`FAILED ${name}: ${error}\n${error.stack}`);
            }
        }
        loop.quit();
    })());
    loop.run();
    System.exit(failures ? 1 : 0);
}

// Each operation is described once, and runs either at once or on a device's worker thread.

import Gtensor from 'gi://Gtensor?version=1.0';

import {callIntrospected, extend, isPlainObject} from './library.js';
import {tidy, track} from './memory.js';

/** A call of a method, or of a class's function, with arguments as the typelib takes them. */
export function step(target, method, args, finish = result => result) {
    return {target, method, args, finish};
}

function runNow({target, method, args, finish}) {
    const result = callIntrospected(target, method, args);
    for (const part of Array.isArray(result) ? result : [result]) {
        if (!args.includes(part))
            track(part);
    }
    return finish(result);
}

function addArgument(call, value) {
    if (Array.isArray(value))
        call.add_numbers(value);
    else if (typeof value === 'string')
        call.add_text(value);
    else if (typeof value === 'object')
        call.add_object(value);
    else
        call.add_number(Number(value));
}

function makeCall({target, method, args}) {
    const isClass = typeof target === 'function';
    const typeName = (isClass ? target : target.constructor).$gtype.name.slice('Gtensor'.length);
    const prefix = typeName.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    const call = Gtensor.Call.new(`${prefix}_${method}`);

    (isClass ? args : [target, ...args]).forEach(value => addArgument(call, value));
    return call;
}

function runLater(description, {cancellable = null, onProgress}) {
    const call = makeCall(description);
    if (onProgress)
        call.connect('progress', (_, fraction) => onProgress(fraction));

    return new Promise(resolve => {
        call.run_async(cancellable, (_, outcome) => resolve(outcome));
    }).then(outcome => {
        call.run_finish(outcome);
        const results = Array.from({length: call.get_n_results()}, (_, i) => call.get_result(i));
        return description.finish(results.length > 1 ? results : results[0]);
    });
}

/** Takes `cancellable` and `onProgress` out of an option object at the end of the arguments. */
function splitControls(args) {
    if (!isPlainObject(args[args.length - 1]))
        return [args, {}];
    const {cancellable, onProgress, ...options} = args[args.length - 1];
    const rest = Object.keys(options).length > 0 ? [options] : [];
    return [[...args.slice(0, -1), ...rest], {cancellable, onProgress}];
}

/** Makes a function and its asynchronous twin from one that turns arguments into a `step`. */
export function operation(describe) {
    function now(...args) {
        return tidy(() => runNow(describe.apply(this, args)));
    }
    async function later(...given) {
        const [args, controls] = splitControls(given);
        return tidy(() => runLater(describe.apply(this, args), controls));
    }
    return [now, later];
}

/** Gives a class the methods `name` and `nameAsync` for each description. */
export function addOperations(type, descriptions) {
    for (const [name, describe] of Object.entries(descriptions)) {
        const [now, later] = operation(describe);
        extend(type, {[name]: now, [`${name}Async`]: later});
    }
}

/** A `finish` for methods that only say that all went well. */
export function nothing() {}

/** A `finish` that gives several results their names. */
export function named(...names) {
    return results => Object.fromEntries(names.map((name, i) => [name, results[i]]));
}

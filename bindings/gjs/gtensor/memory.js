// The garbage collector does not see the memory of tensors, so scopes release it.

import Gtensor from 'gi://Gtensor?version=1.0';

import {isPlainObject} from './library.js';

const scopes = [];

/** The tensors and splines in a value, looking into images, arrays and plain objects. */
function holdersIn(value, seen = new Set()) {
    if (value instanceof Gtensor.Tensor || value instanceof Gtensor.Spline)
        return [value];
    if (value instanceof Gtensor.Image)
        return [value.get_tensor()];
    if (seen.has(value) || !(Array.isArray(value) || isPlainObject(value)))
        return [];
    seen.add(value);
    return Object.values(value).flatMap(part => holdersIn(part, seen));
}

/** Gives a new value to the innermost scope, if there is one. */
export function track(value) {
    if (scopes.length > 0)
        holdersIn(value).forEach(holder => scopes[scopes.length - 1].add(holder));
    return value;
}

/** Exempts a value from every `tidy` that is running, and returns it. */
export function keep(value) {
    for (const holder of holdersIn(value))
        scopes.forEach(scope => scope.delete(holder));
    return value;
}

/** Releases what a scope made, but for what is in `result`, which it lists. */
function close(scope, result) {
    const survivors = holdersIn(result).filter(holder => scope.delete(holder));
    scope.forEach(holder => holder.release());
    return survivors;
}

/**
 * Runs `work`, and releases the tensors, images and splines that it made and does not return.
 * If it returns a promise, they last until that settles; those made after an `await` are not seen.
 */
export function tidy(work) {
    const scope = new Set();
    let result;

    scopes.push(scope);
    try {
        result = work();
    } finally {
        scopes.pop();
        if (!(result instanceof Promise))
            track(close(scope, result));
    }
    if (!(result instanceof Promise))
        return result;

    let outcome;
    return result.then(value => outcome = value).finally(() => close(scope, outcome));
}

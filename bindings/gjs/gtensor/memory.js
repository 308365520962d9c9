// The garbage collector does not see the memory of tensors, so scopes release it.

import Gtensor from 'gi://Gtensor?version=1.0';

import {extend, isPlainObject} from './library.js';

const scopes = [];

function partsOf(value) {
    if (value instanceof Gtensor.Image)
        return [value.get_tensor()];
    if (value instanceof Gtensor.PointCloud)
        return [value.points, value.attributes];
    if (value instanceof Gtensor.Voxels) {
        return [
            value.get_map(), value.get_inverse(), value.get_counts(), value.get_features(),
            value.get_labels(),
        ];
    }
    return Array.isArray(value) || isPlainObject(value) ? Object.values(value) : [];
}

function isHolder(value) {
    return value instanceof Gtensor.Tensor || value instanceof Gtensor.Spline ||
        value instanceof Gtensor.CoordinateMap;
}

/** The tensors, splines and maps that a value is, or is made of. */
function holdersIn(value, seen) {
    if (isHolder(value))
        return [value];
    if (!(value instanceof Object) || seen && seen.has(value))
        return [];
    const visited = (seen || new Set()).add(value);
    return partsOf(value).flatMap(part => holdersIn(part, visited));
}

for (const type of [Gtensor.Image, Gtensor.PointCloud, Gtensor.Voxels]) {
    extend(type, {
        release() {
            holdersIn(this).forEach(holder => holder.release());
        },
    });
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

/** Releases what a scope made, but for what is in `result`. That goes to the `heir`, if any. */
function close(scope, result, heir) {
    for (const holder of holdersIn(result)) {
        if (scope.delete(holder) && heir)
            heir.add(holder);
    }
    scope.forEach(holder => holder.release());
}

/**
 * Runs `work`, and releases all that the module made for it and that it does not return.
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
            close(scope, result, scopes[scopes.length - 1]);
    }
    if (!(result instanceof Promise))
        return result;

    let outcome;
    return result.then(value => outcome = value).finally(() => close(scope, outcome));
}

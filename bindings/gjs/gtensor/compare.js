// Masks, and the summaries and mappings that viewers need.

import Gtensor from 'gi://Gtensor?version=1.0';

import {asTensor, optional} from './convert.js';
import {asInteger, asNumber, refuseOthers, shared} from './library.js';
import {operation, step} from './operation.js';

function test(method, args, {out = null, ...settings} = {}) {
    return step(shared(Gtensor.Comparator, settings), method, [...args, out]);
}

/** The mask of `tensor symbol other`, where the symbol is one of == != < <= > >=. */
export const [compare, compareAsync] = operation((tensor, symbol, other, options) => {
    const [, comparison] = Gtensor.comparison_parse(symbol);
    return typeof other === 'number'
        ? test('compare_scalar', [asTensor(tensor), comparison, other], options)
        : test('compare', [asTensor(tensor), comparison, asTensor(other)], options);
});

export const [inRange, inRangeAsync] = operation((tensor, low, high, options) =>
    typeof low === 'number' && typeof high === 'number'
        ? test('in_range_scalar', [asTensor(tensor), low, high], options)
        : test('in_range', [asTensor(tensor), asTensor(low), asTensor(high)], options));

function combining(method) {
    return operation((mask, other, options) =>
        test(method, [asTensor(mask), asTensor(other)], options));
}

export const [and, andAsync] = combining('logical_and');
export const [or, orAsync] = combining('logical_or');
export const [xor, xorAsync] = combining('logical_xor');
export const [not, notAsync] = operation((mask, options) =>
    test('logical_not', [asTensor(mask)], options));

export const [countNonzero, countNonzeroAsync] = operation(tensor =>
    step(asTensor(tensor), 'count_nonzero', []));

/** [lowest, highest], passing over NaN. */
export const [minMax, minMaxAsync] = operation(tensor =>
    step(asTensor(tensor), 'min_max', [], pair => pair.toArray()));

/** [lowest, highest] of the finite elements, as numbers. */
export const [finiteRange, finiteRangeAsync] = operation(tensor =>
    step(asTensor(tensor), 'finite_range', [], results => results.slice(-2)));

export const [histogram, histogramAsync] = operation(
    (data, {bins = 256, range, out = null, ...others} = {}) => {
        refuseOthers(others);
        const tensor = asTensor(data);
        const [low, high] = range || finiteRange(tensor);
        const args = [asInteger('bins', bins), asNumber('low', low), asNumber('high', high), out];
        return step(tensor, 'histogram', args);
    });

export const [window, windowAsync] = operation(
    (tensor, low, high, {lut, out = null, ...others} = {}) => {
        refuseOthers(others);
        const args = [asNumber('low', low), asNumber('high', high), optional(lut), out];
        return step(asTensor(tensor), 'window', args);
    });

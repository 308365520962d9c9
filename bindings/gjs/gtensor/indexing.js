// Getting and setting by index, by NumPy's rules.

import Gtensor from 'gi://Gtensor?version=1.0';

import {asIntegerTensor, asTensor} from './convert.js';
import {
    asInteger, asIntegers, asNumber, configured, member, refuseOthers, valueError,
} from './library.js';
import {addOperations, nothing, operation, step} from './operation.js';

const FAR = Number.MAX_SAFE_INTEGER;

const idleIndexers = [];

class Slice {
    constructor(start, stop, stride) {
        const [first, last] = stride < 0 ? [-1, -FAR] : [0, FAR];
        const parts = [start === null ? first : start, stop === null ? last : stop, stride];
        this.parts = asIntegers('a slice', parts);
    }
}

/** The term `start:stop:step` of an index. An end that is null is open. */
export function slice(start = null, stop = null, stride = 1) {
    return new Slice(start, stop, stride);
}

function parseSlice(text) {
    if (!/^(-?\d+)?:(-?\d+)?(:(-?\d+)?)?$/.test(text))
        throw valueError(`'${text}' is neither '...' nor a slice such as '1:-1' or '::2'`);
    return slice(...text.split(':').map(part => part ? Number(part) : undefined));
}

function appendTerm(indexer, term) {
    if (term === null)
        indexer.append_new_axis();
    else if (term === '...')
        indexer.append_ellipsis();
    else if (typeof term === 'string')
        appendTerm(indexer, parseSlice(term));
    else if (term instanceof Slice)
        indexer.append_slice(...term.parts);
    else if (typeof term === 'number' || typeof term === 'bigint')
        indexer.append_integer(asInteger('an index', term));
    else
        indexer.append_tensor(asIntegerTensor(term));
}

/** A step of an indexer that `build` gives its terms. One without settings is used again. */
function indexing(settings, build, method, args, finish = result => result) {
    const isPlain = Object.keys(settings).length === 0;
    const indexer = isPlain && idleIndexers.pop() || configured(Gtensor.Indexer, settings);

    build(indexer);
    return step(indexer, method, args, result => {
        indexer.clear();
        if (isPlain)
            idleIndexers.push(indexer);
        return finish(result);
    });
}

function byTerms(terms) {
    if (!Array.isArray(terms))
        throw new TypeError('an index is a list with a term for each axis, such as [0, \':\']');
    return indexer => terms.forEach(term => appendTerm(indexer, term));
}

function byRows(rows, fill) {
    return indexer => indexer.append_rows(asIntegerTensor(rows), asNumber('fill', fill));
}

addOperations(Gtensor.Tensor, {
    /** A term is an integer, a slice, '...', null for a new axis, or indices or a mask. */
    get(...terms) {
        return indexing({}, byTerms(terms), 'get', [this, null]);
    },

    set(terms, values) {
        return indexing({}, byTerms(terms), 'set', [this, asTensor(values)], nothing);
    },
});

/** Adds to `tensor.get(...terms)` in place, all the values where an index repeats. */
export const [indexAdd, indexAddAsync] = operation((tensor, terms, values, settings = {}) =>
    indexing(settings, byTerms(terms), 'add', [tensor, asTensor(values)], nothing));

/** `tensor.get(rows)`, but a row number of -1 gives `fill`. */
export const [take, takeAsync] = operation((tensor, rows, {fill = 0, out = null, ...rest} = {}) =>
    indexing(rest, byRows(rows, fill), 'get', [asTensor(tensor), out]));

/** Combines values into the rows in place, skipping row numbers of -1. */
export const [put, putAsync] = operation((tensor, rows, values, {reduce = 'set', ...rest} = {}) => {
    const reduction = member(Gtensor.Reduce, 'reduce', reduce === 'add' ? 'sum' : reduce);
    const args = [tensor, asTensor(values), reduction];
    return indexing(rest, byRows(rows, 0), 'put', args, nothing);
});

export const [nonzero, nonzeroAsync] = operation((tensor, {out = null, ...others} = {}) => {
    refuseOthers(others);
    return step(asTensor(tensor), 'nonzero', [out]);
});

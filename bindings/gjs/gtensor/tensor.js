// What the module adds to Gtensor.Tensor.

import Gtensor from 'gi://Gtensor?version=1.0';

import {TYPED_ARRAYS, asTensor} from './convert.js';
import {asDevice, asDtype, asInteger, asIntegers, extend, valueError} from './library.js';
import {tidy} from './memory.js';
import {addOperations, nothing, step} from './operation.js';

const MOST_ELEMENTS_SHOWN = 100;
const EDGE_ITEMS = 3;

function nest(scalars, [length, ...rest], start = 0) {
    if (length === undefined)
        return scalars[start];
    const stride = rest.reduce((a, b) => a * b, 1);
    return Array.from({length}, (_, i) => nest(scalars, rest, start + i * stride));
}

function showScalar(tensor) {
    const isNarrow = tensor.dtype === 'float32' || tensor.dtype === 'float16';
    return String(isNarrow ? Number(tensor.item().toPrecision(7)) : tensor.item());
}

/** Shows the first and last `edge` items of each axis. */
function showElements(tensor, edge, indent) {
    if (tensor.rank === 0)
        return showScalar(tensor);

    const [length] = tensor.shape, items = [];
    for (let i = 0; i < length; i++) {
        if (i === edge && length > 2 * edge) {
            items.push('...');
            i = length - edge;
        }
        items.push(showElements(tensor.select(0, i), edge, `${indent} `));
    }
    return `[${items.join(tensor.rank > 1 ? `,\n${indent} ` : ', ')}]`;
}

extend(Gtensor.Tensor, {
    get shape() {
        return this.get_shape();
    },

    get rank() {
        return this.get_rank();
    },

    get size() {
        return this.get_size();
    },

    get dtype() {
        return Gtensor.dtype_get_name(this.get_dtype());
    },

    get device() {
        return this.get_device().get_name();
    },

    /** A copy of the elements, in row-major order. Float16 is widened, and bool is 0 or 1. */
    toTypedArray() {
        if (this.dtype === 'float16')
            return tidy(() => this.astype('float32').toTypedArray());
        // Copying puts the memory where the garbage collector counts it.
        const bytes = this.to_bytes().toArray().slice();
        return new TYPED_ARRAYS[this.dtype](bytes.buffer);
    },

    /** Nested lists of numbers, BigInts for 64-bit integers, or booleans. */
    toArray() {
        const scalars = this.toTypedArray();
        return nest(this.dtype === 'bool' ? Array.from(scalars, Boolean) : scalars, this.shape);
    },

    /** The only element. */
    item() {
        if (this.size !== 1)
            throw valueError(`a tensor of shape [${this.shape.join(', ')}] is not one element`);
        return tidy(() => this.reshape([]).toArray());
    },

    toString() {
        const heading = `Tensor(${this.dtype}, [${this.shape.join(', ')}], ${this.device})`;
        if (this.is_released())
            return `${heading} released`;
        if (this.size === 0)
            return `${heading} []`;
        const fewest = this.rank > 3 ? 1 : EDGE_ITEMS;
        const edge = this.size > MOST_ELEMENTS_SHOWN ? fewest : Infinity;
        return `${heading}${this.rank > 1 ? '\n' : ' '}${tidy(() => showElements(this, edge, ''))}`;
    },

    [Symbol.toPrimitive](hint) {
        if (hint !== 'string')
            throw new TypeError('a tensor is not a number: use item(), compare() or toString()');
        return this.toString();
    },
});

addOperations(Gtensor.Tensor, {
    copy() {
        return step(this, 'copy', []);
    },

    astype(dtype) {
        return step(this, 'astype', [asDtype(dtype)]);
    },

    to(device) {
        return step(this, 'to', [asDevice(device)]);
    },

    assign(values) {
        return step(this, 'assign', [asTensor(values)], nothing);
    },

    reshape(shape) {
        return step(this, 'reshape', [asIntegers('shape', shape)]);
    },

    transpose(axes = []) {
        return step(this, 'transpose', [asIntegers('axes', axes || [])]);
    },

    broadcastTo(shape) {
        return step(this, 'broadcast_to', [asIntegers('shape', shape)]);
    },

    select(axis, index) {
        return step(this, 'select', [asInteger('axis', axis), asInteger('index', index)]);
    },

    slice(axis, start, stop, stride = 1) {
        const end = stop === undefined ? (stride < 0 ? -1 : 1) * Number.MAX_SAFE_INTEGER : stop;
        return step(this, 'slice', asIntegers('a slice', [axis, start, end, stride]));
    },
});

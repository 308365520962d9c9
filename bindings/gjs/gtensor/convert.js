// Between JavaScript's values and tensors.

import Gtensor from 'gi://Gtensor?version=1.0';

import {asDevice, asDtype, asIntegers, refuseOthers, valueError} from './library.js';
import {tidy, track} from './memory.js';

export const TYPED_ARRAYS = {
    int8: Int8Array,
    uint8: Uint8Array,
    int16: Int16Array,
    uint16: Uint16Array,
    int32: Int32Array,
    uint32: Uint32Array,
    int64: BigInt64Array,
    uint64: BigUint64Array,
    float32: Float32Array,
    float64: Float64Array,
    bool: Uint8Array,
};

function fromTypedArray(array, shape, dtype) {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    return track(Gtensor.Tensor.new_from_bytes(bytes, asDtype(dtype), shape));
}

function dtypeOf(array) {
    const type = array instanceof Uint8ClampedArray ? Uint8Array : array.constructor;
    const dtype = Object.keys(TYPED_ARRAYS).find(name => TYPED_ARRAYS[name] === type);
    if (!dtype)
        throw new TypeError(`cannot make a tensor of a ${type.name}`);
    return dtype;
}

function isList(value) {
    return Array.isArray(value) || ArrayBuffer.isView(value);
}

/** The shape of nested lists, and their scalars in row-major order. */
function flatten(data) {
    const shape = [], scalars = [];
    for (let part = data; isList(part) && shape.length <= Gtensor.MAX_RANK; part = part[0])
        shape.push(part.length);

    (function visit(part, axis) {
        if (isList(part) ? part.length !== shape[axis] : axis < shape.length)
            throw valueError(`the lists do not all have the shape [${shape.join(', ')}]`);
        if (isList(part)) {
            for (const item of part)
                visit(item, axis + 1);
        } else if (['number', 'bigint', 'boolean'].includes(typeof part)) {
            scalars.push(part);
        } else {
            throw new TypeError(`cannot make a tensor of ${typeof part} values such as ${part}`);
        }
    })(data, 0);
    return [shape, scalars];
}

/** The dtype that holds all the scalars exactly. */
function chooseDtype(scalars, preferIntegers) {
    if (scalars.length > 0 && scalars.every(scalar => typeof scalar === 'boolean'))
        return 'bool';
    if (scalars.some(scalar => typeof scalar === 'bigint')) {
        if (scalars.every(scalar => scalar >= -(2 ** 63) && scalar < 2 ** 63))
            return 'int64';
        if (scalars.every(scalar => scalar >= 0 && scalar < 2 ** 64))
            return 'uint64';
        throw valueError('the integers fit neither int64 nor uint64');
    }
    if (preferIntegers && scalars.every(Number.isSafeInteger))
        return scalars.every(scalar => scalar === (scalar | 0)) ? 'int32' : 'int64';
    return 'float64';
}

/** A tensor for anything that can stand for one. Only tensors and images are not copied. */
export function asTensor(data, preferIntegers = false) {
    if (data instanceof Gtensor.Tensor)
        return data;
    if (data instanceof Gtensor.Image)
        return data.get_tensor();
    if (ArrayBuffer.isView(data))
        return fromTypedArray(data, [data.length], dtypeOf(data));

    const [shape, scalars] = flatten(data);
    const dtype = chooseDtype(scalars, preferIntegers);
    const array = TYPED_ARRAYS[dtype].from(scalars, dtype.endsWith('int64') ? BigInt : Number);
    return fromTypedArray(array, shape, dtype);
}

/** The same where whole numbers are meant as integers, as in indices and coordinates. */
export function asIntegerTensor(data) {
    return asTensor(data, true);
}

export function optional(data, convert = asTensor) {
    return data === undefined || data === null ? null : convert(data);
}

/** A tensor of a typed array, nested lists or a scalar, which are copied; or a view of a tensor. */
export function tensor(data, {shape, dtype, device, ...others} = {}) {
    refuseOthers(others);
    return tidy(() => {
        let result = asTensor(data);
        result = result.reshape(shape === undefined ? result.shape : shape);
        if (dtype !== undefined && dtype !== result.dtype)
            result = result.astype(dtype);
        return device === undefined ? result : result.to(device);
    });
}

export function zeros(shape, {dtype = 'float32', device = 'cpu', ...others} = {}) {
    refuseOthers(others);
    return track(Gtensor.Tensor.new(asDtype(dtype), asIntegers('shape', shape), asDevice(device)));
}

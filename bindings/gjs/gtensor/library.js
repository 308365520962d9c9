// Names, numbers and option objects on their way into the library.

import GLib from 'gi://GLib';
import Gtensor from 'gi://Gtensor?version=1.0';

const MOST_SHARED = 256;

const introspected = new Map();
const members = new Map();
const operators = new Map();

/** Adds methods and getters to one of the library's classes. */
export function extend(type, members) {
    const replaced = introspected.get(type.prototype) || new Map();
    introspected.set(type.prototype, replaced);

    for (const name of Reflect.ownKeys(members)) {
        const descriptor = Object.getOwnPropertyDescriptor(members, name);
        if (descriptor.get) {
            Object.defineProperty(type.prototype, name, descriptor);
        } else {
            replaced.set(name, type.prototype[name]);
            type.prototype[name] = descriptor.value;
        }
    }
}

/** Calls a method as the typelib has it, even if `extend` has replaced it. */
export function callIntrospected(target, name, args) {
    const replaced = introspected.get(Object.getPrototypeOf(target));
    return (replaced && replaced.get(name) || target[name]).apply(target, args);
}

export function valueError(message) {
    return new GLib.Error(Gtensor.Error, Gtensor.Error.VALUE, message);
}

export function isPlainObject(value) {
    return value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
}

/** The member of an enumeration that a name such as 'float32' stands for. */
export function member(enumeration, what, choice) {
    if (!members.has(enumeration)) {
        const all = Object.entries(enumeration).filter(([, value]) => typeof value === 'number');
        members.set(enumeration, new Map(all.map(([name, value]) => [name.toLowerCase(), value])));
    }

    const byName = members.get(enumeration);
    if (byName.has(choice))
        return byName.get(choice);
    if ([...byName.values()].includes(choice))
        return choice;
    throw valueError(`${what} must be one of ${[...byName.keys()].join(', ')}, not '${choice}'`);
}

export function asDtype(dtype) {
    return member(Gtensor.Dtype, 'dtype', dtype);
}

export function asDevice(device) {
    return device instanceof Gtensor.Device ? device : Gtensor.Device.lookup(device);
}

/** GJS would turn undefined into NaN, and null into 0. */
export function asNumber(what, value) {
    if (typeof value !== 'number')
        throw new TypeError(`${what} must be a number, not ${value}`);
    return value;
}

/** GJS would cut off a fraction. */
export function asInteger(what, value) {
    const number = typeof value === 'bigint' ? Number(value) : value;
    if (!Number.isSafeInteger(number))
        throw new TypeError(`${what} must be an integer, not ${value}`);
    return number;
}

/** A list from a list, or from one value. */
export function asList(values) {
    return Array.isArray(values) || ArrayBuffer.isView(values) ? Array.from(values) : [values];
}

export function asIntegers(what, values) {
    return asList(values).map(value => asInteger(what, value));
}

export function refuseOthers(options) {
    for (const name of Object.keys(options))
        throw new TypeError(`there is no option '${name}'`);
}

/** An operator with these settings, which it checks itself. */
export function configured(type, settings) {
    const operator = new type();
    for (const [name, value] of Object.entries(settings)) {
        if (value !== undefined)
            operator.configure(name.replace(/[A-Z]/g, '-$&').toLowerCase(), String(value));
    }
    return operator;
}

/** The same for an operator that calls do not change. Making one costs more than a small call. */
export function shared(type, settings) {
    let key = '';
    for (const name in settings)
        key += `${name}=${settings[name]}\n`;

    if (!operators.has(type) || operators.get(type).size > MOST_SHARED)
        operators.set(type, new Map());
    const known = operators.get(type);
    if (!known.has(key))
        known.set(key, configured(type, settings));
    return known.get(key);
}

/** The names of the devices: 'cpu', and then any GPUs. */
export function devices() {
    return Gtensor.Device.list().map(device => device.get_name());
}

/** The bytes that tensors now hold on a device. */
export function liveBytes(device = 'cpu') {
    return asDevice(device).get_live_bytes();
}

export function setNumThreads(threads) {
    Gtensor.Device.get_cpu().set_num_threads(asInteger('threads', threads));
}

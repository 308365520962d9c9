// Coordinate hashing: distinct rows, coordinate maps and voxels.

import Gtensor from 'gi://Gtensor?version=1.0';

import {asIntegerTensor, asTensor, optional} from './convert.js';
import {
    asDevice, asDtype, asIntegers, asList, asNumber, configured, extend, member, refuseOthers,
    valueError,
} from './library.js';
import {track} from './memory.js';
import {addOperations, named, operation, step} from './operation.js';

export const [hash, hashAsync] = operation((coordinates, {out = null, ...settings} = {}) =>
    step(configured(Gtensor.Hasher, settings), 'hash', [asIntegerTensor(coordinates), out]));

export const [unique, uniqueAsync] = operation(coordinates => {
    const finish = named('rows', 'first', 'inverse');
    return step(Gtensor.Hasher.new(), 'unique', [asIntegerTensor(coordinates)], finish);
});

/** The map of the distinct rows of (N, W) integers. */
export const [coordinateMap, coordinateMapAsync] = operation(
    (coordinates, {batched = false, ...others} = {}) => {
        refuseOthers(others);
        const args = [asIntegerTensor(coordinates), batched];
        return step(Gtensor.CoordinateMap, 'new_from_coordinates', args);
    });

export const [voxelize, voxelizeAsync] = operation(
    (points, size, {features, labels, batch, origin = 0, ...settings} = {}) => {
        const unanimous = settings.ignoreLabel !== undefined;
        const voxelizer = configured(Gtensor.Voxelizer, {unanimous, ...settings});
        voxelizer.set_size(asList(size).map(length => asNumber('size', length)));
        voxelizer.set_origin(asList(origin).map(start => asNumber('origin', start)));
        return step(voxelizer, 'voxelize', [
            asTensor(points),
            optional(features),
            optional(labels, asIntegerTensor),
            optional(batch, asIntegerTensor),
        ]);
    });

function stencil({kernelSize = 3, dilation = 1, stride = 1, shape = 'box', offsets, ...others}) {
    refuseOthers(others);
    const strides = asIntegers('stride', stride);
    if (offsets === undefined) {
        const kind = member(Gtensor.StencilShape, 'shape', shape);
        const sizes = asIntegers('kernelSize', kernelSize);
        return Gtensor.Stencil.new(kind, sizes, asIntegers('dilation', dilation), strides);
    }
    if (dilation !== 1)
        throw valueError('dilation does not apply to offsets that are given');
    return Gtensor.Stencil.new_for_offsets(asIntegerTensor(offsets), strides);
}

function neighborhood({at, transposed = false, ...options}) {
    const queries = at instanceof Gtensor.CoordinateMap ? at.coordinates : at;
    return [stencil(options), optional(queries, asIntegerTensor), transposed];
}

function blending({normalize = false, out = null, ...others} = {}) {
    refuseOthers(others);
    return [normalize, out];
}

extend(Gtensor.CoordinateMap, {
    get size() {
        return this.get_size();
    },

    get coordinates() {
        return track(this.dup_coordinates());
    },

    toString() {
        const device = this.get_device().get_name();
        return `CoordinateMap(${this.size} rows of ${this.get_width()}, ${device})`;
    },
});

addOperations(Gtensor.CoordinateMap, {
    to(device) {
        return step(this, 'to', [asDevice(device)]);
    },

    insert(coordinates) {
        return step(this, 'insert', [asIntegerTensor(coordinates)]);
    },

    find(coordinates, {out = null, ...others} = {}) {
        refuseOthers(others);
        return step(this, 'find', [asIntegerTensor(coordinates), out]);
    },

    erase(coordinates) {
        return step(this, 'erase', [asIntegerTensor(coordinates)]);
    },

    prune(mask) {
        return step(this, 'prune', [asTensor(mask)]);
    },

    union(other) {
        return step(this, 'union', [other], named('map', 'rows'));
    },

    stride(stride) {
        return step(this, 'stride', [asIntegers('stride', stride)], named('map', 'parents'));
    },

    expand(options = {}) {
        return step(this, 'expand', [stencil({kernelSize: 2, stride: 2, ...options})]);
    },

    neighbors({out = null, ...options} = {}) {
        return step(this, 'neighbors', [...neighborhood(options), out]);
    },

    kernelMap(options = {}) {
        const finish = named('inputs', 'outputs', 'starts');
        return step(this, 'kernel_map', neighborhood(options), finish);
    },

    interpolate(features, points, options) {
        const args = [asTensor(features), asTensor(points), ...blending(options)];
        return step(this, 'interpolate', args);
    },

    splat(values, points, options) {
        return step(this, 'splat', [asTensor(values), asTensor(points), ...blending(options)]);
    },
});

/** A view of a tensor that the voxels own, which can be released without harm to them. */
function view(tensor) {
    return tensor && tensor.to(tensor.device);
}

extend(Gtensor.Voxels, {
    get map() {
        return this.get_map();
    },

    get inverse() {
        return view(this.get_inverse());
    },

    get counts() {
        return view(this.get_counts());
    },

    get features() {
        return view(this.get_features());
    },

    get labels() {
        return view(this.get_labels());
    },

    get centers() {
        return track(this.compute_centers());
    },

    toString() {
        return `Voxels(${this.map})`;
    },
});

addOperations(Gtensor.Voxels, {
    reduce(values, {reduce = 'mean', dtype = 'auto', ...others} = {}) {
        refuseOthers(others);
        const args = [asTensor(values), member(Gtensor.Reduce, 'reduce', reduce), asDtype(dtype)];
        return step(this, 'reduce', args);
    },

    interpolate(features, points, {batch, ...options} = {}) {
        const args = [asTensor(features), asTensor(points), optional(batch, asIntegerTensor)];
        return step(this, 'interpolate', [...args, ...blending(options)]);
    },
});

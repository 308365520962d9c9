// Images, point clouds and their files.

import Gio from 'gi://Gio';
import Gtensor from 'gi://Gtensor?version=1.0';

import {optional, tensor} from './convert.js';
import {asDevice, asInteger, extend, refuseOthers, valueError} from './library.js';
import {tidy} from './memory.js';
import {addOperations, nothing, operation, step} from './operation.js';

function asPath(file) {
    const path = file instanceof Gio.File ? file.get_path() : file;
    if (path === null && file)
        throw valueError(`${file.get_uri()} is not a local file`);
    return path;
}

function loading(type) {
    return operation((file, {raw = false, mmap = false, headerOnly = false, ...others} = {}) => {
        refuseOthers(others);
        const {RAW, MMAP, HEADER_ONLY} = Gtensor.LoadFlags;
        const flags = (raw && RAW) | (mmap && MMAP) | (headerOnly && HEADER_ONLY);
        return step(type, 'load', [asPath(file), flags]);
    });
}

export const [load, loadAsync] = loading(Gtensor.Tensor);
export const [loadImage, loadImageAsync] = loading(Gtensor.Image);
export const [loadPoints, loadPointsAsync] = loading(Gtensor.PointCloud);

for (const type of [Gtensor.Tensor, Gtensor.Image, Gtensor.PointCloud]) {
    addOperations(type, {
        save(file) {
            return step(this, 'save', [asPath(file)], nothing);
        },
    });
}

/** An image that shares a tensor's memory, placed by `affine` or as the image `like` is. */
export function image(data, {affine, like, spatialDims = 0, ...others} = {}) {
    refuseOthers(others);
    const dims = asInteger('spatialDims', spatialDims);
    if (like && dims && dims !== like.spatialDims)
        throw valueError(`spatialDims is ${dims}, but like has ${like.spatialDims}`);
    return tidy(() => like
        ? like.new_like(tensor(data), optional(affine))
        : Gtensor.Image.new(tensor(data), dims, optional(affine), null));
}

/** A cloud of (N, 3) or (N, 2) points, with a value or row of each attribute for each. */
export function pointCloud(points, attributes = {}) {
    return tidy(() => {
        const cloud = Gtensor.PointCloud.new(tensor(points));
        for (const [name, values] of Object.entries(attributes))
            cloud.set_attribute(name, tensor(values));
        return cloud;
    });
}

extend(Gtensor.Image, {
    get tensor() {
        return this.get_tensor();
    },

    get shape() {
        return this.tensor.shape;
    },

    get spatialDims() {
        return this.get_spatial_dims();
    },

    get spacing() {
        return this.get_spacing();
    },

    /** The homogeneous matrix from index to world, as nested lists. */
    get affine() {
        return this.get_affine().toArray();
    },

    get orientation() {
        return this.get_orientation();
    },

    get metadata() {
        return this.get_metadata().recursiveUnpack();
    },

    toString() {
        const {dtype, shape, device} = this.tensor;
        const spacing = this.spacing.map(distance => Number(distance.toPrecision(6))).join(', ');
        return `Image(${dtype}, [${shape.join(', ')}], spacing [${spacing}], ${device})`;
    },
});

addOperations(Gtensor.Image, {
    to(device) {
        return step(this, 'to', [asDevice(device)]);
    },
});

extend(Gtensor.PointCloud, {
    get points() {
        return this.get_points();
    },

    get attributes() {
        const names = this.get_attribute_names();
        return Object.fromEntries(names.map(name => [name, this.get_attribute(name)]));
    },
});

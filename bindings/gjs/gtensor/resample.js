// Spline resampling. Options other than those named are the settings of Gtensor.Resampler.

import Gtensor from 'gi://Gtensor?version=1.0';

import {asTensor, optional} from './convert.js';
import {asInteger, asIntegers, asList, asNumber, shared, valueError} from './library.js';
import {addOperations, named, operation, step} from './operation.js';

function resampler(settings) {
    return shared(Gtensor.Resampler, settings);
}

/** A step of `method` for an image, or of `splineMethod` for a prefiltered one. */
function sample(image, settings, method, splineMethod, args) {
    return image instanceof Gtensor.Spline
        ? step(resampler(settings), splineMethod, [image, ...args])
        : step(resampler(settings), method, [asTensor(image), ...args]);
}

export const [pull, pullAsync] = operation((image, grid, {out = null, ...settings} = {}) =>
    sample(image, settings, 'pull', 'pull_spline', [asTensor(grid), out]));

export const [grad, gradAsync] = operation(
    (image, grid, {cotangent, out = null, ...settings} = {}) =>
        sample(image, settings, 'grad', 'grad_spline', [asTensor(grid), optional(cotangent), out]));

/** Both gradients of `pull`. `out` is a list of two tensors. */
export const [backward, backwardAsync] = operation(
    (image, grid, cotangent, {out = [null, null], ...settings} = {}) => {
        const args = [asTensor(image), asTensor(grid), asTensor(cotangent), ...out];
        return step(resampler(settings), 'backward', args, named('byImage', 'byGrid'));
    });

export const [warpAffine, warpAffineAsync] = operation(
    (image, matrix, {shape = [], out = null, ...settings} = {}) => {
        const args = [asTensor(matrix), asIntegers('shape', shape), out];
        return sample(image, settings, 'warp_affine', 'warp_spline', args);
    });

export const [push, pushAsync] = operation(
    (values, grid, shape, {out = null, ...settings} = {}) => {
        const args = [asTensor(values), asTensor(grid), asIntegers('shape', shape), out];
        return step(resampler(settings), 'push', args);
    });

export const [count, countAsync] = operation((grid, shape, {out = null, ...settings} = {}) =>
    step(resampler(settings), 'count', [asTensor(grid), asIntegers('shape', shape), out]));

export const [resize, resizeAsync] = operation((image, shape, {out = null, ...settings} = {}) =>
    step(resampler(settings), 'resize', [asTensor(image), asIntegers('shape', shape), out]));

export const [resizeAdjoint, resizeAdjointAsync] = operation(
    (values, shape, {out = null, ...settings} = {}) => {
        const args = [asTensor(values), asIntegers('shape', shape), out];
        return step(resampler(settings), 'resize_adjoint', args);
    });

export const [prefilter, prefilterAsync] = operation((image, {ndim = 0, ...settings} = {}) =>
    step(resampler(settings), 'make_spline', [asTensor(image), asInteger('ndim', ndim)]));

addOperations(Gtensor.Spline, {
    coefficients() {
        return step(this, 'dup_coefficients', []);
    },
});

addOperations(Gtensor.Image, {
    /** A `transform` is a matrix or an image, and with one, `like` is by default this image. */
    resample({spacing, shape, transform, like = transform ? this : undefined, ...settings} = {}) {
        if ([spacing, shape, like].filter(grid => grid !== undefined).length !== 1)
            throw valueError('resample takes exactly one of spacing, shape, or like and transform');

        const run = (method, ...args) => step(resampler(settings), method, [this, ...args]);
        if (shape !== undefined)
            return run('resample_to_shape', asIntegers('shape', shape));
        if (spacing !== undefined)
            return run('resample_to_spacing', asList(spacing).map(d => asNumber('spacing', d)));
        return transform instanceof Gtensor.Image
            ? run('resample_displaced', like, transform)
            : run('resample_like', like, optional(transform));
    },

    reorient(axes) {
        return step(this, 'reorient', [axes]);
    },
});

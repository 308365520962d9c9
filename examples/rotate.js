// Rotates and enlarges a volume with cubic splines, with nothing but the typelib.
//
// usage: gjs -m rotate.js IN OUT

import Gtensor from 'gi://Gtensor';
import System from 'system';

const RADIANS = 20 * Math.PI / 180;
const ZOOM = 1.5;

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const matrix = rows => Gtensor.Tensor.new_from_values([...rows.flat(), 0, 0, 0, 1], [4, 4]);

function rotateAndEnlarge(image) {
    const entries = image.get_affine().to_values();
    const affine = [0, 4, 8].map(start => entries.slice(start, start + 4));
    const shape = image.get_tensor().get_shape().slice(0, 3);

    const corner = (1 / ZOOM - 1) / 2;
    const finer = affine.map(row => [
        ...row.slice(0, 3).map(step => step / ZOOM), dot(row, [corner, corner, corner, 1]),
    ]);
    const blank = Gtensor.Tensor.new(Gtensor.Dtype.UINT8, [], null)
        .broadcast_to(shape.map(length => Math.round(length * ZOOM)));
    const grid = Gtensor.Image.new(blank, 3, matrix(finer), null);

    const [cos, sin] = [Math.cos(RADIANS), Math.sin(RADIANS)];
    const centre = affine.map(row => dot(row, [...shape.map(length => (length - 1) / 2), 1]));
    const turn = [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
        .map((row, i) => [...row, centre[i] - dot(row, centre)]);

    return new Gtensor.Resampler({order: 3}).resample_like(image, grid, matrix(turn));
}

try {
    if (ARGV.length !== 2)
        throw new Error('usage: gjs -m rotate.js IN OUT');
    const image = Gtensor.Image.load(ARGV[0], Gtensor.LoadFlags.DEFAULT);
    rotateAndEnlarge(image.to(Gtensor.Device.get_best())).save(ARGV[1]);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}

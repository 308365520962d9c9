import Gtensor from 'gi://Gtensor';

import {expectClose} from './plain.js';

for (const device of Gtensor.Device.list()) {
    const line = values => Gtensor.Tensor.new_from_values(values, [values.length]).to(device);
    const grid = values => line(values).reshape([-1, 1]);
    const linear = new Gtensor.Resampler();
    const cubic = new Gtensor.Resampler({order: 3, bound: Gtensor.Bound.DCT1});

    const [samples, points] = [line([1, 2, 4, 8]), grid([0.5, 3.5, 4])];
    expectClose(cubic.pull(samples, points, null), [1.35, 6.525, 4]);
    expectClose(linear.pull_spline(cubic.make_spline(samples, 1), points, null), [1.35, 6.525, 4]);
    expectClose(linear.grad(samples, grid([1]), null, null), [2]);
    expectClose(linear.push(line([4, 10]), grid([0.25, 1.5]), [3], null), [3, 6, 5]);
    expectClose(linear.count(grid([0.25, 1.5]), [3], null), [0.75, 0.75, 0.5]);
    expectClose(linear.resize(line([0, 4]), [4], null), [0, 1, 3, 4]);

    const padded = new Gtensor.Resampler({fill: -1});
    padded.set_bounds([Gtensor.Bound.ZERO]);
    expectClose(padded.warp_affine(samples, line([2, 0]).reshape([1, 2]), [3], null), [1, 4, -1]);
}

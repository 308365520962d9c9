import Gtensor from 'gi://Gtensor?version=1.0';

import {expect, expectError} from './plain.js';

function reals(values, shape = [values.length]) {
    return Gtensor.Tensor.new_from_values(values, shape);
}

function integers(values, shape) {
    return reals(values, shape).astype(Gtensor.Dtype.INT32);
}

const hasher = new Gtensor.Hasher({seed: 0x5082edee});
expect(hasher.hash(integers([0x87654321 | 0]), null), [0x2362f9de]);

const [distinct, first, inverse] = hasher.unique(integers([7, 3, 7, 5]));
expect(distinct, [7, 3, 5]);
expect(first, [0, 1, 3]);
expect(inverse, [0, 1, 0, 2]);

for (const device of Gtensor.Device.list()) {
    const map = Gtensor.CoordinateMap.new(1, Gtensor.Dtype.INT32, false, device);
    expect(map.insert(integers([5, -1, 4, 0, 5])), [0, 1, 2, 3, 0]);
    expect(map.find(integers([4, 9]), null), [2, -1]);
    expectError(() => map.find(reals([0.5]), null), Gtensor.Error.TYPE);

    const box = Gtensor.Stencil.new(Gtensor.StencilShape.BOX, [3], null, null);
    expect(map.neighbors(box, null, false, null), [2, -1, -1, 1, 0, 1, 2, 3, -1, 3, 0, -1]);
    expect(map.kernel_map(box, null, false)[2], [0, 2, 6, 8]);

    const [coarse, parents] = map.stride([2]);
    expect(parents, [0, 1, 0, 2]);
    const children = Gtensor.Stencil.new_for_offsets(integers([0, 1]), [2]);
    expect(coarse.expand(children).dup_coordinates(), [4, 5, -2, -1, 0, 1]);
    expect(map.union(coarse)[1], [4, 1, 3]);

    const point = reals([4.25], [1, 1]);
    expect(map.interpolate(reals([8, 0, 4, 0]), point, false, null), [5]);
    expect(map.splat(reals([4]), point, false, null), [1, 0, 3, 0]);
    expect(map.erase(integers([-1])), [0, 2, 3]);

    const voxelizer = new Gtensor.Voxelizer({reduce: Gtensor.Reduce.MAX});
    voxelizer.set_size([0.5]);
    const points = reals([0.1, 2, 0.2, NaN], [4, 1]).to(device);
    const voxels = voxelizer.voxelize(points, reals([1, 2, 3, 4]), integers([9, 8, 7, 6]), null);
    expect(voxels.get_inverse(), [0, 1, 0, -1]);
    expect(voxels.get_features(), [3, 2]);
    expect(voxels.get_labels(), [7, 8]);
    expect(voxels.compute_centers(), [0.25, 2.25]);
    expectError(() => voxelizer.set_size([0]), Gtensor.Error.VALUE);
}

import Gtensor from 'gi://Gtensor?version=1.0';

import {expect, expectError} from './plain.js';

for (const device of Gtensor.Device.list()) {
    const make = (values, dtype, shape = [values.length]) =>
        Gtensor.Tensor.new_from_values(values, shape).astype(dtype).to(device);
    const {INT32, UINT8} = Gtensor.Dtype;
    const tensor = make([1, 2, 3, 4, 5, 255], UINT8, [2, 3]);

    const comparator = new Gtensor.Comparator();
    const mask = comparator.compare_scalar(tensor, Gtensor.Comparison.GREATER, 2.5, null);
    expect(mask, [0, 0, 1, 1, 1, 1]);
    expect(comparator.logical_not(mask, null).nonzero(null), [0, 0, 0, 1]);
    comparator.dtype = UINT8;
    expect(
        comparator.compare(tensor, Gtensor.Comparison.LESS, make([2, -1, 256], INT32), null),
        [255, 0, 255, 0, 0, 255]);

    expect(tensor.min_max(), [1, 255]);
    expect(tensor.histogram(2, 0, 6, null), [2, 3]);
    expect(tensor.window(1, 4, null, null), [0, 85, 170, 255, 255, 255]);

    const index = new Gtensor.Indexer();
    index.append_all(-1);
    index.append_tensor(make([-1, 0, 0], INT32));
    expect(index.get(tensor, null), [255, 4, 4, 3, 1, 1]);
    index.set(tensor, make([7, 8, 9], INT32));
    index.add(tensor, make([1], INT32));
    expect(tensor, [11, 2, 8, 11, 5, 8]);

    index.clear();
    index.append_tensor(mask);
    index.fill(tensor, 0);
    expect(tensor, [11, 2, 0, 0, 0, 0]);

    index.clear();
    index.append_rows(make([-1, 0], INT32), 6);
    expect(index.get(tensor, null), [6, 6, 6, 11, 2, 0]);
    index.append_integer(3);
    expectError(() => index.get(tensor, null), Gtensor.Error.INDEX);
}

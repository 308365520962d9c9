import GLib from 'gi://GLib';
import Gtensor from 'gi://Gtensor?version=1.0';

function expectValues(tensor, expected) {
    const values = tensor.to_values();
    if (`${values}` !== `${expected}`)
        throw new Error(`expected ${expected}, got ${values}`);
}

function expectError(call, code) {
    try {
        call();
    } catch (error) {
        if (error instanceof GLib.Error && error.code === code)
            return;
        throw error;
    }
    throw new Error(`${call} did not fail`);
}

for (const device of Gtensor.Device.list()) {
    const make = (values, dtype, shape = [values.length]) =>
        Gtensor.Tensor.new_from_values(values, shape).astype(dtype).to(device);
    const {INT32, UINT8} = Gtensor.Dtype;
    const tensor = make([1, 2, 3, 4, 5, 255], UINT8, [2, 3]);

    const comparator = new Gtensor.Comparator();
    const mask = comparator.compare_scalar(tensor, Gtensor.Comparison.GREATER, 2.5, null);
    expectValues(mask, [0, 0, 1, 1, 1, 1]);
    expectValues(comparator.logical_not(mask, null).nonzero(null), [0, 0, 0, 1]);
    comparator.dtype = UINT8;
    expectValues(
        comparator.compare(tensor, Gtensor.Comparison.LESS, make([2, -1, 256], INT32), null),
        [255, 0, 255, 0, 0, 255]);

    expectValues(tensor.min_max(), [1, 255]);
    expectValues(tensor.histogram(2, 0, 6, null), [2, 3]);
    expectValues(tensor.window(1, 4, null, null), [0, 85, 170, 255, 255, 255]);

    const index = new Gtensor.Indexer();
    index.append_all(-1);
    index.append_tensor(make([-1, 0, 0], INT32));
    expectValues(index.get(tensor, null), [255, 4, 4, 3, 1, 1]);
    index.set(tensor, make([7, 8, 9], INT32));
    index.add(tensor, make([1], INT32));
    expectValues(tensor, [11, 2, 8, 11, 5, 8]);

    index.clear();
    index.append_tensor(mask);
    index.fill(tensor, 0);
    expectValues(tensor, [11, 2, 0, 0, 0, 0]);

    index.clear();
    index.append_rows(make([-1, 0], INT32), 6);
    expectValues(index.get(tensor, null), [6, 6, 6, 11, 2, 0]);
    index.append_integer(3);
    expectError(() => index.get(tensor, null), Gtensor.Error.INDEX);
}

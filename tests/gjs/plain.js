// What the tests of the bare typelib share. check.js would load the module, which extends it.

import Gtensor from 'gi://Gtensor?version=1.0';

/** A tensor counts as the list of its values. */
export function expect(actual, expected) {
    const values = actual instanceof Gtensor.Tensor ? actual.to_values() : actual;
    const [ours, theirs] = [values, expected].map(value => JSON.stringify(value));
    if (ours !== theirs)
        throw new Error(`got ${ours}, expected ${theirs}`);
}

export function expectClose(tensor, expected) {
    const isClose = (value, i) => Math.abs(value - expected[i]) < 1e-6;
    expect(tensor.to_values().map((value, i) => isClose(value, i) ? expected[i] : value), expected);
}

export function expectError(action, code) {
    try {
        action();
    } catch (error) {
        if (error.matches(Gtensor.Error, code))
            return;
        throw error;
    }
    throw new Error(`${action} did not fail`);
}

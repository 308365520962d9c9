"""Copies and casts large enough to be tiled, vectorised and staged."""

import itertools

import numpy as np
import pytest
from support import guarded_output, on_device, random_array

import gtensor as gt

VIEWS = {
    "transposed": lambda x: x.transpose(1, 0, 2),
    "turned": lambda x: x.transpose(1, 0, 2)[::-1],
    "turned back": lambda x: x.transpose(1, 0, 2)[:, ::-1],
    "planes": lambda x: x.transpose(2, 0, 1),
    "from planes": lambda x: x.reshape(x.shape[::-1]).transpose(1, 2, 0),
    "mirrored": lambda x: x[:, ::-1],
    "thinned": lambda x: x[::2, ::3],
    "cropped": lambda x: x[1:, 2:-1],
    "reversed channels": lambda x: x[..., ::-1],
}


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_views_of_pictures_copy_cast_and_compare(device, rng, dtype, channels):
    array = rng.integers(0, 200, (293, 531, channels)).astype(dtype)
    tensor = gt.asarray(array, device=device)
    for name, view in VIEWS.items():
        expected = view(array)
        with guarded_output(expected.shape, dtype, device) as out:
            out.assign(view(tensor))
            assert np.array_equal(out.numpy(), expected), name
        assert np.array_equal(view(tensor).astype("float16").numpy(), expected), name
        assert np.array_equal((view(tensor) > 99).numpy(), expected > 99), name
        assert np.array_equal((view(tensor) == out).numpy(), expected == expected), name

        target = gt.zeros(array.shape, "int32", device)
        view(target).assign(out)
        assert np.array_equal(view(target.numpy()), expected), name


@pytest.mark.parametrize("size", [(2 << 20) - 1, (2 << 20) + 5, (21 << 20) + 3])
def test_large_tensors_travel_whole(device, rng, size):
    array = random_array(rng, size, "uint8")
    tensor = on_device(array, device, "offset")
    assert gt.count_nonzero(tensor[-1000:]) == np.count_nonzero(array[-1000:])
    assert np.array_equal(tensor.numpy(), array)


@pytest.mark.parametrize("axes", list(itertools.permutations(range(4))))
def test_any_order_of_long_axes_is_copied(device, rng, axes):
    array = random_array(rng, (3, 70, 17, 66), ["uint8", "int16", "float32", "float64"][axes[1]])
    got = on_device(array, device).transpose(*axes).copy()
    np.testing.assert_array_equal(got.numpy(), array.transpose(axes))

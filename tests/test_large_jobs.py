"""Jobs large enough for a GPU's longest walks, several launches, and pooled sums."""

import numpy as np
import pytest
import reference
from scipy import ndimage
from support import on_device, random_array

import gtensor as gt


def turn(rng, shape):
    linear = np.linalg.qr(np.eye(len(shape)) + rng.normal(0, 0.3, (len(shape),) * 2))[0]
    centre = np.array(shape) / 2
    return np.c_[linear, centre - linear @ centre]


def wavy_grid(shape):
    indices = np.stack(np.indices(shape, np.float32), -1)
    return indices + 4 * np.sin(indices[..., ::-1] / 20)


@pytest.mark.parametrize(
    ("shape", "channels", "dtype", "order"),
    [
        ((203, 210, 221), (), "float32", 1),
        ((203, 210, 221), (), "int16", 0),
        ((150, 171, 180), (), "float32", 3),
        ((150, 171, 180), (2,), "float32", 1),
        ((70, 81, 90), (3,), "float32", 1),
        ((70, 81, 90), (8,), "float32", 1),
        ((70, 81, 90), (), "int32", 1),
        ((700, 801), (3,), "float32", 1),
        ((700, 801), (3,), "float32", 3),
        ((700, 801), (4,), "float32", 1),
        ((700, 801), (3,), "uint16", 1),
        ((700, 801), (), "uint16", 1),
        ((3_000_001,), (), "float32", 1),
        ((2900, 3001), (3,), "uint8", 1),
        ((2900, 3001), (4,), "uint8", 1),
    ],
)
@pytest.mark.parametrize("bound", ["zero", "dft"])
def test_large_images_agree_with_the_cpu(device, rng, shape, channels, dtype, order, bound):
    if device == "cpu":
        pytest.skip("the CPU is the reference here")
    image, matrix = random_array(rng, shape + channels, dtype), turn(rng, shape)
    placed, grid = on_device(image, device), wavy_grid(shape)
    for function, where, more in [
        (gt.warp_affine, matrix, {}),
        (gt.pull, grid, {}),
        (gt.pull, grid / 50, {"displacement": True}),
    ]:
        settings = {"order": order, "bound": bound, **more}
        expected = function(image, where, **settings).numpy().astype(float)
        errors = np.abs(function(placed, where, **settings).numpy() - expected)
        assert errors.max() <= (1e-4 if dtype == "float32" else order)


@pytest.mark.parametrize("factor", [0.6, 1.5])
def test_a_long_ramp_stays_a_ramp(device, factor):
    length = 20_000_000
    ramp = on_device((np.arange(length) % 1000).astype(np.float32), device)
    got = gt.resize(ramp, int(length * factor)).numpy()[::997]
    expected = ((np.arange(0, int(length * factor), 997) + 0.5) / factor - 0.5) % 1000
    assert np.abs(got - expected)[abs(expected - 500) < 495].max() < 0.1


@pytest.mark.parametrize("batch", [(70000,), (3, 400)])
def test_batches_beyond_one_launch(device, rng, batch):
    images = rng.standard_normal((*batch, 6, 7)).astype("float32")
    grid = rng.uniform(-1, 7, (*batch[:-1], 1, 5, 9, 2)).astype("float32")
    settings = {"batch_dims": len(batch), "bound": "dft"}
    pulled = gt.pull(on_device(images, device), grid, **settings)
    pushed = gt.push(pulled, grid, (6, 7), **settings).numpy()
    pulled = pulled.numpy()

    for item in [tuple(rng.integers(batch)) for _ in range(20)] + [(-1,) * len(batch)]:
        points = np.moveaxis(grid[(*item[:-1], 0)], -1, 0)
        expected = ndimage.map_coordinates(images[item], points, float, 1, "grid-wrap")
        reference.assert_close(pulled[item], expected)
        assert np.vdot(pushed[item], images[item]) == pytest.approx(
            np.vdot(expected, expected), 1e-4
        )


@pytest.mark.parametrize("shape", [(40, 50, 70), (300, 400)])
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("shrinkage", [1, 30])
@pytest.mark.parametrize("decades", [0, 30])
def test_pushed_sums_keep_their_own_precision(device, rng, shape, order, shrinkage, decades):
    """Small values next to huge ones are not lost, and crowded ones do not overflow."""
    values = (10 ** rng.uniform(-decades, decades, shape)).astype("float32")
    values.flat[rng.integers(values.size)] = np.inf
    grid = np.floor(wavy_grid(shape) / shrinkage) + rng.uniform(0.3, 0.7, (*shape, len(shape)))
    settings = {"grid": grid.astype("float32"), "shape": shape, "order": order, "prefilter": False}
    expected = gt.push(values.astype(float), **settings).numpy()
    pushed = gt.push(on_device(values, device), **settings).numpy()

    finite = np.isfinite(expected)
    nearby = ndimage.maximum_filter(np.where(finite, expected, np.inf), 2 * order + 1)
    assert (np.isfinite(pushed) == finite).all()
    assert (np.abs(pushed[finite] - expected[finite]) <= 1e-3 * nearby[finite]).all()

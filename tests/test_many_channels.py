"""Linear sampling of feature maps, and its gradients."""

import numpy as np
import pytest
import reference
from scenes import choose
from support import on_device

import gtensor as gt


def place(array, device, layout):
    """An array with its channels last, which are planes in memory if `layout` says so."""
    if layout != "planes":
        return on_device(array, device, layout)
    return on_device(np.moveaxis(array, -1, 0), device).transpose(*range(1, array.ndim), 0)


@pytest.mark.parametrize("seed", range(48))
def test_pull_and_its_gradients_agree_with_the_definition(device, seed):
    rng = np.random.default_rng(seed)
    spatial, points = choose(
        rng, [((20, 33), (21, 35)), ((19, 30), (9, 9)), ((6, 7, 9), (5, 3, 37))]
    )
    ndim, channels = len(spatial), choose(rng, [1, 3, 8, 12, 27])
    settings = {
        "bound": [choose(rng, [*reference.BOUNDS, "zero", "zero"]) for _ in spatial],
        "domain": choose(rng, ["all", "all", "edges"]),
    }
    indices = np.moveaxis(np.indices(points), 0, -1)
    grid = indices - 1.3 + rng.normal(0, choose(rng, [0.01, 0.3, 4]), indices.shape)
    grid = np.round(grid * 64).astype(np.float32) / 64  # so that some weights are 0
    image = rng.standard_normal((*spatial, channels), np.float32)
    values = rng.standard_normal((*points, channels), np.float32)

    fill = choose(rng, [0, 0, 3])
    pulled = reference.pull(image, grid, fill=fill, **settings)
    slopes = [reference.pull(image, grid, fill=fill, slope_axis=d, **settings) for d in range(ndim)]
    by_grid = (np.stack(slopes, -1) * values[..., None]).sum(-2)
    impulses = np.eye(np.prod(spatial)).reshape(*spatial, -1)
    weights = reference.pull(impulses, grid, **settings)
    by_image = np.tensordot(weights, values, [range(ndim)] * 2).reshape(image.shape)

    layout = choose(rng, ["contiguous", "contiguous", "planes", "planes", "offset", "fortran"])
    image, values = (
        place(image, device, layout),
        place(values, device, choose(rng, [layout, "planes"])),
    )
    if rng.random() < 0.3:
        grid, settings["displacement"] = (grid - indices).astype(np.float32), True
    out = place(np.zeros(pulled.shape, np.float32), device, choose(rng, ["contiguous", "planes"]))

    reference.assert_close(gt.pull(image, grid, fill=fill, out=out, **settings), pulled)
    reference.assert_close(gt.push(values, grid, spatial, **settings), by_image)
    reference.assert_close(gt.grad(image, grid, values, fill=fill, **settings), by_grid)
    both = gt.backward(image, grid, values, fill=fill, **settings)
    reference.assert_close(both[0], by_image)
    reference.assert_close(both[1], by_grid)


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("spatial", [(20, 33), (6, 7, 9)])
def test_a_nan_stays_where_it_has_a_weight(device, rng, spatial, channels_first):
    image = rng.standard_normal((*spatial, 8), np.float32)
    image[(3,) * len(spatial)] = np.nan
    grid = np.moveaxis(np.indices(spatial, np.float32), 0, -1)
    arranged = np.moveaxis(image, -1, 0) if channels_first else image
    placed, ones = on_device(arranged, device), on_device(np.ones_like(arranged), device)

    pushed = gt.push(placed, grid, spatial, channels_first=channels_first)
    np.testing.assert_array_equal(pushed.numpy(), arranged)

    steps = [np.diff(image, axis=d, append=0).sum(-1) for d in range(len(spatial))]
    _, by_grid = gt.backward(placed, grid, ones, channels_first=channels_first)
    np.testing.assert_allclose(by_grid.numpy(), np.stack(steps, -1), atol=1e-4)


@pytest.mark.parametrize("bound", ["zero", "dct1", "dft"])
@pytest.mark.parametrize("spatial", [(20, 33), (6, 7, 9)])
def test_a_few_points_with_many_channels(device, rng, spatial, bound):
    image, values = rng.standard_normal((2, *spatial, 27), np.float32)
    grid = rng.uniform(-2, np.add(spatial, 1), (*spatial, len(spatial))).astype(np.float32)
    placed = on_device(image, device, "fortran")
    expected = reference.pull(image, grid, bound=bound, fill=3)
    reference.assert_close(gt.pull(placed, grid, bound=bound, fill=3), expected)

    by_image, by_grid = gt.backward(placed, grid, values, bound=bound)
    slopes = [reference.pull(image, grid, bound=bound, slope_axis=d) for d in range(len(spatial))]
    reference.assert_close(by_grid, (np.stack(slopes, -1) * values[..., None]).sum(-2))
    assert np.vdot(image, by_image.numpy()) == pytest.approx(
        np.vdot(reference.pull(image, grid, bound=bound), values), abs=0.01
    )

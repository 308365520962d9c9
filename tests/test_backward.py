"""Both gradients of a pull at once, and grids in PyTorch's coordinates."""

import numpy as np
import pytest
import reference
from scenes import Scene, choose
from support import guarded_output, on_device

import gtensor as gt


def assert_near(got, expected, tolerance):
    scale = max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(got.numpy(), expected, rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("seed", range(5000, 5200))
def test_backward_is_push_and_grad(device, seed):
    scene = Scene(seed, ["float64", "float32", "float32", "float32", "int16"])
    if seed % 2:
        scene.settings["order"] = 1
    settings = scene.settings | scene.layout | {"deterministic": seed % 7 == 0}
    image, grid = scene.arrange(scene.image), scene.grid()
    dtype = "float64" if scene.dtype == "float64" else "float32"
    cotangent = scene.rng.standard_normal(gt.pull(image, grid, **settings).shape).astype(dtype)
    placed = [scene.place(array, device) for array in (image, grid, cotangent)]

    with (
        guarded_output(image.shape, dtype, device) as by_image,
        guarded_output(grid.shape, dtype, device) as by_grid,
    ):
        gt.backward(*placed, out=(by_image, by_grid), **settings)
        precise = cotangent.astype(float)
        assert_near(by_image, gt.push(precise, grid, scene.spatial, **settings).numpy(), 1e-4)
        assert_near(by_grid, gt.grad(image.astype(float), grid, precise, **settings).numpy(), 2e-4)


@pytest.mark.parametrize("roughness", [0, 0.3, 9])
@pytest.mark.parametrize(
    ("shape", "channels"), [((37, 45, 150), 1), ((17, 25, 70), 2), ((130, 201), 1)]
)
@pytest.mark.parametrize("bound", ["zero", "dct2", "replicate", "dft"])
def test_backward_of_a_large_field(device, rng, shape, channels, roughness, bound):
    image, cotangent = rng.standard_normal((2, channels, *shape)).astype("float32")
    grid = np.stack(np.indices(shape), -1)
    grid = grid + 4 * np.sin(grid[..., ::-1] / 20) + rng.normal(0, roughness, grid.shape)
    far = [np.nan, np.inf, -np.inf, 5e6, -5e6, 1.3e7, -1.3e7, -2e7, 3e9, -3e9]
    grid.flat[rng.integers(grid.size, size=5 * len(far))] = far
    arrays, settings = (
        (image, grid.astype("float32"), cotangent),
        {"bound": bound, "channels_first": True},
    )
    by_image, by_grid = gt.backward(*(on_device(array, device) for array in arrays), **settings)
    image, grid, cotangent = (array.astype(float) for array in arrays)
    assert_near(by_image, gt.push(cotangent, grid, shape, **settings).numpy(), 1e-5)
    assert_near(by_grid, gt.grad(image, grid, cotangent, **settings).numpy(), 1e-5)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16"])
def test_gradients_of_narrow_images(device, rng, dtype):
    image, cotangent = rng.integers(0, 100, (2, 30, 41, 3)).astype(dtype)
    grid = rng.uniform(-2, 42, (30, 41, 2)).astype("float32")
    placed = [on_device(array, device) for array in (image, grid, cotangent)]
    slopes = gt.grad(image.astype(float), grid).numpy()
    assert_near(gt.grad(*placed[:2], dtype="float32"), slopes, 1e-5)

    by_image, by_grid = gt.backward(*placed, dtype="float32")
    assert_near(by_image, gt.push(cotangent.astype(float), grid, (30, 41)).numpy(), 1e-5)
    assert_near(by_grid, (slopes * cotangent[..., None]).sum(-2), 1e-5)


def test_backward_in_place_and_refused(device):
    image, grid = on_device([0.0, 1, 5], device), on_device([[0.25], [1.5]], device)
    with pytest.raises(ValueError, match="overlap"):
        gt.backward(image, grid, [4.0, 10], out=(image, image[:2, None]))
    with pytest.raises(ValueError, match="cotangent has shape"):
        gt.backward(image, grid, [4.0], out=(image, grid))
    with pytest.raises(ValueError, match="out has shape"):
        gt.backward(image, grid, [4.0, 10], out=(grid, image))
    gt.backward(image, grid, [4.0, 10], out=(image, grid))
    assert (image.tolist(), grid.tolist()) == ([3, 6, 5], [[4], [40]])


def test_backward_of_no_points(device):
    by_image, by_grid = gt.backward(on_device([1.0, 2], device), np.zeros((0, 1)), np.zeros(0))
    assert (by_image.tolist(), by_grid.shape) == ([0, 0], (0, 1))


@pytest.mark.parametrize("seed", range(6000, 6100))
def test_a_normalized_grid_is_scaled_and_reversed(device, seed):
    scene = Scene(seed, ["float64", "float32"])
    align, lengths = choose(scene.rng, ["edges", "centers"]), np.array(scene.spatial)
    scales = (lengths - (align == "centers")) / 2
    # Few enough bits for both kinds of coordinate to be exact.
    normalized = np.round(scene.grid() / lengths * 256) / 128 - 1
    normalized += np.equal(scene.settings["order"], 0) / 4096  # ties are PyTorch's, not these
    normalized = normalized.astype(choose(scene.rng, ["float32", "float64"]))
    grid, given = normalized * scales + (lengths - 1) / 2, normalized[..., ::-1]

    plain = scene.settings | scene.layout
    settings = plain | {"normalized": True, "align": align}
    image, points = scene.place(scene.arrange(scene.image), device), scene.place(given, device)
    pulled = gt.pull(image, points, **settings)
    reference.assert_close(pulled, scene.arrange(scene.pulled(grid)), scene.scale)

    slopes = gt.grad(image, grid, **plain).numpy()
    assert_near(gt.grad(image, points, **settings), (slopes * scales)[..., ::-1], 1e-4)
    by_image, by_grid = gt.backward(image, points, pulled, **settings)
    assert_near(by_image, gt.push(pulled, grid, scene.spatial, **plain).numpy(), 1e-4)
    assert_near(by_grid, (gt.grad(image, grid, pulled, **plain).numpy() * scales)[..., ::-1], 1e-4)


def test_a_normalized_grid_rounds_ties_to_even(device):
    image, settings = on_device([0, 1, 2, 3], device), {"order": 0, "normalized": True}
    assert gt.pull(image, [[-0.5], [0], [0.5]], **settings).tolist() == [0, 2, 2]
    assert gt.pull(image, [[1.5], [2], [2.5]], bound="dct2", **settings).tolist() == [2, 2, 0]
    assert gt.pull(image, [[0.9], [0.7]], domain="centers", fill=9, **settings).tolist() == [9, 3]


def test_a_normalized_grid_is_no_displacement():
    with pytest.raises(ValueError, match="both normalized and a displacement"):
        gt.pull([1.0, 2], [[0.0], [1]], normalized=True, displacement=True)

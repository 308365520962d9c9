"""Volumes of a few slices, and matrices that leave an axis alone."""

import numpy as np
import pytest
import reference
from scenes import Scene, choose
from support import random_array

import gtensor as gt


def thin_scene(seed, **options):
    """Enough points for the tuned kernels, in an image with one or two short axes."""
    scene = Scene(seed, **options)
    scene.ndim = 2 + seed % 2
    scene.spatial = tuple(
        scene.rng.permutation([choose(scene.rng, [1, 1, 2, 3]), 9, choose(scene.rng, [2, 11])])[
            : scene.ndim
        ]
    )
    scene.points = (2, 32, 66)[-scene.ndim :] if scene.ndim == 3 else (64, 66)
    scene.channels = scene.channels if np.prod(scene.channels) < 5 else ()
    scene.batch = scene.batch[:1]
    scene.layout["batch_dims"] = len(scene.batch)
    scene.settings["order"] = scene.one_or_each([0, 1, 1, 1, 2, 3, 3, 5])
    scene.settings["bound"] = scene.one_or_each([*reference.BOUNDS, "zero"])
    shape = *scene.batch, *scene.spatial, *scene.channels
    scene.image = random_array(scene.rng, shape, scene.dtype)
    scene.scale = np.abs(scene.image.astype(float)).max()
    return scene


@pytest.mark.parametrize("seed", range(8000, 8060))
def test_pull_agrees_with_the_definition(device, seed):
    scene = thin_scene(seed)
    grid = scene.grid()
    image = scene.place(scene.arrange(scene.image), device)
    got = gt.pull(image, grid, **scene.settings, **scene.layout)
    reference.assert_close(got, scene.arrange(scene.pulled(grid)), scene.scale)


@pytest.mark.parametrize("seed", range(8100, 8140))
def test_push_and_grad_are_those_of_a_few_points_at_a_time(device, seed):
    scene = thin_scene(seed, dtypes=["float64"])
    settings = scene.settings | scene.layout | {"channels_first": False}
    grid = scene.grid().reshape(*scene.batch, -1, scene.ndim)
    values = scene.rng.standard_normal((*grid.shape[:-1], *scene.channels))
    image, axis = scene.place(scene.image, device), len(scene.batch)
    parts = list(zip(np.split(values, 12, axis), np.split(grid, 12, axis), strict=True))

    def push(values, grid):
        return gt.push(scene.place(values, device), grid, scene.spatial, **settings)

    def grad(values, grid):
        return gt.grad(image, grid, values, **settings)

    reference.assert_close(push(values, grid), sum(push(*part).numpy() for part in parts))
    slopes = np.concatenate([grad(*part).numpy() for part in parts], axis)
    reference.assert_close(grad(values, grid), slopes, max(np.abs(slopes).max(), 1))


@pytest.mark.parametrize("seed", range(8200, 8300))
def test_a_matrix_may_leave_an_axis_alone(device, seed):
    scene = Scene(seed) if seed % 3 else thin_scene(seed)
    idle = scene.rng.integers(scene.ndim)
    scene.points = tuple(np.where(np.arange(scene.ndim) == idle, scene.spatial, scene.points))
    matrix = scene.matrix()
    matrix[idle], matrix[:, idle], matrix[idle, idle] = 0, 0, 1
    grid = reference.affine_grid(matrix, scene.points)
    expected = scene.arrange(scene.pulled(np.broadcast_to(grid, scene.batch + grid.shape)))

    image = scene.place(scene.arrange(scene.image), device)
    got = gt.warp_affine(image, matrix, scene.points, **scene.settings, **scene.layout)
    reference.assert_close(got, expected, scene.scale)


@pytest.mark.parametrize("slices", [(1, 1), (1, 2), (3, 2), (3, 7)])
@pytest.mark.parametrize("order", [1, 3])
def test_a_few_slices_are_resized(device, rng, slices, order):
    image = rng.random((50, 70, slices[0]), np.float32)
    shape = 80, 60, slices[1]
    got = gt.resize(gt.asarray(image, device=device), shape, order)
    reference.assert_close(got, reference.resize(image, shape, order))


@pytest.mark.parametrize("length", [1, 2, 4, 5, 16, 17, 19])
@pytest.mark.parametrize("bound", reference.BOUNDS)
def test_a_short_axis_is_prefiltered(device, rng, length, bound):
    for order, dtype in (3, "float32"), (5, "float32"), (7, "float64"):
        image = rng.random((45, length, 2)).astype(dtype)
        grid = rng.uniform(-3, [48, length + 2], (300, 2))
        got = gt.pull(gt.asarray(image, device=device), grid, order, bound, fill=2)
        reference.assert_close(got, reference.pull(image, grid, order, bound, fill=2))

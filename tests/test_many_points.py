"""Sampling at enough points to fill several runs, tiles and threads."""

import ctypes
import mmap

import numpy as np
import pytest
import reference
from scenes import Scene, choose
from support import on_device, random_array, thread_count

import gtensor as gt

POINTS = {
    1: [(9000,)],
    2: [(140, 37), (131, 5), (9, 530), (20, 300)],
    3: [(9, 35, 19), (17, 3, 270), (2, 131, 9)],
    4: [(3, 2, 40, 21)],
}


def smooth_scene(seed, *dtypes):
    """A scene of low order, and a grid without noise, so that whole packets fall alike."""
    scene = Scene(seed, *dtypes)
    scene.points = choose(scene.rng, POINTS[scene.ndim])
    scene.settings |= {"order": scene.one_or_each([0, 1, 1, 1, 1, 3]), "prefilter": False}
    matrices = scene.per_item(scene.matrix)
    grid = scene.per_item(lambda matrix: reference.affine_grid(matrix, scene.points), matrices)
    return scene, matrices, grid


@pytest.mark.parametrize("seed", range(5000, 5060))
def test_matrices_grids_and_displacements_agree_with_the_definition(device, seed):
    scene, matrices, grid = smooth_scene(seed)
    expected, settings = scene.arrange(scene.pulled(grid)), scene.settings | scene.layout
    image = scene.place(scene.arrange(scene.image), device)
    displacement = grid - np.moveaxis(np.indices(scene.points), 0, -1)

    for got in (
        gt.warp_affine(image, matrices, scene.points, **settings),
        gt.pull(image, scene.place(grid, device), **settings),
        gt.pull(image, scene.place(displacement, device), displacement=True, **settings),
    ):
        reference.assert_close(got, expected, scene.scale)


@pytest.mark.parametrize("seed", range(6000, 6040))
def test_push_and_grad_agree_with_pull(device, seed):
    scene, _, grid = smooth_scene(seed, ["float32", "float32", "float64"])
    settings, image = scene.settings | scene.layout, scene.arrange(scene.image)
    slopes = np.stack([scene.pulled(grid, slope_axis=d) for d in range(scene.ndim)], -1)
    values = scene.rng.standard_normal(slopes.shape[:-1]).astype(scene.dtype)
    placed = scene.place(scene.arrange(values), device)

    summed = (slopes * values[..., None]).reshape(*grid.shape[:-1], -1, scene.ndim).sum(-2)
    got = gt.grad(scene.place(image, device), grid, placed, **settings)
    reference.assert_close(got, summed, scene.scale)

    results = []
    for count in 1, 3, 16:
        with thread_count(count):
            pushed = gt.push(placed, grid, scene.spatial, deterministic=True, **settings)
        results.append(pushed.numpy())
        np.testing.assert_array_equal(results[-1], results[0])
    assert np.vdot(image.astype(float), results[0]) == pytest.approx(
        np.vdot(scene.pulled(grid, fill=0), values), abs=1e-4 * values.size**0.5
    )


@pytest.mark.parametrize("bound", ["zero", "dct1", "dft"])
@pytest.mark.parametrize(
    ("shape", "order", "swing"),
    [((100, 200, 33), 1, 7), ((99, 260, 40), 3, 6), ((700, 2500), 1, 70)],
)
def test_threads_that_take_whole_tiles_lose_no_sum(rng, shape, order, swing, bound):
    grid = np.moveaxis(np.indices(shape, np.float32), 0, -1)
    grid[..., 0] += swing * np.sin(grid[..., -1] * 5 / swing)
    values = rng.standard_normal(shape, np.float32)
    settings = {"order": order, "bound": bound, "prefilter": False}

    expected = gt.push(values, grid, shape, deterministic=True, **settings).numpy()
    with thread_count(7):
        reference.assert_close(gt.push(values, grid, shape, **settings), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(40, 50, 33), (300, 270)])
def test_deterministic_sums_do_not_depend_on_where_slabs_end(rng, shape, dtype):
    grid = np.moveaxis(np.indices(shape), 0, -1) + rng.uniform(-1, 1, (*shape, len(shape)))
    values, results = rng.standard_normal(shape).astype(dtype), []
    for count in 1, 2, 5:
        with thread_count(count):
            results.append(gt.push(values, grid, shape, deterministic=True).numpy())
        np.testing.assert_array_equal(results[-1], results[0])

    for count in 1, 2:
        with thread_count(count):
            by_image, _ = gt.backward(values, grid, values, fill=2, deterministic=True)
        np.testing.assert_array_equal(by_image.numpy(), results[0])


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("shape", [(60, 200, 33), (900, 600)])
def test_points_that_stray_far_from_their_tile_are_pushed_once(rng, shape, threads):
    grid = np.moveaxis(np.indices(shape, np.float32), 0, -1) + 0.3
    jumps = rng.random(shape) < 2e-4
    grid[jumps] = rng.uniform(-2, shape, (jumps.sum(), len(shape)))
    grid[:20] -= 1000 * ~jumps[:20, ..., None]  # whole tiles seem to land nowhere
    image, values = rng.standard_normal((2, *shape), np.float32)

    expected = gt.push(values, grid, shape, deterministic=True).numpy()
    with thread_count(threads):
        reference.assert_close(gt.push(values, grid, shape), expected)
        by_image, by_grid = gt.backward(image, grid, values, fill=2)
    reference.assert_close(by_image, expected)
    reference.assert_close(by_grid, gt.grad(image, grid, values, fill=2).numpy())


def between_guard_pages(array, at_end):
    """A copy of `array` that has unreadable memory just after or just before it."""
    inner = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * mmap.PAGESIZE), np.uint8)
    for guard in memory[:1], memory[-mmap.PAGESIZE :]:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), mmap.PAGESIZE, 0) == 0

    start = mmap.PAGESIZE + (inner - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 5, 19])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "int32", "float32", "float64"])
def test_wide_loads_stay_inside_the_image(rng, dtype, channels, at_end):
    whole = between_guard_pages(rng.uniform(0, 99, (2, 7, 9, channels)).astype(dtype), at_end)
    grid = between_guard_pages(rng.uniform(-2, 11, (2, 301, 2)).astype(np.float32), at_end)
    views = whole, whole[::-1, ::-1], whole[:, :, ::-1], whole[..., ::-1], whole[..., -1:]

    for image, order in ((view, order) for view in views for order in (0, 1, 3, 5)):
        settings = {"order": order, "bound": "replicate", "prefilter": False}
        for operation in gt.pull, gt.grad:
            got = operation(image, grid, batch_dims=1, **settings)
            expected = operation(image.astype(float), grid, batch_dims=1, **settings)
            reference.assert_close(got, expected.numpy(), 99)

    for image in views:
        got = gt.pull(image, grid, batch_dims=1, labels=True)
        assert (got.numpy() == gt.pull(image.copy(), grid, batch_dims=1, labels=True).numpy()).all()


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("flip", [1, -1])
def test_offsets_beyond_32_bits(rng, order, flip):
    small, pitch = rng.integers(0, 256, (70, 9, 40), np.uint8), 2**26 + 3
    untouched = mmap.mmap(-1, len(small) * pitch, mmap.MAP_PRIVATE)
    vast = np.ndarray(small.shape, np.uint8, untouched, strides=(pitch, 40, 1))
    vast[...] = small
    matrix = [[0.7, 0.1, 0.2, -3], [0, 0.9, 0.05, 0], [0.1, 0, 0.8, 1]]
    smooth = reference.affine_grid(matrix, (110, 9, 50))
    settings = {"order": order, "bound": "dct1", "prefilter": False}

    for grid in smooth, rng.uniform(-5, 80, (40, 3)):
        for operation in gt.pull, gt.grad:
            expected = operation(small[::flip], grid, **settings).numpy()
            reference.assert_close(operation(vast[::flip], grid, **settings), expected, 255)


@pytest.mark.parametrize(
    ("batch", "order", "bound"),
    [
        ((2, 2), 0, "zero"),
        ((), 1, "zero"),
        ((2,), 1, "dft"),
        ((), 3, "dct2"),
        ((), "labels", "zero"),
    ],
)
@pytest.mark.parametrize(("spatial", "dtype"), [((40, 41, 43), "float32"), ((250, 270), "uint8")])
def test_many_planes_are_warped_like_each_alone(device, rng, batch, order, bound, spatial, dtype):
    ndim = len(spatial)
    planes = random_array(rng, (*batch, 9, *spatial), dtype)
    matrices = np.eye(ndim, ndim + 1) + rng.normal(0, 0.1, (*batch, ndim, ndim + 1))
    settings = {"bound": bound, "fill": 7}
    settings |= {"labels": True} if order == "labels" else {"order": order}

    got = gt.warp_affine(
        on_device(planes, device), matrices, batch_dims=len(batch), channels_first=True, **settings
    ).numpy()
    for index in np.ndindex(*batch, 9):
        alone = gt.warp_affine(planes[index], matrices[index[:-1]], **settings)
        reference.assert_close(got[index], alone.numpy().astype(float))


def bilinear(image, grid, bound, domain, fill):
    """reference.pull of a picture, whose dense matrices would take a second for so many points."""
    level = fill if bound == "zero" else 0
    values = np.full((*grid.shape[:-1], image.shape[-1]), float(level))
    for corner in np.ndindex(2, 2):
        taps = np.floor(grid).astype(int) + corner
        (y, y_sign), (x, x_sign) = (
            reference.fold(taps[..., d], image.shape[d], bound) for d in (0, 1)
        )
        weights = y_sign * x_sign * (1 - np.abs(grid - taps)).prod(axis=-1)
        values += weights[..., None] * (image[y, x] - float(level))
    values[~reference.inside(grid, image.shape[:2], domain)] = fill
    return values


@pytest.mark.parametrize("seed", range(48))
def test_8_bit_pictures_are_rounded_from_nearly_the_exact_sum(device, seed):
    rng = np.random.default_rng(seed)
    channels, planar = seed % 4 + 1, seed % 3 == 0
    image = rng.integers(0, 256, (210, 330, channels), np.uint8)
    shape = choose(rng, [(60, 700), (150, 267), (300, 41)])
    linear = rng.uniform(-0.7, 0.7, (2, 2))
    matrix = np.c_[linear, (105, 165) - linear @ shape / 2]
    settings = {
        "bound": choose(rng, ["zero", "zero", "dct2", "dst2"]),
        "domain": choose(rng, ["all", "edges"]),
        "fill": choose(rng, [0, 255, 77]),
    }
    grid = reference.affine_grid(matrix, shape)
    exact = np.clip(bilinear(image, grid, **settings), 0, 255)

    placed = gt.asarray(np.moveaxis(image, -1, 0).copy() if planar else image, device=device)
    for got in (
        gt.warp_affine(placed, matrix, shape, channels_first=planar, **settings),
        gt.pull(placed, grid, channels_first=planar, **settings),
    ):
        pixels = np.moveaxis(got.numpy(), 0, -1) if planar else got.numpy()
        assert np.abs(pixels - exact).max() < 0.6


def small_picture_scene(seed, channels):
    """Pixels, a matrix whose points are exact in floats and never halfway, a shape and settings."""
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (45, 70, channels), np.uint8)
    shape = choose(rng, [(32, 32), (20, 300), (70, 101), (9, 41), (1, 5)])
    linear = rng.integers(-90, 90, (2, 2)) / 64
    matrix = np.c_[linear, np.round((22, 35) - linear @ shape / 2) + 1 / 128]
    settings = {
        "bound": choose(rng, ["zero", "zero", "dct2", "dft", "replicate"]),
        "domain": choose(rng, ["all", "edges"]),
        "fill": choose(rng, [0, 255, 77]),
    }
    return image, matrix, shape, settings


def by_matrix_and_grids(image, matrix, shape, **settings):
    grid = reference.affine_grid(matrix, shape)
    yield gt.warp_affine(image, matrix, shape, **settings).numpy()
    for dtype in "float32", "float64":
        yield gt.pull(image, grid.astype(dtype), **settings).numpy()


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("seed", range(16))
def test_small_pictures_agree_with_the_definition(device, seed, order):
    image, matrix, shape, settings = small_picture_scene(seed, 3 + (seed % 4 == 0))
    exact = reference.pull(image, reference.affine_grid(matrix, shape), order, **settings)
    for got in by_matrix_and_grids(
        on_device(image, device), matrix, shape, order=order, **settings
    ):
        assert np.abs(got - exact).max() < 0.6


@pytest.mark.parametrize("seed", range(30))
def test_rgba_pixels_are_weighted_by_alpha(device, seed):
    image, matrix, shape, settings = small_picture_scene(seed, 4)
    image[..., 3] *= image[..., 0] > 99
    scale = settings["fill"] or 1
    weighted = np.dstack([image[..., :3] / scale * image[..., 3:], image[..., 3]])
    exact = bilinear(weighted, reference.affine_grid(matrix, shape), **settings)
    exact[..., :3] *= np.where(exact[..., 3:] > 1e-3, scale / exact[..., 3:].clip(1e-3), 0)

    views = [
        on_device(image, device),
        on_device(image[::-1, ::-1], device)[::-1, ::-1],
        on_device(image.swapaxes(0, 1), device).transpose(1, 0, 2),
        on_device(image, device, "offset"),
    ]
    for got in by_matrix_and_grids(views[seed % 4], matrix, shape, alpha=True, **settings):
        assert np.abs(got - exact).max() < 0.51


@pytest.mark.parametrize("order", [0, 1])
def test_a_short_row_with_a_vast_step_reads_only_the_image(device, rng, order):
    image = rng.random((9, 9), np.float32)
    matrix = [[0, 2**24 / 15, 3], [0, 0, 4]]  # 15 steps wrap round to the start in fixed point
    got = gt.warp_affine(gt.asarray(image, device=device), matrix, (1, 2), order=order)
    assert got.tolist() == [[image[3, 4], 0]]

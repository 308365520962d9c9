"""resize, axis-aligned warps and alpha."""

import itertools

import numpy as np
import pytest
import reference
from scenes import Scene, choose
from support import FLOAT_DTYPES, LAYOUTS, guarded_output, on_device, random_array

import gtensor as gt


def test_worked_values(device):
    assert gt.resize(on_device(np.arange(10), device), 3, order=0).tolist() == [1, 5, 8]
    pair = on_device([0.0, 4], device)
    assert gt.resize(pair, 4).tolist() == [0, 1, 3, 4]
    assert gt.resize(pair, 4, align="centers").tolist() == pytest.approx([0, 4 / 3, 8 / 3, 4])
    assert gt.resize(on_device(np.ones(8), device), 26).tolist() == pytest.approx(
        [1] * 26, abs=1e-15
    )


@pytest.mark.parametrize("seed", range(5000, 5300))
def test_resize_agrees_with_the_definition(device, seed):
    scene = Scene(seed, sliding=False)
    shape = scene.scaled_shape()
    del scene.settings["domain"]
    settings = scene.settings | {"align": ["edges", "centers"][seed % 2], "antialias": seed % 5 > 0}
    expected = scene.arrange(
        scene.per_item(lambda item: reference.resize(item, shape, **settings), scene.image)
    )

    with guarded_output(expected.shape, scene.dtype, device) as out:
        gt.resize(
            scene.place(scene.arrange(scene.image), device),
            shape,
            out=out,
            **settings,
            **scene.layout,
        )
        reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize("seed", range(6000, 6100))
def test_axis_aligned_warps_agree_with_the_definition(device, seed):
    scene = Scene(seed)
    shape = [(5000,), (70, 80), (15, 16, 19), (8, 9, 8, 9)][scene.ndim - 1]
    steps = scene.rng.uniform(-2, 2, scene.ndim) * scene.spatial / shape
    matrix = np.c_[np.diag(steps), (np.array(scene.spatial) - steps * shape) / 2.01]
    grid = np.broadcast_to(reference.affine_grid(matrix, shape), (*scene.batch, *shape, scene.ndim))
    expected = scene.arrange(scene.pulled(grid))

    out = scene.place(np.zeros(expected.shape, scene.dtype), device)
    gt.warp_affine(
        scene.place(scene.arrange(scene.image), device),
        matrix,
        shape,
        out=out,
        **scene.settings,
        **scene.layout,
    )
    reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize(
    ("shape", "new_shape"),
    [
        ((301, 1403, 3), (111, 520)),
        ((37, 500, 4), (90, 1333)),
        ((3, 3000), (2, 2)),
        ((700, 40, 33), (9, 11)),
    ],
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_wide_pictures(device, rng, shape, new_shape, dtype):
    image = random_array(rng, shape, dtype)
    got = gt.resize(on_device(image, device, "offset"), new_shape)
    reference.assert_close(got, reference.resize(image, new_shape), 1)


@pytest.mark.parametrize("order", [1, 3, 4])
@pytest.mark.parametrize("bound", reference.BOUNDS)
def test_enlargements_that_reach_past_the_ends(device, rng, order, bound):
    image, shape = rng.standard_normal((41, 70, 3)).astype(np.float32), (230, 190)
    steps = np.array([choose(rng, [0.37, -0.55]), 0.45])
    matrix = np.c_[np.diag(steps), (image.shape[:2] - steps * shape) / 2]
    settings = {"order": order, "bound": bound, "fill": 2}
    expected = reference.pull(image, reference.affine_grid(matrix, shape), **settings)
    for dtype in "float32", "float16":
        got = gt.warp_affine(on_device(image, device), matrix, shape, dtype=dtype, **settings)
        reference.assert_close(got, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(30, 21, 3), (3, 30, 21), (6, 7, 5, 4)])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_any_layout_is_enlarged(device, rng, layout, shape, dtype):
    image, new_shape = random_array(rng, shape, dtype), [2 * n - 1 for n in shape]
    got = gt.resize(on_device(image, device, layout), new_shape, bound="zero", fill=3)
    reference.assert_close(got, reference.resize(image, new_shape, bound="zero", fill=3))


@pytest.mark.parametrize("length", [924, 468, 157, 21, 10])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_a_few_long_lines(device, rng, length, dtype):
    lines, bound = random_array(rng, (1300, 3), dtype), choose(rng, reference.BOUNDS)
    got = gt.resize(on_device(lines, device, choose(rng, LAYOUTS)), length, bound=bound)
    reference.assert_close(got, reference.resize(lines, [length], bound=bound), 1)


def check_random_resize(rng, device, image, ndim, batch_dims):
    """Resizes by random factors, with a NaN in an image of floats."""
    if image.dtype.kind == "f":
        image.flat[rng.integers(image.size)] = np.nan
    spatial = image.shape[batch_dims:][:ndim]
    shape = [max(round(n * choose(rng, [0.3, 0.6, 1, 1.3, 2])), 1) for n in spatial]
    settings = {"order": choose(rng, [1, 1, 3]), "bound": choose(rng, reference.BOUNDS)}
    settings |= {"prefilter": False, "fill": choose(rng, [0, 5])}
    placed = on_device(image, device, choose(rng, ["contiguous", *LAYOUTS]))
    got = gt.resize(placed, shape, batch_dims=batch_dims, **settings).numpy()

    if batch_dims:
        got, image = np.moveaxis(got, 0, -1), np.moveaxis(image, 0, -1)
    expected = reference.resize(np.nan_to_num(image), shape, **settings)
    if image.dtype.kind == "f":
        reach = reference.resize(np.isnan(image), shape, **settings | {"fill": 0})
        assert np.isnan(got[np.abs(reach) > 1e-6]).all()
        spoilt = np.isnan(got) & (reach == 0)
        assert not spoilt.any() or settings["bound"] in ("dst1", "dst2")  # whose taps can cancel
        expected[np.isnan(got)] = np.nan
    reference.assert_close(got, expected, 1)


@pytest.mark.parametrize("seed", range(60))
def test_many_small_images(device, seed):
    rng = np.random.default_rng(seed)
    spatial = choose(rng, [(7, 7), (30, 16), (8, 9, 6), (20, 31), (12, 11, 25)])
    shape = choose(rng, [3, 33, 70]), *spatial, *choose(rng, [(), (), (2,)])
    image = random_array(rng, shape, choose(rng, ["float32", *FLOAT_DTYPES, "uint8"]))
    check_random_resize(rng, device, image, len(spatial), 1)


@pytest.mark.parametrize("seed", range(60))
def test_pixels_with_many_channels(device, seed):
    rng = np.random.default_rng(seed)
    spatial = choose(rng, [(9, 40), (5, 6, 13), (150,)])
    shape = *spatial, choose(rng, [8, 13, 16, 21, 64, 300, 1000])
    image = random_array(rng, shape, choose(rng, ["float32", *FLOAT_DTYPES, "uint8", "int16"]))
    check_random_resize(rng, device, image, len(spatial), 0)


@pytest.mark.parametrize("seed", range(40))
def test_nearest_samples_keep_their_bits(device, seed):
    rng = np.random.default_rng(seed)
    batch, channels = choose(rng, [(), (3,), (9, 2)]), choose(rng, [(), (2,), (3,), (8,), (21,)])
    spatial = choose(rng, [(70, 90), (19, 17, 30)])
    dtype = choose(rng, ["uint8", "int16", "float32", "int64"])
    expected = image = random_array(rng, (*batch, *spatial, *channels), dtype)
    shape = [round(n * choose(rng, [0.6, 1, 1.3, 2])) for n in spatial]
    for axis, (n, m) in enumerate(zip(spatial, shape, strict=True), len(batch)):
        expected = expected.take((2 * np.arange(m) + 1) * n // (2 * m), axis)

    placed = on_device(image, device, choose(rng, ["contiguous", "contiguous", *LAYOUTS]))
    np.testing.assert_array_equal(
        gt.resize(placed, shape, 0, batch_dims=len(batch)).numpy(), expected
    )


def test_a_shrunk_line_keeps_a_nan_local(device):
    line = np.zeros(4000, np.float32)
    line[2000] = np.nan
    got = gt.resize(on_device(line, device), 1600).numpy()
    assert np.flatnonzero(got != 0).tolist() == [799, 800]


@pytest.mark.parametrize("seed", range(9100, 9160))
def test_enlarged_pictures_keep_a_nan_local(device, seed):
    rng = np.random.default_rng(seed)
    shape = 13, choose(rng, [3, 30, 401]), choose(rng, [1, 2, 3, 4, 7])
    new_shape = 39, max(int(shape[1] * choose(rng, [0.6, 0.9, 1.3, 3])), 1)
    image = random_array(rng, shape, choose(rng, ["float32", "float64"]))
    settings = {"order": choose(rng, [1, 3, 5]), "bound": choose(rng, reference.BOUNDS)}
    settings |= {"prefilter": False, "fill": choose(rng, [0, 5])}
    got = gt.resize(on_device(image, device), new_shape, **settings)
    reference.assert_close(got, reference.resize(image, new_shape, **settings))

    image[6, 1] = np.nan
    doubled = gt.resize(on_device(image, device), (25, 2 * shape[1] - 1), align="centers")
    assert np.isnan(doubled.numpy()).sum() == 3 * 3 * shape[2]


@pytest.mark.parametrize("seed", range(9000, 9060))
def test_bytes_are_rounded_almost_as_well_as_floats(device, seed):
    rng = np.random.default_rng(seed)
    spatial = choose(rng, [(90, 700), (203, 331), (5, 1500), (33, 31), (21, 40, 190)])
    shape = [max(int(n * choose(rng, [0.05, 0.37, 0.37, 0.8, 1.6])), 1) for n in spatial]
    image = random_array(rng, (2, *spatial, *choose(rng, [(), (2,), (3,), (4,)])), "uint8")
    settings = {"bound": choose(rng, reference.BOUNDS), "fill": choose(rng, [0, 0, 200])}
    expected = np.stack([reference.resize(each, shape, **settings) for each in image])

    placed = on_device(image, device, choose(rng, LAYOUTS))
    with guarded_output(expected.shape, "uint8", device) as out:
        gt.resize(placed, shape, batch_dims=1, out=out, **settings)
        assert np.abs(out.numpy() - expected.clip(0, 255)).max() < 0.56


@pytest.mark.parametrize("seed", range(60))
def test_bytes_with_two_taps_an_axis(device, seed):
    rng = np.random.default_rng(seed)
    spatial = choose(rng, [(40, 700), (133, 331), (2, 1500), (70, 17), (300, 5)])
    shape = [int(n * choose(rng, [0.27, 0.37, 0.8, 1.02, 1.6, 9])) + 16 for n in spatial]
    image = random_array(rng, (*spatial, *choose(rng, [(), (2,), (3,), (4,), (21,)])), "uint8")
    settings = {"bound": choose(rng, reference.BOUNDS), "antialias": False}
    expected = reference.resize(image, np.minimum(shape, 1200), **settings)

    placed = on_device(image, device, choose(rng, [*LAYOUTS, "contiguous", "contiguous"]))
    with guarded_output(expected.shape, "uint8", device) as out:
        gt.resize(placed, expected.shape[:2], out=out, **settings)
    assert np.abs(out.numpy() - expected.clip(0, 255)).max() < 0.6


@pytest.mark.parametrize("seed", range(60))
def test_halved_bytes(device, seed):
    rng = np.random.default_rng(seed)
    shape = choose(rng, [1, 2, 9]), choose(rng, [11, 14, 25, 35, 36, 67, 301])
    channels = choose(rng, [(), (2,), (3,), (4,)])
    image = random_array(rng, (2, 2 * shape[0], 2 * shape[1], *channels), "uint8")
    image[1, ..., :7] = 255
    settings = {"bound": choose(rng, reference.BOUNDS), "antialias": seed % 3 > 0}
    expected = np.stack([reference.resize(each, shape, **settings) for each in image])

    placed = on_device(image, device, choose(rng, [*LAYOUTS, "contiguous", "contiguous"]))
    with guarded_output(expected.shape, "uint8", device) as out:
        gt.resize(placed, shape, batch_dims=1, out=out, **settings)
    assert np.abs(out.numpy() - expected.clip(0, 255)).max() < 0.51


def test_halves_of_bytes_go_up(rng):
    image = random_array(rng, (90, 70, 3), "uint8")
    expected = reference.resize(image, (179, 139), align="centers")
    got = gt.resize(image, (179, 139), align="centers")
    np.testing.assert_array_equal(got, np.floor(expected + 0.5 + 1e-9))
    halved = reference.resize(image, (45, 35))
    np.testing.assert_array_equal(gt.resize(image, (45, 35)), np.floor(halved + 0.5 + 1e-9))


@pytest.mark.parametrize("factor", [0.045, 0.11, 0.23, 0.37, 0.9, 1.7])
def test_a_constant_picture_stays_constant(device, factor):
    for colour in itertools.product([0, 1, 128, 255], repeat=3):
        picture = on_device(np.full((200, 300, 3), colour, np.uint8), device)
        assert (gt.resize(picture, (int(200 * factor), int(300 * factor))).numpy() == colour).all()


@pytest.mark.parametrize("shape", [(21, 40), (61, 97), (150, 222), (333, 401)])
def test_saturated_colours_are_resized(device, rng, shape):
    picture = rng.choice(np.uint8([0, 255]), (10, 15, 3)).repeat(20, 0).repeat(20, 1)
    got = gt.resize(on_device(picture, device), shape)
    assert np.abs(got.numpy() - reference.resize(picture, shape)).max() < 0.6


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16"])
def test_floats_saturate_in_integer_results(device, dtype):
    picture = np.repeat([np.nan, -1e20, 1e20, -2.5, 2.5], 40)[:, None] * np.ones(50)
    got = gt.resize(on_device(picture.astype(np.float32), device), (100, 100), dtype=dtype).numpy()
    limits = np.iinfo(dtype)
    assert got[10::20, 50].tolist() == [0, limits.min, limits.max, max(-3, limits.min), 3]


@pytest.mark.parametrize("side", [4, 100])
def test_an_identity_needs_no_prefilter(device, side):
    image = np.eye(side)
    image[1, 2] = np.nan
    np.testing.assert_array_equal(gt.resize(on_device(image, device), image.shape, 3), image)


def test_a_batch_may_have_more_pictures_than_a_gpu_grid_has_layers(device, rng):
    pictures = random_array(rng, (70_000, 9, 12), "uint8")
    got = gt.resize(on_device(pictures, device), (5, 9), batch_dims=1).numpy()
    reference.assert_close(got[-1], reference.resize(pictures[-1], (5, 9)))


@pytest.mark.parametrize("shape", [(9000, 3), (9000, 16), (20, 500, 40)])
@pytest.mark.parametrize("bound", ["dct2", "zero"])
def test_many_short_lines_are_prefiltered(device, rng, shape, bound):
    image = rng.random(shape, np.float32)
    spline = gt.prefilter(on_device(image, device), bound=bound)
    reference.assert_close(gt.warp_affine(spline, np.eye(len(shape) + 1)), image)


def test_a_spline_is_sent_to_warp_affine(device):
    with pytest.raises(TypeError, match="for a spline, use warp_affine"):
        gt.resize(gt.prefilter(gt.zeros((4, 6), device=device)), (2, 2))


def test_the_highest_int64_is_a_fill(device):
    highest = np.iinfo(np.int64).max
    assert gt.pull(on_device([1, 2], device), [5], order=0, fill=highest).item() == highest


def test_sliding_resizes_each_channel_with_its_own_bounds(device, rng):
    field = rng.standard_normal((20, 30, 2))
    bounds = ["dst2", "dct2"], ["dct2", "dst2"]
    expected = np.stack(
        [reference.resize(field[..., c], (7, 45), 3, bounds[c]) for c in (0, 1)], -1
    )
    reference.assert_close(gt.resize(on_device(field, device), (7, 45), 3, "sliding"), expected)


@pytest.mark.unsanitized
def test_linear_shrinking_agrees_with_pytorch(device, rng):
    torch = pytest.importorskip("torch")
    image = rng.random((2, 3, 200, 310), np.float32)
    expected = torch.nn.functional.interpolate(
        torch.from_numpy(image), (74, 99), mode="bilinear", antialias=True
    )
    got = gt.resize(on_device(image, device), (74, 99), batch_dims=1, channels_first=True).numpy()
    np.testing.assert_allclose(got[..., 1:-1, 1:-1], expected[..., 1:-1, 1:-1], atol=1e-5)


@pytest.mark.parametrize(
    ("n", "m"), [(10, 4), (49, 14), (1000, 999), (3, 1_000_001), (1_200_002, 1_200_001)]
)
def test_order_0_ties_are_those_of_integers(device, n, m):
    got = gt.resize(on_device(np.arange(n), device), m, order=0)
    np.testing.assert_array_equal(got, (2 * np.arange(m) + 1) * n // (2 * m))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("channels", [1, 3, 5, 20])
def test_order_0_copies_bits(device, rng, dtype, channels):
    bits = rng.integers(0, 256, (10, 49, 30, channels * np.dtype(dtype).itemsize), np.uint8)
    shape = 25, 14, 45
    got = gt.resize(on_device(bits.view(dtype), device), shape, order=0).numpy()
    picks = [(2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(bits.shape, shape, strict=False)]
    np.testing.assert_array_equal(got.view(np.uint8), bits[np.ix_(*picks)])


def test_a_huge_shrink_keeps_its_accuracy(device):
    mean = gt.resize(on_device(np.full(300_000, 0.1, np.float32), device), 1).item()
    assert mean == pytest.approx(0.1, rel=1e-6)


def test_a_faint_16_bit_pixel_keeps_its_colour(device):
    pixels = np.array([[60000, 65535], [123, 1], [60000, 65535], [9, 2]], np.uint16)
    assert gt.pull(on_device(pixels, device), [[1], [3]], 3, alpha=True).tolist() == [
        [123, 1],
        [9, 2],
    ]


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(30, 340, 4), (40, 3, 4), (30, 40, 2)])
@pytest.mark.parametrize("bound", ["dft", "zero"])
def test_alpha_weights_the_colours(device, rng, order, dtype, shape, bound):
    image = rng.uniform(50, 200, shape).astype(dtype)
    weighted = np.concatenate([image[..., :-1] / 9 * image[..., -1:], image[..., -1:]], -1)
    settings = {"order": order, "bound": bound, "fill": 9}
    expected = reference.resize(weighted, (11, 131), **settings)
    expected[..., :-1] *= 9 / expected[..., -1:]
    got = gt.resize(on_device(image, device), (11, 131), alpha=True, **settings)
    reference.assert_close(got, expected)


@pytest.mark.parametrize("order", [1, 3])
def test_alpha_leaves_no_dark_fringe(device, order):
    image = np.zeros((20, 20, 4), np.uint8)
    image[:10, :10] = 250, 100, 0, 255
    turned = gt.warp_affine(
        on_device(image, device), [[0.4, 0.1, -2], [-0.1, 0.4, 0]], (50, 50), order, alpha=True
    ).numpy()
    assert len(np.unique(turned[..., 3])) > 20
    assert (turned[turned[..., 3] > 0, :3] == (250, 100, 0)).all()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda t: gt.resize(t, (2, 2, 2)), "too few axes"),
        (lambda t: gt.resize(t, (2, -2)), "negative"),
        (lambda t: gt.resize(t, ()), "at least one spatial axis"),
        (lambda t: gt.resize(t.slice(0, 0, 0, 1), (2, 2)), "axis 0 is empty"),
        (lambda t: gt.resize(t, (2, 2), align="corners"), "unknown align"),
        (lambda t: gt.resize(t, (2, 2), bound="dst1", labels=True), "labels cannot be negated"),
        (lambda t: gt.resize(t, (2, 2), alpha=True), "alpha needs"),
    ],
)
def test_mistakes_are_named(device, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(gt.zeros((4, 6), device=device))


@pytest.mark.parametrize(("dtype", "value"), [("uint16", 65001), ("float32", 1.1)])
@pytest.mark.parametrize(("shape", "ndim"), [((256, 256, 40), 3), ((400, 400, 17), 2)])
def test_a_strong_shrink_keeps_a_constant(device, dtype, value, shape, ndim):
    shrunk = gt.resize(on_device(np.full(shape, value, dtype), device), (1,) * ndim).numpy()
    np.testing.assert_allclose(shrunk, value, rtol=1e-5)

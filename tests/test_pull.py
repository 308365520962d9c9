"""pull, warp_affine and prefilter."""

import numpy as np
import pytest
import reference
from gi.repository import GLib
from scenes import Scene
from scipy import ndimage
from support import (
    DTYPES,
    INTEGER_DTYPES,
    current_cancellable,
    guarded_output,
    on_device,
    random_array,
    thread_count,
)

import gtensor as gt

SCIPY_MODES = {
    "replicate": "nearest",
    "dct1": "mirror",
    "dct2": "reflect",
    "dft": "grid-wrap",
    "zero": "grid-constant",
}


def pull_line(samples, x, device, **settings):
    return gt.pull(on_device(samples, device), np.array(x, float)[:, None], **settings).numpy()


@pytest.mark.parametrize(
    ("bound", "expected"),
    [
        ("dct1", [1.35, 6.525, 4]),
        ("dst1", [1.526914, 5.252392, 0]),
        ("replicate", [1.406733, 8.355290, 8]),
        ("zero", [1.564928, 4.353357, 0]),
    ],
)
def test_worked_cubic_values(device, bound, expected):
    got = pull_line([1.0, 2, 4, 8], [0.5, 3.5, 4], device, order=3, bound=bound)
    np.testing.assert_allclose(got, expected, atol=1e-6)


def test_other_worked_values(device):
    step = np.array([0, 0, 255, 255, 255], np.uint8)
    assert pull_line(step, [0.5, 1.5, 2.5], device, order=3, bound="dct1").tolist() == [0, 126, 255]
    assert pull_line([1, np.nan, 3, 4], [0, 2, 3], device).tolist() == [1, 3, 4]
    assert pull_line(np.int8([0, 1, 0, -1]), [0.5, 2.5], device).tolist() == [1, -1]
    field = on_device(np.ones((3, 3, 2)), device)
    assert gt.pull(field, [[-0.5, 1]], bound="sliding").tolist() == [[0, 1]]


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("bound", SCIPY_MODES)
def test_agrees_with_scipy(device, rng, order, bound):
    image = rng.standard_normal((23, 31, 29))
    for beyond, tolerance in (0, 1e-9), (9, 1e-4):
        grid = rng.uniform(-beyond, np.array(image.shape) - 1 + beyond, (500, 3))
        expected = ndimage.map_coordinates(image, grid.T, order=order, mode=SCIPY_MODES[bound])
        got = gt.pull(on_device(image, device), grid, order, bound).numpy()
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * np.abs(image).max())


@pytest.mark.parametrize("seed", range(400))
def test_pull_agrees_with_the_definition(device, seed):
    scene = Scene(seed)
    grid = scene.grid()
    displaced = seed % 4 == 0
    index = np.moveaxis(np.indices(scene.points), 0, -1) * displaced
    given = (grid - index).astype(grid.dtype)
    expected = scene.arrange(scene.pulled(given + index))

    image = scene.place(scene.arrange(scene.image), device)
    with guarded_output(expected.shape, scene.dtype, device) as out:
        gt.pull(
            image,
            scene.place(given, device),
            displacement=displaced,
            out=out,
            **scene.settings,
            **scene.layout,
        )
        reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize("seed", range(1000, 1300))
def test_warp_affine_agrees_with_the_definition(device, seed):
    scene = Scene(seed)
    matrices = scene.per_item(scene.matrix)
    grids = scene.per_item(lambda matrix: reference.affine_grid(matrix, scene.points), matrices)
    expected = scene.arrange(scene.pulled(grids))

    dtype = ["float32", "float64", *[scene.dtype] * 4][seed % 6]
    image = scene.place(scene.arrange(scene.image), device)
    out = scene.place(np.zeros(expected.shape, dtype), device)
    gt.warp_affine(
        image, matrices, scene.points, dtype=dtype, out=out, **scene.settings, **scene.layout
    )
    reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize("seed", range(2000, 2060))
def test_a_spline_gives_what_one_call_gives(device, seed):
    scene = Scene(seed)
    image, grid = on_device(scene.arrange(scene.image), device), scene.grid()
    settings = scene.settings | scene.layout
    spline = gt.prefilter(image, scene.ndim, **settings)
    expected = gt.pull(image, grid, **settings).numpy()
    warped = gt.warp_affine(image, matrix := scene.matrix(), **settings).numpy()

    image.assign(gt.asarray(0))
    np.testing.assert_array_equal(gt.pull(spline, grid).numpy(), expected, strict=True)
    reference.assert_close(
        gt.warp_affine(spline, matrix, **settings), warped.astype(float), scene.scale
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"order": 0, "alpha": True},
        {"labels": True, "alpha": True},
        {"labels": True, "prefilter": True},
    ],
)
def test_a_spline_accepts_its_own_settings_that_had_no_effect(device, rng, settings):
    image, grid = on_device(rng.integers(0, 9, (5, 6, 4), "uint8"), device), rng.random((7, 2)) * 4
    settings = {"order": 1} | settings
    spline = gt.prefilter(image, 2, **settings)
    np.testing.assert_array_equal(
        gt.pull(spline, grid, **settings), gt.pull(image, grid, **settings), strict=True
    )


def test_an_empty_batch_of_labels_has_a_spline_of_another_dtype(device):
    labels = gt.zeros((0, 4, 5), "int32", device=device)
    spline = gt.prefilter(labels, batch_dims=1, labels=True, dtype="uint8")
    assert gt.pull(spline, np.zeros((0, 3, 2))).shape == (0, 3)


def test_spline_coefficients_are_scipys(device, rng):
    image = rng.standard_normal((40, 3000))
    spline = gt.prefilter(on_device(image, device), order=5, bound="dct1")
    reference.assert_close(spline.coefficients, ndimage.spline_filter(image, 5, mode="mirror"))


@pytest.mark.parametrize("shape", [(70000,), (5000, 20), (2500, 2100)])
@pytest.mark.parametrize("bound", ["dft", "replicate"])
def test_long_axes_are_interpolated(device, rng, shape, bound):
    image = rng.standard_normal(shape, np.float32)
    ends = [np.r_[0:20, n - 20 : n, rng.integers(0, n, 3000)] for n in shape]
    got = gt.pull(on_device(image, device), np.stack(ends, -1).astype(float), 3, bound)
    reference.assert_close(got, image[tuple(ends)].astype(float))


@pytest.mark.parametrize("order", [1, 3, 5, 7])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "uint32"])
def test_integer_identities_and_constants_are_exact(device, rng, order, dtype):
    high = np.iinfo(dtype).max
    checkers = (np.indices((12, 13, 20)).sum(0) % 2 * high).astype(dtype)
    swap = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]]
    for image in checkers, random_array(rng, checkers.shape, dtype):
        got = gt.warp_affine(on_device(image, device), swap, (13, 12, 20), order)
        np.testing.assert_array_equal(got.numpy(), image.transpose(1, 0, 2))

    constant = on_device(np.full_like(checkers, high - 1), device)
    for bound in "replicate", "dct1", "dft":
        assert (
            gt.pull(constant, rng.uniform(-40, 50, (300, 3)), order, bound).numpy() == high - 1
        ).all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_order_0_copies_bits(device, rng, dtype):
    image = rng.integers(0, 2 if dtype == "bool" else 256, (9, 80), np.uint8).view(dtype)
    got = gt.warp_affine(
        on_device(image, device), [[0, 1, 0.3], [1, 0, -0.2]], image.shape[::-1], 0
    )
    assert got.numpy().tobytes() == image.T.tobytes()


def test_order_0_ties_go_up(device):
    below_half = np.nextafter(np.float32(0.5), np.float32(0))
    grid = np.float32([[0.5], [below_half], [-0.5], [2.5]])
    assert gt.pull(on_device([5, 6, 7, 8], device), grid, 0).tolist() == [6, 5, 5, 8]

    line = on_device(np.arange(3000), device)
    assert gt.warp_affine(line, [[0.1, 0]], 20000, 0).tolist() == [
        (i + 5) // 10 for i in range(20000)
    ]
    assert gt.pull(line, [[-0.5005], [2999.5005]], 0, "dft", domain="edges").tolist() == [0, 2999]


def test_order_0_negates_int64_exactly(device):
    assert pull_line([2**62 + 1, -(2**63)], [-1, 2], device, order=0, bound="dst2").tolist() == [
        -(2**62) - 1,
        2**63 - 1,
    ]


@pytest.mark.parametrize("order", [3, 5])
@pytest.mark.parametrize("bound", ["zero", "dct1"])
@pytest.mark.parametrize("scale", [0.3, 1, 3])
def test_a_volume_of_many_tiles_is_warped_like_its_grid(device, rng, order, bound, scale):
    image, shape = on_device(rng.standard_normal((50, 45, 70), np.float32), device), (41, 52, 67)
    linear = scale * np.linalg.qr(rng.standard_normal((3, 3)))[0]
    matrix = np.c_[linear, 25 - linear @ shape / 2]
    expected = gt.pull(image, reference.affine_grid(matrix, shape), order, bound, dtype="float64")
    reference.assert_close(gt.warp_affine(image, matrix, shape, order, bound), expected.numpy())


def test_order_0_picks_are_the_cpus(device, rng):
    image = rng.integers(0, 2**15, (90, 100, 110), np.int16)
    matrix = np.eye(4)[:3] + rng.uniform(-0.3, 0.3, (3, 4))
    expected = gt.warp_affine(image, matrix, order=0).numpy()
    np.testing.assert_array_equal(
        gt.warp_affine(on_device(image, device), matrix, order=0), expected
    )


def test_far_from_the_origin_is_as_accurate(device, rng):
    line = rng.standard_normal(300000, np.float32)
    for length in 9000, len(line):
        x = np.arange(length) * 0.999 + 0.37
        expected = np.interp(x, np.arange(len(line)), line)
        reference.assert_close(
            gt.warp_affine(on_device(line, device), [[0.999, 0.37]], length), expected
        )
    shifted = gt.pull(
        on_device(line, device), np.full((len(line), 1), 0.01, np.float32), displacement=True
    )
    reference.assert_close(shifted.numpy()[:-1], 0.99 * line[:-1].astype(float) + 0.01 * line[1:])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("bound", [*reference.BOUNDS, "nocheck"])
def test_wild_coordinates(device, rng, dtype, order, bound):
    image = rng.standard_normal((10, 11)).astype(dtype)
    huge = np.array([2.0**29, -(2.0**30), 2.0**31, 3e9, -5e12, 2.0**63, -1e30, 3e38], dtype)
    period = {"dct1": 18, "dst1": 22}.get(bound, 20)
    tame = (
        np.clip(huge, -200, 200)
        if bound in ("zero", "replicate")
        else [int(x) % period for x in huge]
    )

    grid = np.c_[[*huge, np.nan, np.inf, -np.inf], np.full(11, 4.25)].astype(dtype)
    expected = reference.pull(
        image,
        np.c_[[*tame, *[np.nan] * 3], grid[:, 1]],
        order,
        bound.replace("nocheck", "dct2"),
        fill=7,
    )
    reference.assert_close(gt.pull(on_device(image, device), grid, order, bound, fill=7), expected)

    far = gt.warp_affine(
        on_device(image, device),
        [[1e300, 1e300, 0], [0, 1, 0]],
        (3, 11),
        order,
        bound,
        domain="edges",
        fill=7,
    )
    assert (far.numpy()[1:] == 7).all()


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("bound", ["zero", "dct2", "dft"])
def test_a_nan_stays_local(device, rng, channels, dtype, bound):
    image = rng.standard_normal((20, 30, 40, *channels)).astype(dtype)
    image[rng.random(image.shape) < 0.1] = np.nan
    image[rng.random(image.shape) < 0.1] = np.inf
    tensor = on_device(image, device)
    grid = np.moveaxis(np.indices(image.shape[:3]), 0, -1).astype(np.float32)
    np.testing.assert_array_equal(gt.pull(tensor, grid, bound=bound, fill=np.nan), image)
    shifted = gt.warp_affine(tensor, np.c_[np.eye(3), [1, 1, 1]], bound=bound, fill=np.nan)
    np.testing.assert_array_equal(shifted.numpy()[:-1, :-1, :-1], image[1:, 1:, 1:])


def test_a_nan_coefficient_reaches_only_its_taps(device):
    line = np.where(np.arange(12) == 3, np.nan, 1).astype(np.float32)
    got = pull_line(line, np.arange(12) + 0.1, device, order=2, bound="dct2", prefilter=False)
    assert np.flatnonzero(np.isnan(got)).tolist() == [2, 3, 4]


def test_out_may_be_the_image_or_on_another_device(device, rng):
    image = rng.standard_normal((50, 50))
    tensor, out = on_device(image, device), np.zeros((50, 50))
    gt.warp_affine(tensor, [[0, 1, 0], [1, 0, 0]], out=out)
    assert gt.warp_affine(tensor, [[0, 1, 0], [1, 0, 0]], out=tensor) is tensor
    np.testing.assert_array_equal(tensor, image.T)
    np.testing.assert_array_equal(out, image.T)


def test_broadcast_inputs_and_no_points(device):
    image = on_device([1.0, 3.0], device).broadcast_to((2, 4, 2))
    assert gt.pull(image, [[[1.5, 0.5]]], 3, "dct2", batch_dims=1).numpy() == pytest.approx(2)
    assert gt.pull(gt.zeros((0, 4, 3), device=device), np.zeros((0, 2)), 3).shape == (0, 3)
    assert gt.pull(gt.zeros((4, 4, 0), device=device), np.zeros((5, 2)), 3).shape == (5, 0)
    assert gt.pull(on_device([1.0, 3.0], device), [0.5]).item() == 2


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (
            lambda t, g: gt.pull(t, g, order=8),
            ValueError,
            "order must be an integer from 0 to 7, not '8'",
        ),
        (lambda t, g: gt.pull(t, g, order=[1, 2, 3]), ValueError, "order has 3 values"),
        (
            lambda t, g: gt.pull(t, g, bound="wrap"),
            ValueError,
            "unknown bound 'wrap': choose from replicate",
        ),
        (lambda t, g: gt.pull(t, g, ordre=1), TypeError, "no setting 'ordre'"),
        (lambda t, g: gt.pull(t, g, bound="sliding"), ValueError, "2 channels"),
        (lambda t, g: gt.pull(t, g, bound=["sliding", "zero"]), ValueError, "all axes at once"),
        (lambda t, g: gt.pull(t, np.zeros((5, 3))), ValueError, r"shape \(4, 6\) has too few axes"),
        (lambda t, g: gt.pull(t, np.zeros((5, 0))), ValueError, "at least one spatial axis"),
        (lambda t, g: gt.pull(t, g.astype(int)), TypeError, "grid must be float32 or float64"),
        (lambda t, g: gt.pull(t, g, displacement=True), ValueError, "displacement grid"),
        (lambda t, g: gt.pull(t, g[:, None, :1], batch_dims=1), ValueError, r"batch shape \(5,\)"),
        (lambda t, g: gt.pull(t.slice(0, 0, 0, 1), g), ValueError, "axis 0 is empty"),
        (lambda t, g: gt.pull(t, g, out=np.zeros(4, "f")), ValueError, r"out has shape \(4,\)"),
        (lambda t, g: gt.pull(t, g, out=np.zeros(5)), TypeError, "out has dtype float64"),
        (lambda t, g: gt.pull(t, g, out=[0] * 5), TypeError, "out must be"),
        (
            lambda t, g: gt.pull(t, g, out=gt.zeros(1).broadcast_to(5)),
            ValueError,
            "overlaps itself",
        ),
        (
            lambda t, g: gt.pull(t, g, dtype="uint8", fill=-1),
            ValueError,
            "uint8 cannot hold fill -1",
        ),
        (lambda t, g: gt.pull(t, g, dtype="int64", fill=2**64), ValueError, "cannot hold"),
        (lambda t, g: gt.pull(t, g, dtype="int8", fill=np.nan), ValueError, "cannot hold"),
        (lambda t, g: gt.pull(t, g, 3, fill=np.nan), ValueError, "use a finite fill"),
        (lambda t, g: gt.pull(gt.prefilter(t), g, order=2), ValueError, "another order"),
        (lambda t, g: gt.pull(gt.prefilter(t), g[:, :1]), ValueError, "2 spatial axes"),
        (lambda t, g: gt.warp_affine(gt.prefilter(t), np.eye(2), (3,)), ValueError, "2 spatial"),
        (lambda t, g: gt.pull(gt.prefilter(t), g, prefilter=False), ValueError, "another prefil"),
        (lambda t, g: gt.pull(gt.prefilter(t), g, dtype="float64"), TypeError, "too coarse"),
        (lambda t, g: gt.warp_affine(t, np.zeros((4, 3))), ValueError, r"not of shape \(4, 3\)"),
        (lambda t, g: gt.warp_affine(t, np.ones((3, 3))), ValueError, "not affine"),
        (lambda t, g: gt.warp_affine(t, np.full((2, 3), np.nan)), ValueError, "non-finite"),
        (lambda t, g: gt.warp_affine(t, np.zeros((2, 2, 3))), ValueError, "batch shape"),
        (lambda t, g: gt.warp_affine(t, np.eye(3), (1, 2, 3)), ValueError, "shape has 3 axes"),
        (lambda t, g: gt.warp_affine(t, np.eye(3), (-1, 2)), ValueError, "negative"),
        (lambda t, g: gt.warp_affine(t, np.eye(3), (10**8, 10**8)), MemoryError, "out of memory"),
    ],
)
def test_mistakes_are_named(device, mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake(gt.zeros((4, 6), device=device), np.zeros((5, 2)))


@pytest.mark.parametrize("poison", [np.nan, -np.inf])
def test_the_prefilter_refuses_non_finite_samples(device, poison):
    image, out = np.zeros((300, 3000), np.float32), on_device(np.ones((2, 2), np.float32), device)
    image[299, 2500] = poison
    with pytest.raises(ValueError, match=r"non-finite.*order 0 or 1"):
        gt.warp_affine(on_device(image, device), np.eye(3), (2, 2), 3, out=out)
    assert out.tolist() == [[1, 1], [1, 1]]


def test_long_work_reports_progress_and_can_be_cancelled():
    resampler, seen = gt.Resampler(order=3), []
    with thread_count(1), current_cancellable() as cancellable:
        resampler.connect(
            "progress", lambda _, done: (seen.append(done), done > 0.5 and cancellable.cancel())
        )
        with pytest.raises(GLib.Error, match="cancelled"):
            resampler.warp_affine(gt.zeros((100,) * 3), gt.asarray(np.ones((3, 4)) / 4), None, None)
    assert seen == sorted(seen)
    assert 0.5 < seen[-1] < 0.7


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
def test_overshoot_saturates(device, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    step = np.array([low] * 3 + [high] * 3, dtype)
    assert pull_line(step, [1.5, 3.5], device, order=3, bound="dct1").tolist() == [low, high]


@pytest.mark.parametrize("bound", ["zero", "replicate"])
def test_margins_of_a_single_row_leave_the_channel_axes_together(device, bound):
    image = np.random.default_rng(0).random((2, 2, 1, 9))
    pulled = gt.pull(on_device(image, device), [[0, 4]], 3, bound, channels_first=True)
    reference.assert_close(pulled.numpy(), image[..., 4])

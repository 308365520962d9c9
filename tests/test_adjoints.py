"""push, count, grad and the adjoint of resize."""

import itertools

import numpy as np
import pytest
import reference
from reference import BOUNDS
from scenes import Scene
from support import guarded_output, on_device, thread_count

import gtensor as gt


def test_worked_values(device):
    grid = on_device([[0.25], [1.5]], device)
    pushed = gt.push(on_device([4, 10], device), grid, 3)
    assert (pushed.tolist(), pushed.dtype) == ([3, 6, 5], "float32")
    assert gt.count(grid, 3).tolist() == [0.75, 0.75, 0.5]
    assert gt.grad(on_device([0, 1, 5], device), [[1], [2]]).tolist() == [[4], [-5]]


@pytest.mark.parametrize("seed", range(3000, 3300))
def test_push_is_the_adjoint_of_pull(device, seed):
    scene = Scene(seed, ["float64", "float32"])
    settings = scene.settings | scene.layout | {"deterministic": seed % 3 == 0}
    grid = scene.grid()
    if seed % 5 == 0:
        settings["displacement"] = True
    image = scene.arrange(scene.image)
    pulled = gt.pull(image.astype(float), grid, **settings | {"fill": 0}).numpy()
    values = scene.rng.standard_normal(pulled.shape).astype(scene.dtype)

    with guarded_output(image.shape, scene.dtype, device) as out:
        gt.push(
            scene.place(values, device),
            scene.place(grid, device),
            scene.spatial,
            out=out,
            **settings,
        )
        pushed = out.numpy().astype(float)
    tolerance = (1e-10 if scene.dtype == "float64" else 1e-5) * np.linalg.norm(values.astype(float))
    assert np.vdot(image, pushed) == pytest.approx(np.vdot(pulled, values), abs=tolerance)


@pytest.mark.parametrize("seed", range(3300, 3500))
def test_resize_adjoint_is_the_adjoint_of_resize(device, seed):
    scene = Scene(seed, ["float64", "float32"])
    settings = scene.settings | scene.layout
    settings |= {"align": ["edges", "centers"][seed % 2], "antialias": seed % 5 > 0}
    image = scene.arrange(scene.image)
    resized = gt.resize(image.astype(float), scene.scaled_shape(), **settings | {"fill": 0}).numpy()
    values = scene.rng.standard_normal(resized.shape).astype(scene.dtype)

    with guarded_output(image.shape, scene.dtype, device) as out:
        gt.resize_adjoint(scene.place(values, device), scene.spatial, out=out, **settings)
        spread = out.numpy().astype(float)
    tolerance = (1e-10 if scene.dtype == "float64" else 1e-5) * np.linalg.norm(values.astype(float))
    assert np.vdot(image, spread) == pytest.approx(np.vdot(resized, values), abs=tolerance)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_resize_adjoint_is_the_transposed_matrix(device, bound, order):
    lengths = [(1, 6), (2, 9), (6, 1), (7, 8), (10, 3), (12, 61), (700, 3), (700, 450), (300, 900)]
    for (old, new), align in itertools.product(lengths, ["edges", "centers"]):
        settings = {"order": order, "bound": bound, "align": align, "batch_dims": 1}
        matrix = gt.resize(np.eye(old), new, **settings).numpy()
        transposed = gt.resize_adjoint(on_device(np.eye(new), device), old, **settings)
        np.testing.assert_allclose(transposed.numpy(), matrix.T, atol=1e-10)


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(
    ("shape", "new_shape"),
    [
        ((5, 40, 7, 7), (14, 14)),
        ((1, 21, 9, 30), (72, 240)),
        ((1, 3, 50, 1300), (31, 2001)),
        ((2, 4, 90, 700), (40, 333)),
        ((2, 2, 9, 10, 33), (18, 15, 66)),
        ((1, 2, 1500), (3700,)),
    ],
)
@pytest.mark.unsanitized
def test_resize_adjoint_is_pytorchs_backward(device, rng, shape, new_shape, channels_last):
    torch = pytest.importorskip("torch")
    image = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
    mode = ["linear", "bilinear", "trilinear"][len(new_shape) - 1]
    resized = torch.nn.functional.interpolate(image, new_shape, mode=mode)
    values = rng.standard_normal(resized.shape, np.float32)
    resized.backward(torch.tensor(values))

    values, expected = (
        np.moveaxis(each, 1, -1).copy() if channels_last else each
        for each in (values, image.grad.numpy())
    )
    layout = {"batch_dims": 1, "channels_first": not channels_last}
    spread = gt.resize_adjoint(on_device(values, device), shape[2:], antialias=False, **layout)
    np.testing.assert_allclose(spread.numpy(), expected, atol=2e-5)


def test_resize_adjoint_at_its_limits(device):
    spread = gt.resize_adjoint(on_device(np.uint8([200, 200, 200, 0]), device), 2)
    assert (spread.tolist(), spread.dtype) == ([400, 200], "float32")
    assert gt.resize_adjoint(gt.zeros((0, 2), device=device), 3).tolist() == [[0, 0]] * 3
    assert gt.resize_adjoint(on_device([1.0, 1], device), 1, domain="centers").tolist() == [0]
    tenths = on_device(np.full(300_000, 0.1, np.float32), device)
    assert gt.resize_adjoint(tenths, 1).item() == pytest.approx(30_000, rel=1e-6)

    # Mixed-precision training looks for gradients that have overflowed.
    overflowed = on_device([np.inf, 1, 1, 1, 1, 1], device)
    assert gt.resize_adjoint(overflowed, 3).tolist() == [np.inf, 2, 2]
    assert not np.isfinite(gt.resize_adjoint(overflowed, 3, order=3).numpy()[0])
    with pytest.raises(ValueError, match="empty shape"):
        gt.resize_adjoint(overflowed, 0)
    with pytest.raises(ValueError, match="not linear"):
        gt.resize_adjoint(overflowed, 3, labels=True)


@pytest.mark.parametrize("bound", ["zero", "dct1", "sliding"])
@pytest.mark.parametrize("channels_first", [False, True])
def test_count_is_push_of_ones(device, rng, bound, channels_first):
    grid = on_device(rng.uniform(-2, 12, (2, 50, 2)), device)
    shape = ((2, 2, 50) if channels_first else (2, 50, 2)) if bound == "sliding" else (2, 50)
    settings = {"order": 3, "bound": bound, "batch_dims": 1, "channels_first": channels_first}
    expected = gt.push(np.ones(shape), grid, (9, 10), **settings).numpy()
    reference.assert_close(gt.count(grid, (9, 10), **settings), expected)


@pytest.mark.parametrize("seed", range(4000, 4200))
def test_grad_agrees_with_the_definition(device, seed):
    scene = Scene(seed, ["float64", "float32", "float32", "int16"])
    grid, settings = scene.grid(), scene.settings | scene.layout
    expected = np.stack([scene.pulled(grid, slope_axis=d) for d in range(scene.ndim)], -1)
    image = scene.place(scene.arrange(scene.image), device)
    got = gt.grad(image, scene.place(grid, device), **settings)
    reference.assert_close(got, scene.arrange(expected, trailing=1), scene.scale)

    cotangent = scene.rng.standard_normal(expected.shape[:-1]).astype(got.dtype)
    summed = (expected * cotangent[..., None]).reshape(*grid.shape[:-1], -1, scene.ndim).sum(-2)
    with guarded_output(grid.shape, got.dtype, device) as out:
        gt.grad(
            image,
            scene.place(grid, device),
            scene.place(scene.arrange(cotangent), device),
            out=out,
            **settings,
        )
        reference.assert_close(out, summed, scene.scale)


@pytest.mark.parametrize("order", range(1, 8))
def test_grad_agrees_with_finite_differences(device, rng, order):
    spline = gt.prefilter(on_device(rng.standard_normal((9, 10, 11)), device), order=order, fill=2)
    grid, step = rng.uniform(-2, 12, (200, 3)), 1e-6
    slopes = [
        (gt.pull(spline, grid + h).numpy() - gt.pull(spline, grid - h).numpy()) / (2 * step)
        for h in np.eye(3) * step
    ]
    np.testing.assert_allclose(gt.grad(spline, grid), np.stack(slopes, -1), atol=1e-7)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("bound", ["zero", "dct2", "dft"])
@pytest.mark.parametrize("shape", [(900,), (40, 50), (30, 20, 25), (9, 3, 4, 5)])
def test_deterministic_push_repeats_at_any_thread_count(device, rng, order, bound, shape):
    ramp = np.linspace(-0.7, 1.7, 60000)[:, None] * shape
    grid = on_device((ramp + rng.standard_normal(ramp.shape)).astype(np.float32), device)
    values = on_device(rng.standard_normal((2, 30000, 2), np.float32), device)
    settings = {"batch_dims": 1, "deterministic": True}

    results = set()
    for threads in 1, 2, 5:
        with thread_count(threads):
            pushed = gt.push(values, grid.reshape(2, 30000, -1), shape, order, bound, **settings)
        results.add(pushed.numpy().tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("deterministic", [False, True])
def test_non_finite_values_and_points_stay_local(device, deterministic):
    values = on_device([np.nan, np.inf, 1, 1, 2], device)
    grid = [[0], [4], [np.nan], [np.inf], [2]]
    pushed = gt.push(values, grid, 5, deterministic=deterministic)
    np.testing.assert_array_equal(pushed, [np.nan, 0, 2, 0, np.inf])
    assert gt.grad(on_device([0.0, 1], device), [[np.nan]], [np.nan]).tolist() == [[0]]


def test_half_precision_sums_do_not_stall(device):
    pushed = gt.push(on_device(np.ones(5000, np.float16), device), np.zeros((5000, 1)), 2)
    assert (pushed.tolist(), pushed.dtype) == ([5000, 0], "float16")


@pytest.mark.parametrize("bound", ["replicate", "dct1"])
def test_push_along_a_long_line_is_the_adjoint(device, rng, bound):
    line, values, grid = (
        rng.standard_normal(30000),
        rng.standard_normal(999),
        rng.uniform(-9, 30009, (999, 1)),
    )
    pushed = gt.push(on_device(values, device), grid, len(line), 3, bound)
    assert np.vdot(line, pushed) == pytest.approx(
        np.vdot(gt.pull(line, grid, 3, bound), values), abs=1e-9
    )


def test_no_points_push_zeros(device):
    assert gt.push(gt.zeros(0, device=device), np.zeros((0, 1)), 3, order=3).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda v, g: gt.push(v, g[:4], (3, 3)), r"values of shape \(5,\) do not match"),
        (lambda v, g: gt.push(v, g, 3), "shape has 1 axes"),
        (lambda v, g: gt.push(v, g, (3, 0)), "empty shape"),
        (lambda v, g: gt.push(v, g, (3, -1)), "negative"),
        (lambda v, g: gt.count(g, (3, 3), labels=True), "labels is not linear"),
        (lambda v, g: gt.count(g, (3, 3), batch_dims=2), "too few axes"),
        (lambda v, g: gt.grad(v, g[:, :1], np.zeros(4)), r"cotangent has shape \(4,\)"),
    ],
)
def test_mistakes_are_named(device, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(gt.zeros(5, device=device), np.zeros((5, 2)))


def test_push_into_a_single_row_reaches_every_channel(device):
    values = on_device(np.ones((2, 2, 1)), device)
    pushed = gt.push(values, [[0, 4]], (1, 9), 3, channels_first=True)
    reference.assert_close(pushed.numpy(), np.broadcast_to(np.eye(9)[4], (2, 2, 1, 9)))


def test_push_ignores_the_stride_of_an_axis_of_length_one(device):
    grid = on_device(np.random.default_rng(0).random((3, 30000, 2)) * [0, 9], device)
    out = gt.zeros((1, 3, 9), "float32", device).transpose(1, 0, 2)
    with thread_count(8):
        gt.count(grid, (1, 9), 3, batch_dims=1, out=out)
    reference.assert_close(out.numpy(), gt.count(grid, (1, 9), 3, batch_dims=1).numpy())

"""gtensor.ndimage against SciPy."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gtensor import ndimage

scipy_ndimage = pytest.importorskip("scipy.ndimage")

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-wrap", "wrap"]

# docs/python.md gives the reason.
KNOWN_DIFFERENCES = {"test_map_coordinates_dts"}


@pytest.fixture
def xp(device):
    return np if device == "cpu" else pytest.importorskip("cupy")


def to_numpy(array):
    return array if isinstance(array, np.ndarray) else array.get()


def check(xp, name, image, *arguments, tolerance=1e-9, **options):
    expected = getattr(scipy_ndimage, name)(image, *arguments, **options)
    result = getattr(ndimage, name)(xp.asarray(image), *arguments, **options)
    assert isinstance(result, xp.ndarray)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(to_numpy(result), expected, rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.unsanitized
def test_scipys_own_tests(tmp_path):
    modules = [f"scipy.ndimage.tests.test_{n}" for n in ("interpolation", "splines", "datatypes")]
    options = ["-q", "--tb=no", "-p", "scipy_suite", "-o", f"pythonpath={Path(__file__).parent}"]
    report = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--pyargs", *modules],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    ).stdout
    assert set(re.findall(r"^(?:FAILED|ERROR) \S*?(\w+)(?:\[| |$)", report, re.M)) == (
        KNOWN_DIFFERENCES
    ), report
    assert int(re.search(r"(\d+) passed", report)[1]) > 900


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signatures_are_scipys(name):
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
        for function in (getattr(ndimage, name), getattr(scipy_ndimage, name))
    )
    assert ours == theirs


@pytest.mark.parametrize("prefilter", [True, False])
@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", MODES)
def test_results_are_scipys(rng, device, xp, mode, order, prefilter):
    image = rng.standard_normal((21, 18, 23))
    # SciPy pads by only 12 samples in two modes, and starts its filter approximately in a third.
    rough = prefilter and order > 1 and mode in ("nearest", "grid-constant", "reflect")
    options = {"order": order, "mode": mode, "cval": 1.5, "prefilter": prefilter}
    options["tolerance"] = 1e-3 if rough else 1e-9

    check(xp, "map_coordinates", image, rng.uniform(-50, 70, (3, 40, 5)), **options)
    check(xp, "map_coordinates", image, rng.uniform(-2, 23, (3, 200)), **options)
    check(xp, "affine_transform", image, rng.normal(0, 0.7, (3, 4)), 0, (9, 8, 7), **options)
    check(xp, "affine_transform", image, rng.normal(0, 1, (3, 2)), 6.1, (9, 8), **options)
    check(xp, "affine_transform", image, [0.71, -1.13, 1.37], [-2.011, 19.011, 3.011], **options)
    check(xp, "shift", image, [1.3, -2.7, 0], **options)
    check(xp, "zoom", image, [33 / 21, 0.5, 1], **options)
    for axes in [(1, 0), (0, 2), (-1, 1)]:
        check(xp, "rotate", image[:, :, :20], 33, axes, **options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", range(2, 6))
def test_spline_filters(rng, device, xp, order, mode):
    image = rng.standard_normal((30, 1, 41))
    check(xp, "spline_filter", image, order, mode=mode)
    check(xp, "spline_filter1d", image, order, 0, mode=mode)
    check(xp, "spline_filter1d", image, order, -1, np.float32, mode, tolerance=1e-5)


@pytest.mark.parametrize("output", [None, "uint8", "int32", "float32", "complex128", ">f8"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float32", ">i2"])
@pytest.mark.parametrize("mode", ["constant", "grid-constant"])
def test_dtypes_round_and_saturate(rng, mode, dtype, output):
    image = rng.integers(0, 255, (20, 30)).astype(dtype)
    if output == "complex128":
        image = image + 1j * image[::-1]
    tolerance = 1 if np.dtype(output or dtype).kind in "iu" else 1e-3
    for cval in (-7.6, 300.0):
        options = {"output": output, "mode": mode, "cval": cval}
        # SciPy would first cast cval to the image's dtype, under grid-constant.
        exact = image.astype(np.promote_types(image.dtype, float))
        expected = scipy_ndimage.rotate(
            exact, 21, **{**options, "output": output or image.dtype.name}
        )
        result = ndimage.rotate(image, 21, **options)
        assert result.dtype == expected.dtype
        np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("mode", MODES)
def test_ties_go_scipys_way(rng, device, xp, mode):
    image = rng.random((5, 4))
    check(xp, "map_coordinates", image, rng.integers(-60, 60, (2, 500)) / 2, order=0, mode=mode)
    check(xp, "affine_transform", image, [0.5, -0.25], [-20, 9], (90, 80), order=0, mode=mode)
    check(xp, "shift", image, [2.5, -1.5], order=0, mode=mode)


def test_the_border_is_where_scipys_is(rng, device, xp):
    image = rng.random((60, 70, 50), np.float32) + 1
    check(xp, "affine_transform", image, np.eye(3, 4) + rng.normal(0, 0.1, (3, 4)), tolerance=1e-4)
    check(xp, "map_coordinates", image[0, 0], [[-1e-5, 0, 49, 49.00001]], tolerance=1e-4)


def test_zoom_keeps_the_last_sample_that_scipy_can_round_away():
    for length in range(2, 200):
        assert ndimage.zoom(np.ones(29), length / 29, order=1).min() == pytest.approx(1)


def test_the_output_may_be_the_input(rng, device, xp):
    image = xp.asarray(rng.random((40, 50)))
    expected = ndimage.shift(image, 2.5, order=1)
    assert ndimage.shift(image, 2.5, image, order=1) is image
    np.testing.assert_array_equal(to_numpy(image), to_numpy(expected))


def test_masks_and_empty_arrays(rng):
    mask = rng.random((9, 8)) > 0.5
    np.testing.assert_array_equal(
        ndimage.zoom(mask, 3, order=0), scipy_ndimage.zoom(mask, 3, order=0), strict=True
    )
    assert ndimage.shift(np.zeros((0, 3)), 1).shape == (0, 3)


def test_cupys_current_stream_is_used(device, xp):
    if device == "cpu":
        pytest.skip("the CPU has no streams")
    with xp.cuda.Stream(non_blocking=True):
        image = xp.zeros((4096, 4096), "float32")
        for _ in range(50):
            image += 1
        assert float(ndimage.zoom(image, 0.5, order=1).mean()) == pytest.approx(50)

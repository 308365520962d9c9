import numpy as np
import pytest
from scenes import choose
from support import DTYPES, FLOAT_DTYPES, LAYOUTS, guarded_output, on_device, random_array

import gtensor as gt


def with_specials(rng, shape, dtype):
    array = random_array(rng, shape, dtype)
    specials = [0, -0.0, np.nan, -np.nan, np.inf, -np.inf] if dtype in FLOAT_DTYPES else [0]
    chosen = rng.random(shape) < 0.2
    array[chosen] = rng.choice(specials, chosen.sum())
    return array


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_count_and_extremes(device, rng, dtype, layout):
    for shape in [(1,), (5, 3), (3, 37, 2), (301, 1001)]:
        array = with_specials(rng, shape, dtype)
        array.flat[0] = 1
        tensor = on_device(array, device, layout)
        assert gt.count_nonzero(tensor) == np.count_nonzero(array)
        assert gt.min_max(tensor) == (np.nanmin(array).item(), np.nanmax(array).item())
        finite = array[np.isfinite(array)]
        assert tensor.finite_range()[1:] == (float(finite.min()), float(finite.max()))


def test_nothing_to_summarise(device):
    nans, empty = on_device(np.full(9, np.nan), device), gt.zeros((0, 3), device=device)
    assert np.isnan(gt.min_max(nans)).all()
    assert gt.histogram(nans, 2).tolist() == gt.histogram(empty, 2).tolist() == [0, 0]
    assert gt.count_nonzero(empty) == 0
    assert gt.window(empty, 0, 1, np.zeros((4, 3), "uint8")).shape == (0, 3, 3)
    with pytest.raises(ValueError, match="no lowest"):
        gt.min_max(empty)


@pytest.mark.parametrize("dtype", DTYPES)
def test_histogram_agrees_with_numpy(device, rng, dtype):
    for size, bins, layout in [
        (77, 7, "gapped"),
        (5003, 100, "offset"),
        (1_100_000, 70_000, "contiguous"),
    ]:
        array = with_specials(rng, size, dtype)
        values = array if dtype == "float32" else array.astype("float64")
        values = values[np.isfinite(values)]
        span = float(values.min()), float(values.max())
        tensor = on_device(array, device, layout)
        np.testing.assert_array_equal(
            gt.histogram(tensor, bins), np.histogram(values, bins, span)[0]
        )
        span = span[0] / 3, span[1] / 2
        with guarded_output(bins, "int64", device) as out:
            gt.histogram(tensor, bins, span, out=out)
        np.testing.assert_array_equal(out, np.histogram(values, bins, span)[0])


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_histogram_of_a_range_of_words(device, rng, dtype):
    array = random_array(rng, 1_100_000, dtype)
    tensor = on_device(array, device)
    for span in [(-1024.5, -2.5), (-1, 65534), (2.2, 2.9), (-1e9, -1e6), (32767, 1e30), (7e4, 8e4)]:
        np.testing.assert_array_equal(
            gt.histogram(tensor, 9, span), np.histogram(array, 9, span)[0]
        )


def test_histogram_of_a_scan_that_uses_few_of_its_bits(device, rng):
    array = rng.integers(0, 4096, 1_100_000, "int16")
    np.testing.assert_array_equal(gt.histogram(on_device(array, device), 4096), np.bincount(array))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_histogram_of_values_on_the_edges(device, dtype):
    edges = np.linspace(-0.3, 0.7, 101).astype(dtype)
    array = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])
    counts = gt.histogram(on_device(array, device), 100, (-0.3, 0.7))
    assert counts.tolist() == [3] * 99 + [4]
    assert gt.histogram(on_device([2, 2], device), 3).tolist() == [0, 2, 0]


def levels(array, low, high, top):
    scaled = (array.astype("float64") - low) * top / (high - low)
    return np.floor(np.clip(np.nan_to_num(scaled), 0, top) + 0.5).astype(int)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_window(device, rng, dtype, layout):
    array = with_specials(rng, (77, 61), dtype)
    tensor = on_device(array, device, layout)
    low, high = (bound * 0.7 for bound in tensor.finite_range()[1:])
    for ends in [(low, high), (high, low)]:
        expected = levels(array, *ends, 255).astype("uint8")
        np.testing.assert_array_equal(gt.window(tensor, *ends), expected, strict=True)

    for shape, kind in [
        ((7,), "uint8"),
        ((256, 3), "uint8"),
        ((999, 4), "uint8"),
        ((5, 3), "int16"),
    ]:
        lut = random_array(rng, shape, kind)
        expected = lut[levels(array, low, high, len(lut) - 1)]
        np.testing.assert_array_equal(gt.window(tensor, low, high, lut), expected, strict=True)
        with guarded_output(expected.shape, kind, device) as out:
            gt.window(tensor, low, high, lut, out=out)
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("top", [1, 255, 1000, 2047, 4095])
@pytest.mark.parametrize(
    "ends", [(0, 128), (-0.3, 0.9), (3e4, -7), (1e6 + 0.1, 1e6 + 9), (0, 1e-33)]
)
def test_floats_beside_each_step_of_a_window(device, rng, top, ends):
    low, high = ends
    steps = np.float32(low + (high - low) * (np.arange(top) + 0.5) / top)
    beside = (rng.choice(steps, 3000).view("int32") + rng.integers(-4, 5, 3000)).astype("int32")

    # One doubtful value in a stretch must not hide behind another.
    array = np.full((3000, 64), low, "float32")
    array[np.arange(3000), rng.integers(0, 64, 3000)] = beside.view("float32")
    got = gt.window(on_device(array, device), low, high, np.arange(top + 1, dtype="uint16"))
    np.testing.assert_array_equal(got, levels(array, low, high, top))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "float16"])
@pytest.mark.parametrize("entry", [(), (2,), (3,), (4,), (5,)])
def test_window_of_far_more_elements_than_values(device, rng, dtype, entry):
    array, lut = with_specials(rng, (1031, 1029), dtype), random_array(rng, (300, *entry), "uint8")
    tensor = on_device(array, device, choose(rng, LAYOUTS))
    with guarded_output((*array.shape, *entry), "uint8", device) as out:
        gt.window(tensor, -50, 100, lut, out=out)
    np.testing.assert_array_equal(out, lut[levels(array, -50, 100, 299)])
    np.testing.assert_array_equal(gt.window(tensor, 90, 0), levels(array, 90, 0, 255))


def test_window_ties_and_thresholds(device):
    tensor = on_device(np.array([10, 50, 90, np.nan], "float32"), device)
    assert gt.window(tensor, 0, 100).tolist() == [26, 128, 230, 0]
    assert gt.window(tensor, 50, 50).tolist() == [0, 0, 255, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: gt.histogram(t, 0), "bins must be from 1"),
        (lambda t: gt.histogram(t, 2**40), "bins must be from 1"),
        (lambda t: gt.histogram(t, 4, (1, 0)), "backwards"),
        (lambda t: gt.histogram(t, 4, (0, np.inf)), "must be finite"),
        (lambda t: gt.window(t, np.nan, 1), "must be finite"),
        (lambda t: gt.window(t, 0, 1, np.zeros((0, 3))), "lut must have shape"),
    ],
)
def test_errors_name_their_cause(device, call, message):
    with pytest.raises(ValueError, match=message):
        call(gt.zeros(3, device=device))

import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, FLOAT_DTYPES, LAYOUTS, guarded_output, on_device, random_array

import gtensor as gt

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

SCALARS = st.one_of(
    st.floats(),
    st.integers(-(2**63), 2**64 - 1),
    st.sampled_from([0, -0.0, 0.5, -2.5, 0.1, 65504, 65519.9, 65520, 1e39, -1e300, 2**70]),
    st.builds(
        lambda bits, sign, nudge, kind: kind(sign * 2**bits + nudge),
        st.sampled_from([0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64]),
        st.sampled_from([1, -1]),
        st.sampled_from([-1, 0, 1]),
        st.sampled_from([int, float]),
    ),
)


def as_compared(scalar, dtype):
    """The number that `scalar` stands for beside a tensor of `dtype`."""
    if dtype not in FLOAT_DTYPES:
        return scalar
    with np.errstate(over="ignore"):
        rounded = float(np.array(scalar).astype(dtype))
    return scalar if math.isinf(rounded) else rounded


def elements_round(scalar, dtype):
    """The extremes of a dtype, and the elements nearest to a scalar."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in FLOAT_DTYPES:
        top = np.finfo(dtype).max
        with np.errstate(over="ignore"):
            near = np.array([scalar, 0.0, -0.0, top, -top, np.nan, -np.nan], dtype)
            return np.concatenate([near, *(np.nextafter(near, to) for to in (np.inf, -np.inf))])
    limits = np.iinfo(dtype)
    middle = int(scalar) if math.isfinite(scalar) else 0
    values = [limits.min, limits.max, 0, middle - 1, middle, middle + 1]
    return np.array([min(max(value, limits.min), limits.max) for value in values], dtype)


@pytest.mark.parametrize(
    ("dtype", "element", "op", "scalar", "holds"),
    [
        ("uint8", 1, "<", 256, True),
        ("uint8", 0, ">", -1, True),
        ("int8", -2, ">", -2.5, True),
        ("int32", 16777217, ">", 16777216.0, True),
        ("int64", 2**63 - 1, "<", 2.0**63, True),
        ("int64", -(2**63), ">", -(2**63) - 1, True),
        ("float32", 0.1, "==", 0.1, True),
        ("float32", 2.0**60 + 2.0**37, "==", 2**60 + 2**36 + 1, True),
        ("float32", np.nan, "!=", np.nan, True),
        ("uint8", 255, ">=", 256, False),
        ("uint8", 2, "==", 2.5, False),
        ("int32", 5, ">", np.nan, False),
        ("int64", 2**53 + 1, "==", 2.0**53, False),
        ("float32", np.inf, "==", 1e300, False),
    ],
)
def test_known_answers(device, dtype, element, op, scalar, holds):
    tensor = on_device(np.full(100, element, dtype), device)
    assert gt.compare(tensor, op, scalar).tolist() == [holds] * 100
    assert OPERATORS[op](tensor, scalar).tolist() == [holds] * 100


@pytest.mark.parametrize("dtype", DTYPES)
@given(scalar=SCALARS, high=SCALARS)
def test_scalars_agree_with_exact_arithmetic(device, dtype, scalar, high):
    array = np.concatenate([elements_round(scalar, dtype), elements_round(high, dtype)])
    tensor, values = gt.asarray(array, device=device), array.tolist()
    exact, exact_high = as_compared(scalar, dtype), as_compared(high, dtype)
    for op, holds in OPERATORS.items():
        assert gt.compare(tensor, op, scalar).tolist() == [holds(v, exact) for v in values], op
    assert gt.in_range(tensor, scalar, high).tolist() == [exact <= v <= exact_high for v in values]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_operator_between_dense_tensors(device, rng, dtype):
    left, right = rng.choice(random_array(rng, 6, dtype), (2, 5001))
    tensor, other = on_device(left, device), on_device(right, device)
    for op, holds in OPERATORS.items():
        np.testing.assert_array_equal(gt.compare(tensor, op, other), holds(left, right), op)
        np.testing.assert_array_equal(holds(tensor, right[0].item()), holds(left, right[0]), op)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_length_and_alignment(device, rng, dtype):
    array = random_array(rng, 4400, dtype)
    tensor, pivot = gt.asarray(array, device=device), array[0].item()
    for length in [*range(131), 511, 512, 513, 1023, 1025, 4095, 4096, 4097]:
        start = length % 5
        part, expected = tensor.slice(0, start, start + length, 1), array[start : start + length]
        with guarded_output(length, "uint8", device) as out:
            gt.compare(part, ">=", pivot, dtype="uint8", out=out)
        np.testing.assert_array_equal(out.numpy(), (expected >= pivot) * 255)
        np.testing.assert_array_equal(
            part < tensor.slice(0, 0, length, 1), expected < array[:length]
        )
        assert gt.count_nonzero(part != pivot) == np.count_nonzero(expected != pivot)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 33, 600, 1100])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
def test_a_scalar_per_channel(device, rng, dtype, channels, layout):
    array = rng.integers(0, 9, (7, 3000 // channels + 1, channels)).astype(dtype)
    tensor = on_device(array, device, layout)
    low = rng.integers(-2, 20, channels) / 2
    np.testing.assert_array_equal(tensor <= low.tolist(), array <= low)
    np.testing.assert_array_equal(tensor != gt.asarray(low, device=device), array != low)
    np.testing.assert_array_equal(tensor > array[0, 0], array > array[0, 0])
    np.testing.assert_array_equal(gt.in_range(tensor, low, 6), (low <= array) & (array <= 6))
    np.testing.assert_array_equal(gt.in_range(tensor, 2, low), (array >= 2) & (array <= low))


def test_large_pictures_keep_their_channels_in_step(device, rng):
    array = random_array(rng, (1500, 1001, 3), "uint8")
    tensor = gt.asarray(array, device=device)
    assert np.array_equal(tensor <= [40, 128, 200], array <= [40, 128, 200])
    assert np.array_equal(tensor.select(2, 1) > 7, array[..., 1] > 7)


def test_scalars_in_a_list_keep_their_own_types(device):
    tensor = on_device(np.array([[2**53 + 1, 0, 5], [2**53, 1, -1]]), device)
    assert (tensor >= [2**53 + 1, 0.5, 2**64 - 1]).tolist() == [[1, 0, 0], [0, 1, 0]]
    mask = gt.in_range(tensor, [2**53 + 1, 0.5, -1], 2**63, dtype="uint8")
    assert mask.tolist() == [[255, 0, 255], [0, 255, 255]]


@given(data=st.data(), dtype=st.sampled_from(DTYPES), op=st.sampled_from(list(OPERATORS)))
def test_tensors_broadcast_as_in_numpy(device, data, dtype, op):
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=6))
    pool = st.sampled_from(elements_round(1, dtype).tolist())
    a, b = (data.draw(hnp.arrays(dtype, shape, elements=pool)) for shape in shapes.input_shapes)
    left, right = (on_device(x, device, data.draw(st.sampled_from(LAYOUTS))) for x in (a, b))
    np.testing.assert_array_equal(gt.compare(left, op, right), OPERATORS[op](a, b), strict=True)


def test_in_range_between_tensors(device, rng):
    array, low, high = rng.random((3, 20, 30), "float32")
    mask = gt.in_range(on_device(array, device), low, high[:, :1], dtype="uint8")
    np.testing.assert_array_equal(mask, ((low <= array) & (array <= high[:, :1])) * 255)


def test_in_range_broadcasts_a_column_against_rows_of_bounds(device):
    column, low = np.arange(6.0)[:, None], np.arange(3.0)
    mask = gt.in_range(on_device(column, device), low, low + 2)
    np.testing.assert_array_equal(mask, (low <= column) & (column <= low + 2), strict=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_logical_operators(device, rng, layout):
    raw = rng.integers(0, 3, (2, 9, 70), "uint8")  # any byte but 0 is true
    a, b = (on_device(x.view(bool), device, layout) for x in raw)
    x, y = raw != 0
    for got, expected in [(a & b, x & y), (a | b, x | y), (a ^ b, x ^ y), (~a, ~x), (a & True, x)]:
        np.testing.assert_array_equal(got.numpy().view("uint8"), expected)
    alias = a
    a &= y[0]
    np.testing.assert_array_equal(alias, x & y[0])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_may_have_any_layout_or_overlap(device, rng, layout):
    array = random_array(rng, (40, 50), "uint8")
    tensor = on_device(array, device, "fortran")
    for place in {device, "cpu"}:
        out = on_device(np.zeros(array.shape, bool), place, layout)
        assert gt.compare(tensor, ">", 99, out=out) is out
        np.testing.assert_array_equal(out, array > 99)

    tensor = on_device(array, device, layout)
    gt.compare(tensor.slice(0, 0, 39, 1), ">", 99, out=tensor.slice(0, 1, 40, 1))
    np.testing.assert_array_equal(tensor.numpy()[1:], (array[:39] > 99) * 255)


def test_tensors_stay_hashable_and_differ_from_other_things():
    tensor = gt.zeros(3)
    assert {tensor: 1}[tensor] == 1
    assert (tensor == None, tensor != "text") == (False, True)  # noqa: E711


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: gt.compare(t, "=>", 1), ValueError, "not '=>'"),
        (lambda t: gt.compare(t, ">", 1, dtype="float32"), TypeError, "bool or uint8, not float32"),
        (lambda t: t > [1, 2], ValueError, r"2 scalars.*\(2, 3\)"),
        (lambda t: t > [1, 2**60], ValueError, r"2 scalars.*\(2, 3\)"),
        (lambda t: t > 10**400, ValueError, "too large"),
        (lambda t: t > np.zeros((2, 3), "int8"), TypeError, "dtype int8 and the tensor float32"),
        (lambda t: t > np.zeros((3, 3), "float32"), ValueError, "cannot broadcast"),
        (lambda t: t & t, TypeError, "bool tensors, not float32"),
        (lambda t: ~t, TypeError, "bool tensors, not float32"),
        (lambda t: gt.compare(t, ">", 1, out=gt.zeros(6, bool)), ValueError, "out has shape"),
    ],
)
def test_errors_name_their_cause(device, call, error, message):
    with pytest.raises(error, match=message):
        call(gt.zeros((2, 3), device=device))

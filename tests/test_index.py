import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    DTYPES,
    INTEGER_DTYPES,
    LAYOUTS,
    guarded_output,
    on_device,
    random_array,
    thread_count,
)

import gtensor as gt

SEEDS = st.integers(0, 2**32)


def assert_same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)


def random_term(rng, shape, items):
    """A term for the first axes of `shape`, and how many it uses."""
    kind, length = (
        rng.choice(["integer", "slice", "array", "mask", "new"], p=[0.15, 0.3, 0.3, 0.15, 0.1]),
        shape[0],
    )
    if kind == "new":
        return None, 0
    if kind == "mask":
        rank = rng.integers(len(shape) + 1)
        return np.asarray(rng.random(shape[:rank]) < 0.6), rank
    if kind == "slice" or length == 0:
        start, stop = (None if rng.random() < 0.6 else int(rng.integers(-7, 7)) for _ in range(2))
        return slice(start, stop, rng.choice([None, 1, 2, -1, -3])), 1
    if kind == "integer":
        return int(rng.integers(-length, length)), 1
    dtype = rng.choice(INTEGER_DTYPES)
    own = [1 if rng.random() < 0.3 else n for n in items[rng.integers(2) :]]
    return rng.integers(0 if dtype[0] == "u" else -length, length, own, dtype), 1


def random_index(rng, shape):
    items = rng.integers(0 if rng.random() < 0.1 else 1, 5, rng.integers(3))
    terms, has_ellipsis = [], False
    while shape and rng.random() < 0.9:
        if not has_ellipsis and rng.random() < 0.15:
            term, used, has_ellipsis = ..., rng.integers(len(shape) + 1), True
        else:
            term, used = random_term(rng, shape, items)
        terms.append(term)
        shape = shape[used:]
    return (*terms, *[slice(None)] * (len(shape) if has_ellipsis else 0))


def somewhere(rng, term, device):
    """An array on this device or the CPU, in any layout."""
    if not isinstance(term, np.ndarray):
        return term
    return on_device(term, rng.choice([device, "cpu"]), rng.choice(LAYOUTS))


@settings(max_examples=10 * settings().max_examples)
@given(seed=SEEDS)
def test_any_index_agrees_with_numpy(device, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(0 if rng.random() < 0.1 else 1, 6, rng.integers(5)).tolist())
    dtype = str(rng.choice(DTYPES))
    array, index = np.asarray(random_array(rng, shape, dtype)), random_index(rng, shape)
    tensor = on_device(array, device, rng.choice(LAYOUTS))
    ours = tuple(somewhere(rng, term, device) for term in index)
    try:
        positions = np.asarray(np.arange(array.size).reshape(shape)[index])
        gt.zeros(positions.shape)  # NumPy allows more axes than a tensor has
    except (IndexError, ValueError):
        with pytest.raises(IndexError):
            tensor[ours]
        return
    assert_same(tensor[ours], array[index])

    own = [1 if rng.random() < 0.2 else n for n in positions.shape[rng.integers(2) :]]
    values = np.asarray(random_array(rng, own, dtype))
    tensor[ours] = somewhere(rng, values, device)
    for position, value in np.broadcast(positions, values):
        array.flat[position] = value
    assert_same(tensor, array)

    array = rng.integers(0, 3, shape).astype(dtype)
    values = np.asarray(rng.integers(0, 3, own).astype(dtype))
    tensor.assign(gt.asarray(array))
    gt.index_add(tensor, ours, somewhere(rng, values, device), deterministic=seed % 2 == 0)
    flat = array.flatten()
    np.add.at(flat, positions.ravel(), np.broadcast_to(values, positions.shape).ravel())
    assert_same(tensor, flat.reshape(shape))


def test_basic_indexing_gives_a_view(device):
    tensor = gt.zeros((3, 4), "int32", device)
    tensor[np.int64(1), ::-2][None, ...][0, 0] = 7
    assert tensor.tolist() == [[0] * 4, [0, 0, 0, 7], [0] * 4]
    assert tensor[-(10**30) : 10**30 : 10**30].shape == (1, 4)
    assert tensor[[]].shape == (0, 4)
    assert (tensor[True].shape, tensor[np.False_].shape) == ((1, 3, 4), (0, 3, 4))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
def test_masks_of_every_length_and_alignment(device, rng, dtype):
    for length in [*range(70), 127, 129, 4095, 4096, 4097, 300_001]:
        array = random_array(rng, length, dtype)
        raw = (rng.random(length) < rng.choice([0.01, 0.4, 1])) * rng.integers(
            1, 256, length, "uint8"
        )
        mask, layout = raw != 0, ["offset", "contiguous"][length % 2]
        tensor, ours = on_device(array, device, layout), on_device(raw.view(bool), device, layout)
        assert_same(tensor[ours], array[mask])
        assert_same(gt.nonzero(ours), np.argwhere(mask))
        for values in (random_array(rng, mask.sum(), dtype), 3):
            tensor[ours] = array[mask] = values
            assert_same(tensor, array)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_masks_over_volumes(device, rng, layout):
    array = rng.integers(-1, 2, (31, 47, 53)).astype("float32")
    tensor = on_device(array, device, layout)
    assert_same(gt.nonzero(tensor), np.argwhere(array))
    assert_same(tensor[tensor > 0], array[array > 0])
    assert_same(tensor[tensor[..., 0] > 0], array[array[..., 0] > 0])
    for values in (rng.random((array < 0).sum(), "float32") - 2, 0.5):
        tensor[tensor < 0] = array[array < 0] = values
        assert_same(tensor, array)
    assert [gt.nonzero(on_device(x, device)).shape for x in (0, 2)] == [(0, 0), (1, 0)]


def test_a_mask_of_many_tiles(device):
    mask, marked = gt.zeros(40_000_000, bool, device), [5, 33_554_431, 33_554_432, 39_999_999]
    mask[marked] = True
    assert gt.nonzero(mask)[:, 0].tolist() == marked


@pytest.mark.parametrize(
    ("count", "length"), [(200_000, 5), (60_000, 50_000), (9000, 70_000), (3000, 200_000)]
)
@pytest.mark.parametrize(
    ("dtype", "width"), [("uint8", 3), ("float32", 1), ("float32", 3), ("int16", 40)]
)
def test_the_last_duplicate_wins_and_all_add(device, rng, dtype, width, count, length):
    array, values = (rng.integers(0, 9, (n, width)).astype(dtype) for n in (length, count))
    rows = rng.choice(rng.integers(-length, length, count // 2), count)
    tensor = on_device(array, device)
    assert_same(tensor[rows], array[rows])
    assert_same(tensor.transpose()[:, rows], array.T[:, rows])

    tensor[rows] = values
    places, last = np.unique(rows[::-1] % length, return_index=True)
    array[places] = values[::-1][last]
    assert_same(tensor, array)

    gt.index_add(tensor, rows.astype("int32"), values)
    np.add.at(array, rows, values)
    assert_same(tensor, array)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("shape", [(9,), (9, 16), (9, 5, 16)])
@pytest.mark.parametrize("step", [1, 2])
def test_rows_of_every_word_and_shape(device, rng, dtype, shape, step):
    array = rng.integers(0, 9, shape).astype(dtype)
    tensor, rows = on_device(array, device), np.array([3, 0, 4])
    part = (slice(None, None, step),) * max(len(shape) - 1, 1)
    view, expected, mask = tensor[part], array[part], array > 4
    assert_same(view[rows], expected[rows])
    assert_same(tensor[mask], array[mask])

    values = rng.integers(0, 9, expected[rows].shape).astype(dtype)
    view[rows] = expected[rows] = values
    gt.index_add(view, rows[::-1].copy(), values)
    expected[rows[::-1]] += values
    assert_same(tensor, array)


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float64"])
def test_sums_of_many_items_in_few_places(device, rng, dtype):
    rows, values = rng.integers(0, 40, 300_000), rng.integers(0, 9, 300_000).astype(dtype)
    tensor = gt.index_add(gt.zeros(40, dtype, device), rows, values)
    assert_same(tensor, np.bincount(rows, values).astype(dtype))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "int64", "float16", "float32"])
@pytest.mark.parametrize(("reduce", "ufunc"), [("min", np.minimum), ("max", np.maximum)])
def test_extremes_of_many_items_in_few_places(device, rng, dtype, reduce, ufunc):
    array, values = random_array(rng, (300, 2), dtype), random_array(rng, (200_000, 2), dtype)
    rows = np.minimum(rng.geometric(0.05, len(values)), 299)
    if values.dtype.kind == "f":
        values[1234, 0] = np.nan
    tensor = gt.put(on_device(array, device), rows, values, reduce)
    with np.errstate(invalid="ignore"):
        ufunc.at(array, rows, values)
    np.testing.assert_array_equal(tensor, array)


def test_duplicates_among_millions_of_places(device, rng):
    rows = rng.integers(0, 7_000_000, 3_600_000)
    tensor, array = gt.zeros(7_000_000, "int32", device), np.zeros(7_000_000, "int32")
    tensor[rows] = np.arange(len(rows), dtype="int32")
    np.maximum.at(array, rows, np.arange(len(rows), dtype="int32"))
    assert np.array_equal(tensor, array)


@pytest.mark.parametrize(
    ("dtype", "width"),
    [("int32", 1), ("int32", 3), ("uint8", 3), ("int16", 3), ("int64", 1), ("int64", 2)],
)
def test_short_rows_all_over_a_large_tensor(device, rng, dtype, width):
    """The tensor outgrows any cache, so the items are sorted by region."""
    row_bytes = np.dtype(dtype).itemsize * width
    length = (110 if device != "cpu" else 2) * 1_000_003 // row_bytes
    array = random_array(rng, (length, width), dtype)
    rows = rng.integers(0, length, length * max(row_bytes, 8) // 29)
    rows[::100] = -1
    tensor, picked = gt.asarray(array.copy(), device=device), array.take(rows, 0)
    assert np.array_equal(tensor[rows].numpy(), picked)
    assert np.array_equal(tensor[::-1][-1 - rows.astype("int32")].numpy(), picked)

    picked[::100] = 7
    with guarded_output(picked.shape, dtype, device) as out:
        assert np.array_equal(gt.take(tensor, rows, 7, out=out).numpy(), picked)

    gt.put(tensor, rows, picked[::-1].copy())
    array[rows[rows >= 0]] = picked[::-1][rows >= 0]
    assert np.array_equal(tensor.numpy(), array)

    rows[-3] = length
    with pytest.raises(IndexError, match=f"index {length} is out of range"):
        tensor[rows]


@pytest.mark.parametrize("reduce", ["set", "add", "max"])
@pytest.mark.parametrize("width", [1, 3, 5])
def test_scatters_give_the_same_bits_on_more_threads(rng, reduce, width):
    rows, values = rng.integers(-1, 150_000, 300_001), rng.random((300_001, width), "float32")
    results = []
    for count in (1, 3, 7):
        with thread_count(count):
            results.append(gt.put(gt.zeros((150_000, width)), rows, values, reduce).numpy())
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.parametrize("dtype", DTYPES)
def test_take_and_put(device, rng, dtype):
    array, rows = random_array(rng, (9, 3), dtype), rng.integers(-1, 9, (2, 20), "int32")
    with guarded_output((2, 20, 3), dtype, device) as out:
        gt.take(on_device(array, device), rows, fill=1, out=out)
    assert_same(out, np.where(rows[..., None] < 0, np.ones(1, dtype), array[rows]))
    assert_same(gt.take(on_device(array[:0], device), np.int8([-1])), np.zeros((1, 3), dtype))

    values = random_array(rng, (2, 20, 3), dtype)
    if values.dtype.kind == "f":
        values[0, :2, 0], array[4, 1] = np.nan, np.nan
        values, array = values.round(), array.round()
    for reduce, ufunc in [("add", np.add), ("min", np.minimum), ("max", np.maximum)]:
        expected = array.copy()
        with np.errstate(invalid="ignore"):
            ufunc.at(expected, rows[rows >= 0], values[rows >= 0])
        assert_same(gt.put(on_device(array, device), rows, values, reduce), expected)

    tensor = gt.put(on_device(array, device), [2, -1, 2], values[1, :3])
    array[2] = values[1, 2]
    assert_same(tensor, array)


def test_half_precision_sums_accumulate_in_float32(device):
    tensor = gt.index_add(gt.zeros(2, "float16", device), np.zeros(5000, int), 1)
    assert tensor.tolist() == [5000, 0]


def test_deterministic_sums_repeat(device, rng):
    rows, values = rng.integers(0, 5000, 400_000), rng.standard_normal((400_000, 2), "float32")
    sums = []
    for count in (1, 3, gt.get_num_threads()):
        tensor = on_device(np.full((5001, 2), -0.0, "float32"), device)
        with thread_count(count):
            sums.append(gt.index_add(tensor, rows, values, deterministic=True).numpy())
    assert len({each.tobytes() for each in sums}) == 1
    assert np.signbit(sums[0][-1]).all()
    np.testing.assert_allclose(sums[0][:-1, 0], np.bincount(rows, values[:, 0]), atol=1e-4)


def test_overlap_acts_as_a_copy(device, rng):
    array = rng.permutation(10_000)
    tensor = on_device(array, device)
    tensor[tensor] = tensor[::-1]
    array[array.copy()] = array[::-1].copy()
    tensor[1:] = tensor[:-1]
    array[1:] = array[:-1].copy()
    gt.take(tensor, tensor, out=tensor)
    assert_same(tensor, array[array])

    mask = on_device([True, False, True], device)
    mask[mask[::-1]] = mask[1:]
    assert mask.tolist() == [False, False, True]


def test_values_are_cast(device):
    tensor = gt.zeros(3, "uint8", device)
    tensor[[0, 1, 2]] = [[-4.0, 2.9, 1e9]]
    assert tensor.tolist() == [0, 2, 255]
    wide = gt.zeros(3, "uint64", device)
    wide[:2], wide[2] = [2**64 - 2, 1], 2**53 + 1
    assert wide.tolist() == [2**64 - 2, 1, 2**53 + 1]
    for value in (256, -1, 2**70):
        with pytest.raises(ValueError, match="out of range"):
            tensor[0] = value


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ([0] * 50_000 + [4], "index 4 is out of range for axis 0 of size 4"),
        ((..., [0, -6]), "index -6 is out of range for axis 1 of size 5"),
        (([0, 1], np.int8([1, 5])), "index 5 is out of range for axis 1 of size 5"),
        (np.uint64([2**64 - 1]), "index 18446744073709551615 is out of range"),
        (np.uint8([255]), "index 255 is out of range"),
        (([9], slice(0)), "index 9 is out of range"),
        ((0, 5), "index 5 is out of range for axis 1"),
        (2**63, "out of range"),
        ((0, 0, 0), "too many indices"),
        ((..., ...), "only one ellipsis"),
        ((None,) * 7, "more than 8 axes"),
        ([0.5], "must be integers or bool, not float64"),
        ("row", "not an index"),
        ([True] * 5, r"mask of shape \(5"),
        (([0, 1], [0, 1, 2]), "cannot broadcast indices"),
    ],
)
def test_a_bad_index_changes_nothing(device, index, message):
    tensor = gt.zeros((4, 5), "int32", device)
    for call in (
        tensor.__getitem__,
        lambda i: tensor.__setitem__(i, 1),
        lambda i: gt.index_add(tensor, i, 1),
    ):
        with pytest.raises(IndexError, match=message):
            call(index)
    assert gt.count_nonzero(tensor) == 0


def test_other_refusals(device):
    tensor, out = gt.zeros((4, 5), "uint8", device), on_device(np.ones((2, 5), "uint8"), device)
    with pytest.raises(IndexError, match="index -2 is out of range"):
        gt.take(tensor, [0, -2], out=out)
    assert gt.count_nonzero(out) == 10
    with pytest.raises(ValueError, match="uint8 cannot hold fill -1"):
        gt.take(tensor, [0], fill=-1)
    with pytest.raises(ValueError, match="cannot broadcast values"):
        tensor[tensor == 0] = [1, 2]
    with pytest.raises(ValueError, match="not 'mean'"):
        gt.put(tensor, [0], 1, "mean")
    with pytest.raises(ValueError, match="overlaps itself"):
        tensor.broadcast_to((2, 4, 5))[[0]] = 1
    with pytest.raises(ValueError, match="step of a slice"):
        tensor[::0]


@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_taking_no_row_from_no_rows_reads_nothing(device, dtype):
    empty = gt.zeros((0, 1 << 22), "uint8", device)
    taken = gt.take(empty, np.array([-1, -1], dtype), fill=7).numpy()
    assert taken.shape == (2, 1 << 22)
    assert (taken == 7).all()

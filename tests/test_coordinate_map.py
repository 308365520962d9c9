import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gi.repository import GLib
from hypothesis import given, settings
from hypothesis import strategies as st
from support import INTEGER_DTYPES, LAYOUTS, current_cancellable, guarded_output, on_device

import gtensor as gt


class Model:
    """A coordinate map as a dictionary of Python integers."""

    def __init__(self, keys=()):
        self.rows = {}
        self.insert(keys)

    def insert(self, keys):
        return [self.rows.setdefault(tuple(key), len(self.rows)) for key in keys]

    def find(self, keys):
        return [self.rows.get(tuple(key), -1) for key in keys]

    def prune(self, mask):
        self.__init__(list(itertools.compress(self.rows, mask)))
        return [row for row, keep in enumerate(mask) if keep]

    def neighbors(self, at, strides, offsets, transposed):
        if not transposed:
            return [self.find(moved(key, strides, offset) for key in at) for offset in offsets]
        return [Model(moved(key, strides, o) for key in self.rows).find(at) for o in offsets]

    def keys(self):
        return [list(key) for key in self.rows]


def moved(key, strides, offset):
    return [c * s + o for c, s, o in zip(key, strides, offset, strict=True)]


def box(sizes, dilations):
    steps = [range(-(k // 2), k // 2 + 1) if k % 2 else range(k) for k in sizes]
    return [moved(step, dilations, [0] * len(sizes)) for step in itertools.product(*steps)]


def fits(keys, dtype):
    return all(np.iinfo(dtype).min <= c <= np.iinfo(dtype).max for key in keys for c in key)


class Walk:
    """Does random things to a map and to its model, and compares every result."""

    def __init__(self, rng, device, dtype, width, batched):
        self.rng, self.device, self.dtype = rng, device, dtype
        self.width, self.lead, self.axes = width, int(batched), width - batched
        self.map, self.model = gt.CoordinateMap.empty(width, dtype, batched, device), Model()
        self.home = self.landmark(dtype)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def landmark(self, dtype):
        limits = np.iinfo(dtype)
        places = [0, 0, 0, limits.min, limits.max, limits.max // 2, limits.max >> limits.bits // 2]
        return [self.pick(*places)] * self.width

    def keys(self):
        """Mostly near the others, but now and then far off or of another dtype."""
        dtype = self.pick(self.dtype, self.dtype, self.pick(*INTEGER_DTYPES))
        centre = self.pick(self.home, self.home, self.home, self.landmark(dtype))
        reach = 1 + 12 // self.width**2
        steps = self.rng.integers(-reach, reach + 1, (self.pick(0, 1, 40, 300), self.width))
        limits = np.iinfo(dtype)
        keys = np.clip(steps.astype(object) + np.array(centre, object), limits.min, limits.max)
        place = self.pick(self.device, self.device, "cpu")
        return keys.tolist(), on_device(keys.astype(dtype), place, self.pick(*LAYOUTS))

    def per_axis(self, *choices):
        return [self.pick(*choices) for _ in range(self.axes)]

    def stencil(self):
        """Settings, and the strides and offsets that they mean."""
        strides = self.pick([1] * self.axes, [2] * self.axes, self.per_axis(1, 2, 3))
        if self.axes > 3 or self.pick(True, False, False):
            offsets = self.rng.integers(-2, 3, (self.pick(1, 2, 5), self.axes)).tolist()
            offsets += self.pick([], [[-o for o in offset] for offset in offsets[::-1]])
            options = {"offsets": offsets}
        else:
            sizes, dilations = (
                self.pick([3] * self.axes, self.per_axis(1, 2, 3)),
                self.per_axis(1, 2),
            )
            options = {
                "kernel_size": sizes,
                "dilation": dilations,
                "shape": self.pick("box", "cross"),
            }
            most_steps = 1 if options["shape"] == "cross" else self.axes
            offsets = [o for o in box(sizes, dilations) if np.count_nonzero(o) <= most_steps]
        padded = [[0] * self.lead + offset for offset in offsets]
        return {"stride": strides, **options}, [1] * self.lead + strides, padded

    def insert(self):
        keys, tensor = self.keys()
        if fits(keys, self.dtype):
            assert self.map.insert(tensor).tolist() == self.model.insert(keys)
        else:
            with pytest.raises(ValueError, match=f"does not fit in {self.dtype}"):
                self.map.insert(tensor)

    def find(self):
        keys, tensor = self.keys()
        assert self.map.find(tensor).tolist() == self.model.find(keys)

    def erase(self):
        keys, tensor = self.keys()
        erased = Model(keys).rows
        mask = [key not in erased for key in self.model.rows]
        assert self.map.erase(tensor).tolist() == self.model.prune(mask)

    def prune(self):
        mask = self.rng.random(len(self.map)) < 0.8
        assert self.map.prune(on_device(mask, self.device, "gapped")).tolist() == self.model.prune(
            mask
        )

    def union(self):
        keys, tensor = self.keys()
        if fits(keys, self.dtype):
            self.map, rows = self.map.union(gt.CoordinateMap.from_coordinates(tensor, self.lead))
            assert rows.tolist() == self.model.insert(Model(keys).rows)

    def stride(self):
        strides, model = self.per_axis(1, 2, 3, 2**31 - 1), Model()
        coarse, parents = self.map.stride(strides)
        divisors = np.array([1] * self.lead + strides, object)
        assert parents.tolist() == model.insert(
            np.array(k, object) // divisors for k in self.model.rows
        )
        assert (coarse.coordinates.tolist(), coarse.batched) == (model.keys(), self.lead)

    def expand(self):
        options, strides, offsets = self.stencil()
        keys = [moved(key, strides, offset) for key in self.model.rows for offset in offsets]
        if fits(keys, self.dtype):
            assert self.map.expand(**options).coordinates.tolist() == Model(keys).keys()
        else:
            with pytest.raises(ValueError, match="overflow"):
                self.map.expand(**options)

    def neighbors(self):
        options, strides, offsets = self.stencil()
        at, options["at"] = self.pick((self.model.keys(), None), self.keys())
        options["transposed"] = self.pick(False, True)
        table = self.model.neighbors(at, strides, offsets, options["transposed"])
        with guarded_output((len(offsets), len(at)), "int32", self.device) as out:
            assert self.map.neighbors(**options, out=out).tolist() == table

        inputs, outputs, starts = (t.tolist() for t in self.map.kernel_map(**options))
        lines = [[(row, m) for m, row in enumerate(line) if row >= 0] for line in table]
        assert list(zip(inputs, outputs, strict=True)) == list(itertools.chain(*lines))
        assert starts == [0, *itertools.accumulate(map(len, lines))]

    def travel(self):
        self.map = self.pick(
            pickle.loads(pickle.dumps(self.map)), self.map.to("cpu").to(self.device)
        )
        assert (self.map.device, self.map.dtype) == (self.device, self.dtype)


STEPS = ["find", "erase", "prune", "union", "stride", "expand", "travel"]
STEPS += ["insert", "neighbors"] * 2


@settings(max_examples=2 * settings().max_examples)
@given(
    dtype=st.sampled_from(["int32", *INTEGER_DTYPES]),
    width=st.sampled_from([3, 4, *range(1, 9)]),
    batched=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_random_sequences_match_a_dictionary(device, dtype, width, batched, seed):
    walk = Walk(np.random.default_rng(seed), device, dtype, width, batched and width > 1)
    for step in ["insert", *walk.rng.choice(STEPS, 14)]:
        getattr(walk, step)()
        assert walk.map.coordinates.tolist() == walk.model.keys()


def test_stride_rounds_down(device):
    coarse, parents = gt.CoordinateMap.from_coordinates(on_device([5, -1, 4, 0], device)).stride(2)
    assert (coarse.coordinates.tolist(), parents.tolist()) == ([[2], [-1], [0]], [0, 1, 0, 2])


def test_neighbors_do_not_wrap_round(device):
    m = gt.CoordinateMap.from_coordinates(on_device([2**63 - 1, -(2**63)], device))
    assert m.neighbors().tolist() == [[-1, -1], [0, 1], [-1, -1]]
    assert m.neighbors(offsets=[-(2**63)], stride=2, at=[0, 2**62]).tolist() == [[1, -1]]
    assert m.find(np.array([2**63, 2**63 - 1], "uint64")).tolist() == [-1, 0]


def test_kernel_offsets_have_the_last_axis_fastest():
    assert gt.kernel_offsets(2, (2, 3), (5, 1)).tolist() == box([2, 3], [5, 1])
    assert gt.kernel_offsets(2, shape="cross").tolist() == [
        [-1, 0],
        [0, -1],
        [0, 0],
        [0, 1],
        [1, 0],
    ]


def test_a_growing_map_keeps_its_numbers_within_32_bytes_a_key(device, rng):
    before = gt.device(device).live_bytes
    m, model = gt.CoordinateMap.empty(3, device=device), Model()
    for step in range(40):
        reach = 20 + step if step < 30 else 2 ** (step - 9)
        keys = rng.integers(-reach, reach, (rng.choice([500, 9000]), 3), "int32")
        assert m.insert(keys).tolist() == model.insert(keys.tolist())
        assert len(m) < 5000 or gt.device(device).live_bytes - before <= 32 * len(m)
    assert m.find(model.keys()).tolist() == list(range(len(m)))


@pytest.mark.parametrize("outlier", [0, 2**31 - 1])
def test_a_large_table_matches_a_dense_grid(device, rng, outlier):
    keys = rng.integers(2, 62, (150_000, 3), "int32")
    m = gt.CoordinateMap.from_coordinates(on_device(keys, device))
    keys = m.coordinates.numpy()
    m.insert([[outlier, -outlier, outlier]])
    grid = np.full((64, 64, 64), -1)
    grid[tuple(keys.T)] = np.arange(len(keys))
    table = np.array([grid[tuple((keys + offset).T)] for offset in box([3, 3, 5], [1, 1, 1])])

    np.testing.assert_array_equal(m.neighbors((3, 3, 5)).numpy()[:, :-1], table)
    inputs, outputs, _ = m.kernel_map((3, 3, 5), at=keys)
    np.testing.assert_array_equal(inputs.numpy(), table[table >= 0])
    np.testing.assert_array_equal(outputs.numpy(), np.nonzero(table >= 0)[1])


def test_many_keys_added_at_once_are_found(device, rng):
    keys = np.stack(np.unravel_index(rng.permutation(1 << 20), (128, 64, 128)), 1).astype("int32")
    m = gt.CoordinateMap.from_coordinates(on_device(np.r_[keys[:999], keys], device))
    np.testing.assert_array_equal(m.find(keys).numpy(), np.arange(len(keys)))


def test_coordinates_and_copies_are_snapshots(device):
    source = on_device(np.arange(100), device)
    m = gt.CoordinateMap.from_coordinates(source)
    source.assign(gt.asarray(0))
    m.insert([100])
    snapshot, copy = m.coordinates, m.copy()
    assert m.insert([-1]).tolist() == copy.insert([-2]).tolist() == [101]
    m.erase([0])
    assert snapshot.numpy().ravel().tolist() == list(range(101))
    assert (m.find([-1, -2]).tolist(), copy.find([-1, -2]).tolist()) == ([100, -1], [-1, 101])
    with pytest.raises(GLib.Error, match="read-only"):
        snapshot.assign(gt.asarray(0))
    m.clear()
    assert (len(m), m.find([5]).tolist()) == (0, [-1])


def test_a_pickle_holds_only_coordinates_and_a_flag():
    m = gt.CoordinateMap.from_coordinates([[0, 4], [1, 5]], batched=True)
    function, (coordinates, batched) = m.__reduce__()
    assert f"{function.__module__}.{function.__name__}" == "gtensor._coordinates._unpickle"
    assert (coordinates.tolist(), batched) == ([[0, 4], [1, 5]], True)


def test_threads_share_a_map(device):
    m = gt.CoordinateMap.empty(3, device=device)

    def work(seed):
        keys = np.random.default_rng(seed).integers(0, 5 + seed, (3000, 3), "int32")
        rows = m.insert(keys).numpy()
        np.testing.assert_array_equal(m.find(keys).numpy(), rows)
        np.testing.assert_array_equal(m.union(m)[0].coordinates.numpy()[rows], keys)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    assert len(np.unique(m.coordinates.numpy(), axis=0)) == len(m)


def test_a_cancelled_insert_changes_nothing(device):
    m = gt.CoordinateMap.from_coordinates(on_device([4, 5], device))
    with current_cancellable() as cancellable:
        cancellable.cancel()
        with pytest.raises(GLib.Error):
            m.insert([6])
    assert m.find([6, 5]).tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.insert([[1, 2]]), ValueError, r"shape \(N, 3\).*not \(1, 2\)"),
        (lambda m: m.find([1, 2, 3]), ValueError, r"shape \(N, 3\).*not \(3,?\)"),
        (lambda m: m.erase([[1.0, 2, 3]]), TypeError, "integers, not float64"),
        (lambda m: m.insert([[0, 0, 0], [0, 2**31, 0]]), ValueError, "2147483648 does not fit"),
        (lambda m: m.prune([True]), ValueError, r"mask must have shape \(2,?\)"),
        (lambda m: m.prune([0, 1]), TypeError, "mask must be bool"),
        (lambda m: m.union(gt.CoordinateMap.empty(3, batched=True)), ValueError, "batched"),
        (lambda m: m.union(gt.CoordinateMap.empty(2)), ValueError, "width"),
        (lambda m: m.stride(0), ValueError, "stride must be from 1"),
        (lambda m: m.stride([2, 2]), ValueError, "stride has 2 values for 3 axes"),
        (lambda m: m.neighbors(2**31 - 1), ValueError, "at most 65536 offsets"),
        (lambda m: m.neighbors(shape="ball"), ValueError, "box, cross, not 'ball'"),
        (lambda m: m.neighbors(offsets=[[1, 0]]), ValueError, r"offsets must have shape \(K, 3\)"),
        (lambda m: m.neighbors(offsets=[[1, 0, 0]], dilation=2), ValueError, "dilation"),
        (lambda m: m.neighbors(at=[[0.5, 0, 0]]), TypeError, "at must be integers"),
        (lambda m: m.expand(stride=2**30), ValueError, "4294967296 does not fit in int32"),
        (lambda m: m.empty(1, batched=True), ValueError, "width of 2 or more"),
    ],
)
def test_a_refused_call_changes_nothing(device, call, error, message):
    m = gt.CoordinateMap.from_coordinates(on_device(np.int32([[1, 2, 3], [4, 5, 6]]), device))
    with pytest.raises(error, match=message):
        call(m)
    assert m.find([[4, 5, 6], [0, 0, 0]]).tolist() == [1, -1]

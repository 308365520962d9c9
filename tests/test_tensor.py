import gc
import pickle

import numpy as np
import pytest
from gi.repository import GLib
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, INTEGER_DTYPES, LAYOUTS, guarded_output, on_device, random_array

import gtensor as gt


def cast_exactly(array, dtype):
    """The cast rules in Python's exact arithmetic."""
    if dtype not in INTEGER_DTYPES:
        with np.errstate(over="ignore"):
            return array.astype(dtype)
    limits = np.iinfo(dtype)
    values = [0 if v != v else int(min(max(v, limits.min), limits.max)) for v in array.tolist()]
    return np.array(values, dtype)


def test_classes_are_the_introspected_ones():
    from gi.repository import Gtensor

    assert gt.Tensor is Gtensor.Tensor
    assert Gtensor.Tensor.new(Gtensor.Dtype.INT16, [2, 3], None).shape == (2, 3)


def test_zeros_describes_itself(device):
    t = gt.zeros((2, 3), "int16", device)
    assert (t.shape, t.ndim, t.size, len(t)) == ((2, 3), 2, 6, 2)
    assert (t.dtype, t.device) == ("int16", device)
    assert [row.tolist() for row in t] == [[0, 0, 0]] * 2
    assert "shape=(2, 3), dtype=int16" in repr(t)


@pytest.mark.parametrize("source", DTYPES)
def test_astype_truncates_and_saturates(device, rng, source):
    edges = [0.0, -0.0, 0.9, -0.9, 2.5, -2.5, 127.5, 255.9, 65519.9, 65520, 6e-8, 2049.0001]
    edges += [sign * 2.0**bits for bits in (7, 15, 31, 32, 63, 64, 200) for sign in (1, -1)]
    edges += [np.inf, -np.inf, np.nan]
    array = np.concatenate([cast_exactly(np.array(edges), source), random_array(rng, 200, source)])
    for layout in ("contiguous", "gapped"):
        tensor = on_device(array, device, layout)
        for target in DTYPES:
            got = tensor.astype(target).numpy()
            np.testing.assert_array_equal(got, cast_exactly(array, target), target, strict=True)


@pytest.mark.parametrize("source", ["uint8", "int16", "float32", "int64"])
@pytest.mark.parametrize("target", ["int8", "float16", "uint32", "float64"])
def test_assign_casts_into_a_view(device, rng, source, target):
    array = rng.integers(0, 100, (7, 50)).astype(source)
    view = on_device(np.zeros(array.shape, target), device, "gapped")
    view.assign(on_device(array, device))
    np.testing.assert_array_equal(view.numpy(), array.astype(target), strict=True)


def test_every_half_converts_both_ways(device):
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(on_device(halves, device).astype("float32").numpy(), halves)
    finite = halves[:0x7C00].astype(np.float64)
    ties = (finite[1:] + finite[:-1]) / 2
    for values in (ties, ties * (1 + 1e-12), ties * (1 - 1e-12), ties.astype(np.float32)):
        got = on_device(values, device).astype("float16").numpy()
        np.testing.assert_array_equal(got, values.astype(np.float16))


@pytest.mark.parametrize("shape", [(), (0, 3), (70001,), (130, 3), (3, 67, 131), (2, 3, 2, 40, 33)])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_copies_between_any_layouts(device, rng, shape, dtype):
    array = random_array(rng, shape, dtype)
    for layout in LAYOUTS:
        with guarded_output(shape, dtype, device) as out:
            out.assign(on_device(array, device, layout))
            np.testing.assert_array_equal(out.numpy(), array)
        np.testing.assert_array_equal(on_device(array, device, layout).astype("float64"), array)


@given(data=st.data())
def test_views_agree_with_numpy(device, data):
    shape = data.draw(hnp.array_shapes(max_dims=4, min_side=0, max_side=6))
    array = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    tensor = on_device(array, device)

    ends = st.integers(-8, 8)
    axis = data.draw(st.integers(0, len(shape) - 1))
    part = data.draw(st.tuples(ends, ends, st.sampled_from([-3, -1, 1, 2, 2**62])))
    array, tensor = array[(slice(None),) * axis + (slice(*part),)], tensor.slice(axis, *part)

    axes = data.draw(st.permutations(range(len(shape))))
    array, tensor = array.transpose(axes), tensor.transpose(axes)
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)

    new_shape = [1, *data.draw(st.permutations(array.shape))]
    for target in (new_shape, [array.size]):
        np.testing.assert_array_equal(tensor.reshape(target), array.reshape(target), strict=True)


def test_reshape_is_a_view_when_strides_allow():
    array = np.arange(48).reshape(4, 12)[:, ::2]
    assert np.shares_memory(gt.asarray(array).reshape(2, 2, 3, -1).numpy(), array)


def test_assign_broadcasts_and_survives_overlap(device):
    t = on_device(np.arange(6.0), device)
    t.slice(0, 1, 6, 1).assign(t.slice(0, 0, 5, 1))
    assert t.tolist() == [0, 0, 1, 2, 3, 4]
    t.reshape(2, 3).assign(gt.asarray([7, 8, 9]))
    assert t.tolist() == [7, 8, 9] * 2


def test_bytes_and_values_round_trip(device):
    made = gt.Tensor.new_from_values([1, 2, 3, 4], [2, 2]).to(device).astype("uint8").transpose()
    assert made.to_bytes().get_data() == bytes([1, 3, 2, 4])
    again = gt.Tensor.new_from_bytes(made.to_bytes(), made.get_dtype(), [4]).to(device)
    assert again.to_values() == [1, 3, 2, 4]


def test_pickle_keeps_values_dtype_and_device(device, rng):
    array = random_array(rng, (3, 4), "uint16")
    loaded = pickle.loads(pickle.dumps(on_device(array, device, "reversed")))
    np.testing.assert_array_equal(loaded.numpy(), array, strict=True)
    assert loaded.device == device


def test_release_frees_memory_but_not_under_views(device):
    gc.collect()
    before = gt.device(device).live_bytes
    t = gt.zeros(1000, "uint8", device)
    view = t.reshape(10, 100)
    t.release()
    t.release()
    assert gt.device(device).live_bytes == before + 1000
    assert not view.numpy().any()
    with pytest.raises(ValueError, match="released"):
        t.copy()
    view.release()
    assert gt.device(device).live_bytes == before


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda t: gt.zeros((2, -1)), ValueError, r"\(2, -1\) has a negative"),
        (lambda t: gt.zeros((1,) * 9), ValueError, "at most 8 axes"),
        (lambda t: gt.zeros((2**40, 2**40)), MemoryError, "too large"),
        (lambda t: gt.zeros(2**70), MemoryError, "too large"),
        (lambda t: gt.zeros(2**55, device=t.device), MemoryError, "cannot allocate 128.0.PiB"),
        (lambda t: t.astype("complex64"), TypeError, "complex64"),
        (lambda t: t.astype("float33"), TypeError, "float33"),
        (lambda t: t.reshape(4, -1), ValueError, r"\(2, 3\) into \(4, -1\)"),
        (lambda t: t.transpose(0, 0), ValueError, "twice"),
        (lambda t: t.transpose(0, 2), IndexError, "axis 2"),
        (lambda t: t.broadcast_to((3, 3)), ValueError, "broadcast"),
        (lambda t: t.to("tpu"), ValueError, "unknown device 'tpu'"),
        (lambda t: t.to("cuda:999"), OSError, "'cuda:999' is not available: ."),
        (lambda t: gt.asarray(["a"]), TypeError, "dtype"),
    ],
)
def test_mistakes_are_named(device, mistake, kind, words):
    with pytest.raises(kind, match=words) as caught:
        mistake(gt.zeros((2, 3), device=device))
    assert isinstance(caught.value, GLib.Error)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)
    assert gt.zeros(1, device=device).tolist() == [0]


def test_a_view_cannot_leave_its_buffer():
    t = gt.zeros(4)
    for strides, offset in ([2], 0), ([1], 4), ([-1], 0), ([2**62], 0):
        with pytest.raises(GLib.Error, match="does not fit"):
            gt.Tensor.new_for_buffer(t.dup_buffer(), t.get_dtype(), [4], strides, offset)

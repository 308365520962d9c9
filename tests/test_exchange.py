"""Sharing memory with NumPy, PyTorch, CuPy and JAX."""

import gc
import importlib.util
import weakref

import numpy as np
import pytest
from gi.repository import GLib
from support import DTYPES, on_device, python_process, random_array

import gtensor as gt


class OnlyDlpack:
    """Hides every protocol of an array but DLPack from before 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_shares_memory_both_ways(rng, dtype):
    array = random_array(rng, (4, 6), dtype)[::-1, ::2]
    for tensor in (gt.asarray(array), gt.asarray(OnlyDlpack(array))):
        for back in (np.asarray(tensor), tensor.numpy()):
            assert np.shares_memory(back, array)
            np.testing.assert_array_equal(back, array, strict=True)
    dense = gt.asarray(array).copy()
    assert np.shares_memory(np.from_dlpack(dense), dense.numpy())


def test_arrays_that_cannot_be_shared_are_copied():
    swapped = np.arange(4, dtype=">i4")
    unaligned = np.frombuffer(b"x" + np.arange(4.0).tobytes(), np.float64, offset=1)
    field = np.array([(i, 0) for i in range(4)], "f4,u1")["f0"]
    for array in (swapped, unaligned, field, [0, 1, 2, 3], range(4)):
        assert gt.asarray(array).tolist() == [0, 1, 2, 3]
    assert gt.asarray(np.float32(2.5)).shape == ()


def test_an_image_stands_for_its_tensor_without_a_copy(device):
    image = gt.Image(gt.zeros((2, 3), device=device))
    assert gt.resize(image, (1, 1)).device == device
    gt.asarray(image)[0, 0] = 5
    assert image.tensor[0, 0].item() == 5


def test_read_only_stays_read_only():
    array = np.arange(3.0)
    array.flags.writeable = False
    tensor = gt.asarray(array)
    assert not tensor.numpy().flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable
    assert not np.shares_memory(np.from_dlpack(OnlyDlpack(tensor)), array)
    with pytest.raises(GLib.Error, match="read-only"):
        tensor.assign(gt.asarray(0))


def test_a_borrowed_array_lives_as_long_as_its_views():
    array = np.arange(5.0)
    alive = weakref.ref(array)
    view = gt.asarray(array).reshape(1, 5)
    del array
    assert alive() is not None
    del view
    assert alive() is None


def test_exports_outlive_release_and_unused_ones_are_freed(device):
    gc.collect()
    before = gt.device(device).live_bytes
    tensor = on_device(np.arange(4.0), device)
    array, capsule = tensor.numpy(), tensor.__dlpack__(max_version=(1, 0))
    tensor.release()
    assert array.tolist() == [0, 1, 2, 3]
    assert gt.device(device).live_bytes > before
    del array, capsule
    assert gt.device(device).live_bytes == before


@pytest.mark.unsanitized
def test_torch_shares_memory_both_ways(device):
    torch = pytest.importorskip("torch")
    original = torch.arange(12.0, device=device).reshape(3, 4).T
    tensor = gt.asarray(original)
    assert (tensor.device, tensor.tolist()) == (device, original.tolist())
    assert torch.from_dlpack(tensor).data_ptr() == original.data_ptr()
    with pytest.raises(TypeError, match="bfloat16"):
        gt.asarray(original.bfloat16())


@pytest.mark.unsanitized
def test_negative_strides_export_as_a_copy(device):
    torch = pytest.importorskip("torch")
    tensor = on_device(np.arange(4), device, "reversed")
    assert torch.from_dlpack(tensor).tolist() == [0, 1, 2, 3]
    with pytest.raises(BufferError, match="negative stride"):
        tensor.__dlpack__(copy=False)


def test_an_export_that_asks_for_a_copy_gets_one():
    array = np.arange(4)
    exported = np.from_dlpack(gt.asarray(array), copy=True)
    assert exported.tolist() == [0, 1, 2, 3]
    assert not np.shares_memory(exported, array)


@pytest.mark.unsanitized
def test_work_is_ordered_across_streams(device):
    torch = pytest.importorskip("torch")
    if device == "cpu":
        with pytest.raises(GLib.Error, match="no streams"):
            gt.device(device).set_stream(7)
        return

    producer, ours, consumer = (torch.cuda.Stream(device) for _ in range(3))
    with torch.cuda.stream(producer):
        ones = torch.zeros(1 << 24, device=device)
        torch.cuda._sleep(10**8)
        ones += 1
        gt.device(device).set_stream(ours.cuda_stream)
        try:
            borrowed = gt.asarray(ones)
            cast = borrowed.astype("int32")
        finally:
            gt.device(device).set_stream(0)
    with torch.cuda.stream(consumer):
        assert torch.from_dlpack(cast).sum().item() == 1 << 24


def test_cupy_shares_memory_both_ways(device):
    if device == "cpu":
        pytest.skip("CuPy has no arrays on the CPU")
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        original = cupy.zeros((2048, 4096), "float32").T
        for _ in range(50):
            original += 1
        tensor = gt.asarray(original)
        assert cupy.from_dlpack(tensor).data.ptr == original.data.ptr
        del original
        assert cupy.from_dlpack(tensor.astype("int32")).sum() == 50 << 23
    for shape in [(1, 6, 1), (2, 1, 3), (1, 1, 6)]:
        backwards = cupy.arange(6).reshape(shape)[::-1, ::-1, ::-2]
        assert gt.asarray(backwards).tolist() == backwards.tolist()


@pytest.mark.unsanitized
def test_jax_shares_memory_both_ways(device):
    """In a process of its own, since JAX's threads make later forks unsafe."""
    if not importlib.util.find_spec("jax"):
        pytest.skip("JAX is not installed")
    program = f"""
import jax, jax.numpy as jnp, gtensor as gt
place = jax.devices("{device}".partition(":")[0])[0]
original = jax.device_put(jnp.arange(1024.0).reshape(32, 32), place) * 2
tensor = gt.asarray(original)
assert tensor.device == "{device}" and tensor.tolist() == original.tolist()
assert gt._exchange.data_address(tensor.__gpointer__) == original.unsafe_buffer_pointer()
result = tensor.astype("int32")
back = jnp.from_dlpack(result)
assert back.unsafe_buffer_pointer() == gt._exchange.data_address(result.__gpointer__)
del result
assert back.tolist() == original.tolist()
"""
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    if device == "cpu":
        environment["JAX_PLATFORMS"] = "cpu"
    result = python_process(program, **environment)
    if "Unknown backend" in result.stderr:
        pytest.skip("this JAX has no CUDA plugin")
    assert result.returncode == 0, result.stderr

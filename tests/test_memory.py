"""Running out of memory, leaking it, and writing beyond it."""

import itertools
import re

import numpy as np
import pytest
from calls import arrays, assert_same, every_call
from formats import NAMES, load, save
from gi.repository import GLib, Gtensor
from support import SANITIZED, debug, python_process, run_python

import gtensor as gt

fail_allocation = debug.gtensor_debug_fail_allocation
needs_real_malloc = pytest.mark.skipif(SANITIZED, reason="the sanitizer has its own allocator")


def live_bytes():
    return [device.live_bytes for device in gt.devices()]


def fail_each_allocation(call):
    """Yields after the first allocation of a call has failed, then the second, and so on."""
    for nth in itertools.count(1):
        fail_allocation(nth)
        try:
            call()
        except GLib.Error as error:
            code = error.code
        else:
            assert fail_allocation(0) > 0, f"the failure of allocation {nth} went unreported"
            assert nth > 1
            return
        finally:
            fail_allocation(0)
        assert code == Gtensor.Error.MEMORY
        yield


@pytest.mark.parametrize("side", [5, 40])
def test_any_allocation_of_any_operator_may_fail(device, side):
    for name, call in every_call(device, side).items():
        expected, before = arrays(call()), live_bytes()
        for _ in fail_each_allocation(call):
            assert live_bytes() <= before, name
        assert_same(call(), expected)


@pytest.mark.parametrize("change", ["insert", "erase"])
def test_a_map_that_could_not_change_is_as_it_was(device, rng, change):
    keys = np.unique(rng.integers(0, 9, (300, 3), np.int32), axis=0)
    table = gt.CoordinateMap.from_coordinates(gt.asarray(keys, device=device))
    others = np.concatenate([keys[::2], rng.integers(-(2**30), 2**30, (3000, 3), np.int32)])
    for _ in fail_each_allocation(lambda: getattr(table, change)(others)):
        np.testing.assert_array_equal(table.coordinates, keys)
        np.testing.assert_array_equal(table.find(keys), np.arange(len(keys)))
        assert (table.find(others[-3000:]).numpy() == -1).all()


@pytest.mark.parametrize("name", NAMES)
def test_any_allocation_of_a_save_or_load_may_fail(name, tmp_path):
    expected = save(tmp_path / name)
    files = set(tmp_path.iterdir())
    for _ in fail_each_allocation(lambda: save(tmp_path / name)):
        np.testing.assert_array_equal(load(tmp_path / name), expected)
        assert set(tmp_path.iterdir()) == files


EXHAUST = """
import resource, gtensor as gt
from gi.repository import GLib
from calls import arrays, assert_same, every_call

calls = every_call("{device}", 48)
expected = [arrays(call()) for call in calls.values()]

limits = resource.getrlimit(resource.RLIMIT_AS)
if "{device}" == "cpu":
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (64 << 20), limits[1]))

hoard, size = [], 1 << 36
while size >= 1 << 20:
    try:
        hoard.append(gt.zeros(size, "uint8", "{device}"))
    except MemoryError:
        size //= 2

failures = 0
for call in calls.values():
    try:
        call()
    except GLib.Error as error:
        assert "out of memory" in error.message
        failures += 1
assert failures > 0

hoard.clear()
resource.setrlimit(resource.RLIMIT_AS, limits)
for call, wanted in zip(calls.values(), expected):
    assert_same(call(), wanted)
"""


@needs_real_malloc
@pytest.mark.alone
def test_a_full_device_is_an_error_that_passes(device):
    run_python(EXHAUST.format(device=device), GTENSOR_DEBUG="")


@needs_real_malloc
def test_work_goes_on_with_the_threads_whose_stacks_fit():
    code = """
import resource, gtensor as gt
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (99 << 20),) * 2)
gt.set_num_threads(1000)
print(gt.count_nonzero(gt.zeros(1 << 22, "uint8").broadcast_to((3, 1 << 22)).astype("int8")))
"""
    assert run_python("import numpy" + code) == "0"


HUGE = 2**62


@pytest.mark.parametrize(
    "call",
    [
        lambda t: gt.zeros((2**32, 2**32), device=t.device),
        lambda t: t.broadcast_to((HUGE, 4, 2)),
        lambda t: t.astype("int8").broadcast_to((HUGE // 8, 4, 2)).astype("float64"),
        lambda t: t.broadcast_to((HUGE // 32, 4, 2)).to_values(),
        lambda t: gt.resize(t, (HUGE, HUGE)),
        lambda t: gt.resize(t, (2**30, 2**30), order=3),
        lambda t: gt.warp_affine(t, np.eye(3), (2**31, 2**31)),
        lambda t: gt.push(t, t, (HUGE, 8)),
        lambda t: gt.pull(t, t.broadcast_to((2**55, 4, 2))),
        lambda t: gt.histogram(t, HUGE),
        lambda t: t[:, :1].broadcast_to((2**40, 1, 4, 1)) < t.broadcast_to((2**40, 4, 2)),
        lambda t: gt.take(t, gt.zeros(1, "int8", t.device).broadcast_to(HUGE)),
        lambda t: gt.hash(t.astype("int8")[0].broadcast_to((HUGE // 2, 2))),
        lambda t: gt.voxelize(t[0].broadcast_to((2**50, 2)), 1),
        lambda t: gt.kernel_offsets(4, 2**16),
    ],
)
def test_sizes_that_overflow_are_refused(device, call):
    with pytest.raises(GLib.Error, match=r"memory|at most|limit|from 1 to"):
        call(gt.zeros((4, 2), device=device))


SOAK = """
import ctypes, resource, gtensor as gt
from calls import every_call

def gpu_used():
    driver, free, total = ctypes.CDLL("libcuda.so.1"), ctypes.c_size_t(), ctypes.c_size_t()
    assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return total.value - free.value

def mistake():
    try:
        gt.pull([[1.0]], [[[0.0] * 5]])
    except ValueError:
        pass

def usage_after(count):
    for i in range(count):
        calls[i % len(calls)]()
    device.synchronize()
    resident = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
    return resident, device.live_bytes, 0 if device == "cpu" else gpu_used()

device = gt.device("{device}")
calls = [*every_call(device, 4).values(), mistake, lambda: gt.zeros(9, device=device).__dlpack__()]
before = usage_after(10_000)
print(*(after - start for after, start in zip(usage_after(100_000), before)))
"""


@needs_real_malloc
@pytest.mark.alone
def test_memory_stays_flat_over_100_000_calls(device):
    growth = run_python(SOAK.format(device=device), timeout=600, GTENSOR_DEBUG="")
    resident, live, on_gpu = map(int, growth.split())
    assert resident < 1 << 20
    assert (live, on_gpu) == (0, 0)


SHIFTED = """
import numpy as np, gtensor as gt
from support import dlpack_address

def shifted(tensor, count):
    "A view like `tensor` that starts `count` bytes later, wherever that is."
    capsule = tensor.__dlpack__()
    dlpack_address(capsule).value += count
    return gt._exchange.from_capsule(capsule)
"""


@pytest.mark.parametrize("size", [3, 1_000_000])
@pytest.mark.parametrize(("side", "shift"), [("before", -1), ("after", 1)])
def test_guards_catch_a_stray_byte(device, size, side, shift):
    """The larger buffer comes from the cache, where a still larger one has left zeros."""
    code = f"""{SHIFTED}
gt.zeros({size + 999}, "uint8", "{device}")
tensor = gt.zeros({size}, "uint8", "{device}")
print(np.isnan(shifted(tensor[:2], -64).numpy().view("float16")), flush=True)
shifted(tensor, {shift})[...] = 0
del tensor
"""
    finished = python_process(code, GTENSOR_DEBUG="guard", G_DEBUG="")
    assert finished.stdout == "[ True]\n"
    assert f"something wrote {side} a buffer of {size} bytes on {device}" in finished.stderr


@pytest.mark.skipif(not SANITIZED, reason="needs scripts/sanitized")
def test_the_leak_check_sees_a_lost_tensor():
    code = """
import ctypes, gtensor as gt
from support import debug
for _ in range(3):  # the stack may still point to the last
    tensor = gt.zeros(11111, "uint8")
    debug.g_object_ref(ctypes.c_void_p(hash(tensor)))
del tensor
"""
    finished = python_process(code)
    assert finished.returncode != 0
    assert re.search("leak of (22222|33333) byte", finished.stderr)

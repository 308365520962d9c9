"""Threads, forks and the interpreter's exit."""

import contextlib
import importlib.util
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from calls import arrays, assert_same, every_call
from gi.repository import GLib, Gtensor
from support import run_python

import gtensor as gt


def together(*tasks, times):
    """Repeats each task on a thread of its own."""
    with ThreadPoolExecutor(len(tasks)) as pool:
        list(pool.map(lambda task: [task() for _ in range(times)], tasks))


@pytest.mark.parametrize("side", [5, 32])
def test_threads_share_inputs_maps_and_operators(device, side):
    expected = [arrays(call()) for call in every_call(device, side).values()]

    # Nothing has used these yet, so the threads also race to do what is done on first use.
    with ThreadPoolExecutor(4) as pool:
        for call, wanted in zip(every_call(device, side).values(), expected, strict=True):
            for result in [pool.submit(call) for _ in range(4)]:
                assert_same(result.result(), wanted)


def test_an_input_may_be_released_while_others_use_it(device):
    def count(tensor):
        with contextlib.suppress(ValueError):
            assert gt.count_nonzero(tensor) == tensor.size

    with ThreadPoolExecutor(3) as pool:
        for _ in range(100):
            tensor = gt.zeros(50_000, device=device) == 0
            calls = [pool.submit(count, tensor), pool.submit(tensor.release)]
            for call in [*calls, pool.submit(count, tensor)]:
                call.result()


def test_settings_may_change_while_an_operator_runs(device):
    resampler, image = Gtensor.Resampler(bound="dct2"), gt.asarray(np.ones((9, 9)), device=device)

    def resize():
        np.testing.assert_allclose(resampler.resize(image, [20, 5], None), 1)

    def change():
        for order in "0", "7,2", "3":
            resampler.configure("order", order)

    together(resize, resize, change, times=200)


def test_an_index_may_change_while_it_is_used(device):
    indexer, tensor = Gtensor.Indexer(), gt.asarray(np.ones((4, 4, 4)), device=device)

    def get():
        with contextlib.suppress(GLib.Error):
            assert np.all(indexer.get(tensor, None))

    def change():
        indexer.clear()
        for _ in range(3):
            indexer.append_tensor(gt.zeros(999, "int32", device))

    together(get, get, change, change, times=300)


def test_a_cloud_may_change_while_it_is_saved(tmp_path):
    cloud = gt.PointCloud(np.zeros((99, 3)))
    names = (f"a{number % 50}" for number in range(300))

    def save():
        cloud.save(tmp_path / "a.ply")
        assert all(map(np.all, gt.load_points(tmp_path / "a.ply").attributes.values()))

    together(save, lambda: cloud.set_attribute(next(names), np.ones(99)), times=50)


FORK = """
import os, signal, gtensor as gt
from calls import arrays, assert_same, every_call
from gi.repository import GLib, Gtensor
from support import leaks_ignored

def in_background():
    context = GLib.MainContext()  # parent and child would steal each other's wake-ups from one
    context.push_thread_default()
    call, done = Gtensor.Call.new("tensor_copy"), []
    call.add_object(gt.zeros(1 << 20))
    with leaks_ignored():
        call.run_async(None, lambda *_: done.append(True), None)
    while not done:
        context.iteration(True)
    return call.get_result(0)

gt.set_num_threads(3)
calls = [*every_call("cpu", 32).values(), in_background]
expected = [arrays(call()) for call in calls]
child = os.fork()
signal.alarm(60)
for call, wanted in zip(calls, expected):
    assert_same(call(), wanted)
if child == 0:
    os._exit(0)
print(os.waitpid(child, 0)[1])
"""


def test_parent_and_child_both_work_after_a_fork():
    assert run_python(FORK) == "0"


AT_EXIT = {
    "exports": """
array, capsule = gt.zeros(9).numpy(), tensor.__dlpack__(max_version=(1, 0))
through = np.from_dlpack(gt.asarray(np.from_dlpack(gt.asarray(np.zeros(9)))))
cycle = [gt.asarray(tensor), gt.asarray(bytearray(9)).__dlpack__(), gt.voxelize(tensor[:, :3], 1)]
cycle.append(cycle)
""",
    "torch": """
import torch
theirs, ours = torch.from_dlpack(tensor), gt.asarray(torch.zeros(9, device=str(tensor.device)))
both = torch.from_dlpack(gt.asarray(np.zeros(9))), gt.asarray(theirs)
""",
    "busy threads": """
import threading
def work():
    while True:
        gt.pull(tensor, np.zeros((9999, 2)), order=3)
        started.release()
started = threading.Semaphore(0)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
for _ in range(9):
    started.acquire()
""",
    "queued calls": """
for _ in range(20):
    call = gt._library.Gtensor.Call.new("resampler_resize")
    call.add_object(gt._library.Gtensor.Resampler())
    call.add_object(gt.asarray(np.zeros((9, 9)), device=tensor.device))
    call.add_numbers([999, 999])
    call.add_object(None)
    call.run_async(None, None, None)
""",
}


@pytest.mark.parametrize("case", AT_EXIT)
def test_the_interpreter_exits_cleanly(device, case):
    if case == "torch" and not importlib.util.find_spec("torch"):
        pytest.skip("needs torch")
    start = f"import numpy as np, gtensor as gt\ntensor = gt.zeros((99, 99), device='{device}')"
    assert run_python(start + AT_EXIT[case] + "print('done')") == "done"


def test_background_calls_outlive_their_callers_streams(device):
    if device == "cpu":
        pytest.skip("the CPU has no streams")
    streams = pytest.importorskip("cupy").cuda.runtime
    gpu, voxels = gt.device(device), gt.voxelize(gt.asarray([[0.2], [3.0]], device=device), 1)

    for _ in range(3):
        stream, done = streams.streamCreate(), []
        call = Gtensor.Call.new("voxels_compute_centers")
        call.add_object(voxels)
        with gpu.on_stream(stream):
            call.run_async(
                None, lambda call, result, done=done: done.append(call.run_finish(result))
            )
        while not done:
            GLib.MainContext.default().iteration(True)
        streams.streamDestroy(stream)
        assert call.get_result(0).tolist() == [[0.5], [3.5]]

import pytest
from support import SANITIZED, run_python, thread_count

import gtensor as gt


def test_devices_are_found_by_name(device):
    assert gt.devices()[0] == "cpu"
    assert gt.device(device) in gt.devices()
    assert str(gt.device(device)) == device
    assert gt.device(device).get_description()


def test_thread_count_is_checked():
    with thread_count(3):
        with pytest.raises(ValueError, match="not 0"):
            gt.set_num_threads(0)
        assert gt.get_num_threads() == 3


def test_import_leaves_cuda_and_numpy_alone():
    code = """
import sys, gtensor
print("numpy" in sys.modules, "gtensor-1-cuda" in open("/proc/self/maps").read())
"""
    assert run_python(code) == "False False"


@pytest.mark.skipif(SANITIZED, reason="that build has one instruction set")
def test_instruction_set_can_be_limited():
    code = "import gtensor; print(gtensor.device('cpu').get_description())"
    assert run_python(code, GTENSOR_ISA="baseline").endswith("baseline")


def test_a_thread_without_a_cuda_context_is_left_without(device):
    """Otherwise, work on another GPU would end by starting a context on the first."""
    if device == "cpu":
        pytest.skip("the CPU has no contexts")
    code = f"""
import ctypes, gtensor as gt
total = gt.count_nonzero(gt.zeros(5, device="{device}") == 0)
context = ctypes.c_void_p(1)
print(total, ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)), context.value)
"""
    assert run_python(code) == "5 0 None"


def test_a_forked_child_works_or_says_why_not(device):
    code = f"""
import os, gtensor as gt
t = gt.zeros(1 << 22, device="{device}")
if os.fork() == 0:
    try:
        print(t.astype("int8").numpy().sum(), flush=True)
    except OSError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    printed = run_python(code)
    assert printed == "0" if device == "cpu" else "spawn the process" in printed

"""What many test files need: dtypes, awkward layouts, guarded outputs, threads and processes."""

import contextlib
import ctypes
import os
import pathlib
import subprocess
import sys

import numpy as np
from gi.repository import Gio

import gtensor as gt

INTEGER_DTYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOAT_DTYPES = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGER_DTYPES, *FLOAT_DTYPES]
LAYOUTS = ["contiguous", "fortran", "reversed", "gapped", "offset"]

BEFORE_START = -(2**62)

TESTS = pathlib.Path(__file__).parent
SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")

# The hooks in gtensor-debug-private.h.
debug = ctypes.CDLL(gt._exchange.__file__)


@contextlib.contextmanager
def leaks_ignored():
    """Hides from the leak check what this thread allocates meanwhile."""
    hooks = ctypes.CDLL(None)
    getattr(hooks, "__lsan_disable", int)()
    try:
        yield
    finally:
        getattr(hooks, "__lsan_enable", int)()


@contextlib.contextmanager
def thread_count(count):
    """Gives the CPU this many threads meanwhile."""
    before = gt.get_num_threads()
    gt.set_num_threads(count)
    try:
        yield
    finally:
        gt.set_num_threads(before)


@contextlib.contextmanager
def current_cancellable():
    """A new cancellable, which this thread's calls obey meanwhile."""
    cancellable = Gio.Cancellable()
    cancellable.push_current()
    try:
        yield cancellable
    finally:
        cancellable.pop_current()


def python_process(code, under=(), timeout=120, cwd=None, **environment):
    """Runs code, which can import the modules in this folder, in a new interpreter."""
    return subprocess.run(
        [*under, sys.executable, "-c", f"import sys; sys.path.append({str(TESTS)!r})\n{code}"],
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def run_python(code, **options):
    """What the code prints. It must succeed."""
    finished = python_process(code, **options)
    assert finished.returncode == 0, finished.stderr[-6000:]
    return finished.stdout.strip()


def dlpack_address(capsule):
    """The data pointer within an unversioned DLPack capsule, which can be read or changed."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    managed = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    return ctypes.c_void_p.from_address(managed)


def random_array(rng, shape, dtype):
    """Values over the whole range of an integer dtype, or normally distributed floats."""
    if dtype == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype in FLOAT_DTYPES:
        return rng.standard_normal(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def on_device(array, device, layout="contiguous"):
    """A copy of `array` on `device` whose strides are of the kind that `layout` names."""
    array = np.asarray(array)
    if layout == "fortran":
        view = gt.zeros(array.shape[::-1], array.dtype, device).transpose()
    elif layout == "offset":
        view = gt.zeros(array.size + 1, array.dtype, device).slice(0, 1, array.size + 1, 1)
        view = view.reshape(array.shape)
    else:
        spread = 2 if layout == "gapped" else 1
        view = gt.zeros([spread * length for length in array.shape], array.dtype, device)
        for axis, length in enumerate(view.shape):
            if layout == "reversed":
                view = view.slice(axis, -1, BEFORE_START, -1)
            else:
                view = view.slice(axis, 0, length, spread)
    view.assign(gt.asarray(array))
    return view


@contextlib.contextmanager
def guarded_output(shape, dtype, device):
    """A poisoned contiguous tensor, and a check that nothing next to it is written."""
    size, guard = int(np.prod(shape, dtype=np.int64)), 67
    poison = np.full((size + 2 * guard) * np.dtype(dtype).itemsize, 0xA5, np.uint8)
    whole = gt.asarray(poison.view(dtype)).copy().to(device)
    yield whole.slice(0, guard, guard + size, 1).reshape(shape)
    after = whole.numpy()
    assert (np.concatenate([after[:guard], after[guard + size :]]).view(np.uint8) == 0xA5).all()

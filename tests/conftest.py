import ctypes
import gc
import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from support import SANITIZED

import gtensor as gt

# Under the sanitizers these take minutes, and reach no C code that the others do not.
if SANITIZED:
    collect_ignore_glob = [
        "test_dask*",
        "test_examples*",
        "test_manual*",
        "test_package*",
        "test_sparse_convolution*",
        "test_torch*",
    ]


def pytest_addoption(parser):
    parser.addoption("--device", help="test on this device only, and fail if it is missing")
    parser.addoption("--large", action="store_true", help="also test beyond 2^31 elements")
    parser.addoption("--part", default="1/1", help="K/N: every Nth case of each test, from the Kth")


def part_of(config):
    return tuple(map(int, config.getoption("part").split("/")))


def pytest_configure(config):
    settings.register_profile(
        "seeded",
        max_examples=100 // part_of(config)[1] or 1,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("device")
        devices = [gt.device(chosen)] if chosen else gt.devices()
        metafunc.parametrize("device", [device.name for device in devices])


def is_wanted(config, item):
    if config.getoption("device") and "device" not in item.fixturenames:
        return False
    return config.getoption("large") or not item.get_closest_marker("large")


def pytest_collection_modifyitems(config, items):
    part, parts = part_of(config)
    wanted = (item for item in items if is_wanted(config, item))
    tests = [list(cases) for _, cases in itertools.groupby(wanted, lambda item: item.function)]
    items[:] = [case for cases in tests for case in cases[(part - 1) % len(cases) :: parts]]


def pytest_runtest_setup(item):
    if SANITIZED and item.get_closest_marker("unsanitized"):
        pytest.skip("slow under the sanitizers")

    in_parallel = hasattr(item.config, "workerinput")
    if in_parallel and item.get_closest_marker("alone") and item.callspec.params["device"] != "cpu":
        pytest.skip("needs the GPU to itself, as in scripts/test-gpu")


@pytest.fixture(scope="session", autouse=True)
def leak_check():
    """A check at exit comes too late to fail a worker of a parallel run."""
    yield
    if SANITIZED:
        gc.collect()
        assert ctypes.CDLL(None).__lsan_do_recoverable_leak_check() == 0, "memory has leaked"


@pytest.fixture
def rng():
    return np.random.default_rng(0)

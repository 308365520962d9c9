import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import gtensor as gt

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", help="test on this device only, and fail if it is missing")


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("device")
        devices = [gt.device(chosen)] if chosen else gt.devices()
        metafunc.parametrize("device", [device.name for device in devices])


def pytest_collection_modifyitems(config, items):
    if config.getoption("device"):
        items[:] = [item for item in items if "device" in item.fixturenames]


@pytest.fixture
def rng():
    return np.random.default_rng(0)

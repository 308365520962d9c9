"""A pytest plugin under which SciPy's own tests call `gtensor.ndimage`."""

import pytest
import scipy.ndimage

from gtensor import ndimage


@pytest.fixture(autouse=True)
def _in_scipys_place(monkeypatch):
    for name in ndimage.__all__:
        monkeypatch.setattr(scipy.ndimage, name, getattr(ndimage, name))

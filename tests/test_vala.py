"""The Vala example, compiled against the generated binding."""

import os
import pathlib
import subprocess

import numpy as np
import pytest

import gtensor as gt

EXAMPLE = pathlib.Path(os.environ.get("GTENSOR_BUILD_DIR", "build")) / "examples/vala/resample"


@pytest.mark.skipif(not EXAMPLE.exists(), reason="needs valac")
def test_example_resamples_as_python_does(tmp_path, rng):
    image = gt.Image(rng.random((6, 7, 8), np.float32))
    image.save(tmp_path / "in.nii")
    subprocess.run([EXAMPLE, tmp_path / "in.nii", tmp_path / "out.nii", "0.5"], check=True)
    expected = image.resample(spacing=0.5, order=3)
    np.testing.assert_allclose(gt.load_image(tmp_path / "out.nii"), expected, atol=1e-5)

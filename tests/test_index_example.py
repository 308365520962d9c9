import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import gtensor as gt

EXAMPLE = Path(__file__).parents[1] / "examples" / "stretch_tissue.py"
MRI = Path("/usr/share/mricron/templates/ch2.nii.gz")


@pytest.mark.skipif(not MRI.exists(), reason="needs the package mricron-data")
def test_the_example_changes_only_the_bright_voxels(device, tmp_path, monkeypatch, capsys):
    output = tmp_path / "stretched.nii"
    monkeypatch.setattr(sys, "argv", ["", str(MRI), str(output), "--device", device])
    runpy.run_path(str(EXAMPLE))

    expected = gt.load_image(MRI).tensor.numpy().copy()
    bright = expected > 90
    voxels = expected[bright].astype(float)
    expected[bright] = np.floor((voxels - voxels.min()) * 255 / np.ptp(voxels) + 0.5)
    assert np.array_equal(gt.load_image(output).tensor, expected)
    assert f"{bright.sum()} voxels" in capsys.readouterr().out

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gtensor as gt

TEMPLATES = Path("/usr/share/mricron/templates")
EXAMPLE = Path(__file__).parent.parent / "examples" / "register.py"


@pytest.mark.skipif(not TEMPLATES.is_dir(), reason="mricron-data is not installed")
def test_a_known_motion_between_two_scans_is_found(tmp_path, device):
    pytest.importorskip("torch")
    motion = np.array([[1.1, 0.2, 0, 9], [-0.2, 1, 0.1, -14], [0, -0.1, 0.9, 6], [0, 0, 0, 1]])
    scan = gt.load_image(TEMPLATES / "ch2better.nii.gz").resample(spacing=1.5)
    gt.Image(scan.tensor, motion @ scan.affine).save(tmp_path / "moved.nii")

    fixed = TEMPLATES / "ch2bet.nii.gz"
    command = [sys.executable, EXAMPLE, fixed, "moved.nii", "out.nii", "--device", device]
    alone = {**os.environ, "OMP_NUM_THREADS": "1"}  # many short parallel loops crawl on busy cores
    printed = subprocess.check_output(command, cwd=tmp_path, env=alone, text=True)
    found = np.array(re.findall(r"-?[\d.]+", printed.partition("[")[2]), float)

    points = np.c_[50 * np.r_[np.eye(3), -np.eye(3)], np.ones(6)]
    assert np.abs(points @ (found.reshape(4, 4) - motion).T).max() < 1.5  # millimetres
    assert gt.load_image(tmp_path / "out.nii").shape == gt.load_image(fixed).shape

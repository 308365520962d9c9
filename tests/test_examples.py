"""The programs in examples/, but for those of test_gtk.py and test_sparse_convolution.py."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import reference
from PIL import Image
from programs import BUILD, ROOT, TEMPLATES
from scipy import ndimage

import gtensor as gt

EXAMPLES = ROOT / "examples"
VALA = BUILD / "examples/vala/resample"

# The program, and where it is to write.
ROTATE = {
    "python": [sys.executable, EXAMPLES / "rotate.py", "."],
    "gjs": ["gjs", "-m", EXAMPLES / "rotate.js", "rotated.nii.gz"],
    "c": [BUILD / "examples/rotate", "rotated.nii.gz"],
}

needs_scans = pytest.mark.skipif(not TEMPLATES.is_dir(), reason="needs the package mricron-data")


@pytest.mark.parametrize("language", ROTATE)
def test_rotate_turns_and_enlarges(tmp_path, rng, language):
    *program, output = ROTATE[language]
    command = [*program, "in.nii", output]
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    volume, affine = rng.random((20, 24, 16), np.float32), np.diag([-2, 1.5, 3, 1])
    nibabel.save(nibabel.Nifti1Image(volume, affine), tmp_path / "in.nii")
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    result = nibabel.load(tmp_path / "rotated.nii.gz")
    assert result.shape == (30, 36, 24)
    centre = affine[:3, :3] @ [9.5, 11.5, 7.5]
    turn = nibabel.eulerangles.euler2mat(z=np.radians(20))
    points = (
        (reference.affine_grid(result.affine, result.shape) - centre) @ turn.T + centre
    ) / np.diag(affine)[:3]
    expected = ndimage.map_coordinates(volume, np.moveaxis(points, -1, 0), order=3, mode="reflect")
    expected[~reference.inside(points, volume.shape, "edges")] = 0
    np.testing.assert_allclose(result.get_fdata(), expected, atol=1e-4)

    if language == "python":
        assert Image.open(tmp_path / "before-after.png").size == (20 + 8 + 30, 36)


@needs_scans
def test_stretch_tissue_changes_only_the_bright_voxels(device, tmp_path, monkeypatch, capsys):
    scan, output = TEMPLATES / "ch2.nii.gz", tmp_path / "stretched.nii"
    monkeypatch.setattr(sys, "argv", ["", str(scan), str(output), "--device", device])
    runpy.run_path(str(EXAMPLES / "stretch_tissue.py"))

    expected = gt.load_image(scan).tensor.numpy().copy()
    bright = expected > 90
    voxels = expected[bright].astype(float)
    expected[bright] = np.floor((voxels - voxels.min()) * 255 / np.ptp(voxels) + 0.5)
    assert np.array_equal(gt.load_image(output).tensor, expected)
    assert f"{bright.sum()} voxels" in capsys.readouterr().out


@needs_scans
def test_register_finds_a_known_motion(tmp_path, device):
    pytest.importorskip("torch")
    motion = np.array([[1.1, 0.2, 0, 9], [-0.2, 1, 0.1, -14], [0, -0.1, 0.9, 6], [0, 0, 0, 1]])
    scan = gt.load_image(TEMPLATES / "ch2better.nii.gz").resample(spacing=1.5)
    gt.Image(scan.tensor, motion @ scan.affine).save(tmp_path / "moved.nii")

    fixed = TEMPLATES / "ch2bet.nii.gz"
    command = [sys.executable, EXAMPLES / "register.py", fixed, "moved.nii", "out.nii"]
    command += ["--device", device]
    alone = {**os.environ, "OMP_NUM_THREADS": "1"}  # many short parallel loops crawl on busy cores
    printed = subprocess.check_output(command, cwd=tmp_path, env=alone, text=True)
    found = np.array(re.findall(r"-?[\d.]+", printed.partition("[")[2]), float)

    points = np.c_[50 * np.r_[np.eye(3), -np.eye(3)], np.ones(6)]
    assert np.abs(points @ (found.reshape(4, 4) - motion).T).max() < 1.5  # millimetres
    assert gt.load_image(tmp_path / "out.nii").shape == gt.load_image(fixed).shape


@pytest.mark.skipif(not VALA.exists(), reason="needs valac")
def test_vala_resamples_as_python_does(tmp_path, rng):
    image = gt.Image(rng.random((6, 7, 8), np.float32))
    image.save(tmp_path / "in.nii")
    subprocess.run([VALA, tmp_path / "in.nii", tmp_path / "out.nii", "0.5"], check=True)
    expected = image.resample(spacing=0.5, order=3)
    np.testing.assert_allclose(gt.load_image(tmp_path / "out.nii"), expected, atol=1e-5)

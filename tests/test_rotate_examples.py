"""The same job from Python, GJS and C."""

import os
import pathlib
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import reference
from PIL import Image
from scipy import ndimage

EXAMPLES = pathlib.Path(__file__).parent.parent / "examples"
COMMANDS = {
    "python": lambda folder: [sys.executable, EXAMPLES / "rotate.py", folder / "in.nii", folder],
    "gjs": lambda folder: [
        "gjs",
        "-m",
        EXAMPLES / "rotate.js",
        folder / "in.nii",
        folder / "rotated.nii.gz",
    ],
    "c": lambda folder: [
        pathlib.Path(os.environ.get("GTENSOR_BUILD_DIR", "build"), "examples", "rotate"),
        folder / "in.nii",
        folder / "rotated.nii.gz",
    ],
}


@pytest.mark.parametrize("language", COMMANDS)
def test_the_example_rotates_and_enlarges(tmp_path, rng, language):
    command = COMMANDS[language](tmp_path)
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    volume, affine = rng.random((20, 24, 16), np.float32), np.diag([-2, 1.5, 3, 1])
    nibabel.save(nibabel.Nifti1Image(volume, affine), tmp_path / "in.nii")
    subprocess.run(command, check=True, capture_output=True)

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

"""Opens real windows on a private X server: the scripts in tests/gtk, and the examples."""

import os
import subprocess
import sys

import numpy as np
import pytest
from programs import HAS_DESKTOP, ROOT, private_desktop

import gtensor as gt

SCRIPTS = sorted((ROOT / "tests" / "gtk").glob("test-*.js"))

pytestmark = pytest.mark.skipif(not HAS_DESKTOP, reason="needs GtensorGtk, gjs, Xvfb and xdotool")


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with private_desktop(tmp_path_factory.mktemp("home")) as settings:
        yield os.environ | settings


def run(desktop, *command):
    return subprocess.run(command, env=desktop, capture_output=True, text=True, timeout=300)


def run_viewer(desktop, *arguments):
    return run(desktop, "gjs", "-m", ROOT / "examples/viewer/main.js", *arguments)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(desktop, script):
    finished = run(desktop, "gjs", "-m", script)
    assert finished.returncode == 0, finished.stderr
    assert "JS ERROR" not in finished.stderr
    assert "Unhandled promise" not in finished.stderr


def test_screenshot_shows_the_image(desktop, tmp_path):
    colour = np.array([200, 30, 120], np.uint8)
    gt.Image(np.tile(colour, (40, 40, 1))).save(tmp_path / "plain.png")
    finished = run_viewer(desktop, tmp_path / "plain.png", "--screenshot", tmp_path / "out.png")
    assert finished.returncode == 0, finished.stderr
    pixels = gt.load_image(tmp_path / "out.png").tensor.numpy()[..., :3]
    assert (pixels == colour).all(axis=-1).mean() > 0.3


def test_screenshot_of_a_bad_file_fails(desktop, tmp_path):
    finished = run_viewer(desktop, tmp_path / "lost.nii", "--screenshot", tmp_path / "out.png")
    assert finished.returncode == 1
    assert "lost.nii" in finished.stderr


def test_python_example_opens_its_window(desktop):
    command = [sys.executable, ROOT / "examples/gtk/ripples.py"]
    with subprocess.Popen(command, env=desktop, stderr=subprocess.PIPE, text=True) as example:
        try:
            found = run(
                desktop, "xdotool", "search", "--sync", "--onlyvisible", "--name", "Ripples"
            )
            assert found.returncode == 0
            assert example.poll() is None
        finally:
            example.terminate()
        assert "Traceback" not in example.stderr.read()

"""Opens real windows on a private X server: the scripts in tests/gtk, and the examples."""

import os
import pathlib
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gtensor as gt

ROOT = pathlib.Path(__file__).parent.parent
BUILD = pathlib.Path(os.environ.get("GTENSOR_BUILD_DIR", ROOT / "build"))
SCRIPTS = sorted((ROOT / "tests" / "gtk").glob("test-*.js"))

pytestmark = pytest.mark.skipif(
    not (BUILD / "gtensor/gtk/GtensorGtk-1.0.typelib").exists()
    or not all(map(shutil.which, ["gjs", "Xvfb", "xdotool"])),
    reason="needs GtensorGtk, gjs, Xvfb and xdotool",
)


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """The environment of programs that are to use the server, and nothing of the user's session."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        home = str(tmp_path_factory.mktemp("home"))
        yield os.environ | {
            "DISPLAY": ":" + server.stdout.readline().strip(),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "G_DEBUG": "fatal-criticals",
            "GDK_BACKEND": "x11",
            "GDK_SCALE": "1",
            "GSETTINGS_BACKEND": "memory",
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "none",
            "XDG_CONFIG_HOME": home,
            "XDG_DATA_HOME": home,
        }
        server.terminate()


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

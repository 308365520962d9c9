"""Runs each script in tests/gjs, which throws if a check fails."""

import pathlib
import shutil
import subprocess

import pytest

SCRIPTS = sorted((pathlib.Path(__file__).parent / "gjs").glob("test-*.js"))


@pytest.mark.skipif(not shutil.which("gjs"), reason="needs gjs")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(script):
    finished = subprocess.run(["gjs", "-m", script], capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr

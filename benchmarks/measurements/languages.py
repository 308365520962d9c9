"""What each language costs: on tiny calls, on a usual job, and to load.

The programs in `programs/` do the same. Given a device, they print the microseconds that each tiny
call takes; given two files, they resample one into the other.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..cases._arrays import BRAIN, BUILD, COMMAND
from ..harness import Stopwatch
from ..markdown import milliseconds
from ..results import Table

HERE = Path(__file__).parent

PROGRAMS: dict[str, list[Any]] = {
    "C": [BUILD / "benchmarks" / "calls"],
    "Python": [sys.executable, HERE / "programs" / "calls.py"],
    "GJS": ["gjs", "-m", HERE / "programs" / "calls.js"],
    "The command": [COMMAND, "resample", "--spacing=0.7", "--order=3"],
}
TINY_CALLS = ["compare (µs)", "take (µs)", "pull (µs)"]

IMPORT = (
    "import time; start = time.perf_counter(); import gtensor; print(time.perf_counter() - start)"
)


def output(*command: Any) -> str:
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has bytecode
    return subprocess.check_output(command, env=environment, text=True)


def whole_job(stopwatch: Stopwatch, command: list[Any]) -> str:
    if not BRAIN.exists() or stopwatch.device != "cpu":
        return ""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "finer.nii.gz"
        return milliseconds(stopwatch.time(lambda: output(*command, BRAIN, target), 1)[0])


def measure(stopwatch: Stopwatch) -> Iterator[Table]:
    rows = [["Language", *TINY_CALLS, "An MRI to 0.7 mm, cubic, whole process (ms)"]]
    for language, command in PROGRAMS.items():
        if not shutil.which(command[0]):
            continue
        if language == "The command":
            rows.append([language, "", "", "", whole_job(stopwatch, [*command, "--device=cpu"])])
        else:
            calls = output(*command, stopwatch.device).split()
            rows.append([language, *calls, whole_job(stopwatch, command)])

    if not any(row[-1] for row in rows[1:]):
        rows = [row[:-1] for row in rows if row[1]]
    yield Table("Calls on a few elements, queued one after another", rows)

    if stopwatch.device == "cpu":
        seconds = min(float(output(sys.executable, "-c", IMPORT)) for _ in range(3))
        yield Table(
            "Loading", [["", "ms", "Limit"], ["`import gtensor`", milliseconds(seconds), "100"]]
        )

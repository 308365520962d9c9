"""The main table's cases on more and more cores, and with AVX2 in place of AVX-512."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gtensor as gt

from ..harness import CASES, Case, Stopwatch
from ..markdown import milliseconds, times
from ..results import Table, load


def thread_counts(most: int) -> list[int]:
    return [*(2**power for power in range((most - 1).bit_length())), most]


def on_each_count(case: Case, stopwatch: Stopwatch) -> list[float]:
    job, most, seconds = case.set_up("cpu"), gt.get_num_threads(), []
    for count in thread_counts(most):
        gt.set_num_threads(count)
        seconds.append(stopwatch.time(job.run)[0])
    return seconds


def with_avx2(cases: list[Case], stopwatch: Stopwatch) -> dict[str, float]:
    """The instruction set is chosen once in a process."""
    pattern = "|".join(f"^{re.escape(case.name)}$" for case in cases)
    with tempfile.NamedTemporaryFile() as file:
        options = ["--device=cpu", "--no-peers", f"--seconds={stopwatch.seconds}"]
        subprocess.run(
            [sys.executable, "-m", "benchmarks", pattern, *options, f"--save={file.name}"],
            env=os.environ | {"GTENSOR_ISA": "avx2"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return {timing.name: timing.ours for timing in load(Path(file.name))[0].timings}


def measure(stopwatch: Stopwatch) -> Iterator[Table]:
    if stopwatch.device != "cpu":
        return

    cases = [case for case in CASES.values() if case.targets.keys() == {"cpu", "cuda"}]
    cases = [case for case in cases if not case.name.startswith("torch.")]
    has_avx512 = "avx512" in gt.device("cpu").get_description()
    avx2 = with_avx2(cases, stopwatch) if has_avx512 else {}

    counts = thread_counts(gt.get_num_threads())
    rows = [["Case", *map(str, counts), "Gain", *["AVX2", "AVX-512 gains"] * has_avx512]]
    for case in cases:
        seconds = on_each_count(case, stopwatch)
        rows.append([case.name, *map(milliseconds, seconds), times(seconds[0] / seconds[-1])])
        if has_avx512:
            rows[-1] += [milliseconds(avx2[case.name]), times(avx2[case.name] / seconds[-1])]
    yield Table("Milliseconds by the number of threads", rows)

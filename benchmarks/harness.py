"""Times gtensor and its installed peers on one job, and checks that they agree."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import gtensor as gt

Run = Callable[[], Any]

FEWEST_RUNS, MOST_RUNS = 3, 2000


@dataclass
class Peer:
    """Another library's way to do the job.

    `result` turns what `run` returns into what gtensor returns, outside the timing.
    """

    run: Run
    result: Callable[[Any], Any] = lambda result: result


@dataclass
class Job:
    """What a case sets up.

    Each peer is a function that imports its library and prepares its inputs; one that raises
    ImportError is left out. `traffic` is the fewest bytes that must be read and written. Results
    agree if no more than `outliers` of their elements differ by over `tolerance` times the largest
    magnitude; `compared` picks the part that the peers define alike.
    """

    run: Run
    peers: dict[str, Callable[[], Peer]]
    traffic: int
    tolerance: float = 0.0
    outliers: float = 0.0
    compared: Callable[[Any], Any] = lambda result: result


@dataclass
class Case:
    name: str
    set_up: Callable[[str], Job]
    targets: dict[str, float]


@dataclass
class Timing:
    """Times are in seconds."""

    ours: float
    floor: float
    peers: dict[str, float] = field(default_factory=dict)
    disagree: list[str] = field(default_factory=list)


CASES: list[Case] = []


def case(name: str, **targets: float) -> Callable[[Callable[[str], Job]], Callable[[str], Job]]:
    """Registers a function from a device name to a job, with target ratios for `cpu`, `cuda`."""

    def register(set_up: Callable[[str], Job]) -> Callable[[str], Job]:
        CASES.append(Case(name, set_up, targets))
        return set_up

    return register


def to_numpy(result: Any) -> list[np.ndarray[Any, Any]]:
    parts = result if isinstance(result, tuple) else (result,)
    return [gt.asarray(part).numpy() for part in parts]


def agree(job: Job, ours: Any, theirs: Any) -> bool:
    for a, b in zip(to_numpy(ours), to_numpy(theirs), strict=True):
        if a.shape != b.shape:
            return False
        a, b = job.compared(a), job.compared(b)
        if job.tolerance:
            differs = ~(np.abs(a.astype(np.float32) - b) <= job.tolerance * np.abs(b).max())
        else:
            differs = a != b
        if np.count_nonzero(differs) > job.outliers * differs.size:
            return False
    return True


class Stopwatch:
    """Wall-clock medians on one device, with each result allocated, awaited and dropped."""

    def __init__(self, device: str, seconds: float) -> None:
        self.seconds = seconds
        self.wait = gt.device(device).synchronize if device != "cpu" else lambda: None

        block = gt.zeros(1 << 28 if device == "cpu" else 1 << 30, "uint8", device)
        self.copy_rate = 2 * block.size / self.time(block.copy)[0]

    def time(self, run: Run) -> tuple[float, Any]:
        """The median time, and the result of the first of two runs that are not timed."""
        result = run()
        run()  # the first result is kept, so this one is the first whose memory gets reused
        self.wait()

        times: list[float] = []
        while len(times) < FEWEST_RUNS or (sum(times) < self.seconds and len(times) < MOST_RUNS):
            start = time.perf_counter()
            run()
            self.wait()
            times.append(time.perf_counter() - start)
        return statistics.median(times), result

    def measure(self, job: Job, with_peers: bool) -> Timing:
        seconds, ours = self.time(job.run)
        timing = Timing(seconds, job.traffic / self.copy_rate)

        for name, prepare in job.peers.items() if with_peers else ():
            try:
                peer = prepare()
            except ImportError:
                continue
            timing.peers[name], theirs = self.time(peer.run)
            if not agree(job, ours, peer.result(theirs)):
                timing.disagree.append(name)
        return timing

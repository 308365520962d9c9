"""Times gtensor and its installed peers on one job, and checks that they agree."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import gtensor as gt

from .results import Timing

Run = Callable[[], Any]

FEWEST_RUNS, MOST_RUNS = 3, 2000
# A contender whose runs have taken this many times its allowance is not run again.
PATIENCE = 4
# Seconds beside which warming up is nothing. On a GPU they might all go to compiling.
SLOW_PEER = 1
# Results are compared at about this many elements, evenly spread.
COMPARED_ELEMENTS = 300_007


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
    magnitude; `compared` picks the part that the peers define alike. `work` is in any unit that the
    case shares with its neighbour, such as samples; by default it is `traffic`. `result` is as a
    peer's.
    """

    run: Run
    peers: dict[str, Callable[[], Peer]]
    traffic: int
    tolerance: float = 0.0
    outliers: float = 0.0
    compared: Callable[[Any], Any] = lambda result: result
    work: float = 0
    result: Callable[[Any], Any] = lambda result: result


SetUp = Callable[[str], Job]


@dataclass
class Case:
    name: str
    set_up: SetUp
    targets: dict[str, float] = field(default_factory=dict)
    suite: str = "table"
    neighbour: str | None = None
    only: str | None = None


CASES: dict[str, Case] = {}


def case(name: str, only: str | None = None, **targets: float) -> Callable[[SetUp], SetUp]:
    """Registers a function from a device name to a job, as a row of the main table.

    Targets are ratios to the fastest peer, for `cpu` and `cuda`. `only` names the one device on
    which the case runs.
    """
    return lambda set_up: add(Case(name, set_up, targets, only=only))


def sweep(
    name: str, neighbour: str | None = None, only: str | None = None
) -> Callable[[SetUp], SetUp]:
    """Registers a case of the sweep, which differs in one way from the tuned case `neighbour`."""
    return lambda set_up: add(Case(name, set_up, {}, "sweep", neighbour, only))


def add(new: Case) -> SetUp:
    CASES[new.name] = new
    return new.set_up


def to_numpy(result: Any) -> list[np.ndarray[Any, Any]]:
    parts = result if isinstance(result, tuple) else (result,)
    return [gt.asarray(part).numpy() for part in parts]


def spread(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    if array.size <= COMPARED_ELEMENTS:
        return array
    return array.flat[np.linspace(0, array.size - 1, COMPARED_ELEMENTS, dtype=np.int64)]


def agree(job: Job, ours: Any, theirs: Any) -> bool:
    for a, b in zip(to_numpy(ours), to_numpy(theirs), strict=True):
        if a.shape != b.shape:
            return False
        a, b = spread(job.compared(a)), spread(job.compared(b))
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
        self.device = device
        self.seconds = seconds
        self.wait = gt.device(device).synchronize if device != "cpu" else lambda: None

        block = gt.zeros(1 << 28 if device == "cpu" else 1 << 30, "uint8", device)
        block[:] = 1  # untouched pages would all be the same cached page of zeros
        self.copy_rate = 2 * block.size / self.time(block.copy, max(seconds, 0.2))[0]

    def time(self, run: Run, seconds: float = 0, once_above: float = math.inf) -> tuple[float, Any]:
        """The median time, and a result. A first run pays for imports, compiling and new memory."""
        seconds = seconds or self.seconds
        start = time.perf_counter()
        result = run()
        self.wait()
        if (first := time.perf_counter() - start) > once_above:
            return first, result

        times, total = [], 0.0
        while len(times) < MOST_RUNS and total < seconds * (
            PATIENCE if len(times) < FEWEST_RUNS else 1
        ):
            start = time.perf_counter()
            result = None
            result = run()
            self.wait()
            times.append(time.perf_counter() - start)
            total += times[-1]
        return statistics.median_low(times), result

    def measure(self, case: Case, with_peers: bool) -> Timing:
        job = case.set_up(self.device)
        seconds, ours = self.time(job.run)
        timing = Timing(
            case.name,
            case.suite,
            seconds,
            floor=job.traffic / self.copy_rate,
            work=job.work or job.traffic,
            target=case.targets.get(self.device),
            neighbour=case.neighbour,
        )

        once_above = SLOW_PEER if self.device == "cpu" else math.inf
        for name, prepare in job.peers.items() if with_peers else ():
            try:
                peer = prepare()
            except ImportError:
                continue
            timing.peers[name], theirs = self.time(peer.run, once_above=once_above)
            if not agree(job, job.result(ours), peer.result(theirs)):
                timing.disagree.append(name)
        return timing

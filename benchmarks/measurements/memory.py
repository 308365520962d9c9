"""Memory beyond inputs and result, beside the limits that gtensor promises."""

from __future__ import annotations

import multiprocessing
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gtensor as gt

from ..harness import Stopwatch
from ..results import Table

SHAPE = (181, 217, 181)
OBLIQUE = [[0.9, -0.3, 0.2, 20], [0.3, 0.9, -0.2, 0], [-0.1, 0.3, 0.9, -10]]
KEYS = 1_000_000


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def extra_volumes(operator: str, order: int) -> float:
    """Runs in a new process, where no freed memory is waiting to be reused."""
    image = np.ones(SHAPE, np.float32)
    where = np.ones((*SHAPE, 3), np.float32) if operator == "pull" else OBLIQUE

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    result = getattr(gt, operator)(image, where, order=order)
    return (resident_bytes("VmHWM") - before - 4 * result.size) / image.nbytes


def bytes_per_key() -> float:
    rows = np.random.default_rng(0).integers(0, 1000, (KEYS, 3), np.int32)
    before = gt.device("cpu").live_bytes
    built = gt.CoordinateMap.from_coordinates(rows)
    built.find(rows)
    return (gt.device("cpu").live_bytes - before) / len(built)


def measure(stopwatch: Stopwatch) -> Iterator[Table]:
    if stopwatch.device != "cpu":
        return

    rows = [["Call", "Measured", "Limit"]]
    calls = [(operator, order) for operator in ["pull", "warp_affine"] for order in [0, 1, 3, 5]]
    with multiprocessing.get_context("spawn").Pool(maxtasksperchild=1) as pool:
        for (name, order), extra in zip(calls, pool.starmap(extra_volumes, calls, 1), strict=True):
            limit = "one volume with its margin" if order > 1 else "nothing image-sized"
            rows.append([f"`{name}`, order {order}", f"{max(extra, 0):.2f} volumes", limit])
    rows.append(["A map of 1 M 3-D int32 keys", f"{bytes_per_key():.1f} bytes a key", "32"])
    yield Table("Peak memory beyond inputs and result, for a volume of 28 MB", rows)

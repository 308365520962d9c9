"""Moving tensors between ordinary host memory and a GPU."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Run, Stopwatch
from ..results import Table

SIZES = {"64 KB": 1 << 16, "4 MB": 1 << 22, "32 MB": 1 << 25, "256 MB": 1 << 28}


def contenders(array: Any) -> Iterator[tuple[str, Run, Run]]:
    """Each library's name, upload and download."""
    host = gt.asarray(array)
    ours = host.to("cuda")
    yield "gtensor", lambda: host.to("cuda"), lambda: ours.to("cpu")

    with contextlib.suppress(ImportError):
        import torch

        yield "PyTorch", torch.from_numpy(array).cuda, torch.from_numpy(array).cuda().cpu

    with contextlib.suppress(ImportError):
        import cupy

        yield "CuPy", lambda: cupy.asarray(array), cupy.asarray(array).get


def measure(stopwatch: Stopwatch) -> Iterator[Table]:
    if stopwatch.device == "cpu":
        return

    rows: dict[str, list[str]] = {"": list(SIZES)}
    for size in SIZES.values():
        for name, *runs in contenders(np.ones(size, np.uint8)):
            for direction, run in zip(["to the GPU", "to the host"], runs, strict=True):
                rate = size / stopwatch.time(run)[0]
                rows.setdefault(f"{name}, {direction}", []).append(f"{rate / 1e9:.1f}")
    yield Table("Transfers in GB/s", [[name, *cells] for name, cells in rows.items()])

"""The summaries and mappings that viewers need."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, sweep
from ._arrays import MATRIX, brain, job, nbytes, noise

INPUTS = {
    "float32": lambda device: noise(device, MATRIX),
    "int16": lambda device: noise(device, MATRIX, "int16"),
    "uint8": lambda device: noise(device, MATRIX, "uint8"),
    "an MRI as float32": lambda device: brain(device).astype("float32").reshape(-1, 181 * 217),
}


def extremes(x: gt.Tensor, device: str) -> Job:
    return job(
        device,
        [x],
        nbytes(x),
        lambda gt, x: gt.min_max(x),
        numpy=lambda _, x: (float(x.min()), float(x.max())),
        torch=lambda torch, x: tuple(map(float, torch.aminmax(x))),
        opencv=lambda cv2, x: cv2.minMaxLoc(x)[:2],
        work=x.size,
    )


def top_of(x: gt.Tensor) -> int:
    return 1 if gt.min_max(x)[1] <= 1 else 256


def histogram(x: gt.Tensor, device: str) -> Job:
    top, is_float = top_of(x), x.dtype.kind == "f"
    unsigned = "uint16" if x.dtype == "int16" else x.dtype  # OpenCV takes no int16

    def with_opencv(cv2: Any, x: Any) -> Any:
        return cv2.calcHist([x.view(unsigned)], [0], None, [256], [0, top]).ravel()

    return job(
        device,
        [x],
        nbytes(x),
        lambda gt, x: gt.histogram(x, 256, (0, top)),
        torch=lambda torch, x: torch.histc(x, 256, 0, top) if is_float else x.ravel().bincount(),
        opencv=with_opencv,
        vips=(lambda _, x: x.hist_find().numpy().ravel()) if x.dtype == "uint8" else None,
        work=x.size,
    )


def window(x: gt.Tensor, device: str) -> Job:
    high = top_of(x) / 2
    return job(
        device,
        [x],
        nbytes(x) + x.size,
        lambda gt, x: gt.window(x, 0, high),
        torch=lambda _, x: (x * (255 / high)).clamp_(0, 255).round_().byte(),
        opencv=lambda cv2, x: cv2.convertScaleAbs(x, alpha=255 / high),
        vips=lambda _, x: x.linear(255 / high, 0.5, uchar=True).numpy(),
        tolerance=0.005,
        work=x.size,
    )


def on(operator: Any, make: Any, device: str) -> Job:
    return operator(make(device), device)


for name, operator in {"min_max": extremes, "histogram": histogram, "window": window}.items():
    for kind, make in INPUTS.items():
        neighbour = None if kind == "float32" else f"{name}: float32"
        sweep(f"{name}: {kind}", neighbour)(partial(on, operator, make))


@sweep("window: uint8 through a colour table")
def colour_table(device: str) -> Job:
    x, table = INPUTS["uint8"](device), np.arange(768).astype("uint8").reshape(256, 3)
    return job(
        device,
        [x, table],
        4 * x.size,
        lambda gt, x, table: gt.window(x, 0, 255, table),
        numpy=lambda _, x, table: table.take(x, 0),
        opencv=lambda cv2, x, table: cv2.applyColorMap(x, table[:, None]),
    )

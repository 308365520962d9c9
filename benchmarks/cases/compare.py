"""Comparisons, masks and the viewer's operators."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..harness import Job, case
from ._arrays import generator, job, same_job, scale


def floats(device: str, rows: int = 10_000) -> Any:
    return generator().random((rows * scale(device), 1000), "float32")


def picture(device: str) -> Any:
    return generator().integers(0, 256, (2000 * (1 if device == "cpu" else 8), 3000, 3), "uint8")


@case("compare: 50 M float32")
def scalar(device: str) -> Job:
    x = floats(device, 50_000)
    return same_job(device, [x], 5 * x.size, lambda _, x: x > 0.5)


@case("compare: RGB8 per channel", cpu=10, cuda=3)
def per_channel(device: str) -> Job:
    x, limits = picture(device), [40, 128, 200]

    def with_array(_: Any, x: Any, limits: Any) -> Any:
        return x <= limits

    arrays = [x, np.array(limits, "uint8")]
    return job(
        device, arrays, 2 * x.size, lambda _, x, __: x <= limits, numpy=with_array, torch=with_array
    )


@case("compare: uint8")
def bytes_(device: str) -> Job:
    x = picture(device)
    return same_job(device, [x], 2 * x.size, lambda _, x: x > 99)


@case("compare: one channel of RGB8")
def strided(device: str) -> Job:
    x = picture(device)
    return same_job(device, [x], x.size * 4 // 3, lambda _, x: x[..., 1] > 99)


@case("compare: two float32 tensors")
def tensors(device: str) -> Job:
    x = floats(device)
    return same_job(device, [x, x[::-1].copy()], 9 * x.size, lambda _, x, y: x < y)


@case("compare: and of two masks")
def masks(device: str) -> Job:
    x = picture(device)
    return same_job(device, [x > 99, x < 200], 3 * x.size, lambda _, a, b: a & b)


@case("compare: count_nonzero")
def count(device: str) -> Job:
    x = picture(device) > 99
    return same_job(device, [x], x.size, lambda library, x: int(library.count_nonzero(x)))


@case("compare: min_max, float32")
def extremes(device: str) -> Job:
    x = floats(device)
    return job(
        device,
        [x],
        x.nbytes,
        lambda gt, x: gt.min_max(x),
        numpy=lambda _, x: (float(x.min()), float(x.max())),
        torch=lambda torch, x: tuple(map(float, torch.aminmax(x))),
        opencv=lambda cv2, x: cv2.minMaxLoc(x)[:2],
    )


@case("compare: histogram, float32")
def histogram(device: str) -> Job:
    x = floats(device)
    return job(
        device,
        [x],
        x.nbytes,
        lambda gt, x: gt.histogram(x, 256, (0, 1)),
        numpy=lambda numpy, x: numpy.histogram(x, 256, (0, 1))[0],
        torch=lambda torch, x: torch.histc(x, 256, 0, 1),
        opencv=lambda cv2, x: cv2.calcHist([x], [0], None, [256], [0, 1]).ravel(),
    )


@case("compare: histogram, uint8")
def byte_histogram(device: str) -> Job:
    x = picture(device).reshape(-1, 9000)
    return job(
        device,
        [x],
        x.nbytes,
        lambda gt, x: gt.histogram(x, 256, (0, 256)),
        torch=lambda torch, x: torch.bincount(x.ravel()),
        opencv=lambda cv2, x: cv2.calcHist([x], [0], None, [256], [0, 256]).ravel(),
    )


@case("compare: window, float32")
def window(device: str) -> Job:
    x = floats(device)
    return job(
        device,
        [x],
        5 * x.size,
        lambda gt, x: gt.window(x, 0, 0.5),
        torch=lambda _, x: (x * 510).clamp_(0, 255).round_().byte(),
        opencv=lambda cv2, x: cv2.convertScaleAbs(x, alpha=510),
        tolerance=0.005,
    )


@case("compare: tiny call")
def tiny(device: str) -> Job:
    return same_job(device, [np.arange(8, dtype="float32")], 40, lambda _, x: x > 3.5)

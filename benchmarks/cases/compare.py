"""Comparisons and masks."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..harness import Job, case, sweep
from ..results import FLOOR
from ._arrays import MATRIX, PICTURE, VIEWS, job, nbytes, noise, same_job

SCALAR, PER_CHANNEL = "compare: 50 M float32", "compare: RGB8 per channel"


def above(shape: tuple[int, ...], dtype: str, device: str) -> Job:
    x = noise(device, shape, dtype)
    limit = 0.5 if x.dtype.kind == "f" else 99
    return same_job(device, [x], nbytes(x) + x.size, lambda _, x: x > limit)


def per_channel(shape: tuple[int, ...], dtype: str, device: str) -> Job:
    x = noise(device, shape, dtype)
    limits = (np.linspace(40, 200, shape[-1]) / (256 if x.dtype.kind == "f" else 1)).astype(dtype)
    listed = limits.tolist()

    def with_array(_: Any, x: Any, limits: Any) -> Any:
        return x <= limits

    return job(
        device,
        [x, limits],
        nbytes(x) + x.size,
        lambda _, x, __: x <= listed,
        numpy=with_array,
        torch=with_array,
    )


case(SCALAR, cpu=FLOOR, cuda=FLOOR)(partial(above, (50_000, 1000), "float32"))


@case(PER_CHANNEL, cpu=10, cuda=3)
def rgb(device: str) -> Job:
    return per_channel(PICTURE if device == "cpu" else (3200, 3000, 3), "uint8", device)


for dtype in ["uint8", "int16", "int64", "float16", "float64", "float32"]:
    sweep(f"compare: {dtype}", SCALAR)(partial(above, MATRIX, dtype))


def strided(view: Any, touched: float, device: str) -> Job:
    x = noise(device, MATRIX)
    traffic = touched * nbytes(x) + view(x)[0].size
    return same_job(device, [x], traffic, lambda _, x: x > 0.5, view=view)


for name, layout in VIEWS.items():
    sweep(f"compare: {name}", SCALAR)(partial(strided, *layout))


@sweep("compare: in_range", SCALAR)
def in_range(device: str) -> Job:
    def both(_: Any, x: Any) -> Any:
        return (x >= 0.25) & (x <= 0.5)

    x = noise(device, MATRIX)
    return job(
        device,
        [x],
        5 * x.size,
        lambda gt, x: gt.in_range(x, 0.25, 0.5),
        numpy=both,
        torch=both,
        opencv=lambda cv2, x: cv2.inRange(x, 0.25, 0.5),
        compared=lambda mask: mask != 0,
    )


def pairs(view: Any, share: float, device: str) -> Job:
    x, y = noise(device, MATRIX), noise(device, MATRIX, seed=1)
    return same_job(device, [x, y], (5 + 4 * share) * x.size, lambda _, x, y: x < y, view=view)


for name, view, share in [
    ("two tensors", lambda x, y: (x, y), 1),
    ("with a row", lambda x, y: (x, y[:1]), 0),
    ("with a column", lambda x, y: (x, y[:, :1].copy()), 0),
    ("with a column-major tensor", lambda x, y: (x, y.reshape(y.shape[::-1]).transpose()), 1),
]:
    sweep(f"compare: {name}", SCALAR)(partial(pairs, view, share))

sweep("compare: a tiny call")(partial(above, (8,), "float32"))
sweep("compare: 300 x 300 float32", only="cpu")(partial(above, (300, 300), "float32"))
sweep("compare: 200 M uint8", SCALAR, only="cpu")(partial(above, (20_000, 10_001), "uint8"))

for name, shape, dtype in [
    ("RGBA8", (1500, 3000, 4), "uint8"),
    ("25 channels of uint8", (720, 1000, 25), "uint8"),
    ("RGB float32", (1111, 3000, 3), "float32"),
]:
    sweep(f"compare: {name} per channel", PER_CHANNEL)(partial(per_channel, shape, dtype))


@sweep("compare: RGB8 per channel, channels first", PER_CHANNEL)
def channels_first(device: str) -> Job:
    x, limits = noise(device, PICTURE, "uint8"), np.array([40, 128, 200], "uint8")
    arrays = [x.reshape(3, -1, 3000), limits.reshape(3, 1, 1)]
    return same_job(device, arrays, 2 * x.size, lambda _, x, limits: x <= limits)


@sweep("compare: one channel of RGB8", PER_CHANNEL)
def one_channel(device: str) -> Job:
    x = noise(device, PICTURE, "uint8")
    return same_job(device, [x], x.size * 4 // 3, lambda _, x: x[..., 1] > 99)


@sweep("compare: to a mask of 0 and 255", PER_CHANNEL)
def byte_mask(device: str) -> Job:
    x = noise(device, PICTURE, "uint8").reshape(-1, 9000)
    return job(
        device,
        [x],
        2 * x.size,
        lambda gt, x: gt.compare(x, ">", 99, dtype="uint8"),
        opencv=lambda cv2, x: cv2.compare(x, 99, cv2.CMP_GT),
        vips=lambda _, x: (x > 99).numpy(),
    )


def logical(operation: Any, passes: int, device: str) -> Job:
    x = noise(device, PICTURE, "uint8")
    return same_job(device, [x > 99, x < 200], passes * x.size, operation)


for name, operation, passes in [
    ("and", lambda _, a, b: a & b, 3),
    ("xor", lambda _, a, b: a ^ b, 3),
    ("not", lambda _, a, b: ~a, 2),
    ("count_nonzero", lambda library, a, b: int(library.count_nonzero(a)), 1),
]:
    sweep(f"masks: {name}", PER_CHANNEL)(partial(logical, operation, passes))

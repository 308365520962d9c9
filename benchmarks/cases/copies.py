"""Copies, casts and changes of layout."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..harness import Job, sweep
from ._arrays import MATRIX, PICTURE, VIEWS, job, nbytes, noise

PLAIN = "copy: float32"


def copy(
    shape: tuple[int, ...], dtype: str, view: Any, touched: float, device: str, **peers: Any
) -> Job:
    x = noise(device, shape, dtype)
    return job(
        device,
        [x],
        touched * nbytes(x) + nbytes(*view(x)),
        lambda _, x: x.copy(),
        view=view,
        numpy=lambda _, x: x.copy(),
        torch=lambda torch, x: x.clone(memory_format=torch.contiguous_format),
        **peers,
    )


sweep(PLAIN)(partial(copy, MATRIX, "float32", lambda x: [x], 1))
for name, layout in VIEWS.items():
    sweep(f"copy: {name}", PLAIN)(partial(copy, MATRIX, "float32", *layout))
    sweep(f"copy: {name} of RGB8", PLAIN)(partial(copy, PICTURE, "uint8", *layout))

for name, shape, dtype, view in [
    ("a transposed view of uint8", MATRIX, "uint8", lambda x: [x.transpose()]),
    ("a column-major volume of int16", (181, 217, 181), "int16", lambda x: [x.transpose()]),
    ("RGB8 to channels first", PICTURE, "uint8", lambda x: [x.transpose(2, 0, 1)]),
    ("RGB8 to channels last", PICTURE, "uint8", lambda x: [x.reshape(3, -1).transpose()]),
    ("one channel of RGB8", PICTURE, "uint8", lambda x: [x[..., 1]]),
    ("32 channels to the front", (500, 600, 32), "float32", lambda x: [x.transpose(2, 0, 1)]),
]:
    sweep(f"copy: {name}", PLAIN)(partial(copy, shape, dtype, view, 1))


def cast(source: str, target: str, device: str) -> Job:
    x = noise(device, MATRIX, source)
    return job(
        device,
        [x],
        nbytes(x, x.astype(target)),
        lambda _, x: x.astype(target),
        numpy=lambda _, x: x.astype(target),
        torch=lambda torch, x: x.to(getattr(torch, target)),
    )


for source, target in [
    ("float32", "uint8"),
    ("float32", "float16"),
    ("float32", "float64"),
    ("float16", "float32"),
    ("uint8", "float32"),
    ("uint8", "bool"),
    ("int16", "float32"),
    ("int32", "int64"),
    ("int64", "int32"),
    ("int64", "float32"),
]:
    sweep(f"astype: {source} to {target}", PLAIN)(partial(cast, source, target))

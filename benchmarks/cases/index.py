"""Getting and setting by index."""

from __future__ import annotations

import functools
from functools import partial
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, case, sweep
from ._arrays import PICTURE, brain, generator, job, nbytes, noise, same_job, scale

GATHER = "gather: 8 M random rows of 3 floats"
GATHER_LONG = "gather: rows of 64 floats"
SELECT = "select: 40% of a volume by mask"
SCATTER = "scatter: 8 M rows of 3 floats"

ROWS = 8_000_000


@functools.lru_cache(maxsize=2)
def indices(device: str, count: int, length: int, order: str = "random", seed: int = 0) -> Any:
    """`count` is scaled for the device. The order is random, sorted, distinct or int32."""
    count, rng = count * scale(device), generator(seed)
    if order == "distinct":
        return gt.asarray(rng.choice(length, count, replace=False), device=device)
    index = rng.integers(0, length, count, "int32" if order == "int32" else "int64")
    return gt.asarray(np.sort(index) if order == "sorted" else index, device=device)


def gather(shape: tuple[int, ...], dtype: str, count: int, order: str, device: str) -> Job:
    x = noise(device, shape, dtype)
    index = indices(device, count, len(x), order)
    moved = nbytes(x) // len(x) * len(index)
    return job(
        device,
        [x, index],
        min(moved, nbytes(x)) + moved + nbytes(index),
        lambda _, x, i: x[i],
        numpy=lambda _, x, i: x.take(i, 0),
        torch=lambda _, x, i: x.index_select(0, i),
        work=len(index) * max(nbytes(x) // len(x), 64),  # a random read takes a cache line
    )


case(GATHER, cpu=2.5, cuda=1.3)(partial(gather, (ROWS, 3), "float32", ROWS, "random"))
case(GATHER_LONG, cpu=2, cuda=2)(partial(gather, (375_000, 64), "float32", 375_000, "random"))

for name, *arguments in [
    ("elements", (ROWS,), "float32", ROWS, "random"),
    ("rows of RGB8", (ROWS, 3), "uint8", ROWS, "random"),
    ("from a table of 1000", (1000,), "float32", ROWS, "random"),
    ("sorted elements", (ROWS,), "float32", ROWS, "sorted"),
    ("by int32", (ROWS,), "float32", ROWS, "int32"),
    ("rows of 7 int16", (ROWS // 4, 7), "int16", ROWS // 4, "random"),
]:
    sweep(f"gather: {name}", GATHER)(partial(gather, *arguments))
sweep("gather: rows of 33 floats", GATHER_LONG)(
    partial(gather, (375_000, 33), "float32", 375_000, "random")
)
sweep("gather: a batch of small images", GATHER_LONG)(
    partial(gather, (10_000, 32, 32, 3), "uint8", 10_000, "random")
)


def volume(device: str) -> gt.Tensor:
    if device == "cpu":
        return noise(device, (181, 217, 181))
    return noise(device, (73, 434, 362))[:362]


@sweep("gather: by three arrays", GATHER)
def three_arrays(device: str) -> Job:
    x = volume(device)
    arrays = [indices(device, ROWS // 4, length, seed=axis) for axis, length in enumerate(x.shape)]
    count = len(arrays[0])
    return same_job(device, [x, *arrays], 32 * count, lambda _, x, *ijk: x[ijk], work=64 * count)


def along(axis: int, x: gt.Tensor, device: str) -> Job:
    before = (slice(None),) * axis
    return same_job(
        device,
        [x, generator().permutation(x.shape[axis])],
        2 * nbytes(x),
        lambda _, x, i: x[(*before, i)],
        numpy=lambda _, x, i: x.take(i, axis),
    )


sweep("gather: on the middle axis", GATHER_LONG)(lambda device: along(1, volume(device), device))
sweep("gather: on the last axis", GATHER_LONG)(lambda device: along(2, volume(device), device))
sweep("gather: channels of RGB8")(lambda device: along(2, noise(device, PICTURE, "uint8"), device))


def select(x: gt.Tensor, mask: gt.Tensor, device: str, **options: Any) -> Job:
    traffic = nbytes(x, mask, x[mask])
    return same_job(device, [x, mask], traffic, lambda _, x, mask: x[mask], **options)


def select_below(limit: float, device: str, **options: Any) -> Job:
    return select(volume(device), volume(device) < limit, device, **options)


case(SELECT, cpu=8, cuda=4)(partial(select_below, 0.4))
sweep("select: 1%", SELECT)(partial(select_below, 0.01))
sweep("select: 99%", SELECT)(partial(select_below, 0.99))
sweep("select: from a column-major volume", SELECT)(
    partial(select_below, 0.4, view=lambda x, mask: (x.transpose(), mask.transpose()))
)
sweep("select: the brain of an MRI", SELECT)(
    lambda device: select(brain(device), brain(device) > 60, device)
)


@sweep("select: pixels of RGB8", SELECT)
def select_pixels(device: str) -> Job:
    x = noise(device, PICTURE, "uint8")
    return select(x, x[..., 0] < 102, device)


@sweep("select: nonzero", SELECT)
def nonzero(device: str) -> Job:
    mask = volume(device) < 0.4
    return job(
        device,
        [mask],
        10.6 * mask.size,
        lambda gt, mask: gt.nonzero(mask),
        numpy=lambda numpy, mask: numpy.argwhere(mask),
        torch=lambda _, mask: mask.nonzero(),
    )


def assign(_: Any, x: Any, index: Any, values: Any = 0.5) -> Any:
    x[index] = values
    return x


@sweep("set: 40% of a volume by mask", SELECT)
def set_masked(device: str) -> Job:
    x = volume(device)
    return same_job(device, [x, x < 0.4, x[x < 0.4][::-1]], 10.6 * x.size, assign)


@sweep("set: 40% of a volume to one value", SELECT)
def fill_masked(device: str) -> Job:
    x = volume(device)
    return same_job(device, [x, x < 0.4], 9 * x.size, assign)


def scatter(shape: tuple[int, ...], count: int, device: str) -> Job:
    x = noise(device, shape)
    index = indices(device, count, len(x), "distinct")
    values = x[::-1][: len(index)]
    work = len(index) * max(nbytes(x) // len(x), 64)
    return same_job(device, [x, index, values], nbytes(index, values, values), assign, work=work)


case(SCATTER, cpu=2, cuda=1.3)(partial(scatter, (ROWS, 3), ROWS))
sweep("scatter: elements", SCATTER)(partial(scatter, (ROWS,), ROWS))
sweep("scatter: to a tenth of the elements", SCATTER)(partial(scatter, (ROWS,), ROWS // 10))
sweep("scatter: rows of 64 floats", SCATTER)(partial(scatter, (375_000, 64), 375_000))


def combine(reduce: str, shape: tuple[int, ...], count: int, device: str) -> Job:
    values, index = noise(device, (count, *shape[1:])), indices(device, count, shape[0])

    def with_numpy(numpy: Any, index: Any, values: Any) -> Any:
        result = numpy.zeros(shape, "float32")
        (numpy.add if reduce == "add" else numpy.maximum).at(result, index, values)
        return result

    def with_torch(_: Any, index: Any, values: Any) -> Any:
        if reduce == "add":
            return values.new_zeros(shape).index_add_(0, index, values)
        return values.new_zeros(shape).scatter_reduce_(0, index, values, "amax")

    return job(
        device,
        [index, values],
        nbytes(values, index),
        lambda gt, i, v: gt.put(gt.zeros(shape, device=device), i, v, reduce),
        numpy=with_numpy if device != "cpu" or len(shape) == 1 else None,
        torch=with_torch,
        tolerance=1e-3,
        work=64 * len(index),
    )


for name, *arguments in [
    ("add 8 M floats into 1000", "add", (1000,), ROWS),
    ("add 8 M floats into 4 M", "add", (ROWS // 2,), ROWS),
    ("maximum of 8 M floats into 100 k", "max", (100_000,), ROWS),
    ("add rows of 16 floats into 100 k", "add", (100_000, 16), ROWS // 8),
]:
    sweep(f"scatter: {name}", SCATTER)(partial(combine, *arguments))


@sweep("gather: a tiny call")
def tiny(device: str) -> Job:
    return same_job(device, [np.arange(8.0), np.array([3, 1])], 48, lambda _, x, i: x[i])

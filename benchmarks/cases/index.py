"""Getting and setting by index."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..harness import Job, case
from ._arrays import generator, job, same_job, scale


def gather(device: str, rows: int, row: tuple[int, ...], in_order: bool = False) -> Job:
    rng, rows = generator(), rows * scale(device)
    x, index = rng.random((rows, *row), "float32"), rng.integers(0, rows, rows)
    return job(
        device,
        [x, np.sort(index) if in_order else index],
        2 * x.nbytes + index.nbytes,
        lambda _, x, i: x[i],
        numpy=lambda _, x, i: x.take(i, 0),
        torch=lambda _, x, i: x.index_select(0, i),
    )


@case("index: gather 8 M random rows of 3 floats", cpu=2.5, cuda=1.3)
def short_rows(device: str) -> Job:
    return gather(device, 8_000_000, (3,))


@case("index: gather rows of 64 floats", cpu=2, cuda=2)
def long_rows(device: str) -> Job:
    return gather(device, 375_000, (64,))


@case("index: gather elements")
def elements(device: str) -> Job:
    return gather(device, 8_000_000, ())


@case("index: gather sorted elements")
def sorted_elements(device: str) -> Job:
    return gather(device, 8_000_000, (), in_order=True)


def volume(device: str) -> Any:
    return generator().random((181, 217, 181) if device == "cpu" else (362, 434, 362), "float32")


@case("index: gather by three arrays")
def three_arrays(device: str) -> Job:
    x, rng = volume(device), generator()
    arrays = [rng.integers(0, length, 2_000_000 * scale(device)) for length in x.shape]
    return same_job(device, [x, *arrays], 32 * arrays[0].size, lambda _, x, i, j, k: x[i, j, k])


@case("index: gather on the last axis")
def last_axis(device: str) -> Job:
    x = volume(device)
    return job(
        device,
        [x, generator().permutation(x.shape[-1])],
        2 * x.nbytes,
        lambda _, x, i: x[..., i],
        numpy=lambda _, x, i: x.take(i, -1),
        torch=lambda _, x, i: x[..., i],
    )


@case("index: gather channels of RGB8")
def channels(device: str) -> Job:
    x = generator().integers(0, 256, (2000 * scale(device), 3000, 3), "uint8")
    return same_job(device, [x, np.array([2, 1, 0])], 2 * x.nbytes, lambda _, x, i: x[..., i])


@case("index: select 40% of a volume by mask", cpu=8, cuda=4)
def select(device: str) -> Job:
    x = volume(device)
    return same_job(device, [x, x < 0.4], int(6.6 * x.size), lambda _, x, mask: x[mask])


@case("index: select from a column-major volume")
def select_transposed(device: str) -> Job:
    x = np.asfortranarray(volume(device))
    return same_job(device, [x, x < 0.4], int(6.6 * x.size), lambda _, x, mask: x[mask])


@case("index: nonzero")
def nonzero(device: str) -> Job:
    mask = volume(device) < 0.4
    return job(
        device,
        [mask],
        int(10.6 * mask.size),
        lambda gt, mask: gt.nonzero(mask),
        numpy=lambda numpy, mask: numpy.argwhere(mask),
        torch=lambda _, mask: mask.nonzero(),
    )


def assign(_: Any, x: Any, index: Any, values: Any) -> Any:
    x[index] = values
    return x


@case("index: set 40% of a volume by mask")
def set_masked(device: str) -> Job:
    x = volume(device)
    return same_job(device, [x, x < 0.4, -x[x < 0.4]], int(10.6 * x.size), assign)


def scatter(device: str, rows: int, count: int, row: tuple[int, ...]) -> Job:
    rng, rows, count = generator(), rows * scale(device), count * scale(device)
    values, index = rng.random((count, *row), "float32"), rng.permutation(rows)[:count]
    arrays = [np.zeros((rows, *row), "float32"), index, values]
    return same_job(device, arrays, 2 * values.nbytes + index.nbytes, assign)


@case("index: scatter 8 M rows of 3 floats", cpu=2, cuda=1.3)
def scatter_rows(device: str) -> Job:
    return scatter(device, 8_000_000, 8_000_000, (3,))


@case("index: scatter to a tenth of the elements")
def scatter_elements(device: str) -> Job:
    return scatter(device, 8_000_000, 800_000, ())


def add(device: str, rows: int, count: int, row: tuple[int, ...]) -> Job:
    rng, count = generator(), count * scale(device)
    values, index = rng.random((count, *row), "float32"), rng.integers(0, rows, count)
    shape = (rows, *row)

    def add_at(numpy: Any, index: Any, values: Any) -> Any:
        sums = numpy.zeros(shape, "float32")
        numpy.add.at(sums, index, values)
        return sums

    return job(
        device,
        [index, values],
        values.nbytes + index.nbytes,
        lambda gt, i, v: gt.index_add(gt.zeros(shape, device=device), i, v),
        numpy=add_at if device != "cpu" or not row else None,
        torch=lambda _, i, v: v.new_zeros(shape).index_add_(0, i, v),
        tolerance=1e-3,
    )


@case("index: add 8 M floats into 1000")
def add_crowded(device: str) -> Job:
    return add(device, 1000, 8_000_000, ())


@case("index: add rows of 16 floats into 100 k")
def add_rows(device: str) -> Job:
    return add(device, 100_000, 1_000_000, (16,))


@case("index: tiny call")
def tiny(device: str) -> Job:
    return same_job(device, [np.arange(8.0), np.array([3, 1])], 48, lambda _, x, i: x[i])

"""The sweep's resampling cases: tuned calls, each with variants that change one thing."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import gtensor as gt

from ..harness import Job, sweep
from ._arrays import nbytes
from .resample import middle
from .resample_rivals import rivals
from .resample_work import Inputs, Work

Variants = dict[str, dict[str, Any]]


def call(inputs: Inputs) -> tuple[Callable[[], Any], list[gt.Tensor]]:
    """Our call, and the tensors that it reads."""
    work, image = inputs.work, inputs.image
    settings = work.options | {"order": work.order, "bound": work.bound}
    if work.batched or work.channels_first:
        settings |= {"batch_dims": int(work.batched), "channels_first": work.channels_first}

    if work.operator == "prefilter":
        return functools.partial(gt.prefilter, image, inputs.ndim, **settings), [image]
    if work.operator == "resize":
        return functools.partial(gt.resize, image, inputs.resized, **settings), [image]
    if work.operator in ("affine", "aligned"):
        return functools.partial(gt.warp_affine, image, inputs.matrix, **settings), [image]

    grid = inputs.grid("displacement" in work.options)
    grid = grid if work.batched else grid[0]
    tensors = {"count": [grid], "grad": [image, grid, image]}.get(work.operator, [image, grid])
    shape = [inputs.spatial] if work.operator in ("push", "count") else []
    return functools.partial(getattr(gt, work.operator), *tensors, *shape, **settings), tensors


def set_up(work: Work, device: str) -> Job:
    inputs = Inputs(work, device)
    run, tensors = call(inputs)
    result = inputs.image if work.operator == "prefilter" else run()
    pixels = inputs.batch * (math.prod(inputs.spatial) + math.prod(inputs.resized))

    # Peers shrink with boxes, have other cubic kernels, and round their coordinates.
    return Job(
        run,
        rivals(inputs),
        traffic=nbytes(*tensors, result),
        tolerance=0.03 if work.zoom >= 1 else 0.15,
        outliers=0.1,
        compared=in_plane if work.operator == "grad" else middle,
        work=pixels * max(work.channels, 1) * window_cost(work),
        result=lambda result: result.coefficients if isinstance(result, gt.Spline) else result,
    )


def in_plane(gradient: Any) -> Any:
    """PyTorch has no derivative across a single slice."""
    return middle(gradient)[..., :2]


def window_cost(work: Work) -> float:
    """Wider windows are more work: in proportion to their taps, or along one axis if separable."""
    if work.operator == "prefilter":
        return work.order // 2 * len(work.aspect)
    width = max(work.order + 1, 2)
    return width if work.operator in ("resize", "aligned") else max(width ** len(work.aspect), 4)


def family(name: str, tuned: Work, *groups: Variants) -> None:
    sweep(f"resample: {name}")(functools.partial(set_up, tuned))
    for variants in groups:
        for variant, changes in variants.items():
            work = dataclasses.replace(tuned, **changes)
            neighbour = f"resample: {name}" if work.scale >= 1 else None  # a tiny call is overhead
            sweep(f"resample: {name}, {variant}", neighbour)(functools.partial(set_up, work))


def each(field: str, *values: Any) -> Variants:
    return {f"{field} {value}": {field: value} for value in values}


def option(name: str, value: bool = True, **changes: Any) -> Variants:
    words = [name if value else f"no {name}", *map(str, changes.values())]
    return {", ".join(words): changes | {"options": {name: value}}}


def planar(*counts: int) -> Variants:
    return {f"{n} planes": {"channels": n, "channels_first": True} for n in counts}


def batch_of(*lengths: int) -> Variants:
    name = "x".join(map(str, lengths))
    return {f"batch of {name}": {"aspect": tuple(-n for n in lengths), "batched": True}}


LINE: Variants = {"1-D": {"aspect": (1,)}}
SLICES: Variants = {
    "one slice": {"aspect": (1, 1.3, -1)},
    "three slices": {"aspect": (1, 1.3, -3)},
}
SIZES: Variants = {"tiny": {"scale": 1e-3}, "ten times": {"scale": 10}}
DTYPES = each("dtype", "uint8", "int16", "int32", "float16", "float64")
BOUNDS = each("bound", "replicate", "dct1", "dct2", "dst1", "dst2", "dft")
VIEWS = each("view", "strided", "transposed", "flipped")
CHANNELS = each("channels", 3, 4, 32) | planar(3, 32)
POINTS = each("points", "scattered", "outside")
SLIDING: Variants = {"sliding": {"bound": "sliding", "channels": 3}}
LABELS = option("labels", dtype="uint8", data="atlas") | option(
    "labels", dtype="int32", data="noise"
)

PHOTO: dict[str, Any] = {"aspect": (2, 3), "dtype": "uint8", "channels": 3, "size": 4}
HALVED: dict[str, Any] = {"aspect": (-1080, -1920), "batched": True, "zoom": 0.5}
PICTURES = (
    each("channels", 0, 4)
    | planar(3)
    | each("dtype", "uint16", "float32")
    | each("order", 0, 3)
    | each("data", "photo")
    | option("alpha", channels=4)
    | batch_of(32, 32)
    | SIZES
)

family(
    "affine 3-D",
    Work("affine"),
    each("order", 0, 2, 3, 4, 5, 6, 7) | DTYPES | BOUNDS | CHANNELS | VIEWS | LABELS | SIZES,
    each("points", "outside") | each("data", "scan") | SLICES | batch_of(16, 16, 16),
    each("points", "across rows", "across planes"),
)
family("rotate RGB8", Work("affine", **PHOTO), PICTURES, each("bound", "dct2", "dft"))
family(
    "pull 3-D",
    Work("pull"),
    each("order", 0) | each("dtype", "uint8", "float64") | CHANNELS | POINTS | LABELS | SLIDING,
    option("displacement") | LINE | SLICES | batch_of(16, 16, 16) | SIZES,
)
family("pull 3-D cubic", Work("pull", order=3), each("bound", "dct2", "dft"), POINTS, SLICES)
family("pull RGB8", Work("pull", **PHOTO), each("dtype", "float32"), each("channels", 0), planar(3))
for adjoint in "push", "grad":
    family(
        f"{adjoint} 3-D",
        Work(adjoint),
        each("order", 3) | each("dtype", "float64") | each("bound", "dct1", "dft") | POINTS,
        each("channels", 3, 32) | planar(3, 32) | SLIDING | SLICES | batch_of(16, 16, 16),
        {"2-D": {"aspect": (2, 3)}} | LINE,
    )
family("count 3-D", Work("count"), option("deterministic"))
family(
    "shrink RGB8",
    Work("resize", bound="dct2", zoom=1 / 2.7, **PHOTO),
    PICTURES | each("bound", "zero", "dft") | each("zoom", 0.9, 0.5, 0.1, 0.01) | VIEWS,
    option("antialias", False),
    {f"halved, channels {n}": HALVED | {"channels": n} for n in (0, 3)},
)
family("enlarge RGB8", Work("resize", bound="dct2", zoom=1.7, **PHOTO | {"size": 1.5}), PICTURES)
family(
    "shrink 3-D",
    Work("resize", bound="dct2", zoom=0.6, size=4),
    each("order", 0, 3) | DTYPES | CHANNELS | LABELS | LINE | SLICES | batch_of(16, 16, 16),
    each("bound", "dft") | each("data", "scan"),
)
family(
    "enlarge 3-D",
    Work("resize", bound="dct2", zoom=1.5),
    each("order", 0, 3, 5) | each("dtype", "int16") | each("channels", 3) | LABELS | LINE | SLICES,
    each("bound", "dft") | each("zoom", 3.1),
    {"by a matrix": {"operator": "aligned", "zoom": 1}},
)
family(
    "enlarge features",
    Work("resize", aspect=(2, 3), bound="dct2", zoom=2),
    each("channels", 21, 64, 256) | batch_of(7, 7) | batch_of(32, 32) | batch_of(32, 32, 32),
    {"nearest, 64 channels": {"order": 0, "channels": 64}},
)
family(
    "prefilter 3-D",
    Work("prefilter", order=3, bound="dct2"),
    each("order", 5, 7) | each("dtype", "int16", "float64") | each("bound", "zero", "dft"),
    each("channels", 3) | {"2-D": {"aspect": (2, 3)}} | LINE | SLICES | SIZES,
    batch_of(16, 16, 16) | each("data", "scan"),
)

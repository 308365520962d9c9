"""gtensor.torch, mostly forward plus backward to the image and the coordinates, beside PyTorch."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Job, Peer, Run, case, sweep
from ._arrays import generator, noise
from .resample import rotation, smooth_field, volume

LAYOUT: dict[str, Any] = {"batch_dims": 1, "channels_first": True}
STEPS = 50


def both_ways(function: Callable[..., Any], device: str, *arrays: Any) -> Callable[[], Any]:
    import torch

    leaves = [torch.tensor(array[None], dtype=torch.float32, device=device) for array in arrays]
    return step(function, *leaves)


def step(function: Callable[..., Any], *leaves: Any) -> Callable[[], Any]:
    """A run gives the result and the image's gradient, which all contenders define alike."""
    import torch

    cotangent = function(*leaves).cos()
    for leaf in leaves:
        leaf.requires_grad_()

    def run() -> Any:
        result = function(*leaves)
        return result.detach(), torch.autograd.grad(result, leaves, cotangent)[0]

    return run


def normalized_field(device: str) -> Any:
    shape = volume(device).shape
    return ((2 * smooth_field(shape, device) + 1) / np.float32(shape) - 1)[..., ::-1].copy()


def beside_grid_sample(function: Callable[..., Any], grid: Any, device: str) -> Job:
    from torch.nn.functional import grid_sample

    def theirs(image: Any, grid: Any) -> Any:
        return grid_sample(image, grid, align_corners=False)

    image = volume(device)[None]
    return Job(
        both_ways(function, device, image, grid),
        {"PyTorch": lambda: Peer(both_ways(theirs, device, image, normalized_field(device)))},
        traffic=5 * image.nbytes + 3 * grid.nbytes,
        tolerance=1e-3,
    )


@case("torch.pull 3-D, forward and backward", cpu=10, cuda=2)
def pull(device: str) -> Job:
    import gtensor.torch as gtt

    grid = smooth_field(volume(device).shape, device)
    return beside_grid_sample(lambda *inputs: gtt.pull(*inputs, **LAYOUT), grid, device)


@case("torch.grid_sample 3-D, forward and backward", cpu=10, cuda=2)
def grid_sample(device: str) -> Job:
    import gtensor.torch as gtt

    return beside_grid_sample(gtt.grid_sample, normalized_field(device), device)


@case("torch.grid_sample 3-D, a loop of 50 such steps", only="cuda", cuda=2)
def training_loop(device: str) -> Job:
    """A loop queues a step while the GPU works on the last, which hides Python and autograd."""

    def repeated(run: Run) -> Run:
        return lambda: collections.deque((run() for _ in range(STEPS)), maxlen=1)[0]

    once = grid_sample(device)
    return dataclasses.replace(
        once,
        run=repeated(once.run),
        peers={"PyTorch": lambda: Peer(repeated(once.peers["PyTorch"]().run))},
        traffic=STEPS * once.traffic,
    )


@case("torch.warp_affine 3-D, forward and backward", cpu=10, cuda=2)
def warp_affine(device: str) -> Job:
    import gtensor.torch as gtt
    from torch.nn import functional

    def theirs(image: Any, theta: Any) -> Any:
        grid = functional.affine_grid(theta, image.shape, align_corners=False)
        return functional.grid_sample(image, grid, align_corners=False)

    image = volume(device)[None]
    matrix, lengths = rotation(image.shape[1:], (17, 11, 23)), np.array(image.shape[1:])
    # A turn about the centre has no offset in normalised coordinates.
    theta = np.c_[(matrix[:, :3] * lengths / lengths[:, None])[::-1, ::-1], np.zeros(3)]
    return Job(
        both_ways(lambda *inputs: gtt.warp_affine(*inputs, **LAYOUT), device, image, matrix),
        {"PyTorch": lambda: Peer(both_ways(theirs, device, image, theta))},
        traffic=5 * image.nbytes,
        tolerance=1e-3,
    )


@case("torch.resize 3-D 1.25x, forward and backward")
def resize(device: str) -> Job:
    import gtensor.torch as gtt
    from torch.nn.functional import interpolate

    image = volume(device)[None]
    shape = [length * 5 // 4 for length in image.shape[1:]]
    theirs = both_ways(lambda x: interpolate(x, shape, mode="trilinear"), device, image)
    return Job(
        both_ways(lambda x: gtt.resize(x, shape, **LAYOUT), device, image),
        {"PyTorch": lambda: Peer(theirs)},
        traffic=6 * image.nbytes,
        tolerance=1e-3,
    )


def features(shape: tuple[int, ...], device: str) -> Any:
    import torch

    return torch.from_dlpack(noise(device, shape))


def transform_features(shape: tuple[int, ...], backward: bool, mode: str, device: str) -> Job:
    """As in a spatial transformer: each image has its own slight turn."""
    import gtensor.torch as gtt
    from torch.nn import functional

    images, ndim = features(shape, device), len(shape) - 2
    turns = np.eye(ndim, ndim + 1) + generator().normal(0, 0.05, (len(images), ndim, ndim + 1))
    grid = functional.affine_grid(images.new_tensor(turns), images.shape, align_corners=False)
    ours, theirs = (
        functools.partial(function, mode=mode, align_corners=False)
        for function in (gtt.grid_sample, functional.grid_sample)
    )
    prepare = step if backward else functools.partial
    return Job(
        prepare(ours, images, grid),
        {"PyTorch": lambda: Peer(prepare(theirs, images, grid))},
        traffic=5 * images.nbytes + 3 * grid.nbytes
        if backward
        else 2 * images.nbytes + grid.nbytes,
        tolerance=1e-3,
        outliers=1e-3,  # at near ties
    )


def double_features(shape: tuple[int, ...], device: str) -> Job:
    import gtensor.torch as gtt
    from torch.nn.functional import interpolate

    images, doubled = features(shape, device), [2 * length for length in shape[2:]]
    mode = "bilinear" if len(doubled) == 2 else "trilinear"
    return Job(
        step(lambda x: gtt.resize(x, doubled, **LAYOUT), images),
        {"PyTorch": lambda: Peer(step(lambda x: interpolate(x, doubled, mode=mode), images))},
        traffic=2 * (1 + 2 ** len(doubled)) * images.nbytes,
        tolerance=1e-3,
    )


for shape in (32, 1, 28, 28), (16, 3, 224, 224), (8, 64, 64, 64), (2, 16, 48, 48, 48):
    name = "x".join(map(str, shape))
    for variant, backward, mode in [
        ("", False, "bilinear"),
        (", and backward", True, "bilinear"),
        (", nearest", False, "nearest"),
    ]:
        set_up = functools.partial(transform_features, shape, backward, mode)
        sweep(f"torch.grid_sample: {name}{variant}")(set_up)
    sweep(f"torch.resize: {name} doubled, and backward")(functools.partial(double_features, shape))

"""gtensor.torch, forward plus backward to the image and the coordinates, beside PyTorch."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Job, Peer, Run, case
from .resample import rotation, smooth_field, volume

LAYOUT: dict[str, Any] = {"batch_dims": 1, "channels_first": True}
STEPS = 50


def both_ways(function: Callable[..., Any], device: str, *arrays: Any) -> Callable[[], Any]:
    """A run gives the result and the image's gradient, which all contenders define alike."""
    import torch

    leaves = [torch.tensor(array[None], dtype=torch.float32, device=device) for array in arrays]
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

    step = grid_sample(device)
    return dataclasses.replace(
        step,
        run=repeated(step.run),
        peers={"PyTorch": lambda: Peer(repeated(step.peers["PyTorch"]().run))},
        traffic=STEPS * step.traffic,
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

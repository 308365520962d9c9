"""Resampling. The GPU's inputs are eight times the CPU's."""

from __future__ import annotations

import functools

import numpy as np

import gtensor as gt

from ..harness import Job, case, sweep
from . import resample_peers as peers
from ._arrays import Array


def scaled(shape: tuple[int, ...], device: str) -> tuple[int, ...]:
    return tuple(round(n * (8 if device == "cuda" else 1) ** (1 / len(shape))) for n in shape)


@functools.lru_cache(maxsize=1)
def smooth_noise(shape: tuple[int, ...], channels: tuple[int, ...], device: str) -> Array:
    """Values in about 0 to 1, with features some samples wide, so that methods can be compared."""
    coarse = np.random.default_rng(0).random((*(n // 8 for n in shape), *channels), np.float32)
    return gt.resize(gt.asarray(coarse, device=device), shape, order=3, prefilter=False).numpy()


def volume(device: str) -> Array:
    return smooth_noise(scaled((181, 217, 181), device), (), device)


def photo(device: str) -> Array:
    return (smooth_noise(scaled((2000, 3000), device), (3,), device) * 255).astype(np.uint8)


def rotation(shape: tuple[int, ...], degrees: tuple[float, ...]) -> Array:
    """Turns about the centre, in each plane of two axes in turn."""
    linear = np.eye(len(shape))
    for (a, b), angle in zip([(0, 1), (1, 2), (0, 2)], np.radians(degrees), strict=False):
        turn = np.eye(len(shape))
        turn[[a, a, b, b], [a, b, a, b]] = (
            np.cos(angle),
            -np.sin(angle),
            np.sin(angle),
            np.cos(angle),
        )
        linear = turn @ linear
    centre = (np.array(shape) - 1) / 2
    return np.c_[linear, centre - linear @ centre]


@functools.lru_cache(maxsize=1)
def smooth_field(shape: tuple[int, ...], device: str) -> Array:
    """Each sample's own index, moved by up to about ten samples."""
    coarse = np.random.default_rng(1).normal(0, 4, (6, 6, 6, 3)).astype(np.float32)
    field = gt.resize(gt.asarray(coarse, device=device), shape, order=3).numpy()
    for axis, index in enumerate(np.indices(shape, np.float32, sparse=True)):
        field[..., axis] += index
    return field


def middle(result: Array) -> Array:
    """Peers treat borders in their own ways."""
    return result[tuple(slice(n // 3, 2 * n // 3) if n > 4 else slice(None) for n in result.shape)]


def affine(order: int, dtype: str, device: str) -> Job:
    image = (volume(device) * 1000).astype(dtype)
    matrix, tensor = rotation(image.shape, (17, 11, 23)), gt.asarray(image, device=device)
    contenders = {
        "cpu": {"SimpleITK": peers.itk_affine, "SciPy": peers.ndimage_affine},
        "cuda": {"CuPy": peers.ndimage_affine},
    }[device]
    if order == 1:
        contenders["PyTorch"] = peers.torch_affine
    return Job(
        lambda: gt.warp_affine(tensor, matrix, order=order),
        {
            name: functools.partial(peer, image, matrix, order, device)
            for name, peer in contenders.items()
        },
        traffic=2 * image.nbytes,
        tolerance=1e-4,
        outliers=1e-3 if order == 0 else 0,
        compared=middle,
    )


case("affine 3-D, nearest int16", cpu=4, cuda=3)(functools.partial(affine, 0, "int16"))
case("affine 3-D, linear", cpu=5, cuda=2)(functools.partial(affine, 1, "float32"))
case("affine 3-D, cubic", cpu=25, cuda=4)(functools.partial(affine, 3, "float32"))
case("affine 3-D, order 5", cpu=15, cuda=3)(functools.partial(affine, 5, "float32"))


def pull(order: int, device: str) -> Job:
    image = volume(device)
    grid = smooth_field(image.shape, device)
    tensor, points = gt.asarray(image, device=device), gt.asarray(grid, device=device)
    contenders = {
        peers.ndimage_name(device): lambda: peers.ndimage_pull(image, grid, order, device)
    }
    if order == 1:
        contenders["PyTorch"] = lambda: peers.torch_pull(image, grid, device)
    return Job(
        lambda: gt.pull(tensor, points, order=order),
        contenders,
        traffic=2 * image.nbytes + grid.nbytes,
        tolerance=1e-4,
        compared=middle,
    )


case("pull 3-D, linear", cpu=20, cuda=2)(functools.partial(pull, 1))
case("pull 3-D, cubic", cpu=30, cuda=4)(functools.partial(pull, 3))


@case("push 3-D, linear", cpu=15, cuda=2)
def push(device: str) -> Job:
    values = volume(device)
    grid = smooth_field(values.shape, device)
    tensor, points = gt.asarray(values, device=device), gt.asarray(grid, device=device)
    return Job(
        lambda: gt.push(tensor, points, values.shape),
        {"PyTorch": lambda: peers.torch_push(values, grid, device)},
        traffic=2 * values.nbytes + grid.nbytes,
        tolerance=1e-4,
    )


@case("rotate RGB8, linear", cpu=2, cuda=2)
def rotate(device: str) -> Job:
    image = photo(device)
    matrix, tensor = rotation(image.shape[:2], (23,)), gt.asarray(image, device=device)
    name, peer = ("OpenCV", peers.opencv_rotate) if device == "cpu" else ("NPP", peers.npp_rotate)
    return Job(
        lambda: gt.warp_affine(tensor, matrix),
        {name: lambda: peer(image, matrix)},
        traffic=2 * image.nbytes,
        tolerance=0.01,
        compared=middle,
    )


@case("shrink RGB8 2.7x, antialiased", cpu=2, cuda=2)
def shrink(device: str) -> Job:
    image = photo(device)
    shape = round(image.shape[0] / 2.7), round(image.shape[1] / 2.7)
    tensor = gt.asarray(image, device=device)
    contenders = {"PyTorch": lambda: peers.torch_shrink(image, shape, device)}
    if device == "cpu":
        contenders["OpenCV"] = lambda: peers.opencv_shrink(image, shape)
    else:
        contenders["NPP"] = lambda: peers.npp_shrink(image, shape)
    return Job(
        lambda: gt.resize(tensor, shape),
        contenders,
        traffic=image.nbytes + 3 * shape[0] * shape[1],
        tolerance=0.02,  # OpenCV and NPP average over boxes
        compared=middle,
    )


@case("enlarge 3-D 1.5x, cubic", cpu=100, cuda=5)
def enlarge(device: str) -> Job:
    image = smooth_noise(scaled((120, 144, 120), device), (), device)
    shape, tensor = tuple(n * 3 // 2 for n in image.shape), gt.asarray(image, device=device)
    return Job(
        lambda: gt.resize(tensor, shape, order=3),
        {peers.ndimage_name(device): lambda: peers.ndimage_zoom(image, 1.5, device)},
        traffic=image.nbytes + 4 * int(np.prod(shape)),
        tolerance=1e-4,
    )


@sweep("resample: 4 points of 8x8")
def tiny(device: str) -> Job:
    image, grid = np.arange(64, dtype=np.float32).reshape(8, 8), np.full((4, 2), 2.25, np.float32)
    tensor, points = gt.asarray(image, device=device), gt.asarray(grid, device=device)
    contenders = {peers.ndimage_name(device): lambda: peers.ndimage_pull(image, grid, 1, device)}
    return Job(lambda: gt.pull(tensor, points), contenders, traffic=image.nbytes, tolerance=1e-6)

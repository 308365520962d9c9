"""A description of one resampling call, and the inputs that follow from it."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import gtensor as gt

from ._arrays import ATLAS, BRAIN, Array
from .resample import rotation

USUAL_ELEMENTS = {"cpu": 1.5e6, "cuda": 24e6}


@dataclass(frozen=True)
class Work:
    """Images have as many elements whatever their axes, so that variants do equal work.

    operator: affine, aligned (an affine that only scales and shifts), pull, push, count, grad,
        resize or prefilter.
    aspect: the proportions of the spatial axes. A negative number is a fixed length.
    size, scale: factors on the usual number of elements, for a family and for a variant.
    data: smooth, noise, scan, atlas or photo.
    points: smooth, scattered or outside; a matrix may also turn across rows or planes alone.
    view: dense, strided, transposed or flipped.
    """

    operator: str
    aspect: tuple[float, ...] = (1, 1.2, 1.05)
    dtype: str = "float32"
    order: int = 1
    bound: str = "zero"
    channels: int = 0
    channels_first: bool = False
    batched: bool = False
    size: float = 1
    scale: float = 1
    zoom: float = 1
    data: str = "smooth"
    points: str = "smooth"
    view: str = "dense"
    options: dict[str, Any] = field(default_factory=dict)


def real_image(data: str) -> Array:
    if data == "photo":
        import skimage.data

        return np.asarray(skimage.data.astronaut())
    return gt.load(BRAIN if data == "scan" else ATLAS).numpy()


@functools.lru_cache(maxsize=2)
def pattern(data: str, shape: tuple[int, ...], device: str) -> gt.Tensor:
    """Float32 values from 0 to about 255, of shape (batch, *spatial, channels)."""
    if data in ("smooth", "noise"):
        spatial = shape[1:-1] if data == "noise" else [n // 8 + 1 for n in shape[1:-1]]
        values = np.random.default_rng(0).integers(0, 256, (shape[0], *spatial, shape[-1]), "u1")
    else:
        values = real_image(data)
        values = values.reshape(1, *values.shape[: len(shape) - 2], -1)
    order = {"smooth": 3, "noise": 0, "atlas": 0}.get(data, 1)
    coarse = gt.asarray(values, device=device)
    return gt.resize(coarse, shape[1:-1], order, prefilter=False, batch_dims=1, dtype="float32")


@functools.lru_cache(maxsize=2)
def field_of(
    points: str, batch: int, shape: tuple[int, ...], relative: bool, device: str
) -> gt.Tensor:
    """Coordinates of shape (batch, *shape, D), or their offsets from each point's own index."""
    generator, ndim = np.random.default_rng(1), len(shape)
    ends = np.array(shape, np.float32) - 1
    if points == "scattered":
        scattered = generator.random((batch, *shape, ndim), np.float32)
        return gt.asarray(np.multiply(scattered, ends, out=scattered), device=device)

    knots = generator.normal(0, np.minimum(ends / 40, 4), (batch, *[6] * ndim, ndim))
    if not relative:
        spread = 4 if points == "outside" else 1
        knots += ends * (0.5 + spread * (np.moveaxis(np.indices([6] * ndim), 0, -1) / 5 - 0.5))
    coarse = gt.asarray(knots.astype(np.float32), device=device)
    return gt.resize(coarse, shape, align="centers", batch_dims=1)


class Inputs:
    """`samples` is (batch, *spatial, channels), and `image` the same in the work's own layout."""

    def __init__(self, work: Work, device: str) -> None:
        self.work, self.device, self.ndim = work, device, len(work.aspect)

        pixels = work.size * work.scale * USUAL_ELEMENTS[device] / max(work.channels, 1)
        free = sum(n > 0 for n in work.aspect)
        unit = (pixels / abs(math.prod(work.aspect))) ** (1 / free) if free else 0
        self.spatial = tuple(round(n * unit if n > 0 else -n) for n in work.aspect)
        self.batch = round(pixels / math.prod(self.spatial)) if work.batched else 1
        self.resized = tuple(max(round(n * work.zoom), 1) for n in self.spatial)

        shape = self.batch, *self.spatial, max(work.channels, 1)
        self.samples = pattern(work.data, shape, device).astype(work.dtype)
        self.image = self.viewed(self.arranged(self.samples).copy())

    def arranged(self, values: Any) -> Any:
        """From (batch, *points, channels) to the work's own axes."""
        values = gt.asarray(values)
        if self.work.channels_first:
            values = values.transpose(0, self.ndim + 1, *range(1, self.ndim + 1))
        values = values if self.work.channels else values[..., 0]
        return values if self.work.batched else values[0]

    def viewed(self, image: gt.Tensor) -> Any:
        backwards = [slice(None, None, -1)] * self.ndim
        if self.work.view == "transposed":
            return image.transpose().copy().transpose()
        if self.work.view == "flipped":
            return image[*backwards].copy()[*backwards]
        if self.work.view == "strided":
            wider = gt.zeros((*image.shape, 2), image.dtype, self.device)
            wider[..., 0] = image
            return wider[..., 0]
        return image

    @property
    def matrix(self) -> Array:
        if self.work.operator == "aligned":
            return np.c_[np.eye(self.ndim) * 0.93, np.full(self.ndim, 2.3)]
        angles = {"across rows": (0, 23), "across planes": (23,)}.get(
            self.work.points, (17, 11, 23)
        )
        matrix = rotation(
            self.spatial, (23,) if self.ndim == 2 or min(self.spatial) < 8 else angles
        )
        if self.work.points == "outside":
            matrix[:, -1] -= 3 * matrix[:, :-1] @ (np.array(self.spatial) - 1) / 2
            matrix[:, :-1] *= 4
        return matrix

    def grid(self, relative: bool = False) -> gt.Tensor:
        """Of shape (batch, *spatial, D)."""
        if self.work.operator not in ("affine", "aligned"):
            return field_of(self.work.points, self.batch, self.spatial, relative, self.device)
        corners = np.moveaxis(np.indices([2] * self.ndim), 0, -1) * (np.array(self.spatial) - 1)
        moved = (corners @ self.matrix[:, :-1].T + self.matrix[:, -1]).astype(np.float32)
        coarse = gt.asarray(np.repeat(moved[None], self.batch, 0), device=self.device)
        return gt.resize(coarse, self.spatial, align="centers", batch_dims=1)

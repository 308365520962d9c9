"""Resampling of PyTorch tensors, with autograd.

`pull`, `push`, `warp_affine` and `resize` take the arguments of their namesakes in `gtensor`, but
no `out`. For PyTorch's usual layout, pass `batch_dims=1, channels_first=True`. On a GPU they run on
PyTorch's current stream and take their results' memory from its allocator.
"""

from __future__ import annotations

from typing import Unpack

import torch
from torch import Tensor

from ._resample import Bound, GridSettings, Order, Settings
from ._tensor import ArrayLike, ShapeLike, as_shape, asarray
from ._torch_autograd import Pull, Push, Resize, Warp
from ._torch_calls import apply

__all__ = ["grid_sample", "pull", "push", "resize", "warp_affine"]

_ORDERS = {"nearest": 0, "bilinear": 1, "trilinear": 1, "linear": 1, "cubic": 3}
_BOUNDS = {"zeros": "zero", "border": "replicate", "reflection": "dct2"}


def _as_coordinates(values: ArrayLike) -> Tensor:
    if not isinstance(values, Tensor):
        return torch.from_dlpack(asarray(values).astype("float64"))
    return values.float() if values.dtype in (torch.float16, torch.bfloat16) else values


def _as_grid(values: ArrayLike, beside: Tensor) -> Tensor:
    grid = _as_coordinates(values)
    return grid if grid.device == beside.device else grid.to(beside.device)


def pull(
    image: Tensor,
    grid: ArrayLike,
    order: Order = None,
    bound: Bound = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """Samples `image` at `grid`, as `gtensor.pull` does. Both get gradients."""
    return apply(Pull, image, _as_grid(grid, image), order=order, bound=bound, **settings)


def push(
    values: Tensor,
    grid: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """Spreads `values` at `grid`, as `gtensor.push` does. Both get gradients."""
    grid = _as_grid(grid, values)
    return apply(Push, values, grid, as_shape(shape), order=order, bound=bound, **settings)


def warp_affine(
    image: Tensor,
    matrix: ArrayLike,
    shape: ShapeLike | None = None,
    order: Order = None,
    bound: Bound = None,
    **settings: Unpack[Settings],
) -> Tensor:
    """Samples `image` at `matrix` times each index, as `gtensor.warp_affine` does.

    Both get gradients. The last row of a homogeneous matrix gets zeros.
    """
    lengths = None if shape is None else as_shape(shape)
    matrix = _as_coordinates(matrix)
    return apply(Warp, image, matrix, lengths, order=order, bound=bound, **settings)


def resize(
    image: Tensor,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    align: str = "edges",
    antialias: bool = True,
    **settings: Unpack[Settings],
) -> Tensor:
    """Resizes `image`, as `gtensor.resize` does. It gets a gradient.

    An image in PyTorch's `channels_last` memory format gives a result in that format.
    """
    chosen = {"order": order, "bound": bound, "align": align, "antialias": antialias, **settings}
    lengths, axis = as_shape(shape), settings.get("batch_dims") or 0
    if settings.get("channels_first") and _interleaves(image, axis, len(lengths)):
        chosen["channels_first"] = False
        return apply(Resize, image.movedim(axis, -1), lengths, **chosen).movedim(-1, axis)
    return apply(Resize, image, lengths, **chosen)


def _interleaves(image: Tensor, axis: int, ndim: int) -> bool:
    """Whether `axis` is the only channel axis, and has each pixel's channels side by side."""
    if not isinstance(image, Tensor) or image.ndim != axis + 1 + ndim:
        return False
    return image.stride(axis) == 1 and not image.is_contiguous()


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str | int = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
    *,
    prefilter: bool = True,
) -> Tensor:
    """`torch.nn.functional.grid_sample`, with B-splines up to order 7 in any number of dimensions.

    `input` is (N, C, *spatial). `grid` is (N, *points, D), from -1 to 1, and its first component
    runs along the last axis.

    mode: "nearest", "bilinear", "cubic", or an order from 0 to 7. "bicubic" is PyTorch's cubic
        convolution for 4-D input, and "cubic" for any other.
    padding_mode: "zeros", "border" or "reflection".
    align_corners: whether -1 and 1 are the centres of the end samples, not their outer edges.
    prefilter: whether orders above 1 pass through the samples.
    """
    if mode == "bicubic" and input.ndim == 4:
        return torch.nn.functional.grid_sample(input, grid, mode, padding_mode, align_corners)

    order = 3 if mode == "bicubic" else _ORDERS.get(mode) if isinstance(mode, str) else mode
    if order is None:
        raise ValueError(f"mode must be an order or one of {[*_ORDERS, 'bicubic']}, not {mode!r}")
    if padding_mode not in _BOUNDS:
        raise ValueError(f"padding_mode must be one of {list(_BOUNDS)}, not {padding_mode!r}")
    if grid.ndim < 2 or grid.shape[-1] != input.ndim - 2 or grid.shape[0] != input.shape[0]:
        shapes = f"{tuple(input.shape)} and {tuple(grid.shape)}"
        raise ValueError(f"input and grid must be (N, C, *spatial) and (N, ..., D), not {shapes}")

    bound = "dct1" if align_corners and padding_mode == "reflection" else _BOUNDS[padding_mode]
    return apply(
        Pull,
        input,
        _as_grid(grid, input),
        order=order,
        bound=bound,
        prefilter=prefilter,
        normalized=True,
        align="centers" if align_corners else "edges",
        batch_dims=1,
        channels_first=True,
    )

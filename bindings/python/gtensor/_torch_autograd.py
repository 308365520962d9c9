"""The autograd functions that sample at points. `pull` and `push` are each other's backward."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from . import _torch_calls as calls
from ._splines import TIE_TOLERANCE, each_axis
from ._torch_calls import Settings

# Up to here, float32 places a point well within the accuracy of a float32 result.
_LONGEST_FLOAT_AXIS = 1024


def linear_part(settings: Settings) -> Settings:
    """The settings of a backward pass, in which the fill is a constant."""
    return {name: value for name, value in settings.items() if name not in ("fill", "dtype")}


class Grad(Function):
    """The gradient by the grid, which cannot be differentiated again."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, image: Tensor, grid: Tensor, by: Tensor) -> Tensor:
        return calls.grad(image, grid, by, settings)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        raise NotImplementedError("gtensor.torch has no second derivatives that involve the grid")


class Pull(Function):
    """`gtensor.pull`."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, image: Tensor, grid: Tensor) -> Tensor:
        result = calls.pull(image, grid, settings)
        ctx.settings, ctx.shape = settings, calls.spatial_shape(image, grid.shape[-1], settings)
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, grid)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        image, grid = ctx.saved_tensors
        _, by_image, by_grid = ctx.needs_input_grad
        return (
            None,
            Push.apply(linear_part(ctx.settings), gradient, grid, ctx.shape) if by_image else None,
            Grad.apply(ctx.settings, image, grid, gradient) if by_grid else None,
        )


class Push(Function):
    """`gtensor.push`."""

    @staticmethod
    def forward(
        ctx: Any, settings: Settings, values: Tensor, grid: Tensor, shape: list[int]
    ) -> Tensor:
        ctx.settings = linear_part(settings)
        ctx.save_for_backward(values if ctx.needs_input_grad[2] else None, grid)
        return calls.push(values, grid, shape, settings)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        values, grid = ctx.saved_tensors
        _, by_values, by_grid, _ = ctx.needs_input_grad
        return (
            None,
            Pull.apply(ctx.settings, gradient, grid) if by_values else None,
            Grad.apply(ctx.settings, gradient, grid, values) if by_grid else None,
            None,
        )


class Warp(Function):
    """`gtensor.warp_affine`. Only the backward pass builds a grid."""

    @staticmethod
    def forward(
        ctx: Any, settings: Settings, image: Tensor, matrix: Tensor, shape: list[int] | None
    ) -> Tensor:
        result = calls.warp(image, matrix, shape, settings)
        ctx.settings = {**settings, "displacement": False}
        ctx.shape = calls.spatial_shape(image, matrix.shape[-1] - 1, settings)
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, matrix)
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        (image, matrix), settings = ctx.saved_tensors, ctx.settings
        grid = _affine_grid(matrix, gradient, ctx.shape, settings)
        by_image = by_matrix = None
        if ctx.needs_input_grad[1]:
            by_image = calls.push(gradient, grid, ctx.shape, linear_part(settings))
        if ctx.needs_input_grad[2]:
            rows = _moments(calls.grad(image, grid, gradient, settings))
            by_matrix = torch.zeros_like(matrix)
            by_matrix[..., : len(ctx.shape), :] = rows.view(*matrix.shape[:-2], *rows.shape[-2:])
        return None, by_image, by_matrix, None


def _affine_grid(matrix: Tensor, result: Tensor, source: list[int], settings: Settings) -> Tensor:
    """The coordinates at which `warp_affine` sampled an image of shape `source`."""
    ndim, batch_dims = len(source), settings.get("batch_dims", 0)
    shape = calls.spatial_shape(result, ndim, settings)
    picks = [order == 0 for order in each_axis(settings.get("order", 1), ndim)]
    precise = result.dtype is torch.float64 or max(*shape, *source) > _LONGEST_FLOAT_AXIS
    dtype = torch.float64 if precise or any(picks) else torch.float32

    batch = matrix.shape[:-2] if matrix.shape[:-2].numel() != 1 else (1,) * batch_dims
    rows = matrix[..., :ndim, :].to(result.device, torch.float64)
    *steps, origin = rows.reshape(*batch, *[1] * ndim, ndim, ndim + 1).unbind(-1)
    if any(picks):
        origin = origin + TIE_TOLERANCE * origin.new_tensor(picks)

    indices = [torch.arange(length, device=result.device) for length in shape]
    terms = [
        step * index.view(-1, *[1] * (ndim - axis))
        for axis, (step, index) in enumerate(zip(steps, indices, strict=True))
    ]
    plane = sum(terms[1:], origin).to(dtype)
    if ndim == 1:
        return plane + terms[0].to(dtype)

    # PyTorch vectorises only long rows, so components are not broadcast.
    first = terms[0].to(dtype).expand(*terms[0].shape[:-2], shape[-1], ndim).flatten(-2)
    grid = calls.empty_like(plane.expand(*batch, *shape, ndim))
    torch.add(first, plane.flatten(-2), out=grid.flatten(-2))
    return grid


def _moments(field: Tensor) -> Tensor:
    """The sums over a (*batch, *shape, D) field of its products with each index and with 1."""
    ndim, moments = field.shape[-1], []
    first = field.ndim - 1 - ndim
    while field.ndim - first > 2:
        # Whole rows are summed first, since PyTorch vectorises only long ones.
        rows = field.unsqueeze(-3).flatten(first + 1, -3).sum(-3)
        moments.append(_first_moment(rows.sum(-2)))
        field = field.sum(first)
    return torch.stack([*moments, _first_moment(field), field.double().sum(-2)], -1)


def _first_moment(profile: Tensor) -> Tensor:
    index = torch.arange(profile.shape[-2], device=profile.device)
    return (profile.double() * index[:, None]).sum(-2)


class GridSample(Function):
    """`pull` at PyTorch's coordinates, which are normalised and in reverse order."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, image: Tensor, grid: Tensor, corners: bool) -> Tensor:
        lengths = image.shape[:1:-1]
        ctx.scales = [(length - corners) / 2 for length in lengths]
        if settings["order"] == 0:
            points = _nearest(grid, lengths, corners, settings["bound"])
        else:
            points = calls.empty_like(grid)
            scales, centres = _rows(grid, ctx.scales, [(length - 1) / 2 for length in lengths])
            torch.addcmul(centres, _as_rows(grid), scales, out=_as_rows(points))

        ctx.settings, ctx.shape = settings, image.shape[2:]
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, points)
        return calls.pull(_reversed_axes(image), points, settings)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        image, points = ctx.saved_tensors
        by_image = by_grid = None
        if ctx.needs_input_grad[1]:
            in_axis_order = calls.borrow(points).slice(-1, -1, -1 - points.shape[-1], -1)
            by_image = calls.push(gradient, in_axis_order, ctx.shape, linear_part(ctx.settings))
        if ctx.needs_input_grad[2]:
            by_grid = calls.grad(_reversed_axes(image), points, gradient, ctx.settings)
            _as_rows(by_grid).mul_(_rows(by_grid, ctx.scales)[0])
        return None, by_image, by_grid, None


def _reversed_axes(image: Tensor) -> Tensor:
    return image.permute(0, 1, *range(image.ndim - 1, 1, -1))


def _as_rows(grid: Tensor) -> Tensor:
    return grid.flatten(-2)


def _rows(grid: Tensor, *values: Sequence[float]) -> Tensor:
    """Each list of one value for each component, repeated along a row of the grid."""
    table = torch.tensor(values, dtype=grid.dtype).to(grid.device, non_blocking=True)
    return table.repeat(1, grid.shape[-2])


def _nearest(grid: Tensor, lengths: Sequence[int], corners: bool, bound: str) -> Tensor:
    """PyTorch reflects first, and then rounds ties to even."""
    sizes = _rows(grid, lengths)[0]
    points = (_as_rows(grid) + 1).mul_((sizes - int(corners)) / 2).sub_(0 if corners else 0.5)
    if bound != "dct2":
        return points.round_().view(grid.shape)
    mirrored = ((points + 0.5) / sizes).floor_().remainder_(2)
    return (points + mirrored).round_().sub_(mirrored).view(grid.shape)

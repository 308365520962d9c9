"""The autograd functions. Each linear one and its adjoint are each other's backward."""

from __future__ import annotations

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
        if by_image and by_grid and not torch.is_grad_enabled():
            return None, *calls.backward(image, grid, gradient, ctx.settings)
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


class Resize(Function):
    """`gtensor.resize`."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, image: Tensor, shape: list[int]) -> Tensor:
        ctx.settings, ctx.shape = settings, calls.spatial_shape(image, len(shape), settings)
        return calls.resize(image, shape, settings)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, ResizeAdjoint.apply(linear_part(ctx.settings), gradient, ctx.shape), None


class ResizeAdjoint(Function):
    """`gtensor.resize_adjoint`."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, values: Tensor, shape: list[int]) -> Tensor:
        ctx.settings, ctx.shape = settings, calls.spatial_shape(values, len(shape), settings)
        return calls.resize_adjoint(values, shape, settings)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, Resize.apply(ctx.settings, gradient, ctx.shape), None


class Warp(Function):
    """`gtensor.warp_affine`. Only the backward pass builds a grid."""

    @staticmethod
    def forward(
        ctx: Any, settings: Settings, image: Tensor, matrix: Tensor, shape: list[int] | None
    ) -> Tensor:
        result = calls.warp(image, matrix, shape, settings)
        ctx.settings = {**settings, "displacement": False, "normalized": False}
        ctx.shape = calls.spatial_shape(image, matrix.shape[-1] - 1, settings)
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, matrix)
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        (image, matrix), settings = ctx.saved_tensors, ctx.settings
        if (
            settings.get("antialias")
            and (matrix.diagonal(0, -2, -1)[..., : len(ctx.shape)] > 1).any()
        ):
            raise NotImplementedError("an antialiased warp_affine has no gradient: use resize")
        grid = _affine_grid(matrix, gradient, ctx.shape, settings)
        if not ctx.needs_input_grad[2]:
            return None, calls.push(gradient, grid, ctx.shape, linear_part(settings)), None, None
        if ctx.needs_input_grad[1]:
            by_image, by_grid = calls.backward(image, grid, gradient, settings)
        else:
            by_image, by_grid = None, calls.grad(image, grid, gradient, settings)

        rows, by_matrix = _moments(by_grid), torch.zeros_like(matrix)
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

"""The autograd functions. Each linear one and its adjoint are each other's backward."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from ._splines import TIE_TOLERANCE, each_axis
from ._torch_calls import Calls, empty_like

# Up to here, float32 places a point well within the accuracy of a float32 result.
_LONGEST_FLOAT_AXIS = 1024


class Grad(Function):
    """The gradient by the grid, which cannot be differentiated again."""

    @staticmethod
    def forward(ctx: Any, calls: Calls, image: Tensor, grid: Tensor, by: Tensor) -> Tensor:
        return calls.grad(image, grid, by)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        raise NotImplementedError("gtensor.torch has no second derivatives that involve the grid")


class Pull(Function):
    """`gtensor.pull`."""

    @staticmethod
    def forward(ctx: Any, calls: Calls, image: Tensor, grid: Tensor) -> Tensor:
        result = calls.pull(image, grid)
        ctx.calls, ctx.shape = calls, image.shape
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, grid)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        image, grid = ctx.saved_tensors
        _, by_image, by_grid = ctx.needs_input_grad
        if by_image and by_grid and not torch.is_grad_enabled():
            return None, *ctx.calls.backward(image, grid, gradient)
        shape = ctx.calls.spatial_shape(ctx.shape, grid.shape[-1])
        return (
            None,
            Push.apply(ctx.calls.linear_part, gradient, grid, shape) if by_image else None,
            Grad.apply(ctx.calls, image, grid, gradient) if by_grid else None,
        )


class Push(Function):
    """`gtensor.push`."""

    @staticmethod
    def forward(ctx: Any, calls: Calls, values: Tensor, grid: Tensor, shape: list[int]) -> Tensor:
        ctx.calls = calls.linear_part
        ctx.save_for_backward(values if ctx.needs_input_grad[2] else None, grid)
        return calls.push(values, grid, shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        values, grid = ctx.saved_tensors
        _, by_values, by_grid, _ = ctx.needs_input_grad
        return (
            None,
            Pull.apply(ctx.calls, gradient, grid) if by_values else None,
            Grad.apply(ctx.calls, gradient, grid, values) if by_grid else None,
            None,
        )


class Resize(Function):
    """`gtensor.resize`."""

    @staticmethod
    def forward(ctx: Any, calls: Calls, image: Tensor, shape: list[int]) -> Tensor:
        ctx.calls, ctx.shape = calls, calls.spatial_shape(image.shape, len(shape))
        return calls.resize(image, shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, ResizeAdjoint.apply(ctx.calls.linear_part, gradient, ctx.shape), None


class ResizeAdjoint(Function):
    """`gtensor.resize_adjoint`."""

    @staticmethod
    def forward(ctx: Any, calls: Calls, values: Tensor, shape: list[int]) -> Tensor:
        ctx.calls, ctx.shape = calls, calls.spatial_shape(values.shape, len(shape))
        return calls.resize_adjoint(values, shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, Resize.apply(ctx.calls, gradient, ctx.shape), None


class Warp(Function):
    """`gtensor.warp_affine`. Only the backward pass builds a grid."""

    @staticmethod
    def forward(
        ctx: Any, calls: Calls, image: Tensor, matrix: Tensor, shape: list[int] | None
    ) -> Tensor:
        result = calls.warp(image, matrix, shape)
        ctx.calls = calls
        ctx.shape = calls.spatial_shape(image.shape, matrix.shape[-1] - 1)
        ctx.save_for_backward(image if ctx.needs_input_grad[2] else None, matrix)
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        image, matrix = ctx.saved_tensors
        calls = ctx.calls.but(displacement=None, normalized=None)
        if (
            calls.settings.get("antialias")
            and (matrix.diagonal(0, -2, -1)[..., : len(ctx.shape)] > 1).any()
        ):
            raise NotImplementedError("an antialiased warp_affine has no gradient: use resize")
        grid = _affine_grid(matrix, gradient, ctx.shape, calls)
        if not ctx.needs_input_grad[2]:
            return None, calls.linear_part.push(gradient, grid, ctx.shape), None, None
        if ctx.needs_input_grad[1]:
            by_image, by_grid = calls.backward(image, grid, gradient)
        else:
            by_image, by_grid = None, calls.grad(image, grid, gradient)

        rows, by_matrix = _moments(by_grid), torch.zeros_like(matrix)
        by_matrix[..., : len(ctx.shape), :] = rows.view(*matrix.shape[:-2], *rows.shape[-2:])
        return None, by_image, by_matrix, None


def _affine_grid(matrix: Tensor, result: Tensor, source: list[int], calls: Calls) -> Tensor:
    """The coordinates at which `warp_affine` sampled an image of shape `source`."""
    ndim, batch_dims = len(source), calls.batch_dims
    shape = calls.spatial_shape(result.shape, ndim)
    picks = [order == 0 for order in each_axis(calls.settings.get("order", 1), ndim)]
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
    grid = empty_like(plane.expand(*batch, *shape, ndim))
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

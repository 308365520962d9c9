"""Calls the resampling functions on PyTorch's tensors, stream and memory."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from . import _exchange, _resample, _tensor
from ._device import device as find_device
from ._library import dtype_name

Settings = dict[str, Any]

_gpu = functools.cache(lambda index: find_device(f"cuda:{index}"))


def apply(function: Any, main: Tensor, *arguments: Any, **settings: Any) -> Tensor:
    """Applies an autograd function. gtensor has no bfloat16, so float32 stands in for it."""
    if torch.compiler.is_compiling():  # which cannot trace into the library
        return torch.compiler.disable(apply)(function, main, *arguments, **settings)
    if not isinstance(main, Tensor):
        raise TypeError(f"gtensor.torch takes a torch.Tensor, not {type(main).__name__}")
    if "out" in settings:
        raise TypeError("gtensor.torch takes no out, which autograd could not follow")

    chosen = {name: value for name, value in settings.items() if value is not None}
    if torch.are_deterministic_algorithms_enabled():
        chosen.setdefault("deterministic", True)
    narrows = chosen.get("dtype", main.dtype) is torch.bfloat16
    if narrows:
        chosen["dtype"] = torch.float32
    widened = main.float() if main.dtype is torch.bfloat16 else main
    result = function.apply(chosen, widened, *arguments)
    return result.bfloat16() if narrows else result


def borrow(tensor: Tensor) -> _tensor.Tensor:
    """A view for use on the current stream, where PyTorch's allocator keeps reuse in order."""
    capsule = to_dlpack(tensor.resolve_neg() if tensor.is_neg() else tensor)
    return _exchange.from_stream_ordered_capsule(capsule)


def _adopt(result: _tensor.Tensor) -> Tensor:
    """A new tensor on the CPU, which needs none of the slow checks of DLPack's protocol."""
    return torch.from_dlpack(_exchange.to_capsule(result.__gpointer__, False, False, 0))


def empty_like(tensor: Tensor) -> Tensor:
    """A contiguous tensor to fill. On the CPU, gtensor's memory saves faulting in new pages."""
    if tensor.is_cuda:
        return tensor.new_empty(tensor.shape)
    return _adopt(_tensor.zeros(tensor.shape, tensor.dtype))


def _call_for_each(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    shapes: Sequence[Sequence[int]],
    settings: Settings,
) -> list[Tensor]:
    """Gives a result for each shape. The first argument decides the device and default dtype."""
    main, single = arguments[0], len(shapes) == 1
    views = [borrow(each) if isinstance(each, Tensor) else each for each in arguments]
    if not main.is_cuda:
        results = function(*views, **settings)
        return [_adopt(result) for result in ([results] if single else results)]

    dtype = settings.get("dtype", main.dtype)
    dtype = dtype if isinstance(dtype, torch.dtype) else getattr(torch, dtype_name(dtype))
    outs = [main.new_empty([max(length, 0) for length in shape], dtype=dtype) for shape in shapes]
    index = main.get_device()
    out = borrow(*outs) if single else tuple(map(borrow, outs))

    # torch.cuda.current_stream takes longer than the launch. Triton asks this way too.
    gpu, stream = _gpu(index), torch._C._cuda_getCurrentRawStream(index)
    if stream == gpu.get_stream():
        function(*views, out=out, **settings)
    else:
        with gpu.on_stream(stream):
            function(*views, out=out, **settings)
    return outs


def _call(
    function: Callable[..., _tensor.Tensor],
    arguments: tuple[Any, ...],
    shape: Sequence[int],
    settings: Settings,
) -> Tensor:
    return _call_for_each(function, arguments, [shape], settings)[0]


def middle_axes(ndim: int, count: int, settings: Settings) -> slice:
    """The `count` spatial or point axes of a tensor with `ndim` axes."""
    first = ndim - count if settings.get("channels_first") else settings.get("batch_dims", 0)
    return slice(first, first + count)


def _replaced(tensor: Tensor, count: int, lengths: Sequence[int], settings: Settings) -> list[int]:
    shape = list(tensor.shape)
    shape[middle_axes(tensor.ndim, count, settings)] = lengths
    return shape


def spatial_shape(image: Tensor, ndim: int, settings: Settings) -> list[int]:
    """The lengths of an image's spatial axes."""
    return list(image.shape[middle_axes(image.ndim, ndim, settings)])


def _points(grid: Any, settings: Settings) -> Sequence[int]:
    return grid.shape[settings.get("batch_dims", 0) : -1]


def _summing(tensor: Tensor, settings: Settings) -> Settings:
    return settings if tensor.is_floating_point() else {"dtype": torch.float32, **settings}


def pull(image: Tensor, grid: Tensor, settings: Settings) -> Tensor:
    """`gtensor.pull`."""
    shape = _replaced(image, sum(grid.shape[-1:]), _points(grid, settings), settings)
    return _call(_resample.pull, (image, grid), shape, settings)


def push(values: Tensor, grid: Tensor, lengths: Sequence[int], settings: Settings) -> Tensor:
    """`gtensor.push`."""
    shape = _replaced(values, len(_points(grid, settings)), lengths, settings)
    return _call(_resample.push, (values, grid, lengths), shape, _summing(values, settings))


def _grid_for_each_image(image: Tensor, grid: Tensor, settings: Settings) -> Sequence[int]:
    batch_dims = settings.get("batch_dims", 0)
    return (*image.shape[:batch_dims], *grid.shape[batch_dims:])


def _differentiating(cotangent: Tensor, settings: Settings) -> Settings:
    is_double = cotangent.dtype is torch.float64
    return {**settings, "dtype": torch.float64 if is_double else torch.float32}


def grad(image: Tensor, grid: Tensor, cotangent: Tensor, settings: Settings) -> Tensor:
    """`gtensor.grad`, summed over the images that share a grid."""
    shape = _grid_for_each_image(image, grid, settings)
    settings = _differentiating(cotangent, settings)
    return _call(_resample.grad, (image, grid, cotangent), shape, settings).sum_to_size(grid.shape)


def backward(
    image: Tensor, grid: Tensor, cotangent: Tensor, settings: Settings
) -> tuple[Tensor, Tensor]:
    """`gtensor.backward`, likewise."""
    shapes = image.shape, _grid_for_each_image(image, grid, settings)
    by_image, by_grid = _call_for_each(
        _resample.backward, (image, grid, cotangent), shapes, _differentiating(cotangent, settings)
    )
    return by_image, by_grid.sum_to_size(grid.shape)


def warp(image: Tensor, matrix: Tensor, lengths: list[int] | None, settings: Settings) -> Tensor:
    """`gtensor.warp_affine`."""
    shape = image.shape if lengths is None else _replaced(image, len(lengths), lengths, settings)
    return _call(_resample.warp_affine, (image, matrix, lengths), shape, settings)


def resize(image: Tensor, lengths: list[int], settings: Settings) -> Tensor:
    """`gtensor.resize`."""
    shape = _replaced(image, len(lengths), lengths, settings)
    return _call(_resample.resize, (image, lengths), shape, settings)


def resize_adjoint(values: Tensor, lengths: list[int], settings: Settings) -> Tensor:
    """`gtensor.resize_adjoint`."""
    shape = _replaced(values, len(lengths), lengths, settings)
    return _call(_resample.resize_adjoint, (values, lengths), shape, settings)

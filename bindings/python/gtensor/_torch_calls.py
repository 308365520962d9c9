"""Calls a resampler on PyTorch's tensors, stream and memory.

On small images this code takes longer than the kernels, so what follows from the settings alone is
worked out once.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from . import _exchange, _tensor
from ._device import device as find_device
from ._errors import translated
from ._library import cached, dtype_name, new_operator
from ._resample import Resampler

_gpu = functools.cache(lambda index: find_device(f"cuda:{index}"))


def apply(function: Any, main: Tensor, *arguments: Any, **settings: Any) -> Tensor:
    """Applies an autograd function. gtensor has no bfloat16, so float32 stands in for it."""
    if torch.compiler.is_compiling():  # which cannot trace into the library
        return torch.compiler.disable(apply)(function, main, *arguments, **settings)
    if not isinstance(main, Tensor):
        raise TypeError(f"gtensor.torch takes a torch.Tensor, not {type(main).__name__}")
    if "out" in settings:
        raise TypeError("gtensor.torch takes no out, which autograd could not follow")

    if torch.are_deterministic_algorithms_enabled() and settings.get("deterministic") is None:
        settings["deterministic"] = True
    dtype = settings.get("dtype")
    narrows = (main.dtype if dtype is None else dtype) is torch.bfloat16
    if narrows:
        settings["dtype"] = torch.float32
    widened = main.float() if main.dtype is torch.bfloat16 else main
    result = function.apply(_calls_with(**settings), widened, *arguments)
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


@translated
def _run(method: Callable[..., Any], main: Tensor, *arguments: Any) -> Any:
    """Runs a method on the stream that PyTorch is using for its first argument."""
    if main.is_cuda:
        index = main.get_device()
        # torch.cuda.current_stream takes longer than the launch. Triton asks this way too.
        gpu, stream = _gpu(index), torch._C._cuda_getCurrentRawStream(index)
        if stream != gpu.get_stream():
            with gpu.on_stream(stream):
                return method(borrow(main), *arguments)
    return method(borrow(main), *arguments)


class Calls:
    """The resampler's methods, with one choice of settings."""

    @translated
    def __init__(self, **settings: Any) -> None:
        self.settings = {name: value for name, value in settings.items() if value is not None}
        self.batch_dims: int = self.settings.get("batch_dims", 0)
        self._channels_first = self.settings.get("channels_first")
        self._resampler = new_operator(Resampler, **settings)
        self._dtype = self.settings.get("dtype")
        if self._dtype is not None:
            self._dtype = getattr(torch, dtype_name(self._dtype))

    def but(self, **changes: Any) -> Calls:
        """The calls with some settings changed."""
        return _calls_with(**self.settings | changes)

    @functools.cached_property
    def linear_part(self) -> Calls:
        """Those of a backward pass, in which the fill is a constant."""
        return self.but(fill=None, dtype=None)

    @functools.cached_property
    def _in_float(self) -> Calls:
        return self.but(dtype=torch.float32)

    def _differentiating(self, cotangent: Tensor) -> Calls:
        return self.but(dtype=torch.float64) if cotangent.dtype is torch.float64 else self._in_float

    def _call(self, method: Any, shape: Sequence[int], main: Tensor, *arguments: Any) -> Tensor:
        """`main` decides the device and the default dtype of a result of `shape`."""
        if not main.is_cuda:
            return _adopt(_run(method, main, *arguments, None))
        out = main.new_empty(shape, dtype=self._dtype)
        _run(method, main, *arguments, borrow(out))
        return out

    def _middle_axes(self, ndim: int, count: int) -> slice:
        """The `count` spatial or point axes of a tensor with `ndim` axes."""
        first = ndim - count if self._channels_first else self.batch_dims
        return slice(first, first + count)

    def _replaced(self, tensor: Tensor, count: int, lengths: Sequence[int]) -> list[int]:
        shape = [*tensor.shape]
        # The library has the better message for a negative length.
        shape[self._middle_axes(len(shape), count)] = [max(length, 0) for length in lengths]
        return shape

    def spatial_shape(self, shape: Sequence[int], ndim: int) -> list[int]:
        """The spatial part of an image's shape."""
        return list(shape[self._middle_axes(len(shape), ndim)])

    def pull(self, image: Tensor, grid: Tensor) -> Tensor:
        """`gtensor.pull`."""
        *points, ndim = (*grid.shape,) or (0,)
        shape = self._replaced(image, ndim, points[self.batch_dims :])
        return self._call(self._resampler.pull, shape, image, borrow(grid))

    def push(self, values: Tensor, grid: Tensor, lengths: list[int]) -> Tensor:
        """`gtensor.push`."""
        calls = self if self._dtype or values.is_floating_point() else self._in_float
        shape = self._replaced(values, len(grid.shape[self.batch_dims : -1]), lengths)
        return calls._call(calls._resampler.push, shape, values, borrow(grid), lengths)

    def _grid_for_each_image(self, image: Tensor, grid: Tensor) -> Sequence[int]:
        return [*image.shape][: self.batch_dims] + [*grid.shape][self.batch_dims :]

    def grad(self, image: Tensor, grid: Tensor, cotangent: Tensor) -> Tensor:
        """`gtensor.grad`, summed over the images that share a grid."""
        calls, shape = self._differentiating(cotangent), self._grid_for_each_image(image, grid)
        by_grid = calls._call(calls._resampler.grad, shape, image, borrow(grid), borrow(cotangent))
        return by_grid.sum_to_size(grid.shape)

    def backward(self, image: Tensor, grid: Tensor, cotangent: Tensor) -> tuple[Tensor, Tensor]:
        """`gtensor.backward`, likewise."""
        calls = self._differentiating(cotangent)
        arguments = calls._resampler.backward, image, borrow(grid), borrow(cotangent)
        if image.is_cuda:
            by_image = image.new_empty(image.shape, dtype=calls._dtype)
            by_grid = by_image.new_empty(self._grid_for_each_image(image, grid))
            _run(*arguments, borrow(by_image), borrow(by_grid))
        else:
            by_image, by_grid = map(_adopt, _run(*arguments, None, None))
        return by_image, by_grid.sum_to_size(grid.shape)

    def warp(self, image: Tensor, matrix: Tensor, lengths: list[int] | None) -> Tensor:
        """`gtensor.warp_affine`."""
        shape = image.shape if lengths is None else self._replaced(image, len(lengths), lengths)
        return self._call(self._resampler.warp_affine, shape, image, borrow(matrix), lengths)

    def resize(self, image: Tensor, lengths: list[int]) -> Tensor:
        """`gtensor.resize`."""
        shape = self._replaced(image, len(lengths), lengths)
        return self._call(self._resampler.resize, shape, image, lengths)

    def resize_adjoint(self, values: Tensor, lengths: list[int]) -> Tensor:
        """`gtensor.resize_adjoint`."""
        shape = self._replaced(values, len(lengths), lengths)
        return self._call(self._resampler.resize_adjoint, shape, values, lengths)


_calls_with = cached(Calls)

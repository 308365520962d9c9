"""Translates SciPy's modes and array conventions for `gtensor.ndimage`."""

from __future__ import annotations

import contextlib
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _resample
from ._device import device as find_device
from ._splines import TIE_TOLERANCE
from ._tensor import ArrayLike, Tensor, as_tensor

Array = Any  # NumPy's or CuPy's

# For each mode, the bound under which SciPy samples and the one under which `spline_filter` works.
_BOUNDS = {
    "constant": ("dct1", "dct1"),
    "grid-constant": ("zero", "dct1"),
    "nearest": ("replicate", "dct2"),
    "mirror": ("dct1", "dct1"),
    "reflect": ("dct2", "dct2"),
    "grid-mirror": ("dct2", "dct2"),
    "grid-wrap": ("dft", "dft"),
    "wrap": ("dct1", "dct1"),
}

# Enough that rounding does not put a point on the border outside.
_BORDER_TOLERANCE = 3e-7


def _is_cupy(array: object) -> bool:
    return "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray)


def _library_of(array: object) -> Any:
    return sys.modules["cupy"] if _is_cupy(array) else np


def _current_stream(array: Array) -> contextlib.AbstractContextManager[None]:
    if not _is_cupy(array):
        return contextlib.nullcontext()
    stream = _library_of(array).cuda.get_current_stream(array.device.id)
    return find_device(f"cuda:{array.device.id}").on_stream(stream.ptr)


def as_array(values: ArrayLike, like: Array | None = None) -> Array:
    """A CuPy array if `like`, by default `values`, is one, and otherwise a NumPy array."""
    return _library_of(values if like is None else like).asarray(values)


def to_host(values: ArrayLike) -> Array:
    """A few numbers as NumPy's float64."""
    return np.asarray(values.get() if _is_cupy(values) else values, np.float64)


def per_axis(name: str, values: ArrayLike, ndim: int) -> Array:
    """One number for each axis, from that or from one for all."""
    numbers = to_host(values)
    if numbers.shape not in ((), (ndim,)):
        raise RuntimeError(f"{name} has shape {numbers.shape}, but the input has {ndim} axes")
    return np.broadcast_to(numbers, ndim)


def check_order(order: int, lowest: int) -> None:
    """Refuses the orders that SciPy does."""
    if not lowest <= order <= 5:
        raise RuntimeError(f"spline order not supported: {order} is not from {lowest} to 5")


def _bounds(mode: str) -> tuple[str, str]:
    if mode not in _BOUNDS:
        raise RuntimeError(f"boundary mode not supported: {mode!r} is not in {list(_BOUNDS)}")
    return _BOUNDS[mode]


def make_output(output: Any, input: Array, shape: tuple[int, ...]) -> Array:
    """The array that an `output` argument stands for."""
    library, is_complex = _library_of(input), input.dtype.kind == "c"
    if output is None:
        output = np.dtype(input.dtype.name)
    elif isinstance(output, type | np.dtype) and is_complex and np.dtype(output).kind != "c":
        warnings.warn("promoting specified output dtype to complex", stacklevel=3)
        output = np.promote_types(output, np.complex64)

    if isinstance(output, type | np.dtype | str):
        with input.device if _is_cupy(input) else contextlib.nullcontext():
            output = library.empty(shape, output)
    output = as_array(output)

    if output.shape != shape:
        raise RuntimeError(f"output shape not correct: it is {output.shape}, not {shape}")
    if is_complex and output.dtype.kind != "c":
        raise RuntimeError("output must have complex dtype")
    if output.dtype.kind not in "biufc":
        raise RuntimeError("output must have numeric dtype")
    return output


def _by_parts(
    run: Callable[[Array, Array, float], None], input: Array, output: Array, cval: complex = 0
) -> None:
    """Runs on real arrays that tensors can share."""
    if input.dtype.kind == "c":
        _by_parts(run, input.real, output.real, cval.real)
        _by_parts(run, input.imag, output.imag, cval.imag)
    elif output.dtype.kind == "c" or not (output.dtype.isnative and _is_aligned(output)):
        plain = _library_of(output).empty(output.shape, output.real.dtype.name)
        _by_parts(run, input, plain, cval)
        output[...] = plain
    elif output.size > 0:
        with _current_stream(input):
            run(input, output, float(cval))  # type: ignore[arg-type]


def _is_aligned(array: Array) -> bool:
    return _is_cupy(array) or array.flags.aligned


def filter_axes(input: Array, orders: list[int], mode: str, output: Array) -> None:
    """Writes the spline coefficients for these orders to `output`."""
    bound = _bounds(mode)[1]

    def run(input: Array, output: Array, _: float) -> None:
        dtype = "float32" if output.dtype == np.float32 else "float64"
        spline = _resample.prefilter(input, order=orders, bound=bound, dtype=dtype)
        as_tensor(output).assign(spline.coefficients)

    _by_parts(run, input, output)


def _nearest_value(dtype: np.dtype[Any], value: float) -> float:
    """What SciPy stores for `value`."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return value if np.isfinite(dtype.type(value)) else value * math.inf
    if math.isnan(value):
        return 0
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return math.trunc(min(max(value + math.copysign(0.5, value), low), high))


class Interpolation:
    """The arguments that say how to sample."""

    def __init__(self, order: int, mode: str, cval: complex, prefilter: bool) -> None:
        check_order(order, lowest=0)
        self.mode, self.cval = mode, cval
        self.settings: dict[str, Any] = {
            "order": order,
            "bound": _bounds(mode)[0],
            "prefilter": bool(prefilter),
        }
        self.mirrors_ties = order == 0 and mode in ("mirror", "reflect", "grid-mirror")
        if mode == "constant":
            tolerance = _BORDER_TOLERANCE + (TIE_TOLERANCE if order == 0 else 0)
            self.settings.update(domain="centers", tolerance=tolerance)

    def pull(self, input: Array, coordinates: Array, output: Array, batch_dims: int = 0) -> None:
        """Samples at coordinates whose components are along the first axis."""
        library = _library_of(input)
        if self.mode == "wrap":
            coordinates = _wrapped(coordinates, input.shape[batch_dims:])
        elif self.mirrors_ties:
            coordinates = _mirrored_ties(coordinates, input.shape[batch_dims:], self.mode)
        grid = library.moveaxis(coordinates, 0, -1)[(None,) * batch_dims]
        self._sample(_resample.pull, input, (grid,), output, batch_dims)

    def warp(self, input: Array, matrix: Array, output: Array, batch_dims: int = 0) -> None:
        """Samples at `matrix` times each output index."""
        rows, columns = len(matrix), matrix.shape[1] - 1
        shape = output.shape[batch_dims : batch_dims + columns]
        moves_ties = self.mirrors_ties and _may_tie_outside(matrix, shape, input.shape[batch_dims:])
        if rows == columns and self.mode != "wrap" and not moves_ties:
            self._sample(_resample.warp_affine, input, (matrix, shape), output, batch_dims)
            return

        library = _library_of(input)
        coordinates = library.empty((rows, *shape))
        indices = library.ogrid[tuple(slice(length) for length in shape)]
        for row, component in zip(matrix.tolist(), coordinates, strict=True):
            terms = [step * index for step, index in zip(row, indices, strict=False)]
            library.add(sum(terms[:-1], row[-1]), terms[-1], out=component)
        self.pull(input, coordinates, output, batch_dims)

    def _sample(
        self,
        function: Callable[..., Tensor],
        input: Array,
        where: tuple[Any, ...],
        output: Array,
        batch_dims: int,
    ) -> None:
        settings = {**self.settings, "batch_dims": batch_dims}

        def run(input: Array, output: Array, cval: float) -> None:
            fill = _nearest_value(output.dtype, cval)
            if self.mode == "grid-constant" and output.dtype.kind != "f" and fill != cval:
                # Samples blend with a value that the output cannot hold, so rounding comes after.
                exact = function(input, *where, fill=cval, dtype="float64", **settings)
                _resample.resize(exact, exact.shape[:1], 0, dtype=output.dtype, out=output)
            else:
                function(input, *where, fill=fill, dtype=output.dtype, out=output, **settings)

        _by_parts(run, input, output, self.cval)


def _wrapped(coordinates: Array, lengths: tuple[int, ...]) -> Array:
    """Under "wrap" the end samples coincide, so the coordinate repeats and the spline does not."""
    wrapped = coordinates.astype(np.float64)
    for component, length in zip(wrapped, lengths, strict=False):
        period = max(length - 1, 1)
        below, above = component < 0, component > period
        with np.errstate(invalid="ignore"):
            component[above] %= period
            component[below] = period - -component[below] % period
    return wrapped


def _mirrored_ties(coordinates: Array, lengths: tuple[int, ...], mode: str) -> Array:
    """SciPy mirrors a coordinate before it rounds, so in a mirrored copy a tie goes down."""
    library, moved = _library_of(coordinates), coordinates.copy()
    for component, length in zip(moved, lengths, strict=False):
        start, span = (0, max(length - 1, 1)) if mode == "mirror" else (-0.5, length)
        outside = (component < 0) | (component > length - 1)
        points = component[outside]
        # Under "mirror", a copy to the right starts only at its second sample.
        first = span + (mode == "mirror") * (points > 0) / 2
        with np.errstate(invalid="ignore"):
            mirrored = (points - start) % (2 * span) > first
        component[outside] = library.where(mirrored, library.ceil(points - 0.5), points)
    return moved


def _may_tie_outside(matrix: Array, shape: tuple[int, ...], lengths: tuple[int, ...]) -> bool:
    """Only short binary fractions give exact ties, other than by chance."""
    spans = matrix[:, :-1] * (np.array(shape) - 1)
    low, high = (matrix[:, -1] + spans.clip(*side).sum(1) for side in ((None, 0), (0, None)))
    leaves = (low <= -0.5) | (high >= np.array(lengths[: len(matrix)]) - 0.5)
    ties = (matrix * 64 % 1 == 0).all(1) & (matrix % 1 != 0).any(1)
    return bool((ties & leaves).any())

"""Comparisons, masks, and the summaries and mappings that viewers need."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from ._errors import fail, translated
from ._library import Gtensor, extends, shared_operator
from ._tensor import ArrayLike, DtypeLike, Tensor, as_optional, as_output, as_tensor

__all__ = ["Comparator", "compare", "count_nonzero", "histogram", "in_range", "min_max", "window"]

Comparator = Gtensor.Comparator

_EXACT_IN_DOUBLE = 2**53
_DEFAULT = Comparator()
_FEW = 64
_NUMBERS = {int, float}
_OPERANDS = (Tensor, int, list, tuple)
_ARRAY_METHODS = ("__array__", "__dlpack__")


def _comparator(dtype: DtypeLike | None) -> Any:
    return _DEFAULT if dtype is None else shared_operator(Comparator, dtype=dtype)


@functools.cache
def _comparison(symbol: str) -> Any:
    return Gtensor.Comparison.parse(symbol)[1]


def _fits_double(value: object) -> bool:
    """Whether `value` is a number that reaches C unchanged as a double."""
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= _EXACT_IN_DOUBLE)


@functools.lru_cache(maxsize=16, typed=True)
def _listed_doubles(*values: float) -> Tensor | None:
    """A few scalars as a tensor, far quicker than by way of NumPy, if doubles hold them."""
    if not all(map(_fits_double, values)):
        return None
    return Gtensor.Tensor.new_from_values(values, [len(values)])


def _operand(value: ArrayLike, tensor: Tensor) -> Tensor:
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        if tensor.dtype.kind != "f":
            value = math.inf if value > 0 else -math.inf
        elif value.bit_length() < 1024:
            value = float(value)
        else:
            raise fail(Gtensor.Error.VALUE, f"a scalar of {value.bit_length()} bits is too large")
    return as_tensor(value)


def _share_no_dtype(scalars: object) -> bool:
    """Whether a list has an integer that would be rounded on its way into an array."""
    return isinstance(scalars, list | tuple) and any(
        hasattr(scalar, "denominator") and not _fits_double(int(scalar)) for scalar in scalars
    )


def _by_channel(
    test: Callable[..., Tensor], tensor: Tensor, lists: list[Any], dtype: DtypeLike, out: ArrayLike
) -> Tensor:
    """Runs `test` on each channel with its own scalars, so that each keeps its type."""
    comparator = _comparator(dtype)
    channels = tensor.shape[-1] if tensor.ndim else 1
    lists = [
        list(each) if getattr(each, "ndim", isinstance(each, list | tuple)) else [each]
        for each in lists
    ]
    for scalars in lists:  # raises if their number is wrong
        mask = _DEFAULT.compare(tensor, _comparison("=="), as_tensor([0.0] * len(scalars)), None)
    for channel in range(channels):
        part, into = (t.select(-1, channel) if t.ndim else t for t in (tensor, mask))
        test(part, *(each[channel % len(each)] for each in lists), out=into)
    return comparator.logical_or(mask, mask, as_output(out))


@translated
def compare(
    tensor: ArrayLike,
    op: str,
    other: ArrayLike,
    *,
    dtype: DtypeLike | None = None,
    out: ArrayLike | None = None,
) -> Tensor:
    """The mask of `tensor op other`, where `op` is one of `== != < <= > >=`.

    `other` is a scalar, a scalar per entry of the last axis, or a tensor of the same dtype that
    broadcasts. The mask is bool, or 0 and 255 with `dtype="uint8"`.
    """
    return _compare(as_tensor(tensor), op, other, dtype, out)


def _compare(
    tensor: Tensor, op: str, other: Any, dtype: DtypeLike | None, out: ArrayLike | None
) -> Tensor:
    comparator, comparison = _comparator(dtype), _comparison(op)
    if _fits_double(other):
        return comparator.compare_scalar(tensor, comparison, other, as_output(out))
    if (
        type(other) in (list, tuple)
        and len(other) <= _FEW
        and _NUMBERS.issuperset(map(type, other))
    ):
        scalars = _listed_doubles(*other)
        if scalars is not None:
            return comparator.compare(tensor, comparison, scalars, as_output(out))
    if _share_no_dtype(other):
        return _by_channel(
            lambda t, s, out: compare(t, op, s, out=out), tensor, [other], dtype, out
        )
    return comparator.compare(tensor, comparison, _operand(other, tensor), as_output(out))


@translated
def in_range(
    tensor: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    *,
    dtype: DtypeLike | None = None,
    out: ArrayLike | None = None,
) -> Tensor:
    """The mask of `low <= tensor <= high`. Each bound is anything that `compare` takes."""
    tensor, comparator = as_tensor(tensor), _comparator(dtype)
    if _fits_double(low) and _fits_double(high):
        return comparator.in_range_scalar(tensor, low, high, as_output(out))
    if _share_no_dtype(low) or _share_no_dtype(high):
        return _by_channel(in_range, tensor, [low, high], dtype, out)
    return comparator.in_range(
        tensor, _operand(low, tensor), _operand(high, tensor), as_output(out)
    )


@translated
def count_nonzero(tensor: ArrayLike) -> int:
    """The number of elements that are not zero. NaN is one of them."""
    return as_tensor(tensor).count_nonzero()


@translated
def min_max(tensor: ArrayLike) -> tuple[Any, Any]:
    """The lowest and the highest element, passing over NaN. Both are NaN if every element is."""
    pair = as_tensor(tensor).min_max()
    low, high = pair.to_values()
    kind = pair.dtype.kind
    if kind == "f":
        return low, high
    if kind != "b" and max(-low, high) < _EXACT_IN_DOUBLE:
        return int(low), int(high)
    return tuple(pair.tolist())


@translated
def histogram(
    tensor: ArrayLike,
    bins: int = 256,
    range: tuple[float, float] | None = None,
    *,
    out: ArrayLike | None = None,
) -> Tensor:
    """The int64 counts in `bins` equal bins, as `numpy.histogram` gives them. NaN counts nowhere.

    By default `range` runs from the lowest finite element to the highest.
    """
    tensor = as_tensor(tensor)
    low, high = tensor.finite_range()[1:] if range is None else range
    return tensor.histogram(operator.index(bins), float(low), float(high), as_output(out))


@translated
def window(
    tensor: ArrayLike,
    low: float,
    high: float,
    lut: ArrayLike | None = None,
    *,
    out: ArrayLike | None = None,
) -> Tensor:
    """Maps `low`..`high` linearly to uint8 0..255, or to the entries of the colour table `lut`.

    `lut` has shape (levels,) or (levels, channels). NaN gets the first level.
    """
    return as_tensor(tensor).window(float(low), float(high), as_optional(lut), as_output(out))


def _comparing(symbol: str) -> Callable[[Any, Any], Tensor]:
    def method(self: Tensor, other: Any) -> Tensor:
        if _fits_double(other):
            return _DEFAULT.compare_scalar(self, _comparison(symbol), other, None)
        if isinstance(other, _OPERANDS) or any(hasattr(other, name) for name in _ARRAY_METHODS):
            return _compare(self, symbol, other, None, None)
        return NotImplemented

    return translated(method)


def _combining(combine: Any, in_place: bool = False) -> Callable[[Any, Any], Tensor]:
    def method(self: Tensor, other: ArrayLike) -> Tensor:
        return combine(self, as_tensor(other), self if in_place else None)

    return translated(method)


@extends(Gtensor.Tensor)
class TensorOperators:
    """Comparisons give masks, and `&`, `|`, `^` and `~` combine them."""

    __eq__: Any = _comparing("==")
    __ne__: Any = _comparing("!=")
    __lt__ = _comparing("<")
    __le__ = _comparing("<=")
    __gt__ = _comparing(">")
    __ge__ = _comparing(">=")
    __hash__ = Gtensor.Tensor.__hash__

    __and__ = __rand__ = _combining(_DEFAULT.logical_and)
    __or__ = __ror__ = _combining(_DEFAULT.logical_or)
    __xor__ = __rxor__ = _combining(_DEFAULT.logical_xor)
    __iand__ = _combining(_DEFAULT.logical_and, in_place=True)
    __ior__ = _combining(_DEFAULT.logical_or, in_place=True)
    __ixor__ = _combining(_DEFAULT.logical_xor, in_place=True)

    @translated
    def __invert__(self) -> Tensor:
        return _DEFAULT.logical_not(self, None)

"""Getting and setting by index, by NumPy's rules."""

from __future__ import annotations

import operator
from typing import Any

from ._errors import fail, translated
from ._library import Gtensor, extends
from ._tensor import ArrayLike, Tensor, as_output, as_tensor

__all__ = ["Indexer", "index_add", "nonzero", "put", "take"]

Indexer = Gtensor.Indexer

_LOWEST, _HIGHEST = -(2**63), 2**63 - 1
_REDUCTIONS = {
    "set": Gtensor.Reduce.SET,
    "add": Gtensor.Reduce.SUM,
    "sum": Gtensor.Reduce.SUM,
    "min": Gtensor.Reduce.MIN,
    "max": Gtensor.Reduce.MAX,
}


def _new_indexer(deterministic: bool = False) -> Any:
    return Indexer(deterministic=True) if deterministic else Indexer.new()


def _slice_part(part: Any, default: int) -> int:
    if part is None:
        return default
    number = operator.index(part)
    return number if _LOWEST < number < _HIGHEST else _HIGHEST if number > 0 else _LOWEST + 1


def _append_slice(indexer: Any, term: slice) -> None:
    step = _slice_part(term.step, 1)
    start, stop = (0, _HIGHEST) if step > 0 else (-1, _LOWEST)
    indexer.append_slice(_slice_part(term.start, start), _slice_part(term.stop, stop), step)


def _append_integer(indexer: Any, index: int) -> None:
    if not _LOWEST <= index <= _HIGHEST:
        raise fail(Gtensor.Error.INDEX, f"index {index} is out of range for any axis")
    indexer.append_integer(index)


def _as_indices(indices: ArrayLike) -> Tensor:
    try:
        tensor = as_tensor(indices)
    except TypeError as error:
        raise fail(Gtensor.Error.INDEX, f"not an index: {error}") from None
    is_empty_list = isinstance(indices, list | tuple | range) and tensor.size == 0
    return tensor.astype("int64") if is_empty_list else tensor


def _indexer(index: Any, deterministic: bool = False) -> Any:
    indexer = _new_indexer(deterministic)
    for term in index if isinstance(index, tuple) else (index,):
        kind = type(term)
        if kind is Tensor:
            indexer.append_tensor(term)
        elif kind is int:
            _append_integer(indexer, term)
        elif kind is slice:
            _append_slice(indexer, term)
        elif term is None:
            indexer.append_new_axis()
        elif term is Ellipsis:
            indexer.append_ellipsis()
        elif (
            kind is not bool
            and hasattr(kind, "__index__")
            and not hasattr(kind, "__len__")
            and getattr(term, "dtype", None) != "bool"
        ):
            _append_integer(indexer, operator.index(term))
        else:
            indexer.append_tensor(_as_indices(term))
    return indexer


def _as_values(values: ArrayLike, tensor: Tensor) -> Tensor:
    if isinstance(values, int) and not _LOWEST <= values < 2**64:
        if tensor.dtype.kind in "iu" or values.bit_length() >= 1024:
            message = f"a value of {values.bit_length()} bits is out of range for {tensor.dtype}"
            raise fail(Gtensor.Error.VALUE, message)
        return as_tensor(float(values))
    if isinstance(values, list | tuple) and tensor.dtype == "uint64":
        import numpy as np

        # NumPy makes floats of integers on both sides of 2**63, unless it is told otherwise.
        numbers = np.array(values, object)
        if all(isinstance(number, int) and 0 <= number < 2**64 for number in numbers.flat):
            return as_tensor(numbers.astype("uint64"))
    return as_tensor(values)


def _as_destination(tensor: ArrayLike) -> Tensor:
    destination = as_output(tensor)
    if destination is None:
        raise fail(Gtensor.Error.TYPE, "the tensor to change must not be None")
    return destination


@translated
def index_add(
    tensor: ArrayLike, index: Any, values: ArrayLike, *, deterministic: bool = False
) -> Tensor:
    """Adds `values` to `tensor[index]` in place, all of them where an index repeats.

    `index` is anything that goes between brackets. With `deterministic`, float sums on a GPU give
    the same bits on every run. Returns the tensor.
    """
    tensor = _as_destination(tensor)
    _indexer(index, deterministic).add(tensor, _as_values(values, tensor))
    return tensor


@translated
def take(
    tensor: ArrayLike, rows: ArrayLike, fill: float = 0, *, out: ArrayLike | None = None
) -> Tensor:
    """`tensor[rows]`, but a row number of -1 gives `fill`."""
    return as_tensor(tensor).take_rows(_as_indices(rows), float(fill), as_output(out))


@translated
def put(
    tensor: ArrayLike,
    rows: ArrayLike,
    values: ArrayLike,
    reduce: str = "set",
    *,
    deterministic: bool = False,
) -> Tensor:
    """Combines `values` into `tensor[rows]` in place, skipping row numbers of -1.

    `reduce` is `set` (the last duplicate wins), `add`, `min` or `max`. Returns the tensor.
    """
    if reduce not in _REDUCTIONS:
        raise fail(Gtensor.Error.VALUE, f"reduce must be set, add, min or max, not {reduce!r}")
    tensor, indexer = _as_destination(tensor), _new_indexer(deterministic)
    indexer.append_rows(_as_indices(rows), 0)
    indexer.put(tensor, _as_values(values, tensor), _REDUCTIONS[reduce])
    return tensor


@translated
def nonzero(tensor: ArrayLike, *, out: ArrayLike | None = None) -> Tensor:
    """The int64 coordinates of the elements that are not zero: (count, rank), row-major."""
    return as_tensor(tensor).nonzero(as_output(out))


@extends(Gtensor.Tensor)
class TensorBrackets:
    """Brackets get and set as in NumPy."""

    @translated
    def __getitem__(self, index: Any) -> Tensor:
        return _indexer(index).get(self, None)

    @translated
    def __setitem__(self: Any, index: Any, values: ArrayLike) -> None:
        # Every dtype holds the smallest integers, so those need no check.
        if isinstance(values, float) or (isinstance(values, int) and 0 <= values < 128):
            _indexer(index).fill(self, values)
        else:
            _indexer(index).set(self, _as_values(values, self))

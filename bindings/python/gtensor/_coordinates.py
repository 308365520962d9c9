"""Coordinate hashing: distinct rows and coordinate maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from ._device import Device, DeviceLike
from ._device import device as find_device
from ._errors import fail, translated
from ._library import Gtensor, cached, extends, shared_operator
from ._tensor import (
    ArrayLike,
    DtypeLike,
    Tensor,
    _numpy_dtype,
    as_dtype,
    as_optional,
    as_output,
    as_shape,
    as_tensor,
)

if TYPE_CHECKING:
    import numpy as np

__all__ = ["CoordinateMap", "hash", "kernel_offsets", "unique"]

Integers = SupportsIndex | Sequence[SupportsIndex]

_HASHER = Gtensor.Hasher()


def as_member(enum: Any, name: str, choice: str) -> Any:
    """The member of an enumeration that an argument names."""
    member = getattr(enum, str(choice).upper(), None)
    if not isinstance(member, enum):
        choices = ", ".join(known.lower() for known in dir(enum) if known.isupper())
        raise fail(Gtensor.Error.VALUE, f"{name} must be one of {choices}, not {choice!r}")
    return member


@translated
def hash(coordinates: ArrayLike, seed: int = 0, *, out: ArrayLike | None = None) -> Tensor:
    """MurmurHash3_x86_32 of the little-endian bytes of each row of integers, as uint32."""
    hasher = shared_operator(Gtensor.Hasher, seed=seed)
    return hasher.hash(as_tensor(coordinates), as_output(out))


@translated
def unique(coordinates: ArrayLike) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct rows in order of first occurrence, where each first is, and each input's row."""
    rows, first, inverse = _HASHER.unique(as_tensor(coordinates))
    return rows, first, inverse


@cached
def _shaped_stencil(shape: str, sizes: Any, dilation: Any, stride: Any) -> Any:
    kind = as_member(Gtensor.StencilShape, "shape", shape)
    return Gtensor.Stencil.new(kind, as_shape(sizes), as_shape(dilation), as_shape(stride))


def _stencil(shape: str, sizes: Any, dilation: Any, stride: Any, offsets: ArrayLike | None) -> Any:
    if offsets is not None:
        if set(as_shape(dilation)) != {1}:
            raise fail(Gtensor.Error.VALUE, "dilation does not apply to offsets that are given")
        return Gtensor.Stencil.new_for_offsets(as_tensor(offsets), as_shape(stride))
    return _shaped_stencil(shape, sizes, dilation, stride)


@translated
def kernel_offsets(
    ndim: int, kernel_size: Integers = 3, dilation: Integers = 1, *, shape: str = "box"
) -> Tensor:
    """The (K, ndim) offsets of a `box` or `cross`, in the order that neighbour tables have."""
    return _stencil(shape, kernel_size, dilation, 1, None).list_offsets(ndim)


@extends(Gtensor.CoordinateMap)
class CoordinateMap:
    """A set of integer coordinates, numbered in order of first occurrence on every device.

    Row numbers are int32, with -1 for none. In a batched map, column 0 is a batch number that
    sizes, strides and offsets leave alone.
    """

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _erase = Gtensor.CoordinateMap.erase
    _expand = Gtensor.CoordinateMap.expand
    _find = Gtensor.CoordinateMap.find
    _insert = Gtensor.CoordinateMap.insert
    _interpolate = Gtensor.CoordinateMap.interpolate
    _kernel_map = Gtensor.CoordinateMap.kernel_map
    _neighbors = Gtensor.CoordinateMap.neighbors
    _prune = Gtensor.CoordinateMap.prune
    _splat = Gtensor.CoordinateMap.splat
    _stride = Gtensor.CoordinateMap.stride
    _to = Gtensor.CoordinateMap.to
    _union = Gtensor.CoordinateMap.union

    @staticmethod
    @translated
    def from_coordinates(coordinates: ArrayLike, batched: bool = False) -> CoordinateMap:
        """The map of the distinct rows of (N, W) integers, with their dtype and device."""
        return Gtensor.CoordinateMap.new_from_coordinates(as_tensor(coordinates), batched)

    @staticmethod
    @translated
    def empty(
        width: int, dtype: DtypeLike = "int32", batched: bool = False, device: DeviceLike = "cpu"
    ) -> CoordinateMap:
        """A map with no rows yet."""
        return Gtensor.CoordinateMap.new(width, as_dtype(dtype), batched, find_device(device))

    @property
    @translated
    def coordinates(self) -> Tensor:
        """The coordinates in row order: a read-only snapshot that costs no copy."""
        return self.dup_coordinates()

    @property
    def width(self) -> int:
        """The number of columns, a batch column included."""
        return self.get_width()

    @property
    def batched(self) -> bool:
        """Whether column 0 is a batch number."""
        return self.is_batched()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the coordinates."""
        return _numpy_dtype(self.get_dtype())

    @property
    def device(self) -> Device:
        """Where the map lives and works."""
        return self.get_device()

    @translated
    def to(self, device: DeviceLike) -> CoordinateMap:
        """An independent copy on `device`, with the same row numbers."""
        return self._to(find_device(device))

    def copy(self) -> CoordinateMap:
        """An independent copy."""
        return self.to(self.device)

    @translated
    def insert(self, coordinates: ArrayLike) -> Tensor:
        """Appends the coordinates that are new, and returns the row of each input."""
        return self._insert(as_tensor(coordinates))

    @translated
    def find(self, coordinates: ArrayLike, *, out: ArrayLike | None = None) -> Tensor:
        """The row of each input, or -1."""
        return self._find(as_tensor(coordinates), as_output(out))

    @translated
    def erase(self, coordinates: ArrayLike) -> Tensor:
        """Removes those coordinates that are present; returns the old numbers of the rest."""
        return self._erase(as_tensor(coordinates))

    @translated
    def prune(self, mask: ArrayLike) -> Tensor:
        """Keeps the rows where `mask` is true, and returns their old numbers."""
        return self._prune(as_tensor(mask))

    @translated
    def union(self, other: CoordinateMap) -> tuple[CoordinateMap, Tensor]:
        """A new map with these rows first, and the numbers that the other's rows get in it."""
        joined, rows = self._union(other)
        return joined, rows

    @translated
    def stride(self, stride: Integers) -> tuple[CoordinateMap, Tensor]:
        """The map of the coordinates floor-divided by `stride`, and each row's parent in it."""
        coarse, parents = self._stride(as_shape(stride))
        return coarse, parents

    @translated
    def expand(
        self,
        kernel_size: Integers = 2,
        stride: Integers = 2,
        dilation: Integers = 1,
        offsets: ArrayLike | None = None,
        *,
        shape: str = "box",
    ) -> CoordinateMap:
        """The map of every `coordinate * stride + offset`, by coordinate and then by offset."""
        return self._expand(_stencil(shape, kernel_size, dilation, stride, offsets))

    def _queries(self, at: CoordinateMap | ArrayLike | None) -> Tensor | None:
        if at is self:
            return None
        return at.coordinates if isinstance(at, CoordinateMap) else as_optional(at)

    @translated
    def neighbors(
        self,
        kernel_size: Integers = 3,
        dilation: Integers = 1,
        stride: Integers = 1,
        offsets: ArrayLike | None = None,
        at: CoordinateMap | ArrayLike | None = None,
        transposed: bool = False,
        *,
        shape: str = "box",
        out: ArrayLike | None = None,
    ) -> Tensor:
        """The (K, M) table of the rows at `at[m] * stride + offset[k]`, or -1.

        The offsets are given, or form a `box` or `cross` with the last axis fastest. `at` is
        coordinates or a map, by default this one. If `transposed`, `at` is the finer set, and an
        entry is the row r for which `coordinates[r] * stride + offset[k]` is `at[m]`.
        """
        stencil = _stencil(shape, kernel_size, dilation, stride, offsets)
        return self._neighbors(stencil, self._queries(at), transposed, as_output(out))

    @translated
    def kernel_map(
        self,
        kernel_size: Integers = 3,
        dilation: Integers = 1,
        stride: Integers = 1,
        offsets: ArrayLike | None = None,
        at: CoordinateMap | ArrayLike | None = None,
        transposed: bool = False,
        *,
        shape: str = "box",
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`neighbors` as input rows, output rows, and the K + 1 starts of the offsets' pairs."""
        stencil = _stencil(shape, kernel_size, dilation, stride, offsets)
        inputs, outputs, starts = self._kernel_map(stencil, self._queries(at), transposed)
        return inputs, outputs, starts

    @translated
    def interpolate(
        self,
        features: ArrayLike,
        points: ArrayLike,
        normalize: bool = False,
        *,
        out: ArrayLike | None = None,
    ) -> Tensor:
        """Interpolates the rows' features linearly at points given in units of coordinates.

        Missing corners count as zero, or with `normalize` leave their weight to the others.
        """
        return self._interpolate(as_tensor(features), as_tensor(points), normalize, as_output(out))

    @translated
    def splat(
        self,
        values: ArrayLike,
        points: ArrayLike,
        normalize: bool = False,
        *,
        deterministic: bool = True,
        out: ArrayLike | None = None,
    ) -> Tensor:
        """The adjoint of `interpolate`. Its sums repeat exactly, `deterministic` or not."""
        return self._splat(as_tensor(values), as_tensor(points), normalize, as_output(out))

    def __len__(self) -> int:
        return self.get_size()

    def __repr__(self) -> str:
        return (
            f"CoordinateMap(size={len(self)}, width={self.width}, dtype={self.dtype}, "
            f"batched={self.batched}, device={self.device})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.coordinates, self.batched)


def _unpickle(coordinates: Tensor, batched: bool) -> CoordinateMap:
    """Stored maps name this function."""
    return CoordinateMap.from_coordinates(coordinates, batched)
